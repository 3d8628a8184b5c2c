/* What the three forms of a document share. */
#ifndef PMBENCH_RENDER_FORMS_H
#define PMBENCH_RENDER_FORMS_H

#include "pmbench/render.h"

#define PMB_MAX_TICKS 12
/* Of a terminal's sentences and charts. */
#define PMB_TEXT_COLUMNS 80

void pmb_html_draw(struct pmb_document *document, const struct pmb_block *block);
void pmb_table_draw(struct pmb_document *document, const struct pmb_table *table);
void pmb_chart_draw_svg(FILE *out, const struct pmb_chart *chart);
/* Returns the lines. */
size_t pmb_chart_draw_letters(FILE *out, const struct pmb_chart *chart);
/* NAN if any part of it cannot be shown. */
double pmb_chart_bar_length(const struct pmb_chart *chart, size_t bar);
double pmb_chart_bar_margin(const struct pmb_chart *chart, size_t bar);

/* chart_axis.c */

/* An axis with its ends and its ticks chosen. */
struct pmb_scale {
	struct pmb_axis axis;
	double low, high;
	double ticks[PMB_MAX_TICKS];
	size_t tick_count;
};

bool pmb_axis_shows(const struct pmb_axis *axis, double value);
struct pmb_scale pmb_axis_scale(const struct pmb_axis *axis);
/* From 0 to 1; a value beyond an end stays at that end. */
double pmb_scale_place(const struct pmb_scale *scale, double value);

/* escape.c */

/* With an ellipsis in place of the middle of a text over @characters long. */
void pmb_put_short_xml(FILE *out, const char *text, size_t characters);
/* Keeps the ends of its lines. */
void pmb_put_xml_lines(FILE *out, const char *text);
/* Within a line, or at the start of a list's item. */
void pmb_put_markdown(FILE *out, const char *text);
void pmb_put_markdown_item(FILE *out, const char *text);
/* Lines of ASCII, each after @indent blanks. */
void pmb_put_code(FILE *out, int indent, const char *text);
/* Returns the width. A byte that a terminal would not show becomes \xNN. @out may be NULL. */
size_t pmb_put_visibly(FILE *out, const char *text);
void pmb_put_csv(FILE *out, const char *text);

#endif
