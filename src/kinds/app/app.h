/* The parts of the kind of job that is a command. */
#ifndef PMBENCH_KINDS_APP_APP_H
#define PMBENCH_KINDS_APP_APP_H

#include "pmbench/app.h"
#include "pmbench/thread.h"

#include <sys/resource.h>

/* keeper.c: a process that starts one command, and outlives all that the command starts */

/* How a command ended. Its times are those of pmb_clock_monotonic_ns. */
struct pmb_ending {
	int status; /* as from waitpid */
	uint64_t start_ns, end_ns;
	struct rusage usage; /* of all its processes */
};

struct pmb_keeper {
	pid_t pid;
	int output; /* the command's two streams, which end with its last process */
	int leash;  /* a socket, whose closing ends the command, and which then gives its ending */
};

int pmb_keeper_start(struct pmb_keeper *keeper, const char *const *words, const char *directory,
		     const struct pmb_app *app, struct pmb_error *error);
/* Has the command ended. Go on reading its output until that ends. */
void pmb_keeper_stop(const struct pmb_keeper *keeper);
int pmb_keeper_finish(struct pmb_keeper *keeper, struct pmb_ending *ending,
		      struct pmb_error *error);

/* output.c: the figure in a command's output, and the end of that */

#define PMB_TAIL_BYTES 400

/* The last part of it. It is searched only afterwards, so that the command never waits for that. */
struct pmb_printed {
	char *text; /* from malloc, or NULL */
	size_t bytes;
};

/* Empties it. */
int pmb_printed_start(struct pmb_printed *printed, struct pmb_error *error);
/* Reads once from @fd. It returns as read does. */
ssize_t pmb_printed_read(struct pmb_printed *printed, int fd);
/* Its last few lines. This changes the text. */
const char *pmb_printed_tail(struct pmb_printed *printed);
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
/* Whether the command's user can enter it. */
int pmb_app_check_directory(const struct pmb_app *app, const char *path, struct pmb_error *error);

/* In a task's state. */
struct pmb_app_limits {
	uint64_t timeout_ns;
};

#endif
