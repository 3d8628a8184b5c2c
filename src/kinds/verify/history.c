/* What the steps of a run did to each target, as far as the job file can tell. */
#include "history.h"

#include <string.h>
#include <xxhash.h>

struct pmb_history *pmb_history_of(const struct pmb_expected *expected, const struct pmb_task *task,
				   size_t target)
{
	return &expected->targets[pmb_task_action(task, target)->claim->id];
}

struct pmb_sector_map *pmb_history_map(const struct pmb_history *history,
				       const struct pmb_task *task)
{
	struct pmb_sector_map *map = history->maps;

	while (map && !pmb_sector_map_is_for(map, task))
		map = map->next;
	return map;
}

struct pmb_certainty pmb_certainty_of(const struct pmb_expected *expected,
				      const struct pmb_step *step, const struct pmb_task *task)
{
	const struct pmb_point *point = step->point;
	const struct pmb_job *job = task->job;
	const struct pmb_pattern *pattern = &task->pattern;
	struct pmb_certainty known = { !job->unselected, pmb_job_is_seeded(job),
				       !job->runtime_ns && !pmb_task_logs_writes(task) };

	/* An optional job has run if its files are there, unless another could have made them. */
	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_history *history = pmb_history_of(expected, task, i);

		known.place &= !(task->geometry.sized_by_target &&
				 history->resized_until > point->index) &&
			       !(job->optional && history->users > 1);
	}
	/* The jobs beside it decide its seed and its repeats, if they ran. */
	for (const struct pmb_job *other = point->jobs; other < point->jobs + point->job_count;
	     other++) {
		known.order &= other == job || (!other->unselected && !other->optional);
		known.end &= !other->exitall;
	}
	known.order |= pattern->script ||
		       (task->io.sequential && task->io.least_bytes == task->io.most_bytes &&
			task->io.reads != task->io.writes &&
			(task->targets.per_thread == 1 || pattern->service != PMB_SERVICE_RANDOM));
	return known;
}

struct pmb_io_config pmb_reading_config(const struct pmb_task *task)
{
	struct pmb_io_config io = task->io;

	io.reads = true;
	io.load = PMB_LOAD_COPY;
	io.writes = io.appends = io.creates = io.prefault = io.end_fsync = false;
	return io;
}

int pmb_check_readable(const struct pmb_task *task, size_t target, bool placed,
		       struct pmb_error *error)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	const struct pmb_io_config io = pmb_reading_config(task);
	struct pmb_file file = { action->path, action->target, task->geometry.spans[target].used };
	uint64_t needed_bytes = file.used.offset + file.used.length;

	if (!file.target->exists)
		return pmb_fail(error, "run the job first, without unlink", "%s does not exist",
				file.path);
	if (!file.target->readable)
		return pmb_fail(error, "check its permissions, or run as root", "cannot read %s",
				file.path);
	if (placed && needed_bytes > file.target->size_bytes)
		return pmb_refuse_short(file.path, file.target->size_bytes, needed_bytes,
					"verify with the options that the job ran with", error);
	return pmb_engine_check(task->engine, &io, &file, error);
}

uint64_t pmb_ack_key(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	uint64_t key = XXH64(job->section, strlen(job->section), task->sector_bytes);

	for (size_t i = 0; i < job->setting_count; i++)
		if (job->settings[i].swept)
			key = XXH64(job->settings[i].value, strlen(job->settings[i].value), key);
	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		const char *name =
			action->target->kind == PMB_TARGET_FILE ? basename(action->path) : "";

		key = XXH64(name, strlen(name), key);
	}
	return key;
}
