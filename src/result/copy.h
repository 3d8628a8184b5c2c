#ifndef PMBENCH_RESULT_COPY_H
#define PMBENCH_RESULT_COPY_H

#include "pmbench/result.h"

/* Copies an entry and all that it points to into @owner's arena, which shows any failure. */
void pmb_entry_copy(struct pmb_entry *copy, const struct pmb_entry *entry,
		    struct pmb_result *owner);

#endif
