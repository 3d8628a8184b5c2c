/* The parts of a report. Each is worded once, and render draws it in any form. */
#ifndef PMBENCH_REPORT_PAGE_H
#define PMBENCH_REPORT_PAGE_H

#include "pmbench/health.h"
#include "pmbench/ranking.h"
#include "pmbench/render.h"
#include "pmbench/report.h"

#define RATE(value) pmb_metrics[PMB_METRIC_BANDWIDTH].format(value).text
/* These two need a variable @page. */
#define SAY(...) pmb_arena_printf(page->arena, __VA_ARGS__)
#define ADD(...) PMB_ADD(&page->document, __VA_ARGS__)

struct pmb_warnings {
	struct pmb_warning items[PMB_MAX_WARNINGS];
	size_t count;
};

struct pmb_page {
	struct pmb_document document;
	struct pmb_arena *arena;
	const struct pmb_rows *rows;
	bool brief;		    /* it leaves out what a terminal's user knows already */
	bool verbose;		    /* it has every warning, as all forms but a terminal's do */
	bool advised;		    /* it opens with the choice of a mode */
	struct pmb_text_set hidden; /* the ids of the warnings that it has left out */
	bool illustrated;	    /* it has plots */
	struct pmb_warnings shared; /* those that every row has, in the same words */
	struct pmb_text_set lines;  /* their names, so that a mode keeps its colour down the page */
	size_t panel_count;
	struct pmb_curves curves;
};

/* page.c. @rows may be NULL. */
struct pmb_page pmb_page_new(enum pmb_markup form, FILE *out, const struct pmb_rows *rows,
			     struct pmb_arena *arena);

/* Each fails the rows' arena if memory runs out. */
typedef void pmb_rows_writer(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out);
pmb_rows_writer pmb_report_write_text, pmb_report_write_verbose, pmb_report_write_markdown,
	pmb_report_write_html, pmb_csv_write, pmb_prometheus_write;
void pmb_prometheus_write_cases(const struct pmb_cases *cases, FILE *out);
void pmb_junit_write_cases(const struct pmb_cases *cases, FILE *out);

/* Each of these adds nothing if no rows suit it. */
void pmb_page_add_checks(struct pmb_page *page, const struct pmb_cases *cases);
void pmb_page_add_breakdowns(struct pmb_page *page, const struct pmb_ways *ways);
void pmb_page_add_findings(struct pmb_page *page);
void pmb_page_add_yardsticks(struct pmb_page *page);
void pmb_page_add_health(struct pmb_page *page);
void pmb_page_add_names(struct pmb_page *page);
void pmb_page_add_shared_warnings(struct pmb_page *page);
void pmb_page_add_overviews(struct pmb_page *page);
void pmb_page_add_sections(struct pmb_page *page);
/* @keys are the swept options that vary in the section. */
void pmb_page_add_plots(struct pmb_page *page, struct pmb_group section,
			const struct pmb_text_set *keys);

/* health.c: adds the object "health" */
void pmb_health_put_json(struct pmb_curves curves, const struct pmb_result *result,
			 struct pmb_json parent);

/* tables.c */
struct pmb_warnings pmb_page_shared_warnings(struct pmb_page *page);

/* guarantee.c: what is left after a power cut, on the machine that the entry was measured on */
const char *pmb_guarantee_of(const struct pmb_entry *entry, struct pmb_arena *arena);

/* cases.c: 1 the first time that it sees @name, 2 the second, and so on */
unsigned pmb_copy_number(struct pmb_text_set *seen, const char *name);

/* words.c */

struct pmb_phrase {
	char text[2048];
};

/* With its unit, or "-". */
struct pmb_text pmb_metric_text(size_t id, const struct pmb_row *row);
/* "2 threads" */
struct pmb_text pmb_threads_text(const struct pmb_row *row);
/* ", each write durable, appending" */
struct pmb_text pmb_manner_text(struct pmb_manner manner);
/* "xfs on pmem0 (fsdax, DAX); Optane, persistent", with any word of emulation. */
struct pmb_phrase pmb_target_text(const struct pmb_row *row);
/* The title of the row's section. */
const char *pmb_section_text(struct pmb_page *page, const struct pmb_row *row);
/* "4 KiB random write, each write durable": all that tells one ranked work from another. */
const char *pmb_work_text(struct pmb_page *page, const struct pmb_row *row);
/* @text, and " in FILE" if there are several. */
const char *pmb_in_file(struct pmb_page *page, const char *text, const struct pmb_result *result);
struct pmb_phrase pmb_with_remedy(const struct pmb_page *page, const char *subject,
				  const char *cause, const char *remedy);

#endif
