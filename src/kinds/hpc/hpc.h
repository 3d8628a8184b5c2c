/* The job kind that stands in for IOR, HACC-IO and mpi-io-test. */
#ifndef PMBENCH_KINDS_HPC_H
#define PMBENCH_KINDS_HPC_H

#include "pmbench/thread.h"

/* offset = header + segment x stride + thread x block + position */
struct pmb_hpc_script {
	struct pmb_script script;
	enum pmb_direction direction;
	uint64_t header_bytes, block_bytes, segments;
	uint64_t transfer_bytes, particles; /* one of them divides a block into operations */
};

/* script.c */
int pmb_hpc_shape(struct pmb_pattern *pattern, const struct pmb_job *job, struct pmb_arena *arena,
		  struct pmb_error *error);
/* For each thread, without the header. */
uint64_t pmb_hpc_ops(const struct pmb_hpc_script *hpc);
/* Whether the thread that has @extent reads and writes its file's header. */
bool pmb_hpc_has_header(const struct pmb_hpc_script *hpc, struct pmb_extent extent);

/* phase.c */
int pmb_hpc_work(struct pmb_thread *thread);
void pmb_hpc_report(struct pmb_entry *entry, const struct pmb_thread *thread,
		    struct pmb_arena *arena);

#endif
