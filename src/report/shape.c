/* The shape of a memory: its knees, its write granule, its collapse and a hot spot's tail. */
#include "survey.h"

#include <math.h>
#include <stdlib.h>

/* docs/reports.md states these, so change the two together. */
#define RISING 1.15
#define KNEE 1.4
#define LEVEL 0.75 /* a rate that keeps this share of another is level with it */
#define MOST_NOISE 0.25
#define JUMP 10
#define HOT_SPOT_BYTES (64 * PMB_KIB)
#define LEAST_REWRITES 100

#define BYTES(value) pmb_format_bytes((double)(value)).text
#define NS(value) pmb_format_ns((double)(value)).text
#define BANDWIDTH(row) pmb_metric_text(PMB_METRIC_BANDWIDTH, row).text

struct point {
	const struct pmb_row *row;
	size_t curve;
	double x, y; /* y is the figure that the row is judged by */
};

struct finding {
	const char *text;
	double factor; /* of what it claims, or 0 if it claims nothing */
};

struct study {
	bool (*wants)(const struct pmb_row *row);
	double (*x)(const struct pmb_row *row);
	const char *free_keys[8]; /* all other options are the same along a curve */
	/* The points are in order of x, and then of threads. The finding is NULL if there is none.
	 */
	struct finding (*tell)(struct pmb_survey *s, struct point *points, size_t count);
	const char *kind, *covers[3]; /* the sweeps that need no other finding then */
};

static double working_set(const struct pmb_row *row)
{
	return (double)row->entry->working_set_bytes;
}

static const char *title_of(struct pmb_survey *s, const char *topic, const struct pmb_row *row,
			    const char *const *except)
{
	return PMB_SAY(s, "%s (%s%s%s)", topic,
		       pmb_row_swept_text(row, row->entry->name, except, s->arena),
		       s->several_files ? " in " : "", s->several_files ? row->result->label : "");
}

static bool is_chase(const struct pmb_row *row)
{
	return row->entry->chase && row->entry->thread_count == 1;
}

/* Only that the sizes agree: a rise does not show its cause. */
static const char *caches_near(struct pmb_survey *s, const struct point *from,
			       const struct point *to)
{
	const struct pmb_machine *machine = &from->row->result->machine;
	const char *text = "";
	double largest = 0;

	for (size_t i = 0; i < PMB_COUNT(machine->cache_bytes); i++) {
		double bytes = (double)machine->cache_bytes[i];

		largest = fmax(largest, bytes);
		if (bytes >= from->x / 2 && bytes <= 2 * to->x)
			text = PMB_SAY(s, "%s%s%s the size of L%zu (%s)", text,
				       *text ? " and " : "",
				       bytes >= from->x && bytes <= to->x ? "at" : "near", i + 1,
				       BYTES(bytes));
	}
	if (*text || !largest)
		return *text ? text : "on a machine whose cache sizes are unknown";
	return from->x > largest ? "beyond every CPU cache, where TLB misses can be the cause"
				 : "which is not the size of any CPU cache, although one that "
				   "others share runs out early";
}

static struct finding tell_knees(struct pmb_survey *s, struct point *points, size_t count)
{
	const struct point *last = points + count - 1;
	const char *title =
		title_of(s, "Working set", points->row, (const char *[]){ "size", NULL });
	double floor_ns = (double)points->row->entry->timer_floor_ns;
	const char *text = "";
	double factor = 0;

	if (count < 3 || last->x < 4 * points->x)
		return (struct finding){ 0 };
	for (const struct point *from = points, *to; from < last; from = to + (to == from)) {
		const struct point *steepest = from;
		bool unclear;

		for (to = from; to < last && to[1].x > to->x && to[1].y >= RISING * to->y;)
			to++;
		if (to->y < KNEE * from->y || to->y - from->y < floor_ns / 2)
			continue;
		for (const struct point *step = from; step < to; step++)
			if (step[1].y / step->y > steepest[1].y / steepest->y)
				steepest = step;
		unclear = to->y - from->y <= pmb_survey_noise(from->row, to->row);
		/* A knee is a rise that lasts. */
		for (const struct point *later = to; later <= last; later++)
			unclear |= later->y < RISING * from->y;
		factor = unclear ? factor : last->y / points->y;
		text = PMB_SAY(s, "%s %s between %s and %s, from %s to %s%s %s%s.", text,
			       unclear ? "Noise leaves open whether there is a knee"
				       : "There is a knee",
			       BYTES(from->x), BYTES(to->x), NS(from->y), NS(to->y),
			       to - from > 1 ? PMB_SAY(s, ". It is steepest between %s and %s,",
						       BYTES(steepest->x), BYTES(steepest[1].x))
					     : ",",
			       caches_near(s, steepest, steepest + 1),
			       pmb_survey_doubt(from->row, to->row));
	}
	if (!*text)
		text = PMB_SAY(s, " No knee shows%s.", pmb_survey_doubt(points->row, last->row));
	return (struct finding){
		PMB_SAY(s,
			"%s: the median latency is %s at %s and %s at %s.%s Reading the clock "
			"hides the fastest caches, so a rise of under %s is not counted.",
			title, NS(points->y), BYTES(points->x), NS(last->y), BYTES(last->x), text,
			NS(floor_ns / 2)),
		factor
	};
}

/* System calls have costs and locks of their own, which would pass for the memory's. */
static bool is_store(const struct pmb_row *row)
{
	return row->direction == PMB_WRITE && PMB_AMONG(row->entry->engine, "fsdax", "devdax");
}

/* Keeps the points that the memory alone can have limited. It returns a remark on the rest. */
static const char *drop_disturbed(struct pmb_survey *s, struct point *points, size_t *left)
{
	static const enum pmb_warning_id ids[] = { PMB_WARNING_CACHE_RESIDENT, PMB_WARNING_OVERLAP,
						   PMB_WARNING_OVERSUBSCRIBED, PMB_WARNING_CPU_BUSY,
						   PMB_WARNING_PAUSED };
	size_t kept = 0, count = *left;

	for (size_t i = 0; i < count; i++) {
		bool disturbed = false;

		for (size_t w = 0; w < PMB_COUNT(ids); w++)
			disturbed |= pmb_entry_has_warning(points[i].row->entry, ids[w]);
		if (!disturbed)
			points[kept++] = points[i];
	}
	*left = kept;
	return kept == count ? ""
			     : PMB_SAY(s,
				       " %zu of %zu rows are left out, because their warnings show "
				       "that the CPUs or the caches may have set their speed.",
				       count - kept, count);
}

static bool is_random_store(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_text room;
	int exponent;

	return is_store(row) && pmb_text_same(pmb_entry_value(entry, "rw", &room), "randwrite") &&
	       frexp(pmb_row_block_bytes(row), &exponent) == 0.5 &&
	       pmb_entry_number(entry, "bs", NAN) == pmb_row_block_bytes(row) &&
	       !pmb_entry_option(entry, "blockalign") &&
	       (!pmb_entry_option(entry, "random_distribution") ||
		pmb_text_same(pmb_entry_value(entry, "random_distribution", &room), "random"));
}

/* Whether twice the threads were tried at this size, and gained little. */
static bool is_saturated(const struct point *best, const struct point *points, size_t count)
{
	double enough = INFINITY, most = 0;

	for (const struct point *point = points; point < points + count; point++) {
		if (point->x != best->x)
			continue;
		most = pmb_row_threads(point->row);
		if (point->y >= LEVEL * best->y)
			enough = fmin(enough, most);
	}
	return most >= 2 * enough;
}

/*
 * Under a granule, writes of every size go at one rate, and at it bandwidth is full. A thread's own
 * cost for each write can draw the same curve, but more threads then go faster.
 */
static const char *granule_of(struct pmb_survey *s, const struct point *points, size_t count,
			      double *factor)
{
	struct point best[64]; /* at each power of two, over the thread counts */
	const struct point *top = best, *edge = best, *last;
	const char *figures;
	size_t sizes = 0;

	for (const struct point *point = points; point < points + count; point++)
		if (sizes && point->x == best[sizes - 1].x)
			best[sizes - 1] = point->y > best[sizes - 1].y ? *point : best[sizes - 1];
		else if (sizes < PMB_COUNT(best))
			best[sizes++] = *point;
	if (sizes < 3)
		return "too few block sizes remain to tell";
	last = best + sizes - 1;
	for (const struct point *point = best; point <= last; point++) {
		if (pmb_metric_margin(PMB_METRIC_BANDWIDTH, point->row) > MOST_NOISE * point->y)
			return PMB_SAY(s, "noise at %s leaves it open", BYTES(point->x));
		top = point->y > top->y ? point : top;
	}
	while (edge < last && fabs(log(edge[1].y / edge[1].x * best->x / best->y)) <= -log(LEVEL))
		edge++;
	if (edge == last)
		return PMB_SAY(s,
			       "left open, as bandwidth still grows in proportion at %s, the "
			       "largest block",
			       BYTES(last->x));
	if (edge == best || edge->y < LEVEL * top->y)
		return PMB_SAY(s,
			       "none shows between %s and %s; %s blocks reach %.0f%% of the best "
			       "bandwidth%s%s",
			       BYTES(best->x), BYTES(last->x), BYTES(best->x),
			       100 * best->y / top->y,
			       best->y < LEVEL * top->y
				       ? ", but there is no one size at which a proportional rise "
					 "reaches it"
				       : "",
			       pmb_survey_doubt(best->row, top->row));
	figures = PMB_SAY(s, "falls in proportion below %s, from %s there to %s at %s%s",
			  BYTES(edge->x), BANDWIDTH(edge->row), BANDWIDTH(best->row),
			  BYTES(best->x), pmb_survey_doubt(best->row, edge->row));
	if (!is_saturated(best, points, count))
		return PMB_SAY(s,
			       "left open. Random-write bandwidth %s, but the threads' own cost "
			       "for each write can do that too; sweep numjobs until more threads "
			       "gain nothing",
			       figures);
	*factor = edge->y / best->y;
	return PMB_SAY(s, "%s. Random-write bandwidth %s, and more threads do not make up for it",
		       BYTES(edge->x), figures);
}

static struct finding tell_granule(struct pmb_survey *s, struct point *points, size_t count)
{
	const char *title = title_of(s, "Write granule", points->row,
				     (const char *[]){ "bs", "numjobs", NULL });
	struct finding found = { 0 };
	const char *dropped;

	if (points[count - 1].x < 4 * points->x)
		return found;
	dropped = drop_disturbed(s, points, &count);
	found.text = PMB_SAY(s, "%s: %s.%s", title, granule_of(s, points, count, &found.factor),
			     dropped);
	return found;
}

static const char *collapse_of(struct pmb_survey *s, const struct point *points, size_t count,
			       double *factor)
{
	const struct point *peak = points, *last = points + count - 1;
	const char *verdict;
	double noise;

	if (count < 2 || points->row->entry->thread_count == last->row->entry->thread_count)
		return "too few thread counts remain to tell";
	for (const struct point *point = points; point < last; point++)
		peak = point->y > peak->y ? point : peak;
	noise = pmb_survey_noise(peak->row, last->row);
	if (last->y < LEVEL * peak->y)
		verdict = peak->y - last->y <= noise ? NULL : "writes collapse";
	else
		verdict =
			last->y + noise >= peak->y && last->y - noise < LEVEL * peak->y
				? "no collapse was seen, but noise leaves open whether there is one"
				: "no collapse shows";
	if (verdict && last->y < LEVEL * peak->y)
		*factor = peak->y / last->y;
	return PMB_SAY(s,
		       "%s. With %s, the most tried, bandwidth is %.0f%% of the best with fewer, "
		       "which is %s%s",
		       verdict ? verdict : "noise leaves open whether writes collapse",
		       pmb_row_threads_phrase(last->row).text, 100 * last->y / peak->y,
		       pmb_survey_figure_of(s, peak->row), pmb_survey_doubt(peak->row, last->row));
}

/* Of several block sizes, only the largest. */
static struct finding tell_collapse(struct pmb_survey *s, struct point *points, size_t count)
{
	const struct point *last = points + count - 1;
	struct finding found = { 0 };
	const char *title, *dropped;

	for (; points->x != last->x; count--)
		points++;
	if (points->row->entry->thread_count == last->row->entry->thread_count)
		return found;
	title = title_of(s, PMB_SAY(s, "Writers, %s", last->row->entry->workload), last->row,
			 (const char *[]){ "bs", "numjobs", NULL });
	dropped = drop_disturbed(s, points, &count);
	found.text = PMB_SAY(s, "%s: %s.%s", title, collapse_of(s, points, count, &found.factor),
			     dropped);
	return found;
}

static bool is_timed_store(const struct pmb_row *row)
{
	return is_store(row) && row->entry->latency[PMB_WRITE].bin_count;
}

/* Writes that took @ns or more, with @spare added, for each nanosecond that was timed. */
static double stall_rate(const struct point *point, double ns, double spare)
{
	const struct pmb_latency *latency = &point->row->entry->latency[PMB_WRITE];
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
static const char *cause_of_jump(struct pmb_survey *s, const struct point *hot,
				 const struct point *wide, const double *ns, size_t count)
{
	if (wide->x <= 1024 * HOT_SPOT_BYTES)
		return "Interrupts can do that too; the same writes over more than 64 MiB would "
		       "tell the two apart";
	if (pmb_entry_has_warning(hot->row->entry, PMB_WARNING_CPU_BUSY) ||
	    pmb_entry_has_warning(hot->row->entry, PMB_WARNING_PAUSED))
		return "The writer did not always have its CPU, which leaves the cause open";
	for (size_t i = 0; i < count; i++)
		if (stall_rate(hot, ns[i] / 2, 0) >= JUMP * stall_rate(wide, ns[i] / 2, 1))
			return PMB_SAY(s,
				       "Stalls of %s or more are at least %d times as frequent as "
				       "in the same writes over %s, so they come with the hot spot",
				       NS(ns[i] / 2), JUMP, BYTES(wide->x));
	return PMB_SAY(s,
		       "The same writes over %s are not clearly spared such stalls, so they "
		       "cannot be put down to the hot spot",
		       BYTES(wide->x));
}

static struct finding tell_tail(struct pmb_survey *s, struct point *points, size_t count)
{
	static const double percents[] = { 50, 90, 99, 99.9, 99.99, 99.999 };
	const struct pmb_entry *entry = points->row->entry;
	const struct pmb_latency *latency = &entry->latency[PMB_WRITE];
	double ns[PMB_COUNT(percents)];
	const char *text = "too few samples to tell whether the tail jumps";
	size_t known = 0, jump = 1;

	if (points->x > HOT_SPOT_BYTES ||
	    (double)entry->total.bytes[PMB_WRITE] < LEAST_REWRITES * points->x)
		return (struct finding){ 0 };
	for (; known < PMB_COUNT(percents) && !pmb_has_few_samples(latency, percents[known]);
	     known++) {
		ns[known] = fmax(pmb_latency_percentile_ns(latency, percents[known]), 1);
		if (known && ns[known] / ns[known - 1] > ns[jump] / ns[jump - 1])
			jump = known;
	}
	if (known > 1 && ns[jump] >= JUMP * ns[jump - 1])
		text = PMB_SAY(
			s, "the tail jumps from %s at p%g to %s at p%g. %s", NS(ns[jump - 1]),
			percents[jump - 1], NS(ns[jump]), percents[jump],
			cause_of_jump(s, points, points + count - 1, ns + jump, known - jump));
	else if (known > 1)
		text = PMB_SAY(s, "no jump shows between %s at p50 and %s at p%g", NS(ns[0]),
			       NS(ns[known - 1]), percents[known - 1]);
	if (known == PMB_COUNT(percents) && jump < known - 1 && ns[jump] >= JUMP * ns[jump - 1])
		text = PMB_SAY(s, "%s. It reaches %s at p%g", text, NS(ns[known - 1]),
			       percents[known - 1]);
	if (known > 1 && known < PMB_COUNT(percents))
		text = PMB_SAY(s, "%s. Too few samples leave p%g open", text, percents[known]);
	return (struct finding){ PMB_SAY(s, "%s: %s.",
					 title_of(s, PMB_SAY(s, "Hot spot of %s", BYTES(points->x)),
						  points->row, (const char *[]){ "size", NULL }),
					 text),
				 known > 1 && ns[jump] >= JUMP * ns[jump - 1] ? JUMP : 0 };
}

#define ANY_CURVE "name", "description", "stonewall"

static const struct study studies[] = {
	{ is_chase, working_set, { ANY_CURVE, "size" }, tell_knees, "knee", { "size" } },
	{ is_random_store,
	  pmb_row_block_bytes,
	  { ANY_CURVE, "bs", "numjobs" },
	  tell_granule,
	  "granule",
	  { "bs" } },
	{ is_store,
	  pmb_row_block_bytes,
	  { ANY_CURVE, "bs", "numjobs" },
	  tell_collapse,
	  "collapse",
	  { "numjobs" } },
	{ is_timed_store,
	  working_set,
	  { ANY_CURVE, "size" },
	  tell_tail,
	  "tail",
	  { "size", "name" } },
};

/* Whether it had the machine to itself, and went in one direction as fast as it could. */
static bool ran_freely(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry, *entries = row->result->entries;

	if (row->result->from_fio || !pmb_row_can_be_judged(row) ||
	    entry->methods[!row->direction] || entry->paced)
		return false;
	for (size_t i = 1; i < entry->thread_count; i++)
		if (entry->threads[i].job != entry->threads->job)
			return false;
	for (size_t i = 0; i < row->result->entry_count; i++)
		if (entries[i].point == entry->point && entries[i].job != entry->job)
			return false;
	return entry->thread_count;
}

static int by_place(const void *a, const void *b)
{
	const struct point *p = a, *q = b;
	int threads = PMB_ORDER(p->row->entry->thread_count, q->row->entry->thread_count);

	if (p->curve != q->curve)
		return PMB_ORDER(p->curve, q->curve);
	if (p->x != q->x)
		return PMB_ORDER(p->x, q->x);
	return threads ? threads : PMB_ORDER(p->row, q->row);
}

static void tell_study(struct pmb_survey *s, const struct study *study, struct point *points)
{
	struct pmb_text_set curves = { s->arena };
	size_t count = 0, first = 0;

	for (const struct pmb_row *row = s->rows->rows; row < s->rows->rows + s->rows->count;
	     row++) {
		struct point point = { row, 0, study->x(row),
				       pmb_metric_value(pmb_row_metric(row), row) };

		if (!study->wants(row) || !(point.x > 0 && point.y > 0) || !ran_freely(row))
			continue;
		point.curve = pmb_text_set_index(
			&curves, pmb_survey_likeness(s, row, row->entry->medium, study->free_keys));
		points[count++] = point;
	}
	qsort(points, count, sizeof(*points), by_place);
	for (size_t end; first < count; first = end) {
		size_t section = points[first].row->section;
		struct finding found;

		for (end = first; end < count && points[end].curve == points[first].curve;)
			end++;
		found = study->tell(s, points + first, end - first);
		if (!found.text)
			continue;
		pmb_survey_offer(s, study->kind, log(fmax(found.factor, 1)), found.text);
		for (const char *const *key = study->covers; *key; key++)
			pmb_text_set_add(&s->covered, PMB_SAY(s, "%zu %s", section, *key));
	}
}

void pmb_survey_shapes(struct pmb_survey *s)
{
	struct point *points = pmb_arena_array(s->arena, s->rows->count, sizeof(*points));

	for (size_t i = 0; points && i < PMB_COUNT(studies); i++)
		tell_study(s, &studies[i], points);
}
