/* The figures of a row. Every format takes them from this one table. */
#include "pmbench/analysis.h"

#include <math.h>

static struct pmb_sample sample_of(const struct pmb_row *row, enum pmb_repeat_figure figure)
{
	return pmb_entry_sample(row->entry, row->direction, figure, false);
}

static double iops(const struct pmb_row *row)
{
	if (row->entry->repeat_count > 1)
		return sample_of(row, PMB_REPEAT_IOPS).mean;
	return pmb_figures_iops(&row->entry->total, row->direction);
}

static double bandwidth(const struct pmb_row *row)
{
	return pmb_entry_bandwidth(row->entry, row->direction);
}

static double relative_margin(const struct pmb_row *row)
{
	const size_t id = pmb_entry_is_command(row->entry) ? PMB_METRIC_FIGURE : PMB_METRIC_IOPS;

	return pmb_metric_margin(id, row) / pmb_metric_value(id, row);
}

/* From when each operation was due under a rate, so that a stall counts against all it delays. */
static double p99_due(const struct pmb_row *row)
{
	return pmb_latency_percentile_ns(&row->entry->intended[row->direction], 99);
}

/* Syncs and commits go with the writes. */
static double of_writes(const struct pmb_row *row, const struct pmb_latency *latency,
			double percent)
{
	return row->direction == PMB_WRITE ? pmb_latency_percentile_ns(latency, percent) : NAN;
}

static double sync_p99(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	return pmb_entry_is_replay(entry) && entry->commit.moments.count
		       ? NAN
		       : of_writes(row, &entry->sync, 99);
}

static double commit_p50(const struct pmb_row *row)
{
	return of_writes(row, &row->entry->commit, 50);
}

static double commit_p99(const struct pmb_row *row)
{
	return of_writes(row, &row->entry->commit, 99);
}

static double trace_time(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (!pmb_entry_is_replay(entry) || entry->partial || entry->work.time_limited ||
	    !entry->work.loops)
		return NAN;
	return (double)entry->total.runtime_ns / (double)PMB_MAX(entry->repeat_count, 1U) /
	       (double)entry->work.loops;
}

static double figure(const struct pmb_row *row)
{
	return pmb_entry_figure(row->entry);
}

/* For each repeat of a command that gave its figure. */
static double per_repeat(const struct pmb_row *row, uint64_t total)
{
	return total && !isnan(figure(row)) ? (double)total / (double)row->entry->repeat_count
					    : NAN;
}

static double command_time(const struct pmb_row *row)
{
	return per_repeat(row, row->entry->total.runtime_ns);
}

static double device_read(const struct pmb_row *row)
{
	return per_repeat(row, row->entry->device_bytes[PMB_READ]);
}

static double device_written(const struct pmb_row *row)
{
	return per_repeat(row, row->entry->device_bytes[PMB_WRITE]);
}

static double paced_mean(const struct pmb_row *row)
{
	if (pmb_row_metric(row) != PMB_METRIC_MEAN)
		return NAN;
	return pmb_entry_mean_ns(row->entry, row->direction);
}

static double found_depth(const struct pmb_row *row)
{
	return row->entry->target.depth ? (double)row->entry->target.depth : NAN;
}

static double tool(const struct pmb_row *row)
{
	return pmb_entry_tool_rate(row->entry);
}

static double durable(const struct pmb_row *row)
{
	return pmb_entry_durable_rate(row->entry);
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
	return row->best_speed <= 0 ? NAN : pmb_row_speed(row) / row->best_speed;
}

static struct pmb_text format_bandwidth(double bytes)
{
	return pmb_format_text("%s/s", pmb_format_bytes(bytes).text);
}

static struct pmb_text format_whole(double value)
{
	return pmb_format_text("%.*f", value < 100 ? 2 : 0, value);
}

static struct pmb_text format_figure(double value)
{
	return value < 1000 ? pmb_format_text("%.4g", value) : pmb_format_text("%.0f", value);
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
	[PMB_METRIC_FIGURE] = { "figure", NULL, NULL, format_figure, figure,
				.figure = PMB_REPEAT_FIGURE, .of_commands = true,
				.note = "figure: the command's own, or else its time in seconds." },
	[PMB_METRIC_IOPS] = { "IOPS", "iops", "iops_ci95", pmb_format_count, iops,
			      .figure = PMB_REPEAT_IOPS, .always = true },
	[PMB_METRIC_MARGIN] = { "+/-", NULL, NULL, format_margin, relative_margin,
				.of_commands = true,
				.note = "+/-: the 95% interval of the repeats' mean." },
	[PMB_METRIC_BANDWIDTH] = { "bandwidth", "bandwidth_bytes_per_s",
				   "bandwidth_ci95_bytes_per_s", format_bandwidth, bandwidth,
				   .figure = PMB_REPEAT_BANDWIDTH, .always = true },
	[PMB_METRIC_P50] = { "p50", "p50_ns", "p50_ci95_ns", pmb_format_ns, .percent = 50,
			     .figure = PMB_REPEAT_P50, .always = true },
	[PMB_METRIC_P99] = { "p99", "p99_ns", "p99_ci95_ns", pmb_format_ns, .percent = 99,
			     .figure = PMB_REPEAT_P99, .always = true },
	[PMB_METRIC_TOP] = { "p99.9", "p99.9_ns", NULL, pmb_format_ns, .percent = PMB_TOP_PERCENT,
			     .always = true },
	[PMB_METRIC_DUE] = { "p99 due", "p99_due_ns", NULL, pmb_format_ns, p99_due,
			     .note = "p99 due: latency from when the rate made each operation "
				     "due." },
	[PMB_METRIC_SYNC] = { "sync p99", NULL, NULL, pmb_format_ns, sync_p99,
			      .note = "sync p99: the syncs by themselves." },
	[PMB_METRIC_COMMIT_P50] = { "commit", NULL, NULL, pmb_format_ns, commit_p50,
				    .figure = PMB_REPEAT_COMMIT,
				    .note = "commit: the median time of a sync and the writes that "
					    "it makes durable." },
	[PMB_METRIC_COMMIT_P99] = { "commit p99", NULL, NULL, pmb_format_ns, commit_p99,
				    .note = "commit p99: their 99th percentile." },
	[PMB_METRIC_TRACE] = { "trace", NULL, NULL, pmb_format_ns, trace_time,
			       .note = "trace: the time for the whole trace." },
	[PMB_METRIC_MEAN] = { "mean", NULL, NULL, pmb_format_ns, paced_mean,
			      .figure = PMB_REPEAT_MEAN,
			      .note = "mean: the mean latency of a paced job, with every sync." },
	[PMB_METRIC_DEPTH] = { "depth", NULL, NULL, format_figure, found_depth,
			       .note = "depth: the deepest queue that met latency_target in a "
				       "trial, or else 1." },
	{ "time", NULL, NULL, pmb_format_ns, command_time, .of_commands = true },
	{ "read", NULL, NULL, pmb_format_bytes, device_read, .of_commands = true },
	{ "written", NULL, NULL, pmb_format_bytes, device_written, .of_commands = true,
	  .note = "read, written: all that the device did during one repeat." },
	{ "tool", "tool_rate", NULL, format_whole, tool, .in_tools_unit = true,
	  .note = "tool: what the original tool would print." },
	{ "durable", "durable_rate", NULL, format_whole, durable, .in_tools_unit = true,
	  .note = "durable: the same, with a sync." },
	{ "CPU", "cpu_cores", NULL, format_percent, cpu, .of_commands = true, .always = true,
	  .note = "CPU: 100% is one core." },
	{ "/best", NULL, NULL, format_ratio, of_best, .of_commands = true },
	{ NULL },
};

_Static_assert(PMB_COUNT(pmb_metrics) <= 64, "a table has one bit for each metric");

double pmb_metric_value(size_t id, const struct pmb_row *row)
{
	if (pmb_entry_is_command(row->entry) && !pmb_metrics[id].of_commands)
		return NAN;
	if (pmb_metrics[id].value)
		return pmb_metrics[id].value(row);
	return pmb_latency_percentile_ns(&row->entry->latency[row->direction],
					 pmb_metrics[id].percent);
}

double pmb_metric_margin(size_t id, const struct pmb_row *row)
{
	struct pmb_sample sample = sample_of(row, pmb_metrics[id].figure);

	if (pmb_entry_is_command(row->entry))
		return id == PMB_METRIC_FIGURE && !isnan(figure(row)) ? pmb_sample_margin(&sample)
								      : NAN;
	return pmb_metrics[id].margin_key ? pmb_sample_margin(&sample) : NAN;
}

uint64_t pmb_metrics_shown(struct pmb_group rows)
{
	uint64_t all = 0;

	for (size_t id = 0; pmb_metrics[id].title; id++) {
		bool shown = false;

		for (size_t i = 0; !shown && i < rows.count; i++) {
			const struct pmb_row *row = rows.rows[i];
			const bool usual = pmb_entry_is_command(row->entry)
						   ? id == PMB_METRIC_FIGURE
						   : pmb_metrics[id].always;

			shown = usual || !isnan(pmb_metric_value(id, row));
		}
		all |= (uint64_t)shown << id;
	}
	return all;
}
