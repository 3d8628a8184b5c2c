/* What changed between two results, beyond the noise. docs/reports.md explains the test. */
#include "pmbench/json.h"
#include "pmbench/report.h"

#include "match.h"

#include <libsmartcols.h>
#include <math.h>
#include <stdlib.h>

/*
 * Repeats share a process, its pages and a few minutes of the machine's life, so they cannot show
 * all of the difference between two runs. @drift is the standard deviation allowed for the rest.
 */
static const struct measure {
	const char *key, *title;
	enum pmb_metric_id metric;
	enum pmb_repeat_figure figure;
	double better; /* the sign of an improvement */
	double drift;
} measures[] = {
	{ "throughput", "bandwidth", PMB_METRIC_BANDWIDTH, PMB_REPEAT_BANDWIDTH, 1, PMB_DRIFT },
	{ "p99", "p99", PMB_METRIC_P99, PMB_REPEAT_P99, -1, 0.25 },
};

enum verdict {
	UNJUDGED,
	SAME,
	BETTER,
	WORSE
};

static const char *const verdicts[] = { "unjudged", "same", "better", "regression" };

/* As shares: -0.1 is a tenth less. NAN where it is not known. */
struct change {
	double before, after;
	double share, low, high;
	enum verdict verdict;
};

struct pmb_comparison {
	struct pmb_matching matching;
	const struct pmb_result *results;
	double threshold;
	struct change (*changes)[PMB_COUNT(measures)];
	size_t matched, unjudged, regressions;
};

static struct change judge(const struct pmb_pair *pair, const struct measure *measure,
			   double confidence, double threshold)
{
	const struct pmb_metric *metric = &pmb_metrics[measure->metric];
	const struct pmb_row *a = pair->before, *b = pair->after;
	struct pmb_sample before = pmb_entry_sample(a->entry, a->direction, measure->figure, true);
	struct pmb_sample after = pmb_entry_sample(b->entry, b->direction, measure->figure, true);
	struct change change = { metric->value(a), metric->value(b), .low = NAN, .high = NAN };
	double step = after.mean - before.mean,
	       margin = pmb_samples_margin(&before, &after, confidence, measure->drift);

	change.share = change.after / change.before - 1;
	if (before.count > 1 && b->entry->repeat_count > 1 && measure->better > 0 &&
	    change.after <= 0)
		return (struct change){ change.before, 0, -1, -1, -1, WORSE };
	if (isnan(margin) || a->entry->partial || b->entry->partial)
		return change;
	/* Logarithms make a halving and a doubling equally large, and tame a slow outlier. */
	change = (struct change){ exp(before.mean),	exp(after.mean),      expm1(step),
				  expm1(step - margin), expm1(step + margin), SAME };
	if (fabs(step) > margin && fabs(change.share) > threshold)
		change.verdict = step * measure->better > 0 ? BETTER : WORSE;
	return change;
}

static enum verdict verdict_of(const struct change changes[PMB_COUNT(measures)])
{
	enum verdict worst = PMB_MAX(changes[0].verdict, changes[1].verdict);

	return changes[0].verdict == UNJUDGED && worst != WORSE ? UNJUDGED : worst;
}

/* A result that came from no file has no label. */
static const char *side_name(const struct pmb_result results[2], int side)
{
	if (results[side].label)
		return results[side].label;
	return side ? "NEW" : "OLD";
}

struct pmb_comparison *pmb_comparison_new(const struct pmb_result results[2], double threshold,
					  struct pmb_error *error)
{
	struct pmb_comparison *c = calloc(1, sizeof(*c));
	const struct pmb_pair *pairs;

	if (c ? pmb_matching_make(&c->matching, results, error) : pmb_fail_memory(error))
		goto fail;
	pairs = c->matching.pairs;
	c->results = results;
	c->threshold = threshold;
	c->changes = pmb_arena_array(&c->matching.arena, c->matching.count, sizeof(*c->changes));
	if (!c->changes) {
		(void)pmb_fail_memory(error);
		goto fail;
	}
	for (size_t i = 0; i < c->matching.count; i++)
		c->matched += pairs[i].before && pairs[i].after;
	if (!c->matched) {
		pmb_error_set(error, 0,
			      "compare two runs of one job file; 'pmbench report OLD NEW' shows "
			      "any two side by side",
			      "no point of %s has the name and the swept values of one of %s",
			      side_name(results, 0), side_name(results, 1));
		goto fail;
	}
	for (size_t i = 0; i < c->matching.count; i++) {
		if (!pairs[i].before || !pairs[i].after)
			continue;
		/* Each of the two measures errs in the bad direction in 2.5% of whole comparisons.
		 */
		for (size_t m = 0; m < PMB_COUNT(measures); m++)
			c->changes[i][m] = judge(&pairs[i], &measures[m],
						 1 - 0.05 / (double)c->matched, threshold);
		c->unjudged += verdict_of(c->changes[i]) == UNJUDGED;
		c->regressions += verdict_of(c->changes[i]) == WORSE;
	}
	return c;
fail:
	pmb_comparison_delete(c);
	return NULL;
}

void pmb_comparison_delete(struct pmb_comparison *comparison)
{
	if (comparison)
		pmb_matching_free(&comparison->matching);
	free(comparison);
}

bool pmb_comparison_regressed(const struct pmb_comparison *comparison)
{
	return comparison->regressions;
}

static struct pmb_text format_change(const struct change *change)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), isfinite(change->share) ? "%+.1f%%" : "-",
		   100 * change->share);
	if (change->verdict != UNJUDGED)
		pmb_append(out.text, sizeof(out.text), " (%+.0f to %+.0f)", 100 * change->low,
			   fmin(100 * change->high, 9999));
	return out;
}

static bool add_line(struct libscols_table *table, const struct pmb_pair *pair,
		     const struct change *changes)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);
	bool failed = !line || scols_line_set_data(line, 0, pair->title);
	enum verdict verdict = verdict_of(changes);

	for (size_t m = 0; !failed && m < PMB_COUNT(measures); m++)
		failed = scols_line_set_data(line, 1 + 2 * m,
					     isnan(changes[m].after)
						     ? "-"
						     : pmb_metrics[measures[m].metric]
							       .format(changes[m].after)
							       .text) ||
			 scols_line_set_data(line, 2 + 2 * m, format_change(&changes[m]).text);
	return !failed && !scols_line_set_data(line, 1 + 2 * PMB_COUNT(measures),
					       verdict == WORSE	 ? "REGRESSION"
					       : verdict == SAME ? "no clear change"
								 : verdicts[verdict]);
}

static int print_changes(const struct pmb_comparison *c, FILE *out, struct pmb_error *error)
{
	struct libscols_table *table = scols_new_table();
	bool good = table && scols_table_new_column(table, "point", 0, 0);

	for (size_t m = 0; good && m < PMB_COUNT(measures); m++)
		good = scols_table_new_column(table, measures[m].title, 0, SCOLS_FL_RIGHT) &&
		       scols_table_new_column(table, "change", 0, SCOLS_FL_RIGHT);
	good = good && scols_table_new_column(table, "verdict", 0, 0) &&
	       !scols_table_set_column_separator(table, "  ");
	for (size_t i = 0; good && i < c->matching.count; i++)
		if (c->matching.pairs[i].before && c->matching.pairs[i].after)
			good = add_line(table, &c->matching.pairs[i], c->changes[i]);
	good = good && !scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER) &&
	       !scols_table_set_stream(table, out) && !scols_print_table(table);
	scols_unref_table(table);
	return good ? 0 : pmb_fail_memory(error);
}

int pmb_comparison_write_table(const struct pmb_comparison *c, FILE *out, struct pmb_error *error)
{
	const struct pmb_matching *matching = &c->matching;

	if (print_changes(c, out, error))
		return -1;
	fputc('\n', out);
	for (size_t i = 0; i < matching->differences.count; i++)
		pmb_print_wrapped(out, "Set-up differs: ", matching->differences.texts[i]);
	for (const struct pmb_pair *pair = matching->pairs;
	     pair < matching->pairs + matching->count; pair++)
		if (!pair->before || !pair->after)
			pmb_print_wrapped(out,
					  pair->before ? "Unmatched, only in OLD: "
						       : "Unmatched, only in NEW: ",
					  pair->title);
	for (int side = 0; side < 2; side++)
		if (!c->results[side].complete)
			pmb_print_wrapped(out, "Incomplete run: ", side_name(c->results, side));
	if (c->unjudged)
		fprintf(out,
			"Cannot judge the noise of %zu of %zu points: they ran once, or were cut "
			"short. Use --repeat=5.\n",
			c->unjudged, c->matched);
	if (c->unjudged < c->matched)
		fprintf(out,
			"%zu of %zu points regressed beyond both %g%% and the noise. The intervals "
			"hold together at 95%%.\n",
			c->regressions, c->matched - c->unjudged, 100 * c->threshold);
	return 0;
}

static void put_point(struct pmb_json point, const struct pmb_pair *pair,
		      const struct change *changes)
{
	pmb_json_text(point, "point", pair->title);
	pmb_json_text(point, "verdict", verdicts[verdict_of(changes)]);
	for (size_t m = 0; m < PMB_COUNT(measures); m++) {
		struct pmb_json measure = pmb_json_object(point, measures[m].key);

		pmb_json_real(measure, "old", changes[m].before);
		pmb_json_real(measure, "new", changes[m].after);
		pmb_json_real(measure, "change", changes[m].share);
		pmb_json_real(measure, "low", changes[m].low);
		pmb_json_real(measure, "high", changes[m].high);
		pmb_json_text(measure, "verdict", verdicts[changes[m].verdict]);
	}
}

int pmb_comparison_write_json(const struct pmb_comparison *c, FILE *out, struct pmb_error *error)
{
	const struct pmb_matching *matching = &c->matching;
	bool failed;
	struct pmb_json top = pmb_json_new(&failed), points = pmb_json_array(top, "points");
	struct pmb_json only_old = pmb_json_array(top, "only_old"),
			only_new = pmb_json_array(top, "only_new");
	struct pmb_json differences = pmb_json_array(top, "differences");

	pmb_json_real(top, "threshold", c->threshold);
	pmb_json_count(top, "regressions", c->regressions);
	for (size_t i = 0; i < matching->count; i++) {
		const struct pmb_pair *pair = &matching->pairs[i];

		if (pair->before && pair->after)
			put_point(pmb_json_object(points, NULL), pair, c->changes[i]);
		else
			pmb_json_text(pair->before ? only_old : only_new, NULL, pair->title);
	}
	for (size_t i = 0; i < matching->differences.count; i++)
		pmb_json_text(differences, NULL, matching->differences.texts[i]);
	return pmb_json_print(top, PMB_JSON_DOCUMENT, out, error);
}
