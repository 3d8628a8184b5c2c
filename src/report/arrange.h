/* How a section's rows are plotted: what goes along the x axis, and which rows form a line. */
#ifndef PMBENCH_REPORT_ARRANGE_H
#define PMBENCH_REPORT_ARRANGE_H

#include "page.h"

#define PMB_MOST_FACET_KEYS 8

struct pmb_dimension {
	const char *key, *title;
	enum pmb_unit unit;
	double (*value)(const struct pmb_row *row);
	double typical;	  /* the plots of a single point take the one nearest to this */
	bool joins_files; /* as for runs on different numbers of ranks */
};

struct pmb_arrangement {
	struct pmb_group section;
	const struct pmb_text_set *keys;       /* the swept options that vary in it */
	const struct pmb_dimension *dimension; /* NULL if no number varies */
	/* Lines that differ in these go to different plots. It ends with NULL. */
	const char *facet_keys[PMB_MOST_FACET_KEYS + 1];
	size_t facet_key_count;
	struct pmb_arena *arena;
};

/* Takes its first two members and its arena, and chooses the rest. */
void pmb_arrange(struct pmb_arrangement *arranged);
struct pmb_groups pmb_arranged_facets(const struct pmb_arrangement *arranged);
/* Each is in order of x. Without a dimension, each row is a line. */
struct pmb_groups pmb_arranged_lines(const struct pmb_arrangement *arranged, struct pmb_group rows);
/* -1 is on no axis, and unlike NAN it sorts. */
double pmb_arranged_x(const struct pmb_arrangement *arranged, const struct pmb_row *row);

#endif
