/* One repeat of a command: a fresh directory, its preparation, the timed command, and the tidying.
 */
#include "app.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define LOOK_EVERY_MS 100
#define CHECK_TIMEOUT_NS (60 * PMB_SECOND_NS)

/* One command of a repeat. */
struct run {
	struct pmb_invocation command;
	const struct pmb_app *app;
	const struct pmb_pool *pool; /* or NULL */
	int watch;		     /* on the directory, until something has touched it; or -1 */
	bool touched;
};

/* Merely listing a directory, as an interpreter does at its start, is no use of it. */
static void read_watch(struct run *run)
{
	_Alignas(struct inotify_event) char events[4096];
	ssize_t bytes;

	while (run->watch >= 0 && (bytes = read(run->watch, events, sizeof(events))) > 0) {
		for (const char *at = events; at < events + bytes;) {
			const struct inotify_event *event = (const void *)at;

			run->touched |= event->mask != (IN_OPEN | IN_ISDIR);
			at += sizeof(*event) + event->len;
		}
		if (run->touched) {
			close(run->watch);
			run->watch = -1;
		}
	}
}

static int run_to_end(struct run *run, struct pmb_error *error)
{
	if (pmb_invocation_start(&run->command, error))
		return -1;
	while (pmb_invocation_follow(&run->command, run->pool && pmb_pool_stopping(run->pool),
				     run->watch, LOOK_EVERY_MS))
		read_watch(run);
	return pmb_invocation_finish(&run->command, error);
}

static void fail(struct pmb_app_repeat *repeat, struct run *run, const char *subject,
		 const char *fault, const char *remedy)
{
	const char *tail = pmb_printed_tail(&run->command.printed);

	snprintf(repeat->failure, sizeof(repeat->failure), "%s %s; %s%s", subject, fault,
		 *tail ? "its output ends with: " : "it printed nothing", tail);
	repeat->remedy = remedy;
}

static bool has_failed(struct pmb_app_repeat *repeat, struct run *run, const char *subject)
{
	const char *remedy = "run it by hand in an empty directory, as the same user; give it any "
			     "other file by its absolute path";

	if (run->command.timed_out)
		remedy = "raise --runtime, which limits each command's time";
	if (*pmb_invocation_fault(&run->command).text)
		fail(repeat, run, subject, pmb_invocation_fault(&run->command).text, remedy);
	return *repeat->failure;
}

static void find_figure(struct pmb_app_repeat *repeat, struct run *run)
{
	struct pmb_text number;

	if (!run->app->figure) {
		repeat->figure =
			(double)(run->command.ending.end_ns - run->command.ending.start_ns) / 1e9;
		return;
	}
	number = pmb_figure_find(&run->command.printed, run->app->figure);
	repeat->figure = pmb_figure_read(number.text);
	if (!*number.text)
		fail(repeat, run, "the command", "printed no line that --figure matches",
		     "mend the cause that its output shows, or make the pattern match its line");
	else if (repeat->figure <= 0)
		fail(repeat, run, "the command",
		     pmb_format_text(
			     "gave the figure '%.30s', which is not clearly a number above 0",
			     number.text)
			     .text,
		     "have it print a plain number such as 1234.5, or put what stands on both "
		     "sides of the number into the pattern");
}

/* The sectors of the block device under a directory. They stay 0 where the kernel counts none. */
static void count_device(int directory, uint64_t bytes[PMB_DIRECTIONS])
{
	struct stat status = { 0 };
	char text[512] = "", *at = text;
	int fd;

	fstat(directory, &status);
	fd = open(pmb_format_text("/sys/dev/block/%u:%u/stat", major(status.st_dev),
				  minor(status.st_dev))
			  .text,
		  O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	(void)!read(fd, text, sizeof(text) - 1);
	close(fd);
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		uint64_t fields[4];

		for (size_t i = 0; i < PMB_COUNT(fields); i++)
			fields[i] = strtoull(at, &at, 10);
		bytes[d] = fields[2] * 512;
	}
}

static int watch_tree(struct run *run, struct pmb_error *error)
{
	FTS *tree = fts_open((char *[]){ (char *)run->command.directory, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	bool failed;

	run->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	failed = !tree || run->watch < 0;
	for (const FTSENT *entry; !failed && (entry = fts_read(tree));)
		failed = entry->fts_info == FTS_D &&
			 inotify_add_watch(run->watch, entry->fts_path,
					   IN_OPEN | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR |
						   IN_DONT_FOLLOW) < 0;
	if (failed) {
		pmb_error_set(error, errno, NULL, "cannot watch %s", run->command.directory);
		pmb_error_remedy(error, "raise the limits in /proc/sys/fs/inotify");
	}
	if (tree)
		fts_close(tree);
	return failed ? -1 : 0;
}

/* The window is the command's, and not that of the thread which waits for it. */
static void set_window(struct pmb_window *window, const struct pmb_ending *ending)
{
	window->start_ns = ending->start_ns;
	window->end_ns = ending->end_ns;
	window->usage = pmb_usage_of(&ending->usage, ending->end_ns - ending->start_ns);
}

static int measure(struct pmb_thread *thread, struct run *run, int directory)
{
	struct pmb_app_repeat *repeat = thread->state;
	uint64_t before[PMB_DIRECTIONS] = { 0 };
	int status = watch_tree(run, &thread->io.error);

	count_device(directory, before);
	if (!status) {
		pmb_window_open(thread);
		status = run_to_end(run, &thread->io.error);
		pmb_window_close(thread);
	}
	read_watch(run);
	if (run->watch >= 0)
		close(run->watch);
	if (status || pmb_pool_stopping(thread->pool))
		return status;
	count_device(directory, repeat->device_bytes);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		repeat->device_bytes[d] -= before[d];
	set_window(&thread->window, &run->command.ending);
	thread->window.finished = true;
	repeat->touched = run->touched;
	if (!has_failed(repeat, run, "the command"))
		find_figure(repeat, run);
	return 0;
}

static int prepare_and_measure(struct pmb_thread *thread, const struct pmb_workplace *place,
			       struct run *run)
{
	const struct pmb_app_limits *limits = thread->task->state;
	const struct pmb_app *app = run->app;

	run->command = (struct pmb_invocation){ &app->user, app->prepare, place->path,
						limits->timeout_ns };
	if (app->prepare && run_to_end(run, &thread->io.error))
		return -1;
	if (pmb_pool_stopping(thread->pool))
		return 0;
	/* Only a repeat with a window gets into the result. */
	if (has_failed(thread->state, run, "the preparation")) {
		pmb_window_open(thread);
		thread->window.finished = true;
		return 0;
	}
	if (syncfs(place->directory))
		return pmb_fail_errno(&thread->io.error, errno, "cannot sync %s", place->path);
	run->command.words = app->words;
	return measure(thread, run, place->directory);
}

int pmb_app_work(struct pmb_thread *thread)
{
	const struct pmb_user *user = &thread->task->job->app->user;
	struct pmb_error *error = &thread->io.error, second;
	struct run run = { .app = thread->task->job->app, .pool = thread->pool, .watch = -1 };
	struct pmb_workplace place;
	int status;

	thread->state = calloc(1, sizeof(struct pmb_app_repeat));
	if (!thread->state)
		return pmb_fail_memory(error);
	status = pmb_workplace_make(&place, thread->io.files->path, "work", user->uid, user->gid,
				    error);
	if (!status)
		status = prepare_and_measure(thread, &place, &run);
	free(run.command.printed.text);
	return status | pmb_workplace_delete(&place, status ? &second : error);
}

/* A command that changes nothing. If it fails, its output is the error's message. */
static int try(const struct pmb_app *app, const char *const *words, const char *directory,
	       const char *remedy, struct pmb_error *error)
{
	struct run run = { { &app->user, words, directory, CHECK_TIMEOUT_NS }, .watch = -1 };
	int status = run_to_end(&run, error);

	if (!status && *pmb_invocation_fault(&run.command).text)
		status = pmb_fail(error, remedy, "%s", pmb_printed_tail(&run.command.printed));
	free(run.command.printed.text);
	return status;
}

int pmb_app_check_directory(const struct pmb_app *app, const char *path, struct pmb_error *error)
{
	char whole[PATH_MAX];

	/* One that is missing is refused as for any job. */
	if (app->user.uid == geteuid() || !realpath(path, whole))
		return 0;
	return try(app, (const char *const[]){ "/bin/sh", "-c", ":", NULL }, whole,
		   "choose a --directory that this user can enter, or another --user", error);
}

int pmb_app_check(const struct pmb_app *app, struct pmb_error *error)
{
	if (app->figure && pmb_figure_check(app->figure, error))
		return -1;
	if (app->needs &&
	    try(app, app->needs, "/",
		"install it, or put it on the PATH, in a place that this user can read", error))
		return pmb_fail_in(error, "--app=%s, as %s", app->name, app->user.name);
	if (app->tear.check &&
	    try(app, (const char *const[]){ "strace", "-o/dev/null", "/bin/sh", "-c", ":", NULL },
		"/",
		"install the strace package, and in a container allow ptrace; 'pmbench run' can "
		"also go without the test, with --no-tear",
		error))
		return pmb_fail_in(error, "the test of torn writes needs strace");
	return 0;
}
