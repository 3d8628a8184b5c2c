/* The figures of a row. Every renderer takes them from this one table. */
#include "rows.h"

#include <math.h>

static struct pmb_sample sample_of(const struct pmb_row *row, enum pmb_repeat_figure figure)
{
	return pmb_entry_sample(row->entry, row->direction, figure, false);
}

static double margin_of(const struct pmb_row *row, enum pmb_repeat_figure figure)
{
	struct pmb_sample sample = sample_of(row, figure);

	return pmb_sample_margin(&sample);
}

static double iops(const struct pmb_row *row)
{
	return row->entry->repeat_count > 1 ? sample_of(row, PMB_REPEAT_IOPS).mean
					    : pmb_figures_iops(&row->entry->total, row->direction);
}

static double bandwidth(const struct pmb_row *row)
{
	return row->entry->repeat_count > 1
		       ? sample_of(row, PMB_REPEAT_BANDWIDTH).mean
		       : pmb_figures_bandwidth(&row->entry->total, row->direction);
}

static double iops_margin(const struct pmb_row *row)
{
	return margin_of(row, PMB_REPEAT_IOPS);
}

static double bandwidth_margin(const struct pmb_row *row)
{
	return margin_of(row, PMB_REPEAT_BANDWIDTH);
}

static double p50_margin(const struct pmb_row *row)
{
	return margin_of(row, PMB_REPEAT_P50);
}

static double p99_margin(const struct pmb_row *row)
{
	return margin_of(row, PMB_REPEAT_P99);
}

static double relative_margin(const struct pmb_row *row)
{
	return iops_margin(row) / iops(row);
}

static double p50(const struct pmb_row *row)
{
	return pmb_latency_percentile_ns(&row->entry->latency[row->direction], 50);
}

static double p99(const struct pmb_row *row)
{
	return pmb_latency_percentile_ns(&row->entry->latency[row->direction], 99);
}

static double p999(const struct pmb_row *row)
{
	return pmb_latency_percentile_ns(&row->entry->latency[row->direction], 99.9);
}

/* From when each operation was due under a rate, so that a stall counts against all it delays. */
static double p99_due(const struct pmb_row *row)
{
	return pmb_latency_percentile_ns(&row->entry->intended[row->direction], 99);
}

static double tool(const struct pmb_row *row)
{
	const char *unit;

	return pmb_entry_tool_rate(row->entry, false, &unit);
}

static double durable(const struct pmb_row *row)
{
	const char *unit;

	return pmb_entry_tool_rate(row->entry, true, &unit);
}

/* In cores: 2 is two of them kept busy. */
static double cpu(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (!entry->total.runtime_ns || !entry->usage.thread_ns)
		return NAN;
	return (double)(entry->usage.user_ns + entry->usage.system_ns) /
	       (double)entry->total.runtime_ns;
}

static double of_best(const struct pmb_row *row)
{
	return row->alone || row->best_bandwidth <= 0 ? NAN : bandwidth(row) / row->best_bandwidth;
}

static struct pmb_text format_bandwidth(double bytes)
{
	return pmb_format_text("%s/s", pmb_format_bytes(bytes).text);
}

static struct pmb_text format_whole(double value)
{
	return pmb_format_text("%.*f", value < 100 ? 2 : 0, value);
}

static struct pmb_text format_percent(double share)
{
	return pmb_format_text("%.0f%%", 100 * share);
}

static struct pmb_text format_margin(double share)
{
	return pmb_format_text("%.*f%%", share < 0.0995, 100 * share);
}

static struct pmb_text format_ratio(double ratio)
{
	if (ratio < 0.0005)
		return (struct pmb_text){ "<.001" };
	return pmb_format_text("%.*f", ratio < 0.0995 ? 3 : 2, ratio);
}

const struct pmb_metric pmb_metrics[] = {
	[PMB_METRIC_IOPS] = { "IOPS", iops, pmb_format_count, iops_margin },
	[PMB_METRIC_MARGIN] = { "+/-", relative_margin, format_margin },
	[PMB_METRIC_BANDWIDTH] = { "bandwidth", bandwidth, format_bandwidth, bandwidth_margin },
	[PMB_METRIC_P50] = { "p50", p50, pmb_format_ns, p50_margin },
	[PMB_METRIC_P99] = { "p99", p99, pmb_format_ns, p99_margin },
	[PMB_METRIC_P999] = { "p99.9", p999, pmb_format_ns },
	[PMB_METRIC_P99_DUE] = { "p99 due", p99_due, pmb_format_ns,
				 .note = "p99 due: latency from when the rate made each operation "
					 "due." },
	[PMB_METRIC_TOOL] = { "tool", tool, format_whole,
			      .note = "tool: what the original tool would print." },
	[PMB_METRIC_DURABLE] = { "durable", durable, format_whole,
				 .note = "durable: the same, with a sync." },
	[PMB_METRIC_CPU] = { "CPU", cpu, format_percent },
	[PMB_METRIC_OF_BEST] = { "/best", of_best, format_ratio },
};

struct pmb_text pmb_metric_text(enum pmb_metric_id id, const struct pmb_row *row)
{
	double value = pmb_metrics[id].value(row);
	struct pmb_text out =
		isnan(value) ? (struct pmb_text){ "-" } : pmb_metrics[id].format(value);
	const char *unit;

	if ((id == PMB_METRIC_TOOL || id == PMB_METRIC_DURABLE) && !isnan(value) &&
	    !isnan(pmb_entry_tool_rate(row->entry, false, &unit)))
		pmb_append(out.text, sizeof(out.text), " %s", unit);
	return out;
}

bool pmb_metric_is_shown(enum pmb_metric_id id, const struct pmb_row *rows, size_t count)
{
	bool shown = !pmb_metrics[id].note;

	for (size_t i = 0; !shown && i < count; i++)
		shown = !isnan(pmb_metrics[id].value(&rows[i]));
	return shown;
}
