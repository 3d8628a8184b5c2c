/* What each chosen mode gave, what it promises after a power cut, and the commands that build it.
 */
#include "advice.h"

#include <math.h>

#define MOST_FIGURES 6

static const char *figures_of(struct pmb_page *page, const struct pmb_row *row)
{
	const enum pmb_metric_id metric = pmb_row_metric(row);
	const char *text;

	if (metric == PMB_METRIC_FIGURE)
		return SAY("the figure is %s", pmb_metric_text(metric, row).text);
	if (!isnan(pmb_metric_value(PMB_METRIC_TRACE, row))) {
		text = SAY("all of it takes %s with %s",
			   pmb_metric_text(PMB_METRIC_TRACE, row).text, pmb_threads_text(row).text);
		if (isnan(pmb_metric_value(PMB_METRIC_COMMIT_P50, row)))
			return text;
		return SAY("%s, and a commit takes %s (p99 %s)", text,
			   pmb_metric_text(PMB_METRIC_COMMIT_P50, row).text,
			   pmb_metric_text(PMB_METRIC_COMMIT_P99, row).text);
	}
	text = SAY("%s (%s IOPS) with %s", pmb_metric_text(PMB_METRIC_BANDWIDTH, row).text,
		   pmb_metric_text(PMB_METRIC_IOPS, row).text, pmb_threads_text(row).text);
	if (metric != PMB_METRIC_BANDWIDTH)
		text = SAY("%s, %s %s", text, pmb_metrics[metric].title,
			   pmb_metric_text(metric, row).text);
	if (!isnan(pmb_metric_value(PMB_METRIC_P99, row)))
		text = SAY("%s, p99 %s", text, pmb_metric_text(PMB_METRIC_P99, row).text);
	return text;
}

static void add_figures(struct pmb_page *page, const struct pmb_way *way)
{
	for (size_t i = 0; i < PMB_MIN(way->trial_count, (size_t)MOST_FIGURES); i++) {
		const struct pmb_row *row = way->trials[i].row;
		const char *text = SAY("%s: %s", pmb_work_text(page, row), figures_of(page, row));

		ADD(PMB_ITEM, SAY("%s.", pmb_in_file(page, text, row->result)),
		    .tone = PMB_TONE_MINOR);
	}
	if (way->trial_count > MOST_FIGURES)
		ADD(PMB_ITEM, SAY("The tables have %zu more.", way->trial_count - MOST_FIGURES),
		    .tone = PMB_TONE_MINOR);
}

static void add_commands(struct pmb_page *page, const struct pmb_entry *entry)
{
	const char *text =
		"To build it, unmount the namespace and run this as root. It erases the namespace.";

	if (!entry->setup && entry->work.built_stack)
		text = SAY("It was measured on %s. The commands that an older pmbench stored could "
			   "erase another namespace, so they are not shown. Repeat the run to get "
			   "safe ones.",
			   entry->medium);
	else if (!entry->setup)
		text = SAY("It was measured on %s. A run with --namespace also gives the commands "
			   "that build its mode.",
			   entry->medium);
	ADD(PMB_SENTENCES, text);
	if (entry->setup)
		ADD(PMB_CODE, entry->setup, .name = "commands");
	if (entry->fstab) {
		ADD(PMB_SENTENCES, "For /etc/fstab:");
		ADD(PMB_CODE, entry->fstab, .name = "fstab");
	}
}

void pmb_page_add_setups(struct pmb_page *page, const struct pmb_recommendation *advice)
{
	const struct pmb_choice *choices = advice->choices;
	const struct pmb_way *previous = NULL;

	if (!page->brief)
		ADD(PMB_HEADING, "Set up the one that you choose");
	for (int need = 0; need < PMB_APPLICATIONS; need++) {
		const struct pmb_way *way = choices[need].way;

		if (!way || way == previous || !pmb_page_answers(page, need))
			continue;
		previous = way;
		/* A run that built its stacks may have taken long, and saved nothing. */
		if (!page->verbose && !way->trials->row->entry->work.built_stack)
			continue;
		ADD(PMB_PANEL, .name = "setup");
		ADD(PMB_SUBHEADING, page->brief ? SAY("To use %s", way->name) : way->name);
		add_commands(page, way->trials->row->entry);
		ADD(PMB_SENTENCES, pmb_guarantee_of(way->trials->row->entry, page->arena),
		    "After a power cut:");
		if (page->verbose)
			add_figures(page, way);
		ADD(PMB_END);
	}
}
