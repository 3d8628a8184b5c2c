#ifndef PMBENCH_DRIVER_GATHER_H
#define PMBENCH_DRIVER_GATHER_H

#include "pmbench/ranks.h"
#include "pmbench/result.h"

/*
 * Collective. Rank 0's @fresh becomes the merged entries and skips of all ranks, and the others'
 * are emptied. @head is the run's result so far.
 */
int pmb_gather(struct pmb_ranks *ranks, const struct pmb_result *head, struct pmb_result *fresh,
	       struct pmb_error *error);

#endif
