#include "unit.h"

#include "pmbench/workload.h"

#include <math.h>
#include <string.h>

#define FILES 4
#define MOST_BYTES 8192

struct trial {
	struct pmb_pattern pattern;
	struct pmb_extent extents[FILES];
	size_t files;
	uint8_t visits[FILES][MOST_BYTES];
	struct pmb_tally tally, recount;
};

static void draw_trial(struct trial *trial, struct pmb_random *random)
{
	struct pmb_pattern *pattern = &trial->pattern;
	uint32_t block = 1 + pmb_random_below(random, 16);

	memset(trial, 0, sizeof(*trial));
	pattern->read_percent = 50 * pmb_random_below(random, 3);
	pattern->random_percent[0] = pattern->random_percent[1] = 50 * pmb_random_below(random, 3);
	pattern->block_bytes[PMB_READ] = block;
	pattern->block_bytes[PMB_WRITE] = block * (1 + pmb_random_below(random, 2));
	pattern->independent = !pmb_random_below(random, 4);
	pattern->service = pmb_random_below(random, 3);
	pattern->service_ops = 1 + pmb_random_below(random, 3);
	trial->files = 1 + pmb_random_below(random, FILES);
	for (size_t i = 0; i < trial->files; i++)
		trial->extents[i] = (struct pmb_extent){ pmb_random_below(random, 100),
							 32 + pmb_random_below(random, 4000) };
}

static void play(struct trial *trial, const struct pmb_quota *quota, struct pmb_random *random)
{
	struct pmb_generator *generator =
		pmb_generator_new(&trial->pattern, trial->extents, trial->files);
	struct pmb_op ops[PMB_BATCH_OPS];
	size_t count;

	pmb_generator_start(generator, quota, pmb_random_next(random));
	while ((count = pmb_generator_fill(generator, ops,
					   1 + pmb_random_below(random, PMB_BATCH_OPS),
					   &trial->tally))) {
		for (const struct pmb_op *op = ops; op < ops + count; op++) {
			struct pmb_extent extent = trial->extents[op->file];

			assert_true(op->length > 0);
			assert_in_range(op->offset, extent.offset,
					extent.offset + extent.length - op->length);
			for (uint32_t i = 0; i < op->length; i++)
				trial->visits[op->file][op->offset + i - extent.offset]++;
			trial->recount.ops[op->direction]++;
			trial->recount.bytes[op->direction] += op->length;
		}
	}
	assert_memory_equal(&trial->tally, &trial->recount, sizeof(trial->tally));
	pmb_generator_delete(generator);
}

TEST(a_covering_pattern_visits_each_byte_once_a_loop)
{
	struct pmb_random random = { 1 };
	static struct trial trial;
	unsigned covering = 0;

	for (int i = 0; i < 600; i++) {
		draw_trial(&trial, &random);
		play(&trial, &(struct pmb_quota){ .loops = 3 }, &random);
		covering += pmb_pattern_covers(&trial.pattern);
		for (size_t f = 0; pmb_pattern_covers(&trial.pattern) && f < trial.files; f++) {
			uint64_t used = pmb_round_down(trial.extents[f].length,
						       pmb_pattern_least_bytes(&trial.pattern));

			for (size_t at = 0; at < trial.extents[f].length; at++)
				assert_int_equal(trial.visits[f][at], at < used ? 3 : 0);
		}
	}
	assert_true(covering > 200);
}

TEST(a_quota_ends_each_loop)
{
	struct pmb_random random = { 2 };
	static struct trial trial;

	for (int i = 0; i < 200; i++) {
		uint64_t limit = 1 + pmb_random_below(&random, 9000);

		draw_trial(&trial, &random);
		play(&trial, &(struct pmb_quota){ PMB_ENDLESS, limit, 2 }, &random);
		assert_int_equal(trial.tally.ops[0] + trial.tally.ops[1], 2 * limit);
		draw_trial(&trial, &random);
		play(&trial, &(struct pmb_quota){ limit, 0, 1 }, &random);
		assert_in_range(trial.tally.bytes[0] + trial.tally.bytes[1], limit,
				limit + pmb_pattern_most_bytes(&trial.pattern) - 1);
	}
}

/* verify replays the list, so a walk must go the same way, however the two take turns. */
TEST(a_walk_takes_the_same_steps_as_the_list)
{
	struct pmb_random random = { 3 };
	static struct trial trial;
	unsigned walks = 0;

	for (int i = 0; i < 2000; i++) {
		struct pmb_quota quota = { pmb_random_below(&random, 2) * 5000,
					   pmb_random_below(&random, 2) * 700, 3 };
		struct pmb_generator *walker, *lister;
		struct pmb_op op, expected;
		struct pmb_walk *walk;
		size_t count;

		draw_trial(&trial, &random);
		walker = pmb_generator_new(&trial.pattern, trial.extents, trial.files);
		lister = pmb_generator_new(&trial.pattern, trial.extents, trial.files);
		pmb_generator_start(walker, &quota, i);
		pmb_generator_start(lister, &quota, i);
		walk = pmb_generator_walk(walker);
		walks += walk != NULL;
		while (walk && (count = pmb_generator_reserve(
					walker, 1 + pmb_random_below(&random, 900)))) {
			for (size_t step = 0; step < count; step++) {
				assert_true(
					pmb_generator_fill(lister, &expected, 1, &trial.recount));
				assert_int_equal(pmb_walk_next(walk, walk->order), expected.offset);
				assert_int_equal(walk->block_bytes, expected.length);
				assert_int_equal(pmb_walk_next_writes(walk), expected.direction);
				walk->writes += expected.direction;
			}
			pmb_generator_tally(walker, count, &trial.tally);
			if (pmb_generator_fill(walker, &op, 1, &trial.tally)) {
				pmb_generator_fill(lister, &expected, 1, &trial.recount);
				assert_memory_equal(&op, &expected, sizeof(op));
			}
		}
		assert_true(!walk || !pmb_generator_fill(lister, &op, 1, &trial.recount));
		assert_memory_equal(&trial.tally, &trial.recount, sizeof(trial.tally));
		pmb_generator_delete(walker);
		pmb_generator_delete(lister);
	}
	assert_true(walks > 100);
}

/* A hardware prefetcher would exploit a stride that recurs, and flatter the result. */
TEST(shuffled_order_is_uniform_and_has_no_favourite_stride)
{
	enum {
		BINS = 64,
		BATCHES = 65536 / PMB_BATCH_OPS
	};
	const struct pmb_pattern pattern = { 100, { 100, 100 }, { 64, 64 }, .service_ops = 1 };

	for (uint64_t blocks = 1 << 20; blocks < UINT64_C(1) << 40; blocks = blocks * 37) {
		struct pmb_generator *generator =
			pmb_generator_new(&pattern, &(struct pmb_extent){ 0, 64 * blocks }, 1);
		double counts[3][BINS] = { 0 }, expected = BATCHES * PMB_BATCH_OPS / (double)BINS;
		struct pmb_op ops[PMB_BATCH_OPS];
		uint64_t last = 0;

		pmb_generator_start(generator, &(struct pmb_quota){ .loops = 1 }, blocks);
		for (int batch = 0; batch < BATCHES; batch++) {
			pmb_generator_fill(generator, ops, PMB_BATCH_OPS, &(struct pmb_tally){ 0 });
			for (size_t i = 0; i < PMB_BATCH_OPS; i++) {
				uint64_t block = ops[i].offset / 64,
					 stride = (block + blocks - last) % blocks;

				counts[0][block * BINS / blocks]++;
				counts[1][stride * BINS / blocks]++;
				counts[2][stride % BINS]++;
				last = block;
			}
		}
		for (size_t c = 0; c < PMB_COUNT(counts); c++) {
			double chi_squared = 0;

			for (int bin = 0; bin < BINS; bin++)
				chi_squared += pow(counts[c][bin] - expected, 2) / expected;
			assert_true(chi_squared < 115); /* p = 0.0001, with 63 degrees of freedom */
		}
		pmb_generator_delete(generator);
	}
}

TEST(filler_depends_only_on_its_place_and_has_no_zero_word)
{
	static uint64_t whole[512];
	char part[100];

	pmb_filler_write(whole, 0, sizeof(whole));
	for (size_t i = 0; i < PMB_COUNT(whole); i++)
		assert_true(whole[i] && (!i || whole[i] != whole[i - 1]));
	for (size_t offset = 0; offset < 20; offset++) {
		pmb_filler_write(part, offset, 1 + 3 * offset);
		assert_memory_equal(part, (char *)whole + offset, 1 + 3 * offset);
	}
}

/* Its cost is timed then, and most of that is in dropping what lies past the last block. */
TEST(a_shuffled_walk_can_be_followed_before_its_first_pass)
{
	const struct pmb_pattern pattern = { 100, { 100, 100 }, { 1, 1 }, .service_ops = 1 };
	struct pmb_generator *generator =
		pmb_generator_new(&pattern, &(struct pmb_extent){ 0, 33 }, 1);
	struct pmb_walk walk = *pmb_generator_walk(generator);
	uint64_t seen = 0;

	for (int i = 0; i < 33; i++)
		seen |= UINT64_C(1) << pmb_walk_next(&walk, walk.order);
	assert_int_equal(seen, (UINT64_C(1) << 33) - 1);
	pmb_generator_delete(generator);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_covering_pattern_visits_each_byte_once_a_loop),
		cmocka_unit_test(a_quota_ends_each_loop),
		cmocka_unit_test(a_walk_takes_the_same_steps_as_the_list),
		cmocka_unit_test(a_shuffled_walk_can_be_followed_before_its_first_pass),
		cmocka_unit_test(shuffled_order_is_uniform_and_has_no_favourite_stride),
		cmocka_unit_test(filler_depends_only_on_its_place_and_has_no_zero_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
