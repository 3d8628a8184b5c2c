/* The points of a sweep say nearly the same, so a result holds each distinct text or list once. */
#include "copy.h"

#include <search.h>
#include <string.h>

struct piece {
	const void *data;
	size_t bytes;
};

static int compare(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	if (x->bytes != y->bytes)
		return x->bytes > y->bytes ? 1 : -1;
	return memcmp(x->data, y->data, x->bytes);
}

/* Nothing may write to what this returns. */
static void *share(struct pmb_result *owner, const void *data, size_t bytes)
{
	struct piece **found, *piece;

	if (!bytes)
		return NULL;
	found = tfind(&(struct piece){ data, bytes }, &owner->shared, compare);
	if (found)
		return *found + 1;
	piece = pmb_arena_array(&owner->arena, 1, sizeof(*piece) + bytes);
	if (!piece)
		return NULL;
	*piece = (struct piece){ memcpy(piece + 1, data, bytes), bytes };
	owner->arena.failed |= !tsearch(piece, &owner->shared, compare);
	return piece + 1;
}

static void share_text(struct pmb_result *owner, const char **text)
{
	if (*text)
		*text = share(owner, *text, strlen(*text) + 1);
}

static void share_warnings(struct pmb_entry *entry, struct pmb_result *owner)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];

	for (size_t i = 0; i < entry->warning_count; i++) {
		warnings[i] = entry->warnings[i];
		share_text(owner, &warnings[i].id);
		share_text(owner, &warnings[i].message);
		share_text(owner, &warnings[i].remedy);
	}
	entry->warnings = share(owner, warnings, entry->warning_count * sizeof(*warnings));
}

static void copy_latency(struct pmb_latency *latency, struct pmb_result *owner)
{
	latency->bins = pmb_arena_duplicate(&owner->arena, latency->bins,
					    latency->bin_count * sizeof(*latency->bins));
	latency->marks = pmb_arena_duplicate(&owner->arena, latency->marks,
					     latency->mark_count * sizeof(*latency->marks));
}

void pmb_entry_copy(struct pmb_entry *copy, const struct pmb_entry *entry, struct pmb_result *owner)
{
	const char **texts[] = { &copy->name,
				 &copy->description,
				 &copy->engine,
				 &copy->timing,
				 &copy->methods[PMB_READ],
				 &copy->methods[PMB_WRITE],
				 &copy->workload,
				 &copy->pattern,
				 &copy->medium,
				 &copy->namespace_mode,
				 &copy->persistence_domain,
				 &copy->tool };

	*copy = *entry;
	copy->merged = (struct pmb_arena){ 0 };
	for (size_t i = 0; i < PMB_COUNT(texts); i++)
		share_text(owner, texts[i]);
	share_warnings(copy, owner);
	copy->percentiles = share(owner, entry->percentiles,
				  entry->percentile_count * sizeof(*entry->percentiles));
	copy->options = pmb_arena_duplicate(&owner->arena, entry->options,
					    entry->option_count * sizeof(*entry->options));
	for (size_t i = 0; copy->options && i < copy->option_count; i++) {
		share_text(owner, &copy->options[i].key);
		share_text(owner, &copy->options[i].value);
	}
	copy->threads = pmb_arena_duplicate(&owner->arena, entry->threads,
					    entry->thread_count * sizeof(*entry->threads));
	for (size_t i = 0; copy->threads && i < copy->thread_count; i++)
		share_text(owner, &copy->threads[i].host);
	copy->repeats = pmb_arena_duplicate(&owner->arena, entry->repeats,
					    entry->repeat_count * sizeof(*entry->repeats));
	copy->series = pmb_arena_duplicate(&owner->arena, entry->series,
					   entry->series_count * sizeof(*entry->series));
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		copy_latency(&copy->latency[d], owner);
		copy_latency(&copy->intended[d], owner);
	}
}
