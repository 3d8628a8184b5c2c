/* Orders in which to visit the blocks of an extent, in constant memory and without a call. */
#ifndef PMBENCH_WALK_H
#define PMBENCH_WALK_H

#include "pmbench/base.h"

/*
 * Adding, multiplying by an odd number and folding the top half down are each one-to-one on k-bit
 * numbers. So scrambling a counter gives every k-bit number once, and dropping those that are too
 * large, under half of them, leaves every index once.
 */
struct pmb_shuffle {
	uint64_t mask;
	uint64_t key;
	uint32_t shift;
};

static inline struct pmb_shuffle pmb_shuffle_of(uint64_t count, uint64_t key)
{
	unsigned bits = 64 - __builtin_clzll((count - 1) | 1);

	return (struct pmb_shuffle){ UINT64_MAX >> (64 - bits), key, (bits + 1) / 2 };
}

PMB_INLINE uint64_t pmb_shuffle_scramble(const struct pmb_shuffle *shuffle, uint64_t counter)
{
	uint64_t x = (counter * UINT64_C(0x9e3779b97f4a7c15) + shuffle->key) & shuffle->mask;

	x = ((x ^ x >> shuffle->shift) * UINT64_C(0xbf58476d1ce4e5b9)) & shuffle->mask;
	x = ((x ^ x >> shuffle->shift) * UINT64_C(0x94d049bb133111eb) + (shuffle->key >> 32)) &
	    shuffle->mask;
	return x ^ x >> shuffle->shift;
}

PMB_INLINE uint64_t pmb_shuffle_next(const struct pmb_shuffle *shuffle, uint64_t *counter,
				     uint64_t count)
{
	uint64_t index;

	do
		index = pmb_shuffle_scramble(shuffle, (*counter)++);
	while (index >= count);
	return index;
}

enum pmb_order {
	PMB_ORDER_SEQUENTIAL,
	PMB_ORDER_DRAWN, /* at random, each block independently of the others */
	PMB_ORDER_SHUFFLED,
};

struct pmb_walk {
	enum pmb_order order;
	uint64_t offset, blocks, block_bytes;
	uint64_t counter;
	struct pmb_random random;
	struct pmb_shuffle shuffle;
};

/* The next offset. @order is the walk's own, apart so that a loop can make it a constant. */
PMB_INLINE uint64_t pmb_walk_next(struct pmb_walk *walk, enum pmb_order order)
{
	uint64_t block;

	if (order == PMB_ORDER_SEQUENTIAL)
		block = walk->counter++;
	else if (order == PMB_ORDER_DRAWN)
		block = pmb_random_below(&walk->random, walk->blocks);
	else
		block = pmb_shuffle_next(&walk->shuffle, &walk->counter, walk->blocks);
	return walk->offset + block * walk->block_bytes;
}

#endif
