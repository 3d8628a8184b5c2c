/* A comparison as a table, and as JSON. */
#include "pmbench/json.h"

#include "compare.h"
#include "formats.h"

#include <math.h>

static const char *const verdicts[] = { "unjudged", "same", "better", "regression" };

static struct pmb_text format_change(const struct pmb_change *change)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), isfinite(change->share) ? "%+.1f%%" : "-",
		   100 * change->share);
	if (!isnan(change->low))
		pmb_append(out.text, sizeof(out.text), " (%+.0f to %+.0f)", 100 * change->low,
			   100 * fmin(change->high, fmax(99.99, 10 * change->share)));
	return out;
}

static void put_line(struct pmb_grid *grid, const struct pmb_pair *pair)
{
	const struct pmb_change *changes = pair->changes;
	static const char *const words[] = { "unjudged", "no clear change", "better",
					     "REGRESSION" };

	pmb_grid_cell(grid, "point", false, pair->title);
	for (size_t m = 0; m < PMB_MEASURES; m++) {
		const struct pmb_metric *metric = &pmb_metrics[pmb_measures[m].metric];

		pmb_grid_cell(grid, metric->title, true,
			      isnan(changes[m].after) ? "-"
						      : metric->format(changes[m].after).text);
		pmb_grid_cell(grid, "change", true, format_change(&changes[m]).text);
	}
	pmb_grid_cell(grid, "verdict", false, words[pair->verdict]);
	pmb_grid_end_line(grid);
}

static void put_changes(const struct pmb_comparison *c, struct pmb_grid *grid)
{
	grid->header = true;
	put_line(grid, c->pairs);
	grid->header = false;
	for (size_t i = 0; i < c->count; i++)
		if (c->pairs[i].before && c->pairs[i].after)
			put_line(grid, &c->pairs[i]);
}

/* Each cause once, where it first comes up. */
static void print_doubts(const struct pmb_comparison *c, FILE *out)
{
	const struct pmb_pair *end = c->pairs + c->count;

	for (const struct pmb_pair *pair = c->pairs; pair < end; pair++) {
		const struct pmb_pair *first = c->pairs;
		size_t count = 0;
		char line[512];

		while (first->doubt != pair->doubt)
			first++;
		if (!pair->doubt || first != pair)
			continue;
		for (; first < end; first++)
			count += first->doubt == pair->doubt;
		snprintf(line, sizeof(line),
			 "%zu of %zu points could not be judged: %s. Remedy: %s.", count, c->count,
			 pair->doubt->cause, pair->doubt->remedy);
		pmb_print_wrapped(out, "", line);
	}
}

int pmb_comparison_write_table(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_comparison *c = subject;
	size_t widths[2 + 2 * PMB_MEASURES] = { 0 };
	struct pmb_grid grid = { widths, .gap = 2 };

	(void)error;
	put_changes(c, &grid);
	grid.out = out;
	put_changes(c, &grid);
	fputc('\n', out);
	for (size_t i = 0; i < c->differences.count; i++)
		pmb_print_wrapped(out, "Set-up differs: ", c->differences.texts[i]);
	for (const struct pmb_pair *pair = c->pairs; pair < c->pairs + c->count; pair++)
		if (!pair->before || !pair->after)
			pmb_print_wrapped(out,
					  pair->before ? "Unmatched, only in OLD: "
						       : "Unmatched, only in NEW: ",
					  pair->title);
	for (int side = 0; side < 2; side++)
		if (!c->results[side].complete)
			pmb_print_wrapped(out, "Incomplete run: ", pmb_side_name(c->results, side));
	for (int side = 0; side < 2; side++)
		if (c->results[side].resumes)
			pmb_print_wrapped(out, "Resumed run: ", pmb_side_name(c->results, side));
	for (const struct pmb_pair *pair = c->pairs; pair < c->pairs + c->count; pair++)
		if (pair->verdict == PMB_VERDICT_WORSE && isnan(pair->changes[0].low))
			pmb_print_wrapped(
				out, "FAR BEYOND ANY NOISE, even without repeats: ", pair->title);
	print_doubts(c, out);
	if (c->judged)
		fprintf(out,
			"%zu of %zu points regressed beyond both %g%% and the noise. The intervals "
			"hold together at 95%%.\n",
			c->regressions, c->judged, 100 * c->threshold);
	return 0;
}

static struct pmb_case case_of(const struct pmb_pair *pair, struct pmb_arena *arena)
{
	struct pmb_case made = { pair->title, "has not regressed", PMB_PASSED, .asked = true };

	if (!pair->before) {
		made.outcome = PMB_SKIPPED;
		made.message = "it is new, and has nothing to regress from";
		made.asked = false;
	} else if (pair->doubt) {
		made.outcome = PMB_UNCHECKED;
		made.message =
			pmb_arena_printf(arena, "could not be judged: %s", pair->doubt->cause);
		made.remedy = pair->doubt->remedy;
	} else {
		made.message = pmb_arena_printf(arena, "bandwidth %s, p99 %s",
						format_change(&pair->changes[0]).text,
						format_change(&pair->changes[1]).text);
		if (pair->verdict == PMB_VERDICT_WORSE)
			made.outcome = PMB_FAILED;
	}
	return made;
}

void pmb_comparison_list_cases(struct pmb_comparison *c)
{
	c->cases = (struct pmb_cases){ "compare", &c->arena };
	for (const struct pmb_pair *pair = c->pairs; pair < c->pairs + c->count; pair++)
		pmb_cases_add(&c->cases, case_of(pair, &c->arena));
	if (!c->results[1].complete)
		pmb_cases_add(&c->cases, (struct pmb_case){ pmb_side_name(c->results, 1), "ended",
							    PMB_FAILED, "the run did not end" });
}

static void put_point(struct pmb_json point, const struct pmb_pair *pair)
{
	const struct pmb_change *changes = pair->changes;

	pmb_json_text(point, "point", pair->title);
	pmb_json_text(point, "verdict", verdicts[pair->verdict]);
	pmb_json_text(point, "cause", pair->doubt ? pair->doubt->cause : NULL);
	for (size_t m = 0; m < PMB_MEASURES; m++) {
		struct pmb_json measure = pmb_json_object(point, pmb_measures[m].key);

		pmb_json_real(measure, "old", changes[m].before);
		pmb_json_real(measure, "new", changes[m].after);
		pmb_json_real(measure, "change", changes[m].share);
		pmb_json_real(measure, "low", changes[m].low);
		pmb_json_real(measure, "high", changes[m].high);
		pmb_json_text(measure, "verdict", verdicts[changes[m].verdict]);
	}
}

int pmb_comparison_write_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_comparison *c = subject;
	bool failed;
	struct pmb_json top = pmb_json_new(&failed), points = pmb_json_array(top, "points");
	struct pmb_json only_old = pmb_json_array(top, "only_old"),
			only_new = pmb_json_array(top, "only_new");
	struct pmb_json differences = pmb_json_array(top, "differences");

	pmb_json_real(top, "threshold", c->threshold);
	pmb_json_count(top, "regressions", c->regressions);
	for (size_t i = 0; i < c->count; i++) {
		const struct pmb_pair *pair = &c->pairs[i];

		if (pair->before && pair->after)
			put_point(pmb_json_object(points, NULL), pair);
		else
			pmb_json_text(pair->before ? only_old : only_new, NULL, pair->title);
	}
	for (size_t i = 0; i < c->differences.count; i++)
		pmb_json_text(differences, NULL, c->differences.texts[i]);
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}
