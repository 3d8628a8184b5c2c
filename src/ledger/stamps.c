/* What verify needs of a task, and what a job that reads can expect the jobs before it to leave. */
#include "building.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* Bytes of a target that a job of this run may have written. The newest comes first. */
struct pmb_write {
	uint64_t from, to;
	uint32_t sector_bytes; /* 0 without verify */
	bool whole;	       /* it is sure to have written them all */
	struct pmb_write *older;
};

uint32_t pmb_task_file_mark(const struct pmb_task *task, size_t target)
{
	const struct pmb_action *action = pmb_task_action(task, target);

	/* Devices can swap their names at a boot. */
	if (action->target->kind != PMB_TARGET_FILE)
		return 0;
	return XXH32(action->path, strlen(action->path), 0) | 1;
}

/* Verify works these jobs' ranges out from the file's size, so a cut would only move them. */
static uint64_t length_to_mark(const struct pmb_task *task, size_t target,
			       const struct pmb_step *step)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	const struct pmb_extent used = task->geometry.spans[target].used;

	if (action->target->kind != PMB_TARGET_FILE || !task->geometry.sized_by_target)
		return 0;
	if (task->job->file_append)
		return pmb_add_capped(
			used.offset,
			pmb_multiply_capped(used.length, step->point->repeats - step->repeat));
	/* Any other job has grown the file before it writes its first stamp. */
	if (pmb_task_preparation(task, target) != PMB_KEEP)
		return pmb_task_needed_bytes(task, target, !pmb_action_is_fresh(action));
	return action->from_bytes;
}

int pmb_task_mark(struct pmb_task *task, struct pmb_step *step, struct pmb_error *error)
{
	const unsigned ranks = task->world->size;

	if (!task->stamp)
		return 0;
	task->marks = pmb_arena_array(&step->arena, task->targets.count, sizeof(*task->marks));
	if (!task->marks)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < task->targets.count; i++) {
		const uint64_t sectors = length_to_mark(task, i, step) / task->sector_bytes;

		task->marks[i].of[PMB_MARK_FILE] = pmb_task_file_mark(task, i);
		task->marks[i].of[PMB_MARK_LENGTH] = PMB_MIN(sectors, UINT32_MAX);
		task->marks[i].of[PMB_MARK_THREADS] = ranks > 1 ? ranks * task->threads : 1;
	}
	return 0;
}

static struct pmb_write write_of(const struct pmb_task *task, size_t target, bool may_stop)
{
	const struct pmb_span *span = &task->geometry.spans[target];
	bool gaps = span->step > pmb_span_extent(task, span, 0).length;

	return (struct pmb_write){
		span->used.offset,
		span->used.offset + span->used.length,
		task->sector_bytes,
		task->pattern.script ||
			(!may_stop && !task->job->runtime_ns && !gaps &&
			 pmb_task_fills(task, 0, &task->geometry.quota, PMB_ENDLESS)),
	};
}

void pmb_ledger_settle_write(struct pmb_ledger *ledger, const struct pmb_step *step,
			     const struct pmb_task *task, size_t target)
{
	struct pmb_write **newest = &task->targets.claims[target]->now.writes, *kept = NULL;
	struct pmb_write write = write_of(task, target, step->point->may_stop);

	/* What the new one hides, or only repeats, is dropped, so that the list stays short. */
	for (struct pmb_write **link = newest; *link;) {
		struct pmb_write *old = *link;

		if (old->from >= write.from && old->to <= write.to &&
		    (write.whole || (!old->whole && old->sector_bytes == write.sector_bytes))) {
			*link = old->older;
			kept = old;
		} else {
			link = &old->older;
		}
	}
	write.older = *newest;
	if (!kept)
		kept = pmb_arena_array(&ledger->catalog->arena, 1, sizeof(*kept));
	if (!kept)
		return;
	*kept = write;
	*newest = kept;
}

/* What a reader finds, from the newest write to the oldest. */
struct findings {
	struct pmb_extent range;
	uint32_t sector_bytes;
	bool some, all, stamps_over;
	bool foreign, hidden; /* other writes lie on top; or under stamps that may not cover them */
};

static void consider(struct findings *found, const struct pmb_write *write)
{
	const uint64_t end = found->range.offset + found->range.length;
	const bool spans_range = write->from <= found->range.offset && end <= write->to;

	if (found->all || write->to <= found->range.offset || end <= write->from)
		return;
	if (write->sector_bytes != found->sector_bytes && found->stamps_over)
		found->hidden = true;
	else if (write->sector_bytes != found->sector_bytes)
		found->foreign = true;
	else if (spans_range)
		found->stamps_over = true;
	found->some = true;
	found->all = write->whole && spans_range;
}

static struct findings look_back(const struct pmb_task *task, size_t target,
				 const struct pmb_step *step)
{
	const struct pmb_claim *claim = task->targets.claims[target];
	struct findings found = { task->geometry.spans[target].used, task->sector_bytes };

	/* The check comes after all the jobs of the step have ended. */
	for (const struct pmb_task *other = step->tasks;
	     claim->now.action->writers && other < step->tasks + step->task_count; other++) {
		for (size_t i = 0; other->io.writes && i < other->targets.count; i++) {
			struct pmb_write write;

			if (other->targets.claims[i] != claim)
				continue;
			write = write_of(other, i, step->point->may_stop);
			write.whole &= step->task_count == 2;
			consider(&found, &write);
		}
	}
	for (const struct pmb_write *write = claim->now.writes;
	     write && claim->now.action->origin != PMB_ORIGIN_REMOVED; write = write->older)
		consider(&found, write);
	return found;
}

int pmb_task_expect(struct pmb_task *task, const struct pmb_step *step, bool resuming,
		    struct pmb_error *error)
{
	task->expectation = PMB_EXPECT_STAMP;
	if (!pmb_task_reads_back(task) || task->io.writes || task->takes_over)
		return 0;
	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		struct findings found = look_back(task, i, step);
		const bool unwritten = !found.some && (action->origin != PMB_ORIGIN_USER ||
						       pmb_task_preparation(task, i));

		if (found.foreign)
			return pmb_fail(error,
					"give the jobs that write it verify and the same bs, or "
					"remove verify from this one",
					"it cannot verify %s, which another job writes without "
					"verify, or in sectors of another size than %" PRIu32,
					action->path, task->sector_bytes);
		/* The same jobs have passed on the targets as the run first found them. */
		if (unwritten && resuming)
			return pmb_fail(error, "start again without --resume",
					"what it was to verify in %s is gone", action->path);
		if (unwritten)
			return pmb_fail(
				error, "write it with verify first, or remove verify from this job",
				"it cannot verify %s, where no job will have written",
				action->path);
		if (found.hidden)
			task->expectation = PMB_EXPECT_REMNANT;
		else if (found.some && !found.all)
			task->expectation = PMB_MIN(task->expectation, PMB_EXPECT_MAYBE);
	}
	return 0;
}
