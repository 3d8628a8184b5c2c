/* Grouping, gaps, ranking and comparison, on results that are drawn from seeds. */
#include "unit.h"

#include "pmbench/changes.h"
#include "pmbench/findings.h"
#include "pmbench/ranking.h"

#include <math.h>

#define SEEDS 200
#define MOST_ENTRIES 24
#define REPEATS 5
#define BUDGET_ROUNDS 100

static struct pmb_arena arena;

static struct pmb_result new_result(void)
{
	return (struct pmb_result){
		.complete = true,
		.entries = pmb_arena_array(&arena, MOST_ENTRIES, sizeof(struct pmb_entry)),
	};
}

/* A point of 4 KiB writes, whose repeats stray from @iops by up to the share @noise. */
static struct pmb_entry *add(struct pmb_result *result, enum pmb_io_mode mode, double iops,
			     double noise, struct pmb_random *random)
{
	struct pmb_entry *entry = &result->entries[result->entry_count];

	*entry = (struct pmb_entry){
		.name = "job",
		.point = result->entry_count++,
		.engine = "psync",
		.mode = mode,
		.durability = PMB_DURABLE_BY_COUNT,
		.durable_every = 1,
		.methods = { [PMB_WRITE] = "pwrite" },
		.workload = "4 KiB random write",
		.pattern = "random write",
		.options = pmb_arena_array(&arena, 2, sizeof(*entry->options)),
		.threads = pmb_arena_array(&arena, 8, sizeof(*entry->threads)),
		.thread_count = 1,
		.repeats = pmb_arena_array(&arena, REPEATS, sizeof(*entry->repeats)),
		.repeat_count = REPEATS,
	};
	for (size_t i = 0; i < REPEATS; i++) {
		const uint64_t ops =
			(uint64_t)(iops * (1 + noise * (2 * pmb_random_unit(random) - 1)));

		entry->repeats[i].figures =
			(struct pmb_figures){ { 0, ops }, { 0, 4096 * ops }, PMB_SECOND_NS };
		pmb_figures_add_after(&entry->total, &entry->repeats[i].figures);
	}
	return entry;
}

static void sweep(struct pmb_entry *entry, const char *key, const char *value)
{
	entry->options[entry->option_count++] = (struct pmb_key_value){ key, value, true };
}

static struct pmb_entry *add_any(struct pmb_result *result, enum pmb_io_mode mode,
				 struct pmb_random *random)
{
	const double iops = 1000 * exp(3 * pmb_random_unit(random));

	return add(result, mode, iops, 0.5 * pmb_random_unit(random), random);
}

static void reverse(struct pmb_result *result)
{
	for (size_t i = 0, k = result->entry_count - 1; i < k; i++, k--) {
		const struct pmb_entry entry = result->entries[i];

		result->entries[i] = result->entries[k];
		result->entries[k] = entry;
	}
}

static struct pmb_gap gap_of(const struct pmb_result *results, size_t count)
{
	const struct pmb_rows rows = pmb_rows_make(results, count, &arena);

	return pmb_gap_between(rows.all.rows[0], rows.all.rows[1]);
}

static struct pmb_choice choose(const struct pmb_result *result, enum pmb_application application)
{
	const struct pmb_rows rows = pmb_rows_make(result, 1, &arena);
	struct pmb_ways ways;

	assert_true(pmb_ways_find(&ways, &rows, PMB_BEST_THREADS));
	return pmb_ways_choose(&ways, application);
}

TEST(a_gap_is_antisymmetric)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result result = new_result();
		struct pmb_gap there, back;

		add_any(&result, PMB_FSDAX_DAX, &random);
		add_any(&result, PMB_FSDAX_DAX, &random);
		there = gap_of(&result, 1);
		reverse(&result);
		back = gap_of(&result, 1);
		assert_true(fabs(there.lead + back.lead) < 1e-12);
		assert_true(fabs(there.margin - back.margin) < 1e-12);
		assert_int_equal(pmb_gap_certainty(there), pmb_gap_certainty(back));
	}
}

TEST(one_thing_measured_twice_seldom_has_a_clear_gap)
{
	size_t clear = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result result = new_result();

		add(&result, PMB_FSDAX_DAX, 1e5, 0.2, &random);
		add(&result, PMB_FSDAX_DAX, 1e5, 0.2, &random);
		clear += pmb_gap_certainty(gap_of(&result, 1)) == PMB_GAP_CLEAR;
	}
	/* 5 in 100 are expected at most, and this leaves room for two standard deviations. */
	assert_in_range(clear, 0, SEEDS * 8 / 100);
}

TEST(a_gap_between_files_allows_for_drift_and_one_of_single_runs_is_unknown)
{
	struct pmb_random random = { 1 };
	struct pmb_result one = new_result(), two[] = { new_result(), new_result() };

	two[0].entries[two[0].entry_count++] = *add(&one, PMB_FSDAX_DAX, 1080, 0.01, &random);
	two[1].entries[two[1].entry_count++] = *add(&one, PMB_FSDAX_DAX, 1000, 0.01, &random);
	assert_int_equal(pmb_gap_certainty(gap_of(&one, 1)), PMB_GAP_CLEAR);
	assert_int_equal(pmb_gap_certainty(gap_of(two, 2)), PMB_GAP_NOISY);
	one.entries->repeat_count = 1;
	assert_int_equal(pmb_gap_certainty(gap_of(&one, 1)), PMB_GAP_UNKNOWN);
}

/* For each point, a bit for each point that is in its group. */
static void find_company(const struct pmb_result *result, unsigned aspects, unsigned *company)
{
	const struct pmb_rows rows = pmb_rows_make(result, 1, &arena);
	const struct pmb_groups groups =
		pmb_rows_group(rows.all, &(struct pmb_likeness){ aspects }, &arena);

	assert_int_equal(groups.all.count, result->entry_count);
	for (size_t g = 0; g < groups.count; g++)
		PMB_EACH_ROW(row, groups.items[g])
			PMB_EACH_ROW(other, groups.items[g])
				company[row->entry->point] |= 1U << other->entry->point;
}

TEST(grouping_does_not_depend_on_the_order_of_the_rows)
{
	static const char *const sizes[] = { "4k", "4096", "8k" };

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result result = new_result();
		const unsigned aspects = pmb_random_below(&random, PMB_SAME_TURN) & ~PMB_SAME_POINT;
		unsigned forwards[MOST_ENTRIES] = { 0 }, backwards[MOST_ENTRIES] = { 0 };

		while (result.entry_count < MOST_ENTRIES) {
			struct pmb_entry *entry =
				add_any(&result, pmb_random_below(&random, 3), &random);

			entry->paced = pmb_random_below(&random, 2);
			sweep(entry, "size", sizes[pmb_random_below(&random, PMB_COUNT(sizes))]);
		}
		find_company(&result, aspects, forwards);
		reverse(&result);
		find_company(&result, aspects, backwards);
		assert_memory_equal(forwards, backwards, sizeof(forwards));
	}
}

TEST(options_are_alike_in_any_spelling_and_any_order)
{
	struct pmb_random random = { 1 };
	struct pmb_result result = new_result();
	unsigned company[3] = { 0 };

	for (int i = 0; i < 3; i++)
		add_any(&result, PMB_FSDAX_DAX, &random);
	sweep(&result.entries[0], "size", "4k");
	sweep(&result.entries[0], "offset", "0");
	sweep(&result.entries[1], "offset", "0");
	sweep(&result.entries[1], "size", "4096");
	sweep(&result.entries[2], "size", "8k");
	sweep(&result.entries[2], "offset", "0");
	find_company(&result, PMB_SAME_SWEEPS, company);
	assert_memory_equal(company, ((unsigned[]){ 3, 3, 4 }), sizeof(company));
}

TEST(unlike_syncs_part_a_section_unless_they_are_swept)
{
	struct pmb_random random = { 1 };
	struct pmb_result result = new_result();
	struct pmb_rows rows;

	add_any(&result, PMB_FSDAX_DAX, &random);
	add_any(&result, PMB_FSDAX_DAX, &random)->durable_every = 8;
	rows = pmb_rows_make(&result, 1, &arena);
	assert_int_equal(rows.sections.count, 2);
	assert_true(rows.all.rows[0]->parted);
	sweep(&result.entries[0], "fsync", "1");
	sweep(&result.entries[1], "fsync", "8");
	rows = pmb_rows_make(&result, 1, &arena);
	assert_int_equal(rows.sections.count, 1);
	assert_false(rows.all.rows[0]->parted);
}

TEST(a_mode_never_beats_its_own_figures_and_the_safer_one_is_taken)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed }, again = { seed };
		struct pmb_result result = new_result();
		struct pmb_choice choice;

		add_any(&result, PMB_FSDAX_DAX, &random);
		add_any(&result, PMB_SECTOR_CACHED, &again);
		choice = choose(&result, PMB_SURVIVES_TEARS);
		assert_int_equal(choice.way->mode, PMB_SECTOR_CACHED);
		assert_int_not_equal(pmb_gap_certainty(pmb_ways_gap(choice.way, choice.next)),
				     PMB_GAP_CLEAR);
		assert_int_not_equal(choice.outcome, PMB_FASTER);
	}
}

TEST(a_choice_meets_its_need_and_is_unbeaten_in_any_order)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result result = new_result();
		const enum pmb_application application = seed % PMB_APPLICATIONS;
		struct pmb_choice choice;

		for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++)
			add_any(&result, mode, &random);
		choice = choose(&result, application);
		assert_int_equal(pmb_io_modes[choice.way->mode].mapped,
				 application == PMB_MAPS_MEMORY);
		assert_true(pmb_io_modes[choice.way->mode].atomic ||
			    application != PMB_NEEDS_ATOMIC_SECTORS);
		assert_true(!choice.next || choice.gap.lead > 0 ||
			    pmb_gap_certainty(choice.gap) != PMB_GAP_CLEAR);
		reverse(&result);
		assert_int_equal(choose(&result, application).way->mode, choice.way->mode);
	}
}

static double normal(struct pmb_random *random)
{
	const double radius = sqrt(-2 * log(1 - pmb_random_unit(random)));

	return radius * cos(2 * M_PI * pmb_random_unit(random));
}

static void add_turn(struct pmb_entry *entry, double iops)
{
	const uint64_t ops = (uint64_t)iops;
	struct pmb_repeat *repeat = &entry->repeats[entry->repeat_count++];

	repeat->figures = (struct pmb_figures){ { 0, ops }, { 0, 4096 * ops }, PMB_SECOND_NS };
	pmb_figures_add_after(&entry->total, &repeat->figures);
}

/*
 * repeat=auto over three modes of these true @speeds. Each turn has its own @noise, on a machine
 * that wanders by as much and loses 1% with every turn.
 */
static struct pmb_choice run_rounds(struct pmb_result *result, const double speeds[3], double noise,
				    uint64_t seed)
{
	static const enum pmb_io_mode modes[] = { PMB_SECTOR_CACHED, PMB_FSDAX_CACHED,
						  PMB_FSDAX_DAX };
	struct pmb_choice choice = { .open_modes = ~0U };
	struct pmb_random random = { seed };
	double machine = 0;

	pmb_arena_free(&arena);
	*result = new_result();
	for (int i = 0; i < 3; i++) {
		struct pmb_entry *entry = add(result, modes[i], 0, 0, &random);

		entry->repeats = pmb_arena_array(&arena, BUDGET_ROUNDS, sizeof(*entry->repeats));
		entry->repeat_count = 0;
		entry->total = (struct pmb_figures){ 0 };
		entry->work.in_rounds = entry->work.until_decided = true;
	}
	for (unsigned round = 1; choice.open_modes && round <= BUDGET_ROUNDS; round++) {
		for (int turn = 0; turn < 3; turn++) {
			const int i = round % 2 ? turn : 2 - turn;

			machine += noise * normal(&random) - 0.01;
			if (choice.open_modes >> modes[i] & 1 &&
			    result->entries[i].repeat_count == round - 1)
				add_turn(&result->entries[i],
					 1e7 * speeds[i] * exp(machine + noise * normal(&random)));
		}
		if (round >= PMB_LEAST_ROUNDS && round % 2 == 0)
			choice = choose(result, PMB_SURVIVES_TEARS);
	}
	return choice;
}

TEST(like_modes_on_a_drifting_machine_tie_and_seldom_have_a_winner)
{
	for (int noisy = 0; noisy < 2; noisy++) {
		size_t moved = 0, ties = 0;

		for (uint64_t seed = 0; seed < SEEDS; seed++) {
			struct pmb_result result;
			const struct pmb_choice choice = run_rounds(
				&result, (double[]){ 1, 0.2, 1 }, noisy ? 0.1 : 0.03, seed);

			moved += choice.outcome == PMB_FASTER;
			ties += choice.outcome == PMB_TIED;
		}
		assert_in_range(moved, 0, SEEDS * 5 / 100);
		assert_true(noisy || ties >= SEEDS * 70 / 100);
	}
}

TEST(a_gap_of_15_percent_is_found_and_never_reversed_and_a_loser_stops_early)
{
	size_t found = 0, stopped = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		const double speeds[] = { seed % 2 ? 1.15 : 1, 0.2, seed % 2 ? 1 : 1.15 };
		struct pmb_result result;
		const struct pmb_choice choice = run_rounds(&result, speeds, 0.05, seed);

		stopped += result.entries[1].repeat_count < result.entries[0].repeat_count;
		assert_in_range(result.entries[1].repeat_count, PMB_LEAST_ROUNDS, 6);
		if (choice.outcome != PMB_FASTER)
			continue;
		assert_int_equal(choice.way->mode, seed % 2 ? PMB_SECTOR_CACHED : PMB_FSDAX_DAX);
		found++;
	}
	assert_in_range(found, SEEDS * 95 / 100, SEEDS);
	assert_in_range(stopped, SEEDS / 2, SEEDS);
}

TEST(a_row_that_did_less_does_not_win)
{
	for (int flaw = 0; flaw < 5; flaw++) {
		struct pmb_random random = { 1 };
		struct pmb_result result = new_result();
		struct pmb_entry *fast;

		add(&result, PMB_SECTOR_CACHED, 1000, 0.01, &random);
		add(&result, PMB_FSDAX_CACHED, 2000, 0.01, &random);
		fast = add(&result, PMB_FSDAX_DAX, 9000, 0.01, &random);
		fast->partial = flaw == 1;
		fast->work.engine = flaw == 2 ? PMB_CLASS_NO_IO : PMB_CLASS_OTHER;
		fast->durable_every += flaw == 3;
		fast->timing = flaw == 4 ? PMB_TIMING_OFF : PMB_TIMING_EACH;
		assert_int_equal(choose(&result, PMB_SURVIVES_TEARS).way->mode,
				 flaw ? PMB_FSDAX_CACHED : PMB_FSDAX_DAX);
	}
}

TEST(the_parts_of_a_bar_add_up_to_its_latency)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result result = new_result();
		struct pmb_breakdown breakdown;
		struct pmb_rows rows;
		struct pmb_ways ways;

		for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++) {
			struct pmb_entry *entry = add_any(&result, mode, &random);
			const uint64_t ns = 100 + pmb_random_below(&random, 10000);

			entry->namespace_mode = pmb_io_modes[mode].namespace_mode;
			entry->dax = pmb_io_modes[mode].dax;
			entry->page_cache = pmb_io_mode_is_cached(mode);
			entry->work.prefaults = seed % 2;
			entry->timed_sync_ns = pmb_random_below(&random, ns);
			pmb_moments_add(&entry->latency[PMB_WRITE].moments, ns);
		}
		rows = pmb_rows_make(&result, 1, &arena);
		assert_true(pmb_ways_find(&ways, &rows, PMB_BEST_THREADS));
		assert_true(pmb_breakdown_make(&breakdown, &ways, PMB_WRITE));
		assert_int_equal(breakdown.count, result.entry_count);
		for (const struct pmb_bar *bar = breakdown.bars;
		     bar < breakdown.bars + breakdown.count; bar++) {
			double sum = 0;

			for (int part = 0; part < PMB_PART_COUNT; part++) {
				assert_true(bar->ns[part] >= 0);
				sum += bar->ns[part];
			}
			assert_true(fabs(sum - bar->total_ns) < 1e-6);
		}
	}
}

TEST(a_result_has_not_changed_from_itself_and_is_no_outlier_among_its_copies)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result results[3] = { new_result() };
		struct pmb_matches changes, medians;
		struct pmb_rows rows;

		/* The jobs have one name, so they can pair off only by their order. */
		for (int i = 0; i < 4; i++)
			add_any(results, PMB_FSDAX_DAX, &random);
		results[1] = results[2] = results[0];
		changes = pmb_changes_between(results, 0, &arena);
		rows = pmb_rows_make(results, 3, &arena);
		medians = pmb_medians_of(&rows);
		assert_int_equal(changes.shared, 4);
		assert_int_equal(medians.shared, 4);
		for (size_t i = 0; i < 4; i++) {
			const struct pmb_match *match = &medians.items[i];

			assert_int_equal(changes.items[i].trend, PMB_TREND_SAME);
			assert_true(changes.items[i].changes[PMB_MEASURE_RATE].share == 0);
			assert_false(
				pmb_deviation_of(match, match->rows[0], 0).odd[PMB_MEASURE_RATE]);
		}
	}
}

TEST(a_regression_is_an_improvement_backwards)
{
	size_t regressions = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pmb_random random = { seed };
		struct pmb_result results[3] = { new_result(), new_result() };
		enum pmb_trend there, back;

		add_any(&results[0], PMB_FSDAX_DAX, &random);
		add_any(&results[1], PMB_FSDAX_DAX, &random);
		results[2] = results[0];
		there = pmb_changes_between(results, 0, &arena).items->trend;
		back = pmb_changes_between(results + 1, 0, &arena).items->trend;
		assert_int_equal(there == PMB_TREND_WORSE, back == PMB_TREND_BETTER);
		regressions += there == PMB_TREND_WORSE;
	}
	assert_in_range(regressions, SEEDS / 4, SEEDS * 3 / 4);
}

static enum pmb_showing collapse_of(double iops_of_many, double noise)
{
	struct pmb_random random = { 1 };
	struct pmb_result result = new_result();
	struct pmb_findings findings = { 0 };
	struct pmb_rows rows;

	add(&result, PMB_DEVDAX, 1000, noise, &random);
	add(&result, PMB_DEVDAX, iops_of_many, noise, &random)->thread_count = 8;
	result.entries[0].work.engine = result.entries[1].work.engine = PMB_CLASS_STORES;
	rows = pmb_rows_make(&result, 1, &arena);
	pmb_find_shapes(&findings, &rows);
	assert_int_equal(findings.count, 1);
	assert_int_equal(findings.items->topic, PMB_TOPIC_COLLAPSE);
	return findings.items->showing;
}

TEST(a_collapse_is_claimed_only_beyond_the_noise)
{
	assert_int_equal(collapse_of(600, 0.01), PMB_SHOWS_IT);
	assert_int_equal(collapse_of(900, 0.01), PMB_SHOWS_NOTHING);
	assert_int_equal(collapse_of(600, 0.9), PMB_SHOWS_NOISE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gap_is_antisymmetric),
		cmocka_unit_test(one_thing_measured_twice_seldom_has_a_clear_gap),
		cmocka_unit_test(
			a_gap_between_files_allows_for_drift_and_one_of_single_runs_is_unknown),
		cmocka_unit_test(grouping_does_not_depend_on_the_order_of_the_rows),
		cmocka_unit_test(options_are_alike_in_any_spelling_and_any_order),
		cmocka_unit_test(unlike_syncs_part_a_section_unless_they_are_swept),
		cmocka_unit_test(a_mode_never_beats_its_own_figures_and_the_safer_one_is_taken),
		cmocka_unit_test(a_choice_meets_its_need_and_is_unbeaten_in_any_order),
		cmocka_unit_test(like_modes_on_a_drifting_machine_tie_and_seldom_have_a_winner),
		cmocka_unit_test(
			a_gap_of_15_percent_is_found_and_never_reversed_and_a_loser_stops_early),
		cmocka_unit_test(a_row_that_did_less_does_not_win),
		cmocka_unit_test(the_parts_of_a_bar_add_up_to_its_latency),
		cmocka_unit_test(
			a_result_has_not_changed_from_itself_and_is_no_outlier_among_its_copies),
		cmocka_unit_test(a_regression_is_an_improvement_backwards),
		cmocka_unit_test(a_collapse_is_claimed_only_beyond_the_noise),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	pmb_arena_free(&arena);
	return failed;
}
