/*
 * bs against bssplit and bsrange. As in fio, those two win wherever they stand, unless bs is a
 * later sweep, whose rows bear its sizes as their names.
 */
#include "jobs.h"

bool pmb_bs_prevails(const struct pmb_line *bs, const struct pmb_line *mix)
{
	return bs->order > mix->order && bs->sweep;
}

static bool covers_both_directions(const struct pmb_line *line)
{
	for (size_t i = 0; i < line->values.count; i++)
		if (!pmb_pair_fills_both(line->values.items[i]))
			return false;
	return true;
}

static const char *prefix(const struct pmb_line *line)
{
	return line->sweep ? "sweep." : "";
}

int pmb_block_sizes_settle(struct pmb_jobs *jobs, struct pmb_section *section,
			   struct pmb_error *error)
{
	struct pmb_line *bs = pmb_scope_find(&section->scope, PMB_FIELD(bs_bytes));
	struct pmb_line *mix = pmb_scope_find(&section->scope, PMB_FIELD(sizes));
	struct pmb_line *winner, *loser;

	if (!bs || !mix)
		return 0;
	winner = pmb_bs_prevails(bs, mix) ? bs : mix;
	loser = winner == bs ? mix : bs;
	if (pmb_sweep_read(jobs, winner, error))
		return -1;
	if (!covers_both_directions(winner)) {
		section->mix = mix;
		return 0;
	}
	section->scope.slots[pmb_option_slot(loser->option)] = NULL;
	section->note = pmb_arena_printf(
		&jobs->arena, "%s%s sets the block sizes, so %s%s has no effect%s", prefix(winner),
		winner->option->info.name, prefix(loser), loser->option->info.name,
		loser == bs ? "; --sweep.bs=SIZE would override it" : "");
	return 0;
}
