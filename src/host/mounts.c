/* What the mount table says of one filesystem. */
#include "facts.h"

#include <fcntl.h>
#include <libmount/libmount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* XFS_IOC_FSGEOMETRY_V1, whose header comes only with xfsprogs. */
struct xfs_geometry {
	uint32_t before[23], flags, after[4];
};
#define XFS_GEOMETRY _IOR('X', 100, struct xfs_geometry)
#define XFS_HAS_REFLINK (1 << 20)

static void ask_filesystem(struct pmb_mount *mount)
{
	int fd = open(mount->place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct xfs_geometry geometry = { 0 };
	struct statvfs status;

	if (fd < 0)
		return;
	if (!fstatvfs(fd, &status))
		mount->block_bytes = status.f_bsize;
	if (mount->xfs && !ioctl(fd, XFS_GEOMETRY, &geometry))
		mount->reflink = geometry.flags & XFS_HAS_REFLINK;
	close(fd);
}

/* "" for an option without a value. */
static struct pmb_text option_of(struct libmnt_fs *fs, const char *name)
{
	char *value = NULL;
	size_t length = 0;

	if (mnt_fs_get_option(fs, name, &value, &length))
		return (struct pmb_text){ "absent" };
	return pmb_format_text("%.*s", (int)length, value ? value : "");
}

static void describe(const struct pmb_host *host, struct libmnt_fs *fs, struct pmb_mount *mount)
{
	const char *type = mnt_fs_get_fstype(fs), *source = mnt_fs_get_srcpath(fs);
	struct stat status;

	if (type)
		PMB_SET_TEXT(mount->type, strcmp(type, "nfs4") ? type : "nfs");
	if (source && *source == '/' && !stat(source, &status) && S_ISBLK(status.st_mode))
		mount->source = status.st_rdev;
	PMB_SET_TEXT(mount->flags, mnt_fs_get_vfs_options(fs));
	PMB_SET_TEXT(mount->place, mnt_fs_get_target(fs));
	mount->xfs = mnt_fs_match_fstype(fs, "xfs");
	mount->dax = PMB_AMONG(option_of(fs, "dax").text, "", "always");
	mount->dax_never = !strcmp(option_of(fs, "dax").text, "never");
	mount->journals_data = !strcmp(option_of(fs, "data").text, "journal");
	/* XFS counts sectors, and ext4 blocks, which for DAX are pages. */
	if (mount->xfs)
		mount->stripe_bytes =
			strtoull(option_of(fs, "sunit").text, NULL, 10) * PMB_SYSFS_SECTOR_BYTES;
	else
		mount->stripe_bytes =
			strtoull(option_of(fs, "stripe").text, NULL, 10) * host->page_bytes;
	/* A bind mount of one directory cannot be made again from the device. */
	if (!strcmp(mnt_fs_get_root(fs), "/"))
		pmb_append_in_quotes(mount->word, sizeof(mount->word), mount->place);
	/* What is left of a path could be another mount's. */
	if (strlen(mount->word) == sizeof(mount->word) - 1)
		*mount->word = '\0';
}

static struct pmb_mount find(const struct pmb_host *host, dev_t number, int direction,
			     const char *path)
{
	struct libmnt_table *table = mnt_new_table_from_file(
		pmb_path_format("%s/proc/self/mountinfo", host->sysroot).text);
	struct libmnt_fs *fs = mnt_table_find_devno(table, number, direction);
	struct pmb_mount mount = { "" };
	char real[PATH_MAX];

	/* On btrfs and overlayfs a file's device number is not the mount's. */
	if (table && !fs && path && realpath(path, real))
		fs = mnt_table_find_mountpoint(table, real, direction);
	if (fs && mnt_fs_get_root(fs))
		describe(host, fs, &mount);
	mnt_unref_table(table);
	return mount;
}

struct pmb_mount pmb_mount_find(const struct pmb_host *host, const struct pmb_device *device)
{
	struct pmb_mount mount = find(host, device->number, MNT_ITER_FORWARD, NULL);

	if (*mount.type && !*host->sysroot)
		ask_filesystem(&mount);
	return mount;
}

struct pmb_mount pmb_mount_under(const struct pmb_host *host, const char *path, dev_t id)
{
	return find(host, id, MNT_ITER_BACKWARD, path);
}
