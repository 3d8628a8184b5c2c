/*
 * The untimed walk of a mix with non-temporal stores. The reads, and the making of the addresses,
 * cost nothing if they fit into the wait for a fence, so they must take few instructions.
 */
#ifndef PMBENCH_ENGINE_KERNEL_MIXES_H
#define PMBENCH_ENGINE_KERNEL_MIXES_H

#include "reads.h"

struct mix {
	struct steps steps;
	char *base, *into;
	const char *from;
	uint64_t unfenced, fence_every;
};

/* The next block's address, plus one for a write. */
PMB_INLINE char *mix_draw(struct mix *mix, enum stepping by, size_t bytes)
{
	const bool writes = pmb_walk_next_writes(&mix->steps.here);
	char *block = mix->base + step(&mix->steps, by);

	ask_for_head(readable(block, mix->from, writes), bytes);
	return block + writes;
}

PMB_INLINE void mix_do(struct mix *mix, char *drawn, size_t bytes, enum pmb_load load)
{
	const bool writes = (uintptr_t)drawn & 1;
	const char *block = readable(drawn, mix->from, writes);

	if (writes) {
		copy_lines(drawn - 1, block, bytes, PMB_STORE_NT);
		mix->steps.here.writes++;
		count_write(&mix->unfenced, mix->fence_every);
	} else {
		read_lines(mix->into, block, bytes, load);
	}
}

PMB_INLINE void mix_stepping(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			     enum stepping by, enum pmb_load load, size_t bytes)
{
	const size_t ahead = PMB_MIN(count, blocks_ahead(bytes));
	struct hand hand;
	struct mix mix = {
		.steps = begin_steps(walk, &hand, count, by, bytes),
		.base = io->handles->base + walk->offset,
		.into = io->buffers[PMB_READ],
		.from = io->buffers[PMB_WRITE],
		.unfenced = io->unsynced,
		.fence_every = io->config.fence_every,
	};
	char *coming[MOST_AHEAD];
	size_t slot = 0;

	for (size_t i = 0; i < ahead; i++)
		coming[i] = mix_draw(&mix, by, bytes);
	for (count -= ahead; count; count -= slot) {
		for (slot = 0; slot < PMB_MIN(count, ahead); slot++) {
			char *drawn = coming[slot];

			coming[slot] = mix_draw(&mix, by, bytes);
			mix_do(&mix, drawn, bytes, load);
		}
	}
	for (size_t i = 0; i < ahead; i++, slot++)
		mix_do(&mix, coming[slot < ahead ? slot : slot - ahead], bytes, load);
	io->unsynced = mix.unfenced;
	walk->directions = mix.steps.here.directions;
	walk->writes = mix.steps.here.writes;
	end_steps(&mix.steps, walk, by);
}

PMB_INLINE void mix_sized(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			  enum pmb_load load, size_t bytes)
{
	const enum stepping by = stepping_of(walk);

	if (by == BY_RELEASED_DRAWS)
		mix_stepping(io, walk, count, BY_RELEASED_DRAWS, load, bytes);
	else if (by == BY_ROWS)
		mix_stepping(io, walk, count, BY_ROWS, load, bytes);
	else if (by == BY_HANDS)
		mix_stepping(io, walk, count, BY_HANDS, load, bytes);
	else
		mix_stepping(io, walk, count, BY_ANY_ORDER, load, bytes);
}

PMB_INLINE void mix_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count, enum pmb_load load)
{
	if (walk->block_bytes == LINE)
		mix_sized(io, walk, count, load, LINE);
	else if (walk->block_bytes == 2 * LINE)
		mix_sized(io, walk, count, load, 2 * LINE);
	else if (walk->block_bytes == 4 * LINE)
		mix_sized(io, walk, count, load, 4 * LINE);
	else
		mix_sized(io, walk, count, load, walk->block_bytes);
}

#endif
