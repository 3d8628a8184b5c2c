/* Follows a path one name at a time, so that no link can be slipped in after it has been judged. */
#ifndef PMBENCH_BASE_PLACE_H
#define PMBENCH_BASE_PLACE_H

#include "pmbench/tree.h"

/* An entry of a directory. */
struct pmb_place {
	int directory;
	char name[NAME_MAX + 1];
	bool exists;
	struct stat status;
	int no_follow; /* O_NOFOLLOW, or 0 for a link in /proc, which only the kernel can follow */
};

bool pmb_is_the_user(uid_t owner);
bool pmb_place_is_own(const struct pmb_place *place);
/* A link at the end is followed only @to_end. After a success, close the directory. */
int pmb_place_find(struct pmb_place *place, const char *path, bool to_end, struct pmb_error *error);

/* tree.c: adds up the @bytes of a file or of a whole directory, and may @delete it. 0 or an errno.
 */
int pmb_tree_walk(int parent, const char *name, bool delete, uint64_t *bytes);

/* edit.c: these return as those of tree.h do */

/* The directory that has the last @name of @path. It returns a descriptor or -1. */
int pmb_tree_parent(int root, const char *path, char name[NAME_MAX + 1]);
int pmb_tree_open_at(int directory, const char *name, int flags);
int pmb_tree_make_at(int directory, const char *name, const struct pmb_edit *edit);
int pmb_tree_set_mode(int directory, const char *name, mode_t mode);
int pmb_tree_set_owner(int directory, const char *name, uid_t uid, gid_t gid);
int pmb_write_all(int fd, const void *data, size_t bytes, uint64_t offset);

#endif
