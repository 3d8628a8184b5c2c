/* A comparison, as compare.c works it out and compare_write.c shows it. */
#ifndef PMBENCH_REPORT_COMPARE_H
#define PMBENCH_REPORT_COMPARE_H

#include "pmbench/report.h"

#include "match.h"

#define PMB_MEASURES 2

/*
 * Repeats share a process, its pages and a few minutes of the machine's life, so they cannot show
 * all of the difference between two runs. @drift is the standard deviation allowed for the rest.
 */
struct pmb_measure {
	const char *key, *title;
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

struct pmb_comparison {
	struct pmb_matching matching;
	const struct pmb_result *results;
	double threshold;
	struct pmb_change (*changes)[PMB_MEASURES];
	size_t matched, unjudged, regressions;
};

/* Of a point, from those of its measures. */
enum pmb_verdict pmb_verdict_of(const struct pmb_change changes[PMB_MEASURES]);
/* 0 is the old result, and 1 the new. */
const char *pmb_side_name(const struct pmb_result results[2], int side);

#endif
