/*
 * Tells which sequences a target's writers had. Since release 0.3.0, a job without verify draws its
 * skewed offsets from a table, and since that release every stamp has a mark for its threads.
 */
#include "history.h"

struct search {
	struct pmb_history *history;
	uint32_t sector_bytes;
};

static int look_at(void *context, struct pmb_thread *thread, uint64_t offset, const char *sector)
{
	const struct search *search = context;

	(void)thread;
	if (pmb_sector_check(sector, search->sector_bytes, offset, 0, false) == PMB_SECTOR_GOOD)
		search->history->before_tables =
			pmb_sector_mark(sector, PMB_MARK_THREADS) ? PMB_NO : PMB_YES;
	return search->history->before_tables == PMB_UNKNOWN ? 0 : -1;
}

/* What cannot be read has no stamps here. The check itself reports the error. */
void pmb_release_find(struct pmb_expected *expected, const struct pmb_step *step,
		      const struct pmb_task *task, size_t target)
{
	struct pmb_history *history = pmb_history_of(expected, task, target);
	const struct pmb_sector_map *map = pmb_history_map(history, task);
	uint64_t unused[PMB_SECTOR_STATES] = { 0 };
	struct pmb_error error;

	if (map && history->skewed && history->before_tables == PMB_UNKNOWN)
		pmb_scan_run(&(struct pmb_scan){ step, task, pmb_task_action(task, target),
						 map->from, map->to, map, look_at,
						 &(struct search){ history, task->sector_bytes } },
			     expected->control, unused, &error);
}
