/* fio's logs of bandwidth, IOPS and latency. They are written as the job runs. */
#include "thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_BYTES (64 * PMB_KIB)
#define LINE_BYTES 128

/* Only whole lines are written, since threads may append to one file. */
struct log {
	int fd;
	size_t bytes;
	char text[BUFFER_BYTES];
};

struct pmb_logs {
	struct pmb_thread *thread;
	const struct pmb_job_logs *asked;
	uint64_t origin_ticks, origin_ms;
	/* The window that is being added up: */
	uint64_t start_ns, end_ns;
	struct pmb_tally tally;
	struct pmb_moments latency[PMB_DIRECTIONS];
	struct log files[PMB_LOG_FILES];
};

static void flush(struct pmb_logs *logs, struct log *log)
{
	struct pmb_io *io = &logs->thread->io;
	ssize_t done = log->bytes ? write(log->fd, log->text, log->bytes) : 0;

	if (done != (ssize_t)log->bytes && !io->failed)
		io->failed =
			pmb_fail_errno(&io->error, done < 0 ? errno : ENOSPC, "cannot write a log");
	log->bytes = 0;
}

static void put_line(struct pmb_logs *logs, int file, uint64_t at_ns, double value,
		     const struct pmb_op *op)
{
	struct log *log = &logs->files[file];

	if (log->fd < 0)
		return;
	log->bytes +=
		snprintf(log->text + log->bytes, LINE_BYTES,
			 "%" PRIu64 ", %" PRIu64 ", %d, %" PRIu32 ", %" PRIu64 "%s\n",
			 logs->origin_ms + at_ns / PMB_MILLISECOND_NS, (uint64_t)(value + 0.5),
			 op->direction, op->length, logs->asked->offsets ? op->offset : 0,
			 logs->asked->offsets ? ", 0" : "");
	if (log->bytes > BUFFER_BYTES - LINE_BYTES)
		flush(logs, log);
}

static void end_window(struct pmb_logs *logs, uint64_t at_ns)
{
	const uint64_t window_ns = logs->asked->window_ms * PMB_MILLISECOND_NS;
	const double seconds = (double)PMB_MAX(at_ns - logs->start_ns, 1U) / 1e9;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		const struct pmb_moments *latency = &logs->latency[d];
		const double ns = logs->asked->highest ? (double)latency->max_ns
						       : pmb_moments_mean_ns(latency);
		const struct pmb_op op = { .direction = d };

		if (!pmb_pattern_has(&logs->thread->task->pattern, d))
			continue;
		put_line(logs, PMB_LOG_BW, at_ns, (double)logs->tally.bytes[d] / 1024 / seconds,
			 &op);
		put_line(logs, PMB_LOG_IOPS, at_ns, (double)logs->tally.ops[d] / seconds, &op);
		if (latency->count) {
			put_line(logs, PMB_LOG_LAT, at_ns, ns, &op);
			put_line(logs, PMB_LOG_CLAT, at_ns, ns, &op);
		}
	}
	memset(logs->latency, 0, sizeof(logs->latency));
	logs->tally = (struct pmb_tally){ 0 };
	logs->start_ns = at_ns;
	logs->end_ns = pmb_round_down(at_ns, window_ns) + window_ns;
}

/* An operation counts in the window in which it ends. */
static void move_on(struct pmb_logs *logs, uint64_t at_ns)
{
	while (at_ns >= logs->end_ns)
		end_window(logs, logs->end_ns);
}

static void watch(void *watcher, const struct pmb_op *op, uint64_t end, uint64_t ns)
{
	struct pmb_logs *logs = watcher;
	const uint64_t at_ns =
		pmb_clock_ns_between(&logs->thread->io.clock, logs->origin_ticks, end);

	if (logs->asked->window_ms) {
		move_on(logs, at_ns);
		pmb_moments_add(&logs->latency[op->direction], ns);
		return;
	}
	put_line(logs, PMB_LOG_BW, at_ns, op->length * 1e9 / 1024 / (double)PMB_MAX(ns, 1U), op);
	put_line(logs, PMB_LOG_IOPS, at_ns, 1, op);
	put_line(logs, PMB_LOG_LAT, at_ns, (double)ns, op);
	put_line(logs, PMB_LOG_CLAT, at_ns, (double)ns, op);
}

void pmb_logs_book(struct pmb_logs *logs, const struct pmb_tally *tally, uint64_t now_ns)
{
	const uint64_t start_ns = logs->thread->window.start_ns;

	if (!logs->asked->window_ms || !logs->thread->window.opened)
		return;
	move_on(logs, now_ns - PMB_MIN(start_ns, now_ns));
	pmb_tally_add(&logs->tally, tally);
}

void pmb_logs_start(struct pmb_logs *logs)
{
	struct pmb_io *io = &logs->thread->io;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	logs->origin_ms = logs->asked->since_1970 ? pmb_time_ns(now) / PMB_MILLISECOND_NS : 0;
	logs->origin_ticks = pmb_clock_peek(io->clock.tsc);
	logs->end_ns = logs->asked->window_ms * PMB_MILLISECOND_NS;
	if (!logs->asked->window_ms || logs->asked->prefixes[PMB_LOG_LAT]) {
		io->watch = watch;
		io->watcher = logs;
	}
}

int pmb_logs_open(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_job_logs *asked = &task->job->logs;
	struct pmb_logs *logs = thread->logs = calloc(1, sizeof(*logs));

	if (!logs)
		return pmb_fail_memory(&thread->io.error);
	logs->thread = thread;
	logs->asked = asked;
	for (int i = 0; i < PMB_LOG_FILES; i++)
		logs->files[i].fd = -1;
	for (int i = 0; i < PMB_LOG_FILES; i++) {
		const struct pmb_path path = pmb_task_log_path(task, thread->index, i);

		if (!*path.text)
			continue;
		logs->files[i].fd = pmb_file_open(path.text,
						  O_WRONLY | O_CREAT | O_APPEND |
							  (asked->per_thread ? O_TRUNC : 0),
						  &pmb_log_rules, &thread->io.error);
		if (logs->files[i].fd < 0)
			return -1;
	}
	return 0;
}

void pmb_logs_close(struct pmb_thread *thread)
{
	const struct pmb_window *window = &thread->window;
	struct pmb_logs *logs = thread->logs;
	const uint64_t at_ns = window->end_ns - window->start_ns;

	if (!logs)
		return;
	if (logs->asked->window_ms && window->closed)
		move_on(logs, at_ns);
	/* A sliver at the end would show a rate that means nothing. */
	if (logs->asked->window_ms && window->closed &&
	    (!logs->start_ns || at_ns > (logs->start_ns + logs->end_ns) / 2))
		end_window(logs, at_ns);
	for (struct log *log = logs->files; log < logs->files + PMB_LOG_FILES; log++) {
		flush(logs, log);
		if (log->fd >= 0)
			close(log->fd);
	}
	free(logs);
	thread->logs = NULL;
	thread->io.watch = NULL;
}
