/* What each system call does to the descriptors and the files. */
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

/* Linux moves under 2 GiB in a call, and an operation has at most this. */
#define PIECE_BYTES PMB_MAX_BLOCK_BYTES

struct effect {
	const char *name;
	pmb_effect *apply;
	int places[4];
	enum {
		FOR_BOTH,
		FOR_TRACES,
		FOR_LISTENERS
	} use;
};

uint64_t pmb_call_number(const char *text)
{
	return strtoull(text + (*text == '['), NULL, 0);
}

/* That of the descriptor in argument number @place. */
static struct pmb_opening *opening_at(struct pmb_recorder *r, const struct pmb_call *call,
				      int place)
{
	return pmb_opening_find(r, call, call->arguments[place], false);
}

void pmb_effects_resize(struct pmb_recorder *r, const struct pmb_call *call,
			struct pmb_opening *opening, uint64_t bytes)
{
	pmb_edits_tell(r, call, (struct pmb_edit){ PMB_EDIT_RESIZE, r->path, .offset = bytes });
	if (!opening || !opening->file || opening->file->size_bytes == bytes)
		return;
	/* What a file held before it was first used is of no account. */
	if (!opening->file->number && !bytes)
		opening->file->start_bytes = 0;
	else
		pmb_tracks_put(r, call, opening, PMB_ACT_TRUNCATE, (struct pmb_extent){ bytes });
	opening->file->size_bytes = bytes;
}

/* In a call that has the flags at @place. That of openat2 is within the same argument. */
static mode_t mode_of(const struct pmb_call *call, int place)
{
	const char *inner = place == NONE ? NULL : strstr(call->arguments[place], "mode=");

	if (inner)
		return pmb_call_number(inner + strlen("mode="));
	return pmb_call_number(call->arguments[place == NONE ? 1 : place + 1]);
}

/* flags */
static void do_open(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = pmb_opening_find(r, call, call->result, true);
	const char *flags = *places == NONE ? "O_CREAT|O_TRUNC" : call->arguments[*places];
	const char *direct = strstr(flags, "O_DIRECT");

	if (!opening)
		return;
	opening->appends = strstr(flags, "O_APPEND");
	opening->direct = direct && direct[strlen("O_DIRECT")] != 'O';
	if (strstr(flags, "O_SYNC"))
		opening->sync = PMB_OPEN_SYNC;
	else if (strstr(flags, "O_DSYNC"))
		opening->sync = PMB_OPEN_DSYNC;
	if (strstr(flags, "O_CREAT"))
		pmb_edits_tell(r, call,
			       (struct pmb_edit){ PMB_EDIT_MAKE, r->path,
						  .mode = S_IFREG | mode_of(call, *places) });
	/* A listener must not take a name that has been used before for a reason to empty it. */
	if (!strstr(flags, "O_TRUNC"))
		r->path = NULL;
	if (strstr(flags, "O_TRUNC") || opening->file->removed)
		pmb_effects_resize(r, call, opening, 0);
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
		opening->position = pmb_call_number(call->result);
}

/* Whether a descriptor such as "1<pipe:[5]>" is the one that the command prints to. */
static bool is_output(const struct pmb_recorder *r, const char *descriptor)
{
	const char *pipe = strstr(descriptor, "<pipe:[");

	return r->listener && pipe &&
	       pmb_call_number(pipe + strlen("<pipe:")) == r->listener->output_inode;
}

static void transfer(struct pmb_recorder *r, const struct pmb_call *call, enum pmb_act act,
		     const int *places, const char *flags)
{
	/* strace has no path for the descriptors of a process that it may not look into. */
	const bool has_path = strchr(call->arguments[places[0]], '<');
	const bool prints = is_output(r, call->arguments[places[0]]);
	/* strace shows no data for a call that copies between descriptors. */
	const bool has_data = r->listener && act == PMB_ACT_WRITE && strstr(call->name, "write");
	struct pmb_opening *opening = opening_at(r, call, places[0]);
	const char *given = places[1] == NONE ? "NULL" : call->arguments[places[1]];
	const bool positioned = PMB_AMONG(given, "NULL", "-1");
	uint64_t offset, left = pmb_call_number(call->result);
	enum pmb_open_sync sync;

	if (!has_path)
		pmb_recorder_lack(r, PMB_LACKS_LINES);
	if (prints && has_data)
		pmb_edits_write(r, NULL, (struct pmb_extent){ 0, left }, call->arguments[1]);
	if (r->listener && act == PMB_ACT_WRITE && pmb_files_is_beyond_exit(r, r->path))
		pmb_recorder_lack(r, PMB_LACKS_LINKED);
	if (!opening || !left)
		return;
	offset = positioned ? opening->position : pmb_call_number(given);
	if (act == PMB_ACT_WRITE && (opening->appends || strstr(flags, "RWF_APPEND")))
		offset = opening->file->size_bytes;
	if (positioned)
		opening->position = offset + left;
	opening->file->size_bytes = PMB_MAX(opening->file->size_bytes, offset + left);
	if (has_data && r->path)
		pmb_edits_write(r, r->path, (struct pmb_extent){ offset, left },
				call->arguments[1]);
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

	if (r->listener && r->path)
		pmb_edits_sync(r, r->path);
	if (!opening)
		return;
	pmb_tracks_put(r, call, opening, *places, (struct pmb_extent){ 0 });
	r->directory_calls += opening->file->is_directory;
}

static void do_write_back(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);
	const struct pmb_extent extent = { pmb_call_number(call->arguments[1]),
					   pmb_call_number(call->arguments[2]) };
	const bool waits = strstr(call->arguments[3], "WAIT");

	(void)places;
	if (opening)
		pmb_tracks_put(r, call, opening, waits ? PMB_ACT_WRITEOUT : PMB_ACT_WRITEBACK,
			       extent);
}

static void do_ftruncate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	(void)places;
	pmb_effects_resize(r, call, opening_at(r, call, 0), pmb_call_number(call->arguments[1]));
}

static void do_allocate(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_opening *opening = opening_at(r, call, 0);
	const struct pmb_extent extent = { pmb_call_number(call->arguments[2]),
					   pmb_call_number(call->arguments[3]) };

	(void)places;
	if (strstr(call->arguments[1], "PUNCH_HOLE") || strstr(call->arguments[1], "ZERO_RANGE"))
		pmb_edits_tell(r, call,
			       (struct pmb_edit){ PMB_EDIT_PUNCH, r->path, .offset = extent.offset,
						  .span = extent.length });
	if (!strstr(call->arguments[1], "KEEP_SIZE"))
		pmb_edits_tell(r, call,
			       (struct pmb_edit){ PMB_EDIT_EXTEND, r->path,
						  .offset = extent.offset + extent.length });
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

static void do_map(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	const char *flags = call->arguments[3], *name;

	(void)places;
	if (!opening_at(r, call, 4))
		return;
	pmb_recorder_lack(r, PMB_LACKS_MAPPING);
	name = r->listener && r->path ? pmb_path_within(r->recording->directory, r->path) : NULL;
	if (name && strstr(call->arguments[2], "PROT_WRITE") && strstr(flags, "MAP_SHARED")) {
		pmb_text_set_add(&r->listener->mapped, name);
		r->listener->flushes |= strstr(flags, "MAP_SYNC") != NULL;
	}
}

static void do_msync(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	(void)call, (void)places;
	r->listener->flushes = true;
}

static void do_umask(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	(void)r, (void)places;
	call->tracee->process->umask = pmb_call_number(call->arguments[0]) & ACCESSPERMS;
}

/* the effective one, and whether that is a group */
static void do_set_id(struct pmb_recorder *r, const struct pmb_call *call, const int *places)
{
	struct pmb_process *process = call->tracee->process;
	const id_t id = pmb_call_number(call->arguments[places[0]]);

	(void)r;
	if (id != (id_t)-1)
		*(places[1] ? &process->gid : &process->uid) = id;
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
	{ "pread64", do_read, { 0, 3 }, FOR_TRACES },
	{ "write", do_write, { 0, NONE } },
	{ "read", do_read, { 0, NONE } },
	{ "writev", do_write, { 0, NONE } },
	{ "readv", do_read, { 0, NONE } },
	{ "pwritev", do_write, { 0, 3 } },
	{ "preadv", do_read, { 0, 3 }, FOR_TRACES },
	{ "pwritev2", do_write, { 0, 3 } },
	{ "preadv2", do_read, { 0, 3 } },
	{ "sendfile", do_copy, { 1, 2, 0, NONE } },
	{ "copy_file_range", do_copy, { 0, 1, 2, 3 } },
	{ "splice", do_copy, { 0, 1, 2, 3 } },
	{ "fsync", do_sync, { PMB_ACT_SYNC } },
	{ "fdatasync", do_sync, { PMB_ACT_DATASYNC } },
	{ "sync_file_range", do_write_back, { 0 }, FOR_TRACES },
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
	{ "truncate", pmb_on_truncate, { NONE, 0 } },
	{ "unlink", pmb_on_remove, { NONE, 0 } },
	{ "unlinkat", pmb_on_remove, { 0, 1 } },
	{ "rename", pmb_on_rename, { NONE, 0, NONE, 1 } },
	{ "renameat", pmb_on_rename, { 0, 1, 2, 3 } },
	{ "renameat2", pmb_on_rename, { 0, 1, 2, 3 } },
	{ "link", pmb_on_rename, { NONE, 0, NONE, 1 } },
	{ "linkat", pmb_on_rename, { 0, 1, 2, 3 } },
	{ "symlink", pmb_on_symlink, { NONE, 1 } },
	{ "symlinkat", pmb_on_symlink, { 1, 2 } },
	{ "chdir", pmb_on_chdir, { NONE, 0 } },
	{ "fchdir", pmb_on_chdir, { 0, NONE } },
	{ "clone", do_clone, { 1 } },
	{ "clone3", do_clone, { 0 } },
	{ "fork", do_clone, { 0 } },
	{ "vfork", do_clone, { 0 } },
	{ "mmap", do_map },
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
	{ "rmdir", pmb_on_remove, { NONE, 0 }, FOR_LISTENERS },
	{ "mkdir", pmb_on_mkdir, { NONE, 0 }, FOR_LISTENERS },
	{ "mkdirat", pmb_on_mkdir, { 0, 1 }, FOR_LISTENERS },
	{ "mknod", pmb_on_mknod, { NONE, 0 }, FOR_LISTENERS },
	{ "mknodat", pmb_on_mknod, { 0, 1 }, FOR_LISTENERS },
	{ "chmod", pmb_on_chmod, { NONE, 0, 1 }, FOR_LISTENERS },
	{ "fchmod", pmb_on_chmod, { 0, NONE, 1 }, FOR_LISTENERS },
	{ "fchmodat", pmb_on_chmod, { 0, 1, 2 }, FOR_LISTENERS },
	{ "fchmodat2", pmb_on_chmod, { 0, 1, 2 }, FOR_LISTENERS },
	{ "chown", pmb_on_chown, { NONE, 0, 1 }, FOR_LISTENERS },
	{ "lchown", pmb_on_chown, { NONE, 0, 1 }, FOR_LISTENERS },
	{ "fchown", pmb_on_chown, { 0, NONE, 1 }, FOR_LISTENERS },
	{ "fchownat", pmb_on_chown, { 0, 1, 2 }, FOR_LISTENERS },
	{ "umask", do_umask, { 0 }, FOR_LISTENERS },
	{ "setuid", do_set_id, { 0, false }, FOR_LISTENERS },
	{ "setreuid", do_set_id, { 1, false }, FOR_LISTENERS },
	{ "setresuid", do_set_id, { 1, false }, FOR_LISTENERS },
	{ "setgid", do_set_id, { 0, true }, FOR_LISTENERS },
	{ "setregid", do_set_id, { 1, true }, FOR_LISTENERS },
	{ "setresgid", do_set_id, { 1, true }, FOR_LISTENERS },
	{ "msync", do_msync, { 0 }, FOR_LISTENERS },
	/* Those of 32-bit programs. */
	{ "mmap2", do_map },
	{ "_llseek", do_unseen, { PMB_LACKS_CALLS, 0 } },
	{ "sendfile64", do_copy, { 1, 2, 0, NONE } },
	{ "ftruncate64", do_ftruncate },
	{ "truncate64", pmb_on_truncate, { NONE, 0 } },
	{ "fcntl64", do_fcntl },
};

static bool is_of_use(const struct pmb_recorder *r, const struct effect *effect)
{
	return effect->use != (r->listener ? FOR_TRACES : FOR_LISTENERS);
}

/* The question marks let strace pass over a call that this machine lacks. */
const char *pmb_effects_filter(struct pmb_recorder *r)
{
	char filter[2048] = "-etrace=";

	for (size_t i = 0; i < PMB_COUNT(effects); i++)
		if (is_of_use(r, &effects[i]))
			pmb_append(filter, sizeof(filter), "%s?%s", i ? "," : "", effects[i].name);
	return pmb_arena_copy(&r->arena, filter);
}

void pmb_effects_apply(struct pmb_recorder *r, const struct pmb_call *call)
{
	for (const struct effect *effect = effects; effect < effects + PMB_COUNT(effects);
	     effect++) {
		if (!strcmp(effect->name, call->name)) {
			if (is_of_use(r, effect))
				effect->apply(r, call, effect->places);
			return;
		}
	}
}
