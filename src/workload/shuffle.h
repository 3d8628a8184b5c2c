/* A random order of [0, count) in constant memory. */
#ifndef PMBENCH_WORKLOAD_SHUFFLE_H
#define PMBENCH_WORKLOAD_SHUFFLE_H

#include "pmbench/base.h"

/*
 * Adding, multiplying by an odd number and folding the top half down are each one-to-one on k-bit
 * numbers. So scrambling a counter gives every k-bit number once, and dropping those that are too
 * large, under half of them, leaves every index once.
 */
struct shuffle {
	uint64_t mask;
	uint64_t key;
	uint32_t shift;
};

static inline struct shuffle shuffle_of(uint64_t count, uint64_t key)
{
	unsigned bits = 64 - __builtin_clzll((count - 1) | 1);

	return (struct shuffle){ UINT64_MAX >> (64 - bits), key, (bits + 1) / 2 };
}

PMB_INLINE uint64_t shuffle_scramble(const struct shuffle *shuffle, uint64_t counter)
{
	uint64_t x = (counter * UINT64_C(0x9e3779b97f4a7c15) + shuffle->key) & shuffle->mask;

	x = ((x ^ x >> shuffle->shift) * UINT64_C(0xbf58476d1ce4e5b9)) & shuffle->mask;
	x = ((x ^ x >> shuffle->shift) * UINT64_C(0x94d049bb133111eb) + (shuffle->key >> 32)) &
	    shuffle->mask;
	return x ^ x >> shuffle->shift;
}

PMB_INLINE uint64_t shuffle_next(const struct shuffle *shuffle, uint64_t *counter, uint64_t count)
{
	uint64_t index;

	do
		index = shuffle_scramble(shuffle, (*counter)++);
	while (index >= count);
	return index;
}

#endif
