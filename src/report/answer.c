/* The first screen of a report that ranks modes. In a terminal, it keeps to 80 columns. */
#include "advice.h"

#include <math.h>

#define TESTED "has been tested to survive torn writes"

/* No application is named: only a test shows that one survives, and well-known ones do not. */
static const struct {
	const char *brief, *whole;
} needs[PMB_APPLICATIONS] = {
	{ "needs atomic sectors", "needs atomic sectors, or you do not know" },
	{ "survives torn writes", TESTED },
	{ "maps memory", "is written to map persistent memory" },
};

/* The modes fall into three classes by what a power cut does, each with the need that it meets. */
static const struct {
	const char *brief, *whole;
	size_t style;
	char letter;
} risks[PMB_APPLICATIONS] = {
	{ "A power cut tears no sector",
	  "A power cut tears no sector, but can cut a larger write short", 2, '#' },
	{ "can tear one", "A power cut can tear a sector", 4, '=' },
	{ "also loses unflushed stores",
	  "A power cut can tear a sector, and loses unflushed stores", 3, '+' },
};

static enum pmb_application risk_of(enum pmb_io_mode mode)
{
	if (pmb_io_modes[mode].atomic)
		return PMB_NEEDS_ATOMIC_SECTORS;
	return pmb_io_modes[mode].mapped ? PMB_MAPS_MEMORY : PMB_SURVIVES_TEARS;
}

struct pmb_text pmb_ratio_text(double ratio)
{
	if (ratio < 0.0095)
		return (struct pmb_text){ "<0.01" };
	if (ratio > 9999)
		return (struct pmb_text){ ">9999" };
	if (ratio < 1.995)
		return pmb_format_text("%.2f", ratio);
	return pmb_format_text("%.*f", ratio < 9.95, ratio);
}

struct pmb_text pmb_lead_text(struct pmb_gap gap)
{
	if (exp(gap.lead) < 1.995)
		return pmb_format_text("%.0f%% faster", 100 * expm1(gap.lead));
	return pmb_format_text("%s times as fast", pmb_ratio_text(exp(gap.lead)).text);
}

static const char *mode_name(const struct pmb_way *way)
{
	return pmb_io_mode_names[way->mode];
}

/* For a run in which the safe mode is the choice for an application that survives tears, too. */
static const char *headline_of_safe(struct pmb_page *page, const struct pmb_choice *plain,
				    const char *exception)
{
	const char *name = mode_name(plain->way);

	if (plain->outcome == PMB_UNDECIDED)
		return SAY("Undecided: take the safer mode, %s.", name);
	if (plain->outcome == PMB_TIED)
		return SAY("Use %s: it is the safe choice, and it ties with %s%s.", name,
			   mode_name(plain->next), exception);
	return SAY("Use %s: it is the safe choice, and faster than %s%s.", name,
		   mode_name(plain->next), exception);
}

/* PMB_APPLICATIONS unless a test has decided it. */
static int tested_need(const struct pmb_page *page)
{
	const struct pmb_tear *tear = pmb_page_tear(page);

	if (!tear || tear->verdict == PMB_TEAR_INCONCLUSIVE)
		return PMB_APPLICATIONS;
	return tear->verdict == PMB_TEAR_NO_FAILURE ? PMB_SURVIVES_TEARS : PMB_NEEDS_ATOMIC_SECTORS;
}

bool pmb_page_answers(const struct pmb_page *page, enum pmb_application need)
{
	return tested_need(page) == PMB_APPLICATIONS || tested_need(page) == (int)need;
}

/* What follows the name of the chosen @way. */
static const char *price_of(struct pmb_page *page, const struct pmb_way *way,
			    const struct pmb_way *other)
{
	struct pmb_gap gap;

	if (!other)
		return "";
	gap = pmb_ways_gap(way, other);
	if (pmb_gap_certainty(gap) != PMB_GAP_CLEAR)
		return SAY("; no clear difference from %s was measured", mode_name(other));
	if (gap.lead > 0)
		return SAY("; against %s, it is %s", mode_name(other), pmb_lead_text(gap).text);
	return SAY("; it costs %.0f%% against %s", -100 * expm1(gap.lead), mode_name(other));
}

static const char *headline_of_tested(struct pmb_page *page,
				      const struct pmb_recommendation *advice)
{
	const struct pmb_tear *tear = pmb_page_tear(page);
	const struct pmb_choice *choice = &advice->choices[tested_need(page)];
	const struct pmb_way *safe = advice->choices[PMB_NEEDS_ATOMIC_SECTORS].way;
	const struct pmb_way *other = choice->rival;
	const char *text = pmb_tear_finding(page, tear), *sectors = "";

	if (tear->verdict == PMB_TEAR_FAILS_ANYWAY)
		return SAY("%s No mode protects it, so none is recommended.", text);
	if (!choice->way)
		return SAY("%s Use sector mode, for which there is no figure.", text);
	if (tear->verdict == PMB_TEAR_NO_FAILURE)
		other = safe && safe != choice->way ? safe : choice->next;
	if (tear->sector_bytes > 512)
		sectors = SAY(" with sectors of %s",
			      pmb_format_bytes((double)tear->sector_bytes).text);
	return SAY("%s Use %s%s%s.", text, mode_name(choice->way), sectors,
		   price_of(page, choice->way, other));
}

static const char *headline_of(struct pmb_page *page, const struct pmb_recommendation *advice)
{
	const struct pmb_way *safe = advice->choices[PMB_NEEDS_ATOMIC_SECTORS].way;
	const struct pmb_choice *plain = &advice->choices[PMB_SURVIVES_TEARS];
	const bool maps = !plain->way || (plain->way == safe && !plain->next);
	const enum pmb_application need = maps ? PMB_MAPS_MEMORY : PMB_SURVIVES_TEARS;
	const struct pmb_choice *other = &advice->choices[need];
	const char *exception =
		advice->exceptions[need].reversal_count ? ", but not everywhere" : "";
	/* What is safe does not depend on what was measured. */
	const char *text = "Use sector mode, the safe choice, which was not measured";
	struct pmb_gap gap = { NAN, NAN };

	PMB_EACH_ROW(row, page->rows->all)
		if (!safe && pmb_io_modes[row->entry->mode].atomic &&
		    pmb_entry_is_command(row->entry))
			return "No mode is recommended: in sector mode, the safe choice, the "
			       "command failed or did not use its directory.";
	if (tested_need(page) != PMB_APPLICATIONS)
		return headline_of_tested(page, advice);
	if (safe)
		text = SAY("Use %s, the safe choice", mode_name(safe));
	if (!other->way)
		return SAY("%s.", text);
	if (other->way == safe)
		return headline_of_safe(page, other, exception);
	text = SAY("%s; if the application %s, ", text, maps ? needs[need].brief : TESTED);
	if (other->outcome == PMB_UNDECIDED)
		return SAY("%sit is undecided: take %s.", text, mode_name(other->way));
	if (safe)
		gap = pmb_ways_gap(other->way, safe);
	if (gap.lead > 0 && pmb_gap_certainty(gap) == PMB_GAP_CLEAR)
		return SAY("%s%s is %s%s.", text, mode_name(other->way), pmb_lead_text(gap).text,
			   exception);
	return SAY("%suse %s%s.", text, mode_name(other->way), exception);
}

static bool shows_figure(const struct pmb_levels *levels)
{
	return levels->works == 1 && pmb_entry_is_command(levels->row->entry);
}

static double bar_length(const struct pmb_levels *levels, const struct pmb_level *level)
{
	double fastest = 0;

	if (shows_figure(levels) && levels->row->entry->work.lower_is_better)
		return 1 / level->speed;
	if (shows_figure(levels) || levels->in_bytes)
		return level->speed;
	for (size_t i = 0; i < levels->count; i++)
		fastest = fmax(fastest, levels->items[i].speed);
	return level->speed / fastest;
}

static const char *chart_title(struct pmb_page *page, const struct pmb_recommendation *advice,
			       const struct pmb_levels *levels)
{
	const char *work = SAY("the geometric mean of %zu workloads", levels->works);
	const char *figure = "Bandwidth";

	if (shows_figure(levels))
		return SAY("%s of %.80s; %s is better",
			   levels->row->entry->work.time_is_figure ? "The time in seconds"
								   : "The figure",
			   levels->row->entry->name,
			   levels->row->entry->work.lower_is_better ? "lower" : "higher");
	if (levels->works == 1)
		work = SAY("%.110s", pmb_work_text(page, levels->row));
	if (levels->works == 2 && pmb_row_is_mixed(levels->row))
		work = "the geometric mean of the reads and the writes";
	if (pmb_entry_is_command(levels->row->entry))
		figure = "Speed against the fastest mode";
	else if (!levels->in_bytes)
		figure = "Speed, by latency, against the fastest mode";
	return SAY("%s%s: %s", figure, advice->sweeps_threads ? " at the best thread count" : "",
		   work);
}

static const char *bar_label(struct pmb_page *page, const struct pmb_ways *ways,
			     const struct pmb_way *way)
{
	if (page->illustrated && pmb_way_standing(ways, way, risk_of(way->mode)) != PMB_WAY_RANKED)
		return SAY("%s (not ranked)", mode_name(way));
	return mode_name(way);
}

static void add_bars(struct pmb_page *page, const struct pmb_recommendation *advice)
{
	const struct pmb_levels levels = pmb_ways_levels(&advice->ways, advice->choices);
	const struct pmb_level *first = levels.items, *end = first + levels.count;
	struct pmb_chart chart = { PMB_CHART_BARS, .y.unit = levels.in_bytes ? PMB_UNIT_BANDWIDTH
									     : PMB_UNIT_SHARE };

	if (!levels.count)
		return;
	if (shows_figure(&levels))
		chart.y.unit = PMB_UNIT_COUNT;
	chart.title = chart_title(page, advice, &levels);
	for (enum pmb_application risk = 0; risk < PMB_APPLICATIONS; risk++) {
		const char *name = page->brief ? risks[risk].brief : risks[risk].whole;
		bool occurs = false;

		for (const struct pmb_level *level = first; level < end; level++)
			occurs |= risk_of(level->way->mode) == risk;
		if (!occurs)
			continue;
		pmb_chart_add_series(&chart,
				     (struct pmb_chart_series){
					     chart.count || !risk ? name : risks[risk].whole,
					     risks[risk].style, .letter = risks[risk].letter },
				     page->arena);
		for (const struct pmb_level *level = first; level < end; level++) {
			const double y =
				risk_of(level->way->mode) == risk ? bar_length(&levels, level) : 0;

			pmb_chart_add_point(&chart,
					    (struct pmb_chart_point){
						    0, y, y * level->margin,
						    bar_label(page, &advice->ways, level->way) },
					    page->arena);
		}
	}
	ADD(PMB_CHART, .chart = &chart);
}

/* "0.25x fsdax-dax (0.24-0.26)" */
static const char *gap_text(struct pmb_page *page, struct pmb_gap gap, const struct pmb_way *other)
{
	const char *text = SAY("%sx %s", pmb_ratio_text(exp(gap.lead)).text, mode_name(other));

	if (isnan(gap.margin))
		return SAY("%s (unsure)", text);
	return SAY("%s (%s-%s)", text, pmb_ratio_text(exp(gap.lead - gap.margin)).text,
		   pmb_ratio_text(exp(gap.lead + gap.margin)).text);
}

static const char *speed_text(struct pmb_page *page, const struct pmb_choice *choice)
{
	static const char *const outcomes[] = {
		[PMB_FASTER] = "", [PMB_TIED] = "tie: ", [PMB_UNDECIDED] = "undecided: "
	};

	if (!choice->way)
		return "not measured";
	if (choice->next)
		return SAY("%s%s", outcomes[choice->outcome],
			   gap_text(page, choice->gap, choice->next));
	if (choice->rival)
		return gap_text(page, pmb_ways_gap(choice->way, choice->rival), choice->rival);
	return "no other mode to compare it with";
}

struct answer {
	struct pmb_page *page;
	const struct pmb_recommendation *advice;
	size_t first_need;
};

static void fill_need(struct pmb_cells *line, const void *subject, size_t index)
{
	const struct answer *answer = subject;
	const size_t need = answer->first_need + index;
	struct pmb_page *page = answer->page;
	const struct pmb_choice *choice = &answer->advice->choices[need];
	const char *name = need == PMB_NEEDS_ATOMIC_SECTORS ? "sector mode" : "-";

	if (choice->way)
		name = page->brief ? mode_name(choice->way) : choice->way->name;
	pmb_cells_add(line, PMB_CELL_WORDS, "If the application",
		      page->brief ? needs[need].brief : needs[need].whole);
	pmb_cells_add(line, PMB_CELL_ANSWER, "Use", name);
	pmb_cells_add(line, PMB_CELL_WORDS, "Its speed (95% interval)", speed_text(page, choice));
	if (!page->brief)
		pmb_cells_add(
			line, PMB_CELL_WORDS, "Its risk",
			risks[risk_of(choice->way ? choice->way->mode : choice->plainest)].whole);
}

void pmb_page_add_answer(struct pmb_page *page, const struct pmb_recommendation *advice)
{
	const bool tested = tested_need(page) != PMB_APPLICATIONS;
	const struct answer answer = { page, advice, tested ? tested_need(page) : 0 };

	ADD(PMB_SENTENCES, headline_of(page, advice), .name = "answer");
	ADD(PMB_COLUMNS, .name = "recommendation");
	ADD(PMB_PANEL);
	add_bars(page, advice);
	ADD(PMB_END);
	if (!tested || pmb_page_tear(page)->verdict != PMB_TEAR_FAILS_ANYWAY) {
		ADD(PMB_PANEL, .name = "needs");
		ADD(PMB_TABLE, .table = &(struct pmb_table){ fill_need, &answer,
							     tested ? 1 : PMB_APPLICATIONS });
		ADD(PMB_END);
	}
	ADD(PMB_END);
}
