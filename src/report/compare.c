/* What changed between two results, beyond the noise. docs/reports.md explains the test. */
#include "compare.h"

#include <math.h>
#include <stdlib.h>

const struct pmb_measure pmb_measures[PMB_MEASURES] = {
	{ "throughput", PMB_METRIC_BANDWIDTH, PMB_REPEAT_BANDWIDTH, 1, PMB_DRIFT },
	{ "p99", PMB_METRIC_P99, PMB_REPEAT_P99, -1, 0.25 },
};

static const struct pmb_doubt
	stopped = { "it was cut short", "let the run finish" },
	lacking = { "it replays a recording that has a gap (recording-gap)",
		    "follow the remedy that 'pmbench report' gives for that warning" },
	busy = { "other work took its CPU (cpu-busy)",
		 "stop the other work, or choose idle CPUs with cpus_allowed, and run it again" },
	paused = { "the process was stopped while it ran (paused)", "run it again" },
	skewed = { "its reads and writes share one runtime (shared-runtime)", "run it again" },
	single = { "a result has no repeats, so the noise is not known",
		   "run both with pmbench and --repeat=5" },
	untimed = { "only one result has a p99 for its repeats", "run both with the same timing" },
	absent = { "the new result does not have it",
		   "run the same jobs again, or make a new baseline without this one" };

const struct pmb_doubt *pmb_entry_doubt(const struct pmb_entry *entry)
{
	if (entry->partial)
		return &stopped;
	if (entry->recording_gaps)
		return &lacking;
	if (pmb_entry_has_warning(entry, PMB_WARNING_CPU_BUSY))
		return &busy;
	if (pmb_entry_has_warning(entry, PMB_WARNING_PAUSED))
		return &paused;
	if (pmb_entry_has_warning(entry, PMB_WARNING_SHARED_RUNTIME))
		return &skewed;
	return NULL;
}

/* One stall can take most of a run of under a second, and one lost time slice any share of 20 ms.
 */
static bool is_beyond_noise(const struct pmb_pair *pair, double share)
{
	const uint64_t ns = PMB_MAX(pair->before->entry->total.runtime_ns,
				    pair->after->entry->total.runtime_ns);
	const double factor = ns >= 900 * PMB_MILLISECOND_NS ? PMB_BEYOND_NOISE : 10;

	return ns >= 20 * PMB_MILLISECOND_NS && fabs(log1p(share)) >= log(factor);
}

static struct pmb_change judge(const struct pmb_pair *pair, const struct pmb_measure *measure,
			       double confidence, double threshold)
{
	const struct pmb_row *a = pair->before, *b = pair->after;
	struct pmb_sample before = pmb_entry_sample(a->entry, a->direction, measure->figure, true);
	struct pmb_sample after = pmb_entry_sample(b->entry, b->direction, measure->figure, true);
	struct pmb_change change = { pmb_metric_value(measure->metric, a),
				     pmb_metric_value(measure->metric, b), .low = NAN,
				     .high = NAN };
	double step = after.mean - before.mean,
	       margin = pmb_samples_margin(&before, &after, confidence, measure->drift);

	change.share = change.after / change.before - 1;
	if (before.count > 1 && b->entry->repeat_count > 1 && measure->better > 0 &&
	    change.after <= 0)
		return (struct pmb_change){ change.before, 0, -1, -1, -1, PMB_VERDICT_WORSE };
	if (pmb_entry_doubt(a->entry) || pmb_entry_doubt(b->entry))
		return change;
	if (isnan(margin)) {
		if (measure->better > 0 && is_beyond_noise(pair, change.share) &&
		    fabs(change.share) > threshold)
			change.verdict = change.share > 0 ? PMB_VERDICT_BETTER : PMB_VERDICT_WORSE;
		return change;
	}
	/* Logarithms make a halving and a doubling equally large, and tame a slow outlier. */
	change =
		(struct pmb_change){ exp(before.mean),	   exp(after.mean),	 expm1(step),
				     expm1(step - margin), expm1(step + margin), PMB_VERDICT_SAME };
	if (fabs(step) > margin && fabs(change.share) > threshold)
		change.verdict =
			step * measure->better > 0 ? PMB_VERDICT_BETTER : PMB_VERDICT_WORSE;
	return change;
}

static const struct pmb_doubt *doubt_of(const struct pmb_pair *pair)
{
	const struct pmb_entry *before = pair->before->entry, *after = pair->after->entry;
	const struct pmb_change *rate = &pair->changes[0], *tail = &pair->changes[1];

	if (pmb_entry_doubt(after))
		return pmb_entry_doubt(after);
	if (pmb_entry_doubt(before))
		return pmb_entry_doubt(before);
	if (isnan(rate->low))
		return &single;
	/* Where neither run timed anything, the bandwidth is all that there is to judge. */
	if (!tail->verdict && !(isnan(tail->before) && isnan(tail->after)))
		return &untimed;
	return NULL;
}

/* One measure is enough for a regression, but a pass needs both. */
static void conclude(struct pmb_pair *pair)
{
	pair->verdict = PMB_MAX(pair->changes[0].verdict, pair->changes[1].verdict);
	if (pair->verdict != PMB_VERDICT_WORSE)
		pair->doubt = doubt_of(pair);
	if (pair->doubt)
		pair->verdict = PMB_VERDICT_UNJUDGED;
}

/* A result that came from no file has no label. */
const char *pmb_side_name(const struct pmb_result results[2], int side)
{
	if (results[side].label)
		return results[side].label;
	return side ? "NEW" : "OLD";
}

static int judge_pairs(struct pmb_comparison *c, struct pmb_error *error)
{
	struct pmb_pair *end = c->pairs + c->count;

	for (const struct pmb_pair *pair = c->pairs; pair < end; pair++)
		c->matched += pair->before && pair->after;
	if (!c->matched)
		return pmb_fail(error,
				"compare two runs of one job file; 'pmbench report OLD NEW' shows "
				"any two side by side",
				"no point of %s has the name and the swept values of one of %s",
				pmb_side_name(c->results, 0), pmb_side_name(c->results, 1));
	for (struct pmb_pair *pair = c->pairs; pair < end; pair++) {
		if (!pair->after)
			pair->doubt = &absent;
		if (!pair->before || !pair->after)
			continue;
		/* Each of the two measures errs for the worse in 2.5% of whole comparisons. */
		for (size_t m = 0; m < PMB_MEASURES; m++)
			pair->changes[m] = judge(pair, &pmb_measures[m],
						 1 - 0.05 / (double)c->matched, c->threshold);
		conclude(pair);
		c->judged += !pair->doubt;
		c->regressions += pair->verdict == PMB_VERDICT_WORSE;
	}
	pmb_comparison_list_cases(c);
	return c->arena.failed ? pmb_fail_memory(error) : 0;
}

struct pmb_comparison *pmb_comparison_new(const struct pmb_result results[2], double threshold,
					  struct pmb_error *error)
{
	struct pmb_comparison *c = malloc(sizeof(*c));

	if (c)
		*c = (struct pmb_comparison){ results, threshold };
	if (c ? pmb_comparison_match(c, error) || judge_pairs(c, error) : pmb_fail_memory(error)) {
		pmb_comparison_delete(c);
		return NULL;
	}
	return c;
}

void pmb_comparison_delete(struct pmb_comparison *comparison)
{
	if (!comparison)
		return;
	pmb_arena_free(&comparison->rows[0].arena);
	pmb_arena_free(&comparison->rows[1].arena);
	pmb_arena_free(&comparison->arena);
	free(comparison);
}

const struct pmb_cases *pmb_comparison_cases(const struct pmb_comparison *comparison)
{
	return &comparison->cases;
}
