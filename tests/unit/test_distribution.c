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

static double weight_among(const struct pmb_distribution *distribution, double rank, double count)
{
	double shape = distribution->shape, power = log1p(-shape) / log(shape),
	       deviation = shape / 100 * count * M_SQRT2;

	if (distribution->kind == PMB_ZIPF)
		return pow(rank + 1, -shape);
	if (distribution->kind == PMB_PARETO)
		return pow((rank + 1) / count, power) - pow(rank / count, power);
	return erf((rank + 1 - count / 2) / deviation) - erf((rank - count / 2) / deviation);
}

static double weight(const struct pmb_distribution *distribution, double rank)
{
	return weight_among(distribution, rank, SLOTS);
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

/* The share of all draws that each rank gets from the table, worked out and not sampled. */
static double *odds_of_ranks(const struct pmb_odds *odds, uint64_t count)
{
	double *shares = calloc(count, sizeof(*shares));

	for (uint32_t cell = 0; cell < PMB_ODDS_CELLS; cell++) {
		const uint32_t cut = odds->cuts[cell];
		const double first_share = ldexp(cut, -32);

		for (uint32_t side = 0; side < 2; side++) {
			const uint32_t first = odds->firsts[cell] + side * odds->jumps[cell];
			const uint32_t shift = cut + side * (cut >> PMB_ODDS_SHIFT_BITS);
			const uint32_t width = UINT32_C(1) << 31 >> (shift & PMB_ODDS_SHIFT_MASK);
			const double share = side ? 1 - first_share : first_share;

			assert_true(first + (uint64_t)width <= count);
			for (uint32_t i = 0; i < width; i++)
				shares[first + i] += share / PMB_ODDS_CELLS / width;
		}
	}
	return shares;
}

static void assert_odds(const struct pmb_distribution *d, uint64_t count)
{
	static struct pmb_odds odds;
	double total = 0, so_far = 0, *shares;

	pmb_odds_make(&odds, d, count);
	shares = odds_of_ranks(&odds, count);
	for (uint64_t rank = 0; rank < count; rank++)
		total += weight_among(d, (double)rank, (double)count);
	for (uint64_t rank = 0; rank < count; rank++) {
		const double exact = weight_among(d, (double)rank, (double)count) / total;

		if (fabs(shares[rank] - exact) > 0.01 * exact + 1e-7)
			fail_msg("kind %d, shape %g: rank %zu of %zu has %g, not %g", d->kind,
				 d->shape, (size_t)rank, (size_t)count, shares[rank], exact);
		so_far += shares[rank] - exact;
		/* One band may hold nearly all the draws, and flattens a slope of 0.4%. */
		assert_true(fabs(so_far) < 0.004 / 8);
	}
	free(shares);
}

TEST(the_table_gives_each_rank_its_exact_odds_within_a_percent)
{
	static const uint64_t counts[] = { 1, 2, 50, 3000, 100003 };
	struct pmb_random random = { 15 };

	for (size_t i = 0; i < PMB_COUNT(counts) * PMB_COUNT(distributions); i++)
		assert_odds(&distributions[i % PMB_COUNT(distributions)],
			    counts[i / PMB_COUNT(distributions)]);
	/* Shapes from the flattest to the steepest, where most odds are too small for a double. */
	for (int i = 0; i < 100; i++) {
		const uint64_t count = (uint64_t)pow(50000, pmb_random_unit(&random));
		const double small = pow(1e-5, 0.001 + pmb_random_unit(&random));

		assert_odds(&(struct pmb_distribution){ PMB_NORMAL, 100 * small }, count);
		assert_odds(&(struct pmb_distribution){ PMB_ZIPF, 100 * small }, count);
		assert_odds(&(struct pmb_distribution){ PMB_PARETO, i % 2 ? small : 1 - small },
			    count);
	}
}

TEST(the_table_divides_each_zones_share_evenly)
{
	/* The first 7% of the blocks get 60% of the draws, and the next 43% get none. */
	const struct pmb_distribution d = { PMB_ZONED,
					    .zones = { { 60, 7 }, { 60, 50 }, { 100, 100 } } };
	static struct pmb_odds odds;

	for (uint64_t count = 100; count < 1000000; count = count * 9 + 1) {
		const uint64_t hot = count * 7 / 100, cold_from = count / 2;
		double *shares;

		pmb_odds_make(&odds, &d, count);
		shares = odds_of_ranks(&odds, count);
		for (uint64_t block = 0; block < count; block++) {
			double exact = block < hot ? 0.6 / (double)hot : 0;

			if (block >= cold_from)
				exact = 0.4 / (double)(count - cold_from);
			assert_true(fabs(shares[block] - exact) <= 0.001 * exact);
		}
		assert_int_equal(odds.step, 1);
		free(shares);
	}
}

/* Draws are independent from row to row, so the test takes one of each. */
TEST(draws_from_the_table_pass_a_chi_squared_test_and_reach_every_block)
{
	enum {
		COUNT = 6000,
		MANY = 6000000
	};
	static struct pmb_odds odds;

	for (const struct pmb_distribution *d = distributions;
	     d < distributions + PMB_COUNT(distributions); d++) {
		double *counts = calloc(COUNT, sizeof(*counts)), total = 0, chi_squared = 0,
		       cells = 0;
		bool *reached = calloc(COUNT, sizeof(*reached));

		pmb_odds_make(&odds, d, COUNT);
		for (uint64_t i = 0; i < MANY; i++)
			counts[pmb_odds_rank(&odds, pmb_odds_row(12, i * PMB_ODDS_ROW),
					     i % PMB_ODDS_ROW)]++;
		for (int rank = 0; rank < COUNT; rank++)
			total += weight_among(d, rank, COUNT);
		for (int rank = 0; rank < COUNT; rank++) {
			const double expected = MANY * weight_among(d, rank, COUNT) / total;
			const uint64_t block = pmb_multiply_high(rank * odds.scatter, COUNT);

			chi_squared +=
				expected >= 5 ? pow(counts[rank] - expected, 2) / expected : 0;
			cells += expected >= 5;
			assert_false(reached[block]);
			reached[block] = true;
		}
		assert_true(chi_squared < cells + 4.5 * sqrt(2 * cells));
		free(counts);
		free(reached);
	}
}

/* The share of draws that come again within @reach draws, as a cache would see it. */
static double hit_rate(const uint32_t *ranks, size_t draws, size_t count, size_t reach)
{
	size_t *last = calloc(count, sizeof(*last)), hits = 0;

	for (size_t i = 1; i <= draws; i++) {
		hits += last[ranks[i - 1]] && i - last[ranks[i - 1]] <= reach;
		last[ranks[i - 1]] = i;
	}
	free(last);
	return (double)hits / (double)draws;
}

TEST(rows_of_draws_hit_a_cache_as_often_as_independent_ones)
{
	enum {
		COUNT = 20000,
		MANY = 500000
	};
	static uint32_t in_rows[MANY], apart[MANY];
	static struct pmb_odds odds;

	for (const struct pmb_distribution *d = distributions;
	     d < distributions + PMB_COUNT(distributions); d++) {
		struct pmb_skew skew = pmb_skew_of(d, COUNT);
		struct pmb_random random = { 13 };

		pmb_odds_make(&odds, d, COUNT);
		for (uint64_t i = 0; i < MANY; i++) {
			in_rows[i] = pmb_odds_rank(&odds, pmb_odds_row(13, i), i % PMB_ODDS_ROW);
			apart[i] = pmb_skew_rank(&skew, d, &random);
		}
		for (size_t reach = 1; reach < COUNT; reach *= 4) {
			const double got = hit_rate(in_rows, MANY, COUNT, reach);
			const double exact = hit_rate(apart, MANY, COUNT, reach);

			if (fabs(got - exact) > 0.01)
				fail_msg("kind %d, shape %g: %g hit within %zu draws, not %g",
					 d->kind, d->shape, got, reach, exact);
		}
	}
}

/* A linear congruence lies on a lattice, which must be too fine to show in pairs or in strides. */
TEST(uniform_draws_are_independent_of_the_one_before)
{
	enum {
		CELLS = 64 * 64
	};
	static const uint64_t sizes[] = { 64, 64 * 1001, 1 << 24, UINT64_C(3) << 32 };

	for (size_t i = 0; i < 2 * PMB_COUNT(sizes); i++) {
		struct pmb_walk walk = { PMB_ORDER_DRAWN, 0, sizes[i / 2], 1, .random = { i } };
		const uint64_t unit = i % 2 ? 1 : walk.blocks / 64;
		double counts[CELLS] = { 0 }, chi_squared = 0;

		for (int pair = 0; pair < 100 * CELLS; pair++) {
			const uint64_t first = pmb_walk_next(&walk, walk.order) / unit % 64;

			counts[first * 64 + pmb_walk_next(&walk, walk.order) / unit % 64]++;
		}
		for (int cell = 0; cell < CELLS; cell++)
			chi_squared += pow(counts[cell] - 100, 2) / 100;
		assert_true(fabs(chi_squared - CELLS) < 4.5 * sqrt(2 * CELLS));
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
		cmocka_unit_test(the_table_gives_each_rank_its_exact_odds_within_a_percent),
		cmocka_unit_test(
			draws_from_the_table_pass_a_chi_squared_test_and_reach_every_block),
		cmocka_unit_test(the_table_divides_each_zones_share_evenly),
		cmocka_unit_test(rows_of_draws_hit_a_cache_as_often_as_independent_ones),
		cmocka_unit_test(uniform_draws_are_independent_of_the_one_before),
		cmocka_unit_test(zipf_draws_the_same_with_and_without_its_short_cut),
		cmocka_unit_test(
			a_terabyte_of_small_blocks_has_the_right_hot_block_for_every_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
