#include "pmbench/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *pmb_link_follow(const char *path, struct pmb_arena *arena)
{
	char real[PATH_MAX];

	return readlink(path, real, 1) > 0 && realpath(path, real) ? pmb_arena_copy(arena, real)
								   : path;
}

/* Not in /tmp, which is often memory. */
const char *pmb_temporary_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/var/tmp";
}

FILE *pmb_temporary_file(struct pmb_error *error)
{
	char path[PATH_MAX];
	FILE *file;
	int fd;

	snprintf(path, sizeof(path), "%s/pmbench-XXXXXX", pmb_temporary_directory());
	fd = mkostemp(path, O_CLOEXEC);
	file = fd < 0 ? NULL : fdopen(fd, "w+");
	if (!file)
		pmb_error_set(error, errno, "set TMPDIR to a directory that you may write to",
			      "cannot create %s", path);
	if (fd >= 0)
		unlink(path);
	if (fd >= 0 && !file)
		close(fd);
	return file;
}
