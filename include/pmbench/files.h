/*
 * The one way to write a file. pmbench often runs as root in directories that others can write to,
 * so nothing here follows a link that another user planted, waits for a pipe's reader, or changes a
 * file that it has not looked at. The user is the effective one, root, and whoever called sudo.
 */
#ifndef PMBENCH_FILES_H
#define PMBENCH_FILES_H

#include "pmbench/base.h"

#include <limits.h>
#include <sys/stat.h>

/* What may be at a name already. Without any of these, it is a regular file of the user's. */
struct pmb_file_rules {
	const char *what;  /* for messages: "log" */
	const char *start; /* the file must start so, as far as it goes; '*' stands for a number */
	bool named;	   /* the user gave the whole name, so the file may be anyone's */
	bool streams;	   /* it may be a character device, or a pipe of the user's */
	bool devices;	   /* it may be a block device or a character device */
	mode_t denied;	   /* the permissions that the file must not have, such as 0077 */
};

/* Whether the rules let @path be written. It changes nothing, and asks for no permission. */
int pmb_file_check(const char *path, const struct pmb_file_rules *rules, struct pmb_error *error);
/*
 * For a file that grows as a run goes on. It takes the flags of open, and returns a descriptor or
 * -1. A pipe that has no reader gives the code ENXIO.
 */
int pmb_file_open(const char *path, int flags, const struct pmb_file_rules *rules,
		  struct pmb_error *error);

/* A file that takes its name once it is whole and synced, with the old one's owner and mode. */
struct pmb_draft {
	FILE *file; /* NULL before it is opened and after it is closed */
	int directory;
	bool linked; /* it has the temporary name */
	char path[PATH_MAX], name[NAME_MAX + 1], temporary[32];
};

/* As pmb_file_check, and whether the permissions allow a draft. */
int pmb_draft_check(const char *path, const struct pmb_file_rules *rules, struct pmb_error *error);
int pmb_draft_open(struct pmb_draft *draft, const char *path, const struct pmb_file_rules *rules,
		   struct pmb_error *error);
/* Reports any write that failed. Of files that belong together, sync all before keeping any. */
int pmb_draft_sync(struct pmb_draft *draft, struct pmb_error *error);
/* Syncs it, gives it its name, syncs that, and closes it. It is closed after a failure too. */
int pmb_draft_keep(struct pmb_draft *draft, struct pmb_error *error);
/* Closes it if it is open, and leaves the old file as it was. */
void pmb_draft_drop(struct pmb_draft *draft);

/*
 * An identity tells a file or a device from any other, even from one that later gets its name and
 * its inode number. It is 0 for what does not exist yet.
 */
typedef _Atomic uint64_t pmb_identity;

/* It is 0 after a failure too, with errno set. */
uint64_t pmb_identity_of(const char *path);
/*
 * Opens a job's target, if @path still leads to what has this @identity. If that is 0, it takes
 * only a plain file, which O_CREAT makes, and sets it. It returns a descriptor or -1.
 */
int pmb_identity_open(const char *path, int flags, pmb_identity *identity, struct pmb_error *error);
/* Deletes @path, unless it has gone or something else has taken its place. */
int pmb_identity_remove(const char *path, uint64_t identity, struct pmb_error *error);
int pmb_fail_replaced(const char *path, struct pmb_error *error);

/* Each run has one of these wherever it has scratch files. It fills in the Xs when it starts. */
#define PMB_SCRATCH_STEM "pmbench-scratch."
#define PMB_SCRATCH_DIRECTORY PMB_SCRATCH_STEM "XXXXXXXX"

/* Such a directory, which only the user can enter. */
struct pmb_scratch {
	char path[PATH_MAX];
	int directory, lock;
};

/* What killed runs have left beside @path. Making it frees that space. */
uint64_t pmb_scratch_left_bytes(const char *path);
/* Set its path first, and delete it even after a failure. */
int pmb_scratch_make(struct pmb_scratch *scratch, struct pmb_error *error);
int pmb_scratch_delete(const struct pmb_scratch *scratch, struct pmb_error *error);

/* An empty directory for a command, which only its user can enter. */
struct pmb_workplace {
	char path[PATH_MAX]; /* absolute */
	const char *name;
	int parent, directory;
};

/* Beside one of the run's scratch files. Delete it even after a failure. */
int pmb_workplace_make(struct pmb_workplace *place, const char *scratch_file, const char *name,
		       uid_t uid, gid_t gid, struct pmb_error *error);
/* With all that is in it. */
int pmb_workplace_delete(const struct pmb_workplace *place, struct pmb_error *error);

/* Syncs the directory that @path is in, so that the name outlasts a power cut. It sets errno. */
int pmb_sync_name(const char *path);
/* The file that a symbolic link leads to. Any other @path is returned as it is. */
const char *pmb_link_follow(const char *path, struct pmb_arena *arena);
/* $TMPDIR, or else /var/tmp. */
const char *pmb_temporary_directory(void);
/* A file with no name, which goes when it is closed; or NULL. */
FILE *pmb_temporary_file(struct pmb_error *error);

#endif
