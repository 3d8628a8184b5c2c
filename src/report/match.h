/* Pairs the rows of two results, and says how their set-ups differ. */
#ifndef PMBENCH_REPORT_MATCH_H
#define PMBENCH_REPORT_MATCH_H

#include "rows.h"

/* One of the two rows is NULL if the other has no match. */
struct pmb_pair {
	const char *title; /* "fsdax bs=4k numjobs=2, read" */
	const struct pmb_row *before, *after;
	size_t order;
};

struct pmb_matching {
	struct pmb_rows rows[2];
	struct pmb_pair *pairs;
	size_t count;
	struct pmb_text_set differences; /* "kernel: 6.1 -> 6.6" */
	struct pmb_arena arena;
};

/* Fills a zeroed matching from the old result and the new. Free it even after a failure. */
int pmb_matching_make(struct pmb_matching *matching, const struct pmb_result results[2],
		      struct pmb_error *error);
void pmb_matching_free(struct pmb_matching *matching);

#endif
