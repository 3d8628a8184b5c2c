/* Makes one entry of several. */
#include "schema.h"

#include <math.h>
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

static void add_lists_beside(struct pmb_entry *merged, const struct pmb_entry *part)
{
	pmb_figures_add_beside(&merged->total, &part->total);
	for (size_t i = 0; i < part->thread_count; i++)
		merged->threads[merged->thread_count++] = part->threads[i];
	for (size_t i = 0; i < PMB_MIN(merged->repeat_count, part->repeat_count); i++)
		pmb_figures_add_beside(&merged->repeats[i].figures, &part->repeats[i].figures);
	for (size_t i = 0; i < part->series_count; i++)
		pmb_figures_add_beside(&merged->series[i], &part->series[i]);
	merged->series_count = PMB_MAX(merged->series_count, part->series_count);
}

static void add_lists_after(struct pmb_entry *merged, const struct pmb_entry *part)
{
	size_t count = merged->series_count + part->series_count;
	unsigned halves = count > PMB_MAX_SERIES;

	pmb_figures_add_after(&merged->total, &part->total);
	for (size_t i = 0; i < PMB_MIN(merged->thread_count, part->thread_count); i++)
		pmb_figures_add_after(&merged->threads[i].figures, &part->threads[i].figures);
	for (size_t i = 0; i < part->repeat_count; i++)
		merged->repeats[merged->repeat_count++] = part->repeats[i];
	for (size_t i = 0; i < part->series_count; i++)
		merged->series[merged->series_count + i] = part->series[i];
	/* Slices that do not fit are joined in pairs. */
	for (size_t i = 0; halves && i < count; i++) {
		if (i % 2)
			pmb_figures_add_after(&merged->series[i / 2], &merged->series[i]);
		else
			merged->series[i / 2] = merged->series[i];
	}
	merged->series_count = (count + halves) >> halves;
}

static void *widen(struct pmb_arena *arena, const void *items, size_t count, size_t room,
		   size_t item_bytes)
{
	void *copy = pmb_arena_array(arena, room, item_bytes);

	return copy && count ? memcpy(copy, items, count * item_bytes) : copy;
}

/* Adds up @first and the same member of the entries that follow its own. */
static void merge_latency(struct pmb_latency *all, const struct pmb_latency *first, size_t count,
			  struct pmb_arena *arena)
{
	struct pmb_histogram sum = { 0 };

	for (size_t i = 0; i < count; i++)
		pmb_histogram_unpack(
			&sum, (const void *)((const char *)first + i * sizeof(struct pmb_entry)));
	pmb_latency_pack(all, &sum, arena);
}

/* The arrays go into @arena, and the texts of new warnings into @texts. Either may fail. */
static struct pmb_entry merge(const struct pmb_entry *parts, size_t count, bool beside,
			      struct pmb_arena *arena, struct pmb_arena *texts)
{
	struct pmb_entry all = *parts;
	size_t threads = all.thread_count, repeats = all.repeat_count, slices = all.series_count;

	for (const struct pmb_entry *part = parts + 1; part < parts + count; part++) {
		if (beside) {
			threads += part->thread_count;
			slices = PMB_MAX(slices, part->series_count);
		} else {
			repeats += part->repeat_count;
			slices += part->series_count;
		}
	}
	all.threads = widen(arena, all.threads, all.thread_count, threads, sizeof(*all.threads));
	all.repeats = widen(arena, all.repeats, all.repeat_count, repeats, sizeof(*all.repeats));
	all.series = widen(arena, all.series, all.series_count, slices, sizeof(*all.series));
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		merge_latency(&all.latency[d], &parts->latency[d], count, arena);
		merge_latency(&all.intended[d], &parts->intended[d], count, arena);
	}
	for (const struct pmb_field *field = pmb_entry_fields; field->key; field++)
		if (field->kind == PMB_FIELD_LATENCY)
			merge_latency((void *)((char *)&all + field->offset),
				      (const void *)((const char *)parts + field->offset), count,
				      arena);
	merge_latency(&all.sync, &parts->sync, count, arena);
	for (const struct pmb_entry *part = parts + 1; !arena->failed && part < parts + count;
	     part++) {
		merge_fields(pmb_job_fields, &all, part, beside);
		merge_fields(pmb_entry_fields, &all, part, beside);
		if (beside)
			add_lists_beside(&all, part);
		else
			add_lists_after(&all, part);
		for (size_t i = 0; i < part->warning_count; i++)
			pmb_entry_keep_warning(&all, &part->warnings[i], texts);
		if (part->steady == PMB_NO)
			all.steady = PMB_NO;
		if (!all.error)
			all.error = part->error;
	}
	return all;
}

const struct pmb_entry *pmb_entries_merge_threads(const struct pmb_entry *parts, size_t count,
						  struct pmb_arena *arena)
{
	struct pmb_entry *merged = count > 1 ? pmb_arena_array(arena, 1, sizeof(*merged)) : NULL;

	if (merged)
		*merged = merge(parts, count, true, arena, arena);
	return merged && !arena->failed ? merged : parts;
}

/* The arrays are replaced at each repeat, so they have an arena of their own. */
static int add_repeat(struct pmb_entry *entry, const struct pmb_entry *repeat,
		      struct pmb_arena *texts, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct pmb_entry merged =
		merge((struct pmb_entry[]){ *entry, *repeat }, 2, false, &arena, texts);

	if (arena.failed || texts->failed) {
		pmb_arena_free(&arena);
		return pmb_fail_memory(error);
	}
	pmb_arena_free(&entry->merged);
	merged.merged = arena;
	*entry = merged;
	return 0;
}

static void set_latencies(struct pmb_repeat *repeat, const struct pmb_entry *whole)
{
	if (whole->commit.bin_count)
		repeat->commit_ns = (uint64_t)pmb_latency_percentile_ns(&whole->commit, 50);
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		const struct pmb_latency *latency = &whole->latency[d];

		if (latency->bin_count) {
			repeat->p50_ns[d] = (uint64_t)pmb_latency_percentile_ns(latency, 50);
			repeat->p99_ns[d] = (uint64_t)pmb_latency_percentile_ns(latency, 99);
			repeat->mean_ns[d] = (uint64_t)fmax(round(pmb_entry_mean_ns(whole, d)), 0);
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
				set_latencies(entries[kept].repeats, &whole);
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
