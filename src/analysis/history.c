/*
 * Finds a step or a slow decline in the results of one host. It fits a straight line, and a step at
 * each place. What the results stray from such a fit is the drift that this host really has.
 */
#include "pmbench/changes.h"

#include <math.h>
#include <stdlib.h>

#define ERROR_RATE 0.05
/* No two runs agree better than this, whatever a few of them suggest. */
#define LEAST_DRIFT 0.005
#define MOST_LATEST 30

/* Logarithms of one figure from the oldest result on, in which less is worse. */
struct series {
	double *values;
	const struct pmb_result **results;
	size_t count;
	double mean, squares;
	double least_drift;
};

struct fit {
	size_t step;	 /* the first value after it; 0 for the line */
	double change;	 /* from its start to its end */
	double variance; /* of that, as a multiple of one value's */
	double squares;	 /* of the distances that it leaves */
};

static int by_date(const void *a, const void *b, void *results)
{
	const struct pmb_result *x = (const struct pmb_result *)results + *(const size_t *)a;
	const struct pmb_result *y = (const struct pmb_result *)results + *(const size_t *)b;

	if (x->timestamp_ms != y->timestamp_ms)
		return PMB_ORDER(x->timestamp_ms, y->timestamp_ms);
	return PMB_ORDER(x, y);
}

size_t *pmb_results_by_date(const struct pmb_rows *rows)
{
	size_t *places = pmb_arena_array(rows->arena, rows->result_count, sizeof(*places));

	if (!places)
		return NULL;
	for (size_t i = 0; i < rows->result_count; i++)
		places[i] = i;
	qsort_r(places, rows->result_count, sizeof(*places), by_date, (void *)rows->results);
	return places;
}

/* The series from its value number @start on. */
static struct series rest_of(const struct series *series, size_t start)
{
	struct pmb_sample rest = { 0 };

	for (size_t i = start; i < series->count; i++)
		pmb_sample_add(&rest, series->values[i]);
	return (struct series){
		series->values + start, series->results + start, rest.count, rest.mean,
		rest.squares,		series->least_drift
	};
}

/* Each result's mean over these @matches, of its figure against their median. */
static void fill(struct series *series, const struct pmb_rows *rows, const size_t *places,
		 struct pmb_matches matches, enum pmb_measure_id id)
{
	struct pmb_sample drifts = { 0 };

	series->count = 0;
	for (size_t i = 0; i < rows->result_count; i++) {
		struct pmb_sample own = { 0 };

		for (size_t m = 0; m < matches.count; m++) {
			const struct pmb_row *row = matches.items[m].rows[places[i]];
			const struct pmb_measure *measure =
				pmb_measure_of(id, matches.items[m].first);
			const double value =
				row ? log(pmb_deviation_of(&matches.items[m], row, 0).shares[id])
				    : NAN;

			if (!isfinite(value))
				continue;
			pmb_sample_add(&own, measure->better * value);
			pmb_sample_add(&drifts,
				       pmb_drift_between(row, row,
							 pmb_metrics[measure->metric].figure, 0));
		}
		if (!own.count)
			continue;
		series->values[series->count] = own.mean;
		series->results[series->count++] = &rows->results[places[i]];
	}
	/* That is between two results, and this is of one. */
	series->least_drift = fmax(drifts.mean / M_SQRT2, LEAST_DRIFT);
	*series = rest_of(series, 0);
}

static struct fit fit_of(const struct series *series, size_t step, double change, double variance)
{
	return (struct fit){ step, change, variance, series->squares - change * change / variance };
}

static struct fit fit_line(const struct series *series)
{
	const double length = (double)series->count - 1;
	double spread = 0, products = 0;

	for (size_t i = 0; i < series->count; i++) {
		const double x = (double)i / length - 0.5;

		spread += x * x;
		products += x * (series->values[i] - series->mean);
	}
	return fit_of(series, 0, products / spread, 1 / spread);
}

/* Only the line and the steps that lose more than @least count. The best fit among them is taken.
 */
static struct fit fit_loss(const struct series *series, double least, double *best_squares)
{
	struct fit loss = fit_line(series);
	double before = series->values[0] - series->mean;

	*best_squares = loss.squares;
	if (loss.change >= -least)
		loss.squares = INFINITY;
	/* One lucky first result is no level to fall from. */
	for (size_t step = 2; step < series->count; step++) {
		const double variance = 1 / (double)step + 1 / (double)(series->count - step);
		struct fit fit;

		before += series->values[step - 1] - series->mean;
		fit = fit_of(series, step, -before * variance, variance);
		*best_squares = fmin(*best_squares, fit.squares);
		if (fit.change < -least && fit.squares < loss.squares)
			loss = fit;
	}
	return loss;
}

/* Whether the newest value is nearer to the level before the @loss than to the one after it. */
static bool has_recovered(const struct series *series, const struct fit *loss)
{
	const double count = (double)series->count;
	const double share_after = loss->step ? (count - (double)loss->step) / count : 0.5;

	return series->values[series->count - 1] >
	       series->mean + (0.5 - share_after) * loss->change;
}

/* Completes a @decline that has its measure. It is one of so many @tests. */
static bool judge(struct pmb_decline *decline, const struct series *series, double threshold,
		  size_t tests)
{
	const struct pmb_measure *measure = decline->measure;
	const double freedom = (double)series->count - 2;
	double best_squares, t;
	struct fit loss;

	if (freedom < 1)
		return false;
	threshold = fmax(threshold, measure->least_threshold);
	loss = fit_loss(series, fabs(log1p(fmax(-measure->better * threshold, -1))), &best_squares);
	if (isinf(loss.squares) || has_recovered(series, &loss))
		return false;
	t = pmb_student_t(1 - ERROR_RATE / (double)(tests * (series->count - 1)), freedom);
	decline->share = expm1(measure->better * loss.change);
	decline->drift = fmax(sqrt(fmax(loss.squares, 0) / freedom), series->least_drift);
	decline->clear = -loss.change > t * decline->drift * sqrt(loss.variance);
	decline->step = loss.step ? series->results[loss.step] : NULL;
	/* A doubt needs the loss to be the likeliest story, or to be the newest result's own. */
	return decline->clear || loss.squares <= best_squares || loss.step + 1 == series->count;
}

/* One fit cannot follow a gain and then a loss, so the latest results are also judged alone. */
static bool find(struct pmb_decline *decline, const struct series *series, double threshold,
		 size_t tests)
{
	const bool found = judge(decline, series, threshold, tests);

	for (size_t length = 4;
	     !decline->clear && length < PMB_MIN(series->count, (size_t)MOST_LATEST); length++) {
		const struct series rest = rest_of(series, series->count - length);
		struct pmb_decline later = *decline;

		if (judge(&later, &rest, threshold, tests * series->count) && later.clear)
			*decline = later;
	}
	return found || decline->clear;
}

struct pmb_declines pmb_declines_find(const struct pmb_rows *rows,
				      const struct pmb_matches *matches, double threshold)
{
	const size_t *places = pmb_results_by_date(rows);
	const size_t count = matches->count + (matches->shared > 1);
	struct series series = { pmb_arena_array(rows->arena, rows->result_count, sizeof(double)),
				 pmb_arena_array(rows->arena, rows->result_count, sizeof(void *)) };
	struct pmb_declines found = { 0 };

	for (int id = 0; places && series.values && series.results && id < PMB_MEASURES; id++) {
		/* The mean of them all is the last, and comes first. */
		for (size_t i = count; i--;) {
			struct pmb_decline decline = { .measure = pmb_measure_of(
							       id, matches->items->first) };
			struct pmb_matches some = *matches;

			if (i < matches->count) {
				some = (struct pmb_matches){
					&matches->items[matches->count - 1 - i], 1
				};
				decline.match = some.items;
				decline.measure = pmb_measure_of(id, some.items->first);
			}
			fill(&series, rows, places, some, id);
			if (find(&decline, &series, threshold, count))
				PMB_PUSH(rows->arena, found.items, found.count, decline);
		}
	}
	return found;
}
