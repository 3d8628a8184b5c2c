/* Warnings, and the facts about a job's set-up from which most of them follow. */
#ifndef PMBENCH_EVIDENCE_H
#define PMBENCH_EVIDENCE_H

#include "pmbench/check.h"
#include "pmbench/result.h"

#define PMB_MAX_WARNINGS 32

struct pmb_evidence {
	const char *emulation; /* why DRAM stands in for pmem, or NULL */
	bool maybe_emulated;
	bool on_disk;			    /* it is a disk that stands in, and not DRAM */
	const char *substitute;		    /* how the work differs from the job's, or NULL */
	const char *gap_cause, *gap_remedy; /* of a replay's recording, or NULL */
	bool writes, durable;
	bool forgets; /* the medium is volatile, and stands in for nothing */
	const char *durability_remedy;
	bool last_sync_missed;
	bool through_cpu_cache;
	uint64_t working_set_bytes, cache_bytes, side_cache_bytes;
	bool quota_narrows; /* the working set is less than the range */
	bool reads_apart;   /* it is what a mix that appends reads */
	bool page_cache_unasked;
	bool lacks_direct;	      /* the engine has no O_DIRECT */
	uint64_t uncached_read_bytes; /* what the device would have read, had no read hit a cache */
	uint64_t device_read_bytes;
	bool client_cache;
	bool sequential_overlap;
	const char *overlap_remedy; /* NULL advises range=split */
	bool one_call_at_a_time;    /* a library's lock makes the threads take turns */
	uint64_t unwritten_bytes;
	bool oversubscribed;
	double waited_share;  /* the most of its window that any thread spent waiting for its CPU */
	double drawing_share; /* and the most that one spent making lists of untimed operations */
	double behind_share;  /* and the most by which one fell short of its rate */
	uint64_t window_ns;
	uint64_t paused_ns; /* the part of the window in which the whole process was stopped */
	bool unoptimised;
	bool remote_unasked;
	int device_node, home_node;
	/* Of the 2 MiB stretches tried where huge pages were wanted, and what prevents them. */
	uint64_t huge_probes, small_probes;
	bool anonymous, page_cache_mapping;
	const char *small_cause, *small_remedy; /* on DAX */
};

/* These three add only warnings that the entry lacks, and none that follows from its numbers. */
void pmb_entry_judge(struct pmb_entry *entry, const struct pmb_evidence *evidence,
		     struct pmb_arena *arena);
/* For a warning that needs no rule, because its cause is known where it is raised. */
void pmb_entry_warn(struct pmb_entry *entry, enum pmb_warning_id id, const char *message,
		    const char *remedy, struct pmb_arena *arena);
/* Copies one that was raised earlier, perhaps by another release. */
void pmb_entry_keep_warning(struct pmb_entry *entry, const struct pmb_warning *warning,
			    struct pmb_arena *arena);

/* PMB_WARNING_IDS for one that only a later release knows. */
enum pmb_warning_id pmb_warning_id_of(const struct pmb_warning *warning);
/* Among those that it keeps. The first is NULL if there is none. */
const struct pmb_warning *pmb_entry_warning(const struct pmb_entry *entry, enum pmb_warning_id id);
bool pmb_entry_has_warning(const struct pmb_entry *entry, enum pmb_warning_id id);
/* Whether too few samples lie beyond a percentile for it to be believed. */
bool pmb_has_few_samples(const struct pmb_latency *latency, double percent);
/* All its warnings, for a report that shows percentiles up to @top_percent. Returns how many. */
size_t pmb_entry_warnings(const struct pmb_entry *entry, double top_percent,
			  struct pmb_warning warnings[PMB_MAX_WARNINGS]);

#endif
