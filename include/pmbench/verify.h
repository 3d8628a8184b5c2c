/* Checks what an earlier run left, by following the same steps. */
#ifndef PMBENCH_VERIFY_H
#define PMBENCH_VERIFY_H

#include "pmbench/run.h"

/* What each sector of each target should hold. */
struct pmb_expected {
	struct pmb_plan *plan;
	struct pmb_history *targets; /* by their ids */
	bool some;		     /* at least one stamped sector must be there */
	bool chosen, mapped;	     /* a job has verify; and the run may have left a file of one */
	struct pmb_error excuse;     /* why not */
	struct pmb_arena arena;
};

/* Fills a zeroed struct from a plan that was made PMB_TO_VERIFY. Free it even after a failure. */
int pmb_expected_make(struct pmb_expected *expected, struct pmb_plan *plan,
		      struct pmb_error *error);
void pmb_expected_free(struct pmb_expected *expected);
/* Reads the targets, and adds to the count of @sectors in each state. A signal is no failure. */
int pmb_expected_check(struct pmb_expected *expected, const struct pmb_control *control,
		       uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error);

#endif
