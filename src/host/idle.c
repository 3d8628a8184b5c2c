/* Who uses a device. */
#include "sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libmount/libmount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The kernel allows a disk 255 partitions. */
#define MAX_MEMBERS 256

struct member {
	dev_t number;
	char name[32];
};

/* The devices that share bytes with the one at @path, which is the first. */
struct family {
	const struct pmb_host *host;
	const char *path;
	const struct stat *node;
	struct member members[MAX_MEMBERS];
	size_t count;
};

static void add_member(struct family *family, const char *directory)
{
	struct member *member;

	if (family->count == MAX_MEMBERS)
		return;
	member = &family->members[family->count++];
	member->number = pmb_sysfs_device_number(directory);
	snprintf(member->name, sizeof(member->name), "%s", pmb_path_name(directory));
}

static void add_relatives(struct family *family)
{
	struct pmb_listing children;
	struct pmb_path own;

	if (!pmb_sysfs_find_device(family->host, "block", family->node->st_rdev, &own))
		return;
	if (pmb_sysfs_ascend_to_disk(&own)) {
		add_member(family, own.text);
		return;
	}
	children = pmb_sysfs_list(own.text, ".");
	for (int i = 0; i < children.count; i++) {
		const struct dirent *entry = children.entries[i];
		struct pmb_path child = pmb_path_format("%s/%s", own.text, entry->d_name);

		if (entry->d_type != DT_LNK && pmb_sysfs_has(child.text, "partition"))
			add_member(family, child.text);
	}
	pmb_listing_free(&children);
}

static const struct member *find_number(const struct family *family, dev_t number)
{
	for (size_t i = 0; i < family->count; i++)
		if (family->members[i].number == number)
			return &family->members[i];
	return NULL;
}

/* By number, since a device can have many nodes. It does not wait for a file server. */
static const struct member *find_node(const struct family *family, const char *path)
{
	struct statx status;

	if (!path || *path != '/' ||
	    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE, &status) ||
	    (status.stx_mode & S_IFMT) != (family->node->st_mode & S_IFMT))
		return NULL;
	return find_number(family, makedev(status.stx_rdev_major, status.stx_rdev_minor));
}

/* Turns the message "is mounted" into a sentence about @member. */
static int blame(const struct family *family, const struct member *member, struct pmb_error *error)
{
	char predicate[sizeof(error->message)];

	memcpy(predicate, error->message, sizeof(predicate));
	if (member == family->members)
		snprintf(error->message, sizeof(error->message), "%s %s", family->path, predicate);
	else
		snprintf(error->message, sizeof(error->message), "%s overlaps %s, which %s",
			 family->path, member->name, predicate);
	error->code = EBUSY;
	return -1;
}

static int check_entry(const struct family *family, struct libmnt_fs *fs, struct pmb_error *error)
{
	const struct member *member = find_number(family, mnt_fs_get_devno(fs));
	const char *source = mnt_fs_get_srcpath(fs), *place = mnt_fs_get_target(fs);

	if (!member) /* swap and btrfs give only the name */
		member = find_node(family, source);
	if (!member)
		return 0;
	if (place) {
		pmb_error_set(error, 0, "", "is mounted on %s", place);
		pmb_error_remedy(error, "unmount it (umount %s), or use a file there", place);
	} else {
		pmb_error_set(error, 0, "", "is in use as swap");
		pmb_error_remedy(error, "turn that off (swapoff %s)", source);
	}
	return blame(family, member, error);
}

static int check_table(const struct family *family, const char *name,
		       int (*parse)(struct libmnt_table *, const char *), struct pmb_error *error)
{
	struct libmnt_iter *iterator = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *table = mnt_new_table();
	struct libmnt_fs *fs;
	int result = 0;

	if (!iterator || !table)
		result = pmb_fail_memory(error);
	else if (!parse(table, pmb_path_format("%s/%s", family->host->sysroot, name).text))
		while (!result && !mnt_table_next_fs(table, iterator, &fs))
			result = check_entry(family, fs, error);
	mnt_unref_table(table);
	mnt_free_iter(iterator);
	return result;
}

static int check_holders(const struct family *family, const struct member *member,
			 struct pmb_error *error)
{
	struct pmb_listing holders;
	struct pmb_path own;
	char alias[128];
	int result = 0;

	if (!pmb_sysfs_find_device(family->host, "block", member->number, &own))
		return 0;
	holders = pmb_sysfs_list(own.text, "holders");
	if (holders.count) {
		const char *name = holders.entries[0]->d_name;
		bool mapped =
			pmb_sysfs_text(own.text, pmb_path_format("holders/%s/dm/name", name).text,
				       alias, sizeof(alias));

		pmb_error_set(error, 0, "", "is held by %s", name);
		if (mapped)
			pmb_error_remedy(error,
					 "use /dev/mapper/%s, or remove it (dmsetup remove %s)",
					 alias, alias);
		else
			pmb_error_remedy(error, "use /dev/%s, or stop that device", name);
		result = blame(family, member, error);
	}
	pmb_listing_free(&holders);
	return result;
}

/* A loop device is no holder and does not open its backing device exclusively. */
static int check_loops(const struct family *family, struct pmb_error *error)
{
	struct pmb_listing disks = pmb_sysfs_list(family->host->sysroot, "sys/block");
	const struct member *member = NULL;
	char backing[PATH_MAX];

	for (int i = 0; i < disks.count && !member; i++) {
		const char *name = disks.entries[i]->d_name;

		pmb_sysfs_text(family->host->sysroot,
			       pmb_path_format("sys/block/%s/loop/backing_file", name).text,
			       backing, sizeof(backing));
		member = find_node(family, backing);
		if (member) {
			pmb_error_set(error, 0, "", "is held by %s", name);
			pmb_error_remedy(error, "detach it (losetup -d /dev/%s)", name);
		}
	}
	pmb_listing_free(&disks);
	return member ? blame(family, member, error) : 0;
}

/* @line is "start-end permissions offset major:minor inode path". */
static const struct member *find_mapping(const struct family *family, const char *process,
					 char *line)
{
	char permissions[5], *at;
	unsigned long start, end, high, low;
	unsigned long long inode;
	const struct member *member;
	int skipped = 0;

	start = strtoul(line, &at, 16);
	if (*at != '-')
		return NULL;
	end = strtoul(at + 1, &at, 16);
	if (sscanf(at, "%4s %*s %n", permissions, &skipped) != 1 || !skipped)
		return NULL;
	high = strtoul(at + skipped, &at, 16);
	if (*at != ':')
		return NULL;
	low = strtoul(at + 1, &at, 16);
	inode = strtoull(at, &at, 10);
	if (!inode)
		return NULL;
	if (inode == family->node->st_ino && makedev(high, low) == family->node->st_dev)
		return family->members;
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	/* Nearly all mappings are private ones of programs and libraries: spare them the look-up.
	 */
	if (!strchr(permissions, 's') && strncmp(at, "/dev/", strlen("/dev/")) != 0)
		return NULL;
	/* map_files finds even a deleted node, but only root may follow it. */
	member = find_node(family,
			   pmb_path_format("%s/map_files/%lx-%lx", process, start, end).text);
	return member ? member : find_node(family, pmb_path_format("%s/root%s", process, at).text);
}

static int check_process(const struct family *family, const char *pid, struct pmb_error *error)
{
	struct pmb_path process = pmb_path_format("%s/proc/%s", family->host->sysroot, pid);
	FILE *maps = fopen(pmb_path_format("%s/maps", process.text).text, "re");
	const struct member *member = NULL;
	char line[PATH_MAX + 128], command[32];

	if (!maps)
		return 0;
	while (!member && fgets(line, sizeof(line), maps))
		member = find_mapping(family, process.text, line);
	fclose(maps);
	if (!member)
		return 0;
	pmb_sysfs_text(process.text, "comm", command, sizeof(command));
	pmb_error_set(error, 0, "stop that process, and try again", "is mapped by process %s (%s)",
		      pid, command);
	return blame(family, member, error);
}

static int check_processes(const struct family *family, struct pmb_error *error)
{
	struct pmb_path proc = pmb_path_format("%s/proc", family->host->sysroot);
	struct pmb_listing processes = pmb_sysfs_list(proc.text, ".");
	int result = 0;

	for (int i = 0; i < processes.count && !result; i++) {
		const char *pid = processes.entries[i]->d_name;

		if (isdigit((unsigned char)*pid) && !pmb_sysfs_links_to(proc.text, "self", pid))
			result = check_process(family, pid, error);
	}
	pmb_listing_free(&processes);
	return result;
}

static int check_block(struct family *family, struct pmb_error *error)
{
	add_relatives(family);
	if (check_table(family, "proc/self/mountinfo", mnt_table_parse_file, error) ||
	    check_table(family, "proc/swaps", mnt_table_parse_swaps, error))
		return -1;
	for (size_t i = 0; i < family->count; i++)
		if (check_holders(family, &family->members[i], error))
			return -1;
	return check_loops(family, error);
}

static int refuse_ram(const struct family *family, const struct pmb_device *device,
		      struct pmb_error *error)
{
	pmb_error_set(error, 0, "", "is online as system RAM on node %d", device->ram_node);
	pmb_error_remedy(error,
			 "measure that memory with memory_node=%d, or take it back "
			 "(daxctl reconfigure-device --force --mode=devdax %s)",
			 device->ram_node, device->name);
	return blame(family, family->members, error);
}

int pmb_device_check_users(const struct pmb_host *host, const char *path, const struct stat *node,
			   struct pmb_error *error)
{
	struct family family = { host, path, node, { { node->st_rdev, "" } }, 1 };
	struct pmb_device device;

	if (S_ISBLK(node->st_mode)) {
		if (check_block(&family, error))
			return -1;
	} else if (!S_ISCHR(node->st_mode) || !pmb_device_read_dax(host, node->st_rdev, &device)) {
		return pmb_fail(error, "check the path", "%s is not a block or dax device", path);
	} else if (device.system_ram) {
		return refuse_ram(&family, &device, error);
	}
	return check_processes(&family, error);
}

int pmb_device_check_idle(const struct pmb_host *host, const char *path, struct pmb_error *error)
{
	struct stat node;
	int fd;

	if (stat(path, &node))
		return pmb_fail_errno(error, errno, "cannot examine %s", path);
	if (pmb_device_check_users(host, path, &node, error))
		return -1;
	if (!S_ISBLK(node.st_mode))
		return 0;
	/* The kernel also knows the users that have no name here. */
	fd = open(path, O_RDONLY | O_EXCL | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		close(fd);
	} else if (errno == EBUSY) {
		pmb_error_set(
			error, EBUSY, NULL,
			"%s is claimed by another program, or mounted out of this one's sight",
			path);
		return -1;
	}
	return 0;
}
