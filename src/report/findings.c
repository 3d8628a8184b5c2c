#include "findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORKLOADS 12
#define DRIFT 0.06 /* between two files, as compare allows */
#define SAY(s, ...) pmb_arena_printf(&(s)->scratch, __VA_ARGS__)

/* The rows of one workload under one timing. */
struct survey {
	const struct pmb_rows *rows;
	const struct pmb_row *first, *end;
	const char *timing, *title;
	bool several_files;
	struct pmb_legend *findings;
	struct pmb_arena scratch;
};

static double rate(const struct pmb_row *row)
{
	return pmb_metrics[PMB_METRIC_BANDWIDTH].value(row);
}

static bool same(const char *a, const char *b)
{
	return !strcmp(a ? a : "", b ? b : "");
}

static bool among(const char *word, const char *const *list)
{
	while (*list && !same(word, *list))
		list++;
	return *list;
}

static bool counts(const struct survey *s, const struct pmb_row *row)
{
	return !row->entry->partial && same(row->entry->timing, s->timing) && rate(row) > 0;
}

static bool tells_modes_apart(const char *key)
{
	return !among(key, (const char *[]){ "numjobs", "bs", "timing", NULL });
}

static bool same_mode(const struct survey *s, const struct pmb_row *a, const struct pmb_row *b)
{
	const char **keys = s->rows->keys;

	for (size_t i = 0; i < s->rows->key_count; i++)
		if (tells_modes_apart(keys[i]) &&
		    !same(pmb_entry_option(a->entry, keys[i]), pmb_entry_option(b->entry, keys[i])))
			return false;
	return a->result == b->result && same(a->entry->name, b->entry->name);
}

static const char *mode_of(struct survey *s, const struct pmb_row *row)
{
	const char *text = row->entry->name;

	for (size_t i = 0; i < s->rows->key_count; i++) {
		const char *key = s->rows->keys[i], *value = pmb_entry_option(row->entry, key);

		if (value && tells_modes_apart(key))
			text = SAY(s, "%s %s=%s", text, key, value);
	}
	return s->several_files ? SAY(s, "%s in %s", text, row->result->label) : text;
}

static double block_bytes(const struct pmb_row *row)
{
	const struct pmb_figures *total = &row->entry->total;

	return round((double)total->bytes[row->direction] / (double)total->ops[row->direction]);
}

static const char *figure_of(struct survey *s, const struct pmb_row *row)
{
	size_t threads = row->entry->thread_count;

	return SAY(s, "%s with %zu thread%s", pmb_metric_text(PMB_METRIC_BANDWIDTH, row).text,
		   threads, threads == 1 ? "" : "s");
}

/* Half the width of the 95% interval of their difference; NAN for a single run. */
static double noise(const struct pmb_row *a, const struct pmb_row *b)
{
	struct pmb_sample x = pmb_entry_sample(a->entry, a->direction, PMB_REPEAT_BANDWIDTH, false);
	struct pmb_sample y = pmb_entry_sample(b->entry, b->direction, PMB_REPEAT_BANDWIDTH, false);

	return pmb_samples_margin(&x, &y, 0.95,
				  a->result == b->result ? 0 : DRIFT * (x.mean + y.mean) / 2);
}

static bool within_noise(const struct pmb_row *a, const struct pmb_row *b)
{
	return fabs(rate(a) - rate(b)) <= noise(a, b);
}

static const char *doubt(const struct pmb_row *a, const struct pmb_row *b)
{
	return isnan(noise(a, b)) ? " (single runs: the noise is unknown)" : "";
}

static const char *caveats(struct survey *s, const struct pmb_row *row)
{
	const char *text = "";

	for (size_t i = 0; i < row->entry->warning_count; i++) {
		const char *id = row->entry->warnings[i].id;

		if (same(id, "not-durable") && row->direction == PMB_WRITE)
			text = SAY(s, "%s The writes of %s are not durable.", text,
				   mode_of(s, row));
		if (same(id, "cache-resident"))
			text = SAY(s, "%s The data of %s is cache-resident.", text,
				   mode_of(s, row));
	}
	return text;
}

enum rivalry {
	OTHER_MODE,
	OTHER_THREADS,
	OTHER_SIZE,
};

static bool rivals(const struct survey *s, const struct pmb_row *a, const struct pmb_row *b,
		   enum rivalry rivalry)
{
	bool size = same(a->entry->workload, b->entry->workload), mode = same_mode(s, a, b);
	bool threads = a->entry->thread_count == b->entry->thread_count;

	if (rivalry == OTHER_MODE)
		return size && !mode;
	return mode && (rivalry == OTHER_THREADS ? size && !threads : threads && !size);
}

static const struct pmb_row *best_rival(const struct survey *s, const struct pmb_row *top,
					enum rivalry rivalry)
{
	const struct pmb_row *best = NULL;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		if (counts(s, row) && rivals(s, top, row, rivalry) &&
		    (!best || rate(row) > rate(best)))
			best = row;
	return best;
}

static void tell_best(struct survey *s, const struct pmb_row *top, bool across_sizes)
{
	const struct pmb_row *next = best_rival(s, top, OTHER_MODE);
	const char *text = SAY(s, "%s (%s)", mode_of(s, top), figure_of(s, top));
	const char *size =
		across_sizes ? SAY(s, " at %s", pmb_format_bytes(block_bytes(top)).text) : "";

	if (next) {
		const char *other = SAY(s, "%s (%s)", mode_of(s, next), figure_of(s, next));
		double ratio = rate(top) / rate(next);
		const char *lead =
			ratio < 2 ? SAY(s, "%.*f%% ahead of", ratio < 1.1, 100 * (ratio - 1))
				  : SAY(s, "%.1f times as fast as", ratio);

		if (within_noise(top, next))
			text = SAY(s, "no clear difference between %s and %s", text, other);
		else
			text = SAY(s, "%s %s, %s %s%s", text,
				   isnan(noise(top, next)) ? "measured highest" : "is fastest",
				   lead, other, doubt(top, next));
		if (top->result == next->result && !top->result->from_fio &&
		    top->entry->point == next->entry->point)
			text = SAY(s, "%s; the two ran at the same time", text);
	} else {
		text = SAY(s, "%s reached %s", mode_of(s, top), figure_of(s, top));
	}
	pmb_legend_index(s->findings, SAY(s, "%s%s: %s.%s", s->title, size, text, caveats(s, top)));
}

static double setting(const struct pmb_row *row, enum rivalry axis)
{
	return axis == OTHER_SIZE ? block_bytes(row) : (double)row->entry->thread_count;
}

static const char *setting_text(struct survey *s, const struct pmb_row *row, enum rivalry axis)
{
	size_t threads = row->entry->thread_count;

	return axis == OTHER_SIZE ? SAY(s, "%s blocks", pmb_format_bytes(block_bytes(row)).text)
				  : SAY(s, "%zu thread%s", threads, threads == 1 ? "" : "s");
}

static void tell_peak(struct survey *s, const struct pmb_row *top, enum rivalry axis)
{
	const struct pmb_row *next = best_rival(s, top, axis);
	const char *text, *edge = ", the most that was tried";

	if (!next)
		return;
	for (const struct pmb_row *row = s->first; row < s->end; row++)
		if (counts(s, row) && rivals(s, top, row, axis) &&
		    setting(row, axis) > setting(top, axis))
			edge = "";
	if (within_noise(top, next))
		text = SAY(s, "shows no clear difference between %s and %s, its two best",
			   setting_text(s, top, axis), setting_text(s, next, axis));
	else
		text = SAY(s, "peaks at %s%s%s", setting_text(s, top, axis), edge,
			   doubt(top, next));
	pmb_legend_index(s->findings, SAY(s, "%s: %s %s.", s->title, mode_of(s, top), text));
}

enum layer {
	BTT,
	PAGE_CACHE,
};

/* The engines that go through the kernel; NULL for the others. Three are pread and pwrite. */
static const char *calls_of(const struct pmb_entry *entry)
{
	if (among(entry->engine, (const char *[]){ "psync", "direct", "btt", NULL }))
		return "psync";
	return among(entry->engine, (const char *[]){ "mmap", "io_uring", "libaio", NULL })
		       ? entry->engine
		       : NULL;
}

static bool cached(const struct pmb_row *row)
{
	return !row->entry->dax && !strstr(row->entry->methods[row->direction], "O_DIRECT");
}

/* 1 if the row goes through the layer, 0 if it avoids it, -1 if it says nothing about it. */
static int side_of(const struct pmb_row *row, enum layer layer)
{
	const char *mode = row->entry->namespace_mode;

	if (row->result->from_fio || row->entry->is_volatile || !calls_of(row->entry))
		return -1;
	if (layer == PAGE_CACHE)
		return cached(row);
	/* Reads that the page cache serves never reach the BTT. */
	if (cached(row) && row->direction == PMB_READ)
		return -1;
	return same(mode, "sector") ? 1 : same(mode, "fsdax") ? 0 : -1;
}

static bool selects(const char *key, enum layer layer)
{
	return among(key, (const char *[]){ "name", "description", "ioengine", "direct", "buffered",
					    "dax", "stonewall", "optional", NULL }) ||
	       (layer == BTT &&
		among(key, (const char *[]){ "namespace", "namespace_mode", "namespace_map",
					     "sector_size", "directory", "filename", NULL }));
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct pmb_entry_option *)a)->key,
		      ((const struct pmb_entry_option *)b)->key);
}

/* Equal for two rows that differ in nothing but the layer. */
static const char *likeness(struct survey *s, const struct pmb_row *row, enum layer layer)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_entry_option *options =
		pmb_arena_array(&s->scratch, entry->option_count + 1, sizeof(*options));
	const char *on = strstr(entry->medium, " on ");
	char text[4096];

	if (!options)
		return "";
	snprintf(text, sizeof(text), "%p %s %s %zu %d %.*s %s", (const void *)row->result,
		 entry->workload, calls_of(entry), entry->thread_count, entry->device_node,
		 on ? (int)(on - entry->medium) : 0, entry->medium,
		 layer == BTT		 ? (cached(row) ? "cached" : "")
		 : entry->namespace_mode ? entry->namespace_mode
					 : "");
	for (size_t i = 0; i < entry->option_count; i++)
		options[i] = entry->options[i];
	qsort(options, entry->option_count, sizeof(*options), by_key);
	for (size_t i = 0; i < entry->option_count; i++)
		if (!selects(options[i].key, layer))
			pmb_append(text, sizeof(text), "\n%s=%s", options[i].key, options[i].value);
	return SAY(s, "%s", text);
}

struct pair {
	const struct pmb_row *sides[2]; /* without the layer, and with it */
};

/* Of the pairs that are alike, the one that is fastest without the layer. */
static struct pair find_pair(struct survey *s, enum layer layer)
{
	struct pair *pairs = pmb_arena_array(&s->scratch, s->end - s->first, sizeof(*pairs)),
		    best = { 0 };
	struct pmb_legend kinds = { 0 };

	for (const struct pmb_row *row = s->first; pairs && row < s->end; row++) {
		int side = counts(s, row) ? side_of(row, layer) : -1;
		struct pair *pair;

		if (side < 0)
			continue;
		pair = &pairs[pmb_legend_index(&kinds, likeness(s, row, layer))];
		pair->sides[side] = row;
		if (pair->sides[!side] &&
		    (!best.sides[0] || rate(pair->sides[0]) > rate(best.sides[0])))
			best = *pair;
	}
	s->scratch.failed |= kinds.arena.failed;
	pmb_legend_free(&kinds);
	return best;
}

static void tell_cost(struct survey *s, enum layer layer)
{
	struct pair pair = find_pair(s, layer);
	const struct pmb_row *without = pair.sides[0], *with = pair.sides[1];
	const char *effect = "makes no clear difference";
	double ratio;

	if (!with || !without)
		return;
	ratio = rate(with) / rate(without);
	if (!within_noise(with, without))
		effect = ratio < 1 ? SAY(s, "costs %.*f%% of the bandwidth",
					 ratio > 0.9 || ratio < 0.01, 100 * (1 - ratio))
				   : SAY(s, "gives %.2f times the bandwidth", ratio);
	pmb_legend_index(s->findings,
			 SAY(s, "%s: %s %s at %s: %s for %s against %s for %s%s.%s", s->title,
			     layer == BTT ? "BTT" : "the page cache", effect,
			     pmb_format_bytes(block_bytes(with)).text, figure_of(s, with),
			     mode_of(s, with), pmb_metric_text(PMB_METRIC_BANDWIDTH, without).text,
			     mode_of(s, without), doubt(with, without),
			     ratio > 1 ? caveats(s, with) : ""));
}

/* The slowest part's rate as a share of the others' mean; 1 where that means nothing. */
static double slowest_share(const struct pmb_row *row, bool threads)
{
	const struct pmb_entry *entry = row->entry;
	size_t count = threads ? entry->thread_count : entry->series_count;
	const char *timed = pmb_entry_option(entry, "time_based");
	double least = INFINITY, sum = 0;

	/* Without time_based, a series falls as threads finish; with thinktime, on purpose. */
	if (count < (threads ? 2U : 3U) || entry->total.runtime_ns < PMB_SECOND_NS / 2 ||
	    (!threads && (!timed || same(timed, "0") || pmb_entry_option(entry, "thinktime"))))
		return 1;
	for (size_t i = 0; i < count; i++) {
		double iops = pmb_figures_iops(
			threads ? &entry->threads[i].figures : &entry->series[i], row->direction);

		least = fmin(least, iops);
		sum += iops;
	}
	return sum > least ? least * (double)(count - 1) / (sum - least) : 1;
}

static void tell_unevenness(struct survey *s, bool threads)
{
	const struct pmb_row *worst = NULL;
	double least = 0.5;

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		double share = counts(s, row) ? slowest_share(row, threads) : 1;

		if (share < least) {
			least = share;
			worst = row;
		}
	}
	if (worst)
		pmb_legend_index(
			s->findings,
			SAY(s, "%s: %s (%s, %s) %s ran at %.0f%% of the rate of the others.",
			    s->title, mode_of(s, worst), setting_text(s, worst, OTHER_THREADS),
			    setting_text(s, worst, OTHER_SIZE),
			    threads ? "has a straggler: one thread" : "stalled: one slice of time",
			    100 * least));
}

static void tell_workload(struct survey *s)
{
	const struct pmb_row *top = NULL, *smallest = NULL;

	for (const struct pmb_row *row = s->first; row < s->end; row++) {
		if (!counts(s, row))
			continue;
		if (!top || rate(row) > rate(top))
			top = row;
		if (!smallest || block_bytes(row) < block_bytes(smallest) ||
		    (block_bytes(row) == block_bytes(smallest) && rate(row) > rate(smallest)))
			smallest = row;
	}
	if (!top || !smallest)
		return;
	/* Small blocks often have another winner than the large ones at the peak. */
	if (!same(top->entry->workload, smallest->entry->workload) &&
	    best_rival(s, smallest, OTHER_MODE))
		tell_best(s, smallest, true);
	tell_best(s, top, !strstr(top->workload, top->entry->workload));
	tell_peak(s, top, OTHER_THREADS);
	tell_peak(s, top, OTHER_SIZE);
	tell_cost(s, BTT);
	tell_cost(s, PAGE_CACHE);
	tell_unevenness(s, true);
	tell_unevenness(s, false);
}

static void tell_section(struct survey *s)
{
	static const char *const timings[] = { "each", "sampled", "off" };
	bool mixed = false;

	for (const struct pmb_row *row = s->first; row < s->end; row++)
		mixed |= !same(row->entry->timing, s->first->entry->timing);
	for (size_t i = 0; i < PMB_COUNT(timings); i++) {
		s->timing = timings[i];
		s->title = mixed ? SAY(s, "%s, timing=%s", s->first->workload, s->timing)
				 : s->first->workload;
		tell_workload(s);
	}
}

void pmb_findings_make(const struct pmb_rows *rows, struct pmb_legend *findings)
{
	struct survey s = { .rows = rows, .end = rows->rows, .findings = findings };
	const struct pmb_row *end = rows->rows + rows->count;
	size_t emulated = 0, partial = 0;

	for (const struct pmb_row *row = rows->rows; row < end; row++) {
		s.several_files |= row->result != rows->rows->result;
		emulated += row->entry->emulated;
		partial += row->entry->partial;
	}
	if (emulated)
		pmb_legend_index(findings,
				 SAY(&s,
				     "The medium is emulated in %s rows: their figures are not "
				     "those of persistent memory.",
				     emulated == rows->count
					     ? "all"
					     : SAY(&s, "%zu of %zu", emulated, rows->count)));
	for (int told = 0; s.end < end && told < MOST_WORKLOADS; told++) {
		for (s.first = s.end; s.end < end && s.end->section == s.first->section;)
			s.end++;
		tell_section(&s);
	}
	if (s.end < end)
		pmb_legend_index(
			findings,
			SAY(&s, "These findings cover the first %d workloads; the tables have all.",
			    MOST_WORKLOADS));
	if (partial)
		pmb_legend_index(
			findings,
			"Rows that were stopped before their end are left out of these findings.");
	findings->arena.failed |= s.scratch.failed;
	pmb_arena_free(&s.scratch);
}
