/* The facts about a job's set-up from which its warnings follow. */
#ifndef PMBENCH_EVIDENCE_H
#define PMBENCH_EVIDENCE_H

#include "pmbench/result.h"

struct pmb_evidence {
	const char *emulation; /* why DRAM stands in for pmem, or NULL */
	bool writes, durable, in_memory;
	const char *durability_remedy;
	bool last_sync_missed;
	bool through_cpu_cache;
	uint64_t working_set_bytes, cache_bytes;
	bool quota_narrows; /* the working set is less than the range */
	bool page_cache_unasked;
	uint64_t uncached_read_bytes; /* what the device would have read, had no read hit a cache */
	uint64_t device_read_bytes;
	bool client_cache;
	bool sequential_overlap;
	uint64_t unwritten_bytes;
	bool oversubscribed;
	double waited_share; /* the most of its window that any thread spent waiting for its CPU */
	bool unoptimised;
	bool remote_unasked;
	int device_node;
	/* Of the 2 MiB stretches tried, where huge pages were wanted; and what could prevent them.
	 */
	uint64_t huge_probes, small_probes;
	bool anonymous, page_cache_mapping;
	uint64_t device_align_bytes; /* of a dax device */
	uint64_t partition_start_bytes;
};

void pmb_entry_judge(struct pmb_entry *entry, const struct pmb_evidence *evidence,
		     struct pmb_arena *arena);

#endif
