/* Mounts that only this process sees. */
#include "filesystem.h"

/* It must come before linux/fs.h, whose macros clash with it on some versions of glibc. */
#include <sys/mount.h>

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct pmb_text pmb_mount_point(const struct pmb_stack *stack)
{
	return pmb_format_text("/run/pmbench-%s", stack->name);
}

int pmb_mount_isolate(struct pmb_error *error)
{
	/* As a slave it still sees what others mount, which the guards rely on. */
	if (unshare(CLONE_NEWNS) || mount("none", "/", NULL, MS_REC | MS_SLAVE, NULL))
		return pmb_fail_errno(error, errno, "cannot enter a private mount namespace");
	return 0;
}

int pmb_mount_attach(const struct pmb_stack *stack, const char *device, struct pmb_error *error)
{
	struct pmb_text point = pmb_mount_point(stack);

	/* A run that was killed leaves its empty directory. */
	if (mkdir(point.text, 0700) && errno != EEXIST)
		return pmb_fail_errno(error, errno, "cannot create %s", point.text);
	if (!mount(device, point.text, pmb_filesystem_type(stack->filesystem), MS_NOATIME,
		   pmb_mount_options(stack->dax)))
		return 0;
	pmb_error_set(error, errno, NULL, "cannot mount %s on %s", device, point.text);
	rmdir(point.text);
	return -1;
}

int pmb_mount_detach(const struct pmb_stack *stack, struct pmb_error *error)
{
	struct pmb_text point = pmb_mount_point(stack);

	if (umount(point.text))
		return pmb_fail_errno(error, errno, "cannot unmount %s", point.text);
	/* An empty directory is no reason to leave the namespace unrestored. */
	rmdir(point.text);
	return 0;
}

int pmb_recipe_hint_extents(const struct pmb_recipe *recipe, int fd)
{
	struct fsxattr attributes = { 0 };

	if (!*recipe->for_mapping)
		return 0;
	if (ioctl(fd, FS_IOC_FSGETXATTR, &attributes))
		return -1;
	attributes.fsx_xflags |= FS_XFLAG_EXTSIZE;
	attributes.fsx_extsize = PMB_HUGE_BYTES;
	return ioctl(fd, FS_IOC_FSSETXATTR, &attributes);
}
