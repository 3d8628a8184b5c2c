/* Renders results. It sees nothing but them. */
#ifndef PMBENCH_REPORT_H
#define PMBENCH_REPORT_H

#include "pmbench/check.h"
#include "pmbench/result.h"

struct pmb_rows;

struct pmb_format {
	const char *name;
	const char *extensions[2];
	void (*render)(struct pmb_rows *rows, FILE *out);
	void (*write_cases)(const struct pmb_cases *cases,
			    FILE *out); /* if it can show those alone */
	bool is_json;			/* which holds one result only */
	bool has_bins;
	bool is_terse;	   /* and so does that */
	const char *start; /* of a file with cases, as in struct pmb_file_rules */
	bool is_polled;	   /* another program reads the file all the time */
};

/* Overlays the results. @output is as in struct pmb_cases. The caller checks the stream for errors.
 */
int pmb_format_write(const struct pmb_format *format, const struct pmb_result *results,
		     size_t count, const char *output, FILE *out, struct pmb_error *error);
/* NULL past the last one. The first is the table. */
const struct pmb_format *pmb_format_at(size_t index);
const struct pmb_format *pmb_format_find(const char *name, struct pmb_error *error);
/* By extension; the table if none matches. */
const struct pmb_format *pmb_format_for_path(const char *path);

/* The verdict on the results' checks. It is in @arena, which fails if memory runs out. */
struct pmb_cases pmb_results_check(const struct pmb_result *results, size_t count,
				   struct pmb_arena *arena);
/* Whether an expect. holds, and @why. It is unknown for any other kind of check. */
enum pmb_answer pmb_entry_meets(const struct pmb_entry *entry, const struct pmb_check *check,
				struct pmb_error *why);
/* "2 of 5 checks did not pass" */
struct pmb_text pmb_cases_summary(const struct pmb_cases *cases);

/* What changed from results[0] to results[1], which must outlive it. */
struct pmb_comparison;

/* @threshold is a share: 0.05. Fails if no point matches. */
struct pmb_comparison *pmb_comparison_new(const struct pmb_result results[2], double threshold,
					  struct pmb_error *error);
void pmb_comparison_delete(struct pmb_comparison *comparison);
const struct pmb_cases *pmb_comparison_cases(const struct pmb_comparison *comparison);

typedef int pmb_writer(const void *subject, FILE *out, struct pmb_error *error);
pmb_writer pmb_comparison_write_table, pmb_comparison_write_json;

/* Three or more results, which must outlive it, each against their median. */
struct pmb_fleet;

struct pmb_fleet *pmb_fleet_new(const struct pmb_result *results, size_t count, double threshold,
				struct pmb_error *error);
void pmb_fleet_delete(struct pmb_fleet *fleet);
const struct pmb_cases *pmb_fleet_cases(const struct pmb_fleet *fleet);
pmb_writer pmb_fleet_write_table, pmb_fleet_write_json, pmb_fleet_write_html, pmb_fleet_write_csv;

#endif
