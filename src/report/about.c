/* What a report says about its rows as a whole. */
#include "rows.h"

#include <string.h>

/* Past this, a list of names explains nothing that the tables do not. */
#define MOST_NAMES 24

bool pmb_entry_pretends(const struct pmb_entry *entry)
{
	const struct pmb_io_mode_facts *mode = &pmb_io_modes[entry->mode];

	return mode->engine && (!pmb_text_same(entry->namespace_mode, mode->namespace_mode) ||
				entry->dax != mode->dax);
}

const char *pmb_rows_emulation(struct pmb_rows *rows)
{
	size_t emulated = 0;

	for (size_t i = 0; i < rows->count; i++) {
		if (pmb_entry_pretends(rows->rows[i].entry))
			return "Emulated: ordinary files stand in for the modes, so these results "
			       "show no real device's speed, and their ranking is not that of the "
			       "real modes.";
		emulated += rows->rows[i].entry->emulated;
	}
	if (!emulated)
		return NULL;
	return pmb_arena_printf(
		&rows->arena,
		pmb_rows_may_be_real(rows->rows, rows->count)
			? "May be emulated: in %s of these results, pmbench cannot tell what backs "
			  "the device, so they may show no real device's speed."
			: "Emulated: DRAM stands in for persistent memory in %s of these results, "
			  "so they show no real device's speed.",
		emulated == rows->count ? "all" : "some");
}

const char *pmb_rows_title(const struct pmb_rows *rows)
{
	const char *title = rows->results->title;

	for (size_t i = 1; title && i < rows->result_count; i++)
		title = pmb_text_same(title, rows->results[i].title) ? title : NULL;
	return title ? title : "pmbench report";
}

void pmb_rows_list_targets(const struct pmb_rows *rows, struct pmb_text_set *targets)
{
	for (size_t i = 0; i < rows->count && targets->count < MOST_NAMES; i++) {
		const struct pmb_row *row = &rows->rows[i];
		const char *name = row->entry->namespace_name;
		char text[1024];

		snprintf(text, sizeof(text), "%s%s%s", name ? name : "", name ? ": " : "",
			 pmb_row_target(row, targets->arena));
		pmb_text_set_add(targets, text);
	}
}

static const char *explain_job(const struct pmb_entry *entry, struct pmb_arena *arena)
{
	const char *reads = entry->methods[PMB_READ], *writes = entry->methods[PMB_WRITE];
	enum pmb_io_mode mode = entry->mode;

	if (entry->description)
		return entry->description;
	if (mode && !strcmp(entry->name, pmb_io_mode_names[mode]))
		return NULL;
	if (pmb_entry_sweeps(entry, "mode") || pmb_entry_sweeps(entry, "ioengine"))
		return pmb_entry_is_replay(entry)
			       ? "the replay of a trace."
			       : pmb_arena_printf(arena, "a job that does %s.", entry->pattern);
	return pmb_arena_printf(arena, "a job on the %s engine%s%s (%s).", entry->engine,
				mode ? ", in mode " : "", mode ? pmb_io_mode_names[mode] : "",
				writes ? writes : reads);
}

void pmb_rows_explain_names(const struct pmb_rows *rows, bool described, struct pmb_text_set *lines)
{
	struct pmb_text_set seen = { lines->arena };
	bool present[PMB_IO_MODE_END] = { false };

	/* A job's writes say more about it than its reads. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < rows->count; i++) {
			const struct pmb_entry *entry = rows->rows[i].entry;
			const char *text;

			present[entry->mode] = !described;
			if (!entry->description && (described || lines->count >= MOST_NAMES))
				continue;
			if ((!pass && !entry->methods[PMB_WRITE] && !described) ||
			    (!pmb_text_set_add(&seen, entry->name) && !entry->description))
				continue;
			text = explain_job(entry, lines->arena);
			if (text)
				pmb_text_set_add(lines, pmb_arena_printf(lines->arena, "%s: %s",
									 entry->name, text));
		}
	}
	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++)
		if (present[mode])
			pmb_text_set_add(lines, pmb_arena_printf(lines->arena, "%s: %s",
								 pmb_io_mode_names[mode],
								 pmb_io_modes[mode].summary));
}

/* Keeps those of @list that are among @others, or else those that are not. */
static size_t sift(struct pmb_warning *list, size_t count, const struct pmb_warning *others,
		   size_t other_count, bool among)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		bool found = false;

		for (const struct pmb_warning *other = others; other < others + other_count;
		     other++)
			found |= !strcmp(list[i].id, other->id) &&
				 !strcmp(list[i].message, other->message) &&
				 !strcmp(list[i].remedy, other->remedy);
		if (found == among)
			list[kept++] = list[i];
	}
	return kept;
}

struct pmb_shared_warnings pmb_rows_shared_warnings(const struct pmb_rows *rows, double top_percent)
{
	struct pmb_shared_warnings shared = { .top_percent = top_percent };

	for (size_t i = 0; i < rows->count && (!i || shared.count); i++) {
		struct pmb_warning own[PMB_MAX_WARNINGS];
		size_t count = pmb_entry_warnings(rows->rows[i].entry, top_percent,
						  i ? own : shared.items);

		shared.count = i ? sift(shared.items, shared.count, own, count, true) : count;
	}
	return shared;
}

size_t pmb_row_own_warnings(const struct pmb_row *row, const struct pmb_shared_warnings *shared,
			    struct pmb_warning warnings[PMB_MAX_WARNINGS])
{
	return sift(warnings, pmb_entry_warnings(row->entry, shared->top_percent, warnings),
		    shared->items, shared->count, false);
}

struct pmb_text pmb_result_date(const struct pmb_result *result, bool for_people)
{
	time_t seconds = (time_t)(result->timestamp_ms / 1000);
	struct pmb_text date = { "" };
	struct tm parts;

	if (seconds && gmtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), for_people ? "%F %H:%M UTC" : "%FT%TZ",
			 &parts);
	return date;
}
