/* Mounts that only this process sees. */
#include "filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <libmount/libmount.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct pmb_text pmb_mount_point(const struct pmb_stack *stack)
{
	struct pmb_text point;

	snprintf(point.text, sizeof(point.text), "/run/pmbench-%s", stack->name);
	return point;
}

const char *pmb_mount_options(const struct pmb_stack *stack)
{
	return stack->dax ? "noatime,nodiscard,dax=always" : "noatime,nodiscard";
}

/* No helper program runs, and nothing is recorded under /run/mount. */
static struct libmnt_context *new_context(const char *target)
{
	struct libmnt_context *context = mnt_new_context();

	if (context &&
	    (mnt_context_disable_helpers(context, 1) || mnt_context_disable_mtab(context, 1) ||
	     mnt_context_set_target(context, target))) {
		mnt_free_context(context);
		return NULL;
	}
	return context;
}

/* libmount returns the system call's errno, or a negative code of its own. */
static int errno_of(int result)
{
	if (result >= 0)
		return result;
	return -result < MNT_ERR_NOFSTAB ? -result : EINVAL;
}

static int mount_on(const char *target, const char *source, const char *type, const char *options)
{
	struct libmnt_context *context = new_context(target);
	int code = ENOMEM;

	if (context && !mnt_context_set_source(context, source) &&
	    !mnt_context_set_fstype(context, type) && !mnt_context_set_options(context, options))
		code = errno_of(mnt_context_mount(context));
	mnt_free_context(context);
	return code;
}

int pmb_mount_isolate(struct pmb_error *error)
{
	/* As a slave it still sees what others mount, which the guards rely on. */
	int code = unshare(CLONE_NEWNS) ? errno : mount_on("/", "none", NULL, "rslave");

	return code ? pmb_fail_errno(error, code, "cannot enter a private mount namespace") : 0;
}

int pmb_mount_attach(const struct pmb_stack *stack, const char *device, struct pmb_error *error)
{
	struct pmb_text point = pmb_mount_point(stack);
	int code;

	/* A run that was killed leaves its empty directory. */
	if (mkdir(point.text, 0700) && errno != EEXIST)
		return pmb_fail_errno(error, errno, "cannot create %s", point.text);
	code = mount_on(point.text, device, pmb_filesystem_type(stack->filesystem),
			pmb_mount_options(stack));
	if (!code)
		return 0;
	rmdir(point.text);
	return pmb_fail_errno(error, code, "cannot mount %s on %s", device, point.text);
}

int pmb_mount_detach(const struct pmb_stack *stack, struct pmb_error *error)
{
	struct pmb_text point = pmb_mount_point(stack);
	struct libmnt_context *context = new_context(point.text);
	int code = context ? errno_of(mnt_context_umount(context)) : ENOMEM;

	mnt_free_context(context);
	if (code)
		return pmb_fail_errno(error, code, "cannot unmount %s", point.text);
	/* An empty directory is no reason to leave the namespace unrestored. */
	rmdir(point.text);
	return 0;
}

int pmb_mount_hint_extents(const struct pmb_stack *stack, struct pmb_error *error)
{
	struct pmb_text point = pmb_mount_point(stack);
	int fd = open(point.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status;
	struct fsxattr attributes = { 0 };

	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot open %s", point.text);
	status = ioctl(fd, FS_IOC_FSGETXATTR, &attributes);
	attributes.fsx_xflags |= FS_XFLAG_EXTSZINHERIT;
	attributes.fsx_extsize = PMB_HUGE_BYTES;
	if (status || ioctl(fd, FS_IOC_FSSETXATTR, &attributes))
		status = pmb_fail_errno(error, errno, "cannot set the extent size hint on %s",
					point.text);
	close(fd);
	return status;
}
