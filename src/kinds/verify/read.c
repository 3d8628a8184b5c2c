/* Judges the sectors of each map. */
#include "history.h"

#include <inttypes.h>
#include <stdlib.h>

struct check {
	struct pmb_expected *expected;
	uint64_t *sectors;
	struct pmb_sector_map *map; /* that is being read */
	uint32_t file_mark;	    /* of its target */
	bool log_tells;		    /* every job that writes that target is logged */
};

static uint64_t acked_age(const struct pmb_sector_map *map, uint64_t offset)
{
	return map->acked ? map->acked[offset / map->sector_bytes] : 0;
}

static bool has_stamp(enum pmb_sector_state state)
{
	return state == PMB_SECTOR_GOOD || state == PMB_SECTOR_OTHER_FORMAT;
}

/* It is lost if it holds what may have been there before. Any other bytes are corrupt. */
static bool is_lost(const struct check *check, uint64_t offset, const char *sector)
{
	const uint64_t age = acked_age(check->map, offset);
	enum pmb_sector_state state;

	if (!age)
		return false;
	state = pmb_sector_check(sector, check->map->sector_bytes, offset, 0,
				 !check->expected->had_other_data);
	return has_stamp(state) ? pmb_sector_age(check->expected, sector) < age
				: state == PMB_SECTOR_UNWRITTEN;
}

/* A mark that is no target's may only mean that the file has been renamed. */
static bool is_another_files(const struct check *check, const char *sector)
{
	const struct pmb_expected *expected = check->expected;
	const uint32_t mark = pmb_sector_mark(sector, PMB_MARK_FILE);

	if (!mark || mark == check->file_mark)
		return false;
	for (size_t i = 0; i < expected->plan->catalog.claim_count; i++)
		if (expected->targets[i].file_mark == mark)
			return true;
	return false;
}

static void keep_highest(_Atomic uint32_t *highest, uint32_t value)
{
	uint32_t seen = *highest;

	while (seen < value && !atomic_compare_exchange_weak(highest, &seen, value))
		continue;
}

static void note_good(const struct check *check, const char *sector, enum pmb_expectation level)
{
	struct pmb_sector_map *map = check->map;
	uint32_t first = 0;

	for (int mark = 0; mark < PMB_MARKS; mark++)
		keep_highest(&map->marks[mark], pmb_sector_mark(sector, mark));
	if (!map->stamp)
		atomic_compare_exchange_strong(&map->stamp, &first, pmb_sector_stamp(sector));
	if (!map->uneven && map->stamp != pmb_sector_stamp(sector))
		map->uneven = true;
	/* The job that should have overwritten it did not, so it may have left others too. */
	if (level == PMB_EXPECT_GONE)
		map->doubted = true;
	if (pmb_sector_outruns_log(check->expected, sector))
		check->expected->log_lags = true;
}

static int check_sector(void *context, struct pmb_thread *thread, uint64_t offset,
			const char *sector)
{
	const struct check *check = context;
	struct pmb_sector_map *map = check->map;
	enum pmb_expectation level = pmb_sector_map_get(map, offset / map->sector_bytes);
	enum pmb_sector_state state = PMB_SECTOR_LOST;

	if (!is_lost(check, offset, sector))
		state = pmb_thread_judge(thread, 0, offset, sector, level);
	/* Each sector in the log must have a stamp, so the log promised nothing of this one. */
	if (state == PMB_SECTOR_UNCHECKED && check->log_tells)
		state = PMB_SECTOR_UNTOUCHED;
	if (state == PMB_SECTOR_GOOD && is_another_files(check, sector)) {
		state = PMB_SECTOR_MISPLACED;
		pmb_sector_map_settle(map, offset / map->sector_bytes);
	}
	if (state == PMB_SECTOR_GOOD)
		note_good(check, sector, level);
	else if (!map->uneven)
		map->uneven = true;
	return pmb_thread_count(thread, 0, offset, state);
}

static int compare_extents(const void *a, const void *b)
{
	const struct pmb_extent *x = a, *y = b;

	return (x->offset > y->offset) - (x->offset < y->offset);
}

static void report_cut_off(const struct check *check, const char *path)
{
	struct pmb_sector_map *map = check->map;
	uint64_t at = 0;

	if (!map->cut_off)
		return;
	qsort(map->cut_off, map->cut_off_count, sizeof(*map->cut_off), compare_extents);
	for (size_t i = 0; i < map->cut_off_count; i++) {
		const struct pmb_extent write = map->cut_off[i];

		for (at = PMB_MAX(at, write.offset); at < write.offset + write.length;
		     at += map->sector_bytes) {
			check->sectors[PMB_SECTOR_LOST]++;
			check->expected->control->bad_sector(check->expected->control->log, path,
							     at, PMB_SECTOR_LOST);
		}
	}
}

/* Notes it if the map's sectors tell of writes that lie outside it. */
static void look_beyond(const struct check *check, const struct pmb_history *history,
			const struct pmb_action *action)
{
	const struct pmb_sector_map *map = check->map;
	const uint64_t sectors = map->marks[PMB_MARK_LENGTH];
	const unsigned threads = map->marks[PMB_MARK_THREADS];
	struct pmb_error *unseen = &check->expected->unseen;

	if (history->writers && threads > history->most_threads) {
		pmb_error_set(unseen, 0, NULL,
			      "%s was written under mpirun, by a job with %u threads in all, and "
			      "the writes of the other ranks were not checked",
			      action->path, threads);
		pmb_error_remedy(unseen, "give verify --numjobs=%u", threads);
	} else if (sectors > map->sectors && !check->log_tells) {
		pmb_error_set(unseen, 0,
			      "unless an append stopped early, do not trust this target; to check "
			      "one that may, run it again with verify_log and fdatasync",
			      "%s has %" PRIu64 " bytes, but its stamps expect %" PRIu64
			      ": it has lost its end, or an append stopped early",
			      action->path, action->target->size_bytes,
			      sectors * map->sector_bytes);
	}
}

/* The map of one of its targets that falls to this task to read, or NULL. */
static struct pmb_sector_map *map_to_read(const struct check *check, const struct pmb_step *step,
					  const struct pmb_task *task, size_t target)
{
	struct pmb_sector_map *map;

	if (!task->sector_bytes || task->job->unselected || *check->expected->control->signal)
		return NULL;
	map = pmb_history_map(pmb_history_of(check->expected, task, target), task);
	return map && map->point == step->point->index && map->position == task->position ? map
											  : NULL;
}

static int read_map(struct check *check, const struct pmb_step *step, const struct pmb_task *task,
		    size_t target, struct pmb_error *error)
{
	const struct pmb_action *action = pmb_task_action(task, target);
	const struct pmb_history *history = pmb_history_of(check->expected, task, target);
	struct pmb_sector_map *map = check->map;
	const struct pmb_scan scan = { step,	task, action,	    map->from,
				       map->to, map,  check_sector, check };
	uint64_t *sectors = check->sectors;
	const uint64_t overwritten = sectors[PMB_SECTOR_OVERWRITTEN];

	/* Once, whatever the number of repeats and of names. */
	map->point = SIZE_MAX;
	check->file_mark = history->file_mark;
	check->log_tells = check->expected->plan->verify_log && history->writers && !map->unlogged;
	if (pmb_scan_run(&scan, check->expected->control, sectors, error))
		return -1;
	if (map->doubted) {
		sectors[PMB_SECTOR_UNCHECKED] += sectors[PMB_SECTOR_OVERWRITTEN] - overwritten;
		sectors[PMB_SECTOR_OVERWRITTEN] = overwritten;
	}
	report_cut_off(check, action->path);
	look_beyond(check, history, action);
	return 0;
}

static int check_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct check *check = context;

	PMB_EACH_TASK(task, step) {
		for (size_t i = 0; i < task->targets.count; i++) {
			check->map = map_to_read(check, step, task, i);
			if (check->map && read_map(check, step, task, i, error))
				return -1;
		}
	}
	return 0;
}

static int reach_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	const struct check *check = context;

	PMB_EACH_TASK(task, step)
		if (task->sector_bytes && task->io.writes && !*check->expected->control->signal &&
		    pmb_reach_check(check->expected, step, task, check->sectors, error))
			return -1;
	return 0;
}

int pmb_expected_check(struct pmb_expected *expected, uint64_t sectors[PMB_SECTOR_STATES],
		       struct pmb_error *error)
{
	struct check check = { expected, sectors };

	if (pmb_expected_walk(expected, check_step, &check, error))
		return -1;
	return pmb_expected_walk(expected, reach_step, &check, error);
}

static int match_sector(void *context, struct pmb_thread *thread, uint64_t offset,
			const char *sector)
{
	const struct check *check = context;
	const struct pmb_expected *expected = check->expected;

	if (pmb_sector_age(expected, sector) || !acked_age(check->map, offset) ||
	    !has_stamp(pmb_sector_check(sector, check->map->sector_bytes, offset, 0, false)))
		return 0;
	for (size_t i = 0; i < expected->earlier_count; i++)
		if (expected->earlier[i] == pmb_sector_stamp(sector))
			return 0;
	thread->io.failed = true;
	return pmb_fail(
		&thread->io.error, PMB_OWN_LOG_REMEDY,
		"verify_log=%s is from another run: at offset %" PRIu64
		", %s has a write that the log's run neither made nor found there. If no run came "
		"later, the target has gone back to an even older state, and has lost writes",
		expected->plan->verify_log, offset, thread->io.files->path);
}

static int match_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct check *check = context;

	for (const struct pmb_task *task = step->tasks;
	     !step->repeat && task < step->tasks + step->task_count; task++) {
		for (size_t i = 0; i < task->targets.count; i++) {
			struct pmb_sector_map *map = check->map = map_to_read(check, step, task, i);

			if (map && map->acked &&
			    pmb_scan_run(&(struct pmb_scan){ step, task, pmb_task_action(task, i),
							     map->from, map->to, map, match_sector,
							     check },
					 check->expected->control, check->sectors, error))
				return -1;
		}
	}
	return 0;
}

int pmb_expected_match_log(struct pmb_expected *expected, struct pmb_error *error)
{
	uint64_t unused[PMB_SECTOR_STATES] = { 0 };

	return expected->logged_writes
		       ? pmb_expected_walk(expected, match_step,
					   &(struct check){ expected, unused }, error)
		       : 0;
}
