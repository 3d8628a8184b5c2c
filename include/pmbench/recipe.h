/*
 * How pmbench makes and mounts a filesystem. Its own stacks, the commands under a recommendation
 * and the remedies all take their words from here.
 */
#ifndef PMBENCH_RECIPE_H
#define PMBENCH_RECIPE_H

#include "pmbench/host.h"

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

#endif
