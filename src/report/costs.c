/* What BTT and the page cache cost, from rows that differ in nothing else. */
#include "survey.h"

/* The engines that go through the kernel; NULL for the others. Three are pread and pwrite. */
static const char *calls_of(const struct pmb_entry *entry)
{
	if (PMB_AMONG(entry->engine, "psync", "direct", "btt"))
		return "psync";
	return PMB_AMONG(entry->engine, "mmap", "io_uring", "libaio") ? entry->engine : NULL;
}

/* 1 if the row goes through the layer, 0 if it avoids it, -1 if it says nothing about it. */
static int side_of(const struct pmb_row *row, enum pmb_layer layer)
{
	const char *mode = row->entry->namespace_mode;

	if (row->result->from_fio || row->entry->is_volatile || !calls_of(row->entry))
		return -1;
	if (layer == PMB_LAYER_PAGE_CACHE)
		return row->entry->page_cache;
	/* Reads that the page cache serves never reach the BTT. */
	if (row->entry->page_cache && row->direction == PMB_READ)
		return -1;
	return pmb_text_same(mode, "sector") ? 1 : pmb_text_same(mode, "fsdax") ? 0 : -1;
}

#define SELECTING                                                                                  \
	"name", "description", "ioengine", "direct", "buffered", "dax", "stonewall", "optional"

/* Equal for two rows that differ in nothing but the layer. */
static const char *likeness(struct pmb_survey *s, const struct pmb_row *row, enum pmb_layer layer)
{
	static const char *const selecting[][16] = {
		[PMB_LAYER_BTT] = { SELECTING, "namespace", "namespace_mode", "namespace_map",
				    "sector_size", "directory", "filename" },
		[PMB_LAYER_PAGE_CACHE] = { SELECTING },
	};
	const struct pmb_entry *entry = row->entry;
	const char *facts = PMB_SAY(
		s, "%s %s %zu %d %s %s", entry->workload, calls_of(entry), entry->thread_count,
		entry->device_node, entry->filesystem ? entry->filesystem : "",
		layer == PMB_LAYER_BTT	? (row->entry->page_cache ? "cached" : "")
		: entry->namespace_mode ? entry->namespace_mode
					: "");

	return pmb_survey_likeness(s, row, facts, selecting[layer]);
}

struct pair {
	const struct pmb_row *sides[2]; /* without the layer, and with it */
};

/* Of the pairs that are alike, the one that is fastest without the layer. */
static struct pair find_pair(struct pmb_survey *s, enum pmb_layer layer)
{
	struct pair *pairs = pmb_arena_array(s->findings->arena, s->end - s->first, sizeof(*pairs)),
		    best = { 0 };
	struct pmb_text_set kinds = { s->findings->arena };

	for (const struct pmb_row *row = s->first; pairs && row < s->end; row++) {
		int side = pmb_survey_counts(s, row) ? side_of(row, layer) : -1;
		struct pair *pair;

		if (side < 0)
			continue;
		pair = &pairs[pmb_text_set_index(&kinds, likeness(s, row, layer))];
		pair->sides[side] = row;
		if (pair->sides[!side] &&
		    (!best.sides[0] ||
		     pmb_survey_rate(pair->sides[0]) > pmb_survey_rate(best.sides[0])))
			best = *pair;
	}
	return best;
}

void pmb_survey_tell_cost(struct pmb_survey *s, enum pmb_layer layer)
{
	struct pair pair = find_pair(s, layer);
	const struct pmb_row *without = pair.sides[0], *with = pair.sides[1];
	const char *effect = "makes no clear difference";
	double ratio;

	if (!with || !without)
		return;
	ratio = pmb_survey_rate(with) / pmb_survey_rate(without);
	if (!pmb_survey_within_noise(with, without))
		effect = ratio < 1 ? PMB_SAY(s, "costs %.*f%% of the bandwidth",
					     ratio > 0.9 || ratio < 0.01, 100 * (1 - ratio))
				   : PMB_SAY(s, "gives %.2f times the bandwidth", ratio);
	PMB_TELL(s, "%s: %s %s at %s: %s for %s against %s for %s%s.%s", s->title,
		 layer == PMB_LAYER_BTT ? "BTT" : "the page cache", effect,
		 pmb_format_bytes(pmb_row_block_bytes(with)).text, pmb_survey_figure_of(s, with),
		 pmb_survey_mode_of(s, with), pmb_metric_text(PMB_METRIC_BANDWIDTH, without).text,
		 pmb_survey_mode_of(s, without), pmb_survey_doubt(with, without),
		 ratio > 1 ? pmb_survey_caveats(s, with) : "");
}
