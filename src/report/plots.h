/* Chooses the charts for a section from what varies in it. */
#ifndef PMBENCH_REPORT_PLOTS_H
#define PMBENCH_REPORT_PLOTS_H

#include "chart.h"
#include "legend.h"
#include "rows.h"

/* The rows of one workload. */
struct pmb_row_section {
	const struct pmb_row *rows;
	size_t count;
	const char **keys; /* the swept options that differ between them */
	size_t key_count;
	bool overlaid; /* the page shows several files */
};

/* What the sections of a page share. Zero-initialise it, and free its legend. */
struct pmb_plots {
	struct pmb_legend names; /* so that a mode keeps its colour down the page */
	size_t panel_count;
};

/* Returns false if memory ran out. */
bool pmb_plots_write(struct pmb_plots *plots, const struct pmb_row_section *section, FILE *out);

/* A number that can go along the x axis. */
struct pmb_dimension {
	const char *key, *title;
	enum pmb_unit unit;
	double (*value)(const struct pmb_row *row);
	double typical; /* the plots of a single point take the one nearest to this */
};

struct pmb_placed_row {
	const struct pmb_row *row;
	const char *name, *facet; /* of its line, and of the lines that belong together */
	size_t line_order, facet_order;
	double x;
};

struct pmb_plot_layout {
	const struct pmb_dimension *dimension; /* NULL if no number varies */
	struct pmb_placed_row *rows;	       /* by facet, line and x */
	size_t count, line_count, name_count, most_lines_in_a_facet;
	struct pmb_arena arena;
};

/* Sorts rows into lines and facets. Failure shows in its arena, which the caller frees. */
void pmb_plot_layout_make(struct pmb_plot_layout *layout, const struct pmb_row_section *section);

#endif
