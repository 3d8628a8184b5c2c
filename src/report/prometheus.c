/* Prometheus's text format, for node_exporter's textfile collector. Figures are in base units. */
#include "page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put_label(FILE *out, const char *key, const char *value)
{
	fprintf(out, "%s=", key);
	pmb_put_quoted(out, value);
}

static void put_head(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP pmbench_%s %s\n# TYPE pmbench_%s gauge\n", name, help, name);
}

static void put_sample(FILE *out, const char *name, const char *labels, const char *key,
		       const char *text, double value)
{
	if (!isfinite(value))
		return;
	/* Each of @labels ends with a comma. */
	fprintf(out, "pmbench_%s{%.*s", name, (int)strlen(labels) - (*labels && !key), labels);
	if (key)
		put_label(out, key, text);
	fprintf(out, "} %.15g\n", value);
}

/*
 * @pairs has keys and values up to a NULL key. The collector drops a file in which two samples
 * have the same labels, so a further one tells those apart. It also drops a sample that another
 * file has, so every list of labels starts with the output's name.
 */
static const char *make_labels(const char *const *pairs, struct pmb_text_set *seen)
{
	char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);
	const char *labels;
	unsigned copy;

	for (; out && *pairs; pairs += 2)
		if (pairs[1] && *pairs[1]) {
			put_label(out, pairs[0], pairs[1]);
			fputc(',', out);
		}
	seen->arena->failed |= !out || fclose(out);
	labels = pmb_arena_printf(seen->arena, "%s", text ? text : "");
	free(text);
	copy = pmb_copy_number(seen, labels);
	return copy > 1 ? pmb_arena_printf(seen->arena, "%scopy=\"%u\",", labels, copy) : labels;
}

#define LABELS(seen, ...) make_labels((const char *const[]){ __VA_ARGS__, NULL }, seen)

void pmb_prometheus_write_cases(const struct pmb_cases *cases, FILE *out)
{
	struct pmb_text_set seen = { cases->arena };

	put_head(out, "check_passed",
		 "1 if the check passed; 0 if it failed or could not be made.");
	for (const struct pmb_case *c = cases->items; c && c < cases->items + cases->count; c++)
		if (c->outcome != PMB_SKIPPED)
			put_sample(out, "check_passed",
				   LABELS(&seen, "output", cases->output, "command", cases->command,
					  "subject", c->subject, "check", c->name),
				   NULL, NULL, c->outcome == PMB_PASSED);
}

static void put_metric(FILE *out, const struct pmb_rows *rows, const char **labels,
		       const char *name, size_t id, double percent)
{
	const double unit = pmb_metrics[id].format == pmb_format_ns ? 1e9 : 1;

	/* A rate from a part of a run would pass for that of the whole. */
	for (size_t i = 0; i < rows->all.count; i++)
		if (!rows->all.rows[i]->entry->partial)
			put_sample(out, name, labels[i], percent > 0 ? "percentile" : NULL,
				   pmb_format_text("%g", percent).text,
				   pmb_metric_value(id, rows->all.rows[i]) / unit);
}

static void put_figures(FILE *out, const struct pmb_rows *rows, const char **labels)
{
	put_head(out, "operations_per_second", "IOPS, as the mean of the repeats.");
	put_metric(out, rows, labels, "operations_per_second", PMB_METRIC_IOPS, 0);
	put_head(out, "bandwidth_bytes_per_second", "Bandwidth, as the mean of the repeats.");
	put_metric(out, rows, labels, "bandwidth_bytes_per_second", PMB_METRIC_BANDWIDTH, 0);
	put_head(out, "latency_seconds", "A percentile of the latency of the timed operations.");
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (pmb_metrics[id].percent > 0)
			put_metric(out, rows, labels, "latency_seconds", id,
				   pmb_metrics[id].percent);
	put_head(out, "sync_latency_seconds", "A percentile of the syncs by themselves.");
	put_metric(out, rows, labels, "sync_latency_seconds", PMB_METRIC_SYNC, 99);
	put_head(out, "commit_latency_seconds", "That of a sync with its writes.");
	put_metric(out, rows, labels, "commit_latency_seconds", PMB_METRIC_COMMIT_P50, 50);
	put_metric(out, rows, labels, "commit_latency_seconds", PMB_METRIC_COMMIT_P99, 99);
	put_head(out, "trace_seconds", "The time that a replay took over its whole trace.");
	put_metric(out, rows, labels, "trace_seconds", PMB_METRIC_TRACE, 0);
	put_head(out, "figure", "A command's own figure, as the mean of the repeats.");
	put_metric(out, rows, labels, "figure", PMB_METRIC_FIGURE, 0);
	put_head(out, "warning", "1 for each reason not to believe the figures with these labels.");
	for (size_t i = 0; i < rows->all.count; i++) {
		struct pmb_warning warnings[PMB_MAX_WARNINGS];
		size_t count =
			pmb_entry_warnings(rows->all.rows[i]->entry, PMB_TOP_PERCENT, warnings);

		for (size_t w = 0; w < count; w++)
			put_sample(out, "warning", labels[i], "id", warnings[w].id, 1);
	}
}

static void put_health(FILE *out, const struct pmb_rows *rows, const char *output)
{
	static const char *const kinds[] = PMB_NAMES(PMB_CURVE_KINDS);
	static const char *const names[] = { "plateau_bytes_per_second", "idle_latency_seconds",
					     "knee_bytes_per_second" };
	static const char *const helps[] = { "The best bandwidth over the numbers of threads.",
					     "The mean latency of one thread's reads.",
					     "The load at which that latency has risen by half." };
	const struct pmb_curves curves = pmb_curves_find(rows);

	for (size_t i = 0; curves.count && i < PMB_COUNT(names); i++) {
		struct pmb_text_set seen = { rows->arena };

		put_head(out, names[i], helps[i]);
		PMB_EACH_CURVE(curve, curves)
		{
			const bool latency = curve->kind == PMB_CURVE_LATENCY;
			const double values[] = { latency ? NAN : curve->value,
						  latency ? curve->value / 1e9 : NAN, curve->knee };

			if (curve->best->result->audit.made)
				put_sample(
					out, names[i],
					LABELS(&seen, "output", output, "file",
					       rows->overlaid ? curve->best->result->label : NULL,
					       "sweep",
					       pmb_row_add_sweeps(curve->best, "", pmb_load_keys,
								  rows->arena),
					       "curve", kinds[curve->kind]),
					NULL, NULL, values[i]);
		}
	}
}

void pmb_prometheus_write(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out)
{
	const char **labels =
		pmb_arena_array(rows->arena, rows->all.count + rows->result_count, sizeof(*labels));
	const struct pmb_result *results = rows->results;
	struct pmb_text_set seen = { rows->arena };

	if (!labels)
		return;
	for (size_t i = 0; i < rows->all.count; i++) {
		const struct pmb_row *row = rows->all.rows[i];

		labels[i] = LABELS(&seen, "output", cases->output, "file",
				   rows->overlaid ? row->result->label : NULL, "section",
				   row->entry->name, "sweep",
				   pmb_row_add_sweeps(row, "", NULL, rows->arena), "direction",
				   pmb_direction_names[row->direction]);
	}
	put_figures(out, rows, labels);
	put_health(out, rows, cases->output);
	labels += rows->all.count;
	for (size_t i = 0; i < rows->result_count; i++)
		labels[i] =
			LABELS(&seen, "output", cases->output, "file",
			       rows->overlaid ? results[i].label : NULL, "title", results[i].title);
	put_head(out, "run_complete", "1 if the run came to its end.");
	for (size_t i = 0; i < rows->result_count; i++)
		put_sample(out, "run_complete", labels[i], NULL, NULL, results[i].complete);
	put_head(out, "run_timestamp_seconds", "When the run began.");
	for (size_t i = 0; i < rows->result_count; i++)
		put_sample(out, "run_timestamp_seconds", labels[i], NULL, NULL,
			   (double)results[i].timestamp_ms / 1000);
	pmb_prometheus_write_cases(cases, out);
}
