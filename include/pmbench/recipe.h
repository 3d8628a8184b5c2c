/*
 * How pmbench makes and mounts a filesystem. Its own stacks, the commands under a recommendation
 * and the remedies all take their words from here.
 */
#ifndef PMBENCH_RECIPE_H
#define PMBENCH_RECIPE_H

#include "pmbench/host.h"
#include "pmbench/text.h"

struct pmb_mkfs {
	bool xfs; /* or else ext4 */
	bool dax; /* it will be mounted so */
	uint64_t device_bytes;
	const char *uuid; /* a word for the shell; NULL leaves the choice to mkfs */
};

/* Appends the mkfs command to @line. Its own words need no quoting. */
void pmb_mkfs_command(const struct pmb_mkfs *mkfs, const char *device, char *line, size_t size);
/* The filesystem's own options. Every mount is noatime too. */
const char *pmb_mount_options(bool dax);

/*
 * Each of these fails, with the cause and the remedy in @why, if that part of a set-up keeps files
 * from getting 2 MiB pages. The audit and a run's warning share them.
 */

/* The alignment of a namespace or a dax device. */
int pmb_device_check_align(const struct pmb_host *host, const struct pmb_device *device,
			   struct pmb_error *why);
/* Where partitions and device-mapper put a block device. A table that is unreadable fails too. */
int pmb_device_check_offset(const struct pmb_host *host, const struct pmb_device *device,
			    struct pmb_error *why);
/* The filesystem that is mounted from @device. */
int pmb_mount_check_stripe(const struct pmb_host *host, const struct pmb_device *device,
			   struct pmb_error *why);

/* For a DAX file or a dax device that got small pages. */
void pmb_explain_small_pages(const struct pmb_host *host, const struct pmb_target *target,
			     struct pmb_error *why);
/* For a filesystem on @device that gives no DAX. The message goes after "it": "has reflink". */
void pmb_explain_no_dax(const struct pmb_host *host, const struct pmb_device *device,
			struct pmb_error *why);

#endif
