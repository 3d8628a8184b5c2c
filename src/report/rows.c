#include "rows.h"

#include "gap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool pmb_entry_sweeps(const struct pmb_entry *entry, const char *key)
{
	for (size_t i = 0; i < entry->option_count; i++)
		if (entry->options[i].swept && !strcmp(entry->options[i].key, key))
			return true;
	return false;
}

double pmb_row_block_bytes(const struct pmb_row *row)
{
	return round(pmb_entry_block_bytes(row->entry, row->direction));
}

double pmb_row_threads(const struct pmb_row *row)
{
	return row->entry->thread_count ? (double)row->entry->thread_count : NAN;
}

struct pmb_text pmb_row_threads_phrase(const struct pmb_row *row)
{
	size_t threads = row->entry->thread_count;

	if (!threads)
		return (struct pmb_text){ "an unknown number of threads" };
	return pmb_format_text("%zu %s%s", threads,
			       row->entry->threads[threads - 1].rank > 0 ? "task" : "thread",
			       threads == 1 ? "" : "s");
}

enum pmb_metric_id pmb_row_metric(const struct pmb_row *row)
{
	if (row->entry->chase)
		return PMB_METRIC_P50;
	/* A median would leave out the syncs of a job that has one after every few writes. */
	return row->entry->paced ? PMB_METRIC_MEAN : PMB_METRIC_BANDWIDTH;
}

const char *pmb_row_add_option(const struct pmb_row *row, const char *text, const char *key,
			       struct pmb_arena *arena)
{
	const char *value = pmb_entry_option(row->entry, key);

	return value ? pmb_arena_printf(arena, "%s%s%s=%s", text, *text ? " " : "", key, value)
		     : text;
}

const char *pmb_row_swept_text(const struct pmb_row *row, const char *text,
			       const char *const *except, struct pmb_arena *arena)
{
	for (size_t i = 0; i < row->entry->option_count; i++) {
		const struct pmb_entry_option *option = &row->entry->options[i];
		const char *dot = strrchr(option->key, '.');

		if (option->swept && !pmb_text_among(dot ? dot + 1 : option->key, except))
			text = pmb_row_add_option(row, text, option->key, arena);
	}
	return text;
}

/* Whether the entries that sweep bs have more than one between them. */
static bool sizes_vary(const struct pmb_result *results, size_t count)
{
	const struct pmb_entry *last = NULL;

	for (const struct pmb_result *result = results; result < results + count; result++) {
		for (size_t i = 0; i < result->entry_count; i++) {
			if (!pmb_entry_sweeps(&result->entries[i], "bs"))
				continue;
			if (last && !pmb_entries_agree(last, &result->entries[i], "bs"))
				return true;
			last = &result->entries[i];
		}
	}
	return false;
}

static void add_rows(struct pmb_rows *rows, const struct pmb_result *result,
		     const struct pmb_entry *entry, bool sizes_differ, bool accompanied)
{
	bool across_sizes = sizes_differ && pmb_entry_sweeps(entry, "bs");
	const char *workload = across_sizes ? entry->pattern : entry->workload;
	bool mixed = entry->methods[PMB_READ] && entry->methods[PMB_WRITE];

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (!entry->methods[d])
			continue;
		rows->rows[rows->count] = (struct pmb_row){
			.result = result,
			.entry = entry,
			.direction = d,
			.workload = mixed ? pmb_arena_printf(&rows->arena, "%s: the %ss", workload,
							     pmb_direction_names[d])
					  : workload,
			.work = pmb_arena_copy(&rows->arena, pmb_entry_work(entry, false).text),
			.across_sizes = across_sizes,
			.accompanied = accompanied,
			.order = rows->count,
		};
		rows->count++;
	}
}

static int by_workload(const void *a, const void *b)
{
	const struct pmb_row *x = a, *y = b;
	int order = strcmp(x->workload, y->workload);

	return order ? order : PMB_ORDER(x->order, y->order);
}

static int by_section(const void *a, const void *b)
{
	const struct pmb_row *x = a, *y = b;

	return x->section != y->section ? PMB_ORDER(x->section, y->section)
					: PMB_ORDER(x->order, y->order);
}

/* Where the rows of a workload did unlike work, each kind gets a title, and so a table. */
static void part_unlike_work(struct pmb_rows *rows)
{
	struct pmb_row *first = rows->rows, *end = first + rows->count, *last;

	qsort(rows->rows, rows->count, sizeof(*rows->rows), by_workload);
	for (; first < end; first = last) {
		bool unlike = false;

		for (last = first; last < end && !strcmp(last->workload, first->workload); last++)
			unlike |= strcmp(last->work, first->work) != 0;
		for (struct pmb_row *row = first; unlike && row < last; row++)
			row->workload =
				pmb_arena_printf(&rows->arena, "%s%s", row->workload, row->work);
	}
}

/* A row is held only against whole rows that are judged by the same figure. */
static void find_best(struct pmb_row *first, struct pmb_row *end)
{
	double best[PMB_MAX_METRICS] = { 0 };
	size_t whole[PMB_MAX_METRICS] = { 0 };

	for (const struct pmb_row *row = first; row < end; row++) {
		enum pmb_metric_id id = pmb_row_metric(row);

		if (row->entry->partial)
			continue;
		best[id] = fmax(best[id], pmb_row_speed(row));
		whole[id]++;
	}
	for (struct pmb_row *row = first; row < end; row++)
		if (!row->entry->partial && whole[pmb_row_metric(row)] > 1)
			row->best_speed = best[pmb_row_metric(row)];
}

static void form_sections(struct pmb_rows *rows)
{
	struct pmb_row *first = rows->rows, *end = first + rows->count, *last;

	qsort(rows->rows, rows->count, sizeof(*rows->rows), by_workload);
	for (; first < end; first = last) {
		for (last = first; last < end && !strcmp(last->workload, first->workload); last++)
			last->section = first->order;
		find_best(first, last);
	}
	qsort(rows->rows, rows->count, sizeof(*rows->rows), by_section);
}

bool pmb_rows_vary(const struct pmb_row *rows, size_t count, const char *key)
{
	for (size_t i = 1; i < count; i++)
		if (!pmb_entries_agree(rows->entry, rows[i].entry, key))
			return true;
	return false;
}

bool pmb_rows_have_one_job(const struct pmb_row *rows, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (strcmp(rows[i].entry->name, rows->entry->name) != 0)
			return false;
	return true;
}

void pmb_rows_list_swept(const struct pmb_rows *rows, struct pmb_text_set *keys)
{
	for (const struct pmb_row *row = rows->rows; row < rows->rows + rows->count; row++)
		for (size_t i = 0; i < row->entry->option_count; i++)
			if (row->entry->options[i].swept)
				pmb_text_set_add(keys, row->entry->options[i].key);
}

static bool differs_within_a_section(const struct pmb_rows *rows, const char *key)
{
	for (const struct pmb_row *row = rows->rows; row + 1 < rows->rows + rows->count; row++)
		if (row[0].section == row[1].section && pmb_rows_vary(row, 2, key))
			return true;
	return false;
}

bool pmb_row_needs_column(const struct pmb_row *row, const char *key)
{
	bool in_title = !strcmp(key, "rw") || (!strcmp(key, "bs") && !row->across_sizes);

	return pmb_entry_sweeps(row->entry, key) && !in_title && strcmp(key, "name") != 0;
}

/* The rows of one sweep can be in several sections, where they did unlike work. */
static bool gets_column(const struct pmb_rows *rows, const char *key)
{
	for (const struct pmb_row *row = rows->rows; row < rows->rows + rows->count; row++)
		if (pmb_row_needs_column(row, key))
			return pmb_rows_vary(rows->rows, rows->count, key);
	return differs_within_a_section(rows, key);
}

static void find_keys(struct pmb_rows *rows)
{
	struct pmb_text_set swept = { &rows->arena };

	pmb_rows_list_swept(rows, &swept);
	rows->keys = swept.texts;
	for (size_t i = 0; i < swept.count; i++)
		if (gets_column(rows, swept.texts[i]))
			rows->keys[rows->key_count++] = swept.texts[i];
}

static void add_result(struct pmb_rows *rows, const struct pmb_result *result, bool sizes_differ)
{
	const struct pmb_entry *entries = result->entries;

	for (size_t first = 0, last; first < result->entry_count; first = last) {
		bool follows, precedes;

		for (last = first + 1; last < result->entry_count; last++)
			if (entries[last].point != entries[first].point ||
			    entries[last].job != entries[first].job)
				break;
		follows = first && entries[first - 1].point == entries[first].point;
		precedes =
			last < result->entry_count && entries[last].point == entries[first].point;
		add_rows(rows, result,
			 pmb_entries_merge_threads(&entries[first], last - first, &rows->arena),
			 sizes_differ, (follows || precedes) && !result->from_fio);
	}
}

int pmb_rows_make(struct pmb_rows *rows, const struct pmb_result *results, size_t count,
		  struct pmb_error *error)
{
	bool sizes_differ = sizes_vary(results, count);
	size_t entry_count = 0;

	for (size_t i = 0; i < count; i++)
		entry_count += results[i].entry_count;
	*rows = (struct pmb_rows){ results, count, count > 1 };
	rows->rows =
		pmb_arena_array(&rows->arena, PMB_DIRECTIONS * entry_count, sizeof(*rows->rows));
	if (!rows->rows)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < count; i++)
		add_result(rows, &results[i], sizes_differ);
	if (!rows->arena.failed) {
		part_unlike_work(rows);
		form_sections(rows);
		find_keys(rows);
		rows->shown = pmb_metrics_shown(rows->rows, rows->count, false);
	}
	return rows->arena.failed ? pmb_fail_memory(error) : 0;
}

void pmb_row_put_cells(const struct pmb_row *row, const struct pmb_columns *columns, void *table)
{
	struct pmb_text threads = row->entry->thread_count ? pmb_format_count(pmb_row_threads(row))
							   : (struct pmb_text){ "?" };

	if (columns->rows->overlaid)
		columns->cell(table, "file", false, row->result->label);
	columns->cell(table, "job", false, row->entry->name);
	for (size_t i = 0; i < columns->rows->key_count; i++) {
		const char *key = columns->rows->keys[i],
			   *value = pmb_entry_option(row->entry, key);

		if (!PMB_AMONG(key, "numjobs", columns->has_timing ? "timing" : NULL))
			columns->cell(table, key, false, value ? value : "-");
	}
	if (columns->threads)
		columns->cell(table, columns->threads, true, threads.text);
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (columns->metrics >> id & 1)
			columns->cell(table, pmb_metrics[id].title, true,
				      pmb_metric_text(id, row).text);
}

const char *pmb_row_target(const struct pmb_row *row, struct pmb_arena *arena)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_text memory = pmb_medium_describe(&entry->memory);

	return pmb_arena_printf(arena, "%s%s%s%s", entry->medium,
				entry->memory.maybe_emulated ? ", may be emulated"
				: entry->emulated	     ? ", emulated"
							     : "",
				*memory.text ? "; " : "", memory.text);
}

bool pmb_rows_may_be_real(const struct pmb_row *rows, size_t count)
{
	while (count--)
		if (rows[count].entry->memory.maybe_emulated)
			return true;
	return false;
}

const char pmb_resumed_remark[] =
	"the run was interrupted and taken up again, so its steps were not all measured in one go";
