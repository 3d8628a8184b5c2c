/* Output paths that name a stream, which is written to and never replaced. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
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

struct stream {
	int fd;
	bool opened; /* or else it was a descriptor of this process already */
	int code;    /* of the first failure, after which nothing more is tried */
};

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

static ssize_t write_stream(void *cookie, const char *data, size_t bytes)
{
	struct stream *stream = cookie;
	size_t done = 0;

	while (done < bytes && !stream->code) {
		ssize_t moved;

		pmb_limit_wait(true);
		moved = write(stream->fd, data + done, bytes - done);
		stream->code = moved < 0 ? errno : 0;
		done += PMB_MAX(moved, 0);
	}
	errno = stream->code;
	return (ssize_t)done;
}

static int close_stream(void *cookie)
{
	const struct stream stream = *(struct stream *)cookie;

	free(cookie);
	pmb_limit_wait(stream.code == EINTR);
	return stream.opened ? close(stream.fd) : 0;
}

/* A descriptor is shared and not opened again, so that what its owner writes next follows on. */
FILE *pmb_stream_open(const char *path)
{
	const cookie_io_functions_t calls = { .write = write_stream, .close = close_stream };
	struct stream *stream = calloc(1, sizeof(*stream));
	const int own = pmb_stream_descriptor(path);
	FILE *out;

	if (!stream)
		return NULL;
	pmb_limit_wait(true);
	stream->opened = own < 0;
	stream->fd = own < 0 ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : own;
	out = stream->fd < 0 ? NULL : fopencookie(stream, "w", calls);
	if (!out && stream->opened && stream->fd >= 0)
		close(stream->fd);
	if (!out)
		free(stream);
	return out;
}
