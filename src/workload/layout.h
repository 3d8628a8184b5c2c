#ifndef PMBENCH_WORKLOAD_LAYOUT_H
#define PMBENCH_WORKLOAD_LAYOUT_H

#include "pmbench/workload.h"

/* Operation number @index of the task whose first block starts at @start. False past the last. */
bool pmb_layout_op(const struct pmb_layout *layout, uint64_t start, uint64_t index,
		   enum pmb_direction direction, struct pmb_op *op);

#endif
