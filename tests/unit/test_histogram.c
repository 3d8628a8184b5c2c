#include "unit.h"

#include "pmbench/stats.h"

#include <math.h>
#include <stdlib.h>

#define HOUR_NS (3600 * PMB_SECOND_NS)

static int ascending(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static uint64_t log_uniform_ns(struct pmb_random *random)
{
	return (uint64_t)exp(pmb_random_unit(random) * log(HOUR_NS));
}

TEST(a_bucket_is_within_one_percent_from_a_nanosecond_to_an_hour)
{
	for (uint64_t ns = 0; ns <= HOUR_NS; ns += 1 + ns / 1000) {
		uint64_t midpoint = pmb_bucket_midpoint_ns(pmb_bucket_of(ns));

		assert_true(fabs((double)midpoint - (double)ns) <= (double)ns / 128);
		assert_int_equal(pmb_bucket_of(midpoint), pmb_bucket_of(ns));
	}
}

TEST(merged_percentiles_match_a_sorted_array)
{
	static const unsigned per_mille[] = { 1, 10, 500, 900, 990, 999, 1000 };
	static uint64_t samples[5000];

	for (uint64_t seed = 0; seed < 40; seed++) {
		struct pmb_random random = { seed };
		size_t count = seed % 2 ? 1000 : 1 + pmb_random_below(&random, PMB_COUNT(samples));
		struct pmb_histogram parts[2] = { 0 };
		struct pmb_arena arena = { 0 };
		struct pmb_latency latency;
		uint64_t sum = 0;

		for (size_t i = 0; i < count; i++) {
			sum += samples[i] = log_uniform_ns(&random);
			pmb_histogram_add(&parts[pmb_random_below(&random, 2)], samples[i]);
		}
		pmb_latency_pack(&latency, &parts[1], &arena);
		pmb_histogram_unpack(&parts[0], &latency);
		pmb_latency_pack(&latency, &parts[0], &arena);
		qsort(samples, count, sizeof(*samples), ascending);

		assert_int_equal(latency.moments.count, count);
		assert_int_equal(latency.moments.min_ns, samples[0]);
		assert_int_equal(latency.moments.max_ns, samples[count - 1]);
		assert_true(pmb_moments_mean_ns(&latency.moments) == (double)sum / (double)count);
		for (size_t i = 0; i < PMB_COUNT(per_mille); i++) {
			size_t rank = (count * per_mille[i] + 999) / 1000;
			double truth = (double)samples[rank - 1];

			assert_true(fabs(pmb_latency_percentile_ns(&latency, per_mille[i] / 10.0) -
					 truth) <= truth / 128);
		}
		pmb_arena_free(&arena);
	}
}

TEST(a_sample_past_the_range_is_kept)
{
	struct pmb_histogram histogram = { 0 };

	pmb_histogram_add(&histogram, 100 * HOUR_NS);
	assert_int_equal(histogram.buckets[PMB_BUCKETS - 1], 1);
	assert_int_equal(histogram.moments.max_ns, 100 * HOUR_NS);
}

TEST(no_samples_give_no_percentile)
{
	assert_true(isnan(pmb_latency_percentile_ns(&(struct pmb_latency){ 0 }, 50)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bucket_is_within_one_percent_from_a_nanosecond_to_an_hour),
		cmocka_unit_test(merged_percentiles_match_a_sorted_array),
		cmocka_unit_test(a_sample_past_the_range_is_kept),
		cmocka_unit_test(no_samples_give_no_percentile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
