/* The order of the steps. They are made one at a time, so that a long list needs no memory. */
#include "planner.h"

#include <stdlib.h>
#include <string.h>

/* A value of write_iolog, and the threads that have had it in this walk. */
struct pmb_trace_name {
	const char *text;
	size_t count;
	struct pmb_trace_name *next;
};

struct pmb_steps pmb_steps_start(struct pmb_plan *plan, bool real)
{
	pmb_catalog_start_walk(&plan->catalog);
	plan->ledger.volumes = NULL;
	return (struct pmb_steps){ plan, .turn = SIZE_MAX, .index = SIZE_MAX, .real = real };
}

bool pmb_steps_next_round(struct pmb_steps *steps)
{
	struct pmb_plan *plan = steps->plan;

	if (!plan->in_rounds || steps->round + 1 >= pmb_plan_round_count(plan))
		return false;
	pmb_catalog_start_walk(&plan->catalog);
	plan->ledger.volumes = NULL;
	steps->round++;
	steps->index = SIZE_MAX;
	return true;
}

static void drop_point(struct pmb_outline *outline)
{
	if (outline->point)
		pmb_arena_free(&outline->point->arena);
	free(outline->point);
	outline->point = NULL;
}

static void finish_step(struct pmb_steps *steps)
{
	struct pmb_outline *outline = &steps->plan->points[steps->index];

	pmb_ledger_settle(&steps->plan->ledger, &steps->step);
	pmb_step_free(&steps->step);
	steps->number++;
	steps->unfinished += !steps->repeat;
	if (steps->repeat + 1 < outline->point->repeats)
		return;
	steps->unfinished--;
	drop_point(outline);
}

/* The number of the first step after the set that begins now. */
static size_t end_of_set(const struct pmb_steps *steps)
{
	const struct pmb_plan *plan = steps->plan;
	size_t end = steps->number + plan->points[steps->set].repeats;

	for (size_t i = steps->set + 1; i < plan->point_count && !plan->points[i].begins_set; i++)
		end += plan->points[i].repeats;
	return end;
}

/* The stacks of a set that is done are only predicted, and those of the next are built anew. */
static void mark_done(struct pmb_steps *steps)
{
	struct pmb_catalog *catalog = &steps->plan->catalog;
	const size_t done = catalog->resuming ? catalog->request->resumed->steps_done : 0;

	if (catalog->resuming && steps->index == steps->set && !steps->repeat) {
		const size_t end = end_of_set(steps);

		if (steps->set_done && end > done)
			catalog->stacks = NULL;
		steps->set_done = steps->number < done && end <= done;
	}
	steps->done = steps->number < done;
	if (steps->done)
		catalog->status = PMB_STEP_DONE;
	else if (catalog->resuming && steps->number == done)
		catalog->status = PMB_STEP_INTERRUPTED;
	else
		catalog->status = PMB_STEP_AHEAD;
	catalog->real = steps->real && !steps->set_done;
}

/*
 * The first point of the set that follows the one before @steps->index; or the count of points.
 * A round leaves @steps->turn just past the end at which the next one starts.
 */
static size_t next_set(struct pmb_steps *steps)
{
	const struct pmb_plan *plan = steps->plan;
	const size_t count = plan->point_count;

	if (!plan->in_rounds || (steps->index < count && !plan->points[steps->index].begins_turn))
		return steps->index;
	while ((steps->turn += steps->round % 2 ? -1 : 1) < count)
		if (plan->points[steps->turn].begins_turn &&
		    plan->points[steps->turn].rounds > steps->round)
			return steps->turn;
	return count;
}

const struct pmb_outline *pmb_steps_next(struct pmb_steps *steps)
{
	const struct pmb_outline *points = steps->plan->points;
	size_t count = steps->plan->point_count;

	if (steps->step.point)
		finish_step(steps);
	do {
		if (++steps->index < count && !points[steps->index].begins_set)
			continue;
		/* The set is through. Its next repeat follows, or the next set does. */
		steps->repeat = steps->unfinished ? steps->repeat + 1 : 0;
		steps->index = steps->unfinished ? steps->set : next_set(steps);
		steps->set = steps->index;
	} while (steps->repeat && !points[steps->index].point);
	if (steps->index >= count)
		return NULL;
	mark_done(steps);
	return &points[steps->index];
}

/* NULL when memory runs out. */
static struct pmb_trace_name *find_trace_name(struct pmb_steps *steps, const char *text)
{
	struct pmb_arena *arena = &steps->plan->arena;
	struct pmb_trace_name *name;

	for (name = steps->trace_names; name; name = name->next)
		if (!strcmp(name->text, text))
			return name;
	name = pmb_arena_array(arena, 1, sizeof(*name));
	text = pmb_arena_copy(arena, text);
	if (arena->failed)
		return NULL;
	*name = (struct pmb_trace_name){ text, .next = steps->trace_names };
	steps->trace_names = name;
	return name;
}

/* Logs and traces are named by the number of their thread in the whole run. */
static int number_threads(struct pmb_steps *steps, struct pmb_error *error)
{
	PMB_EACH_TASK(task, &steps->step) {
		const size_t threads = (size_t)task->threads * task->world->size;
		struct pmb_trace_name *name;

		task->threads_before = steps->threads;
		steps->threads += threads;
		if (!task->job->write_iolog)
			continue;
		name = find_trace_name(steps, task->job->write_iolog);
		if (!name)
			return pmb_fail_memory(error);
		task->traces_before = name->count;
		name->count += threads;
	}
	return 0;
}

int pmb_steps_build(struct pmb_steps *steps, struct pmb_error *error)
{
	struct pmb_plan *plan = steps->plan;
	struct pmb_outline *outline = &plan->points[steps->index];
	const struct pmb_job *job;
	size_t culprit;

	plan->catalog.step++;
	/* A step that meets the real targets takes nothing from an earlier look at them. */
	if ((plan->catalog.real && !steps->done) || plan->catalog.status == PMB_STEP_INTERRUPTED) {
		plan->ledger.volumes = NULL;
		plan->catalog.last_probed = NULL;
	}
	if (!steps->repeat) {
		outline->point = calloc(1, sizeof(*outline->point));
		if (!outline->point)
			return pmb_fail_memory(error);
		if (pmb_point_make(outline->point, plan, steps->index, steps->round, error))
			return -1;
	}
	if (!pmb_step_build(&steps->step, outline->point, steps->repeat, &plan->ledger, &culprit,
			    error)) {
		steps->step.number = steps->number;
		return number_threads(steps, error);
	}
	job = outline->point->tasks[culprit].job;
	if (steps->repeat)
		pmb_error_prefix(error, "repeat %u of %u", steps->repeat + 1,
				 outline->point->repeats);
	return pmb_fail_in(error, "%s: job '%s'", job->origin, job->name);
}

void pmb_steps_end(struct pmb_steps *steps)
{
	pmb_step_free(&steps->step);
	for (size_t i = steps->set; i < steps->plan->point_count; i++)
		drop_point(&steps->plan->points[i]);
}

int pmb_plan_walk(struct pmb_plan *plan, pmb_step_visitor *visit, void *context,
		  struct pmb_error *error)
{
	struct pmb_steps steps = pmb_steps_start(plan, false);
	int status = 0;

	do {
		while (!status && pmb_steps_next(&steps)) {
			status = pmb_steps_build(&steps, error);
			if (!status && !steps.done && visit)
				status = visit(context, &steps.step, error);
		}
	} while (!status && pmb_steps_next_round(&steps));
	pmb_steps_end(&steps);
	return status;
}
