/* One thread's throughput over time, in bounded memory. */
#ifndef PMBENCH_RUN_SERIES_H
#define PMBENCH_RUN_SERIES_H

#include "pmbench/thread.h"

/* Books work that ended @ns into the timed window. */
void pmb_series_add(struct pmb_series *series, uint64_t ns, const struct pmb_tally *tally);
/* Cuts the times of @window into slices, of which the last may be longer or shorter. */
size_t pmb_series_slice(struct pmb_series *series, const struct pmb_figures *window,
			struct pmb_figures slices[PMB_MAX_SERIES]);

#endif
