#include "pmbench/stats.h"

#include <math.h>

/* So that a percentile converts to an integer, whatever a loaded file has claimed. */
#define MOST_NS 0x1p63

const char *const pmb_timing_names[] = PMB_NAMES(PMB_TIMING_KINDS);

uint64_t pmb_bucket_midpoint_ns(unsigned bucket)
{
	unsigned shift = bucket >> PMB_BUCKET_BITS;

	if (shift < 2)
		return bucket;
	shift--;
	return ((uint64_t)(bucket - (shift << PMB_BUCKET_BITS)) << shift) +
	       (UINT64_C(1) << (shift - 1));
}

static void merge_moments(struct pmb_moments *into, const struct pmb_moments *from)
{
	if (!from->count)
		return;
	into->min_ns = into->count ? PMB_MIN(into->min_ns, from->min_ns) : from->min_ns;
	into->max_ns = PMB_MAX(into->max_ns, from->max_ns);
	into->count += from->count;
	into->sum_ns += from->sum_ns;
	into->squares += from->squares;
}

double pmb_moments_mean_ns(const struct pmb_moments *moments)
{
	return moments->count ? moments->sum_ns / (double)moments->count : 0;
}

double pmb_moments_deviation_ns(const struct pmb_moments *moments)
{
	double spread = moments->squares - moments->sum_ns * pmb_moments_mean_ns(moments);

	return moments->count > 1 && spread > 0 ? sqrt(spread / (double)(moments->count - 1)) : 0;
}

void pmb_latency_pack(struct pmb_latency *latency, const struct pmb_histogram *histogram,
		      struct pmb_arena *arena)
{
	size_t occupied = 0;

	*latency = (struct pmb_latency){ 0 };
	if (!histogram->moments.count)
		return;
	for (unsigned i = 0; i < PMB_BUCKETS; i++)
		occupied += histogram->buckets[i] != 0;
	latency->bins = pmb_arena_array(arena, occupied, sizeof(*latency->bins));
	if (!latency->bins)
		return;
	latency->moments = histogram->moments;
	for (unsigned i = 0; i < PMB_BUCKETS; i++)
		if (histogram->buckets[i])
			latency->bins[latency->bin_count++] =
				(struct pmb_bin){ i, histogram->buckets[i] };
}

void pmb_histogram_unpack(struct pmb_histogram *into, const struct pmb_latency *latency)
{
	merge_moments(&into->moments, &latency->moments);
	for (size_t i = 0; i < latency->bin_count; i++)
		into->buckets[latency->bins[i].bucket] += latency->bins[i].count;
}

double pmb_latency_percentile_ns(const struct pmb_latency *latency, double percent)
{
	const struct pmb_moments *moments = &latency->moments;
	/* 99.9% of 1000 comes out a hair over 999, which must not round up to 1000. */
	double rank = ceil(percent * (double)moments->count / 100 * (1 - 0x1p-50));
	uint64_t seen = 0;

	for (size_t i = 0; i < latency->mark_count; i++)
		if (fabs(latency->marks[i].percent - percent) < 1e-7)
			return fmin(latency->marks[i].ns, MOST_NS);
	for (size_t i = 0; i < latency->bin_count; i++) {
		uint64_t ns = pmb_bucket_midpoint_ns(latency->bins[i].bucket);

		seen += latency->bins[i].count;
		if ((double)seen < rank)
			continue;
		if (rank >= (double)moments->count)
			return fmin((double)moments->max_ns, MOST_NS);
		return fmin((double)PMB_MIN(PMB_MAX(ns, moments->min_ns), moments->max_ns),
			    MOST_NS);
	}
	return NAN;
}
