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

#define PMB_ODDS_BITS 11
#define PMB_ODDS_CELLS (1 << PMB_ODDS_BITS)

/* One random number makes this many draws, from neighbouring cells, so that vectors can do it. */
#define PMB_ODDS_ROW 16
#define PMB_ODDS_SHIFT_BITS 5
#define PMB_ODDS_SHIFT_MASK ((1U << PMB_ODDS_SHIFT_BITS) - 1)

/*
 * A skewed distribution over fewer than 2^32 blocks: see src/workload/odds.c. A cell has two bands
 * of 2^(31 - shift) ranks. The first cells come again at the end, where a row may reach them.
 */
struct pmb_odds {
	/*
	 * From its cut on, a draw takes the second band. The lowest bits of the cut are the first
	 * band's shift, and the next what must be added to that for the second.
	 */
	uint32_t cuts[PMB_ODDS_CELLS + PMB_ODDS_ROW];
	uint32_t firsts[PMB_ODDS_CELLS + PMB_ODDS_ROW]; /* the first rank of the first band */
	uint32_t jumps[PMB_ODDS_CELLS + PMB_ODDS_ROW];	/* from there to that of the second */
	uint32_t factors[PMB_ODDS_ROW];			/* odd, and unrelated to each other */
	uint32_t step;		 /* from one rank's block to the next one's */
	uint64_t scatter;	 /* that step as a fraction of all the blocks, rounded up */
	uint32_t narrow_scatter; /* its top half, apart so that vectors multiply only 32 bits */
};

PMB_INLINE uint64_t pmb_odds_row(uint64_t key, uint64_t counter)
{
	struct pmb_random random = { key + counter / PMB_ODDS_ROW * UINT64_C(0x9e3779b97f4a7c15) };

	return pmb_random_next(&random);
}

/* It has no branch, since that would often be mispredicted. */
PMB_INLINE uint32_t pmb_odds_rank(const struct pmb_odds *odds, uint64_t row, size_t place)
{
	const size_t cell = (row * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PMB_ODDS_BITS)) + place;
	const uint32_t choice = (uint32_t)row * odds->factors[place];
	const uint32_t within = (uint32_t)(row >> 32) * odds->factors[place];
	const uint32_t cut = odds->cuts[cell], second = -(uint32_t)(choice >= cut);
	const uint32_t shift = (cut + (cut >> PMB_ODDS_SHIFT_BITS & second)) & PMB_ODDS_SHIFT_MASK;

	return odds->firsts[cell] + (odds->jumps[cell] & second) + (within >> 1 >> shift);
}

PMB_INLINE uint64_t pmb_odds_next(const struct pmb_odds *odds, uint64_t key, uint64_t *counter,
				  uint64_t blocks)
{
	const uint32_t rank =
		pmb_odds_rank(odds, pmb_odds_row(key, *counter), *counter % PMB_ODDS_ROW);

	++*counter;
	return pmb_multiply_high(rank * odds->scatter, blocks);
}

enum pmb_order {
	PMB_ORDER_SEQUENTIAL,
	PMB_ORDER_DRAWN,	     /* at random, each block independently of the others */
	PMB_ORDER_DRAWN_AS_RELEASED, /* the same, by the slower numbers that verify draws again */
	PMB_ORDER_SHUFFLED,
	PMB_ORDER_SKEWED,
};

struct pmb_walk {
	enum pmb_order order;
	uint64_t offset, blocks, block_bytes;
	uint64_t counter;
	struct pmb_random random;
	struct pmb_shuffle shuffle;
	const struct pmb_odds *odds; /* or NULL */

	/* Of a mix of reads and writes. */
	unsigned read_percent;
	struct pmb_random directions;
	uint64_t writes; /* counted by whoever follows the walk, and not yet tallied */
};

/* Whether the next step of a mix is a write. */
PMB_INLINE bool pmb_walk_next_writes(struct pmb_walk *walk)
{
	return pmb_random_below(&walk->directions, 100) >= walk->read_percent;
}

/* Knuth's linear congruence, in two instructions. Only its high bits are fit for use. */
PMB_INLINE uint64_t pmb_walk_draw(struct pmb_walk *walk)
{
	walk->random.state = walk->random.state * UINT64_C(6364136223846793005) + 1;
	return walk->random.state;
}

/* The next offset. @order is the walk's own, apart so that a loop can make it a constant. */
PMB_INLINE uint64_t pmb_walk_next(struct pmb_walk *walk, enum pmb_order order)
{
	uint64_t block;

	if (order == PMB_ORDER_SEQUENTIAL)
		block = walk->counter++;
	else if (order == PMB_ORDER_DRAWN)
		block = pmb_multiply_high(pmb_walk_draw(walk), walk->blocks);
	else if (order == PMB_ORDER_DRAWN_AS_RELEASED)
		block = pmb_random_below(&walk->random, walk->blocks);
	else if (order == PMB_ORDER_SKEWED)
		block = pmb_odds_next(walk->odds, walk->shuffle.key, &walk->counter, walk->blocks);
	else
		block = pmb_shuffle_next(&walk->shuffle, &walk->counter, walk->blocks);
	return walk->offset + block * walk->block_bytes;
}

#endif
