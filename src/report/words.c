/* The phrases that several parts of a report share. */
#include "page.h"

#include <inttypes.h>
#include <math.h>

struct pmb_text pmb_metric_text(size_t id, const struct pmb_row *row)
{
	const struct pmb_metric *metric = &pmb_metrics[id];
	double value = pmb_metric_value(id, row);

	if (isnan(value))
		return (struct pmb_text){ "-" };
	if (metric->in_tools_unit && row->entry->tool.unit)
		return pmb_format_text("%s %s", metric->format(value).text, row->entry->tool.unit);
	return metric->format(value);
}

struct pmb_text pmb_threads_text(const struct pmb_row *row)
{
	size_t threads = row->entry->thread_count;

	if (!threads)
		return (struct pmb_text){ "an unknown number of threads" };
	return pmb_format_text("%zu %s%s", threads,
			       row->entry->threads[threads - 1].rank > 0 ? "task" : "thread",
			       threads == 1 ? "" : "s");
}

struct pmb_text pmb_manner_text(struct pmb_manner manner)
{
	static const char *const durabilities[] = {
		[PMB_NO_WRITES] = "",
		[PMB_DURABLE_NEVER] = ", not durable",
		[PMB_DURABLE_BY_COUNT] = ", each write durable",
		[PMB_DURABLE_AT_END] = ", durable at the end",
		[PMB_DURABLE_VARIOUSLY] = ", with its own syncs",
	};
	struct pmb_text out = pmb_format_text("%s", durabilities[manner.durability]);

	if (manner.durable_every > 1)
		out = pmb_format_text(", durable after every %" PRIu64 " writes",
				      manner.durable_every);
	if (manner.appends)
		pmb_append(out.text, sizeof(out.text), ", appending");
	if (manner.allocates)
		pmb_append(out.text, sizeof(out.text), ", filling a new file");
	if (manner.paced)
		pmb_append(out.text, sizeof(out.text), ", at a set pace");
	return out;
}

struct pmb_phrase pmb_target_text(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const struct pmb_text memory = pmb_medium_describe(&entry->memory);
	struct pmb_phrase out;

	snprintf(out.text, sizeof(out.text) / 2, "%s", entry->medium);
	if (entry->memory.maybe_emulated)
		pmb_append(out.text, sizeof(out.text), ", may be emulated");
	else if (entry->emulated)
		pmb_append(out.text, sizeof(out.text), ", emulated");
	if (*memory.text)
		pmb_append(out.text, sizeof(out.text), "; %s", memory.text);
	return out;
}

const char *pmb_section_text(struct pmb_page *page, const struct pmb_row *row)
{
	const char *title = row->across_sizes ? row->entry->pattern : row->entry->workload;

	if (pmb_row_is_mixed(row))
		title = SAY("%s: the %ss", title, pmb_direction_names[row->direction]);
	if (row->parted)
		title = SAY("%s%s", title,
			    pmb_manner_text(pmb_entry_manner(row->entry, false)).text);
	return title;
}

const char *pmb_work_text(struct pmb_page *page, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const char *title =
		SAY("%s%s", entry->workload, pmb_manner_text(pmb_entry_manner(entry, true)).text);

	for (size_t i = 0; i < entry->option_count; i++) {
		const struct pmb_key_value *option = &entry->options[i];

		if (option->swept && !pmb_option_is_free(option->key, pmb_placing_keys) &&
		    !PMB_AMONG(option->key, "rw", "bs"))
			title = SAY("%s, %s=%s", title, option->key, option->value);
	}
	if (pmb_row_is_mixed(row) && !pmb_entry_is_replay(entry))
		title = SAY("%s (the %ss)", title, pmb_direction_names[row->direction]);
	if (pmb_entry_sweeps(entry, "mode"))
		title = SAY("%s, %s", entry->name, title);
	return title;
}

const char *pmb_in_file(struct pmb_page *page, const char *text, const struct pmb_result *result)
{
	return page->rows->overlaid ? SAY("%s in %s", text, result->label) : text;
}

/* In a terminal the remedy has a line of its own, as an error's has. */
struct pmb_phrase pmb_with_remedy(const struct pmb_page *page, const char *subject,
				  const char *cause, const char *remedy)
{
	struct pmb_phrase out;

	if (page->brief)
		snprintf(out.text, sizeof(out.text), "%s: %s\nremedy: %s", subject, cause, remedy);
	else
		snprintf(out.text, sizeof(out.text), "%s: %s. Remedy: %s.", subject, cause, remedy);
	return out;
}
