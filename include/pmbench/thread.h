/* One thread of a task, and what its kind may do with it. */
#ifndef PMBENCH_THREAD_H
#define PMBENCH_THREAD_H

#include "pmbench/pool.h"

#include <sys/resource.h>

/* Slice i covers the i-th run of 2^@doublings seconds. All zero is empty. */
struct pmb_series {
	unsigned doublings;
	struct pmb_tally slices[PMB_MAX_SERIES];
};

/* What a thread measured. Its times are those of pmb_clock_monotonic_ns. */
struct pmb_window {
	bool opened, closed;
	bool finished; /* it ran its course */
	bool synced;   /* the engine's last sync is in it */
	uint64_t start_ns, end_ns;
	uint64_t last_sync_ns; /* how long that took */
	uint64_t sync_ns; /* after the window, to make its writes durable, if the kind times that */
	struct pmb_tally tally;
	struct pmb_usage usage;
	uint64_t device_read_bytes;
	bool reads_counted;   /* the kernel has counted some for this thread, if only in its ramp */
	uint64_t cache_drops; /* between its passes */
	uint64_t waited_ns;   /* ready to run, while its CPU ran something else */
	uint64_t sleeps;      /* the thread's voluntary switches, when the window opened */
	uint64_t paused_ns;   /* while the whole process was stopped */
	uint64_t drawing_ns;  /* spent making lists of untimed operations on a mapping */
	int cpu;
	struct pmb_histogram latency[PMB_DIRECTIONS], intended[PMB_DIRECTIONS];
	struct pmb_syncs syncs;
	double shifted_gaps; /* by which a rate's schedule has ended later than an even one */
	struct pmb_histogram commits;
	uint64_t depths[PMB_DEPTH_LEVELS];
	struct pmb_series series;
};

/* What the watching thread reads, a few times a second. */
struct pmb_meter {
	_Alignas(128) _Atomic uint64_t ops;
	_Atomic uint64_t bytes;
	_Atomic uint64_t prepared_bytes;
	atomic_bool open; /* its timed window has opened */
};

/* A thread's writes, for verify_log. */
struct pmb_acks {
	struct pmb_op *waiting; /* to be made durable */
	uint64_t count, done;	/* of those, and of the ones before them */
};

/* In a mapping of its own, which the thread is the first to touch, so it is on its node. */
struct pmb_thread {
	double step_ns; /* that making one operation of its walk takes */
	struct pmb_op ops[PMB_BATCH_OPS];
	struct pmb_io io;
	struct pmb_task *task;
	unsigned index; /* among the task's threads on this rank */
	struct pmb_pool *pool;
	const struct pmb_control *control;
	struct pmb_meter *meter;
	struct pmb_barrier *after_ramp; /* of all whose ramps end together; set before it works */
	struct pmb_tally ramp;
	struct pmb_generator *generator;
	struct pmb_walk *walk; /* the generator's, if the engine follows it for untimed batches */
	struct pmb_random random; /* for samples and buffers, so that neither changes the offsets */
	uint64_t seed;
	size_t batch_ops, most_batch_ops;
	uint64_t until_sample, until_think;
	uint64_t barriers; /* still to come, one before each operation */
	uint32_t generation;
	struct pmb_acks acks;
	void *state;			 /* the kind's own, which is freed with the thread */
	struct pmb_saver *saver;	 /* or NULL */
	struct pmb_logs *logs;		 /* or NULL */
	const struct pmb_steady *steady; /* or NULL; set before it works */
	uint64_t sectors[PMB_SECTOR_STATES];
	struct pmb_window window;
};

/* From the common start: the delay, the ramp, and the timed window. It is most kinds' work. */
int pmb_thread_measure(struct pmb_thread *thread);

/* These are its parts, for a kind that has a window of its own. */

/* Rewinds the thread, and opens its timed window. */
void pmb_window_open(struct pmb_thread *thread);
/* Ends the timed window now, if it is open. */
void pmb_window_close(struct pmb_thread *thread);
/* The kernel's account of a thread or a process, as a window keeps it. */
struct pmb_usage pmb_usage_of(const struct rusage *usage, uint64_t runtime_ns);
/* Goes to the start of the job's sequence. */
void pmb_thread_rewind(struct pmb_thread *thread);
/* Runs until the quota is used up or @until_ns has come. False if it was cut short instead. */
bool pmb_thread_run(struct pmb_thread *thread, uint64_t origin_ns, uint64_t until_ns);

/* These read sectors back. */

/* So that a check reads the media, and not the copy that a write left in memory. */
int pmb_thread_drop_caches(struct pmb_thread *thread);
/* Into the read buffer. It fails too, with no error, if the pool is stopping. */
int pmb_thread_read(struct pmb_thread *thread, struct pmb_op op);
enum pmb_sector_state pmb_thread_judge(const struct pmb_thread *thread, unsigned file,
				       uint64_t offset, const void *sector,
				       enum pmb_expectation expectation);
/* Counts a sector, and reports it if it is bad. */
int pmb_thread_count(struct pmb_thread *thread, unsigned file, uint64_t offset,
		     enum pmb_sector_state state);

#endif
