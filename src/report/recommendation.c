/* The advice as typed facts, for programs. docs/recommendation.md lists the keys. */
#include "advice.h"

#include <math.h>

static const char *mode_of(const struct pmb_way *way)
{
	return way ? pmb_io_mode_names[way->mode] : NULL;
}

static void put_gap(struct pmb_json object, struct pmb_gap gap)
{
	struct pmb_json interval;

	pmb_json_real(object, "ratio", exp(gap.lead));
	if (isnan(gap.margin)) {
		pmb_json_null(object, "interval");
		return;
	}
	interval = pmb_json_array(object, "interval");
	pmb_json_real(interval, NULL, exp(gap.lead - gap.margin));
	pmb_json_real(interval, NULL, exp(gap.lead + gap.margin));
}

static void put_choice(struct pmb_json object, const struct pmb_choice *choice)
{
	static const char *const outcomes[] = PMB_NAMES(PMB_DECISIONS);

	pmb_json_text(object, "mode", mode_of(choice->way));
	pmb_json_text(object, "versus", mode_of(choice->next));
	pmb_json_text(object, "outcome", outcomes[choice->outcome]);
	put_gap(object, choice->gap);
	pmb_json_size(object, "rounds", choice->gap.rounds);
}

static void put_lead(struct pmb_json object, const struct pmb_lead *lead)
{
	const struct pmb_entry *entry = lead->ahead->entry;

	pmb_json_text(object, "mode", pmb_io_mode_names[entry->mode]);
	pmb_json_text(object, "versus", pmb_io_mode_names[lead->behind->entry->mode]);
	pmb_json_text(object, "job", entry->name);
	pmb_json_count(object, "point", entry->point);
	pmb_json_text(object, "workload", entry->workload);
	pmb_json_text(object, "direction", pmb_direction_names[lead->ahead->direction]);
	pmb_json_size(object, "threads", entry->thread_count);
	put_gap(object, lead->gap);
}

void pmb_advice_put_json(const struct pmb_recommendation *advice, const struct pmb_tear *tear,
			 struct pmb_json parent)
{
	static const char *const needs[] = PMB_NAMES(PMB_APPLICATION_NEEDS);
	const struct pmb_json list = pmb_json_array(parent, "recommendation");

	for (int need = 0; advice && need < PMB_APPLICATIONS; need++) {
		const struct pmb_exceptions *found = &advice->exceptions[need];
		const struct pmb_json item = pmb_json_object(list, NULL);
		struct pmb_json reversals;

		pmb_json_text(item, "need", needs[need]);
		pmb_json_answer(item, "applies", pmb_tear_finds_need(tear, need));
		put_choice(item, &advice->choices[need]);
		reversals = pmb_json_array(item, "reversals");
		for (size_t i = 0; i < found->reversal_count; i++)
			put_lead(pmb_json_object(reversals, NULL), &found->reversals[i]);
		if (found->tail.ahead)
			put_lead(pmb_json_object(item, "better_p99"), &found->tail);
		else
			pmb_json_null(item, "better_p99");
		if (advice->own_choices[need].way)
			put_choice(pmb_json_object(item, "own_threads"),
				   &advice->own_choices[need]);
		else
			pmb_json_null(item, "own_threads");
	}
}
