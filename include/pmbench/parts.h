/* The parts of a file that are used, where those may be few and far apart. */
#ifndef PMBENCH_PARTS_H
#define PMBENCH_PARTS_H

#include "pmbench/workload.h"

/* Zero-initialise it. */
struct pmb_parts {
	struct pmb_extent *items;
	size_t count, room;
};

/* Adds @extent, widened to multiples of @unit_bytes. */
void pmb_parts_add(struct pmb_parts *parts, struct pmb_extent extent, uint64_t unit_bytes,
		   struct pmb_arena *arena);
/* Sorts the parts, and joins those that are close. The functions below need that. */
void pmb_parts_join(struct pmb_parts *parts);

/* In these, NULL stands for the whole file. */

/* Takes from @range up to the end of its first used part, and returns that: at most @most_bytes. */
struct pmb_extent pmb_parts_take(const struct pmb_parts *parts, struct pmb_extent *range,
				 uint64_t most_bytes);
/* How much of @range is used. */
uint64_t pmb_parts_bytes(const struct pmb_parts *parts, struct pmb_extent range);

#endif
