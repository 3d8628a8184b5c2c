/* What stands beside the answer: where it does not hold, and what it does not cover. */
#include "advice.h"

#include <math.h>

#define MOST_REVERSALS 12

struct caveats {
	struct pmb_page *page;
	const struct pmb_recommendation *advice;
	struct pmb_text_set texts;
};

#define NOTE(...) pmb_text_set_add(&c->texts, SAY(__VA_ARGS__))

static const char *mode_of(const struct pmb_row *row)
{
	return pmb_io_mode_names[row->entry->mode];
}

static const char *place_of(struct pmb_page *page, const struct pmb_row *row)
{
	return pmb_in_file(page,
			   SAY("%s with %s", pmb_work_text(page, row), pmb_threads_text(row).text),
			   row->result);
}

static const char *lead_text(struct pmb_page *page, const struct pmb_lead *lead)
{
	return SAY("%s is %s in %s", mode_of(lead->ahead), pmb_lead_text(lead->gap).text,
		   place_of(page, lead->ahead));
}

static void note_reversal(struct caveats *c, enum pmb_application need)
{
	const struct pmb_exceptions *found = &c->advice->exceptions[need];
	const struct pmb_lead *first = found->reversals, *other = &found->stronghold;
	struct pmb_page *page = c->page;
	const char *text, *place;

	if (!first)
		return;
	text = lead_text(page, first);
	if (other->ahead) {
		place = SAY("in %s", place_of(page, other->ahead));
		if (pmb_text_same(pmb_work_text(page, first->ahead),
				  pmb_work_text(page, other->ahead)) &&
		    !page->rows->overlaid)
			place = SAY("with %s", pmb_threads_text(other->ahead).text);
		text = SAY("%s, but %s is %s %s", text, mode_of(other->ahead),
			   pmb_lead_text(other->gap).text, place);
	} else {
		text = SAY("%s, against %s", text, mode_of(first->behind));
	}
	if (found->reversal_count > 1)
		text = SAY("%s. %s loses in %zu places in all", text, mode_of(first->behind),
			   found->reversal_count);
	NOTE("The winner changes%s: %s.",
	     isnan(first->gap.margin) ? ", as far as so few runs show" : "", text);
}

static void note_undecided(struct caveats *c, enum pmb_application need)
{
	const struct pmb_choice *choice = &c->advice->choices[need];
	struct pmb_page *page = c->page;
	const struct pmb_row *row;

	if (!choice->next || choice->outcome != PMB_UNDECIDED)
		return;
	row = choice->way->trials->row;
	if (!row->result->complete)
		NOTE("The run ended before it had decided. To go on, give the same command with "
		     "--resume, before any --.");
	else if (!row->entry->work.in_rounds && !pmb_entry_is_command(row->entry))
		NOTE("These modes did not take turns. To decide, use --repeat=auto and "
		     "--scratch=1, "
		     "on jobs that write no log or trace.");
	else if (!row->entry->work.until_decided)
		NOTE("These repeats leave a choice undecided. To decide, run the job with "
		     "--repeat=auto.");
	else if (choice->gap.rounds >= PMB_MOST_ROUNDS)
		NOTE("%u rounds were too noisy to decide. %s, and stop other work on the machine.",
		     PMB_MOST_ROUNDS,
		     pmb_entry_is_command(row->entry)
			     ? "Give the command more work to do"
			     : "Give the job a longer --runtime or a larger --size");
	else
		NOTE("The budget ran out with %s and %s undecided. To decide, run it again with a "
		     "larger --budget, on a quiet machine.",
		     choice->way->name, choice->next->name);
}

/* It comes before all else, since the answer is then not the one for the job as it stands. */
static void note_other_choice(struct caveats *c, enum pmb_application need)
{
	const struct pmb_choice *own = &c->advice->own_choices[need];
	const struct pmb_way *best = c->advice->choices[need].way;
	struct pmb_page *page = c->page;

	if (!best || !own->way || !own->contenders[best->mode])
		return;
	NOTE("With the job's own %s, take %s: its speed is %sx that of %s%s.",
	     pmb_threads_text(own->way->trials->row).text, own->way->name,
	     pmb_ratio_text(exp(pmb_ways_gap(own->way, own->contenders[best->mode]).lead)).text,
	     best->name, own->outcome == PMB_UNDECIDED ? ", though that is undecided" : "");
}

static void note_own_threads(struct caveats *c, enum pmb_application need)
{
	static const char *const verbs[] = { [PMB_FASTER] = "is faster than",
					     [PMB_TIED] = "ties with",
					     [PMB_UNDECIDED] = "is undecided against" };
	const struct pmb_choice *own = &c->advice->own_choices[need];
	struct pmb_page *page = c->page;

	if (!c->advice->sweeps_threads || !c->advice->choices[need].next)
		return;
	if (!own->next)
		NOTE("The sweep leaves out the job's own thread count. Add that to sweep.numjobs "
		     "for an answer there.");
	else if (own->way->mode == c->advice->choices[need].way->mode)
		NOTE("With the job's own %s, %s %s %s (%sx).",
		     pmb_threads_text(own->way->trials->row).text, own->way->name,
		     verbs[own->outcome], own->next->name, pmb_ratio_text(exp(own->gap.lead)).text);
}

static void note_tail(struct caveats *c, enum pmb_application need)
{
	const struct pmb_lead *tail = &c->advice->exceptions[need].tail;
	struct pmb_page *page = c->page;

	if (tail->ahead)
		NOTE("%s has more throughput than %s, but the worse p99: %s against %s, in %s.",
		     mode_of(tail->behind), mode_of(tail->ahead),
		     pmb_metric_text(PMB_METRIC_P99, tail->behind).text,
		     pmb_metric_text(PMB_METRIC_P99, tail->ahead).text,
		     place_of(page, tail->behind));
}

static void note_entry(struct caveats *c, const struct pmb_entry *entry)
{
	struct pmb_page *page = c->page;
	const struct pmb_warning *substitute = pmb_entry_warning(entry, PMB_WARNING_SUBSTITUTE);

	if (substitute)
		NOTE("The job did not run as it is written: %s.", substitute->message);
	if (pmb_entry_is_replay(entry))
		NOTE("A replay lacks the application's own work, so the application will gain "
		     "less, and its commits take longer where it keeps the CPUs busy. To measure "
		     "that, make it the job: see 'pmbench help run'.");
	/* As in an older result, or in files of different jobs. */
	if (entry->asked_direct == PMB_YES && entry->page_cache &&
	    pmb_io_mode_is_cached(entry->mode))
		NOTE("The job did not run as it is written: %s lost its O_DIRECT in the cached "
		     "modes. Repeat the run, with all of the application's jobs in it.",
		     entry->name);
	if (pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
		NOTE("Some writes were never made durable, which favours the cached modes. If the "
		     "application syncs, add its fdatasync= to the job.");
	if (pmb_entry_has_warning(entry, PMB_WARNING_CACHE_RESIDENT))
		NOTE("A cache served much of the data (see the warning cache-resident), so the "
		     "ranking may differ on a larger working set.");
}

static void note_work(struct caveats *c, enum pmb_application need)
{
	const struct pmb_choice *choice = &c->advice->choices[need];
	struct pmb_page *page = c->page;

	if (!choice->way)
		return;
	if (choice->sibling)
		NOTE("Take %s: its speed is %sx that of %s.", choice->way->name,
		     pmb_ratio_text(exp(pmb_ways_gap(choice->way, choice->sibling).lead)).text,
		     choice->sibling->name);
	PMB_EACH_TRIAL(trial, choice->way)
		note_entry(c, trial->row->entry);
	if (c->advice->ways.several_hosts)
		NOTE("These results come from several hosts, which are averaged. The guarantees "
		     "and the commands are those of %s. For one host's own advice, report its "
		     "files alone.",
		     choice->way->trials->row->result->machine.name);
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

static void note_unranked(struct caveats *c, enum pmb_application need)
{
	const struct pmb_ways *ways = &c->advice->ways;
	const struct pmb_choice *choice = &c->advice->choices[need];
	const char *opening = "the job does not ask for O_DIRECT on every file. If the application "
			      "does, put direct=1 in the job";
	struct pmb_page *page = c->page;

	if (ways->direct)
		opening =
			"the job asks for O_DIRECT, and the application would have to change that";
	/* A command has no mapped mode, and one that failed has a note of its own. */
	if (!choice->way && pmb_entry_is_command(ways->items->trials->row->entry))
		return;
	if (!choice->way)
		NOTE("%s would fit this job, but %s.", pmb_io_mode_names[choice->plainest],
		     absence_of(page, choice->plainest));
	PMB_EACH_WAY(way, ways) {
		const enum pmb_standing standing = pmb_way_standing(ways, way, need);

		if (standing == PMB_WAY_OPENS_OTHERWISE)
			NOTE("%s is not ranked, because %s.", way->name, opening);
		if (standing == PMB_WAY_DID_OTHER_WORK)
			NOTE("%s is not ranked, because it did not do the same work as the others. "
			     "Its rows, or the list of skipped jobs, say how it differs.",
			     way->name);
	}
}

static void note_tear(struct caveats *c)
{
	const struct pmb_way *safe = c->advice->choices[PMB_NEEDS_ATOMIC_SECTORS].way;
	const struct pmb_entry *entry = safe ? safe->trials->row->entry : NULL;
	struct pmb_page *page = c->page;
	const struct pmb_tear *tear = pmb_page_tear(page);

	if (!tear)
		return;
	if (tear->verdict == PMB_TEAR_INCONCLUSIVE)
		NOTE("%s The part on torn writes says why.", pmb_tear_finding(page, tear));
	if (tear->verdict == PMB_TEAR_NO_FAILURE)
		NOTE("A test that finds no failure is no proof, and the filesystem's own "
		     "superblock "
		     "can be torn too. Only sector mode rules torn sectors out.");
	if (entry && entry->sector_bytes && entry->sector_bytes < tear->sector_bytes &&
	    !pmb_entry_pretends(entry))
		NOTE("The sectors that were measured have only %s, which is not enough. Repeat the "
		     "run with --sector_size=%ju, and build the mode as that report says.",
		     pmb_format_bytes((double)entry->sector_bytes).text,
		     (uintmax_t)tear->sector_bytes);
}

struct pmb_text_set pmb_advice_caveats(struct pmb_page *page,
				       const struct pmb_recommendation *advice)
{
	static void (*const notes[])(struct caveats *, enum pmb_application) = {
		note_other_choice, note_reversal, note_undecided, note_own_threads,
		note_tail,	   note_work,	  note_unranked,
	};
	struct caveats all = { page, advice, { page->arena } }, *c = &all;

	PMB_EACH_ROW(row, page->rows->all)
		if (pmb_entry_is_command(row->entry) && !pmb_row_can_be_judged(row))
			NOTE("%s is not ranked, because the command gave no sound figure there. "
			     "Its row says why.",
			     mode_of(row));
	note_tear(c);
	for (size_t i = 0; i < PMB_COUNT(notes); i++)
		for (int need = 0; need < PMB_APPLICATIONS; need++)
			if (pmb_page_answers(page, need))
				notes[i](c, need);
	PMB_EACH_ROW(row, page->rows->all)
		if (pmb_row_metric(row) == PMB_METRIC_COMMIT_P50 &&
		    !row->entry->commit.moments.count)
			NOTE("This leaves out %s, since a replay with a pace or a runtime is "
			     "judged by its commits, and it has none.",
			     row->entry->name);
	return all.texts;
}

static const char *method_of(struct pmb_page *page, const struct pmb_choice *choice)
{
	const char *pair = SAY("%s against %s", choice->way->name, choice->next->name);

	if (!choice->gap.rounds)
		return SAY("%s: they did not take turns in rounds.", pair);
	return SAY("%s: they took turns in %zu round%s.", pair, choice->gap.rounds,
		   choice->gap.rounds == 1 ? "" : "s");
}

void pmb_page_add_method(struct pmb_page *page, const struct pmb_recommendation *advice)
{
	ADD(PMB_HEADING, "How the choice was made");
	ADD(PMB_SENTENCES,
	    "Each need gets the safest and simplest mode that no other is clearly faster than. A "
	    "mode is faster if it leads by 5% or more and the interval leaves out 1. It is a tie "
	    "if neither leads by 5%, and the whole interval is within 15%. Anything else is "
	    "undecided. A bar's whisker is the 95% interval of that mode's own repeats.");
	ADD(PMB_SENTENCES,
	    "Software that was written for disks may count on a sector never being half written. "
	    "Repairing torn pages from a log is not enough: a database that does so can still lose "
	    "commits, or fail to start, if a sector of that log or of a control file is torn.");
	for (int need = 0; need < PMB_APPLICATIONS; need++) {
		const struct pmb_exceptions *found = &advice->exceptions[need];

		if (advice->choices[need].next)
			ADD(PMB_ITEM, method_of(page, &advice->choices[need]));
		for (size_t i = 0; i < PMB_MIN(found->reversal_count, (size_t)MOST_REVERSALS); i++)
			ADD(PMB_ITEM, SAY("Against %s, %s.", mode_of(found->reversals[i].behind),
					  lead_text(page, &found->reversals[i])));
		if (found->reversal_count > MOST_REVERSALS)
			ADD(PMB_ITEM, SAY("The JSON has %zu more such places.",
					  found->reversal_count - MOST_REVERSALS));
	}
}
