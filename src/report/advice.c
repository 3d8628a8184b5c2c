/* Puts the best mode for each need of an application into words, with the reasons. */
#include "page.h"

#include <math.h>

#define MOST_FIGURES 6

/* No application is named: only a test shows that one survives, and well-known ones do not. */
static const struct {
	const char *text, *example;
} needs[PMB_APPLICATIONS] = {
	{ "The application needs atomic sectors, or you do not know (the safe choice)",
	  "Software that was written for disks may count on a sector never being half written." },
	{ "The application is unchanged, and has been tested to survive torn sectors",
	  "Repairing torn pages from a log is not enough: a database that does so can still lose "
	  "commits, or fail to start, if a sector of that log or of a control file is torn." },
	{ "The application can map memory", "It is written for persistent memory, with PMDK for "
					    "example, and flushes its own stores." },
};

/* "7.5", "20", "0.21" */
static struct pmb_text ratio_text(double ratio)
{
	if (ratio < 0.995)
		return pmb_format_text("%.*f", (int)fmin(1 - floor(log10(ratio)), 9), ratio);
	return pmb_format_text("%.*f", ratio < 9.95, ratio);
}

static const char *claim_of(struct pmb_page *page, const char *a, struct pmb_gap gap, const char *b)
{
	const double ratio = exp(gap.lead);

	if (pmb_gap_is_level(gap))
		return SAY("%s is level with %s", a, b);
	if (ratio >= 2)
		return SAY("%s is %s times as fast as %s", a, ratio_text(ratio).text, b);
	if (ratio <= 0.5)
		return SAY("%s is %s times slower than %s", a, ratio_text(1 / ratio).text, b);
	return SAY("%s is %.0f%% %s than %s", a, 100 * fabs(ratio - 1),
		   ratio > 1 ? "faster" : "slower", b);
}

/* The doubt about a claim that follows another. */
static const char *aside_of(struct pmb_gap gap)
{
	if (pmb_gap_certainty(gap) != PMB_GAP_NOISY)
		return "";
	return pmb_gap_is_level(gap) ? ", but too noisy to be sure" : ", but within the noise";
}

static const char *tie_breaker(const struct pmb_way *way)
{
	if (pmb_io_modes[way->mode].mapped)
		return "keeps a filesystem";
	if (pmb_io_modes[way->mode].atomic)
		return "also has atomic sectors";
	return "needs no DAX mount";
}

static const char *against_next(struct pmb_page *page, const struct pmb_way *way,
				const struct pmb_way *next)
{
	const struct pmb_gap gap = pmb_ways_gap(way, next);
	const char *claim = claim_of(page, way->name, gap, next->name);

	switch (pmb_gap_certainty(gap)) {
	case PMB_GAP_CLEAR:
		return SAY("%s, the next best for this need (95%% interval: %s to %s times).",
			   claim, ratio_text(exp(gap.lead - gap.margin)).text,
			   ratio_text(exp(gap.lead + gap.margin)).text);
	case PMB_GAP_TIE:
		return SAY("It is a tie: %s, to within 5%%. Take %s, which %s.", claim, way->name,
			   tie_breaker(way));
	case PMB_GAP_NOISY:
		return SAY(
			"%s in these runs, but they are too noisy to be sure. To settle it, raise "
			"repeat or runtime on a quiet machine. What follows is for %s.",
			claim, way->name);
	default:
		return SAY("%s, the next best for this need, in a single run. Its noise is "
			   "unknown: add --repeat=3 to be sure.",
			   claim);
	}
}

/* It judges the gap as against_next does, so that no two needs disagree about one pair of modes. */
static const char *cost_of_atomic(struct pmb_page *page, const struct pmb_choice *choice)
{
	enum pmb_certainty certainty;
	struct pmb_gap gap;
	const char *claim;

	if (!choice->rival)
		return "What atomic sectors cost was not measured, since no mode without them did "
		       "this work.";
	gap = pmb_ways_gap(choice->way, choice->rival);
	certainty = pmb_gap_certainty(gap);
	claim = SAY("%s, the best mode without atomic sectors",
		    claim_of(page, choice->way->name, gap, choice->rival->name));
	if (certainty == PMB_GAP_NOISY)
		return SAY(
			"These runs are too noisy to tell what atomic sectors cost. In them, %s.",
			claim);
	if (certainty == PMB_GAP_SINGLE)
		return SAY("%s (single runs: the noise is unknown).", claim);
	if (certainty == PMB_GAP_TIE || gap.lead > 0)
		return SAY("Atomic sectors cost nothing here: %s.", claim);
	return SAY("%s.", claim);
}

static const char *reasons_for(struct pmb_page *page, const struct pmb_choice *choice,
			       enum pmb_application application)
{
	const struct pmb_way *way = choice->way;
	const char *text = "It is the only mode that is ranked for this need.";
	struct pmb_gap gap;

	if (choice->next)
		text = against_next(page, way, choice->next);
	if (choice->next && choice->lost)
		text = SAY("%s That is an average: %s is ahead in %zu of the %zu figures below.",
			   text, choice->next->name, choice->lost, way->trial_count);
	if (application == PMB_NEEDS_ATOMIC_SECTORS) {
		text = SAY("%s %s", text, cost_of_atomic(page, choice));
	} else if (choice->rival) {
		gap = pmb_ways_gap(way, choice->rival);
		text = SAY("%s %s, the best mode that maps nothing%s.", text,
			   claim_of(page, way->name, gap, choice->rival->name), aside_of(gap));
	}
	if (choice->sibling) {
		gap = pmb_ways_gap(choice->sibling, way);
		text = SAY("%s In the same mode, %s%s.", text,
			   claim_of(page, choice->sibling->name, gap, "it"), aside_of(gap));
	}
	return text;
}

static const char *ratios_of(struct pmb_page *page, const struct pmb_ways *ways,
			     const struct pmb_trial *trial)
{
	const enum pmb_metric_id metric = pmb_row_metric(trial->row);
	const char *text = "", *link = " That is";
	double best[PMB_IO_MODE_END] = { 0 };

	if (metric != PMB_METRIC_BANDWIDTH)
		link = SAY(" By %s latency, its speed is", pmb_metrics[metric].title);
	else if (pmb_entry_is_replay(trial->row->entry))
		link = " Its speed is";
	PMB_EACH_WAY(other, ways) {
		const struct pmb_trial *rival = pmb_way_trial(other, trial->work);

		if (rival && other->mode != trial->row->entry->mode)
			best[other->mode] = fmax(best[other->mode], pmb_row_speed(rival->row));
	}
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++) {
		if (best[mode] <= 0)
			continue;
		text = SAY("%s%s %s times %s", text, link,
			   ratio_text(pmb_row_speed(trial->row) / best[mode]).text,
			   pmb_io_mode_names[mode]);
		link = ",";
	}
	return *text ? SAY("%s.", text) : text;
}

static const char *figures_of(struct pmb_page *page, const struct pmb_row *row)
{
	const enum pmb_metric_id metric = pmb_row_metric(row);
	const char *text;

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

static void add_figures(struct pmb_page *page, const struct pmb_ways *ways,
			const struct pmb_way *way)
{
	for (size_t i = 0; i < PMB_MIN(way->trial_count, (size_t)MOST_FIGURES); i++) {
		const struct pmb_row *row = way->trials[i].row;
		const struct pmb_entry *entry = row->entry;
		const bool one_section =
			entry->thread_count &&
			entry->threads->job == entry->threads[entry->thread_count - 1].job;
		const bool writes_follow =
			i + 1 < way->trial_count && way->trials[i + 1].row->entry == entry;
		const char *text = SAY("%s: %s", pmb_work_text(page, row), figures_of(page, row));

		if (page->rows->overlaid)
			text = SAY("%s, in %s", text, row->result->label);
		text = SAY("%s.", text);
		/* The reads and the writes of one section's mix have the same ratios. */
		if (!one_section || !writes_follow)
			text = SAY("%s%s", text, ratios_of(page, ways, &way->trials[i]));
		ADD(PMB_ITEM, text);
	}
	if (way->trial_count > MOST_FIGURES)
		ADD(PMB_ITEM, SAY("The tables have %zu more.", way->trial_count - MOST_FIGURES));
}

static void add_setup(struct pmb_page *page, const struct pmb_way *way, const char *label)
{
	const struct pmb_entry *entry = way->trials->row->entry;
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
	ADD(PMB_SENTENCES, text, label);
	if (entry->setup)
		ADD(PMB_CODE, entry->setup, .name = "commands");
	if (entry->fstab) {
		ADD(PMB_SENTENCES, "For /etc/fstab:");
		ADD(PMB_CODE, entry->fstab, .name = "fstab");
	}
}

/* Why a mode that would fit is not among the ways. */
static const char *absence_of(struct pmb_page *page, enum pmb_io_mode mode)
{
	PMB_EACH_ROW(row, page->rows->all)
		if (row->entry->mode == mode)
			return "none of its rows can be ranked";
	for (size_t i = 0; i < page->rows->result_count; i++) {
		const struct pmb_result *result = &page->rows->results[i];

		for (size_t j = 0; j < result->skipped_count; j++)
			if (result->skipped[j].mode == mode)
				return SAY("it was skipped: %s", result->skipped[j].reason);
	}
	return SAY("it was not in the run. Add it to sweep.mode; it needs %s",
		   pmb_io_modes[mode].needs);
}

static const char *answer_of(struct pmb_page *page, const struct pmb_choice *choice)
{
	/* What is safe does not depend on what was measured. */
	if (!choice->way && pmb_io_modes[choice->plainest].atomic)
		return "sector mode (not measured)";
	if (!choice->way)
		return "not measured";
	if (choice->next &&
	    pmb_gap_certainty(pmb_ways_gap(choice->way, choice->next)) == PMB_GAP_NOISY)
		return SAY("%s or %s (too noisy to tell)", choice->way->name, choice->next->name);
	return choice->way->name;
}

static void add_choice(struct pmb_page *page, const struct pmb_ways *ways,
		       const struct pmb_choice *choice, enum pmb_application application)
{
	const struct pmb_way *way = choice->way;

	/* A page has room to explain the need before it gives the answer. */
	ADD(PMB_SUBHEADING, needs[application].text,
	    page->illustrated ? NULL : answer_of(page, choice));
	ADD(PMB_SENTENCES, needs[application].example, .tone = PMB_TONE_MINOR);
	if (page->illustrated)
		ADD(PMB_SENTENCES, answer_of(page, choice), .name = "answer");
	if (!way) {
		ADD(PMB_SENTENCES,
		    SAY("%s would fit this job, but %s.", pmb_io_mode_names[choice->plainest],
			absence_of(page, choice->plainest)));
		return;
	}
	if (!page->brief)
		ADD(PMB_SENTENCES,
		    SAY("%s is %s", pmb_io_mode_names[way->mode], pmb_io_modes[way->mode].summary),
		    .tone = PMB_TONE_MINOR);
	ADD(PMB_SENTENCES, reasons_for(page, choice, application));
	add_figures(page, ways, way);
	ADD(PMB_SENTENCES, pmb_guarantee_of(way->trials->row->entry, page->arena),
	    "After a power cut:");
	if (!page->illustrated)
		add_setup(page, way, NULL);
}

static void note_entry(struct pmb_page *page, struct pmb_text_set *notes,
		       const struct pmb_entry *entry)
{
	for (size_t i = 0; i < entry->warning_count; i++)
		if (pmb_warning_id_of(&entry->warnings[i]) == PMB_WARNING_SUBSTITUTE)
			pmb_text_set_add(notes, SAY("The job did not run as it is written: %s.",
						    entry->warnings[i].message));
	/* As in an older result, or in files of different jobs. */
	if (entry->asked_direct == PMB_YES && entry->page_cache &&
	    pmb_io_mode_is_cached(entry->mode))
		pmb_text_set_add(notes, SAY("The job did not run as it is written: %s lost its "
					    "O_DIRECT in the cached modes. Repeat the run, with "
					    "all of the application's jobs in it.",
					    entry->name));
	if (pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
		pmb_text_set_add(
			notes,
			"Some of these writes were never made durable, which favours the cached "
			"modes. If the application syncs, add its fdatasync= to the job.");
	if (pmb_entry_has_warning(entry, PMB_WARNING_CACHE_RESIDENT))
		pmb_text_set_add(
			notes, "A cache served much of the data (see the warning cache-resident), "
			       "so the ranking may differ on a working set that is larger.");
}

static void note_choice(struct pmb_page *page, struct pmb_text_set *notes,
			const struct pmb_ways *ways, const struct pmb_way *chosen,
			enum pmb_application application)
{
	const char *opening =
		"the job does not ask for O_DIRECT on every file, and the application would have "
		"to change that. If it does open them all so, put direct=1 in the job";

	if (ways->direct)
		opening =
			"the job asks for O_DIRECT, and the application would have to change that";
	PMB_EACH_WAY(way, ways) {
		const enum pmb_standing standing = pmb_way_standing(ways, way, application);

		if (standing == PMB_WAY_OPENS_OTHERWISE)
			pmb_text_set_add(notes,
					 SAY("%s is not ranked, because %s.", way->name, opening));
		if (standing == PMB_WAY_DID_OTHER_WORK)
			pmb_text_set_add(notes, SAY("%s is not ranked, because it did not do the "
						    "same work as the others. Its rows, or the "
						    "list of skipped jobs, say how it differs.",
						    way->name));
	}
	if (!chosen)
		return;
	if (chosen->trial_count > 1)
		pmb_text_set_add(
			notes,
			"The choice rests on the geometric mean of the workloads, at each mode's "
			"best thread count. If one matters most to you, go by its own line.");
	PMB_EACH_TRIAL(trial, chosen)
		note_entry(page, notes, trial->row->entry);
	if (ways->several_hosts)
		pmb_text_set_add(notes,
				 SAY("These results come from several hosts, which are averaged. "
				     "The guarantees and the commands are those of %s. For one "
				     "host's own advice, report its files alone.",
				     chosen->trials->row->result->machine.name));
}

/* Cards are too narrow for a command to stay on one line, so a page has them further down. */
static void add_setups(struct pmb_page *page, const struct pmb_choice *choices)
{
	ADD(PMB_SUBHEADING, "How to set up the one that you choose");
	for (int i = 0; i < PMB_APPLICATIONS; i++) {
		if (!choices[i].way || (i && choices[i].way == choices[i - 1].way))
			continue;
		ADD(PMB_PANEL);
		add_setup(page, choices[i].way, SAY("%s.", choices[i].way->name));
		ADD(PMB_END);
	}
}

bool pmb_page_add_advice(struct pmb_page *page)
{
	struct pmb_choice choices[PMB_APPLICATIONS];
	struct pmb_text_set notes = { page->arena };
	struct pmb_ways ways;

	if (!pmb_ways_find(&ways, page->rows))
		return false;
	ADD(PMB_HEADING, "Recommendation");
	if (page->brief)
		pmb_page_add_emulation(page);
	ADD(PMB_COLUMNS, .name = "recommendation");
	for (int i = 0; i < PMB_APPLICATIONS; i++) {
		choices[i] = pmb_ways_choose(&ways, i);
		ADD(PMB_CARD);
		add_choice(page, &ways, &choices[i], i);
		ADD(PMB_END);
		note_choice(page, &notes, &ways, choices[i].way, i);
	}
	ADD(PMB_END);
	PMB_EACH_ROW(row, page->rows->all)
		if (pmb_entry_is_unranked_replay(row->entry))
			pmb_text_set_add(&notes, SAY("This leaves out %s, since a replay is ranked "
						     "only if it runs flat out, with no runtime.",
						     row->entry->name));
	if (notes.count && !page->brief)
		ADD(PMB_SUBHEADING, "Notes");
	pmb_document_add_each(
		&page->document, &notes,
		(struct pmb_block){ PMB_ITEM, .label = page->brief ? "Note:" : NULL });
	pmb_page_add_breakdowns(page, &ways);
	if (page->illustrated)
		add_setups(page, choices);
	return true;
}
