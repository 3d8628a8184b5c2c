/* What can be said of one of fio's jobs, and where its numbers mean something else than ours. */
#include "fields.h"
#include "warnings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_THREADS 4096

static const char *option_or(const struct pmb_entry *entry, const char *key, const char *alias,
			     const char *otherwise)
{
	const char *value = pmb_entry_option(entry, key);

	value = value || !alias ? value : pmb_entry_option(entry, alias);
	return value ? value : otherwise;
}

static struct json_object *at(struct json_object *object, const char *first, const char *second)
{
	return json_object_object_get(json_object_object_get(object, first), second);
}

static uint64_t to_whole(double value)
{
	return (uint64_t)fmin(value + 0.5, 0x1p63);
}

/* Its runtime is in whole milliseconds, so its own IOPS gives the time that it divided by. */
static void read_times(struct pmb_reader *reader, struct json_object *job, struct pmb_entry *entry)
{
	struct pmb_usage *usage = &entry->usage;
	double thread_ns = 1e6 * json_object_get_double(json_object_object_get(job, "job_runtime"));

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		double iops = pmb_read_number(
			reader, json_object_object_get(job, pmb_direction_names[d]), "iops");

		if (iops > 0)
			entry->total.runtime_ns =
				PMB_MAX(entry->total.runtime_ns,
					to_whole((double)entry->total.ops[d] * 1e9 / iops));
	}
	usage->thread_ns =
		thread_ns > 0 ? to_whole(thread_ns) : entry->total.runtime_ns * entry->thread_count;
	usage->user_ns =
		to_whole((double)usage->thread_ns * pmb_read_number(reader, job, "usr_cpu") / 100);
	usage->system_ns =
		to_whole((double)usage->thread_ns * pmb_read_number(reader, job, "sys_cpu") / 100);
}

static struct pmb_text mean_size(const struct pmb_figures *total, int direction)
{
	return pmb_format_bytes(
		round((double)total->bytes[direction] / (double)total->ops[direction]));
}

static void name_workload(struct pmb_entry *entry, struct pmb_arena *arena)
{
	const struct pmb_figures *total = &entry->total;
	const char *rw = option_or(entry, "rw", "readwrite", "read"),
		   *writes = pmb_entry_option(entry, "rwmixwrite");
	const char *order = strncmp(rw, "rand", 4) ? "sequential" : "random";
	int first = total->ops[PMB_READ] ? PMB_READ : PMB_WRITE,
	    last = total->ops[PMB_WRITE] ? PMB_WRITE : PMB_READ;
	double reads = writes ? 100 - strtod(writes, NULL)
			      : strtod(option_or(entry, "rwmixread", NULL, "50"), NULL);

	/* A reporting group has only its first job's options. */
	if (!strstr(rw, "rw") && !strstr(rw, "readwrite"))
		reads = 100 * (double)total->ops[PMB_READ] /
			((double)total->ops[PMB_READ] + (double)total->ops[PMB_WRITE]);
	if (first > last) {
		entry->workload = entry->pattern = "no reads or writes";
		return;
	}
	entry->pattern =
		first == last ? pmb_arena_printf(arena, "%s %s", order, pmb_direction_names[first])
			      : pmb_arena_printf(arena, "%s mix of %.0f%% reads", order, reads);
	if (strcmp(mean_size(total, first).text, mean_size(total, last).text) != 0)
		entry->workload =
			pmb_arena_printf(arena, "%s and %s %s", mean_size(total, first).text,
					 mean_size(total, last).text, entry->pattern);
	else
		entry->workload = pmb_arena_printf(arena, "%s %s", mean_size(total, first).text,
						   entry->pattern);
}

static void warn_of_differences(struct json_object *job, struct pmb_entry *entry,
				struct pmb_arena *arena)
{
	static const struct pmb_warning
		submission = { "fio-submission",
			       "fio's percentiles leave out the time that submission took",
			       "run fio with lat_percentiles=1" },
		sync = { "fio-sync", "fio's write latency leaves out the syncs",
			 "run the job with pmbench, or with sync=dsync in place of fsync or "
			 "fdatasync" };

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct json_object *side = json_object_object_get(job, pmb_direction_names[d]);

		if (json_object_get_double(at(side, "slat_ns", "mean")) > 0 &&
		    !at(side, "lat_ns", "percentile"))
			pmb_entry_warn(entry, &submission, arena);
	}
	if (json_object_get_double(at(json_object_object_get(job, "sync"), "lat_ns", "mean")) > 0)
		pmb_entry_warn(entry, &sync, arena);
}

void pmb_describe_fio_entry(struct pmb_reader *reader, struct json_object *job,
			    struct pmb_entry *entry)
{
	struct pmb_arena *arena = reader->arena;
	bool grouped = strcmp(option_or(entry, "group_reporting", NULL, "0"), "0") != 0;
	size_t threads = grouped ? strtoul(option_or(entry, "numjobs", NULL, "1"), NULL, 10) : 1;

	threads = PMB_MAX(PMB_MIN(threads, (size_t)MOST_THREADS), (size_t)1);
	entry->threads = pmb_arena_array(arena, threads, sizeof(*entry->threads));
	while (entry->threads && entry->thread_count < threads)
		entry->threads[entry->thread_count++] =
			(struct pmb_thread){ .cpu = -1, .node = -1, .rank = -1 };
	read_times(reader, job, entry);
	name_workload(entry, arena);
	entry->engine = option_or(entry, "ioengine", NULL, "psync");
	entry->medium = "a target that fio does not describe";
	entry->timing =
		entry->latency[PMB_READ].moments.count || entry->latency[PMB_WRITE].moments.count
			? "each"
			: "off";
	entry->partial = entry->error != 0;
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->total.ops[d] || (d == PMB_READ && !entry->total.ops[PMB_WRITE]))
			entry->methods[d] = pmb_arena_printf(arena, "fio's %s", entry->engine);
	/* fio has no sweeps: people vary these from job to job, or from file to file. */
	for (size_t i = 0; i < entry->option_count; i++) {
		const char *key = entry->options[i].key;

		entry->options[i].swept =
			!strcmp(key, "bs") || !strcmp(key, "numjobs") || !strcmp(key, "iodepth");
	}
	warn_of_differences(job, entry, arena);
}
