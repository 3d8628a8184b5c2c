/* Makes one entry of several. */
#include "copy.h"
#include "warnings.h"

#include <string.h>

/* What adds up in the same way whether the parts ran together or one after another. */
static void merge_common(struct pmb_entry *merged, const struct pmb_entry *parts, size_t count,
			 struct pmb_arena *arena, struct pmb_arena *texts)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct pmb_histogram all = { 0 }, intended = { 0 };

		for (size_t i = 0; i < count; i++) {
			pmb_histogram_unpack(&all, &parts[i].latency[d]);
			pmb_histogram_unpack(&intended, &parts[i].intended[d]);
		}
		pmb_latency_pack(&merged->latency[d], &all, arena);
		pmb_latency_pack(&merged->intended[d], &intended, arena);
	}
	for (const struct pmb_entry *part = parts + 1; part < parts + count; part++) {
		pmb_usage_add(&merged->usage, &part->usage);
		for (size_t i = 0; i < part->warning_count; i++)
			pmb_entry_warn(merged, &part->warnings[i], texts);
		merged->error = merged->error ? merged->error : part->error;
		merged->good_sectors += part->good_sectors;
		merged->bad_sectors += part->bad_sectors;
		merged->partial |= part->partial;
		merged->page_bytes = PMB_MIN(merged->page_bytes, part->page_bytes);
	}
}

static void add_clone(struct pmb_entry *merged, const struct pmb_entry *clone)
{
	pmb_figures_add_beside(&merged->total, &clone->total);
	merged->tool_ns = PMB_MAX(merged->tool_ns, clone->tool_ns);
	merged->sync_ns = PMB_MAX(merged->sync_ns, clone->sync_ns);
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
	size_t threads = 0, slices = 0;

	if (!merged)
		return clones;
	for (size_t i = 0; i < count; i++) {
		threads += clones[i].thread_count;
		slices = PMB_MAX(slices, clones[i].series_count);
	}
	*merged = clones[0];
	merged->total = (struct pmb_figures){ 0 };
	merged->thread_count = 0;
	merged->series_count = slices;
	merged->threads = pmb_arena_array(arena, threads, sizeof(*merged->threads));
	merged->repeats = pmb_arena_array(arena, merged->repeat_count, sizeof(*merged->repeats));
	merged->series = pmb_arena_array(arena, merged->series_count, sizeof(*merged->series));
	if (arena->failed)
		return clones;
	for (size_t i = 0; i < count; i++)
		add_clone(merged, &clones[i]);
	merge_common(merged, clones, count, arena, arena);
	return merged;
}

/* One after the other, halving the resolution if they do not fit. */
static void join_series(struct pmb_entry *merged, const struct pmb_entry parts[2])
{
	unsigned shift = parts[0].series_count + parts[1].series_count > PMB_MAX_SERIES;
	size_t count = 0;

	for (const struct pmb_entry *part = parts; part < parts + 2; part++)
		for (size_t i = 0; i < part->series_count; i++)
			pmb_figures_add_after(&merged->series[count++ >> shift], &part->series[i]);
	merged->series_count = (count + shift) >> shift;
}

static int add_repeat(struct pmb_entry *entry, const struct pmb_entry *repeat,
		      struct pmb_arena *texts, struct pmb_error *error)
{
	const struct pmb_entry parts[2] = { *entry, *repeat };
	struct pmb_entry merged = *entry;
	struct pmb_arena arena = { 0 };

	merged.threads = pmb_arena_array(&arena, entry->thread_count, sizeof(*merged.threads));
	merged.repeats = pmb_arena_array(&arena, entry->repeat_count + repeat->repeat_count,
					 sizeof(*merged.repeats));
	merged.series = pmb_arena_array(&arena, entry->series_count + repeat->series_count,
					sizeof(*merged.series));
	merge_common(&merged, parts, 2, &arena, texts);
	if (arena.failed || texts->failed) {
		pmb_arena_free(&arena);
		return pmb_fail_memory(error);
	}
	pmb_figures_add_after(&merged.total, &repeat->total);
	merged.tool_ns += repeat->tool_ns;
	merged.sync_ns += repeat->sync_ns;
	for (size_t i = 0; i < entry->thread_count; i++) {
		merged.threads[i] = entry->threads[i];
		if (i < repeat->thread_count)
			pmb_figures_add_after(&merged.threads[i].figures,
					      &repeat->threads[i].figures);
	}
	merged.repeat_count = 0;
	for (const struct pmb_entry *part = parts; part < parts + 2; part++)
		for (size_t i = 0; i < part->repeat_count; i++)
			merged.repeats[merged.repeat_count++] = part->repeats[i];
	join_series(&merged, parts);
	pmb_arena_free(&entry->merged);
	merged.merged = arena;
	*entry = merged;
	return 0;
}

int pmb_result_join_ranks(struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_entry *entries = result->entries;
	size_t kept = 0;

	for (size_t first = 0, last; first < result->entry_count; first = last) {
		struct pmb_entry whole;
		bool grouped = false;

		for (last = first;
		     last < result->entry_count && entries[last].job == entries[first].job; last++)
			grouped |= entries[last].grouped;
		whole = *pmb_entries_merge_clones(&entries[first], last - first, &result->arena);
		for (size_t i = first; i < (grouped ? first + 1 : last); i++) {
			entries[kept] = grouped ? whole : entries[i];
			/* They are of the whole job, which each rank has seen only a part of. */
			if (entries[kept].repeat_count)
				pmb_repeat_set_percentiles(entries[kept].repeats, whole.latency);
			kept++;
		}
	}
	result->entry_count = kept;
	return result->arena.failed ? pmb_fail_memory(error) : 0;
}

static bool comes_before(const struct pmb_entry *a, const struct pmb_entry *b)
{
	if (a->point != b->point)
		return a->point < b->point;
	return a->job != b->job ? a->job < b->job : a->clone < b->clone;
}

/* The index of the first entry that does not come before @entry. */
static size_t place_of(const struct pmb_result *result, const struct pmb_entry *entry)
{
	size_t low = 0, high = result->entry_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (comes_before(&result->entries[middle], entry))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int pmb_result_absorb(struct pmb_result *result, const struct pmb_result *fresh,
		      struct pmb_error *error)
{
	for (size_t i = 0; i < fresh->entry_count; i++) {
		const struct pmb_entry *entry = &fresh->entries[i];
		size_t at = place_of(result, entry), later = result->entry_count - at;
		struct pmb_entry copy;

		if (later && !comes_before(entry, &result->entries[at])) {
			if (add_repeat(&result->entries[at], entry, &result->arena, error))
				return -1;
			continue;
		}
		pmb_entry_copy(&copy, entry, result);
		if (result->arena.failed)
			return pmb_fail_memory(error);
		if (pmb_result_add(result, &copy, error))
			return -1;
		memmove(&result->entries[at + 1], &result->entries[at], later * sizeof(copy));
		result->entries[at] = copy;
	}
	return 0;
}
