/* A comparison, which match.c pairs, compare.c judges and compare_write.c shows. */
#ifndef PMBENCH_REPORT_COMPARE_H
#define PMBENCH_REPORT_COMPARE_H

#include "pmbench/report.h"

#include "rows.h"

#define PMB_MEASURES 2
/* No noise halves or doubles a bandwidth that was measured for a second or more. */
#define PMB_BEYOND_NOISE 2.0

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

/* Why a row's figures cannot be judged. */
struct pmb_doubt {
	const char *cause, *remedy;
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
	enum pmb_verdict verdict;
	const struct pmb_doubt *doubt; /* if it is unjudged */
};

struct pmb_comparison {
	const struct pmb_result *results;
	double threshold;
	struct pmb_rows rows[2];
	struct pmb_pair *pairs;
	size_t count, matched, judged, regressions;
	struct pmb_text_set differences; /* "kernel: 6.1 -> 6.6" */
	struct pmb_cases cases;
	struct pmb_arena arena;
};

/* A row is known by its job's name, its values of the @keys, as @spelt or not, and its direction.
 */
const char *pmb_row_title(const struct pmb_row *row, const struct pmb_text_set *keys, bool spelt,
			  struct pmb_arena *arena);
/* These two add a line for each thing in which two set-ups differ. */
void pmb_results_differ(const struct pmb_result *before, const struct pmb_result *after,
			struct pmb_text_set *differences);
void pmb_rows_differ(const struct pmb_row *before, const struct pmb_row *after,
		     struct pmb_text_set *differences);
/* Finds the pairs and the differences of its results. */
int pmb_comparison_match(struct pmb_comparison *c, struct pmb_error *error);
/* Adds a case for each point, once they are judged. */
void pmb_comparison_list_cases(struct pmb_comparison *c);
/* NULL unless something other than the target shaped the entry's figures. */
const struct pmb_doubt *pmb_entry_doubt(const struct pmb_entry *entry);
/* 0 is the old result, and 1 the new. */
const char *pmb_side_name(const struct pmb_result results[2], int side);

#endif
