/* The parts of a thread's life that no kind sees. */
#ifndef PMBENCH_RUN_THREAD_H
#define PMBENCH_RUN_THREAD_H

#include "series.h"
#include "steady.h"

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

/* pace.c */

void pmb_pace_start(struct pmb_thread *thread);
/* Waits for the next operation's time, but not past @left_ns. Returns how many are due. */
size_t pmb_pace_wait(struct pmb_thread *thread, uint64_t left_ns);
/* For a Poisson process: after each operation, it draws the gap before the next. */
void pmb_pace_draw(struct pmb_thread *thread);
/* Fills @bytes with the job's buffer_pattern, or with zeros. */
void pmb_fill_pattern(const struct pmb_job *job, char *buffer, size_t bytes);

/* depth.c */

/* Runs the job's trials, which end at @until_ns, and keeps the depth. As pmb_thread_run. */
bool pmb_thread_find_depth(struct pmb_thread *thread, uint64_t origin_ns, uint64_t until_ns);
void pmb_entry_add_depth(struct pmb_entry *entry, const struct pmb_thread *thread,
			 struct pmb_arena *arena);

/* verify.c */

/* Stamps the write buffer for @op. */
void pmb_thread_stamp(struct pmb_thread *thread, const struct pmb_op *op);
int pmb_thread_verify(struct pmb_thread *thread);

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

/* Goes to the start of the ramp's sequence. */
void pmb_thread_start_ramp(struct pmb_thread *thread);

/* collect.c */

/* @threads are in the order of the step's tasks and their threads. @code is errno, or 0. */
int pmb_collect(const struct pmb_step *step, struct pmb_thread *const *threads, int code,
		struct pmb_result *result, struct pmb_error *error);

/* evidence.c */

/* Says what the entry's task is, and what is wrong with its set-up. Call it for each task. */
void pmb_entry_describe(struct pmb_entry *entry, struct pmb_thread *const *threads, size_t count,
			struct pmb_arena *arena);

#endif
