#include "pmbench/driver.h"

#include "gather.h"
#include "machine.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* Journals the @head of the result, if that is given, and the entries that are @fresh. */
static int save(const struct pmb_driver *driver, const struct pmb_result *head, size_t first_skip,
		const struct pmb_result *fresh, struct pmb_error *error)
{
	FILE *journal = driver->journal;

	if (!journal)
		return 0;
	if (head && pmb_journal_write_head(head, first_skip, journal, error))
		return -1;
	for (size_t i = 0; i < fresh->entry_count; i++)
		if (pmb_journal_write_entry(&fresh->entries[i], journal, error))
			return -1;
	if (fflush(journal) || ferror(journal) || fdatasync(fileno(journal)))
		return pmb_fail_errno(error, errno, "cannot write %s", driver->journal_path);
	return 0;
}

static int plan_point(struct pmb_driver *driver, size_t index, unsigned repeat,
		      struct pmb_point *point, struct pmb_result *result, struct pmb_error *error)
{
	if (pmb_plan_point(driver->plan, index, repeat, point, error))
		return -1;
	for (const struct pmb_skip *skip = point->skips; skip < point->skips + point->skip_count;
	     skip++)
		if (pmb_result_skip(result,
				    &(struct pmb_skipped){ skip->name, skip->reason, skip->remedy },
				    error))
			return -1;
	return 0;
}

/* A layout measures making its files, so those of an earlier point or repeat go first. */
static int start_afresh(struct pmb_driver *driver, size_t index, unsigned repeat,
			struct pmb_error *error)
{
	struct pmb_point point = { 0 };
	int status = 0;

	if (driver->plan->points[index].makes_files)
		status = pmb_plan_point(driver->plan, index, repeat, &point, error);
	/* No file may vanish while another rank is looking at it. */
	status = pmb_ranks_agree(driver->control.ranks, status, error);
	if (!status)
		status = pmb_run_remove_files(&point, error);
	pmb_point_free(&point);
	return pmb_ranks_agree(driver->control.ranks, status, error);
}

/*
 * Nobody knows which ranks see the same files. So rank 0 goes first, then the first rank of each
 * other host, then the rest, and each lays out what it still finds missing.
 */
static int set_up(struct pmb_driver *driver, size_t index, unsigned repeat, struct pmb_point *point,
		  struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_ranks *ranks = driver->control.ranks;
	int status = start_afresh(driver, index, repeat, error), which = 0,
	    own_turn = !ranks->world.rank	  ? 0
		       : !ranks->world.local_rank ? 1
						  : 2;

	for (int turn = 0; !status && turn < 3; turn++) {
		if (turn == own_turn)
			status = plan_point(driver, index, repeat, point, result, error)
					 ? -1
					 : pmb_run_lay_out(point, &driver->control, error);
		status = pmb_ranks_agree(ranks, status, error);
	}
	for (size_t i = 0; i < point->task_count; i++)
		which = (int)(pmb_random_derive(which, point->tasks[i].position) >> 33);
	if (!status && pmb_ranks_max(ranks, which, 0) != which)
		status = pmb_fail(error, "remove optional=1, to see why",
				  "it does not skip the same jobs as another rank");
	return pmb_ranks_agree(ranks, status, error);
}

/* A signal to any rank stops them all. */
static int stopped(struct pmb_driver *driver)
{
	driver->signal = pmb_ranks_max(driver->control.ranks, *driver->control.signal, 0);
	return driver->signal;
}

static int run_point(struct pmb_driver *driver, size_t index, unsigned repeat,
		     struct pmb_result *result, struct pmb_error *error)
{
	size_t skipped_count = result->skipped_count;
	struct pmb_result fresh = { 0 };
	struct pmb_point point = { 0 };
	struct pmb_error second;
	int status = set_up(driver, index, repeat, &point, result, error);

	if (!status && !stopped(driver))
		status = pmb_run_point(&point, &driver->control, &fresh, error);
	status |= pmb_run_clean_up(&point, status ? &second : error);
	pmb_point_free(&point);
	/* Whatever went wrong, what was measured is kept in both places. */
	status |= pmb_gather(driver->control.ranks, result, &fresh, status ? &second : error);
	status |= pmb_result_copy_skips(result, &fresh, status ? &second : error);
	status |= save(driver, result->skipped_count > skipped_count ? result : NULL, skipped_count,
		       &fresh, status ? &second : error);
	if (pmb_result_absorb(result, &fresh, status ? &second : error)) {
		driver->only_in_journal = true;
		status = -1;
	}
	pmb_result_free(&fresh);
	return pmb_ranks_agree(driver->control.ranks, status, error);
}

/* Points that share a stack take turns, so that a drift in the machine favours none of them. */
static int run_rounds(struct pmb_driver *driver, size_t first, size_t end,
		      struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_point_summary *points = driver->plan->points;

	for (unsigned repeat = 0, rounds = 1; repeat < rounds; repeat++) {
		for (size_t i = first; i < end && !stopped(driver); i++) {
			rounds = PMB_MAX(rounds, points[i].repeats);
			if (repeat >= points[i].repeats)
				continue;
			driver->later_ns -= points[i].duration_ns;
			driver->later_open_ended -= points[i].open_ended;
			if (run_point(driver, i, repeat, result, error))
				return -1;
			driver->steps_done++;
		}
	}
	return 0;
}

static int run_points(struct pmb_driver *driver, struct pmb_provisioner *provisioner,
		      struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_point_summary *points = driver->plan->points;
	size_t count = driver->plan->point_count;

	for (size_t i = 0; i < count; i++) {
		driver->step_count += points[i].repeats;
		driver->later_ns += points[i].repeats * points[i].duration_ns;
		driver->later_open_ended += points[i].open_ended ? points[i].repeats : 0;
	}
	for (size_t first = 0, end = 0; first < count && !stopped(driver); first = end) {
		while (end < count && points[end].stacks == points[first].stacks)
			end++;
		if (pmb_provisioner_apply(provisioner, points[first].stacks,
					  points[first].stack_count, error) ||
		    run_rounds(driver, first, end, result, error))
			return -1;
	}
	return 0;
}

static int run_and_restore(struct pmb_driver *driver, struct pmb_result *result,
			   struct pmb_error *error)
{
	struct pmb_provisioner *provisioner =
		pmb_provisioner_new(driver->plan->host, false, driver->announcer);
	int status = provisioner && !result->arena.failed ? save(driver, result, 0, result, error)
							  : pmb_fail_memory(error);

	status = pmb_ranks_agree(driver->control.ranks, status, error);
	if (!provisioner)
		return -1;
	if (!status)
		status = run_points(driver, provisioner, result, error);
	driver->restore_failed =
		pmb_provisioner_apply(provisioner, NULL, 0, &driver->restore_error);
	pmb_provisioner_delete(provisioner);
	return status;
}

int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error)
{
	struct timespec now;
	int status, signal;

	clock_gettime(CLOCK_REALTIME, &now);
	result->version = PMBENCH_VERSION;
	result->timestamp_ms = (uint64_t)now.tv_sec * 1000 + now.tv_nsec / PMB_MILLISECOND_NS;
	pmb_machine_describe(&result->machine, driver->plan->host, &driver->control.clock,
			     &result->arena);
	status = run_and_restore(driver, result, error);
	signal = stopped(driver);
	if (!status && !signal && !pmb_ranks_max(driver->control.ranks, result->entry_count > 0, 0))
		status = pmb_fail(error, "see the reasons under 'skipped'", "nothing ran");
	result->complete = !status && !signal;
	if (status)
		result->failure = pmb_arena_copy(&result->arena, error->message);
	else if (signal)
		result->failure = pmb_arena_printf(&result->arena, "stopped by signal %d", signal);
	return status;
}

int pmb_driver_verify(struct pmb_driver *driver, uint64_t sectors[PMB_SECTOR_STATES],
		      struct pmb_error *error)
{
	int status = 0;

	driver->step_count = driver->plan->point_count;
	for (; !status && driver->steps_done < driver->step_count && !*driver->control.signal;
	     driver->steps_done++) {
		struct pmb_point point;

		status = pmb_plan_point(driver->plan, driver->steps_done, 0, &point, error);
		if (!status)
			status = pmb_run_verify(&point, &driver->control, sectors, error);
		pmb_point_free(&point);
	}
	return status;
}
