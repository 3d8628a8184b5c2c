#include "pmbench/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One allocation a block, so that the sanitizers see each one's bounds. */
struct pmb_arena_block {
	struct pmb_arena_block *next;
	_Alignas(max_align_t) char bytes[];
};

void *pmb_arena_array(struct pmb_arena *arena, size_t count, size_t item_bytes)
{
	uint64_t bytes = pmb_multiply_capped(count, item_bytes);
	struct pmb_arena_block *block = NULL;

	if (bytes < PTRDIFF_MAX / 2)
		block = calloc(1, sizeof(*block) + bytes);
	if (!block) {
		arena->failed = true;
		return NULL;
	}
	block->next = arena->blocks;
	arena->blocks = block;
	return block->bytes;
}

/* The capacity is implied: it is @count rounded up to a power of two. */
void *pmb_arena_grow(struct pmb_arena *arena, void *items, size_t count, size_t item_bytes)
{
	void *larger;

	if (count & (count - 1))
		return items;
	larger = pmb_arena_array(arena, count ? 2 * count : 1, item_bytes);
	if (larger && count)
		memcpy(larger, items, count * item_bytes);
	return larger;
}

bool pmb_arena_push(struct pmb_arena *arena, void *items_at, size_t *count, const void *item,
		    size_t item_bytes)
{
	char *items;

	memcpy(&items, items_at, sizeof(items));
	items = pmb_arena_grow(arena, items, *count, item_bytes);
	if (!items)
		return false;
	memcpy(items + *count * item_bytes, item, item_bytes);
	memcpy(items_at, &items, sizeof(items));
	++*count;
	return true;
}

void *pmb_arena_duplicate(struct pmb_arena *arena, const void *data, size_t bytes)
{
	void *copy = bytes ? pmb_arena_array(arena, bytes, 1) : NULL;

	return copy ? memcpy(copy, data, bytes) : NULL;
}

const char *pmb_arena_printf(struct pmb_arena *arena, const char *format, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, format);
	size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);
	text = pmb_arena_array(arena, size, 1);
	if (!text)
		return "";
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

const char *pmb_arena_copy(struct pmb_arena *arena, const char *text)
{
	return text ? pmb_arena_printf(arena, "%s", text) : NULL;
}

void pmb_arena_free(struct pmb_arena *arena)
{
	while (arena->blocks) {
		struct pmb_arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	arena->failed = false;
}

void pmb_arena_adopt(struct pmb_arena *arena, struct pmb_arena *from)
{
	while (from->blocks) {
		struct pmb_arena_block *block = from->blocks;

		from->blocks = block->next;
		block->next = arena->blocks;
		arena->blocks = block;
	}
	arena->failed |= from->failed;
}

void pmb_arena_keep(void *item)
{
	(void)item;
}
