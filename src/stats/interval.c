#include "pmbench/stats.h"

#include <math.h>

/* Past this many degrees of freedom, a quantile changes by under 1%. */
#define MOST_FREEDOM 200

void pmb_sample_add(struct pmb_sample *sample, double value)
{
	double step = value - sample->mean;

	sample->mean += step / (double)++sample->count;
	sample->squares += step * (value - sample->mean);
}

double pmb_sample_variance(const struct pmb_sample *sample)
{
	return sample->count > 1 ? sample->squares / (double)(sample->count - 1) : NAN;
}

/* P(|T| < t) at angle = atan(t / sqrt(freedom)): for whole degrees it is a finite series. */
static double coverage(double angle, unsigned freedom)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double pmb_student_t(double confidence, double freedom)
{
	unsigned whole = (unsigned)fmax(1, fmin(freedom, MOST_FREEDOM));
	double low = 0, high = M_PI_2;

	for (int i = 0; i < 44; i++) {
		double middle = (low + high) / 2;

		if (coverage(middle, whole) < confidence)
			low = middle;
		else
			high = middle;
	}
	return sqrt(whole) * tan(high);
}

double pmb_sample_margin_at(const struct pmb_sample *sample, double confidence)
{
	if (sample->count < 2)
		return NAN;
	return pmb_student_t(confidence, (double)sample->count - 1) *
	       sqrt(pmb_sample_variance(sample) / (double)sample->count);
}

double pmb_sample_margin(const struct pmb_sample *sample)
{
	return pmb_sample_margin_at(sample, 0.95);
}

/* This is 6/(n+2) - 6/(n+4), so the looks at 4, 6, 8 and on for ever add up to 1. */
double pmb_look_share(size_t rounds)
{
	return 12.0 / (double)((rounds + 2) * (rounds + 4));
}

/* Welch's interval, and the drift added as an independent error whose size is taken as known. */
double pmb_samples_margin(const struct pmb_sample *a, const struct pmb_sample *b, double confidence,
			  double drift)
{
	double x = pmb_sample_variance(a) / (double)a->count,
	       y = pmb_sample_variance(b) / (double)b->count;
	double freedom = (x + y) * (x + y) /
			 (x * x / ((double)a->count - 1) + y * y / ((double)b->count - 1));

	if (a->count < 2 || b->count < 2)
		return NAN;
	return hypot(pmb_student_t(confidence, freedom) * sqrt(x + y),
		     pmb_student_t(confidence, MOST_FREEDOM) * drift);
}
