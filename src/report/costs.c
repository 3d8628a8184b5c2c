/* What BTT, the page cache and collective calls cost, from rows that differ in nothing else. */
#include "survey.h"

enum layer {
	BTT,
	PAGE_CACHE,
	COLLECTIVE,
	LAYERS,
};

/* The engines that go through the kernel; NULL for the others. Four are a plain read and write. */
static const char *calls_of(const struct pmb_entry *entry)
{
	if (PMB_AMONG(entry->engine, "psync", "pvsync2", "direct", "btt"))
		return "psync";
	return PMB_AMONG(entry->engine, "mmap", "io_uring", "libaio", "posixaio") ? entry->engine
										  : NULL;
}

/* 1 if the row goes through the layer, 0 if it avoids it, -1 if it says nothing about it. */
static int side_of(const struct pmb_row *row, enum layer layer)
{
	const char *mode = row->entry->namespace_mode;

	if (layer == COLLECTIVE)
		return pmb_text_same(row->entry->engine, "mpiio")
			       ? pmb_entry_is_on(row->entry, "collective")
			       : -1;
	if (row->result->from_fio || row->entry->is_volatile || !calls_of(row->entry))
		return -1;
	if (layer == PAGE_CACHE)
		return row->entry->page_cache;
	/* Reads that the page cache serves never reach the BTT. */
	if (row->entry->page_cache && row->direction == PMB_READ)
		return -1;
	return pmb_text_same(mode, "sector") ? 1 : pmb_text_same(mode, "fsdax") ? 0 : -1;
}

#define SELECTING                                                                                  \
	"name", "description", "ioengine", "direct", "buffered", "dax", "stonewall", "optional",   \
		"mode"

/* Equal for two rows that differ in nothing but the layer. */
static const char *likeness(struct pmb_survey *s, const struct pmb_row *row, enum layer layer)
{
	static const char *const selecting[][20] = {
		[BTT] = { SELECTING, "namespace", "namespace_mode", "namespace_map", "sector_size",
			  "directory", "filename" },
		[PAGE_CACHE] = { SELECTING },
		[COLLECTIVE] = { SELECTING, "collective" },
	};
	const struct pmb_entry *entry = row->entry;
	const char *facts = PMB_SAY(s, "%s %s %zu %d %s %s", entry->workload,
				    layer == COLLECTIVE ? "" : calls_of(entry), entry->thread_count,
				    entry->device_node, entry->filesystem ? entry->filesystem : "",
				    layer == BTT ? (row->entry->page_cache ? "cached" : "")
				    : entry->namespace_mode ? entry->namespace_mode
							    : "");

	return pmb_survey_likeness(s, row, facts, selecting[layer]);
}

struct pair {
	const struct pmb_row *sides[2]; /* without the layer, and with it */
};

/* Of the pairs that are alike, the one that is fastest without the layer. */
static struct pair find_pair(struct pmb_survey *s, enum layer layer)
{
	struct pair *pairs = pmb_arena_array(s->arena, s->end - s->first, sizeof(*pairs)),
		    best = { 0 };
	struct pmb_text_set kinds = { s->arena };

	for (const struct pmb_row *row = s->first; pairs && row < s->end; row++) {
		int side = pmb_survey_counts(s, row) && row->result != s->odd ? side_of(row, layer)
									      : -1;
		struct pair *pair;

		if (side < 0)
			continue;
		pair = &pairs[pmb_text_set_index(&kinds, likeness(s, row, layer))];
		pair->sides[side] = row;
		if (pair->sides[!side] && (!best.sides[0] || pmb_row_speed(pair->sides[0]) >
								     pmb_row_speed(best.sides[0])))
			best = *pair;
	}
	return best;
}

static const char *name_of(struct pmb_survey *s, const struct pmb_row *row, enum layer layer,
			   const char *side)
{
	return PMB_SAY(s, "%s %s", layer == COLLECTIVE ? "MPI-IO" : pmb_survey_name_of(s, row),
		       side);
}

void pmb_survey_costs(struct pmb_survey *s)
{
	static const char *const names[LAYERS][2] = {
		[BTT] = { "without it", "with the BTT's atomic sectors" },
		[PAGE_CACHE] = { "without it", "through the page cache" },
		[COLLECTIVE] = { "with independent calls", "with collective calls" },
	};

	for (enum layer layer = 0; layer < LAYERS; layer++) {
		struct pair pair = find_pair(s, layer);
		const struct pmb_row *without = pair.sides[0], *with = pair.sides[1];
		const char *size = "", *text;
		double lead;

		if (!with || !without)
			continue;
		lead = pmb_gap_between(with, without).lead;
		if (with->across_sizes)
			size = PMB_SAY(s, " at %s",
				       pmb_format_bytes(pmb_row_block_bytes(with)).text);
		text = pmb_survey_contrast(s, with, name_of(s, with, layer, names[layer][1]),
					   without, name_of(s, without, layer, names[layer][0]));
		pmb_survey_offer(s, names[layer][1], lead,
				 PMB_SAY(s, "%s%s: %s.%s", s->title, size, text,
					 lead > 0 ? pmb_survey_caveats(s, with) : ""));
	}
}
