/* One thread of a task. */
#ifndef PMBENCH_RUN_THREAD_H
#define PMBENCH_RUN_THREAD_H

#include "pool.h"
#include "series.h"
#include "steady.h"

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
	struct pmb_histogram commits; /* of a replay */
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
	struct pmb_replay *replay;	 /* or NULL */
	struct pmb_saver *saver;	 /* or NULL */
	struct pmb_logs *logs;		 /* or NULL */
	const struct pmb_steady *steady; /* or NULL; set before it works */
	uint64_t sectors[PMB_SECTOR_STATES];
	struct pmb_window window;
};

/* thread.c */

/* Pins the calling thread and makes its thread, which outlives it; or fails the pool. */
struct pmb_thread *pmb_thread_new(struct pmb_task *task, unsigned index, struct pmb_pool *pool,
				  struct pmb_meter *meter, const struct pmb_control *control);
void pmb_thread_delete(struct pmb_thread *thread);
/* Prepares, waits for the others, and measures. A failure goes to the pool. */
void pmb_thread_work(struct pmb_thread *thread);

/* On a new thread and pool, once all have worked: reads back what it wrote. */
void pmb_thread_read_back(struct pmb_thread *thread);

/* prepare.c */

/* How often the threads wait for each other before they measure. */
#define PMB_THREAD_PREPARATIONS 3
/* And how often after a ramp. */
#define PMB_RAMP_WAITS 2

/* False if it failed, or the pool is stopping. */
bool pmb_thread_prepare(struct pmb_thread *thread);

/* window.c */

/* Rewinds the thread, and opens its timed window. */
void pmb_window_open(struct pmb_thread *thread);
/* Ends the timed window now, if it is open. */
void pmb_window_close(struct pmb_thread *thread);

/* pace.c */

void pmb_pace_start(struct pmb_thread *thread);
/* Waits for the next operation's time, but not past @left_ns. Returns how many are due. */
size_t pmb_pace_wait(struct pmb_thread *thread, uint64_t left_ns);

/* verify.c */

/* Stamps the write buffer for @op. */
void pmb_thread_stamp(struct pmb_thread *thread, const struct pmb_op *op);
int pmb_thread_verify(struct pmb_thread *thread);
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

/* acks.c: a failure is left in the thread's @io */

void pmb_thread_wrote(struct pmb_thread *thread, const struct pmb_op *op);
/* Logs the writes that are waiting, which the engine has now made durable. */
int pmb_thread_acknowledge(struct pmb_thread *thread);

/* logs.c: a failure is left in the thread's @io */

int pmb_logs_open(struct pmb_thread *thread);
/* When the timed window opens. */
void pmb_logs_start(struct pmb_logs *logs);
void pmb_logs_book(struct pmb_logs *logs, const struct pmb_tally *tally, uint64_t now_ns);
/* Also follows a failure, or no opening. */
void pmb_logs_close(struct pmb_thread *thread);

/* iolog.c: likewise */

int pmb_saver_open(struct pmb_thread *thread);
/* The operations began at @start_ns, and have just ended. */
void pmb_saver_add(struct pmb_thread *thread, const struct pmb_op *ops, size_t count,
		   uint64_t start_ns);
void pmb_saver_close(struct pmb_thread *thread);

/* loop.c */

/* From the common start: the delay, the ramp, and the timed window. */
int pmb_thread_measure(struct pmb_thread *thread);
/* These go to the start of the ramp's sequence, and of the job's. */
void pmb_thread_start_ramp(struct pmb_thread *thread);
void pmb_thread_rewind(struct pmb_thread *thread);
/* Runs until the quota is used up or @until_ns has come. False if it was cut short instead. */
bool pmb_thread_run(struct pmb_thread *thread, uint64_t origin_ns, uint64_t until_ns);

/* collect.c */

/* @threads are in the order of the step's tasks and their threads. @code is errno, or 0. */
int pmb_collect(const struct pmb_step *step, struct pmb_thread *const *threads, int code,
		struct pmb_result *result, struct pmb_error *error);

/* evidence.c */

/* Says what the entry's task is, and what is wrong with its set-up. Call it for each task. */
void pmb_entry_describe(struct pmb_entry *entry, struct pmb_thread *const *threads, size_t count,
			struct pmb_arena *arena);

#endif
