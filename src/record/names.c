/* What the system calls that take a path do to the files. */
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

/* The absolute path for the arguments at @places: a directory's descriptor or NONE, and a name. */
static const char *join(const struct pmb_call *call, const int *places, char path[2 * PATH_MAX])
{
	const char *base = places[0] == NONE ? NULL : pmb_call_path(call->arguments[places[0]]);
	const char *name = pmb_call_path(call->arguments[places[1]]);

	base = base ? base : call->tracee->process->cwd;
	if (!name || (!base && *name != '/'))
		return "";
	snprintf(path, 2 * PATH_MAX, "%s/%s", *name == '/' ? "" : base, name);
	return path + (path[1] == '/');
}

/* The same as pmbench sees it, with the links on the way followed. */
static const char *resolve(struct pmb_recorder *r, const struct pmb_call *call, const int *places,
			   char path[2 * PATH_MAX])
{
	char joined[2 * PATH_MAX], real[PATH_MAX];
	const char *ours = pmb_view_path(r, call->tracee->process, join(call, places, joined));
	const char *name = basename(ours);

	snprintf(path, 2 * PATH_MAX, "%.*s", (int)(name - ours), ours);
	if (realpath(path, real))
		snprintf(path, 2 * PATH_MAX, "%s/%s", real[1] ? real : "", name);
	else
		snprintf(path, 2 * PATH_MAX, "%s", ours);
	return path;
}

void pmb_on_truncate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];
	struct pmb_recorded_file **slot = pmb_files_slot(r, resolve(r, call, places, path));

	r->path = path;
	if (slot)
		pmb_effects_resize(r, call, &(struct pmb_opening){ *slot },
				   pmb_call_number(call->arguments[1]));
	r->path = NULL;
}

/* It may still be open. If its name is used again, as a journal's is, it is emptied then. */
void pmb_on_remove(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];
	struct pmb_recorded_file **slot = pmb_files_slot(r, resolve(r, call, places, path));

	pmb_edits_tell(r, call, (struct pmb_edit){ PMB_EDIT_REMOVE, path });
	r->directory_calls += slot != NULL;
	if (slot && *slot && (*slot)->links) {
		(*slot)->links--;
		*slot = NULL;
	} else if (slot && *slot) {
		(*slot)->removed = true;
	}
}

/* the old name's two, and then the new one's */
void pmb_on_rename(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	const bool links = !strncmp(call->name, "link", 4);
	char old[2 * PATH_MAX], new[2 * PATH_MAX];
	const char *from = resolve(r, call, places, old);
	struct pmb_recorded_file **slot = pmb_files_slot(r, from);
	enum pmb_edit_kind kind = links ? PMB_EDIT_LINK : PMB_EDIT_RENAME;

	r->directory_calls += slot != NULL;
	r->renamed_us = r->line_us;
	if (slot && strstr(call->arguments[4], "RENAME_EXCHANGE")) {
		pmb_recorder_lack(r, PMB_LACKS_CALLS);
		kind = PMB_EDIT_EXCHANGE;
	}
	if (links && slot && *slot)
		(*slot)->links++;
	pmb_files_move(r, from, resolve(r, call, places + 2, new), links);
	pmb_edits_move(r, call, kind, from, new);
}

/* the link's two */
void pmb_on_symlink(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];
	const char *target = pmb_call_path(call->arguments[0]);

	pmb_files_link(r, resolve(r, call, places, path), target);
	if (target)
		pmb_edits_tell(r, call,
			       (struct pmb_edit){ PMB_EDIT_MAKE, path, target, strlen(target) + 1,
						  .mode = S_IFLNK });
}

void pmb_on_chdir(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_process *process = call->tracee->process;
	char path[2 * PATH_MAX];
	const char *cwd;

	if (places[1] == NONE)
		cwd = pmb_call_path(call->arguments[0]);
	else if (process->root)
		cwd = join(call, places, path);
	else
		cwd = resolve(r, call, places, path);
	process->cwd = pmb_arena_copy(&r->arena, cwd);
}

/* the name's two; the mode follows */
void pmb_on_mkdir(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	const mode_t mode = S_IFDIR | pmb_call_number(call->arguments[places[1] + 1]);
	char path[2 * PATH_MAX];

	pmb_edits_tell(
		r, call,
		(struct pmb_edit){ PMB_EDIT_MAKE, resolve(r, call, places, path), .mode = mode });
}

/* "S_IFIFO|0666", or the number alone */
void pmb_on_mknod(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	const char *text = call->arguments[places[1] + 1];
	const mode_t type = strstr(text, "S_IFIFO") ? S_IFIFO : S_IFREG;
	char path[2 * PATH_MAX];

	if (type == S_IFIFO || !strstr(text, "S_IF") || strstr(text, "S_IFREG"))
		pmb_edits_tell(r, call,
			       (struct pmb_edit){
				       PMB_EDIT_MAKE, resolve(r, call, places, path),
				       .mode = type | pmb_call_number(text + strcspn(text, "0")) });
}

/* As resolve, but the name may be NONE or empty, for the descriptor's own file. */
static const char *subject_of(struct pmb_recorder *r, const struct pmb_call *call,
			      const int *places, char path[2 * PATH_MAX])
{
	if (places[1] != NONE && strcmp(call->arguments[places[1]], "\"\"") != 0)
		return resolve(r, call, places, path);
	pmb_opening_find(r, call, call->arguments[places[0]], false);
	return r->path;
}

/* the name's two, and the mode */
void pmb_on_chmod(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];

	pmb_edits_tell(r, call,
		       (struct pmb_edit){ PMB_EDIT_MODE, subject_of(r, call, places, path),
					  .mode = pmb_call_number(call->arguments[places[2]]) });
}

/* the name's two, and the user; the group follows */
void pmb_on_chown(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];

	pmb_edits_tell(r, call,
		       (struct pmb_edit){ PMB_EDIT_OWNER, subject_of(r, call, places, path),
					  .uid = pmb_call_number(call->arguments[places[2]]),
					  .gid = pmb_call_number(call->arguments[places[2] + 1]) });
}
