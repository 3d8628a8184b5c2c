/* Builds one repeat of a point, against the targets as that repeat finds them. */
#include "building.h"

#include <errno.h>
#include <sys/random.h>

void pmb_step_free(struct pmb_step *step)
{
	for (struct pmb_action *action = step->actions; action; action = action->next)
		action->claim->now.action = NULL;
	pmb_arena_free(&step->arena);
	*step = (struct pmb_step){ 0 };
}

uint64_t pmb_step_prefill_bytes(const struct pmb_step *step)
{
	uint64_t bytes = 0;

	for (const struct pmb_action *action = step->actions; action; action = action->next)
		bytes = pmb_add_capped(bytes, action->prefill_bytes);
	return bytes;
}

uint64_t pmb_step_digest(const struct pmb_step *step)
{
	uint64_t digest = step->point->repeats;

	for (size_t i = 0; i < step->task_count; i++)
		digest = pmb_random_derive(digest, (uint64_t)step->tasks[i].threads << 32 |
							   step->tasks[i].position);
	return digest;
}

/* The one part of the geometry that moves: each repeat appends where the file then ends. */
static void follow_appends(struct pmb_task *task, struct pmb_arena *arena)
{
	struct pmb_span *spans = pmb_arena_duplicate(arena, task->geometry.spans,
						     task->targets.count * sizeof(*spans));

	for (size_t i = 0; spans && i < task->targets.count; i++)
		pmb_span_shift(&spans[i], PMB_MAX(task->targets.claims[i]->target.size_bytes,
						  spans[i].filled.length) -
						  spans[i].base_bytes);
	task->geometry.spans = spans;
}

static int draw_numbers(struct pmb_task *task, unsigned repeat, struct pmb_error *error)
{
	uint64_t random[2] = { 0 };
	bool seeded = pmb_job_is_seeded(task->job), stamps = task->job->verify && task->io.writes;

	if ((!seeded || stamps) && getrandom(random, sizeof(random), 0) < 0)
		return pmb_fail_errno(error, errno, "cannot get a random number");
	task->seed = pmb_random_derive(seeded ? task->job->randseed : random[0],
				       (uint64_t)repeat << 32 | task->position);
	task->stamp = stamps ? (uint32_t)random[1] | 1 : 0;
	return 0;
}

/* What a thread does to its buffer before each write. */
static const char *staging_of(const struct pmb_job *job)
{
	if (job->verify_log)
		return "stamp + log";
	return job->verify ? "stamp" : "refill";
}

static int add_task(struct pmb_step *step, struct pmb_task *task, struct pmb_ledger *ledger,
		    struct pmb_error *error)
{
	bool has_targets = pmb_task_has_targets(task);

	for (size_t i = 0; i < task->targets.count; i++)
		if (pmb_catalog_refresh(ledger->catalog, task->targets.claims[i], error))
			return -1;
	if (task->job->file_append)
		follow_appends(task, &step->arena);
	task->file_count = pmb_task_first_file(task, task->threads - 1) + task->targets.per_thread;
	task->files = pmb_arena_array(&step->arena, task->file_count, sizeof(*task->files));
	for (size_t i = 0; has_targets && !step->arena.failed && i < task->targets.count; i++)
		pmb_action_add(step, task, i, ledger->catalog->real);
	if (step->arena.failed)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < task->file_count; i++)
		task->files[i] = pmb_task_file(task, pmb_task_target(task, 0, i));
	if (draw_numbers(task, pmb_step_repeat(step), error))
		return -1;
	if (task->request->purpose == PMB_TO_RETRACE)
		return 0;
	if (has_targets &&
	    (pmb_task_guard(task, error) || pmb_task_book_space(task, ledger, error)))
		return -1;
	task->engine->describe(&task->io, task->files->target, &task->method);
	if (task->kind->complete)
		task->kind->complete(task);
	if (task->io.staged)
		pmb_append(task->method.steps[PMB_WRITE], sizeof(*task->method.steps), " + %s",
			   staging_of(task->job));
	return 0;
}

/* What depends on all the tasks of the step. */
static int complete_task(struct pmb_step *step, struct pmb_task *task,
			 const struct pmb_ledger *ledger, struct pmb_error *error)
{
	/* Another process may append to a file of the user's, and must not be overwritten. */
	task->io.at_end = task->job->file_append && task->io.depth == 1 &&
			  !pmb_amount_given(task->job->offset_increment) &&
			  pmb_task_has_targets(task);
	for (size_t i = 0; task->io.at_end && i < task->targets.count; i++)
		task->io.at_end = pmb_task_action(task, i)->origin == PMB_ORIGIN_USER &&
				  pmb_task_action(task, i)->writers == 1;
	if (ledger->catalog->resuming &&
	    pmb_task_guard_resumed(task, ledger->catalog->status, error))
		return -1;
	if (task->request->purpose == PMB_TO_RETRACE)
		return 0;
	if (pmb_task_check_log(task, error) || pmb_task_mark(task, step, error))
		return -1;
	return pmb_task_expect(task, step, ledger->catalog->resuming, error);
}

int pmb_step_build(struct pmb_step *step, const struct pmb_point *point, unsigned repeat,
		   struct pmb_ledger *ledger, size_t *culprit, struct pmb_error *error)
{
	size_t count = point->task_count;

	*culprit = 0;
	*step = (struct pmb_step){ point, repeat, .task_count = count };
	step->tasks = pmb_arena_duplicate(&step->arena, point->tasks, count * sizeof(*step->tasks));
	if (step->arena.failed) {
		(void)pmb_fail_memory(error);
		goto fail;
	}
	pmb_ledger_clear_bookings(ledger);
	for (; *culprit < count; ++*culprit)
		if (add_task(step, &step->tasks[*culprit], ledger, error))
			goto fail;
	for (*culprit = 0; *culprit < count; ++*culprit)
		if (complete_task(step, &step->tasks[*culprit], ledger, error))
			goto fail;
	return 0;
fail:
	pmb_step_free(step);
	return -1;
}
