/* Gathers all that a result could say, and keeps the few findings with the largest effects. */
#include "formats.h"
#include "survey.h"

#include <math.h>
#include <stdlib.h>

/* Whether no two files have a row with the same number of tasks, as in a study of scaling. */
static bool files_scale(const struct pmb_survey *s)
{
	struct pmb_text_set counts = { s->arena }, pairs = { s->arena };

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		size_t threads = row->entry->thread_count;

		if (!threads)
			return false;
		pmb_text_set_add(&counts, pmb_format_text("%zu", threads).text);
		pmb_text_set_add(&pairs,
				 pmb_format_text("%zu %p", threads, (void *)row->result).text);
	}
	return counts.count > 1 && counts.count == pairs.count;
}

/* With nothing to compare, there is still the figure. */
static void offer_best(struct pmb_survey *s)
{
	const struct pmb_row *top = NULL;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		if (pmb_survey_counts(s, row) && (!top || pmb_row_speed(row) > pmb_row_speed(top)))
			top = row;
	if (top && !s->covered.count)
		pmb_survey_offer(s, "", 0,
				 PMB_SAY(s, "%s: %s reached %s.%s", s->title,
					 pmb_survey_name_of(s, top), pmb_survey_figure_of(s, top),
					 pmb_survey_caveats(s, top)));
}

static void survey_section(struct pmb_survey *s)
{
	bool mixed = false;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		mixed |= row->entry->timing != s->first->entry->timing;
	s->scales = s->several_files && files_scale(s);
	for (s->timing = 0; s->timing < PMB_TIMINGS; s->timing++) {
		size_t before = s->candidate_count;

		s->title = mixed ? PMB_SAY(s, "%s, timing=%s", s->first->workload,
					   pmb_timing_names[s->timing])
				 : s->first->workload;
		pmb_survey_factors(s);
		pmb_survey_costs(s);
		if (s->candidate_count == before)
			offer_best(s);
		pmb_survey_unevenness(s);
	}
}

static int by_effect(const void *a, const void *b)
{
	const struct pmb_candidate *x = a, *y = b;

	return x->effect != y->effect ? PMB_ORDER(y->effect, x->effect)
				      : PMB_ORDER(x->order, y->order);
}

static int by_kind_then_effect(const void *a, const void *b)
{
	const struct pmb_candidate *x = a, *y = b;

	return x->first_of_kind != y->first_of_kind ? y->first_of_kind - x->first_of_kind
						    : by_effect(a, b);
}

/* Each thing that was varied has its turn before any has a second. */
static void choose(struct pmb_survey *s, struct pmb_findings *findings)
{
	struct pmb_text_set kinds = { s->arena }, subjects = { s->arena };
	size_t kept = 0;

	if (!s->candidate_count)
		return;
	qsort(s->candidates, s->candidate_count, sizeof(*s->candidates), by_effect);
	for (size_t i = 0; i < s->candidate_count; i++) {
		struct pmb_candidate candidate = s->candidates[i];
		const struct pmb_entry *entry = candidate.entry;

		/* The reads and the writes of a mix tell the same story. */
		if (entry && entry->methods[PMB_READ] && entry->methods[PMB_WRITE] &&
		    *candidate.kind &&
		    !pmb_text_set_add(&subjects,
				      PMB_SAY(s, "%p %s", (const void *)entry, candidate.kind)))
			continue;
		candidate.first_of_kind = pmb_text_set_add(&kinds, candidate.kind);
		/* One finding that says "no difference" is enough for each kind. */
		if (candidate.first_of_kind || !*candidate.kind || candidate.effect >= log(PMB_TIE))
			s->candidates[kept++] = candidate;
	}
	s->candidate_count = kept;
	qsort(s->candidates, s->candidate_count, sizeof(*s->candidates), by_kind_then_effect);
	findings->count = PMB_MIN(s->candidate_count, PMB_COUNT(findings->texts));
	qsort(s->candidates, findings->count, sizeof(*s->candidates), by_effect);
	for (size_t i = 0; i < findings->count; i++) {
		findings->texts[i] = s->candidates[i].text;
		findings->compare |= *s->candidates[i].kind != 0;
	}
}

/* It takes the place of the recommendation, so it comes before any other finding. */
static void offer_gap(struct pmb_survey *s)
{
	const struct pmb_entry *entry = pmb_rows_with_gap(s->rows);

	for (size_t i = 0; entry && i < entry->warning_count; i++)
		if (pmb_warning_id_of(&entry->warnings[i]) == PMB_WARNING_RECORDING_GAP)
			pmb_survey_offer(
				s, "", INFINITY,
				PMB_SAY(s, "%s: %s.", entry->name, entry->warnings[i].message));
}

static const char *omissions_of(struct pmb_survey *s)
{
	bool null = false, partial = false, untimed = false, paced = false, cut = false;

	for (const struct pmb_row *row = s->rows->rows; row < s->rows->rows + s->rows->count;
	     row++) {
		null |= pmb_text_same(row->entry->engine, "null");
		partial |= row->entry->partial;
		untimed |= isnan(pmb_row_speed(row));
		if (pmb_entry_is_replay(row->entry)) {
			paced |= row->entry->paced;
			cut |= pmb_entry_is_on(row->entry, "runtime");
		}
	}
	if (!null && !partial && !untimed && !paced && !cut)
		return NULL;
	return PMB_SAY(
		s, "Some rows are left out of these findings.%s%s%s%s%s",
		null ? " The null engine does no I/O." : "",
		paced ? " A replay is judged only if it runs flat out." : "",
		cut ? " A replay with a runtime may end in the middle of its trace." : "",
		partial ? " A row that was stopped before its end is not whole." : "",
		untimed ? " A chase or a paced job is judged by its latency, and one was not timed."
			: "");
}

struct pmb_findings pmb_findings_make(struct pmb_rows *rows)
{
	struct pmb_survey s = { rows, &rows->arena, .covered = { &rows->arena },
				.end = rows->rows };
	const struct pmb_row *end = rows->rows + rows->count;
	struct pmb_findings findings = { .omissions = omissions_of(&s) };

	for (const struct pmb_row *row = rows->rows; row < end; row++)
		s.several_files |= row->result != rows->rows->result;
	offer_gap(&s);
	pmb_survey_shapes(&s);
	while (s.end < end) {
		for (s.first = s.end; s.end < end && s.end->section == s.first->section;)
			s.end++;
		survey_section(&s);
	}
	choose(&s, &findings);
	return findings;
}
