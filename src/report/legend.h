/* Numbers the distinct remarks about rows, so that each is spelt out once. */
#ifndef PMBENCH_REPORT_LEGEND_H
#define PMBENCH_REPORT_LEGEND_H

#include "pmbench/base.h"

/* Zero-initialise it. */
struct pmb_legend {
	const char **texts; /* in the order that they first came */
	size_t count;
	void *tree;
	struct pmb_arena arena;
};

/* The text's index. It keeps a copy. Without memory it fails its arena. */
size_t pmb_legend_index(struct pmb_legend *legend, const char *text);
void pmb_legend_free(struct pmb_legend *legend);

#endif
