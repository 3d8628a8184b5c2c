/* A table of figures for each section, and all that explains them. */
#include "page.h"

#include <math.h>
#include <string.h>

/* The plot of latency goes this far. */
#define TOP_PLOTTED_PERCENT 99.99
/* Past this, a list of names explains nothing that the tables do not. */
#define MOST_NAMES 24

struct columns {
	struct pmb_page *page;
	struct pmb_group rows;
	struct pmb_text_set keys;
	uint64_t metrics;
	bool threads, timing, target; /* what is the same in all rows is said once instead */
};

/* Keeps those of @list that are among @others, or else those that are not. */
static void sift(struct pmb_warnings *list, const struct pmb_warnings *others, bool among)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct pmb_warning *own = &list->items[i];
		bool found = false;

		for (size_t k = 0; k < others->count; k++)
			found |= !strcmp(own->id, others->items[k].id) &&
				 !strcmp(own->message, others->items[k].message) &&
				 !strcmp(own->remedy, others->items[k].remedy);
		if (found == among)
			list->items[kept++] = *own;
	}
	list->count = kept;
}

/* The others are about the far tail, or say again what a column or the answer does. */
static bool could_change_answer(const struct pmb_page *page, const struct pmb_row *row,
				enum pmb_warning_id id)
{
	if (id == PMB_WARNING_TIMER_DOMINATES)
		return pmb_row_metric(row) != PMB_METRIC_BANDWIDTH;
	if (id == PMB_WARNING_EMULATED)
		return !page->advised;
	return id != PMB_WARNING_FEW_SAMPLES && id != PMB_WARNING_NOISY;
}

static struct pmb_warnings warnings_of(struct pmb_page *page, const struct pmb_row *row)
{
	struct pmb_warnings all;
	const size_t count = pmb_entry_warnings(
		row->entry, page->illustrated ? TOP_PLOTTED_PERCENT : PMB_TOP_PERCENT, all.items);

	all.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (page->verbose ||
		    could_change_answer(page, row, pmb_warning_id_of(&all.items[i])))
			all.items[all.count++] = all.items[i];
		else
			pmb_text_set_add(&page->hidden, all.items[i].id);
	}
	return all;
}

struct pmb_warnings pmb_page_shared_warnings(struct pmb_page *page)
{
	const struct pmb_group rows = page->rows->all;
	struct pmb_warnings shared = { 0 };

	if (rows.count)
		shared = warnings_of(page, rows.rows[0]);
	for (size_t i = 1; i < rows.count && shared.count; i++) {
		const struct pmb_warnings own = warnings_of(page, rows.rows[i]);

		sift(&shared, &own, true);
	}
	return shared;
}

static struct pmb_phrase warning_text(const struct pmb_page *page,
				      const struct pmb_warning *warning)
{
	const struct pmb_text subject =
		pmb_format_text("%s %s", page->brief ? "warning" : "Warning", warning->id);

	return pmb_with_remedy(page, subject.text, warning->message, warning->remedy);
}

static void add_footnotes(struct pmb_cells *line, struct pmb_page *page, const struct pmb_row *row)
{
	struct pmb_warnings own = warnings_of(page, row);

	if (row->entry->partial)
		pmb_cells_add(line, PMB_CELL_NOTE, "partial",
			      pmb_with_remedy(page, "partial", "it was stopped before its end",
					      "run it again")
				      .text);
	sift(&own, &page->shared, false);
	for (const struct pmb_warning *w = own.items; w < own.items + own.count; w++)
		pmb_cells_add(line,
			      pmb_warning_id_of(w) == PMB_WARNING_EMULATED ? PMB_CELL_ALARM
									   : PMB_CELL_NOTE,
			      w->id, warning_text(page, w).text);
}

static void fill_line(struct pmb_cells *line, const void *subject, size_t index)
{
	const struct columns *columns = subject;
	struct pmb_page *page = columns->page;
	const struct pmb_row *row = columns->rows.rows[index];
	const struct pmb_entry *entry = row->entry;
	struct pmb_text threads = { "?" };

	if (page->rows->overlaid)
		pmb_cells_add(line, PMB_CELL_WORDS, "file", row->result->label);
	pmb_cells_add(line, PMB_CELL_WORDS, "job", entry->name);
	for (size_t i = 0; i < columns->keys.count; i++) {
		const char *key = columns->keys.texts[i], *value = pmb_entry_option(entry, key);

		if (!PMB_AMONG(key, "numjobs", "timing"))
			pmb_cells_add(line, PMB_CELL_WORDS, key, value ? value : "-");
	}
	if (entry->thread_count)
		threads = pmb_format_count(pmb_row_threads(row));
	if (columns->threads)
		pmb_cells_add(line, PMB_CELL_NUMBER, page->brief ? "thr" : "threads", threads.text);
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (columns->metrics >> id & 1)
			pmb_cells_add(line, PMB_CELL_NUMBER, pmb_metrics[id].title,
				      pmb_metric_text(id, row).text);
	if (columns->timing)
		pmb_cells_add(line, PMB_CELL_WORDS, "timing", pmb_timing_names[entry->timing]);
	pmb_cells_add(line, PMB_CELL_ASIDE, "method", entry->methods[row->direction]);
	if (columns->target)
		pmb_cells_add(line, PMB_CELL_ASIDE, "target", pmb_target_text(row).text);
	add_footnotes(line, page, row);
}

/* Whether it sweeps the option, and neither its title nor its name gives the value. */
static bool needs_column(const struct pmb_row *row, const char *key)
{
	const bool in_title = !strcmp(key, "rw") || (!strcmp(key, "bs") && !row->across_sizes);

	return pmb_entry_sweeps(row->entry, key) && !in_title && strcmp(key, "name") != 0;
}

static const char *badge_of(struct pmb_group section)
{
	size_t emulated = 0;

	PMB_EACH_ROW(row, section) {
		if (row->entry->memory.maybe_emulated)
			return "may be emulated";
		emulated += row->entry->emulated;
	}
	if (!emulated)
		return NULL;
	return emulated < section.count ? "partly emulated" : "emulated";
}

/* @varied are the swept options that differ between any two rows of the report. */
static void add_section(struct pmb_page *page, struct columns columns,
			const struct pmb_text_set *varied)
{
	const struct pmb_row *first = columns.rows.rows[0];

	ADD(PMB_HEADING, pmb_section_text(page, first),
	    page->illustrated ? badge_of(columns.rows) : NULL);
	for (size_t i = 0; i < varied->count; i++)
		if (pmb_rows_vary(columns.rows, varied->texts[i]))
			pmb_text_set_add(&columns.keys, varied->texts[i]);
	if (page->illustrated)
		pmb_page_add_plots(page, columns.rows, &columns.keys);
	/* The rows of one sweep can be in several sections, where they did unlike work. */
	for (size_t i = 0; i < varied->count; i++)
		if (needs_column(first, varied->texts[i]))
			pmb_text_set_add(&columns.keys, varied->texts[i]);
	columns.metrics = pmb_metrics_shown(columns.rows);
	ADD(PMB_TABLE, .table = &(struct pmb_table){ fill_line, &columns, columns.rows.count });
}

/* What percentile_list asks for, beyond the table's columns. */
static void add_percentiles(struct pmb_page *page, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const struct pmb_latency *latency = &entry->latency[row->direction];
	const char *link = ":";
	char text[2048];

	if (!entry->work.lists_percentiles || !latency->moments.count)
		return;
	snprintf(text, sizeof(text), "%s, %s",
		 pmb_in_file(page, pmb_row_add_sweeps(row, entry->name, NULL, page->arena),
			     row->result),
		 pmb_direction_names[row->direction]);
	for (size_t i = 0; i < entry->percentile_count; i++) {
		const double percent = entry->percentiles[i];
		const double ns = pmb_latency_percentile_ns(latency, percent);

		if (isnan(ns))
			continue;
		pmb_append(text, sizeof(text), "%s p%.10g %s", link, percent,
			   pmb_format_ns(ns).text);
		if (percent < 100 && pmb_has_few_samples(latency, percent))
			pmb_append(text, sizeof(text), " (few samples)");
		link = ",";
	}
	ADD(PMB_SENTENCES, text);
}

static void add_footer(struct pmb_page *page, const struct columns *columns)
{
	const struct pmb_row *first = page->rows->all.rows[0];
	const uint64_t shown = pmb_metrics_shown(page->rows->all);
	char text[4096] = "";
	bool ranked = false;

	if (!page->brief)
		ADD(PMB_HEADING, "Notes");
	PMB_EACH_ROW(row, page->rows->all) {
		add_percentiles(page, row);
		ranked |= row->best_speed > 0;
	}
	if (!columns->target)
		pmb_append(text, sizeof(text), " Target: %s.", pmb_target_text(first).text);
	if (!columns->timing && !pmb_entry_is_command(first->entry))
		pmb_append(text, sizeof(text), " Timing: %s.",
			   pmb_timing_names[first->entry->timing]);
	if (first->entry->timer_floor_ns && !page->rows->overlaid)
		pmb_append(text, sizeof(text), " Latency includes the timer's floor of %s.",
			   pmb_format_ns((double)first->entry->timer_floor_ns).text);
	for (size_t id = 0; pmb_metrics[id].title; id++)
		if (pmb_metrics[id].note && shown >> id & 1)
			pmb_append(text, sizeof(text), " %s", pmb_metrics[id].note);
	if (!page->brief && ranked)
		pmb_append(text, sizeof(text),
			   " /best: speed against the best row of its table, by bandwidth; by "
			   "latency for a paced job or a chase; by its time for a replay; and by "
			   "its figure for a command.");
	ADD(PMB_SENTENCES, text + 1, .tone = PMB_TONE_MINOR);
	if (page->illustrated)
		ADD(PMB_SENTENCES,
		    "Whiskers give the 95% interval of the repeats' mean; a single run has none. A "
		    "whisker with no cap runs off its plot. Hover over a point for its value.",
		    .tone = PMB_TONE_MINOR);
}

void pmb_page_add_sections(struct pmb_page *page)
{
	const struct pmb_rows *rows = page->rows;
	struct columns columns = { page, .keys = { page->arena }, .threads = !page->brief };
	struct pmb_text_set varied = { page->arena };

	if (!rows->all.count)
		return;
	PMB_EACH_ROW(row, rows->all) {
		const struct pmb_row *first = rows->all.rows[0];

		columns.threads |= row->entry->thread_count != 1;
		columns.timing |= row->entry->timing != first->entry->timing;
		columns.target |=
			strcmp(pmb_target_text(row).text, pmb_target_text(first).text) != 0;
	}
	for (size_t i = 0; i < rows->swept.count; i++)
		if (pmb_rows_vary(rows->all, rows->swept.texts[i]))
			pmb_text_set_add(&varied, rows->swept.texts[i]);
	for (size_t i = 0; i < rows->sections.count; i++) {
		columns.rows = rows->sections.items[i];
		add_section(page, columns, &varied);
	}
	add_footer(page, &columns);
}

/* NULL where the job's name is its mode's, which has a line of its own. */
static const char *explain_job(struct pmb_page *page, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const char *engine = SAY("a job on the %s engine", entry->engine);

	if (pmb_entry_is_command(entry))
		return NULL;
	if (entry->mode && !strcmp(entry->name, pmb_io_mode_names[entry->mode]))
		return NULL;
	if (pmb_entry_sweeps(entry, "mode") || pmb_entry_sweeps(entry, "ioengine")) {
		if (pmb_entry_is_replay(entry))
			return "the replay of a trace.";
		return SAY("a job that does %s.", entry->pattern);
	}
	if (entry->mode)
		engine = SAY("%s, in mode %s", engine, pmb_io_mode_names[entry->mode]);
	return SAY("%s (%s).", engine, entry->methods[row->direction]);
}

static void explain_names(struct pmb_page *page, struct pmb_text_set *lines)
{
	const struct pmb_groups jobs = pmb_rows_group(
		page->rows->all, &(struct pmb_likeness){ PMB_SAME_JOB }, page->arena);
	unsigned modes = 0;

	for (size_t i = 0; i < jobs.count; i++) {
		const struct pmb_row *telling = jobs.items[i].rows[0];
		const char *text;

		PMB_EACH_ROW(row, jobs.items[i]) {
			modes |= 1U << row->entry->mode;
			/* A job's writes say more about it than its reads. */
			if (row->direction > telling->direction)
				telling = row;
		}
		text = explain_job(page, telling);
		if (text && !telling->entry->description && lines->count < MOST_NAMES)
			pmb_text_set_add(lines, SAY("%s: %s", telling->entry->name, text));
	}
	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++)
		if (modes >> mode & 1)
			pmb_text_set_add(lines, SAY("%s: %s", pmb_io_mode_names[mode],
						    pmb_io_modes[mode].summary));
}

void pmb_page_add_names(struct pmb_page *page)
{
	struct pmb_text_set names = { page->arena };
	struct pmb_block name = { PMB_SENTENCES };

	PMB_EACH_ROW(row, page->rows->all)
		if (row->entry->description)
			pmb_text_set_add(&names,
					 SAY("%s: %s", row->entry->name, row->entry->description));
	if (!page->brief) {
		name = (struct pmb_block){ PMB_ITEM, .name = "names" };
		explain_names(page, &names);
	}
	if (!page->brief && names.count)
		ADD(PMB_HEADING, "What the row names mean");
	pmb_document_add_each(&page->document, &names, name);
}

void pmb_page_add_shared_warnings(struct pmb_page *page)
{
	struct pmb_block warning = { PMB_ITEM, .name = "shared" };

	if (page->brief)
		warning.label = page->rows->all.count > 1 ? "All rows:" : " ";
	else if (page->shared.count)
		ADD(PMB_HEADING, "Warnings for all rows");
	for (size_t i = 0; i < page->shared.count; i++) {
		warning.text = SAY("%s", warning_text(page, &page->shared.items[i]).text);
		pmb_document_add(&page->document, &warning);
	}
}
