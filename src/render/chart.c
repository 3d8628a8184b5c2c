/* Builds charts, and draws bars in letters. */
#include "forms.h"

#include <math.h>

#define BAR_COLUMNS 64
#define LABEL_COLUMNS 13

void pmb_chart_add_series(struct pmb_chart *chart, struct pmb_chart_series series,
			  struct pmb_arena *arena)
{
	PMB_PUSH(arena, chart->series, chart->count, series);
}

void pmb_chart_add_point(struct pmb_chart *chart, struct pmb_chart_point point,
			 struct pmb_arena *arena)
{
	struct pmb_chart_series *series;

	if (arena->failed)
		return;
	series = &chart->series[chart->count - 1];
	PMB_PUSH(arena, series->points, series->count, point);
}

double pmb_chart_bar_length(const struct pmb_chart *chart, size_t bar)
{
	double length = 0;

	for (size_t s = 0; s < chart->count; s++) {
		if (!pmb_axis_shows(&chart->y, chart->series[s].points[bar].y))
			return NAN;
		length += chart->series[s].points[bar].y;
	}
	return length;
}

/* Returns a bit for each series that got a letter. */
static unsigned draw_bar(FILE *out, const struct pmb_chart *chart, size_t bar, double longest)
{
	const char *label = chart->series->points[bar].label;
	const double length = round(pmb_chart_bar_length(chart, bar));
	unsigned shown = 0;
	double sum = 0;
	long column = 0;

	pmb_put_code(out, 2, pmb_format_text("%-*s", LABEL_COLUMNS, label).text);
	fprintf(out, " %8s  ", pmb_unit_text(chart->y.unit, length).text);
	for (size_t s = 0; s < chart->count && !isnan(length); s++) {
		sum += chart->series[s].points[bar].y;
		for (; sum > 0 && column < PMB_MAX(lround(BAR_COLUMNS * sum / longest), 1L);
		     column++) {
			fputc(chart->series[s].letter, out);
			shown |= 1U << s;
		}
	}
	fputc('\n', out);
	return shown;
}

void pmb_chart_draw_letters(FILE *out, const struct pmb_chart *chart)
{
	const char *lead = "  ";
	unsigned shown = 0;
	double longest = 0;

	if (chart->kind != PMB_CHART_BARS)
		return;
	for (size_t bar = 0; bar < chart->series->count; bar++)
		longest = fmax(longest, pmb_chart_bar_length(chart, bar));
	for (size_t bar = 0; bar < chart->series->count; bar++)
		shown |= draw_bar(out, chart, bar, longest);
	for (size_t s = 0; s < chart->count; s++) {
		if (!(shown >> s & 1))
			continue;
		fprintf(out, "%s%c: ", lead, chart->series[s].letter);
		pmb_put_code(out, 0, chart->series[s].name);
		lead = "; ";
	}
	fputc('\n', out);
}
