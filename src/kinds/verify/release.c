/*
 * Tells which sequences a run's writers had. Since release 0.3.0, a job without verify draws its
 * skewed offsets from a table, and since that release every stamp has a mark for its threads.
 */
#include "history.h"

struct search {
	struct pmb_expected *expected;
	_Atomic bool marked, unmarked; /* such a stamp was found */
	/* While one target is read: */
	struct pmb_history *history;
	uint32_t sector_bytes;
};

static int look_at(void *context, struct pmb_thread *thread, uint64_t offset, const char *sector)
{
	struct search *search = context;

	(void)thread;
	if (pmb_sector_check(sector, search->sector_bytes, offset, 0, false) == PMB_SECTOR_GOOD) {
		if (pmb_sector_mark(sector, PMB_MARK_THREADS))
			search->marked = true;
		else
			search->unmarked = true;
		search->history->dated = true;
	}
	return search->history->dated ? -1 : 0;
}

/* What cannot be read has no stamps here. The check itself reports the error. */
static void find_first_stamp(struct search *search, const struct pmb_step *step,
			     const struct pmb_task *task, size_t target)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	const struct pmb_extent used = task->geometry.spans[target].used;
	const uint64_t end = PMB_MIN(used.offset + used.length, action->target->size_bytes);
	struct pmb_scan scan = { step, task, action, .visit = look_at, .context = search };
	uint64_t unused[PMB_SECTOR_STATES] = { 0 };
	struct pmb_error error;

	search->history = pmb_history_of(search->expected, task, target);
	search->sector_bytes = task->sector_bytes;
	scan.from = task->job->file_append ? 0 : used.offset;
	scan.to = pmb_round_down(end, task->sector_bytes);
	if (!search->history->dated && !pmb_check_readable(task, target, false, &error))
		pmb_scan_run(&scan, search->expected->control, unused, &error);
}

static int search_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	(void)error;
	PMB_EACH_TASK(task, step)
		for (size_t i = 0; task->sector_bytes && !step->repeat && i < task->targets.count;
		     i++)
			find_first_stamp(context, step, task, i);
	return 0;
}

int pmb_release_find(struct pmb_expected *expected, struct pmb_error *error)
{
	struct search search = { expected };

	if (expected->skewed && pmb_expected_walk(expected, search_step, &search, error))
		return -1;
	expected->after_tables = search.marked && !search.unmarked;
	return 0;
}
