/* What a path is. It is opened only once it is known to be a regular file or a directory. */
#include "facts.h"

#include "pmbench/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool may(const char *path, int mode)
{
	return !faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

static bool grants_map_sync(const struct pmb_host *host, int fd)
{
	void *map = mmap(NULL, host->page_bytes, PROT_READ, MAP_SHARED_VALIDATE | MAP_SYNC, fd, 0);

	if (map == MAP_FAILED)
		return false;
	munmap(map, host->page_bytes);
	return true;
}

static void read_statx(const char *path, struct pmb_target *target)
{
	struct statx status;
	unsigned mask = 0;

#ifdef STATX_DIOALIGN /* Linux 6.1 */
	mask = STATX_DIOALIGN;
#endif
	if (statx(AT_FDCWD, path, 0, mask, &status))
		return;
	target->statx_dax = status.stx_attributes & STATX_ATTR_DAX;
#ifdef STATX_DIOALIGN
	if ((status.stx_mask & STATX_DIOALIGN) && !target->in_memory)
		target->direct_align_bytes = status.stx_dio_offset_align;
#endif
	/* DAX copies bytes whatever the flags, though statx gives the device's alignment. */
	if (target->statx_dax && target->kind == PMB_TARGET_FILE)
		target->direct_align_bytes = 1;
}

static void probe_file(const struct pmb_host *host, const char *path, struct pmb_target *target)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	read_statx(path, target);
	target->dax = target->statx_dax && !target->device.asynchronous;
	if (fd < 0)
		return;
	target->dax = grants_map_sync(host, fd);
	close(fd);
}

/* A mistyped device name must not become a file in /dev. /dev/shm is there for files. */
static bool holds_devices(const char *directory, const struct stat *status)
{
	struct pmb_path real;
	struct stat devices;

	if (stat("/dev", &devices) || devices.st_dev != status->st_dev ||
	    !realpath(directory, real.text))
		return false;
	pmb_append(real.text, sizeof(real.text), "/");
	return !strncmp(real.text, "/dev/", strlen("/dev/")) &&
	       strncmp(real.text, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

static int probe_missing(const struct pmb_host *host, const char *path,
			 const struct pmb_target *sibling, struct pmb_target *target,
			 struct pmb_error *error)
{
	struct pmb_path copy = pmb_path_format("%s", path);
	const bool names_a_file = *path && path[strlen(path) - 1] != '/';
	const char *directory = names_a_file ? dirname(copy.text) : path;
	struct stat status;

	if (!lstat(path, &status))
		return pmb_fail(error, "repair or remove the link",
				"%s is a symbolic link to something that does not exist", path);
	if (stat(directory, &status)) {
		pmb_error_set(error, errno, "create the directory, or check the path",
			      "cannot use the directory %s", directory);
		return -1;
	}
	if (holds_devices(directory, &status))
		return pmb_fail(error, "check the name: lsblk and daxctl list show the devices",
				"there is no device %s", path);
	target->kind = PMB_TARGET_FILE;
	target->filesystem_id = status.st_dev;
	target->readable = target->writable = may(directory, W_OK | X_OK);
	return pmb_filesystem_probe(host, directory, sibling, target, error);
}

static const char *unusable_kind(mode_t mode)
{
	if (S_ISCHR(mode))
		return "a character device, but not a dax device";
	return S_ISFIFO(mode) ? "a pipe" : "a socket";
}

static int probe_device(const struct pmb_host *host, const char *path, const struct stat *node,
			struct pmb_target *target, struct pmb_error *error)
{
	if (!pmb_device_read_node(host, node, &target->device))
		return pmb_fail(error, "name a file, a directory, a block device or a dax device",
				"%s is %s", path, unusable_kind(node->st_mode));
	if (!target->device.number)
		return pmb_fail(error, "check the name: lsblk shows the devices",
				"%s names a block device that the kernel does not list", path);
	target->dax = S_ISCHR(node->st_mode);
	target->kind = target->dax ? PMB_TARGET_DEVDAX : PMB_TARGET_BLOCK;
	target->size_bytes = target->device.size_bytes;
	target->direct_align_bytes = target->device.sector_bytes;
	target->writable = target->writable && !target->device.read_only;
	if (target->dax)
		read_statx(path, target);
	return 0;
}

int pmb_target_probe(const struct pmb_host *host, const char *path,
		     const struct pmb_target *sibling, struct pmb_target *target,
		     struct pmb_error *error)
{
	struct pmb_target earlier;
	struct stat status;
	int search;

	if (sibling == target) {
		earlier = *target;
		sibling = &earlier;
	}
	*target = (struct pmb_target){ .device = PMB_NO_DEVICE };
	if (stat(path, &status))
		return errno == ENOENT ? probe_missing(host, path, sibling, target, error)
				       : pmb_fail_errno(error, errno, "cannot examine %s", path);
	/* An automount comes into being only when something looks inside it. */
	if (S_ISDIR(status.st_mode))
		(void)stat(pmb_path_format("%s/.", path).text, &status);
	search = S_ISDIR(status.st_mode) ? X_OK : 0;
	target->exists = true;
	target->filesystem_id = status.st_dev;
	target->identity = pmb_identity_of(path);
	if (!target->identity)
		return pmb_fail_errno(error, errno, "cannot examine %s", path);
	target->readable = may(path, R_OK | search);
	target->writable = may(path, W_OK | search);
	if (S_ISDIR(status.st_mode)) {
		target->kind = PMB_TARGET_DIRECTORY;
		return pmb_filesystem_probe(host, path, sibling, target, error);
	}
	if (!S_ISREG(status.st_mode))
		return probe_device(host, path, &status, target, error);
	target->kind = PMB_TARGET_FILE;
	target->size_bytes = (uint64_t)status.st_size;
	if (pmb_filesystem_probe(host, path, sibling, target, error))
		return -1;
	probe_file(host, path, target);
	return 0;
}
