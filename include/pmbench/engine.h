/* The ways of doing I/O. An engine is one file in src/engine and one row of table.c. */
#ifndef PMBENCH_ENGINE_H
#define PMBENCH_ENGINE_H

#include "pmbench/files.h"
#include "pmbench/host.h"
#include "pmbench/stats.h"
#include "pmbench/workload.h"

#include <stdatomic.h>

/* clang-format off */
#define PMB_OPEN_SYNCS(X) X(PMB_OPEN_PLAIN, "none") X(PMB_OPEN_SYNC, "sync") \
	X(PMB_OPEN_DSYNC, "dsync")
#define PMB_STORE_KINDS(X) X(PMB_STORE_NT, "nt") X(PMB_STORE_CLWB, "clwb") \
	X(PMB_STORE_CLFLUSHOPT, "clflushopt") X(PMB_STORE_CLFLUSH, "clflush") \
	X(PMB_STORE_CACHED, "cached")
#define PMB_COPIES(X) X(PMB_COPY_AUTO, "auto") X(PMB_COPY_AVX512, "avx512") \
	X(PMB_COPY_AVX2, "avx2") X(PMB_COPY_SSE2, "sse2") X(PMB_COPY_LIBPMEM2, "libpmem2")
#define PMB_LOADS(X) X(PMB_LOAD_COPY, "copy") X(PMB_LOAD_REGISTERS, "registers")
/* clang-format on */
PMB_ENUM(pmb_load, PMB_LOADS);
PMB_ENUM(pmb_open_sync, PMB_OPEN_SYNCS);
PMB_ENUM(pmb_store, PMB_STORE_KINDS);
PMB_ENUM(pmb_copy, PMB_COPIES);
#define PMB_STORES (PMB_STORE_CACHED + 1)

#define PMB_MOST_HINT_BYTES 1024

/* How a queue is filled and emptied. All but @least_complete are 0 unless the job sets them. */
struct pmb_batches {
	uint64_t submit, least_complete, most_complete, low;
};

struct pmb_ring_options {
	bool hipri, fixedbufs, registerfiles, sqthread_poll, pins_poller;
	uint64_t poll_cpu, force_async;
};

/* What a job asks of its engine. */
struct pmb_io_config {
	const struct pmb_host *host;
	bool reads, writes;
	uint32_t least_bytes, most_bytes;
	uint64_t align_bytes; /* the largest power of two that divides every offset and length */
	bool whole_blocks;    /* every offset is a multiple of @least_bytes */
	enum pmb_timing timing;

	int advice; /* POSIX_FADV_* */
	bool direct;
	enum pmb_open_sync sync;
	uint64_t sync_every; /* writes between syncs, or 0 */
	bool sync_metadata;  /* fsync, not fdatasync */
	bool end_fsync;
	bool appends;	  /* the bytes are not there yet */
	bool at_end;	  /* each write goes to the end of the file, wherever that is by then */
	unsigned depth;	  /* operations in flight */
	bool seeks_depth; /* it may be measured with fewer */
	bool staged;	  /* the thread fills or checks its one buffer for each operation */
	bool scrambles;	  /* no two blocks that system calls write may be alike */
	struct pmb_batches batches;
	struct pmb_ring_options ring;
	uint64_t pool_block_bytes, pool_bytes; /* of a new pool; 0 for what the job needs */
	bool chase, sequential;
	bool creates; /* opening the file creates it */
	bool resizes; /* it may truncate a file, even if it only reads */

	bool collective;	    /* all ranks open, sync and close the file together */
	bool collective_transfers;  /* and then they read and write it together too */
	uint64_t header_bytes;	    /* which are written alone, even if @collective */
	const char *hints, *prefix; /* "key=value,..." and "pvfs2:", or NULL */

	bool emulate, prefault, huge_pages;
	enum pmb_store store;
	enum pmb_copy copy;
	enum pmb_load load;
	bool prefetch; /* untimed reads may ask for the lines of those that follow */
	uint64_t fence_every;
};

/* The room for one buffer. A queued engine has @depth more after the first, in each direction. */
static inline size_t pmb_io_buffer_stride(const struct pmb_io_config *config)
{
	return pmb_round_up(config->most_bytes, 4096);
}

/* From this size libc's string moves beat a loop of vectors. A job that names its copy keeps it. */
static inline bool pmb_io_reads_with_libc(const struct pmb_io_config *config)
{
	return config->copy == PMB_COPY_AUTO && config->load == PMB_LOAD_COPY && !config->writes &&
	       config->least_bytes >= 64 * PMB_KIB;
}

/* Whether the x86 kernels have reads to prefetch. In order, the CPU does better by itself. */
static inline bool pmb_io_can_prefetch(const struct pmb_io_config *config)
{
	return config->reads && !config->sequential && !config->chase && !config->staged &&
	       config->timing != PMB_TIMING_EACH && config->align_bytes >= PMB_LINE_BYTES &&
	       config->host->features & PMB_CPU_SSE2 && config->copy != PMB_COPY_LIBPMEM2 &&
	       !pmb_io_reads_with_libc(config);
}

/* Whether a copy in memory stands between the CPU and the target's own bytes. */
static inline bool pmb_target_has_page_cache(const struct pmb_target *target)
{
	return !target->dax && !target->in_memory;
}

/* One target of a job, shared by the threads that use it. */
struct pmb_parts;

struct pmb_file {
	const char *path;
	const struct pmb_target *target;
	struct pmb_extent used;		 /* spans all that the threads touch */
	const struct pmb_parts *touched; /* if the rest of that is holes; or NULL */
	bool fresh;			 /* made for this run of the job */
	bool first;			 /* of its job, for checks that are the same for all */
	bool never_direct;		 /* whatever the job or @flags say */
	bool anonymous;			 /* memory with no file behind it: @path is only a label */
	int flags;			 /* to open it with, besides the job's */
	pmb_identity *identity;		 /* to open it with; NULL while it is only checked */

	/* Set by attach. */
	char *base; /* the address that byte 0 would have */
	void *mapping;
	size_t mapping_bytes;
	bool syncs_pages; /* msync writes its dirty pages to a disk */
	unsigned huge_probes,
		small_probes; /* 2 MiB stretches that were tried for their page size */
	uint64_t unwritten_bytes;
	void *shared; /* the engine's own */
};

/* One thread's hold on a file. */
struct pmb_handle {
	char *base;
	int fd;
	bool dirty;
	uint64_t dirty_from, dirty_to;
};

struct pmb_io;

/* Does a batch, and returns how many were done: fewer on a stop, or on an error in @io. */
typedef size_t pmb_transfer_fn(struct pmb_io *io, const struct pmb_op *ops, size_t count);

/* Does the next @count operations of @walk, untimed. It cannot fail or stop early. */
typedef void pmb_walk_fn(struct pmb_io *io, struct pmb_walk *walk, size_t count);

struct pmb_syncs {
	uint64_t count, ticks;	      /* of those that were part of timed writes */
	struct pmb_histogram latency; /* of each one that a count of writes called for */
};

/* A group commit is so many writes, the last of which carries the sync or the fence. */
struct pmb_group_commit {
	uint64_t every;	     /* 0 if none is timed */
	uint64_t writes, ns; /* of the one that is under way */
	struct pmb_histogram *latency;
};

/* Is told of each timed operation. @end is in ticks. */
typedef void pmb_watcher_fn(void *watcher, const struct pmb_op *op, uint64_t end, uint64_t ns);

/* One thread's side of an engine. */
struct pmb_io {
	pmb_transfer_fn *untimed, *timed; /* set by start */
	pmb_walk_fn *walk; /* optional: for operations so short that a list of them would show */
	pmb_walk_fn *rehearse; /* with @walk: the part of it that only chooses the operations */
	struct pmb_handle *handles;
	char *buffers[PMB_DIRECTIONS]; /* page-aligned */

	uint64_t unsynced; /* writes since the last sync or fence */
	uint16_t *dirty;   /* the files that they went to */
	size_t dirty_count;
	void *state; /* the engine's own */

	struct pmb_io_config config;
	struct pmb_clock clock;
	struct pmb_file *files;
	size_t file_count;
	const atomic_bool *stop;
	struct pmb_histogram *latency; /* one for each direction */
	struct pmb_syncs *syncs;       /* or NULL */
	struct pmb_group_commit commit;
	bool in_timed_loop;
	pmb_watcher_fn *watch; /* or NULL */
	void *watcher;
	uint64_t depths[PMB_DEPTH_LEVELS]; /* how often a queue had so many in flight */
	uint64_t scramble;		   /* the next word that makes a block unlike the others */
	/* With a rate: operation n is due at origin + n * ticks, and @paced_ops came before the
	 * batch. */
	double pace_ticks;
	uint64_t pace_origin, paced_ops;
	struct pmb_histogram *intended; /* latency from when it was due */
	struct pmb_tally lost;		/* accepted into a queue, and then failed */
	uint64_t stamps[PMB_BATCH_OPS + 1];
	bool abandoned; /* the other ranks do not answer, so no collective call may be made */
	bool failed;
	struct pmb_error error;
};

PMB_INLINE uint64_t pmb_io_due(const struct pmb_io *io, size_t index)
{
	return io->pace_origin +
	       (uint64_t)PMB_MIN((double)(io->paced_ops + index) * io->pace_ticks, 0x1p62);
}

/* These two add one operation, and one sync, to the histograms. The times are in ticks. */
void pmb_io_record_one(struct pmb_io *io, const struct pmb_op *op, uint64_t start, uint64_t end,
		       uint64_t due);
void pmb_io_record_sync(struct pmb_io *io, uint64_t start, uint64_t end);
/* Records that a file's sync failed with this errno. Returns -1. */
int pmb_io_fail_sync(struct pmb_io *io, unsigned file, int code);

/* What an engine will really do. */
struct pmb_method {
	char steps[PMB_DIRECTIONS][160];
	bool durable;
	uint64_t
		durable_every; /* then, the writes that become so together; 0 for all, at the end */
	bool durable_variously;	       /* or the work itself says which, by no count */
	const char *durability_remedy; /* if it is not durable */
	bool page_cache;	       /* reads may be served from it */
	const char *note;	       /* for the user, or NULL */
};

enum pmb_engine_trait {
	PMB_ENGINE_NO_TARGET = 1 << 0,
	PMB_ENGINE_DAX = 1 << 1,	 /* stands for pmem on an ordinary file */
	PMB_ENGINE_MAPPED = 1 << 2,	 /* attach sets @base */
	PMB_ENGINE_ANONYMOUS = 1 << 3,	 /* needs no file to run on memory */
	PMB_ENGINE_OWN_FORMAT = 1 << 4,	 /* attach fills a fresh file, which cannot grow later */
	PMB_ENGINE_DESCRIPTORS = 1 << 5, /* each thread opens each of its files */
	PMB_ENGINE_DIRECT = 1 << 6,	 /* implies direct=1 */
	PMB_ENGINE_KERNELS = 1 << 7,	 /* obeys @store, @copy and @fence_every */
	PMB_ENGINE_SECTOR = 1 << 8,	 /* its stack is in sector mode by default */
	PMB_ENGINE_DEVDAX = 1 << 9,	 /* its stack is in devdax mode by default */
	PMB_ENGINE_MPI = 1 << 10,	 /* needs MPI to be started */
	PMB_ENGINE_POLLS = 1 << 11,	 /* obeys hipri */
	PMB_ENGINE_RING = 1 << 12,	 /* and the rest of @ring */
	PMB_ENGINE_HELPED = 1 << 13,	 /* threads that pmbench cannot watch do its I/O */
};

/* Only @describe and @start must be there. */
struct pmb_engine {
	const char *name;
	const char *aliases[3];
	const char *summary;
	const char *missing_library; /* if set, it was not built, and it has no hooks */
	unsigned traits;

	/* Before anything is written. @file may be a prediction. */
	int (*check)(const struct pmb_io_config *config, const struct pmb_file *file,
		     struct pmb_error *error);
	void (*describe)(const struct pmb_io_config *config, const struct pmb_target *target,
			 struct pmb_method *method);
	/* The size of a file that holds @data_bytes, where the format adds to it. */
	uint64_t (*file_bytes)(const struct pmb_io_config *config, uint64_t data_bytes);
	/* And the data that such a file surely has room for. One at @path has its own blocks. */
	uint64_t (*data_bytes)(const char *path, uint64_t block_bytes, uint64_t file_bytes);

	/* Once for each file. Detach also follows an attach that failed or never ran. */
	int (*attach)(struct pmb_io *io, struct pmb_file *file);
	void (*detach)(struct pmb_file *file);
	/* Once for each thread. Stop also follows a start that failed. */
	int (*start)(struct pmb_io *io);
	void (*stop)(struct pmb_io *io);
	/*
	 * Only for a queued engine, whose transfers return before their operations are done. It
	 * collects those that are, or waits for @all, and returns how many are left.
	 */
	size_t (*reap)(struct pmb_io *io, bool all);
	/* Ends the timed window: the last sync, for writes that the count has left over. */
	int (*finish)(struct pmb_io *io);
};

/* Call it once, after pmb_host_read and before any thread starts. */
int pmb_engines_init(struct pmb_error *error);
/* NULL past the last one. */
const struct pmb_engine *pmb_engine_at(size_t index);
/* By name or alias, or NULL. */
const struct pmb_engine *pmb_engine_find(const char *name);
/* Whether @engine was built, and can do this on @file. */
int pmb_engine_check(const struct pmb_engine *engine, const struct pmb_io_config *config,
		     const struct pmb_file *file, struct pmb_error *error);

/* Warms the page table for a part of a mapped file. It fills anonymous memory, and no other. */
int pmb_mapping_prefault(const struct pmb_io_config *config, const struct pmb_file *file,
			 struct pmb_extent part, struct pmb_error *error);

/* For memory on a node: asks the kernel where one page in each 2 MiB of @part really is. */
int pmb_mapping_check_node(const struct pmb_io_config *config, const struct pmb_file *file,
			   struct pmb_extent part, struct pmb_error *error);

#endif
