/*
 * Changes and copies directories that a command's user can write to, while pmbench may be root. So
 * nothing here follows a link, enters another mount, or makes a program that sets its user.
 * Functions that return an int give 0 or an errno, unless they say otherwise.
 */
#ifndef PMBENCH_TREE_H
#define PMBENCH_TREE_H

#include "pmbench/files.h"

enum pmb_edit_kind {
	PMB_EDIT_MAKE, /* unless it is there. A symbolic link's target is the data. */
	PMB_EDIT_WRITE,
	PMB_EDIT_RESIZE, /* to the offset */
	PMB_EDIT_EXTEND, /* the same, but it never shortens */
	PMB_EDIT_PUNCH,	 /* as many bytes as the span has */
	PMB_EDIT_REMOVE,
	PMB_EDIT_RENAME, /* for these three, the other path is the data */
	PMB_EDIT_EXCHANGE,
	PMB_EDIT_LINK,
	PMB_EDIT_MODE,
	PMB_EDIT_OWNER,
};

/* What one system call did to a tree. */
struct pmb_edit {
	enum pmb_edit_kind kind;
	const char *path; /* from the tree's root */
	const void *data;
	size_t bytes; /* of the data; a text's NUL counts */
	uint64_t offset;
	uint64_t span; /* of the whole call, where a large write comes in pieces */
	mode_t mode;   /* with the type, for PMB_EDIT_MAKE */
	uid_t uid;     /* -1 leaves it, as does a @gid of -1 */
	gid_t gid;
};

int pmb_tree_edit(int root, const struct pmb_edit *edit);
/* Opens a regular file, even one whose owner has denied that. It returns a descriptor or -1. */
int pmb_tree_open(int root, const char *path, int flags);
/* Makes a new directory that only @uid can enter. It returns a descriptor or -1. */
int pmb_tree_make(const char *path, uid_t uid, gid_t gid, struct pmb_error *error);

/* A name in a directory. */
struct pmb_tree_spot {
	int directory;
	const char *name;
};

#define PMB_TREES_DIFFER (-1)
#define PMB_TREE_IS_SHARED (-2) /* one of its files has a hard link outside it */

/*
 * Makes @to like @from, with its owners, modes and hard links, and writes only what differs.
 * Sockets and devices are left out. Unless it returns 0, @where has the path from the root.
 */
int pmb_tree_mirror(struct pmb_tree_spot from, struct pmb_tree_spot to, char where[PATH_MAX]);
/* The same walk, over names and contents only. It changes nothing. */
int pmb_tree_compare(struct pmb_tree_spot from, struct pmb_tree_spot to, char where[PATH_MAX]);

#endif
