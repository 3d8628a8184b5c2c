/* A section's figures, and under them its warnings. */
#include "plots.h"
#include "svg.h"

#include <math.h>
#include <string.h>

/* The plot of latency goes this far. */
#define TOP_PLOTTED_PERCENT 99.99

struct table {
	FILE *out;
	const struct pmb_row_section *section;
	struct pmb_text_set notes;
	bool header, show_margin;
	unsigned shown;
};

/* The same calls make the header and each row, so the two cannot disagree. */
static void cell(const struct table *table, const char *title, bool number, const char *text)
{
	fprintf(table->out, "<%s%s>", table->header ? "th" : "td", number ? " class=\"n\"" : "");
	pmb_svg_wrap(table->out, "", table->header ? title : text,
		     table->header ? "</th>" : "</td>");
}

static void write_badge(struct table *table, const struct pmb_warning *warning)
{
	char note[2048];

	snprintf(note, sizeof(note), "%s: %s. Remedy: %s.", warning->id, warning->message,
		 warning->remedy);
	fprintf(table->out, "<span class=\"badge%s\">",
		strcmp(warning->id, "emulated") != 0 ? "" : " emulated");
	pmb_svg_text(table->out, warning->id);
	fprintf(table->out, "<sup>%zu</sup></span> ", pmb_text_set_index(&table->notes, note) + 1);
}

static void write_badges(struct table *table, const struct pmb_entry *entry)
{
	struct pmb_warning warnings[PMB_MAX_WARNINGS];
	size_t count = pmb_entry_warnings(entry, TOP_PLOTTED_PERCENT, warnings);

	fputs("<td>", table->out);
	for (size_t i = 0; i < count; i++)
		write_badge(table, &warnings[i]);
	if (entry->partial)
		write_badge(table,
			    &(struct pmb_warning){ "partial", "it was stopped before its end",
						   "run it again" });
	fputs("</td>", table->out);
}

static void write_row(struct table *table, const struct pmb_row *row)
{
	const struct pmb_row_section *section = table->section;
	const struct pmb_entry *entry = row->entry;

	fputs("<tr>", table->out);
	if (section->overlaid)
		cell(table, "file", false, row->result->label);
	cell(table, "job", false, entry->name);
	for (size_t i = 0; i < section->key_count; i++) {
		const char *key = section->keys[i], *value = pmb_entry_option(entry, key);

		if (strcmp(key, "numjobs") != 0 && strcmp(key, "timing") != 0)
			cell(table, key, false, value ? value : "-");
	}
	cell(table, "threads", true, pmb_row_threads_text(row).text);
	for (int id = 0; id < PMB_METRICS; id++)
		if ((id != PMB_METRIC_OF_BEST || !row->alone) && table->shown >> id & 1 &&
		    (id != PMB_METRIC_MARGIN || table->show_margin))
			cell(table, pmb_metrics[id].title, true, pmb_metric_text(id, row).text);
	if (table->header)
		cell(table, "warnings", false, NULL);
	else
		write_badges(table, entry);
	cell(table, "timing", false, entry->timing);
	cell(table, "method", false, entry->methods[row->direction]);
	cell(table, "target", false, entry->medium);
	fputs("</tr>\n", table->out);
}

void pmb_html_table_write(const struct pmb_row_section *section, struct pmb_arena *arena, FILE *out)
{
	struct table table = { out, section, { arena }, .header = true };

	for (size_t i = 0; i < section->count; i++)
		table.show_margin |= section->rows[i].entry->repeat_count > 1;
	for (int id = 0; id < PMB_METRICS; id++)
		table.shown |= pmb_metric_is_shown(id, section->rows, section->count) << id;
	fputs("<div class=\"wide\"><table class=\"figures\"><thead>", out);
	write_row(&table, section->rows);
	table.header = false;
	fputs("</thead><tbody>\n", out);
	for (size_t i = 0; i < section->count; i++)
		write_row(&table, &section->rows[i]);
	fputs("</tbody></table></div><ol class=\"warnings\">\n", out);
	for (size_t i = 0; i < table.notes.count; i++)
		pmb_svg_wrap(out, "<li>", table.notes.texts[i], "</li>\n");
	fputs("</ol>\n", out);
}
