/* A hold is an open descriptor, so it ends with the process however that ends. */
#include "facts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Only the main thread takes and drops these. */
static struct hold {
	char name[32];	 /* of the device or the namespace */
	char disk[32];	 /* that a partition is on; for anything else, its own name */
	char within[32]; /* the namespace that a device is on */
	int fd;
	struct hold *next;
} * holds;

static bool is_held(const char *name, bool or_a_partition)
{
	for (const struct hold *hold = holds; hold; hold = hold->next)
		if (!strcmp(hold->name, name) || (or_a_partition && !strcmp(hold->disk, name)))
			return true;
	return false;
}

static int finish(struct hold hold, bool keep, struct pmb_error *error)
{
	struct hold *kept = keep ? malloc(sizeof(*kept)) : NULL;

	if (!kept) {
		close(hold.fd);
		return keep ? pmb_fail_memory(error) : 0;
	}
	hold.next = holds;
	*kept = hold;
	holds = kept;
	return 0;
}

void pmb_holds_drop(const char *name)
{
	for (struct hold **link = &holds, *hold; (hold = *link);) {
		if (name && strcmp(hold->disk, name) != 0 && strcmp(hold->within, name) != 0) {
			link = &hold->next;
			continue;
		}
		*link = hold->next;
		close(hold->fd);
		free(hold);
	}
}

void pmb_holds_release(void)
{
	pmb_holds_drop(NULL);
}

/* A directory in sysfs is the same whichever node names the device, and no library locks it. */
static int lock(const char *directory, struct hold hold, bool keep, struct pmb_error *error)
{
	hold.fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (hold.fd < 0)
		return pmb_fail_errno(error, errno, "cannot open %s", directory);
	if (!flock(hold.fd, (keep ? LOCK_EX : LOCK_SH) | LOCK_NB))
		return finish(hold, keep, error);
	close(hold.fd);
	pmb_error_set(error, 0, "wait for it to end", "%s is in use by another pmbench", hold.name);
	error->code = EBUSY;
	return -1;
}

int pmb_namespace_lock(const struct pmb_host *host, const char *name, bool keep,
		       struct pmb_error *error)
{
	struct hold hold = { "" };

	PMB_SET_TEXT(hold.name, name);
	if (!*name || is_held(name, false))
		return 0;
	return lock(pmb_path_format("%s/sys/bus/nd/devices/%s", host->sysroot, name).text, hold,
		    keep, error);
}

static struct hold identify(const struct pmb_host *host, const struct stat *node,
			    struct pmb_path *disk)
{
	struct pmb_device device;
	struct hold hold = { "" };

	pmb_device_read_node(host, node, &device);
	PMB_SET_TEXT(hold.name, device.name);
	PMB_SET_TEXT(hold.within, device.namespace_name);
	pmb_sysfs_find_device(host, S_ISBLK(node->st_mode) ? "block" : "char", node->st_rdev, disk);
	pmb_sysfs_ascend_to_disk(disk);
	PMB_SET_TEXT(hold.disk, basename(disk->text));
	return hold;
}

bool pmb_hold_covers(const struct pmb_host *host, const struct stat *node)
{
	struct pmb_path disk = { "" };
	struct hold hold = identify(host, node, &disk);

	return is_held(hold.name, false) || is_held(hold.disk, false);
}

/* Processes take turns, or two that only tried at the same moment would refuse each other. */
static int claim_block(const char *path, const char *disk, struct hold hold, bool keep,
		       struct pmb_error *error)
{
	int turn = open(disk, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status = 0;

	flock(turn, LOCK_EX);
	hold.fd = open(path, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);
	if (hold.fd >= 0)
		status = finish(hold, keep, error);
	else if (errno == EBUSY)
		status = pmb_fail_errno(
			error, EBUSY,
			"%s is claimed by another program, or mounted out of this one's sight",
			path);
	else if (keep)
		status = pmb_fail_errno(error, errno, "cannot open %s", path);
	close(turn);
	return status;
}

int pmb_hold_claim(const struct pmb_host *host, const char *path, const struct stat *node,
		   bool keep, struct pmb_error *error)
{
	struct pmb_path disk = { "" };
	struct hold hold = identify(host, node, &disk);

	if (!*hold.name)
		return pmb_fail_errno(error, ENOENT, "cannot find %s in sysfs", path);
	if (pmb_hold_covers(host, node) || (!keep && is_held(hold.name, true)))
		return 0;
	if (pmb_namespace_lock(host, hold.within, false, error))
		return -1;
	/* The kernel grants no claim on a disk beside one on its partition, even to one process. */
	pmb_holds_drop(hold.name);
	return S_ISBLK(node->st_mode) ? claim_block(path, disk.text, hold, keep, error)
				      : lock(disk.text, hold, keep, error);
}
