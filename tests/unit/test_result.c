#include "unit.h"

#include "pmbench/engine.h"
#include "pmbench/evidence.h"

#include <string.h>

static struct pmb_arena arena;

/* The one warning that follows from @evidence, which has to be @id. */
static struct pmb_warning only(enum pmb_warning_id id, struct pmb_evidence evidence)
{
	struct pmb_entry entry = { 0 };

	pmb_entry_judge(&entry, &evidence, &arena);
	assert_int_equal(entry.warning_count, 1);
	assert_int_equal(pmb_warning_id_of(entry.warnings), id);
	return *entry.warnings;
}

TEST(a_pause_is_told_with_its_share_of_the_window)
{
	struct pmb_evidence evidence = { .window_ns = 3 * PMB_SECOND_NS };
	struct pmb_entry entry = { 0 };

	pmb_entry_judge(&entry, &evidence, &arena);
	assert_int_equal(entry.warning_count, 0);
	evidence.paused_ns = 2 * PMB_SECOND_NS;
	assert_string_equal(only(PMB_WARNING_PAUSED, evidence).id, "paused");
	assert_non_null(strstr(only(PMB_WARNING_PAUSED, evidence).message, "66.7%"));
}

TEST(the_plan_may_give_the_remedy_for_an_overlap)
{
	struct pmb_evidence evidence = { .sequential_overlap = true };

	assert_non_null(strstr(only(PMB_WARNING_OVERLAP, evidence).remedy, "range=split"));
	evidence.overlap_remedy = "use offset";
	assert_string_equal(only(PMB_WARNING_OVERLAP, evidence).remedy, "use offset");
}

TEST(a_remedy_that_loses_data_says_so)
{
	const struct pmb_evidence small_write = {
		.writes = true, .durable = true, .through_cpu_cache = true, .cache_bytes = PMB_MIB
	};

	assert_non_null(
		strstr(only(PMB_WARNING_CACHE_RESIDENT, small_write).remedy, "overwritten"));
}

TEST(a_warning_of_a_later_release_is_kept)
{
	const struct pmb_warning later = { "later", "message", "remedy" };
	struct pmb_entry entry = { 0 };

	pmb_entry_keep_warning(&entry, &later, &arena);
	pmb_entry_keep_warning(&entry, &later, &arena);
	assert_int_equal(entry.warning_count, 1);
	assert_string_equal(entry.warnings->id, "later");
}

/* Results are read without the engines, so they have a list of the aliases of their own. */
TEST(results_know_every_alias_of_an_engine)
{
	for (size_t i = 0; pmb_engine_at(i); i++) {
		const struct pmb_engine *engine = pmb_engine_at(i);

		for (size_t a = 0; a < PMB_COUNT(engine->aliases) && engine->aliases[a]; a++) {
			struct pmb_key_value option = { "ioengine", engine->aliases[a] };
			struct pmb_entry entry = { .options = &option, .option_count = 1 };
			struct pmb_text room;

			assert_string_equal(pmb_entry_value(&entry, "ioengine", &room),
					    engine->name);
		}
	}
}

/* Two threads of one job, each of which ran twice. */
TEST(threads_and_repeats_merge_by_the_schemas_rules)
{
	static struct pmb_figures slices[PMB_MAX_SERIES - 1];
	struct pmb_result result = { 0 };
	const struct pmb_entry *all;
	struct pmb_error error;

	for (size_t i = 0; i < PMB_COUNT(slices); i++)
		slices[i] = (struct pmb_figures){ { 1 }, .runtime_ns = 1 };
	for (uint64_t part = 0; part < 4; part++) {
		struct pmb_entry entry = {
			.first_thread = part % 2,
			.partial = part == 3,
			.page_bytes = 4 - part,
			.usage = { .user_ns = 1 << part, .switches = 1 },
			.tool = { .ns = 1 << part },
			.series = slices,
			.series_count = PMB_COUNT(slices),
		};
		const struct pmb_result fresh = { .entries = &entry, .entry_count = 1 };

		assert_int_equal(pmb_result_absorb(&result, &fresh, &error), 0);
	}
	all = pmb_entries_merge_threads(result.entries, result.entry_count, &arena);
	assert_true(all->partial);
	assert_int_equal(all->page_bytes, 1);
	assert_int_equal(all->usage.user_ns, 1 + 2 + 4 + 8);
	assert_int_equal(all->usage.switches, 4);
	assert_int_equal(all->tool.ns, 2 + 8);
	assert_int_equal(all->series_count, PMB_COUNT(slices));
	for (size_t i = 0; i < all->series_count; i++) {
		assert_int_equal(all->series[i].ops[PMB_READ], 4);
		assert_int_equal(all->series[i].runtime_ns, 2);
	}
	pmb_result_free(&result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pause_is_told_with_its_share_of_the_window),
		cmocka_unit_test(the_plan_may_give_the_remedy_for_an_overlap),
		cmocka_unit_test(a_remedy_that_loses_data_says_so),
		cmocka_unit_test(a_warning_of_a_later_release_is_kept),
		cmocka_unit_test(results_know_every_alias_of_an_engine),
		cmocka_unit_test(threads_and_repeats_merge_by_the_schemas_rules),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	pmb_arena_free(&arena);
	return failed;
}
