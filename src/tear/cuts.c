/*
 * A cut leaves each unit of a write old or new, in any order: a sector in sector mode, and an
 * 8-byte word in the others. A filesystem makes a file longer only once the new blocks are there,
 * so the part of a write that appends is never torn. It is only cut short, at a block's end.
 */
#include "tearing.h"

#include <string.h>
#include <xxhash.h>

#define BLOCK_BYTES PMB_LARGE_SECTOR_BYTES

static const uint64_t units[] = { PMB_LARGE_SECTOR_BYTES, PMB_SMALL_SECTOR_BYTES, PMB_LINE_BYTES,
				  PMB_WORD_BYTES };

/* Units are aligned in the file, and not in the write. */
static size_t unit_end(const struct pmb_write *write, size_t at, uint64_t unit_bytes)
{
	return PMB_MIN(pmb_round_up(write->offset + at + 1, unit_bytes) - write->offset,
		       write->covered);
}

static bool differ(const unsigned char *a, const unsigned char *b, size_t from, size_t to)
{
	return memcmp(a + from, b + from, to - from) != 0;
}

static uint64_t count_changed(const struct pmb_write *write, uint64_t unit_bytes)
{
	uint64_t count = 0;

	for (size_t at = 0, end; at < write->covered; at = end) {
		end = unit_end(write, at, unit_bytes);
		count += differ(write->old, write->new, at, end);
	}
	return count;
}

/* The ends of blocks that lie within the part that appends. */
static uint64_t count_block_ends(const struct pmb_write *write)
{
	if (write->covered == write->bytes)
		return 0;
	return (write->offset + write->bytes - 1) / BLOCK_BYTES -
	       (write->offset + write->covered) / BLOCK_BYTES;
}

uint64_t pmb_write_spread(const struct pmb_write *write)
{
	if (count_block_ends(write))
		return BLOCK_BYTES;
	for (size_t i = 0; i < PMB_COUNT(units); i++)
		if (count_changed(write, units[i]) > 1)
			return units[i];
	return write->covered < write->bytes || differ(write->old, write->new, 0, write->covered);
}

/* @rank counts the units that change. */
static bool lands(const struct pmb_cut *cut, uint64_t rank)
{
	if (cut->shape == PMB_CUT_SCATTERED)
		return pmb_random_derive(cut->pivot, rank) >> 63;
	return (rank < cut->pivot) == (cut->shape == PMB_CUT_PREFIX);
}

void pmb_cut_apply(const struct pmb_write *write, const struct pmb_cut *cut, unsigned char *torn)
{
	uint64_t rank = 0;

	memcpy(torn, write->new, cut->bytes);
	for (size_t at = 0, end; at < write->covered; at = end) {
		end = unit_end(write, at, cut->unit_bytes);
		if (differ(write->old, write->new, at, end) && !lands(cut, rank++))
			memcpy(torn + at, write->old + at, end - at);
	}
}

static bool splits_unit(const struct pmb_write *write, const unsigned char *torn, uint64_t bytes)
{
	for (size_t at = 0, end; at < write->covered; at = end) {
		end = unit_end(write, at, bytes);
		if (differ(torn, write->old, at, end) && differ(torn, write->new, at, end))
			return true;
	}
	return false;
}

struct choice {
	const struct pmb_write *write;
	struct pmb_cut *cuts;
	size_t count;
	unsigned char *torn;
	uint64_t hashes[PMB_MOST_CUTS + 2]; /* those of the old and the new state come first */
};

static void consider(struct choice *choice, struct pmb_cut cut)
{
	const uint64_t *whole = units;
	size_t place = choice->count;
	uint64_t hash;

	pmb_cut_apply(choice->write, &cut, choice->torn);
	hash = XXH64(choice->torn, cut.bytes, 0);
	for (size_t i = 0; i < choice->count + 2; i++)
		if (choice->hashes[i] == hash)
			return;
	choice->hashes[2 + choice->count++] = hash;
	while (*whole > cut.unit_bytes && splits_unit(choice->write, choice->torn, *whole))
		whole++;
	cut.whole_bytes = *whole;
	for (; place && choice->cuts[place - 1].whole_bytes < cut.whole_bytes; place--)
		choice->cuts[place] = choice->cuts[place - 1];
	choice->cuts[place] = cut;
}

size_t pmb_cuts_choose(const struct pmb_write *write, uint64_t seed, struct pmb_cut *cuts,
		       unsigned char *room)
{
	const uint64_t block_ends = count_block_ends(write);
	struct choice choice = { write,
				 cuts,
				 0,
				 room,
				 { XXH64(write->old, write->covered, 0),
				   XXH64(write->new, write->bytes, 0) } };
	struct pmb_cut cut = { PMB_CUT_PREFIX, BLOCK_BYTES, UINT64_MAX, write->covered };
	struct pmb_random random = { seed };

	consider(&choice, cut);
	if (block_ends) {
		cut.bytes = pmb_round_down(write->offset + write->covered, BLOCK_BYTES) +
			    (1 + pmb_random_below(&random, block_ends)) * BLOCK_BYTES -
			    write->offset;
		consider(&choice, cut);
	}
	for (size_t i = 0; i < PMB_COUNT(units); i++) {
		const uint64_t changed = count_changed(write, units[i]);

		for (int shape = 0; changed > 1 && shape <= PMB_CUT_SCATTERED; shape++) {
			cut = (struct pmb_cut){ shape, units[i], pmb_random_next(&random),
						write->covered };
			if (shape != PMB_CUT_SCATTERED)
				cut.pivot = 1 + cut.pivot % (changed - 1);
			consider(&choice, cut);
		}
	}
	return choice.count;
}

struct pmb_text pmb_cut_text(const struct pmb_write *write, const struct pmb_cut *cut)
{
	const uint64_t changed = count_changed(write, cut->unit_bytes);
	const char *which = cut->shape == PMB_CUT_PREFIX ? "the first " : "the last ";
	uint64_t landed = 0;

	if (cut->shape == PMB_CUT_PREFIX && cut->pivot == UINT64_MAX)
		return pmb_format_text("only its first %zu bytes landed", cut->bytes);
	for (uint64_t rank = 0; rank < changed; rank++)
		landed += lands(cut, rank);
	return pmb_format_text("only %s%ju of the %ju pieces of %s that it changes landed",
			       cut->shape == PMB_CUT_SCATTERED ? "" : which, (uintmax_t)landed,
			       (uintmax_t)changed, pmb_format_bytes((double)cut->unit_bytes).text);
}
