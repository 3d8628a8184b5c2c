/* Builds charts, and draws bars in letters. */
#include "forms.h"

#include <math.h>

#define BAR_COLUMNS 44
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

double pmb_chart_bar_margin(const struct pmb_chart *chart, size_t bar)
{
	double margin = 0;

	for (size_t s = 0; s < chart->count; s++)
		margin = fmax(margin, chart->series[s].points[bar].margin);
	return margin;
}

/* Returns a bit for each series that got a letter. */
static unsigned draw_bar(FILE *out, const struct pmb_chart *chart, size_t bar, double longest)
{
	const char *label = chart->series->points[bar].label;
	const double length = pmb_chart_bar_length(chart, bar);
	const double share = pmb_chart_bar_margin(chart, bar) / length;
	const double value = chart->y.unit == PMB_UNIT_NS ? round(length) : length;
	struct pmb_text margin = { "" };
	unsigned shown = 0;
	double sum = 0;
	long column = 0;

	if (share > 0)
		margin = pmb_format_text("+/-%.0f%%", fmin(ceil(100 * share), 999));
	pmb_put_code(out, 2, pmb_format_text("%-*s", LABEL_COLUMNS, label).text);
	fprintf(out, " %10s %-7s ", pmb_unit_text(chart->y.unit, value).text, margin.text);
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

size_t pmb_chart_draw_letters(FILE *out, const struct pmb_chart *chart)
{
	char key[1024] = "";
	unsigned shown = 0;
	double longest = 0;

	if (chart->kind != PMB_CHART_BARS)
		return 0;
	for (size_t bar = 0; bar < chart->series->count; bar++)
		longest = fmax(longest, pmb_chart_bar_length(chart, bar));
	for (size_t bar = 0; bar < chart->series->count; bar++)
		shown |= draw_bar(out, chart, bar, longest);
	for (size_t s = 0; s < chart->count; s++)
		if (shown >> s & 1)
			pmb_append(key, sizeof(key), "%s%c %s", *key ? "; " : "",
				   chart->series[s].letter, chart->series[s].name);
	return chart->series->count + pmb_print_within(out, PMB_TEXT_COLUMNS, "  ", key);
}
