/* The one table writer. A terminal's table keeps to its width, unless its cells are too long. */
#include "forms.h"

#include <stdlib.h>

#define WIDTH 100

struct cell {
	const char *title, *text;
	enum pmb_cell_kind kind;
	size_t number; /* of a footnote */
};

struct cells {
	struct cell *items;
	size_t count;
};

struct pmb_cells {
	struct cells columns, notes;
	size_t asides, most_asides;
	struct pmb_document *document;
	struct pmb_arena arena;
};

struct sheet {
	struct pmb_document *document;
	const struct pmb_table *table;
	size_t most_asides;
	bool has_notes;
	size_t *widths, column_count, gap; /* the last column is for the footnotes' numbers */
};

void pmb_cells_add(struct pmb_cells *line, enum pmb_cell_kind kind, const char *title,
		   const char *text)
{
	struct cells *cells = &line->columns;
	struct pmb_arena *arena = &line->arena;
	struct cell cell = { pmb_arena_copy(arena, title), pmb_arena_copy(arena, text ? text : ""),
			     kind };

	if (kind == PMB_CELL_ASIDE && line->asides++ >= line->most_asides) {
		line->document->dropped_asides = line->document->drops_asides;
		if (line->document->drops_asides)
			return;
		cell.kind = PMB_CELL_NOTE;
		cell.text = pmb_arena_printf(arena, "%s: %s", title, cell.text);
	}
	if (cell.kind >= PMB_CELL_NOTE)
		cells = &line->notes;
	PMB_PUSH(arena, cells->items, cells->count, cell);
}

static int by_number(const void *a, const void *b)
{
	return (int)(((const struct cell *)a)->number - ((const struct cell *)b)->number);
}

/* False if memory ran out. Free the line's arena either way. */
static bool make_line(const struct sheet *sheet, size_t index, struct pmb_cells *line)
{
	struct pmb_document *document = sheet->document;
	char marks[256] = "";

	*line = (struct pmb_cells){ .most_asides = sheet->most_asides, document };
	sheet->table->fill(line, sheet->table->subject, index);
	for (size_t i = 0; i < line->notes.count; i++)
		line->notes.items[i].number =
			pmb_text_set_index(&document->footnotes, line->notes.items[i].text) + 1;
	if (line->notes.count)
		qsort(line->notes.items, line->notes.count, sizeof(struct cell), by_number);
	for (size_t i = 0; i < line->notes.count; i++)
		pmb_append(marks, sizeof(marks), ",%zu", line->notes.items[i].number);
	pmb_cells_add(line, PMB_CELL_WORDS, "see", marks + (*marks == ','));
	document->arena->failed |= line->arena.failed;
	return !document->arena->failed;
}

static void widen(struct sheet *sheet, const struct pmb_cells *line)
{
	sheet->has_notes |= line->notes.count > 0;
	sheet->most_asides = PMB_MIN(sheet->most_asides, line->asides);
	sheet->column_count = line->columns.count;
	if (!sheet->widths)
		sheet->widths = pmb_arena_array(sheet->document->arena, sheet->column_count,
						sizeof(*sheet->widths));
	for (size_t i = 0; sheet->widths && i < sheet->column_count; i++) {
		const struct cell *cell = &line->columns.items[i];

		sheet->widths[i] = PMB_MAX(sheet->widths[i], pmb_put_visibly(NULL, cell->title));
		sheet->widths[i] = PMB_MAX(sheet->widths[i], pmb_put_visibly(NULL, cell->text));
	}
}

/* Returns whether it fits a terminal, if need be with narrow gaps. */
static bool measure(struct sheet *sheet)
{
	size_t width = 0;

	sheet->widths = NULL;
	for (size_t i = 0; i < sheet->table->count; i++) {
		struct pmb_cells line;

		if (make_line(sheet, i, &line))
			widen(sheet, &line);
		pmb_arena_free(&line.arena);
	}
	if (!sheet->widths || sheet->document->arena->failed)
		return true;
	sheet->column_count -= !sheet->has_notes;
	for (size_t i = 0; i < sheet->column_count; i++)
		width += sheet->widths[i];
	sheet->gap = width + 2 * (sheet->column_count - 1) <= WIDTH ? 2 : 1;
	return width + sheet->column_count - 1 <= WIDTH;
}

static const char *text_of(const struct pmb_cells *line, size_t column, bool titles)
{
	return titles ? line->columns.items[column].title : line->columns.items[column].text;
}

static bool is_number(const struct pmb_cells *line, size_t column)
{
	return line->columns.items[column].kind == PMB_CELL_NUMBER;
}

/* Blanks are held back until a text follows them, so that no line ends in any. */
static void put_text(const struct sheet *sheet, const struct pmb_cells *line, bool titles,
		     FILE *out)
{
	size_t blanks = 0;

	for (size_t i = 0; i < sheet->column_count; i++) {
		const char *text = text_of(line, i, titles);
		const size_t spare = sheet->widths[i] - pmb_put_visibly(NULL, text);
		const size_t before = is_number(line, i) ? spare : 0;

		blanks += before;
		if (*text) {
			fprintf(out, "%*s", (int)blanks, "");
			pmb_put_visibly(out, text);
			blanks = 0;
		}
		blanks += spare - before + sheet->gap;
	}
	fputc('\n', out);
}

static void put_markdown(const struct sheet *sheet, const struct pmb_cells *line, bool titles,
			 FILE *out)
{
	for (size_t i = 0; i < sheet->column_count; i++) {
		fputs("| ", out);
		pmb_put_markdown(out, text_of(line, i, titles));
		fputc(' ', out);
	}
	fputs("|\n", out);
	if (!titles)
		return;
	for (size_t i = 0; i < sheet->column_count; i++)
		fputs(is_number(line, i) ? "| --: " : "| --- ", out);
	fputs("|\n", out);
}

static void put_badges(const struct cells *notes, FILE *out)
{
	for (size_t i = 0; i < notes->count; i++) {
		fputs("<span class=\"badge", out);
		if (notes->items[i].kind == PMB_CELL_ALARM)
			fputs(" alarm", out);
		pmb_put_xml(out, "\">", notes->items[i].title, "");
		fprintf(out, "<sup>%zu</sup></span> ", notes->items[i].number);
	}
}

static void put_html(const struct sheet *sheet, const struct pmb_cells *line, bool titles,
		     FILE *out)
{
	static const char *const classes[] = { "", " class=\"n\"", " class=\"chosen\"", "" };
	const char *tag = titles ? "th" : "td";

	if (titles)
		fputs("<thead>", out);
	fputs("<tr>", out);
	for (size_t i = 0; i < sheet->column_count; i++) {
		fprintf(out, "<%s%s>", tag, classes[line->columns.items[i].kind]);
		if (!titles && i + 1 == line->columns.count)
			put_badges(&line->notes, out);
		else
			pmb_put_xml(out, "", text_of(line, i, titles), "");
		fprintf(out, "</%s>", tag);
	}
	fputs("</tr>\n", out);
	if (titles)
		fputs("</thead><tbody>\n", out);
}

static void put_csv(const struct sheet *sheet, const struct pmb_cells *line, bool titles, FILE *out)
{
	(void)sheet;
	for (size_t i = 0; i + 1 < line->columns.count; i++) {
		if (i)
			fputc(',', out);
		pmb_put_csv(out, text_of(line, i, titles));
	}
	fputs("\r\n", out);
}

typedef void line_writer(const struct sheet *, const struct pmb_cells *, bool titles, FILE *);

static void put_line(const struct sheet *sheet, size_t index, bool titles, line_writer *put)
{
	struct pmb_cells line;

	if (make_line(sheet, index, &line))
		put(sheet, &line, titles, sheet->document->out);
	pmb_arena_free(&line.arena);
}

static void put_lines(const struct sheet *sheet, line_writer *put)
{
	put_line(sheet, 0, true, put);
	for (size_t i = 0; i < sheet->table->count; i++)
		put_line(sheet, i, false, put);
}

void pmb_table_draw(struct pmb_document *document, const struct pmb_table *table)
{
	static line_writer *const writers[] = { put_text, put_markdown, put_html };
	struct sheet sheet = { document, table, SIZE_MAX };

	while (!measure(&sheet) && document->form == PMB_AS_TEXT && sheet.most_asides)
		sheet.most_asides--;
	put_lines(&sheet, writers[document->form]);
}

void pmb_table_write_csv(const struct pmb_table *table, struct pmb_arena *arena, FILE *out)
{
	struct pmb_document document = { .out = out, .arena = arena, .footnotes = { arena } };

	put_lines(&(struct sheet){ &document, table, SIZE_MAX }, put_csv);
}
