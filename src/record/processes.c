/* The threads that are being traced, and their descriptors. */
#include "recorder.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel's usual limit, fs.nr_open. */
#define MOST_DESCRIPTORS (1L << 20)

void *pmb_recorder_widen(struct pmb_recorder *r, void *items, size_t *room, size_t index,
			 size_t item_bytes)
{
	void *wider;

	if (index < *room)
		return items;
	wider = pmb_arena_array(&r->arena, 2 * (index + 1), item_bytes);
	if (wider && items)
		memcpy(wider, items, *room * item_bytes);
	*room = wider ? 2 * (index + 1) : 0;
	return wider;
}

struct pmb_tracee *pmb_tracee_find(struct pmb_recorder *r, long id)
{
	size_t count = r->ids.count;
	const size_t index = pmb_text_set_index(&r->ids, pmb_format_text("%ld", id).text);

	if (index == count && !r->arena.failed)
		PMB_PUSH(&r->arena, r->tracees, count,
			 pmb_arena_array(&r->arena, 1, sizeof(**r->tracees)));
	return r->arena.failed ? NULL : r->tracees[index];
}

void pmb_tracee_inherit(struct pmb_recorder *r, struct pmb_tracee *child,
			const struct pmb_process *parent, const char *flags)
{
	if (parent && strstr(flags, "CLONE_FILES")) {
		child->process = (struct pmb_process *)parent;
		return;
	}
	child->process = pmb_arena_array(&r->arena, 1, sizeof(*child->process));
	if (child->process && parent) {
		*child->process = *parent;
		child->process->openings = pmb_arena_duplicate(&r->arena, parent->openings,
							       parent->room * sizeof(void *));
	}
}

struct pmb_opening **pmb_process_slot(struct pmb_recorder *r, struct pmb_process *process, long fd)
{
	if (fd < 0 || fd >= MOST_DESCRIPTORS)
		return NULL;
	process->openings =
		pmb_recorder_widen(r, process->openings, &process->room, fd, sizeof(void *));
	return process->openings ? &process->openings[fd] : NULL;
}

void pmb_opening_publish(struct pmb_opening *opening)
{
	opening->file->latest = opening;
	opening->file->flags_seen |= 1U << pmb_opening_flags(opening);
}

static struct pmb_opening *new_opening(struct pmb_recorder *r, struct pmb_recorded_file *file)
{
	return pmb_arena_duplicate(&r->arena, &(struct pmb_opening){ file },
				   sizeof(struct pmb_opening));
}

/* A descriptor that came from elsewhere, as over a socket, is taken for the file's last opening. */
static struct pmb_opening *guess_opening(struct pmb_recorder *r, struct pmb_recorded_file *file)
{
	if (!file->latest)
		file->latest = new_opening(r, file);
	if (file->latest)
		file->flags_guessed |= 1U << pmb_opening_flags(file->latest);
	return file->latest;
}

/* Then the path that strace printed can be older or newer than what is known of the names. */
static bool overlaps_rename(const struct pmb_recorder *r, const struct pmb_call *call)
{
	for (size_t i = 0; i < r->ids.count; i++) {
		const char *other = r->tracees[i]->unfinished;

		if (other && !strncmp(other, "rename", strlen("rename")))
			return true;
	}
	return call->start_us <= r->renamed_us;
}

/* Closing is not traced, so a number may have passed to another file unseen. */
static bool still_holds(const struct pmb_recorder *r, const struct pmb_call *call,
			const struct pmb_opening *opening, const struct pmb_recorded_file *named,
			bool deleted)
{
	const bool name_was_taken = deleted && !named->removed;

	return opening && (opening->file == named || name_was_taken || overlaps_rename(r, call));
}

struct pmb_opening *pmb_opening_find(struct pmb_recorder *r, const struct pmb_call *call,
				     char *text, bool fresh)
{
	struct pmb_process *process = call->tracee->process;
	struct pmb_opening **slot = pmb_process_slot(r, process, strtol(text, NULL, 10));
	const bool deleted = strstr(text, "(deleted)");
	const char *path = pmb_call_path(text);
	struct pmb_recorded_file *file = pmb_files_find(r, pmb_view_path(r, process, path));

	r->path = deleted ? NULL : path;
	if (!file && !fresh && !r->listener && pmb_files_is_beyond_exit(r, path))
		pmb_recorder_lack(r, PMB_LACKS_LINKED);
	if (!slot)
		return NULL;
	if (!file)
		*slot = NULL;
	else if (fresh)
		*slot = new_opening(r, file);
	else if (!still_holds(r, call, *slot, file, deleted))
		*slot = guess_opening(r, file);
	return *slot;
}

static const char *read_link(const char *link, struct pmb_arena *arena)
{
	char target[PATH_MAX];
	ssize_t bytes = readlink(link, target, sizeof(target));

	return bytes < 0 ? "" : pmb_arena_printf(arena, "%.*s", (int)bytes, target);
}

static struct pmb_opening *opening_with(struct pmb_recorder *r, struct pmb_recorded_file *file,
					uint64_t position, long flags)
{
	struct pmb_opening *opening = new_opening(r, file);

	if (!opening)
		return NULL;
	*opening = (struct pmb_opening){ file, position, flags & O_APPEND, flags & O_DIRECT };
	if (flags & O_DSYNC)
		opening->sync = (flags & O_SYNC) == O_SYNC ? PMB_OPEN_SYNC : PMB_OPEN_DSYNC;
	pmb_opening_publish(opening);
	return opening;
}

static void read_opening(struct pmb_recorder *r, struct pmb_process *process, pid_t pid,
			 const char *link)
{
	const char *path = read_link(link, &r->arena);
	struct pmb_recorded_file *file = pmb_files_find(r, pmb_view_path(r, process, path));
	struct pmb_opening **slot =
		file ? pmb_process_slot(r, process, strtol(basename(link), NULL, 10)) : NULL;
	FILE *info =
		slot ? fopen(pmb_format_text("/proc/%d/fdinfo/%s", pid, basename(link)).text, "re")
		     : NULL;
	char position[64] = "", flags[64] = "";

	/* A ring that the kernel polls needs no system call. */
	if (!strcmp(path, "anon_inode:[io_uring]"))
		pmb_recorder_lack(r, PMB_LACKS_RING);
	if (!info)
		return;
	if (fscanf(info, "pos: %63s flags: %63s", position, flags) == 2)
		*slot = opening_with(r, file, strtoull(position, NULL, 10), strtol(flags, NULL, 8));
	fclose(info);
}

static bool has_mapping(struct pmb_recorder *r, const struct pmb_process *process, pid_t pid)
{
	FILE *maps = fopen(pmb_format_text("/proc/%d/maps", pid).text, "re");
	char line[PATH_MAX + 128];
	bool found = false;

	while (maps && !found && fgets(line, sizeof(line), maps)) {
		line[strcspn(line, "\n")] = '\0';
		found = pmb_files_slot(r, pmb_view_path(r, process, strchr(line, '/')));
	}
	if (maps)
		fclose(maps);
	return found;
}

struct pmb_process *pmb_process_read(struct pmb_recorder *r, pid_t pid)
{
	struct pmb_process *process = pmb_arena_array(&r->arena, 1, sizeof(*process));
	glob_t links = { 0 }, threads = { 0 };

	if (!process)
		return NULL;
	process->root = pmb_view_root(r, pid);
	process->cwd = read_link(pmb_format_text("/proc/%d/cwd", pid).text, &r->arena);
	glob(pmb_format_text("/proc/%d/fd/*", pid).text, GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++)
		read_opening(r, process, pid, links.gl_pathv[i]);
	if (pid != getpid() && has_mapping(r, process, pid))
		pmb_recorder_lack(r, PMB_LACKS_MAPPING);
	glob(pmb_format_text("/proc/%d/task/*", pid).text, GLOB_NOSORT, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		struct pmb_tracee *tracee =
			pmb_tracee_find(r, strtol(basename(threads.gl_pathv[i]), NULL, 10));

		if (tracee)
			tracee->process = process;
	}
	globfree(&links);
	globfree(&threads);
	return process;
}
