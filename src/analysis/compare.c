/* Matches the rows of several results, and finds what changed between two beyond the noise. */
#include "pmbench/changes.h"

#include "pmbench/curves.h"

#include <math.h>

const struct pmb_measure *pmb_measure_of(enum pmb_measure_id id, const struct pmb_row *row)
{
	static const struct pmb_measure tail = { "p99", PMB_METRIC_P99, -1, 0.25, 0.5 },
					rate = { "throughput", PMB_METRIC_BANDWIDTH, 1, PMB_DRIFT },
					higher = { "figure", PMB_METRIC_FIGURE, 1, PMB_DRIFT },
					lower = { "figure", PMB_METRIC_FIGURE, -1, PMB_DRIFT };

	if (id == PMB_MEASURE_TAIL)
		return &tail;
	if (!pmb_entry_is_command(row->entry))
		return &rate;
	return row->entry->work.lower_is_better ? &lower : &higher;
}

enum pmb_doubt pmb_entry_doubt(const struct pmb_entry *entry)
{
	if (entry->partial)
		return PMB_DOUBT_STOPPED;
	if (entry->recording_gaps)
		return PMB_DOUBT_GAP;
	if (pmb_entry_has_warning(entry, PMB_WARNING_COMMAND_FAILED) ||
	    pmb_entry_has_warning(entry, PMB_WARNING_UNTOUCHED))
		return PMB_DOUBT_NO_FIGURE;
	if (pmb_entry_has_warning(entry, PMB_WARNING_CPU_BUSY))
		return PMB_DOUBT_BUSY;
	if (pmb_entry_has_warning(entry, PMB_WARNING_PAUSED))
		return PMB_DOUBT_PAUSED;
	if (pmb_entry_has_warning(entry, PMB_WARNING_SHARED_RUNTIME))
		return PMB_DOUBT_SHARED_RUNTIME;
	return PMB_NO_DOUBT;
}

static const char *title_of(const struct pmb_row *row, const struct pmb_rows *rows)
{
	const char *title = row->entry->name;

	if (row->entry->work.to_plateau)
		return pmb_arena_printf(rows->arena, "%s at its plateau, %s",
					pmb_row_add_sweeps(row, title,
							   (const char *const[]){ "numjobs", NULL },
							   rows->arena),
					pmb_direction_names[row->direction]);
	for (size_t i = 0; i < rows->swept.count; i++)
		title = pmb_row_add_option(row, title, rows->swept.texts[i], rows->arena);
	return pmb_arena_printf(rows->arena, "%s, %s", title, pmb_direction_names[row->direction]);
}

/* Two sections of one name make two matches, which pair off in order. */
struct pmb_matches pmb_rows_match(const struct pmb_rows *rows,
				  bool (*wants)(const struct pmb_row *row))
{
	const struct pmb_likeness alike = { PMB_SAME_JOB | PMB_SAME_DIRECTION | PMB_SAME_TURN, NULL,
					    rows->swept.texts, rows->swept.count, wants };
	const struct pmb_groups groups =
		pmb_rows_group(pmb_rows_at_plateaus(rows->all, rows->arena), &alike, rows->arena);
	struct pmb_match *matches = pmb_arena_array(rows->arena, groups.count, sizeof(*matches));

	for (size_t i = 0; matches && i < groups.count; i++) {
		struct pmb_match *match = &matches[i];

		match->title = title_of(groups.items[i].rows[0], rows);
		match->first = groups.items[i].rows[0];
		match->count = groups.items[i].count;
		match->rows = pmb_arena_array(rows->arena, rows->result_count, sizeof(void *));
		PMB_EACH_ROW(row, groups.items[i])
			if (match->rows)
				match->rows[row->result - rows->results] = row;
	}
	if (!matches || rows->arena->failed)
		return (struct pmb_matches){ 0 };
	return (struct pmb_matches){ matches, groups.count };
}

/* One stall can take most of a run of under a second, and a lost time slice any share of 20 ms. */
static bool is_beyond_noise(const struct pmb_row *a, const struct pmb_row *b, double share)
{
	const uint64_t ns = PMB_MAX(a->entry->total.runtime_ns, b->entry->total.runtime_ns);
	const double factor = ns >= 900 * PMB_MILLISECOND_NS ? PMB_BEYOND_NOISE : 10;

	return ns >= 20 * PMB_MILLISECOND_NS && fabs(log1p(share)) >= log(factor);
}

static enum pmb_trend trend_of(const struct pmb_measure *measure, double share)
{
	return share * measure->better > 0 ? PMB_TREND_BETTER : PMB_TREND_WORSE;
}

static struct pmb_shift judge(const struct pmb_match *match, enum pmb_measure_id id,
			      double confidence, double threshold)
{
	const struct pmb_measure *measure = pmb_measure_of(id, match->first);
	const enum pmb_repeat_figure figure = pmb_metrics[measure->metric].figure;
	const struct pmb_row *a = match->rows[0], *b = match->rows[1];
	const struct pmb_sample before = pmb_entry_sample(a->entry, a->direction, figure, true);
	const struct pmb_sample after = pmb_entry_sample(b->entry, b->direction, figure, true);
	const double drift = pmb_drift_between(a, b, figure, measure->drift);
	const struct pmb_gap gap = pmb_gap_test(b, a, figure, confidence, drift);
	const bool repeated = before.count > 1 && b->entry->repeat_count > 1;
	struct pmb_shift change = { pmb_metric_value(measure->metric, a),
				    pmb_metric_value(measure->metric, b), .low = NAN, .high = NAN };

	threshold = fmax(threshold, measure->least_threshold);
	change.share = change.after / change.before - 1;
	if (id == PMB_MEASURE_RATE && repeated && change.after <= 0)
		return (struct pmb_shift){ change.before, 0, -1, -1, -1, PMB_TREND_WORSE };
	if (pmb_entry_doubt(a->entry) || pmb_entry_doubt(b->entry))
		return change;
	if (isnan(gap.margin)) {
		if (id == PMB_MEASURE_RATE && is_beyond_noise(a, b, change.share) &&
		    fabs(change.share) > threshold)
			change.trend = trend_of(measure, change.share);
		return change;
	}
	change = (struct pmb_shift){ exp(before.mean), exp(after.mean), expm1(gap.lead),
				     .trend = PMB_TREND_SAME };
	change.low = expm1(gap.lead - gap.margin);
	change.high = expm1(gap.lead + gap.margin);
	if (fabs(change.share) <= threshold)
		return change;
	if (fabs(gap.lead) > gap.margin)
		change.trend = trend_of(measure, change.share);
	else
		change.in_noise = trend_of(measure, change.share) == PMB_TREND_WORSE;
	return change;
}

static enum pmb_doubt doubt_of(const struct pmb_match *match)
{
	const struct pmb_shift *tail = &match->changes[PMB_MEASURE_TAIL];

	for (int side = 1; side >= 0; side--)
		if (pmb_entry_doubt(match->rows[side]->entry))
			return pmb_entry_doubt(match->rows[side]->entry);
	if (isnan(match->changes[PMB_MEASURE_RATE].low))
		return PMB_DOUBT_SINGLE;
	if (match->changes[PMB_MEASURE_RATE].in_noise || tail->in_noise)
		return PMB_DOUBT_NOISE;
	/* Where neither run timed anything, the bandwidth is all that there is to judge. */
	if (!tail->trend && !(isnan(tail->before) && isnan(tail->after)))
		return PMB_DOUBT_ONE_UNTIMED;
	return PMB_NO_DOUBT;
}

/*
 * One test of all the rows needs no allowance for their number, and averages their noise. The drift
 * is not averaged, since it can move the whole machine.
 */
static struct pmb_shift judge_together(const struct pmb_matches *matches)
{
	struct pmb_shift change = { NAN, NAN, NAN, NAN, NAN };
	double lead = 0, squares = 0, drift = 0, count = 0, margin;

	for (const struct pmb_match *match = matches->items;
	     match < matches->items + matches->count; match++) {
		const struct pmb_measure *measure = pmb_measure_of(PMB_MEASURE_RATE, match->first);
		const enum pmb_repeat_figure figure = pmb_metrics[measure->metric].figure;
		struct pmb_gap gap;

		if (match->count < 2 || pmb_entry_doubt(match->rows[0]->entry) ||
		    pmb_entry_doubt(match->rows[1]->entry))
			continue;
		gap = pmb_gap_test(match->rows[1], match->rows[0], figure, 0.95, 0);
		if (isnan(gap.margin))
			continue;
		lead += measure->better * gap.lead;
		squares += gap.margin * gap.margin;
		drift += pmb_drift_between(match->rows[0], match->rows[1], figure, PMB_DRIFT);
		count++;
	}
	if (count < 2)
		return change;
	lead /= count;
	margin = hypot(sqrt(squares) / count, pmb_student_t(0.95, INFINITY) * drift / count);
	change.share = expm1(lead);
	change.low = expm1(lead - margin);
	change.high = expm1(lead + margin);
	change.trend = change.high < 0 ? PMB_TREND_WORSE : PMB_TREND_SAME;
	return change;
}

/* One measure is enough for a regression, but a pass needs both. */
static void conclude(struct pmb_match *match, const struct pmb_matches *all, double threshold)
{
	/* Each of the two measures errs for the worse in 2.5% of whole comparisons. */
	const double confidence = 1 - 0.05 / (double)all->shared;
	struct pmb_shift *rate = &match->changes[PMB_MEASURE_RATE];

	for (int id = 0; id < PMB_MEASURES; id++)
		match->changes[id] = judge(match, id, confidence, threshold);
	if (rate->in_noise && all->together.trend == PMB_TREND_WORSE)
		rate->trend = PMB_TREND_WORSE;
	match->trend = PMB_MAX(rate->trend, match->changes[PMB_MEASURE_TAIL].trend);
	if (match->trend != PMB_TREND_WORSE)
		match->doubt = doubt_of(match);
	if (match->doubt)
		match->trend = PMB_TREND_UNJUDGED;
}

/* The old result's rows come first, in the order of its own report. */
static struct pmb_rows rows_in_turn(const struct pmb_result results[2], struct pmb_arena *arena)
{
	struct pmb_rows rows = pmb_rows_make(results, 1, arena);
	const struct pmb_rows more = pmb_rows_make(results + 1, 1, arena);
	struct pmb_group both = { pmb_arena_array(arena, rows.all.count + more.all.count,
						  sizeof(void *)) };

	if (!both.rows)
		return rows;
	PMB_EACH_ROW(row, rows.all)
		both.rows[both.count++] = row;
	PMB_EACH_ROW(row, more.all)
		both.rows[both.count++] = row;
	for (size_t i = 0; i < more.swept.count; i++)
		pmb_text_set_add(&rows.swept, more.swept.texts[i]);
	return (struct pmb_rows){ results, 2, true, both, .swept = rows.swept, .arena = arena };
}

struct pmb_matches pmb_changes_between(const struct pmb_result results[2], double threshold,
				       struct pmb_arena *arena)
{
	const struct pmb_rows rows = rows_in_turn(results, arena);
	struct pmb_matches matches = pmb_rows_match(&rows, NULL);

	for (size_t i = 0; i < matches.count; i++)
		matches.shared += matches.items[i].count == 2;
	matches.together = judge_together(&matches);
	for (size_t i = 0; i < matches.count; i++) {
		struct pmb_match *match = &matches.items[i];

		if (match->count == 2)
			conclude(match, &matches, threshold);
		else if (match->rows[0])
			match->doubt = PMB_DOUBT_ABSENT;
	}
	return matches;
}
