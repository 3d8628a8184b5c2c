#ifndef PMBENCH_RESULT_WARNINGS_H
#define PMBENCH_RESULT_WARNINGS_H

#include "pmbench/result.h"

/*
 * Adds a copy of a warning, unless the entry has one with that id, or the id is one
 * that pmb_entry_warnings works out from the numbers.
 */
void pmb_entry_warn(struct pmb_entry *entry, const struct pmb_warning *warning,
		    struct pmb_arena *arena);

#endif
