/* The table of output formats. */
#include "advice.h"

#include <string.h>
#include <strings.h>

static const struct pmb_format formats[] = {
	{ "normal", { ".txt" }, pmb_report_write_text },
	{ "json", { ".json" }, .is_json = true },
	{ "json+", { ".json+" }, .is_json = true, .has_bins = true },
	{ "csv", { ".csv" }, pmb_csv_write },
	{ "markdown", { ".md", ".markdown" }, pmb_report_write_markdown },
	{ "html", { ".html", ".htm" }, pmb_report_write_html },
	{ "junit",
	  { ".xml" },
	  NULL,
	  pmb_junit_write_cases,
	  .start = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"*\" "
		   "failures=\"*\" errors=\"*\">\n<testsuite name=\"pmbench " },
	{ "prometheus",
	  { ".prom" },
	  pmb_prometheus_write,
	  pmb_prometheus_write_cases,
	  .start = "# HELP pmbench_",
	  .is_polled = true },
	{ "terse", { ".terse" }, .is_terse = true },
};

struct conclusions {
	const struct pmb_cases *cases;
	const struct pmb_result *result;
	struct pmb_curves curves;
	const struct pmb_recommendation *advice;
};

static void put_conclusions(const void *subject, struct pmb_json own)
{
	const struct conclusions *conclusions = subject;

	if (conclusions->cases)
		pmb_cases_put_json(conclusions->cases, own);
	pmb_advice_put_json(conclusions->advice, &conclusions->result->tear, own);
	if (conclusions->curves.count || conclusions->result->audit.made)
		pmb_health_put_json(conclusions->curves, conclusions->result, own);
}

/* So that a long sweep in one mode needs no rows, which take memory. */
static bool needs_rows(const struct pmb_result *result)
{
	for (const struct pmb_entry *entry = result->entries;
	     entry < result->entries + result->entry_count; entry++)
		if (entry->mode != result->entries->mode || entry->chase ||
		    pmb_entry_is_rated(entry))
			return true;
	return result->audit.made;
}

/* The figures are worth saving even if there is no memory left to judge them. */
static int write_json(struct pmb_result result, bool bins, FILE *out, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_cases cases = pmb_results_check(&result, 1, &arena);
	struct conclusions conclusions = { arena.failed ? NULL : &cases, &result };
	struct pmb_recommendation advice;
	int status;

	if (needs_rows(&result)) {
		const struct pmb_rows rows = pmb_rows_make(&result, 1, &arena);

		if (pmb_recommend(&advice, &rows))
			conclusions.advice = &advice;
		conclusions.curves = pmb_curves_find(&rows);
	}
	result.put_conclusions = put_conclusions;
	result.conclusions = &conclusions;
	status = pmb_result_write_json(&result, bins, out, error);
	pmb_arena_free(&arena);
	return status;
}

int pmb_format_write(const struct pmb_format *format, const struct pmb_result *results,
		     size_t count, const char *output, FILE *out, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_cases cases = { "run", &arena };
	struct pmb_rows rows;
	int status;

	if (format->is_json)
		return write_json(*results, format->has_bins, out, error);
	if (format->is_terse) {
		pmb_result_write_terse(results, out);
		return 0;
	}
	rows = pmb_rows_make(results, count, &arena);
	if (format->write_cases || pmb_results_have_checks(results, count))
		cases = pmb_rows_check(&rows);
	for (size_t i = 0; format->write_cases && i < count; i++)
		if (results[i].tear.verdict)
			pmb_tear_add_case(&results[i].tear, false, &cases);
	cases.output = output;
	if (!arena.failed && format->render)
		format->render(&rows, &cases, out);
	else if (!arena.failed && format->write_cases)
		format->write_cases(&cases, out);
	status = arena.failed ? pmb_fail_memory(error) : 0;
	pmb_arena_free(&arena);
	return status;
}

const struct pmb_format *pmb_format_verbose(const struct pmb_format *format)
{
	static const struct pmb_format table = { "normal", { NULL }, pmb_report_write_verbose };

	return format == formats ? &table : format;
}

const struct pmb_format *pmb_format_at(size_t index)
{
	return index < PMB_COUNT(formats) ? &formats[index] : NULL;
}

const struct pmb_format *pmb_format_find(const char *name, struct pmb_error *error)
{
	for (size_t i = 0; i < PMB_COUNT(formats); i++)
		if (!strcasecmp(name, formats[i].name))
			return &formats[i];
	pmb_error_set(error, 0, "choose one of", "there is no output format '%s'", name);
	for (size_t i = 0; i < PMB_COUNT(formats); i++)
		pmb_append(error->remedy, sizeof(error->remedy), "%s %s", i ? "," : "",
			   formats[i].name);
	return NULL;
}

const struct pmb_format *pmb_format_for_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < PMB_COUNT(formats); i++)
		for (size_t e = 0; e < PMB_COUNT(formats[i].extensions); e++)
			if (formats[i].extensions[e] && !strcasecmp(dot, formats[i].extensions[e]))
				return &formats[i];
	return formats;
}
