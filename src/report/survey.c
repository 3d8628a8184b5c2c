#include "survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double figure_of(const struct pmb_row *row)
{
	return pmb_metric_value(pmb_row_metric(row), row);
}

double pmb_survey_rate(const struct pmb_row *row)
{
	return row->entry->chase ? 1e9 / figure_of(row) : figure_of(row);
}

bool pmb_survey_is_null(const struct pmb_row *row)
{
	return pmb_text_same(row->entry->engine, "null");
}

bool pmb_survey_counts(const struct pmb_survey *s, const struct pmb_row *row)
{
	return !row->entry->partial && !pmb_survey_is_null(row) &&
	       row->entry->timing == s->timing && pmb_survey_rate(row) > 0;
}

static bool tells_modes_apart(const char *key)
{
	return !PMB_AMONG(key, "numjobs", "bs", "timing");
}

bool pmb_survey_same_mode(const struct pmb_survey *s, const struct pmb_row *a,
			  const struct pmb_row *b)
{
	const char **keys = s->rows->keys;

	for (size_t i = 0; i < s->rows->key_count; i++)
		if (tells_modes_apart(keys[i]) && !pmb_entries_agree(a->entry, b->entry, keys[i]))
			return false;
	return a->result == b->result && pmb_text_same(a->entry->name, b->entry->name);
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct pmb_entry_option *)a)->key,
		      ((const struct pmb_entry_option *)b)->key);
}

const char *pmb_survey_likeness(struct pmb_survey *s, const struct pmb_row *row, const char *facts,
				const char *const *except)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_entry_option *options = pmb_arena_duplicate(
		s->findings->arena, entry->options, entry->option_count * sizeof(*options));
	struct pmb_text room;
	char text[4096];

	snprintf(text, sizeof(text), "%p %s", (const void *)row->result, facts);
	if (options)
		qsort(options, entry->option_count, sizeof(*options), by_key);
	for (size_t i = 0; options && i < entry->option_count; i++)
		if (!pmb_text_among(options[i].key, except))
			pmb_append(text, sizeof(text), "\n%s=%s", options[i].key,
				   pmb_entry_value(entry, options[i].key, &room));
	return PMB_SAY(s, "%s", text);
}

const char *pmb_survey_mode_of(struct pmb_survey *s, const struct pmb_row *row)
{
	const char *text =
		pmb_rows_have_one_job(s->first, s->end - s->first) ? "" : row->entry->name;

	for (size_t i = 0; i < s->rows->key_count; i++)
		if (tells_modes_apart(s->rows->keys[i]) &&
		    pmb_rows_vary(s->first, s->end - s->first, s->rows->keys[i]))
			text = pmb_row_add_option(row, text, s->rows->keys[i], s->findings->arena);
	if (s->several_files)
		return PMB_SAY(s, "%s%s%s", text, *text ? " in " : "", row->result->label);
	return *text ? text : row->entry->name;
}

const char *pmb_survey_figure_of(struct pmb_survey *s, const struct pmb_row *row)
{
	return PMB_SAY(s, "%s%s with %s", row->entry->chase ? "p50 " : "",
		       pmb_metric_text(pmb_row_metric(row), row).text,
		       pmb_row_threads_phrase(row).text);
}

double pmb_survey_noise(const struct pmb_row *a, const struct pmb_row *b)
{
	bool chase = a->entry->chase;
	enum pmb_repeat_figure figure = chase ? PMB_REPEAT_P50 : PMB_REPEAT_BANDWIDTH;
	struct pmb_sample x = pmb_entry_sample(a->entry, a->direction, figure, false);
	struct pmb_sample y = pmb_entry_sample(b->entry, b->direction, figure, false);
	/* A median is known only to within its bucket, however well its repeats agree. */
	double least = chase ? 1.0 / (1 << PMB_BUCKET_BITS) : 0;

	return pmb_samples_margin(
		&x, &y, 0.95, (a->result == b->result ? least : PMB_DRIFT) * (x.mean + y.mean) / 2);
}

bool pmb_survey_within_noise(const struct pmb_row *a, const struct pmb_row *b)
{
	return fabs(figure_of(a) - figure_of(b)) <= pmb_survey_noise(a, b);
}

const char *pmb_survey_doubt(const struct pmb_row *a, const struct pmb_row *b)
{
	return isnan(pmb_survey_noise(a, b)) ? " (single runs: the noise is unknown)" : "";
}

const char *pmb_survey_caveats(struct pmb_survey *s, const struct pmb_row *row)
{
	const char *text = "", *mode = pmb_survey_mode_of(s, row);

	if (row->direction == PMB_WRITE &&
	    pmb_entry_has_warning(row->entry, PMB_WARNING_NOT_DURABLE))
		text = PMB_SAY(s, " The writes of %s are not durable.", mode);
	if (pmb_entry_has_warning(row->entry, PMB_WARNING_CACHE_RESIDENT))
		text = PMB_SAY(s, "%s The data of %s is cache-resident.", text, mode);
	return text;
}
