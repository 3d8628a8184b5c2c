/* Puts results and verdicts into words, and into every output format. */
#ifndef PMBENCH_REPORT_H
#define PMBENCH_REPORT_H

#include "pmbench/verdict.h"

struct pmb_format {
	const char *name;
	const char *extensions[2];
	void (*render)(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out);
	/* If it can show those alone. */
	void (*write_cases)(const struct pmb_cases *cases, FILE *out);
	bool is_json; /* which holds one result only */
	bool has_bins;
	bool is_terse;	   /* and so does that */
	const char *start; /* of a file with cases, as in struct pmb_file_rules */
	bool is_polled;	   /* another program reads the file all the time */
};

/* Overlays the results. @output is as in struct pmb_cases. The caller checks the stream. */
int pmb_format_write(const struct pmb_format *format, const struct pmb_result *results,
		     size_t count, const char *output, FILE *out, struct pmb_error *error);
/* NULL past the last one. The first is the table. */
const struct pmb_format *pmb_format_at(size_t index);
const struct pmb_format *pmb_format_find(const char *name, struct pmb_error *error);
/* The same with every warning. Only the table leaves any out. */
const struct pmb_format *pmb_format_verbose(const struct pmb_format *format);
/* By extension; the table if none matches. */
const struct pmb_format *pmb_format_for_path(const char *path);

/* "2 of 5 checks did not pass" */
struct pmb_text pmb_cases_summary(const struct pmb_cases *cases);

typedef int pmb_writer(const void *subject, FILE *out, struct pmb_error *error);
/* These take a struct pmb_comparison, and then a struct pmb_fleet. */
pmb_writer pmb_comparison_write_table, pmb_comparison_write_json;
pmb_writer pmb_fleet_write_table, pmb_fleet_write_json, pmb_fleet_write_html, pmb_fleet_write_csv;
/* And these a struct pmb_tear. */
pmb_writer pmb_tear_write_table, pmb_tear_write_json;
/* Unless it was @asked for by itself, a need for atomic sectors is an answer and no failure. */
void pmb_tear_add_case(const struct pmb_tear *tear, bool asked, struct pmb_cases *cases);

#endif
