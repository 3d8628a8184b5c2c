#include "pmbench/base.h"

#include <stdlib.h>
#include <time.h>

/* The two readings are each good to about 50 ns, so this gives the rate to 0.005%. */
#define CALIBRATION_NS (2 * PMB_MILLISECOND_NS)

struct reading {
	uint64_t ticks;
	uint64_t ns;
};

uint64_t pmb_clock_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return pmb_time_ns(now);
}

/* The tightest of several brackets, since an interrupt can fall inside any one of them. */
static struct reading read_both(void)
{
	uint64_t tightest = UINT64_MAX;
	struct reading best = { 0 };

	for (int i = 0; i < 32; i++) {
		uint64_t before = pmb_clock_stamp(true);
		uint64_t ns = pmb_clock_monotonic_ns();
		uint64_t width = pmb_clock_stamp(true) - before;

		if (width < tightest) {
			tightest = width;
			best = (struct reading){ before + width / 2, ns };
		}
	}
	return best;
}

static uint64_t calibrate(void)
{
	struct reading first = read_both(), last;

	do
		last = read_both();
	while (last.ns - first.ns < CALIBRATION_NS);
	return (uint64_t)(((__uint128_t)(last.ns - first.ns) << 32) / (last.ticks - first.ticks));
}

static int ascending(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static uint64_t measure_floor(const struct pmb_clock *clock)
{
	uint64_t gaps[255], last = pmb_clock_stamp(clock->tsc);

	for (size_t i = 0; i < PMB_COUNT(gaps); i++) {
		uint64_t now = pmb_clock_stamp(clock->tsc);

		gaps[i] = now - last;
		last = now;
	}
	qsort(gaps, PMB_COUNT(gaps), sizeof(*gaps), ascending);
	return pmb_clock_to_ns(clock, gaps[PMB_COUNT(gaps) / 2]);
}

void pmb_clock_init(struct pmb_clock *clock, bool invariant_tsc)
{
	clock->tsc = invariant_tsc;
	clock->ns_per_tick_q32 = invariant_tsc ? calibrate() : UINT64_C(1) << 32;
	clock->floor_ns = measure_floor(clock);
}

const char *pmb_clock_name(const struct pmb_clock *clock)
{
	return clock->tsc ? "rdtscp + lfence" : "clock_gettime";
}

uint64_t pmb_clock_to_ticks(const struct pmb_clock *clock, uint64_t ns)
{
	return (uint64_t)(((__uint128_t)ns << 32) / clock->ns_per_tick_q32);
}
