/* The plots of one section. */
#include "arrange.h"

#include <math.h>
#include <string.h>

/* Nobody reads more, and a browser would labour over them. */
#define MOST_PANELS_IN_A_SECTION 12
#define MOST_PANELS_ON_A_PAGE 60
#define BAR_STYLE 5

static const struct {
	enum pmb_metric_id id;
	const char *title;
	enum pmb_unit unit;
} measures[] = {
	{ PMB_METRIC_P50, "p50 latency", PMB_UNIT_NS },
	{ PMB_METRIC_FIGURE, "Figure", PMB_UNIT_COUNT },
	{ PMB_METRIC_IOPS, "IOPS", PMB_UNIT_COUNT },
	{ PMB_METRIC_BANDWIDTH, "Bandwidth", PMB_UNIT_BANDWIDTH },
	{ PMB_METRIC_P99, "p99 latency", PMB_UNIT_NS },
};

struct line {
	struct pmb_group rows;
	const char *name;
	size_t style;
	/* The one point that the plots of percentiles, CPU and time show. */
	const struct pmb_row *sample;
	const char *sample_name;
};

/* A few lines, and the plots that they share. */
struct panel {
	struct pmb_arrangement arranged;
	struct pmb_axis x, y[PMB_COUNT(measures)]; /* the same throughout a section */
	bool one_job;				   /* then its name tells no lines apart */
	struct line lines[PMB_STYLES];
	size_t count;
};

#define SERIES(chart, ...)                                                                         \
	pmb_chart_add_series(chart, (struct pmb_chart_series){ __VA_ARGS__ }, page->arena)
#define POINT(chart, ...)                                                                          \
	pmb_chart_add_point(chart, (struct pmb_chart_point){ __VA_ARGS__ }, page->arena)

/* Unless the rows come from machines whose caches differ. */
static void mark_caches(struct pmb_axis *axis, struct pmb_group section)
{
	static const char *const names[] = { "L1", "L2", "L3" };

	for (size_t level = 0; level < PMB_COUNT(names); level++) {
		uint64_t bytes = section.rows[0]->result->machine.cache_bytes[level];

		PMB_EACH_ROW(row, section)
			if (row->result->machine.cache_bytes[level] != bytes)
				bytes = 0;
		axis->marks[level].label = names[level];
		axis->marks[level].value = (double)bytes;
	}
}

static void choose_axes(struct panel *panel)
{
	const struct pmb_dimension *dimension = panel->arranged.dimension;
	const struct pmb_group section = panel->arranged.section;

	for (size_t m = 0; m < PMB_COUNT(measures); m++) {
		const double widest = measures[m].unit == PMB_UNIT_BANDWIDTH ? 1000 : 30;
		struct pmb_axis *y = &panel->y[m];

		y->unit = measures[m].unit;
		PMB_EACH_ROW(row, section)
			pmb_axis_cover(y, pmb_metric_value(measures[m].id, row), 0);
		y->log = dimension && y->most > widest * y->least;
		PMB_EACH_ROW(row, section)
			pmb_axis_cover(y, pmb_metric_value(measures[m].id, row),
				       pmb_metric_margin(measures[m].id, row));
	}
	if (!dimension)
		return;
	panel->x = (struct pmb_axis){ dimension->title, dimension->unit, .log = true };
	PMB_EACH_ROW(row, section)
		pmb_axis_cover(&panel->x, pmb_arranged_x(&panel->arranged, row), 0);
	if (!strcmp(dimension->key, "size"))
		mark_caches(&panel->x, section);
}

static void plot_sweep(struct pmb_page *page, const struct panel *panel, size_t measure)
{
	const struct pmb_arrangement *arranged = &panel->arranged;
	const enum pmb_metric_id id = measures[measure].id;
	struct pmb_chart chart = { PMB_CHART_LINES, measures[measure].title, panel->x,
				   panel->y[measure] };

	for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++) {
		/* An engine without a queue is what the others have to beat, at every depth. */
		const bool reference = !strcmp(arranged->dimension->key, "iodepth") &&
				       line->rows.count == 1 &&
				       pmb_arranged_x(arranged, line->sample) == 1;

		SERIES(&chart, line->name, line->style, .reference = reference);
		PMB_EACH_ROW(row, line->rows)
			POINT(&chart, pmb_arranged_x(arranged, row), pmb_metric_value(id, row),
			      pmb_metric_margin(id, row));
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void plot_bars(struct pmb_page *page, const struct panel *panel, size_t measure)
{
	const enum pmb_metric_id id = measures[measure].id;
	struct pmb_chart chart = { PMB_CHART_BARS, measures[measure].title,
				   .y = panel->y[measure] };

	SERIES(&chart, .style = BAR_STYLE);
	for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++)
		POINT(&chart, 0, pmb_metric_value(id, line->sample),
		      pmb_metric_margin(id, line->sample), line->name);
	ADD(PMB_CHART, .chart = &chart);
}

/* Up to p99.99, and beyond it to those that percentile_list asked for. */
static void add_percentiles(struct pmb_page *page, struct pmb_chart *chart,
			    const struct pmb_row *row)
{
	static const double percents[] = { 50, 75, 90, 95, 99, 99.5, 99.9, 99.95, 99.99 };
	const struct pmb_entry *entry = row->entry;
	const struct pmb_latency *latency = &entry->latency[row->direction];

	if (!latency->bin_count) {
		for (size_t i = 0; i < latency->mark_count; i++)
			if (latency->marks[i].percent >= 50)
				POINT(chart, latency->marks[i].percent, latency->marks[i].ns);
		return;
	}
	for (size_t i = 0; i < PMB_COUNT(percents); i++)
		POINT(chart, percents[i], pmb_latency_percentile_ns(latency, percents[i]));
	for (size_t i = 0; i < entry->percentile_count; i++)
		if (entry->percentiles[i] > percents[PMB_COUNT(percents) - 1] + 1e-7)
			POINT(chart, entry->percentiles[i],
			      pmb_latency_percentile_ns(latency, entry->percentiles[i]));
}

static void plot_percentiles(struct pmb_page *page, const struct panel *panel)
{
	struct pmb_chart chart = { PMB_CHART_LINES,
				   "Latency by percentile",
				   { "percentile", PMB_UNIT_PERCENTILE },
				   { .unit = PMB_UNIT_NS, .log = true } };

	for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++) {
		SERIES(&chart, line->sample_name, line->style);
		add_percentiles(page, &chart, line->sample);
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void plot_cpu(struct pmb_page *page, const struct panel *panel)
{
	static const char *const names[] = { "user", "system" };
	struct pmb_chart chart = { PMB_CHART_BARS, "User and system time",
				   .y = { "100% is one core", PMB_UNIT_SHARE } };

	for (size_t part = 0; part < PMB_COUNT(names); part++) {
		SERIES(&chart, names[part], BAR_STYLE - part);
		for (size_t i = 0; i < panel->count; i++) {
			const struct pmb_entry *entry = panel->lines[i].sample->entry;
			const uint64_t ns[] = { entry->usage.user_ns, entry->usage.system_ns };

			POINT(&chart, .y = (double)ns[part] / (double)entry->total.runtime_ns,
			      .label = panel->lines[i].sample_name);
		}
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void plot_time(struct pmb_page *page, const struct panel *panel)
{
	struct pmb_chart chart = { PMB_CHART_LINES,
				   "Throughput over time",
				   { "time", PMB_UNIT_SECONDS },
				   { .unit = PMB_UNIT_BANDWIDTH } };
	bool moves = false;

	for (const struct line *line = panel->lines; line < panel->lines + panel->count; line++) {
		const struct pmb_entry *entry = line->sample->entry;
		const enum pmb_direction direction = line->sample->direction;
		double seconds = 0;

		SERIES(&chart, line->sample_name, line->style);
		for (size_t i = 0; i < entry->series_count; i++) {
			seconds += (double)entry->series[i].runtime_ns / 1e9;
			if (pmb_entry_slice_counts(entry, i, direction))
				POINT(&chart, seconds,
				      pmb_figures_bandwidth(&entry->series[i], direction));
		}
		if (entry->repeat_count > 1)
			chart.title = "Throughput over time, repeats end to end";
	}
	for (size_t i = 0; !page->arena->failed && i < chart.count; i++)
		moves |= chart.series[i].count > 1;
	if (moves)
		ADD(PMB_CHART, .chart = &chart);
}

static const char *name_of(struct pmb_page *page, const struct panel *panel,
			   const struct pmb_row *row)
{
	const struct pmb_arrangement *arranged = &panel->arranged;
	const struct pmb_dimension *dimension = arranged->dimension;
	const char *name = panel->one_job ? "" : row->entry->name;

	for (size_t i = 0; i < arranged->keys->count; i++) {
		const char *key = arranged->keys->texts[i];
		const bool on_axis = dimension && !strcmp(key, dimension->key);

		if (!on_axis && !pmb_text_among(key, arranged->facet_keys))
			name = pmb_row_add_option(row, name, key, page->arena);
	}
	if (!*name)
		name = row->entry->name;
	if (page->rows->overlaid && !(dimension && dimension->joins_files))
		name = SAY("%s: %s", row->result->label, name);
	return name;
}

static void choose_sample(struct pmb_page *page, const struct pmb_arrangement *arranged,
			  struct line *line)
{
	const struct pmb_dimension *dimension = arranged->dimension;
	double nearest = INFINITY;

	line->sample = line->rows.rows[0];
	line->sample_name = line->name;
	if (!dimension)
		return;
	PMB_EACH_ROW(row, line->rows) {
		const double x = pmb_arranged_x(arranged, row);

		if (x < 0 || fabs(log(x / dimension->typical)) >= nearest)
			continue;
		nearest = fabs(log(x / dimension->typical));
		line->sample = row;
		line->sample_name = SAY("%s %s=%s", line->name, dimension->key,
					pmb_unit_text(dimension->unit, x).text);
	}
}

/* Takes as many of the lines as there are styles, and returns how many rows those have. */
static size_t add_panel(struct pmb_page *page, struct panel *panel, const struct pmb_group *lines,
			size_t count)
{
	const struct pmb_arrangement *arranged = &panel->arranged;
	bool taken[PMB_STYLES] = { false };
	const char *facet = "";
	size_t rows = 0;

	for (panel->count = 0; panel->count < PMB_MIN(count, (size_t)PMB_STYLES); panel->count++) {
		struct line *line = &panel->lines[panel->count];

		line->rows = lines[panel->count];
		line->name = name_of(page, panel, line->rows.rows[0]);
		line->style = pmb_text_set_index(&page->lines, line->name) % PMB_STYLES;
		while (taken[line->style])
			line->style = (line->style + 1) % PMB_STYLES;
		taken[line->style] = true;
		choose_sample(page, arranged, line);
		rows += line->rows.count;
	}
	for (size_t i = 0; i < arranged->facet_key_count; i++)
		facet = pmb_row_add_option(lines->rows[0], facet, arranged->facet_keys[i],
					   page->arena);
	if (*facet)
		ADD(PMB_SUBHEADING, facet);
	ADD(PMB_GALLERY);
	for (size_t m = 0; m < PMB_COUNT(measures); m++) {
		if (measures[m].id == PMB_METRIC_P50 && !lines->rows[0]->entry->chase)
			continue;
		if (pmb_metrics[measures[m].id].of_commands !=
		    pmb_entry_is_command(lines->rows[0]->entry))
			continue;
		if (arranged->dimension)
			plot_sweep(page, panel, m);
		else
			plot_bars(page, panel, m);
	}
	plot_percentiles(page, panel);
	plot_cpu(page, panel);
	if (!pmb_entry_is_command(lines->rows[0]->entry))
		plot_time(page, panel);
	ADD(PMB_END);
	page->panel_count++;
	return rows;
}

void pmb_page_add_plots(struct pmb_page *page, struct pmb_group section,
			const struct pmb_text_set *keys)
{
	const size_t last = PMB_MIN(page->panel_count + MOST_PANELS_IN_A_SECTION,
				    (size_t)MOST_PANELS_ON_A_PAGE);
	struct panel panel = { .arranged = { section, keys, .arena = page->arena },
			       .one_job = true };
	struct pmb_groups facets;
	size_t shown = 0;

	PMB_EACH_ROW(row, section)
		panel.one_job &= !strcmp(row->entry->name, section.rows[0]->entry->name);
	pmb_arrange(&panel.arranged);
	choose_axes(&panel);
	facets = pmb_arranged_facets(&panel.arranged);
	for (size_t f = 0; f < facets.count; f++) {
		const struct pmb_groups lines =
			pmb_arranged_lines(&panel.arranged, facets.items[f]);

		for (size_t i = 0; i < lines.count && page->panel_count < last; i += PMB_STYLES)
			shown += add_panel(page, &panel, &lines.items[i], lines.count - i);
	}
	if (shown < section.count)
		ADD(PMB_SENTENCES,
		    SAY("To keep the page small, the plots show %zu of these %zu rows. The table "
			"has them all.",
			shown, section.count),
		    .name = "capped");
}
