/*
 * Facts about the machine and its targets. Nothing here writes. Every /sys and /proc path is read
 * under a sysroot ("" for this machine), so that captured machines are test data.
 */
#ifndef PMBENCH_HOST_H
#define PMBENCH_HOST_H

#include "pmbench/medium.h"

#include <sys/stat.h>
#include <sys/types.h>

#define PMB_NO_NODE (-1)

enum pmb_cpu_feature {
	PMB_CPU_SSE2 = 1 << 0,
	PMB_CPU_AVX2 = 1 << 1,
	PMB_CPU_AVX512 = 1 << 2,
	PMB_CPU_CLFLUSH = 1 << 3,
	PMB_CPU_CLFLUSHOPT = 1 << 4,
	PMB_CPU_CLWB = 1 << 5,
	PMB_CPU_INVARIANT_TSC = 1 << 6, /* constant, non-stop, and RDTSCP is there */
	PMB_CPU_HYPERVISOR = 1 << 7,
};

struct pmb_node {
	int id;
	cpu_set_t cpus; /* empty for CXL, or pmem online as RAM */
	uint64_t memory_bytes;
	uint64_t
		available_bytes; /* free, or held by clean page cache; within the cgroups' limits */
	cpu_set_t home; /* its own CPUs; or the firmware's choice; or all at the least distance */
	struct pmb_medium medium;
	uint64_t cache_bytes; /* of a memory-side cache, or 0 */
	bool has_devices;     /* dax devices have been added to it as memory */
};

/* What a link in /sys/dev would say. */
struct pmb_device_place {
	const char *type; /* "block" or "char" */
	dev_t number;
	const char *directory;
};

struct pmb_host {
	const char *sysroot;
	const char *name, *kernel, *cpu_vendor, *cpu_model;
	bool guest; /* of a hypervisor or an emulator */
	unsigned uid;
	unsigned features; /* enum pmb_cpu_feature */
	unsigned configured_cpus;
	cpu_set_t online;
	cpu_set_t allowed;	/* this process's affinity; under a sysroot, all that are online */
	cpu_set_t usable;	/* its cpuset, which a job may name all of */
	cpu_set_t memory_nodes; /* those with memory, within that cpuset */
	short socket_of[CPU_SETSIZE]; /* the lowest-numbered CPU of the same socket */
	short core_of[CPU_SETSIZE];   /* the lowest-numbered CPU of the same physical core */
	short node_of[CPU_SETSIZE];   /* 0 on a kernel without NUMA */
	short cache_of[CPU_SETSIZE];  /* the lowest-numbered CPU that shares the last-level cache */
	uint64_t cache_bytes[3];      /* one L1 data, L2 and L3 cache; 0 where absent */
	uint64_t last_cache_bytes;    /* one last-level cache */
	uint64_t page_bytes;
	uint64_t memory_bytes;
	uint64_t available_bytes;	 /* to this process, within its cgroups' limits */
	uint64_t kernel_available_bytes; /* to the kernel, which no cgroup limits */
	struct pmb_node *nodes;		 /* at least one, by id */
	size_t node_count;
	const char **variables; /* those of the environment that PMDK reads, as "NAME=value" */
	size_t variable_count;
	struct pmb_device_place *places; /* only for a captured machine without sys/dev */
	size_t place_count;
	struct pmb_arena arena;
};

int pmb_host_read(struct pmb_host *host, const char *sysroot, struct pmb_error *error);
void pmb_host_free(struct pmb_host *host);
/* NULL if there is no such node. */
const struct pmb_node *pmb_host_node(const struct pmb_host *host, int id);
/* The value that one of PMDK's variables had at start-up, or NULL. */
const char *pmb_host_variable(const struct pmb_host *host, const char *name);
/* All that threads on these CPUs can fill. On most servers the L3 holds what the L2s do not. */
uint64_t pmb_host_cache_bytes(const struct pmb_host *host, const cpu_set_t *cpus);
/* A working set of which a socket's caches serve about 6%, as far as the memory has room. */
uint64_t pmb_host_uncached_bytes(const struct pmb_host *host);
/* What all the memory that this process may get has in common. */
struct pmb_medium pmb_host_medium(const struct pmb_host *host);

#define PMB_HOST_SETTINGS 5
#define PMB_SETTING_GOVERNOR 0

struct pmb_host_setting {
	const char *key;       /* "governor" */
	struct pmb_text value; /* "unknown" if it cannot be read; "mixed" if the CPUs differ */
};

/* Reads one of the settings that move the figures. */
struct pmb_host_setting pmb_host_setting(const struct pmb_host *host, size_t index);

/* Makes the empty directory @root a sysroot, from the file that scripts/capture-machine printed. */
int pmb_capture_unpack(const char *path, const char *root, struct pmb_error *error);
int pmb_capture_remove(const char *root);

/* "avx2", "clwb" and so on, for one bit. */
const char *pmb_cpu_feature_name(enum pmb_cpu_feature feature);

/* What lies under a target, through partitions and device-mapper. Unknown texts are "". */
struct pmb_device {
	dev_t number;		     /* 0 where there is none: tmpfs, NFS, memory */
	char name[32];		     /* the target's own: "pmem0p1", "dm-3", "dax0.0" */
	char disk[32];		     /* the (first) whole device at the bottom: "pmem0" */
	char namespace_name[32];     /* "namespace0.0" */
	char namespace_mode[8];	     /* "raw", "sector", "fsdax" or "devdax" */
	char persistence_domain[24]; /* "cpu_cache" or "memory_controller" */
	int node;		     /* PMB_NO_NODE if unknown, or if its parts disagree */
	int socket_node;	     /* a node with CPUs, on the socket that it hangs on */
	int target_node;	     /* that its memory has, or would have, as system RAM */
	uint32_t sector_bytes;	     /* logical; 0 for a dax device */
	struct pmb_medium medium;
	bool supports_dax;
	bool asynchronous; /* virtio-pmem: DAX, but only the host can flush, so no MAP_SYNC */
	bool read_only;
	bool system_ram;      /* a dax device that has been given to the kernel as memory */
	bool online;	      /* and the kernel uses that */
	uint64_t align_bytes; /* of a dax device or an fsdax namespace, or 0 */
	uint64_t start_bytes; /* where a partition starts on its disk */
	uint64_t size_bytes;
};

#define PMB_NO_DEVICE                                                                              \
	((struct pmb_device){                                                                      \
		.node = PMB_NO_NODE, .socket_node = PMB_NO_NODE, .target_node = PMB_NO_NODE })

/* The CPUs that are nearest to it. It is empty if the machine does not tell. */
cpu_set_t pmb_device_home(const struct pmb_host *host, const struct pmb_device *device);
/* For a device that is @system_ram: an error whose message follows the device's name. */
int pmb_device_refuse_ram(const struct pmb_device *device, struct pmb_error *error);

enum pmb_target_kind {
	PMB_TARGET_FILE,
	PMB_TARGET_DIRECTORY, /* its facts are those that a new file in it would have */
	PMB_TARGET_BLOCK,
	PMB_TARGET_DEVDAX,
	PMB_TARGET_MEMORY, /* anonymous memory; no path leads to one */
};

struct pmb_target {
	enum pmb_target_kind kind;
	bool exists;		 /* if not, it is a file, with the facts of its directory */
	bool readable, writable; /* by this process; if it does not exist, whether it can be made */
	bool dax;	/* it grants MAP_SYNC; for a new file, predicted from mount and directory */
	bool statx_dax; /* STATX_ATTR_DAX */
	bool in_memory; /* tmpfs, ramfs, devtmpfs or hugetlbfs */
	bool remote;	/* a network or cluster filesystem, which other hosts may share */
	char filesystem[16];	     /* "xfs", "ext4", "tmpfs", "nfs" and so on; "" for a device */
	uint32_t direct_align_bytes; /* for O_DIRECT offsets and lengths; 0: O_DIRECT is refused */
	dev_t filesystem_id;	     /* st_dev */
	uint64_t identity;	     /* see files.h */
	uint64_t size_bytes;	     /* of the file or device */
	uint64_t free_bytes;	     /* that this process may still use on the filesystem */
	struct pmb_device device;
};

/*
 * Follows symbolic links. A missing file is no error, but a missing directory is, as are a missing
 * name under /dev, a dangling link, and anything that is no file, directory, block or dax device.
 * @sibling, if not NULL, is a target probed earlier: on the same filesystem it saves the sysfs
 * walk.
 */
int pmb_target_probe(const struct pmb_host *host, const char *path,
		     const struct pmb_target *sibling, struct pmb_target *target,
		     struct pmb_error *error);

/* From sysfs alone. A number that sysfs lacks gives an empty device with no node. */
void pmb_device_read_block(const struct pmb_host *host, dev_t number, struct pmb_device *device);
/* False if the character device is not a dax device. */
bool pmb_device_read_dax(const struct pmb_host *host, dev_t number, struct pmb_device *device);
/* What any device in the nd region of this name will have from it. */
void pmb_device_read_region(const struct pmb_host *host, const char *region,
			    struct pmb_device *device);
/* Whichever of those two @node calls for. False if it is neither kind of device. */
bool pmb_device_read_node(const struct pmb_host *host, const struct stat *node,
			  struct pmb_device *device);

/* Every block device on a namespace, stacked ones too, and every dax device. */
int pmb_devices_list(const struct pmb_host *host, struct pmb_arena *arena,
		     struct pmb_device **devices, size_t *count, struct pmb_error *error);

/* Return false to skip what lies under @layer. The device at the top has a @depth of 0. */
typedef bool pmb_layer_visitor(void *context, const struct pmb_device *layer, unsigned depth);
/* Visits @top, then the disk of a partition or each part of a stacked device, and so on down. */
void pmb_device_walk(const struct pmb_host *host, const struct pmb_device *top,
		     pmb_layer_visitor *visit, void *context);

/* The bad blocks that the kernel knows of. */
struct pmb_poison {
	bool listed;		 /* the kernel keeps a list for this device */
	uint64_t bytes;		 /* in the range that was asked about */
	uint64_t first_offset;	 /* of those, from the start of the file or device */
	uint64_t unplaced_bytes; /* under the target, and perhaps in the range */
};

/* Looks at [offset, offset + length). It makes no system call unless the target is on pmem. */
struct pmb_poison pmb_target_poison(const struct pmb_host *host, const char *path,
				    const struct pmb_target *target, uint64_t offset,
				    uint64_t length);

/*
 * Fails, naming the user and the remedy, if the block or dax device at @path (or a partition of it)
 * is mounted, held, swap, mapped by another process or online as RAM; and so for what backs a loop
 * device. This process's own holds do not count. Without the right to open the device it judges
 * from sysfs and /proc alone.
 */
int pmb_device_check_idle(const struct pmb_host *host, const char *path, struct pmb_error *error);
/* That check without the holds, for a device that another rank may hold. @node is from stat. */
int pmb_device_check_users(const struct pmb_host *host, const char *path, const struct stat *node,
			   struct pmb_error *error);
/*
 * For an existing regular file that is about to be written or deleted. Fails if it is swap, is
 * mounted, or backs a loop device that is in use. Only the main thread may call it.
 */
int pmb_file_check_idle(const struct pmb_host *host, const char *path, struct pmb_error *error);

/*
 * Checks that a block or dax device is idle, and holds it until pmb_holds_release. Holding twice is
 * fine. Anyone may still open it for I/O, but no other process can hold it, nor format or mount it.
 */
int pmb_device_hold(const struct pmb_host *host, const char *path, struct pmb_error *error);
/*
 * Fails if another pmbench has the namespace's lock, which lasts across changes of mode. If it is
 * to @keep the lock, that is a hold, and no other process can hold a device on the namespace.
 */
int pmb_namespace_lock(const struct pmb_host *host, const char *name, bool keep,
		       struct pmb_error *error);
/* Lets go of the devices on the namespace or the disk @name. A namespace's lock stays. */
void pmb_holds_drop(const char *name);
void pmb_holds_release(void);

/* What a write would destroy, for a sentence: "an xfs filesystem labelled 'db'". */
struct pmb_text pmb_device_contents(const char *path);

/*
 * The bytes in [offset, offset + length) of a regular file that are holes or unwritten extents.
 * It is 0 where the filesystem cannot tell. Call it before mapping: on tmpfs a fault fills a hole.
 * Bytes past the end do not count. A file that seems to have some gets its dirty pages flushed.
 */
uint64_t pmb_file_unwritten_bytes(int fd, uint64_t offset, uint64_t length);
/* Those that it shares with a copy or a snapshot, so that a write must first allocate others. */
uint64_t pmb_file_shared_bytes(int fd, uint64_t offset, uint64_t length);

/* What the kernel's io-wq threads have done for one thread's io_uring. It is all system time. */
struct pmb_io_wq_usage {
	uint64_t cpu_ns, switches, device_read_bytes;
};

/* Follows the calling thread's io-wq threads, which are all named @name. */
void pmb_io_wq_follow(const char *name);
/* Notes their figures, which end with them. */
void pmb_io_wq_note(void);
/* What they have used since the call before. After the @last call they are forgotten. */
struct pmb_io_wq_usage pmb_io_wq_take(bool last);
/* Notes everyone's. Call it every second or oftener: an idle io-wq thread ends after five. */
void pmb_io_wq_watch(void);

#endif
