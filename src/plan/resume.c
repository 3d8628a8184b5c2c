/* What tells whether a plan has the steps of the run that it takes up. */
#include "planner.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static void add_text(uint64_t *hash, const char *text)
{
	*hash = XXH64(text, strlen(text) + 1, *hash);
}

static bool has_relative_path(const struct pmb_task *task)
{
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
		if (task->targets.claims[i]->target.kind != PMB_TARGET_MEMORY &&
		    *task->targets.claims[i]->path != '/')
			return true;
	return false;
}

uint64_t pmb_point_hash(const struct pmb_point *point)
{
	uint64_t hash = point->repeats;
	char directory[PATH_MAX];

	PMB_EACH_TASK(task, point) {
		add_text(&hash, task->job->name);
		if (has_relative_path(task) && getcwd(directory, sizeof(directory)))
			add_text(&hash, directory);
		if (task->job->checks)
			add_text(&hash, task->job->checks);
		hash = pmb_random_derive(hash, task->geometry.working_set_bytes);
		if (task->digest)
			hash = pmb_random_derive(hash, task->digest);
		/* After a reboot a namespace can have another name, and another its name. */
		for (size_t i = 0; i < task->option_count; i++) {
			const struct pmb_key_value *option = &task->options[i];
			bool names_stack = task->on_stack && !strcmp(option->key, "namespace");

			add_text(&hash, option->key);
			add_text(&hash,
				 names_stack ? task->on_stack->site.identity : option->value);
		}
	}
	return hash;
}

uint64_t pmb_steps_hash(uint64_t before, const struct pmb_outline *point, unsigned repeat)
{
	const uint64_t step[] = { point->hash, point->number, point->first_group_id, repeat };

	return XXH64(step, sizeof(step), before);
}
