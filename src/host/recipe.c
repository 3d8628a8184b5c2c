/* The options of mkfs and mount. */
#include "pmbench/recipe.h"

#define ADD(...) pmb_append(line, size, __VA_ARGS__)

/* Below this, XFS's usual allocation groups are too small for its log. */
#define SMALL_XFS_BYTES (768 * PMB_MIB)

/*
 * The size that xfsprogs 6.1 chooses. Later ones grow the log with the number of CPUs, past the
 * plan's estimate. Older ones reject concurrency=0, which would stop that, but all take a size.
 */
static unsigned xfs_log_mib(uint64_t device_bytes)
{
	return (unsigned)PMB_MIN(PMB_MAX(device_bytes / 2048 / PMB_MIB, 64U), 2038U);
}

static void add_xfs(const struct pmb_mkfs *mkfs, char *line, size_t size)
{
	/* Before Linux 6.0, a filesystem with reflink cannot be mounted with DAX. */
	ADD("mkfs.xfs -qfK -isize=2048 -mreflink=0 -lsize=%um", xfs_log_mib(mkfs->device_bytes));
	/* The stripe gives files 2 MiB pages. Left alone, the log would pad commits to 32 KiB. */
	if (mkfs->dax)
		ADD(",su=4096 -dsu=2m,sw=1");
	if (mkfs->device_bytes < SMALL_XFS_BYTES)
		ADD(" -dagcount=2");
	if (mkfs->uuid)
		ADD(" -muuid=%s", mkfs->uuid);
}

static void add_ext4(const struct pmb_mkfs *mkfs, char *line, size_t size)
{
	/* Lazy initialisation would go on writing during the measurement. */
	ADD("mkfs.ext4 -qF -b4096 -m0 -E nodiscard,lazy_itable_init=0,lazy_journal_init=0");
	if (mkfs->dax)
		ADD(",stride=512,stripe_width=512");
	if (mkfs->uuid)
		ADD(" -U %s", mkfs->uuid);
}

void pmb_mkfs_command(const struct pmb_mkfs *mkfs, const char *device, char *line, size_t size)
{
	if (mkfs->xfs)
		add_xfs(mkfs, line, size);
	else
		add_ext4(mkfs, line, size);
	ADD(" %s", device);
}

const char *pmb_mount_options(bool dax)
{
	return dax ? "nodiscard,dax=always" : "nodiscard";
}
