/* Whether an interrupted run's figures and those to come can make one result, and if not, why. */
#include "machine.h"

#include "pmbench/driver.h"

#include <stdlib.h>
#include <string.h>

struct comparison {
	const struct pmb_plan *plan;
	const struct pmb_result *result;
	uint64_t hash;
	struct pmb_text_set differences;
};

static int refuse(const char *cause, const char *remedy, const struct pmb_text_set *differences,
		  struct pmb_error *error)
{
	pmb_error_set(error, 0, remedy, "cannot resume, since %s", cause);
	for (size_t i = 0; i < differences->count; i++)
		pmb_append(error->message, sizeof(error->message), "%s %s", i ? ";" : " in",
			   differences->texts[i]);
	return -1;
}

static int by_place(const void *left, const void *right)
{
	const struct pmb_entry *a = left, *b = right;

	if (a->point != b->point)
		return a->point < b->point ? -1 : 1;
	return (a->job > b->job) - (a->job < b->job);
}

static const char *option_of(const struct pmb_task *task, const char *key)
{
	for (size_t i = 0; i < task->option_count; i++)
		if (!strcmp(task->options[i].key, key))
			return task->options[i].value;
	return NULL;
}

static void compare_task(struct pmb_text_set *differences, const struct pmb_entry *done,
			 const struct pmb_task *task)
{
	const struct pmb_text where = pmb_format_text("job '%s'", done->name);

	pmb_differ(differences, where.text, "name", done->name, task->job->name);
	pmb_differ(differences, where.text, "checks", done->checks, task->job->checks);
	for (size_t i = 0; i < done->option_count; i++)
		pmb_differ(differences, where.text, done->options[i].key, done->options[i].value,
			   option_of(task, done->options[i].key));
	for (size_t i = 0; i < task->option_count; i++)
		pmb_differ(differences, where.text, task->options[i].key,
			   pmb_entry_option(done, task->options[i].key), task->options[i].value);
}

/* The hash decides. The entries only tell what to name. */
static int compare_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct comparison *c = context;
	const struct pmb_result *result = c->result;

	if (step->number >= result->bookmark.steps_done)
		return 0;
	c->hash = pmb_steps_hash(c->hash, &c->plan->points[step->point->index],
				 pmb_step_repeat(step));
	for (size_t i = 0; result->entry_count && !pmb_step_repeat(step) && i < step->task_count;
	     i++) {
		const struct pmb_entry place = { .point = step->point->number,
						 .job = step->tasks[i].position };
		const struct pmb_entry *done = bsearch(&place, result->entries, result->entry_count,
						       sizeof(place), by_place);

		if (done)
			compare_task(&c->differences, done, &step->tasks[i]);
	}
	return c->differences.arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_driver_check_steps(struct pmb_plan *plan, const struct pmb_result *result,
			   struct pmb_error *error)
{
	const struct pmb_text build = pmb_build_id();
	struct pmb_arena arena = { 0 };
	struct comparison c = { plan, result, .differences = { &arena } };
	int status;

	if (!pmb_text_same(result->build, build.text))
		return pmb_fail(
			error, "resume it with that build, or start again without --resume",
			"cannot resume, since another build began the run: pmbench %s, build "
			"%s; this is %s, build %s",
			result->version, result->build ? result->build : "unknown", PMBENCH_VERSION,
			build.text);
	status = pmb_plan_walk(plan, compare_step, &c, error);
	if (!status && c.hash != strtoull(result->bookmark.plan, NULL, 16))
		status = refuse(c.differences.count
					? "jobs that have run differ"
					: "the jobs that have run differ in their number, order, "
					  "directory, files or traces",
				"change only what has not run yet, or start again without --resume",
				&c.differences, error);
	pmb_arena_free(&arena);
	return status;
}

int pmb_driver_check_machine(const struct pmb_driver *driver, const struct pmb_result *result,
			     struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_text_set differences = { &arena };
	struct pmb_machine machine;
	int status = 0;

	pmb_machine_describe(&machine, driver->plan->request.host, &driver->control.clock, &arena);
	if (!arena.failed)
		pmb_machines_differ(&result->machine, &machine, &differences);
	if (arena.failed)
		status = pmb_fail_memory(error);
	else if (differences.count)
		status = refuse("the machine differs",
				"set that back, or start again without --resume", &differences,
				error);
	pmb_arena_free(&arena);
	return status;
}
