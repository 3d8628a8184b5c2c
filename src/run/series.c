#include "series.h"

static void coarsen(struct pmb_series *series)
{
	for (size_t i = 1; i < PMB_MAX_SERIES; i++) {
		struct pmb_tally slice = series->slices[i];

		series->slices[i] = (struct pmb_tally){ 0 };
		pmb_tally_add(&series->slices[i / 2], &slice);
	}
	series->doublings++;
}

static size_t slice_at(struct pmb_series *series, uint64_t ns)
{
	while (ns / PMB_SECOND_NS >> series->doublings >= PMB_MAX_SERIES)
		coarsen(series);
	return ns / PMB_SECOND_NS >> series->doublings;
}

void pmb_series_add(struct pmb_series *series, uint64_t ns, const struct pmb_tally *tally)
{
	pmb_tally_add(&series->slices[slice_at(series, ns)], tally);
}

void pmb_series_merge(struct pmb_series *into, const struct pmb_series *from)
{
	while (into->doublings < from->doublings)
		coarsen(into);
	for (size_t i = 0; i < PMB_MAX_SERIES; i++)
		pmb_tally_add(&into->slices[i >> (into->doublings - from->doublings)],
			      &from->slices[i]);
}

size_t pmb_series_slice(struct pmb_series *series, uint64_t window_ns,
			struct pmb_figures slices[PMB_MAX_SERIES])
{
	size_t last = slice_at(series, window_ns);
	uint64_t slice_ns = PMB_SECOND_NS << series->doublings;
	/* A sliver at the end would show a rate that means nothing. */
	size_t count = last + (!last || window_ns % slice_ns >= slice_ns / 2);

	for (size_t i = 0; i < count; i++)
		slices[i] = (struct pmb_figures){
			.runtime_ns = i + 1 < count ? slice_ns : window_ns - i * slice_ns
		};
	for (size_t i = 0; i < PMB_MAX_SERIES; i++) {
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			slices[PMB_MIN(i, count - 1)].ops[d] += series->slices[i].ops[d];
			slices[PMB_MIN(i, count - 1)].bytes[d] += series->slices[i].bytes[d];
		}
	}
	return count;
}
