/* The reasons not to believe a number. A new one is an id in check.h, and a rule with its row. */
#include "pmbench/evidence.h"
#include "pmbench/yardstick.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_TAIL_SAMPLES 10

/* What a rule looks at. A rule about the numbers has neither evidence nor an arena. */
struct inquiry {
	const struct pmb_entry *entry;
	double top_percent;
	const struct pmb_evidence *evidence;
	struct pmb_arena *arena;
	struct pmb_warning found;
};

#define TEXT(q, ...) pmb_arena_printf((q)->arena, __VA_ARGS__)

/* A remedy that can lose data when it is followed has to say so. */
static void say(struct inquiry *q, const char *message, const char *remedy)
{
	q->found.message = message;
	q->found.remedy = remedy;
}

/* A replay's sizes and threads are its trace's, and no option changes them. */
static const char *or_for_replay(const struct inquiry *q, const char *remedy, const char *other)
{
	return pmb_entry_is_replay(q->entry) ? other : remedy;
}

static void unoptimised(struct inquiry *q)
{
	if (q->evidence->unoptimised)
		say(q, "this pmbench was compiled without optimisation, so its own loops are slow",
		    "build it with -DCMAKE_BUILD_TYPE=RelWithDebInfo");
}

static void recording_gap(struct inquiry *q)
{
	if (q->evidence->gap_cause)
		say(q,
		    TEXT(q, "no mode is recommended, because the recording has a gap: %s",
			 q->evidence->gap_cause),
		    q->evidence->gap_remedy);
}

static void emulated(struct inquiry *q)
{
	if (q->evidence->emulation)
		say(q,
		    TEXT(q, "%s stands in for persistent memory: %s",
			 q->evidence->on_disk ? "a disk" : "DRAM", q->evidence->emulation),
		    "to measure persistent memory, set directory to a real device's filesystem, or "
		    "name a spare namespace with --namespace, which erases it");
	else if (q->evidence->maybe_emulated)
		say(q,
		    "the device may be emulated: this is a virtual machine, or the firmware names "
		    "no module behind it",
		    "ask whoever runs the machine what backs the device, or measure on the "
		    "hardware itself");
}

static void substitute(struct inquiry *q)
{
	if (q->evidence->substitute)
		say(q, q->evidence->substitute,
		    "to run the job as it is written, leave mode out, keep its ioengine, and name "
		    "a directory");
}

static void not_durable(struct inquiry *q)
{
	if (!q->evidence->writes)
		return;
	if (q->evidence->forgets && q->entry->is_volatile)
		say(q, "the memory is volatile, so no write to it outlasts a power cut",
		    "to measure durable writes, use persistent memory; 'pmbench probe' lists the "
		    "devices");
	else if (!q->evidence->durable)
		say(q, "nothing makes the writes durable, so a power cut would lose them",
		    q->evidence->durability_remedy);
	else if (q->evidence->last_sync_missed)
		say(q, "the job was stopped before its last sync, so the rate may be a cache's",
		    "let the job run to its end");
	else if (q->evidence->forgets)
		say(q, "the filesystem is in memory, where a sync does nothing",
		    "set directory to a filesystem on a device");
}

static void unwritten(struct inquiry *q)
{
	if (q->evidence->unwritten_bytes)
		say(q,
		    TEXT(q,
			 "%s of the range is holes or unwritten extents, where reads miss the "
			 "media, or is shared with a copy; writes there pay for allocation",
			 pmb_format_bytes(q->evidence->unwritten_bytes).text),
		    "use a copy made with cp --sparse=never --reflink=never, or a new file, which "
		    "pmbench fills");
}

static const char *direct_option(const struct inquiry *q)
{
	return q->evidence->lacks_direct ? "ioengine=direct" : "direct=1";
}

static const char *amount_option(const struct pmb_evidence *evidence)
{
	if (evidence->reads_apart)
		return "filesize";
	return evidence->quota_narrows ? "a loop's bytes (io_size, number_ios and size)" : "size";
}

static void cache_resident(struct inquiry *q)
{
	const struct pmb_evidence *e = q->evidence;
	const char *amount = amount_option(e);
	const char *longer =
		"if the application uses more data than the trace shows, record for longer";
	/* A tenth from the page cache is enough to move a median, or to double a mean. */
	bool missed_device = e->device_read_bytes < e->uncached_read_bytes / 10 * 9;

	if (e->client_cache)
		say(q, "reads can come from the cache of the client that wrote the data",
		    TEXT(q, "use invalidate=1 or %s; on several hosts, read_shift=1",
			 direct_option(q)));
	else if (e->page_cache_unasked && missed_device)
		say(q, "reads were served from the page cache, not by the device",
		    TEXT(q,
			 "use %s to measure the device, or invalidate=0 if you mean the page cache",
			 direct_option(q)));
	else if (e->working_set_bytes < 2 * e->side_cache_bytes)
		say(q,
		    TEXT(q,
			 "the working set is under twice the memory-side cache (%s), so much of it "
			 "is served by that, and not by the memory behind it",
			 pmb_format_bytes(e->side_cache_bytes).text),
		    or_for_replay(q,
				  TEXT(q, "raise %s to %s or more", amount,
				       pmb_format_bytes(3.0 * (double)e->side_cache_bytes).text),
				  longer));
	else if (e->through_cpu_cache && e->working_set_bytes < 8 * e->cache_bytes)
		say(q,
		    TEXT(q,
			 "the working set is under eight times the CPU's caches (%s), so much of "
			 "it "
			 "is served from there",
			 pmb_format_bytes(e->cache_bytes).text),
		    or_for_replay(q,
				  TEXT(q, "raise %s to %s or more%s", amount,
				       pmb_format_bytes(16.0 * (double)e->cache_bytes).text,
				       e->writes && !q->entry->is_volatile && !e->reads_apart
					       ? ", if that much may be overwritten"
					       : ""),
				  longer));
}

static void overlap(struct inquiry *q)
{
	const char *remedy = q->evidence->overlap_remedy;

	if (q->evidence->sequential_overlap)
		say(q, "threads move sequentially over the same bytes, so they share cache lines",
		    remedy ? remedy : "give each thread its own bytes with range=split");
}

static void serialised(struct inquiry *q)
{
	if (q->evidence->one_call_at_a_time)
		say(q, "ROMIO's lock lets the threads of a process make only one call at a time",
		    "use numjobs=1, and start that many ranks with mpirun -n");
}

static void remote_node(struct inquiry *q)
{
	int node = q->evidence->device_node;

	if (q->evidence->remote_unasked)
		say(q,
		    TEXT(q, "threads run on another node than their target, which is on node %d",
			 node),
		    or_for_replay(q,
				  TEXT(q,
				       "use fewer threads, or let the process run on node %d; "
				       "numa_cpu_nodes= asks for a remote node",
				       q->evidence->home_node),
				  TEXT(q, "to keep them all near it, set numa_cpu_nodes=%d",
				       q->evidence->home_node)));
}

static void oversubscribed(struct inquiry *q)
{
	if (q->evidence->oversubscribed)
		say(q,
		    "there are more threads than CPUs for them, so latency includes waiting for a "
		    "CPU",
		    or_for_replay(
			    q, "lower numjobs, or widen cpus_allowed",
			    "to leave that out, replay on a machine with a CPU for each trace"));
}

static void cpu_busy(struct inquiry *q)
{
	if (!q->evidence->oversubscribed && q->evidence->waited_share > 0.1)
		say(q,
		    "a thread waited for its CPU for over a tenth of the time, while other work "
		    "ran there",
		    "stop the other work, or choose idle CPUs with cpus_allowed");
}

static void harness_bound(struct inquiry *q)
{
	if (q->evidence->drawing_share > 0.1)
		say(q,
		    TEXT(q,
			 "pmbench spent up to %.0f%% of the time choosing operations, so the "
			 "memory can do more IOPS than this; the latencies are not affected",
			 100 * q->evidence->drawing_share),
		    "use a larger bs, or take only the latencies from this run");
}

static void rate_missed(struct inquiry *q)
{
	if (q->evidence->behind_share > 0.05)
		say(q,
		    TEXT(q,
			 "the rate was not held: a thread did only %.0f%% of what the job asks for",
			 100 * (1 - q->evidence->behind_share)),
		    "lower rate or rate_iops to under what was measured for each thread");
}

static void paused(struct inquiry *q)
{
	uint64_t ns = q->evidence->paused_ns;

	if (ns)
		say(q,
		    TEXT(q,
			 "the process was stopped for %s, %.3g%% of the timed window, and the "
			 "figures include that time",
			 pmb_format_ns(ns).text,
			 100.0 * (double)ns / (double)PMB_MAX(q->evidence->window_ns, ns)),
		    "run it again, and neither stop the process nor suspend the machine");
}

static void small_pages(struct inquiry *q)
{
	const struct pmb_evidence *e = q->evidence;
	const char *cause = e->small_cause, *remedy = e->small_remedy;

	/* A file's tail, or a filesystem's last gap, may cost a few. */
	if (e->small_probes * 10 <= e->huge_probes + e->small_probes)
		return;
	if (e->anonymous) {
		cause = "the kernel gave no transparent huge pages";
		remedy = "write madvise to /sys/kernel/mm/transparent_hugepage/enabled, or free "
			 "some memory; huge_pages=0 asks for small pages";
	} else if (e->page_cache_mapping) {
		cause = "the file is not DAX";
		remedy = "use a DAX mount, memory_node, or a tmpfs mounted with huge=always";
	}
	say(q,
	    TEXT(q, "%s of the mapping got 4 KiB pages: %s", e->huge_probes ? "part" : "all",
		 cause),
	    remedy);
}

static void timer_dominates(struct inquiry *q)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (4.0 * (double)q->entry->timer_floor_ns >
		    pmb_latency_percentile_ns(&q->entry->latency[d], 50))
			say(q, "the timer's own floor is over a quarter of the median latency",
			    or_for_replay(
				    q,
				    "read the latency as an upper bound; use timing=sampled for "
				    "throughput, or a larger bs",
				    "read the latency as an upper bound; use timing=off for the "
				    "trace's time"));
}

static void noisy(struct inquiry *q)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		struct pmb_sample iops = pmb_entry_sample(q->entry, d, PMB_REPEAT_IOPS, false);

		if (pmb_sample_margin(&iops) > 0.05 * iops.mean)
			say(q, "the repeats' 95% interval reaches over 5% from their mean",
			    or_for_replay(
				    q,
				    "raise repeat or runtime, and stop other work on the machine",
				    "raise repeat or loops, and stop other work on the machine"));
	}
}

bool pmb_has_few_samples(const struct pmb_latency *latency, double percent)
{
	return (double)latency->moments.count * (100 - percent) / 100 < LEAST_TAIL_SAMPLES - 1e-6;
}

static void few_samples(struct inquiry *q)
{
	for (int d = 0; d < PMB_DIRECTIONS && q->entry->timing != PMB_TIMING_OFF; d++)
		if (q->entry->total.ops[d] &&
		    pmb_has_few_samples(&q->entry->latency[d], q->top_percent))
			say(q, "the highest percentile shown has fewer than ten samples beyond it",
			    or_for_replay(q,
					  "raise runtime or size; timing=sampled times only a few "
					  "operations",
					  "record for longer, or raise repeat"));
}

static void above_ceiling(struct inquiry *q)
{
	const double ceiling = (double)q->entry->memory.rated.link_bytes;

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_entry_is_rated(q->entry) && !q->entry->partial && ceiling > 0 &&
		    pmb_entry_bandwidth(q->entry, d) > ceiling)
			say(q,
			    "the bandwidth is more than the CXL link can carry, so a cache gave "
			    "some of it",
			    "raise size, and use DAX or ioengine=direct");
}

static void below_normal(struct inquiry *q)
{
	if (q->entry->below_normal)
		q->found = *q->entry->below_normal;
}

static const struct kind {
	/* It is asked once, and the entry keeps its answer. */
	void (*of_evidence)(struct inquiry *q);
	/* The numbers change as repeats and threads are merged, so it is asked each time. */
	void (*of_numbers)(struct inquiry *q);
} kinds[PMB_WARNING_IDS] = {
	[PMB_WARNING_UNOPTIMISED] = { unoptimised },
	[PMB_WARNING_RECORDING_GAP] = { recording_gap },
	[PMB_WARNING_EMULATED] = { emulated },
	[PMB_WARNING_SUBSTITUTE] = { substitute },
	[PMB_WARNING_NOT_DURABLE] = { not_durable },
	[PMB_WARNING_UNWRITTEN] = { unwritten },
	[PMB_WARNING_CACHE_RESIDENT] = { cache_resident },
	[PMB_WARNING_OVERLAP] = { overlap },
	[PMB_WARNING_SERIALISED] = { serialised },
	[PMB_WARNING_REMOTE_NODE] = { remote_node },
	[PMB_WARNING_OVERSUBSCRIBED] = { oversubscribed },
	[PMB_WARNING_CPU_BUSY] = { cpu_busy },
	[PMB_WARNING_PAUSED] = { paused },
	[PMB_WARNING_SMALL_PAGES] = { small_pages },
	[PMB_WARNING_HARNESS_BOUND] = { harness_bound },
	[PMB_WARNING_RATE_MISSED] = { rate_missed },
	[PMB_WARNING_TIMER_DOMINATES] = { .of_numbers = timer_dominates },
	[PMB_WARNING_NOISY] = { .of_numbers = noisy },
	[PMB_WARNING_FEW_SAMPLES] = { .of_numbers = few_samples },
	[PMB_WARNING_ABOVE_CEILING] = { .of_numbers = above_ceiling },
	[PMB_WARNING_BELOW_NORMAL] = { .of_numbers = below_normal },
};

_Static_assert(PMB_WARNING_IDS <= PMB_MAX_WARNINGS, "an entry must have room for every warning");

enum pmb_warning_id pmb_warning_id_of(const struct pmb_warning *warning)
{
	enum pmb_warning_id id = 0;

	while (id < PMB_WARNING_IDS && strcmp(pmb_warning_names[id], warning->id) != 0)
		id++;
	return id;
}

static const struct pmb_warning *find_word(const struct pmb_entry *entry, const char *word)
{
	for (size_t i = 0; i < entry->warning_count; i++)
		if (!strcmp(entry->warnings[i].id, word))
			return &entry->warnings[i];
	return NULL;
}

const struct pmb_warning *pmb_entry_warning(const struct pmb_entry *entry, enum pmb_warning_id id)
{
	return find_word(entry, pmb_warning_names[id]);
}

bool pmb_entry_has_warning(const struct pmb_entry *entry, enum pmb_warning_id id)
{
	return pmb_entry_warning(entry, id);
}

void pmb_entry_keep_warning(struct pmb_entry *entry, const struct pmb_warning *warning,
			    struct pmb_arena *arena)
{
	enum pmb_warning_id id = pmb_warning_id_of(warning);
	struct pmb_warning *warnings;

	if ((id < PMB_WARNING_IDS && kinds[id].of_numbers) || find_word(entry, warning->id) ||
	    entry->warning_count == PMB_MAX_WARNINGS)
		return;
	/* Other entries may share the old list. */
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

void pmb_entry_warn(struct pmb_entry *entry, enum pmb_warning_id id, const char *message,
		    const char *remedy, struct pmb_arena *arena)
{
	pmb_entry_keep_warning(
		entry, &(struct pmb_warning){ pmb_warning_names[id], message, remedy }, arena);
}

void pmb_entry_judge(struct pmb_entry *entry, const struct pmb_evidence *evidence,
		     struct pmb_arena *arena)
{
	for (const struct kind *kind = kinds; kind < kinds + PMB_WARNING_IDS; kind++) {
		struct inquiry q = {
			entry, 0, evidence, arena, { pmb_warning_names[kind - kinds] }
		};

		if (kind->of_evidence)
			kind->of_evidence(&q);
		if (q.found.message)
			pmb_entry_keep_warning(entry, &q.found, arena);
	}
}

size_t pmb_entry_warnings(const struct pmb_entry *entry, double top_percent,
			  struct pmb_warning warnings[PMB_MAX_WARNINGS])
{
	size_t count = 0;

	for (; count < entry->warning_count; count++)
		warnings[count] = entry->warnings[count];
	for (const struct kind *kind = kinds; kind < kinds + PMB_WARNING_IDS; kind++) {
		struct inquiry q = { entry, top_percent,
				     .found = { pmb_warning_names[kind - kinds] } };

		if (kind->of_numbers)
			kind->of_numbers(&q);
		if (q.found.message && count < PMB_MAX_WARNINGS)
			warnings[count++] = q.found;
	}
	return count;
}
