/* The points of a sweep say nearly the same, so a result holds each distinct text or list once. */
#include "schema.h"

#include <string.h>

static void *share(struct pmb_result *owner, const void *data, size_t bytes)
{
	owner->shared.arena = &owner->arena;
	return pmb_text_set_share(&owner->shared, data, bytes);
}

static void share_text(struct pmb_result *owner, const char **text)
{
	if (*text)
		*text = share(owner, *text, strlen(*text) + 1);
}

static void copy_latency(struct pmb_latency *latency, struct pmb_result *owner)
{
	latency->bins = pmb_arena_duplicate(&owner->arena, latency->bins,
					    latency->bin_count * sizeof(*latency->bins));
	latency->marks = pmb_arena_duplicate(&owner->arena, latency->marks,
					     latency->mark_count * sizeof(*latency->marks));
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the tables nest */
static void share_fields(struct pmb_result *owner, const struct pmb_field *field, void *item)
{
	for (; field->key; field++) {
		void *value = (char *)item + field->offset;

		if (field->kind == PMB_FIELD_TEXT) {
			share_text(owner, value);
		} else if (field->kind == PMB_FIELD_LATENCY) {
			copy_latency(value, owner);
		} else if (field->kind == PMB_FIELD_INLINE || field->kind == PMB_FIELD_OBJECT) {
			share_fields(owner, field->fields, value);
		} else if (field->kind == PMB_FIELD_LIST) {
			size_t count = *pmb_list_count(field, item);
			void **items = value;

			*items = pmb_arena_duplicate(&owner->arena, *items,
						     count * field->item_bytes);
			for (size_t i = 0; *items && i < count; i++)
				share_fields(owner, field->fields, pmb_list_item(field, item, i));
		}
	}
}

static void share_warnings(struct pmb_entry *entry, struct pmb_result *owner)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];

	for (size_t i = 0; i < entry->warning_count; i++)
		share_fields(owner, pmb_warning_fields,
			     memcpy(&warnings[i], &entry->warnings[i], sizeof(*warnings)));
	entry->warnings = share(owner, warnings, entry->warning_count * sizeof(*warnings));
}

void pmb_entry_copy(struct pmb_entry *copy, const struct pmb_entry *entry, struct pmb_result *owner)
{
	*copy = *entry;
	copy->merged = (struct pmb_arena){ 0 };
	share_text(owner, &copy->description);
	share_fields(owner, pmb_job_fields, copy);
	share_fields(owner, pmb_entry_fields, copy);
	share_warnings(copy, owner);
	copy->percentiles = share(owner, entry->percentiles,
				  entry->percentile_count * sizeof(*entry->percentiles));
	copy->options = pmb_arena_duplicate(&owner->arena, entry->options,
					    entry->option_count * sizeof(*entry->options));
	for (size_t i = 0; copy->options && i < copy->option_count; i++) {
		share_text(owner, &copy->options[i].key);
		share_text(owner, &copy->options[i].value);
	}
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		copy_latency(&copy->latency[d], owner);
		copy_latency(&copy->intended[d], owner);
	}
	copy_latency(&copy->sync, owner);
}

int pmb_result_skip(struct pmb_result *result, const struct pmb_skipped *skipped,
		    struct pmb_error *error)
{
	struct pmb_skipped copy = *skipped;

	share_fields(result, pmb_skipped_fields, &copy);
	result->skip_keys.arena = &result->arena;
	/* Texts that are shared are equal if their addresses are. */
	if (pmb_text_set_add(&result->skip_keys,
			     pmb_format_text("%p %p %p", copy.name, copy.reason, copy.checks).text))
		PMB_PUSH(&result->arena, result->skipped, result->skipped_count, copy);
	return result->arena.failed ? pmb_fail_memory(error) : 0;
}
