/* Where a choice does not hold: in some of the work, at some thread counts, or in the tail. */
#include "pmbench/ranking.h"

#include <math.h>
#include <stdlib.h>

/* Single runs have no interval. They decide nothing, but a lead of this factor is worth a word. */
#define SINGLE_LEAD 1.25

/* It has no rows unless @a is ahead, in a test that is one of so many. */
static struct pmb_lead lead_of(const struct pmb_row *a, const struct pmb_row *b,
			       enum pmb_metric_id metric, size_t tests)
{
	struct pmb_gaps gaps = { tests };
	enum pmb_certainty certainty;
	struct pmb_gap gap;

	pmb_gaps_add(&gaps, a, b, metric);
	gap = pmb_gaps_mean(&gaps);
	certainty = pmb_gap_certainty(gap);
	if (certainty == PMB_GAP_CLEAR && gap.lead > 0)
		return (struct pmb_lead){ a, b, gap };
	if (certainty == PMB_GAP_UNKNOWN && isfinite(gap.lead) && gap.lead >= log(SINGLE_LEAD))
		return (struct pmb_lead){ a, b, gap };
	return (struct pmb_lead){ 0 };
}

static void keep_larger(struct pmb_lead *largest, struct pmb_lead lead)
{
	if (lead.ahead && lead.gap.lead > largest->gap.lead)
		*largest = lead;
}

/* The row of @others with the same threads. Sweeps list their points in one order for each mode. */
static const struct pmb_row *counterpart(struct pmb_group own, size_t index,
					 struct pmb_group others)
{
	for (size_t i = 0; i < others.count; i++) {
		const struct pmb_row *other = others.rows[(index + i) % others.count];

		if (other->entry->thread_count == own.rows[index]->entry->thread_count)
			return other;
	}
	return NULL;
}

struct leads {
	struct pmb_lead *items;
	size_t count;
	struct pmb_lead largest;
};

static struct leads leads_of(const struct pmb_way *way, const struct pmb_way *other,
			     struct pmb_arena *arena)
{
	struct leads leads = { 0 };
	size_t tests = 0;

	PMB_EACH_TRIAL(trial, way)
		tests += trial->rows.count;
	PMB_EACH_TRIAL(trial, way) {
		const struct pmb_trial *theirs = pmb_way_trial(other, trial->work);

		for (size_t i = 0; theirs && i < trial->rows.count; i++) {
			const struct pmb_row *a = trial->rows.rows[i];
			const struct pmb_row *b = counterpart(trial->rows, i, theirs->rows);
			struct pmb_lead lead;

			if (!b)
				continue;
			lead = lead_of(a, b, pmb_row_metric(a), tests);
			keep_larger(&leads.largest, lead);
			if (lead.ahead)
				PMB_PUSH(arena, leads.items, leads.count, lead);
		}
	}
	return leads;
}

/* Among the rows that the choice rests on: where @fast has more throughput, and the worse p99. */
static void find_tail(struct pmb_lead *tail, const struct pmb_way *fast, const struct pmb_way *slow)
{
	PMB_EACH_TRIAL(trial, fast) {
		const struct pmb_trial *theirs = pmb_way_trial(slow, trial->work);

		/* One run's tail is too much a matter of chance to be worth a word. */
		if (!theirs || trial->row->entry->repeat_count < 2 ||
		    theirs->row->entry->repeat_count < 2)
			continue;
		if (pmb_row_metric(trial->row) == PMB_METRIC_BANDWIDTH &&
		    lead_of(trial->row, theirs->row, PMB_METRIC_BANDWIDTH, 1).ahead)
			keep_larger(tail, lead_of(theirs->row, trial->row, PMB_METRIC_P99,
						  fast->trial_count));
	}
}

static int by_lead(const void *a, const void *b)
{
	return PMB_ORDER(((const struct pmb_lead *)b)->gap.lead,
			 ((const struct pmb_lead *)a)->gap.lead);
}

struct pmb_exceptions pmb_choice_exceptions(const struct pmb_choice *choice,
					    struct pmb_arena *arena)
{
	struct pmb_exceptions found = { 0 };
	double largest = 0;

	for (int mode = 0; mode < PMB_IO_MODE_END; mode++) {
		const struct pmb_way *other = choice->contenders[mode];
		struct leads won, lost;

		if (!other)
			continue;
		find_tail(&found.tail, choice->way, other);
		find_tail(&found.tail, other, choice->way);
		won = leads_of(choice->way, other, arena);
		lost = leads_of(other, choice->way, arena);
		/* A mode that may simply be the faster one everywhere reverses nothing. */
		if (!won.count && choice->outcome == PMB_UNDECIDED)
			continue;
		for (size_t i = 0; i < lost.count; i++)
			PMB_PUSH(arena, found.reversals, found.reversal_count, lost.items[i]);
		if (lost.largest.gap.lead > largest)
			found.stronghold = won.largest;
		largest = fmax(largest, lost.largest.gap.lead);
	}
	if (found.reversal_count)
		qsort(found.reversals, found.reversal_count, sizeof(*found.reversals), by_lead);
	return found;
}
