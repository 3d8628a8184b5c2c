/* Where the time of an operation goes, as bars and in words. */
#include "page.h"

#include <math.h>

static const struct {
	const char *name;
	char letter;
} parts[PMB_PART_COUNT] = {
	[PMB_PART_COPY] = { "copy", 'c' },
	[PMB_PART_CALL] = { "system call and filesystem", 'f' },
	[PMB_PART_CACHE] = { "page cache", 'p' },
	[PMB_PART_BTT] = { "BTT", 'b' },
	[PMB_PART_SYNC] = { "sync", 's' },
	[PMB_PART_REST] = { "not separated", '?' },
};

static void add_bar_in_words(struct pmb_page *page, const struct pmb_bar *bar)
{
	const char *text = SAY("%s takes %s", pmb_io_mode_names[bar->mode],
			       pmb_format_ns(round(bar->total_ns)).text);
	const char *link = ":";

	for (int part = 0; part < PMB_PART_COUNT; part++) {
		if (bar->ns[part] < 0.5)
			continue;
		text = SAY("%s%s %s %s", text, link, parts[part].name,
			   pmb_format_ns(round(bar->ns[part])).text);
		link = ",";
	}
	ADD(PMB_ITEM, SAY("%s.", text), .name = "parts", .tone = PMB_TONE_MINOR);
}

static void add_breakdown(struct pmb_page *page, const struct pmb_breakdown *breakdown)
{
	const struct pmb_bar *bars = breakdown->bars, *end = bars + breakdown->count;
	struct pmb_chart chart = { PMB_CHART_BARS, .y = { .unit = PMB_UNIT_NS } };

	chart.title = SAY("%s, with %s", pmb_work_text(page, breakdown->trial->row),
			  pmb_threads_text(breakdown->trial->plainest).text);
	if (page->brief)
		chart.title = SAY("Where the time goes: %s", chart.title);
	for (int part = 0; part < PMB_PART_COUNT; part++) {
		double sum = 0;

		for (const struct pmb_bar *bar = bars; bar < end; bar++)
			sum += bar->ns[part];
		if (sum <= 0)
			continue;
		pmb_chart_add_series(&chart,
				     (struct pmb_chart_series){ parts[part].name, part,
								.letter = parts[part].letter },
				     page->arena);
		for (const struct pmb_bar *bar = bars; bar < end; bar++)
			pmb_chart_add_point(
				&chart,
				(struct pmb_chart_point){ .y = bar->ns[part],
							  .label = pmb_io_mode_names[bar->mode] },
				page->arena);
	}
	ADD(PMB_PANEL);
	ADD(PMB_CHART, .chart = &chart);
	for (const struct pmb_bar *bar = bars; !page->brief && bar < end; bar++)
		add_bar_in_words(page, bar);
	ADD(PMB_END);
}

void pmb_page_add_breakdowns(struct pmb_page *page, const struct pmb_ways *ways)
{
	struct pmb_breakdown breakdowns[PMB_DIRECTIONS];
	size_t count = 0;

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		count += pmb_breakdown_make(&breakdowns[count], ways, d);
	if (!count)
		return;
	if (!page->brief)
		ADD(PMB_HEADING, "Where the time of an operation goes");
	ADD(PMB_COLUMNS, .name = "why");
	for (size_t i = 0; i < count; i++)
		add_breakdown(page, &breakdowns[i]);
	ADD(PMB_END);
	if (!page->brief)
		ADD(PMB_SENTENCES,
		    "Each bar is the mean latency of one operation. A call of fsync or fdatasync "
		    "is timed directly, and the copy is all of a mapped operation, with its fence. "
		    "The other parts are estimates, from the difference between a mode and the one "
		    "that lacks that layer. BTT is the Block Translation Table, which makes "
		    "sectors atomic; its part includes the block layer.",
		    .tone = PMB_TONE_MINOR);
}
