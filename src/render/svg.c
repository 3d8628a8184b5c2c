/* Charts as inline SVG. */
#include "forms.h"

#include <math.h>
#include <string.h>

#define WIDTH 400
#define LINES_HEIGHT 250
#define BAR_PITCH 34
#define BAR_HEIGHT 13
#define BAR_LABEL_CHARACTERS 44
/* More would hide their line, which still passes through every point. */
#define MOST_MARKERS 64
#define HEAT_LEFT 60
#define HEAT_TOP 36
#define CELL_HEIGHT 36
#define LEAST_CELL_WIDTH 68
#define CHARACTER_WIDTH 7

/* Okabe and Ito's colours, with the yellow last because it is faint on white. */
static const struct {
	const char *colour, *outline;
} styles[PMB_STYLES] = {
	{ "#0072b2", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z" },
	{ "#d55e00", "m-3.5-3.5h7v7h-7z" },
	{ "#009e73", "m0-5l4.8 8.5h-9.6z" },
	{ "#cc79a7", "m0-5l5 5l-5 5l-5-5z" },
	{ "#e69f00", "m0 5l4.8-8.5h-9.6z" },
	{ "#56b4e9", "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z" },
	{ "currentColor", "m-5 0l8.5-4.8v9.6z" },
	{ "#f0e442", "m5 0l-8.5-4.8v9.6z" },
};

static const char *colour_of(size_t style)
{
	return styles[style % PMB_STYLES].colour;
}

static void draw_marker(FILE *out, size_t style, double x, double y)
{
	fprintf(out, "<path class=\"marker\" fill=\"%s\" d=\"M%.1f %.1f%s\"/>", colour_of(style), x,
		y, styles[style % PMB_STYLES].outline);
}

struct frame {
	FILE *out;
	struct pmb_scale x, y;
	double left, right, top, bottom;
};

static double across(const struct frame *frame, double value)
{
	return frame->left + (frame->right - frame->left) * pmb_scale_place(&frame->x, value);
}

static double up(const struct frame *frame, double value)
{
	return frame->bottom - (frame->bottom - frame->top) * pmb_scale_place(&frame->y, value);
}

static bool has_margin(const struct pmb_chart_point *point)
{
	return isfinite(point->margin) && point->margin > 0;
}

static struct pmb_text value_text(const struct pmb_chart *chart, double value)
{
	if (isnan(value))
		return (struct pmb_text){ "not measured" };
	return pmb_unit_text(chart->y.unit, value);
}

static void open_figure(FILE *out, const struct pmb_chart *chart, double width, double height)
{
	fputs(width > WIDTH ? "<figure class=\"broad\">" : "<figure>", out);
	pmb_put_xml(out, "<figcaption>", chart->title, "");
	if (chart->y.log)
		fputs(" <small>(log scale)</small>", out);
	fprintf(out, "</figcaption><svg class=\"chart\" viewBox=\"0 0 %.0f %.0f\"", width, height);
	pmb_put_xml(out, " role=\"img\" aria-label=\"", chart->title, "\">\n");
}

static bool shows(const struct pmb_chart *chart, const struct pmb_chart_point *point)
{
	return pmb_axis_shows(&chart->x, point->x) && pmb_axis_shows(&chart->y, point->y);
}

static bool is_drawn(const struct pmb_chart *chart, const struct pmb_chart_series *series)
{
	for (size_t i = 0; i < series->count; i++)
		if (shows(chart, &series->points[i]))
			return true;
	return false;
}

static void close_figure(FILE *out, const struct pmb_chart *chart)
{
	fputs("</svg><ul class=\"key\">", out);
	for (size_t i = 0; i < chart->count; i++) {
		const struct pmb_chart_series *series = &chart->series[i];

		if (!series->name || !is_drawn(chart, series))
			continue;
		fputs("<li><svg viewBox=\"-6 -6 12 12\">", out);
		if (chart->kind == PMB_CHART_BARS)
			fprintf(out, "<path fill=\"%s\" d=\"M-5-5h10v10h-10z\"/>",
				colour_of(series->style));
		else
			draw_marker(out, series->style, 0, 0);
		pmb_put_xml(out, "</svg>", series->name, "</li>");
	}
	fputs("</ul></figure>\n", out);
}

/* "2.50 M" becomes "2.5 M": a tick is exact, so its zeros say nothing. */
static struct pmb_text tick_text(const struct pmb_scale *scale, size_t tick)
{
	struct pmb_text full = pmb_unit_text(scale->axis.unit, scale->ticks[tick]);
	size_t digits = strspn(full.text, "0123456789."), kept = digits;

	if (memchr(full.text, '.', digits)) {
		while (full.text[kept - 1] == '0')
			kept--;
		kept -= full.text[kept - 1] == '.';
	}
	return pmb_format_text("%.*s%s", (int)kept, full.text, full.text + digits);
}

static void draw_x_axis(const struct frame *frame)
{
	const struct pmb_scale *scale = &frame->x;

	for (size_t i = 0; i < scale->tick_count; i++) {
		double x = across(frame, scale->ticks[i]);

		fprintf(frame->out,
			"<path class=\"grid\" d=\"M%.1f %.1fV%.1f\"/>"
			"<text class=\"x\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
			x, frame->top, frame->bottom + 4, x, frame->bottom + 17,
			tick_text(scale, i).text);
	}
	if (!scale->axis.title)
		return;
	fprintf(frame->out, "<text class=\"x\" x=\"%.1f\" y=\"%.1f\">",
		(frame->left + frame->right) / 2, frame->bottom + 34);
	pmb_put_xml(frame->out, "", scale->axis.title,
		    scale->axis.log ? " (log scale)</text>" : "</text>");
}

static void draw_marks(const struct frame *frame)
{
	const struct pmb_axis *axis = &frame->x.axis;

	for (size_t i = 0; i < PMB_COUNT(axis->marks); i++) {
		double value = axis->marks[i].value;

		if (!axis->marks[i].label || value < frame->x.low || value > frame->x.high)
			continue;
		fprintf(frame->out,
			"<path class=\"reference\" stroke=\"#777\" d=\"M%.1f %.1fV%.1f\"/>"
			"<text class=\"name y mark\" x=\"%.1f\" y=\"%.1f\">",
			across(frame, value), frame->top, frame->bottom, across(frame, value) - 3,
			frame->top + 12);
		pmb_put_xml(frame->out, "", axis->marks[i].label, "</text>\n");
	}
}

static void draw_band(const struct frame *frame, const struct pmb_band *band)
{
	if (band->high <= 0)
		return;
	fprintf(frame->out,
		"<path class=\"band\" d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\"/><text x=\"%.1f\" "
		"y=\"%.1f\">",
		frame->left, up(frame, band->high), frame->right, up(frame, band->low), frame->left,
		frame->left + 4, up(frame, band->high) + 12);
	pmb_put_xml(frame->out, "", band->label, "</text>\n");
}

static void draw_y_axis(const struct frame *frame)
{
	for (size_t i = 0; i < frame->y.tick_count; i++) {
		double y = up(frame, frame->y.ticks[i]);

		fprintf(frame->out,
			"<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/>"
			"<text class=\"y\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
			frame->left - 4, y, frame->right, frame->left - 8, y + 4,
			tick_text(&frame->y, i).text);
	}
}

/* Opens the group of a point's shapes. On hover it shows the @names that are not NULL. */
static void open_point(FILE *out, const struct pmb_chart *chart,
		       const struct pmb_chart_point *point, const char *const names[3])
{
	const char *separator = "";

	fputs("<g class=\"point\"><title>", out);
	for (size_t i = 0; i < 3; i++) {
		if (!names[i])
			continue;
		pmb_put_xml(out, separator, names[i], "");
		separator = ", ";
	}
	fprintf(out, ": %s", value_text(chart, point->y).text);
	if (has_margin(point))
		fprintf(out, " &#177; %s", value_text(chart, point->margin).text);
	pmb_put_xml(out, "", point->remark, "</title>");
}

static void draw_point(const struct frame *frame, const struct pmb_chart *chart,
		       const struct pmb_chart_series *series, const struct pmb_chart_point *point)
{
	double x = across(frame, point->x);
	struct pmb_text where = pmb_format_text("%s %s", chart->x.title,
						pmb_unit_text(chart->x.unit, point->x).text);

	open_point(frame->out, chart, point,
		   (const char *[]){ series->name, point->label, where.text });
	/* An interval that runs off the axis has no cap there. */
	if (has_margin(point))
		fprintf(frame->out,
			"<path class=\"interval\" stroke=\"%s\" d=\"M%.1f %.1f%sV%.1f%s\"/>",
			colour_of(series->style), x - 3, up(frame, point->y + point->margin),
			point->y + point->margin > frame->y.high ? "m3 0" : "h6h-3",
			up(frame, point->y - point->margin),
			point->y - point->margin < frame->y.low ? "" : "h-3h6");
	draw_marker(frame->out, series->style, x, up(frame, point->y));
	fputs("</g>\n", frame->out);
}

static void draw_line(const struct frame *frame, const struct pmb_chart *chart,
		      const struct pmb_chart_series *series)
{
	const struct pmb_chart_point *points = series->points;
	size_t stride = (series->count + MOST_MARKERS - 1) / MOST_MARKERS;
	bool joined = false;

	if (series->reference && series->count && shows(chart, points))
		fprintf(frame->out,
			"<path class=\"reference\" stroke=\"%s\" d=\"M%.1f %.1fH%.1f\"/>",
			colour_of(series->style), frame->left, up(frame, points->y), frame->right);
	fprintf(frame->out, "<path class=\"line\" stroke=\"%s\" d=\"", colour_of(series->style));
	for (size_t i = 0; i < series->count; i++) {
		if (shows(chart, &points[i]))
			fprintf(frame->out, "%c%.1f %.1f", joined ? 'L' : 'M',
				across(frame, points[i].x), up(frame, points[i].y));
		joined = shows(chart, &points[i]);
	}
	fputs("\"/>\n", frame->out);
	for (size_t i = 0; i < series->count; i += stride)
		if (shows(chart, &points[i]))
			draw_point(frame, chart, series, &points[i]);
}

static void draw_lines(FILE *out, const struct pmb_chart *chart)
{
	struct frame frame = { out, .left = 76, .right = WIDTH - 24, .top = 10,
			       .bottom = LINES_HEIGHT - 40 };
	struct pmb_axis x = chart->x, y = chart->y;
	bool any = false;

	for (size_t s = 0; s < chart->count; s++) {
		for (size_t i = 0; i < chart->series[s].count; i++) {
			const struct pmb_chart_point *point = &chart->series[s].points[i];

			if (!shows(chart, point))
				continue;
			any = true;
			pmb_axis_cover(&x, point->x, 0);
			pmb_axis_cover(&y, point->y, point->margin);
		}
	}
	if (!any)
		return;
	if (chart->band.high > 0)
		pmb_axis_cover(&y, chart->band.high, 0);
	frame.x = pmb_axis_scale(&x);
	frame.y = pmb_axis_scale(&y);
	open_figure(out, chart, WIDTH, LINES_HEIGHT);
	draw_band(&frame, &chart->band);
	draw_x_axis(&frame);
	draw_y_axis(&frame);
	draw_marks(&frame);
	for (size_t s = 0; s < chart->count; s++)
		draw_line(&frame, chart, &chart->series[s]);
	close_figure(out, chart);
}

static void draw_bar(const struct frame *frame, const struct pmb_chart *chart, size_t bar)
{
	double y = frame->top + (double)bar * BAR_PITCH + 17,
	       length = pmb_chart_bar_length(chart, bar);
	double start = 0;

	fprintf(frame->out, "<text class=\"name\" x=\"%.1f\" y=\"%.1f\">", frame->left + 2, y - 4);
	pmb_put_short_xml(frame->out, chart->series->points[bar].label, BAR_LABEL_CHARACTERS);
	fprintf(frame->out, "</text><text class=\"name y\" x=\"%.1f\" y=\"%.1f\">%s</text>",
		frame->right, y - 4, value_text(chart, length).text);
	for (size_t s = 0; s < chart->count && !isnan(length); s++) {
		const struct pmb_chart_point *point = &chart->series[s].points[bar];
		double from = across(frame, start), end = start + point->y;

		if (point->y == 0 && length > 0)
			continue;
		open_point(frame->out, chart, point,
			   (const char *[]){ chart->series[s].name, point->label, NULL });
		fprintf(frame->out,
			"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>",
			from, y, across(frame, end) - from, BAR_HEIGHT,
			colour_of(chart->series[s].style));
		if (has_margin(point))
			fprintf(frame->out,
				"<path class=\"interval\" stroke=\"currentColor\" "
				"d=\"M%.1f %.1f%sH%.1f%s\"/>",
				across(frame, end - point->margin), y + BAR_HEIGHT / 2.0 - 4,
				end < point->margin ? "m0 4" : "v8v-4",
				across(frame, end + point->margin),
				end + point->margin > frame->x.high ? "" : "v-4v8");
		fputs("</g>\n", frame->out);
		start = end;
	}
}

static void draw_bars(FILE *out, const struct pmb_chart *chart)
{
	size_t bars = chart->series->count;
	struct frame frame = { out, .left = 20, .right = WIDTH - 32, .top = 4,
			       .bottom = 8 + (double)bars * BAR_PITCH };
	struct pmb_axis axis = chart->y;
	bool any = false;

	for (size_t i = 0; i < bars; i++) {
		double length = pmb_chart_bar_length(chart, i);

		any |= !isnan(length);
		pmb_axis_cover(&axis, length, pmb_chart_bar_margin(chart, i));
	}
	if (!any)
		return;
	frame.x = pmb_axis_scale(&axis);
	open_figure(out, chart, WIDTH, frame.bottom + (axis.title ? 40 : 24));
	draw_x_axis(&frame);
	for (size_t i = 0; i < bars; i++)
		draw_bar(&frame, chart, i);
	close_figure(out, chart);
}

/* One hue whose lightness alone carries the value, from zero, so that noise stays faint. */
static void draw_cell(FILE *out, const struct pmb_chart *chart, size_t row, size_t column,
		      size_t width, double most)
{
	const struct pmb_chart_point *point = &chart->series[row].points[column];
	const size_t x = HEAT_LEFT + column * width, y = HEAT_TOP + row * CELL_HEIGHT;
	const double share = fmax(point->y / most, 0);
	const bool measured = !isnan(point->y);
	char down[256], along[256];

	snprintf(down, sizeof(down), "%s %s", chart->y.title, chart->series[row].name);
	snprintf(along, sizeof(along), "%s %s", chart->x.title, point->label);
	open_point(out, chart, point, (const char *[]){ down, along, NULL });
	fprintf(out,
		"<rect x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" "
		"fill=\"hsl(210,%d%%,%.0f%%)\"/>",
		x, y, width - 2, CELL_HEIGHT - 2, 70 * measured, 96 - 72 * share);
	fprintf(out, "<text class=\"x %s\" x=\"%zu\" y=\"%zu\">%s</text></g>\n",
		share > 0.7 ? "light" : "dark", x + width / 2 - 1, y + CELL_HEIGHT / 2 + 3,
		measured ? value_text(chart, point->y).text : "-");
}

static void draw_label(FILE *out, const char *class, size_t x, size_t y, const char *text,
		       size_t width)
{
	fprintf(out, "<text class=\"%s\" x=\"%zu\" y=\"%zu\">", class, x, y);
	pmb_put_short_xml(out, text, width / CHARACTER_WIDTH);
	fputs("</text>", out);
}

static void draw_heat(FILE *out, const struct pmb_chart *chart)
{
	const size_t columns = chart->series->count;
	const size_t cell = PMB_MAX((WIDTH - HEAT_LEFT) / columns, (size_t)LEAST_CELL_WIDTH);
	const size_t width = HEAT_LEFT + columns * cell;
	double most = 0;

	for (size_t row = 0; row < chart->count; row++)
		for (size_t column = 0; column < columns; column++)
			most = fmax(most, chart->series[row].points[column].y);
	open_figure(out, chart, (double)width, HEAT_TOP + (double)chart->count * CELL_HEIGHT);
	draw_label(out, "x", (HEAT_LEFT + width) / 2, 14, chart->x.title, width);
	draw_label(out, "y", HEAT_LEFT - 4, HEAT_TOP - 6, chart->y.title, HEAT_LEFT);
	for (size_t column = 0; column < columns; column++)
		draw_label(out, "x", HEAT_LEFT + column * cell + cell / 2, HEAT_TOP - 6,
			   chart->series->points[column].label, cell);
	for (size_t row = 0; row < chart->count; row++) {
		draw_label(out, "y", HEAT_LEFT - 8,
			   HEAT_TOP + row * CELL_HEIGHT + CELL_HEIGHT / 2 + 3,
			   chart->series[row].name, HEAT_LEFT);
		for (size_t column = 0; column < columns; column++)
			draw_cell(out, chart, row, column, cell, most);
	}
	fputs("</svg></figure>\n", out);
}

void pmb_chart_draw_svg(FILE *out, const struct pmb_chart *chart)
{
	if (chart->kind == PMB_CHART_LINES)
		draw_lines(out, chart);
	else if (chart->kind == PMB_CHART_BARS)
		draw_bars(out, chart);
	else
		draw_heat(out, chart);
}
