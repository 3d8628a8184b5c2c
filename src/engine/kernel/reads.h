/*
 * The untimed reads of whole lines, which are as fast as the memory allows only if enough misses
 * are in flight. A prefetch never leaves its batch, and a timed operation is a batch of its own.
 */
#ifndef PMBENCH_ENGINE_KERNEL_READS_H
#define PMBENCH_ENGINE_KERNEL_READS_H

#include "lines.h"

#define HEAD_BYTES (4 * LINE)
#define MOST_AHEAD 64

/* About 64 lines are on their way at any time. */
PMB_INLINE size_t blocks_ahead(size_t bytes)
{
	return bytes <= LINE ? MOST_AHEAD : bytes <= 2 * LINE ? MOST_AHEAD / 2 : MOST_AHEAD / 4;
}

/* The CPU's own prefetcher takes over from there. */
PMB_INLINE void ask_for_head(const char *block, size_t bytes)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < HEAD_BYTES; at += LINE)
		if (at < bytes)
			__builtin_prefetch(block + at);
}

/* Each address is worked out while memory is busy with those before it. */
PMB_INLINE void read_scattered(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			       enum pmb_order order, enum pmb_load load, size_t bytes)
{
	const size_t ahead = io->config.prefetch ? PMB_MIN(count, blocks_ahead(bytes)) : 0;
	const char *base = io->handles->base + walk->offset, *coming[MOST_AHEAD];
	char *buffer = io->buffers[PMB_READ];
	struct pmb_walk here = *walk;
	size_t slot = 0;

	here.offset = 0;
	here.block_bytes = bytes;
	for (; !ahead && count; count--)
		read_lines(buffer, base + pmb_walk_next(&here, order), bytes, load);
	for (size_t i = 0; i < ahead; i++)
		ask_for_head(coming[i] = base + pmb_walk_next(&here, order), bytes);
	for (count -= ahead; count; count -= slot) {
		for (slot = 0; slot < PMB_MIN(count, ahead); slot++) {
			const char *block = coming[slot];

			ask_for_head(coming[slot] = base + pmb_walk_next(&here, order), bytes);
			read_lines(buffer, block, bytes, load);
		}
	}
	for (size_t i = 0; i < ahead; i++, slot++)
		read_lines(buffer, coming[slot < ahead ? slot : slot - ahead], bytes, load);
	walk->counter = here.counter;
	walk->random = here.random;
}

PMB_INLINE void read_in_order(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			      enum pmb_load load, size_t bytes)
{
	const char *from = io->handles->base + walk->offset + walk->counter * bytes;
	char *buffer = io->buffers[PMB_READ];

	walk->counter += count;
	for (; count--; from += bytes)
		read_lines(buffer, from, bytes, load);
}

PMB_INLINE void read_sized(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			   enum pmb_load load, size_t bytes)
{
	if (walk->order == PMB_ORDER_SEQUENTIAL)
		read_in_order(io, walk, count, load, bytes);
	else if (walk->order == PMB_ORDER_DRAWN)
		read_scattered(io, walk, count, PMB_ORDER_DRAWN, load, bytes);
	else
		read_scattered(io, walk, count, PMB_ORDER_SHUFFLED, load, bytes);
}

/* The fewer instructions a short read takes, the more misses the CPU keeps in flight. */
PMB_INLINE void read_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			  enum pmb_load load)
{
	if (walk->block_bytes == LINE)
		read_sized(io, walk, count, load, LINE);
	else if (walk->block_bytes == 2 * LINE)
		read_sized(io, walk, count, load, 2 * LINE);
	else if (walk->block_bytes == 4 * LINE)
		read_sized(io, walk, count, load, 4 * LINE);
	else
		read_sized(io, walk, count, load, walk->block_bytes);
}

#endif
