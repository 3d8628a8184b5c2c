/*
 * Runs strace. It prints to a file that is read only afterwards, so nothing that happens to
 * pmbench can hold the application up. If pmbench dies, a command ends, and an application that
 * was running before is let go.
 */
#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127
#define PROBE_BYTES 4096

static void add(struct pmb_names *words, const char *word, struct pmb_arena *arena)
{
	PMB_PUSH(arena, words->items, words->count, word);
}

/* An older strace refuses an option that it does not know. */
static void add_if_known(struct pmb_names *words, const char *option, struct pmb_arena *arena)
{
	const char *const command[] = { "strace", option, "-V", NULL };
	posix_spawn_file_actions_t quiet;
	int status = -1;
	pid_t pid;

	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
	if (!posix_spawnp(&pid, *command, &quiet, NULL, (char **)command, environ))
		waitpid(pid, &status, 0);
	posix_spawn_file_actions_destroy(&quiet);
	if (!status)
		add(words, option, arena);
}

/* strace follows the children that are born later, but must be given those that are there. */
static void add_family(struct pmb_recorder *r, struct pmb_names *words)
{
	const struct pmb_family family = pmb_family_list(r->recording->pid, &r->arena);

	add(words, "-I2", &r->arena);
	add(words, pmb_arena_printf(&r->arena, "-p%d", r->recording->pid), &r->arena);
	r->first = pmb_process_read(r, r->recording->pid);
	for (size_t i = 1; i < family.count; i++) {
		add(words, pmb_arena_printf(&r->arena, "-p%d", family.members[i].pid), &r->arena);
		pmb_process_read(r, family.members[i].pid);
	}
}

/* The filter spares it a stop at every other call. It cannot be removed, so strace must stay. */
static void add_command(struct pmb_recorder *r, struct pmb_names *words)
{
	add(words, "-I3", &r->arena);
	add_if_known(words, "--seccomp-bpf", &r->arena);
	add(words, "--", &r->arena);
	for (const char *const *word = r->recording->command; *word; word++)
		add(words, *word, &r->arena);
	r->first = pmb_process_read(r, getpid());
}

static struct pmb_names make_command(struct pmb_recorder *r, const char *output)
{
	static const char *const fixed[] = {
		"strace", "-f", "-q", "-ttt", "-T", "-y", "-x", "-s0"
	};
	/*
	 * With -D the command is the caller's own child. strace cannot show what a copy between
	 * files moves, so those calls fail as on an old kernel, and programs fall back to write.
	 */
	static const char *const with_data[] = { "-D", "-s", PMB_MOST_WRITE_TEXT,
						 "-einject=?copy_file_range:error=ENOSYS",
						 "-einject=?sendfile,?splice:error=EINVAL" };
	struct pmb_names words = { 0 };

	for (size_t i = 0; i < PMB_COUNT(fixed); i++)
		add(&words, fixed[i], &r->arena);
	add_if_known(&words, "--pidns-translation", &r->arena);
	add(&words, pmb_effects_filter(r), &r->arena);
	add(&words, pmb_arena_printf(&r->arena, "-o%s", output), &r->arena);
	for (size_t i = 0; r->listener && i < PMB_COUNT(with_data); i++)
		add(&words, with_data[i], &r->arena);
	if (r->recording->pid)
		add_family(r, &words);
	else
		add_command(r, &words);
	add(&words, NULL, &r->arena);
	return words;
}

static _Noreturn void become_strace(const struct pmb_names *words)
{
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	execvp(*words->items, (char **)words->items);
	_exit(NOT_FOUND);
}

/* Starts strace, or for a command the keeper of both. SIGTERM to either ends the recording. */
static pid_t start(const struct pmb_names *words, const struct pmb_recording *recording)
{
	const pid_t parent = getpid();
	pid_t pid = fork();

	if (pid)
		return pid;
	if (recording->pid)
		signal(SIGTERM, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
		_exit(EXIT_FAILURE);
	if (recording->pid) {
		/* Ctrl-Z must not reach it, since the application would stop with it. */
		setsid();
		become_strace(words);
	}
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = fork();
	if (pid < 0)
		_exit(EXIT_FAILURE);
	if (!pid)
		become_strace(words);
	pmb_family_keep(pid, recording->signal);
}

/* strace goes on when it cannot write, and loses those lines. This returns the errno, or 0. */
static int lack_of_room(int output, off_t size)
{
	if (!fallocate(output, FALLOC_FL_KEEP_SIZE, size, PROBE_BYTES))
		return 0;
	return errno == ENOSPC || errno == EDQUOT ? errno : 0;
}

/* A child may be another user's, or have been born between the listing and the attaching. */
static void check_attached(struct pmb_recorder *r, pid_t tracer)
{
	const struct pmb_family family = pmb_family_list(r->recording->pid, &r->arena);

	for (size_t i = 0; i < family.count; i++)
		if (family.members[i].tracer != tracer)
			pmb_recorder_lack(r, PMB_LACKS_PROCESS);
}

/* Returns as lack_of_room does. A command is then left to end its work. */
static int watch(struct pmb_recorder *r, pid_t pid, int output)
{
	struct pmb_recording *recording = r->recording;
	const uint64_t start_ns = pmb_clock_monotonic_ns();
	const uint64_t limit_ns = recording->runtime_ns ? recording->runtime_ns : UINT64_MAX;
	bool ended = false;
	int full = 0;

	while (!ended) {
		off_t size;

		poll(NULL, 0, PMB_WATCH_MS);
		ended = waitpid(pid, &recording->status, WNOHANG);
		size = lseek(output, 0, SEEK_END);
		if (!full)
			full = lack_of_room(output, size);
		/* strace prints nothing until it has tried them all. */
		if (recording->pid && size && !recording->began && !ended && !recording->stopped)
			check_attached(r, pid);
		recording->began = size > 0;
		recording->traced_ns = pmb_clock_monotonic_ns() - start_ns;
		if (ended || recording->stopped)
			continue;
		if (*recording->signal || recording->traced_ns >= limit_ns ||
		    (full && recording->pid))
			recording->stopped = !kill(pid, SIGTERM);
	}
	recording->stopped |= *recording->signal;
	recording->began |= recording->stopped || full;
	return full;
}

static int trace(struct pmb_recorder *r, int output)
{
	struct pmb_recording *recording = r->recording;
	const struct pmb_names words =
		make_command(r, pmb_format_text("/proc/%d/fd/%d", getpid(), output).text);
	pid_t pid;
	int full;

	if (r->arena.failed)
		return pmb_fail_memory(r->error);
	pid = start(&words, recording);
	if (pid < 0)
		return pmb_fail_errno(r->error, errno, "cannot start strace");
	full = watch(r, pid, output);
	if (full) {
		pmb_error_set(
			r->error, full, NULL,
			"the recording is incomplete and was not saved, because the directory "
			"for strace's output (TMPDIR, or else /var/tmp) is full");
		pmb_error_remedy(r->error,
				 "set TMPDIR to a directory with 200 bytes for each call");
		return -1;
	}
	if (recording->began)
		return 0;
	if (WIFEXITED(recording->status) && WEXITSTATUS(recording->status) == NOT_FOUND)
		return pmb_fail(r->error, "install the strace package", "cannot run strace");
	return pmb_fail(r->error,
			recording->pid ? "run as root, and stop any debugger on the process; in a "
					 "container, allow ptrace"
				       : "check the command's name; in a container, allow ptrace",
			"strace could not trace it, for the reason that it gives above");
}

static int make_traces(struct pmb_recorder *r, FILE *output)
{
	const struct pmb_recording *recording = r->recording;
	const bool let_go = recording->pid && recording->stopped;
	bool ended;

	rewind(output);
	ended = pmb_calls_read(r, output);
	if (r->failed)
		return -1;
	if (r->arena.failed || recording->arena.failed)
		return pmb_fail_memory(r->error);
	/* Otherwise its status is the command's. */
	if (recording->pid && recording->status)
		ended = false;
	if (!ended && !let_go)
		return pmb_fail(
			r->error,
			"record again, with room in TMPDIR, enough memory, and no limit on "
			"the size of files (ulimit -f)",
			"the recording is incomplete and was not saved, because strace or its "
			"output ended before the application did");
	if (recording->status && !recording->stopped)
		pmb_recorder_lack(r, PMB_LACKS_SUCCESS);
	return pmb_tracks_finish(r);
}

static int survey(struct pmb_recorder *r)
{
	r->paths.arena = r->ids.arena = r->names.arena = r->exits.arena = &r->arena;
	r->sizes[PMB_READ].arena = r->sizes[PMB_WRITE].arena = &r->arena;
	return pmb_files_survey(r);
}

int pmb_record(struct pmb_recording *recording, struct pmb_error *error)
{
	struct pmb_recorder r = { recording, .error = error };
	FILE *output = pmb_temporary_file(error);

	r.failed = !output || survey(&r) || trace(&r, fileno(output)) || make_traces(&r, output);
	if (output)
		fclose(output);
	pmb_arena_adopt(&recording->arena, &r.arena);
	return r.failed ? -1 : 0;
}

static int listen_to(struct pmb_recorder *r)
{
	struct pmb_listener *listener = r->listener;
	const struct pmb_names words = make_command(r, listener->log_path);
	const mode_t mask = umask(0);

	umask(mask);
	if (r->arena.failed)
		return pmb_fail_memory(r->error);
	*r->first = (struct pmb_process){ .cwd = r->recording->directory,
					  .umask = mask,
					  .uid = listener->uid,
					  .gid = listener->gid };
	if (listener->run(listener->context, words.items, r->error))
		return -1;
	pmb_calls_read(r, listener->log);
	if (r->arena.failed && !r->failed)
		return pmb_fail_memory(r->error);
	return r->failed ? -1 : 0;
}

int pmb_record_edits(struct pmb_recording *recording, struct pmb_listener *listener,
		     struct pmb_error *error)
{
	struct pmb_recorder r = { recording, listener, .error = error };
	const bool failed = survey(&r) || listen_to(&r);

	pmb_arena_free(&r.arena);
	return failed ? -1 : 0;
}

void pmb_recording_free(struct pmb_recording *recording)
{
	for (size_t i = 0; i < recording->trace_count; i++)
		pmb_iolog_drop(recording->traces[i]);
	pmb_arena_free(&recording->arena);
}
