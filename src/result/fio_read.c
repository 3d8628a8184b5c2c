/* What can be said of one of fio's jobs, and where its numbers mean something else than ours. */
#include "fields.h"

#include <math.h>
#include <string.h>

#define TOP_BUCKET_NS 17112760320.0

static const char *option_or(const struct pmb_entry *entry, const char *key, const char *alias,
			     const char *otherwise)
{
	const char *value = pmb_entry_option(entry, key);

	if (!value && alias)
		value = pmb_entry_option(entry, alias);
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

/* A job that only writes, and reads its data back afterwards. */
static bool writes_then_verifies(const struct pmb_entry *entry)
{
	const char *rw = option_or(entry, "rw", "readwrite", "read");

	return strstr(rw, "write") && !strstr(rw, "readwrite") && entry->work.verifies;
}

/* Its runtimes are in whole milliseconds, so its own IOPS give the times that it divided by. */
static void read_times(struct pmb_reader *reader, struct json_object *job, struct pmb_entry *entry)
{
	struct pmb_figures *total = &entry->total;
	struct pmb_usage *usage = &entry->usage;
	double thread_ns = 1e6 * json_object_get_double(json_object_object_get(job, "job_runtime"));
	uint64_t ns[PMB_DIRECTIONS];

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		double iops = pmb_read_number(
			reader, json_object_object_get(job, pmb_direction_names[d]), "iops");

		ns[d] = iops > 0 ? to_whole((double)total->ops[d] * 1e9 / iops) : 0;
	}
	total->runtime_ns = PMB_MAX(ns[PMB_READ], ns[PMB_WRITE]);
	if (writes_then_verifies(entry))
		total->runtime_ns = pmb_add_capped(ns[PMB_READ], ns[PMB_WRITE]);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		total->idle_ns[d] = total->runtime_ns - ns[d];
	/* Without job_runtime, these are of an average thread until the threads are counted. */
	usage->thread_ns = thread_ns > 0 ? to_whole(thread_ns) : 0;
	thread_ns = (double)(usage->thread_ns ? usage->thread_ns : total->runtime_ns);
	usage->user_ns = to_whole(thread_ns * pmb_read_number(reader, job, "usr_cpu") / 100);
	usage->system_ns = to_whole(thread_ns * pmb_read_number(reader, job, "sys_cpu") / 100);
}

static struct pmb_text mean_size(const struct pmb_entry *entry, int direction)
{
	return pmb_format_bytes(round(pmb_entry_block_bytes(entry, direction)));
}

/* The two options replace each other, and a job's own come after the global ones. */
static double read_percent(const struct pmb_entry *entry, struct json_object *job)
{
	const double reads = pmb_entry_number(entry, "rwmixread", 50);

	if (at(job, "job options", "rwmixread") && !at(job, "job options", "rwmixwrite"))
		return reads;
	return 100 - pmb_entry_number(entry, "rwmixwrite", 100 - reads);
}

static void name_workload(struct json_object *job, struct pmb_entry *entry, struct pmb_arena *arena)
{
	const struct pmb_figures *total = &entry->total;
	const char *rw = option_or(entry, "rw", "readwrite", "read");
	const char *order = strncmp(rw, "rand", 4) ? "sequential" : "random";
	int first = total->ops[PMB_READ] ? PMB_READ : PMB_WRITE,
	    last = total->ops[PMB_WRITE] ? PMB_WRITE : PMB_READ;
	double reads = read_percent(entry, job);

	/* A reporting group has only one section's options. */
	if (isnan(reads) || (!strstr(rw, "rw") && !strstr(rw, "readwrite")))
		reads = 100 * (double)total->ops[PMB_READ] /
			((double)total->ops[PMB_READ] + (double)total->ops[PMB_WRITE]);
	if (first > last) {
		entry->workload = entry->pattern = "no reads or writes";
		return;
	}
	if (first == last)
		entry->pattern =
			pmb_arena_printf(arena, "%s %s", order, pmb_direction_names[first]);
	else if (writes_then_verifies(entry))
		entry->pattern = pmb_arena_printf(arena, "%s write, verified", order);
	else
		entry->pattern = pmb_arena_printf(arena, "%s mix of %.0f%% reads", order, reads);
	if (strcmp(mean_size(entry, first).text, mean_size(entry, last).text) != 0)
		entry->workload =
			pmb_arena_printf(arena, "%s and %s %s", mean_size(entry, first).text,
					 mean_size(entry, last).text, entry->pattern);
	else
		entry->workload = pmb_arena_printf(arena, "%s %s", mean_size(entry, first).text,
						   entry->pattern);
}

static void warn_of_differences(struct json_object *job, struct pmb_entry *entry,
				struct pmb_arena *arena)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct json_object *side = json_object_object_get(job, pmb_direction_names[d]);

		if (json_object_get_double(at(side, "slat_ns", "mean")) > 0 &&
		    !at(side, "lat_ns", "percentile"))
			pmb_entry_warn(entry, PMB_WARNING_FIO_SUBMISSION,
				       "fio's percentiles leave out the time that submission took",
				       "run fio with lat_percentiles=1", arena);
		for (size_t i = 0; i < entry->latency[d].mark_count; i++)
			if (entry->latency[d].marks[i].ns == TOP_BUCKET_NS)
				pmb_entry_warn(entry, PMB_WARNING_FIO_TOP_BUCKET,
					       "a percentile of 17.1 s is only the top bucket of "
					       "fio's histogram, and not a measured time",
					       "go by the mean, or run the job with pmbench",
					       arena);
	}
	if (json_object_get_double(at(job, "trim", "io_bytes")) > 0)
		pmb_entry_warn(entry, PMB_WARNING_FIO_TRIMS,
			       "the job also did trims, which are left out here",
			       "read their figures in fio's own output", arena);
	if (entry->error || json_object_get_double(json_object_object_get(job, "total_err")) > 0)
		pmb_entry_warn(
			entry, PMB_WARNING_FIO_ERROR,
			"fio's job met an error, so its figures may be of only a part of it",
			"see 'error' in fio's output, which is an errno, and run the job again",
			arena);
	if (entry->sync.moments.count)
		pmb_entry_warn(entry, PMB_WARNING_FIO_SYNC,
			       "fio's write latency leaves out the syncs",
			       "run the job with pmbench, or with sync=dsync in place of fsync or "
			       "fdatasync",
			       arena);
}

void pmb_describe_fio_entry(struct pmb_reader *reader, struct json_object *job,
			    struct pmb_entry *entry)
{
	struct pmb_arena *arena = reader->arena;

	entry->engine = option_or(entry, "ioengine", NULL, "psync");
	entry->work.from_fio = true;
	pmb_infer_work(entry);
	read_times(reader, job, entry);
	name_workload(job, entry, arena);
	entry->medium = "a target that fio does not describe";
	if (json_object_object_get(job, "hostname"))
		entry->name = pmb_arena_printf(arena, "%s on %s", entry->name,
					       pmb_read_text(reader, job, "hostname"));
	if (!entry->latency[PMB_READ].moments.count && !entry->latency[PMB_WRITE].moments.count)
		entry->timing = PMB_TIMING_OFF;
	entry->partial = entry->error != 0;
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->total.ops[d] || (d == PMB_READ && !entry->total.ops[PMB_WRITE]))
			entry->methods[d] = pmb_arena_printf(arena, "fio's %s", entry->engine);
	/* fio has no sweeps: people vary these from job to job, or from file to file. */
	for (size_t i = 0; i < entry->option_count; i++)
		entry->options[i].swept =
			PMB_AMONG(entry->options[i].key, "bs", "numjobs", "iodepth");
	pmb_infer_manner(entry);
	warn_of_differences(job, entry, arena);
}
