/* The table for a terminal, within 100 columns unless the user's own names are too long. */
#include "formats.h"

#include <libsmartcols.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 100
#define WARNING_REMARK "warning %s: %s\nremedy: %s"
/* libsmartcols takes about 1 KiB for a row, so it gets this many at a time. */
#define BATCH_ROWS 256
#define OTHER_COLUMNS 6 /* in fill_line, beside the swept options and the metrics */

struct sheet {
	struct pmb_rows *rows;
	struct pmb_text_set remarks;
	struct pmb_text_set common; /* the remarks that hold for every row, which need no number */
	struct pmb_columns columns;
	bool show_marks, show_timing, one_medium, methods_in_remarks;
	struct libscols_table *table;
	struct libscols_line *line; /* NULL while the header is made */
	size_t column;
	size_t *widths;	       /* of the columns, over the batches so far */
	struct pmb_text marks; /* the numbers of this line's remarks */
	bool failed;
};

static void cell(void *table, const char *title, bool right, const char *text)
{
	struct sheet *sheet = table;

	if (sheet->line)
		sheet->failed |= scols_line_set_data(sheet->line, sheet->column++, text) != 0;
	else
		sheet->failed |=
			!scols_table_new_column(sheet->table, title, 0, right ? SCOLS_FL_RIGHT : 0);
}

static bool has_warning(const struct pmb_entry *entry, const struct pmb_warning *warning)
{
	struct pmb_warning own[PMB_MAX_WARNINGS];

	for (size_t i = pmb_entry_warnings(entry, PMB_TOP_PERCENT, own); i--;)
		if (!strcmp(own[i].id, warning->id))
			return !strcmp(own[i].message, warning->message) &&
			       !strcmp(own[i].remedy, warning->remedy);
	return false;
}

static void find_common_warnings(struct sheet *sheet)
{
	const struct pmb_rows *rows = sheet->rows;
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = pmb_entry_warnings(rows->rows->entry, PMB_TOP_PERCENT, warnings);

	for (const struct pmb_warning *w = warnings; w < warnings + count; w++) {
		size_t with = 1;

		while (with < rows->count && has_warning(rows->rows[with].entry, w))
			with++;
		if (with == rows->count)
			pmb_text_set_add(&sheet->common,
					 pmb_arena_printf(sheet->common.arena, WARNING_REMARK,
							  w->id, w->message, w->remedy));
	}
}

PMB_PRINTF(2, 3) static void refer(struct sheet *sheet, const char *format, ...)
{
	struct pmb_text *marks = &sheet->marks;
	char remark[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(remark, sizeof(remark), format, args);
	va_end(args);
	for (size_t i = 0; i < sheet->common.count; i++)
		if (!strncmp(sheet->common.texts[i], remark, sizeof(remark) - 1))
			return;
	pmb_append(marks->text, sizeof(marks->text), "%s%zu", *marks->text ? "," : "",
		   pmb_text_set_index(&sheet->remarks, remark) + 1);
}

static void mark_row(struct sheet *sheet, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = pmb_entry_warnings(entry, PMB_TOP_PERCENT, warnings);

	*sheet->marks.text = 0;
	if (sheet->methods_in_remarks)
		refer(sheet, "method: %s", entry->methods[row->direction]);
	if (!sheet->one_medium)
		refer(sheet, "on %s%s", entry->medium, entry->emulated ? ", emulated" : "");
	if (entry->partial)
		refer(sheet, "partial: it was stopped before its end");
	for (const struct pmb_warning *w = warnings; w < warnings + count; w++)
		refer(sheet, WARNING_REMARK, w->id, w->message, w->remedy);
}

static void fill_line(struct sheet *sheet, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	sheet->column = 0;
	pmb_row_put_cells(row, &sheet->columns, sheet);
	if (sheet->show_timing)
		cell(sheet, "timing", false, pmb_timing_names[entry->timing]);
	if (!sheet->methods_in_remarks)
		cell(sheet, "method", false, entry->methods[row->direction]);
	mark_row(sheet, row);
	if (sheet->show_marks)
		cell(sheet, "see", false, sheet->marks.text);
}

static size_t widest_line(const char *text)
{
	size_t widest = 0, width = 0, blanks = 0;

	for (; *text; text++) {
		width = *text == '\n' ? 0 : width + ((*text & 0xc0) != 0x80);
		blanks = *text == ' ' ? blanks + 1 : 0;
		widest = PMB_MAX(widest, width - blanks);
	}
	return widest;
}

/* A last line that makes each column as wide as it was in any earlier batch. */
static void add_ruler(struct sheet *sheet)
{
	struct libscols_line *line = scols_table_new_line(sheet->table, NULL);

	sheet->failed |= !line;
	for (size_t i = 0; !sheet->failed && i < scols_table_get_ncols(sheet->table); i++) {
		char *dashes = calloc(sheet->widths[i] + 1, 1);

		sheet->failed = !dashes ||
				scols_line_set_data(line, i, memset(dashes, '-', sheet->widths[i]));
		free(dashes);
	}
}

/* The header, the lines of the batch that starts at row @first, and the ruler; or NULL. */
static char *format_batch(struct sheet *sheet, size_t first, const char *separator)
{
	const struct pmb_rows *rows = sheet->rows;
	char *text = NULL;

	sheet->line = NULL;
	sheet->table = scols_new_table();
	if (!sheet->table)
		return NULL;
	scols_table_set_termforce(sheet->table, SCOLS_TERMFORCE_NEVER);
	sheet->failed |= scols_table_set_column_separator(sheet->table, separator) != 0;
	fill_line(sheet, rows->rows);
	for (size_t i = first; i < PMB_MIN(first + BATCH_ROWS, rows->count) && !sheet->failed;
	     i++) {
		sheet->line = scols_table_new_line(sheet->table, NULL);
		sheet->failed = !sheet->line;
		if (sheet->line)
			fill_line(sheet, &rows->rows[i]);
	}
	add_ruler(sheet);
	sheet->failed |= rows->arena.failed;
	if (!sheet->failed && scols_print_table_to_string(sheet->table, &text)) {
		free(text);
		text = NULL;
	}
	for (size_t i = 0; text && i < scols_table_get_ncols(sheet->table); i++)
		sheet->widths[i] = scols_column_get_width(scols_table_get_column(sheet->table, i));
	scols_unref_table(sheet->table);
	return text;
}

/* Sets the columns' widths. Returns the width of the table, or 0 without memory. */
static size_t measure(struct sheet *sheet, const char *separator)
{
	const struct pmb_rows *rows = sheet->rows;
	size_t widest = 0;

	sheet->remarks = (struct pmb_text_set){ &sheet->rows->arena };
	for (size_t i = 0; i < rows->count; i++)
		mark_row(sheet, &rows->rows[i]);
	sheet->show_marks = sheet->remarks.count;
	sheet->widths = pmb_arena_array(&sheet->rows->arena,
					rows->key_count + PMB_MAX_METRICS + OTHER_COLUMNS,
					sizeof(*sheet->widths));
	for (size_t first = 0; sheet->widths && first < rows->count; first += BATCH_ROWS) {
		char *text = format_batch(sheet, first, separator);

		if (!text)
			return 0;
		widest = widest_line(text);
		free(text);
	}
	return widest;
}

/* Returns the separator of the columns, or NULL without memory. */
static const char *fit(struct sheet *sheet)
{
	for (int attempt = 0;; attempt++) {
		const char *separator = attempt % 2 ? " " : "  ";
		size_t width;

		sheet->methods_in_remarks = attempt >= 2;
		width = measure(sheet, separator);
		if (width <= WIDTH || attempt == 3)
			return width ? separator : NULL;
	}
}

static const char *print_line(FILE *out, const char *text)
{
	size_t length = strcspn(text, "\n"), shown = length;

	while (shown && text[shown - 1] == ' ')
		shown--;
	fprintf(out, "%.*s\n", (int)shown, text);
	return text + length + (text[length] != 0);
}

static bool print_sections(FILE *out, struct sheet *sheet)
{
	const struct pmb_rows *rows = sheet->rows;
	const char *separator = fit(sheet);

	for (size_t first = 0; separator && first < rows->count; first += BATCH_ROWS) {
		char *text = format_batch(sheet, first, separator);
		const char *line;

		if (!text)
			return false;
		line = text + strcspn(text, "\n") + 1;
		for (size_t i = first; i < PMB_MIN(first + BATCH_ROWS, rows->count); i++) {
			if (!i || rows->rows[i].section != rows->rows[i - 1].section) {
				pmb_print_wrapped(out, i ? "\n" : "", rows->rows[i].workload);
				print_line(out, text);
			}
			line = print_line(out, line);
		}
		free(text);
	}
	return separator;
}

/* What percentile_list asks for, beyond the table's columns. */
static void print_percentiles(FILE *out, const struct pmb_rows *rows)
{
	for (const struct pmb_row *row = rows->rows; row < rows->rows + rows->count; row++) {
		const struct pmb_entry *entry = row->entry;
		const struct pmb_latency *latency = &entry->latency[row->direction];
		char text[2048];

		if (!pmb_entry_option(entry, "percentile_list") || !latency->moments.count)
			continue;
		snprintf(text, sizeof(text), "%s", entry->name);
		for (size_t i = 0; i < rows->key_count; i++)
			if (pmb_entry_option(entry, rows->keys[i]))
				pmb_append(text, sizeof(text), " %s=%s", rows->keys[i],
					   pmb_entry_option(entry, rows->keys[i]));
		pmb_append(text, sizeof(text), ", %s", pmb_direction_names[row->direction]);
		for (size_t i = 0; i < entry->percentile_count; i++) {
			double percent = entry->percentiles[i],
			       ns = pmb_latency_percentile_ns(latency, percent);
			bool few = percent < 100 && pmb_has_few_samples(latency, percent);

			if (!isnan(ns))
				pmb_append(text, sizeof(text), "%s p%.10g %s%s", i ? "," : ":",
					   percent, pmb_format_ns(ns).text,
					   few ? " (few samples)" : "");
		}
		pmb_print_wrapped(out, "", text);
	}
}

static void print_footer(FILE *out, const struct sheet *sheet)
{
	const struct pmb_entry *first = sheet->rows->rows->entry;
	char text[2048] = "";

	fputc('\n', out);
	print_percentiles(out, sheet->rows);
	if (sheet->one_medium)
		pmb_append(text, sizeof(text), "Target: %s%s. ", first->medium,
			   first->emulated ? ", emulated" : "");
	if (!sheet->show_timing)
		pmb_append(text, sizeof(text), "Timing: %s. ", pmb_timing_names[first->timing]);
	if (sheet->columns.metrics >> PMB_METRIC_MARGIN & 1)
		pmb_append(text, sizeof(text), "+/-: the 95%% interval of the repeats' mean. ");
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (pmb_metrics[id].note && sheet->rows->shown >> id & 1)
			pmb_append(text, sizeof(text), "%s ", pmb_metrics[id].note);
	if (first->timer_floor_ns && !sheet->rows->overlaid)
		pmb_append(text, sizeof(text), "Latency includes the timer's floor of %s. ",
			   pmb_format_ns(first->timer_floor_ns).text);
	pmb_append(text, sizeof(text), "CPU: 100%% is one core.");
	pmb_print_wrapped(out, "", text);
	for (size_t i = 0; i < sheet->common.count; i++)
		pmb_print_wrapped(out, sheet->rows->count > 1 ? "All rows: " : "  ",
				  sheet->common.texts[i]);
	for (size_t i = 0; i < sheet->remarks.count; i++)
		pmb_print_wrapped(out, pmb_format_text("%2zu  ", i + 1).text,
				  sheet->remarks.texts[i]);
}

static void choose_columns(struct sheet *sheet)
{
	const struct pmb_rows *rows = sheet->rows;
	const struct pmb_row *first = rows->rows;

	sheet->columns =
		(struct pmb_columns){ cell,
				      rows->overlaid,
				      rows->keys,
				      rows->key_count,
				      .metrics = pmb_metrics_shown(first, rows->count, true),
				      .has_timing = true };
	find_common_warnings(sheet);
	sheet->one_medium = true;
	for (const struct pmb_row *row = first; row < first + rows->count; row++) {
		if (row->entry->thread_count != 1)
			sheet->columns.threads = "thr";
		sheet->show_timing |= row->entry->timing != first->entry->timing;
		sheet->one_medium &= !strcmp(row->entry->medium, first->entry->medium) &&
				     row->entry->emulated == first->entry->emulated;
	}
}

static void print_absences(FILE *out, const struct pmb_result *result)
{
	char text[2048];

	for (size_t i = 0; i < result->skipped_count; i++) {
		const struct pmb_skipped *skip = &result->skipped[i];

		snprintf(text, sizeof(text), "%s: %s\nremedy: %s", skip->name, skip->reason,
			 skip->remedy);
		pmb_print_wrapped(out, "Skipped ", text);
	}
	if (!result->complete)
		pmb_print_wrapped(out, "Incomplete: ",
				  result->failure ? result->failure : "the run did not end");
}

void pmb_table_write(struct pmb_rows *rows, FILE *out)
{
	struct sheet sheet = { rows, .common = { &rows->arena } };

	if (rows->count) {
		choose_columns(&sheet);
		if (print_sections(out, &sheet))
			print_footer(out, &sheet);
		else
			rows->arena.failed = true;
	}
	for (size_t i = 0; i < rows->result_count; i++)
		print_absences(out, &rows->results[i]);
}
