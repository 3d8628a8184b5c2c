/*
 * A run that compares modes goes in rounds. In each, every mode has one turn on a new stack or on
 * new scratch files, and every second round goes backwards (ABBA). So a drift in the machine
 * favours no mode, and the repeats show what differs from one build of a stack to the next.
 */
#include "planner.h"

#define SWEEPS_STACK(outline) ((outline)->ranks[PMB_COUNT((outline)->ranks) - 1] > 0)

/* Whether the next round could start from the target as the first one did. */
static bool leaves_as_found(const struct pmb_task *task, const struct pmb_action *action)
{
	const struct pmb_claim *claim = action->claim;

	if (claim->scratch || claim->on_stack || claim->target.kind == PMB_TARGET_MEMORY)
		return true;
	/* 'pmbench verify' would have to know which round was the last. */
	if (task->job->verify && task->io.writes)
		return false;
	return action->origin == PMB_ORIGIN_USER && action->preparation == PMB_KEEP &&
	       action->fate == PMB_STAYS;
}

static void find_obstacle(struct pmb_round_survey *survey, const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	const bool given = pmb_job_setting(job, "repeat");

	if (!survey->begun)
		survey->repeat = job->repeat;
	survey->begun = true;
	survey->given |= given;
	survey->asks_auto |= job->repeat == PMB_UNTIL_DECIDED;
	if (job->repeat != survey->repeat)
		survey->obstacle = "the jobs differ in repeat; --repeat=auto sets it for them all";
	if (pmb_job_has_logs(job) || job->write_iolog || job->verify_log)
		survey->obstacle = "a job writes a log or a trace; remove that option";
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
		if (!leaves_as_found(task, pmb_task_action(task, i)))
			survey->obstacle =
				"a job makes, extends, deletes or stamps files of its own; "
				"--scratch=1 gives it temporary ones";
}

/* Whether it reads the stamps that an earlier point wrote, or takes its size from that one's file.
 */
static bool builds_on_earlier(const struct pmb_task *task, const struct pmb_action *action)
{
	const struct pmb_job *job = task->job;

	if (action->origin != PMB_ORIGIN_RUN)
		return false;
	if (job->verify && task->io.reads)
		return true;
	if (job->size.bytes || job->filesize_bytes[0] || action->claim->original_bytes)
		return false;
	return pmb_job_names_files(job) || job->size.percent <= 0;
}

/* A claim's maker is the number of points up to the first one that used it. */
static void join_dependent(struct pmb_round_survey *survey, struct pmb_outline *points,
			   size_t index, const struct pmb_task *task)
{
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		size_t *maker = &action->claim->now.maker;

		if (pmb_action_is_fresh(action))
			*maker = index + 1;
		/* Within one sweep, each mode has all the sections that the first one had. */
		if (*maker > survey->unswept || !builds_on_earlier(task, action))
			continue;
		while (*maker && survey->last_turn >= *maker)
			points[survey->last_turn--].begins_turn = false;
	}
}

void pmb_rounds_survey(struct pmb_round_survey *survey, struct pmb_plan *plan,
		       const struct pmb_step *step)
{
	const size_t index = step->point->index;
	struct pmb_outline *outline = &plan->points[index];

	if (outline->idle && index)
		outline->modes = outline[-1].modes;
	PMB_EACH_TASK(task, step)
		outline->modes |= 1U << task->job->mode;
	outline->begins_turn = !index || outline->modes != outline[-1].modes ||
			       outline->stacks != outline[-1].stacks;
	if (outline->begins_turn)
		survey->last_turn = index;
	if (!SWEEPS_STACK(outline))
		survey->unswept = index + 1;
	PMB_EACH_TASK(task, step) {
		find_obstacle(survey, task);
		join_dependent(survey, plan->points, index, task);
	}
}

void pmb_plan_deal_rounds(struct pmb_plan *plan)
{
	struct pmb_outline *const end = plan->points + plan->point_count;

	for (struct pmb_outline *first = plan->points, *last; first < end; first = last) {
		unsigned modes = first->modes, rounds = 1;

		for (last = first + 1; last < end && !last->begins_turn; last++)
			modes |= last->modes;
		for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
			if (modes >> mode & 1)
				rounds = PMB_MAX(rounds, plan->rounds.of_mode[mode]);
		for (struct pmb_outline *point = first; point < last; point++)
			point->rounds = rounds;
	}
}

void pmb_rounds_choose(const struct pmb_round_survey *survey, struct pmb_plan *plan)
{
	const struct pmb_bookmark *resumed = plan->request.resumed;
	const bool automatic = survey->asks_auto || !survey->given;

	/* Rounds leave nothing to retrace. */
	if (plan->request.purpose == PMB_TO_RETRACE || (!plan->modes.several && !survey->asks_auto))
		return;
	if (survey->obstacle) {
		if (automatic)
			pmb_text_set_add(
				&plan->notes,
				pmb_arena_printf(
					&plan->arena,
					"the run cannot repeat until it is decided, because %s",
					survey->obstacle));
		return;
	}
	plan->in_rounds = true;
	plan->until_decided = automatic;
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		plan->rounds.of_mode[mode] = automatic ? PMB_LEAST_ROUNDS : survey->repeat;
	if (automatic && resumed && resumed->rounds.spent_ns)
		plan->rounds = resumed->rounds;
	for (size_t i = 0; i < plan->point_count; i++)
		plan->points[i].begins_set |= plan->points[i].begins_turn;
	pmb_plan_deal_rounds(plan);
}
