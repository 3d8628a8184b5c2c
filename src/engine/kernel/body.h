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

PMB_INLINE void load(const struct pmb_op *op, const char *address, char *buffer, bool whole)
{
	if (whole)
		copy_lines(buffer, address, op->length, PMB_STORE_CACHED);
	else
		copy_ragged(buffer, address, op->length, address, PMB_STORE_CACHED,
			    PMB_STORE_CACHED);
}

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer,
		       enum pmb_store store, bool whole)
{
	char *address = io->handles[op->file].base + op->offset;

	if (op->direction == PMB_READ) {
		load(op, address, buffer, whole);
		return 0;
	}
	if (whole)
		copy_lines(address, buffer, op->length, store);
	else
		copy_ragged(address, buffer, op->length, address, store,
			    store == PMB_STORE_NT ? pmb_x86_edge_flush(&io->config) : store);
	if (++io->unsynced == io->config.fence_every) {
		io->unsynced = 0;
		_mm_sfence();
	}
	return 0;
}

#define DEFINE_KERNEL(name, store, whole)                                                          \
	PMB_INLINE int name(struct pmb_io *io, const struct pmb_op *op, char *buffer)              \
	{                                                                                          \
		return operate(io, op, buffer, store, whole);                                      \
	}                                                                                          \
	PMB_DEFINE_LOOPS(name, name, PMB_LOOP_STORES)

DEFINE_KERNEL(nt_whole, PMB_STORE_NT, true)
DEFINE_KERNEL(nt_ragged, PMB_STORE_NT, false)
DEFINE_KERNEL(clwb_whole, PMB_STORE_CLWB, true)
DEFINE_KERNEL(clwb_ragged, PMB_STORE_CLWB, false)
DEFINE_KERNEL(clflushopt_whole, PMB_STORE_CLFLUSHOPT, true)
DEFINE_KERNEL(clflushopt_ragged, PMB_STORE_CLFLUSHOPT, false)
DEFINE_KERNEL(clflush_whole, PMB_STORE_CLFLUSH, true)
DEFINE_KERNEL(clflush_ragged, PMB_STORE_CLFLUSH, false)
DEFINE_KERNEL(cached_whole, PMB_STORE_CACHED, true)
DEFINE_KERNEL(cached_ragged, PMB_STORE_CACHED, false)

/* The fewer instructions a short read takes, the more misses the CPU keeps in flight. */
PMB_INLINE size_t read_short(struct pmb_io *io, const struct pmb_op *ops, size_t count,
			     size_t lines)
{
	const struct pmb_handle *handles = io->handles;
	char *buffer = io->buffers[PMB_READ];

	for (const struct pmb_op *op = ops; op < ops + count; op++) {
		const char *from = handles[op->file].base + op->offset;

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
			__builtin_prefetch(handles[ops[asked].file].base + ops[asked].offset);
		copy_lines(buffer, handles[ops[i].file].base + ops[i].offset, ops[i].length,
			   PMB_STORE_CACHED);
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
	bool whole = pmb_x86_whole_lines(&io->config);

	io->untimed = loops[io->config.store][whole].untimed;
	io->timed = loops[io->config.store][whole].timed;
	if (pmb_x86_reads_ahead(&io->config))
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
