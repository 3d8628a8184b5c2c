/*
 * Turns results into cases: a run's checks, a comparison of two, and the odd one out of many. All
 * that it makes is in an arena of the caller's, and the results must outlive that.
 */
#ifndef PMBENCH_VERDICT_H
#define PMBENCH_VERDICT_H

#include "pmbench/changes.h"

/* A case for each point, and for each of its checks. */
struct pmb_cases pmb_rows_check(const struct pmb_rows *rows);
bool pmb_results_have_checks(const struct pmb_result *results, size_t count);
/* No cases unless they have checks. @arena fails if memory runs out. */
struct pmb_cases pmb_results_check(const struct pmb_result *results, size_t count,
				   struct pmb_arena *arena);
/* Whether an expect. holds, and @why. It is unknown for any other kind of check. */
enum pmb_answer pmb_entry_meets(const struct pmb_entry *entry, const struct pmb_check *check,
				struct pmb_error *why);

extern const struct pmb_doubt_text {
	const char *cause, *remedy;
} pmb_doubts[PMB_DOUBTS];

/* What changed from results[0] to results[1]. */
struct pmb_comparison {
	const struct pmb_result *results;
	const char *names[2];
	double threshold;
	struct pmb_matches matches;
	size_t judged, regressions;
	struct pmb_text_set differences; /* "kernel: 6.1 -> 6.6" */
	struct pmb_cases cases;
};

/* @threshold is a share: 0.05. Fails if no point matches. */
int pmb_comparison_make(struct pmb_comparison *comparison, const struct pmb_result results[2],
			double threshold, struct pmb_arena *arena, struct pmb_error *error);
/* "-12.0% (-20 to -3)" */
struct pmb_text pmb_shift_text(const struct pmb_shift *change);
/* Adds a line for each thing in which the set-ups of two of the @results differ. */
void pmb_setups_differ(const struct pmb_result *results, const struct pmb_matches *matches,
		       size_t before, size_t after, struct pmb_text_set *differences);

struct pmb_member {
	const struct pmb_result *result;
	size_t place;		     /* among the results */
	const char *name;	     /* "db7 (db7.json)" */
	double share;		     /* of the median bandwidth, where it is furthest from that */
	double distance;	     /* the logarithm of that, without its sign */
	struct pmb_text_set reasons; /* why it is an outlier; none if it is not */
	struct pmb_text_set doubts;  /* the points at which it could not be judged, and why */
	const char *remedy;	     /* for the first of those */
	struct pmb_text_set differences;
};

/* Three or more results, each against their median. */
struct pmb_fleet {
	struct pmb_rows rows;
	double threshold;
	struct pmb_matches matches;
	struct pmb_member *members; /* the outliers, the unjudged, and the rest; each by distance */
	size_t count, outlier_count, unjudged_count;
	bool history;		      /* all are of one host */
	struct pmb_declines declines; /* then, in their course */
	struct pmb_cases cases;
};

/* "bandwidth fell by 31% in a slow decline, and ..." */
const char *pmb_decline_text(const struct pmb_fleet *fleet, const struct pmb_decline *decline);
const char *pmb_decline_subject(const struct pmb_decline *decline);
int pmb_fleet_make(struct pmb_fleet *fleet, const struct pmb_result *results, size_t count,
		   double threshold, struct pmb_arena *arena, struct pmb_error *error);

#endif
