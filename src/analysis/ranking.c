/* Ranks the ways that meet a need of an application. A set of modes has a bit for each. */
#include "pmbench/ranking.h"

#include <math.h>
#include <stdlib.h>

static int by_work(const void *work, const void *trial)
{
	return PMB_ORDER(*(const size_t *)work, ((const struct pmb_trial *)trial)->work);
}

const struct pmb_trial *pmb_way_trial(const struct pmb_way *way, size_t work)
{
	return bsearch(&work, way->trials, way->trial_count, sizeof(*way->trials), by_work);
}

struct pmb_gap pmb_ways_gap(const struct pmb_way *a, const struct pmb_way *b)
{
	struct pmb_gaps gaps = { 1 };

	PMB_EACH_TRIAL(own, a) {
		const struct pmb_trial *other = pmb_way_trial(b, own->work);

		if (other)
			pmb_gaps_add(&gaps, own->row, other->row, pmb_row_metric(own->row));
	}
	return pmb_gaps_mean(&gaps);
}

static bool suits(enum pmb_io_mode mode, enum pmb_application application)
{
	if (application == PMB_NEEDS_ATOMIC_SECTORS)
		return pmb_io_modes[mode].atomic;
	return pmb_io_modes[mode].mapped == (application == PMB_MAPS_MEMORY);
}

/* Those in which it could also keep opening its files as the job does. */
static unsigned modes_for(const struct pmb_ways *ways, enum pmb_application application)
{
	unsigned modes = 0;

	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++) {
		const struct pmb_io_mode_facts *facts = &pmb_io_modes[mode];

		/* DAX has no page cache, with O_DIRECT or without. */
		if (suits(mode, application) && (facts->dax || facts->direct == ways->direct))
			modes |= 1U << mode;
	}
	return modes;
}

static bool is_in(const struct pmb_way *way, unsigned modes)
{
	return modes >> way->mode & 1;
}

/* The way that shares the most work with others, on whose work the rest are ranked. */
static const struct pmb_way *reference_of(const struct pmb_ways *ways, unsigned modes)
{
	const struct pmb_way *reference = NULL;
	size_t most = 0;

	PMB_EACH_WAY(way, ways) {
		size_t shared = 1;

		PMB_EACH_TRIAL(trial, way)
			shared += ways->takers[trial->work] - 1;
		if (is_in(way, modes) && shared > most) {
			reference = way;
			most = shared;
		}
	}
	return reference;
}

/* A mode that skipped the hardest part of a job must not win on the rest. */
static bool did_work_of(const struct pmb_ways *ways, const struct pmb_way *way,
			const struct pmb_way *reference)
{
	bool shares = false;

	if (!way || !reference)
		return false;
	PMB_EACH_TRIAL(trial, reference) {
		if (pmb_way_trial(way, trial->work))
			shares = true;
		else if (ways->takers[trial->work] > 1)
			return false;
	}
	return shares;
}

enum pmb_standing pmb_way_standing(const struct pmb_ways *ways, const struct pmb_way *way,
				   enum pmb_application application)
{
	const unsigned modes = modes_for(ways, application);

	if (!suits(way->mode, application))
		return PMB_WAY_UNSUITED;
	if (!is_in(way, modes))
		return PMB_WAY_OPENS_OTHERWISE;
	if (!did_work_of(ways, way, reference_of(ways, modes)))
		return PMB_WAY_DID_OTHER_WORK;
	return PMB_WAY_RANKED;
}

static const struct pmb_way *fastest(const struct pmb_ways *ways, unsigned modes,
				     const struct pmb_way *reference, const struct pmb_way *except)
{
	const struct pmb_way *best = NULL;

	PMB_EACH_WAY(way, ways) {
		if (way == except || !is_in(way, modes) || !did_work_of(ways, way, reference))
			continue;
		if (!best || pmb_ways_gap(way, best).lead > 0)
			best = way;
	}
	return best;
}

static bool is_beaten(const struct pmb_way *way, const struct pmb_way *const *contenders)
{
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++) {
		struct pmb_gap gap;

		if (!contenders[mode])
			continue;
		gap = pmb_ways_gap(way, contenders[mode]);
		if (gap.lead < 0 && pmb_gap_certainty(gap) == PMB_GAP_CLEAR)
			return true;
	}
	return false;
}

/* The ways go from the safest and simplest, and only evidence is worth leaving one for the next. */
static const struct pmb_way *first_unbeaten(const struct pmb_ways *ways, unsigned modes,
					    const struct pmb_way *const *contenders)
{
	const struct pmb_way *reference = reference_of(ways, modes);

	PMB_EACH_WAY(way, ways)
		if (is_in(way, modes) && did_work_of(ways, way, reference) &&
		    !is_beaten(way, contenders))
			return way;
	return fastest(ways, modes, reference, NULL);
}

static enum pmb_decision decision_of(struct pmb_gap gap)
{
	const enum pmb_certainty certainty = pmb_gap_certainty(gap);

	if (certainty == PMB_GAP_CLEAR && gap.lead > 0)
		return PMB_FASTER;
	return certainty == PMB_GAP_TIE ? PMB_TIED : PMB_UNDECIDED;
}

/* The outcome is the weakest of those against each contender. */
static void conclude(struct pmb_choice *choice)
{
	choice->outcome = PMB_FASTER;
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++) {
		const struct pmb_way *other = choice->contenders[mode];
		enum pmb_decision outcome;
		struct pmb_gap gap;

		if (!other)
			continue;
		gap = pmb_ways_gap(choice->way, other);
		outcome = decision_of(gap);
		if (choice->next && outcome < choice->outcome)
			continue;
		if (choice->next && outcome == choice->outcome && gap.lead >= choice->gap.lead)
			continue;
		choice->next = other;
		choice->gap = gap;
		choice->outcome = outcome;
	}
}

/* A mode is done once it is settled against every other, or only against those that have not lost.
 */
static unsigned open_modes_of(const struct pmb_way *const *field)
{
	unsigned modes = 0;

	for (int a = 0; a < PMB_IO_MODE_END; a++) {
		if (!field[a] || is_beaten(field[a], field))
			continue;
		for (int b = 0; b < PMB_IO_MODE_END; b++) {
			enum pmb_certainty certainty;

			if (b == a || !field[b] ||
			    field[a]->trials->row->entry->repeat_count !=
				    field[b]->trials->row->entry->repeat_count)
				continue;
			certainty = pmb_gap_certainty(pmb_ways_gap(field[a], field[b]));
			if (certainty != PMB_GAP_CLEAR && certainty != PMB_GAP_TIE)
				modes |= 1U << a | 1U << b;
		}
	}
	return modes;
}

struct pmb_choice pmb_ways_choose(const struct pmb_ways *ways, enum pmb_application application)
{
	static const enum pmb_io_mode plainest[] = { PMB_SECTOR_CACHED, PMB_FSDAX_DAX,
						     PMB_FSDAX_MAPPED };
	const unsigned modes = modes_for(ways, application);
	const struct pmb_way *reference = reference_of(ways, modes), *way;
	struct pmb_choice choice = { .gap = { NAN, NAN },
				     PMB_UNDECIDED,
				     .plainest = plainest[application] };
	unsigned open_modes;

	if (application == PMB_NEEDS_ATOMIC_SECTORS && ways->direct)
		choice.plainest = PMB_SECTOR_DIRECT;
	for (int mode = 0; mode < PMB_IO_MODE_END; mode++)
		choice.contenders[mode] = fastest(ways, modes & 1U << mode, reference, NULL);
	way = first_unbeaten(ways, modes, choice.contenders);
	if (!way)
		return choice;
	choice.way = way;
	choice.contenders[way->mode] = way;
	open_modes = open_modes_of(choice.contenders);
	choice.contenders[way->mode] = NULL;
	conclude(&choice);
	if (choice.outcome == PMB_UNDECIDED)
		choice.open_modes = open_modes;
	choice.sibling = fastest(ways, 1U << way->mode, way, way);
	if (application == PMB_NEEDS_ATOMIC_SECTORS)
		choice.rival =
			fastest(ways, modes_for(ways, PMB_SURVIVES_TEARS) & ~modes, way, NULL);
	return choice;
}

static struct pmb_level level_of(const struct pmb_ways *ways, const struct pmb_way *way,
				 const struct pmb_way *reference)
{
	double logs[PMB_MOST_REPEATS] = { 0 }, sum = 0, works = 0;
	size_t repeats = PMB_COUNT(logs);
	struct pmb_sample sample = { 0 };

	PMB_EACH_TRIAL(shared, reference) {
		const struct pmb_trial *trial = pmb_way_trial(way, shared->work);

		if (!trial || ways->takers[shared->work] < 2)
			continue;
		works++;
		sum += log(pmb_row_speed(trial->row));
		repeats = PMB_MIN(repeats, trial->row->entry->repeat_count);
		for (size_t i = 0; i < repeats; i++)
			logs[i] += pmb_row_log_speed(trial->row, pmb_row_metric(trial->row), i);
	}
	for (size_t i = 0; i < repeats; i++)
		pmb_sample_add(&sample, exp((logs[i] - sum) / works));
	return (struct pmb_level){ way, exp(sum / works), pmb_sample_margin(&sample) };
}

struct pmb_levels pmb_ways_levels(const struct pmb_ways *ways, const struct pmb_choice *choices)
{
	const struct pmb_way *reference = reference_of(ways, ~0U);
	struct pmb_levels levels = { .in_bytes = true };

	if (!reference)
		return levels;
	PMB_EACH_TRIAL(trial, reference) {
		if (ways->takers[trial->work] < 2)
			continue;
		levels.works++;
		levels.row = trial->row;
		levels.in_bytes &= pmb_row_metric(trial->row) == PMB_METRIC_BANDWIDTH;
	}
	for (int mode = 0; levels.works && mode < PMB_IO_MODE_END; mode++) {
		const struct pmb_way *way = fastest(ways, 1U << mode, reference, NULL);

		for (int need = 0; need < PMB_APPLICATIONS; need++)
			if (did_work_of(ways, choices[need].way, reference) &&
			    is_in(choices[need].way, 1U << mode))
				way = choices[need].way;
		if (way)
			levels.items[levels.count++] = level_of(ways, way, reference);
	}
	return levels;
}

bool pmb_recommend(struct pmb_recommendation *advice, const struct pmb_rows *rows)
{
	*advice = (struct pmb_recommendation){ 0 };
	if (!pmb_ways_find(&advice->ways, rows, PMB_BEST_THREADS))
		return false;
	PMB_EACH_ROW(row, rows->all)
		advice->sweeps_threads |= row->entry->work.other_threads;
	if (advice->sweeps_threads)
		pmb_ways_find(&advice->own_ways, rows, PMB_OWN_THREADS);
	for (int need = 0; need < PMB_APPLICATIONS; need++) {
		advice->choices[need] = pmb_ways_choose(&advice->ways, need);
		advice->own_choices[need] = pmb_ways_choose(&advice->own_ways, need);
		advice->exceptions[need] =
			pmb_choice_exceptions(&advice->choices[need], rows->arena);
	}
	return !rows->arena->failed;
}
