/* A comparison, which match.c pairs, compare.c judges and compare_write.c shows. */
#ifndef PMBENCH_REPORT_COMPARE_H
#define PMBENCH_REPORT_COMPARE_H

#include "pmbench/report.h"

#include "rows.h"

#define PMB_MEASURES 2

/*
 * Repeats share a process, its pages and a few minutes of the machine's life, so they cannot show
 * all of the difference between two runs. @drift is the standard deviation allowed for the rest.
 */
struct pmb_measure {
	const char *key;
	enum pmb_metric_id metric;
	enum pmb_repeat_figure figure;
	double better; /* the sign of an improvement */
	double drift;
};

extern const struct pmb_measure pmb_measures[PMB_MEASURES];

enum pmb_verdict {
	PMB_VERDICT_UNJUDGED,
	PMB_VERDICT_SAME,
	PMB_VERDICT_BETTER,
	PMB_VERDICT_WORSE
};

/* As shares: -0.1 is a tenth less. NAN where it is not known. */
struct pmb_change {
	double before, after;
	double share, low, high;
	enum pmb_verdict verdict;
};

/* One of the two rows is NULL if the other has no match. */
struct pmb_pair {
	const char *title;    /* "fsdax bs=4k numjobs=2, read" */
	const char *identity; /* the same, however the values were spelt */
	const struct pmb_row *before, *after;
	size_t order;
	struct pmb_change changes[PMB_MEASURES];
};

struct pmb_comparison {
	const struct pmb_result *results;
	double threshold;
	struct pmb_rows rows[2];
	struct pmb_pair *pairs;
	size_t count, matched, unjudged, regressions;
	struct pmb_text_set differences; /* "kernel: 6.1 -> 6.6" */
	struct pmb_arena arena;
};

/* Finds the pairs and the differences of its results. */
int pmb_comparison_match(struct pmb_comparison *c, struct pmb_error *error);
/* Of a point, from those of its measures. */
enum pmb_verdict pmb_verdict_of(const struct pmb_change changes[PMB_MEASURES]);
/* 0 is the old result, and 1 the new. */
const char *pmb_side_name(const struct pmb_result results[2], int side);

#endif
