/* A result as every renderer sees it: rows, in sections of rows that can be compared. */
#ifndef PMBENCH_REPORT_ROWS_H
#define PMBENCH_REPORT_ROWS_H

#include "pmbench/evidence.h"
#include "pmbench/report.h"

/* The standard deviation, as a share, allowed between two runs beyond what their repeats show. */
#define PMB_DRIFT 0.06

/* The highest percentile that has a column. */
#define PMB_TOP_PERCENT 99.9

/* For qsort. */
#define PMB_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define PMB_MAX_METRICS 32

/* The rows of pmb_metrics that code refers to. */
enum pmb_metric_id {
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
};

/* One direction of one job at one point, with its threads merged. */
struct pmb_row {
	const struct pmb_result *result;
	const struct pmb_entry *entry;
	enum pmb_direction direction;
	const char *workload; /* its section's title */
	const char *work;     /* ", not durable": what else tells its work from that of others */
	bool across_sizes;    /* so its title has no block size */
	bool accompanied;     /* other jobs ran at the same time */
	size_t section, order;
	double best_speed; /* in its section, by pmb_row_speed; 0 if it is not ranked */
};

/* All of them or, without results and an arena, those of one section. */
struct pmb_rows {
	const struct pmb_result *results;
	size_t result_count;
	bool overlaid;	      /* there are several results */
	struct pmb_row *rows; /* by section, and within one in the order that they ran */
	size_t count;
	const char **keys; /* the swept options that get a column */
	size_t key_count;
	unsigned shown;		/* as pmb_metrics_shown gives it */
	struct pmb_cases cases; /* once pmb_rows_check has made them */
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

/* The mean size of an operation, to the nearest byte. */
double pmb_row_block_bytes(const struct pmb_row *row);
/* NAN where fio's result does not show how many. */
double pmb_row_threads(const struct pmb_row *row);
/* With the noun: "2 threads". */
struct pmb_text pmb_row_threads_phrase(const struct pmb_row *row);
/* "xfs on pmem0 (fsdax, DAX): Optane, persistent", with any word of emulation. */
const char *pmb_row_target(const struct pmb_row *row, struct pmb_arena *arena);
/* Whether any of them only may be emulated. */
bool pmb_rows_may_be_real(const struct pmb_row *rows, size_t count);
/* Why a run that was taken up again may be uneven. It follows the word "Resumed". */
extern const char pmb_resumed_remark[];
/* What it is judged by: a chase's median latency, a paced job's mean, and otherwise bandwidth. */
enum pmb_metric_id pmb_row_metric(const struct pmb_row *row);
bool pmb_entry_sweeps(const struct pmb_entry *entry, const char *key);
/* Whether it sweeps the option, and neither its title nor its name gives the value. */
bool pmb_row_needs_column(const struct pmb_row *row, const char *key);
/* @text, then KEY=VALUE if the option is set. */
const char *pmb_row_add_option(const struct pmb_row *row, const char *text, const char *key,
			       struct pmb_arena *arena);
/*
 * @text, then KEY=VALUE for each swept option that is not in @except, which ends with NULL.
 * "rate" there also stands for "JOB.rate", which a job that ran beside this one swept.
 */
const char *pmb_row_swept_text(const struct pmb_row *row, const char *text,
			       const char *const *except, struct pmb_arena *arena);

/* checks.c */

void pmb_rows_check(struct pmb_rows *rows);

/* work.c */

/* At a set pace every mode takes as long, and within a runtime each gets to another part. */
bool pmb_entry_is_unranked_replay(const struct pmb_entry *entry);
/* The first replay whose recording has a gap, or NULL. */
const struct pmb_entry *pmb_rows_with_gap(const struct pmb_rows *rows);
/*
 * How it syncs, and whether it appends, allocates or is paced. Rows that differ in these did unlike
 * work. A part that a sweep steps on purpose is left out, unless it is to be @whole.
 */
struct pmb_text pmb_entry_work(const struct pmb_entry *entry, bool whole);

/* about.c */

/* Whether emulate=1 let it run on a target that is not in its mode. */
bool pmb_entry_pretends(const struct pmb_entry *entry);

/* A sentence on rows that may not be on persistent memory, or NULL. */
const char *pmb_rows_emulation(struct pmb_rows *rows);
/* When it began, or "". For programs it is in ISO 8601. */
struct pmb_text pmb_result_date(const struct pmb_result *result, bool for_people);
const char *pmb_rows_title(const struct pmb_rows *rows);
/* Each target once, with its namespace. */
void pmb_rows_list_targets(const struct pmb_rows *rows, struct pmb_text_set *targets);
/* "NAME: what it is", for the jobs and the modes; or only for the jobs that are @described. */
void pmb_rows_explain_names(const struct pmb_rows *rows, bool described,
			    struct pmb_text_set *lines);

/* The warnings that every row has, in the same words. */
struct pmb_shared_warnings {
	struct pmb_warning items[PMB_MAX_WARNINGS];
	size_t count;
	double top_percent;
};

struct pmb_shared_warnings pmb_rows_shared_warnings(const struct pmb_rows *rows,
						    double top_percent);
/* The row's other warnings. Returns how many. */
size_t pmb_row_own_warnings(const struct pmb_row *row, const struct pmb_shared_warnings *shared,
			    struct pmb_warning warnings[PMB_MAX_WARNINGS]);

/* metrics.c */

struct pmb_metric {
	const char *title;	      /* NULL past the last one */
	const char *key, *margin_key; /* in CSV, where it has those columns */
	struct pmb_text (*format)(double value);
	double (*value)(const struct pmb_row *row); /* NULL for the latency at @percent */
	double percent;
	enum pmb_repeat_figure figure; /* that has its margin, if it has a @margin_key */
	bool in_tools_unit;
	bool sparse;	  /* a tight table has a column for it only if a row has it */
	const char *note; /* that explains it; then the same holds for every table */
};

extern const struct pmb_metric pmb_metrics[];

/* NAN where it was not measured. */
double pmb_metric_value(size_t id, const struct pmb_row *row);
/* Half the width of its 95% interval, or NAN. */
double pmb_metric_margin(size_t id, const struct pmb_row *row);
/* With its unit, or "-". */
struct pmb_text pmb_metric_text(size_t id, const struct pmb_row *row);
/* A bit for each metric that gets a column in a table of these rows. */
unsigned pmb_metrics_shown(const struct pmb_row *rows, size_t count, bool tight);

/* The columns with which every table of figures starts. */
struct pmb_columns {
	void (*cell)(void *table, const char *title, bool number, const char *text);
	const struct pmb_rows *rows;
	const char *threads; /* the column's title, or NULL for none */
	unsigned metrics;
	bool has_timing; /* it has a column of its own, further on */
};

/* The same calls make the header and each row, so the two cannot disagree. */
void pmb_row_put_cells(const struct pmb_row *row, const struct pmb_columns *columns, void *table);

#endif
