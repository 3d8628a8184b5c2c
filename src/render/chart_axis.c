/* Chooses the ends and the ticks of an axis. */
#include "forms.h"

#include <math.h>

/* No measurement is outside these, and within them no step overflows or vanishes. */
#define TINY 1e-9
#define VAST 1e24

static const double digits[] = { 1, 2, 5 };

bool pmb_axis_shows(const struct pmb_axis *axis, double value)
{
	return value >= (axis->log ? TINY : 0) &&
	       value < (axis->unit == PMB_UNIT_PERCENTILE ? 100 : VAST);
}

void pmb_axis_cover(struct pmb_axis *axis, double value, double margin)
{
	if (!pmb_axis_shows(axis, value) || value < TINY)
		return;
	if (axis->least <= 0 || value < axis->least)
		axis->least = value;
	/* A long whisker is cut, or it would flatten the rest. */
	axis->most = fmax(axis->most, value + fmin(fmax(margin, 0), 0.15 * value));
}

struct pmb_text pmb_unit_text(enum pmb_unit unit, double value)
{
	switch (unit) {
	case PMB_UNIT_COUNT:
		return pmb_format_count(value);
	case PMB_UNIT_BYTES:
		return pmb_format_bytes(value);
	case PMB_UNIT_NS:
		return pmb_format_ns(value);
	case PMB_UNIT_BANDWIDTH:
		return pmb_format_text("%s/s", pmb_format_bytes(value).text);
	case PMB_UNIT_SECONDS:
		return pmb_format_text("%.*g s", value < 999 ? 3 : 6, value);
	case PMB_UNIT_SHARE:
		return pmb_format_text("%.*g%%", value < 9 ? 3 : 5, 100 * value);
	case PMB_UNIT_PERCENTILE:
		return pmb_format_text("p%g", value);
	default:
		return pmb_format_text("%.0f", value);
	}
}

static void add_tick(struct pmb_scale *scale, double value)
{
	if (scale->tick_count < PMB_MAX_TICKS && value >= scale->low * (1 - TINY) &&
	    value <= scale->high * (1 + TINY))
		scale->ticks[scale->tick_count++] = value;
}

static bool is_binary(enum pmb_unit unit)
{
	return unit == PMB_UNIT_BYTES || unit == PMB_UNIT_BANDWIDTH;
}

/* The nearest of 1, 2, 5, 10, 20 and so on, at or above the value. */
static double round_up(double value)
{
	const double decade = pow(10, floor(log10(value)));

	for (size_t i = 0; i < PMB_COUNT(digits); i++)
		if (digits[i] >= value / decade)
			return decade * digits[i];
	return decade * 10;
}

static double round_down(double value)
{
	const double decade = pow(10, floor(log10(value)));

	for (size_t i = PMB_COUNT(digits); i--;)
		if (digits[i] <= value / decade)
			return decade * digits[i];
	return decade;
}

static void scale_linear(struct pmb_scale *scale)
{
	double unit = is_binary(scale->axis.unit) ? exp2(10 * floor(log2(scale->high) / 10)) : 1;
	double step = unit * round_up(scale->high / unit / 5);

	if (scale->axis.unit == PMB_UNIT_WHOLE)
		step = fmax(step, 1);
	scale->low = 0;
	scale->high = step * ceil(scale->high / step);
	for (int i = 0; i < PMB_MAX_TICKS; i++)
		add_tick(scale, i * step);
}

static void scale_doublings(struct pmb_scale *scale)
{
	double first = floor(log2(scale->low)), last = fmax(ceil(log2(scale->high)), first + 1);
	double step = ceil((last - first) / 6);

	scale->low = exp2(first);
	scale->high = exp2(last);
	for (int i = 0; i < PMB_MAX_TICKS; i++)
		add_tick(scale, exp2(first + i * step));
}

static void scale_decades(struct pmb_scale *scale)
{
	double first, decades;

	scale->low = round_down(scale->low);
	scale->high = round_up(fmax(scale->high, 1.5 * scale->low));
	first = floor(log10(scale->low));
	decades = log10(scale->high / scale->low);
	for (int i = 0; i < PMB_MAX_TICKS; i++) {
		double decade = pow(10, first + i * ceil(decades / 7));

		add_tick(scale, decade);
		if (decades < 2.8) {
			add_tick(scale, 2 * decade);
			add_tick(scale, 5 * decade);
		}
	}
}

static void scale_nines(struct pmb_scale *scale)
{
	scale->low = fmin(scale->low, 50);
	scale->high = fmax(scale->high, 99.99);
	add_tick(scale, 50);
	for (int i = 0; i < 6; i++)
		add_tick(scale, 100 - pow(10, 1 - i));
}

struct pmb_scale pmb_axis_scale(const struct pmb_axis *axis)
{
	struct pmb_scale scale = {
		.axis = *axis,
		.low = axis->least > 0 ? axis->least : 1,
		.high = axis->most > 0 ? axis->most : 1,
	};

	if (axis->unit == PMB_UNIT_PERCENTILE)
		scale_nines(&scale);
	else if (!axis->log)
		scale_linear(&scale);
	else if (is_binary(axis->unit) || axis->unit == PMB_UNIT_WHOLE)
		scale_doublings(&scale);
	else
		scale_decades(&scale);
	return scale;
}

static double stretch(const struct pmb_axis *axis, double value)
{
	if (axis->unit == PMB_UNIT_PERCENTILE)
		return -log(100 - value);
	return axis->log ? log(value) : value;
}

double pmb_scale_place(const struct pmb_scale *scale, double value)
{
	double low = stretch(&scale->axis, scale->low), high = stretch(&scale->axis, scale->high);

	value = fmin(fmax(value, scale->low), scale->high);
	return (stretch(&scale->axis, value) - low) / (high - low);
}
