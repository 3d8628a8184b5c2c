/* The one way to sort rows into groups: rows are alike if all that is asked of them reads alike. */
#include "pmbench/analysis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KEY_BYTES 8192
#define ADD(key, ...) pmb_append(key, KEY_BYTES, "\n" __VA_ARGS__)
#define SWEEPS(entry, ...) sweeps_any(entry, (const char *const[]){ __VA_ARGS__, NULL })

static bool sweeps_any(const struct pmb_entry *entry, const char *const *keys)
{
	while (*keys && !pmb_entry_sweeps(entry, *keys))
		keys++;
	return *keys;
}

struct pmb_manner pmb_entry_manner(const struct pmb_entry *entry, bool whole)
{
	struct pmb_manner manner = { entry->durability, 0, entry->appends, entry->allocates,
				     entry->paced };

	/* The warning also knows of a volatile target, and of a last sync that was missed. */
	if (manner.durability && pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
		manner.durability = PMB_DURABLE_NEVER;
	if (!whole) {
		if (SWEEPS(entry, "sync", "fsync", "fdatasync", "end_fsync", "fsync_on_close",
			   "fence_every"))
			manner.durability = PMB_NO_WRITES;
		manner.appends &= !SWEEPS(entry, "file_append");
		manner.allocates &= !SWEEPS(entry, "overwrite", "fallocate");
		manner.paced &= !SWEEPS(entry, "rate", "rate_iops", "thinktime");
	}
	if (manner.durability == PMB_DURABLE_BY_COUNT)
		manner.durable_every = PMB_MAX(entry->durable_every, 1U);
	return manner;
}

bool pmb_option_is_free(const char *key, const char *const *free)
{
	const char *dot = strrchr(key, '.');

	return free && pmb_text_among(dot ? dot + 1 : key, free);
}

bool pmb_rows_vary(struct pmb_group rows, const char *key)
{
	PMB_EACH_ROW(row, rows)
		if (!pmb_entries_agree(rows.rows[0]->entry, row->entry, key))
			return true;
	return false;
}

static void add_manner(char *key, struct pmb_manner manner)
{
	ADD(key, "%d %" PRIu64 " %d %d %d", manner.durability, manner.durable_every, manner.appends,
	    manner.allocates, manner.paced);
}

static void add_text(char *key, const char *text)
{
	ADD(key, "%s", text ? text : "");
}

static void add_option(char *key, const struct pmb_entry *entry, const char *name)
{
	struct pmb_text room;
	const char *value = pmb_entry_value(entry, name, &room);

	if (value)
		ADD(key, "%s=%s", name, value);
}

/* An amount of 0 is the same as none. */
static void add_amounts(char *key, const struct pmb_entry *entry, const char *const *names)
{
	struct pmb_text room;

	for (; *names; names++)
		if (!pmb_text_same(pmb_entry_value(entry, *names, &room), "0"))
			add_option(key, entry, *names);
}

static void add_work(char *key, const struct pmb_row *row)
{
	const struct pmb_entry *entry = row->entry;
	const struct pmb_work *work = &entry->work;

	add_text(key, row->result->machine.name);
	add_text(key, entry->workload);
	add_text(key, entry->trace_digest);
	add_manner(key, pmb_entry_manner(entry, true));
	/* Syncs take time even where nothing lasts. */
	ADD(key, "%d %d %" PRIu64 " %d", row->direction, entry->timing, entry->durable_every,
	    work->verifies);
	add_amounts(key, entry, (const char *[]){ "size", "rate", "rate_iops", "thinktime", NULL });
	/* A warm cache is other work than a cold one. */
	if (entry->methods[PMB_READ])
		ADD(key, "invalidates %d", work->invalidates);
	if (!pmb_entry_sweeps(entry, "numjobs"))
		ADD(key, "threads %zu", entry->thread_count);
	if (pmb_entry_sweeps(entry, "mode"))
		add_text(key, entry->name);
	/* One sync at the end costs each write less in a longer run. */
	if (entry->durability == PMB_DURABLE_AT_END) {
		ADD(key, "%" PRIu64 " %d", work->loops, work->time_based);
		add_amounts(key, entry,
			    (const char *[]){ "io_size", "number_ios", "runtime", NULL });
	}
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct pmb_key_value *)a)->key,
		      ((const struct pmb_key_value *)b)->key);
}

static void add_options(char *key, const struct pmb_entry *entry,
			const struct pmb_likeness *likeness, struct pmb_arena *scratch)
{
	struct pmb_key_value *options = pmb_arena_duplicate(scratch, entry->options,
							    entry->option_count * sizeof(*options));

	if (!options)
		return;
	qsort(options, entry->option_count, sizeof(*options), by_key);
	for (size_t i = 0; i < entry->option_count; i++) {
		const bool counts = options[i].swept || likeness->aspects & PMB_SAME_OPTIONS;

		if (counts && !pmb_option_is_free(options[i].key, likeness->free))
			add_option(key, entry, options[i].key);
	}
}

static void write_key(char *key, const struct pmb_row *row, const struct pmb_likeness *likeness,
		      struct pmb_arena *scratch)
{
	const struct pmb_entry *entry = row->entry;
	const unsigned same = likeness->aspects;

	*key = 0;
	if (same & PMB_SAME_FILE)
		ADD(key, "%p", (const void *)row->result);
	if (same & PMB_SAME_POINT)
		ADD(key, "%" PRIu64, entry->point);
	if (same & PMB_SAME_DIRECTION || (same & PMB_SAME_WORKLOAD && pmb_row_is_mixed(row)))
		add_text(key, pmb_direction_names[row->direction]);
	if (same & PMB_SAME_MANNER)
		add_manner(key, pmb_entry_manner(entry, false));
	if (same & PMB_SAME_MODE)
		ADD(key, "%d %s", entry->mode, entry->engine);
	if (same & PMB_SAME_STACK) {
		ADD(key, "%" PRIu64, entry->sector_bytes);
		add_text(key, entry->filesystem);
		add_text(key, entry->namespace_name);
	}
	if (same & PMB_SAME_WORKLOAD)
		add_text(key, row->across_sizes ? entry->pattern : entry->workload);
	if (same & PMB_SAME_WORK)
		add_work(key, row);
	if (same & PMB_SAME_TARGET)
		add_text(key, entry->medium);
	/* One command can give unlike figures. */
	if (same & (PMB_SAME_JOB | PMB_SAME_WORK | PMB_SAME_WORKLOAD))
		ADD(key, "%d %d", entry->work.time_is_figure, entry->work.lower_is_better);
	if (same & PMB_SAME_JOB)
		add_text(key, entry->name);
	if (same & (PMB_SAME_SWEEPS | PMB_SAME_OPTIONS))
		add_options(key, entry, likeness, scratch);
	for (size_t i = 0; i < likeness->key_count; i++)
		if (!entry->work.to_plateau || strcmp(likeness->keys[i], "numjobs") != 0)
			add_option(key, entry, likeness->keys[i]);
}

/* Gives each row the number of its group, and returns how many groups there are. */
static size_t number_rows(struct pmb_group rows, const struct pmb_likeness *likeness,
			  size_t *places, struct pmb_arena *scratch)
{
	struct pmb_text_set keys = { scratch }, in_files = { scratch };
	size_t *turns = pmb_arena_array(scratch, rows.count, sizeof(*turns));
	char key[KEY_BYTES];

	for (size_t i = 0; turns && i < rows.count; i++) {
		const struct pmb_row *row = rows.rows[i];
		const char *name = key;

		places[i] = SIZE_MAX;
		if (likeness->wants && !likeness->wants(row))
			continue;
		write_key(key, row, likeness, scratch);
		if (likeness->aspects & PMB_SAME_TURN) {
			name = pmb_arena_printf(scratch, "%p%s", (const void *)row->result, key);
			name = pmb_arena_printf(scratch, "%zu%s",
						turns[pmb_text_set_index(&in_files, name)]++, key);
		}
		places[i] = pmb_text_set_index(&keys, name);
	}
	return keys.count;
}

struct pmb_groups pmb_rows_group(struct pmb_group rows, const struct pmb_likeness *likeness,
				 struct pmb_arena *arena)
{
	struct pmb_groups groups = { .places = pmb_arena_array(arena, rows.count, sizeof(size_t)) };
	struct pmb_arena scratch = { 0 };

	if (groups.places)
		groups.count = number_rows(rows, likeness, groups.places, &scratch);
	arena->failed |= scratch.failed;
	pmb_arena_free(&scratch);
	groups.items = pmb_arena_array(arena, groups.count, sizeof(*groups.items));
	groups.all.rows = pmb_arena_array(arena, rows.count, sizeof(void *));
	if (arena->failed || !groups.places)
		return (struct pmb_groups){ 0 };
	for (size_t i = 0; i < rows.count; i++)
		if (groups.places[i] != SIZE_MAX)
			groups.items[groups.places[i]].count++;
	for (size_t g = 0; g < groups.count; g++) {
		const size_t room = groups.items[g].count;

		groups.items[g] = (struct pmb_group){ groups.all.rows + groups.all.count };
		groups.all.count += room;
	}
	for (size_t i = 0; i < rows.count; i++) {
		struct pmb_group *group;

		if (groups.places[i] == SIZE_MAX)
			continue;
		group = &groups.items[groups.places[i]];
		group->rows[group->count++] = rows.rows[i];
	}
	return groups;
}
