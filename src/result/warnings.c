/* The reasons not to believe a number. */
#include "warnings.h"

#include "pmbench/evidence.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_TAIL_SAMPLES 10

bool pmb_has_few_samples(const struct pmb_latency *latency, double percent)
{
	return (double)latency->moments.count * (100 - percent) / 100 < LEAST_TAIL_SAMPLES - 1e-6;
}

static bool timer_dominates(const struct pmb_entry *entry, double top_percent)
{
	(void)top_percent;
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (4.0 * (double)entry->timer_floor_ns >
		    pmb_latency_percentile_ns(&entry->latency[d], 50))
			return true;
	return false;
}

static bool has_few_samples(const struct pmb_entry *entry, double top_percent)
{
	for (int d = 0; d < PMB_DIRECTIONS && strcmp(entry->timing, "off") != 0; d++)
		if (entry->total.ops[d] && pmb_has_few_samples(&entry->latency[d], top_percent))
			return true;
	return false;
}

static bool is_noisy(const struct pmb_entry *entry, double top_percent)
{
	(void)top_percent;
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct pmb_sample iops = pmb_entry_sample(entry, d, PMB_REPEAT_IOPS, false);

		if (pmb_sample_margin(&iops) > 0.05 * iops.mean)
			return true;
	}
	return false;
}

/* These change as repeats and clones are merged, so they are worked out each time. */
static const struct {
	bool (*holds)(const struct pmb_entry *entry, double top_percent);
	struct pmb_warning warning;
} statistical[] = {
	{ timer_dominates,
	  { "timer-dominates", "the timer's own floor is over a quarter of the median latency",
	    "read the latency as an upper bound; use timing=sampled for throughput, or a larger "
	    "bs" } },
	{ is_noisy,
	  { "noisy", "the repeats' 95% interval reaches over 5% from their mean",
	    "raise repeat or runtime, and stop other work on the machine" } },
	{ has_few_samples,
	  { "few-samples", "the highest percentile shown has fewer than ten samples beyond it",
	    "raise runtime or size; timing=sampled times only a few operations" } },
};

void pmb_entry_warn(struct pmb_entry *entry, const struct pmb_warning *warning,
		    struct pmb_arena *arena)
{
	struct pmb_warning *warnings;

	for (size_t i = 0; i < PMB_COUNT(statistical); i++)
		if (!strcmp(statistical[i].warning.id, warning->id))
			return;
	if (pmb_entry_has_warning(entry, warning->id) ||
	    entry->warning_count == PMB_MAX_WARNINGS - PMB_COUNT(statistical))
		return;
	warnings = pmb_arena_array(arena, entry->warning_count + 1, sizeof(*warnings));
	if (!warnings)
		return;
	for (size_t i = 0; i < entry->warning_count; i++)
		warnings[i] = entry->warnings[i];
	warnings[entry->warning_count++] =
		(struct pmb_warning){ pmb_arena_copy(arena, warning->id),
				      pmb_arena_copy(arena, warning->message),
				      pmb_arena_copy(arena, warning->remedy) };
	entry->warnings = warnings;
}

size_t pmb_entry_warnings(const struct pmb_entry *entry, double top_percent,
			  struct pmb_warning warnings[PMB_MAX_WARNINGS])
{
	size_t count = 0;

	for (; count < entry->warning_count; count++)
		warnings[count] = entry->warnings[count];
	for (size_t i = 0; i < PMB_COUNT(statistical); i++)
		if (statistical[i].holds(entry, top_percent))
			warnings[count++] = statistical[i].warning;
	return count;
}

#define warn(entry, arena, id, remedy, ...)                                                        \
	pmb_entry_warn(entry,                                                                      \
		       &(struct pmb_warning){ id, pmb_arena_printf(arena, __VA_ARGS__), remedy },  \
		       arena)

static void judge_medium(struct pmb_entry *entry, const struct pmb_evidence *evidence,
			 struct pmb_arena *arena)
{
	if (evidence->emulation)
		warn(entry, arena, "emulated",
		     "to measure persistent memory, set directory or filename to a real device's",
		     "DRAM stands in for persistent memory: %s", evidence->emulation);
	if (evidence->writes && !evidence->durable)
		warn(entry, arena, "not-durable", evidence->durability_remedy,
		     "nothing makes the writes durable, so a power cut would lose them");
	else if (evidence->writes && evidence->last_sync_missed)
		warn(entry, arena, "not-durable", "let the job run to its end",
		     "the job was stopped before its last sync, so the rate may be a cache's");
	else if (evidence->writes && evidence->in_memory && !entry->emulated && !entry->is_volatile)
		warn(entry, arena, "not-durable", "set directory to a filesystem on a device",
		     "the filesystem is in memory, where a sync does nothing");
	if (evidence->unwritten_bytes)
		warn(entry, arena, "unwritten",
		     "write the range first (rw=write), or remove the file so that pmbench lays it "
		     "out",
		     "%s of the range is holes or unwritten extents, where reads miss the media "
		     "and writes pay for allocation",
		     pmb_format_bytes(evidence->unwritten_bytes).text);
}

static void judge_caches(struct pmb_entry *entry, const struct pmb_evidence *evidence,
			 struct pmb_arena *arena)
{
	if (evidence->client_cache)
		warn(entry, arena, "cache-resident",
		     "use invalidate=1 or direct=1; on several hosts, read_shift=1",
		     "reads can come from the cache of the client that wrote the data");
	/* A tenth from the page cache is enough to move a median, or to double a mean. */
	if (evidence->page_cache_unasked &&
	    evidence->device_read_bytes < evidence->uncached_read_bytes / 10 * 9)
		warn(entry, arena, "cache-resident",
		     "use direct=1 to measure the device, or invalidate=0 if you mean the page "
		     "cache",
		     "reads were served from the page cache, not by the device");
	if (evidence->through_cpu_cache && evidence->working_set_bytes < 2 * evidence->cache_bytes)
		warn(entry, arena, "cache-resident",
		     pmb_arena_printf(arena, "raise %s to %s or more",
				      evidence->quota_narrows
					      ? "a loop's bytes (io_size, number_ios and size)"
					      : "size",
				      pmb_format_bytes(8.0 * (double)evidence->cache_bytes).text),
		     "the working set is under twice the last-level cache (%s), so much of it is "
		     "served from there",
		     pmb_format_bytes(evidence->cache_bytes).text);
	if (evidence->sequential_overlap)
		warn(entry, arena, "overlap", "give each thread its own bytes with range=split",
		     "threads move sequentially over the same bytes, so they share cache lines");
}

static void judge_placement(struct pmb_entry *entry, const struct pmb_evidence *evidence,
			    struct pmb_arena *arena)
{
	if (evidence->remote_unasked)
		warn(entry, arena, "remote-node",
		     pmb_arena_printf(arena,
				      "use fewer threads, or let the process run on node %d; "
				      "numa_cpu_nodes= asks for a remote node",
				      evidence->device_node),
		     "threads run on another node than their target, which is on node %d",
		     evidence->device_node);
	if (evidence->oversubscribed)
		warn(entry, arena, "oversubscribed", "lower numjobs, or widen cpus_allowed",
		     "there are more threads than CPUs for them, so latency includes waiting for a "
		     "CPU");
	else if (evidence->waited_share > 0.1)
		warn(entry, arena, "cpu-busy",
		     "stop the other work, or choose idle CPUs with cpus_allowed",
		     "a thread waited for its CPU for over a tenth of the time, while other work "
		     "ran there");
}

static void judge_pages(struct pmb_entry *entry, const struct pmb_evidence *evidence,
			struct pmb_arena *arena)
{
	const char *cause = "the file's extents are not 2 MiB aligned, or it was mapped with small "
			    "pages before";
	const char *remedy =
		"make XFS with -d su=2m,sw=1 and set 'extsize 2m' with xfs_io (ext4: -b 4096 -E "
		"stride=512), then remove the file; namespace= does all that";
	uint64_t probes = evidence->huge_probes + evidence->small_probes;

	/* A file's tail, or a filesystem's last gap, may cost a few. */
	if (evidence->small_probes * 10 <= probes)
		return;
	if (evidence->anonymous) {
		cause = "the kernel gave no transparent huge pages";
		remedy = "write madvise to /sys/kernel/mm/transparent_hugepage/enabled, or free "
			 "some memory; huge_pages=0 asks for small pages";
	} else if (evidence->page_cache_mapping) {
		cause = "the file is not DAX";
		remedy = "use a DAX mount, memory_node, or a tmpfs mounted with huge=always";
	} else if (evidence->device_align_bytes % PMB_HUGE_BYTES) {
		cause = "the dax device is aligned to less than 2 MiB";
		remedy = "reconfigure its namespace with --align=2m, or set namespace_align=2m";
	} else if (evidence->partition_start_bytes % PMB_HUGE_BYTES) {
		cause = pmb_arena_printf(arena,
					 "the partition starts at sector %" PRIu64
					 ", which is not 2 MiB aligned",
					 evidence->partition_start_bytes / 512);
		remedy = "start the partition at sector 4096 or a multiple of it, or use the whole "
			 "device";
	}
	warn(entry, arena, "small-pages", remedy, "%s of the mapping got 4 KiB pages: %s",
	     evidence->huge_probes ? "part" : "all", cause);
}

void pmb_entry_judge(struct pmb_entry *entry, const struct pmb_evidence *evidence,
		     struct pmb_arena *arena)
{
	if (evidence->unoptimised)
		warn(entry, arena, "unoptimised", "build it with -DCMAKE_BUILD_TYPE=RelWithDebInfo",
		     "this pmbench was compiled without optimisation, so its own loops are slow");
	judge_medium(entry, evidence, arena);
	judge_caches(entry, evidence, arena);
	judge_placement(entry, evidence, arena);
	judge_pages(entry, evidence, arena);
}
