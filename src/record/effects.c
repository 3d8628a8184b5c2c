/* What each system call does to the descriptors and the files. */
#include "recorder.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NONE (-1)
/* Linux moves under 2 GiB in a call, and an operation has at most this. */
#define PIECE_BYTES PMB_MAX_BLOCK_BYTES

/* The numbers say which argument is which. Their meaning depends on the function. */
struct effect {
	const char *name;
	void (*apply)(struct pmb_recorder *r, const struct pmb_call *call, const int *places);
	int places[4];
};

static uint64_t number(const char *text)
{
	return strtoull(text + (*text == '['), NULL, 0);
}

/* That of the descriptor in argument number @place. */
static struct pmb_opening *opening_at(struct pmb_recorder *r, const struct pmb_call *call,
				      int place)
{
	return pmb_opening_find(r, call, call->arguments[place], false);
}

static void resize(struct pmb_recorder *r, const struct pmb_call *call, struct pmb_opening *opening,
		   uint64_t bytes)
{
	if (!opening || !opening->file || opening->file->size_bytes == bytes)
		return;
	/* What a file held before it was first used is of no account. */
	if (!opening->file->number && !bytes)
		opening->file->start_bytes = 0;
	else
		pmb_tracks_put(r, call, opening, PMB_ACT_TRUNCATE, (struct pmb_extent){ bytes });
	opening->file->size_bytes = bytes;
}

/* flags */
static void do_open(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = pmb_opening_find(r, call, call->result, true);
	const char *flags = *places == NONE ? "O_TRUNC" : call->arguments[*places];
	const char *direct = strstr(flags, "O_DIRECT");

	if (!opening)
		return;
	opening->appends = strstr(flags, "O_APPEND");
	opening->direct = direct && direct[strlen("O_DIRECT")] != 'O';
	if (strstr(flags, "O_SYNC"))
		opening->sync = PMB_OPEN_SYNC;
	else if (strstr(flags, "O_DSYNC"))
		opening->sync = PMB_OPEN_DSYNC;
	if (strstr(flags, "O_TRUNC") || opening->file->removed)
		resize(r, call, opening, 0);
	opening->file->removed = strstr(flags, "O_TMPFILE");
	pmb_opening_publish(opening);
}

static void do_dup(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);
	struct pmb_opening **slot =
		pmb_process_slot(r, call->tracee->process, strtol(call->result, NULL, 10));

	(void)places;
	if (slot)
		*slot = opening;
}

static void do_fcntl(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening;

	if (!strncmp(call->arguments[1], "F_DUPFD", strlen("F_DUPFD"))) {
		do_dup(r, call, places);
	} else if (!strcmp(call->arguments[1], "F_SETFL") && (opening = opening_at(r, call, 0))) {
		opening->appends = strstr(call->arguments[2], "O_APPEND");
		opening->direct = strstr(call->arguments[2], "O_DIRECT");
	}
}

static void do_seek(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);

	(void)places;
	if (opening)
		opening->position = number(call->result);
}

static void transfer(struct pmb_recorder *r, const struct pmb_call *call, enum pmb_act act,
		     const int *places, const char *flags)
{
	/* strace has no path for the descriptors of a process that it may not look into. */
	const bool has_path = strchr(call->arguments[places[0]], '<');
	struct pmb_opening *opening = opening_at(r, call, places[0]);
	const char *given = places[1] == NONE ? "NULL" : call->arguments[places[1]];
	const bool positioned = PMB_AMONG(given, "NULL", "-1");
	uint64_t offset, left = number(call->result);
	enum pmb_open_sync sync;

	if (!has_path)
		pmb_recorder_lack(r, PMB_LACKS_LINES);
	if (!opening || !left)
		return;
	offset = positioned ? opening->position : number(given);
	if (act == PMB_ACT_WRITE && (opening->appends || strstr(flags, "RWF_APPEND")))
		offset = opening->file->size_bytes;
	if (positioned)
		opening->position = offset + left;
	opening->file->size_bytes = PMB_MAX(opening->file->size_bytes, offset + left);
	sync = opening->sync;
	if (strstr(flags, "RWF_SYNC"))
		opening->sync = PMB_OPEN_SYNC;
	else if (!sync && strstr(flags, "RWF_DSYNC"))
		opening->sync = PMB_OPEN_DSYNC;
	for (; left; offset += PIECE_BYTES, left -= PMB_MIN(left, PIECE_BYTES))
		pmb_tracks_put(r, call, opening, act,
			       (struct pmb_extent){ offset, PMB_MIN(left, PIECE_BYTES) });
	opening->sync = sync;
}

/* descriptor, offset */
static void do_read(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	transfer(r, call, PMB_ACT_READ, places, "");
}

static void do_write(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	transfer(r, call, PMB_ACT_WRITE, places, call->arguments[4]);
}

/* the source's descriptor and offset, and then the destination's */
static void do_copy(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	transfer(r, call, PMB_ACT_READ, places, "");
	transfer(r, call, PMB_ACT_WRITE, places + 2, "");
}

/* the act */
static void do_sync(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);

	if (!opening)
		return;
	pmb_tracks_put(r, call, opening, *places, (struct pmb_extent){ 0 });
	r->directory_calls += opening->file->is_directory;
}

static void do_write_back(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);
	const struct pmb_extent extent = { number(call->arguments[1]), number(call->arguments[2]) };
	const bool waits = strstr(call->arguments[3], "WAIT");

	(void)places;
	if (opening)
		pmb_tracks_put(r, call, opening, waits ? PMB_ACT_WRITEOUT : PMB_ACT_WRITEBACK,
			       extent);
}

static void do_ftruncate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	(void)places;
	resize(r, call, opening_at(r, call, 0), number(call->arguments[1]));
}

static void do_allocate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);
	const struct pmb_extent extent = { number(call->arguments[2]), number(call->arguments[3]) };

	(void)places;
	if (opening && !PMB_AMONG(call->arguments[1], "0", "FALLOC_FL_ALLOCATE_RANGE",
				  "FALLOC_FL_KEEP_SIZE")) {
		pmb_recorder_lack(r, PMB_LACKS_CALLS);
	} else if (opening) {
		pmb_tracks_put(r, call, opening, PMB_ACT_ALLOCATE, extent);
		if (!strstr(call->arguments[1], "KEEP_SIZE"))
			opening->file->size_bytes =
				PMB_MAX(opening->file->size_bytes, extent.offset + extent.length);
	}
}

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

static void do_truncate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];
	struct pmb_recorded_file **slot = pmb_files_slot(r, resolve(r, call, places, path));

	if (slot)
		resize(r, call, &(struct pmb_opening){ *slot }, number(call->arguments[1]));
}

/* It may still be open. If its name is used again, as a journal's is, it is emptied then. */
static void do_remove(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];
	struct pmb_recorded_file **slot = pmb_files_slot(r, resolve(r, call, places, path));

	r->directory_calls += slot != NULL;
	if (slot && *slot && (*slot)->links) {
		(*slot)->links--;
		*slot = NULL;
	} else if (slot && *slot) {
		(*slot)->removed = true;
	}
}

/* the old name's two, and then the new one's */
static void do_rename(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	const bool links = !strncmp(call->name, "link", 4);
	char old[2 * PATH_MAX], new[2 * PATH_MAX];
	const char *from = resolve(r, call, places, old);
	struct pmb_recorded_file **slot = pmb_files_slot(r, from);

	r->directory_calls += slot != NULL;
	r->renamed_us = r->line_us;
	if (slot && strstr(call->arguments[4], "RENAME_EXCHANGE"))
		pmb_recorder_lack(r, PMB_LACKS_CALLS);
	if (links && slot && *slot)
		(*slot)->links++;
	pmb_files_move(r, from, resolve(r, call, places + 2, new), links);
}

/* the link's two */
static void do_symlink(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	char path[2 * PATH_MAX];

	pmb_files_link(r, resolve(r, call, places, path), pmb_call_path(call->arguments[0]));
}

static void do_chdir(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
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

/* flags */
static void do_clone(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	/* In another PID namespace, the number by which strace knows it follows as a comment. */
	const char *comment = strstr(call->result, "/* ");
	struct pmb_tracee *child =
		pmb_tracee_find(r, strtol(comment ? comment + 3 : call->result, NULL, 10));

	if (child && !child->adopted)
		pmb_tracee_inherit(r, child, call->tracee->process, call->arguments[*places]);
}

/* the gap, and the descriptor that must be under the directory or NONE */
static void do_unseen(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	if (places[1] == NONE || opening_at(r, call, places[1]))
		pmb_recorder_lack(r, places[0]);
}

static void do_ioctl(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	if (strstr(call->arguments[1], "FICLONE"))
		do_unseen(r, call, places);
}

static void do_mount(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	if (strstr(call->arguments[3], "MS_BIND") || strstr(call->arguments[3], "MS_MOVE"))
		do_unseen(r, call, places);
}

static void do_setns(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	if (strstr(call->arguments[0], "<mnt:") || strstr(call->arguments[1], "CLONE_NEWNS"))
		do_unseen(r, call, places);
}

static const struct effect effects[] = {
	{ "pwrite64", do_write, { 0, 3 } },
	{ "pread64", do_read, { 0, 3 } },
	{ "write", do_write, { 0, NONE } },
	{ "read", do_read, { 0, NONE } },
	{ "writev", do_write, { 0, NONE } },
	{ "readv", do_read, { 0, NONE } },
	{ "pwritev", do_write, { 0, 3 } },
	{ "preadv", do_read, { 0, 3 } },
	{ "pwritev2", do_write, { 0, 3 } },
	{ "preadv2", do_read, { 0, 3 } },
	{ "sendfile", do_copy, { 1, 2, 0, NONE } },
	{ "copy_file_range", do_copy, { 0, 1, 2, 3 } },
	{ "splice", do_copy, { 0, 1, 2, 3 } },
	{ "fsync", do_sync, { PMB_ACT_SYNC } },
	{ "fdatasync", do_sync, { PMB_ACT_DATASYNC } },
	{ "sync_file_range", do_write_back },
	{ "lseek", do_seek },
	{ "open", do_open, { 1 } },
	{ "openat", do_open, { 2 } },
	{ "openat2", do_open, { 2 } },
	{ "creat", do_open, { NONE } },
	{ "dup", do_dup },
	{ "dup2", do_dup },
	{ "dup3", do_dup },
	{ "fcntl", do_fcntl },
	{ "ftruncate", do_ftruncate },
	{ "fallocate", do_allocate },
	{ "truncate", do_truncate, { NONE, 0 } },
	{ "unlink", do_remove, { NONE, 0 } },
	{ "unlinkat", do_remove, { 0, 1 } },
	{ "rename", do_rename, { NONE, 0, NONE, 1 } },
	{ "renameat", do_rename, { 0, 1, 2, 3 } },
	{ "renameat2", do_rename, { 0, 1, 2, 3 } },
	{ "link", do_rename, { NONE, 0, NONE, 1 } },
	{ "linkat", do_rename, { 0, 1, 2, 3 } },
	{ "symlink", do_symlink, { NONE, 1 } },
	{ "symlinkat", do_symlink, { 1, 2 } },
	{ "chdir", do_chdir, { NONE, 0 } },
	{ "fchdir", do_chdir, { 0, NONE } },
	{ "clone", do_clone, { 1 } },
	{ "clone3", do_clone, { 0 } },
	{ "fork", do_clone, { 0 } },
	{ "vfork", do_clone, { 0 } },
	{ "mmap", do_unseen, { PMB_LACKS_MAPPING, 4 } },
	{ "io_uring_setup", do_unseen, { PMB_LACKS_RING, NONE } },
	{ "io_uring_enter", do_unseen, { PMB_LACKS_RING, NONE } },
	{ "io_submit", do_unseen, { PMB_LACKS_AIO, NONE } },
	{ "syncfs", do_unseen, { PMB_LACKS_CALLS, 0 } },
	{ "sync", do_unseen, { PMB_LACKS_CALLS, NONE } },
	{ "ioctl", do_ioctl, { PMB_LACKS_CALLS, 0 } },
	{ "mount", do_mount, { PMB_LACKS_MOUNTS, NONE } },
	{ "setns", do_setns, { PMB_LACKS_MOUNTS, NONE } },
	{ "move_mount", do_unseen, { PMB_LACKS_MOUNTS, NONE } },
	{ "pivot_root", do_unseen, { PMB_LACKS_MOUNTS, NONE } },
	{ "chroot", do_unseen, { PMB_LACKS_MOUNTS, NONE } },
	/* Those of 32-bit programs. */
	{ "mmap2", do_unseen, { PMB_LACKS_MAPPING, 4 } },
	{ "_llseek", do_unseen, { PMB_LACKS_CALLS, 0 } },
	{ "sendfile64", do_copy, { 1, 2, 0, NONE } },
	{ "ftruncate64", do_ftruncate },
	{ "truncate64", do_truncate, { NONE, 0 } },
	{ "fcntl64", do_fcntl },
};

/* The question marks let strace pass over a call that this machine lacks. */
const char *pmb_effects_filter(struct pmb_arena *arena)
{
	char filter[1024] = "-etrace=";

	for (size_t i = 0; i < PMB_COUNT(effects); i++)
		pmb_append(filter, sizeof(filter), "%s?%s", i ? "," : "", effects[i].name);
	return pmb_arena_copy(arena, filter);
}

void pmb_effects_apply(struct pmb_recorder *r, const struct pmb_call *call)
{
	for (const struct effect *effect = effects; effect < effects + PMB_COUNT(effects);
	     effect++) {
		if (!strcmp(effect->name, call->name)) {
			effect->apply(r, call, effect->places);
			return;
		}
	}
}
