/* verify_log: the record of the writes that were acknowledged. docs/verify.md gives the format. */
#ifndef PMBENCH_ACK_LOG_H
#define PMBENCH_ACK_LOG_H

#include "pmbench/files.h"

#include <pthread.h>
#include <stdatomic.h>

#define PMB_ACK_LOG_MAGIC "pmbench-verify-log"
#define PMB_ACK_LOG_FORMAT 1

extern const struct pmb_file_rules pmb_verify_log_rules;

/* The first letter of a line, and the numbers that follow it. */
enum pmb_ack_line {
	PMB_ACK_HEADER = 'p', /* the format, and the run's number */
	PMB_ACK_TASK = 'T',   /* a task's stamp in one step, and its key */
	PMB_ACK_BEFORE = 'B', /* a stamp that was there before the run wrote */
	PMB_ACK_WRITE = 'W',  /* stamp, target, offset, length, and which of its thread's writes */
	PMB_ACK_MORE = 'M',   /* stamp, and how many writes of a thread had no room */
};

#define PMB_ACK_MOST_NUMBERS 5

struct pmb_ack_log {
	const char *path;
	int fd;
	uint32_t run;	/* odd; the stamps go up from it in twos, so they tell their order */
	uint32_t tasks; /* that have had a stamp */
	const atomic_int *signal;
	pthread_mutex_t lock;
};

/* Whole lines on their way to a log, of a size that a pipe takes in one piece. */
struct pmb_ack_text {
	char text[4096];
	size_t bytes;
};

/* It waits for a pipe's reader. Close it even after a failure. */
int pmb_ack_log_open(struct pmb_ack_log *log, const char *path, const atomic_int *signal,
		     struct pmb_error *error);
void pmb_ack_log_close(struct pmb_ack_log *log);
/* Adds a line to @text, which it sends first if that is full. */
int pmb_ack_log_add(struct pmb_ack_log *log, struct pmb_ack_text *text, enum pmb_ack_line kind,
		    const uint64_t numbers[PMB_ACK_MOST_NUMBERS], struct pmb_error *error);
/* Any thread may call it. A file has the lines on its media when this returns. */
int pmb_ack_log_send(struct pmb_ack_log *log, struct pmb_ack_text *text, struct pmb_error *error);
/* False unless @line is whole, and is a header or belongs to @run. */
bool pmb_ack_line_parse(const char *line, uint32_t run, uint64_t numbers[PMB_ACK_MOST_NUMBERS]);

#endif
