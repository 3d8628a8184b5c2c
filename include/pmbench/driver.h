/* Takes a plan through its steps: set up, run, save, tear down. */
#ifndef PMBENCH_DRIVER_H
#define PMBENCH_DRIVER_H

#include "pmbench/run.h"

struct pmb_driver {
	struct pmb_plan *plan;
	struct pmb_control control;
	struct pmb_announcer announcer;
	int signal;    /* that stopped the run on any rank, or 0 */
	FILE *journal; /* or NULL */
	const char *journal_path;
	bool only_in_journal; /* a step that is there could not be added to the result */
	/* Set if a namespace could not be put back; an earlier failure does not hide it. */
	bool restore_failed;
	struct pmb_error restore_error;
	/* For the progress callback to read: what comes after the step that is running. */
	size_t steps_done, step_count;
	uint64_t later_ns;
	size_t later_open_ended;
};

/* Fills a zeroed @result with all that was measured, even after a failure or a signal. */
int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error);

#endif
