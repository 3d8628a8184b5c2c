/*
 * Why a set-up gives no DAX or no 2 MiB pages, and the commands that mend it. A report may be read
 * many boots later, so they name a filesystem by its mount point and a namespace by its identity.
 */
#include "facts.h"

#include "pmbench/recipe.h"

#include <string.h>

#define ADD(...) pmb_append(why->remedy, sizeof(why->remedy), __VA_ARGS__)

/* Mounts it again with DAX. If it is to @remake it first, the UUID stays, for /etc/fstab. */
static void add_commands(const struct pmb_mount *mount, const struct pmb_device *device,
			 bool remake, struct pmb_error *why)
{
	struct pmb_mkfs mkfs = { .xfs = mount->xfs,
				 .dax = true,
				 .device_bytes = device->size_bytes,
				 .uuid = "$(blkid -p -o value -s UUID $dev)" };

	if (!*mount->word) {
		ADD("; 'pmbench probe' gives the commands where the whole filesystem is mounted "
		    "on a short path");
		return;
	}
	ADD("; as root, run `at=%s && dev=$(findmnt -no SOURCE -t %s -M \"$at\") && umount \"$at\" "
	    "&& ",
	    mount->word, mount->type);
	if (remake) {
		pmb_mkfs_command(&mkfs, "$dev", why->remedy, sizeof(why->remedy));
		ADD(" && ");
	}
	ADD("mount -o %s,%s $dev \"$at\"` and see that its line in /etc/fstab has dax=always",
	    mount->flags, pmb_mount_options(true));
}

static void advise_remake(const struct pmb_mount *mount, const struct pmb_device *device,
			  struct pmb_error *why)
{
	pmb_error_remedy(why, "make the filesystem again, which erases it");
	add_commands(mount, device, true, why);
}

void pmb_explain_no_dax(const struct pmb_host *host, const struct pmb_device *device,
			struct pmb_error *why)
{
	bool reflink_allows_dax = strverscmp(host->kernel, "6.0") >= 0;
	struct pmb_mount mount = pmb_mount_find(host, device);

	if (!device->supports_dax || device->asynchronous) {
		pmb_error_set(
			why, 0,
			"DAX needs a namespace in fsdax mode, and partitions and volumes that "
			"are whole pages; making those erases the device",
			"cannot have DAX");
	} else if (!*mount.type || mount.dax) {
		pmb_error_set(why, 0,
			      "use a new file on a mount with dax=always; on a stack, set dax=1",
			      "gives it no DAX");
	} else if (!PMB_AMONG(mount.type, "xfs", "ext4")) {
		pmb_error_set(why, 0, "DAX needs XFS or ext4; making either erases the device",
			      "cannot have DAX");
	} else if (mount.reflink && !reflink_allows_dax) {
		pmb_error_set(why, 0, NULL, "has reflink, which rules out DAX before Linux 6.0");
		advise_remake(&mount, device, why);
	} else if (mount.block_bytes && mount.block_bytes != host->page_bytes) {
		pmb_error_set(why, 0, NULL, "has blocks of %s, where DAX needs blocks of one page",
			      pmb_format_bytes((double)mount.block_bytes).text);
		advise_remake(&mount, device, why);
	} else {
		pmb_error_set(why, 0, "mount it anew, since a remount is not enough",
			      "is mounted without dax=always");
		add_commands(&mount, device, false, why);
	}
}

int pmb_mount_check_stripe(const struct pmb_host *host, const struct pmb_device *device,
			   struct pmb_error *why)
{
	struct pmb_mount mount = pmb_mount_find(host, device);
	bool aligns = mount.stripe_bytes && !(mount.stripe_bytes % PMB_HUGE_BYTES);

	if (!*mount.type || aligns)
		return 0;
	pmb_error_set(why, 0, NULL, "the filesystem does not align files to 2 MiB");
	advise_remake(&mount, device, why);
	return -1;
}

int pmb_device_check_align(const struct pmb_host *host, const struct pmb_device *device,
			   struct pmb_error *why)
{
	struct pmb_path own =
		pmb_path_format("%s/sys/bus/nd/devices/%s", host->sysroot, device->namespace_name);
	char identity[40];

	if (!(device->align_bytes % PMB_HUGE_BYTES))
		return 0;
	pmb_error_set(why, 0, "give it an alignment of 2 MiB, which erases it",
		      "the device is aligned to %s",
		      pmb_format_bytes((double)device->align_bytes).text);
	if (!*device->namespace_name)
		return -1;
	/* Without labels it has only its address, which root alone may read. */
	if (pmb_sysfs_text(own.text, "uuid", identity, sizeof(identity)) ||
	    pmb_sysfs_text(own.text, "resource", identity, sizeof(identity)))
		ADD("; as root, run `pmbench namespace reconfigure %s --align=2m --destroy-data`",
		    identity);
	else
		ADD("; as root, 'pmbench probe' gives the command");
	ADD(" (on a stack, set namespace_align=2m)");
	return -1;
}

void pmb_explain_small_pages(const struct pmb_host *host, const struct pmb_target *target,
			     struct pmb_error *why)
{
	const struct pmb_device *device = &target->device;

	if (target->kind == PMB_TARGET_DEVDAX && pmb_device_check_align(host, device, why))
		return;
	if (pmb_device_check_offset(host, device, why) || pmb_mount_check_stripe(host, device, why))
		return;
	pmb_error_set(why, 0, "use a new file, and leave the filesystem room for it",
		      "the file's extents are not 2 MiB aligned, or it was mapped with small pages "
		      "before");
}
