/*
 * The untimed reads of whole lines, which are as fast as the memory allows only if enough misses
 * are in flight. A prefetch never leaves its batch, and a timed operation is a batch of its own.
 */
#ifndef PMBENCH_ENGINE_KERNEL_READS_H
#define PMBENCH_ENGINE_KERNEL_READS_H

#include "lines.h"
#include "steps.h"

/* This much is on its way at any time. */
#define AHEAD_BYTES 8192
#define MOST_AHEAD (AHEAD_BYTES / LINE)
/* Up to this size a block is asked for whole. Of a larger one, only the head is. */
#define WHOLE_BYTES 1024
/*
 * The CPU's own prefetcher takes over from there. On Zen 3, with AVX2, one early line of each block
 * is best, which fetches its page's translation too. On Zen 5, with AVX-512, that prefetcher lags
 * behind a copy, so more is asked for: a longer head, twice the bytes, and this far within a block.
 */
#define FOLLOW_BYTES 4096
#define ASKS_MORE (sizeof(vector) == LINE)
#define HEAD_BYTES (ASKS_MORE ? 4 * LINE : LINE)

PMB_INLINE size_t blocks_ahead(size_t bytes)
{
	if (ASKS_MORE && bytes > 2 * LINE)
		return 2 * AHEAD_BYTES / PMB_MIN(bytes, (size_t)WHOLE_BYTES);
	return AHEAD_BYTES / (bytes <= WHOLE_BYTES ? bytes : HEAD_BYTES);
}

PMB_INLINE void ask_for_head(const char *block, size_t bytes)
{
	const size_t head = bytes <= WHOLE_BYTES ? bytes : HEAD_BYTES;

#pragma GCC unroll 4
	for (size_t at = 0; at < head; at += LINE)
		__builtin_prefetch(block + at);
}

PMB_INLINE bool follows(size_t bytes, enum pmb_load load)
{
	return bytes > WHOLE_BYTES && load == PMB_LOAD_COPY && ASKS_MORE;
}

PMB_INLINE void read_and_ask(char *buffer, const char *from, const char *wanted, size_t bytes,
			     enum pmb_load load)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < bytes; at += LINE) {
		__builtin_prefetch(wanted + at);
		read_lines(buffer + at, from + at, LINE, load);
	}
}

/* Reads a block, and asks for what will be read some way ahead, in the @later block. */
PMB_INLINE void read_before(char *buffer, const char *block, const char *later, size_t bytes,
			    enum pmb_load load)
{
	const size_t own = bytes - PMB_MIN(bytes, (size_t)FOLLOW_BYTES);

	if (!follows(bytes, load)) {
		ask_for_head(later, bytes);
		read_lines(buffer, block, bytes, load);
		return;
	}
	read_and_ask(buffer, block, block + FOLLOW_BYTES, own, load);
	read_and_ask(buffer + own, block + own, later, bytes - own, load);
}

/* Each address is worked out while memory is busy with those before it. */
PMB_INLINE void read_scattered(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			       enum stepping by, enum pmb_load load, size_t bytes)
{
	const size_t wanted =
		follows(bytes, load) ? (FOLLOW_BYTES + bytes - 1) / bytes : blocks_ahead(bytes);
	const size_t ahead = io->config.prefetch ? PMB_MIN(count, wanted) : 0;
	const char *base = io->handles->base + walk->offset, *coming[MOST_AHEAD];
	char *buffer = io->buffers[PMB_READ];
	struct hand hand;
	struct steps steps = begin_steps(walk, &hand, count, by, bytes);
	size_t slot = 0;

	for (; !ahead && count; count--)
		read_lines(buffer, base + step(&steps, by), bytes, load);
	for (size_t i = 0; i < ahead; i++)
		ask_for_head(coming[i] = base + step(&steps, by), bytes);
	for (count -= ahead; count; count -= slot) {
		for (slot = 0; slot < PMB_MIN(count, ahead); slot++) {
			const char *block = coming[slot];

			coming[slot] = base + step(&steps, by);
			read_before(buffer, block, coming[slot], bytes, load);
		}
	}
	for (size_t i = 0; i < ahead; i++, slot++)
		read_lines(buffer, coming[slot < ahead ? slot : slot - ahead], bytes, load);
	end_steps(&steps, walk, by);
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
	const enum stepping by = stepping_of(walk);

	if (walk->order == PMB_ORDER_SEQUENTIAL)
		read_in_order(io, walk, count, load, bytes);
	else if (by == BY_DRAWS)
		read_scattered(io, walk, count, BY_DRAWS, load, bytes);
	else if (by == BY_ROWS)
		read_scattered(io, walk, count, BY_ROWS, load, bytes);
	else if (by == BY_HANDS)
		read_scattered(io, walk, count, BY_HANDS, load, bytes);
	else
		read_scattered(io, walk, count, BY_ANY_ORDER, load, bytes);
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
