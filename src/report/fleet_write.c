/* A fleet as a table, as JSON and as a page. */
#include "chart.h"
#include "fleet.h"
#include "formats.h"
#include "svg.h"

#include <math.h>
#include <stdlib.h>

/* More bars than this would not be one picture. */
#define MOST_BARS 100
#define MOST_REASONS_PRINTED 6

static struct pmb_text summary(const struct pmb_fleet *fleet)
{
	const size_t odd = fleet->outlier_count, unjudged = fleet->unjudged_count;
	struct pmb_text out = { "" };

	if (odd)
		out = pmb_format_text("%zu of the %zu results %s.", odd, fleet->count,
				      odd > 1 ? "are outliers" : "is an outlier");
	else if (!unjudged)
		out = pmb_format_text("None of the %zu results is an outlier.", fleet->count);
	if (unjudged)
		pmb_append(out.text, sizeof(out.text),
			   "%s%zu of the %zu results could not be judged.", odd ? " " : "",
			   unjudged, fleet->count);
	return out;
}

static const struct pmb_member *unjudged_at(const struct pmb_fleet *fleet, size_t index)
{
	return &fleet->members[fleet->outlier_count + index];
}

typedef void cell_writer(void *table, const char *title, bool right, const char *text);

static void put_cells(const struct pmb_fleet *fleet, const struct pmb_fleet_point *point,
		      cell_writer *cell, void *table)
{
	const struct pmb_metric *rate = &pmb_metrics[PMB_METRIC_BANDWIDTH];
	double median = point->medians[0], least = INFINITY, most = 0;
	double margin = fmax(-expm1(-point->margins[0]), fleet->threshold);

	for (size_t i = 0; i < fleet->count; i++) {
		double value = point->rows[i]
				       ? pmb_metric_value(PMB_METRIC_BANDWIDTH, point->rows[i])
				       : NAN;

		least = fmin(least, value);
		most = fmax(most, value);
	}
	cell(table, "point", false, point->title);
	cell(table, "results", true, pmb_format_text("%zu", point->count).text);
	cell(table, "lowest", true, rate->format(least).text);
	cell(table, "median", true, isnan(median) ? "too few" : rate->format(median).text);
	cell(table, "highest", true, rate->format(most).text);
	cell(table, "alarm at", true,
	     isnan(median) ? "-" : pmb_format_text("-%.0f%%", 100 * margin).text);
	cell(table, "median p99", true,
	     isnan(point->medians[1]) ? "-" : pmb_format_ns(point->medians[1]).text);
}

static void print_points(const struct pmb_fleet *fleet, struct pmb_grid *grid)
{
	for (size_t i = 0; i <= fleet->point_count; i++) {
		grid->header = !i;
		put_cells(fleet, &fleet->points[i ? i - 1 : 0], pmb_grid_cell, grid);
		pmb_grid_end_line(grid);
	}
}

static void print_reasons(const struct pmb_text_set *reasons, FILE *out)
{
	for (size_t i = 0; i < PMB_MIN(reasons->count, MOST_REASONS_PRINTED); i++)
		pmb_print_wrapped(out, "  - ", reasons->texts[i]);
	if (reasons->count > MOST_REASONS_PRINTED)
		fprintf(out, "  - and %zu more, which the JSON and the page list\n",
			reasons->count - MOST_REASONS_PRINTED);
}

int pmb_fleet_write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_fleet *fleet = subject;
	size_t widths[7] = { 0 };
	struct pmb_grid grid = { widths, .gap = 2 };

	(void)error;
	fprintf(out, "%s\n\n", summary(fleet).text);
	for (const struct pmb_member *m = fleet->members; m < fleet->members + fleet->outlier_count;
	     m++) {
		pmb_print_wrapped(out, "OUTLIER ", m->name);
		print_reasons(&m->reasons, out);
		for (size_t i = 0; i < m->differences.count; i++)
			pmb_print_wrapped(out,
					  "  Set-up, usual -> here: ", m->differences.texts[i]);
		fputs(m->differences.count ? "\n"
					   : "  Its set-up is the usual one, as far as the result "
					     "records it.\n\n",
		      out);
	}
	for (size_t i = 0; i < fleet->unjudged_count; i++) {
		pmb_print_wrapped(out, "NOT JUDGED ", unjudged_at(fleet, i)->name);
		print_reasons(&unjudged_at(fleet, i)->doubts, out);
		fputc('\n', out);
	}
	print_points(fleet, &grid);
	grid.out = out;
	print_points(fleet, &grid);
	return 0;
}

static void put_texts(struct pmb_json list, const struct pmb_text_set *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		pmb_json_text(list, NULL, texts->texts[i]);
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
	list = pmb_json_array(top, "points");
	for (size_t i = 0; i < fleet->point_count; i++) {
		struct pmb_json item = pmb_json_object(list, NULL);

		pmb_json_text(item, "point", fleet->points[i].title);
		pmb_json_count(item, "results", fleet->points[i].count);
		for (size_t m = 0; m < PMB_MEASURES; m++)
			pmb_json_real(pmb_json_object(item, pmb_measures[m].key), "median",
				      fleet->points[i].medians[m]);
	}
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}

int pmb_fleet_write_csv(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_rows *rows = &((const struct pmb_fleet *)subject)->rows;

	return pmb_format_write(pmb_format_find("csv", error), rows->results, rows->result_count,
				NULL, out, error);
}

static int by_share(const void *a, const void *b)
{
	const struct pmb_member *x = a, *y = b;

	return PMB_ORDER(fmax(x->share, 0), fmax(y->share, 0));
}

static int by_date(const void *a, const void *b)
{
	const struct pmb_result *x = ((const struct pmb_member *)a)->result,
				*y = ((const struct pmb_member *)b)->result;

	return x->timestamp_ms != y->timestamp_ms ? PMB_ORDER(x->timestamp_ms, y->timestamp_ms)
						  : PMB_ORDER(x, y);
}

static void plot_hosts(const struct pmb_fleet *fleet, struct pmb_member *members,
		       struct pmb_arena *arena, FILE *out)
{
	struct pmb_chart_series series = { .points = pmb_arena_array(arena, fleet->count,
								     sizeof(*series.points)),
					   .count = fleet->count };
	const struct pmb_chart chart = {
		"Each host's bandwidth, where it is furthest from the median",
		{ "hosts, from the slowest", PMB_UNIT_WHOLE },
		{ "share of the median", PMB_UNIT_SHARE },
		&series,
		1
	};

	qsort(members, fleet->count, sizeof(*members), by_share);
	for (size_t i = 0; series.points && i < fleet->count; i++)
		series.points[i] = (struct pmb_chart_point){
			(double)i + 1, members[i].share, 0,
			pmb_arena_printf(arena, "%s%s", members[i].reasons.count ? "OUTLIER " : "",
					 members[i].name)
		};
	if (series.points)
		(fleet->count > MOST_BARS ? pmb_chart_lines : pmb_chart_bars)(out, &chart);
}

static void plot_trend(const struct pmb_fleet *fleet, struct pmb_member *members,
		       struct pmb_arena *arena, FILE *out)
{
	struct pmb_chart_series *series =
		pmb_arena_array(arena, fleet->point_count, sizeof(*series));
	struct pmb_chart chart = { .y = { "share of the median", PMB_UNIT_SHARE },
				   .series = series };

	qsort(members, fleet->count, sizeof(*members), by_date);
	chart.x = (struct pmb_axis){ "runs, from the oldest", PMB_UNIT_WHOLE };
	chart.title = pmb_arena_printf(
		arena, "Bandwidth on %s, from %s to %s", members->result->machine.name,
		pmb_result_date(members->result, true).text,
		pmb_result_date(members[fleet->count - 1].result, true).text);
	for (size_t p = 0; series && p < fleet->point_count; p++) {
		const struct pmb_fleet_point *point = &fleet->points[p];
		struct pmb_chart_series *line = &series[chart.count++];

		*line = (struct pmb_chart_series){ point->title, p % PMB_STYLES,
						   pmb_arena_array(arena, point->count,
								   sizeof(*line->points)) };
		for (size_t i = 0; line->points && i < fleet->count; i++) {
			const struct pmb_row *row =
				point->rows[members[i].result - fleet->rows.results];

			if (row)
				line->points[line->count++] = (struct pmb_chart_point){
					(double)i + 1,
					pmb_metric_value(PMB_METRIC_BANDWIDTH, row) /
						point->medians[0],
					0, members[i].name
				};
		}
	}
	pmb_chart_lines(out, &chart);
}

static void put_title(void *out, const char *title, bool right, const char *text)
{
	(void)text;
	pmb_svg_wrap(out, right ? "<th class=\"n\">" : "<th>", title, "</th>");
}

static void put_value(void *out, const char *title, bool right, const char *text)
{
	(void)title;
	pmb_svg_wrap(out, right ? "<td class=\"n\">" : "<td>", text, "</td>");
}

static void list_members(const struct pmb_fleet *fleet, FILE *out)
{
	fputs("<h2>Each result, where it is furthest from the median</h2><table>\n"
	      "<tr><th>result</th><th class=\"n\">share of the median</th></tr>\n",
	      out);
	for (const struct pmb_member *m = fleet->members; m < fleet->members + fleet->count; m++) {
		pmb_svg_wrap(out, "<tr><td>", m->name, "</td>");
		put_value(out, NULL, true,
			  isnan(m->share) ? "-" : pmb_format_text("%.0f%%", 100 * m->share).text);
		fputs("</tr>\n", out);
	}
	fputs("</table>", out);
}

int pmb_fleet_write_html(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_fleet *fleet = subject;
	struct pmb_arena arena = { 0 };
	struct pmb_member *members =
		pmb_arena_duplicate(&arena, fleet->members, fleet->count * sizeof(*members));
	int status;

	fputs(pmb_html_head, out);
	pmb_svg_wrap(out, "<title>", summary(fleet).text, "</title></head><body>\n");
	pmb_svg_wrap(out, "<h1>", summary(fleet).text, "</h1>\n");
	for (const struct pmb_member *m = fleet->members; m < fleet->members + fleet->outlier_count;
	     m++) {
		pmb_svg_wrap(out, "<h2 class=\"alert\">", m->name, "</h2>\n");
		pmb_svg_list(out, "", m->reasons.texts, m->reasons.count);
		if (m->differences.count)
			fputs("<p>Its set-up differs (usual -&gt; here):</p>", out);
		pmb_svg_list(out, "", m->differences.texts, m->differences.count);
	}
	for (size_t i = 0; i < fleet->unjudged_count; i++) {
		const struct pmb_member *m = unjudged_at(fleet, i);

		pmb_svg_wrap(out, "<h2>Not judged: ", m->name, "</h2>\n");
		pmb_svg_list(out, "", m->doubts.texts, m->doubts.count);
	}
	fputs("<div class=\"why\"><div>", out);
	if (members)
		(fleet->history ? plot_trend : plot_hosts)(fleet, members, &arena, out);
	fputs("</div></div>\n<h2>Bandwidth at each point</h2><div class=\"wide\"><table>\n", out);
	for (size_t i = 0; i <= fleet->point_count; i++) {
		fputs("<tr>", out);
		put_cells(fleet, &fleet->points[i ? i - 1 : 0], i ? put_value : put_title, out);
		fputs("</tr>\n", out);
	}
	fputs("</table></div>\n", out);
	list_members(fleet, out);
	fputs("</body></html>\n", out);
	status = arena.failed ? pmb_fail_memory(error) : 0;
	pmb_arena_free(&arena);
	return status;
}
