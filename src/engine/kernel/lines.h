/* Moves lines with the vectors of the including kernel. */
#ifndef PMBENCH_ENGINE_KERNEL_LINES_H
#define PMBENCH_ENGINE_KERNEL_LINES_H

#include "x86.h"

#include <string.h>

#define LINE PMB_LINE_BYTES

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

/*
 * Where an operation of a mix may read: its @block or, for a write, its @source. A CPU that takes a
 * write for a read would otherwise fetch the block before it found out, which costs the memory a
 * read and slows the write. In C, the compiler would be free to make this a branch.
 */
PMB_INLINE const char *readable(const char *block, const char *source, bool writes)
{
	__asm__("test %1, %1; cmovnz %2, %0" : "+r"(block) : "q"(writes), "rm"(source) : "cc");
	return block;
}

PMB_INLINE void count_write(uint64_t *unfenced, uint64_t fence_every)
{
	if (++*unfenced == fence_every) {
		*unfenced = 0;
		_mm_sfence();
	}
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

/* The compiler has to put each part in a register, and cannot know that nothing uses it there. */
PMB_INLINE void load_line(const char *from)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < LINE; at += sizeof(vector))
		__asm__ volatile("" : : "v"(vector_load((const void *)(from + at))) : "memory");
}

PMB_INLINE void read_lines(char *buffer, const char *from, size_t bytes, enum pmb_load load)
{
	const char *end = from + bytes;

	if (load == PMB_LOAD_COPY) {
		copy_lines(buffer, from, bytes, PMB_STORE_CACHED);
		return;
	}
	for (; from + 4 * LINE <= end; from += 4 * LINE) {
#pragma GCC unroll 4
		for (size_t at = 0; at < 4 * LINE; at += LINE)
			load_line(from + at);
	}
	for (; from < end; from += LINE)
		load_line(from);
}

PMB_INLINE void read_ragged(char *buffer, const char *from, size_t bytes, enum pmb_load load)
{
	size_t head = PMB_MIN(-(uintptr_t)from % LINE, bytes);
	size_t tail_at = head + (bytes - head) / LINE * LINE;

	if (load == PMB_LOAD_COPY) {
		copy_ragged(buffer, from, bytes, from, PMB_STORE_CACHED, PMB_STORE_CACHED);
		return;
	}
	pmb_load_words(from, head);
	read_lines(buffer, from + head, tail_at - head, load);
	pmb_load_words(from + tail_at, bytes - tail_at);
}

#endif
