/* What the files of this module share, beside the readers of sysfs.h. */
#ifndef PMBENCH_HOST_FACTS_H
#define PMBENCH_HOST_FACTS_H

#include "sysfs.h"

#include "pmbench/audit.h"

#include <linux/fiemap.h>

/* extents.c */

typedef void pmb_extent_visitor(void *context, const struct fiemap_extent *extent);

/* Visits each part of the range that is mapped, once and in order. False if FIEMAP fails. */
bool pmb_fiemap_walk(int fd, uint64_t start, uint64_t end, uint32_t flags,
		     pmb_extent_visitor *visit, void *context);

/* memory.c: after the CPUs */
int pmb_host_read_memory(struct pmb_host *host, struct pmb_error *error);

/* region.c: each adds to @device what the directory of its nd region, or its dax region, tells */
void pmb_region_read_nd(const struct pmb_host *host, const char *region, struct pmb_device *device);
void pmb_region_read_dax(const struct pmb_host *host, const char *region,
			 struct pmb_device *device);

/* hardware.c */

/* The kernel lists no more for a region. */
#define PMB_MOST_WAYS 32

void pmb_module_read(const char *directory, struct pmb_module *module);
/* How many Optane modules of the @bus, which is a directory, are on this socket. */
uint64_t pmb_modules_on_socket(const char *bus, int socket);
void pmb_modules_list(const struct pmb_host *host, struct pmb_arena *arena,
		      struct pmb_audit *audit);

struct pmb_link_speed {
	double gigatransfers; /* a second; 0 if unknown */
	int lanes;
};

/* Of the PCI @function, which is a directory. @which is "current" or "max". */
struct pmb_link_speed pmb_link_read(const char *function, const char *which);
/* The most that it can carry each way in a second, or 0. */
uint64_t pmb_link_bytes(const char *function);
/* What the firmware states of @owner, a node or a CXL region, in that @part of its accessN. */
void pmb_rating_read(const char *owner, const char *part, struct pmb_rating *rated);
void pmb_hmat_read(const struct pmb_host *host, int node, struct pmb_medium *medium);

/* mounts.c */

/* Its type is "" if the mount table does not list it, as in a chroot. */
struct pmb_mount {
	char type[16], flags[96]; /* "xfs", "rw,nosuid,relatime" */
	char place[PATH_MAX];
	char word[200]; /* @place for a shell; "" if no command can name the filesystem by it */
	dev_t source;	/* the block device named as its source, or 0 */
	bool xfs, reflink, journals_data;
	bool dax, dax_never;		    /* the first is dax=always */
	uint64_t stripe_bytes, block_bytes; /* 0 if unknown */
};

/* The first, if there are several. */
struct pmb_mount pmb_mount_find(const struct pmb_host *host, const struct pmb_device *device);
/* The last, for a file whose st_dev is @id. It lacks @reflink and @block_bytes. */
struct pmb_mount pmb_mount_under(const struct pmb_host *host, const char *path, dev_t id);

/* filesystem.c */

/*
 * @path exists, and @target has its kind, exists and filesystem_id. This fills in the filesystem
 * and the device, and predicts dax and direct_align_bytes for a new file.
 */
int pmb_filesystem_probe(const struct pmb_host *host, const char *path,
			 const struct pmb_target *sibling, struct pmb_target *target,
			 struct pmb_error *error);

/* hold.c: the kernel's claims on devices, and locks where it has none */

/* Whether this process holds the device, or the disk that it is a partition of. */
bool pmb_hold_covers(const struct pmb_host *host, const struct stat *node);
/* Fails if another process has a claim. Unless it is to @keep its own, it only tries. */
int pmb_hold_claim(const struct pmb_host *host, const char *path, const struct stat *node,
		   bool keep, struct pmb_error *error);

/* uses.c: the mounts, swap areas and loop devices that are built on devices and files */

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
