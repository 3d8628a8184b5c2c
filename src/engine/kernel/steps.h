/*
 * A kernel's way along a walk, with the offsets that pmb_walk_next() gives. A shuffle takes so many
 * instructions that it would hold up short reads, so vectors work out a hand of its blocks at once.
 */
#ifndef PMBENCH_ENGINE_KERNEL_STEPS_H
#define PMBENCH_ENGINE_KERNEL_STEPS_H

#include "pmbench/walk.h"

#define HAND_BLOCKS 32

/* The common ones get a loop each. BY_ANY_ORDER can follow every walk. */
enum stepping {
	BY_DRAWS,
	BY_RELEASED_DRAWS,
	BY_ODDS,
	BY_HANDS,
	BY_ANY_ORDER,
};

PMB_INLINE enum stepping stepping_of(const struct pmb_walk *walk)
{
	if (walk->order == PMB_ORDER_DRAWN)
		return BY_DRAWS;
	if (walk->order == PMB_ORDER_DRAWN_AS_RELEASED)
		return BY_RELEASED_DRAWS;
	if (walk->order == PMB_ORDER_SKEWED)
		return BY_ODDS;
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

/* Exactly @count steps must follow. Their offsets count from the start of the walk's extent. */
PMB_INLINE struct steps begin_steps(struct pmb_walk *walk, struct hand *hand, size_t count,
				    size_t bytes)
{
	struct steps steps = { *walk, hand, hand->blocks + HAND_BLOCKS };

	steps.here.offset = 0;
	steps.here.block_bytes = bytes;
	hand->walk = walk;
	hand->undealt = count;
	return steps;
}

PMB_INLINE uint64_t step(struct steps *steps, enum stepping by)
{
	if (by == BY_DRAWS)
		return pmb_walk_next(&steps->here, PMB_ORDER_DRAWN);
	if (by == BY_RELEASED_DRAWS)
		return pmb_walk_next(&steps->here, PMB_ORDER_DRAWN_AS_RELEASED);
	if (by == BY_ODDS)
		return pmb_walk_next(&steps->here, PMB_ORDER_SKEWED);
	if (by == BY_ANY_ORDER)
		return pmb_walk_next(&steps->here, steps->here.order);
	while (__builtin_expect(steps->next == steps->hand->blocks + HAND_BLOCKS, 0))
		steps->next = deal(steps->hand);
	return *steps->next++ * steps->here.block_bytes;
}

PMB_INLINE void end_steps(const struct steps *steps, struct pmb_walk *walk, enum stepping by)
{
	if (by == BY_ANY_ORDER)
		walk->counter = steps->here.counter;
	if (by != BY_HANDS)
		walk->random = steps->here.random;
}

#endif
