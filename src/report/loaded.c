/* The latency of dependent loads against the bandwidth of all that ran at the same time. */
#include "plots.h"
#include "svg.h"

#include <math.h>
#include <stdlib.h>

struct step {
	const struct pmb_row *chase;
	const char *load; /* the swept values of the other jobs */
	double bandwidth;
	size_t line;
};

struct curves {
	struct step *steps; /* by line and bandwidth */
	size_t count;
	struct pmb_text_set names;
};

/* Whether anything ran beside the chase, and all of it to its end. */
static bool add_up(struct step *step, const struct pmb_rows *rows, struct pmb_arena *arena)
{
	const struct pmb_row *chase = step->chase;
	bool loaded = false;

	for (const struct pmb_row *row = rows->rows; row < rows->rows + rows->count; row++) {
		if (row->result != chase->result || row->entry->point != chase->entry->point)
			continue;
		if (row->entry->partial)
			return false;
		step->bandwidth += pmb_metric_value(PMB_METRIC_BANDWIDTH, row);
		loaded |= row != chase;
		if (row != chase && !*step->load)
			step->load = pmb_row_swept_text(row, "", (const char *[]){ NULL }, arena);
	}
	return loaded && isfinite(step->bandwidth);
}

static int by_line(const void *a, const void *b)
{
	const struct step *x = a, *y = b;

	return x->line != y->line ? PMB_ORDER(x->line, y->line)
				  : PMB_ORDER(x->bandwidth, y->bandwidth);
}

static void find_steps(struct curves *curves, const struct pmb_rows *rows)
{
	/* These move along a line; any other swept option of the chase makes another line. */
	static const char *const load_keys[] = { "rate", "rate_iops", "thinktime", "numjobs",
						 NULL };
	struct pmb_arena *arena = curves->names.arena;

	curves->steps = pmb_arena_array(arena, rows->count, sizeof(*curves->steps));
	if (!curves->steps)
		return;
	for (const struct pmb_row *row = rows->rows; row < rows->rows + rows->count; row++) {
		struct step step = { .chase = row, .load = "" };
		const char *name = row->entry->name;

		if (!row->entry->chase || isnan(pmb_metric_value(PMB_METRIC_P50, row)) ||
		    !add_up(&step, rows, arena))
			continue;
		if (rows->overlaid)
			name = pmb_arena_printf(arena, "%s: %s", row->result->label, name);
		step.line = pmb_text_set_index(&curves->names,
					       pmb_row_swept_text(row, name, load_keys, arena));
		curves->steps[curves->count++] = step;
	}
	qsort(curves->steps, curves->count, sizeof(*curves->steps), by_line);
}

/* Draws as many lines as there are styles, from line @first on. */
static void plot(struct curves *curves, size_t first, enum pmb_metric_id id, FILE *out)
{
	struct pmb_chart_series series[PMB_STYLES] = { 0 };
	struct pmb_chart chart = {
		pmb_arena_printf(curves->names.arena, "Loaded latency, %s", pmb_metrics[id].title),
		{ .title = "total bandwidth", .unit = PMB_UNIT_BANDWIDTH },
		{ .unit = PMB_UNIT_NS },
		series,
		PMB_MIN(curves->names.count - first, (size_t)PMB_STYLES),
	};
	struct pmb_chart_point *points =
		pmb_arena_array(curves->names.arena, curves->count, sizeof(*points));

	for (size_t i = 0; points && i < curves->count; i++) {
		const struct step *step = &curves->steps[i];
		size_t style = step->line - first;

		if (step->line < first || style >= chart.count)
			continue;
		points[i] = (struct pmb_chart_point){ step->bandwidth,
						      pmb_metric_value(id, step->chase),
						      pmb_metric_margin(id, step->chase),
						      *step->load ? step->load : NULL };
		if (!series[style].count)
			series[style] = (struct pmb_chart_series){
				.name = curves->names.texts[step->line],
				.style = style,
				.points = &points[i],
			};
		series[style].count++;
	}
	pmb_chart_lines(out, &chart);
}

void pmb_loaded_write(struct pmb_rows *rows, FILE *out)
{
	struct curves curves = { .names = { &rows->arena } };

	find_steps(&curves, rows);
	if (!curves.count)
		return;
	fputs("<section id=\"loaded\"><h2>Latency under load</h2><div class=\"plots\">\n", out);
	for (size_t first = 0; first < curves.names.count; first += PMB_STYLES) {
		plot(&curves, first, PMB_METRIC_P50, out);
		plot(&curves, first, PMB_METRIC_P99, out);
	}
	fputs("</div><p class=\"note\">The latency of dependent reads, against the bandwidth of "
	      "all the jobs that ran together.</p></section>\n",
	      out);
}
