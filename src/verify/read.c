/* The job kind that reads a map's sectors back, through the engine that last stamped them. */
#include "../run/thread.h"
#include "history.h"

struct reading {
	struct pmb_task task; /* first, so that a thread can find the rest */
	struct pmb_sector_map *map;
	uint32_t chunk_bytes; /* read at a time */
};

/* A sector that only may have been written is raised to PMB_EXPECT_STAMP once it is found. */
static int check_sector(struct pmb_thread *thread, struct pmb_sector_map *map, uint64_t offset,
			const char *sector)
{
	uint64_t index = offset / map->sector_bytes;
	enum pmb_sector_state state =
		pmb_thread_judge(thread, 0, offset, sector, pmb_sector_map_get(map, index));

	if (state < PMB_SECTOR_UNWRITTEN && pmb_sector_map_get(map, index) == PMB_EXPECT_MAYBE)
		pmb_sector_map_settle(map, index);
	return pmb_thread_count(thread, 0, offset, state);
}

static int read_chunk(struct pmb_thread *thread, struct pmb_sector_map *map, struct pmb_op op)
{
	bool read = false;

	for (uint32_t at = 0; at < op.length; at += map->sector_bytes) {
		if (!pmb_sector_map_get(map, (op.offset + at) / map->sector_bytes))
			continue;
		if ((!read && pmb_thread_read(thread, op)) ||
		    check_sector(thread, map, op.offset + at, thread->io.buffers[PMB_READ] + at))
			return -1;
		read = true;
	}
	return 0;
}

static int work(struct pmb_thread *thread)
{
	const struct reading *reading = (const struct reading *)thread->task;
	struct pmb_extent used = thread->io.files->used;
	uint64_t share =
		pmb_round_up(used.length / reading->task.threads + 1, reading->chunk_bytes);
	uint64_t end = PMB_MIN(share * (thread->index + 1), used.length);

	if (pmb_thread_drop_caches(thread))
		return -1;
	for (uint64_t at = share * thread->index; at < end; at += reading->chunk_bytes)
		if (read_chunk(thread, reading->map,
			       (struct pmb_op){ used.offset + at,
						PMB_MIN(reading->chunk_bytes, end - at) }))
			break;
	return thread->io.failed ? -1 : 0;
}

static const struct pmb_kind verify_kind = { .work = work };

struct check {
	struct pmb_expected *expected;
	const struct pmb_control *control;
	uint64_t *sectors;
};

static int read_map(const struct check *check, const struct pmb_step *step,
		    const struct pmb_task *writer, const struct pmb_action *action,
		    struct pmb_sector_map *map, struct pmb_error *error)
{
	struct reading reading = { *writer, map,
				   pmb_round_down(writer->io.most_bytes, map->sector_bytes) };
	uint64_t from = pmb_round_down(map->from, reading.chunk_bytes);
	struct pmb_span span = { from, 0, map->to - from, map->to, { from, map->to - from } };
	struct pmb_file file = { action->path, action->target, span.used, .first = true };
	struct pmb_task *task = &reading.task;

	if (map->to <= map->from)
		return 0;
	task->kind = &verify_kind;
	task->io = pmb_reading_config(writer);
	task->targets = (struct pmb_targets){ .count = 1, .per_thread = 1, .shared = true };
	task->geometry = (struct pmb_geometry){ &span, .working_set_bytes = span.length };
	task->stamp = 0;
	task->files = &file;
	task->file_count = 1;
	return pmb_run_check(&(struct pmb_step){ step->point, 0, task, 1 }, check->control,
			     check->sectors, error);
}

static int check_task(const struct check *check, const struct pmb_step *step,
		      const struct pmb_task *task, struct pmb_error *error)
{
	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);

		for (struct pmb_sector_map *map = check->expected->targets[action->id].maps; map;
		     map = map->next) {
			if (map->point != step->point->index || map->position != task->position)
				continue;
			/* Once, whatever the number of repeats and of names. */
			map->point = SIZE_MAX;
			if (read_map(check, step, task, action, map, error))
				return -1;
			if (*check->control->signal)
				return 0;
		}
	}
	return pmb_reach_check(check->expected, step, task, check->control, check->sectors, error);
}

static int check_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	const struct check *check = context;

	for (const struct pmb_task *task = step->tasks; task < step->tasks + step->task_count;
	     task++)
		if (task->sector_bytes && !task->job->unselected && !*check->control->signal &&
		    check_task(check, step, task, error))
			return -1;
	return 0;
}

int pmb_expected_check(struct pmb_expected *expected, const struct pmb_control *control,
		       uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error)
{
	return pmb_plan_walk(expected->plan, check_step,
			     &(struct check){ expected, control, sectors }, error);
}
