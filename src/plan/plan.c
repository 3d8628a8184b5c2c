#include "planner.h"

void pmb_plan_free(struct pmb_plan *plan)
{
	pmb_arena_free(&plan->arena);
}

static int list_points(struct pmb_plan *plan, struct pmb_error *error)
{
	size_t groups = pmb_jobs_group_count(plan->jobs), count = 0;

	plan->point_count = 0;

	for (size_t group = 0; group < groups; group++)
		count += pmb_jobs_point_count(plan->jobs, group);
	plan->points = pmb_arena_array(&plan->arena, count, sizeof(*plan->points));
	if (!plan->points)
		return pmb_fail_memory(error);
	for (size_t group = 0; group < groups; group++)
		for (size_t step = 0; step < pmb_jobs_point_count(plan->jobs, group); step++)
			plan->points[plan->point_count++] =
				(struct pmb_point_summary){ group, step };
	return 0;
}

static int check_reserved(const struct pmb_plan *plan, struct pmb_ledger *ledger,
			  struct pmb_error *error)
{
	for (size_t i = 0; i < plan->reserved_count; i++) {
		/* One that cannot be a target, such as a pipe, cannot be a job's target either. */
		const struct pmb_claim *claim = pmb_ledger_find(ledger, plan->reserved[i], error);

		if (claim && claim->task)
			return pmb_fail(
				error, "give one of them another name",
				"%s is the target of job '%s', and a job file or the output too",
				plan->reserved[i], claim->task->name);
	}
	return 0;
}

static bool same_stacks(const struct pmb_point_summary *summary, const struct pmb_point *point)
{
	bool same = summary->stack_count == point->stack_count;

	for (size_t i = 0; same && i < point->stack_count; i++)
		same = pmb_stack_equal(&summary->stacks[i], &point->stacks[i]);
	return same;
}

static int summarise(struct pmb_plan *plan, const struct pmb_point *point, struct pmb_error *error)
{
	struct pmb_point_summary *summary = &plan->points[point->index];

	summary->duration_ns = point->duration_ns;
	summary->open_ended = point->open_ended;
	summary->repeats = PMB_MAX(point->repeats, 1U);
	summary->makes_files = point->task_count && point->tasks->makes_files;
	summary->idle = !point->task_count;
	if (point->index && (summary->idle || same_stacks(summary - 1, point))) {
		summary->stacks = summary[-1].stacks;
		summary->stack_count = summary[-1].stack_count;
	} else if (point->stack_count) {
		summary->stacks = pmb_arena_duplicate(&plan->arena, point->stacks,
						      point->stack_count * sizeof(*point->stacks));
		if (!summary->stacks)
			return pmb_fail_memory(error);
		summary->stack_count = point->stack_count;
	}
	return 0;
}

int pmb_plan_walk(struct pmb_plan *plan, pmb_point_visitor *visit, void *context,
		  struct pmb_error *error)
{
	struct pmb_ledger ledger = { .host = plan->host };
	unsigned group_id = 0;
	int status = 0;

	for (size_t i = 0; !status && i < plan->point_count; i++) {
		struct pmb_point_summary *summary = &plan->points[i];
		struct pmb_point point = { 0 };

		summary->first_group_id = group_id;
		status = pmb_point_build(plan, i, &ledger, &point, error);
		if (!status)
			status = check_reserved(plan, &ledger, error)
					 ? -1
					 : summarise(plan, &point, error);
		if (!status) {
			group_id = point.next_group_id;
			visit(context, &point);
			pmb_ledger_settle(&ledger, &point);
		}
		pmb_point_free(&point);
	}
	pmb_ledger_free(&ledger);
	return status;
}

struct census {
	size_t task_count, skip_count;
	struct pmb_error first_skip;
	unsigned cores; /* the most threads that every sweep.numjobs=auto has room for */
};

/* Sections that run together on one node divide its cores. */
static unsigned cores_for(const struct pmb_point *point, const struct pmb_task *task)
{
	const struct pmb_host *host = task->io.host;
	unsigned sharers = 1;

	for (const struct pmb_task *other = point->tasks; other < point->tasks + point->task_count;
	     other++)
		sharers += other != task && other->placement.fitted && !task->placement.in_order &&
			   host->node_of[other->placement.seats->cpu] ==
				   host->node_of[task->placement.seats->cpu];
	return task->placement.core_count / sharers;
}

static void count_tasks(void *context, const struct pmb_point *point)
{
	struct census *census = context;

	if (point->skip_count && !census->skip_count)
		pmb_error_set(&census->first_skip, 0, point->skips->remedy,
			      "nothing can run, since every job is skipped: job '%s': %s",
			      point->skips->name, point->skips->reason);
	for (size_t i = 0; i < point->task_count; i++)
		if (point->tasks[i].placement.fitted)
			census->cores = PMB_MIN(census->cores, cores_for(point, &point->tasks[i]));
	census->task_count += point->task_count;
	census->skip_count += point->skip_count;
}

int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error)
{
	struct census census = { .cores = CPU_COUNT(&plan->host->allowed) };

	if (list_points(plan, error) || pmb_plan_walk(plan, count_tasks, &census, error))
		return -1;
	if (pmb_jobs_need_fitting(plan->jobs) &&
	    (pmb_jobs_fit_threads(plan->jobs, PMB_MAX(census.cores, 1U), error) ||
	     list_points(plan, error) || pmb_plan_walk(plan, count_tasks, &census, error)))
		return -1;
	if (census.task_count)
		return 0;
	*error = census.first_skip;
	return -1;
}

int pmb_plan_point(struct pmb_plan *plan, size_t index, unsigned repeat, struct pmb_point *point,
		   struct pmb_error *error)
{
	struct pmb_ledger ledger = { .host = plan->host, .standing = &plan->points[index] };
	int status;

	*point = (struct pmb_point){ .repeat = repeat };
	status = pmb_point_build(plan, index, &ledger, point, error);
	plan->points[index].idle = !point->task_count;
	/* The point's claims are in the ledger's memory. */
	pmb_arena_adopt(&point->arena, &ledger.arena);
	pmb_ledger_free(&ledger);
	return status;
}
