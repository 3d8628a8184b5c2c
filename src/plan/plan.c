#include "planner.h"

void pmb_plan_free(struct pmb_plan *plan)
{
	pmb_arena_free(&plan->arena);
}

static int list_points(struct pmb_plan *plan, struct pmb_error *error)
{
	size_t groups = pmb_jobs_group_count(plan->jobs), count = 0;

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
			status = check_reserved(plan, &ledger, error);
		if (!status) {
			group_id = point.next_group_id;
			summary->duration_ns = point.duration_ns;
			summary->open_ended = point.open_ended;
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
};

static void count_tasks(void *context, const struct pmb_point *point)
{
	struct census *census = context;

	if (point->skip_count && !census->skip_count)
		pmb_error_set(&census->first_skip, 0, point->skips->remedy,
			      "nothing can run, since every job is skipped: job '%s': %s",
			      point->skips->name, point->skips->reason);
	census->task_count += point->task_count;
	census->skip_count += point->skip_count;
}

int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error)
{
	struct census census = { 0 };

	if (list_points(plan, error) || pmb_plan_walk(plan, count_tasks, &census, error))
		return -1;
	if (census.task_count)
		return 0;
	*error = census.first_skip;
	return -1;
}

int pmb_plan_point(struct pmb_plan *plan, size_t index, struct pmb_point *point,
		   struct pmb_error *error)
{
	struct pmb_ledger ledger = { .host = plan->host };
	int status;

	*point = (struct pmb_point){ 0 };
	status = pmb_point_build(plan, index, &ledger, point, error);
	/* The point's claims are in the ledger's memory. */
	pmb_arena_adopt(&point->arena, &ledger.arena);
	pmb_ledger_free(&ledger);
	return status;
}
