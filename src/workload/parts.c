#include "pmbench/parts.h"

#include <stdlib.h>
#include <string.h>

/* Smaller holes would only break a file into many extents, which the application's had not. */
#define LEAST_HOLE_BYTES PMB_MIB

static uint64_t end_of(struct pmb_extent extent)
{
	return extent.offset + extent.length;
}

static int by_offset(const void *a, const void *b)
{
	const struct pmb_extent *x = a, *y = b;

	return (x->offset > y->offset) - (x->offset < y->offset);
}

void pmb_parts_join(struct pmb_parts *parts)
{
	struct pmb_extent *last = parts->items;

	if (!parts->count)
		return;
	qsort(parts->items, parts->count, sizeof(*last), by_offset);
	for (size_t i = 1; i < parts->count; i++) {
		const struct pmb_extent next = parts->items[i];

		if (next.offset < end_of(*last) + LEAST_HOLE_BYTES)
			last->length = PMB_MAX(end_of(*last), end_of(next)) - last->offset;
		else
			*++last = next;
	}
	parts->count = last - parts->items + 1;
}

/* Joining comes first, so that memory grows with the parts and not with the operations. */
static bool make_room(struct pmb_parts *parts, struct pmb_arena *arena)
{
	struct pmb_extent *items;

	pmb_parts_join(parts);
	if (2 * parts->count < parts->room)
		return true;
	items = pmb_arena_array(arena, 2 * parts->room + 4, sizeof(*items));
	if (!items)
		return false;
	if (parts->count)
		memcpy(items, parts->items, parts->count * sizeof(*items));
	parts->items = items;
	parts->room = 2 * parts->room + 4;
	return true;
}

void pmb_parts_add(struct pmb_parts *parts, struct pmb_extent extent, uint64_t unit_bytes,
		   struct pmb_arena *arena)
{
	const uint64_t from = pmb_round_down(extent.offset, unit_bytes);
	const uint64_t to = pmb_round_up(end_of(extent), unit_bytes);

	if (parts->count < parts->room || make_room(parts, arena))
		parts->items[parts->count++] = (struct pmb_extent){ from, to - from };
}

/* The first part that ends after @offset, or an empty one beyond all files. */
static struct pmb_extent find(const struct pmb_parts *parts, uint64_t offset)
{
	size_t low = 0, high = parts->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (end_of(parts->items[middle]) > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low < parts->count ? parts->items[low] : (struct pmb_extent){ UINT64_MAX, 0 };
}

struct pmb_extent pmb_parts_take(const struct pmb_parts *parts, struct pmb_extent *range,
				 uint64_t most_bytes)
{
	const struct pmb_extent part = parts ? find(parts, range->offset) : *range;
	const uint64_t end = end_of(*range);
	const uint64_t from = PMB_MIN(PMB_MAX(part.offset, range->offset), end);
	const uint64_t length = PMB_MIN(PMB_MIN(end_of(part), end) - from, most_bytes);

	*range = (struct pmb_extent){ from + length, end - from - length };
	return (struct pmb_extent){ from, length };
}

uint64_t pmb_parts_bytes(const struct pmb_parts *parts, struct pmb_extent range)
{
	uint64_t bytes = 0;

	while (range.length)
		bytes += pmb_parts_take(parts, &range, UINT64_MAX).length;
	return bytes;
}
