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

/* A sliver at the end would show a rate that means nothing, so it joins the slice before. */
static size_t count_slices(uint64_t ns, uint64_t slice_ns)
{
	return ns / slice_ns + (ns < slice_ns || ns % slice_ns >= slice_ns / 2);
}

size_t pmb_series_slice(struct pmb_series *series, const struct pmb_figures *window,
			struct pmb_figures slices[PMB_MAX_SERIES])
{
	uint64_t slice_ns;
	size_t count;

	slice_at(series, window->runtime_ns);
	slice_ns = PMB_SECOND_NS << series->doublings;
	count = count_slices(window->runtime_ns, slice_ns);
	for (size_t i = 0; i < count; i++)
		slices[i] = (struct pmb_figures){
			.runtime_ns = i + 1 < count ? slice_ns : window->runtime_ns - i * slice_ns
		};
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		uint64_t end_ns = pmb_figures_ns(window, d);
		size_t last = PMB_MIN((PMB_MAX(end_ns, 1U) - 1) / slice_ns, count - 1);

		for (size_t i = last; i < count; i++)
			slices[i].idle_ns[d] =
				slices[i].runtime_ns - (i == last ? end_ns - i * slice_ns : 0);
		for (size_t i = 0; i < PMB_MAX_SERIES; i++) {
			slices[PMB_MIN(i, last)].ops[d] += series->slices[i].ops[d];
			slices[PMB_MIN(i, last)].bytes[d] += series->slices[i].bytes[d];
		}
	}
	return count;
}
