/* The shape of a memory: its knees, its write granule, its collapse and a hot spot's tail. */
#include "pmbench/findings.h"

#include <math.h>
#include <stdlib.h>

/* docs/reports.md states these, so change the two together. */
#define RISING 1.15
#define KNEE 1.4
#define LEVEL 0.75 /* a rate that keeps this share of another is level with it */
#define MOST_NOISE 0.25
#define HOT_SPOT_BYTES (64 * PMB_KIB)
#define LEAST_REWRITES 100

const double pmb_tail_percents[] = { 50, 90, 99, 99.9, 99.99, 99.999 };

/* In order of x, and then of threads. */
struct curve {
	struct pmb_spot *spots;
	size_t count;
	struct pmb_arena *arena;
};

static double working_set(const struct pmb_row *row)
{
	return (double)row->entry->working_set_bytes;
}

/* Whether it had the machine to itself, and went in one direction as fast as it could. */
static bool ran_freely(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (entry->work.from_fio || entry->paced || row->point->count > 1)
		return false;
	for (size_t i = 1; i < entry->thread_count; i++)
		if (entry->threads[i].job != entry->threads->job)
			return false;
	return entry->thread_count && pmb_row_can_be_judged(row);
}

static bool is_chase(const struct pmb_row *row)
{
	return row->entry->chase && row->entry->thread_count == 1 && ran_freely(row);
}

/* System calls have costs and locks of their own, which would pass for the memory's. */
static bool is_store(const struct pmb_row *row)
{
	return row->direction == PMB_WRITE && row->entry->work.engine == PMB_CLASS_STORES &&
	       ran_freely(row);
}

static bool is_random_store(const struct pmb_row *row)
{
	const struct pmb_work *work = &row->entry->work;
	int exponent;

	return is_store(row) && work->order == PMB_RANDOM_ORDER && work->uniform &&
	       frexp(pmb_row_block_bytes(row), &exponent) == 0.5;
}

static bool is_timed_store(const struct pmb_row *row)
{
	return is_store(row) && row->entry->latency[PMB_WRITE].bin_count;
}

static bool is_within_noise(const struct pmb_spot *a, const struct pmb_spot *b)
{
	const struct pmb_gap gap = pmb_gap_between(a->row, b->row);

	return fabs(gap.lead) <= gap.margin;
}

static struct pmb_knee knee_of(const struct pmb_spot *from, const struct pmb_spot *to,
			       const struct pmb_spot *last)
{
	struct pmb_knee knee = { from, to, from, !is_within_noise(from, to) };

	for (const struct pmb_spot *step = from; step < to; step++)
		if (step[1].y / step->y > knee.steepest[1].y / knee.steepest->y)
			knee.steepest = step;
	/* A knee is a rise that lasts. */
	for (const struct pmb_spot *later = to; later <= last; later++)
		knee.clear &= later->y >= RISING * from->y;
	return knee;
}

static bool find_knees(struct pmb_observation *found, struct curve curve)
{
	const struct pmb_spot *last = curve.spots + curve.count - 1;
	const double floor_ns = (double)found->row->entry->timer_floor_ns;

	if (curve.count < 3 || last->x < 4 * curve.spots->x)
		return false;
	found->knees = pmb_arena_array(curve.arena, curve.count, sizeof(*found->knees));
	if (!found->knees)
		return false;
	for (const struct pmb_spot *from = curve.spots, *to; from < last;
	     from = to + (to == from)) {
		for (to = from; to < last && to[1].x > to->x && to[1].y >= RISING * to->y;)
			to++;
		if (to->y < KNEE * from->y || to->y - from->y < floor_ns / 2)
			continue;
		found->knees[found->knee_count] = knee_of(from, to, last);
		if (found->knees[found->knee_count++].clear)
			found->showing = PMB_SHOWS_IT;
	}
	return true;
}

/* Keeps the spots that the memory alone can have limited. */
static void drop_disturbed(struct pmb_observation *found, struct curve *curve)
{
	static const enum pmb_warning_id ids[] = { PMB_WARNING_CACHE_RESIDENT, PMB_WARNING_OVERLAP,
						   PMB_WARNING_OVERSUBSCRIBED, PMB_WARNING_CPU_BUSY,
						   PMB_WARNING_PAUSED };

	found->rows = curve->count;
	curve->count = 0;
	for (size_t i = 0; i < found->rows; i++) {
		bool disturbed = false;

		for (size_t w = 0; w < PMB_COUNT(ids); w++)
			disturbed |= pmb_entry_has_warning(curve->spots[i].row->entry, ids[w]);
		if (!disturbed)
			curve->spots[curve->count++] = curve->spots[i];
	}
	found->disturbed = found->rows - curve->count;
}

/* Whether twice the threads were tried at this size, and gained little. */
static bool is_saturated(const struct pmb_spot *best, struct curve curve)
{
	double enough = INFINITY, most = 0;

	for (const struct pmb_spot *spot = curve.spots; spot < curve.spots + curve.count; spot++) {
		if (spot->x != best->x)
			continue;
		most = pmb_row_threads(spot->row);
		if (spot->y >= LEVEL * best->y)
			enough = fmin(enough, most);
	}
	return most >= 2 * enough;
}

/*
 * Under a granule, writes of every size go at one rate, and at it bandwidth is full. A thread's own
 * cost for each write can draw the same curve, but more threads then go faster.
 */
static enum pmb_showing granule_of(struct pmb_observation *found, struct curve curve)
{
	struct pmb_spot best[64]; /* at each power of two, over the thread counts */
	const struct pmb_spot *top = best, *edge = best, *last;
	size_t sizes = 0;

	for (const struct pmb_spot *spot = curve.spots; spot < curve.spots + curve.count; spot++) {
		const bool new_size = !sizes || spot->x != best[sizes - 1].x;

		if (new_size && sizes < PMB_COUNT(best))
			best[sizes++] = *spot;
		else if (!new_size && spot->y > best[sizes - 1].y)
			best[sizes - 1] = *spot;
	}
	if (sizes < 3)
		return PMB_SHOWS_TOO_LITTLE;
	last = best + sizes - 1;
	found->first = *best;
	found->last = *last;
	for (const struct pmb_spot *spot = best; spot <= last; spot++) {
		found->mark = *spot;
		if (pmb_metric_margin(PMB_METRIC_BANDWIDTH, spot->row) > MOST_NOISE * spot->y)
			return PMB_SHOWS_NOISE;
		if (spot->y > top->y)
			top = spot;
	}
	while (edge < last && fabs(log(edge[1].y / edge[1].x * best->x / best->y)) <= -log(LEVEL))
		edge++;
	if (edge == last)
		return PMB_SHOWS_NO_END;
	found->mark = *top;
	if (edge == best || edge->y < LEVEL * top->y)
		return best->y < LEVEL * top->y ? PMB_SHOWS_A_SLOPE : PMB_SHOWS_NOTHING;
	found->mark = *edge;
	return is_saturated(best, curve) ? PMB_SHOWS_IT : PMB_SHOWS_OTHER_CAUSE;
}

static bool find_granule(struct pmb_observation *found, struct curve curve)
{
	if (found->last.x < 4 * found->first.x)
		return false;
	drop_disturbed(found, &curve);
	found->showing = granule_of(found, curve);
	return true;
}

static bool threads_vary(struct curve curve)
{
	return curve.count > 1 && curve.spots[0].row->entry->thread_count !=
					  curve.spots[curve.count - 1].row->entry->thread_count;
}

static enum pmb_showing collapse_of(struct pmb_observation *found, struct curve curve)
{
	struct pmb_gap gap;

	if (!threads_vary(curve))
		return PMB_SHOWS_TOO_LITTLE;
	found->mark = curve.spots[0];
	found->last = curve.spots[curve.count - 1];
	for (size_t i = 1; i + 1 < curve.count; i++)
		if (curve.spots[i].y > found->mark.y)
			found->mark = curve.spots[i];
	gap = pmb_gap_between(found->last.row, found->mark.row);
	/* The interval has room for both a collapse and no loss at all. */
	if (gap.lead + gap.margin >= 0 && gap.lead - gap.margin < log(LEVEL))
		return PMB_SHOWS_NOISE;
	return found->last.y < LEVEL * found->mark.y ? PMB_SHOWS_IT : PMB_SHOWS_NOTHING;
}

/* Of several block sizes, only the largest. */
static bool find_collapse(struct pmb_observation *found, struct curve curve)
{
	for (; curve.spots->x != found->last.x; curve.count--)
		curve.spots++;
	if (!threads_vary(curve))
		return false;
	found->row = found->last.row;
	drop_disturbed(found, &curve);
	found->showing = collapse_of(found, curve);
	return true;
}

/* Writes that took @ns or more, with @spare added, for each nanosecond that was timed. */
static double stall_rate(const struct pmb_spot *spot, double ns, double spare)
{
	const struct pmb_latency *latency = &spot->row->entry->latency[PMB_WRITE];
	double stalls = spare;

	for (size_t i = 0; i < latency->bin_count; i++)
		if ((double)pmb_bucket_midpoint_ns(latency->bins[i].bucket) >= ns)
			stalls += (double)latency->bins[i].count;
	return stalls / latency->moments.sum_ns;
}

/*
 * Interrupts make a tail jump on any memory, so only wider writes can show what the spot adds.
 * They come by the clock: slower writes meet them at a lower percentile, but no more often.
 */
static enum pmb_showing cause_of_jump(struct pmb_observation *found)
{
	if (found->last.x <= 1024 * HOT_SPOT_BYTES)
		return PMB_SHOWS_NO_END;
	if (pmb_entry_has_warning(found->row->entry, PMB_WARNING_CPU_BUSY) ||
	    pmb_entry_has_warning(found->row->entry, PMB_WARNING_PAUSED))
		return PMB_SHOWS_DISTURBANCE;
	for (size_t i = found->tail.jump; i < found->tail.known; i++) {
		const double ns = found->tail.ns[i] / 2;

		found->tail.stall_ns = ns;
		if (stall_rate(&found->first, ns, 0) >= PMB_JUMP * stall_rate(&found->last, ns, 1))
			return PMB_SHOWS_IT;
	}
	return PMB_SHOWS_OTHER_CAUSE;
}

static bool find_tail(struct pmb_observation *found, struct curve curve)
{
	const struct pmb_entry *entry = found->row->entry;
	const struct pmb_latency *latency = &entry->latency[PMB_WRITE];
	double *ns = found->tail.ns;
	size_t known = 0, jump = 1;

	if (curve.spots->x > HOT_SPOT_BYTES ||
	    (double)entry->total.bytes[PMB_WRITE] < LEAST_REWRITES * curve.spots->x)
		return false;
	for (; known < PMB_TAIL_PERCENTILES; known++) {
		if (pmb_has_few_samples(latency, pmb_tail_percents[known]))
			break;
		ns[known] = fmax(pmb_latency_percentile_ns(latency, pmb_tail_percents[known]), 1);
		if (known && ns[known] / ns[known - 1] > ns[jump] / ns[jump - 1])
			jump = known;
	}
	found->tail.known = known;
	if (known < 2) {
		found->showing = PMB_SHOWS_TOO_LITTLE;
	} else if (ns[jump] >= PMB_JUMP * ns[jump - 1]) {
		found->tail.jump = jump;
		found->showing = cause_of_jump(found);
	}
	return true;
}

#define ANY_CURVE "name", "description", "stonewall"

static const struct study {
	bool (*wants)(const struct pmb_row *row);
	double (*x)(const struct pmb_row *row);
	/* False if the curve is not one that could show it. */
	bool (*find)(struct pmb_observation *found, struct curve curve);
	const char *free[6]; /* all other options are the same along a curve */
} studies[] = {
	[PMB_TOPIC_KNEES] = { is_chase, working_set, find_knees, { ANY_CURVE, "size" } },
	[PMB_TOPIC_GRANULE] = { is_random_store,
				pmb_row_block_bytes,
				find_granule,
				{ ANY_CURVE, "bs", "numjobs" } },
	[PMB_TOPIC_COLLAPSE] = { is_store,
				 pmb_row_block_bytes,
				 find_collapse,
				 { ANY_CURVE, "bs", "numjobs" } },
	[PMB_TOPIC_TAIL] = { is_timed_store, working_set, find_tail, { ANY_CURVE, "size" } },
};

static int by_place(const void *a, const void *b)
{
	const struct pmb_spot *p = a, *q = b;

	if (p->x != q->x)
		return PMB_ORDER(p->x, q->x);
	if (p->row->entry->thread_count != q->row->entry->thread_count)
		return PMB_ORDER(p->row->entry->thread_count, q->row->entry->thread_count);
	return PMB_ORDER(p->row, q->row);
}

static void study_curve(struct pmb_findings *findings, enum pmb_topic topic, struct pmb_group rows,
			struct pmb_arena *arena)
{
	struct curve curve = { pmb_arena_array(arena, rows.count, sizeof(*curve.spots)), 0, arena };
	struct pmb_observation found = { topic };

	PMB_EACH_ROW(row, rows) {
		const struct pmb_spot spot = { row, studies[topic].x(row),
					       pmb_metric_value(pmb_row_metric(row), row) };

		if (curve.spots && spot.x > 0 && spot.y > 0)
			curve.spots[curve.count++] = spot;
	}
	if (!curve.count)
		return;
	qsort(curve.spots, curve.count, sizeof(*curve.spots), by_place);
	found.first = curve.spots[0];
	found.last = curve.spots[curve.count - 1];
	found.row = found.first.row;
	if (studies[topic].find(&found, curve))
		PMB_PUSH(arena, findings->items, findings->count, found);
}

void pmb_find_shapes(struct pmb_findings *findings, const struct pmb_rows *rows)
{
	for (enum pmb_topic topic = 0; topic < PMB_COUNT(studies); topic++) {
		const struct pmb_likeness alike = { PMB_SAME_FILE | PMB_SAME_TARGET |
							    PMB_SAME_OPTIONS,
						    studies[topic].free,
						    .wants = studies[topic].wants };
		const struct pmb_groups curves = pmb_rows_group(rows->all, &alike, rows->arena);

		for (size_t i = 0; i < curves.count; i++)
			study_curve(findings, topic, curves.items[i], rows->arena);
	}
}
