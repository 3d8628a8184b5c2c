/*
 * A skewed distribution as a table. Neighbouring ranks whose odds are nearly the same make a band,
 * which has their exact share of the draws and divides it evenly. Walker's alias method then finds
 * a band with one look-up. A band's width is a power of two, so a shift finds the rank within it.
 * The cells lie in a random order, which makes any row of them a fair sample.
 */
#include "skew.h"

#include <math.h>

/* The most by which the odds within a band differ. It grows until the bands fit. */
#define LEAST_TOLERANCE 0.004
/* A band with less of the draws than this may be as wide as it likes. */
#define NEGLIGIBLE 1e-7
#define GOLDEN_SHARE 0.6180339887498949

#define ORDER_KEY UINT64_C(0x6a09e667f3bcc908)

struct bands {
	uint32_t firsts[PMB_ODDS_CELLS], widths[PMB_ODDS_CELLS];
	double shares[PMB_ODDS_CELLS];
	size_t count;
};

static void add_band(struct bands *bands, uint32_t first, uint32_t width, double share)
{
	bands->firsts[bands->count] = first;
	bands->widths[bands->count] = width;
	bands->shares[bands->count++] = share;
}

static uint32_t widest_within(uint32_t ranks)
{
	return UINT32_C(1) << (31 - __builtin_clz(ranks));
}

/* How likely the ranks in [from, to) are, in any unit. */
static double weight(const struct pmb_distribution *distribution, double count, double from,
		     double to)
{
	const double shape = distribution->shape;
	double scale;

	/* The sum of a wide band, which starts far out, is its integral. */
	if (distribution->kind == PMB_ZIPF) {
		const double stretch = log1p((to - from) / (from + 0.5));

		if (to - from == 1)
			return pow(to, -shape);
		if (shape == 1)
			return stretch;
		return pow(from + 0.5, 1 - shape) * expm1((1 - shape) * stretch) / (1 - shape);
	}
	if (distribution->kind == PMB_PARETO) {
		const double power = log1p(-shape) / log(shape);

		return pow(to / count, power) * -expm1(power * log1p((from - to) / to));
	}
	scale = shape / 100 * count * M_SQRT2;
	if (from + to < count)
		return erfc((count / 2 - to) / scale) - erfc((count / 2 - from) / scale);
	return erfc((from - count / 2) / scale) - erfc((to - count / 2) / scale);
}

/* The odds only rise or only fall, except at the middle rank, where a normal curve has its peak. */
static bool is_even(const struct pmb_distribution *distribution, double count, double from,
		    double to, double tolerance)
{
	const double middle = fmin(fmax(floor(count / 2), from), to - 1);
	const double first = weight(distribution, count, from, from + 1);
	const double second = weight(distribution, count, middle, middle + 1);
	const double last = weight(distribution, count, to - 1, to);

	return fmax(fmax(first, second), last) <= (1 + tolerance) * fmin(fmin(first, second), last);
}

/* False if there are too many. */
static bool divide(struct bands *bands, const struct pmb_distribution *distribution, double count,
		   double tolerance)
{
	const double whole = weight(distribution, count, 0, 1) +
			     (count > 1 ? weight(distribution, count, 1, count) : 0);
	double from = 0, width = 1;

	bands->count = 0;
	while (from < count) {
		if (bands->count == PMB_ODDS_CELLS)
			return false;
		width = fmin(2 * width, widest_within((uint32_t)(count - from)));
		while (width > 1 && !is_even(distribution, count, from, from + width, tolerance) &&
		       weight(distribution, count, from, from + width) > NEGLIGIBLE * whole)
			width /= 2;
		add_band(bands, (uint32_t)from, (uint32_t)width,
			 weight(distribution, count, from, from + width));
		from += width;
	}
	return true;
}

/* A zone that has no block gives its draws to the block where it would start. */
static void list_zones(struct bands *bands, const uint8_t zones[][2], uint64_t count)
{
	uint64_t from = 0;
	unsigned drawn = 0;

	bands->count = 0;
	for (size_t zone = 0; drawn < 100; drawn = zones[zone++][0]) {
		const uint64_t to = count * zones[zone][1] / 100, blocks = to - from;
		const double share = zones[zone][0] - drawn;

		if (!blocks)
			add_band(bands, PMB_MIN(from, count - 1), 1, share);
		while (from < to) {
			const uint32_t width = widest_within(to - from);

			add_band(bands, from, width, share * width / (double)blocks);
			from += width;
		}
	}
}

static void set_cell(struct pmb_odds *odds, const struct bands *bands, size_t own, size_t other)
{
	const struct pmb_shuffle order = pmb_shuffle_of(PMB_ODDS_CELLS, ORDER_KEY);
	const uint32_t whole = UINT32_C(1) << (32 - 2 * PMB_ODDS_SHIFT_BITS);
	const uint32_t part = (uint32_t)lround(fmax(bands->shares[own], 0) * whole);
	const size_t first = part ? own : other, second = part < whole ? other : own;
	const uint32_t shift = __builtin_clz(bands->widths[first]);
	const uint32_t more = (__builtin_clz(bands->widths[second]) - shift) & PMB_ODDS_SHIFT_MASK;

	for (size_t cell = pmb_shuffle_scramble(&order, own); cell < PMB_COUNT(odds->cuts);
	     cell += PMB_ODDS_CELLS) {
		odds->cuts[cell] =
			(part << PMB_ODDS_SHIFT_BITS | more) << PMB_ODDS_SHIFT_BITS | shift;
		odds->firsts[cell] = bands->firsts[first];
		odds->jumps[cell] = bands->firsts[second] - bands->firsts[first];
	}
}

/* Each band that is short of a cell's share fills its cell up from one that has more. */
static void fill_cells(struct pmb_odds *odds, struct bands *bands)
{
	uint16_t poor[PMB_ODDS_CELLS], rich[PMB_ODDS_CELLS];
	size_t poor_count = 0, rich_count = 0;
	double whole = 0;

	for (size_t i = 0; i < bands->count; i++)
		whole += bands->shares[i];
	while (bands->count < PMB_ODDS_CELLS)
		add_band(bands, 0, 1, 0);
	for (size_t i = 0; i < PMB_ODDS_CELLS; i++) {
		bands->shares[i] *= PMB_ODDS_CELLS / whole;
		if (bands->shares[i] < 1)
			poor[poor_count++] = i;
		else
			rich[rich_count++] = i;
	}
	while (poor_count && rich_count) {
		const size_t taker = poor[--poor_count], giver = rich[rich_count - 1];

		set_cell(odds, bands, taker, giver);
		bands->shares[giver] -= 1 - bands->shares[taker];
		if (bands->shares[giver] < 1)
			poor[poor_count++] = rich[--rich_count];
	}
	/* These have a whole cell's share, but for rounding. */
	for (size_t i = 0; i < poor_count; i++)
		set_cell(odds, bands, poor[i], poor[i]);
	for (size_t i = 0; i < rich_count; i++)
		set_cell(odds, bands, rich[i], rich[i]);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		const uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/*
 * Rank r goes to block r * step modulo the count, which is one-to-one if the two share no divisor.
 * With the step as a 64-bit fraction of the count, rounded up, two multiplications give just that.
 */
static void set_scatter(struct pmb_odds *odds, uint64_t step, uint64_t count)
{
	while (common_divisor(step, count) != 1)
		step++;
	odds->step = step % count;
	odds->scatter = (uint64_t)((((__uint128_t)odds->step << 64) + count - 1) / count);
	odds->narrow_scatter = ((uint64_t)odds->step << 32) / count;
}

void pmb_odds_make(struct pmb_odds *odds, const struct pmb_distribution *distribution,
		   uint64_t count)
{
	struct pmb_random random = { ORDER_KEY };
	struct bands bands;
	double tolerance = LEAST_TOLERANCE;

	if (distribution->kind == PMB_ZONED) {
		list_zones(&bands, distribution->zones, count);
		set_scatter(odds, 1, count);
	} else {
		while (!divide(&bands, distribution, (double)count, tolerance))
			tolerance *= 1.3;
		set_scatter(odds, (uint64_t)(GOLDEN_SHARE * (double)count), count);
	}
	fill_cells(odds, &bands);
	for (size_t i = 0; i < PMB_ODDS_ROW; i++)
		odds->factors[i] = (uint32_t)pmb_random_next(&random) | 1;
}
