#include "pmbench/driver.h"

#include "machine.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static int save(const struct pmb_driver *driver, const struct pmb_result *result, bool head,
		size_t first_entry, struct pmb_error *error)
{
	FILE *journal = driver->journal;

	if (!journal)
		return 0;
	if (head && pmb_journal_write_head(result, journal, error))
		return -1;
	for (size_t i = first_entry; i < result->entry_count; i++)
		if (pmb_journal_write_entry(&result->entries[i], journal, error))
			return -1;
	if (fflush(journal) || ferror(journal) || fdatasync(fileno(journal)))
		return pmb_fail_errno(error, errno, "cannot write %s", driver->journal_path);
	return 0;
}

static int run_point(struct pmb_driver *driver, size_t index, struct pmb_result *result,
		     struct pmb_error *error)
{
	size_t entry_count = result->entry_count, skipped_count = result->skipped_count;
	struct pmb_error second;
	struct pmb_point point;
	int status = pmb_plan_point(driver->plan, index, &point, error);

	for (size_t i = 0; !status && i < point.skip_count; i++) {
		const struct pmb_skip *skip = &point.skips[i];

		status = pmb_result_skip(
			result, &(struct pmb_skipped){ skip->name, skip->reason, skip->remedy },
			error);
	}
	if (!status)
		status = pmb_run_point(&point, &driver->control, result, error);
	pmb_point_free(&point);
	if (save(driver, result, result->skipped_count > skipped_count, entry_count,
		 status ? &second : error))
		return -1;
	return status;
}

static int run_points(struct pmb_driver *driver, struct pmb_provisioner *provisioner,
		      struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_plan *plan = driver->plan;
	const atomic_int *signal = driver->control.signal;

	driver->step_count = plan->point_count;
	for (size_t i = 0; i < plan->point_count; i++) {
		driver->later_ns += plan->points[i].duration_ns;
		driver->later_open_ended += plan->points[i].open_ended;
	}
	for (size_t i = 0; i < plan->point_count && !*signal; i++) {
		const struct pmb_point_summary *summary = &plan->points[i];

		driver->later_ns -= summary->duration_ns;
		driver->later_open_ended -= summary->open_ended;
		if (pmb_provisioner_apply(provisioner, summary->stacks, summary->stack_count,
					  error) ||
		    (!*signal && run_point(driver, i, result, error)))
			return -1;
		driver->steps_done++;
	}
	return 0;
}

static int run_and_restore(struct pmb_driver *driver, struct pmb_result *result,
			   struct pmb_error *error)
{
	struct pmb_provisioner *provisioner =
		pmb_provisioner_new(driver->plan->host, false, driver->announcer);
	int status;

	if (!provisioner || result->arena.failed) {
		pmb_provisioner_delete(provisioner);
		return pmb_fail_memory(error);
	}
	status = save(driver, result, true, 0, error)
			 ? -1
			 : run_points(driver, provisioner, result, error);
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
	if (!status && !*driver->control.signal && !result->entry_count)
		status = pmb_fail(error, "see the reasons under 'skipped'", "nothing ran");

	signal = *driver->control.signal;
	result->complete = !status && !signal;
	if (status)
		result->failure = pmb_arena_copy(&result->arena, error->message);
	else if (signal)
		result->failure = pmb_arena_printf(&result->arena, "stopped by signal %d", signal);
	return status;
}
