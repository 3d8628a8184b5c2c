/* A process and all that descend from it. */
#include "recorder.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_NS (5 * PMB_SECOND_NS)

/* It has no @pid if the process has ended. */
static struct pmb_relative read_status(const char *path)
{
	struct pmb_relative process = { 0 };
	FILE *file = fopen(path, "re");
	bool ended = false;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		char *value = line;
		const char *key = strsep(&value, "\t");

		if (!value)
			continue;
		if (!strcmp(key, "State:"))
			ended = *value == 'Z' || *value == 'X';
		else if (!strcmp(key, "Pid:") && !ended)
			process.pid = (pid_t)strtol(value, NULL, 10);
		else if (!strcmp(key, "PPid:"))
			process.parent = (pid_t)strtol(value, NULL, 10);
		else if (!strcmp(key, "TracerPid:"))
			process.tracer = (pid_t)strtol(value, NULL, 10);
	}
	if (file)
		fclose(file);
	return process;
}

struct pmb_family pmb_family_list(pid_t head, struct pmb_arena *arena)
{
	struct pmb_family family = { 0 };
	struct pmb_relative *all;
	glob_t paths = { 0 };

	/* The numbers in another PID namespace's /proc would be those of strangers. */
	if (read_status("/proc/self/status").pid != getpid())
		return family;
	glob("/proc/[0-9]*/status", GLOB_NOSORT, NULL, &paths);
	all = pmb_arena_array(arena, paths.gl_pathc + 1, sizeof(*all));
	family.members = pmb_arena_array(arena, paths.gl_pathc + 1, sizeof(*all));
	if (all && family.members) {
		for (size_t k = 0; k < paths.gl_pathc; k++)
			all[k] = read_status(paths.gl_pathv[k]);
		family.members[0] = read_status(pmb_format_text("/proc/%d/status", head).text);
		family.count = family.members[0].pid != 0;
	}
	for (size_t i = 0; i < family.count; i++) {
		for (size_t k = 0; k < paths.gl_pathc; k++) {
			if (all[k].parent != family.members[i].pid)
				continue;
			if (all[k].pid && all[k].pid != getpid())
				family.members[family.count++] = all[k];
			all[k].pid = 0;
		}
	}
	globfree(&paths);
	return family;
}

/* Returns how many there were. */
static size_t signal_descendants(int number, pid_t except)
{
	struct pmb_arena arena = { 0 };
	const struct pmb_family family = pmb_family_list(getpid(), &arena);
	size_t count = 0;

	for (size_t i = 1; i < family.count; i++)
		if (family.members[i].pid != except)
			count += !kill(family.members[i].pid, number);
	pmb_arena_free(&arena);
	return count;
}

/* Orphans are reaped on the way. */
static bool has_ended(pid_t tracer, int *status)
{
	pid_t ended;

	do
		ended = waitpid(-1, status, WNOHANG);
	while (ended > 0 && ended != tracer);
	return ended != 0;
}

static _Noreturn void end_with(int status)
{
	if (WIFSIGNALED(status)) {
		prctl(PR_SET_DUMPABLE, 0);
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
	}
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

/*
 * Under strace's seccomp filter, a process that has lost its tracer gets ENOSYS from every read and
 * write. So the command ends first, and strace last; and if strace dies, nothing may go on.
 */
void pmb_family_keep(pid_t tracer, const atomic_int *stop)
{
	uint64_t deadline_ns = 0;
	int status = 0;

	while (!has_ended(tracer, &status)) {
		if (*stop && !deadline_ns) {
			signal_descendants(SIGTERM, tracer);
			deadline_ns = pmb_clock_monotonic_ns() + GRACE_NS;
		} else if (*stop && pmb_clock_monotonic_ns() > deadline_ns) {
			signal_descendants(SIGKILL, tracer);
		}
		poll(NULL, 0, PMB_WATCH_MS);
	}
	while (signal_descendants(SIGKILL, 0))
		poll(NULL, 0, PMB_WATCH_MS);
	end_with(status);
}
