/* What the targets in tests/fuzz have found. */
#include "unit.h"

#include "pmbench/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TEST(compare_names_an_incomplete_result_that_came_from_no_file)
{
	struct pmb_result pair[2] = { 0 };
	struct pmb_error error = { 0 };
	struct pmb_comparison comparison;
	struct pmb_arena arena = { 0 };
	char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);

	assert_non_null(out);
	assert_int_equal(pmb_result_load(pair, TEST_DATA "/formats/result-1.json", &error), 0);
	pair[0].complete = false;
	pair[1] = pair[0];
	pair[0].label = NULL;
	pair[1].label = "after.json";
	assert_int_equal(pmb_comparison_make(&comparison, pair, 0.05, &arena, &error), 0);
	assert_int_equal(pmb_comparison_write_table(&comparison, out, &error), 0);
	assert_int_equal(fclose(out), 0);
	assert_non_null(strstr(text, "Incomplete run: OLD\nIncomplete run: after.json\n"));
	free(text);
	pmb_arena_free(&arena);
	pmb_result_free(pair);
}

/* It has no list of skipped jobs. Only clang's sanitizer sees arithmetic on that NULL. */
TEST(the_table_of_a_result_without_a_list_of_skipped_jobs_skips_nothing)
{
	struct pmb_result result = { 0 };
	struct pmb_error error = { 0 };
	char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);

	assert_non_null(out);
	assert_int_equal(pmb_result_load(&result, TEST_DATA "/formats/result-1.json", &error), 0);
	result.skipped = NULL;
	result.skipped_count = 0;
	assert_int_equal(pmb_format_write(pmb_format_at(0), &result, 1, NULL, out, &error), 0);
	assert_int_equal(fclose(out), 0);
	assert_non_null(strstr(text, result.entries[0].name));
	assert_null(strstr(text, "Skipped"));
	free(text);
	pmb_result_free(&result);
}

TEST(a_percentile_fits_an_integer_whatever_the_file_claims)
{
	struct pmb_latency latency = { { 2, UINT64_MAX, UINT64_MAX },
				       &(struct pmb_bin){ 0, 2 },
				       1,
				       &(struct pmb_mark){ 75, 1e30 },
				       1 };

	for (int percent = 50; percent <= 100; percent += 25)
		assert_true(pmb_latency_percentile_ns(&latency, percent) < 0x1p64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compare_names_an_incomplete_result_that_came_from_no_file),
		cmocka_unit_test(
			the_table_of_a_result_without_a_list_of_skipped_jobs_skips_nothing),
		cmocka_unit_test(a_percentile_fits_an_integer_whatever_the_file_claims),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
