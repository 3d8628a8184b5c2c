/* Sorts rows into ways of doing I/O and pieces of work, so that only like work is ranked. */
#include "pmbench/ranking.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* These tell two ways of one mode apart, as do its engine and its stack. */
#define TUNING_KEYS                                                                                \
	"namespace_map", "namespace_align", "iodepth", "store", "copy", "load", "prefetch",        \
		"prefault", "huge_pages", "fadvise_hint"

static const char *const tuning_keys[] = { TUNING_KEYS };

const char *const pmb_placing_keys[] = {
	TUNING_KEYS, "ioengine",       "filesystem", "sector_size", "namespace",
	"mode",	     "namespace_mode", "dax",	     "direct",	    "buffered",
	"directory", "filename",       "numjobs",    NULL,
};

/* A replay is one piece of work, so one of its two rows stands for it. */
static bool is_ranked(const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;

	if (pmb_entry_is_replay(entry) && row->direction == PMB_READ && entry->total.ops[PMB_WRITE])
		return false;
	return entry->mode && pmb_row_can_be_judged(row);
}

static bool is_ranked_at_own_threads(const struct pmb_row *row)
{
	PMB_EACH_ROW(other, *row->point)
		if (other->entry->work.other_threads)
			return false;
	return is_ranked(row);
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
static size_t list_trials(const struct pmb_ways *ways, const struct pmb_rows *rows,
			  enum pmb_threads threads, struct pmb_trial *trials)
{
	const struct pmb_likeness same_work = { PMB_SAME_WORK | PMB_SAME_SWEEPS, pmb_placing_keys };
	/* Hosts differ in their devices' names and sizes, and that makes no other way. */
	const struct pmb_likeness same_way = {
		ways->several_hosts ? PMB_SAME_MODE : PMB_SAME_MODE | PMB_SAME_STACK,
		.keys = tuning_keys, .key_count = PMB_COUNT(tuning_keys),
		.wants = threads == PMB_OWN_THREADS ? is_ranked_at_own_threads : is_ranked
	};
	struct pmb_arena *arena = rows->arena;
	const size_t *alone = pmb_rows_group(rows->all, &same_work, arena).places;
	const size_t *way_of = pmb_rows_group(rows->all, &same_way, arena).places;
	uint64_t *companies = pmb_arena_array(arena, rows->points.count, sizeof(*companies));
	size_t *turns = pmb_arena_array(arena, 2 * rows->all.count, sizeof(*turns));
	struct pmb_text_set works = { arena }, pairs = { arena };
	size_t count = 0;

	for (size_t i = 0; !arena->failed && i < rows->all.count; i++)
		companies[rows->all.rows[i]->point - rows->points.items] +=
			pmb_random_derive(0, alone[i]);
	for (size_t i = 0; !arena->failed && i < rows->all.count; i++) {
		const struct pmb_row *row = rows->all.rows[i];
		struct pmb_trial trial = { way_of[i], 0, row, row };
		struct pmb_text key = pmb_format_text("%zu %" PRIu64, alone[i],
						      companies[row->point - rows->points.items]);

		if (trial.way == SIZE_MAX)
			continue;
		trial.work = pmb_text_set_index(&works, key.text);
		pmb_append(key.text, sizeof(key.text), " %zu", turn_of(&trial, &pairs, turns));
		trial.work = pmb_text_set_index(&works, key.text);
		trials[count++] = trial;
	}
	return count;
}

/* Setting number @index of those that make a way. Its value is NULL if it has none. */
static struct pmb_key_value setting_of(const struct pmb_ways *ways, const struct pmb_way *way,
				       size_t index, struct pmb_text *room)
{
	const struct pmb_entry *entry = way->trials->row->entry;
	const struct pmb_key_value facts[] = {
		{ "ioengine", entry->engine },
		{ "filesystem", entry->filesystem },
		{ "sector_size", entry->sector_bytes ? room->text : NULL },
		{ "namespace", entry->namespace_name },
	};

	*room = pmb_format_text("%" PRIu64, entry->sector_bytes);
	if (index < PMB_COUNT(facts) && index && ways->several_hosts)
		return (struct pmb_key_value){ facts[index].key };
	if (index < PMB_COUNT(facts))
		return facts[index];
	index -= PMB_COUNT(facts);
	if (index == PMB_COUNT(tuning_keys))
		return (struct pmb_key_value){ NULL };
	return (struct pmb_key_value){ tuning_keys[index],
				       pmb_entry_value(entry, tuning_keys[index], room) };
}

/* The mode's name, and whatever tells this way from the mode's others. */
static const char *name_of(const struct pmb_ways *ways, const struct pmb_way *way,
			   struct pmb_arena *arena)
{
	const char *name = pmb_io_mode_names[way->mode], *link = "with";
	struct pmb_key_value own;
	struct pmb_text rooms[2];

	for (size_t i = 0; (own = setting_of(ways, way, i, rooms)).key; i++) {
		const bool implied = !i && pmb_text_same(own.value, pmb_io_modes[way->mode].engine);
		bool differs = false;

		PMB_EACH_WAY(other, ways)
			if (other->mode == way->mode)
				differs |= !pmb_text_same(
					own.value, setting_of(ways, other, i, rooms + 1).value);
		if (!differs || !own.value || implied)
			continue;
		name = pmb_arena_printf(arena, "%s %s %s=%s", name, link, own.key, own.value);
		link = "and";
	}
	return name;
}

struct score {
	size_t ranked, paced_threads;
	double log_speeds;
};

static struct score score_of(const struct pmb_group *point)
{
	struct score score = { 0 };

	PMB_EACH_ROW(row, *point) {
		if (!is_ranked(row))
			continue;
		score.ranked++;
		score.log_speeds += log(pmb_row_speed(row));
		if (row->entry->paced)
			score.paced_threads += row->entry->thread_count;
	}
	return score;
}

/* A point wins or loses as a whole, so that what is quoted together also ran together. */
static bool is_better(struct score a, struct score b)
{
	if (a.ranked != b.ranked)
		return a.ranked > b.ranked;
	/* Each thread of a paced job adds load, and all the modes must bear the same. */
	if (a.paced_threads != b.paced_threads)
		return a.paced_threads > b.paced_threads;
	return a.log_speeds > b.log_speeds;
}

static void merge_trial(struct pmb_trial *trial, const struct pmb_row *row)
{
	if (is_better(score_of(row->point), score_of(trial->row->point)))
		trial->row = row;
	if (row->entry->thread_count < trial->plainest->entry->thread_count)
		trial->plainest = row;
	trial->rows.count++;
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

static bool can_rank_modes(const struct pmb_rows *rows)
{
	unsigned modes = 0;

	PMB_EACH_ROW(row, rows->all) {
		if (row->entry->recording_gaps)
			return false;
		if (is_ranked(row))
			modes |= 1U << row->entry->mode;
	}
	return __builtin_popcount(modes) > 1;
}

static int by_way_and_work(const void *a, const void *b)
{
	const struct pmb_trial *x = a, *y = b;

	if (x->row->entry->mode != y->row->entry->mode)
		return PMB_ORDER(x->row->entry->mode, y->row->entry->mode);
	if (x->way != y->way)
		return PMB_ORDER(x->way, y->way);
	if (x->work != y->work)
		return PMB_ORDER(x->work, y->work);
	return PMB_ORDER(x->row, y->row);
}

/* Leaves one trial for each way and piece of work. */
static void gather(struct pmb_ways *ways, struct pmb_trial *trials, const struct pmb_row **rows,
		   size_t count)
{
	size_t kept = 0;

	qsort(trials, count, sizeof(*trials), by_way_and_work);
	for (size_t i = 0; i < count; i++) {
		struct pmb_trial trial = trials[i];
		const bool same_way = kept && trials[kept - 1].way == trial.way;

		rows[i] = trial.row;
		trial.rows = (struct pmb_group){ &rows[i], 1 };
		if (same_way && trials[kept - 1].work == trial.work) {
			merge_trial(&trials[kept - 1], trial.row);
			continue;
		}
		if (!same_way)
			ways->items[ways->count++] =
				(struct pmb_way){ trial.row->entry->mode, .trials = &trials[kept] };
		trials[kept++] = trial;
		ways->items[ways->count - 1].trial_count++;
		ways->takers[trial.work]++;
	}
}

bool pmb_ways_find(struct pmb_ways *ways, const struct pmb_rows *rows, enum pmb_threads threads)
{
	const struct pmb_row **sorted;
	struct pmb_trial *trials;
	size_t count;

	*ways = (struct pmb_ways){ 0 };
	for (size_t i = 1; i < rows->result_count; i++)
		ways->several_hosts |=
			!pmb_text_same(rows->results->machine.name, rows->results[i].machine.name);
	if (!can_rank_modes(rows))
		return false;
	trials = pmb_arena_array(rows->arena, rows->all.count, sizeof(*trials));
	ways->items = pmb_arena_array(rows->arena, rows->all.count, sizeof(*ways->items));
	ways->takers = pmb_arena_array(rows->arena, 2 * rows->all.count, sizeof(*ways->takers));
	sorted = pmb_arena_array(rows->arena, rows->all.count, sizeof(void *));
	count = list_trials(ways, rows, threads, trials);
	if (rows->arena->failed)
		return false;
	ways->direct = all_ask_direct(trials, count);
	gather(ways, trials, sorted, count);
	for (size_t i = 0; i < ways->count; i++)
		ways->items[i].name = name_of(ways, &ways->items[i], rows->arena);
	return true;
}
