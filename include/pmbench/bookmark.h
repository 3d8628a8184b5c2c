/* What a journal holds beside the result, so that an interrupted run can be taken up again. */
#ifndef PMBENCH_BOOKMARK_H
#define PMBENCH_BOOKMARK_H

#include "pmbench/io_mode.h"

/* A target as the run found it. The plan depends on that, and the run then changes it. */
struct pmb_found {
	const char *path;  /* absolute */
	const char *place; /* "xfs on pmem0 (fsdax, DAX)" */
	bool exists;
	uint64_t size_bytes, free_bytes;
	/* The size is the one that a step left instead. An append may end short of its plan. */
	bool left;
};

/* How far repeat=auto has come. */
struct pmb_rounds {
	/* How many each mode gets, as decided so far. Jobs with no mode get the most of these. */
	unsigned of_mode[PMB_IO_MODE_END];
	uint64_t spent_ns; /* of the budget; 0 if the run has none */
};

struct pmb_bookmark {
	const char *plan; /* a hash of the steps that are done; NULL if there is no bookmark */
	uint64_t steps_done;
	struct pmb_found *targets;
	size_t target_count;
	struct pmb_rounds rounds;
	uint64_t saved_ns;    /* when it was put in the journal, before the next step */
	uint64_t written_ns;  /* when the journal was last written, by the calendar */
	size_t journal_bytes; /* up to the end of the last step that is done */
};

#endif
