/* RFC 4180, with plain numbers in the units that the header names. */
#include "formats.h"

#include <math.h>
#include <string.h>

/* The same calls make the header and each row, so the two cannot disagree. */
struct line {
	FILE *out;
	bool header, begun;
};

static void put_field(struct line *line, const char *prefix, const char *text)
{
	char first = text[strspn(text, " \t\r\n")];
	/* A spreadsheet runs such a cell as a formula, quoted or not, unless an apostrophe leads.
	 */
	bool formula = !*prefix && first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, ",;\"\t\r\n");

	fprintf(line->out, "%s%s%s", line->begun ? "," : "", quoted ? "\"" : "",
		formula ? "'" : prefix);
	for (; *text; text += pmb_put_character(line->out, text))
		if (*text == '"')
			fputc('"', line->out);
	if (quoted)
		fputc('"', line->out);
	line->begun = true;
}

static void put_text(struct line *line, const char *title, const char *text)
{
	put_field(line, "", line->header ? title : text ? text : "");
}

/* What was not measured is an empty field. */
static void put_number(struct line *line, const char *title, double value)
{
	put_text(line, title, isfinite(value) ? pmb_format_text("%.15g", value).text : "");
}

static void put_warnings(struct line *line, const struct pmb_entry *entry)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = line->header ? 0 : pmb_entry_warnings(entry, PMB_TOP_PERCENT, warnings);
	char ids[1024] = "";

	for (size_t i = 0; i < count; i++)
		pmb_append(ids, sizeof(ids), "%s%s", i ? " " : "", warnings[i].id);
	put_text(line, "warnings", ids);
}

static void put_metrics(struct line *line, const struct pmb_row *row, bool in_tools_unit)
{
	for (size_t id = 0; pmb_metrics[id].title; id++) {
		if (!pmb_metrics[id].key || pmb_metrics[id].in_tools_unit != in_tools_unit)
			continue;
		put_number(line, pmb_metrics[id].key, pmb_metric_value(id, row));
		if (pmb_metrics[id].margin_key)
			put_number(line, pmb_metrics[id].margin_key, pmb_metric_margin(id, row));
	}
}

static void put_line(struct line *line, const struct pmb_text_set *keys, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	enum pmb_io_mode mode = entry->mode;

	put_text(line, "file", row->result->label);
	put_text(line, "job", entry->name);
	put_text(line, "workload", entry->workload);
	put_text(line, "direction", pmb_direction_names[row->direction]);
	for (size_t i = 0; i < keys->count; i++) {
		if (line->header)
			put_field(line, "sweep.", keys->texts[i]);
		else
			put_text(line, "", pmb_entry_option(entry, keys->texts[i]));
	}
	put_number(line, "block_bytes", pmb_entry_block_bytes(entry, row->direction));
	put_number(line, "threads", pmb_row_threads(row));
	put_number(line, "repeats", (double)PMB_MAX(entry->repeat_count, (size_t)1));
	put_metrics(line, row, false);
	put_metrics(line, row, true);
	put_text(line, "engine", entry->engine);
	put_text(line, "method", entry->methods[row->direction]);
	put_text(line, "timing", pmb_timing_names[entry->timing]);
	put_text(line, "medium", entry->medium);
	put_number(line, "emulated", row->result->from_fio ? NAN : (double)entry->emulated);
	put_number(line, "page_bytes", entry->page_bytes ? (double)entry->page_bytes : NAN);
	put_number(line, "partial", entry->partial);
	put_warnings(line, entry);
	put_number(line, "resumed", row->result->resumes > 0);
	put_text(line, "medium_type", pmb_medium_type_names[entry->memory.type]);
	put_number(line, "persistent",
		   entry->memory.persistent ? (double)(entry->memory.persistent == PMB_YES) : NAN);
	put_text(line, "mode", mode ? pmb_io_mode_names[mode] : NULL);
	put_text(line, "description", entry->description);
	put_text(line, "host", row->result->machine.name);
	put_text(line, "kernel", row->result->machine.kernel);
	put_text(line, "date", pmb_result_date(row->result, false).text);
	put_number(line, "sync_p99_ns",
		   row->direction == PMB_WRITE ? pmb_latency_percentile_ns(&entry->sync, 99) : NAN);
	put_number(line, "commit_p50_ns", pmb_metric_value(PMB_METRIC_COMMIT_P50, row));
	put_number(line, "commit_p99_ns", pmb_metric_value(PMB_METRIC_COMMIT_P99, row));
	put_number(line, "trace_ns", pmb_metric_value(PMB_METRIC_TRACE, row));
	fputs("\r\n", line->out);
}

void pmb_csv_write(struct pmb_rows *rows, FILE *out)
{
	const struct pmb_row blank = { .result = &(struct pmb_result){ 0 },
				       .entry = &(struct pmb_entry){ 0 } };
	struct pmb_text_set keys = { &rows->arena };

	pmb_rows_list_swept(rows, &keys);
	put_line(&(struct line){ .out = out, .header = true }, &keys, &blank);
	for (size_t i = 0; i < rows->count; i++)
		put_line(&(struct line){ .out = out }, &keys, &rows->rows[i]);
}
