/*
 * The one body of the x86 kernels. The including file, compiled for its instruction set, defines:
 * `vector`, vector_load, vector_store and vector_stream, and KERNEL, KERNEL_NAME, KERNEL_FEATURES.
 */
#ifndef PMBENCH_ENGINE_KERNEL_BODY_H
#define PMBENCH_ENGINE_KERNEL_BODY_H

#include "mixes.h"

PMB_INLINE char *address_of(const struct pmb_handle *handles, const struct pmb_op *op)
{
	return handles[op->file].base + op->offset;
}

PMB_INLINE void ask_for(const struct pmb_handle *handles, const struct pmb_op *op,
			const char *source)
{
	ask_for_head(readable(address_of(handles, op), source, op->direction == PMB_WRITE),
		     op->length);
}

/*
 * Nothing runs ahead of a timestamp, so the next operation is fetched before it, while memory is
 * busy with this one. Otherwise those loads would be part of every latency.
 */
PMB_INLINE size_t transfer(struct pmb_io *io, const struct pmb_op *ops, size_t count,
			   enum pmb_store store, bool whole, bool timed)
{
	const enum pmb_store edge =
		store == PMB_STORE_NT && !whole ? pmb_x86_edge_flush(&io->config) : store;
	const struct pmb_handle *handles = io->handles;
	const uint64_t fence_every = io->config.fence_every;
	const enum pmb_load load = io->config.load;
	const size_t ahead =
		whole && !timed && io->config.prefetch
			? PMB_MIN(count, blocks_ahead(PMB_MAX(io->config.least_bytes, LINE)))
			: 0;
	const bool tsc = io->clock.tsc;
	char *into = io->buffers[PMB_READ], *address = address_of(handles, ops);
	const char *from = io->buffers[PMB_WRITE];
	uint64_t unfenced = io->unsynced;
	uint32_t length = ops->length;
	bool writes = ops->direction == PMB_WRITE;

	if (timed) {
		pmb_clock_drain();
		io->stamps[0] = pmb_clock_stamp(tsc);
	}
	for (size_t i = 0; i < ahead; i++)
		ask_for(handles, &ops[i], from);
	for (size_t done = 1; done <= count; done++) {
		const struct pmb_op *next = &ops[PMB_MIN(done, count - 1)];
		const char *source = readable(address, from, writes);
		const bool wrote = writes;

		if (ahead && done + ahead <= count)
			ask_for(handles, &ops[done + ahead - 1], from);
		if (writes && whole)
			copy_lines(address, source, length, store);
		else if (writes)
			copy_ragged(address, source, length, address, store, edge);
		else if (whole)
			read_lines(into, source, length, load);
		else
			read_ragged(into, source, length, load);
		address = address_of(handles, next);
		length = next->length;
		writes = next->direction == PMB_WRITE;
		if (wrote)
			count_write(&unfenced, fence_every);
		if (timed && wrote)
			pmb_clock_drain();
		if (timed)
			io->stamps[done] = pmb_clock_stamp(tsc);
	}
	io->unsynced = unfenced;
	if (timed)
		pmb_io_record(io, ops, count);
	return count;
}

/* Each address is worked out while memory is busy with the write before. */
PMB_INLINE void write_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count,
			   enum pmb_store store)
{
	const uint64_t fence_every = io->config.fence_every;
	const char *buffer = io->buffers[PMB_WRITE];
	const enum stepping by = stepping_of(walk);
	const size_t bytes = walk->block_bytes;
	char *base = io->handles->base + walk->offset;
	uint64_t unfenced = io->unsynced;
	struct hand hand;
	struct steps steps = begin_steps(walk, &hand, count, by, bytes);

	while (count--) {
		copy_lines(base + step(&steps, by), buffer, bytes, store);
		count_write(&unfenced, fence_every);
	}
	io->unsynced = unfenced;
	end_steps(&steps, walk, by);
}

#define DEFINE_LOOP(name, store, whole, timed)                                                     \
	static size_t name(struct pmb_io *io, const struct pmb_op *ops, size_t count)              \
	{                                                                                          \
		return transfer(io, ops, count, store, whole, timed);                              \
	}

#define DEFINE_STORE(name, store)                                                                  \
	DEFINE_LOOP(name##_whole_untimed, store, true, false)                                      \
	DEFINE_LOOP(name##_whole_timed, store, true, true)                                         \
	DEFINE_LOOP(name##_ragged_untimed, store, false, false)                                    \
	DEFINE_LOOP(name##_ragged_timed, store, false, true)                                       \
	static void name##_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count)            \
	{                                                                                          \
		write_walk(io, walk, count, store);                                                \
	}

DEFINE_STORE(nt, PMB_STORE_NT)
DEFINE_STORE(clwb, PMB_STORE_CLWB)
DEFINE_STORE(clflushopt, PMB_STORE_CLFLUSHOPT)
DEFINE_STORE(clflush, PMB_STORE_CLFLUSH)
DEFINE_STORE(cached, PMB_STORE_CACHED)

static void copy_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	read_walk(io, walk, count, PMB_LOAD_COPY);
}

static void registers_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	read_walk(io, walk, count, PMB_LOAD_REGISTERS);
}

static void copy_mix(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	mix_walk(io, walk, count, PMB_LOAD_COPY);
}

static void registers_mix(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	mix_walk(io, walk, count, PMB_LOAD_REGISTERS);
}

#define LOOPS(name)                                                                                \
	{                                                                                          \
		name##_untimed, name##_timed                                                       \
	}

static void choose(struct pmb_io *io)
{
	static const struct {
		pmb_transfer_fn *untimed, *timed;
	} loops[PMB_STORES][2] = {
		[PMB_STORE_NT] = { LOOPS(nt_ragged), LOOPS(nt_whole) },
		[PMB_STORE_CLWB] = { LOOPS(clwb_ragged), LOOPS(clwb_whole) },
		[PMB_STORE_CLFLUSHOPT] = { LOOPS(clflushopt_ragged), LOOPS(clflushopt_whole) },
		[PMB_STORE_CLFLUSH] = { LOOPS(clflush_ragged), LOOPS(clflush_whole) },
		[PMB_STORE_CACHED] = { LOOPS(cached_ragged), LOOPS(cached_whole) },
	};
	static pmb_walk_fn *const write_walks[PMB_STORES] = {
		[PMB_STORE_NT] = nt_walk,
		[PMB_STORE_CLWB] = clwb_walk,
		[PMB_STORE_CLFLUSHOPT] = clflushopt_walk,
		[PMB_STORE_CLFLUSH] = clflush_walk,
		[PMB_STORE_CACHED] = cached_walk,
	};
	bool whole = pmb_x86_whole_lines(&io->config);

	io->walk = NULL;
	io->rehearse = rehearse;
	if (whole && !io->config.reads)
		io->walk = write_walks[io->config.store];
	else if (whole && !io->config.writes)
		io->walk = io->config.load == PMB_LOAD_COPY ? copy_walk : registers_walk;
	else if (whole && io->config.store == PMB_STORE_NT && io->config.prefetch)
		io->walk = io->config.load == PMB_LOAD_COPY ? copy_mix : registers_mix;
	io->untimed = loops[io->config.store][whole].untimed;
	io->timed = loops[io->config.store][whole].timed;
	if (pmb_io_reads_with_libc(&io->config))
		pmb_x86_choose_libc(io);
}

static void describe(const struct pmb_io_config *config, struct pmb_method *method)
{
	pmb_x86_describe(KERNEL_NAME, config, method);
}

const struct pmb_kernel KERNEL = {
	.name = KERNEL_NAME,
	.features = KERNEL_FEATURES,
	.stores = (1 << PMB_STORES) - 1,
	.choose = choose,
	.describe = describe,
	.fence = pmb_x86_fence,
};

#endif
