/*
 * Directories that a command fills. Their user may have planted anything there, and root deletes
 * them, so nothing here goes by a path, follows a link or enters another mount.
 */
#include "place.h"

#include "pmbench/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(misc-no-recursion): it ends with the descriptors, at the latest */
int pmb_tree_walk(int parent, const char *name, bool delete, uint64_t *bytes)
{
	struct stat status, above;
	DIR *entries;
	int fd, code = 0;

	if (fstat(parent, &above) || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT || errno == ESTALE ? 0 : errno;
	*bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
	if (!S_ISDIR(status.st_mode))
		return delete &&unlinkat(parent, name, 0) && errno != ENOENT && errno != ESTALE
			       ? errno
			       : 0;
	if (status.st_dev != above.st_dev)
		return EBUSY;
	/* Root needs no permission, and anyone else can change only what is theirs anyway. */
	if (delete &&geteuid())
		fchmodat(parent, name, S_IRWXU, 0);
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return errno;
	entries = fdopendir(fd);
	if (!entries) {
		close(fd);
		return ENOMEM;
	}
	for (const struct dirent *entry; !code && (entry = readdir(entries));)
		if (!PMB_AMONG(entry->d_name, ".", ".."))
			code = pmb_tree_walk(fd, entry->d_name, delete, bytes);
	closedir(entries);
	if (!code && delete &&unlinkat(parent, name, AT_REMOVEDIR))
		return errno;
	return code;
}

int pmb_workplace_make(struct pmb_workplace *place, const char *scratch_file, const char *name,
		       uid_t uid, gid_t gid, struct pmb_error *error)
{
	struct pmb_place beside;
	char *whole;

	*place = (struct pmb_workplace){ .name = name, .parent = -1, .directory = -1 };
	if (pmb_place_find(&beside, scratch_file, false, error))
		return -1;
	place->parent = openat(beside.directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	close(beside.directory);
	whole = realpath(scratch_file, NULL);
	if (whole)
		snprintf(place->path, sizeof(place->path), "%.*s%s", (int)(basename(whole) - whole),
			 whole, name);
	free(whole);
	/* Another user must be able to pass through the scratch directory, and no more. */
	if (*place->path && !mkdirat(place->parent, name, S_IRWXU))
		place->directory = openat(place->parent, name,
					  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (place->directory < 0 || (uid != geteuid() && (fchmod(place->parent, 0711) ||
							  fchown(place->directory, uid, gid))))
		return pmb_fail_errno(error, errno, "cannot create a directory beside %s",
				      scratch_file);
	return 0;
}

int pmb_workplace_delete(const struct pmb_workplace *place, struct pmb_error *error)
{
	int code = 0;

	if (place->directory >= 0) {
		close(place->directory);
		code = pmb_tree_walk(place->parent, place->name, true, &(uint64_t){ 0 });
	}
	if (place->parent >= 0)
		close(place->parent);
	return code ? pmb_fail_errno(error, code, "cannot delete %s", place->path) : 0;
}
