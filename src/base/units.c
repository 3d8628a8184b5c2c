#include "pmbench/base.h"

#include <math.h>
#include <stdio.h>

struct unit {
	const char *name;
	double size;
};

/* Three significant digits. With @exact, a whole number of the unit drops its decimals. */
static struct pmb_text scale(double value, const struct unit *units, bool exact)
{
	const struct unit *unit = units;
	struct pmb_text out;
	int decimals;

	while (unit[1].name && fabs(value) >= unit[1].size * 0.9995)
		unit++;
	value /= unit->size;
	decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
	if ((exact || unit == units) && value == floor(value))
		decimals = 0;
	snprintf(out.text, sizeof(out.text), "%.*f%s", decimals, value, unit->name);
	return out;
}

struct pmb_text pmb_format_bytes(double bytes)
{
	static const struct unit units[] = {
		{ " B", 1 },	    { " KiB", 0x1p10 }, { " MiB", 0x1p20 }, { " GiB", 0x1p30 },
		{ " TiB", 0x1p40 }, { " PiB", 0x1p50 }, { " EiB", 0x1p60 }, { NULL, 0 },
	};

	return scale(bytes, units, true);
}

struct pmb_text pmb_format_ns(double ns)
{
	static const struct unit units[] = {
		{ " ns", 1 },	  { " us", 1e3 },  { " ms", 1e6 }, { " s", 1e9 },
		{ " min", 60e9 }, { " h", 36e11 }, { NULL, 0 },
	};

	return scale(ns, units, true);
}

struct pmb_text pmb_format_count(double count)
{
	static const struct unit units[] = {
		{ "", 1 }, { " k", 1e3 }, { " M", 1e6 }, { " G", 1e9 }, { " T", 1e12 }, { NULL, 0 },
	};

	return scale(count, units, false);
}
