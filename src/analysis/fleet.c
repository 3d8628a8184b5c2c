/* The medians of three or more results, and how far a row may be from them. */
#include "pmbench/changes.h"

#include <math.h>
#include <stdlib.h>

/* The median absolute deviation of a normal distribution, in standard deviations. */
#define MAD_OF_NORMAL 0.6745
/* The share of comparisons of like machines that may raise an alarm. */
#define FALSE_ALARMS 0.01

/* Of two results, nothing says which is the odd one. */
#define LEAST_RESULTS 3

/* How many results' worth of weight the usual drift has. */
#define USUAL_FREEDOM 8

static int by_value(const void *a, const void *b)
{
	return PMB_ORDER(*(const double *)a, *(const double *)b);
}

static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* @values has room for a figure of each result. */
static void find_median(const struct pmb_rows *rows, struct pmb_match *match,
			enum pmb_measure_id id, double *values)
{
	const double confidence = 1 - FALSE_ALARMS / (double)(PMB_MEASURES * rows->all.count);
	const struct pmb_measure *measure = pmb_measure_of(id, match->first);
	const double drift = measure->drift;
	double median, deviation, freedom;
	size_t count = 0;

	for (size_t i = 0; i < rows->result_count; i++) {
		const struct pmb_row *row = match->rows[i];
		double value;

		if (!row || pmb_entry_doubt(row->entry))
			continue;
		value = pmb_metric_value(measure->metric, row);
		if (value > 0)
			values[count++] = log(value);
	}
	match->medians[id] = NAN;
	if (count < LEAST_RESULTS || !match->usual)
		return;
	median = median_of(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - median);
	deviation = median_of(values, count) / MAD_OF_NORMAL;
	match->medians[id] = exp(median);
	/*
	 * A median deviation is as uncertain as a standard one from half as many values. A few
	 * results say little about it, so it is pooled with the drift that runs usually have.
	 */
	freedom = (double)count / 2 + USUAL_FREEDOM;
	deviation =
		sqrt(((double)count / 2 * deviation * deviation + USUAL_FREEDOM * drift * drift) /
		     freedom);
	match->margins[id] = fmax(pmb_student_t(confidence, INFINITY) * drift,
				  pmb_student_t(confidence, freedom) * deviation);
	if (id == PMB_MEASURE_RATE)
		match->margins[id] = fmin(match->margins[id], log(PMB_BEYOND_NOISE));
}

static bool is_whole(const struct pmb_row *row)
{
	return !row->entry->partial;
}

struct pmb_matches pmb_medians_of(const struct pmb_rows *rows)
{
	double *values = pmb_arena_array(rows->arena, rows->result_count, sizeof(*values));
	struct pmb_matches matches = pmb_rows_match(rows, is_whole);

	for (size_t i = 0; values && i < matches.count; i++) {
		struct pmb_match *match = &matches.items[i];

		match->usual = 2 * match->count > rows->result_count;
		matches.shared += match->usual && match->count >= LEAST_RESULTS;
		for (int id = 0; id < PMB_MEASURES; id++)
			find_median(rows, match, id, values);
	}
	return matches;
}

struct pmb_deviation pmb_deviation_of(const struct pmb_match *match, const struct pmb_row *row,
				      double threshold)
{
	struct pmb_deviation found = { { NAN, NAN }, .doubt = pmb_entry_doubt(row->entry) };

	if (!found.doubt && isnan(match->medians[PMB_MEASURE_RATE]))
		found.doubt = PMB_DOUBT_TOO_FEW;
	if (found.doubt)
		return found;
	for (int id = 0; id < PMB_MEASURES; id++) {
		const double share =
			pmb_metric_value(pmb_measure_of(id, row)->metric, row) / match->medians[id];
		/* A much faster server is odd too: it may not be making its writes durable. */
		const double distance = id == PMB_MEASURE_RATE ? fabs(log(share)) : log(share);

		found.shares[id] = share;
		found.odd[id] = distance > match->margins[id] && fabs(share - 1) > threshold;
	}
	if (!isnan(match->medians[PMB_MEASURE_TAIL]) && isnan(found.shares[PMB_MEASURE_TAIL]))
		found.doubt = PMB_DOUBT_ALONE_UNTIMED;
	return found;
}
