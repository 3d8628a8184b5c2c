/*
 * Draws a document as text for a terminal, as GitHub's Markdown, or as one HTML page that needs no
 * other file, no network and no script. It knows no benchmark. Every text that it is given stays
 * text in every form, so callers escape nothing.
 */
#ifndef PMBENCH_RENDER_H
#define PMBENCH_RENDER_H

#include "pmbench/text.h"

/* Tables */

enum pmb_cell_kind {
	PMB_CELL_WORDS,
	PMB_CELL_NUMBER,
	PMB_CELL_ANSWER, /* words that must catch the eye */
	PMB_CELL_ASIDE,	 /* words that become a footnote where a terminal has no room for them */
	PMB_CELL_NOTE,	 /* a footnote, whose title is a word that can stand for it */
	PMB_CELL_ALARM,	 /* a footnote that must catch the eye */
};

struct pmb_cells;

/* It copies both texts. @text may be NULL. */
void pmb_cells_add(struct pmb_cells *line, enum pmb_cell_kind kind, const char *title,
		   const char *text);

/*
 * Lines are made whenever they are needed, so that none has to be kept. Each has the same cells,
 * but for its footnotes. Line 0 also gives the titles, even if @count is 0.
 */
struct pmb_table {
	void (*fill)(struct pmb_cells *line, const void *subject, size_t index);
	const void *subject;
	size_t count;
};

/* As RFC 4180 has it. It fails @arena if memory runs out. */
void pmb_table_write_csv(const struct pmb_table *table, struct pmb_arena *arena, FILE *out);

/* Charts */

/* Each has its own colour and its own shape, so that neither alone has to tell lines apart. */
#define PMB_STYLES 8

enum pmb_unit {
	PMB_UNIT_COUNT,
	PMB_UNIT_WHOLE, /* a count that has no fractions, such as threads */
	PMB_UNIT_BYTES,
	PMB_UNIT_BANDWIDTH,
	PMB_UNIT_NS,
	PMB_UNIT_SECONDS,
	PMB_UNIT_SHARE,	     /* 1 is 100% */
	PMB_UNIT_PERCENTILE, /* each further nine takes the same room */
};

struct pmb_text pmb_unit_text(enum pmb_unit unit, double value);

struct pmb_axis {
	const char *title;
	enum pmb_unit unit;
	bool log; /* otherwise it starts at zero */
	/* It covers these as well as the data, so that charts can share a scale. 0 is unset. */
	double least, most;
	struct {
		const char *label; /* NULL for none */
		double value;
	} marks[3]; /* dashed lines across a plot of lines, from its x axis */
};

/* Widens it to a value and its whisker, if that is a value that it can show. */
void pmb_axis_cover(struct pmb_axis *axis, double value, double margin);

struct pmb_chart_point {
	double x, y;
	double margin;	    /* half the width of y's interval; 0 or NAN for none */
	const char *label;  /* names a bar or a column; on a line it is optional */
	const char *remark; /* follows the value on hover, or is NULL */
};

struct pmb_chart_series {
	const char *name; /* NULL keeps it out of the key */
	size_t style;
	struct pmb_chart_point *points;
	size_t count;
	bool reference; /* its one point also gets a dashed line across the plot */
	char letter;	/* stands for its part of a bar where there are no colours */
};

/* It leaves out the points that an axis cannot show. Only bars have a form other than HTML. */
struct pmb_chart {
	enum {
		PMB_CHART_LINES,
		PMB_CHART_BARS, /* one for each point, with the series stacked */
		PMB_CHART_HEAT, /* a row of cells for each series */
	} kind;
	const char *title;
	struct pmb_axis x, y;
	struct pmb_chart_series *series;
	size_t count;
	struct pmb_band {
		const char *label;
		double low, high;
	} band; /* a range of y behind a plot of lines, unless it is 0 */
};

/* These two build a chart in @arena. A point goes to the last series. */
void pmb_chart_add_series(struct pmb_chart *chart, struct pmb_chart_series series,
			  struct pmb_arena *arena);
void pmb_chart_add_point(struct pmb_chart *chart, struct pmb_chart_point point,
			 struct pmb_arena *arena);

/* Documents */

enum pmb_markup {
	PMB_AS_TEXT,
	PMB_AS_MARKDOWN,
	PMB_AS_HTML,
};

enum pmb_block_kind {
	PMB_NO_BLOCK,
	PMB_TITLE, /* an HTML page starts with it */
	PMB_HEADING,
	PMB_SUBHEADING,
	PMB_SENTENCES,
	PMB_ITEM, /* neighbours with one name make a list */
	PMB_FACT, /* likewise, but its label is a term that its text defines */
	PMB_CODE, /* shell commands, whose lines are never broken */
	PMB_TABLE,
	PMB_CHART,
	PMB_FOOTNOTES, /* of the tables so far; a page has them under each table instead */
	/* Each of these three holds the blocks up to its PMB_END. */
	PMB_COLUMNS,
	PMB_GALLERY,
	PMB_PANEL,
	PMB_END,
};

enum pmb_tone {
	PMB_TONE_PLAIN,
	PMB_TONE_MINOR,
	PMB_TONE_ALARM,
};

struct pmb_block {
	enum pmb_block_kind kind;
	const char *text;
	/* It follows a heading as its answer, and leads in to any other text. It may be NULL. */
	const char *label;
	const char *name; /* by which a page's reader can find it, or NULL */
	enum pmb_tone tone;
	const struct pmb_table *table;
	const struct pmb_chart *chart;
};

/* Set the first three and zero the rest. @arena fails if memory runs out. */
struct pmb_document {
	enum pmb_markup form;
	FILE *out;
	struct pmb_arena *arena;
	struct pmb_block previous;
	struct pmb_text_set footnotes;
	bool drops_asides, dropped_asides; /* that have no room, where they would be footnotes */
	size_t lines;			   /* of text so far, other than code */
	bool begun;
};

/* A block is drawn at once, so only its name has to outlast the call. */
void pmb_document_add(struct pmb_document *document, const struct pmb_block *block);
#define PMB_ADD(document, ...) pmb_document_add(document, &(struct pmb_block){ __VA_ARGS__ })
/* One block like @model for each of the texts. */
void pmb_document_add_each(struct pmb_document *document, const struct pmb_text_set *texts,
			   struct pmb_block model);
void pmb_document_end(struct pmb_document *document);
/* How many lines of text a PMB_ITEM with no label takes. */
size_t pmb_item_lines(const char *text);

/* Escaping, for formats that are no document */

/* Writes @before and @after as markup, and @text, which may be NULL, as XML's text or attribute. */
void pmb_put_xml(FILE *out, const char *before, const char *text, const char *after);
/* In double quotes, with a backslash before a quote, a backslash or a newline's "n". */
void pmb_put_quoted(FILE *out, const char *text);

#endif
