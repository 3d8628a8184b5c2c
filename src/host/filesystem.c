/* The facts that a file or directory has from its filesystem. */
#include "facts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_remote(const char *type)
{
	static const char types[] = " 9p afs beegfs ceph cifs dvs gfs2 gpfs lustre nfs ocfs2 panfs "
				    "pvfs2 smb3 virtiofs wekafs"
				    " fuse.ceph fuse.ceph-fuse fuse.daos fuse.glusterfs "
				    "fuse.juicefs fuse.pvfs2fuse fuse.sshfs ";

	return strstr(types, pmb_path_format(" %s ", type).text);
}

static bool is_type(const struct statfs *status, uint32_t magic)
{
	return (uint32_t)status->f_type == magic;
}

static uint64_t free_bytes(const struct pmb_host *host, const struct statfs *status, bool in_memory)
{
	uint64_t block_bytes = (uint64_t)status->f_frsize, memory = host->available_bytes;
	uint64_t bytes = pmb_multiply_capped(status->f_bavail, block_bytes);

	if (!in_memory)
		return bytes;
	if (is_type(status, HUGETLBFS_MAGIC)) {
		struct pmb_path pool =
			pmb_path_format("%s/sys/kernel/mm/hugepages/hugepages-%ukB", host->sysroot,
					(unsigned)(block_bytes / PMB_KIB));

		memory = (uint64_t)pmb_sysfs_number(pool.text, "free_hugepages", 0) * block_bytes;
	}
	/* Its size is only a limit, which may be absent or larger than the memory. */
	return status->f_blocks ? PMB_MIN(bytes, memory) : memory;
}

static uint32_t predict_direct_align(const struct pmb_target *target, const struct statfs *status,
				     const struct pmb_mount *mount)
{
	/* These may accept O_DIRECT, but they go through the page cache all the same. */
	if (target->in_memory || mount->journals_data)
		return 0;
	/* So does btrfs, for anything less than its own block. */
	if (is_type(status, BTRFS_SUPER_MAGIC))
		return (uint32_t)status->f_bsize;
	if (is_type(status, NFS_SUPER_MAGIC))
		return 1;
	return target->device.sector_bytes ? target->device.sector_bytes : PMB_SYSFS_SECTOR_BYTES;
}

static bool has_dax_flag(const char *directory)
{
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct fsxattr attributes = { 0 };
	bool flagged;

	if (fd < 0)
		return false;
	flagged = !ioctl(fd, FS_IOC_FSGETXATTR, &attributes) &&
		  (attributes.fsx_xflags & FS_XFLAG_DAX);
	close(fd);
	return flagged;
}

static bool predict_dax(const struct pmb_host *host, const char *directory,
			const struct pmb_device *device, const struct statfs *status,
			const struct pmb_mount *mount)
{
	if (!device->supports_dax || device->asynchronous || mount->dax_never ||
	    mount->journals_data || (uint64_t)status->f_bsize != host->page_bytes)
		return false;
	return mount->dax || has_dax_flag(directory);
}

static bool is_existing_file(const struct pmb_target *target)
{
	return target->kind == PMB_TARGET_FILE && target->exists;
}

static bool shares_filesystem(const struct pmb_target *sibling, const struct pmb_target *target)
{
	return sibling && sibling->filesystem_id == target->filesystem_id &&
	       (sibling->kind == PMB_TARGET_FILE || sibling->kind == PMB_TARGET_DIRECTORY);
}

/* An existing file is asked itself; a new one can differ from another only by its DAX flag. */
static bool sibling_suffices(const struct pmb_target *sibling, const struct pmb_target *target)
{
	if (sibling->dax || sibling->statx_dax)
		return false;
	if (is_existing_file(sibling))
		return is_existing_file(target) && sibling->direct_align_bytes;
	return is_existing_file(target) || !sibling->device.supports_dax;
}

int pmb_filesystem_probe(const struct pmb_host *host, const char *path,
			 const struct pmb_target *sibling, struct pmb_target *target,
			 struct pmb_error *error)
{
	bool shared = shares_filesystem(sibling, target);
	dev_t id = target->filesystem_id;
	struct pmb_mount mount;
	struct statfs status;

	if (statfs(path, &status))
		return pmb_fail_errno(error, errno, "cannot examine the filesystem of %s", path);
	target->in_memory = is_type(&status, TMPFS_MAGIC) || is_type(&status, RAMFS_MAGIC) ||
			    is_type(&status, HUGETLBFS_MAGIC);
	target->free_bytes = free_bytes(host, &status, target->in_memory);
	if (shared) {
		target->device = sibling->device;
		target->remote = sibling->remote;
		memcpy(target->filesystem, sibling->filesystem, sizeof(target->filesystem));
		target->direct_align_bytes = sibling->direct_align_bytes;
		if (sibling_suffices(sibling, target))
			return 0;
	}
	mount = pmb_mount_under(host, path, id);
	memcpy(target->filesystem, mount.type, sizeof(target->filesystem));
	target->remote = is_remote(mount.type);
	if (!shared)
		pmb_device_read_block(host, major(id) || target->in_memory ? id : mount.source,
				      &target->device);
	target->direct_align_bytes = predict_direct_align(target, &status, &mount);
	target->dax = predict_dax(host, path, &target->device, &status, &mount);
	if (target->dax && !is_existing_file(target))
		target->direct_align_bytes = 1;
	if (target->in_memory)
		target->device.medium = pmb_host_medium(host);
	return 0;
}
