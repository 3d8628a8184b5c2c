/* Makes one entry of several. */
#include "warnings.h"

/* What adds up in the same way whether the parts ran together or one after another. */
static void merge_common(struct pmb_entry *merged, const struct pmb_entry *parts, size_t count,
			 struct pmb_arena *arena)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct pmb_histogram all = { 0 };

		for (size_t i = 0; i < count; i++)
			pmb_histogram_unpack(&all, &parts[i].latency[d]);
		pmb_latency_pack(&merged->latency[d], &all, arena);
	}
	for (const struct pmb_entry *part = parts + 1; part < parts + count; part++) {
		pmb_usage_add(&merged->usage, &part->usage);
		for (size_t i = 0; i < part->warning_count; i++)
			pmb_entry_warn(merged, &part->warnings[i], arena);
		merged->error = merged->error ? merged->error : part->error;
		merged->partial |= part->partial;
		merged->page_bytes = PMB_MIN(merged->page_bytes, part->page_bytes);
	}
}

static void add_clone(struct pmb_entry *merged, const struct pmb_entry *clone)
{
	pmb_figures_add_beside(&merged->total, &clone->total);
	for (size_t i = 0; i < clone->thread_count; i++)
		merged->threads[merged->thread_count++] = clone->threads[i];
	for (size_t i = 0; i < PMB_MIN(merged->repeat_count, clone->repeat_count); i++) {
		struct pmb_figures figures = merged->repeats[i].figures;

		pmb_figures_add_beside(&figures, &clone->repeats[i].figures);
		merged->repeats[i] = clone->repeats[i];
		merged->repeats[i].figures = figures;
	}
	for (size_t i = 0; i < PMB_MIN(merged->series_count, clone->series_count); i++)
		pmb_figures_add_beside(&merged->series[i], &clone->series[i]);
}

const struct pmb_entry *pmb_entries_merge_clones(const struct pmb_entry *clones, size_t count,
						 struct pmb_arena *arena)
{
	struct pmb_entry *merged = count > 1 ? pmb_arena_array(arena, 1, sizeof(*merged)) : NULL;
	size_t threads = 0;

	if (!merged)
		return clones;
	for (size_t i = 0; i < count; i++)
		threads += clones[i].thread_count;
	*merged = clones[0];
	merged->total = (struct pmb_figures){ 0 };
	merged->thread_count = 0;
	merged->threads = pmb_arena_array(arena, threads, sizeof(*merged->threads));
	merged->repeats = pmb_arena_array(arena, merged->repeat_count, sizeof(*merged->repeats));
	merged->series = pmb_arena_array(arena, merged->series_count, sizeof(*merged->series));
	if (arena->failed)
		return clones;
	for (size_t i = 0; i < count; i++)
		add_clone(merged, &clones[i]);
	merge_common(merged, clones, count, arena);
	return merged;
}
