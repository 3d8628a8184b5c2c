/* The edits are kept in a file, so that memory does not grow with them. */
#include "tearing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define START(history) ((struct pmb_tree_spot){ (history)->directory, "start" })
#define MORE_ROOM "choose a --directory with more room"

/* The path and the data follow it. */
struct head {
	struct pmb_edit edit;
	size_t path_bytes;
};

static int fail_file(int code, const char *verb, const char *what, struct pmb_error *error)
{
	pmb_error_set(error, code, code == ENOSPC || code == EDQUOT ? MORE_ROOM : NULL,
		      "cannot %s %s", verb, what);
	return -1;
}

int pmb_state_copy(struct pmb_tree_spot from, struct pmb_tree_spot to, struct pmb_error *error)
{
	char where[PATH_MAX];
	const int code = pmb_tree_mirror(from, to, where);

	if (code == PMB_TREE_IS_SHARED)
		return pmb_fail(error, "have --prepare copy it",
				"%s is a hard link to a file outside the directory, which the "
				"workload would change",
				where + strlen(PMB_FILES "/"));
	return code ? fail_file(code, "copy", where, error) : 0;
}

int pmb_history_open(struct pmb_history *history, int directory, struct pmb_tree_spot start,
		     struct pmb_arena *arena, struct pmb_error *error)
{
	const int fd = pmb_tree_open(directory, "history", O_RDWR | O_CREAT);

	history->directory = directory;
	history->file = fd < 0 ? NULL : fdopen(fd, "w+");
	if (!history->file) {
		fail_file(errno, "create", "the recording", error);
		if (fd >= 0)
			close(fd);
		return -1;
	}
	history->data = pmb_arena_array(arena, 1, PMB_MOST_EDIT_BYTES);
	history->old = pmb_arena_array(arena, 1, PMB_MOST_EDIT_BYTES);
	return arena->failed ? pmb_fail_memory(error)
			     : pmb_state_copy(start, START(history), error);
}

void pmb_history_close(struct pmb_history *history)
{
	if (history->file)
		fclose(history->file);
}

int pmb_history_add(struct pmb_history *history, const struct pmb_edit *edit,
		    struct pmb_error *error)
{
	char path[PATH_MAX] = PMB_PRINTED, other[PATH_MAX];
	struct head head = { *edit };
	const void *data = edit->data;

	if (edit->path) {
		snprintf(path, sizeof(path), PMB_FILES "/%s", edit->path);
	} else {
		head.edit.offset = history->printed_bytes;
		history->printed_bytes += edit->bytes;
	}
	if (edit->kind >= PMB_EDIT_RENAME && edit->kind <= PMB_EDIT_LINK) {
		snprintf(other, sizeof(other), PMB_FILES "/%s", (const char *)data);
		head.edit.bytes = strlen(other) + 1;
		data = other;
	}
	head.path_bytes = strlen(path) + 1;
	fwrite(&head, sizeof(head), 1, history->file);
	fwrite(path, 1, head.path_bytes, history->file);
	if (head.edit.bytes)
		fwrite(data, 1, head.edit.bytes, history->file);
	history->count++;
	return ferror(history->file) ? fail_file(errno, "write", "the recording", error) : 0;
}

int pmb_history_rewind(struct pmb_history *history, struct pmb_error *error)
{
	history->done = history->writes = 0;
	if (fseek(history->file, 0, SEEK_SET))
		return fail_file(errno, "write", "the recording", error);
	return pmb_state_copy(START(history), PMB_NOW(history), error);
}

static bool writes_file(const struct pmb_edit *edit)
{
	return edit->kind == PMB_EDIT_WRITE && strcmp(edit->path, PMB_PRINTED) != 0;
}

int pmb_history_read(struct pmb_history *history, struct pmb_error *error)
{
	struct head head;

	if (!fread(&head, sizeof(head), 1, history->file) || head.path_bytes > PATH_MAX ||
	    head.edit.bytes > PMB_MOST_EDIT_BYTES ||
	    !fread(history->path, head.path_bytes, 1, history->file) ||
	    fread(history->data, 1, head.edit.bytes, history->file) != head.edit.bytes)
		return fail_file(EIO, "read", "the recording", error);
	history->edit = head.edit;
	history->edit.path = history->path;
	history->edit.data = history->data;
	history->writes += writes_file(&history->edit);
	return 0;
}

static int open_now(const struct pmb_history *history)
{
	return openat(history->directory, PMB_NOW(history).name,
		      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool pmb_history_write(const struct pmb_history *history, struct pmb_write *write)
{
	const struct pmb_edit *edit = &history->edit;
	char path[2 * PATH_MAX];
	ssize_t covered;
	int fd;

	if (!writes_file(edit))
		return false;
	snprintf(path, sizeof(path), "%s/%s", PMB_NOW(history).name, edit->path);
	fd = pmb_tree_open(history->directory, path, O_RDONLY);
	if (fd < 0)
		return false;
	covered = pread(fd, history->old, edit->bytes, (off_t)edit->offset);
	close(fd);
	*write = (struct pmb_write){ edit->offset, edit->bytes, covered, history->old,
				     history->data };
	return covered >= 0;
}

/* Sockets are left out of a state, so calls on their names find nothing. */
static bool may_miss(enum pmb_edit_kind kind)
{
	return kind == PMB_EDIT_MODE || kind == PMB_EDIT_OWNER || kind == PMB_EDIT_RENAME ||
	       kind == PMB_EDIT_REMOVE;
}

int pmb_history_apply(struct pmb_history *history, struct pmb_error *error)
{
	const struct pmb_edit *edit = &history->edit;
	const int now = open_now(history);
	const int code = now < 0 ? errno : pmb_tree_edit(now, edit);

	if (now >= 0)
		close(now);
	history->done++;
	if (!code || (code == ENOENT && may_miss(edit->kind)))
		return 0;
	if (code != ENOENT)
		return fail_file(code, "rebuild", edit->path, error);
	return pmb_fail(error,
			"have the workload make its files within the directory, by their names",
			"the workload used %s, but how that came to be there was not seen",
			edit->path + strlen(PMB_FILES "/"));
}
