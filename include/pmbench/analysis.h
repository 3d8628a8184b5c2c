/*
 * Results as rows: their figures, the one way to group them and the one test of a gap. ranking.h,
 * findings.h and changes.h build on these. All of them return data and print nothing.
 *
 * What they make is in the rows' arena. If that fails, they give less or nothing, so the caller
 * checks it once, at the end.
 */
#ifndef PMBENCH_ANALYSIS_H
#define PMBENCH_ANALYSIS_H

#include "pmbench/evidence.h"

/* For qsort. */
#define PMB_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Rows */

struct pmb_group {
	const struct pmb_row **rows;
	size_t count;
};

#define PMB_EACH_ROW(row, group)                                                                   \
	for (const struct pmb_row *const *row##_at = (group).rows, *(row);                         \
	     row##_at && row##_at < (group).rows + (group).count && ((row) = *row##_at);           \
	     row##_at++)

/* One direction of one job at one point, with its threads merged. */
struct pmb_row {
	const struct pmb_result *result;
	const struct pmb_entry *entry;
	enum pmb_direction direction;
	bool across_sizes;	       /* its section has several block sizes */
	bool parted;		       /* other sections did its workload in another manner */
	const struct pmb_group *point; /* all the rows that ran at the same time, with this one */
	double best_speed;	       /* in its section, by pmb_row_speed; 0 if it is not ranked */
};

/* In the order of their first rows. Within one, the rows keep their order. */
struct pmb_groups {
	struct pmb_group *items;
	size_t count;
	struct pmb_group all; /* one group after another */
	size_t *places;	      /* the group of each row that was given, or SIZE_MAX */
};

struct pmb_rows {
	const struct pmb_result *results;
	size_t result_count;
	bool overlaid; /* there are several results */
	struct pmb_group all;
	struct pmb_groups sections; /* of rows that can share a table */
	struct pmb_groups points;
	struct pmb_text_set swept; /* the options that any row sweeps */
	struct pmb_arena *arena;
};

struct pmb_rows pmb_rows_make(const struct pmb_result *results, size_t count,
			      struct pmb_arena *arena);

/* The mean size of an operation, to the nearest byte. */
double pmb_row_block_bytes(const struct pmb_row *row);
/* NAN where fio's result does not show how many. */
double pmb_row_threads(const struct pmb_row *row);
/* Whether its job both reads and writes. */
bool pmb_row_is_mixed(const struct pmb_row *row);
/* @text, then KEY=VALUE if the option is set. */
const char *pmb_row_add_option(const struct pmb_row *row, const char *text, const char *key,
			       struct pmb_arena *arena);
/* @text, then KEY=VALUE for each swept option that is not @free, as struct pmb_likeness has it. */
const char *pmb_row_add_sweeps(const struct pmb_row *row, const char *text, const char *const *free,
			       struct pmb_arena *arena);

/* Grouping */

/* Rows that differ in these did unlike work, even if their patterns and sizes are the same. */
struct pmb_manner {
	enum pmb_durability durability;
	uint64_t durable_every;
	bool appends, allocates, paced;
};

/* A part that a sweep steps on purpose is left at zero, unless it is to be @whole. */
struct pmb_manner pmb_entry_manner(const struct pmb_entry *entry, bool whole);

enum pmb_aspect {
	PMB_SAME_FILE = 1 << 0,
	PMB_SAME_POINT = 1 << 1,
	PMB_SAME_JOB = 1 << 2,
	PMB_SAME_DIRECTION = 1 << 3,
	PMB_SAME_WORKLOAD = 1 << 4, /* in any block size that is swept */
	PMB_SAME_MANNER = 1 << 5,
	PMB_SAME_SECTION = PMB_SAME_WORKLOAD | PMB_SAME_MANNER,
	PMB_SAME_WORK = 1 << 6, /* all that must be equal for one row to be ranked above another */
	PMB_SAME_TARGET = 1 << 7,
	PMB_SAME_MODE = 1 << 8,	    /* and engine */
	PMB_SAME_STACK = 1 << 9,    /* filesystem, sector size and namespace */
	PMB_SAME_SWEEPS = 1 << 10,  /* every swept option that is not free */
	PMB_SAME_OPTIONS = 1 << 11, /* every option that is not free */
	PMB_SAME_TURN = 1 << 12,    /* a file's second such row goes with the others' second */
};

struct pmb_likeness {
	unsigned aspects;
	/* It is NULL or ends with that. "rate" also stands for "JOB.rate", a neighbour's sweep. */
	const char *const *free;
	const char *const
		*keys; /* further options that must be the same, but for a plateau's numjobs */
	size_t key_count;
	bool (*wants)(const struct pmb_row *row); /* NULL takes every row */
};

struct pmb_groups pmb_rows_group(struct pmb_group rows, const struct pmb_likeness *likeness,
				 struct pmb_arena *arena);
bool pmb_option_is_free(const char *key, const char *const *free);
/* Whether the option's value differs between any two of the rows. */
bool pmb_rows_vary(struct pmb_group rows, const char *key);

/* Figures */

/* The highest percentile that has a column. */
#define PMB_TOP_PERCENT 99.9

/* The rows of pmb_metrics that code refers to. */
enum pmb_metric_id {
	PMB_METRIC_FIGURE,
	PMB_METRIC_IOPS,
	PMB_METRIC_MARGIN,
	PMB_METRIC_BANDWIDTH,
	PMB_METRIC_P50,
	PMB_METRIC_P99,
	PMB_METRIC_TOP,
	PMB_METRIC_DUE,
	PMB_METRIC_SYNC,
	PMB_METRIC_COMMIT_P50,
	PMB_METRIC_COMMIT_P99,
	PMB_METRIC_TRACE,
	PMB_METRIC_MEAN,
	PMB_METRIC_DEPTH,
};

struct pmb_metric {
	const char *title;	      /* NULL past the last one */
	const char *key, *margin_key; /* in CSV, where it has those columns */
	struct pmb_text (*format)(double value);
	double (*value)(const struct pmb_row *row); /* NULL for the latency at @percent */
	double percent;
	enum pmb_repeat_figure figure; /* of a repeat, if it has a margin or ranks rows */
	bool in_tools_unit;
	bool of_commands; /* a command has it too, though it has no single operations */
	bool always;	  /* a table has a column for it even if no row has it */
	const char *note; /* that explains it, or NULL */
};

extern const struct pmb_metric pmb_metrics[];

/* NAN where it was not measured. */
double pmb_metric_value(size_t id, const struct pmb_row *row);
/* Half the width of its 95% interval, or NAN. */
double pmb_metric_margin(size_t id, const struct pmb_row *row);
/* A bit for each metric that gets a column in a table of these rows. */
uint64_t pmb_metrics_shown(struct pmb_group rows);
/* What it is judged by. docs/recommendation.md has the table. */
enum pmb_metric_id pmb_row_metric(const struct pmb_row *row);
/* More is better: bandwidth, or the inverse of a latency. */
double pmb_row_speed(const struct pmb_row *row);
/* The logarithm of that in one repeat, or of the inverse of another @metric. It may be infinite. */
double pmb_row_log_speed(const struct pmb_row *row, enum pmb_metric_id metric, size_t repeat);
/* Whether it did real I/O, to its end, and has the figure that it is judged by. */
bool pmb_row_can_be_judged(const struct pmb_row *row);

/* Gaps. docs/recommendation.md states these three numbers. */

/* The standard deviation, as a share, allowed between two runs beyond what their repeats show. */
#define PMB_DRIFT 0.06
/* Under this factor, a difference is not worth acting on. */
#define PMB_LEAST_LEAD 1.05
/* In a tie, the whole interval is within this factor. */
#define PMB_TIE 1.15

/* In logarithms, so that a halving and a doubling are equally large, and gaps can be averaged. */
struct pmb_gap {
	double lead;
	double margin; /* half the width of its interval; NAN if there are too few repeats */
	size_t rounds; /* in which both ran, or 0 if they did not take turns */
};

enum pmb_certainty {
	PMB_GAP_CLEAR,
	PMB_GAP_TIE,
	PMB_GAP_NOISY,
	PMB_GAP_UNKNOWN,
};

/* Welch's test of one figure of the repeats, with a further standard deviation of @drift. */
struct pmb_gap pmb_gap_test(const struct pmb_row *a, const struct pmb_row *b,
			    enum pmb_repeat_figure figure, double confidence, double drift);
/* Runs that did not take turns differ by as much as two of their repeats do, and by @least. */
double pmb_drift_between(const struct pmb_row *a, const struct pmb_row *b,
			 enum pmb_repeat_figure figure, double least);

/* The gaps of several pairs of rows, to be averaged. Set @tests, and zero the rest. */
struct pmb_gaps {
	size_t tests; /* how many intervals are to hold together at 95% */
	size_t count;
	double lead, squares; /* of Welch's tests */
	bool unpaired, sequential;
	size_t rounds;
	double resolution;
	double leads[PMB_MOST_REPEATS]; /* in each round */
};

/* By how much @a is better than @b in this metric. */
void pmb_gaps_add(struct pmb_gaps *gaps, const struct pmb_row *a, const struct pmb_row *b,
		  enum pmb_metric_id metric);
/* Its lead is NAN if there are none. */
struct pmb_gap pmb_gaps_mean(const struct pmb_gaps *gaps);
/* How much faster @a is than @b. */
struct pmb_gap pmb_gap_between(const struct pmb_row *a, const struct pmb_row *b);
enum pmb_certainty pmb_gap_certainty(struct pmb_gap gap);

#endif
