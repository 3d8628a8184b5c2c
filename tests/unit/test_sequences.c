/*
 * `pmbench verify` replays the generators to find what an earlier release wrote. These hashes are
 * those of release 0.2.0, so a change that moves one makes users' data unverifiable.
 */
#include "unit.h"

#include "../../src/engine/kernel/steps.h"
#include "../../src/workload/skew.h"

#include "pmbench/workload.h"

#include <inttypes.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)
#define MOST_FILES 700

#define BS(bytes) .block_bytes = { bytes, bytes }
#define RANDOM(percent) .random_percent = { percent, percent }
#define READS(percent) .read_percent = percent
#define SKEW(kind, shape) RANDOM(100), .independent = true, .distribution = { kind, shape }
#define SERVICE(kind, ops) .service = PMB_SERVICE_##kind, .service_ops = ops
#define RANGE .sizes = { { 4096 }, { 2048 } }
#define SPLIT                                                                                      \
	.sizes = { { 8192, 3, { 512, 1536, 8192 }, { 0.5, 0.3, 0.2 } },                            \
		   { 4096, 2, { 512, 4096 }, { 0.9, 0.1 } } }

/* Each pattern runs on one file, then on three and on hundreds under every kind of service. */
static const struct pin {
	const char *name;
	uint64_t one_file, several_files, many_files;
	struct pmb_pattern pattern;
} pins[] = {
	{ "read",
	  0x880807d1946e5c60,
	  0x4ec3364c35f0a631,
	  0x3b7b395f296b6de1,
	  { BS(512), READS(100) } },
	{ "write", 0x0443810f95547af5, 0x1ae061258e8804a2, 0xb6da83ea3e4e0c6d, { BS(1000) } },
	{ "strided",
	  0x4d88f94eaa812426,
	  0x5ae3b9b560fb3879,
	  0x28969b088d191adc,
	  { BS(512), .stride_bytes = 1536 } },
	{ "shuffled",
	  0xcd1578be8d103d6b,
	  0xaaaa117ba55b9e5c,
	  0xa71f0216dc756b46,
	  { BS(512), RANDOM(100) } },
	{ "drawn",
	  0xe5f51e1b2d7066d6,
	  0x698ca1660aa6e26f,
	  0xcbd132339b1e9cf8,
	  { BS(512), RANDOM(100), READS(100), .independent = true } },
	{ "sequential mix",
	  0x57fafa4d6d17e755,
	  0xf2af94fba6592e6b,
	  0xcc3677c47aea6178,
	  { BS(512), READS(70) } },
	{ "shuffled mix",
	  0x897753852394961a,
	  0x3c97f7c787279cf2,
	  0xaf8b0d69ef4c7b69,
	  { BS(512), RANDOM(100), READS(30) } },
	{ "drawn mix",
	  0xb81fff6bf92fdef3,
	  0xd7ecbec83b94b60d,
	  0x9bb977b67872e9e7,
	  { BS(512), RANDOM(100), READS(50), .independent = true } },
	{ "two sizes",
	  0xf47554a20a460c48,
	  0xd44cf950e410e0af,
	  0x8a9cc025d7cbc834,
	  { RANDOM(100), READS(50), .block_bytes = { 512, 2048 } } },
	{ "partly random",
	  0x3844632e0ae60f33,
	  0xd4acc179cbb66d59,
	  0x8adfb8584ae2954b,
	  { BS(512), RANDOM(40) } },
	{ "random by direction",
	  0xb68d666fa235f3c3,
	  0x0b8f26e88b91dd7c,
	  0xd4e9c1df08e7e7cd,
	  { BS(512), READS(50), .random_percent = { 100, 20 }, .independent = true } },
	{ "runs",
	  0x6af6c0616c74654e,
	  0x29f99da2a9696446,
	  0xf7dd473b606721ac,
	  { BS(512), RANDOM(100), .run_ops = 4 } },
	{ "bsrange in order",
	  0x473e4af88ce075b2,
	  0x533feda96a9054db,
	  0x707726ea547b23e8,
	  { BS(512), READS(100), RANGE } },
	{ "bsrange",
	  0x9bb238ff63b513be,
	  0xfa8199bb2b851d95,
	  0xdedad5d5e59738ec,
	  { BS(512), RANDOM(100), READS(50), RANGE } },
	{ "bssplit in order",
	  0x5a6a65413c2ac022,
	  0xf5e4afefd1ec2774,
	  0xac2ba2970c76655d,
	  { BS(512), SPLIT } },
	{ "bssplit",
	  0xfb4f045fe47810aa,
	  0x21bed65ebd59c942,
	  0x768ec80938f75598,
	  { BS(512), RANDOM(100), READS(50), SPLIT } },
	{ "fine blockalign",
	  0x2f9240f1a470acc2,
	  0x60b594b6d78b9095,
	  0x772c95acd2b51fbc,
	  { BS(1024), RANDOM(100), .align_bytes = { 256, 256 } } },
	{ "coarse blockalign",
	  0xec5fab0c93506332,
	  0x93ab78e5b49b7680,
	  0x1e8eae3b3b59ecdf,
	  { BS(512), RANDOM(100), READS(50), .align_bytes = { 4096, 2048 }, .independent = true } },
	{ "zipf",
	  0x6b873bdb061709ce,
	  0x0926406aff5e7cab,
	  0x3989f71ae7bf5798,
	  { BS(512), SKEW(PMB_ZIPF, 1.2) } },
	{ "flat zipf",
	  0x50d9a6617357c7b9,
	  0x5fa599e022ed89ee,
	  0xe4db9aee100ea930,
	  { BS(512), SKEW(PMB_ZIPF, 0.8), READS(50), SPLIT } },
	{ "pareto",
	  0xc5967a1042258093,
	  0xc907f894ae4222b3,
	  0xd268e00a3f9599f1,
	  { BS(512), SKEW(PMB_PARETO, 0.2) } },
	{ "normal",
	  0x753c7c886c2562ff,
	  0x0a1688d9c201f270,
	  0x3b4bc34f08057f49,
	  { BS(512), SKEW(PMB_NORMAL, 10) } },
};

static const struct pmb_quota quotas[] = {
	{ .loops = 1 },
	{ .loops = 3 },
	{ .bytes = 10001, .loops = 2 },
	{ .bytes = 3 * PMB_MIB, .loops = 1 },
	{ .ops = 37, .loops = 3 },
	{ .bytes = 300 * PMB_KIB, .ops = 450, .loops = 2 },
};

/* FNV-1a, over the bytes of a little-endian word. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	for (int i = 0; i < 64; i += 8)
		hash = (hash ^ (word >> i & 0xff)) * UINT64_C(0x100000001b3);
	return hash;
}

static uint64_t mix_op(uint64_t hash, struct pmb_op op, uint64_t pass)
{
	return mix(mix(mix(hash, op.offset), pass),
		   op.length | (uint64_t)op.file << 32 | (uint64_t)op.direction << 48);
}

/* With @walking, it follows the generator's walk where there is one, as the copy kernels do. */
static uint64_t mix_quota(uint64_t hash, struct pmb_generator *generator, size_t batch,
			  bool walking)
{
	struct pmb_walk *walk = walking ? pmb_generator_walk(generator) : NULL;
	struct pmb_op ops[PMB_BATCH_OPS];
	struct pmb_tally tally = { 0 };
	size_t count;

	while ((count = walk ? pmb_generator_reserve(generator, batch)
			     : pmb_generator_fill(generator, ops, batch, &tally))) {
		for (size_t i = 0; i < count; i++) {
			if (walk)
				ops[i] = (struct pmb_op){ pmb_walk_next(walk, walk->order),
							  walk->block_bytes, 0,
							  pmb_walk_next_writes(walk) };
			hash = mix_op(hash, ops[i], pmb_generator_pass(generator));
		}
	}
	return hash;
}

/* The files differ in size, and a few are of equal size or hold only the largest block. */
static uint64_t mix_files(uint64_t hash, const struct pmb_pattern *pattern, size_t files,
			  size_t batch, bool walking)
{
	static struct pmb_extent extents[MOST_FILES];
	struct pmb_generator *generator;

	for (size_t i = 0; i < files; i++)
		extents[i] = (struct pmb_extent){
			(i + 1) % 5 * 4096,
			8192 + (files < 10 ? 100000 * (i + 1) : i * i * 37 % 23 * 333),
		};
	generator = pmb_generator_new(pattern, extents, files);
	assert_non_null(generator);
	for (size_t i = 0; i < PMB_COUNT(quotas); i++) {
		pmb_generator_start(generator, &quotas[i], i * UINT64_C(0x123456789abcdef));
		hash = mix_quota(hash, generator, batch, walking);
	}
	pmb_generator_delete(generator);
	return hash;
}

static uint64_t hash_of(struct pmb_pattern pattern, size_t files, size_t batch, bool walking)
{
	static const struct pmb_pattern services[] = {
		{ SERVICE(ROUNDROBIN, 1) }, { SERVICE(ROUNDROBIN, 3) }, { SERVICE(SEQUENTIAL, 1) },
		{ SERVICE(RANDOM, 1) },	    { SERVICE(RANDOM, 4) },
	};
	uint64_t hash = HASH_START;

	pattern.as_released = true;
	for (size_t i = 0; i < PMB_COUNT(services); i++) {
		pattern.service = services[i].service;
		pattern.service_ops = services[i].service_ops;
		hash = mix_files(hash, &pattern, files, batch, walking);
	}
	return hash;
}

static void expect_pins(size_t batch, bool walking)
{
	unsigned moved = 0;

	for (const struct pin *pin = pins; pin < pins + PMB_COUNT(pins); pin++) {
		uint64_t one = hash_of(pin->pattern, 1, batch, walking);
		uint64_t several = hash_of(pin->pattern, 3, batch, walking);
		uint64_t many = hash_of(pin->pattern, MOST_FILES, batch, walking);

		if (one == pin->one_file && several == pin->several_files &&
		    many == pin->many_files)
			continue;
		print_error("\"%s\", 0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64 "\n",
			    pin->name, one, several, many);
		moved++;
	}
	assert_int_equal(moved, 0);
}

TEST(every_pattern_gives_the_released_sequence)
{
	expect_pins(PMB_BATCH_OPS, false);
}

TEST(so_it_does_in_small_batches_and_as_a_walk)
{
	expect_pins(7, true);
}

TEST(seeds_are_derived_as_released)
{
	uint64_t hash = HASH_START;

	for (uint64_t seed = 0; seed < 64; seed++)
		for (uint64_t stream = 0; stream < 64; stream++)
			hash = mix(hash, pmb_random_derive((UINT64_C(1) << seed) - 1,
							   stream << (stream & 32)));
	assert_int_equal(hash, UINT64_C(0xf8d92fc4acb7c2f2));
}

TEST(the_filler_is_as_released)
{
	static const uint64_t offsets[] = { 0, 3, 4096, PMB_GIB + 5, UINT64_C(1) << 45 };
	uint64_t hash = HASH_START;
	uint8_t bytes[1001];

	for (size_t i = 0; i < PMB_COUNT(offsets); i++) {
		pmb_filler_write(bytes, offsets[i], sizeof(bytes));
		for (size_t at = 0; at < sizeof(bytes); at++)
			hash = mix(hash, bytes[at]);
	}
	assert_int_equal(hash, UINT64_C(0xcfe37b16f7e3d3b8));
}

/* Sizes on both sides of every power of two, up to more blocks than a vector's lane can count. */
TEST(the_kernels_hands_give_the_blocks_of_every_walk)
{
	static const enum pmb_order orders[] = { PMB_ORDER_SHUFFLED, PMB_ORDER_DRAWN,
						 PMB_ORDER_DRAWN_AS_RELEASED, PMB_ORDER_SHUFFLED,
						 PMB_ORDER_SKEWED };
	static struct pmb_odds odds;
	struct pmb_random random = { 28 };

	for (unsigned trial = 0; trial < 34 * 30; trial++) {
		const uint64_t blocks = (UINT64_C(2) << trial / 30) - 1 + trial % 3;
		const enum pmb_order order = orders[trial % PMB_COUNT(orders)];
		const size_t count = pmb_random_below(&random, 4 * HAND_BLOCKS);
		struct pmb_walk walk = { order,
					 0,
					 blocks,
					 64,
					 pmb_random_below(&random, blocks),
					 random,
					 .odds = &odds,
					 .shuffle =
						 pmb_shuffle_of(blocks, pmb_random_next(&random)) };
		struct pmb_walk model = walk;
		const enum stepping by = stepping_of(&walk);
		struct hand hand;
		struct steps steps;

		if (order == PMB_ORDER_SKEWED && blocks > UINT32_MAX)
			continue;
		if (order == PMB_ORDER_SKEWED)
			pmb_odds_make(&odds, &(struct pmb_distribution){ PMB_ZIPF, 0.5 }, blocks);
		steps = begin_steps(&walk, &hand, count, by, 64);
		if (order == PMB_ORDER_SHUFFLED)
			assert_int_equal(by == BY_HANDS, blocks <= UINT64_C(1) << 32);
		if (order == PMB_ORDER_SKEWED)
			assert_int_equal(by == BY_ROWS, blocks <= UINT64_C(1) << 31);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(step(&steps, by), pmb_walk_next(&model, model.order));
		end_steps(&steps, &walk, by);
		assert_int_equal(walk.counter, model.counter);
		assert_int_equal(walk.random.state, model.random.state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_pattern_gives_the_released_sequence),
		cmocka_unit_test(so_it_does_in_small_batches_and_as_a_walk),
		cmocka_unit_test(the_kernels_hands_give_the_blocks_of_every_walk),
		cmocka_unit_test(seeds_are_derived_as_released),
		cmocka_unit_test(the_filler_is_as_released),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
