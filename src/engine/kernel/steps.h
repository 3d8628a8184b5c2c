/*
 * A kernel's way along a walk, with the offsets that pmb_walk_next() gives. A shuffle or a skew
 * takes so many instructions that it would hold up short reads, so vectors work out many of its
 * blocks at once: a whole hand of a shuffle, or a row of a skew, some way before it is needed.
 */
#ifndef PMBENCH_ENGINE_KERNEL_STEPS_H
#define PMBENCH_ENGINE_KERNEL_STEPS_H

#include "pmbench/engine.h"
#include "pmbench/walk.h"

#define HAND_BLOCKS (8 * PMB_ODDS_ROW)
#define ROWS_AHEAD 2

/* The common ones get a loop each. BY_ANY_ORDER can follow every walk. */
enum stepping {
	BY_DRAWS,
	BY_RELEASED_DRAWS,
	BY_ROWS,
	BY_HANDS,
	BY_ANY_ORDER,
};

PMB_INLINE enum stepping stepping_of(const struct pmb_walk *walk)
{
	if (walk->order == PMB_ORDER_DRAWN)
		return BY_DRAWS;
	if (walk->order == PMB_ORDER_DRAWN_AS_RELEASED)
		return BY_RELEASED_DRAWS;
	if (walk->order == PMB_ORDER_SKEWED && walk->blocks <= UINT64_C(1) << 31)
		return BY_ROWS;
	if (walk->order == PMB_ORDER_SHUFFLED && walk->shuffle.mask <= UINT32_MAX)
		return BY_HANDS;
	return BY_ANY_ORDER;
}

struct hand {
	uint32_t blocks[HAND_BLOCKS];
	struct pmb_walk *walk;
	size_t undealt; /* of the batch's steps */
};

/* The compiler keeps what is used of this in registers, so the hand is elsewhere. */
struct steps {
	struct pmb_walk here;
	struct hand *hand;
	const uint32_t *next;
};

/* pmb_shuffle_scramble() for a mask of up to 32 bits. */
PMB_INLINE uint32_t scramble_narrow(struct pmb_shuffle shuffle, uint32_t counter)
{
	const uint32_t mask = shuffle.mask;
	uint32_t x = (counter * 0x7f4a7c15U + (uint32_t)shuffle.key) & mask;

	x = ((x ^ x >> shuffle.shift) * 0x1ce4e5b9U) & mask;
	x = ((x ^ x >> shuffle.shift) * 0x133111ebU + (uint32_t)(shuffle.key >> 32)) & mask;
	return x ^ x >> shuffle.shift;
}

/*
 * Returns the first of the blocks, which reach to the end of the hand. There may be none. It uses
 * up no more of the shuffle than the batch needs.
 */
__attribute__((noinline)) static const uint32_t *deal(struct hand *hand)
{
	const struct pmb_shuffle shuffle = hand->walk->shuffle;
	const uint32_t counter = hand->walk->counter, last = hand->walk->blocks - 1;
	const size_t tries = PMB_MIN(hand->undealt, (size_t)HAND_BLOCKS);
	size_t first = 0;

	for (uint32_t i = 0; i < HAND_BLOCKS; i++)
		hand->blocks[i] = scramble_narrow(shuffle, counter + i);
	if (last < shuffle.mask || tries < HAND_BLOCKS) {
		first = HAND_BLOCKS;
		/* Overwriting a reject costs less than a branch that is wrong half the time. */
#pragma GCC unroll 4
		for (size_t i = tries; i--;) {
			const uint32_t block = hand->blocks[i];

			hand->blocks[first - 1] = block;
			first -= block <= last;
		}
	}
	hand->walk->counter += tries;
	hand->undealt -= HAND_BLOCKS - first;
	return hand->blocks + first;
}

/* The scatter of pmb_odds_next() for up to 2^31 blocks. Its quotient is at most one too small. */
PMB_INLINE uint32_t scatter_narrow(const struct pmb_odds *odds, uint32_t rank, uint32_t blocks)
{
	const uint32_t quotient = (uint64_t)rank * odds->narrow_scatter >> 32;
	const uint32_t block = rank * odds->step - quotient * blocks;

	return PMB_MIN(block, block - blocks);
}

PMB_INLINE void deal_row(uint32_t *restrict into, const struct pmb_odds *restrict odds,
			 uint64_t row, uint32_t blocks)
{
#pragma GCC unroll 2
	for (size_t place = 0; place < PMB_ODDS_ROW; place++)
		into[place] = scatter_narrow(odds, pmb_odds_rank(odds, row, place), blocks);
}

/* Puts the row that has step number @counter into the hand, which serves as a ring. */
PMB_INLINE void deal_skewed(struct steps *steps, uint64_t counter)
{
	const struct pmb_walk *walk = &steps->here;

	deal_row(steps->hand->blocks + counter % HAND_BLOCKS / PMB_ODDS_ROW * PMB_ODDS_ROW,
		 walk->odds, pmb_odds_row(walk->shuffle.key, counter), walk->blocks);
}

/* Exactly @count steps must follow. Their offsets count from the start of the walk's extent. */
PMB_INLINE struct steps begin_steps(struct pmb_walk *walk, struct hand *hand, size_t count,
				    enum stepping by, size_t bytes)
{
	struct steps steps = { *walk, hand, hand->blocks + HAND_BLOCKS };

	steps.here.offset = 0;
	steps.here.block_bytes = bytes;
	hand->walk = walk;
	hand->undealt = count;
	for (size_t at = 0; by == BY_ROWS && at <= ROWS_AHEAD * PMB_ODDS_ROW; at += PMB_ODDS_ROW)
		deal_skewed(&steps, walk->counter + at);
	return steps;
}

PMB_INLINE uint64_t step(struct steps *steps, enum stepping by)
{
	if (by == BY_ANY_ORDER)
		return pmb_walk_next(&steps->here, steps->here.order);
	if (by == BY_DRAWS)
		return pmb_walk_next(&steps->here, PMB_ORDER_DRAWN);
	if (by == BY_RELEASED_DRAWS)
		return pmb_walk_next(&steps->here, PMB_ORDER_DRAWN_AS_RELEASED);
	if (by == BY_ROWS) {
		const uint64_t counter = steps->here.counter++;

		if (__builtin_expect(counter % PMB_ODDS_ROW == 0, 0))
			deal_skewed(steps, counter + ROWS_AHEAD * PMB_ODDS_ROW);
		return steps->hand->blocks[counter % HAND_BLOCKS] * steps->here.block_bytes;
	}
	while (__builtin_expect(steps->next == steps->hand->blocks + HAND_BLOCKS, 0))
		steps->next = deal(steps->hand);
	return *steps->next++ * steps->here.block_bytes;
}

PMB_INLINE void end_steps(const struct steps *steps, struct pmb_walk *walk, enum stepping by)
{
	if (by == BY_ANY_ORDER || by == BY_ROWS)
		walk->counter = steps->here.counter;
	if (by != BY_HANDS)
		walk->random = steps->here.random;
}

PMB_INLINE void use(uint64_t value)
{
	__asm__ volatile("" : : "r"(value));
}

/* Chooses the operations, and does none. A bare loop needs a counter or a plain draw too. */
static inline void rehearse(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	const enum stepping by = stepping_of(walk);
	struct hand hand;
	struct steps steps = begin_steps(walk, &hand, count, by, walk->block_bytes);

	for (size_t i = io->config.reads && io->config.writes ? count : 0; i; i--)
		use(pmb_walk_next_writes(&steps.here));
	if (by == BY_HANDS) {
		while (hand.undealt)
			use((uintptr_t)deal(&hand));
	} else if (by == BY_ROWS) {
		for (size_t at = 0; at < count; at += PMB_ODDS_ROW) {
			deal_skewed(&steps, at);
			__asm__ volatile("" : : "m"(hand.blocks));
		}
	} else if (by != BY_DRAWS && walk->order != PMB_ORDER_SEQUENTIAL) {
		while (count--)
			use(step(&steps, BY_ANY_ORDER));
	}
}

#endif
