/* What the kernel has built on devices and files: mounts, swap areas and loop devices. */
#include "facts.h"

#include <fcntl.h>
#include <libmount/libmount.h>
#include <sys/sysmacros.h>

struct stat pmb_node_identify(const char *path)
{
	struct statx found;

	if (!path || *path != '/' ||
	    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_INO,
		  &found))
		return (struct stat){ 0 };
	return (struct stat){ .st_mode = found.stx_mode,
			      .st_ino = found.stx_ino,
			      .st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
			      .st_rdev = makedev(found.stx_rdev_major, found.stx_rdev_minor) };
}

static void add(struct pmb_uses *uses, struct pmb_use use)
{
	use.node = pmb_node_identify(use.source);
	use.source = pmb_arena_copy(&uses->arena, use.source);
	use.place = pmb_arena_copy(&uses->arena, use.place);
	PMB_PUSH(&uses->arena, uses->items, uses->count, use);
}

static void add_table(const struct pmb_host *host, struct pmb_uses *uses, const char *name,
		      int (*parse)(struct libmnt_table *, const char *))
{
	struct libmnt_iter *iterator = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *table = mnt_new_table();
	struct libmnt_fs *fs;

	if (!iterator || !table)
		uses->arena.failed = true;
	else if (!parse(table, pmb_path_format("%s/%s", host->sysroot, name).text))
		while (!mnt_table_next_fs(table, iterator, &fs))
			add(uses, (struct pmb_use){ .source = mnt_fs_get_srcpath(fs),
						    .place = mnt_fs_get_target(fs),
						    .number = mnt_fs_get_devno(fs) });
	mnt_unref_table(table);
	mnt_free_iter(iterator);
}

int pmb_uses_read(const struct pmb_host *host, struct pmb_uses *uses, struct pmb_error *error)
{
	struct pmb_listing disks = pmb_sysfs_list(host->sysroot, "sys/block");
	char backing[PATH_MAX];

	pmb_arena_free(&uses->arena);
	*uses = (struct pmb_uses){ 0 };
	add_table(host, uses, "proc/self/mountinfo", mnt_table_parse_file);
	add_table(host, uses, "proc/swaps", mnt_table_parse_swaps);
	while (pmb_listing_next(&disks)) {
		const char *disk = disks.path.text;
		struct pmb_use use = { backing };

		if (!pmb_sysfs_text(disk, "loop/backing_file", backing, sizeof(backing)))
			continue;
		use.loop = pmb_arena_printf(&uses->arena, "/dev/%s", disks.name);
		use.number = pmb_sysfs_device_number(disk);
		use.start_bytes = pmb_sysfs_number(disk, "loop/offset", 0);
		use.end_bytes = use.start_bytes +
				pmb_sysfs_number(disk, "size", 0) * PMB_SYSFS_SECTOR_BYTES;
		add(uses, use);
	}
	return uses->arena.failed ? pmb_fail_memory(error) : 0;
}
