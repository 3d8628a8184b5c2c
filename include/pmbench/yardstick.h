/* What a known medium should give. docs/health.md has the figures and their sources. */
#ifndef PMBENCH_YARDSTICK_H
#define PMBENCH_YARDSTICK_H

#include "pmbench/result.h"

/* In bytes a second, or in ns. It is all 0 if there is none. */
struct pmb_yardstick {
	double low, high;
	bool loose; /* healthy memory can miss it by far, so it can pass a figure but fail none */
	struct pmb_text source;
};

/* For the plateau of this work. */
struct pmb_yardstick pmb_bandwidth_yardstick(const struct pmb_entry *entry,
					     enum pmb_direction direction);
/* For one thread's random reads of this size, with nothing else running. */
struct pmb_yardstick pmb_latency_yardstick(const struct pmb_entry *entry);
/* The share of its plateau that healthy memory keeps under the entry's threads. */
double pmb_share_when_crowded(const struct pmb_entry *entry, enum pmb_direction direction);
/* Half of what that many threads have moved on the slowest healthy machine, below its plateau. */
double pmb_least_from_threads(const struct pmb_entry *entry, enum pmb_direction direction);
/* Whether it may have any of these. */
bool pmb_entry_is_rated(const struct pmb_entry *entry);

#endif
