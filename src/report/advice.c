/* Puts the best mode for each need of an application into words, with the reasons. */
#include "advice.h"

#include <math.h>

#define MOST_FIGURES 6
#define SAY(...) pmb_arena_printf(ways->arena, __VA_ARGS__)

/* No application is named: only a test shows that one survives, and well-known ones do not. */
static const struct pmb_app_need needs[] = {
	{ "The application needs atomic sectors, or you do not know (the safe choice)",
	  "Software that was written for disks may count on a sector never being half written.",
	  .atomic = true, .plainest = PMB_SECTOR_CACHED },
	{ "The application is unchanged, and has been tested to survive torn sectors",
	  "Repairing torn pages from a log is not enough: a database that does so can still lose "
	  "commits, or fail to start, if a sector of that log or of a control file is torn.",
	  .plainest = PMB_FSDAX_DAX },
	{ "The application can map memory",
	  "It is written for persistent memory, with PMDK for example, and flushes its own stores.",
	  .mapped = true, .plainest = PMB_FSDAX_MAPPED },
};
static const struct pmb_app_need *const survives_tears = &needs[1];

static const char *tie_breaker(const struct pmb_way *way)
{
	const struct pmb_io_mode_facts *mode = &pmb_io_modes[way->mode];

	if (mode->mapped)
		return "keeps a filesystem";
	if (mode->atomic)
		return "also has atomic sectors";
	return "needs no DAX mount";
}

static const char *verdict_of(const struct pmb_ways *ways, const struct pmb_app_need *need,
			      const struct pmb_way *way, const char **answer)
{
	const struct pmb_way *next = pmb_ways_fastest(ways, need, way->mode);
	struct pmb_gap gap;
	const char *claim;

	*answer = way->name;
	if (!next)
		return "It is the only mode that is ranked for this need.";
	gap = pmb_ways_gap(way, next);
	claim = SAY("%s %s %s", way->name, pmb_gap_claim(gap).text, next->name);
	switch (pmb_gap_certainty(gap)) {
	case PMB_GAP_CLEAR:
		return SAY("%s, the next best for this need (95%% interval: %s to %s times).",
			   claim, pmb_ratio_text(exp(gap.lead - gap.margin)).text,
			   pmb_ratio_text(exp(gap.lead + gap.margin)).text);
	case PMB_GAP_TIE:
		return SAY("It is a tie: %s, to within 5%%. Take %s, which %s.", claim, way->name,
			   tie_breaker(way));
	case PMB_GAP_NOISY:
		*answer = SAY("%s or %s (too noisy to tell)", way->name, next->name);
		return SAY("%s%s. To settle it, raise repeat or runtime on a quiet machine. What "
			   "follows is for %s.",
			   claim, pmb_gap_doubt(gap), way->name);
	default:
		return SAY("%s, the next best for this need, in a single run. Its noise is "
			   "unknown: add --repeat=3 to be sure.",
			   claim);
	}
}

/* The best of the mode's other engines, filesystems or namespaces. */
static const char *against_own_mode(const struct pmb_ways *ways, const struct pmb_way *way)
{
	const struct pmb_way *best = NULL;
	struct pmb_gap gap;

	PMB_EACH_WAY(other, ways)
		if (other != way && other->mode == way->mode &&
		    pmb_way_did_work_of(ways, other, way) &&
		    (!best || pmb_ways_gap(other, best).lead > 0))
			best = other;
	if (!best)
		return "";
	gap = pmb_ways_gap(best, way);
	return SAY(" In the same mode, %s %s it%s.", best->name, pmb_gap_claim(gap).text,
		   pmb_gap_aside(gap));
}

/* A mean can hide that the other mode wins a part. */
static const char *exceptions_of(const struct pmb_ways *ways, const struct pmb_app_need *need,
				 const struct pmb_way *way)
{
	const struct pmb_way *next = pmb_ways_fastest(ways, need, way->mode);
	size_t lost = 0;

	PMB_EACH_TRIAL(trial, way) {
		const struct pmb_trial *other = next ? pmb_way_trial(next, trial->work) : NULL;
		struct pmb_gap gap =
			other ? pmb_gap_between(other->row, trial->row) : (struct pmb_gap){ 0 };

		lost += gap.lead >= log(PMB_TIE) && pmb_gap_certainty(gap) != PMB_GAP_NOISY;
	}
	return lost && next
		       ? SAY(" That is an average: %s is ahead in %zu of the %zu figures below.",
			     next->name, lost, way->trial_count)
		       : "";
}

static const struct pmb_way *fastest_that_tears(const struct pmb_ways *ways,
						const struct pmb_way *atomic)
{
	const struct pmb_way *best = NULL;

	PMB_EACH_WAY(way, ways)
		if (pmb_way_meets(ways, way, survives_tears) && !pmb_io_modes[way->mode].atomic &&
		    pmb_way_did_work_of(ways, way, atomic) &&
		    (!best || pmb_ways_gap(way, best).lead > 0))
			best = way;
	return best;
}

/* It judges the gap as verdict_of does, so that no two needs disagree about one pair of modes. */
static const char *cost_of_atomic(const struct pmb_ways *ways, const struct pmb_way *way)
{
	const struct pmb_way *other = fastest_that_tears(ways, way);
	enum pmb_certainty certainty;
	struct pmb_gap gap;
	const char *claim;

	if (!other)
		return " What atomic sectors cost was not measured, since no mode without them did "
		       "this work.";
	gap = pmb_ways_gap(way, other);
	certainty = pmb_gap_certainty(gap);
	claim = SAY("%s %s %s, the best mode without atomic sectors", way->name,
		    pmb_gap_claim(gap).text, other->name);
	if (certainty == PMB_GAP_NOISY)
		return SAY(
			" These runs are too noisy to tell what atomic sectors cost. In them, %s.",
			claim);
	if (certainty == PMB_GAP_TIE || (certainty == PMB_GAP_CLEAR && gap.lead > 0))
		return SAY(" Atomic sectors cost nothing here: %s.", claim);
	return SAY(" %s%s.", claim, pmb_gap_doubt(gap));
}

static const char *gain_of_mapping(const struct pmb_ways *ways, const struct pmb_way *way)
{
	const struct pmb_way *other = pmb_ways_choose(ways, survives_tears);
	struct pmb_gap gap;

	if (!other || !pmb_way_did_work_of(ways, way, other))
		return "";
	gap = pmb_ways_gap(way, other);
	return SAY(" %s %s %s, the best mode that maps nothing%s.", way->name,
		   pmb_gap_claim(gap).text, other->name, pmb_gap_aside(gap));
}

static const char *against_other_needs(const struct pmb_ways *ways, const struct pmb_app_need *need,
				       const struct pmb_way *way)
{
	if (need->atomic)
		return cost_of_atomic(ways, way);
	return need->mapped ? gain_of_mapping(ways, way) : "";
}

static const char *ratios_of(const struct pmb_ways *ways, const struct pmb_way *way,
			     const struct pmb_trial *trial)
{
	const enum pmb_metric_id metric = pmb_row_metric(trial->row);
	const char *text = "", *link = " That is";

	if (metric != PMB_METRIC_BANDWIDTH)
		link = SAY(" By %s latency, its speed is", pmb_metrics[metric].title);
	else if (pmb_entry_is_replay(trial->row->entry))
		link = " Its speed is";
	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++) {
		double best = 0;

		PMB_EACH_WAY(other, ways)
			if ((int)other->mode == mode && pmb_way_trial(other, trial->work))
				best = fmax(best,
					    pmb_row_speed(pmb_way_trial(other, trial->work)->row));
		if (mode == (int)way->mode || best <= 0)
			continue;
		text = SAY("%s%s %s times %s", text, link,
			   pmb_ratio_text(pmb_row_speed(trial->row) / best).text,
			   pmb_io_mode_names[mode]);
		link = ",";
	}
	return *text ? SAY("%s.", text) : text;
}

static const char *rates_of(const struct pmb_ways *ways, const struct pmb_row *row)
{
	const enum pmb_metric_id metric = pmb_row_metric(row);
	const char *text =
		SAY("%s (%s IOPS) with %s", pmb_metric_text(PMB_METRIC_BANDWIDTH, row).text,
		    pmb_metric_text(PMB_METRIC_IOPS, row).text, pmb_row_threads_phrase(row).text);

	if (metric != PMB_METRIC_BANDWIDTH)
		text = SAY("%s, %s %s", text, pmb_metrics[metric].title,
			   pmb_metric_text(metric, row).text);
	if (!isnan(pmb_metric_value(PMB_METRIC_P99, row)))
		text = SAY("%s, p99 %s", text, pmb_metric_text(PMB_METRIC_P99, row).text);
	return text;
}

static const char *times_of(const struct pmb_ways *ways, const struct pmb_row *row)
{
	const char *text =
		SAY("all of it takes %s with %s", pmb_metric_text(PMB_METRIC_TRACE, row).text,
		    pmb_row_threads_phrase(row).text);

	return isnan(pmb_metric_value(PMB_METRIC_COMMIT_P50, row))
		       ? text
		       : SAY("%s, and a commit takes %s (p99 %s)", text,
			     pmb_metric_text(PMB_METRIC_COMMIT_P50, row).text,
			     pmb_metric_text(PMB_METRIC_COMMIT_P99, row).text);
}

static const char *figures_of(const struct pmb_ways *ways, const struct pmb_way *way,
			      const struct pmb_trial *trial)
{
	const struct pmb_row *row = trial->row;
	const char *ratios = ratios_of(ways, way, trial);
	const char *text = SAY(
		"%s: %s", pmb_trial_title(trial, ways->arena),
		(isnan(pmb_metric_value(PMB_METRIC_TRACE, row)) ? rates_of : times_of)(ways, row));

	/* The reads and the writes of one section's mix have the same ratios. */
	if (trial + 1 < way->trials + way->trial_count && trial[1].row->entry == row->entry &&
	    row->entry->thread_count &&
	    row->entry->threads->job == row->entry->threads[row->entry->thread_count - 1].job)
		ratios = "";
	return SAY("%s%s%s.%s", text, ways->overlaid ? ", in " : "",
		   ways->overlaid ? row->result->label : "", ratios);
}

static void add_setup(struct pmb_choice *choice, const struct pmb_ways *ways,
		      const struct pmb_entry *entry)
{
	choice->commands = entry->setup;
	choice->fstab = entry->fstab;
	if (entry->setup)
		choice->setup =
			"To build it, unmount the namespace and run this as root. It erases "
			"the namespace.";
	else if (pmb_entry_option(entry, "namespace"))
		choice->setup =
			SAY("It was measured on %s. The commands that an older pmbench stored "
			    "could erase another namespace, so they are not shown. Repeat the "
			    "run to get safe ones.",
			    entry->medium);
	else
		choice->setup = SAY("It was measured on %s. A run with --namespace also gives the "
				    "commands that build its mode.",
				    entry->medium);
}

static void add_caveats(struct pmb_text_set *caveats, const struct pmb_ways *ways,
			const struct pmb_app_need *need, const struct pmb_way *chosen)
{
	PMB_EACH_TRIAL(trial, chosen) {
		const struct pmb_entry *entry = trial->row->entry;

		for (size_t i = 0; i < entry->warning_count; i++)
			if (pmb_warning_id_of(&entry->warnings[i]) == PMB_WARNING_SUBSTITUTE)
				pmb_text_set_add(caveats,
						 SAY("The job did not run as it is written: %s.",
						     entry->warnings[i].message));
		/* As in an older result, or in files of different jobs. */
		if (entry->asked_direct == PMB_YES && entry->page_cache &&
		    pmb_io_mode_is_cached(entry->mode))
			pmb_text_set_add(
				caveats,
				SAY("The job did not run as it is written: %s lost its "
				    "O_DIRECT in the cached modes. Repeat the run, with all "
				    "of the application's jobs in it.",
				    entry->name));
		if (pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
			pmb_text_set_add(
				caveats,
				"Some of these writes were never made durable, which favours the "
				"cached modes. If the application syncs, add its fdatasync= to the "
				"job.");
		if (pmb_entry_has_warning(entry, PMB_WARNING_CACHE_RESIDENT))
			pmb_text_set_add(
				caveats,
				"A cache served much of the data (see the warning cache-resident), "
				"so the ranking may differ on a working set that is larger.");
	}
	PMB_EACH_WAY(way, ways)
		if (pmb_way_meets(ways, way, need) &&
		    !pmb_way_did_work_of(ways, way, pmb_ways_reference(ways, need)))
			pmb_text_set_add(
				caveats,
				SAY("%s is not ranked, because it did not do the same work as the "
				    "others. Its rows, or the list of skipped jobs, say how it "
				    "differs.",
				    way->name));
	if (ways->several_hosts)
		pmb_text_set_add(caveats, SAY("These results come from several hosts, which are "
					      "averaged. The guarantees and the "
					      "commands are those of %s. For one host's own "
					      "advice, report its files alone.",
					      chosen->trials->row->result->machine.name));
}

static void add_exclusions(struct pmb_text_set *caveats, const struct pmb_ways *ways,
			   const struct pmb_app_need *need)
{
	const char *why =
		"the job does not ask for O_DIRECT on every file, and the application would "
		"have to change that. If it does open them all so, put direct=1 in the job";

	if (ways->direct)
		why = "the job asks for O_DIRECT, and the application would have to change that";
	PMB_EACH_WAY(way, ways)
		if (pmb_way_has_mode_for(way, need) && !pmb_way_meets(ways, way, need))
			pmb_text_set_add(caveats,
					 SAY("%s is not ranked, because %s.", way->name, why));
}

static void add_unranked_replays(struct pmb_text_set *caveats, const struct pmb_ways *ways)
{
	for (size_t i = 0; i < ways->rows->count; i++)
		if (pmb_entry_is_unranked_replay(ways->rows->rows[i].entry))
			pmb_text_set_add(
				caveats,
				SAY("This leaves out %s, since a replay is ranked only if it "
				    "runs flat out, with no runtime.",
				    ways->rows->rows[i].entry->name));
}

/* Why a mode that would fit is not among the ways. */
static const char *absence_of(const struct pmb_ways *ways, enum pmb_io_mode mode)
{
	const struct pmb_rows *rows = ways->rows;

	for (size_t i = 0; i < rows->count; i++)
		if (rows->rows[i].entry->mode == mode)
			return "none of its rows can be ranked";
	for (size_t i = 0; i < rows->result_count; i++) {
		const struct pmb_result *result = &rows->results[i];

		for (size_t j = 0; j < result->skipped_count; j++)
			if (result->skipped[j].mode == mode)
				return SAY("it was skipped: %s", result->skipped[j].reason);
	}
	return SAY("it was not in the run. Add it to sweep.mode; it needs %s",
		   pmb_io_modes[mode].needs);
}

static void advise(struct pmb_recommendation *advice, const struct pmb_ways *ways,
		   const struct pmb_app_need *need)
{
	struct pmb_choice *choice = &advice->choices[need - needs];
	const struct pmb_way *way = pmb_ways_choose(ways, need);

	*choice = (struct pmb_choice){ need->text, need->example, "not measured",
				       .figures = { ways->arena } };
	add_exclusions(&advice->caveats, ways, need);
	if (!way) {
		const enum pmb_io_mode fit =
			need->atomic && ways->direct ? PMB_SECTOR_DIRECT : need->plainest;

		/* What is safe does not depend on what was measured. */
		if (need->atomic)
			choice->answer = "sector mode (not measured)";
		choice->verdict = SAY("%s would fit this job, but %s.", pmb_io_mode_names[fit],
				      absence_of(ways, fit));
		return;
	}
	choice->verdict = SAY("%s%s%s%s", verdict_of(ways, need, way, &choice->answer),
			      exceptions_of(ways, need, way), against_other_needs(ways, need, way),
			      against_own_mode(ways, way));
	for (size_t i = 0; i < PMB_MIN(way->trial_count, (size_t)MOST_FIGURES); i++)
		pmb_text_set_add(&choice->figures, figures_of(ways, way, &way->trials[i]));
	if (way->trial_count > MOST_FIGURES)
		pmb_text_set_add(&choice->figures,
				 SAY("The tables have %zu more.", way->trial_count - MOST_FIGURES));
	if (way->trial_count > 1)
		pmb_text_set_add(
			&advice->caveats,
			"The choice rests on the geometric mean of the workloads, at each mode's "
			"best thread count. If one matters most to you, go by its own line.");
	choice->mode = way->name;
	choice->summary =
		SAY("%s is %s", pmb_io_mode_names[way->mode], pmb_io_modes[way->mode].summary);
	choice->guarantee = pmb_guarantee_of(way->trials->row->entry, ways->arena);
	add_setup(choice, ways, way->trials->row->entry);
	add_caveats(&advice->caveats, ways, need, way);
}

bool pmb_recommend(struct pmb_recommendation *advice, struct pmb_rows *rows)
{
	struct pmb_ways ways;

	*advice = (struct pmb_recommendation){ .caveats = { &rows->arena } };
	if (!pmb_ways_find(&ways, rows))
		return false;
	for (size_t i = 0; i < PMB_COUNT(needs); i++)
		advise(advice, &ways, &needs[i]);
	add_unranked_replays(&advice->caveats, &ways);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		advice->breakdown_count +=
			pmb_breakdown_make(&advice->breakdowns[advice->breakdown_count], &ways, d);
	return true;
}
