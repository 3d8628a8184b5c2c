/* One thread of a task. */
#ifndef PMBENCH_RUN_WORKER_H
#define PMBENCH_RUN_WORKER_H

#include "pool.h"
#include "series.h"

/* What a worker measured. Its times are those of pmb_clock_monotonic_ns. */
struct pmb_window {
	bool opened, closed;
	bool finished; /* it ran its course */
	bool synced;   /* the engine's last sync is in it */
	uint64_t start_ns, end_ns;
	uint64_t sync_ns; /* after a layout's window, to make its writes durable */
	struct pmb_tally tally;
	struct pmb_usage usage;
	uint64_t device_read_bytes;
	uint64_t waited_ns; /* ready to run, while its CPU ran something else */
	int cpu;
	struct pmb_histogram latency[PMB_DIRECTIONS], intended[PMB_DIRECTIONS];
	struct pmb_series series;
};

/* What the watching thread reads, a few times a second. */
struct pmb_meter {
	_Alignas(128) _Atomic uint64_t ops;
	_Atomic uint64_t bytes;
	_Atomic uint64_t prepared_bytes;
};

/* In a mapping of its own, which the worker is the first to touch, so it is on the worker's node.
 */
struct pmb_worker {
	struct pmb_op ops[PMB_BATCH_OPS];
	struct pmb_io io;
	struct pmb_task *task;
	unsigned clone;
	struct pmb_pool *pool;
	const struct pmb_control *control;
	struct pmb_meter *meter;
	struct pmb_meeting *after_ramp; /* of all whose ramps end together; set before it works */
	struct pmb_generator *generator;
	struct pmb_walk *walk; /* the generator's, if the engine follows it for untimed batches */
	struct pmb_random random; /* for samples and buffers, so that neither changes the offsets */
	uint64_t seed;
	size_t batch_ops, most_batch_ops;
	uint64_t until_sample, until_think;
	uint64_t barriers; /* still to come, one before each operation */
	uint32_t generation;
	uint64_t sectors[PMB_SECTOR_STATES];
	struct pmb_window window;
};

/* worker.c */

/* Pins the calling thread and makes its worker, which outlives it; or fails the pool. */
struct pmb_worker *pmb_worker_new(struct pmb_task *task, unsigned clone, struct pmb_pool *pool,
				  struct pmb_meter *meter, const struct pmb_control *control);
void pmb_worker_delete(struct pmb_worker *worker);
/* Prepares, waits for the others, and measures. A failure goes to the pool. */
void pmb_worker_work(struct pmb_worker *worker);

/* On a new thread and pool, once all have worked: reads back what it wrote. */
void pmb_worker_read_back(struct pmb_worker *worker);

/* prepare.c */

/* How often the workers gather before they measure. */
#define PMB_WORKER_PREPARATIONS 3

/* False if it failed, or the pool is stopping. */
bool pmb_worker_prepare(struct pmb_worker *worker);

/* window.c */

/* Rewinds the worker, and opens its timed window. */
void pmb_window_open(struct pmb_worker *worker);
/* Ends the timed window now, if it is open. */
void pmb_window_close(struct pmb_worker *worker);

/* pace.c */

void pmb_pace_start(struct pmb_worker *worker);
/* Waits for the next operation's time, but not past @left_ns. Returns how many are due. */
size_t pmb_pace_wait(struct pmb_worker *worker, uint64_t left_ns);

/* verify.c */

/* Stamps the write buffer for @op. */
void pmb_verify_fill(struct pmb_worker *worker, const struct pmb_op *op);
int pmb_worker_verify(struct pmb_worker *worker);

/* loop.c */

/* From the common start: the delay, the ramp, and the timed window. */
int pmb_worker_measure(struct pmb_worker *worker, uint64_t start_ns);
/* Goes to the start of the job's sequence. */
void pmb_worker_rewind(struct pmb_worker *worker);
/* Runs until the quota is used up or @until_ns has come. False if it was cut short instead. */
bool pmb_worker_run(struct pmb_worker *worker, uint64_t origin_ns, uint64_t until_ns);

/* phase.c */

/* In place of the engine's start and pmb_worker_measure, for a layout. */
int pmb_worker_measure_phase(struct pmb_worker *worker);

/* tool.c */

struct pmb_tool pmb_tool_of(const struct pmb_task *task);
/* For a thread that ran for @runtime_ns. */
void pmb_tool_time(struct pmb_tool *tool, const struct pmb_worker *worker, uint64_t runtime_ns);
/* Whether a read phase may find its data in the cache of the host that wrote it. */
bool pmb_tool_reads_own_cache(const struct pmb_task *task);

/* collect.c */

/* @workers are in the order of the point's tasks and their clones. @code is errno, or 0. */
int pmb_collect(const struct pmb_point *point, struct pmb_worker *const *workers, int code,
		bool cut_short, struct pmb_result *result, struct pmb_error *error);

/* evidence.c */

/* Says what the entry's task is, and what is wrong with its set-up. Call it for each task. */
void pmb_entry_describe(struct pmb_entry *entry, struct pmb_worker *const *workers, size_t count,
			struct pmb_arena *arena);

#endif
