/* A target is opened many times and by name, and must be the same file each time. */
#include "place.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A pipe that has taken a file's place must not keep anyone waiting. */
#define CAREFULLY (O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/* ext4 and XFS give a deleted file's inode number to the next file, with another generation. */
static uint64_t identify(int fd, const struct stat *status)
{
	long generation = 0;

	if (S_ISBLK(status->st_mode) || S_ISCHR(status->st_mode))
		return pmb_random_derive(status->st_mode & S_IFMT, status->st_rdev) | 1;
	/* The filesystems that have no generations say so with all sorts of other codes. */
	if (fd >= 0 && S_ISREG(status->st_mode) && ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    errno == EIO)
		return 0;
	return pmb_random_derive(pmb_random_derive(status->st_dev, status->st_ino), generation) | 1;
}

static uint64_t identity_at(int directory, const char *name)
{
	struct stat status;
	uint64_t identity;
	int fd = -1;

	if (fstatat(directory, name, &status, 0))
		return 0;
	if (S_ISREG(status.st_mode)) {
		fd = openat(directory, name, O_RDONLY | CAREFULLY);
		if (fd < 0 && errno != EACCES)
			return 0;
	}
	identity = identify(fd, &status);
	if (fd >= 0)
		close(fd);
	return identity;
}

uint64_t pmb_identity_of(const char *path)
{
	return identity_at(AT_FDCWD, path);
}

int pmb_fail_replaced(const char *path, struct pmb_error *error)
{
	return pmb_fail(error,
			"keep other programs away from the job's files while it runs, or choose "
			"another directory",
			"%s is no longer the file that was checked: something else has made, moved "
			"or replaced it, so it is left alone",
			path);
}

/* Threads and ranks that share a new file all try to make it, and the later ones find it there. */
static int confirm(int fd, const char *path, pmb_identity *identity, struct pmb_error *error)
{
	const uint64_t expected = *identity;
	struct stat status;
	const uint64_t found = fstat(fd, &status) ? 0 : identify(fd, &status);

	if (!found)
		return pmb_fail_errno(error, errno, "cannot examine %s", path);
	if (expected)
		return found == expected ? 0 : pmb_fail_replaced(path, error);
	if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
		return pmb_fail_replaced(path, error);
	*identity = found;
	return 0;
}

int pmb_identity_open(const char *path, int flags, pmb_identity *identity, struct pmb_error *error)
{
	const bool known = *identity;
	int fd, status;

	flags = known ? flags & ~(O_CREAT | O_EXCL) : flags | O_NOFOLLOW;
	fd = open(path, flags | CAREFULLY, 0666);
	if (fd < 0 && (errno == ELOOP || errno == EEXIST))
		return pmb_fail_replaced(path, error);
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot %s %s",
				      flags & O_CREAT ? "create" : "open", path);
	status = confirm(fd, path, identity, error);
	if (!status && fcntl(fd, F_SETFL, flags))
		status = pmb_fail_errno(error, errno, "cannot open %s", path);
	if (!status)
		return fd;
	/* Without its identity, nobody else could delete the file that was just made. */
	if (flags & O_EXCL && !*identity)
		unlink(path);
	close(fd);
	return -1;
}

int pmb_identity_remove(const char *path, uint64_t identity, struct pmb_error *error)
{
	struct pmb_place place;
	uint64_t found;
	int code = 0;

	if (!identity)
		return 0;
	if (pmb_place_find(&place, path, false, error))
		return error->code == ENOENT ? 0 : pmb_fail_in(error, "cannot delete %s", path);
	found = identity_at(place.directory, place.name);
	if (!found || (found == identity && unlinkat(place.directory, place.name, 0)))
		code = errno;
	close(place.directory);
	/* Another rank may have come first. */
	if (code && code != ENOENT && code != ESTALE)
		return pmb_fail_errno(error, code, "cannot delete %s", path);
	return 0;
}
