/* The parts of the kind of job that is a command. */
#ifndef PMBENCH_KINDS_APP_APP_H
#define PMBENCH_KINDS_APP_APP_H

#include "pmbench/app.h"
#include "pmbench/thread.h"

/* output.c: the figure in a command's output */

/* Empties it. */
int pmb_printed_start(struct pmb_printed *printed, struct pmb_error *error);
/* Reads once from @fd. It returns as read does. */
ssize_t pmb_printed_read(struct pmb_printed *printed, int fd);
int pmb_figure_check(const char *pattern, struct pmb_error *error);
/* The number in the last match, as it was printed. It is empty if nothing matches. */
struct pmb_text pmb_figure_find(struct pmb_printed *printed, const char *pattern);
/* It is 0 unless the text is a number above 0 that can be read in only one way. */
double pmb_figure_read(const char *number);

/* repeat.c */

/* What one repeat found, in its thread's state. */
struct pmb_app_repeat {
	double figure; /* 0 if it failed */
	bool touched;
	uint64_t device_bytes[PMB_DIRECTIONS];
	char failure[PMB_TAIL_BYTES + 256];
	const char *remedy;
};

int pmb_app_work(struct pmb_thread *thread);

/* In a task's state. */
struct pmb_app_limits {
	uint64_t timeout_ns;
};

#endif
