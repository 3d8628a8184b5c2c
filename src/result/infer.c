/*
 * Works out the facts that older results lack. Only this file may read meaning into a text that is
 * for people, and what it looks for is the wording of those releases, which cannot change.
 */
#include "fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void idle_late_slices(struct pmb_entry *entry, enum pmb_direction direction)
{
	uint64_t left_ns = pmb_figures_ns(&entry->total, direction);

	for (size_t i = 0; entry->total.idle_ns[direction] && i < entry->series_count; i++) {
		uint64_t ns = PMB_MIN(left_ns, entry->series[i].runtime_ns);

		entry->series[i].idle_ns[direction] = entry->series[i].runtime_ns - ns;
		left_ns -= ns;
	}
}

/*
 * A result without the idle times has them in its threads' times, but only as sums over the
 * repeats.
 */
static void recover_idle_times(struct pmb_entry *entry, struct pmb_arena *arena)
{
	struct pmb_figures sum = { 0 };

	for (size_t i = 0; i < entry->thread_count; i++)
		pmb_figures_add_beside(&sum, &entry->threads[i].figures);
	if (entry->repeat_count == 1) {
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			entry->total.idle_ns[d] = entry->repeats->figures.idle_ns[d] =
				sum.idle_ns[d];
			idle_late_slices(entry, d);
		}
	} else if (PMB_MAX(sum.idle_ns[PMB_READ], sum.idle_ns[PMB_WRITE]) > sum.runtime_ns / 100) {
		pmb_entry_warn(
			entry, PMB_WARNING_SHARED_RUNTIME,
			"the group's reads and writes ended at different times, and the rate of "
			"the earlier is too low, because this result divides both by the longer "
			"time",
			"run the job again", arena);
	}
}

static bool used_page_cache(const struct pmb_entry *entry)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->methods[d] && strstr(entry->methods[d], "O_DIRECT"))
			return false;
	return PMB_AMONG(entry->engine, "psync", "mmap", "io_uring", "libaio", "mpiio") &&
	       !entry->dax && !entry->is_volatile &&
	       !PMB_AMONG(entry->medium, "tmpfs", "ramfs", "hugetlbfs");
}

/*
 * Old commands name a namespace by a number that may since have passed to another, and nothing in
 * the result tells which it was. The old remedy for small pages erases without always helping.
 */
static void withdraw_commands(struct pmb_entry *entry)
{
	struct pmb_warning *warnings = entry->warnings;

	if (entry->setup && strstr(entry->setup, "--reconfig=namespace"))
		entry->setup = entry->fstab = NULL;
	for (size_t i = 0; i < entry->warning_count; i++)
		if (strstr(warnings[i].remedy, "XFS made with -d su=2m"))
			warnings[i].remedy = "run 'pmbench probe' on the file's directory, which "
					     "names the cause and its remedy";
}

/* How many writes share one sync or fence: 0 if the options ask for none, NAN for arithmetic. */
static double writes_per_sync(const struct pmb_entry *entry)
{
	if (entry->work.engine == PMB_CLASS_STORES)
		return pmb_entry_number(entry, "fence_every", 1);
	if (pmb_entry_is_on(entry, "sync") || PMB_AMONG(entry->engine, "pmemblk", "dev-dax"))
		return 1;
	return pmb_entry_number(entry, pmb_entry_is_on(entry, "fsync") ? "fsync" : "fdatasync", 0);
}

/* @every is as writes_per_sync gives it. */
static enum pmb_durability durability_of(const struct pmb_entry *entry, double every)
{
	if (pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
		return PMB_DURABLE_NEVER;
	if (pmb_entry_is_replay(entry) || isnan(every))
		return PMB_DURABLE_VARIOUSLY;
	if (every >= 1)
		return PMB_DURABLE_BY_COUNT;
	if (pmb_entry_is_on(entry, "end_fsync") || pmb_entry_is_on(entry, "fsync_on_close") ||
	    strstr(entry->methods[PMB_WRITE], "final "))
		return PMB_DURABLE_AT_END;
	/* Some writes need no sync, and pmbench warned of all the others. */
	return entry->work.from_fio ? PMB_DURABLE_NEVER : PMB_DURABLE_BY_COUNT;
}

static void infer_durability(struct pmb_entry *entry)
{
	const char *count = strstr(entry->methods[PMB_WRITE], " every ");
	double every = writes_per_sync(entry);

	/* pmbench's own method has what the arithmetic came to. */
	if (isnan(every) && !entry->work.from_fio)
		every = count ? strtod(count + strlen(" every "), NULL) : 1;
	entry->durability = durability_of(entry, every);
	if (entry->durability == PMB_DURABLE_BY_COUNT)
		entry->durable_every = (uint64_t)fmin(fmax(every, 1), 0x1p63);
}

static void infer_mode(struct pmb_entry *entry)
{
	const bool mapped = PMB_AMONG(entry->engine, "fsdax", "devdax", "libpmem");
	const bool calls = PMB_AMONG(entry->engine, "psync", "pvsync2", "direct", "btt", "io_uring",
				     "libaio", "posixaio");

	if (!entry->mode && (mapped || calls))
		entry->mode = pmb_io_mode_of(entry->namespace_mode, entry->dax, entry->page_cache,
					     mapped);
	/* Where no mode chose O_DIRECT, the job did. */
	if (pmb_io_modes[entry->mode].direct && !entry->asked_direct &&
	    !pmb_entry_option(entry, "mode"))
		entry->asked_direct = PMB_YES;
}

/* 0 for arithmetic, which only the job's reader can work out. */
static uint64_t count_of(const struct pmb_entry *entry, const char *key, double otherwise)
{
	return (uint64_t)fmin(fmax(pmb_entry_number(entry, key, otherwise), 0), 0x1p63);
}

/* Whether the option has the value @usual, as it has if it is not set. */
static bool is_usual(const struct pmb_entry *entry, const char *key, const char *usual)
{
	struct pmb_text room;
	const char *value = pmb_entry_value(entry, key, &room);

	return !value || !strcmp(value, usual);
}

static void infer_pattern(struct pmb_work *work, const struct pmb_entry *entry)
{
	const bool one_size =
		!pmb_entry_option(entry, "bssplit") && !pmb_entry_option(entry, "bsrange");
	struct pmb_text room;
	const char *rw = pmb_entry_value(entry, "rw", &room);

	if (pmb_entry_option(entry, "read_iolog"))
		work->source = PMB_FROM_REPLAY;
	else if (entry->tool.name || pmb_entry_is_on(entry, "layout"))
		work->source = PMB_FROM_LAYOUT;
	else if (PMB_AMONG(rw, "read", "write", "rw"))
		work->order = PMB_SEQUENTIAL_ORDER;
	else if (PMB_AMONG(rw, "randread", "randwrite", "randrw") &&
		 is_usual(entry, "percentage_random", "100"))
		work->order = PMB_RANDOM_ORDER;
	work->uniform = one_size && !pmb_entry_option(entry, "blockalign") &&
			is_usual(entry, "random_distribution", "random");
	if (work->from_fio && one_size)
		work->block_bytes =
			count_of(entry, "bs", pmb_entry_number(entry, "blocksize", 4096));
}

void pmb_infer_work(struct pmb_entry *entry)
{
	struct pmb_work *work = &entry->work;

	if (PMB_AMONG(entry->engine, "null"))
		work->engine = PMB_CLASS_NO_IO;
	else if (PMB_AMONG(entry->engine, "io_uring", "libaio", "posixaio"))
		work->engine = PMB_CLASS_QUEUE;
	else if (PMB_AMONG(entry->engine, "fsdax", "devdax"))
		work->engine = PMB_CLASS_STORES;
	infer_pattern(work, entry);
	work->time_limited = pmb_entry_is_on(entry, "runtime");
	work->time_based = pmb_entry_is_on(entry, "time_based");
	work->thinks = pmb_entry_is_on(entry, "thinktime");
	work->invalidates = count_of(entry, "invalidate", work->source == PMB_FROM_GENERATOR);
	work->prefaults = count_of(entry, "prefault", work->source != PMB_FROM_LAYOUT);
	work->verifies = pmb_entry_is_on(entry, "verify");
	work->cached_stores = !is_usual(entry, "store", "nt");
	work->built_stack = pmb_entry_option(entry, "namespace");
	work->lists_percentiles = pmb_entry_option(entry, "percentile_list");
	work->loops = count_of(entry, "loops", 1);
	work->iodepth = count_of(entry, "iodepth", 1);
}

void pmb_infer_manner(struct pmb_entry *entry)
{
	const bool replay = pmb_entry_is_replay(entry);

	infer_mode(entry);
	if (entry->methods[PMB_WRITE] && entry->work.engine != PMB_CLASS_NO_IO)
		infer_durability(entry);
	entry->paced = pmb_entry_is_on(entry, "rate") || pmb_entry_is_on(entry, "rate_iops") ||
		       entry->work.thinks ||
		       (replay && pmb_entry_number(entry, "replay_no_stall", 1) < 1);
	entry->appends = pmb_entry_is_on(entry, "file_append");
	/* Appends, traces and layouts also make their files without a prefill, in every step. */
	if (entry->durability && !entry->appends && !replay && !entry->tool.name)
		entry->allocates = PMB_AMONG(entry->new_file, "allocated", "sparse", "empty");
}

void pmb_hide_replayed_names(char *text)
{
	static const char start[] = "pmbench-";
	const size_t hash_digits = 16;

	while ((text = strstr(text, start))) {
		const char *dot;

		text += strlen(start);
		dot = memrchr(text, '.', strcspn(text, " /"));
		if (dot && strspn(dot + 1, "0123456789abcdef") == hash_digits)
			memmove(text, dot + 1, strlen(dot));
	}
}

/* Older results have it only in the name: "JOB on MODE". */
void pmb_infer_skipped_mode(struct pmb_skipped *skipped)
{
	const char *word = skipped->name ? strrchr(skipped->name, ' ') : NULL;

	for (int mode = PMB_IO_MODE_NONE + 1; word && mode < PMB_IO_MODE_END; mode++)
		if (!skipped->mode && !strcmp(word + 1, pmb_io_mode_names[mode]))
			skipped->mode = mode;
}

static bool lacks(struct json_object *own, const char *key)
{
	return !json_object_object_get_ex(own, key, NULL);
}

void pmb_infer_facts(struct json_object *own, struct pmb_entry *entry, struct pmb_arena *arena)
{
	const char *on = entry->is_volatile ? NULL : strstr(entry->medium, " on ");

	withdraw_commands(entry);
	if (lacks(own, "read_idle_ns"))
		recover_idle_times(entry, arena);
	if (lacks(own, "chase"))
		entry->chase = !strncmp(entry->pattern, "dependent", strlen("dependent"));
	if (lacks(own, "page_cache"))
		entry->page_cache = used_page_cache(entry);
	if (lacks(own, "filesystem") && on)
		entry->filesystem =
			pmb_arena_printf(arena, "%.*s", (int)(on - entry->medium), entry->medium);
	if (lacks(own, "tool_unit_bytes") && entry->tool.unit)
		entry->tool.unit_bytes = strcmp(entry->tool.unit, "MB/s") ? PMB_MIB : 1000000;
	if (lacks(own, "work"))
		pmb_infer_work(entry);
	if (lacks(own, "durability"))
		pmb_infer_manner(entry);
	/* Older releases passed on what the kernel says of every CXL region. */
	if (entry->memory.type == PMB_MEDIUM_CXL_PERSISTENT &&
	    pmb_text_same(entry->persistence_domain, "memory_controller"))
		entry->persistence_domain = NULL;
	/* A group of different workloads lists them all, and then a thread's section is unknown. */
	for (size_t i = 0; i < entry->thread_count; i++)
		if (entry->threads[i].job < 0 && entry->repeat_count &&
		    !strstr(entry->workload, " | "))
			entry->threads[i].job = (int)PMB_MIN(entry->job, (uint64_t)INT32_MAX);
}
