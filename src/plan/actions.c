/* Decides the life of each target in a step: what is removed, made and deleted. */
#include "planner.h"

struct pmb_action *pmb_task_action(const struct pmb_task *task, size_t target)
{
	return task->targets.claims[target]->now.action;
}

uint64_t pmb_task_needed_bytes(const struct pmb_task *task, size_t target, bool exists)
{
	const struct pmb_span *span = &task->geometry.spans[target];
	uint64_t bytes = exists || task->job->file_append ? span->used.offset + span->used.length
							  : span->end;

	return task->engine->file_bytes ? task->engine->file_bytes(&task->io, bytes) : bytes;
}

static uint64_t end_of(const struct pmb_task *task, size_t target)
{
	return task->geometry.spans[target].used.offset + task->geometry.spans[target].used.length;
}

/*
 * A pool cannot grow or change its block size, and it is no file of plain data. So one of the run's
 * own files is made again when it does not suit. So is one that pmbench named, once the run has
 * written over it.
 */
static bool must_remove(const struct pmb_task *task, size_t target)
{
	const struct pmb_claim *claim = task->targets.claims[target];
	const struct pmb_claim_state *now = &claim->now;

	if (!claim->target.exists || claim->target.kind != PMB_TARGET_FILE)
		return false;
	if (task->geometry.anew || task->geometry.recreates)
		return task->geometry.anew || !now->kept;
	if (!(task->engine->traits & PMB_ENGINE_OWN_FORMAT))
		return now->format_block_bytes && !task->job->file_append;
	if (!now->ours)
		return now->spoilt && !pmb_job_names_files(task->job);
	return now->format_block_bytes != task->io.most_bytes ||
	       now->format_bytes < end_of(task, target);
}

static struct pmb_action *new_action(struct pmb_step *step, const struct pmb_task *task,
				     size_t target, const struct pmb_ledger *ledger)
{
	struct pmb_claim *claim = task->targets.claims[target];
	struct pmb_action *action = pmb_arena_array(&step->arena, 1, sizeof(*action));

	if (!action)
		return NULL;
	*action = (struct pmb_action){
		.claim = claim,
		.id = claim->id,
		.path = claim->path,
		.target = &claim->target,
		.undo_first = claim->now.unfinished,
		.remove_first = must_remove(task, target),
		.scratch = claim->scratch,
		.identity = claim->target.identity,
		.memory_fd = -1,
		.next = step->actions,
	};
	action->fresh = action->remove_first || !claim->target.exists;
	action->older = !claim->now.ours && !action->fresh;
	action->from_bytes = action->fresh ? 0 : claim->target.size_bytes;
	/* The phase before this one will have written it, if only on another host. */
	if (task->takes_over && !ledger->real && !claim->target.exists) {
		action->fresh = false;
		action->from_bytes = pmb_task_needed_bytes(task, target, false);
	}
	action->to_bytes = action->from_bytes;
	if (task->geometry.spans[target].touched)
		action->touched = pmb_arena_array(&step->arena, 1, sizeof(*action->touched));
	return step->actions = claim->now.action = action;
}

bool pmb_point_compares(const struct pmb_point *point)
{
	bool compares = point->repeats > 1;

	for (const struct pmb_job *job = point->jobs; job < point->jobs + point->job_count; job++) {
		compares |= job->mode || job->scratch;
		for (size_t i = 0; i < job->setting_count; i++)
			compares |= job->settings[i].swept;
	}
	return compares;
}

static bool writes_once_in_order(const struct pmb_task *task)
{
	const struct pmb_span *span = task->geometry.spans;

	return task->io.sequential && !task->pattern.stride_bytes &&
	       task->geometry.quota.loops == 1 && !task->job->time_based &&
	       !task->job->ramp_time_ns && !task->geometry.quota.ops &&
	       !pmb_amount_given(task->job->io_size) && !span->offset &&
	       (!task->targets.shared || pmb_sharers(task) == 1 || span->step == span->length);
}

/* By default not where steps are compared, since only the first would pay for the allocation. */
bool pmb_task_allocates(const struct pmb_task *task, const struct pmb_point *point)
{
	const struct pmb_job *job = task->job;

	if (job->overwrite || task->io.reads || task->pattern.script ||
	    !(task->engine->traits & PMB_ENGINE_DESCRIPTORS))
		return false;
	return pmb_job_asks_allocation(job) ||
	       (writes_once_in_order(task) && !pmb_point_compares(point));
}

enum pmb_preparation pmb_task_preparation(const struct pmb_task *task, size_t target)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	unsigned traits = task->engine->traits;

	if ((action->target->kind != PMB_TARGET_FILE &&
	     action->target->kind != PMB_TARGET_MEMORY) ||
	    pmb_task_needed_bytes(task, target, !action->fresh) <= action->from_bytes)
		return PMB_KEEP;
	if (traits & PMB_ENGINE_OWN_FORMAT)
		return action->fresh ? PMB_FORMAT : PMB_KEEP;
	if (!task->io.appends)
		return task->allocates && action->fresh && action->target->kind == PMB_TARGET_FILE
			       ? PMB_ALLOCATE
			       : PMB_PREFILL;
	return task->io.creates		    ? PMB_CREATE
	       : traits & PMB_ENGINE_MAPPED ? PMB_LENGTHEN
					    : PMB_APPEND;
}

static void add_user(struct pmb_action *action, const struct pmb_task *task, size_t target)
{
	const struct pmb_targets *targets = &task->targets;
	unsigned own = task->world->local_rank, thread = target / targets->per_thread;
	unsigned rank = !targets->across_ranks ? own : targets->shared ? 0 : thread / task->threads;

	action->users += targets->shared && targets->across_ranks ? task->world->size : 1;
	if (task->io.writes) {
		bool direct = task->io.direct && task->engine->traits & PMB_ENGINE_DESCRIPTORS;

		action->writers += targets->shared ? pmb_sharers(task) : 1;
		action->direct |= direct;
		action->cached |= !direct && pmb_target_has_page_cache(action->target);
	}
	action->follows |= rank < own;
	if (!action->task && (targets->shared || rank == own)) {
		action->task = task;
		action->thread = targets->shared ? 0 : thread % task->threads;
	}
}

uint64_t pmb_action_taken_bytes(const struct pmb_action *action)
{
	return pmb_parts_bytes(action->touched, (struct pmb_extent){ 0, action->to_bytes });
}

/* A file has holes only where none of its tasks goes. */
static void add_touched(struct pmb_action *action, const struct pmb_span *span,
			struct pmb_arena *arena)
{
	if (!span->touched)
		action->touched = NULL;
	if (!action->touched)
		return;
	for (size_t i = 0; i < span->touched->count; i++)
		pmb_parts_add(action->touched, span->touched->items[i], 1, arena);
	pmb_parts_join(action->touched);
}

static void plan_prefill(struct pmb_action *action, const struct pmb_task *task, size_t target)
{
	const uint64_t from = action->from_bytes;

	if (task->geometry.anew)
		action->start_bytes = PMB_MAX(action->start_bytes,
					      from + task->geometry.spans[target].filled_bytes);
	else
		action->start_bytes = action->to_bytes;
	action->prefill_bytes = pmb_parts_bytes(
		action->touched, (struct pmb_extent){ from, action->start_bytes - from });
}

void pmb_action_add(struct pmb_step *step, const struct pmb_task *task, size_t target,
		    const struct pmb_ledger *ledger)
{
	struct pmb_action *action = pmb_task_action(task, target);
	enum pmb_unlink unlink = task->job->unlink;
	enum pmb_preparation preparation;

	if (!action && !(action = new_action(step, task, target, ledger)))
		return;
	add_user(action, task, target);
	add_touched(action, &task->geometry.spans[target], &step->arena);
	preparation = pmb_task_preparation(task, target);
	action->mixed |= preparation && action->preparation &&
			 (preparation < PMB_APPEND) != (action->preparation < PMB_APPEND);
	action->formatted |= task->engine->traits & PMB_ENGINE_OWN_FORMAT;
	action->preparation = PMB_MAX(action->preparation, preparation);
	if (preparation)
		action->to_bytes = PMB_MAX(action->to_bytes,
					   pmb_task_needed_bytes(task, target, !action->fresh));
	if (action->preparation == PMB_PREFILL)
		plan_prefill(action, task, target);
	else if (preparation == PMB_FORMAT)
		action->prefill_bytes = end_of(task, target);
	/* A job that only reads never deletes a file of the user's. */
	action->doomed |= unlink && action->target->kind == PMB_TARGET_FILE &&
			  (!action->older ||
			   (unlink == PMB_UNLINK_WRITTEN && (task->io.writes || task->takes_over)));
	action->delete_after = action->doomed && !task->hands_over;
}

void pmb_claim_forget_contents(struct pmb_claim *claim)
{
	struct pmb_claim_state *now = &claim->now;

	now->ours = now->deleted = true;
	now->kept = now->spoilt = false;
	now->format_block_bytes = 0;
	now->writes = NULL;
}

static void settle_use(const struct pmb_task *task, size_t target, bool verifying)
{
	struct pmb_claim_state *now = &task->targets.claims[target]->now;
	const struct pmb_action *action = now->action;

	if (action->preparation == PMB_FORMAT) {
		now->format_block_bytes = task->io.most_bytes;
		now->format_bytes = end_of(task, target);
	} else if (task->io.writes && !action->formatted) {
		now->format_block_bytes = 0;
		now->spoilt = true;
	}
	if (pmb_task_logs_writes(task))
		now->logged_bytes = task->sector_bytes;
	/* To verify, a file that a later step made shorter only seems to need a prefill here. */
	if (task->io.writes || (action->preparation && !task->takes_over && !verifying))
		now->kept |= !task->geometry.recreates;
}

void pmb_ledger_settle(struct pmb_ledger *ledger, const struct pmb_step *step)
{
	pmb_ledger_settle_stacks(ledger, step->point);
	for (const struct pmb_action *action = step->actions; action; action = action->next)
		if (action->remove_first)
			pmb_claim_forget_contents(action->claim);
	for (const struct pmb_task *task = step->tasks; task < step->tasks + step->task_count;
	     task++) {
		for (size_t i = 0; i < task->targets.count && task->targets.across_ranks; i++) {
			settle_use(task, i, ledger->plan->purpose == PMB_TO_VERIFY);
			if (task->io.writes)
				pmb_ledger_settle_write(ledger, step, task, i);
		}
	}
	for (const struct pmb_action *action = step->actions; action; action = action->next) {
		struct pmb_target *target = &action->claim->target;

		action->claim->now.unfinished = false;
		if (action->delete_after)
			pmb_claim_forget_contents(action->claim);
		/* Memory is given back, and verify sees each file only as the run left it. */
		if (target->kind != PMB_TARGET_FILE || ledger->plan->purpose == PMB_TO_VERIFY)
			continue;
		pmb_ledger_settle_space(ledger, action);
		target->exists = !action->delete_after;
		target->size_bytes = action->delete_after ? 0 : action->to_bytes;
		action->claim->now.hole_bytes = action->to_bytes - pmb_action_taken_bytes(action);
		target->identity = action->identity;
		if (action->delete_after || (action->fresh && !step->ran))
			target->identity = 0;
	}
}
