/* Lists the points, and checks every step before anything runs. */
#include "planner.h"

/* A set's points stay in memory: about a thousand, or fewer if they have very many files. */
#define POINT_WEIGHT 1024
#define MOST_WEIGHT ((size_t)1000 * POINT_WEIGHT)

void pmb_plan_free(struct pmb_plan *plan)
{
	pmb_catalog_free(&plan->catalog);
	pmb_arena_free(&plan->arena);
}

/* One for each phase. @next is the outline to follow them, which this moves on. */
static int add_outlines(struct pmb_plan *plan, struct pmb_outline *next, struct pmb_text_set *keys,
			struct pmb_error *error)
{
	struct pmb_arena scratch = { 0 };
	struct pmb_job *jobs;
	size_t count = 0;
	unsigned groups = 1;
	int status = pmb_jobs_expand(plan->jobs, next->group, next->sweep_index, &scratch, &jobs,
				     &count, error);

	next->phases = 1;
	for (size_t i = 0; !status && i < count; i++) {
		const struct pmb_kind *kind = plan->kind_of(&jobs[i]);

		groups += i && jobs[i].new_group;
		plan->ledger.keeps_writes |= jobs[i].verify && jobs[i].rw != PMB_RW_WRITE &&
					     jobs[i].rw != PMB_RW_RANDWRITE;
		plan->has_checks |= jobs[i].checks != NULL;
		plan->has_logs |= pmb_job_has_logs(&jobs[i]) || jobs[i].write_iolog;
		status = pmb_plan_take_log(plan, &jobs[i], error);
		pmb_modes_survey(&plan->modes, &jobs[i]);
		if (kind->count_phases)
			next->phases = PMB_MAX(next->phases, kind->count_phases(&jobs[i]));
	}
	if (!status)
		pmb_outline_rank(next, jobs, count, keys);
	pmb_arena_free(&scratch);
	for (next->phase = 0; !status && next->phase < next->phases; next->phase++) {
		next->number = plan->point_count;
		if (!PMB_PUSH(&plan->arena, plan->points, plan->point_count, *next))
			return pmb_fail_memory(error);
		next->first_group_id += groups;
	}
	return status;
}

static int list_points(struct pmb_plan *plan, struct pmb_error *error)
{
	struct pmb_outline next = { .begins_set = true, .rounds = 1 };
	struct pmb_text_set keys = { &plan->arena };

	plan->points = NULL;
	plan->point_count = 0;
	for (; next.group < pmb_jobs_group_count(plan->jobs); next.group++)
		for (next.sweep_index = 0;
		     next.sweep_index < pmb_jobs_point_count(plan->jobs, next.group);
		     next.sweep_index++)
			if (add_outlines(plan, &next, &keys, error))
				return -1;
	pmb_outlines_order(plan->points, plan->point_count);
	return 0;
}

static void outline_skips(struct pmb_plan *plan, const struct pmb_point *point)
{
	struct pmb_arena *arena = &plan->arena;
	struct pmb_skip *skips = pmb_arena_array(arena, point->skip_count, sizeof(*skips));

	for (size_t i = 0; skips && i < point->skip_count; i++)
		skips[i] = (struct pmb_skip){ pmb_arena_copy(arena, point->skips[i].name),
					      pmb_arena_copy(arena, point->skips[i].reason),
					      pmb_arena_copy(arena, point->skips[i].remedy),
					      point->skips[i].position,
					      pmb_arena_copy(arena, point->skips[i].checks),
					      point->skips[i].mode };
	plan->points[point->index].skips = skips;
	plan->points[point->index].skip_count = point->skip_count;
}

/* Neighbours with equal stacks share the array. An idle point leaves the stacks as they are. */
static void outline_point(struct pmb_plan *plan, const struct pmb_point *point)
{
	struct pmb_outline *outline = &plan->points[point->index];
	bool same = point->index && outline[-1].stack_count == point->stack_count;

	outline->duration_ns = point->duration_ns;
	outline->prefill_bytes = 0;
	outline->open_ended = point->open_ended;
	outline->repeats = point->repeats;
	outline->idle = !point->task_count;
	outline->hash = pmb_point_hash(point);
	if (point->skip_count > outline->skip_count)
		outline_skips(plan, point);
	for (size_t i = 0; same && i < point->stack_count; i++)
		same = pmb_stack_equal(&outline[-1].stacks[i], &point->stacks[i]);
	same |= point->index && outline->idle;
	outline->stack_count = same ? outline[-1].stack_count : point->stack_count;
	outline->stacks = same ? outline[-1].stacks
			       : pmb_arena_duplicate(&plan->arena, point->stacks,
						     point->stack_count * sizeof(*point->stacks));
}

/* Sections that run together on one node divide its cores. */
static unsigned cores_for(const struct pmb_step *step, const struct pmb_task *task)
{
	const short *node_of = task->host->node_of;
	unsigned sharers = 1;

	PMB_EACH_TASK(other, step)
		sharers += other != task && other->job->numjobs_fitted &&
			   !task->placement.in_order &&
			   node_of[*other->placement.cpu_of] == node_of[*task->placement.cpu_of];
	return task->placement.core_count / sharers;
}

struct survey {
	struct pmb_plan *plan;
	size_t set, set_weight; /* the first point of the set that is being formed, and its size */
	struct pmb_notes notes;
	struct pmb_round_survey rounds;
	bool runs, repeats;
	unsigned cores; /* the most threads that every sweep.numjobs=auto has room for */
};

/* Points take turns with their repeats where they can, so that a drift favours none of them. */
static void join_set(struct survey *survey, const struct pmb_step *step)
{
	const size_t index = step->point->index;
	struct pmb_outline *outline = &survey->plan->points[index];

	/* A job's phases stay together, and the first has spoken for them all. */
	if (outline->phase && !outline[-1].idle) {
		outline->begins_set = false;
		return;
	}
	outline->begins_set = !index || outline->stacks != outline[-1].stacks ||
			      survey->set_weight >= MOST_WEIGHT ||
			      !pmb_step_can_interleave(step, survey->set);
	if (outline->begins_set) {
		survey->set = index;
		survey->set_weight = 0;
	}
	if (outline->repeats == 1)
		return;
	pmb_step_leave_pending(step, survey->set);
	PMB_EACH_TASK(task, step)
		survey->set_weight += POINT_WEIGHT + task->targets.count - 1;
}

static int check_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct pmb_plan *plan = context;

	if (!step->repeat)
		plan->digest =
			pmb_random_derive(plan->digest, pmb_step_digest(step) ^ step->point->index);
	if (!pmb_step_repeat(step))
		outline_point(plan, step->point);
	if (!step->point->round)
		plan->points[step->point->index].prefill_bytes +=
			(double)pmb_step_prefill_bytes(step);
	return plan->arena.failed ? pmb_fail_memory(error) : 0;
}

static int survey_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct survey *survey = context;

	survey->repeats |= step->repeat > 0;
	if (step->repeat)
		return 0;
	pmb_notes_take(&survey->notes, step);
	if (check_step(survey->plan, step, error))
		return -1;
	join_set(survey, step);
	pmb_rounds_survey(&survey->rounds, survey->plan, step);
	PMB_EACH_TASK(task, step) {
		survey->runs = true;
		survey->plan->logs_writes |= pmb_task_logs_writes(task);
		survey->plan->needs_mpi |= task->engine->traits & PMB_ENGINE_MPI;
		if (task->job->numjobs_fitted)
			survey->cores = PMB_MIN(survey->cores, cores_for(step, task));
	}
	return 0;
}

/* In this first walk each point runs all its repeats at once. It finds which may take turns. */
static int survey_points(struct survey *survey, struct pmb_error *error)
{
	survey->rounds = (struct pmb_round_survey){ 0 };
	if (list_points(survey->plan, error))
		return -1;
	return pmb_plan_walk(survey->plan, survey_step, survey, error);
}

int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error)
{
	struct survey survey = { plan, .notes.texts = &plan->notes,
				 .cores = CPU_COUNT(&plan->request.host->allowed) };

	plan->notes.arena = &plan->arena;
	plan->catalog.request = &plan->request;
	plan->ledger.catalog = &plan->catalog;
	for (size_t i = 0; i < plan->reserved_count; i++) {
		/* One that cannot be a target, such as a pipe, cannot be a job's target either. */
		struct pmb_claim *claim =
			pmb_catalog_find(&plan->catalog, NULL, plan->reserved[i], error);

		if (!claim)
			continue;
		claim->reserved = true;
		if (claim->target.kind == PMB_TARGET_FILE && claim->target.exists &&
		    pmb_file_check_idle(plan->request.host, claim->path, error))
			return -1;
	}
	if (survey_points(&survey, error))
		return -1;
	if (pmb_jobs_need_fitting(plan->jobs) &&
	    (pmb_jobs_fit_threads(plan->jobs, PMB_MAX(survey.cores, 1U), error) ||
	     survey_points(&survey, error)))
		return -1;
	pmb_rounds_choose(&survey.rounds, plan);
	if ((survey.repeats || plan->in_rounds) && pmb_plan_walk(plan, check_step, plan, error))
		return -1;
	if (pmb_plan_check_side_files(plan, error))
		return -1;
	pmb_notes_finish(&survey.notes);
	if (plan->arena.failed)
		return pmb_fail_memory(error);
	if (survey.runs || !plan->points->skip_count)
		return 0;
	return pmb_fail(error, plan->points->skips->remedy,
			"nothing can run, since every job is skipped: job '%s': %s",
			plan->points->skips->name, plan->points->skips->reason);
}

int pmb_plan_resume(struct pmb_plan *plan, struct pmb_error *error)
{
	plan->catalog.resuming = true;
	return pmb_plan_walk(plan, NULL, NULL, error) ? pmb_fail_in(error, "cannot resume") : 0;
}
