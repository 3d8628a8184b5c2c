/* The figures of a row. Every renderer takes them from this one table. */
#include "rows.h"

#include <math.h>

static double iops(const struct pmb_row *row)
{
	return pmb_figures_iops(&row->entry->total, row->direction);
}

static double bandwidth(const struct pmb_row *row)
{
	return pmb_figures_bandwidth(&row->entry->total, row->direction);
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

/* In cores: 2 is two of them kept busy. */
static double cpu(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (!entry->total.runtime_ns)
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
	struct pmb_text out = pmb_format_bytes(bytes);

	pmb_append(out.text, sizeof(out.text), "/s");
	return out;
}

static struct pmb_text format_percent(double share)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), "%.0f%%", 100 * share);
	return out;
}

static struct pmb_text format_ratio(double ratio)
{
	struct pmb_text out = { "" };

	if (ratio < 0.0005)
		pmb_append(out.text, sizeof(out.text), "<.001");
	else
		pmb_append(out.text, sizeof(out.text), "%.*f", ratio < 0.0995 ? 3 : 2, ratio);
	return out;
}

const struct pmb_metric pmb_metrics[] = {
	[PMB_METRIC_IOPS] = { "IOPS", iops, pmb_format_count },
	[PMB_METRIC_BANDWIDTH] = { "bandwidth", bandwidth, format_bandwidth },
	[PMB_METRIC_P50] = { "p50", p50, pmb_format_ns },
	[PMB_METRIC_P99] = { "p99", p99, pmb_format_ns },
	[PMB_METRIC_P999] = { "p99.9", p999, pmb_format_ns },
	[PMB_METRIC_CPU] = { "CPU", cpu, format_percent },
	[PMB_METRIC_OF_BEST] = { "/best", of_best, format_ratio },
};

struct pmb_text pmb_metric_text(enum pmb_metric_id id, const struct pmb_row *row)
{
	double value = pmb_metrics[id].value(row);

	return isnan(value) ? (struct pmb_text){ "-" } : pmb_metrics[id].format(value);
}
