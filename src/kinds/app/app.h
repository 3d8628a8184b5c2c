/* The parts of the kind of job that is a command. */
#ifndef PMBENCH_KINDS_APP_APP_H
#define PMBENCH_KINDS_APP_APP_H

#include "pmbench/app.h"
#include "pmbench/thread.h"

#include <regex.h>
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

struct pmb_scan {
	const regex_t *pattern; /* or NULL */
	char line[16384];	/* of a longer one, the rest counts as another */
	size_t line_bytes;
	char tail[PMB_TAIL_BYTES + 1];
	bool matched;
	char number[64]; /* of the last match */
};

int pmb_figure_compile(regex_t *pattern, const char *text, struct pmb_error *error);
/* No @bytes at all mean that the output has ended. */
void pmb_scan_add(struct pmb_scan *scan, const char *text, size_t bytes);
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
