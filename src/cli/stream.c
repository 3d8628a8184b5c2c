/* Output paths that name a stream, which is written to and never replaced. */
#include "cli.h"

#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own limit. */
#define MAX_LINKS 40

/* The N of the /proc/PID/fd/N that @path leads through, as /dev/stderr and /dev/fd/3 do; or -1. */
static int descriptor_named(const char *path)
{
	char link[PATH_MAX], parent[PATH_MAX], target[PATH_MAX];

	snprintf(link, sizeof(link), "%s", path);
	for (int depth = 0; depth < MAX_LINKS; depth++) {
		ssize_t bytes = readlink(link, target, sizeof(target) - 1);
		const char *directory = dirname(memcpy(parent, link, strlen(link) + 1));
		struct statfs filesystem;
		char *end;
		long number = strtol(basename(link), &end, 10);

		if (!*end && !statfs(directory, &filesystem) &&
		    filesystem.f_type == PROC_SUPER_MAGIC)
			return (int)number;
		if (bytes < 0)
			break;
		target[bytes] = '\0';
		if (*target == '/')
			snprintf(link, sizeof(link), "%s", target);
		else
			snprintf(link, sizeof(link), "%s/%s", directory, target);
	}
	return -1;
}

int pmb_stream_descriptor(const char *path)
{
	struct stat named, own;
	int fd;

	if (!strcmp(path, "-"))
		return STDOUT_FILENO;
	fd = descriptor_named(path);
	if (fd < 0 || stat(path, &named) || fstat(fd, &own))
		return -1;
	return named.st_dev == own.st_dev && named.st_ino == own.st_ino ? fd : -1;
}

bool pmb_is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || descriptor_named(path) >= 0 ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}
