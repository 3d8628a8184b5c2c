/* Prepares the directory, records the workload, and sees that the recording has every write. */
#include "tearing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LOG "strace"
#define BY_HAND                                                                                    \
	"run it by hand in an empty directory, as the same user; give any other file by its "      \
	"absolute path"
#define DISPOSE "; if the file is of no use after a restart, have the workload delete it at its end"

struct capture {
	struct pmb_tearing *t;
	struct pmb_listener listener;
	struct pmb_recording recording;
};

static int make(struct pmb_tearing *t, const char *name, mode_t mode)
{
	const struct pmb_user *user = &t->request->app->user;
	const struct pmb_edit edit = { PMB_EDIT_MAKE, name, .mode = mode, .uid = user->uid,
				       .gid = user->gid };
	const int code = pmb_tree_edit(t->benches->place.directory, &edit);

	return code ? pmb_fail_errno(t->error, code, "cannot write in %s", t->benches->place.path)
		    : 0;
}

static int run_one(struct pmb_tearing *t, const char *const *words, const char *subject,
		   ino_t *output_inode)
{
	if (pmb_tearing_invoke(t, 1, words, t->request->runtime_ns, output_inode))
		return -1;
	if (!*pmb_invocation_fault(&t->benches->run).text)
		return 0;
	return pmb_tearing_fail(
		t, subject,
		t->benches->run.timed_out ? "make it end by itself, or raise --runtime" : BY_HAND);
}

static int run_workload(void *context, const char *const *words, struct pmb_error *error)
{
	struct capture *capture = context;

	(void)error;
	return run_one(capture->t, words, "the workload", &capture->listener.output_inode);
}

static int hear(void *context, const struct pmb_edit *edit, struct pmb_error *error)
{
	struct pmb_tearing *t = ((struct capture *)context)->t;

	return pmb_tearing_check_signal(t, error) ? -1 : pmb_history_add(&t->history, edit, error);
}

static int record(struct capture *capture)
{
	struct pmb_tearing *t = capture->t;
	const struct pmb_app *app = t->request->app;
	const struct pmb_workplace *place = &t->benches->place;
	int status, fd;

	if (make(t, LOG, S_IFREG | S_IRUSR | S_IWUSR))
		return -1;
	fd = pmb_tree_open(place->directory, LOG, O_RDONLY);
	capture->listener = (struct pmb_listener){
		fd < 0 ? NULL : fdopen(fd, "r"),
		pmb_arena_printf(&t->arena, "%s/" LOG, place->path),
		app->user.uid,
		app->user.gid,
		capture,
		run_workload,
		.hear = hear,
		.mapped.arena = &t->arena,
	};
	if (!capture->listener.log)
		return pmb_fail_errno(t->error, errno, "cannot read %s",
				      capture->listener.log_path);
	capture->recording =
		(struct pmb_recording){ t->benches->run.directory, .command = app->tear.workload,
					.signal = t->request->signal };
	status = pmb_record_edits(&capture->recording, &capture->listener, t->error);
	fclose(capture->listener.log);
	unlinkat(place->directory, LOG, 0);
	pmb_recording_free(&capture->recording);
	return status;
}

static bool lacks(const struct capture *capture, enum pmb_trace_gap gap)
{
	return capture->recording.gaps & 1U << gap;
}

/* The final state cannot show these. */
static int check_gaps(const struct capture *capture)
{
	const struct pmb_listener *listener = &capture->listener;
	struct pmb_error *error = capture->t->error;

	if (lacks(capture, PMB_LACKS_LINKED))
		return pmb_fail(
			error, "keep all of the application's data within the directory",
			"the workload wrote through a link that leads out of its directory, "
			"so no check was run");
	if (lacks(capture, PMB_LACKS_SIZES))
		return pmb_fail(
			error,
			"have the workload create its temporary files in the directory, with names",
			"the workload moved a file in from elsewhere, or named one that it had "
			"opened with O_TMPFILE, and its writes were not seen");
	if (listener->synced_outside)
		return pmb_fail(error,
				"have it keep all its data in the working directory, which is also "
				"$PMBENCH_DIRECTORY",
				"the workload syncs %s, which is outside its directory and cannot "
				"be torn, so no check was run",
				listener->synced_outside);
	if (listener->too_large)
		return pmb_fail(error, "move that write into --prepare",
				"one write of the workload's was over the limit of %s",
				pmb_format_bytes(PMB_MOST_WRITE_BYTES).text);
	if (lacks(capture, PMB_LACKS_LINES))
		return pmb_fail(
			error,
			"choose a --directory with room for six times what the workload reads and "
			"writes; if it changes its user, give that --user to pmbench",
			"a part of what strace printed is missing or could not be read");
	if (listener->flushes && listener->mapped.count)
		return pmb_fail(
			error, "set the application to write with system calls such as pwrite",
			"the workload maps %s for writing and flushes its mappings, and such "
			"writes are not seen",
			*listener->mapped.texts);
	return 0;
}

static int replay(struct pmb_tearing *t)
{
	struct pmb_history *history = &t->history;
	struct pmb_write write;
	bool printed = false;

	if (pmb_history_rewind(history, t->error))
		return -1;
	while (history->done < history->count) {
		if (pmb_tearing_check_signal(t, t->error) || pmb_history_read(history, t->error))
			return -1;
		if (pmb_history_write(history, &write)) {
			pmb_sample_plan_add(&t->plan, &history->edit, &write, history->done);
			t->prints_late = !printed && history->printed_bytes && history->writes > 1;
		}
		printed |= !strcmp(history->path, PMB_PRINTED);
		if (pmb_history_apply(history, t->error))
			return -1;
	}
	pmb_sample_plan_finish(&t->plan);
	t->tear->writes = history->writes;
	t->tear->classes = t->plan.class_keys.count;
	return t->arena.failed ? pmb_fail_memory(t->error) : 0;
}

static int fail_unseen(const struct capture *capture, const char *file)
{
	const struct pmb_text_set *mapped = &capture->listener.mapped;
	const char *remedy =
		"set the application to write with system calls such as pwrite" DISPOSE;
	const char *cause;

	if (pmb_text_set_find(mapped, file) < mapped->count) {
		cause = "it maps that file";
	} else if (lacks(capture, PMB_LACKS_RING)) {
		cause = "it uses io_uring";
	} else if (lacks(capture, PMB_LACKS_AIO)) {
		cause = "it uses Linux AIO";
	} else {
		cause = "that happens if threads write to one place or append at the same moment, "
			"if a file is mapped and then renamed, or if it is reached by a link that "
			"changes";
		remedy = "run it with one thread that writes, and without mappings or such "
			 "links" DISPOSE;
	}
	return pmb_fail(capture->t->error, remedy,
			"the recorded writes do not give %s as the workload left it; %s",
			*file ? file : "the directory", cause);
}

static int compare_ends(const struct capture *capture)
{
	struct pmb_tearing *t = capture->t;
	const int now = openat(t->history.directory, PMB_NOW(&t->history).name,
			       O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char where[PATH_MAX];
	const int code =
		pmb_tree_compare((struct pmb_tree_spot){ t->benches->place.directory, PMB_FILES },
				 (struct pmb_tree_spot){ now, PMB_FILES }, where);

	close(now);
	if (code == PMB_TREES_DIFFER)
		return fail_unseen(capture, where);
	return code ? pmb_fail_errno(t->error, code, "cannot read %s", where) : 0;
}

int pmb_tearing_capture(struct pmb_tearing *t, int private)
{
	const struct pmb_app *app = t->request->app;
	struct capture capture = { t };

	if (make(t, PMB_FILES, S_IFDIR | S_IRWXU) ||
	    make(t, PMB_PRINTED, S_IFREG | S_IRUSR | S_IWUSR) ||
	    (app->tear.prepare && run_one(t, app->tear.prepare, "the preparation", NULL)) ||
	    pmb_history_open(&t->history, private, t->benches->spot, &t->arena, t->error) ||
	    record(&capture) || check_gaps(&capture) || replay(t) || compare_ends(&capture))
		return -1;
	for (size_t i = 0; i < capture.listener.mapped.count && i < PMB_MOST_TEAR_FILES; i++)
		PMB_PUSH(t->kept, t->tear->mapped, t->tear->mapped_count,
			 ((struct pmb_tear_file){
				 pmb_arena_copy(t->kept, capture.listener.mapped.texts[i]) }));
	if (!t->plan.pick_count)
		return pmb_fail(t->error,
				"have it keep its data in the working directory, which is also "
				"$PMBENCH_DIRECTORY",
				"the workload wrote nothing new to any file in its directory");
	return 0;
}
