/*
 * The one body of the x86 kernels. The including file, compiled for its instruction set, defines:
 * `vector`, vector_load, vector_store and vector_stream, and KERNEL, KERNEL_NAME, KERNEL_FEATURES.
 */
#ifndef PMBENCH_ENGINE_KERNEL_BODY_H
#define PMBENCH_ENGINE_KERNEL_BODY_H

#include "x86.h"

#include <string.h>

#define LINE PMB_LINE_BYTES
#define BURST 8

PMB_INLINE void flush_line(char *line, enum pmb_store store)
{
	if (store == PMB_STORE_CLWB)
		__asm__ volatile("clwb %0" : "+m"(*line) : : "memory");
	else if (store == PMB_STORE_CLFLUSHOPT)
		__asm__ volatile("clflushopt %0" : "+m"(*line) : : "memory");
	else if (store == PMB_STORE_CLFLUSH)
		__asm__ volatile("clflush %0" : "+m"(*line) : : "memory");
}

PMB_INLINE void copy_line(char *to, const char *from, enum pmb_store store)
{
	vector parts[LINE / sizeof(vector)];

#pragma GCC unroll 4
	for (size_t i = 0; i < PMB_COUNT(parts); i++)
		parts[i] = vector_load((const void *)(from + i * sizeof(vector)));
#pragma GCC unroll 4
	for (size_t i = 0; i < PMB_COUNT(parts); i++) {
		if (store == PMB_STORE_NT)
			vector_stream((void *)(to + i * sizeof(vector)), parts[i]);
		else
			vector_store((void *)(to + i * sizeof(vector)), parts[i]);
	}
	flush_line(to, store);
	/* Keeps the compiler from turning the loop into memcpy, or dropping an overwritten read. */
	__asm__ volatile("" : : : "memory");
}

PMB_INLINE void copy_lines(char *to, const char *from, size_t bytes, enum pmb_store store)
{
	const char *end = from + bytes;

	for (; from + 4 * LINE <= end; to += 4 * LINE, from += 4 * LINE) {
#pragma GCC unroll 4
		for (size_t at = 0; at < 4 * LINE; at += LINE)
			copy_line(to + at, from + at, store);
	}
	for (; from < end; to += LINE, from += LINE)
		copy_line(to, from, store);
}

/* Whole lines of the target go through vectors, and the partial ones at its ends through memcpy. */
PMB_INLINE void copy_ragged(char *to, const char *from, size_t bytes, const char *target,
			    enum pmb_store store, enum pmb_store edge)
{
	size_t head = PMB_MIN(-(uintptr_t)target % LINE, bytes);
	size_t tail_at = head + (bytes - head) / LINE * LINE;

	if (head) {
		memcpy(to, from, head);
		flush_line(to, edge);
	}
	if (tail_at > head)
		copy_lines(to + head, from + head, tail_at - head, store);
	if (tail_at < bytes) {
		memcpy(to + tail_at, from + tail_at, bytes - tail_at);
		flush_line(to + tail_at, edge);
	}
}

PMB_INLINE void count_write(uint64_t *unfenced, uint64_t fence_every)
{
	if (++*unfenced == fence_every) {
		*unfenced = 0;
		_mm_sfence();
	}
}

PMB_INLINE char *address_of(const struct pmb_handle *handles, const struct pmb_op *op)
{
	return handles[op->file].base + op->offset;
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
	for (size_t done = 1; done <= count; done++) {
		const struct pmb_op *next = &ops[PMB_MIN(done, count - 1)];
		const bool wrote = writes;

		if (writes && whole)
			copy_lines(address, from, length, store);
		else if (writes)
			copy_ragged(address, from, length, address, store, edge);
		else if (whole)
			copy_lines(into, address, length, PMB_STORE_CACHED);
		else
			copy_ragged(into, address, length, address, PMB_STORE_CACHED,
				    PMB_STORE_CACHED);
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
	char *base = io->handles->base;
	uint64_t unfenced = io->unsynced;
	struct pmb_walk here = *walk;

	while (count--) {
		copy_lines(base + pmb_walk_next(&here, here.order), buffer, here.block_bytes,
			   store);
		count_write(&unfenced, fence_every);
	}
	io->unsynced = unfenced;
	walk->counter = here.counter;
	walk->random = here.random;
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

PMB_INLINE void read_blocks(char *buffer, const char *from, size_t count, size_t bytes)
{
	for (; count--; from += bytes)
		copy_lines(buffer, from, bytes, PMB_STORE_CACHED);
}

/* Only for reads in order. Random ones gain more from a list, which tells what comes next. */
static void read_walk(struct pmb_io *io, struct pmb_walk *walk, size_t count)
{
	const char *from = io->handles->base + walk->offset + walk->counter * walk->block_bytes;

	if (walk->block_bytes == LINE)
		read_blocks(io->buffers[PMB_READ], from, count, LINE);
	else
		read_blocks(io->buffers[PMB_READ], from, count, walk->block_bytes);
	walk->counter += count;
}

/* The fewer instructions a short read takes, the more misses the CPU keeps in flight. */
PMB_INLINE size_t read_short(struct pmb_io *io, const struct pmb_op *ops, size_t count,
			     size_t lines)
{
	const struct pmb_handle *handles = io->handles;
	char *buffer = io->buffers[PMB_READ];

	for (const struct pmb_op *op = ops; op < ops + count; op++) {
		const char *from = address_of(handles, op);

		copy_line(buffer, from, PMB_STORE_CACHED);
		if (lines == 2)
			copy_line(buffer + LINE, from + LINE, PMB_STORE_CACHED);
	}
	return count;
}

static size_t read_one_line(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return read_short(io, ops, count, 1);
}

static size_t read_two_lines(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return read_short(io, ops, count, 2);
}

/*
 * A longer read fills the CPU's window, and the next would not start until it ends. So the first
 * lines of the next few are asked for, all at once, which lets their page walks overlap too.
 */
static size_t read_ahead(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	const struct pmb_handle *handles = io->handles;
	char *buffer = io->buffers[PMB_READ];
	size_t asked = 0;

	for (size_t i = 0; i < count; i++) {
		for (; !(i % BURST) && asked < PMB_MIN(i + 2 * BURST, count); asked++)
			__builtin_prefetch(address_of(handles, &ops[asked]));
		copy_lines(buffer, address_of(handles, &ops[i]), ops[i].length, PMB_STORE_CACHED);
	}
	return count;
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

	if (whole && !io->config.reads)
		io->walk = write_walks[io->config.store];
	else
		io->walk = whole && !io->config.writes && io->config.sequential ? read_walk : NULL;
	io->untimed = loops[io->config.store][whole].untimed;
	io->timed = loops[io->config.store][whole].timed;
	if (pmb_x86_reads_with_libc(&io->config))
		pmb_x86_choose_libc(io);
	else if (pmb_x86_reads_ahead(&io->config))
		io->untimed = read_ahead;
	else if (whole && !io->config.writes && io->config.most_bytes <= 2 * LINE &&
		 io->config.least_bytes == io->config.most_bytes)
		io->untimed = io->config.most_bytes == LINE ? read_one_line : read_two_lines;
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
