/* Sweeps and their points. */
#include "test_job.h"

static void the_first_sweep_varies_slowest(void **state)
{
	struct fixture *f = *state;

	jobs_of(f, "[a]\nsweep.numjobs=1,2\nsweep.bs=1k,2k,3k", NULL);
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 6);
	for (size_t i = 0; i < 6; i++) {
		assert_int_equal(point(f, 0, i)->numjobs, 1 + i / 3);
		assert_int_equal(point(f, 0, i)->bs_bytes[PMB_WRITE], 1024 * (1 + i % 3));
	}
}

static void quotes_keep_a_comma(void **state)
{
	struct fixture *f = *state;
	const struct pmb_setting *setting;

	jobs_of(f, NULL, FLAGS("sweep.bs=1k, \"2k,4k\""));
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 2);
	assert_int_equal(point(f, 0, 1)->bs_bytes[PMB_WRITE], 4096);
	setting = pmb_job_setting(point(f, 0, 1), "bs");
	assert_string_equal(setting->value, "2k,4k");
	assert_true(setting->swept);
}

static void quotes_may_enclose_a_list_of_plain_values(void **state)
{
	struct fixture *f = *state;

	job_with(f, "sweep.numjobs=\"1,2\"");
	assert_int_equal(point(f, 0, 1)->numjobs, 2);
	job_with(f, "sweep.cpus_allowed=\"1,2\"");
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 1);
}

static void a_global_sweep_steps_a_group_together(void **state)
{
	struct fixture *f = *state;

	jobs_of(f, "[global]\nsweep.numjobs=1,5\n[a]\n[b]\n[c]\nstonewall", NULL);
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 2);
	assert_int_equal(pmb_jobs_point_count(f->jobs, 1), 2);
	assert_int_equal(point(f, 0, 1)[0].numjobs, 5);
	assert_int_equal(point(f, 0, 1)[1].numjobs, 5);
}

static void a_flag_sweep_is_one_axis(void **state)
{
	struct fixture *f = *state;

	jobs_of(f, "[a]\nnumjobs=9\n[b]", FLAGS("sweep.numjobs=1,5"));
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 2);
	assert_int_equal(point(f, 0, 1)[0].numjobs, 5);
}

static void sweeps_of_two_sections_multiply(void **state)
{
	struct fixture *f = *state;

	jobs_of(f, "[a]\nsweep.numjobs=1,2\n[b]\nsweep.numjobs=3,4", NULL);
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 4);
	assert_int_equal(point(f, 0, 2)[0].numjobs, 2);
	assert_int_equal(point(f, 0, 2)[1].numjobs, 3);
}

static void a_plain_value_replaces_a_sweep(void **state)
{
	struct fixture *f = *state;
	const char *text = "[global]\nsweep.numjobs=1,2\n[a]\n[b]\nnumjobs=7";

	jobs_of(f, text, NULL);
	assert_int_equal(point(f, 0, 1)[0].numjobs, 2);
	assert_int_equal(point(f, 0, 1)[1].numjobs, 7);
	jobs_of(f, text, FLAGS("numjobs=3"));
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 1);
}

static void a_variable_may_hold_the_list(void **state)
{
	struct fixture *f = *state;

	assert_int_equal(setenv("PMB_TEST_LIST", "1,2,$ncpus", 1), 0);
	job_with(f, "sweep.description=${PMB_TEST_LIST},$ncpus");
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), 4);
	assert_string_equal(point(f, 0, 3)->description, "6");
}

static void bad_sweeps_are_refused(void **state)
{
	struct fixture *f = *state;

	line_refused(f, "sweep.bs=", "empty");
	line_refused(f, "sweep.bs=4k,,8k", "value 2 is empty");
	line_refused(f, "sweep.bs=4k,8k,4K", "twice");
	line_refused(f, "sweep.stonewall=0,1", "cannot be swept");
	line_refused(f, "sweep.direct", "needs a value");
}

static void the_points_are_limited_in_total(void **state)
{
	struct fixture *f = *state;
	const char *text =
		"[a]\nsweep.fsync=0,1,2,3,4,5,6,7,8,9\nsweep.fdatasync=0,1,2,3,4,5,6,7,8,9\n"
		"sweep.offset=0,1,2,3,4,5,6,7,8,9\nsweep.runtime=0,1,2,3,4,5,6,7,8,9\n"
		"sweep.randseed=0,1,2,3,4,5,6,7,8,9\n";

	jobs_of(f, text, NULL);
	assert_int_equal(pmb_jobs_point_count(f->jobs, 0), PMB_MAX_POINTS);
	assert_int_equal(point(f, 0, 73456)->fsync, 7);
	assert_int_equal(point(f, 0, 73456)->randseed, 6);
	refused(f, pmb_arena_printf(&f->arena, "%s[b]\nstonewall", text), NULL, "100000 points");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		JOB_TEST(the_first_sweep_varies_slowest),
		JOB_TEST(quotes_keep_a_comma),
		JOB_TEST(quotes_may_enclose_a_list_of_plain_values),
		JOB_TEST(a_global_sweep_steps_a_group_together),
		JOB_TEST(a_flag_sweep_is_one_axis),
		JOB_TEST(sweeps_of_two_sections_multiply),
		JOB_TEST(a_plain_value_replaces_a_sweep),
		JOB_TEST(a_variable_may_hold_the_list),
		JOB_TEST(bad_sweeps_are_refused),
		JOB_TEST(the_points_are_limited_in_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
