/* Sorts rows into ways of doing I/O and pieces of work, so that only like work is ranked. */
#include "advice.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY_BYTES 4096

/* The options that tell two ways of one mode apart. An entry has the first four as facts. */
static const char *const way_keys[] = {
	"ioengine",	   "filesystem", "sector_size", "namespace",	"namespace_map",
	"namespace_align", "iodepth",	 "store",	"copy",		"load",
	"prefetch",	   "prefault",	 "huge_pages",	"fadvise_hint", NULL,
};
/* These choose the mode or the target, and say nothing about the work. */
#define PLACING                                                                                    \
	"mode", "namespace_mode", "dax", "direct", "buffered", "directory", "filename", "numjobs"
/* These change the work without showing in its title, swept or not. */
static const char *const work_keys[] = { "size", "rate", "rate_iops", "thinktime", "verify", NULL };
/* So do these, where the run's one sync is at its end. */
static const char *const amount_keys[] = { "io_size",	 "number_ios", "loops",
					   "time_based", "runtime",    NULL };

/* All the rows of one point, which ran at the same time. */
struct pmb_moment {
	uint64_t company; /* a hash of all their work */
	size_t trial_count, paced_threads;
	double log_speeds;
};

/* Hosts differ in their devices' names and sizes, and that makes no other way. */
static const char *way_value(const struct pmb_ways *ways, const struct pmb_entry *entry,
			     const char *key, struct pmb_text *room)
{
	const char *facts[] = { entry->engine, entry->filesystem,
				entry->sector_bytes ? room->text : NULL, entry->namespace_name };

	*room = pmb_format_text("%" PRIu64, entry->sector_bytes);
	for (size_t i = 0; i < PMB_COUNT(facts); i++)
		if (!strcmp(key, way_keys[i]))
			return i && ways->several_hosts ? NULL : facts[i];
	return pmb_entry_value(entry, key, room);
}

static void write_way(char key[KEY_BYTES], const struct pmb_ways *ways,
		      const struct pmb_entry *entry)
{
	struct pmb_text room;

	snprintf(key, KEY_BYTES, "%d", entry->mode);
	for (const char *const *name = way_keys; *name; name++) {
		const char *value = way_value(ways, entry, *name, &room);

		pmb_append(key, KEY_BYTES, "\n%s", value ? value : "");
	}
}

static bool describes_work(const struct pmb_entry_option *option)
{
	const char *dot = strrchr(option->key, '.'), *key = dot ? dot + 1 : option->key;

	return option->swept && !pmb_text_among(key, way_keys) && !PMB_AMONG(key, PLACING);
}

static void add_options(char key[KEY_BYTES], const struct pmb_entry *entry,
			const char *const *names)
{
	struct pmb_text room;

	for (; *names; names++)
		if (pmb_entry_is_on(entry, *names))
			pmb_append(key, KEY_BYTES, "\n%s=%s", *names,
				   pmb_entry_value(entry, *names, &room));
}

/* Without the jobs that ran beside it. */
static void write_work(char key[KEY_BYTES], const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	struct pmb_text room;

	snprintf(key, KEY_BYTES, "%s\n%s%s\n%d %d %zu\n%s", row->result->machine.name,
		 entry->workload, pmb_entry_work(entry, true).text, row->direction, entry->timing,
		 pmb_entry_sweeps(entry, "numjobs") ? 0 : entry->thread_count,
		 pmb_entry_sweeps(entry, "mode") ? entry->name : "");
	/* A warm cache is other work than a cold one. Syncs take time even where nothing lasts. */
	pmb_append(key, KEY_BYTES, "\n%s %d %" PRIu64,
		   entry->trace_digest ? entry->trace_digest : "",
		   entry->methods[PMB_READ] &&
			   pmb_entry_number(entry, "invalidate", !entry->trace_digest) > 0,
		   entry->durable_every);
	add_options(key, entry, work_keys);
	if (entry->durability == PMB_DURABLE_AT_END)
		add_options(key, entry, amount_keys);
	for (size_t i = 0; i < entry->option_count; i++)
		if (describes_work(&entry->options[i]))
			pmb_append(key, KEY_BYTES, "\n%s=%s", entry->options[i].key,
				   pmb_entry_value(entry, entry->options[i].key, &room));
}

static size_t point_of(const struct pmb_row *row, struct pmb_text_set *points)
{
	return pmb_text_set_index(
		points,
		pmb_format_text("%p %" PRIu64, (void *)row->result, row->entry->point).text);
}

static int by_way_and_work(const void *a, const void *b)
{
	const struct pmb_trial *x = a, *y = b;
	int mode = PMB_ORDER(x->row->entry->mode, y->row->entry->mode);

	if (x->way != y->way)
		return mode ? mode : PMB_ORDER(x->way, y->way);
	return x->work != y->work ? PMB_ORDER(x->work, y->work) : PMB_ORDER(x->row, y->row);
}

/*
 * Which of the files that have this way at this work the trial is from, counted from 1. Each file's
 * is then a piece of work by itself, so that the files are averaged, and none is picked as the
 * best.
 */
static size_t turn_of(const struct pmb_trial *trial, struct pmb_text_set *keys, size_t *turns)
{
	struct pmb_text pair = pmb_format_text("%zu/%zu", trial->way, trial->work);
	size_t all = pmb_text_set_index(keys, pair.text);
	size_t own = pmb_text_set_index(
		keys, pmb_format_text("%s/%p", pair.text, (void *)trial->row->result).text);

	if (!turns[own])
		turns[own] = ++turns[all];
	return turns[own];
}

/* One for each row that can be ranked. Work is alike only if all that ran beside it is, too. */
static size_t list_trials(struct pmb_ways *ways, const struct pmb_rows *rows,
			  struct pmb_trial *trials)
{
	struct pmb_text_set names = { ways->arena }, alone = { ways->arena },
			    works = { ways->arena }, points = { ways->arena };
	struct pmb_moment *moments = pmb_arena_array(ways->arena, rows->count, sizeof(*moments));
	const struct pmb_row *end = rows->rows + rows->count;
	size_t *turns = pmb_arena_array(ways->arena, 3 * rows->count, sizeof(*turns));
	char key[KEY_BYTES];
	size_t count = 0;

	for (const struct pmb_row *row = rows->rows; moments && row < end; row++) {
		write_work(key, row);
		moments[point_of(row, &points)].company +=
			pmb_random_derive(0, pmb_text_set_index(&alone, key));
	}
	for (const struct pmb_row *row = rows->rows; moments && turns && row < end; row++) {
		struct pmb_moment *moment = &moments[point_of(row, &points)];

		if (!row->entry->mode || !pmb_row_can_be_judged(row) ||
		    (pmb_entry_is_replay(row->entry) && row->direction == PMB_READ &&
		     row->entry->total.ops[PMB_WRITE]))
			continue;
		moment->trial_count++;
		moment->paced_threads += row->entry->paced ? row->entry->thread_count : 0;
		moment->log_speeds += log(pmb_row_speed(row));
		write_way(key, ways, row->entry);
		trials[count] =
			(struct pmb_trial){ pmb_text_set_index(&names, key), 0, row, row, moment };
		write_work(key, row);
		pmb_append(key, sizeof(key), "\n%" PRIu64, moment->company);
		trials[count].work = pmb_text_set_index(&works, key);
		pmb_append(key, sizeof(key), "\n%zu", turn_of(&trials[count], &points, turns));
		trials[count++].work = pmb_text_set_index(&works, key);
	}
	return count;
}

/* The mode's name, and whatever tells this way from the mode's others. */
static const char *name_of(const struct pmb_ways *ways, const struct pmb_way *way)
{
	const char *name = pmb_io_mode_names[way->mode], *link = "with";

	for (const char *const *key = way_keys; *key; key++) {
		struct pmb_text rooms[2];
		const char *value = way_value(ways, way->trials->row->entry, *key, rooms);
		bool differs = false;

		PMB_EACH_WAY(other, ways)
			differs |= other->mode == way->mode &&
				   !pmb_text_same(value, way_value(ways, other->trials->row->entry,
								   *key, rooms + 1));
		if (!differs || !value ||
		    (key == way_keys && !strcmp(value, pmb_io_modes[way->mode].engine)))
			continue;
		name = pmb_arena_printf(ways->arena, "%s %s %s=%s", name, link, *key, value);
		link = "and";
	}
	return name;
}

/* A point wins or loses as a whole, so that what is quoted together also ran together. */
static bool is_better(const struct pmb_moment *a, const struct pmb_moment *b)
{
	if (a->trial_count != b->trial_count)
		return a->trial_count > b->trial_count;
	/* Each thread of a paced job adds load, and all the modes must bear the same. */
	if (a->paced_threads != b->paced_threads)
		return a->paced_threads > b->paced_threads;
	return a->log_speeds > b->log_speeds;
}

static void merge_trial(struct pmb_trial *trial, const struct pmb_trial *other)
{
	if (is_better(other->moment, trial->moment)) {
		trial->row = other->row;
		trial->moment = other->moment;
	}
	if (other->row->entry->thread_count < trial->plainest->entry->thread_count)
		trial->plainest = other->row;
}

/* O_DIRECT makes no difference under DAX, so those rows are asked only if there are no others. */
static bool all_ask_direct(const struct pmb_trial *trials, size_t count)
{
	bool only_dax = true;

	for (size_t i = 0; i < count; i++)
		only_dax &= pmb_io_modes[trials[i].row->entry->mode].dax;
	for (size_t i = 0; i < count; i++) {
		const struct pmb_entry *entry = trials[i].row->entry;

		if (pmb_io_modes[entry->mode].dax == only_dax && entry->asked_direct != PMB_YES)
			return false;
	}
	return true;
}

static bool spans_modes(const struct pmb_rows *rows)
{
	unsigned modes = 0;

	for (size_t i = 0; i < rows->count; i++)
		if (pmb_row_can_be_judged(&rows->rows[i]))
			modes |= 1U << rows->rows[i].entry->mode;
	return __builtin_popcount(modes >> 1) > 1;
}

bool pmb_ways_find(struct pmb_ways *ways, struct pmb_rows *rows)
{
	struct pmb_trial *trials;
	size_t count, kept = 0;

	*ways = (struct pmb_ways){ .rows = rows,
				   .overlaid = rows->overlaid,
				   .arena = &rows->arena };
	for (size_t i = 1; i < rows->result_count; i++)
		ways->several_hosts |=
			!pmb_text_same(rows->results->machine.name, rows->results[i].machine.name);
	if (!spans_modes(rows) || pmb_rows_with_gap(rows))
		return false;
	trials = pmb_arena_array(ways->arena, rows->count, sizeof(*trials));
	ways->items = pmb_arena_array(ways->arena, rows->count, sizeof(*ways->items));
	ways->takers = pmb_arena_array(ways->arena, 2 * rows->count, sizeof(*ways->takers));
	count = ways->arena->failed ? 0 : list_trials(ways, rows, trials);
	if (ways->arena->failed)
		return false;
	ways->direct = all_ask_direct(trials, count);
	qsort(trials, count, sizeof(*trials), by_way_and_work);
	for (size_t i = 0; i < count; i++) {
		bool same_way = kept && trials[kept - 1].way == trials[i].way;

		if (same_way && trials[kept - 1].work == trials[i].work) {
			merge_trial(&trials[kept - 1], &trials[i]);
			continue;
		}
		trials[kept] = trials[i];
		if (!same_way)
			ways->items[ways->count++] =
				(struct pmb_way){ trials[kept].row->entry->mode,
						  .trials = &trials[kept] };
		ways->items[ways->count - 1].trial_count++;
		ways->takers[trials[kept++].work]++;
	}
	for (size_t i = 0; i < ways->count; i++)
		ways->items[i].name = name_of(ways, &ways->items[i]);
	return true;
}

static int by_work(const void *work, const void *trial)
{
	return PMB_ORDER(*(const size_t *)work, ((const struct pmb_trial *)trial)->work);
}

const struct pmb_trial *pmb_way_trial(const struct pmb_way *way, size_t work)
{
	return bsearch(&work, way->trials, way->trial_count, sizeof(*way->trials), by_work);
}

struct pmb_gap pmb_ways_gap(const struct pmb_way *a, const struct pmb_way *b)
{
	double lead = 0, squares = 0, count = 0;

	PMB_EACH_TRIAL(own, a) {
		const struct pmb_trial *other = pmb_way_trial(b, own->work);
		struct pmb_gap gap;

		if (!other)
			continue;
		gap = pmb_gap_between(own->row, other->row);
		lead += gap.lead;
		/* The reads and the writes of one job rise and fall together. */
		squares += gap.margin * gap.margin *
			   (own->row->entry->methods[!own->row->direction] &&
					    !pmb_entry_is_replay(own->row->entry)
				    ? 2
				    : 1);
		count++;
	}
	return count > 0 ? (struct pmb_gap){ lead / count, sqrt(squares) / count }
			 : (struct pmb_gap){ NAN, NAN };
}

const char *pmb_trial_title(const struct pmb_trial *trial, struct pmb_arena *arena)
{
	const struct pmb_entry *entry = trial->row->entry;
	const char *title =
		pmb_arena_printf(arena, "%s%s", entry->workload, pmb_entry_work(entry, true).text);

	for (size_t i = 0; i < entry->option_count; i++)
		if (describes_work(&entry->options[i]) &&
		    !PMB_AMONG(entry->options[i].key, "rw", "bs"))
			title = pmb_arena_printf(arena, "%s, %s=%s", title, entry->options[i].key,
						 entry->options[i].value);
	if (entry->methods[!trial->row->direction] && !pmb_entry_is_replay(entry))
		title = pmb_arena_printf(arena, "%s (the %ss)", title,
					 pmb_direction_names[trial->row->direction]);
	return pmb_entry_sweeps(entry, "mode")
		       ? pmb_arena_printf(arena, "%s, %s", entry->name, title)
		       : title;
}
