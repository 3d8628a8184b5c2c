#include "fio_figures.h"

#include <math.h>

const unsigned pmb_coarse_edges[] = { 2, 4, 10, 20, 50, 100, 250, 500, 750, 1000, 2000 };
const char *const pmb_depth_names[] = { "1", "2", "4", "8", "16", "32", ">=64" };

uint64_t pmb_whole_ms(uint64_t ns)
{
	return ns ? PMB_MAX((ns + PMB_MILLISECOND_NS / 2) / PMB_MILLISECOND_NS, 1) : 0;
}

double pmb_percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

struct pmb_spread pmb_entry_spread(const struct pmb_entry *entry, enum pmb_direction direction,
				   bool bandwidth)
{
	double least = INFINITY, most = 0;
	struct pmb_sample rates = { 0 };

	for (size_t i = 0; entry->total.ops[direction] && i < entry->series_count; i++) {
		double rate = bandwidth ? pmb_figures_bandwidth(&entry->series[i], direction) / 1024
					: pmb_figures_iops(&entry->series[i], direction);

		if (!pmb_entry_slice_counts(entry, i, direction))
			continue;
		least = fmin(least, rate);
		most = fmax(most, rate);
		pmb_sample_add(&rates, rate);
	}
	return (struct pmb_spread){ rates.count ? least : 0, most, rates.mean,
				    rates.count > 1 ? sqrt(pmb_sample_variance(&rates)) : 0,
				    rates.count };
}

double pmb_entry_share_between(const struct pmb_entry *entry, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t inside = 0, all = 0;

	for (const struct pmb_latency *latency = entry->latency;
	     latency < entry->latency + PMB_DIRECTIONS; latency++) {
		all += latency->moments.count;
		for (size_t i = 0; i < latency->bin_count; i++) {
			uint64_t ns = pmb_bucket_midpoint_ns(latency->bins[i].bucket);

			inside += ns >= from_ns && ns < to_ns ? latency->bins[i].count : 0;
		}
	}
	return all ? 100.0 * (double)inside / (double)all : 0;
}

double pmb_entry_depth_share(const struct pmb_entry *entry, size_t level)
{
	double all = 0;

	for (size_t i = 0; i < PMB_DEPTH_LEVELS; i++)
		all += (double)entry->depths[i];
	if (all > 0)
		return pmb_percent_of((double)entry->depths[level], all);
	if (entry->work.engine == PMB_CLASS_QUEUE && entry->work.iodepth > 1)
		return NAN;
	return level ? 0 : 100;
}

void pmb_group_rates_follow(struct pmb_group_rates *group, const struct pmb_result *result,
			    const struct pmb_entry *entry)
{
	if (group->end && entry < group->end)
		return;
	*group = (struct pmb_group_rates){ entry };
	for (; group->end < result->entries + result->entry_count &&
	       group->end->group_id == entry->group_id;
	     group->end++)
		for (int d = 0; d < PMB_DIRECTIONS; d++)
			group->bandwidth[d] += pmb_figures_bandwidth(&group->end->total, d);
}

double pmb_entry_top_percent(const struct pmb_entry *entry)
{
	/* The 100th percentile is the maximum, which is exact however few the samples. */
	for (size_t i = entry->percentile_count; i--;)
		if (entry->percentiles[i] < 100)
			return entry->percentiles[i];
	return 0;
}
