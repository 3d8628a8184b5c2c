/* Follows a path one name at a time, so that no link can be slipped in after it has been judged. */
#ifndef PMBENCH_BASE_PLACE_H
#define PMBENCH_BASE_PLACE_H

#include "pmbench/files.h"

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

#endif
