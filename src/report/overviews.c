/* The charts that draw on several sections: latency under load, and maps of placement. */
#include "page.h"

#include <math.h>
#include <stdlib.h>

#define CPU_KEY "numa_cpu_nodes"
#define MOST_MAPS 24

static const char *const target_keys[] = { "filename", "directory", "memory_node" };

static bool is_loaded_chase(const struct pmb_row *row)
{
	return row->entry->chase && row->point->count > 1 &&
	       !isnan(pmb_metric_value(PMB_METRIC_P50, row)) && isfinite(pmb_row_load(row));
}

/* The swept values of the other jobs, or NULL. */
static const char *load_on(struct pmb_page *page, const struct pmb_row *chase)
{
	PMB_EACH_ROW(row, *chase->point) {
		const char *load = pmb_row_add_sweeps(row, "", NULL, page->arena);

		if (row != chase && *load)
			return load;
	}
	return NULL;
}

static void plot_load(struct pmb_page *page, const struct pmb_group *lines, size_t count,
		      enum pmb_metric_id id)
{
	struct pmb_chart chart = { PMB_CHART_LINES,
				   SAY("Loaded latency, %s", pmb_metrics[id].title),
				   { "total bandwidth", PMB_UNIT_BANDWIDTH },
				   { .unit = PMB_UNIT_NS } };

	for (size_t i = 0; i < count; i++) {
		const struct pmb_row *first = lines[i].rows[0];
		const char *name =
			pmb_row_add_sweeps(first, first->entry->name, pmb_load_keys, page->arena);

		if (page->rows->overlaid)
			name = SAY("%s: %s", first->result->label, name);
		pmb_chart_add_series(&chart, (struct pmb_chart_series){ name, i }, page->arena);
		PMB_EACH_ROW(row, lines[i]) {
			const struct pmb_chart_point point = { pmb_row_load(row),
							       pmb_metric_value(id, row),
							       pmb_metric_margin(id, row),
							       load_on(page, row) };

			pmb_chart_add_point(&chart, point, page->arena);
		}
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void add_loads(struct pmb_page *page)
{
	const struct pmb_likeness alike = { PMB_SAME_FILE | PMB_SAME_JOB | PMB_SAME_SWEEPS,
					    pmb_load_keys, .wants = is_loaded_chase };
	const struct pmb_groups lines = pmb_rows_group(page->rows->all, &alike, page->arena);

	if (!lines.count)
		return;
	for (size_t i = 0; i < lines.count; i++)
		pmb_rows_sort_by_load(lines.items[i]);
	ADD(PMB_HEADING, "Latency under load");
	ADD(PMB_GALLERY, .name = "loaded");
	for (size_t first = 0; first < lines.count; first += PMB_STYLES) {
		const size_t count = PMB_MIN(lines.count - first, (size_t)PMB_STYLES);

		plot_load(page, &lines.items[first], count, PMB_METRIC_P50);
		plot_load(page, &lines.items[first], count, PMB_METRIC_P99);
	}
	ADD(PMB_END);
	ADD(PMB_SENTENCES,
	    "The latency of dependent reads, against the bandwidth of all the jobs that ran "
	    "together.",
	    .tone = PMB_TONE_MINOR);
}

static const char *target_key_of(const struct pmb_row *row)
{
	for (size_t i = 0; i < PMB_COUNT(target_keys); i++)
		if (pmb_entry_sweeps(row->entry, target_keys[i]))
			return target_keys[i];
	return NULL;
}

static bool is_on_a_map(const struct pmb_row *row)
{
	return !row->entry->partial && pmb_entry_sweeps(row->entry, CPU_KEY) &&
	       target_key_of(row) && isfinite(pmb_metric_value(pmb_row_metric(row), row));
}

/* The best of a node's rows that used the same target as @column. */
static struct pmb_chart_point cell_of(struct pmb_page *page, struct pmb_group node,
				      const struct pmb_row *column, const char *key)
{
	struct pmb_chart_point cell = { .y = NAN, .label = pmb_entry_option(column->entry, key) };
	const struct pmb_row *best = NULL;

	PMB_EACH_ROW(row, node)
		if (pmb_entries_agree(row->entry, column->entry, key) &&
		    (!best || pmb_row_speed(row) > pmb_row_speed(best)))
			best = row;
	if (!best)
		return cell;
	cell.y = pmb_metric_value(pmb_row_metric(best), best);
	cell.margin = pmb_metric_margin(pmb_row_metric(best), best);
	cell.remark = SAY(" with %s", pmb_threads_text(best).text);
	return cell;
}

/* @free has the key of the nodes, and then that of the targets. */
static void add_map(struct pmb_page *page, struct pmb_group rows, const char *const *free)
{
	const struct pmb_groups nodes =
		pmb_rows_group(rows, &(struct pmb_likeness){ .keys = &free[0], 1 }, page->arena);
	const struct pmb_groups targets =
		pmb_rows_group(rows, &(struct pmb_likeness){ .keys = &free[1], 1 }, page->arena);
	const struct pmb_row *first = rows.rows[0];
	struct pmb_chart chart = {
		PMB_CHART_HEAT, "Best bandwidth", { free[1] }, { "CPU node", PMB_UNIT_BANDWIDTH }
	};

	if (pmb_row_metric(first) != PMB_METRIC_BANDWIDTH) {
		chart.title = SAY("%s latency", pmb_metrics[pmb_row_metric(first)].title);
		chart.y.unit = PMB_UNIT_NS;
	}
	chart.title = SAY("%s by %s: %s (%s)", chart.title, free[1], pmb_section_text(page, first),
			  first->entry->name);
	chart.title = pmb_in_file(page, pmb_row_add_sweeps(first, chart.title, free, page->arena),
				  first->result);
	for (size_t n = 0; n < nodes.count; n++) {
		const char *name = pmb_entry_option(nodes.items[n].rows[0]->entry, CPU_KEY);

		pmb_chart_add_series(&chart, (struct pmb_chart_series){ name }, page->arena);
		for (size_t t = 0; t < targets.count; t++)
			pmb_chart_add_point(
				&chart,
				cell_of(page, nodes.items[n], targets.items[t].rows[0], free[1]),
				page->arena);
	}
	ADD(PMB_CHART, .chart = &chart);
}

static void add_maps(struct pmb_page *page)
{
	const struct pmb_group rows =
		pmb_rows_group(page->rows->all, &(struct pmb_likeness){ .wants = is_on_a_map },
			       page->arena)
			.all;
	const char *note = "A cell is the best over the thread counts. Darker is more, from zero "
			   "to the largest value of its map.";
	size_t count = 0;

	if (!rows.count)
		return;
	ADD(PMB_HEADING, "Placement");
	ADD(PMB_GALLERY, .name = "matrix");
	for (size_t k = 0; k < PMB_COUNT(target_keys); k++) {
		const char *const free[] = { CPU_KEY, target_keys[k], "numjobs", NULL };
		const struct pmb_likeness alike = {
			PMB_SAME_FILE | PMB_SAME_SECTION | PMB_SAME_JOB | PMB_SAME_SWEEPS, free
		};
		const struct pmb_groups maps = pmb_rows_group(rows, &alike, page->arena);

		for (size_t i = 0; i < maps.count; i++)
			if (target_key_of(maps.items[i].rows[0]) == target_keys[k] &&
			    count++ < MOST_MAPS)
				add_map(page, maps.items[i], free);
	}
	ADD(PMB_END);
	if (count > MOST_MAPS)
		note = SAY("%s These are the first %d of %zu maps.", note, MOST_MAPS, count);
	ADD(PMB_SENTENCES, note, .tone = PMB_TONE_MINOR);
}

void pmb_page_add_overviews(struct pmb_page *page)
{
	add_loads(page);
	add_maps(page);
}
