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

/* A signal to any rank stops them all. */
static int stopped(struct pmb_driver *driver)
{
	driver->signal = pmb_ranks_max(driver->control.ranks, *driver->control.signal, 0);
	return driver->signal;
}

/* The ranks agree after each of these. */
enum stage {
	BUILD,
	COMPARE,
	REMOVE,
	PREFILL,
	MEASURE = PREFILL + PMB_PREFILL_TURNS,
	STAGES,
};

static int run_stage(struct pmb_driver *driver, struct pmb_steps *steps, enum stage stage,
		     struct pmb_result *fresh, struct pmb_error *error)
{
	const struct pmb_control *control = &driver->control;
	struct pmb_step *step = &steps->step;

	switch (stage) {
	case BUILD:
		if (pmb_steps_build(steps, error))
			return -1;
		for (size_t i = 0; i < step->point->skip_count && !step->repeat; i++) {
			const struct pmb_skip *skip = &step->point->skips[i];

			if (pmb_result_skip(
				    fresh,
				    &(struct pmb_skipped){ skip->name, skip->reason, skip->remedy },
				    error))
				return -1;
		}
		return 0;
	case COMPARE:
		return pmb_ranks_compare(control->ranks, pmb_step_digest(step), error);
	case REMOVE:
		return pmb_run_remove(step, error);
	case MEASURE:
		return pmb_run_step(step, control, fresh, error);
	default:
		return pmb_run_prefill(step, stage - PREFILL, control, error);
	}
}

/* Whatever went wrong, what was measured is kept in the journal and in the result. */
static int keep(struct pmb_driver *driver, struct pmb_result *result, struct pmb_result *fresh,
		struct pmb_error *error)
{
	size_t skipped_count = result->skipped_count;
	struct pmb_error second;
	int status = pmb_gather(driver->control.ranks, result, fresh, error);

	status |= pmb_result_copy_skips(result, fresh, status ? &second : error);
	status |= save(driver, result->skipped_count > skipped_count ? result : NULL, skipped_count,
		       fresh, status ? &second : error);
	if (pmb_result_absorb(result, fresh, status ? &second : error)) {
		driver->only_in_journal = true;
		status = -1;
	}
	return status;
}

static int run_step(struct pmb_driver *driver, struct pmb_steps *steps, struct pmb_result *result,
		    struct pmb_error *error)
{
	struct pmb_ranks *ranks = driver->control.ranks;
	struct pmb_result fresh = { 0 };
	struct pmb_error second;
	int status = 0;

	for (enum stage stage = BUILD; !status && stage < STAGES && (!stage || !stopped(driver));
	     stage++)
		status = pmb_ranks_agree(ranks, run_stage(driver, steps, stage, &fresh, error),
					 error);
	/* Deleting or flushing can take long, so the figures are saved first. */
	status |= keep(driver, result, &fresh, status ? &second : error);
	pmb_result_free(&fresh);
	status |= pmb_run_clean_up(&steps->step, ++driver->steps_done < driver->step_count,
				   status ? &second : error);
	return pmb_ranks_agree(ranks, status, error);
}

static int run_steps(struct pmb_driver *driver, struct pmb_provisioner *provisioner,
		     struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_plan *plan = driver->plan;
	struct pmb_steps steps = pmb_steps_start(plan, true);
	const struct pmb_outline *point;
	int status = 0;

	for (point = plan->points; point < plan->points + plan->point_count; point++) {
		driver->step_count += point->repeats;
		driver->later_ns += point->repeats * point->duration_ns;
		driver->later_open_ended += point->open_ended ? point->repeats : 0;
	}
	while (!status && (point = pmb_steps_next(&steps)) && !stopped(driver)) {
		driver->later_ns -= point->duration_ns;
		driver->later_open_ended -= point->open_ended;
		if (point->begins_set && !steps.repeat)
			status = pmb_provisioner_apply(provisioner, point->stacks,
						       point->stack_count, error);
		if (!status)
			status = run_step(driver, &steps, result, error);
	}
	pmb_steps_end(&steps);
	return status;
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
		status = run_steps(driver, provisioner, result, error);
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
