/* The parts of recording: strace's output becomes calls, and those become lines of traces. */
#ifndef PMBENCH_RECORD_RECORDER_H
#define PMBENCH_RECORD_RECORDER_H

#include "pmbench/record.h"

#include <stdatomic.h>

#define PMB_MOST_ARGUMENTS 6
#define PMB_WATCH_MS 10

/* One system call that has returned without an error. Its texts are as strace prints them. */
struct pmb_call {
	struct pmb_tracee *tracee;
	uint64_t start_us, end_us;
	const char *name;
	char *arguments[PMB_MOST_ARGUMENTS]; /* "" for those that it lacks */
	char *result;
};

/* An open file description, which descriptors and processes can share. */
struct pmb_opening {
	struct pmb_recorded_file *file; /* NULL if it is not under the directory */
	uint64_t position;
	bool appends, direct;
	enum pmb_open_sync sync;
	struct pmb_track *track; /* that has had its I/O, while one thread at a time has used it */
	uint64_t busy_until_us;
	bool concurrent;
};

/* A number below 6 for the flags that a trace holds. */
static inline unsigned pmb_opening_flags(const struct pmb_opening *opening)
{
	return 2 * opening->sync + opening->direct;
}

/* What the threads of a process share. */
struct pmb_process {
	struct pmb_opening **openings; /* by descriptor */
	size_t room;
	const char *cwd;
	const char *root; /* where its paths start, if it has other mounts than pmbench; or NULL */
	mode_t umask;	  /* these three are followed only for a listener */
	uid_t uid;
	gid_t gid;
};

/* A thread. */
struct pmb_tracee {
	struct pmb_process *process; /* NULL once it has gone */
	struct pmb_track *track;
	char *unfinished; /* the start of a call that another's has interrupted */
	uint64_t unfinished_us;
	bool adopted; /* it was seen before the call that made it had returned */
	bool running; /* strace has shown it, but not its end */
};

/* One trace that is being written. */
struct pmb_track {
	struct pmb_iolog_writer writer;
	const struct pmb_tracee *owner; /* or NULL if it is free */
	uint64_t busy_until_us;
	uint8_t *states; /* by a file's number: 0 if it has not been added, or 1 + its flags */
	size_t room;
};

struct pmb_dictionary {
	struct pmb_text_set keys;
	const char **values; /* by the key's index */
};

struct pmb_recorder {
	struct pmb_recording *recording;
	struct pmb_listener *listener; /* or NULL, for traces */
	const char *path; /* of the descriptor that was last looked up; NULL if it has none */
	struct pmb_arena arena;
	struct pmb_text_set paths, ids, names, sizes[PMB_DIRECTIONS];
	struct pmb_recorded_file **at_path; /* by its index in @paths */
	struct pmb_tracee **tracees;	    /* by its index in @ids */
	struct pmb_text_set exits;	    /* where links and moves lead out of the directory */
	struct pmb_dictionary homes;	    /* the path under the directory, by identity */
	struct pmb_dictionary roots;	    /* by the identity of a mount namespace */
	struct pmb_dictionary aliases;	    /* pmbench's path for one of the application's, or "" */
	struct pmb_track **tracks;
	struct pmb_process *first; /* what a process inherits if its parent is not known */
	uint64_t origin_us;
	uint64_t line_us, renamed_us; /* of the line in hand, and of the last that ended a rename */
	uint64_t directory_calls;     /* deletions, renames, and syncs of directories */
	bool failed;
	struct pmb_error *error;
};

static inline void pmb_recorder_lack(struct pmb_recorder *r, enum pmb_trace_gap gap)
{
	r->recording->gaps |= 1U << gap;
}

/* Returns @items, or a copy with room for @index, of which the new part is zeroed; or NULL. */
void *pmb_recorder_widen(struct pmb_recorder *r, void *items, size_t *room, size_t index,
			 size_t item_bytes);

/* calls.c */

/* Reads all that strace has printed. False if that ends before some thread does. */
bool pmb_calls_read(struct pmb_recorder *r, FILE *in);
/* The path in "3</a/b>" or in a quoted string, decoded in place; or NULL. */
const char *pmb_call_path(char *text);
/* Decodes all the quoted strings, one after another, to the start of @text. Returns their bytes. */
size_t pmb_call_bytes(char *text);

/* edits.c. Paths are absolute. The first two do nothing without a listener. */

void pmb_edits_tell(struct pmb_recorder *r, const struct pmb_call *call, struct pmb_edit edit);
void pmb_edits_move(struct pmb_recorder *r, const struct pmb_call *call, enum pmb_edit_kind kind,
		    const char *from, const char *to);
void pmb_edits_sync(struct pmb_recorder *r, const char *path);
/* The data is in the @text, as strace prints it. Without a @path it is the command's output. */
void pmb_edits_write(struct pmb_recorder *r, const char *path, struct pmb_extent extent,
		     char *text);

/* family.c */

struct pmb_family {
	struct pmb_relative {
		pid_t pid, parent, tracer;
	} * members; /* the head comes first */
	size_t count;
};

/* Unless it is the @head, the caller is left out, with its descendants. */
struct pmb_family pmb_family_list(pid_t head, struct pmb_arena *arena);
/* For the parent of a @tracer: ends its other descendants on @stop, and exits as it does. */
_Noreturn void pmb_family_keep(pid_t tracer, const atomic_int *stop);

/* view.c */

/* Notes what is at a @path under the directory. Returns an earlier path to the same, or NULL. */
const char *pmb_view_learn(struct pmb_recorder *r, const char *path, const struct stat *status);
/* For struct pmb_process. */
const char *pmb_view_root(struct pmb_recorder *r, pid_t pid);
/* pmbench's path for one of the process's. It may be "" if that is not under the directory. */
const char *pmb_view_path(struct pmb_recorder *r, const struct pmb_process *process,
			  const char *path);

/* processes.c */

struct pmb_tracee *pmb_tracee_find(struct pmb_recorder *r, long id);
/* Gives @child the descriptors of @parent, or a copy, as the @flags of clone say. */
void pmb_tracee_inherit(struct pmb_recorder *r, struct pmb_tracee *child,
			const struct pmb_process *parent, const char *flags);
/* The slot of a descriptor, or NULL. */
struct pmb_opening **pmb_process_slot(struct pmb_recorder *r, struct pmb_process *process, long fd);
/* What a descriptor such as "3</path>" stands for, or NULL. It is @fresh if the call opened it. */
struct pmb_opening *pmb_opening_find(struct pmb_recorder *r, const struct pmb_call *call,
				     char *text, bool fresh);
/* For an opening whose flags have been seen, and set. */
void pmb_opening_publish(struct pmb_opening *opening);
/* Reads its descriptors from /proc, and gives them to each of its threads. */
struct pmb_process *pmb_process_read(struct pmb_recorder *r, pid_t pid);

/* effects.c */

#define NONE (-1)

/* The @places say which argument is which. Their meaning depends on the function. */
typedef void pmb_effect(struct pmb_recorder *r, const struct pmb_call *call, const int *places);
/* names.c */
pmb_effect pmb_on_truncate, pmb_on_remove, pmb_on_rename, pmb_on_symlink, pmb_on_chdir,
	pmb_on_mkdir, pmb_on_mknod, pmb_on_chmod, pmb_on_chown;

/* A number as strace prints it, in any base. */
uint64_t pmb_call_number(const char *text);
void pmb_effects_resize(struct pmb_recorder *r, const struct pmb_call *call,
			struct pmb_opening *opening, uint64_t bytes);
/* The calls that strace is to show, for its -e. */
const char *pmb_effects_filter(struct pmb_recorder *r);
void pmb_effects_apply(struct pmb_recorder *r, const struct pmb_call *call);

/* files.c */

/* What follows @directory in @path, or NULL. */
const char *pmb_path_within(const char *directory, const char *path);
/* Notes the size of every file under the directory. */
int pmb_files_survey(struct pmb_recorder *r);
/* The slot for the file at an absolute path, or NULL if that is not under the directory. */
struct pmb_recorded_file **pmb_files_slot(struct pmb_recorder *r, const char *path);
/* The file there, which is taken to be new and empty if there was none; or NULL. */
struct pmb_recorded_file *pmb_files_find(struct pmb_recorder *r, const char *path);
/* Notes where a symbolic link at @path leads, if that is out of the directory. */
void pmb_files_link(struct pmb_recorder *r, const char *path, const char *target);
/* Whether a link or a move has led from the directory to @path, or to a directory above it. */
bool pmb_files_is_beyond_exit(const struct pmb_recorder *r, const char *path);
/* A rename, of a directory too; or a link, which @keeps the old name. */
void pmb_files_move(struct pmb_recorder *r, const char *from, const char *to, bool keeps);

/* tracks.c */

/* Adds a line to the right trace, and counts it. */
void pmb_tracks_put(struct pmb_recorder *r, const struct pmb_call *call,
		    struct pmb_opening *opening, enum pmb_act act, struct pmb_extent extent);
/* Adds the gaps and the ends, and syncs the traces. */
int pmb_tracks_finish(struct pmb_recorder *r);

#endif
