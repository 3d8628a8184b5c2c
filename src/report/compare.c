/* A comparison of two results as a document, and as JSON. */
#include "page.h"

#include <math.h>

static void fill_line(struct pmb_cells *line, const void *subject, size_t index)
{
	static const char *const words[] = { "unjudged", "no clear change", "better",
					     "REGRESSION" };
	const struct pmb_match *match = ((const struct pmb_match *const *)subject)[index];

	pmb_cells_add(line, PMB_CELL_WORDS, "point", match->title);
	for (size_t m = 0; m < PMB_MEASURES; m++) {
		const struct pmb_metric *metric =
			&pmb_metrics[pmb_measure_of(m, match->first)->metric];
		const struct pmb_shift *change = &match->changes[m];

		pmb_cells_add(line, PMB_CELL_NUMBER, metric->title,
			      isnan(change->after) ? "-" : metric->format(change->after).text);
		pmb_cells_add(line, PMB_CELL_NUMBER, "change", pmb_shift_text(change).text);
	}
	pmb_cells_add(line, PMB_CELL_WORDS, "verdict", words[match->trend]);
}

static void add_comparison(struct pmb_page *page, const struct pmb_comparison *c)
{
	static const char *const unmatched[] = { "Unmatched, only in NEW:",
						 "Unmatched, only in OLD:" };
	const struct pmb_match *first = c->matches.items, *end = first + c->matches.count;
	const struct pmb_match **shared =
		pmb_arena_array(page->arena, c->matches.shared, sizeof(void *));
	struct pmb_table table = { fill_line, shared };
	size_t doubts[PMB_DOUBTS] = { 0 };

	for (const struct pmb_match *match = first; shared && match < end; match++)
		if (match->count == 2)
			shared[table.count++] = match;
	ADD(PMB_TABLE, .table = &table);
	pmb_document_add_each(&page->document, &c->differences,
			      (struct pmb_block){ PMB_ITEM, .label = "Set-up differs:" });
	for (int side = 0; side < 2; side++) {
		if (!c->results[side].complete)
			ADD(PMB_ITEM, c->names[side], "Incomplete run:");
		if (c->results[side].resumes)
			ADD(PMB_ITEM, c->names[side], "Resumed run:");
	}
	for (const struct pmb_match *match = first; match < end; match++) {
		doubts[match->doubt]++;
		if (match->count < 2)
			ADD(PMB_ITEM, match->title, unmatched[match->rows[0] != NULL]);
		if (match->trend == PMB_TREND_WORSE && isnan(match->changes[PMB_MEASURE_RATE].low))
			ADD(PMB_ITEM, match->title, "FAR BEYOND ANY NOISE, even without repeats:");
	}
	for (int doubt = PMB_NO_DOUBT + 1; doubt < PMB_DOUBTS; doubt++)
		if (doubts[doubt])
			ADD(PMB_SENTENCES,
			    SAY("%zu of %zu points could not be judged: %s. Remedy: %s.",
				doubts[doubt], c->matches.count, pmb_doubts[doubt].cause,
				pmb_doubts[doubt].remedy));
	if (c->matches.together.trend == PMB_TREND_WORSE)
		ADD(PMB_SENTENCES, SAY("The points fell together: their mean speed changed by %s.",
				       pmb_shift_text(&c->matches.together).text));
	if (c->judged)
		ADD(PMB_SENTENCES, SAY("%zu of %zu points regressed beyond both %g%% and the "
				       "noise. The intervals hold together at 95%%.",
				       c->regressions, c->judged, 100 * c->threshold));
}

int pmb_comparison_write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_comparison *comparison = subject;
	struct pmb_page page = pmb_page_new(PMB_AS_TEXT, out, NULL, comparison->cases.arena);

	add_comparison(&page, comparison);
	return page.arena->failed ? pmb_fail_memory(error) : 0;
}

static const char *const trends[] = { "unjudged", "same", "better", "regression" };

static void put_change(struct pmb_json object, const struct pmb_shift *change)
{
	const bool open = change->in_noise && change->trend != PMB_TREND_WORSE;

	pmb_json_real(object, "change", change->share);
	pmb_json_real(object, "low", change->low);
	pmb_json_real(object, "high", change->high);
	pmb_json_text(object, "verdict", trends[open ? PMB_TREND_UNJUDGED : change->trend]);
}

static void put_point(struct pmb_json point, const struct pmb_match *match)
{
	pmb_json_text(point, "point", match->title);
	pmb_json_text(point, "verdict", trends[match->trend]);
	pmb_json_text(point, "cause", pmb_doubts[match->doubt].cause);
	for (size_t m = 0; m < PMB_MEASURES; m++) {
		const struct pmb_shift *change = &match->changes[m];
		struct pmb_json measure =
			pmb_json_object(point, pmb_measure_of(m, match->first)->key);

		pmb_json_real(measure, "old", change->before);
		pmb_json_real(measure, "new", change->after);
		put_change(measure, change);
	}
}

int pmb_comparison_write_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_comparison *c = subject;
	bool failed;
	struct pmb_json top = pmb_json_new(&failed), points = pmb_json_array(top, "points");
	struct pmb_json only_old = pmb_json_array(top, "only_old");
	struct pmb_json only_new = pmb_json_array(top, "only_new");
	struct pmb_json differences = pmb_json_array(top, "differences");

	pmb_json_real(top, "threshold", c->threshold);
	pmb_json_count(top, "regressions", c->regressions);
	put_change(pmb_json_object(top, "together"), &c->matches.together);
	for (size_t i = 0; i < c->matches.count; i++) {
		const struct pmb_match *match = &c->matches.items[i];

		if (match->count == 2)
			put_point(pmb_json_object(points, NULL), match);
		else
			pmb_json_text(match->rows[0] ? only_old : only_new, NULL, match->title);
	}
	for (size_t i = 0; i < c->differences.count; i++)
		pmb_json_text(differences, NULL, c->differences.texts[i]);
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}
