/* The mount of a block device. */
#ifndef PMBENCH_HOST_MOUNTS_H
#define PMBENCH_HOST_MOUNTS_H

#include "sysfs.h"

#include "pmbench/text.h"

struct pmb_mount {
	char type[16], flags[96]; /* "xfs", "rw,nosuid,relatime" */
	char place[PATH_MAX];
	char word[200]; /* @place for a shell; "" if no command can name the filesystem by it */
	bool xfs, reflink;
	bool dax;			    /* dax=always */
	uint64_t stripe_bytes, block_bytes; /* 0 if unknown */
};

/* The first, if there are several. Its type is "" if there is none. */
struct pmb_mount pmb_mount_find(const struct pmb_host *host, const struct pmb_device *device);

#endif
