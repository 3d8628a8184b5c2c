/* Many results against their median, as a document and as JSON. */
#include "page.h"

#include <math.h>
#include <stdlib.h>

/* More bars than this would not be one picture. */
#define MOST_BARS 100
#define MOST_BRIEF_REASONS 6

static const char *rate_title(const struct pmb_fleet *fleet)
{
	return pmb_entry_is_command(fleet->matches.items->first->entry) ? "The figure"
									: "Bandwidth";
}

static const char *outliers_of(struct pmb_page *page, const struct pmb_fleet *fleet)
{
	const size_t odd = fleet->outlier_count, unjudged = fleet->unjudged_count;
	const char *outliers = SAY("%zu of the %zu results %s.", odd, fleet->count,
				   odd > 1 ? "are outliers" : "is an outlier");
	const char *doubts =
		SAY("%zu of the %zu results could not be judged.", unjudged, fleet->count);

	if (odd && unjudged)
		return SAY("%s %s", outliers, doubts);
	if (odd)
		return outliers;
	if (unjudged)
		return doubts;
	return SAY("None of the %zu results is an outlier.", fleet->count);
}

static const char *summary_of(struct pmb_page *page, const struct pmb_fleet *fleet)
{
	bool clear = false;

	for (size_t i = 0; i < fleet->declines.count; i++)
		clear |= fleet->declines.items[i].clear;
	if (!fleet->declines.count)
		return outliers_of(page, fleet);
	return SAY("This host %s. %s", clear ? "has become slower" : "may have become slower",
		   outliers_of(page, fleet));
}

static void add_declines(struct pmb_page *page, const struct pmb_fleet *fleet)
{
	for (size_t i = 0; i < fleet->declines.count; i++) {
		const struct pmb_decline *decline = &fleet->declines.items[i];

		ADD(PMB_ITEM,
		    SAY("%s: %s", pmb_decline_subject(decline), pmb_decline_text(fleet, decline)),
		    decline->clear ? "DECLINE" : "NOT JUDGED", "declines");
	}
}

static void add_reasons(struct pmb_page *page, const struct pmb_text_set *reasons)
{
	const size_t shown =
		page->brief ? PMB_MIN(reasons->count, MOST_BRIEF_REASONS) : reasons->count;

	for (size_t i = 0; i < shown; i++)
		ADD(PMB_ITEM, reasons->texts[i]);
	if (shown < reasons->count)
		ADD(PMB_ITEM,
		    SAY("and %zu more, which the JSON and the page list", reasons->count - shown));
}

static void add_member(struct pmb_page *page, const struct pmb_member *member)
{
	if (!member->reasons.count) {
		ADD(PMB_HEADING, SAY("NOT JUDGED %s", member->name));
		add_reasons(page, &member->doubts);
		return;
	}
	ADD(PMB_HEADING, SAY("OUTLIER %s", member->name), .tone = PMB_TONE_ALARM);
	add_reasons(page, &member->reasons);
	if (member->differences.count)
		ADD(PMB_SENTENCES, "Its set-up differs (usual -> here):");
	else
		ADD(PMB_SENTENCES, "Its set-up is the usual one, as far as the result records it.");
	pmb_document_add_each(&page->document, &member->differences,
			      (struct pmb_block){ PMB_ITEM });
}

static struct pmb_text format_percent(double share)
{
	return pmb_format_text("%.0f%%", 100 * share);
}

static void add_number(struct pmb_cells *line, const char *title, struct pmb_text (*format)(double),
		       double value)
{
	pmb_cells_add(line, PMB_CELL_NUMBER, title, isnan(value) ? "-" : format(value).text);
}

static void fill_point(struct pmb_cells *line, const void *subject, size_t index)
{
	const struct pmb_fleet *fleet = subject;
	const struct pmb_match *match = &fleet->matches.items[index];
	const struct pmb_metric *rate =
		&pmb_metrics[pmb_measure_of(PMB_MEASURE_RATE, match->first)->metric];
	const double median = match->medians[PMB_MEASURE_RATE];
	double least = INFINITY, most = 0, alarm = NAN;

	for (size_t i = 0; i < fleet->count; i++) {
		if (!match->rows[i])
			continue;
		least = fmin(least, rate->value(match->rows[i]));
		most = fmax(most, rate->value(match->rows[i]));
	}
	if (!isnan(median))
		alarm = fmin(expm1(-match->margins[PMB_MEASURE_RATE]), -fleet->threshold);
	pmb_cells_add(line, PMB_CELL_WORDS, "point", match->title);
	pmb_cells_add(line, PMB_CELL_NUMBER, "results", pmb_format_text("%zu", match->count).text);
	add_number(line, "lowest", rate->format, least);
	pmb_cells_add(line, PMB_CELL_NUMBER, "median",
		      isnan(median) ? "too few" : rate->format(median).text);
	add_number(line, "highest", rate->format, most);
	add_number(line, "alarm at", format_percent, alarm);
	add_number(line, "median p99", pmb_format_ns, match->medians[PMB_MEASURE_TAIL]);
}

static void fill_member(struct pmb_cells *line, const void *members, size_t index)
{
	const struct pmb_member *member = (const struct pmb_member *)members + index;

	pmb_cells_add(line, PMB_CELL_WORDS, "result", member->name);
	add_number(line, "share of the median", format_percent, member->share);
}

static int by_share(const void *a, const void *b)
{
	const struct pmb_member *x = a, *y = b;

	return PMB_ORDER(fmax(x->share, 0), fmax(y->share, 0));
}

static void plot_hosts(struct pmb_page *page, const struct pmb_fleet *fleet,
		       struct pmb_member *members, struct pmb_chart *chart)
{
	chart->title =
		SAY("%s of each host, where it is furthest from the median", rate_title(fleet));
	chart->x.title = "hosts, from the slowest";
	if (fleet->count <= MOST_BARS)
		chart->kind = PMB_CHART_BARS;
	qsort(members, fleet->count, sizeof(*members), by_share);
	pmb_chart_add_series(chart, (struct pmb_chart_series){ 0 }, page->arena);
	for (size_t i = 0; i < fleet->count; i++) {
		struct pmb_chart_point point = { (double)i + 1, members[i].share, 0,
						 members[i].name };

		if (members[i].reasons.count)
			point.label = SAY("OUTLIER %s", point.label);
		pmb_chart_add_point(chart, point, page->arena);
	}
}

static void plot_trend(struct pmb_page *page, const struct pmb_fleet *fleet,
		       struct pmb_chart *chart)
{
	const struct pmb_result *results = fleet->rows.results;
	const size_t *places = pmb_results_by_date(&fleet->rows);

	if (!places)
		return;
	chart->x.title = "runs, from the oldest";
	chart->title = SAY("%s on %s, from %s to %s", rate_title(fleet), results->machine.name,
			   pmb_result_date(&results[places[0]], true).text,
			   pmb_result_date(&results[places[fleet->count - 1]], true).text);
	for (size_t m = 0; m < fleet->matches.count; m++) {
		const struct pmb_match *match = &fleet->matches.items[m];

		pmb_chart_add_series(chart, (struct pmb_chart_series){ match->title, m },
				     page->arena);
		for (size_t i = 0; i < fleet->count; i++) {
			const struct pmb_row *row = match->rows[places[i]];
			struct pmb_chart_point point = { (double)i + 1,
							 .label = results[places[i]].label };

			if (!row)
				continue;
			point.y = pmb_metric_value(pmb_measure_of(PMB_MEASURE_RATE, row)->metric,
						   row) /
				  match->medians[PMB_MEASURE_RATE];
			pmb_chart_add_point(chart, point, page->arena);
		}
	}
}

static void add_plot(struct pmb_page *page, const struct pmb_fleet *fleet)
{
	struct pmb_member *members =
		pmb_arena_duplicate(page->arena, fleet->members, fleet->count * sizeof(*members));
	struct pmb_chart chart = { .x = { .unit = PMB_UNIT_WHOLE },
				   { "share of the median", PMB_UNIT_SHARE } };

	if (!members)
		return;
	if (fleet->history)
		plot_trend(page, fleet, &chart);
	else
		plot_hosts(page, fleet, members, &chart);
	ADD(PMB_COLUMNS);
	ADD(PMB_PANEL);
	ADD(PMB_CHART, .chart = &chart);
	ADD(PMB_END);
	ADD(PMB_END);
}

static int write_fleet(enum pmb_markup form, const struct pmb_fleet *fleet, FILE *out,
		       struct pmb_error *error)
{
	struct pmb_page whole = pmb_page_new(form, out, &fleet->rows, fleet->rows.arena),
			*page = &whole;

	ADD(PMB_TITLE, summary_of(page, fleet));
	if (!fleet->history)
		ADD(PMB_SENTENCES,
		    "They are not all from one host, so no decline over time was looked for.",
		    .tone = PMB_TONE_MINOR);
	add_declines(page, fleet);
	for (size_t i = 0; i < fleet->outlier_count + fleet->unjudged_count; i++)
		add_member(page, &fleet->members[i]);
	if (page->illustrated)
		add_plot(page, fleet);
	ADD(PMB_HEADING, SAY("%s at each point", rate_title(fleet)));
	ADD(PMB_TABLE, .table = &(struct pmb_table){ fill_point, fleet, fleet->matches.count });
	if (!page->brief) {
		ADD(PMB_HEADING, "Each result, where it is furthest from the median");
		ADD(PMB_TABLE,
		    .table = &(struct pmb_table){ fill_member, fleet->members, fleet->count });
	}
	pmb_document_end(&page->document);
	return page->arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_fleet_write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	return write_fleet(PMB_AS_TEXT, subject, out, error);
}

int pmb_fleet_write_html(const void *subject, FILE *out, struct pmb_error *error)
{
	return write_fleet(PMB_AS_HTML, subject, out, error);
}

int pmb_fleet_write_csv(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_fleet *fleet = subject;

	pmb_csv_write(&fleet->rows, &fleet->cases, out);
	return fleet->rows.arena->failed ? pmb_fail_memory(error) : 0;
}

static void put_texts(struct pmb_json list, const struct pmb_text_set *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		pmb_json_text(list, NULL, texts->texts[i]);
}

static void put_decline(struct pmb_json item, const struct pmb_decline *decline)
{
	pmb_json_text(item, "point", decline->match ? decline->match->title : NULL);
	pmb_json_text(item, "measure", decline->measure->key);
	pmb_json_text(item, "step", decline->step ? decline->step->label : NULL);
	pmb_json_real(item, "change", decline->share);
	pmb_json_real(item, "drift", decline->drift);
	pmb_json_text(item, "verdict", decline->clear ? "regression" : "unjudged");
}

int pmb_fleet_write_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_fleet *fleet = subject;
	bool failed;
	struct pmb_json top = pmb_json_new(&failed), list;

	pmb_json_real(top, "threshold", fleet->threshold);
	pmb_json_count(top, "outliers", fleet->outlier_count);
	list = pmb_json_array(top, "results");
	for (const struct pmb_member *m = fleet->members; m < fleet->members + fleet->count; m++) {
		struct pmb_json item = pmb_json_object(list, NULL);

		pmb_json_text(item, "file", m->result->label);
		pmb_json_text(item, "host", m->result->machine.name);
		pmb_json_flag(item, "outlier", m->reasons.count);
		pmb_json_real(item, "share_of_median", m->share);
		put_texts(pmb_json_array(item, "reasons"), &m->reasons);
		put_texts(pmb_json_array(item, "unjudged"), &m->doubts);
		put_texts(pmb_json_array(item, "differences"), &m->differences);
	}
	list = pmb_json_array(top, "declines");
	for (size_t i = 0; i < fleet->declines.count; i++)
		put_decline(pmb_json_object(list, NULL), &fleet->declines.items[i]);
	list = pmb_json_array(top, "points");
	for (size_t i = 0; i < fleet->matches.count; i++) {
		struct pmb_json item = pmb_json_object(list, NULL);

		pmb_json_text(item, "point", fleet->matches.items[i].title);
		pmb_json_count(item, "results", fleet->matches.items[i].count);
		for (size_t m = 0; m < PMB_MEASURES; m++)
			pmb_json_real(
				pmb_json_object(
					item,
					pmb_measure_of(m, fleet->matches.items[i].first)->key),
				"median", fleet->matches.items[i].medians[m]);
	}
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}
