/* A result as every renderer sees it: rows, in sections of rows that can be compared. */
#ifndef PMBENCH_REPORT_ROWS_H
#define PMBENCH_REPORT_ROWS_H

#include "pmbench/result.h"

/* The standard deviation, as a share, allowed between two runs beyond what their repeats show. */
#define PMB_DRIFT 0.06

/* The highest percentile that has a column. */
#define PMB_TOP_PERCENT 99.9

/* One direction of one job at one point, with its clones merged. */
struct pmb_row {
	const struct pmb_result *result;
	const struct pmb_entry *entry;
	enum pmb_direction direction;
	const char *workload; /* its section's title */
	size_t section, order;
	double best_bandwidth; /* in its section */
	bool alone;	       /* in its section */
};

struct pmb_rows {
	const struct pmb_result *results;
	size_t result_count;
	bool overlaid;	      /* there are several results */
	struct pmb_row *rows; /* by section, and within one in the order that they ran */
	size_t count;
	const char **keys; /* the swept options that differ between rows */
	size_t key_count;
	unsigned shown;		/* a bit for each enum pmb_metric_id that gets a column */
	struct pmb_arena arena; /* also for whatever renders them, which checks it once */
};

int pmb_rows_make(struct pmb_rows *rows, const struct pmb_result *results, size_t count,
		  struct pmb_error *error);
/* Adds every swept option to @keys, also one that is the same in all the rows of a section. */
void pmb_rows_list_swept(const struct pmb_rows *rows, struct pmb_text_set *keys);

/* Whether the option's value differs between any of @count rows. */
bool pmb_rows_vary(const struct pmb_row *rows, size_t count, const char *key);
/* Then the job's name tells none of them apart. */
bool pmb_rows_have_one_job(const struct pmb_row *rows, size_t count);

/* NAN, and "?", where fio's result does not show how many. */
double pmb_row_threads(const struct pmb_row *row);
struct pmb_text pmb_row_threads_text(const struct pmb_row *row);
/* With the noun: "2 threads". */
struct pmb_text pmb_row_threads_phrase(const struct pmb_row *row);
bool pmb_row_is_chase(const struct pmb_row *row);
/* What it is judged by: the median latency of a chase, and otherwise bandwidth. */
enum pmb_metric_id pmb_row_metric(const struct pmb_row *row);
bool pmb_row_sweeps(const struct pmb_row *row, const char *key);
/*
 * @text, then KEY=VALUE for each swept option that is not in @except, which ends with NULL.
 * "rate" there also stands for "JOB.rate", which a job that ran beside this one swept.
 */
const char *pmb_row_swept_text(const struct pmb_row *row, const char *text,
			       const char *const *except, struct pmb_arena *arena);

enum pmb_metric_id {
	PMB_METRIC_IOPS,
	PMB_METRIC_MARGIN,
	PMB_METRIC_BANDWIDTH,
	PMB_METRIC_P50,
	PMB_METRIC_P99,
	PMB_METRIC_P999,
	PMB_METRIC_P99_DUE,
	PMB_METRIC_TOOL,
	PMB_METRIC_DURABLE,
	PMB_METRIC_CPU,
	PMB_METRIC_OF_BEST,
	PMB_METRICS,
};

struct pmb_metric {
	const char *title;
	double (*value)(const struct pmb_row *row); /* NAN where it was not measured */
	struct pmb_text (*format)(double value);
	/* Half the width of its 95% interval, or NAN; NULL if it never has one. */
	double (*margin)(const struct pmb_row *row);
	const char
		*note; /* that explains it; one with a note gets a column only where a row has it */
};

extern const struct pmb_metric pmb_metrics[PMB_METRICS];

/* Whether a table of these rows has a column for it. */
bool pmb_metric_is_shown(enum pmb_metric_id id, const struct pmb_row *rows, size_t count);
/* With its unit, or "-". */
struct pmb_text pmb_metric_text(enum pmb_metric_id id, const struct pmb_row *row);

#endif
