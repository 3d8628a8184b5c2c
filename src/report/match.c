/* Pairs the rows of two results, and says how their set-ups differ. */
#include "compare.h"

#include <stdlib.h>
#include <string.h>

const char *pmb_row_title(const struct pmb_row *row, const struct pmb_text_set *keys, bool spelt,
			  struct pmb_arena *arena)
{
	char values[4096] = "";

	for (size_t i = 0; i < keys->count; i++) {
		struct pmb_text room;
		const char *value = spelt ? pmb_entry_option(row->entry, keys->texts[i])
					  : pmb_entry_value(row->entry, keys->texts[i], &room);

		if (value)
			pmb_append(values, sizeof(values), " %s=%s", keys->texts[i], value);
	}
	return pmb_arena_printf(arena, "%s%s, %s", row->entry->name, values,
				pmb_direction_names[row->direction]);
}

static int by_order(const void *a, const void *b)
{
	const struct pmb_pair *x = a, *y = b;

	return PMB_ORDER(x->order, y->order);
}

static int by_identity(const void *a, const void *b)
{
	int order = strcmp(((const struct pmb_pair *)a)->identity,
			   ((const struct pmb_pair *)b)->identity);

	return order ? order : by_order(a, b);
}

/* Rows with one identity, as from two sections of one name, pair off in order. */
static void pair_off(struct pmb_comparison *c, size_t old_count, size_t new_count)
{
	struct pmb_pair *old = c->pairs, *fresh = old + old_count, *end = fresh + new_count;
	size_t at = 0;

	qsort(old, old_count, sizeof(*old), by_identity);
	qsort(fresh, new_count, sizeof(*fresh), by_identity);
	c->count = old_count;
	for (; fresh < end; fresh++) {
		while (at < old_count && strcmp(old[at].identity, fresh->identity) < 0)
			at++;
		if (at < old_count && !strcmp(old[at].identity, fresh->identity))
			old[at++].after = fresh->after;
		else
			old[c->count++] = *fresh;
	}
	qsort(old, c->count, sizeof(*old), by_order);
}

static void differ_options(struct pmb_text_set *differences, const struct pmb_entry *a,
			   const struct pmb_entry *b)
{
	for (size_t i = 0; i < a->option_count + b->option_count; i++) {
		const char *key = i < a->option_count ? a->options[i].key
						      : b->options[i - a->option_count].key;

		if (!pmb_entries_agree(a, b, key))
			pmb_differ(differences, a->name, key, pmb_entry_option(a, key),
				   pmb_entry_option(b, key));
	}
}

static struct pmb_cpu_list thread_nodes(const struct pmb_entry *entry)
{
	cpu_set_t nodes;

	CPU_ZERO(&nodes);
	for (size_t i = 0; i < entry->thread_count; i++)
		if (entry->threads[i].node >= 0)
			CPU_SET(entry->threads[i].node, &nodes);
	return pmb_format_cpus(&nodes);
}

static struct pmb_text device_node(const struct pmb_entry *entry)
{
	return entry->device_node < 0 ? (struct pmb_text){ "" }
				      : pmb_format_count(entry->device_node);
}

static struct pmb_text page_size(const struct pmb_entry *entry)
{
	return entry->page_bytes ? pmb_format_bytes(entry->page_bytes) : (struct pmb_text){ "" };
}

static struct pmb_text warning_ids(const struct pmb_entry *entry)
{
	struct pmb_text out = { "" };

	for (size_t i = 0; i < entry->warning_count; i++)
		pmb_append(out.text, sizeof(out.text), "%s%s", i ? " " : "", entry->warnings[i].id);
	return out;
}

void pmb_rows_differ(const struct pmb_row *before, const struct pmb_row *after,
		     struct pmb_text_set *differences)
{
	const struct pmb_entry *a = before->entry, *b = after->entry;
	enum pmb_direction direction = before->direction;

	pmb_differ(differences, a->name, "method", a->methods[direction], b->methods[direction]);
	pmb_differ(differences, a->name, "target", a->medium, b->medium);
	/* A result without settings is too old to name its medium. */
	if (before->result->machine.setting_count && after->result->machine.setting_count)
		pmb_differ(differences, a->name, "medium", pmb_medium_describe(&a->memory).text,
			   pmb_medium_describe(&b->memory).text);
	if (a->memory.rated.link_bytes && b->memory.rated.link_bytes)
		pmb_differ(differences, a->name, "CXL link, a second",
			   pmb_format_bytes((double)a->memory.rated.link_bytes).text,
			   pmb_format_bytes((double)b->memory.rated.link_bytes).text);
	pmb_differ(differences, a->name, "trace", a->trace_digest, b->trace_digest);
	pmb_differ(differences, a->name, "page size", page_size(a).text, page_size(b).text);
	pmb_differ(differences, a->name, "target's node", device_node(a).text, device_node(b).text);
	pmb_differ(differences, a->name, "threads' node", thread_nodes(a).text,
		   thread_nodes(b).text);
	pmb_differ(differences, a->name, "persistence domain", a->persistence_domain,
		   b->persistence_domain);
	pmb_differ(differences, a->name, "warnings", warning_ids(a).text, warning_ids(b).text);
	differ_options(differences, a, b);
}

void pmb_results_differ(const struct pmb_result *before, const struct pmb_result *after,
			struct pmb_text_set *differences)
{
	pmb_differ(differences, NULL, "version", before->version, after->version);
	pmb_machines_differ(&before->machine, &after->machine, differences);
}

int pmb_comparison_match(struct pmb_comparison *c, struct pmb_error *error)
{
	const struct pmb_rows *rows = c->rows;
	struct pmb_text_set keys = { &c->arena };
	size_t count = 0;

	for (int side = 0; side < 2; side++)
		if (pmb_rows_make(&c->rows[side], &c->results[side], 1, error))
			return -1;
	for (int side = 0; side < 2; side++)
		pmb_rows_list_swept(&rows[side], &keys);
	c->pairs = pmb_arena_array(&c->arena, rows[0].count + rows[1].count, sizeof(*c->pairs));
	for (int side = 0; c->pairs && side < 2; side++)
		for (const struct pmb_row *row = rows[side].rows;
		     row < rows[side].rows + rows[side].count; row++, count++)
			c->pairs[count] =
				(struct pmb_pair){ pmb_row_title(row, &keys, true, &c->arena),
						   pmb_row_title(row, &keys, false, &c->arena),
						   side ? NULL : row, side ? row : NULL, count };
	if (c->arena.failed || !c->pairs)
		return pmb_fail_memory(error);
	pair_off(c, rows[0].count, rows[1].count);
	c->differences.arena = &c->arena;
	pmb_results_differ(&c->results[0], &c->results[1], &c->differences);
	for (const struct pmb_pair *pair = c->pairs; pair < c->pairs + c->count; pair++)
		if (pair->before && pair->after)
			pmb_rows_differ(pair->before, pair->after, &c->differences);
	return c->arena.failed ? pmb_fail_memory(error) : 0;
}
