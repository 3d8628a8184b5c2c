/* Checks what an earlier run left, by following the same steps. */
#ifndef PMBENCH_VERIFY_H
#define PMBENCH_VERIFY_H

#include "pmbench/plan.h"
#include "pmbench/run.h"

/* What each sector of each target should hold. */
struct pmb_expected {
	struct pmb_plan *plan;
	const struct pmb_control *control;
	struct pmb_history *targets; /* by their ids */
	bool chosen, mapped;	     /* a job has verify; and the run may have left a file of one */
	struct pmb_error missing;    /* what is wrong with a file that the run may not have left */
	bool misses_files;	     /* and one of those may as well have been lost */
	struct pmb_error unseen; /* what the stamps show of writes beyond those that were read */
	_Atomic uint64_t stale;	 /* whole sectors of another step, where the last one wrote */
	bool skewed;		 /* a job without verify writes with a random_distribution */
	bool after_tables; /* and the stamps are of a release in which it draws from a table */
	/* From verify_log: */
	uint32_t run;	     /* its number, or 0 */
	uint32_t last_place; /* in the order of that run's stamps, the last that it has */
	struct pmb_logged_task *places; /* the tasks up to that one */
	uint32_t *earlier;		/* the stamps that were there before */
	size_t earlier_count;
	bool had_other_data; /* so was something else than stamps, filler and zeros */
	uint64_t logged_writes, damaged_lines;
	_Atomic bool log_lags; /* it, or a later write on a target, shows that it lacks writes */
	struct pmb_arena arena;
};

/* Before a step runs with verify_log: gives its tasks their stamps, and logs those it finds. */
int pmb_verify_begin_step(struct pmb_step *step, const struct pmb_control *control,
			  struct pmb_error *error);

/* The @admit of a plan that is made PMB_TO_RETRACE. */
int pmb_verify_admit(struct pmb_task *task, struct pmb_job *job, struct pmb_error *error);
/* Fills a zeroed struct from such a plan. Free it even after a failure. */
int pmb_expected_make(struct pmb_expected *expected, struct pmb_plan *plan,
		      const struct pmb_control *control, struct pmb_error *error);
void pmb_expected_free(struct pmb_expected *expected);
/* Fails if the targets are not those that the log's run left. */
int pmb_expected_match_log(struct pmb_expected *expected, struct pmb_error *error);
/* Reads the targets, and adds to the count of @sectors in each state. A signal is no failure. */
int pmb_expected_check(struct pmb_expected *expected, uint64_t sectors[PMB_SECTOR_STATES],
		       struct pmb_error *error);

#endif
