/* Finds a job's traces, and reads them. */
#include "replay.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/*
 * A job file's traces are looked for beside it, and then in the working directory, as fio does. If
 * it is a link, they are first looked for where that leads, which is where a recording puts them.
 */
static const char *locate(const struct pmb_job *job, const char *name, struct pmb_arena *arena)
{
	const char *origin = pmb_job_setting(job, "read_iolog")->origin;
	const char *line = strrchr(origin, ':');
	const char *file = pmb_arena_printf(arena, "%.*s", line ? (int)(line - origin) : 0, origin);
	const char *const files[] = { pmb_link_follow(file, arena), file };

	for (size_t i = 0; *name != '/' && i < PMB_COUNT(files); i++) {
		const char *beside = pmb_arena_printf(
			arena, "%.*s%s", (int)(basename(files[i]) - files[i]), files[i], name);

		if (!access(beside, F_OK))
			return beside;
	}
	return name;
}

/* Opening a FIFO would wait for a writer. It is no error if an @optional file is absent. */
static int open_trace(const char *path, bool optional, FILE **in, struct pmb_error *error)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 && optional && errno == ENOENT)
		return 0;
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot open the trace %s", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return pmb_fail(error, "save the trace in a file, and name that",
				"a trace must be an ordinary file, and %s is none", path);
	}
	*in = fdopen(fd, "r");
	if (!*in)
		close(fd);
	return *in ? 0 : pmb_fail_memory(error);
}

static int add_lane(struct pmb_trace *trace, const char *path, bool paced,
		    struct pmb_catalog *catalog, struct pmb_error *error)
{
	const char *extra_path = pmb_arena_printf(&trace->arena, "%s" PMB_IOLOG_EXTRA, path);
	FILE *text = NULL, *extra = NULL;
	int status;

	if (!pmb_catalog_original(catalog, path, error) ||
	    !pmb_catalog_original(catalog, extra_path, error))
		return -1;
	if (open_trace(path, false, &text, error))
		return -1;
	status = open_trace(extra_path, true, &extra, error);
	if (!status && pmb_trace_add(trace, text, extra, paced, error))
		status = pmb_fail_in(error, "%s", path);
	fclose(text);
	if (extra)
		fclose(extra);
	return status;
}

static void release(struct pmb_memo *memo)
{
	pmb_trace_free(&((struct pmb_recording *)memo)->trace);
}

static int read_recording(struct pmb_recording *recording, const struct pmb_job *job,
			  struct pmb_catalog *catalog, struct pmb_arena *arena,
			  struct pmb_error *error)
{
	struct pmb_trace *trace = &recording->trace;

	for (size_t i = 0; i < job->read_iolog.count; i++)
		if (add_lane(trace, locate(job, job->read_iolog.items[i], arena),
			     !job->replay_no_stall, catalog, error))
			return -1;
	if (pmb_trace_finish(trace, error))
		return -1;
	if (trace->gaps)
		recording->gaps_note = pmb_arena_printf(
			&trace->arena, "the recording has a gap, so no mode is recommended: %s",
			pmb_trace_gaps_explain(trace->gaps, &trace->arena).cause);
	return 0;
}

struct pmb_recording *pmb_recording_find(const struct pmb_job *job, struct pmb_catalog *catalog,
					 struct pmb_arena *arena, struct pmb_error *error)
{
	const struct pmb_setting *setting = pmb_job_setting(job, "read_iolog");
	const char *key = pmb_arena_printf(arena, "%d %s %s", job->replay_no_stall, setting->origin,
					   setting->value);
	struct pmb_recording *recording;

	for (struct pmb_memo *memo = catalog->memos; memo; memo = memo->next)
		if (memo->release == release && pmb_text_same(memo->key, key))
			return (struct pmb_recording *)memo;
	recording = pmb_arena_array(&catalog->arena, 1, sizeof(*recording));
	if (!recording) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	recording->memo = (struct pmb_memo){ NULL, release, catalog->memos };
	catalog->memos = &recording->memo;
	if (read_recording(recording, job, catalog, arena, error))
		return NULL;
	recording->memo.key = pmb_arena_copy(&catalog->arena, key);
	return recording;
}
