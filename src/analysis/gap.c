/* How much faster one row is than another, and how sure that is. */
#include "pmbench/analysis.h"

#include <math.h>

#define ERROR_RATE 0.05

enum pmb_metric_id pmb_row_metric(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (pmb_entry_is_command(entry))
		return PMB_METRIC_FIGURE;
	if (entry->chase)
		return PMB_METRIC_P50;
	/* At a set pace every mode takes as long, and within a runtime each gets to another part.
	 */
	if (pmb_entry_is_replay(entry) && (entry->paced || entry->work.time_limited))
		return PMB_METRIC_COMMIT_P50;
	/* A median would leave out the syncs of a job that has one after every few writes. */
	return entry->paced ? PMB_METRIC_MEAN : PMB_METRIC_BANDWIDTH;
}

/* A trace is one piece of work, whose reads and writes count together. */
static double trace_speed(const struct pmb_figures *figures)
{
	return 1e9 * (double)(figures->bytes[PMB_READ] + figures->bytes[PMB_WRITE]) /
	       (double)figures->runtime_ns;
}

static double figure_speed(const struct pmb_row *row, double figure)
{
	return row->entry->work.lower_is_better ? 1 / figure : figure;
}

static double speed_by(const struct pmb_row *row, enum pmb_metric_id metric)
{
	if (metric == PMB_METRIC_FIGURE)
		return figure_speed(row, pmb_metric_value(metric, row));
	if (metric != PMB_METRIC_BANDWIDTH)
		return 1e9 / pmb_metric_value(metric, row);
	if (pmb_entry_is_replay(row->entry))
		return trace_speed(&row->entry->total);
	return pmb_metric_value(metric, row);
}

double pmb_row_speed(const struct pmb_row *row)
{
	if (pmb_entry_has_warning(row->entry, PMB_WARNING_UNTOUCHED))
		return NAN;
	return row->entry->recording_gaps ? 0 : speed_by(row, pmb_row_metric(row));
}

double pmb_row_log_speed(const struct pmb_row *row, enum pmb_metric_id metric, size_t repeat)
{
	const struct pmb_repeat *own = &row->entry->repeats[repeat];
	const double value = pmb_repeat_value(own, row->direction, pmb_metrics[metric].figure);

	if (metric == PMB_METRIC_FIGURE)
		return log(figure_speed(row, value));
	if (metric != PMB_METRIC_BANDWIDTH)
		return log(1e9 / value);
	return log(pmb_entry_is_replay(row->entry) ? trace_speed(&own->figures) : value);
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

double pmb_drift_between(const struct pmb_row *a, const struct pmb_row *b,
			 enum pmb_repeat_figure figure, double least)
{
	const struct pmb_sample x = pmb_entry_sample(a->entry, a->direction, figure, true);
	const struct pmb_sample y = pmb_entry_sample(b->entry, b->direction, figure, true);

	return fmax(least, sqrt(pmb_sample_variance(&x) + pmb_sample_variance(&y)));
}

/* A percentile is known only to within its bucket, however well its repeats agree. */
static double resolution_of(enum pmb_metric_id metric)
{
	if (metric == PMB_METRIC_BANDWIDTH || metric == PMB_METRIC_MEAN ||
	    metric == PMB_METRIC_FIGURE)
		return 0;
	return 1.0 / (1 << PMB_BUCKET_BITS);
}

/* Outside rounds, only the repeats of rows that share a stack take turns. */
static struct pmb_gap unpaired_gap(const struct pmb_row *a, const struct pmb_row *b,
				   enum pmb_metric_id metric, size_t tests)
{
	const bool apart =
		a->result != b->result || !pmb_text_same(a->entry->setup, b->entry->setup);
	const enum pmb_repeat_figure figure = pmb_metrics[metric].figure;
	const double drift =
		apart ? pmb_drift_between(a, b, figure, PMB_DRIFT) : resolution_of(metric);
	const struct pmb_gap repeats =
		pmb_gap_test(a, b, figure, 1 - ERROR_RATE / (double)tests, drift);
	const double lead = log(speed_by(a, metric) / speed_by(b, metric));

	/* The lead is that of the figures shown. What the repeats do not bear out is noise too. */
	return (struct pmb_gap){ lead, repeats.margin + fmax(fabs(lead) - fabs(repeats.lead), 0) };
}

void pmb_gaps_add(struct pmb_gaps *gaps, const struct pmb_row *a, const struct pmb_row *b,
		  enum pmb_metric_id metric)
{
	const struct pmb_gap gap = unpaired_gap(a, b, metric, gaps->tests);
	const size_t rounds = PMB_MIN(a->entry->repeat_count, b->entry->repeat_count);

	gaps->lead += gap.lead;
	gaps->squares += gap.margin * gap.margin;
	/* The reads and the writes of one job rise and fall together. */
	if (pmb_row_is_mixed(a) && !pmb_entry_is_replay(a->entry))
		gaps->squares += gap.margin * gap.margin;
	gaps->unpaired |= a->result != b->result || !a->entry->work.in_rounds || !rounds;
	gaps->sequential |= a->entry->work.until_decided;
	gaps->resolution = fmax(gaps->resolution, resolution_of(metric));
	gaps->rounds = PMB_MIN(rounds, gaps->count++ ? gaps->rounds : PMB_COUNT(gaps->leads));
	for (size_t i = 0; i < gaps->rounds; i++) {
		gaps->leads[i] += pmb_row_log_speed(a, metric, i) - pmb_row_log_speed(b, metric, i);
		gaps->unpaired |= !isfinite(gaps->leads[i]);
	}
}

/*
 * Student's paired test over the rounds, which cancels what moved both rows in one round. Under
 * repeat=auto it is a repeated confidence interval: each look spends a share of the error rate, so
 * that all of them hold together, and it does not matter at which one the run stopped.
 */
static struct pmb_gap paired_gap(const struct pmb_gaps *gaps)
{
	const bool looks = gaps->sequential && gaps->rounds >= PMB_LEAST_ROUNDS;
	const size_t rounds = looks ? pmb_round_down(gaps->rounds, 2) : gaps->rounds;
	const double error =
		ERROR_RATE / (double)gaps->tests * (looks ? pmb_look_share(rounds) : 1);
	struct pmb_sample leads = { 0 };
	double margin;

	for (size_t i = 0; i < rounds; i++)
		pmb_sample_add(&leads, gaps->leads[i] / (double)gaps->count);
	margin = hypot(pmb_sample_margin_at(&leads, 1 - error), 2 * gaps->resolution);
	return (struct pmb_gap){ leads.mean, gaps->sequential && !looks ? NAN : margin, rounds };
}

struct pmb_gap pmb_gaps_mean(const struct pmb_gaps *gaps)
{
	const double count = (double)gaps->count;

	if (!gaps->count)
		return (struct pmb_gap){ NAN, NAN };
	if (gaps->unpaired)
		return (struct pmb_gap){ gaps->lead / count, sqrt(gaps->squares) / count };
	return paired_gap(gaps);
}

struct pmb_gap pmb_gap_between(const struct pmb_row *a, const struct pmb_row *b)
{
	struct pmb_gaps gaps = { 1 };

	pmb_gaps_add(&gaps, a, b, pmb_row_metric(a));
	return pmb_gaps_mean(&gaps);
}

enum pmb_certainty pmb_gap_certainty(struct pmb_gap gap)
{
	if (isnan(gap.margin))
		return PMB_GAP_UNKNOWN;
	if (fabs(gap.lead) >= log(PMB_LEAST_LEAD))
		return fabs(gap.lead) > gap.margin ? PMB_GAP_CLEAR : PMB_GAP_NOISY;
	return fabs(gap.lead) + gap.margin <= log(PMB_TIE) ? PMB_GAP_TIE : PMB_GAP_NOISY;
}
