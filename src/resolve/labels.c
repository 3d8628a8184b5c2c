/* The options that a task's result lists. */
#include "resolver.h"

#include <inttypes.h>
#include <string.h>

/* Exact, and as a job file would have it. */
static const char *size_text(uint64_t bytes, const struct pmb_job *job, struct pmb_arena *arena)
{
	const char *unit = " kmg";

	for (; job->kb_base == PMB_KIB && unit[1] && !(bytes % PMB_KIB); unit++)
		bytes /= PMB_KIB;
	return pmb_arena_printf(arena, "%" PRIu64 "%.*s", bytes, *unit != ' ', unit);
}

/* The sizes that run: "64", or "512-4k" for a mix, or one such for reads and one for writes. */
static const char *sizes_text(const struct pmb_pattern *pattern, const struct pmb_job *job,
			      struct pmb_arena *arena)
{
	const char *text = NULL;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		uint64_t least = pattern->block_bytes[d], most = pattern->sizes[d].most_bytes;
		const char *own;

		if (!pmb_pattern_has(pattern, d))
			continue;
		own = size_text(least, job, arena);
		if (most > least)
			own = pmb_arena_printf(arena, "%s-%s", own, size_text(most, job, arena));
		text = text && strcmp(text, own) != 0 ? pmb_arena_printf(arena, "%s,%s", text, own)
						      : own;
	}
	return text;
}

static void add(struct pmb_task *task, const char *key, const char *value, bool swept,
		struct pmb_arena *arena)
{
	const struct pmb_key_value option = { key, value, swept };

	PMB_PUSH(arena, task->options, task->option_count, option);
}

/* The options that were given, and those that fio's tools look for in any result. */
static void list_own(struct pmb_task *task, struct pmb_arena *arena)
{
	static const char *const always[] = { "ioengine", "rw", "bs", "numjobs", "iodepth" };
	const struct pmb_job *job = task->job;
	bool bs_as_given = pmb_job_setting(job, "bs") && !pmb_job_setting(job, "bssplit") &&
			   !pmb_job_setting(job, "bsrange") &&
			   !(task->pattern.script && task->pattern.script->hides_sizes);
	struct pmb_error unused;

	for (const struct pmb_setting *given = job->settings;
	     given < job->settings + job->setting_count; given++)
		add(task, given->option->name, given->value, given->swept, arena);
	for (size_t i = 0; i < PMB_COUNT(always); i++)
		if (!pmb_job_setting(job, always[i]))
			add(task, always[i], pmb_option_find(always[i], &unused)->default_text,
			    false, arena);
	for (size_t i = 0; i < task->option_count && !bs_as_given; i++)
		if (!strcmp(task->options[i].key, "bs"))
			task->options[i].value = sizes_text(&task->pattern, job, arena);
}

/* What another section sweeps is all that tells a job's points apart, so it is listed too. */
static void list_sweep(struct pmb_point *point, const struct pmb_job *job,
		       const struct pmb_setting *swept)
{
	const char *key = swept->option->name;

	PMB_EACH_TASK(task, point) {
		const struct pmb_setting *own = pmb_job_setting(task->job, key);

		if (!own || own->origin != swept->origin)
			add(task, pmb_arena_printf(&point->arena, "%s.%s", job->section, key),
			    swept->value, true, &point->arena);
	}
}

void pmb_point_label(struct pmb_point *point)
{
	for (size_t i = 0; i < point->task_count; i++)
		list_own(&point->tasks[i], &point->arena);
	for (const struct pmb_job *job = point->jobs; job < point->jobs + point->job_count; job++)
		for (size_t i = 0; i < job->setting_count; i++)
			if (job->settings[i].swept)
				list_sweep(point, job, &job->settings[i]);
}
