/* Takes a plan through its steps: set up, run, save, tear down. */
#ifndef PMBENCH_DRIVER_H
#define PMBENCH_DRIVER_H

#include "pmbench/run.h"

struct pmb_journal {
	FILE *file; /* or NULL */
	const char *path;
};

struct pmb_driver {
	struct pmb_plan *plan;
	struct pmb_control control;
	struct pmb_announcer announcer;
	/* Optional: told of each step that ran to its end, with that step's own entries. */
	void (*finished)(const struct pmb_driver *driver, const struct pmb_step *step,
			 const struct pmb_result *fresh);
	int signal; /* that stopped the run on any rank, or 0 */
	struct pmb_journal journal;
	struct pmb_bookmark bookmark; /* the journal's last */
	bool only_in_journal;	      /* a step that is there could not be added to the result */
	/* Set if a namespace could not be put back; an earlier failure does not hide it. */
	bool restore_failed;
	struct pmb_error restore_error;
	/* For the callbacks to read: what comes after the step that is running. */
	size_t steps_done, step_count;
	uint64_t later_ns;
	size_t later_open_ended;
	/* And since when it has been running how many steps, and the known part of their time. */
	uint64_t start_ns, steps_run, known_ns;
};

/* Whether the interrupted run whose result this is can go on here, with this release. */
int pmb_driver_check_machine(const struct pmb_driver *driver, const struct pmb_result *result,
			     struct pmb_error *error);
/*
 * Adds all that was measured to @result, even after a failure or a signal. That is zeroed, or has
 * the steps of the plan's bookmark.
 */
int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error);

#endif
