/*
 * A sequence does not depend on how it is cut into batches. `pmbench verify` replays it to find
 * what an earlier run wrote, so it must stay the same for every released pattern that writes or
 * is @as_released.
 */
#include "pmbench/workload.h"

#include "rota.h"
#include "skew.h"

#include <stdlib.h>

#define SCATTER_KEY UINT64_C(0x2545f4914f6cdd1d)

/* One file's place in the current pass. */
struct cursor {
	struct pmb_extent extent;
	uint64_t slots; /* places where a random operation may start */
	uint64_t left_bytes;
	uint64_t position; /* where a sequential operation starts, within the extent */
	uint64_t counter;
	struct pmb_shuffle shuffle;
};

struct pmb_generator {
	struct pmb_pattern pattern;
	bool plain, sequential, mixed, strides;
	bool walks; /* plain, on one file, and uniform or by a table: nothing to decide between
		       operations */
	uint32_t least_bytes, slot_bytes;
	struct pmb_skew skew;  /* for the file that was last drawn from */
	struct pmb_odds *odds; /* or NULL */
	uint64_t run_left, script_index;
	uint64_t pass_bytes;
	struct pmb_quota quota;
	struct pmb_generator *reads; /* if those are apart; this one then makes the writes */
	unsigned read_percent;	     /* of the two together */

	struct pmb_walk walk; /* its random numbers serve the other patterns too */
	uint64_t pass, left_loops, left_bytes, left_ops;
	struct rota files;
	uint64_t turn_ops;
	struct cursor cursors[];
};

/* One table serves only files of one length. */
static bool can_have_odds(const struct pmb_generator *g)
{
	for (size_t i = 0; i < g->files.count; i++)
		if (g->cursors[i].slots != g->cursors->slots)
			return false;
	return g->pattern.distribution.kind && g->pattern.independent && !g->sequential &&
	       !g->pattern.as_released && g->cursors->slots <= UINT32_MAX;
}

/* Even a writer without verify may be retraced, to find the stamps that it overwrote. */
static enum pmb_order uniform_order(const struct pmb_pattern *pattern)
{
	if (!pattern->independent)
		return PMB_ORDER_SHUFFLED;
	if (pattern->as_released || pmb_pattern_has(pattern, PMB_WRITE))
		return PMB_ORDER_DRAWN_AS_RELEASED;
	return PMB_ORDER_DRAWN;
}

static struct pmb_generator *new_single(const struct pmb_pattern *pattern,
					const struct pmb_extent *extents, size_t count)
{
	struct pmb_generator *g =
		calloc(1, sizeof(*g) + count * (sizeof(*g->cursors) + sizeof(*g->files.links)));

	if (!g)
		return NULL;
	g->pattern = *pattern;
	g->plain = pmb_pattern_is_plain(pattern);
	g->sequential = pmb_pattern_is_sequential(pattern);
	g->mixed = pmb_pattern_has(pattern, PMB_READ) && pmb_pattern_has(pattern, PMB_WRITE);
	g->least_bytes = pmb_pattern_least_bytes(pattern);
	g->slot_bytes = g->plain ? g->least_bytes : pmb_pattern_slot_bytes(pattern);
	g->strides = count == 1 && g->sequential && !g->mixed && pattern->stride_bytes &&
		     g->least_bytes == pmb_pattern_most_bytes(pattern);
	g->files =
		(struct rota){ (uint32_t *)(g->cursors + count), count,
			       pattern->service == PMB_SERVICE_RANDOM,
			       pattern->open_files ? PMB_MIN(pattern->open_files, count) : count };
	if (pattern->service == PMB_SERVICE_SEQUENTIAL)
		g->pattern.service_ops = PMB_ENDLESS;
	for (size_t i = 0; i < count; i++) {
		struct cursor *cursor = &g->cursors[i];

		cursor->extent = extents[i];
		cursor->extent.length = pmb_round_down(extents[i].length, g->least_bytes);
		cursor->slots = (cursor->extent.length - g->least_bytes) / g->slot_bytes + 1;
		g->pass_bytes += cursor->extent.length;
	}
	g->walk = (struct pmb_walk){ PMB_ORDER_SEQUENTIAL, extents->offset, g->cursors->slots,
				     g->least_bytes, .read_percent = pattern->read_percent };
	/* Each pass has its own key, but the walk is rehearsed before the first. */
	g->walk.shuffle = pmb_shuffle_of(g->cursors->slots, 0);
	if (!g->sequential)
		g->walk.order = uniform_order(pattern);
	if (can_have_odds(g)) {
		g->walk.odds = g->odds = malloc(sizeof(*g->odds));
		if (!g->odds) {
			free(g);
			return NULL;
		}
		pmb_odds_make(g->odds, &pattern->distribution, g->cursors->slots);
		g->walk.order = PMB_ORDER_SKEWED;
	}
	g->walks = g->plain && count == 1 && (!pattern->distribution.kind || g->odds) &&
		   !pattern->script;
	return g;
}

struct pmb_generator *pmb_generator_new(const struct pmb_pattern *pattern,
					const struct pmb_extent *extents, size_t count)
{
	const struct pmb_pattern reads = pmb_pattern_only(pattern, PMB_READ);
	const struct pmb_pattern writes = pmb_pattern_only(pattern, PMB_WRITE);
	struct pmb_generator *g =
		new_single(pattern->reads_apart ? &writes : pattern, extents, count);

	if (!g || !pattern->reads_apart)
		return g;
	g->read_percent = pattern->read_percent;
	g->reads = new_single(&reads, extents + count, count);
	if (g->reads)
		return g;
	pmb_generator_delete(g);
	return NULL;
}

void pmb_generator_delete(struct pmb_generator *g)
{
	while (g) {
		struct pmb_generator *reads = g->reads;

		free(g->odds);
		free(g);
		g = reads;
	}
}

static void start_single(struct pmb_generator *g, const struct pmb_quota *quota, uint64_t seed)
{
	g->quota = *quota;
	g->walk.random.state = seed;
	g->walk.directions.state = pmb_random_derive(seed, 0);
	g->left_loops = quota->loops;
	g->pass = g->left_bytes = g->left_ops = g->script_index = 0;
}

void pmb_generator_start(struct pmb_generator *g, const struct pmb_quota *quota, uint64_t seed)
{
	start_single(g, quota, seed);
	if (g->reads)
		start_single(g->reads, &(struct pmb_quota){ .loops = PMB_ENDLESS },
			     pmb_random_derive(seed, 1));
}

uint64_t pmb_generator_pass(const struct pmb_generator *generator)
{
	return generator->pass;
}

static void begin_pass(struct pmb_generator *g)
{
	for (size_t i = 0; i < g->files.count; i++) {
		struct cursor *cursor = &g->cursors[i];

		cursor->left_bytes = cursor->extent.length;
		cursor->position = cursor->counter = 0;
		cursor->shuffle = pmb_shuffle_of(cursor->slots, pmb_random_next(&g->walk.random));
	}
	g->walk.counter = 0;
	g->walk.shuffle = g->cursors->shuffle;
	rota_start(&g->files);
	g->turn_ops = g->run_left = 0;
	g->pass++;
}

static bool begin_loop(struct pmb_generator *g)
{
	if (!g->left_loops)
		return false;
	g->left_loops--;
	g->left_bytes = g->quota.bytes ? g->quota.bytes : g->pass_bytes;
	g->left_ops = g->quota.ops ? g->quota.ops : PMB_ENDLESS;
	begin_pass(g);
	return true;
}

PMB_INLINE bool chance(struct pmb_random *random, unsigned percent)
{
	return percent == 100 || (percent && pmb_random_below(random, 100) < percent);
}

PMB_INLINE unsigned pick_direction(const struct pmb_generator *g, struct pmb_random *random)
{
	return !chance(random, g->pattern.read_percent);
}

PMB_INLINE unsigned pick_file(struct pmb_generator *g, struct pmb_random *random)
{
	if (!g->turn_ops) {
		g->turn_ops = g->pattern.service_ops;
		rota_next(&g->files, random);
	}
	g->turn_ops--;
	return g->files.file;
}

/* Ranks are scattered over the file alike for every thread, so all share the hot blocks. */
static uint64_t pick_skewed(struct pmb_generator *g, uint64_t slots, struct pmb_random *random)
{
	const struct pmb_shuffle scatter = pmb_shuffle_of(slots, SCATTER_KEY);
	uint64_t slot;

	if (g->skew.count != slots)
		g->skew = pmb_skew_of(&g->pattern.distribution, slots);
	slot = pmb_skew_rank(&g->skew, &g->pattern.distribution, random);
	if (g->pattern.distribution.kind == PMB_ZONED)
		return slot;
	do
		slot = pmb_shuffle_scramble(&scatter, slot);
	while (slot >= slots);
	return slot;
}

PMB_INLINE uint64_t pick_slot(struct pmb_generator *g, struct cursor *cursor,
			      struct pmb_random *random)
{
	if (!g->pattern.independent)
		return pmb_shuffle_next(&cursor->shuffle, &cursor->counter, cursor->slots);
	if (g->odds)
		return pmb_odds_next(g->odds, cursor->shuffle.key, &cursor->counter, cursor->slots);
	if (g->pattern.distribution.kind)
		return pick_skewed(g, cursor->slots, random);
	return pmb_random_below(random, cursor->slots);
}

/* No branch depends on the draw, since it would often be mispredicted. */
PMB_INLINE uint32_t pick_length(const struct pmb_pattern *pattern, unsigned direction,
				struct pmb_random *random)
{
	const struct pmb_sizes *sizes = &pattern->sizes[direction];
	uint32_t least = pattern->block_bytes[direction];
	double left;
	size_t passed = 0;

	if (sizes->most_bytes <= least)
		return least;
	if (!sizes->count)
		return least * (1 + pmb_random_below(random, sizes->most_bytes / least));
	left = pmb_random_unit(random);
	for (size_t i = 0; i + 1 < sizes->count; i++) {
		left -= sizes->shares[i];
		passed += left >= 0;
	}
	return sizes->bytes[passed];
}

/* A division takes as long as all the rest of an operation's making. */
PMB_INLINE uint64_t align_down(uint64_t value, uint64_t unit)
{
	return unit & (unit - 1) ? pmb_round_down(value, unit) : value & -unit;
}

PMB_INLINE uint64_t place_varied(struct pmb_generator *g, struct cursor *cursor,
				 struct pmb_random *random, unsigned direction, uint32_t *length)
{
	bool in_run = g->run_left;
	uint64_t last;

	*length = pick_length(&g->pattern, direction, random);
	if (g->sequential && *length > cursor->left_bytes)
		*length = pmb_round_down(cursor->left_bytes, g->least_bytes);
	last = cursor->extent.length - *length;
	g->run_left = in_run ? g->run_left - 1 : PMB_MAX(g->pattern.run_ops, 1U) - 1;
	if (in_run || !chance(random, g->pattern.random_percent[direction]))
		return cursor->position <= last ? cursor->position : 0;
	return align_down(PMB_MIN(pick_slot(g, cursor, random) * g->slot_bytes, last),
			  pmb_pattern_align_bytes(&g->pattern, direction));
}

/* Any pattern, one operation at a time. */
PMB_INLINE size_t fill_stepwise(struct pmb_generator *g, struct pmb_op *ops, size_t most,
				bool plain)
{
	struct pmb_random random = g->walk.random;
	uint64_t left_bytes = g->left_bytes;
	size_t count = 0;

	while (count < most && g->files.open && left_bytes) {
		const unsigned file = pick_file(g, &random), direction = pick_direction(g, &random);
		struct cursor *cursor = &g->cursors[file];
		uint64_t at = cursor->position;
		uint32_t length = g->least_bytes;

		if (!plain)
			at = place_varied(g, cursor, &random, direction, &length);
		else if (!g->sequential)
			at = pick_slot(g, cursor, &random) * length;
		/* A struct that is filled in by parts would stall the CPU once it is read whole. */
		ops[count++] =
			(struct pmb_op){ cursor->extent.offset + at, length, file, direction };

		cursor->position = at + length + g->pattern.stride_bytes;
		cursor->left_bytes -= PMB_MIN(length, cursor->left_bytes);
		left_bytes -= PMB_MIN(length, left_bytes);
		if (!plain && g->quota.one_way && cursor->position + length > cursor->extent.length)
			cursor->left_bytes = 0;
		if (cursor->left_bytes < g->least_bytes) {
			rota_close(&g->files);
			g->turn_ops = 0;
		}
	}
	g->walk.random = random;
	g->left_bytes = left_bytes;
	return count;
}

/* Books up to @most steps of the walk. */
static size_t reserve_steps(struct pmb_generator *g, size_t most)
{
	struct cursor *cursor = &g->cursors[0];
	const uint64_t block = g->least_bytes;
	const uint64_t left_bytes = PMB_MIN(cursor->left_bytes, g->left_bytes);
	const size_t count = most * block > left_bytes ? (left_bytes + block - 1) / block : most;

	g->left_bytes -= PMB_MIN(count * block, g->left_bytes);
	cursor->left_bytes -= count * block;
	g->files.open = cursor->left_bytes != 0;
	return count;
}

static size_t fill_walking(struct pmb_generator *g, struct pmb_op *ops, size_t most)
{
	const size_t count = reserve_steps(g, most);
	struct pmb_op op = { .length = g->least_bytes, .direction = !g->pattern.read_percent };
	struct pmb_walk walk = g->walk;

	if (walk.order == PMB_ORDER_SEQUENTIAL) {
		for (size_t i = 0; i < count; i++) {
			op.offset = pmb_walk_next(&walk, PMB_ORDER_SEQUENTIAL);
			ops[i] = op;
		}
	} else if (walk.order != PMB_ORDER_SHUFFLED) {
		for (size_t i = 0; i < count; i++) {
			op.offset = pmb_walk_next(&walk, walk.order);
			ops[i] = op;
		}
	} else {
		/* Overwriting a reject costs less than a branch that is wrong half the time. */
		for (size_t i = 0; i < count;) {
			uint64_t block = pmb_shuffle_scramble(&walk.shuffle, walk.counter++);

			op.offset = walk.offset + block * walk.block_bytes;
			ops[i] = op;
			i += block < walk.blocks;
		}
	}
	for (size_t i = 0; g->mixed && i < count; i++) {
		ops[i].direction = pmb_walk_next_writes(&walk);
		walk.writes += ops[i].direction;
	}
	g->walk = walk;
	return count;
}

/* On one file, a stride of one size and one direction has nothing to decide until it wraps. */
static size_t fill_striding(struct pmb_generator *g, struct pmb_op *ops, size_t most)
{
	struct cursor *cursor = &g->cursors[0];
	const uint64_t block = g->least_bytes, step = block + g->pattern.stride_bytes;
	const uint64_t ahead =
		cursor->extent.length - PMB_MIN(cursor->position, cursor->extent.length);
	const uint64_t bytes = PMB_MIN(cursor->left_bytes, g->left_bytes);
	struct pmb_op op = { cursor->extent.offset + cursor->position, block,
			     .direction = !g->pattern.read_percent };
	size_t count = PMB_MIN(PMB_MIN(ahead / step, bytes / block), most);

	/* The last of them may end a pass or a loop. */
	count -= count > 0;
	for (size_t i = 0; i < count; i++, op.offset += step)
		ops[i] = op;
	cursor->position += count * step;
	cursor->left_bytes -= count * block;
	g->left_bytes -= count * block;
	return count + fill_stepwise(g, ops + count, 1, false);
}

static size_t fill_scripted(struct pmb_generator *g, struct pmb_op *ops, size_t most,
			    struct pmb_tally *tally)
{
	const struct pmb_script *script = g->pattern.script;
	size_t count = script->fill(script, g->cursors->extent, g->script_index, ops, most);

	g->script_index += count;
	pmb_tally_ops(tally, ops, count);
	return count;
}

/* Starts a loop or a pass where one is due. False once the quota is used up. */
PMB_INLINE bool goes_on(struct pmb_generator *g)
{
	if (!g->files.open && !g->quota.bytes)
		g->left_bytes = 0;
	if ((!g->left_bytes || !g->left_ops) && !begin_loop(g))
		return false;
	if (!g->files.open)
		begin_pass(g);
	return true;
}

bool pmb_generator_is_spent(const struct pmb_generator *g)
{
	return !g->left_loops &&
	       (!g->left_bytes || !g->left_ops || (!g->files.open && !g->quota.bytes));
}

void pmb_generator_tally(struct pmb_generator *g, size_t count, struct pmb_tally *tally)
{
	const uint64_t writes = g->pattern.read_percent ? g->walk.writes : count;

	g->walk.writes = 0;
	tally->ops[PMB_READ] += count - writes;
	tally->bytes[PMB_READ] += (count - writes) * g->least_bytes;
	tally->ops[PMB_WRITE] += writes;
	tally->bytes[PMB_WRITE] += writes * g->least_bytes;
}

static size_t fill_single(struct pmb_generator *g, struct pmb_op *ops, size_t most,
			  struct pmb_tally *tally)
{
	size_t count;

	if (!goes_on(g))
		return 0;

	most = PMB_MIN(most, g->left_ops);
	if (g->walks)
		count = fill_walking(g, ops, most);
	else if (g->strides)
		count = fill_striding(g, ops, most);
	else if (g->plain)
		count = fill_stepwise(g, ops, most, true);
	else
		count = fill_stepwise(g, ops, most, false);
	g->left_ops -= count;

	if (g->walks || (g->plain && !g->mixed) || g->strides)
		pmb_generator_tally(g, count, tally);
	else
		pmb_tally_ops(tally, ops, count);
	return count;
}

static size_t fill_apart(struct pmb_generator *g, struct pmb_op *ops, size_t most,
			 struct pmb_tally *tally)
{
	size_t count = 0;

	while (count < most && goes_on(g)) {
		const bool reads = chance(&g->walk.directions, g->read_percent);

		count += fill_single(reads ? g->reads : g, ops + count, 1, tally);
		g->left_ops -= reads;
	}
	return count;
}

size_t pmb_generator_fill(struct pmb_generator *g, struct pmb_op *ops, size_t most,
			  struct pmb_tally *tally)
{
	if (g->pattern.script)
		return fill_scripted(g, ops, most, tally);
	return g->reads ? fill_apart(g, ops, most, tally) : fill_single(g, ops, most, tally);
}

struct pmb_walk *pmb_generator_walk(struct pmb_generator *g)
{
	return g->walks && !g->reads ? &g->walk : NULL;
}

size_t pmb_generator_reserve(struct pmb_generator *g, size_t most)
{
	const size_t count = goes_on(g) ? reserve_steps(g, PMB_MIN(most, g->left_ops)) : 0;

	g->left_ops -= count;
	return count;
}
