/* Makes one point of the jobs that run together, and skips the optional ones that cannot. */
#include "planner.h"

#include <string.h>

/* A run that compares modes goes on without one that cannot do the job. */
static bool is_optional(const struct pmb_plan *plan, const struct pmb_job *job,
			const struct pmb_error *error)
{
	return job->optional || (job->mode && plan->modes.several && error->code == PMB_UNFIT);
}

static int skip_or_fail(struct pmb_point *point, const struct pmb_plan *plan,
			const struct pmb_task *task, bool optional, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	const char *name = job->name;
	/* A job that missed a round would have its later repeats set beside the wrong ones. */
	const bool skips = (optional || task->incidental) && !point->round;

	if (!skips || point->arena.failed || plan->catalog.arena.failed)
		return pmb_fail_in(error, "%s: job '%s'", job->origin, job->name);
	/* Each mode of a sweep has the job's name. */
	if (job->mode && pmb_job_setting(job, "mode")->swept)
		name = pmb_arena_printf(&point->arena, "%s on %s", name,
					pmb_io_mode_names[job->mode]);
	point->skips[point->skip_count++] =
		(struct pmb_skip){ name,
				   pmb_arena_copy(&point->arena, error->message),
				   pmb_arena_copy(&point->arena, error->remedy),
				   task->position,
				   job->checks,
				   job->mode };
	return 0;
}

static const struct pmb_skip *skip_at(const struct pmb_outline *outline, unsigned position)
{
	for (size_t i = 0; i < outline->skip_count; i++)
		if (outline->skips[i].position == position)
			return &outline->skips[i];
	return NULL;
}

static int resolve(struct pmb_point *point, struct pmb_plan *plan, struct pmb_task *task,
		   struct pmb_job *job, struct pmb_error *error)
{
	/* A mistake in the job itself is never a reason to skip it. */
	if ((plan->admit && plan->admit(task, job, error)) ||
	    pmb_task_configure(task, job, &plan->catalog, &point->arena, error))
		return skip_or_fail(point, plan, task,
				    error->code == PMB_UNFIT && is_optional(plan, job, error),
				    error);
	if (pmb_task_fit(task, job, point, &plan->catalog, error))
		return skip_or_fail(point, plan, task, is_optional(plan, job, error), error);
	point->task_count++;
	return 0;
}

static int add_task(struct pmb_point *point, struct pmb_plan *plan, struct pmb_job *job,
		    unsigned group_id, struct pmb_error *error)
{
	const struct pmb_outline *outline = &plan->points[point->index];
	const struct pmb_kind *kind = plan->kind_of(job);
	const bool phased = kind->count_phases && kind->count_phases(job) > 1;
	struct pmb_task *task = &point->tasks[point->task_count];
	const struct pmb_skip *skip;

	*task = (struct pmb_task){
		.job = job,
		.kind = kind,
		.host = plan->request.host,
		.world = plan->request.world,
		.request = &plan->request,
		.modes = &plan->modes,
		.position = job - point->jobs,
		.group_id = group_id,
		.phase = outline->phase,
		.hands_over = phased && outline->phase + 1 < outline->phases,
		.takes_over = phased && outline->phase,
		.in_rounds = plan->in_rounds,
		.until_decided = plan->until_decided,
	};
	/* What the check skipped stays skipped: no later step was checked with it. */
	skip = skip_at(outline, task->position);
	/* Without the phase before it, this one would read back bytes that are not the job's. */
	if (!skip && task->takes_over)
		skip = skip_at(outline - 1, task->position);
	if (!skip)
		return resolve(point, plan, task, job, error);
	point->skips[point->skip_count++] = *skip;
	return 0;
}

/* Tries the first step, until no optional job stands in its way. */
static int try_first_step(struct pmb_point *point, struct pmb_plan *plan, struct pmb_error *error)
{
	struct pmb_step step = { 0 };
	size_t culprit;

	while (pmb_step_build(&step, point, 0, &plan->ledger, &culprit, error)) {
		struct pmb_task *task = &point->tasks[culprit];

		if (skip_or_fail(point, plan, task, is_optional(plan, task->job, error), error))
			return -1;
		memmove(task, task + 1, (--point->task_count - culprit) * sizeof(*task));
	}
	pmb_step_free(&step);
	return 0;
}

int pmb_point_make(struct pmb_point *point, struct pmb_plan *plan, size_t index, unsigned round,
		   struct pmb_error *error)
{
	const struct pmb_outline *outline = &plan->points[index];
	unsigned group_id = outline->first_group_id;
	bool optional = false;
	struct pmb_job *jobs;

	if (pmb_jobs_expand(plan->jobs, outline->group, outline->sweep_index, &point->arena, &jobs,
			    &point->job_count, error))
		return -1;
	point->index = index;
	point->number = outline->number;
	point->repeats = 1;
	point->round = round;
	point->jobs = jobs;
	point->tasks = pmb_arena_array(&point->arena, point->job_count, sizeof(*point->tasks));
	point->stacks = pmb_arena_array(&point->arena, point->job_count, sizeof(*point->stacks));
	point->skips = pmb_arena_array(&point->arena, point->job_count, sizeof(*point->skips));
	if (point->arena.failed)
		return pmb_fail_memory(error);

	for (size_t i = 0; i < point->job_count; i++) {
		group_id += i && jobs[i].new_group;
		optional |= jobs[i].optional || (jobs[i].mode && plan->modes.several);
		if (add_task(point, plan, &jobs[i], group_id, error))
			return -1;
	}
	if (optional && try_first_step(point, plan, error))
		return -1;
	return pmb_point_complete(point, &plan->request, error);
}
