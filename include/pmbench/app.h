/* Runs the commands that a user gives, for the kind of job that is one and for the test of tears.
 */
#ifndef PMBENCH_APP_H
#define PMBENCH_APP_H

#include "pmbench/job.h"

#include <sys/resource.h>

#define PMB_TAIL_BYTES 400
#define PMB_USUAL_TIMEOUT_NS (1800 * PMB_SECOND_NS)

/* The end of a command's output. It is searched only afterwards, so that the command never waits.
 */
struct pmb_printed {
	char *text; /* from malloc, or NULL */
	size_t bytes;
};

/* Its last few lines. This changes the text. */
const char *pmb_printed_tail(struct pmb_printed *printed);

/* How a command ended. Its times are those of pmb_clock_monotonic_ns. */
struct pmb_ending {
	int status; /* as from waitpid */
	uint64_t start_ns, end_ns;
	struct rusage usage; /* of all its processes */
};

/* One command, under a process that outlives all that the command starts. */
struct pmb_invocation {
	/* Set these first. Afterwards, free the text that it has printed. */
	const struct pmb_user *user;
	const char *const *words;
	const char *directory;
	uint64_t timeout_ns;
	const char *variable; /* "NAME=value", or NULL */

	struct pmb_printed printed;
	struct pmb_ending ending;
	bool timed_out;
	uint64_t start_ns;
	pid_t keeper;
	int output; /* the command's two streams, which end with its last process */
	int leash;  /* a socket, whose closing ends the command, and which then gives its ending */
};

int pmb_invocation_start(struct pmb_invocation *run, struct pmb_error *error);
/*
 * Waits a moment for its output, or for @also to be readable unless that is -1. It has the command
 * ended if it is late or must @stop. Call it until it returns false, and then finish.
 */
bool pmb_invocation_follow(struct pmb_invocation *run, bool stop, int also, int wait_ms);
int pmb_invocation_finish(struct pmb_invocation *run, struct pmb_error *error);
/* How it ended, as in "exited with status 1"; or "" if that was well. */
struct pmb_text pmb_invocation_fault(const struct pmb_invocation *run);

/* Refuses a pattern that can give no figure, and a recipe or a test whose programs are missing. */
int pmb_app_check(const struct pmb_app *app, struct pmb_error *error);
/* Whether the command's user can enter it. */
int pmb_app_check_directory(const struct pmb_app *app, const char *path, struct pmb_error *error);

#endif
