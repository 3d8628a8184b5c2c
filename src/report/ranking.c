/* Ranks the ways that meet a need of an application. */
#include "advice.h"

#include <math.h>

bool pmb_way_has_mode_for(const struct pmb_way *way, const struct pmb_app_need *need)
{
	return pmb_io_modes[way->mode].mapped == need->mapped &&
	       (pmb_io_modes[way->mode].atomic || !need->atomic);
}

bool pmb_way_meets(const struct pmb_ways *ways, const struct pmb_way *way,
		   const struct pmb_app_need *need)
{
	const struct pmb_io_mode_facts *mode = &pmb_io_modes[way->mode];

	/* DAX has no page cache, with O_DIRECT or without. */
	return pmb_way_has_mode_for(way, need) && (mode->dax || mode->direct == ways->direct);
}

const struct pmb_way *pmb_ways_reference(const struct pmb_ways *ways,
					 const struct pmb_app_need *need)
{
	const struct pmb_way *reference = NULL;
	size_t most = 0;

	PMB_EACH_WAY(way, ways) {
		size_t shared = 1;

		PMB_EACH_TRIAL(trial, way)
			shared += ways->takers[trial->work] - 1;
		if (pmb_way_meets(ways, way, need) && shared > most) {
			reference = way;
			most = shared;
		}
	}
	return reference;
}

/* A mode that skipped the hardest part of a job must not win on the rest. */
bool pmb_way_did_work_of(const struct pmb_ways *ways, const struct pmb_way *way,
			 const struct pmb_way *reference)
{
	PMB_EACH_TRIAL(trial, reference)
		if (ways->takers[trial->work] > 1 && !pmb_way_trial(way, trial->work))
			return false;
	return !isnan(pmb_ways_gap(way, reference).lead);
}

const struct pmb_way *pmb_ways_fastest(const struct pmb_ways *ways, const struct pmb_app_need *need,
				       enum pmb_io_mode except)
{
	const struct pmb_way *reference = pmb_ways_reference(ways, need), *best = NULL;

	PMB_EACH_WAY(way, ways)
		if (way->mode != except && pmb_way_meets(ways, way, need) &&
		    pmb_way_did_work_of(ways, way, reference) &&
		    (!best || pmb_ways_gap(way, best).lead > 0))
			best = way;
	return best;
}

/* Within one mode, only a lead that is beyond the noise is worth another engine or option. */
static bool is_as_good(const struct pmb_way *way, const struct pmb_way *best)
{
	struct pmb_gap gap = pmb_ways_gap(best, way);

	return gap.lead < log(PMB_TIE) ||
	       (way->mode == best->mode && pmb_gap_certainty(gap) == PMB_GAP_NOISY);
}

/* The ways are listed from the safest and simplest, so the first that is level with the best wins.
 */
const struct pmb_way *pmb_ways_choose(const struct pmb_ways *ways, const struct pmb_app_need *need)
{
	const struct pmb_way *best = pmb_ways_fastest(ways, need, PMB_IO_MODE_NONE);

	PMB_EACH_WAY(way, ways)
		if (best && pmb_way_meets(ways, way, need) &&
		    pmb_way_did_work_of(ways, way, best) && is_as_good(way, best))
			return way;
	return best;
}
