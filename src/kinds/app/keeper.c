/*
 * Runs a command under a keeper: a process of its own, to which the kernel hands every orphan of
 * that command. It ends them all once the command has ended, or pmbench has, even by SIGKILL.
 */
#include "app.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* From SIGTERM to SIGKILL. A server that is killed outright leaves its shared memory behind. */
#define GRACE_NS (3 * PMB_SECOND_NS)
#define LOOK_EVERY_MS 50
/* The kernel's default, which pmbench's own threads have changed. */
#define USUAL_SLACK_NS 50000
#define CANNOT_RUN 127

struct start {
	const struct pmb_invocation *run;
	int output, leash;
};

/* pmbench may hold devices open that the command's user has no right to. */
static int hide_descriptors(void)
{
	DIR *entries = opendir("/proc/self/fd");

	if (!entries)
		return -1;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO)
			fcntl(fd, F_SETFD, FD_CLOEXEC);
	}
	return closedir(entries);
}

static int become(const struct pmb_user *user)
{
	if (user->uid == geteuid())
		return 0;
	return setgroups(user->group_count, user->groups) || setgid(user->gid) ||
	       setuid(user->uid) || setenv("HOME", user->home, 1) ||
	       setenv("USER", user->name, 1) || setenv("LOGNAME", user->name, 1);
}

/* It returns only after a failure, with what it could not use. */
static const char *execute(const struct start *start)
{
	const struct pmb_invocation *run = start->run;
	sigset_t none;

	if (dup2(start->output, STDOUT_FILENO) < 0 || dup2(start->output, STDERR_FILENO) < 0 ||
	    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 || hide_descriptors())
		return "/dev/null";
	if (become(run->user))
		return "its identity";
	if (chdir(run->directory) || setenv("PWD", run->directory, 1) ||
	    setenv("PMBENCH_DIRECTORY", run->directory, 1) ||
	    (run->variable && putenv((char *)run->variable)))
		return run->directory;
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	execvp(*run->words, (char *const *)run->words);
	return *run->words;
}

static pid_t parent_of(const char *process)
{
	const int fd = open(pmb_format_text("/proc/%.20s/stat", process).text, O_RDONLY);
	char text[256] = "";
	const char *name_end;

	if (fd < 0)
		return 0;
	(void)!read(fd, text, sizeof(text) - 1);
	close(fd);
	name_end = strrchr(text, ')');
	return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* A child keeps its number until it is reaped, so no signal can reach a stranger. */
static void signal_children(int number)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		return;
	for (const struct dirent *entry; (entry = readdir(processes));) {
		const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && parent_of(entry->d_name) == getpid())
			kill(pid, number);
	}
	closedir(processes);
}

/* Until a child has ended, the @leash is let go, or the time is up. False for the leash. */
static bool await(int endings, int leash, int timeout_ms)
{
	struct pollfd watched[] = { { endings, POLLIN }, { leash, POLLIN } };
	struct signalfd_siginfo unused;

	poll(watched, PMB_COUNT(watched), timeout_ms);
	(void)!read(endings, &unused, sizeof(unused));
	return !watched[1].revents;
}

/* False once there is no child left. */
static bool reap(pid_t command, struct pmb_ending *ending)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == command) {
			ending->status = status;
			ending->end_ns = pmb_clock_monotonic_ns();
		}
	}
	return !pid;
}

static void keep(const struct start *start)
{
	struct pmb_ending ending = { 0 };
	uint64_t stop_ns;
	sigset_t signals;
	pid_t command;
	int endings;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	endings = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	/* So that what kills pmbench, by its name or by its group, spares this. */
	if (endings < 0 || prctl(PR_SET_NAME, "pmb-keeper") || setsid() < 0 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1))
		return;
	ending.start_ns = pmb_clock_monotonic_ns();
	command = fork();
	if (command < 0)
		return;
	if (!command) {
		const char *step = execute(start);

		dprintf(start->output, "the user %s cannot use %s: %s\n", start->run->user->name,
			step, strerror(errno));
		_exit(CANNOT_RUN);
	}
	while (reap(command, &ending) && !ending.end_ns && await(endings, start->leash, -1))
		continue;
	stop_ns = pmb_clock_monotonic_ns();
	while (reap(command, &ending)) {
		signal_children(pmb_clock_monotonic_ns() - stop_ns < GRACE_NS ? SIGTERM : SIGKILL);
		await(endings, -1, LOOK_EVERY_MS);
	}
	getrusage(RUSAGE_CHILDREN, &ending.usage);
	(void)!write(start->leash, &ending, sizeof(ending));
}

int pmb_invocation_start(struct pmb_invocation *run, struct pmb_error *error)
{
	int output[2] = { -1, -1 }, leash[2] = { -1, -1 }, code;

	if (pmb_printed_start(&run->printed, error))
		return -1;
	run->start_ns = pmb_clock_monotonic_ns();
	run->timed_out = false;
	run->keeper = -1;
	if (!pipe2(output, O_CLOEXEC) && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, leash))
		run->keeper = fork();
	code = errno;
	if (!run->keeper) {
		close(output[0]);
		close(leash[0]);
		keep(&(struct start){ run, output[1], leash[1] });
		_exit(0);
	}
	close(output[1]);
	close(leash[1]);
	run->output = output[0];
	run->leash = leash[0];
	if (run->keeper > 0)
		return 0;
	close(output[0]);
	close(leash[0]);
	return pmb_fail_errno(error, code, "cannot start a process");
}

bool pmb_invocation_follow(struct pmb_invocation *run, bool stop, int also, int wait_ms)
{
	struct pollfd watched[] = { { run->output, POLLIN },
				    { run->leash, POLLIN },
				    { also, POLLIN } };

	run->timed_out = pmb_clock_monotonic_ns() - run->start_ns > run->timeout_ns;
	if (stop || run->timed_out)
		shutdown(run->leash, SHUT_WR);
	poll(watched, PMB_COUNT(watched), wait_ms);
	if (watched[0].revents)
		return pmb_printed_read(&run->printed, run->output) != 0;
	return !watched[1].revents;
}

int pmb_invocation_finish(struct pmb_invocation *run, struct pmb_error *error)
{
	const ssize_t bytes =
		TEMP_FAILURE_RETRY(read(run->leash, &run->ending, sizeof(run->ending)));

	close(run->leash);
	close(run->output);
	TEMP_FAILURE_RETRY(waitpid(run->keeper, NULL, 0));
	if (bytes != sizeof(run->ending))
		return pmb_fail(
			error, "see that nothing of the command still runs, and try again",
			"the process that watches the command was killed, or could not start");
	run->timed_out &= run->ending.end_ns - run->start_ns > run->timeout_ns;
	return 0;
}

struct pmb_text pmb_invocation_fault(const struct pmb_invocation *run)
{
	const int status = run->ending.status;

	if (run->timed_out)
		return pmb_format_text("did not end within %s",
				       pmb_format_ns((double)run->timeout_ns).text);
	if (WIFSIGNALED(status))
		return pmb_format_text("was ended by signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status))
		return pmb_format_text("exited with status %d", WEXITSTATUS(status));
	return (struct pmb_text){ "" };
}
