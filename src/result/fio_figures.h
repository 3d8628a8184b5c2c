/* The figures that fio's formats have, as they follow from an entry. */
#ifndef PMBENCH_RESULT_FIO_FIGURES_H
#define PMBENCH_RESULT_FIO_FIGURES_H

#include "pmbench/result.h"

/* Of a rate over the slices of the series. All zero if there are none. */
struct pmb_spread {
	double least, most, mean, deviation;
	uint64_t samples;
};

/* In KiB/s, or in IOPS. */
struct pmb_spread pmb_entry_spread(const struct pmb_entry *entry, enum pmb_direction direction,
				   bool bandwidth);
/* The percentage of the latencies that lie in [from_ns, to_ns). */
double pmb_entry_share_between(const struct pmb_entry *entry, uint64_t from_ns, uint64_t to_ns);
/* The percentage of the operations at a level of depth, or NAN if an older result lacks that. */
double pmb_entry_depth_share(const struct pmb_entry *entry, size_t level);
/* The highest percentile that it saves, below the maximum. */
double pmb_entry_top_percent(const struct pmb_entry *entry);

/* The bandwidth of the reporting group that an entry is in. All zero is none. */
struct pmb_group_rates {
	const struct pmb_entry *end;
	double bandwidth[PMB_DIRECTIONS];
};

/* Call it for each of the result's entries, in order. */
void pmb_group_rates_follow(struct pmb_group_rates *group, const struct pmb_result *result,
			    const struct pmb_entry *entry);

/* At least 1, unless @ns is 0. */
uint64_t pmb_whole_ms(uint64_t ns);
/* 0 if there is no @whole. */
double pmb_percent_of(double part, double whole);

/* fio's coarse latencies end at these, in ns, in us and in ms. Only the last has all of them. */
#define PMB_COARSE_EDGES 11U
extern const unsigned pmb_coarse_edges[PMB_COARSE_EDGES];
extern const char *const pmb_depth_names[PMB_DEPTH_LEVELS];

#endif
