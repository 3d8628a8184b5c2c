#include "skew.h"

#include <math.h>

/* The area under x^-theta from 1 to @x, written so that it stays exact as theta nears 1. */
static double area(double x, double theta)
{
	return theta == 1 ? log(x) : expm1((1 - theta) * log(x)) / (1 - theta);
}

static double area_inverse(double y, double theta)
{
	return exp(theta == 1 ? y : log1p(fmax(y * (1 - theta), -1)) / (1 - theta));
}

struct pmb_skew pmb_skew_of(const struct pmb_distribution *distribution, uint64_t count)
{
	double shape = distribution->shape;

	if (distribution->kind == PMB_ZIPF)
		return (struct pmb_skew){ count, area(1.5, shape) - 1,
					  area((double)count + 0.5, shape) };
	/* A share h of the slots gets a share 1 - h of the draws. */
	return (struct pmb_skew){ count, distribution->kind == PMB_PARETO
						 ? log(shape) / log1p(-shape)
						 : 0 };
}

/*
 * Rejection-inversion (Hormann and Derflinger, 1996): draw from the continuous curve, and keep the
 * part of each rank's strip whose area is that rank's weight. It needs no sum over the ranks.
 */
static double draw_zipf(const struct pmb_skew *skew, double theta, struct pmb_random *random)
{
	for (;;) {
		double y = skew->low + pmb_random_unit(random) * (skew->high - skew->low);
		double x = area_inverse(y, theta),
		       rank = fmin(fmax(round(x), 1), (double)skew->count);

		if (x >= rank || y >= area(rank + 0.5, theta) - pow(rank, -theta))
			return rank - 1;
	}
}

static double draw_normal(const struct pmb_skew *skew, double percent, struct pmb_random *random)
{
	for (;;) {
		double radius = sqrt(-2 * log1p(-pmb_random_unit(random)));
		double share =
			0.5 + percent / 100 * radius * cos(2 * M_PI * pmb_random_unit(random));

		if (share >= 0 && share < 1)
			return share * (double)skew->count;
	}
}

uint64_t pmb_skew_rank(const struct pmb_skew *skew, const struct pmb_distribution *distribution,
		       struct pmb_random *random)
{
	double rank;

	if (distribution->kind == PMB_ZIPF)
		rank = draw_zipf(skew, distribution->shape, random);
	else if (distribution->kind == PMB_PARETO)
		rank = pow(pmb_random_unit(random), skew->low) * (double)skew->count;
	else
		rank = draw_normal(skew, distribution->shape, random);
	return PMB_MIN((uint64_t)rank, skew->count - 1);
}
