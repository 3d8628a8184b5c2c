/*
 * fio's JSON does not say how many threads an entry stands for. A reporting group has the name of
 * its first section and the options of one, and a group_reporting without a value may not be
 * listed at all. So numjobs is only a claim, which the entry's figures have to bear out.
 */
#include "fields.h"

#include <math.h>
#include <string.h>

#define MOST_THREADS 4096
/* fio stops its two clocks apart, and a thread can lose its CPU between them. */
#define SLACK_NS (50 * PMB_MILLISECOND_NS)

/* The bytes moved, in units of what one thread is to move; NAN if the options do not fix that. */
static double quotas_moved(const struct pmb_entry *entry)
{
	static const char *const limits[] = { "runtime",  "timeout",	"io_size",
					      "io_limit", "number_ios", "verify" };
	const uint64_t *bytes = entry->total.bytes;

	for (size_t i = 0; i < PMB_COUNT(limits); i++)
		if (pmb_entry_is_on(entry, limits[i]))
			return NAN;
	return ((double)bytes[PMB_READ] + (double)bytes[PMB_WRITE]) /
	       (pmb_entry_number(entry, "size", NAN) * pmb_entry_number(entry, "loops", 1));
}

static double mean_thread_ns(const struct pmb_entry *entry, double threads)
{
	return entry->usage.thread_ns ? (double)entry->usage.thread_ns / threads : NAN;
}

static bool shows_more_than(const struct pmb_entry *entry, double threads)
{
	const char *name = pmb_entry_option(entry, "name");

	return (name && strcmp(name, entry->name) != 0) || quotas_moved(entry) > 1.01 * threads ||
	       mean_thread_ns(entry, threads) > (double)entry->total.runtime_ns + (double)SLACK_NS;
}

/* That many did all their work, or used all their time. */
static bool shows_exactly(const struct pmb_entry *entry, double threads)
{
	return quotas_moved(entry) == threads ||
	       (pmb_entry_is_on(entry, "runtime") &&
		mean_thread_ns(entry, threads) > 0.95 * (double)entry->total.runtime_ns);
}

/* How many threads each of a job's @count entries has; 0 if that is not known. */
static size_t threads_in_each(const struct pmb_entry *entries, size_t count)
{
	double claimed = pmb_entry_number(entries, "numjobs", 1), each = count > 1 ? 1 : claimed;

	if (!(each >= 1 && each <= MOST_THREADS) || each * (double)count != claimed)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (shows_more_than(&entries[i], each))
			return 0;
	return each == 1 || shows_exactly(entries, each) ? (size_t)each : 0;
}

static void give_threads(struct pmb_entry *entry, size_t count, struct pmb_arena *arena)
{
	struct pmb_usage *usage = &entry->usage;

	entry->threads = pmb_arena_array(arena, count, sizeof(*entry->threads));
	while (entry->threads && entry->thread_count < count)
		entry->threads[entry->thread_count++] =
			(struct pmb_thread_figures){ .cpu = -1, .node = -1, .rank = -1, .job = -1 };
	if (!usage->thread_ns) {
		usage->thread_ns = pmb_multiply_capped(entry->total.runtime_ns, count);
		usage->user_ns = pmb_multiply_capped(usage->user_ns, count);
		usage->system_ns = pmb_multiply_capped(usage->system_ns, count);
	}
}

/* A job's entries follow each other, under one name. */
static size_t count_entries(const struct pmb_entry *first, size_t most)
{
	double claimed = pmb_entry_number(first, "numjobs", 1);
	size_t count = 1;

	while (count < most && first[count].work.from_fio &&
	       first[count].group_id == first->group_id &&
	       !strcmp(first[count].name, first->name) &&
	       (isnan(claimed) || (double)count < claimed))
		count++;
	return count;
}

int pmb_count_fio_threads(struct pmb_result *result, struct pmb_error *error)
{
	for (size_t first = 0, count; first < result->entry_count; first += count) {
		struct pmb_entry *entries = &result->entries[first];
		size_t threads;

		count = 1;
		if (!entries->work.from_fio)
			continue;
		count = count_entries(entries, result->entry_count - first);
		threads = threads_in_each(entries, count);
		for (size_t i = 0; i < count; i++) {
			entries[i].point = entries[i].group_id;
			entries[i].job = first;
			entries[i].first_thread = i;
			give_threads(&entries[i], threads, &result->arena);
		}
	}
	return result->arena.failed ? pmb_fail_memory(error) : 0;
}
