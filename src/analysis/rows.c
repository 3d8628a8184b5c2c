/* Makes rows of results, and sorts them into sections. */
#include "pmbench/analysis.h"

#include <math.h>

double pmb_row_block_bytes(const struct pmb_row *row)
{
	return round(pmb_entry_block_bytes(row->entry, row->direction));
}

double pmb_row_threads(const struct pmb_row *row)
{
	return row->entry->thread_count ? (double)row->entry->thread_count : NAN;
}

bool pmb_row_is_mixed(const struct pmb_row *row)
{
	return row->entry->methods[!row->direction];
}

const char *pmb_row_add_option(const struct pmb_row *row, const char *text, const char *key,
			       struct pmb_arena *arena)
{
	const char *value = pmb_entry_option(row->entry, key);

	if (!value)
		return text;
	return pmb_arena_printf(arena, "%s%s%s=%s", text, *text ? " " : "", key, value);
}

const char *pmb_row_add_sweeps(const struct pmb_row *row, const char *text, const char *const *free,
			       struct pmb_arena *arena)
{
	for (size_t i = 0; i < row->entry->option_count; i++) {
		const struct pmb_key_value *option = &row->entry->options[i];

		if (option->swept && !pmb_option_is_free(option->key, free))
			text = pmb_row_add_option(row, text, option->key, arena);
	}
	return text;
}

static void add_result(struct pmb_rows *rows, struct pmb_row *store,
		       const struct pmb_result *result)
{
	const struct pmb_entry *entries = result->entries, *entry;

	for (size_t first = 0, last; first < result->entry_count; first = last) {
		for (last = first + 1; last < result->entry_count; last++)
			if (entries[last].point != entries[first].point ||
			    entries[last].job != entries[first].job)
				break;
		entry = pmb_entries_merge_threads(&entries[first], last - first, rows->arena);
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			if (!entry->methods[d])
				continue;
			store[rows->all.count] = (struct pmb_row){ result, entry, d };
			rows->all.rows[rows->all.count] = &store[rows->all.count];
			rows->all.count++;
		}
	}
}

static bool sweeps_size(const struct pmb_row *row)
{
	return pmb_entry_sweeps(row->entry, "bs");
}

/* A row is held only against whole rows that are judged by the same figure. */
static void find_best(struct pmb_group section, struct pmb_row *store)
{
	double best[PMB_METRIC_MEAN + 1] = { 0 };
	size_t whole[PMB_METRIC_MEAN + 1] = { 0 };

	PMB_EACH_ROW(row, section) {
		const enum pmb_metric_id id = pmb_row_metric(row);

		if (row->entry->partial)
			continue;
		best[id] = fmax(best[id], pmb_row_speed(row));
		whole[id]++;
	}
	PMB_EACH_ROW(row, section)
		if (!row->entry->partial && whole[pmb_row_metric(row)] > 1)
			store[row - store].best_speed = best[pmb_row_metric(row)];
}

static struct pmb_groups group_by(const struct pmb_rows *rows, unsigned aspects)
{
	return pmb_rows_group(rows->all, &(struct pmb_likeness){ aspects }, rows->arena);
}

/* The rows of @store are still in the order of rows->all. */
static void form_sections(struct pmb_rows *rows, struct pmb_row *store)
{
	const struct pmb_likeness sized = { .wants = sweeps_size };
	const bool sizes_vary =
		pmb_rows_vary(pmb_rows_group(rows->all, &sized, rows->arena).all, "bs");
	struct pmb_groups workloads;

	for (size_t i = 0; i < rows->all.count; i++)
		store[i].across_sizes = sizes_vary && sweeps_size(&store[i]);
	workloads = group_by(rows, PMB_SAME_WORKLOAD);
	rows->sections = group_by(rows, PMB_SAME_SECTION);
	rows->points = group_by(rows, PMB_SAME_FILE | PMB_SAME_POINT);
	if (!workloads.places || !rows->sections.places || !rows->points.places)
		return;
	for (size_t i = 0; i < rows->all.count; i++) {
		store[i].parted = rows->sections.items[rows->sections.places[i]].count <
				  workloads.items[workloads.places[i]].count;
		store[i].point = &rows->points.items[rows->points.places[i]];
	}
	for (size_t i = 0; i < rows->sections.count; i++)
		find_best(rows->sections.items[i], store);
	rows->all = rows->sections.all;
}

struct pmb_rows pmb_rows_make(const struct pmb_result *results, size_t count,
			      struct pmb_arena *arena)
{
	const struct pmb_rows none = { results, count, count > 1, .swept = { arena },
				       .arena = arena };
	struct pmb_rows rows = none;
	struct pmb_row *store;
	size_t most = 0;

	for (size_t i = 0; i < count; i++)
		most += PMB_DIRECTIONS * results[i].entry_count;
	store = pmb_arena_array(arena, most, sizeof(*store));
	rows.all.rows = pmb_arena_array(arena, most, sizeof(void *));
	if (!store || !rows.all.rows)
		return none;
	for (size_t i = 0; i < count; i++)
		add_result(&rows, store, &results[i]);
	form_sections(&rows, store);
	PMB_EACH_ROW(row, rows.all)
		for (size_t i = 0; i < row->entry->option_count; i++)
			if (row->entry->options[i].swept)
				pmb_text_set_add(&rows.swept, row->entry->options[i].key);
	return arena->failed ? none : rows;
}
