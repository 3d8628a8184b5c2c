/* Who uses a device or a file. */
#include "facts.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>

/* A plan may ask about 65,536 files in a row, and reading the uses takes about a millisecond. */
#define USES_FRESH_NS (50 * PMB_MILLISECOND_NS)
/* The kernel allows a disk 255 partitions. */
#define MAX_MEMBERS 256

struct member {
	dev_t number;
	char name[32];
};

/* The devices that share bytes with the device or file at @path, which is the first. */
struct family {
	const struct pmb_host *host;
	const struct pmb_uses *uses;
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
	snprintf(member->name, sizeof(member->name), "%s", basename(directory));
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
	while (pmb_listing_next(&children))
		if (!children.is_link && pmb_sysfs_has(children.path.text, "partition"))
			add_member(family, children.path.text);
}

static const struct member *find_number(const struct family *family, dev_t number)
{
	for (size_t i = 0; number && i < family->count; i++)
		if (family->members[i].number == number)
			return &family->members[i];
	return NULL;
}

/* Not by name, since a device can have many nodes, and a file many links. */
static const struct member *find_node(const struct family *family, struct stat node)
{
	const struct stat *own = family->node;

	if ((node.st_mode & S_IFMT) != (own->st_mode & S_IFMT))
		return NULL;
	if (!S_ISREG(node.st_mode))
		return find_number(family, node.st_rdev);
	return node.st_dev == own->st_dev && node.st_ino == own->st_ino ? family->members : NULL;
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

static int check_mount(const struct family *family, const struct pmb_use *use,
		       struct pmb_error *error)
{
	const struct member *member = find_number(family, use->number);

	if (!member) /* swap, btrfs and the mount of an image give only the name */
		member = find_node(family, use->node);
	if (!member)
		return 0;
	if (use->place) {
		pmb_error_set(error, 0, "", "is mounted on %s", use->place);
		pmb_error_remedy(error, "unmount it (umount %s), or use a file there", use->place);
	} else {
		pmb_error_set(error, 0, "", "is in use as swap");
		pmb_error_remedy(error, "turn that off (swapoff %s)", use->source);
	}
	return blame(family, member, error);
}

static int check_holders(const struct family *family, const struct member *member,
			 struct pmb_error *error)
{
	struct pmb_text holder;
	struct pmb_path own;
	char alias[128];

	if (!pmb_sysfs_find_device(family->host, "block", member->number, &own))
		return 0;
	holder = pmb_sysfs_first_entry(own.text, "holders");
	if (!*holder.text)
		return 0;
	pmb_error_set(error, 0, "", "is held by %s", holder.text);
	if (pmb_sysfs_text(own.text, pmb_path_format("holders/%s/dm/name", holder.text).text, alias,
			   sizeof(alias)))
		pmb_error_remedy(error, "use /dev/mapper/%s, or remove it (dmsetup remove %s)",
				 alias, alias);
	else
		pmb_error_remedy(error, "use /dev/%s, or stop that device", holder.text);
	return blame(family, member, error);
}

/* @line is "start-end permissions offset major:minor inode path". */
static const struct member *find_mapping(const struct family *family, const char *process,
					 char *line)
{
	unsigned long start, end, inode;
	const struct member *member;
	char permissions[5], *at;
	unsigned high, low;
	int skipped;

	/* NOLINTNEXTLINE(cert-err34-c): the kernel printed these numbers from the same types */
	if (sscanf(line, "%lx-%lx %4s %*s %x:%x %lu %n", &start, &end, permissions, &high, &low,
		   &inode, &skipped) != 6 ||
	    !inode)
		return NULL;
	if (inode == family->node->st_ino && makedev(high, low) == family->node->st_dev)
		return family->members;
	at = line + skipped;
	at[strcspn(at, "\n")] = '\0';
	/* The private mappings of programs and libraries, which are most, need no look-up. */
	if (!strchr(permissions, 's') && strncmp(at, "/dev/", strlen("/dev/")) != 0)
		return NULL;
	/* map_files finds even a deleted node, but only root may follow it. */
	member = find_node(
		family, pmb_node_identify(
				pmb_path_format("%s/map_files/%lx-%lx", process, start, end).text));
	return member ? member
		      : find_node(family, pmb_node_identify(
						  pmb_path_format("%s/root%s", process, at).text));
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
	struct pmb_listing all = pmb_sysfs_list(family->host->sysroot, "proc");
	int result = 0;

	while (pmb_listing_next(&all))
		if (!result && isdigit((unsigned char)*all.name) &&
		    !pmb_sysfs_links_to(all.directory.text, "self", all.name))
			result = check_process(family, all.name, error);
	return result;
}

static int check_above(const struct family *subject, const struct pmb_use *via,
		       struct pmb_error *error);

/* NOLINTNEXTLINE(misc-no-recursion): loop devices stack, and the kernel allows no cycle */
static int check_loop(const struct family *family, const struct pmb_use *use,
		      struct pmb_error *error)
{
	const struct member *member = find_node(family, use->node);
	const struct stat node = { .st_mode = S_IFBLK, .st_rdev = use->number };

	if (!member)
		return 0;
	if (check_above(&(struct family){ family->host, family->uses, use->loop, &node }, NULL,
			error) ||
	    pmb_hold_claim(family->host, use->loop, &node, false, error))
		return pmb_fail_in(error, "%s backs a loop device", family->path);
	if (S_ISREG(family->node->st_mode))
		return 0;
	/* A loop device is no holder and does not open its backing device exclusively. */
	pmb_error_set(error, 0, "", "is held by %s", basename(use->loop));
	pmb_error_remedy(error, "detach it (losetup -d %s)", use->loop);
	return blame(family, member, error);
}

/* All that is built on @subject; or, with @via, on the bytes of it which that loop device shows. */
/* NOLINTNEXTLINE(misc-no-recursion): see check_loop */
static int check_above(const struct family *subject, const struct pmb_use *via,
		       struct pmb_error *error)
{
	struct family family = *subject;
	const struct pmb_uses *uses = family.uses;
	const bool block = S_ISBLK(family.node->st_mode);

	family.members[family.count++].number = family.node->st_rdev;
	if (block)
		add_relatives(&family);
	for (size_t i = 0; i < uses->count; i++) {
		const struct pmb_use *use = &uses->items[i];
		bool apart = via && (use == via || use->start_bytes >= via->end_bytes ||
				     use->end_bytes <= via->start_bytes);

		if (use->loop ? !apart && check_loop(&family, use, error)
			      : check_mount(&family, use, error))
			return -1;
	}
	for (size_t i = 0; block && i < family.count; i++)
		if (check_holders(&family, &family.members[i], error))
			return -1;
	return S_ISREG(family.node->st_mode) ? 0 : check_processes(&family, error);
}

struct descent {
	const struct family *top;
	struct pmb_error *error;
	int status;
};

/* Writing to a loop device, or to anything on one, changes what backs it. */
static bool check_backing(void *context, const struct pmb_device *layer, unsigned depth)
{
	struct descent *descent = context;
	const struct family *top = descent->top;
	struct pmb_device below;

	(void)depth;
	for (size_t i = 0; i < top->uses->count && !descent->status; i++) {
		const struct pmb_use *use = &top->uses->items[i];

		if (!use->loop || use->number != layer->number || !use->node.st_mode)
			continue;
		if (check_above(&(struct family){ top->host, top->uses, use->source, &use->node },
				use, descent->error))
			descent->status = pmb_fail_in(descent->error, "%s is stored in %s",
						      top->path, use->source);
		else if (pmb_device_read_node(top->host, &use->node, &below))
			pmb_device_walk(top->host, &below, check_backing, descent);
	}
	return !descent->status;
}

int pmb_device_check_users(const struct pmb_host *host, const char *path, const struct stat *node,
			   struct pmb_error *error)
{
	struct pmb_uses uses = { 0 };
	struct family family = { host, &uses, path, node };
	struct descent descent = { &family, error };
	struct pmb_device device;

	if (!pmb_device_read_node(host, node, &device))
		return pmb_fail(error, "check the path", "%s is not a block or dax device", path);
	if (device.system_ram) {
		pmb_device_refuse_ram(&device, error);
		return blame(&family, family.members, error);
	}
	if (pmb_uses_read(host, &uses, error) || check_above(&family, NULL, error))
		descent.status = -1;
	pmb_device_walk(host, &device, check_backing, &descent);
	pmb_arena_free(&uses.arena);
	return descent.status;
}

static int check_device(const struct pmb_host *host, const char *path, bool hold,
			struct pmb_error *error)
{
	struct stat node;

	if (stat(path, &node))
		return pmb_fail_errno(error, errno, "cannot examine %s", path);
	/* By now other ranks may have mapped it. */
	if (hold && pmb_hold_covers(host, &node))
		return 0;
	/* The kernel also knows the users that have no name here. */
	return pmb_device_check_users(host, path, &node, error)
		       ? -1
		       : pmb_hold_claim(host, path, &node, hold, error);
}

int pmb_device_check_idle(const struct pmb_host *host, const char *path, struct pmb_error *error)
{
	return check_device(host, path, false, error);
}

int pmb_device_hold(const struct pmb_host *host, const char *path, struct pmb_error *error)
{
	return check_device(host, path, true, error);
}

int pmb_file_check_idle(const struct pmb_host *host, const char *path, struct pmb_error *error)
{
	static struct pmb_uses uses;
	static uint64_t stale_ns;
	struct stat node;

	if (stat(path, &node))
		return 0;
	if (pmb_clock_monotonic_ns() >= stale_ns) {
		if (pmb_uses_read(host, &uses, error))
			return -1;
		stale_ns = pmb_clock_monotonic_ns() + USES_FRESH_NS;
	}
	return check_above(&(struct family){ host, &uses, path, &node }, NULL, error);
}
