/* Resolves one point from the jobs that run together. */
#include "planner.h"

#include <string.h>

/* Verify reads the other jobs only to learn what they may have overwritten. */
static bool may_skip(const struct pmb_plan *plan, const struct pmb_job *job)
{
	return plan->purpose == PMB_TO_VERIFY && (job->unselected || !job->verify);
}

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

	if (!(optional || may_skip(plan, job)) || point->arena.failed || plan->ledger->arena.failed)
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

static int add_task(struct pmb_point *point, const struct pmb_plan *plan, struct pmb_job *job,
		    unsigned group_id, struct pmb_error *error)
{
	const struct pmb_outline *outline = &plan->points[point->index];
	const struct pmb_kind *kind = pmb_kind_of(job);
	bool phased = kind->count_phases && kind->count_phases(job) > 1;
	struct pmb_task *task = &point->tasks[point->task_count];
	const struct pmb_skip *skip;

	*task = (struct pmb_task){
		.job = job,
		.kind = kind,
		.host = plan->host,
		.world = plan->world,
		.position = job - point->jobs,
		.group_id = group_id,
		.hands_over = phased && outline->phase + 1 < outline->phases,
		.takes_over = phased && outline->phase,
	};
	/* One process reads what all the ranks wrote. */
	job->collective &= plan->purpose != PMB_TO_VERIFY;
	/* What the check skipped stays skipped: no later step was checked with it. */
	skip = skip_at(outline, task->position);
	/* Without the phase before it, this one would read back bytes that are not the job's. */
	if (!skip && task->takes_over)
		skip = skip_at(outline - 1, task->position);
	if (skip) {
		point->skips[point->skip_count++] = *skip;
		return 0;
	}
	if (kind->load && kind->load(job, plan, &point->arena, error))
		return skip_or_fail(point, plan, task, false, error);
	task->threads = job->numjobs;
	if (pmb_job_enter_mode(job, plan, &point->arena, error) ||
	    (kind->adapt && kind->adapt(job, outline->phase, &point->arena, error)) ||
	    pmb_task_configure(task, &point->arena, error))
		return skip_or_fail(point, plan, task, false, error);
	if (pmb_task_fit(task, point, plan->ledger, error))
		return skip_or_fail(point, plan, task, is_optional(plan, job, error), error);
	pmb_task_keep_durability(task, job, plan);
	point->task_count++;
	return 0;
}

/* Tries the first step, until no optional job stands in its way. */
static int admit(struct pmb_point *point, const struct pmb_plan *plan, struct pmb_error *error)
{
	struct pmb_step step = { 0 };
	size_t culprit;

	while (pmb_step_build(&step, point, 0, plan->ledger, &culprit, error)) {
		struct pmb_task *task = &point->tasks[culprit];

		if (skip_or_fail(point, plan, task, is_optional(plan, task->job, error), error))
			return -1;
		memmove(task, task + 1, (--point->task_count - culprit) * sizeof(*task));
	}
	pmb_step_free(&step);
	return 0;
}

bool pmb_tasks_report_together(const struct pmb_task *a, const struct pmb_task *b)
{
	return a->job->group_reporting && b->job->group_reporting && a->group_id == b->group_id;
}

/* Merged figures are true only of one window, in which any operation is as likely to be timed. */
static int agree_on_timing(struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *first = task[-1].job, *second = task->job;

	if (first->timing != second->timing)
		return pmb_fail(error, "give them one timing, or put new_group in the second",
				"group_reporting merges jobs '%s' and '%s', whose timing differs",
				first->name, second->name);
	if (first->startdelay_ns + first->ramp_time_ns !=
	    second->startdelay_ns + second->ramp_time_ns)
		return pmb_fail(error,
				"give them the same startdelay and ramp_time, or put new_group in "
				"the second",
				"group_reporting merges jobs '%s' and '%s', which are not measured "
				"at the same time",
				first->name, second->name);
	if (!pmb_text_same(first->checks, second->checks))
		return pmb_fail(error, "give them the same checks, or put new_group in the second",
				"group_reporting merges jobs '%s' and '%s', whose checks differ",
				first->name, second->name);
	task->sample_gap = task[-1].sample_gap;
	return 0;
}

static int join(struct pmb_point *point, struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	bool endless = task->geometry.expected_bytes == PMB_ENDLESS;
	uint64_t known_ns = endless ? job->runtime_ns : task->geometry.paced_ns;

	point->repeats = PMB_MAX(point->repeats, (unsigned)job->repeat);
	point->may_stop |= job->exitall;
	point->open_ended |= !endless && !known_ns;
	point->duration_ns =
		PMB_MAX(point->duration_ns, job->startdelay_ns + job->ramp_time_ns + known_ns);
	if (task->kind->leads && point->task_count > 1)
		return pmb_fail(error, "put stonewall between the sections",
				"job '%s' has barriers that allow no other job beside it",
				job->name);
	return task > point->tasks && pmb_tasks_report_together(task - 1, task)
		       ? agree_on_timing(task, error)
		       : 0;
}

int pmb_point_resolve(struct pmb_point *point, const struct pmb_plan *plan, size_t index,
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
	if (optional && admit(point, plan, error))
		return -1;
	for (size_t i = 0; i < point->task_count; i++)
		if (join(point, &point->tasks[i], error) && plan->purpose != PMB_TO_VERIFY)
			return -1;
	if (plan->purpose != PMB_TO_VERIFY &&
	    (pmb_point_list_stacks(point, error) || pmb_point_check_limits(point, error) ||
	     pmb_point_find_overlaps(point, error)))
		return -1;
	for (size_t i = 0; i < point->task_count; i++)
		point->tasks[i].allocates = pmb_task_allocates(&point->tasks[i], point);
	pmb_point_place(point, plan->world);
	pmb_point_label(point);
	return point->arena.failed ? pmb_fail_memory(error) : 0;
}
