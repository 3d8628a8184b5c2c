#include "gap.h"

#include <math.h>

double pmb_row_speed(const struct pmb_row *row)
{
	const struct pmb_figures *total = &row->entry->total;
	double figure = pmb_metric_value(pmb_row_metric(row), row);

	/* A trace is one piece of work. */
	if (pmb_entry_is_replay(row->entry))
		return pmb_entry_is_unranked_replay(row->entry)
			       ? 0
			       : 1e9 * (double)(total->bytes[PMB_READ] + total->bytes[PMB_WRITE]) /
					 (double)total->runtime_ns;
	return pmb_row_metric(row) == PMB_METRIC_BANDWIDTH ? figure : 1e9 / figure;
}

bool pmb_row_can_be_judged(const struct pmb_row *row)
{
	return !row->entry->partial && !pmb_text_same(row->entry->engine, "null") &&
	       pmb_row_speed(row) > 0 && isfinite(pmb_row_speed(row));
}

/* Only the repeats of rows that share a stack take turns. Between others, the machine can drift. */
static double drift_between(const struct pmb_row *a, const struct pmb_row *b)
{
	if (a->result != b->result)
		return PMB_DRIFT;
	return pmb_text_same(a->entry->setup, b->entry->setup) ? 0 : PMB_DRIFT / 2;
}

struct pmb_gap pmb_gap_between(const struct pmb_row *a, const struct pmb_row *b)
{
	enum pmb_repeat_figure figure = pmb_metrics[pmb_row_metric(a)].figure;
	struct pmb_sample x = pmb_entry_sample(a->entry, a->direction, figure, true);
	struct pmb_sample y = pmb_entry_sample(b->entry, b->direction, figure, true);
	/* A median is known only to within its bucket, however well its repeats agree. */
	double least = figure == PMB_REPEAT_P50 ? 1.0 / (1 << PMB_BUCKET_BITS) : 0;
	double lead = log(pmb_row_speed(a) / pmb_row_speed(b));
	double margin = pmb_samples_margin(&x, &y, 0.95, fmax(least, drift_between(a, b)));

	/* The lead is that of the figures shown. What the logarithms do not bear out is noise too.
	 */
	return (struct pmb_gap){ lead, margin + fmax(fabs(lead) - fabs(x.mean - y.mean), 0) };
}

static bool is_level(struct pmb_gap gap)
{
	return fabs(gap.lead) < log(PMB_TIE);
}

enum pmb_certainty pmb_gap_certainty(struct pmb_gap gap)
{
	if (isnan(gap.margin))
		return PMB_GAP_SINGLE;
	if (is_level(gap))
		return gap.margin <= log(PMB_TIE_NOISE) ? PMB_GAP_TIE : PMB_GAP_NOISY;
	return fabs(gap.lead) > gap.margin ? PMB_GAP_CLEAR : PMB_GAP_NOISY;
}

struct pmb_text pmb_ratio_text(double ratio)
{
	if (ratio < 0.995)
		return pmb_format_text("%.*f", (int)fmin(1 - floor(log10(ratio)), 9), ratio);
	return pmb_format_text("%.*f", ratio < 9.95, ratio);
}

struct pmb_text pmb_gap_claim(struct pmb_gap gap)
{
	double ratio = exp(gap.lead);

	if (is_level(gap))
		return (struct pmb_text){ "is level with" };
	if (ratio >= 2)
		return pmb_format_text("is %s times as fast as", pmb_ratio_text(ratio).text);
	if (ratio <= 0.5)
		return pmb_format_text("is %s times slower than", pmb_ratio_text(1 / ratio).text);
	return pmb_format_text("is %.0f%% %s than", 100 * fabs(ratio - 1),
			       ratio > 1 ? "faster" : "slower");
}

const char *pmb_gap_doubt(struct pmb_gap gap)
{
	enum pmb_certainty certainty = pmb_gap_certainty(gap);

	if (certainty == PMB_GAP_NOISY)
		return " in these runs, but they are too noisy to be sure";
	return certainty == PMB_GAP_SINGLE ? " (single runs: the noise is unknown)" : "";
}

const char *pmb_gap_aside(struct pmb_gap gap)
{
	if (pmb_gap_certainty(gap) != PMB_GAP_NOISY)
		return "";
	return is_level(gap) ? ", but too noisy to be sure" : ", but within the noise";
}
