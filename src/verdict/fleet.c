/* Names the odd ones out among many results, with the reasons. */
#include "pmbench/health.h"
#include "pmbench/verdict.h"

#include <math.h>
#include <stdlib.h>

#define SAY(...) pmb_arena_printf(fleet->rows.arena, __VA_ARGS__)

static void judge_at(const struct pmb_fleet *fleet, struct pmb_member *member,
		     const struct pmb_match *match)
{
	const struct pmb_row *row = match->rows[member->place];
	struct pmb_deviation found;

	if (!row) {
		pmb_text_set_add(&member->reasons,
				 SAY("%s: it has no whole result, and most have", match->title));
		return;
	}
	found = pmb_deviation_of(match, row, fleet->threshold);
	if (fabs(log(found.shares[PMB_MEASURE_RATE])) >= member->distance) {
		member->share = found.shares[PMB_MEASURE_RATE];
		member->distance = fabs(log(member->share));
	}
	for (int id = 0; id < PMB_MEASURES; id++) {
		const enum pmb_metric_id measured = pmb_measure_of(id, row)->metric;
		const struct pmb_metric *metric = &pmb_metrics[measured];

		if (!found.odd[id])
			continue;
		pmb_text_set_add(&member->reasons,
				 SAY("%s: %s %s is %.0f%% %s the median of %s", match->title,
				     metric->title,
				     metric->format(pmb_metric_value(measured, row)).text,
				     100 * fabs(found.shares[id] - 1),
				     found.shares[id] < 1 ? "below" : "above",
				     metric->format(match->medians[id]).text));
	}
	if (!found.doubt)
		return;
	pmb_text_set_add(&member->doubts,
			 SAY("%s: %s", match->title, pmb_doubts[found.doubt].cause));
	if (!member->remedy)
		member->remedy = pmb_doubts[found.doubt].remedy;
}

static const char *name_of(const struct pmb_fleet *fleet, const struct pmb_result *result)
{
	const struct pmb_text date = pmb_result_date(result, true);
	const char *detail = fleet->history ? date.text : result->machine.name;

	if (!detail || !*detail)
		return result->label;
	return SAY("%s (%s)", detail, result->label);
}

/* Servers that all have one fault are alike, but none of them is fit. */
static void add_health(const struct pmb_fleet *fleet, struct pmb_member *member,
		       struct pmb_curves curves)
{
	const struct pmb_result_audit *audit = &member->result->audit;
	const struct pmb_health health = pmb_result_health(curves, member->result);

	if (audit->made && health.outcome == PMB_FAILED && health.curve)
		pmb_text_set_add(&member->reasons,
				 SAY("it fails by itself: %s",
				     pmb_curve_text(health.curve, fleet->rows.arena)));
	for (size_t i = 0; i < audit->finding_count; i++)
		if (pmb_finding_is_grave(&audit->findings[i]))
			pmb_text_set_add(&member->reasons,
					 SAY("it fails its audit: %s: %s", audit->findings[i].id,
					     audit->findings[i].message));
}

static void judge(struct pmb_fleet *fleet, size_t place, struct pmb_curves curves)
{
	const struct pmb_result *result = &fleet->rows.results[place];
	const struct pmb_text_set none = { fleet->rows.arena };
	struct pmb_member *member = &fleet->members[place];

	*member = (struct pmb_member){ result, place, name_of(fleet, result), NAN };
	member->reasons = member->doubts = member->differences = none;
	if (!result->complete)
		pmb_text_set_add(&member->reasons, "its run did not end");
	add_health(fleet, member, curves);
	for (size_t i = 0; i < fleet->matches.count; i++)
		if (fleet->matches.items[i].usual)
			judge_at(fleet, member, &fleet->matches.items[i]);
	if (member->reasons.count)
		fleet->outlier_count++;
	else if (member->doubts.count)
		fleet->unjudged_count++;
}

static int by_oddness(const void *a, const void *b)
{
	const struct pmb_member *x = a, *y = b;

	if (!x->reasons.count != !y->reasons.count)
		return PMB_ORDER(y->reasons.count, x->reasons.count);
	if (!x->doubts.count != !y->doubts.count)
		return PMB_ORDER(y->doubts.count, x->doubts.count);
	if (x->distance != y->distance)
		return PMB_ORDER(y->distance, x->distance);
	return PMB_ORDER(x->place, y->place);
}

/* What is each host's own, such as its name, differs between two typical ones as well. */
static void explain(struct pmb_fleet *fleet, struct pmb_member *member)
{
	const struct pmb_member *typical = &fleet->members[fleet->count - 2];
	struct pmb_arena scratch = { 0 };
	struct pmb_text_set lists[2] = { { &scratch }, { &scratch } };

	for (int i = 0; i < 2; i++)
		pmb_setups_differ(fleet->rows.results, &fleet->matches, typical[i].place,
				  member->place, &lists[i]);
	for (size_t i = 0; i < lists[1].count; i++)
		if (!pmb_text_set_add(&lists[0], lists[1].texts[i]))
			pmb_text_set_add(&member->differences, lists[1].texts[i]);
	fleet->rows.arena->failed |= scratch.failed;
	pmb_arena_free(&scratch);
}

static void append_list(char *text, size_t bytes, const char *lead, const struct pmb_text_set *list)
{
	for (size_t i = 0; i < list->count; i++, lead = "; ")
		pmb_append(text, bytes, "%s%s", lead, list->texts[i]);
}

static void add_case(struct pmb_fleet *fleet, const struct pmb_member *member)
{
	struct pmb_case added = { member->name, "like the others", PMB_PASSED, .asked = true };
	char message[2048] = "";

	if (member->reasons.count) {
		added.outcome = PMB_FAILED;
		append_list(message, sizeof(message), "", &member->reasons);
		append_list(message, sizeof(message),
			    ". Its set-up differs: ", &member->differences);
	} else if (member->doubts.count) {
		added.outcome = PMB_UNCHECKED;
		added.remedy = member->remedy;
		append_list(message, sizeof(message), "could not be judged: ", &member->doubts);
	}
	if (*message)
		added.message = SAY("%s", message);
	pmb_cases_add(&fleet->cases, added);
}

const char *pmb_decline_subject(const struct pmb_decline *decline)
{
	return decline->match ? decline->match->title : "all points together";
}

const char *pmb_decline_text(const struct pmb_fleet *fleet, const struct pmb_decline *decline)
{
	const char *how = "over the whole series";

	if (decline->step)
		how = SAY("in one step, at %s", name_of(fleet, decline->step));
	return SAY("%s %s by %.0f%% %s, and the results otherwise drift by %.1f%%",
		   pmb_metrics[decline->measure->metric].title,
		   decline->share < 0 ? "fell" : "rose", 100 * fabs(decline->share), how,
		   100 * decline->drift);
}

static void add_declines(struct pmb_fleet *fleet)
{
	const struct pmb_case none = { "all points", "has not declined", PMB_PASSED,
				       .asked = true };

	fleet->declines = pmb_declines_find(&fleet->rows, &fleet->matches, fleet->threshold);
	if (!fleet->declines.count)
		pmb_cases_add(&fleet->cases, none);
	for (size_t i = 0; i < fleet->declines.count; i++) {
		const struct pmb_decline *decline = &fleet->declines.items[i];
		struct pmb_case added = { pmb_decline_subject(decline), none.name, PMB_FAILED,
					  pmb_decline_text(fleet, decline), .asked = true };

		if (!decline->clear) {
			added.outcome = PMB_UNCHECKED;
			added.message = SAY("could not be judged: %s", added.message);
			added.remedy = pmb_doubts[PMB_DOUBT_NOISE].remedy;
		}
		pmb_cases_add(&fleet->cases, added);
	}
}

int pmb_fleet_make(struct pmb_fleet *fleet, const struct pmb_result *results, size_t count,
		   double threshold, struct pmb_arena *arena, struct pmb_error *error)
{
	struct pmb_curves curves;

	*fleet =
		(struct pmb_fleet){ pmb_rows_make(results, count, arena), threshold, .count = count,
				    .history = true, .cases = { "compare", arena } };
	fleet->matches = pmb_medians_of(&fleet->rows);
	fleet->members = pmb_arena_array(arena, count, sizeof(*fleet->members));
	if (arena->failed)
		return pmb_fail_memory(error);
	if (!fleet->matches.shared)
		return pmb_fail(
			error,
			"compare runs of one job file; 'pmbench report' shows any results side by "
			"side",
			"no point is in at least three of the results, and in most of them");
	for (size_t i = 0; i < count; i++)
		fleet->history &= !results[i].from_fio &&
				  pmb_text_same(results[i].machine.name, results->machine.name);
	curves = pmb_curves_find(&fleet->rows);
	for (size_t i = 0; i < count; i++)
		judge(fleet, i, curves);
	qsort(fleet->members, count, sizeof(*fleet->members), by_oddness);
	if (fleet->history)
		add_declines(fleet);
	for (size_t i = 0; i < count; i++) {
		if (i < fleet->outlier_count)
			explain(fleet, &fleet->members[i]);
		add_case(fleet, &fleet->members[i]);
	}
	return arena->failed ? pmb_fail_memory(error) : 0;
}
