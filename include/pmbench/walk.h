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

/* A skewed distribution over fewer than 2^32 blocks: see src/workload/odds.c. */
struct pmb_odds {
	/* Reads push the table out of the first cache, so a draw should need only one line of it.
	 */
	struct pmb_odds_cell {
		_Alignas(32) uint64_t cut; /* a draw under this takes the first band */
		struct pmb_band_of_ranks {
			uint32_t first, count;
		} bands[2];
	} cells[PMB_ODDS_CELLS];
	uint64_t scatter;
};

PMB_INLINE uint64_t pmb_odds_rank(const struct pmb_odds *odds, uint64_t draw)
{
	const struct pmb_odds_cell *cell = &odds->cells[draw >> (64 - PMB_ODDS_BITS)];
	const struct pmb_band_of_ranks *band = &cell->bands[draw >= cell->cut];

	/* The product brings the low bits, which have chosen nothing yet, to the top. */
	return band->first + pmb_multiply_high(draw * UINT64_C(0x9e3779b97f4a7c15), band->count);
}

PMB_INLINE uint64_t pmb_odds_block(const struct pmb_odds *odds, uint64_t draw, uint64_t blocks)
{
	return pmb_multiply_high(pmb_odds_rank(odds, draw) * odds->scatter, blocks);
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
	uint64_t writes; /* that whoever follows the walk has counted, and that are not yet tallied
			  */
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
		block = pmb_odds_block(walk->odds, pmb_walk_draw(walk), walk->blocks);
	else
		block = pmb_shuffle_next(&walk->shuffle, &walk->counter, walk->blocks);
	return walk->offset + block * walk->block_bytes;
}

#endif
