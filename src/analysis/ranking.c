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
	double lead = 0, squares = 0, count = 0;

	PMB_EACH_TRIAL(own, a) {
		const struct pmb_trial *other = pmb_way_trial(b, own->work);
		struct pmb_gap gap;

		if (!other)
			continue;
		gap = pmb_gap_between(own->row, other->row);
		lead += gap.lead;
		squares += gap.margin * gap.margin;
		/* The reads and the writes of one job rise and fall together. */
		if (pmb_row_is_mixed(own->row) && !pmb_entry_is_replay(own->row->entry))
			squares += gap.margin * gap.margin;
		count++;
	}
	if (count == 0)
		return (struct pmb_gap){ NAN, NAN };
	return (struct pmb_gap){ lead / count, sqrt(squares) / count };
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
	if (!way || !reference)
		return false;
	PMB_EACH_TRIAL(trial, reference)
		if (ways->takers[trial->work] > 1 && !pmb_way_trial(way, trial->work))
			return false;
	return !isnan(pmb_ways_gap(way, reference).lead);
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

/* Within one mode, only a lead that is beyond the noise is worth another engine or option. */
static bool is_as_good(const struct pmb_way *way, const struct pmb_way *best)
{
	struct pmb_gap gap = pmb_ways_gap(best, way);

	return gap.lead < log(PMB_TIE) ||
	       (way->mode == best->mode && pmb_gap_certainty(gap) == PMB_GAP_NOISY);
}

/* The ways go from the safest and simplest, so the first that is level with the best wins. */
static const struct pmb_way *winner_of(const struct pmb_ways *ways, unsigned modes)
{
	const struct pmb_way *best = fastest(ways, modes, reference_of(ways, modes), NULL);

	PMB_EACH_WAY(way, ways)
		if (best && is_in(way, modes) && did_work_of(ways, way, best) &&
		    is_as_good(way, best))
			return way;
	return best;
}

/* A mean can hide that the other way wins a part. */
static size_t count_lost(const struct pmb_way *way, const struct pmb_way *other)
{
	size_t lost = 0;

	PMB_EACH_TRIAL(trial, way) {
		const struct pmb_trial *rival = pmb_way_trial(other, trial->work);
		struct pmb_gap gap;

		if (!rival)
			continue;
		gap = pmb_gap_between(rival->row, trial->row);
		lost += gap.lead >= log(PMB_TIE) && pmb_gap_certainty(gap) != PMB_GAP_NOISY;
	}
	return lost;
}

struct pmb_choice pmb_ways_choose(const struct pmb_ways *ways, enum pmb_application application)
{
	static const enum pmb_io_mode plainest[] = { PMB_SECTOR_CACHED, PMB_FSDAX_DAX,
						     PMB_FSDAX_MAPPED };
	const unsigned modes = modes_for(ways, application);
	const unsigned unmapped = modes_for(ways, PMB_SURVIVES_TEARS);
	const struct pmb_way *way = winner_of(ways, modes);
	struct pmb_choice choice = { way, .plainest = plainest[application] };

	if (application == PMB_NEEDS_ATOMIC_SECTORS && ways->direct)
		choice.plainest = PMB_SECTOR_DIRECT;
	if (!way)
		return choice;
	choice.next = fastest(ways, modes & ~(1U << way->mode), reference_of(ways, modes), NULL);
	if (choice.next)
		choice.lost = count_lost(way, choice.next);
	choice.sibling = fastest(ways, 1U << way->mode, way, way);
	if (application == PMB_NEEDS_ATOMIC_SECTORS)
		choice.rival = fastest(ways, unmapped & ~modes, way, NULL);
	if (application == PMB_MAPS_MEMORY && did_work_of(ways, way, winner_of(ways, unmapped)))
		choice.rival = winner_of(ways, unmapped);
	return choice;
}
