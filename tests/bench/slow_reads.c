/*
 * Preloaded into pmbench, so that scripts/decisions can plant a gap of a known size. For every 100
 * reads of a file whose name ends in "slow", it makes 15 more of the same kind.
 */
#undef _FILE_OFFSET_BITS /* which would rename pread */

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MORE_PERCENT 15
/* The further read goes this far away, so that it finds the caches as the others do. */
#define ELSEWHERE_BYTES (64 << 10)

static bool is_slow(int fd)
{
	char link[64], path[PATH_MAX];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, path, sizeof(path));
	return length >= 4 && !memcmp(path + length - 4, "slow", 4);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pread64(int fd, void *buffer, size_t bytes, off64_t offset)
{
	/* pmbench starts new threads for every repeat, and each of these has one file. */
	static _Thread_local int percent = -1, owed;

	if (percent < 0)
		percent = is_slow(fd) ? MORE_PERCENT : 0;
	owed += percent;
	if (owed >= 100) {
		owed -= 100;
		syscall(SYS_pread64, fd, buffer, bytes, offset ^ ELSEWHERE_BYTES);
	}
	return syscall(SYS_pread64, fd, buffer, bytes, offset);
}
