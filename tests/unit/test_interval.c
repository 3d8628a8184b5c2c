#include "unit.h"

#include "pmbench/stats.h"

#include <math.h>

TEST(quantiles_match_the_published_table)
{
	static const double rows[][3] = {
		{ 0.95, 1, 12.706 },  { 0.95, 2, 4.303 },   { 0.95, 4, 2.776 },
		{ 0.95, 9, 2.262 },   { 0.99, 5, 4.032 },   { 0.95, 30, 2.042 },
		{ 0.999, 10, 4.587 }, { 0.95, 120, 1.980 },
	};

	for (size_t i = 0; i < PMB_COUNT(rows); i++)
		assert_true(fabs(pmb_student_t(rows[i][0], rows[i][1]) - rows[i][2]) < 0.001);
}

static struct pmb_sample draw(struct pmb_random *random, int count, double deviation)
{
	struct pmb_sample sample = { 0 };

	while (count--)
		pmb_sample_add(&sample, deviation * sqrt(-2 * log1p(-pmb_random_unit(random))) *
						cos(2 * M_PI * pmb_random_unit(random)));
	return sample;
}

TEST(intervals_hold_the_truth_nineteen_times_in_twenty)
{
	struct pmb_random random = { 7 };
	unsigned alone = 0, apart = 0;

	for (int i = 0; i < 3000; i++) {
		struct pmb_sample a = draw(&random, 4, 1), b = draw(&random, 6, 3);

		alone += fabs(a.mean) <= pmb_sample_margin(&a);
		apart += fabs(a.mean - b.mean) <= pmb_samples_margin(&a, &b, 0.95, 0);
	}
	assert_in_range(alone, 2810, 2890);
	assert_in_range(apart, 2810, 2920);
}

TEST(one_value_has_no_interval)
{
	struct pmb_random random = { 1 };
	struct pmb_sample one = draw(&random, 1, 1), five = draw(&random, 5, 1);

	assert_true(isnan(pmb_sample_margin(&one)));
	assert_true(isnan(pmb_samples_margin(&one, &five, 0.95, 0.1)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantiles_match_the_published_table),
		cmocka_unit_test(intervals_hold_the_truth_nineteen_times_in_twenty),
		cmocka_unit_test(one_value_has_no_interval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
