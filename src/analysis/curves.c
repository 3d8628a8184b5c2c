#include "pmbench/curves.h"

#include <math.h>
#include <stdlib.h>

/* On a level curve, the rate rises by less than the threads do to this power. */
#define LEVEL_POWER 0.25
/* Closer counts than these differ by no more than the noise. */
#define LEAST_STEP 1.25
/* Work with a loose range has given a third of it on healthy machines. */
#define LOOSE_SHARE 0.25
/* Threads that give under this share of what they would alone wait for the memory. */
#define SATURATED_SHARE 0.4
/* So far beyond its range, a figure is not that medium's; or is bad even for a loose range. */
#define FAR 2
#define IDLE_SHARE 0.1

const char *const pmb_load_keys[] = { "rate", "rate_iops", "thinktime", "numjobs", NULL };
static const char *const thread_keys[] = { "numjobs", NULL };

static double bandwidth(const struct pmb_row *row)
{
	return pmb_metric_value(PMB_METRIC_BANDWIDTH, row);
}

double pmb_row_load(const struct pmb_row *row)
{
	double sum = 0;

	PMB_EACH_ROW(other, *row->point) {
		if (other->entry->partial)
			return NAN;
		sum += bandwidth(other);
	}
	return sum;
}

static int by_load(const void *a, const void *b)
{
	return PMB_ORDER(pmb_row_load(*(const struct pmb_row *const *)a),
			 pmb_row_load(*(const struct pmb_row *const *)b));
}

void pmb_rows_sort_by_load(struct pmb_group rows)
{
	qsort(rows.rows, rows.count, sizeof(void *), by_load);
}

static int by_threads(const void *a, const void *b)
{
	return PMB_ORDER((*(const struct pmb_row *const *)a)->entry->thread_count,
			 (*(const struct pmb_row *const *)b)->entry->thread_count);
}

double pmb_row_latency_ns(const struct pmb_row *row)
{
	const double turn_ns = 1e9 * pmb_row_threads(row) / pmb_metric_value(PMB_METRIC_IOPS, row);
	const double mean_ns = pmb_entry_mean_ns(row->entry, row->direction);

	return row->entry->chase && !isnan(mean_ns) ? mean_ns : fmin(mean_ns, turn_ns);
}

bool pmb_rates_are_level(const struct pmb_rate_at *rates, size_t count)
{
	double best = 0, best_before = 0, threads_before = 0;

	for (size_t i = 0; i < count; i++) {
		best = fmax(best, rates[i].rate);
		if (rates[i].threads * LEAST_STEP > rates[count - 1].threads)
			continue;
		best_before = best;
		threads_before = rates[i].threads;
	}
	return best_before > 0 &&
	       best / best_before < pow(rates[count - 1].threads / threads_before, LEVEL_POWER);
}

static bool is_level(struct pmb_group rows, struct pmb_arena *arena)
{
	struct pmb_rate_at *rates = pmb_arena_array(arena, rows.count + 1, sizeof(*rates));

	for (size_t i = 0; rates && i < rows.count; i++)
		rates[i] = (struct pmb_rate_at){ pmb_row_threads(rows.rows[i]),
						 bandwidth(rows.rows[i]) };
	return rates && pmb_rates_are_level(rates, rows.count);
}

static const struct pmb_row *fastest(struct pmb_group rows)
{
	const struct pmb_row *best = rows.rows[0];

	PMB_EACH_ROW(row, rows)
		if (bandwidth(row) > bandwidth(best))
			best = row;
	return best;
}

/* System calls, page faults and checksums have costs of their own. */
static bool shows_memory(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const struct pmb_work *work = &entry->work;

	if (work->engine != PMB_CLASS_STORES || work->verifies || !work->prefaults)
		return false;
	if (entry->paced || entry->allocates || pmb_row_is_mixed(row))
		return false;
	return entry->thread_count && !entry->partial && bandwidth(row) > 0;
}

static bool shows_bandwidth(const struct pmb_row *row)
{
	const struct pmb_work *work = &row->entry->work;

	if (!shows_memory(row) || row->entry->chase || row->point->count > 1)
		return false;
	if ((row->direction == PMB_WRITE && work->cached_stores) ||
	    pmb_row_block_bytes(row) < PMB_LINE_BYTES)
		return false;
	return work->order == PMB_SEQUENTIAL_ORDER ||
	       (work->order == PMB_RANDOM_ORDER && work->uniform);
}

static bool shows_latency(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (row->direction != PMB_READ || entry->thread_count != 1 ||
	    !isfinite(pmb_row_load(row)) || entry->work.engine != PMB_CLASS_STORES ||
	    pmb_row_block_bytes(row) > 256)
		return false;
	return entry->chase || (shows_bandwidth(row) && entry->timing == PMB_TIMING_EACH &&
				entry->work.order == PMB_RANDOM_ORDER);
}

bool pmb_row_is_cached(const struct pmb_row *row)
{
	return row->entry->page_cache || pmb_entry_has_warning(row->entry, PMB_WARNING_OVERLAP) ||
	       pmb_entry_has_warning(row->entry, PMB_WARNING_CACHE_RESIDENT);
}

bool pmb_row_lacked_cpus(const struct pmb_row *row)
{
	return pmb_entry_has_warning(row->entry, PMB_WARNING_OVERSUBSCRIBED) ||
	       pmb_entry_has_warning(row->entry, PMB_WARNING_CPU_BUSY) ||
	       pmb_entry_has_warning(row->entry, PMB_WARNING_PAUSED);
}

/* The least that the best of these rows gives on healthy memory. */
static double least_healthy(const struct pmb_curve *curve, struct pmb_group rows,
			    struct pmb_arena *arena)
{
	const double plateau =
		PMB_LEAST_OF_RANGE * curve->range.low * (curve->range.loose ? LOOSE_SHARE : 1);
	const bool level = is_level(rows, arena);
	double least = 0;

	PMB_EACH_ROW(row, rows) {
		const double alone =
			pmb_row_threads(row) * bandwidth(*rows.rows) / pmb_row_threads(*rows.rows);
		const bool saturated = level || curve->value < SATURATED_SHARE * alone;
		const double medium = plateau * pmb_share_when_crowded(row->entry, row->direction);
		const double threads = pmb_least_from_threads(row->entry, row->direction);

		least = fmax(least, saturated ? medium : fmin(medium, threads));
	}
	return least;
}

static enum pmb_normality judge_bandwidth(const struct pmb_curve *curve, struct pmb_arena *arena)
{
	const struct pmb_medium *medium = &curve->best->entry->memory;
	const double ceiling = medium->type == PMB_MEDIUM_OPTANE ? FAR * curve->range.high
								 : (double)medium->rated.link_bytes;
	struct pmb_group calm = { pmb_arena_array(arena, curve->rows.count, sizeof(void *)) };

	if (curve->range.low <= 0)
		return PMB_NO_RANGE;
	if (curve->value >= PMB_LEAST_OF_RANGE * curve->range.low)
		return pmb_row_is_cached(curve->best) || (ceiling > 0 && curve->value > ceiling)
			       ? PMB_CACHED
			       : PMB_IS_NORMAL;
	if (curve->best->entry->page_cache)
		return PMB_CACHED;
	PMB_EACH_ROW(row, curve->rows)
		if (calm.rows && !pmb_row_lacked_cpus(row))
			calm.rows[calm.count++] = row;
	if (curve->value < least_healthy(curve, calm, arena))
		return PMB_IS_BELOW_NORMAL;
	if (curve->value < least_healthy(curve, curve->rows, arena))
		return PMB_DISTURBED;
	return curve->range.loose ? PMB_NOT_TELLING : PMB_LOWER_BOUND;
}

static struct pmb_curve bandwidth_curve(struct pmb_group rows, struct pmb_arena *arena)
{
	struct pmb_curve curve = { .rows = rows, .knee = NAN, .most_load = NAN };
	const struct pmb_row *fewest;

	qsort(rows.rows, rows.count, sizeof(void *), by_threads);
	fewest = rows.rows[0];
	curve.best = fastest(rows);
	curve.kind = curve.best->direction == PMB_READ ? PMB_CURVE_READ : PMB_CURVE_WRITE;
	curve.value = bandwidth(curve.best);
	curve.range = pmb_bandwidth_yardstick(curve.best->entry, curve.best->direction);
	curve.level = is_level(rows, arena);
	curve.slow_threads =
		fewest->entry->thread_count == 1 &&
		bandwidth(fewest) < pmb_least_from_threads(fewest->entry, fewest->direction);
	PMB_EACH_ROW(row, rows)
		if (!curve.first && bandwidth(row) >= 0.95 * curve.value)
			curve.first = row;
	curve.normality = judge_bandwidth(&curve, arena);
	return curve;
}

/* Where the line between two rows crosses that latency. */
static double find_knee(struct pmb_group rows, double knee_ns)
{
	for (size_t i = 1; i < rows.count; i++) {
		const struct pmb_row *from = rows.rows[i - 1], *to = rows.rows[i];
		const double low_ns = pmb_row_latency_ns(from), high_ns = pmb_row_latency_ns(to);

		if (high_ns >= knee_ns)
			return pmb_row_load(from) + (pmb_row_load(to) - pmb_row_load(from)) *
							    (knee_ns - low_ns) / (high_ns - low_ns);
	}
	return NAN;
}

static enum pmb_normality judge_latency(const struct pmb_curve *curve)
{
	if (curve->range.high <= 0)
		return PMB_NO_RANGE;
	if (curve->value <= PMB_MOST_OF_RANGE * curve->range.high)
		return pmb_row_is_cached(curve->best) || curve->value < curve->range.low / 2
			       ? PMB_CACHED
			       : PMB_IS_NORMAL;
	if ((curve->range.loose && curve->value < FAR * curve->range.high) ||
	    curve->best->entry->page_cache)
		return PMB_NOT_TELLING;
	return pmb_row_lacked_cpus(curve->best) ? PMB_DISTURBED : PMB_IS_BELOW_NORMAL;
}

/* False if even its lightest load is too heavy to show the idle latency. */
static bool latency_curve(struct pmb_curve *curve, struct pmb_group rows)
{
	const struct pmb_row *idle, *last;

	pmb_rows_sort_by_load(rows);
	idle = rows.rows[0];
	last = rows.rows[rows.count - 1];
	*curve = (struct pmb_curve){ PMB_CURVE_LATENCY,
				     rows,
				     idle,
				     pmb_row_latency_ns(idle),
				     pmb_latency_yardstick(idle->entry),
				     .first = idle,
				     .knee = NAN,
				     .most_load = NAN };
	if (last->point->count > 1) {
		curve->most_load = pmb_row_load(last);
		curve->knee = find_knee(rows, PMB_KNEE_FACTOR * curve->value);
	}
	/* A chase that shares its CPU waits for that, and not for the memory. */
	PMB_EACH_ROW(row, rows)
		if (pmb_entry_has_warning(row->entry, PMB_WARNING_OVERSUBSCRIBED))
			curve->knee = curve->most_load = NAN;
	curve->normality = judge_latency(curve);
	return isfinite(curve->value) &&
	       (idle->point->count == 1 || pmb_row_load(idle) <= IDLE_SHARE * curve->most_load);
}

static bool share_target(const struct pmb_curve *a, const struct pmb_curve *b)
{
	return a->best->result == b->best->result &&
	       pmb_text_same(a->best->entry->medium, b->best->entry->medium);
}

static void note_neighbours(struct pmb_curve *curve, struct pmb_curves curves)
{
	PMB_EACH_CURVE(other, curves)
	{
		if (!share_target(curve, other))
			continue;
		if (other->kind == PMB_CURVE_LATENCY)
			curve->slow_latency |= other->normality == PMB_IS_BELOW_NORMAL;
		else
			curve->some_bandwidth_normal |= other->normality == PMB_IS_NORMAL;
	}
}

struct pmb_curves pmb_curves_find(const struct pmb_rows *rows)
{
	static const char *const keys[] = { "size", "timing" };
	const unsigned aspects = PMB_SAME_FILE | PMB_SAME_SECTION | PMB_SAME_DIRECTION |
				 PMB_SAME_TARGET | PMB_SAME_SWEEPS;
	const struct pmb_likeness by_threads = { aspects, thread_keys, keys, PMB_COUNT(keys),
						 shows_bandwidth };
	const struct pmb_likeness by_loads = { aspects, pmb_load_keys, keys, PMB_COUNT(keys),
					       shows_latency };
	const struct pmb_groups rates = pmb_rows_group(rows->all, &by_threads, rows->arena);
	const struct pmb_groups latencies = pmb_rows_group(rows->all, &by_loads, rows->arena);
	struct pmb_curves curves = { pmb_arena_array(rows->arena, rates.count + latencies.count,
						     sizeof(*curves.items)) };

	for (size_t i = 0; curves.items && i < rates.count; i++)
		curves.items[curves.count++] = bandwidth_curve(rates.items[i], rows->arena);
	for (size_t i = 0; curves.items && i < latencies.count; i++)
		curves.count += latency_curve(&curves.items[curves.count], latencies.items[i]);
	for (size_t i = 0; i < curves.count; i++)
		if (curves.items[i].normality != PMB_NO_RANGE)
			note_neighbours(&curves.items[i], curves);
	return rows->arena->failed ? (struct pmb_curves){ 0 } : curves;
}

static bool climbs(const struct pmb_row *row)
{
	return row->entry->work.to_plateau;
}

struct pmb_group pmb_rows_at_plateaus(struct pmb_group rows, struct pmb_arena *arena)
{
	const struct pmb_likeness alike = { PMB_SAME_FILE | PMB_SAME_JOB | PMB_SAME_DIRECTION |
						    PMB_SAME_SWEEPS,
					    thread_keys, .wants = climbs };
	const struct pmb_groups sweeps = pmb_rows_group(rows, &alike, arena);
	struct pmb_group kept = { pmb_arena_array(arena, rows.count, sizeof(void *)) };

	for (size_t i = 0; kept.rows && sweeps.places && i < rows.count; i++) {
		const struct pmb_row *row = rows.rows[i];
		bool keeps = !climbs(row) || row == fastest(sweeps.items[sweeps.places[i]]);

		PMB_EACH_ROW(other, *row->point)
			keeps &= other->entry == row->entry || !climbs(other);
		if (keeps)
			kept.rows[kept.count++] = row;
	}
	return kept;
}
