/* Lines text up in columns. The rows are made twice, so that none has to be kept. */
#include "formats.h"

#include <string.h>
#include <wchar.h>

/* Returns the width. A byte that a terminal would not show becomes \xNN. @out may be NULL. */
static size_t put_visibly(FILE *out, const char *text)
{
	size_t width = 0;

	for (size_t left = strlen(text), bytes; left; left -= bytes, text += bytes) {
		wchar_t code;
		int cells;

		bytes = mbrtowc(&code, text, left, &(mbstate_t){ 0 });
		cells = bytes <= left ? wcwidth(code) : -1;
		bytes = cells < 0 ? 1 : bytes;
		width += cells < 0 ? strlen("\\xNN") : (size_t)cells;
		if (out && cells < 0)
			fprintf(out, "\\x%02x", (unsigned char)*text);
		else if (out)
			fwrite(text, 1, bytes, out);
	}
	return width;
}

void pmb_grid_cell(void *context, const char *title, bool right, const char *text)
{
	struct pmb_grid *grid = context;
	size_t *widest = &grid->widths[grid->column++], width;

	text = grid->header ? title : text ? text : "";
	width = put_visibly(NULL, text);
	*widest = PMB_MAX(*widest, width);
	if (grid->out && width) {
		fprintf(grid->out, "%*s", (int)(grid->blanks + (right ? *widest - width : 0)), "");
		put_visibly(grid->out, text);
		grid->blanks = (right ? 0 : *widest - width) + grid->gap;
	} else {
		grid->blanks += *widest + grid->gap;
	}
}

size_t pmb_grid_end_line(struct pmb_grid *grid)
{
	size_t width = grid->blanks - grid->gap;

	if (grid->out)
		fputc('\n', grid->out);
	grid->column = grid->blanks = 0;
	return width;
}
