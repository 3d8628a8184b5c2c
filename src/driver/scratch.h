/* The directories that hold a run's scratch files, and nobody else's. */
#ifndef PMBENCH_DRIVER_SCRATCH_H
#define PMBENCH_DRIVER_SCRATCH_H

#include "pmbench/ranks.h"

struct pmb_scratch;

/*
 * Collective. Makes the directories, and puts their names into the plan's paths. It also deletes
 * those that killed runs have left beside them. Delete @list even after a failure.
 */
int pmb_scratch_make(struct pmb_scratch **list, struct pmb_plan *plan, struct pmb_ranks *ranks,
		     struct pmb_error *error);
int pmb_scratch_delete(struct pmb_scratch *list, struct pmb_error *error);

#endif
