/* The layout of fio's normal output, for the programs that search it. */
#include "fio_figures.h"

#include "pmbench/evidence.h"

#include <inttypes.h>
#include <math.h>

/*
 * As in fio, a figure moves to the larger unit at five digits. It never moves on to M or GiB/s,
 * which some of those programs would skip and others would misread.
 */
static struct pmb_text scaled(double value, double base, const char *unit, const char *larger)
{
	if (value < 10000)
		return pmb_format_text("%.*f%s", value > 0 && value < 100 ? 2 : 0, value, unit);
	value /= base;
	return pmb_format_text("%.*f%s", (value < 10) + (value < 100), value, larger);
}

static struct pmb_text binary(double bytes)
{
	return scaled(bytes / 1024, 1024, "KiB", "MiB");
}

static struct pmb_text decimal(double bytes)
{
	return scaled(bytes / 1000, 1000, "kB", "MB");
}

/* Always in microseconds, since some programs never look at the unit. */
static void put_moments(FILE *out, const char *name, const struct pmb_moments *moments)
{
	const double mean_ns = pmb_moments_mean_ns(moments);
	const int decimals = mean_ns < 10000 ? 3 : 2;

	fprintf(out, "    %4s (usec): min=%" PRIu64 ", max=%" PRIu64 ", avg=%.*f, stdev=%.*f\n",
		name, moments->min_ns / 1000, (moments->max_ns + 999) / 1000, decimals,
		mean_ns / 1000, decimals, pmb_moments_deviation_ns(moments) / 1000);
}

static void put_percentiles(FILE *out, const char *name, const struct pmb_entry *entry,
			    const struct pmb_latency *latency)
{
	const bool fine = latency->moments.min_ns < 20000;

	if (!entry->percentile_count || !latency->bin_count)
		return;
	fprintf(out, "    %s percentiles (%s):\n", name, fine ? "nsec" : "usec");
	for (size_t i = 0; i < entry->percentile_count; i++) {
		const double percent = entry->percentiles[i];
		int decimals = 2;

		while (decimals < 6 && fabs(remainder(percent * pow(10, decimals), 1)) > 1e-6)
			decimals++;
		fprintf(out, "%s %5.*fth=[%5.0f]%s%s", i % 4 ? "" : "     |", decimals, percent,
			pmb_latency_percentile_ns(latency, percent) / (fine ? 1 : 1000),
			i + 1 < entry->percentile_count ? "," : "",
			i % 4 == 3 || i + 1 == entry->percentile_count ? "\n" : "");
	}
}

static void put_direction(FILE *out, const struct pmb_entry *entry, enum pmb_direction d,
			  double group_bandwidth)
{
	const struct pmb_latency *latency = &entry->latency[d];
	const struct pmb_spread kib = pmb_entry_spread(entry, d, true);
	const struct pmb_spread iops = pmb_entry_spread(entry, d, false);
	const double bandwidth = pmb_figures_bandwidth(&entry->total, d);

	fprintf(out, "  %s: IOPS=%s, BW=%s/s (%s/s)(%s/%" PRIu64 "msec)\n", pmb_direction_names[d],
		scaled(pmb_figures_iops(&entry->total, d), 1000, "", "k").text,
		binary(bandwidth).text, decimal(bandwidth).text,
		binary((double)entry->total.bytes[d]).text,
		pmb_whole_ms(pmb_figures_ns(&entry->total, d)));
	if (latency->moments.count) {
		put_moments(out, "clat", &latency->moments);
		put_moments(out, "lat", &latency->moments);
		put_percentiles(out, "clat", entry, latency);
	}
	if (entry->intended[d].moments.count)
		fprintf(out, "    from when due (usec): p50=%.3f, p99=%.3f\n",
			pmb_latency_percentile_ns(&entry->intended[d], 50) / 1000,
			pmb_latency_percentile_ns(&entry->intended[d], 99) / 1000);
	if (!kib.samples)
		return;
	fprintf(out,
		"   bw (  KiB/s): min=%.0f, max=%.0f, per=%.2f%%, avg=%.2f, stdev=%.2f, "
		"samples=%" PRIu64 "\n",
		kib.least, kib.most, pmb_percent_of(bandwidth, group_bandwidth), kib.mean,
		kib.deviation, kib.samples);
	fprintf(out,
		"   iops        : min=%.0f, max=%.0f, avg=%.2f, stdev=%.2f, samples=%" PRIu64 "\n",
		iops.least, iops.most, iops.mean, iops.deviation, iops.samples);
}

static void put_job(FILE *out, const struct pmb_entry *entry, const struct pmb_group_rates *group)
{
	const struct pmb_usage *usage = &entry->usage;
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	const size_t warning_count =
		pmb_entry_warnings(entry, pmb_entry_top_percent(entry), warnings);

	fprintf(out, "\n%s: (groupid=%" PRIu64 ", jobs=%zu): err=%2d:\n", entry->name,
		entry->group_id, entry->thread_count, entry->error);
	if (entry->description)
		fprintf(out, "  Description  : [%s]\n", entry->description);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->total.ops[d])
			put_direction(out, entry, d, group->bandwidth[d]);
	if (entry->sync.moments.count) {
		fputs("  fsync/fdatasync/sync_file_range:\n", out);
		put_moments(out, "sync", &entry->sync.moments);
		put_percentiles(out, "sync", entry, &entry->sync);
	}
	fprintf(out,
		"  cpu          : usr=%.2f%%, sys=%.2f%%, ctx=%" PRIu64 ", majf=%" PRIu64
		", minf=%" PRIu64 "\n  IO depths    :",
		pmb_percent_of((double)usage->user_ns, (double)usage->thread_ns),
		pmb_percent_of((double)usage->system_ns, (double)usage->thread_ns), usage->switches,
		usage->major_faults, usage->minor_faults);
	for (size_t i = 0; i < PMB_DEPTH_LEVELS; i++)
		fprintf(out, "%s %s=%.1f%%", i ? "," : "", pmb_depth_names[i],
			fmax(pmb_entry_depth_share(entry, i), 0));
	fprintf(out, "\n     issued rwts: total=%" PRIu64 ",%" PRIu64 ",0,%" PRIu64 "\n",
		entry->total.ops[PMB_READ], entry->total.ops[PMB_WRITE], entry->sync.moments.count);
	if (entry->target.ns)
		fprintf(out,
			"     latency   : target=%" PRIu64 ", window=%" PRIu64
			", percentile=%.2f%%, depth=%" PRIu64 "\n",
			entry->target.ns, entry->target.window_ns / 1000, entry->target.percent,
			entry->target.depth);
	if (entry->partial)
		fputs("  warning: the job was stopped early\n", out);
	for (size_t i = 0; i < warning_count; i++)
		fprintf(out, "  warning [%s]: %s\n    remedy: %s\n", warnings[i].id,
			warnings[i].message, warnings[i].remedy);
}

/* As in fio, a group's rate is all its bytes over its longest time. */
static void put_group(FILE *out, const struct pmb_entry *first, const struct pmb_entry *end,
		      enum pmb_direction d)
{
	double least = INFINITY, most = 0, bytes = 0, rate;
	uint64_t shortest_ns = UINT64_MAX, longest_ns = 0;

	for (const struct pmb_entry *entry = first; entry < end; entry++) {
		if (!entry->total.ops[d])
			continue;
		bytes += (double)entry->total.bytes[d];
		least = fmin(least, pmb_figures_bandwidth(&entry->total, d));
		most = fmax(most, pmb_figures_bandwidth(&entry->total, d));
		shortest_ns = PMB_MIN(shortest_ns, pmb_figures_ns(&entry->total, d));
		longest_ns = PMB_MAX(longest_ns, pmb_figures_ns(&entry->total, d));
	}
	if (!longest_ns)
		return;
	rate = bytes * 1e9 / (double)longest_ns;
	fprintf(out,
		"%7s: bw=%s/s (%s/s), %s/s-%s/s (%s/s-%s/s), io=%s (%s), run=%" PRIu64 "-%" PRIu64
		"msec\n",
		d == PMB_READ ? "READ" : "WRITE", binary(rate).text, decimal(rate).text,
		binary(least).text, binary(most).text, decimal(least).text, decimal(most).text,
		binary(bytes).text, decimal(bytes).text, pmb_whole_ms(shortest_ns),
		pmb_whole_ms(longest_ns));
}

void pmb_result_write_fio_text(const struct pmb_result *result, FILE *out)
{
	struct pmb_group_rates group = { 0 };

	fprintf(out, PMB_FIO_VERSION "%s\n", result->version);
	for (size_t i = 0; result->notes && i < result->notes->count; i++)
		fprintf(out, "note: %s\n", result->notes->texts[i]);
	for (size_t i = 0; i < result->entry_count; i++) {
		pmb_group_rates_follow(&group, result, &result->entries[i]);
		put_job(out, &result->entries[i], &group);
	}
	group.end = NULL;
	for (size_t i = 0; i < result->entry_count; i = group.end - result->entries) {
		const struct pmb_entry *first = &result->entries[i];

		pmb_group_rates_follow(&group, result, first);
		fprintf(out, "\nRun status group %" PRIu64 " (all jobs):\n", first->group_id);
		for (int d = 0; d < PMB_DIRECTIONS; d++)
			put_group(out, first, group.end, d);
	}
}
