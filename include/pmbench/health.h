/* Part of the verdict: whether a memory is as fast as it should be, and if not, why. */
#ifndef PMBENCH_HEALTH_H
#define PMBENCH_HEALTH_H

#include "pmbench/curves.h"

struct pmb_cause {
	const char *what;    /* "the modules are not interleaved" */
	const char *confirm; /* a command, and what to look for */
};

#define PMB_MOST_CAUSES 6

struct pmb_causes {
	struct pmb_cause items[PMB_MOST_CAUSES]; /* the likeliest comes first */
	size_t count;
};

/* For a curve that is below normal. */
struct pmb_causes pmb_curve_causes(const struct pmb_curve *curve);
/* With its unit. */
struct pmb_text pmb_curve_figure(const struct pmb_curve *curve, double value);
/* "5.00 GiB/s is below the 35.8 GiB/s to 42.5 GiB/s published for ..." */
const char *pmb_curve_text(const struct pmb_curve *curve, struct pmb_arena *arena);

struct pmb_health {
	enum pmb_outcome outcome;
	/* The curve that is furthest below normal, or one that keeps it from being judged; or NULL.
	 */
	const struct pmb_curve *curve;
	const char *doubt, *remedy; /* if it is unchecked */
};

/* By the result's curves alone. */
struct pmb_health pmb_curves_health(struct pmb_curves curves, const struct pmb_result *result);
/* With its audit, and whether it came to its end. */
struct pmb_health pmb_result_health(struct pmb_curves curves, const struct pmb_result *result);
/* Whether the memory has failed, however fast it is. */
bool pmb_finding_is_grave(const struct pmb_audit_finding *finding);

/* Gives the warning below-normal to the best entry of each curve that is. Call it when it is whole.
 */
int pmb_result_mark_curves(struct pmb_result *result, struct pmb_error *error);

#endif
