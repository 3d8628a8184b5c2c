/* Output paths that name a stream, which is written to and never replaced. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own limit. */
#define MAX_LINKS 40
/* After a signal, a pipe has two more seconds to find its reader. */
#define WAIT_MS 20
#define PATIENCE_WAITS 100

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

const struct pmb_file_rules pmb_output_rules = { "output", .named = true, .streams = true };

static int open_for_reader(const char *path, struct pmb_error *error)
{
	struct stat status;
	int fd, waits = 0;

	while ((fd = pmb_file_open(path, O_WRONLY | O_APPEND, &pmb_output_rules, error)) < 0 &&
	       error->code == ENXIO && !stat(path, &status) && S_ISFIFO(status.st_mode)) {
		if (pmb_signal_status(0) && ++waits > PATIENCE_WAITS)
			return pmb_fail_errno(error, EINTR, "cannot write to %s", path);
		poll(NULL, 0, WAIT_MS);
	}
	return fd;
}

/* A descriptor is shared and not opened again, so that what its owner writes next follows on. */
FILE *pmb_stream_open(const char *path, struct pmb_error *error)
{
	const cookie_io_functions_t calls = { .write = write_stream, .close = close_stream };
	const int own = pmb_stream_descriptor(path);
	const int fd = own < 0 ? open_for_reader(path, error) : own;
	struct stream *stream;
	FILE *out = NULL;

	if (fd < 0)
		return NULL;
	stream = malloc(sizeof(*stream));
	if (stream) {
		*stream = (struct stream){ fd, own < 0 };
		out = fopencookie(stream, "w", calls);
	}
	if (out)
		return out;
	(void)pmb_fail_memory(error);
	if (own < 0)
		close(fd);
	free(stream);
	return NULL;
}
