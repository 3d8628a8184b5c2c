/* A line for each row, with plain numbers in the units that the header names. */
#include "page.h"

#include <math.h>

static void put_text(struct pmb_cells *line, const char *title, const char *text)
{
	pmb_cells_add(line, PMB_CELL_WORDS, title, text);
}

/* What was not measured is an empty field. */
static void put_number(struct pmb_cells *line, const char *title, double value)
{
	put_text(line, title, isfinite(value) ? pmb_format_text("%.15g", value).text : "");
}

static void put_warnings(struct pmb_cells *line, const struct pmb_entry *entry)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = pmb_entry_warnings(entry, PMB_TOP_PERCENT, warnings);
	char ids[1024] = "";

	for (size_t i = 0; i < count; i++)
		pmb_append(ids, sizeof(ids), "%s%s", i ? " " : "", warnings[i].id);
	put_text(line, "warnings", ids);
}

static void put_metrics(struct pmb_cells *line, const struct pmb_row *row, bool in_tools_unit)
{
	for (size_t id = 0; pmb_metrics[id].title; id++) {
		if (!pmb_metrics[id].key || pmb_metrics[id].in_tools_unit != in_tools_unit)
			continue;
		put_number(line, pmb_metrics[id].key, pmb_metric_value(id, row));
		if (pmb_metrics[id].margin_key)
			put_number(line, pmb_metrics[id].margin_key, pmb_metric_margin(id, row));
	}
}

static void fill_line(struct pmb_cells *line, const void *subject, size_t index)
{
	static const struct pmb_result no_result;
	static const struct pmb_entry no_entry;
	static const struct pmb_row blank = { &no_result, &no_entry };
	const struct pmb_rows *rows = subject;
	const struct pmb_row *row = rows->all.count ? rows->all.rows[index] : &blank;
	const struct pmb_entry *entry = row->entry;
	enum pmb_io_mode mode = entry->mode;
	char title[512];

	put_text(line, "file", row->result->label);
	put_text(line, "job", entry->name);
	put_text(line, "workload", entry->workload);
	put_text(line, "direction", pmb_direction_names[row->direction]);
	for (size_t i = 0; i < rows->swept.count; i++) {
		snprintf(title, sizeof(title), "sweep.%s", rows->swept.texts[i]);
		put_text(line, title, pmb_entry_option(entry, rows->swept.texts[i]));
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
	put_number(line, "figure", pmb_metric_value(PMB_METRIC_FIGURE, row));
	put_number(line, "figure_ci95", pmb_metric_margin(PMB_METRIC_FIGURE, row));
	put_number(line, "latency_depth", pmb_metric_value(PMB_METRIC_DEPTH, row));
}

void pmb_csv_write(const struct pmb_rows *rows, const struct pmb_cases *cases, FILE *out)
{
	(void)cases;
	pmb_table_write_csv(&(struct pmb_table){ fill_line, rows, rows->all.count }, rows->arena,
			    out);
}
