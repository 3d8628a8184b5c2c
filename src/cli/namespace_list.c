/* Shows namespaces, as a table or as JSON. */
#include "cli.h"

#include "pmbench/json.h"
#include "pmbench/provision.h"
#include "pmbench/render.h"

#include <errno.h>
#include <uuid/uuid.h>

struct listing {
	struct pmb_namespace *items;
	const char **users; /* a sentence for each, or NULL if it is idle */
	size_t count;
	struct pmb_text_set advice; /* on regions with room, and on what a crash has left */
};

static const char *map_of(const struct pmb_namespace *item)
{
	bool mapped = item->config.mode == PMB_MODE_FSDAX || item->config.mode == PMB_MODE_DEVDAX;

	return mapped ? pmb_map_name(item->config.map) : NULL;
}

static void add_entry(struct pmb_json entry, const struct pmb_namespace *item, const char *user)
{
	char uuid[UUID_STR_LEN];

	uuid_unparse_lower(item->uuid, uuid);
	pmb_json_text(entry, "namespace", item->name);
	pmb_json_text(entry, "region", item->region);
	pmb_json_index(entry, "node", item->node);
	pmb_json_flag(entry, "enabled", item->enabled);
	pmb_json_text(entry, "mode", item->enabled ? pmb_mode_name(item->config.mode) : NULL);
	pmb_json_text(entry, "map", item->enabled ? map_of(item) : NULL);
	pmb_json_size(entry, "align_bytes", item->config.align_bytes);
	pmb_json_size(entry, "sector_bytes", item->config.sector_bytes);
	pmb_json_count(entry, "size_bytes", item->size_bytes);
	pmb_json_count(entry, "whole_bytes", item->whole_bytes);
	pmb_json_words(entry, "device", item->device);
	pmb_json_words(entry, "name", item->alias);
	pmb_json_text(entry, "uuid", uuid_is_null(item->uuid) ? NULL : uuid);
	pmb_json_words(entry, "identity", item->identity);
	pmb_json_flag(entry, "labelled", item->labelled);
	pmb_json_flag(entry, "memmap", item->memmap);
	pmb_json_words(entry, "persistence_domain", item->persistence_domain);
	pmb_json_text(entry, "use", user);
}

static int write_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct listing *listing = subject;
	bool failed = false;
	struct pmb_json document = pmb_json_new(&failed);
	struct pmb_json entries = pmb_json_array(document, "namespaces");

	for (size_t i = 0; i < listing->count; i++)
		add_entry(pmb_json_object(entries, NULL), &listing->items[i], listing->users[i]);
	entries = pmb_json_array(document, "advice");
	for (size_t i = 0; i < listing->advice.count; i++)
		pmb_json_text(entries, NULL, listing->advice.texts[i]);
	return pmb_json_print(document, PMB_JSON_DOCUMENT, out, error);
}

static void add_cell(struct pmb_cells *line, const char *title, const char *text,
		     const char *otherwise)
{
	pmb_cells_add(line, PMB_CELL_WORDS, title, text && *text ? text : otherwise);
}

static void fill_line(struct pmb_cells *line, const void *subject, size_t index)
{
	const struct listing *listing = subject;
	const struct pmb_namespace *item = &listing->items[index];
	const struct pmb_text node = pmb_format_text("%d", item->node);

	add_cell(line, "namespace", item->name, "-");
	add_cell(line, "region", item->region, "-");
	add_cell(line, "node", item->node == PMB_NO_NODE ? NULL : node.text, "-");
	add_cell(line, "mode", item->enabled ? pmb_mode_name(item->config.mode) : NULL, "disabled");
	add_cell(line, "size", pmb_format_bytes((double)item->size_bytes).text, "-");
	add_cell(line, "device", item->device, "-");
	add_cell(line, "persistence", item->persistence_domain, "unknown");
	add_cell(line, "use", listing->users[index], "-");
}

static int write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct listing *listing = subject;
	const struct pmb_table table = { fill_line, listing, listing->count };
	struct pmb_document document = { PMB_AS_TEXT, out, listing->advice.arena };

	if (listing->count)
		PMB_ADD(&document, PMB_TABLE, .table = &table);
	else
		PMB_ADD(&document, PMB_SENTENCES, "There are no namespaces.");
	/* These hold commands, which must not be broken across lines. */
	for (size_t i = 0; i < listing->advice.count; i++)
		fprintf(out, "%s.\n", listing->advice.texts[i]);
	return document.arena->failed ? pmb_fail_memory(error) : 0;
}

static int keep_region(struct listing *listing, const char *region, struct pmb_error *error)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->count; i++)
		if (pmb_region_is_named(listing->items[i].region, region))
			listing->items[kept++] = listing->items[i];
	listing->count = kept;
	return kept ? 0
		    : pmb_fail(error, "leave --region out to see them all",
			       "no namespace is in the region '%s'", region);
}

static int find_users(struct listing *listing, const struct pmb_host *host, struct pmb_arena *arena,
		      struct pmb_error *error)
{
	listing->users = pmb_arena_array(arena, listing->count + 1, sizeof(*listing->users));
	for (size_t i = 0; listing->users && i < listing->count; i++) {
		struct pmb_error use;

		if (*listing->items[i].device &&
		    pmb_device_check_idle(host, listing->items[i].device, &use))
			listing->users[i] = pmb_arena_printf(
				arena, "%s%s", use.code == EBUSY ? "" : "unknown: ", use.message);
	}
	return !listing->users || arena->failed ? pmb_fail_memory(error) : 0;
}

static int find_advice(struct listing *listing, const struct pmb_host *host, bool regions,
		       struct pmb_error *error)
{
	struct pmb_text_set *advice = &listing->advice;

	for (const struct pmb_namespace *item = listing->items;
	     item < listing->items + listing->count; item++) {
		struct pmb_namespace first;
		struct pmb_error cause;
		bool found;

		/* A run that is still going has a record too. */
		if (pmb_namespace_lock(host, item->name, false, &cause))
			continue;
		if (pmb_record_read(item, &first, &found, &cause))
			pmb_text_set_add(advice, cause.message);
		else if (found)
			pmb_text_set_add(
				advice,
				pmb_arena_printf(advice->arena,
						 "%s was left by an interrupted run, which found "
						 "it in %s mode: end that with 'pmbench namespace "
						 "restore %s --destroy-data'",
						 item->name, pmb_mode_name(first.config.mode),
						 item->identity));
	}
	return regions ? pmb_regions_advise(advice, error) : 0;
}

int pmb_namespaces_show(const struct pmb_args *args, const struct pmb_host *host, const char *name)
{
	const char *region = pmb_args_value(args, PMB_FLAG_REGION);
	struct pmb_namespace one;
	struct pmb_arena arena = { 0 };
	struct listing listing = { .items = &one, .count = 1, .advice = { &arena } };
	struct pmb_error error;
	int status;

	if ((name ? pmb_namespace_read(pmb_namespace_name(name).text, &one, &error)
		  : pmb_namespace_list(&arena, &listing.items, &listing.count, &error)) ||
	    (region && keep_region(&listing, region, &error)))
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else if (find_advice(&listing, host, !name, &error) ||
		 find_users(&listing, host, &arena, &error))
		status = pmb_complain(&error, PMB_EXIT_FAILED);
	else
		status = pmb_output_write_plain(
			args, &(struct pmb_plain){ &listing, write_table, write_json });
	pmb_arena_free(&arena);
	return status;
}
