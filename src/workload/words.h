/*
 * Every 8-byte word that pmbench lays out encodes its own place and a generation, so any one word
 * tells which write it came from. Generation 0 is the filler of a new file. This is part of the
 * stored format: do not change it.
 */
#ifndef PMBENCH_WORKLOAD_WORDS_H
#define PMBENCH_WORKLOAD_WORDS_H

#include "pmbench/base.h"

#define WORD_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)
#define WORD_INVERSE UINT64_C(0xcfee444d8b59a89b) /* their product is 1 */

/* Odd, so that no word is zero. */
PMB_INLINE uint32_t word_place(uint64_t offset)
{
	return (uint32_t)((offset >> 2) + (offset >> 34) * 0x9e3779b2) | 1;
}

PMB_INLINE uint64_t word_encode(uint64_t offset, uint32_t generation)
{
	uint64_t x = (uint64_t)word_place(offset) << 32 | generation;

	x = (x ^ x >> 32) * WORD_MULTIPLIER;
	return x ^ x >> 32;
}

/* False if @word is none that belongs at @offset. */
PMB_INLINE bool word_decode(uint64_t word, uint64_t offset, uint32_t *generation)
{
	uint64_t x = (word ^ word >> 32) * WORD_INVERSE;

	x ^= x >> 32;
	*generation = (uint32_t)x;
	return x >> 32 == word_place(offset);
}

#endif
