/*
 * Points take turns with their repeats, so that a drift in the machine favours none of them. That
 * must leave the same files as running them one after another would, so a point begins a new set if
 * it depends on one that still has repeats to come, or changes what that depends on.
 */
#include "building.h"

/* What a point does with a target. */
enum use {
	READS = 1 << 0,
	CHECKS = 1 << 1, /* it verifies what others wrote */
	WRITES = 1 << 2,
	REMAKES = 1 << 3,
	BORROWS = 1 << 4, /* it finds no file, and leaves none */
	DELETES = 1 << 5,
	APPENDS = 1 << 6,
};

/*
 * A pool is made again only before a point's first repeat. Afterwards verify cannot tell that from
 * making it the first time, so both must give the repeats the same order.
 */
static bool remakes_pool(const struct pmb_action *action)
{
	return action->origin == PMB_ORIGIN_REMOVED && action->uses & PMB_USE_POOL;
}

static unsigned use_of(const struct pmb_task *task, const struct pmb_action *action)
{
	if (action->fate != PMB_STAYS)
		return action->target->exists ? DELETES : BORROWS;
	if ((action->origin == PMB_ORIGIN_REMOVED && !remakes_pool(action)) ||
	    task->geometry.recreates || task->geometry.anew)
		return REMAKES;
	if (task->io.writes)
		return task->io.appends ? APPENDS : WRITES;
	return task->job->verify ? CHECKS : READS;
}

/* Whether points that do all this to one target leave it the same, in whatever order they run. */
static bool commute(unsigned uses)
{
	const bool only_overwrite = !(uses & ~(READS | WRITES));
	const bool only_look = !(uses & ~(READS | CHECKS));
	const bool each_has_its_own = uses == REMAKES || uses == BORROWS;

	return only_overwrite || only_look || each_has_its_own;
}

static bool can_interleave(const struct pmb_task *task, const struct pmb_action *action,
			   unsigned repeats)
{
	const struct pmb_pending *pending = &action->claim->now.pending;
	const unsigned use = use_of(task, action);
	const bool both_write = use & pending->uses & (WRITES | REMAKES);

	if (!pending->uses)
		return true;
	if (remakes_pool(action))
		return false;
	/* The last writer must stay the last. */
	if (both_write && repeats < pending->repeats)
		return false;
	/* Verify must know whose bytes lie on top. */
	if (both_write && task->sector_bytes != pending->sector_bytes)
		return false;
	return commute(use | pending->uses);
}

bool pmb_step_can_interleave(const struct pmb_step *step, size_t set)
{
	PMB_EACH_TASK(task, step) {
		for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++) {
			const struct pmb_action *action = pmb_task_action(task, i);

			if (action->claim->now.pending.set == set &&
			    !can_interleave(task, action, step->point->repeats))
				return false;
		}
	}
	return true;
}

static void leave_pending(const struct pmb_task *task, const struct pmb_action *action, size_t set,
			  unsigned repeats)
{
	struct pmb_pending *pending = &action->claim->now.pending;
	const unsigned use = use_of(task, action);

	if (pending->set != set)
		*pending = (struct pmb_pending){ .set = set };
	pending->uses |= use == DELETES ? BORROWS : use;
	if (!(use & (WRITES | REMAKES)))
		return;
	/* Writers of two sector sizes in one point match no later one. */
	if (pending->repeats && pending->sector_bytes != task->sector_bytes)
		pending->sector_bytes = UINT32_MAX;
	else
		pending->sector_bytes = task->sector_bytes;
	pending->repeats = repeats;
}

void pmb_step_leave_pending(const struct pmb_step *step, size_t set)
{
	PMB_EACH_TASK(task, step)
		for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
			leave_pending(task, pmb_task_action(task, i), set, step->point->repeats);
}
