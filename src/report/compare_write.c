/* A comparison as a table, and as JSON. */
#include "pmbench/json.h"

#include "compare.h"

#include <libsmartcols.h>
#include <math.h>

static const char *const verdicts[] = { "unjudged", "same", "better", "regression" };

static struct pmb_text format_change(const struct pmb_change *change)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), isfinite(change->share) ? "%+.1f%%" : "-",
		   100 * change->share);
	if (change->verdict != PMB_VERDICT_UNJUDGED)
		pmb_append(out.text, sizeof(out.text), " (%+.0f to %+.0f)", 100 * change->low,
			   fmin(100 * change->high, 9999));
	return out;
}

static bool add_line(struct libscols_table *table, const struct pmb_pair *pair,
		     const struct pmb_change *changes)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);
	bool failed = !line || scols_line_set_data(line, 0, pair->title);
	enum pmb_verdict verdict = pmb_verdict_of(changes);

	for (size_t m = 0; !failed && m < PMB_MEASURES; m++)
		failed = scols_line_set_data(line, 1 + 2 * m,
					     isnan(changes[m].after)
						     ? "-"
						     : pmb_metrics[pmb_measures[m].metric]
							       .format(changes[m].after)
							       .text) ||
			 scols_line_set_data(line, 2 + 2 * m, format_change(&changes[m]).text);
	return !failed && !scols_line_set_data(line, 1 + 2 * PMB_MEASURES,
					       verdict == PMB_VERDICT_WORSE  ? "REGRESSION"
					       : verdict == PMB_VERDICT_SAME ? "no clear change"
									     : verdicts[verdict]);
}

static int print_changes(const struct pmb_comparison *c, FILE *out, struct pmb_error *error)
{
	struct libscols_table *table = scols_new_table();
	bool good = table && scols_table_new_column(table, "point", 0, 0);

	for (size_t m = 0; good && m < PMB_MEASURES; m++)
		good = scols_table_new_column(table, pmb_measures[m].title, 0, SCOLS_FL_RIGHT) &&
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
			pmb_print_wrapped(out, "Incomplete run: ", pmb_side_name(c->results, side));
	if (c->unjudged)
		fprintf(out,
			"Cannot judge the noise of %zu of %zu points: they ran once, were cut "
			"short, or have the warning shared-runtime. Use --repeat=5.\n",
			c->unjudged, c->matched);
	if (c->unjudged < c->matched)
		fprintf(out,
			"%zu of %zu points regressed beyond both %g%% and the noise. The intervals "
			"hold together at 95%%.\n",
			c->regressions, c->matched - c->unjudged, 100 * c->threshold);
	return 0;
}

static void put_point(struct pmb_json point, const struct pmb_pair *pair,
		      const struct pmb_change *changes)
{
	pmb_json_text(point, "point", pair->title);
	pmb_json_text(point, "verdict", verdicts[pmb_verdict_of(changes)]);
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
