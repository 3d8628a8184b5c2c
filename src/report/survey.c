#include "survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void pmb_survey_offer(struct pmb_survey *s, const char *kind, double effect, const char *text)
{
	struct pmb_candidate *list =
		pmb_arena_grow(s->arena, s->candidates, s->candidate_count, sizeof(*list));

	if (!list)
		return;
	list[s->candidate_count] =
		(struct pmb_candidate){ kind, text, fabs(effect), s->candidate_count,
					s->first ? s->first->entry : NULL };
	s->candidates = list;
	s->candidate_count++;
}

bool pmb_survey_counts(const struct pmb_survey *s, const struct pmb_row *row)
{
	return row->entry->timing == s->timing && pmb_row_can_be_judged(row);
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
		s->arena, entry->options, entry->option_count * sizeof(*options));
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

const char *pmb_survey_name_of(struct pmb_survey *s, const struct pmb_row *row)
{
	const char *text =
		pmb_rows_have_one_job(s->first, s->end - s->first) ? "" : row->entry->name;

	for (size_t i = 0; i < s->rows->key_count; i++)
		if (!PMB_AMONG(s->rows->keys[i], "numjobs", "bs", "timing") &&
		    pmb_rows_vary(s->first, s->end - s->first, s->rows->keys[i]))
			text = pmb_row_add_option(row, text, s->rows->keys[i], s->arena);
	/* A mode's name speaks for itself. */
	text += strncmp(text, "mode=", strlen("mode=")) ? 0 : strlen("mode=");
	if (s->several_files && !s->scales)
		return PMB_SAY(s, "%s%s%s", text, *text ? " in " : "", row->result->label);
	return *text ? text : row->entry->name;
}

const char *pmb_survey_figure_of(struct pmb_survey *s, const struct pmb_row *row)
{
	enum pmb_metric_id id = pmb_row_metric(row);
	const char *text = PMB_SAY(s, "%s with %s", pmb_metric_text(id, row).text,
				   pmb_row_threads_phrase(row).text);

	return id == PMB_METRIC_BANDWIDTH ? text : PMB_SAY(s, "%s %s", pmb_metrics[id].title, text);
}

const char *pmb_survey_contrast(struct pmb_survey *s, const struct pmb_row *a, const char *a_name,
				const struct pmb_row *b, const char *b_name)
{
	struct pmb_gap gap = pmb_gap_between(a, b);
	bool together = a->result == b->result && !a->result->from_fio &&
			a->entry->point == b->entry->point;

	return PMB_SAY(s, "%s (%s) %s %s (%s)%s%s", a_name, pmb_survey_figure_of(s, a),
		       pmb_gap_claim(gap).text, b_name, pmb_survey_figure_of(s, b),
		       pmb_gap_doubt(gap), together ? "; the two ran at the same time" : "");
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

const char *pmb_survey_doubt(const struct pmb_row *a, const struct pmb_row *b)
{
	return isnan(pmb_survey_noise(a, b)) ? " (single runs: the noise is unknown)" : "";
}

/* A warning that all its rivals have too does not explain a row's lead. */
static bool stands_out(const struct pmb_survey *s, const struct pmb_row *row,
		       enum pmb_warning_id id)
{
	bool all = s->end - s->first > 1;

	for (const struct pmb_row *other = s->first; other < s->end; other++)
		all &= pmb_entry_has_warning(other->entry, id);
	return !all && pmb_entry_has_warning(row->entry, id);
}

bool pmb_survey_is_flattered(const struct pmb_survey *s, const struct pmb_row *row)
{
	return row->direction == PMB_READ && row->entry->page_cache &&
	       stands_out(s, row, PMB_WARNING_CACHE_RESIDENT);
}

const char *pmb_survey_caveats(struct pmb_survey *s, const struct pmb_row *row)
{
	const char *text = "", *name = pmb_survey_name_of(s, row);

	if (row->direction == PMB_WRITE && stands_out(s, row, PMB_WARNING_NOT_DURABLE))
		text = PMB_SAY(s, " The writes of %s are not durable.", name);
	if (stands_out(s, row, PMB_WARNING_CACHE_RESIDENT))
		text = PMB_SAY(s, "%s The data of %s is cache-resident.", text, name);
	return text;
}
