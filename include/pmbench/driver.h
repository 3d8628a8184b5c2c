/* Takes a plan through its steps: set up, run, save, tear down. */
#ifndef PMBENCH_DRIVER_H
#define PMBENCH_DRIVER_H

#include "pmbench/plan.h"
#include "pmbench/run.h"

struct pmb_journal {
	FILE *file; /* or NULL */
	const char *path;
};

/* What takes time that no job states. Each is taken to go on at the rate that it has had. */
enum pmb_chore_id {
	PMB_CHORE_BUILD,   /* changes of stack */
	PMB_CHORE_PREFILL, /* bytes */
	PMB_CHORE_OPEN,	   /* steps that end after an amount of I/O */
	PMB_CHORE_STEP,	   /* what the other steps need before and after their timed windows */
	PMB_CHORES,
};

struct pmb_chore {
	double left, done, ns;
};

struct pmb_driver {
	struct pmb_plan *plan;
	struct pmb_control control;
	pmb_announcer *announcer;
	/* For a plan that repeats until it is decided. The second is told how that goes. */
	uint64_t budget_ns;
	pmb_announcer *rounds_announcer;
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
	uint64_t start_ns;   /* of the run, as if no --resume had come between */
	uint64_t steps_hash; /* of those that are done, and the one that is running */
	uint64_t later_ns;   /* the part that the jobs state */
	struct pmb_chore chores[PMB_CHORES];
};

/* The time of the steps after the one that is running. It is @sure if every chore has a rate. */
double pmb_driver_later_ns(const struct pmb_driver *driver, bool *sure);
/* Whether this build and this plan would have taken the steps that the interrupted run has. */
int pmb_driver_check_steps(struct pmb_plan *plan, const struct pmb_result *result,
			   struct pmb_error *error);
/* Whether the interrupted run whose result this is can go on here. */
int pmb_driver_check_machine(const struct pmb_driver *driver, const struct pmb_result *result,
			     struct pmb_error *error);
/*
 * Adds all that was measured to @result, even after a failure or a signal. That is zeroed, or has
 * the steps of the plan's bookmark.
 */
int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error);

#endif
