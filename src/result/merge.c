/* Makes one entry of several. */
#include "schema.h"

#include <string.h>

/* The two ran at the same time if @beside, and otherwise in turn. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the tables nest */
static void merge_fields(const struct pmb_field *field, void *into, const void *from, bool beside)
{
	for (; field->key; field++) {
		void *to = (char *)into + field->offset;
		const void *other = (const char *)from + field->offset;

		if (field->kind == PMB_FIELD_INLINE)
			merge_fields(field->fields, to, other, beside);
		else if (field->merge == PMB_MERGE_FIRST)
			continue;
		else if (field->kind == PMB_FIELD_FLAG)
			*(bool *)to |= *(const bool *)other;
		else if (field->merge == PMB_MERGE_LEAST)
			*(uint64_t *)to = PMB_MIN(*(uint64_t *)to, *(const uint64_t *)other);
		else if (field->merge == PMB_MERGE_ELAPSED && beside)
			*(uint64_t *)to = PMB_MAX(*(uint64_t *)to, *(const uint64_t *)other);
		else
			*(uint64_t *)to += *(const uint64_t *)other;
	}
}

/* All but the lists. @merged starts as a copy of the first part. */
static void merge_common(struct pmb_entry *merged, const struct pmb_entry *parts, size_t count,
			 bool beside, struct pmb_arena *arena, struct pmb_arena *texts)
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
		merge_fields(pmb_job_fields, merged, part, beside);
		merge_fields(pmb_entry_fields, merged, part, beside);
		(beside ? pmb_figures_add_beside : pmb_figures_add_after)(&merged->total,
									  &part->total);
		for (size_t i = 0; i < part->warning_count; i++)
			pmb_entry_keep_warning(merged, &part->warnings[i], texts);
		merged->error = merged->error ? merged->error : part->error;
	}
}

static void add_lists_beside(struct pmb_entry *merged, const struct pmb_entry *part)
{
	for (size_t i = 0; i < part->thread_count; i++)
		merged->threads[merged->thread_count++] = part->threads[i];
	for (size_t i = 0; i < PMB_MIN(merged->repeat_count, part->repeat_count); i++) {
		struct pmb_figures figures = merged->repeats[i].figures;

		pmb_figures_add_beside(&figures, &part->repeats[i].figures);
		merged->repeats[i] = part->repeats[i];
		merged->repeats[i].figures = figures;
	}
	for (size_t i = 0; i < PMB_MIN(merged->series_count, part->series_count); i++)
		pmb_figures_add_beside(&merged->series[i], &part->series[i]);
}

const struct pmb_entry *pmb_entries_merge_threads(const struct pmb_entry *parts, size_t count,
						  struct pmb_arena *arena)
{
	struct pmb_entry *merged = count > 1 ? pmb_arena_array(arena, 1, sizeof(*merged)) : NULL;
	size_t threads = 0, slices = 0;

	if (!merged)
		return parts;
	for (size_t i = 0; i < count; i++) {
		threads += parts[i].thread_count;
		slices = PMB_MAX(slices, parts[i].series_count);
	}
	*merged = parts[0];
	merged->thread_count = 0;
	merged->series_count = slices;
	merged->threads = pmb_arena_array(arena, threads, sizeof(*merged->threads));
	merged->repeats = pmb_arena_array(arena, merged->repeat_count, sizeof(*merged->repeats));
	merged->series = pmb_arena_array(arena, merged->series_count, sizeof(*merged->series));
	if (arena->failed)
		return parts;
	for (size_t i = 0; i < count; i++)
		add_lists_beside(merged, &parts[i]);
	merge_common(merged, parts, count, true, arena, arena);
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
	merge_common(&merged, parts, 2, false, &arena, texts);
	if (arena.failed || texts->failed) {
		pmb_arena_free(&arena);
		return pmb_fail_memory(error);
	}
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

static void set_percentiles(struct pmb_repeat *repeat,
			    const struct pmb_latency latency[PMB_DIRECTIONS])
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (latency[d].bin_count) {
			repeat->p50_ns[d] = (uint64_t)pmb_latency_percentile_ns(&latency[d], 50);
			repeat->p99_ns[d] = (uint64_t)pmb_latency_percentile_ns(&latency[d], 99);
		}
	}
}

int pmb_result_join_threads(struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_entry *entries = result->entries;
	size_t kept = 0;

	for (size_t first = 0, last; first < result->entry_count; first = last) {
		struct pmb_entry whole;
		bool grouped = false;

		for (last = first;
		     last < result->entry_count && entries[last].job == entries[first].job; last++)
			grouped |= entries[last].grouped;
		whole = *pmb_entries_merge_threads(&entries[first], last - first, &result->arena);
		for (size_t i = first; i < (grouped ? first + 1 : last); i++) {
			entries[kept] = grouped ? whole : entries[i];
			/* They are of the whole job, which each entry has seen only a part of. */
			if (entries[kept].repeat_count)
				set_percentiles(entries[kept].repeats, whole.latency);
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
	return a->job != b->job ? a->job < b->job : a->first_thread < b->first_thread;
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
