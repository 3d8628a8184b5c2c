/*
 * Part of analysis: how results of one job file differ. Two are held against each other, as
 * docs/compare.md explains, and more against their median and in the order of their dates.
 */
#ifndef PMBENCH_CHANGES_H
#define PMBENCH_CHANGES_H

#include "pmbench/analysis.h"

/* No noise halves or doubles a bandwidth that was measured for a second or more. */
#define PMB_BEYOND_NOISE 2.0

enum pmb_measure_id {
	PMB_MEASURE_RATE,
	PMB_MEASURE_TAIL,
	PMB_MEASURES,
};

/*
 * Repeats share a process, its pages and a few minutes of the machine's life, so they cannot show
 * all of the difference between two runs. @drift is the least standard deviation allowed for the
 * rest.
 */
struct pmb_measure {
	const char *key;
	enum pmb_metric_id metric;
	double better; /* the sign of an improvement */
	double drift;
	double least_threshold; /* under this, no change of it counts */
};

/* A command's own figure takes the place of the rate. */
const struct pmb_measure *pmb_measure_of(enum pmb_measure_id id, const struct pmb_row *row);

/* Why a row's figures cannot be judged. */
enum pmb_doubt {
	PMB_NO_DOUBT,
	PMB_DOUBT_STOPPED,
	PMB_DOUBT_GAP,
	PMB_DOUBT_NO_FIGURE,
	PMB_DOUBT_BUSY,
	PMB_DOUBT_PAUSED,
	PMB_DOUBT_SHARED_RUNTIME,
	PMB_DOUBT_SINGLE,
	PMB_DOUBT_NOISE,
	PMB_DOUBT_ONE_UNTIMED,
	PMB_DOUBT_ABSENT,
	PMB_DOUBT_TOO_FEW,
	PMB_DOUBT_ALONE_UNTIMED,
	PMB_DOUBTS,
};

/* Whether something other than the target shaped the entry's figures. */
enum pmb_doubt pmb_entry_doubt(const struct pmb_entry *entry);

enum pmb_trend {
	PMB_TREND_UNJUDGED,
	PMB_TREND_SAME,
	PMB_TREND_BETTER,
	PMB_TREND_WORSE,
};

/* As shares: -0.1 is a tenth less. NAN where it is not known. */
struct pmb_shift {
	double before, after;
	double share, low, high;
	enum pmb_trend trend;
	bool in_noise; /* it is a loss beyond the threshold that its own repeats cannot confirm */
};

/* The rows with one job's name, the same swept values and one direction. */
struct pmb_match {
	const char *title;	     /* "fsdax bs=4k numjobs=2, read" */
	const struct pmb_row **rows; /* one for each result, or NULL */
	const struct pmb_row *first; /* of those that are there */
	size_t count;		     /* likewise */
	/* Of two results. */
	struct pmb_shift changes[PMB_MEASURES];
	enum pmb_trend trend;
	enum pmb_doubt doubt;
	/* Of more. A median is NAN where too few have the figure, and a margin is a logarithm. */
	double medians[PMB_MEASURES], margins[PMB_MEASURES];
	bool usual; /* most results have it */
};

struct pmb_matches {
	struct pmb_match *items;
	size_t count;
	size_t shared; /* those that enough results have for a verdict */
	struct pmb_shift
		together; /* of two results: the mean change in bandwidth, if several have one */
};

/* Of the rows that it @wants, which may be NULL. It leaves them unjudged. */
struct pmb_matches pmb_rows_match(const struct pmb_rows *rows,
				  bool (*wants)(const struct pmb_row *row));
/* From results[0] to results[1]. @threshold is a share: 0.05. */
struct pmb_matches pmb_changes_between(const struct pmb_result results[2], double threshold,
				       struct pmb_arena *arena);
struct pmb_matches pmb_medians_of(const struct pmb_rows *rows);

/* How one row stands to the medians of its match. The shares are NAN where it was not judged. */
struct pmb_deviation {
	double shares[PMB_MEASURES];
	bool odd[PMB_MEASURES];
	enum pmb_doubt doubt;
};

struct pmb_deviation pmb_deviation_of(const struct pmb_match *match, const struct pmb_row *row,
				      double threshold);

/* The places of the results, from the oldest; or NULL. */
size_t *pmb_results_by_date(const struct pmb_rows *rows);

/* A loss beyond the threshold, in the course of one host's results. */
struct pmb_decline {
	const struct pmb_match *match; /* NULL for the mean of them all */
	const struct pmb_measure *measure;
	const struct pmb_result *step; /* the first result after it, or NULL for a slow decline */
	double share;		       /* from the old level to the new: -0.3 */
	double drift; /* the standard deviation of the results around those levels */
	bool clear;   /* it is beyond that drift */
};

struct pmb_declines {
	struct pmb_decline *items;
	size_t count;
};

struct pmb_declines pmb_declines_find(const struct pmb_rows *rows,
				      const struct pmb_matches *matches, double threshold);

#endif
