/* For a listener: each edit to the directory, with the data that was written. */
#include "recorder.h"

#include <string.h>

/* Takes out each "." and "..", which are left where a directory has since gone. */
static const char *tidy(const char *path, char tidied[PATH_MAX])
{
	*tidied = '\0';
	for (size_t length; *path; path += length + strspn(path + length, "/")) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", 2) && *tidied)
			*strrchr(tidied, '/') = '\0';
		else if (length > 1 || (length && *path != '.'))
			pmb_append(tidied, PATH_MAX, "/%.*s", (int)length, path);
	}
	return tidied;
}

static const char *inside(const struct pmb_recorder *r, const char *path, char tidied[PATH_MAX])
{
	return path ? pmb_path_within(r->recording->directory, tidy(path, tidied)) : NULL;
}

void pmb_edits_tell(struct pmb_recorder *r, const struct pmb_call *call, struct pmb_edit edit)
{
	const struct pmb_process *process = call->tracee->process;
	char tidied[PATH_MAX];

	edit.path = r->listener ? inside(r, edit.path, tidied) : NULL;
	if (!edit.path)
		return;
	if (edit.kind == PMB_EDIT_MAKE) {
		edit.mode &= ~process->umask;
		edit.uid = process->uid;
		edit.gid = process->gid;
	}
	r->failed |= r->listener->hear(r->listener->context, &edit, r->error);
}

void pmb_edits_move(struct pmb_recorder *r, const struct pmb_call *call, enum pmb_edit_kind kind,
		    const char *from, const char *to)
{
	char tidied[PATH_MAX];
	const char *name = r->listener ? inside(r, to, tidied) : NULL;

	if (name)
		pmb_edits_tell(r, call, (struct pmb_edit){ kind, from, name, strlen(name) + 1 });
	else if (kind == PMB_EDIT_RENAME)
		pmb_edits_tell(r, call, (struct pmb_edit){ PMB_EDIT_REMOVE, from });
}

void pmb_edits_sync(struct pmb_recorder *r, const char *path)
{
	struct pmb_listener *listener = r->listener;
	const char *name = pmb_path_within(r->recording->directory, path);
	struct stat status;

	if (name)
		listener->flushes |=
			pmb_text_set_find(&listener->mapped, name) < listener->mapped.count;
	else if (!listener->synced_outside && *path == '/' && !stat(path, &status) &&
		 (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)))
		listener->synced_outside = pmb_arena_copy(listener->mapped.arena, path);
}

void pmb_edits_write(struct pmb_recorder *r, const char *path, struct pmb_extent extent, char *text)
{
	char tidied[PATH_MAX];
	struct pmb_edit edit = { PMB_EDIT_WRITE, inside(r, path, tidied), .offset = extent.offset,
				 .span = extent.length };
	uint64_t left = extent.length;

	if (path && !edit.path)
		return;
	/* A vector has several strings, and a short write has more in them than it wrote. */
	edit.data = text;
	if (pmb_call_bytes(text) < left) {
		r->listener->too_large |= left > PMB_MOST_WRITE_BYTES;
		pmb_recorder_lack(r, PMB_LACKS_LINES);
		return;
	}
	for (; left && !r->failed; left -= edit.bytes) {
		edit.bytes = PMB_MIN(left, PMB_MOST_EDIT_BYTES - edit.offset % PMB_MOST_EDIT_BYTES);
		r->failed = r->listener->hear(r->listener->context, &edit, r->error);
		edit.data = (const char *)edit.data + edit.bytes;
		edit.offset += edit.bytes;
	}
}
