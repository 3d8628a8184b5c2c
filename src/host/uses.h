/* What the kernel has built on devices and files: mounts, swap areas and loop devices. */
#ifndef PMBENCH_HOST_USES_H
#define PMBENCH_HOST_USES_H

#include "pmbench/host.h"

struct pmb_use {
	const char *source;
	struct stat node;		 /* of @source; all 0 if that is no path */
	const char *place;		 /* a mount point, or NULL */
	const char *loop;		 /* "/dev/loop0", or NULL. With neither, this is swap. */
	dev_t number;			 /* of the mounted filesystem or the loop device */
	uint64_t start_bytes, end_bytes; /* the part of @source that a loop device shows */
};

/* Zero-initialise it, and free its arena. */
struct pmb_uses {
	struct pmb_use *items;
	size_t count;
	struct pmb_arena arena;
};

int pmb_uses_read(const struct pmb_host *host, struct pmb_uses *uses, struct pmb_error *error);
/* What tells one file or device from another; all 0 if there is none. It asks no file server. */
struct stat pmb_node_identify(const char *path);

#endif
