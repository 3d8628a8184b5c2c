/* Finds the odd one out. docs/checks.md explains the test. */
#include "fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The median absolute deviation of a normal distribution, in standard deviations. */
#define MAD_OF_NORMAL 0.6745
/* The share of comparisons of like machines that may raise an alarm. */
#define FALSE_ALARMS 0.01

/* Of two results, nothing says which is the odd one. */
#define LEAST_RESULTS 3

/* How many results' worth of weight the usual drift has. */
#define USUAL_FREEDOM 8

static int by_value(const void *a, const void *b)
{
	return PMB_ORDER(*(const double *)a, *(const double *)b);
}

static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* Two sections of one name are two points, in each result. */
static void list_points(struct pmb_fleet *fleet)
{
	struct pmb_rows *rows = &fleet->rows;
	struct pmb_arena *arena = &rows->arena;
	struct pmb_text_set keys = { arena }, identities = { arena };

	pmb_rows_list_swept(rows, &keys);
	fleet->points = pmb_arena_array(arena, rows->count + 1, sizeof(*fleet->points));
	for (const struct pmb_row *row = rows->rows;
	     !arena->failed && row < rows->rows + rows->count; row++) {
		const char *identity = pmb_row_title(row, &keys, false, arena);
		size_t place = row->result - rows->results;
		struct pmb_fleet_point *point;

		if (row->entry->partial)
			continue;
		point = &fleet->points[pmb_text_set_index(&identities, identity)];
		while (!arena->failed && point->rows && point->rows[place]) {
			identity = pmb_arena_printf(arena, "%s+", identity);
			point = &fleet->points[pmb_text_set_index(&identities, identity)];
		}
		if (!point->rows) {
			point->title = pmb_row_title(row, &keys, true, arena);
			point->rows = pmb_arena_array(arena, fleet->count, sizeof(void *));
		}
		if (!point->rows)
			return;
		point->rows[place] = row;
		point->count++;
	}
	fleet->point_count = identities.count;
}

static bool most_have(const struct pmb_fleet *fleet, const struct pmb_fleet_point *point)
{
	return 2 * point->count > fleet->count;
}

static void find_median(const struct pmb_fleet *fleet, struct pmb_fleet_point *point, size_t m,
			double *values)
{
	double confidence =
		1 - FALSE_ALARMS / (double)(PMB_MEASURES * PMB_MAX(fleet->rows.count, (size_t)1));
	double median, deviation, freedom;
	size_t count = 0;

	for (size_t i = 0; i < fleet->count; i++) {
		const struct pmb_row *row = point->rows[i];
		double value;

		if (!row || pmb_entry_doubt(row->entry))
			continue;
		value = pmb_metric_value(pmb_measures[m].metric, row);
		if (value > 0)
			values[count++] = log(value);
	}
	point->medians[m] = NAN;
	if (count < LEAST_RESULTS || !most_have(fleet, point))
		return;
	median = median_of(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - median);
	deviation = median_of(values, count) / MAD_OF_NORMAL;
	point->medians[m] = exp(median);
	/*
	 * A median deviation is as uncertain as a standard one from half as many values. A few
	 * results say little about it, so it is pooled with the drift that runs usually have.
	 */
	freedom = (double)count / 2 + USUAL_FREEDOM;
	deviation = sqrt(((double)count / 2 * deviation * deviation +
			  USUAL_FREEDOM * pmb_measures[m].drift * pmb_measures[m].drift) /
			 freedom);
	point->margins[m] = fmax(pmb_student_t(confidence, INFINITY) * pmb_measures[m].drift,
				 pmb_student_t(confidence, freedom) * deviation);
	if (pmb_measures[m].better > 0)
		point->margins[m] = fmin(point->margins[m], log(PMB_BEYOND_NOISE));
}

static void judge_at(struct pmb_fleet *fleet, struct pmb_member *member,
		     const struct pmb_fleet_point *point, const struct pmb_row *row, size_t m)
{
	const struct pmb_metric *metric = &pmb_metrics[pmb_measures[m].metric];
	double value = pmb_metric_value(pmb_measures[m].metric, row);
	double share = value / point->medians[m], step = log(share);
	bool rate = pmb_measures[m].better > 0;

	if (rate && fabs(step) >= member->distance) {
		member->distance = fabs(step);
		member->share = share;
	}
	/* A server that is much faster is odd too: it may not be making its writes durable. */
	if ((rate ? fabs(step) : step) > point->margins[m] && fabs(share - 1) > fleet->threshold)
		pmb_text_set_add(&member->reasons,
				 pmb_arena_printf(&fleet->rows.arena,
						  "%s: %s %s is %.0f%% %s the median of %s",
						  point->title, metric->title,
						  metric->format(value).text, 100 * fabs(share - 1),
						  share < 1 ? "below" : "above",
						  metric->format(point->medians[m]).text));
}

static void judge_point(struct pmb_fleet *fleet, struct pmb_member *member,
			const struct pmb_fleet_point *point, const struct pmb_row *row)
{
	static const struct pmb_doubt too_few = {
		"fewer than three results have sound figures for it",
		"run it again where it is missing or unjudged"
	};
	static const struct pmb_doubt untimed = { "it has no p99, and the others have",
						  "run it with the same timing" };
	struct pmb_arena *arena = &fleet->rows.arena;
	const struct pmb_doubt *doubt;

	if (!row) {
		pmb_text_set_add(&member->reasons,
				 pmb_arena_printf(arena,
						  "%s: it has no whole result, and most have",
						  point->title));
		return;
	}
	doubt = pmb_entry_doubt(row->entry);
	if (!doubt && isnan(point->medians[0]))
		doubt = &too_few;
	for (size_t m = 0; !doubt && m < PMB_MEASURES; m++)
		judge_at(fleet, member, point, row, m);
	if (!doubt && !isnan(point->medians[1]) && isnan(pmb_metric_value(PMB_METRIC_P99, row)))
		doubt = &untimed;
	if (!doubt)
		return;
	pmb_text_set_add(&member->doubts,
			 pmb_arena_printf(arena, "%s: %s", point->title, doubt->cause));
	if (!member->remedy)
		member->remedy = doubt->remedy;
}

static void judge(struct pmb_fleet *fleet, size_t place)
{
	const struct pmb_result *result = &fleet->rows.results[place];
	struct pmb_member *member = &fleet->members[place];
	struct pmb_arena *arena = &fleet->rows.arena;
	const char *detail = fleet->history
				     ? pmb_arena_copy(arena, pmb_result_date(result, true).text)
				     : result->machine.name;

	*member =
		(struct pmb_member){ result,
				     pmb_arena_printf(arena, detail && *detail ? "%s (%s)" : "%s%s",
						      detail ? detail : "", result->label),
				     NAN,
				     .reasons = { arena },
				     .doubts = { arena },
				     .differences = { arena } };
	if (!result->complete)
		pmb_text_set_add(&member->reasons, "its run did not end");
	for (const struct pmb_fleet_point *point = fleet->points;
	     point < fleet->points + fleet->point_count; point++)
		if (most_have(fleet, point))
			judge_point(fleet, member, point, point->rows[place]);
	if (member->reasons.count)
		fleet->outlier_count++;
	else if (member->doubts.count)
		fleet->unjudged_count++;
}

static int by_oddness(const void *a, const void *b)
{
	const struct pmb_member *x = a, *y = b;

	if (!x->reasons.count != !y->reasons.count)
		return x->reasons.count ? -1 : 1;
	if (!x->doubts.count != !y->doubts.count)
		return x->doubts.count ? -1 : 1;
	return x->distance != y->distance ? PMB_ORDER(y->distance, x->distance)
					  : PMB_ORDER(x->result, y->result);
}

static void differ(const struct pmb_fleet *fleet, const struct pmb_result *usual,
		   const struct pmb_result *odd, struct pmb_text_set *differences)
{
	pmb_results_differ(usual, odd, differences);
	for (size_t i = 0; i < fleet->point_count; i++) {
		const struct pmb_row *a = fleet->points[i].rows[usual - fleet->rows.results],
				     *b = fleet->points[i].rows[odd - fleet->rows.results];

		if (a && b)
			pmb_rows_differ(a, b, differences);
	}
}

/* What is each host's own, such as its name, differs between two typical ones as well. */
static void explain(struct pmb_fleet *fleet, struct pmb_member *member)
{
	const struct pmb_member *typical = &fleet->members[fleet->count - 2];
	struct pmb_arena scratch = { 0 };
	struct pmb_text_set lists[2] = { { &scratch }, { &scratch } };

	for (int i = 0; i < 2; i++)
		differ(fleet, typical[i].result, member->result, &lists[i]);
	for (size_t i = 0; i < lists[1].count; i++)
		if (!pmb_text_set_add(&lists[0], lists[1].texts[i]))
			pmb_text_set_add(&member->differences, lists[1].texts[i]);
	fleet->rows.arena.failed |= scratch.failed;
	pmb_arena_free(&scratch);
}

static void append_list(char *text, size_t bytes, const char *lead, const struct pmb_text_set *list)
{
	for (size_t i = 0; i < list->count; i++)
		pmb_append(text, bytes, "%s%s", i ? "; " : lead, list->texts[i]);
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
	added.message = pmb_arena_copy(&fleet->rows.arena, *message ? message : NULL);
	pmb_cases_add(&fleet->cases, added);
}

static int survey(struct pmb_fleet *fleet, struct pmb_error *error)
{
	struct pmb_arena *arena = &fleet->rows.arena;
	double *values = pmb_arena_array(arena, fleet->count, sizeof(*values));
	bool shared = false;

	fleet->members = pmb_arena_array(arena, fleet->count, sizeof(*fleet->members));
	fleet->cases = (struct pmb_cases){ "compare", arena };
	list_points(fleet);
	if (arena->failed)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < fleet->point_count; i++) {
		for (size_t m = 0; m < PMB_MEASURES; m++)
			find_median(fleet, &fleet->points[i], m, values);
		shared |= fleet->points[i].count >= LEAST_RESULTS &&
			  most_have(fleet, &fleet->points[i]);
	}
	if (!shared)
		return pmb_fail(
			error,
			"compare runs of one job file; 'pmbench report' shows any results side by "
			"side",
			"no point is in at least three of the results, and in most of them");
	for (size_t i = 0; i < fleet->count; i++)
		judge(fleet, i);
	qsort(fleet->members, fleet->count, sizeof(*fleet->members), by_oddness);
	for (size_t i = 0; i < fleet->count; i++) {
		if (i < fleet->outlier_count)
			explain(fleet, &fleet->members[i]);
		add_case(fleet, &fleet->members[i]);
	}
	return arena->failed ? pmb_fail_memory(error) : 0;
}

struct pmb_fleet *pmb_fleet_new(const struct pmb_result *results, size_t count, double threshold,
				struct pmb_error *error)
{
	struct pmb_fleet *fleet = malloc(sizeof(*fleet));

	if (fleet)
		*fleet = (struct pmb_fleet){ .threshold = threshold,
					     .count = count,
					     .history = true };
	for (size_t i = 0; fleet && i < count; i++)
		fleet->history &= !results[i].from_fio &&
				  pmb_text_same(results[i].machine.name, results->machine.name);
	if (fleet ? pmb_rows_make(&fleet->rows, results, count, error) || survey(fleet, error)
		  : pmb_fail_memory(error)) {
		pmb_fleet_delete(fleet);
		return NULL;
	}
	return fleet;
}

void pmb_fleet_delete(struct pmb_fleet *fleet)
{
	if (fleet)
		pmb_arena_free(&fleet->rows.arena);
	free(fleet);
}

const struct pmb_cases *pmb_fleet_cases(const struct pmb_fleet *fleet)
{
	return &fleet->cases;
}
