/* Where a sweep.numjobs=plateau ends. A machine with two cores never gets that far. */
#include "unit.h"

#include "../../src/driver/health.h"

static const unsigned counts[] = { 1, 2, 4, 8, 12, 16, 24, 32, 48 };

/* The most threads that are tried, if each count gives its one of the @rates. */
static unsigned last_tried(const double *rates, const char *other_size)
{
	struct pmb_key_value size = { "bs", "4k" }, other = { "bs", other_size };
	struct pmb_entry entries[PMB_COUNT(counts)];
	struct pmb_repeat repeats[PMB_COUNT(counts)];
	struct pmb_result result = { .entries = entries };
	const struct pmb_job job = { .name = "a", .to_plateau = true };
	struct pmb_task task = { &job, .options = &size, .option_count = 1 };
	struct pmb_point point = { 0 };
	const struct pmb_step step = { .point = &point, .tasks = &task, .task_count = 1 };
	unsigned last = 0;

	for (size_t i = 0; i < PMB_COUNT(counts); i++) {
		point.number = i;
		if (pmb_step_is_past_plateau(&step, &result))
			continue;
		last = counts[i];
		repeats[i] = (struct pmb_repeat){ { .bytes = { (uint64_t)(rates[i] * 1e9) },
						    .runtime_ns = PMB_SECOND_NS } };
		entries[result.entry_count++] = (struct pmb_entry){ "a",
								    .point = i,
								    .options = &other,
								    .option_count = 1,
								    .work.to_plateau = true,
								    .thread_count = last,
								    .repeats = &repeats[i],
								    .repeat_count = 1 };
	}
	/* A later repeat has the same points, though the result now has them all. */
	for (point.number = 0; point.number < PMB_COUNT(counts); point.number++)
		assert_int_equal(pmb_step_is_past_plateau(&step, &result),
				 counts[point.number] > last);
	return last;
}

static void it_ends_after_two_level_steps(void **state)
{
	(void)state;
	assert_int_equal(last_tried((double[]){ 4, 9, 13, 13, 12, 10, 9, 8, 7 }, "4k"), 12);
	assert_int_equal(last_tried((double[]){ 3, 6, 12, 24, 33, 40, 41, 41, 41 }, "4k"), 32);
}

static void one_level_step_does_not_end_it(void **state)
{
	(void)state;
	assert_int_equal(last_tried((double[]){ 3, 6, 6, 24, 36, 48, 72, 96, 144 }, "4k"), 48);
}

static void another_curve_does_not_end_it(void **state)
{
	(void)state;
	assert_int_equal(last_tried((double[]){ 5, 5, 5, 5, 5, 5, 5, 5, 5 }, "64k"), 48);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_ends_after_two_level_steps),
		cmocka_unit_test(one_level_step_does_not_end_it),
		cmocka_unit_test(another_curve_does_not_end_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
