/* Latency histograms and confidence intervals. */
#ifndef PMBENCH_STATS_H
#define PMBENCH_STATS_H

#include "pmbench/base.h"

/*
 * Values under 128 ns have a bucket each, and every doubling above has 64. A bucket is then at
 * most 1/64 of its lowest value wide, so its midpoint is within 1/128 (0.8%) of any value in it.
 * The last doubling ends at 2^42 ns, 73 minutes; longer samples count in the last bucket.
 * fio's buckets have the same edges, so its bins load without further error.
 */
#define PMB_BUCKET_BITS 6
#define PMB_BUCKETS ((42 - PMB_BUCKET_BITS + 1) << PMB_BUCKET_BITS)

/* fio counts the operations in flight as 1, 2 or 3, 4 to 7, and so on up to 64 or more. */
#define PMB_DEPTH_LEVELS 7

/* Which operations give a sample. */
/* clang-format off */
#define PMB_TIMING_KINDS(X) X(PMB_TIMING_EACH, "each") X(PMB_TIMING_SAMPLED, "sampled") \
	X(PMB_TIMING_OFF, "off")
/* clang-format on */
PMB_ENUM(pmb_timing, PMB_TIMING_KINDS);
#define PMB_TIMINGS (PMB_TIMING_OFF + 1)

extern const char *const pmb_timing_names[PMB_TIMINGS];

/* Exact figures of the samples. All zero is empty. */
struct pmb_moments {
	uint64_t count, min_ns, max_ns;
	double sum_ns, squares;
};

struct pmb_histogram {
	struct pmb_moments moments;
	uint64_t buckets[PMB_BUCKETS];
};

PMB_INLINE unsigned pmb_bucket_of(uint64_t ns)
{
	unsigned shift = 63 - PMB_BUCKET_BITS - __builtin_clzll(ns | 1 << PMB_BUCKET_BITS);
	uint64_t bucket = ((uint64_t)shift << PMB_BUCKET_BITS) + (ns >> shift);

	return PMB_MIN(bucket, PMB_BUCKETS - 1);
}

uint64_t pmb_bucket_midpoint_ns(unsigned bucket);

PMB_INLINE void pmb_moments_add(struct pmb_moments *moments, uint64_t ns)
{
	double value = (double)(int64_t)ns;

	if (!moments->count++ || ns < moments->min_ns)
		moments->min_ns = ns;
	moments->max_ns = PMB_MAX(moments->max_ns, ns);
	moments->sum_ns += value;
	moments->squares += value * value;
}

PMB_INLINE void pmb_histogram_add(struct pmb_histogram *histogram, uint64_t ns)
{
	pmb_moments_add(&histogram->moments, ns);
	histogram->buckets[pmb_bucket_of(ns)]++;
}

/* Both are 0 without samples. */
double pmb_moments_mean_ns(const struct pmb_moments *moments);
double pmb_moments_deviation_ns(const struct pmb_moments *moments);

struct pmb_bin {
	unsigned bucket;
	uint64_t count;
};

struct pmb_mark {
	double percent;
	double ns;
};

/* A histogram at rest: its used buckets in order or, from fio's plain JSON, some percentiles. */
struct pmb_latency {
	struct pmb_moments moments;
	struct pmb_bin *bins;
	size_t bin_count;
	struct pmb_mark *marks;
	size_t mark_count;
};

/* It leaves an empty latency, and a failed arena, when memory runs out. */
void pmb_latency_pack(struct pmb_latency *latency, const struct pmb_histogram *histogram,
		      struct pmb_arena *arena);
/* Adds a latency's samples to a histogram. Marks cannot be added. */
void pmb_histogram_unpack(struct pmb_histogram *into, const struct pmb_latency *latency);
/* The least value with @percent of the samples at or under it, or NAN if that is not known. */
double pmb_latency_percentile_ns(const struct pmb_latency *latency, double percent);

/* A few measurements of one thing. All zero is empty. */
struct pmb_sample {
	size_t count;
	double mean, squares; /* of the distances from the mean */
};

void pmb_sample_add(struct pmb_sample *sample, double value);
/* This and the two margins are NAN for fewer than two measurements. */
double pmb_sample_variance(const struct pmb_sample *sample);
/* Half the width of the mean's 95% confidence interval. */
double pmb_sample_margin(const struct pmb_sample *sample);
/* The same for the difference of two means, with a further standard deviation of @drift. */
double pmb_samples_margin(const struct pmb_sample *a, const struct pmb_sample *b, double confidence,
			  double drift);
/* The same as pmb_sample_margin, with this @confidence. */
double pmb_sample_margin_at(const struct pmb_sample *sample, double confidence);
/* The t that Student's distribution stays within, on both sides, with this @confidence. */
double pmb_student_t(double confidence, double freedom);

#define PMB_MOST_REPEATS 1000
/* This is repeat=auto. It looks at its figures after this many rounds, and then after every two. */
#define PMB_UNTIL_DECIDED 0
#define PMB_LEAST_ROUNDS 4U
#define PMB_MOST_ROUNDS 1000U

/* The share of a sequential test's error that its look after so many @rounds may spend. */
double pmb_look_share(size_t rounds);

#endif
