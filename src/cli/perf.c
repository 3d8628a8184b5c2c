/* Runs Linux perf on this process, and switches it on for the timed windows only. */
#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const struct pmb_file_rules pmb_profile_rules = { "profile", .named = true, .denied = 0077 };

/* False if perf has gone. */
static bool command(const struct pmb_perf *perf, const char *word)
{
	char answer[16];

	return write(perf->commands, word, strlen(word)) > 0 &&
	       read(perf->answers, answer, sizeof(answer)) > 0;
}

void pmb_perf_switch(void *perf, bool on)
{
	command(perf, on ? "enable\n" : "disable\n");
}

/* In a process group of its own, so that Ctrl-C does not end it before the run. */
static int spawn(struct pmb_perf *perf, int commands, int answers)
{
	char control[64], pid[32], path[32];
	const char *argv[] = {
		"perf",	      "record", "--quiet", "--call-graph=fp", "--no-buildid-cache",
		"--delay=-1", control,	pid,	   "--output",	      path,
		NULL
	};
	posix_spawnattr_t attributes;
	int code;

	snprintf(control, sizeof(control), "--control=fd:%d,%d", commands, answers);
	snprintf(pid, sizeof(pid), "--pid=%d", getpid());
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(perf->profile.file));
	fcntl(fileno(perf->profile.file), F_SETFD, 0);
	fcntl(commands, F_SETFD, 0);
	fcntl(answers, F_SETFD, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	code = posix_spawnp(&perf->pid, "perf", NULL, &attributes, (char **)argv, environ);
	posix_spawnattr_destroy(&attributes);
	return code;
}

int pmb_perf_start(struct pmb_perf *perf, const char *path, struct pmb_error *error)
{
	int down[2] = { -1, -1 }, up[2] = { -1, -1 };
	int code;

	if (pmb_draft_open(&perf->profile, path, &pmb_profile_rules, error))
		return -1;
	code = pipe2(down, O_CLOEXEC) || pipe2(up, O_CLOEXEC) ? errno : spawn(perf, down[0], up[1]);
	perf->commands = down[1];
	perf->answers = up[0];
	close(down[0]);
	close(up[1]);
	if (!code && command(perf, "disable\n"))
		return 0;
	if (code)
		perf->pid = 0;
	pmb_perf_stop(perf, error);
	pmb_error_set(
		error, code,
		code ? "install perf 5.11 or later (linux-perf on Debian), or leave --perf out"
		     : "run as root, or lower /proc/sys/kernel/perf_event_paranoid; 'perf record "
		       "-g true' shows the cause",
		"perf did not start");
	return -1;
}

int pmb_perf_stop(struct pmb_perf *perf, struct pmb_error *error)
{
	bool stopped = perf->pid && command(perf, "stop\n");
	int status = 0;

	if (perf->pid)
		waitpid(perf->pid, &status, 0);
	close(perf->commands);
	close(perf->answers);
	if (stopped && !status)
		return pmb_draft_keep(&perf->profile, error);
	pmb_draft_drop(&perf->profile);
	return pmb_fail(error, "check the space for its file",
			"perf failed, so there is no profile");
}
