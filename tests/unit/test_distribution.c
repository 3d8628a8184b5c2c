/* Each distribution against its formula. Hot blocks are scattered, so their counts are sorted
 * first. */
#include "unit.h"

#include "../../src/workload/skew.h"

#include <math.h>
#include <stdlib.h>

enum {
	SLOTS = 50,
	DRAWS = 200000
};

static double weight(const struct pmb_distribution *distribution, double rank)
{
	double shape = distribution->shape, power = log1p(-shape) / log(shape),
	       deviation = shape / 100 * SLOTS * M_SQRT2;

	if (distribution->kind == PMB_ZIPF)
		return pow(rank + 1, -shape);
	if (distribution->kind == PMB_PARETO)
		return pow((rank + 1) / SLOTS, power) - pow(rank / SLOTS, power);
	return erf((rank + 1 - SLOTS / 2.0) / deviation) - erf((rank - SLOTS / 2.0) / deviation);
}

static const struct pmb_distribution distributions[] = {
	{ PMB_ZIPF, 0.5 },   { PMB_ZIPF, 0.99 },  { PMB_ZIPF, 1 },    { PMB_ZIPF, 2 },
	{ PMB_PARETO, 0.2 }, { PMB_PARETO, 0.4 }, { PMB_NORMAL, 20 }, { PMB_NORMAL, 60 },
};

TEST(ranks_pass_a_chi_squared_test)
{
	for (const struct pmb_distribution *d = distributions;
	     d < distributions + PMB_COUNT(distributions); d++) {
		struct pmb_skew skew = pmb_skew_of(d, SLOTS);
		struct pmb_random random = { 11 };
		double counts[SLOTS] = { 0 }, total = 0, chi_squared = 0;

		for (int i = 0; i < DRAWS; i++)
			counts[pmb_skew_rank(&skew, d, &random)]++;
		for (int rank = 0; rank < SLOTS; rank++)
			total += weight(d, rank);
		for (int rank = 0; rank < SLOTS; rank++)
			chi_squared += pow(counts[rank] - DRAWS * weight(d, rank) / total, 2) /
				       (DRAWS * weight(d, rank) / total);
		assert_true(chi_squared < 95); /* p = 0.0001, with 49 degrees of freedom */
	}
}

/* The sequence is a released format, so the short cut must never settle a draw differently. */
TEST(zipf_draws_the_same_with_and_without_its_short_cut)
{
	static const double shapes[] = { 0.01, 0.5, 0.9, 0.99, 0.999999, 1, 1.000001, 1.2, 3, 20 };
	struct pmb_random seeds = { 14 };

	for (size_t i = 0; i < 20 * PMB_COUNT(shapes); i++) {
		const struct pmb_distribution zipf = { PMB_ZIPF, shapes[i % PMB_COUNT(shapes)] };
		const uint64_t count =
			1 + (pmb_random_next(&seeds) >> (24 + pmb_random_below(&seeds, 40)));
		struct pmb_skew quick = pmb_skew_of(&zipf, count), exact = quick;
		struct pmb_random one = { pmb_random_next(&seeds) }, other = one;

		exact.sure_until = 0;
		for (int draw = 0; draw < 5000; draw++)
			assert_int_equal(pmb_skew_rank(&quick, &zipf, &one),
					 pmb_skew_rank(&exact, &zipf, &other));
	}
}

static int ascending(const void *a, const void *b)
{
	uint64_t x = ((const struct pmb_op *)a)->offset, y = ((const struct pmb_op *)b)->offset;

	return (x > y) - (x < y);
}

/* Returns the share of the draws that the commonest offset got. */
static double hottest(uint64_t seed, uint64_t *offset)
{
	const struct pmb_pattern pattern = {
		100,  { 100, 100 },	{ 64, 64 },
		true, .service_ops = 1, .distribution = { PMB_ZIPF, 1.2 }
	};
	struct pmb_generator *generator =
		pmb_generator_new(&pattern, &(struct pmb_extent){ 0, UINT64_C(1) << 40 }, 1);
	static struct pmb_op ops[50000];
	size_t most = 0;

	pmb_generator_start(generator, &(struct pmb_quota){ .loops = 1 }, seed);
	assert_int_equal(
		pmb_generator_fill(generator, ops, PMB_COUNT(ops), &(struct pmb_tally){ 0 }),
		PMB_COUNT(ops));
	pmb_generator_delete(generator);
	qsort(ops, PMB_COUNT(ops), sizeof(*ops), ascending);
	for (size_t i = 0, run = 0; i < PMB_COUNT(ops); i++) {
		run = i && ops[i].offset == ops[i - 1].offset ? run + 1 : 1;
		if (run > most) {
			most = run;
			*offset = ops[i].offset;
		}
	}
	return (double)most / 50000;
}

TEST(a_terabyte_of_small_blocks_has_the_right_hot_block_for_every_thread)
{
	/* The sum of k^-1.2 over 2^34 ranks is zeta(1.2) less the tail's integral. */
	double expected = 1 / (5.591582 - 5 * pow(0x1p34, -0.2));
	uint64_t first = 0, second = 1;

	assert_true(fabs(hottest(1, &first) - expected) < 0.006);
	assert_true(fabs(hottest(2, &second) - expected) < 0.006);
	assert_int_equal(first, second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranks_pass_a_chi_squared_test),
		cmocka_unit_test(zipf_draws_the_same_with_and_without_its_short_cut),
		cmocka_unit_test(
			a_terabyte_of_small_blocks_has_the_right_hot_block_for_every_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
