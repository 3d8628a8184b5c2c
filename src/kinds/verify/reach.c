/*
 * Follows the last job to write a target. A thread's first write has the step's number, and so
 * must all its others. The job file does not say how far a job with a time limit got, but the
 * generations of the sectors with that number count the thread's writes.
 */
#include "history.h"

struct search {
	struct pmb_expected *expected;
	const struct pmb_task *writer;
	bool ended;		 /* it came to the end of its sequence */
	_Atomic uint32_t *stamp; /* that all its threads have, or NULL if each may have its own */
};

struct reach {
	uint32_t stamp;
	uint64_t writes;    /* at least so many were made */
	struct pmb_op last; /* a sector of the last of them */
	uint64_t end;	    /* of the stamps, in the last file */
};

static struct pmb_sector_map *map_of(const struct pmb_thread *thread, unsigned file)
{
	const struct search *search = thread->task->state;

	return pmb_history_map(pmb_history_of(search->expected, search->writer,
					      pmb_task_target(search->writer, thread->index, file)),
			       search->writer);
}

/*
 * Judges the sectors of a sure write again, and moves each to its new count. One with another
 * @stamp is whole, but either the run was cut off before it or the write was lost. A write that is
 * only likely, and not @sure, is not called lost either.
 */
static int insist(struct pmb_thread *thread, struct pmb_op op, uint32_t stamp, bool sure)
{
	const struct search *search = thread->task->state;
	struct pmb_sector_map *map = map_of(thread, op.file);
	bool read = false;

	for (uint32_t at = 0; at < op.length; at += map->sector_bytes) {
		const uint64_t offset = op.offset + at, index = offset / map->sector_bytes;
		const enum pmb_expectation level = pmb_sector_map_get(map, index);
		const char *sector = thread->io.buffers[PMB_READ] + at;
		enum pmb_sector_state before, now;

		if (level == PMB_EXPECT_NOTHING)
			continue;
		pmb_sector_map_settle(map, index);
		if (!read && pmb_thread_read(thread, op))
			return -1;
		read = true;
		before = pmb_thread_judge(thread, op.file, offset, sector, level);
		if (pmb_sector_is_bad(before))
			continue;
		if (before == PMB_SECTOR_OVERWRITTEN && map->doubted)
			before = PMB_SECTOR_UNCHECKED;
		now = pmb_thread_judge(thread, op.file, offset, sector, PMB_EXPECT_STAMP);
		if (now == PMB_SECTOR_GOOD && stamp && pmb_sector_stamp(sector) != stamp) {
			now = PMB_SECTOR_UNCHECKED;
			search->expected->stale++;
		}
		if (!sure && pmb_sector_is_bad(now))
			now = PMB_SECTOR_UNCHECKED;
		thread->sectors[before]--;
		if (pmb_thread_count(thread, op.file, offset, now))
			return -1;
	}
	return 0;
}

static int measure(struct pmb_thread *thread, struct pmb_op op, struct reach *reach)
{
	uint32_t sector_bytes = thread->task->sector_bytes;

	if (pmb_thread_read(thread, op))
		return -1;
	for (uint32_t at = 0; at < op.length; at += sector_bytes) {
		const char *sector = thread->io.buffers[PMB_READ] + at;

		if (pmb_sector_check(sector, sector_bytes, op.offset + at, reach->stamp, false))
			continue;
		reach->stamp = pmb_sector_stamp(sector);
		reach->end = op.offset + at + sector_bytes;
		if (pmb_sector_ordinal(sector) > reach->writes) {
			reach->writes = pmb_sector_ordinal(sector);
			reach->last = (struct pmb_op){ op.offset + at, sector_bytes, op.file };
		}
	}
	return 0;
}

/* Goes over the thread's extents as far as @end, to measure @reach or else to @insist. */
static int sweep(struct pmb_thread *thread, uint64_t end, struct reach *reach, bool insists)
{
	const struct pmb_task *task = thread->task;
	uint64_t chunk_bytes = pmb_round_down(task->io.most_bytes, task->sector_bytes);

	for (size_t file = 0; file < thread->io.file_count; file++) {
		struct pmb_extent all = pmb_task_extent(task, thread->index, file);
		uint64_t to = PMB_MIN(all.offset + all.length, end);

		for (uint64_t at = all.offset; at < to; at += chunk_bytes) {
			struct pmb_op op = { at, PMB_MIN(to - at, chunk_bytes), file };

			if (insists ? insist(thread, op, reach->stamp, true)
				    : measure(thread, op, reach))
				return -1;
		}
	}
	return 0;
}

static bool next_write(struct pmb_thread *thread, struct pmb_op *op)
{
	struct pmb_tally unused = { 0 };

	while (!pmb_pool_stopping(thread->pool) &&
	       pmb_generator_fill(thread->generator, op, 1, &unused))
		if (op->direction == PMB_WRITE)
			return true;
	return false;
}

/* After a crash, the stamps can be those of an earlier step, which took another order. */
static bool follows_generator(struct pmb_thread *thread, const struct reach *reach)
{
	struct pmb_op op = { 0 };

	pmb_thread_rewind(thread);
	for (uint64_t left = reach->writes; left; left--)
		if (!next_write(thread, &op))
			return false;
	return op.file == reach->last.file && reach->last.offset - op.offset < op.length;
}

static void insist_on_writes(struct pmb_thread *thread, uint64_t count, uint32_t stamp)
{
	struct pmb_op op;

	pmb_thread_rewind(thread);
	for (; count && next_write(thread, &op); count--)
		if (insist(thread, op, stamp, true))
			return;
}

static void follow_ended(struct pmb_thread *thread, const struct pmb_task *writer,
			 struct reach *reach)
{
	if (pmb_task_fills(writer, thread->index, &writer->geometry.quota, PMB_ENDLESS))
		sweep(thread, UINT64_MAX, reach, true);
	else
		insist_on_writes(thread, UINT64_MAX, reach->stamp);
}

static void follow_timed(struct pmb_thread *thread, const struct pmb_task *writer,
			 struct reach *reach)
{
	const bool ramps = writer->job->ramp_time_ns;

	if (sweep(thread, UINT64_MAX, reach, false))
		return;
	/* A ramp's writes are counted too, and either it or the window has made half of them. */
	if (pmb_task_fills(writer, thread->index, &writer->geometry.quota,
			   reach->writes * writer->io.least_bytes / (1 + ramps)))
		sweep(thread, UINT64_MAX, reach, true);
	else if (writer->io.sequential && !writer->io.reads && thread->io.file_count == 1 &&
		 pmb_pattern_covers(&writer->pattern))
		sweep(thread, reach->end, reach, true);
	else if (!ramps && follows_generator(thread, reach))
		insist_on_writes(thread, reach->writes, reach->stamp);
}

/* A thread that also reads, or that waits for its turn, can run out of time before it writes. */
static bool may_write_nothing(const struct search *search)
{
	const struct pmb_job *job = search->writer->job;
	const bool waits = search->writer->pace_ns > 0 && (job->rate_process == PMB_RATE_POISSON ||
							   job->rate_scope == PMB_RATE_OF_JOB);

	return !search->ended && (search->writer->io.reads || waits);
}

static int work(struct pmb_thread *thread)
{
	const struct search *search = thread->task->state;
	struct reach reach = { 0 }, later = { 0 };
	struct pmb_op first;

	pmb_thread_rewind(thread);
	if (!next_write(thread, &first) || measure(thread, first, &reach))
		return thread->io.failed ? -1 : 0;
	if (search->stamp && reach.stamp) {
		uint32_t shared = 0;

		if (!atomic_compare_exchange_strong(search->stamp, &shared, reach.stamp) &&
		    shared != reach.stamp)
			reach = (struct reach){ shared };
	}
	if (!may_write_nothing(search))
		insist(thread, first, reach.stamp, true);
	else if (!reach.stamp && !sweep(thread, UINT64_MAX, &later, false) && later.stamp)
		insist(thread, first, 0, false);
	if (reach.stamp && search->ended)
		follow_ended(thread, search->writer, &reach);
	else if (reach.stamp)
		follow_timed(thread, search->writer, &reach);
	return thread->io.failed ? -1 : 0;
}

static bool can_follow(const struct pmb_expected *expected, const struct pmb_step *step,
		       const struct pmb_task *writer)
{
	const struct pmb_certainty known = pmb_certainty_of(expected, step, writer);
	bool uneven = false;
	uint32_t stamp = 0;

	if (!known.place || !known.order || step->point->may_stop)
		return false;
	if (writer->job->file_append || writer->job->verify_log || writer->job->create_only)
		return false;
	for (size_t i = 0; i < writer->targets.count; i++) {
		struct pmb_history *history = pmb_history_of(expected, writer, i);
		const struct pmb_action *action = pmb_task_action(writer, i);
		const struct pmb_sector_map *map = pmb_history_map(history, writer);

		if (!map || history->last_write != step->number ||
		    action->writers > writer->threads)
			return false;
		if (history->last_removal > 2 * step->point->index)
			return false;
		uneven |= map->uneven || (i && map->stamp != stamp);
		stamp = map->stamp;
	}
	/* If all its sectors are good and of one step, reading them again would show nothing. */
	return uneven;
}

/* Each rank draws its own number, and only the marks show that there were no ranks. */
static bool threads_share_stamp(const struct search *search)
{
	const struct pmb_task *writer = search->writer;

	/* What a thread finds at its first write is an older stamp, if it never got there. */
	if (may_write_nothing(search))
		return false;
	for (size_t i = 0; i < writer->targets.count; i++) {
		const struct pmb_history *history = pmb_history_of(search->expected, writer, i);

		if (pmb_history_map(history, writer)->marks[PMB_MARK_THREADS] != 1)
			return false;
	}
	return true;
}

int pmb_reach_check(struct pmb_expected *expected, const struct pmb_step *step,
		    const struct pmb_task *writer, uint64_t sectors[PMB_SECTOR_STATES],
		    struct pmb_error *error)
{
	static const struct pmb_kind kind = { .work = work };
	struct pmb_task task = *writer;
	struct search search = { expected, writer, pmb_certainty_of(expected, step, writer).end };
	_Atomic uint32_t stamp = 0;

	if (!can_follow(expected, step, writer))
		return 0;
	if (threads_share_stamp(&search))
		search.stamp = &stamp;
	task.kind = &kind;
	task.state = &search;
	return pmb_reader_run(&task, step, expected->control, sectors, error);
}
