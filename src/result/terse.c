/* fio's terse format, version 3: a line for each job, whose fields are known by their place. */
#include "fio_figures.h"

#include "pmbench/check.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PERCENTILES 20

static void put_text(FILE *out, const char *text)
{
	fputc(';', out);
	while (*text)
		text += pmb_put_character(out, strchr(";\r\n", *text) ? "_" : text);
}

static void put_moments(FILE *out, const struct pmb_moments *moments)
{
	fprintf(out, ";%" PRIu64 ";%" PRIu64 ";%f;%f", moments->min_ns / 1000,
		moments->max_ns / 1000, pmb_moments_mean_ns(moments) / 1000,
		pmb_moments_deviation_ns(moments) / 1000);
}

static void put_direction(FILE *out, const struct pmb_entry *entry, enum pmb_direction d,
			  double group_bandwidth)
{
	const struct pmb_latency *latency = &entry->latency[d];
	const struct pmb_spread spread = pmb_entry_spread(entry, d, true);
	const double bandwidth = pmb_figures_bandwidth(&entry->total, d);

	fprintf(out, ";%" PRIu64 ";%.0f;%.0f;%" PRIu64, entry->total.bytes[d] / 1024,
		floor(bandwidth / 1024), floor(pmb_figures_iops(&entry->total, d)),
		entry->total.ops[d] ? pmb_whole_ms(pmb_figures_ns(&entry->total, d)) : 0);
	put_moments(out, &(struct pmb_moments){ 0 });
	put_moments(out, &latency->moments);
	for (size_t i = 0; i < PERCENTILES; i++) {
		if (i < entry->percentile_count)
			fprintf(out, ";%f%%=%.0f", entry->percentiles[i],
				floor(fmax(pmb_latency_percentile_ns(latency,
								     entry->percentiles[i]),
					   0) /
				      1000));
		else
			fputs(";0%=0", out);
	}
	put_moments(out, &latency->moments);
	fprintf(out, ";%.0f;%.0f;%f%%;%f;%f", floor(spread.least), floor(spread.most),
		pmb_percent_of(bandwidth, group_bandwidth), spread.mean, spread.deviation);
}

static void put_coarse_latency(FILE *out, const struct pmb_entry *entry)
{
	uint64_t from_ns = 0;

	for (uint64_t unit_ns = 1000; unit_ns <= PMB_MILLISECOND_NS; unit_ns *= 1000) {
		for (size_t e = 0; e < PMB_COARSE_EDGES - (unit_ns < PMB_MILLISECOND_NS); e++) {
			fprintf(out, ";%.2f%%",
				pmb_entry_share_between(entry, from_ns,
							pmb_coarse_edges[e] * unit_ns));
			from_ns = pmb_coarse_edges[e] * unit_ns;
		}
	}
	fprintf(out, ";%.2f%%", pmb_entry_share_between(entry, from_ns, UINT64_MAX));
}

void pmb_result_write_terse(const struct pmb_result *result, FILE *out)
{
	struct pmb_group_rates group = { 0 };

	for (const struct pmb_entry *entry = result->entries;
	     entry && entry < result->entries + result->entry_count; entry++) {
		const struct pmb_usage *usage = &entry->usage;

		pmb_group_rates_follow(&group, result, entry);
		fputc('3', out);
		put_text(out, pmb_format_text("pmbench-%s", result->version).text);
		put_text(out, entry->name);
		fprintf(out, ";%" PRIu64 ";%d", entry->group_id, entry->error);
		for (int d = 0; d < PMB_DIRECTIONS; d++)
			put_direction(out, entry, d, group.bandwidth[d]);
		fprintf(out, ";%f%%;%f%%;%" PRIu64 ";%" PRIu64 ";%" PRIu64,
			pmb_percent_of((double)usage->user_ns, (double)usage->thread_ns),
			pmb_percent_of((double)usage->system_ns, (double)usage->thread_ns),
			usage->switches, usage->major_faults, usage->minor_faults);
		for (size_t level = 0; level < PMB_DEPTH_LEVELS; level++)
			fprintf(out, ";%.1f%%", fmax(pmb_entry_depth_share(entry, level), 0));
		put_coarse_latency(out, entry);
		if (entry->description)
			put_text(out, entry->description);
		if (entry->recording_gaps)
			put_text(out, pmb_warning_names[PMB_WARNING_RECORDING_GAP]);
		fputc('\n', out);
	}
}
