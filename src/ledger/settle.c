/* Supposes that a step has run, so that the next is checked against what it leaves. */
#include "building.h"

static void settle_use(const struct pmb_task *task, size_t target, bool retraces)
{
	struct pmb_claim_state *now = &task->targets.claims[target]->now;
	const struct pmb_action *action = now->action;

	if (action->preparation == PMB_FORMAT) {
		now->format_block_bytes = task->io.most_bytes;
		now->format_bytes = pmb_task_used_end(task, target);
	} else if (task->io.writes && !(action->uses & PMB_USE_POOL)) {
		now->format_block_bytes = 0;
		now->spoilt = true;
	}
	if (pmb_task_logs_writes(task))
		now->logged_bytes = task->sector_bytes;
	/* Afterwards, a file that a later step made shorter only seems to need a prefill here. */
	if (task->io.writes || (action->preparation && !task->takes_over && !retraces))
		now->kept |= !task->geometry.recreates;
}

static void settle_file(struct pmb_ledger *ledger, const struct pmb_action *action, bool ran)
{
	const bool deleted = action->fate == PMB_DELETED_AFTER;
	struct pmb_target *target = &action->claim->target;

	pmb_ledger_settle_space(ledger, action);
	target->exists = !deleted;
	target->size_bytes = deleted ? 0 : action->to_bytes;
	action->claim->now.hole_bytes = action->to_bytes - pmb_action_taken_bytes(action);
	target->identity = action->identity;
	if (deleted || (pmb_action_is_fresh(action) && !ran))
		target->identity = 0;
}

void pmb_ledger_settle(struct pmb_ledger *ledger, const struct pmb_step *step)
{
	const bool retraces = ledger->catalog->request->purpose == PMB_TO_RETRACE;

	/* The stacks that a point does not use are taken down before it, unless it is idle. */
	if (step->task_count)
		pmb_catalog_keep_stacks(ledger->catalog, step->point->stacks,
					step->point->stack_count);
	for (const struct pmb_action *action = step->actions; action; action = action->next)
		if (action->origin == PMB_ORIGIN_REMOVED)
			pmb_claim_forget_contents(action->claim);
	PMB_EACH_TASK(task, step) {
		for (size_t i = 0; i < task->targets.count && task->targets.across_ranks; i++) {
			settle_use(task, i, retraces);
			if (task->io.writes && ledger->keeps_writes)
				pmb_ledger_settle_write(ledger, step, task, i);
		}
	}
	for (const struct pmb_action *action = step->actions; action; action = action->next) {
		action->claim->now.unfinished = false;
		action->claim->appended |= !!(action->uses & PMB_USE_APPENDED);
		if (action->fate == PMB_DELETED_AFTER)
			pmb_claim_forget_contents(action->claim);
		/* Memory is given back, and afterwards a file is seen only as the run left it. */
		if (action->target->kind == PMB_TARGET_FILE && !retraces)
			settle_file(ledger, action, step->ran);
	}
}
