/* Decides the life of each target in a step: what is removed, made and deleted. */
#include "building.h"

uint64_t pmb_task_needed_bytes(const struct pmb_task *task, size_t target, bool exists)
{
	uint64_t bytes = task->geometry.spans[target].end;

	if (exists || task->job->file_append)
		bytes = pmb_task_used_end(task, target);
	return task->engine->file_bytes ? task->engine->file_bytes(&task->io, bytes) : bytes;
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

	if (claim->target.kind != PMB_TARGET_FILE)
		return false;
	if (task->geometry.anew || task->geometry.recreates)
		return task->geometry.anew || !now->kept;
	if (!(task->engine->traits & PMB_ENGINE_OWN_FORMAT))
		return now->format_block_bytes && !task->job->file_append;
	if (!now->ours)
		return now->spoilt && !pmb_job_names_files(task->job);
	return now->format_block_bytes != task->io.most_bytes ||
	       now->format_bytes < pmb_task_used_end(task, target);
}

static enum pmb_origin origin_of(const struct pmb_task *task, size_t target)
{
	const struct pmb_claim *claim = task->targets.claims[target];

	if (!claim->target.exists)
		return PMB_ORIGIN_NOTHING;
	if (must_remove(task, target))
		return PMB_ORIGIN_REMOVED;
	return claim->now.ours ? PMB_ORIGIN_RUN : PMB_ORIGIN_USER;
}

static void new_action(struct pmb_step *step, const struct pmb_task *task, size_t target, bool real)
{
	struct pmb_claim *claim = task->targets.claims[target];
	struct pmb_action *action = pmb_arena_array(&step->arena, 1, sizeof(*action));

	if (!action)
		return;
	*action = (struct pmb_action){
		.claim = claim,
		.path = claim->path,
		.target = &claim->target,
		.origin = origin_of(task, target),
		.identity = claim->target.identity,
		.memory_fd = -1,
		.next = step->actions,
	};
	if (!pmb_action_is_fresh(action))
		action->from_bytes = claim->target.size_bytes;
	/* The phase before this one will have written it, if only on another host. */
	if (task->takes_over && !real && !claim->target.exists) {
		action->origin = PMB_ORIGIN_RUN;
		action->from_bytes = pmb_task_needed_bytes(task, target, false);
	}
	action->to_bytes = action->from_bytes;
	if (task->geometry.spans[target].touched)
		action->touched = pmb_arena_array(&step->arena, 1, sizeof(*action->touched));
	step->actions = action;
	claim->now.action = action;
}

enum pmb_preparation pmb_task_preparation(const struct pmb_task *task, size_t target)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	const enum pmb_target_kind kind = action->target->kind;
	const bool fresh = pmb_action_is_fresh(action);

	if (kind != PMB_TARGET_FILE && kind != PMB_TARGET_MEMORY)
		return PMB_KEEP;
	if (pmb_task_needed_bytes(task, target, !fresh) <= action->from_bytes)
		return PMB_KEEP;
	if (task->engine->traits & PMB_ENGINE_OWN_FORMAT)
		return fresh ? PMB_FORMAT : PMB_KEEP;
	if (task->io.creates)
		return PMB_CREATE;
	if (task->io.appends)
		return task->engine->traits & PMB_ENGINE_MAPPED ? PMB_LENGTHEN : PMB_APPEND;
	if (task->allocates && fresh && kind == PMB_TARGET_FILE)
		return PMB_ALLOCATE;
	return PMB_PREFILL;
}

/* The first rank of this host that uses the target. */
static unsigned first_rank(const struct pmb_task *task, size_t target)
{
	if (!task->targets.across_ranks)
		return task->world->local_rank;
	if (task->targets.shared)
		return 0;
	return target / task->targets.per_thread / task->threads;
}

static void add_user(struct pmb_action *action, const struct pmb_task *task, size_t target)
{
	const struct pmb_targets *targets = &task->targets;
	const unsigned rank = first_rank(task, target), traits = task->engine->traits;

	action->users += targets->shared && targets->across_ranks ? task->world->size : 1;
	if (task->io.writes) {
		action->writers += targets->shared ? pmb_sharers(task) : 1;
		if (task->io.direct && traits & PMB_ENGINE_DESCRIPTORS)
			action->uses |= PMB_USE_DIRECT;
		else if (pmb_target_has_page_cache(action->target))
			action->uses |= PMB_USE_CACHED;
	}
	if (traits & PMB_ENGINE_OWN_FORMAT)
		action->uses |= PMB_USE_POOL;
	if (rank < task->world->local_rank)
		action->uses |= PMB_USE_LOWER_RANK;
	if (!action->task && (targets->shared || rank == task->world->local_rank)) {
		action->task = task;
		action->thread = targets->shared ? 0 : target / targets->per_thread % task->threads;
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

	if (task->geometry.anew || action->preparation != PMB_PREFILL)
		action->start_bytes = PMB_MAX(PMB_MAX(action->start_bytes, from),
					      task->geometry.spans[target].filled.length);
	else
		action->start_bytes = action->to_bytes;
	action->prefill_bytes = pmb_parts_bytes(
		action->touched, (struct pmb_extent){ from, action->start_bytes - from });
}

static void add_preparation(struct pmb_action *action, const struct pmb_task *task, size_t target)
{
	const enum pmb_preparation preparation = pmb_task_preparation(task, target);
	const bool exists = !pmb_action_is_fresh(action);

	if (preparation != PMB_KEEP) {
		action->uses |= preparation < PMB_APPEND ? PMB_USE_PREPARED : PMB_USE_APPENDED;
		action->preparation = PMB_MAX(action->preparation, preparation);
		action->to_bytes =
			PMB_MAX(action->to_bytes, pmb_task_needed_bytes(task, target, exists));
	}
	if (action->preparation == PMB_PREFILL ||
	    (task->job->file_append && task->job->reads_apart))
		plan_prefill(action, task, target);
	else if (preparation == PMB_FORMAT)
		action->prefill_bytes = pmb_task_used_end(task, target);
}

static bool unlinks(const struct pmb_task *task, const struct pmb_action *action)
{
	if (!task->job->unlink || action->target->kind != PMB_TARGET_FILE)
		return false;
	if (action->origin != PMB_ORIGIN_USER)
		return true;
	/* A job that only reads never deletes a file of the user's. */
	return task->job->unlink == PMB_UNLINK_WRITTEN && (task->io.writes || task->takes_over);
}

void pmb_action_add(struct pmb_step *step, const struct pmb_task *task, size_t target, bool real)
{
	struct pmb_action *action;

	if (!pmb_task_action(task, target))
		new_action(step, task, target, real);
	action = pmb_task_action(task, target);
	if (!action)
		return;
	add_user(action, task, target);
	add_touched(action, &task->geometry.spans[target], &step->arena);
	add_preparation(action, task, target);
	if (action->fate != PMB_STAYS || unlinks(task, action))
		action->fate = task->hands_over ? PMB_DELETED_LATER : PMB_DELETED_AFTER;
}

struct pmb_file pmb_task_file(const struct pmb_task *task, size_t target)
{
	const struct pmb_claim *claim = task->targets.claims[target];
	const struct pmb_span *span = &task->geometry.spans[target];
	const uint64_t from = task->pattern.reads_apart ? span->filled.offset : span->used.offset;

	return (struct pmb_file){
		.path = claim->path,
		.target = &claim->target,
		.used = { from, pmb_task_used_end(task, target) - from },
		.touched = span->touched,
		.fresh = !claim->now.action || pmb_action_is_fresh(claim->now.action),
		.first = !target,
		.anonymous = claim->target.kind == PMB_TARGET_MEMORY &&
			     task->engine->traits & PMB_ENGINE_ANONYMOUS,
		.identity = claim->now.action ? &claim->now.action->identity : NULL,
	};
}
