/* How much faster one row is than another, and how sure that is. */
#include "pmbench/analysis.h"

#include <math.h>

enum pmb_metric_id pmb_row_metric(const struct pmb_row *row)
{
	if (row->entry->chase)
		return PMB_METRIC_P50;
	/* A median would leave out the syncs of a job that has one after every few writes. */
	return row->entry->paced ? PMB_METRIC_MEAN : PMB_METRIC_BANDWIDTH;
}

bool pmb_entry_is_unranked_replay(const struct pmb_entry *entry)
{
	if (entry->recording_gaps)
		return true;
	return pmb_entry_is_replay(entry) && (entry->paced || entry->work.time_limited);
}

double pmb_row_speed(const struct pmb_row *row)
{
	const struct pmb_figures *total = &row->entry->total;
	const enum pmb_metric_id metric = pmb_row_metric(row);

	if (pmb_entry_is_unranked_replay(row->entry))
		return 0;
	/* A trace is one piece of work. */
	if (pmb_entry_is_replay(row->entry))
		return 1e9 * (double)(total->bytes[PMB_READ] + total->bytes[PMB_WRITE]) /
		       (double)total->runtime_ns;
	if (metric == PMB_METRIC_BANDWIDTH)
		return pmb_metric_value(metric, row);
	return 1e9 / pmb_metric_value(metric, row);
}

bool pmb_row_can_be_judged(const struct pmb_row *row)
{
	if (row->entry->partial || row->entry->work.engine == PMB_CLASS_NO_IO)
		return false;
	return pmb_row_speed(row) > 0 && isfinite(pmb_row_speed(row));
}

struct pmb_gap pmb_gap_test(const struct pmb_row *a, const struct pmb_row *b,
			    enum pmb_repeat_figure figure, double confidence, double drift)
{
	const struct pmb_sample x = pmb_entry_sample(a->entry, a->direction, figure, true);
	const struct pmb_sample y = pmb_entry_sample(b->entry, b->direction, figure, true);

	return (struct pmb_gap){ x.mean - y.mean, pmb_samples_margin(&y, &x, confidence, drift) };
}

/* Only the repeats of rows that share a stack take turns. Between others, the machine can drift. */
static double drift_between(const struct pmb_row *a, const struct pmb_row *b)
{
	if (a->result != b->result)
		return PMB_DRIFT;
	if (!pmb_text_same(a->entry->setup, b->entry->setup))
		return PMB_DRIFT / 2;
	/* A median is known only to within its bucket, however well its repeats agree. */
	return pmb_row_metric(a) == PMB_METRIC_P50 ? 1.0 / (1 << PMB_BUCKET_BITS) : 0;
}

struct pmb_gap pmb_gap_between(const struct pmb_row *a, const struct pmb_row *b)
{
	const enum pmb_repeat_figure figure = pmb_metrics[pmb_row_metric(a)].figure;
	const struct pmb_gap repeats = pmb_gap_test(a, b, figure, 0.95, drift_between(a, b));
	const double lead = log(pmb_row_speed(a) / pmb_row_speed(b));

	/* The lead is that of the figures shown. What the repeats do not bear out is noise too. */
	return (struct pmb_gap){ lead, repeats.margin + fmax(fabs(lead) - fabs(repeats.lead), 0) };
}

bool pmb_gap_is_level(struct pmb_gap gap)
{
	return fabs(gap.lead) < log(PMB_TIE);
}

enum pmb_certainty pmb_gap_certainty(struct pmb_gap gap)
{
	if (isnan(gap.margin))
		return PMB_GAP_SINGLE;
	if (pmb_gap_is_level(gap) && gap.margin <= log(PMB_TIE_NOISE))
		return PMB_GAP_TIE;
	if (!pmb_gap_is_level(gap) && fabs(gap.lead) > gap.margin)
		return PMB_GAP_CLEAR;
	return PMB_GAP_NOISY;
}
