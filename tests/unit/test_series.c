#include "unit.h"

#include "../../src/run/series.h"

static struct pmb_figures slices[PMB_MAX_SERIES];

TEST(a_day_fits_and_keeps_its_rate_and_its_stall)
{
	static struct pmb_series steady;
	uint64_t ops = 0, ns = 0;
	size_t count;

	for (uint64_t second = 0; second < 86400; second++)
		if (second / 1024 != 7)
			pmb_series_add(&steady, second * PMB_SECOND_NS,
				       &(struct pmb_tally){ { 10 } });
	pmb_series_add(&steady, 300 * PMB_SECOND_NS, &(struct pmb_tally){ { 0, 5 } });
	count = pmb_series_slice(
		&steady, &(struct pmb_figures){ .runtime_ns = 86400 * PMB_SECOND_NS }, slices);

	for (size_t i = 0; i < count; i++) {
		assert_true(pmb_figures_iops(&slices[i], PMB_READ) ==
			    (ns / PMB_SECOND_NS / 1024 == 7 ? 0 : 10));
		ops += slices[i].ops[PMB_READ];
		ns += slices[i].runtime_ns;
	}
	assert_int_equal(ops, 10 * (86400 - 1024));
	assert_int_equal(ns, 86400 * PMB_SECOND_NS);
	assert_int_equal(slices[1].ops[PMB_WRITE], 5);
}

TEST(a_sliver_joins_the_second_before_it)
{
	const struct pmb_figures window = { .runtime_ns = 2 * PMB_SECOND_NS + 200 };
	static struct pmb_series series;

	pmb_series_add(&series, 2 * PMB_SECOND_NS + 100, &(struct pmb_tally){ { 7 } });
	assert_int_equal(pmb_series_slice(&series, &window, slices), 2);
	assert_int_equal(slices[1].ops[PMB_READ], 7);
	assert_int_equal(slices[1].runtime_ns, PMB_SECOND_NS + 200);
}

TEST(a_direction_that_ends_early_keeps_its_rate)
{
	const struct pmb_figures window = { .runtime_ns = 3 * PMB_SECOND_NS,
					    .idle_ns = { 3 * PMB_SECOND_NS / 2 } };
	static struct pmb_series series;

	for (uint64_t half = 0; half < 6; half++)
		pmb_series_add(&series, half * PMB_SECOND_NS / 2,
			       &(struct pmb_tally){ { half < 3 ? 50 : 0, 5 } });
	assert_int_equal(pmb_series_slice(&series, &window, slices), 3);
	for (size_t i = 0; i < 3; i++) {
		assert_true(pmb_figures_iops(&slices[i], PMB_READ) == (i < 2 ? 100 : 0));
		assert_true(pmb_figures_iops(&slices[i], PMB_WRITE) == 10);
	}
	assert_int_equal(pmb_figures_ns(&slices[2], PMB_READ), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_day_fits_and_keeps_its_rate_and_its_stall),
		cmocka_unit_test(a_sliver_joins_the_second_before_it),
		cmocka_unit_test(a_direction_that_ends_early_keeps_its_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
