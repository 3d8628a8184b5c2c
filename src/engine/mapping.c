/*
 * Maps targets. libpmem2's own call is not used: it falls back from MAP_SYNC without a word,
 * cannot be kept from huge pages, and looks for a namespace that a CXL dax device lacks.
 */
#include "engines.h"

#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROBES_PER_WORKER 32

bool pmb_target_has_eadr(const struct pmb_target *target)
{
	return !strcmp(target->device.persistence_domain, "cpu_cache");
}

int pmb_mapping_check_dax(const struct pmb_io_config *config, const struct pmb_file *file,
			  struct pmb_error *error)
{
	const struct pmb_target *target = file->target;

	if (target->kind == PMB_TARGET_BLOCK)
		return pmb_fail(error,
				"on an fsdax namespace, make a filesystem, mount it with -o dax, "
				"and name a file there",
				"%s is a block device, which cannot be mapped as DAX", file->path);
	if (target->dax || target->kind == PMB_TARGET_MEMORY || config->emulate)
		return 0;
	return pmb_fail(
		error,
		target->device.supports_dax
			? "unmount it and mount it again with -o dax (a remount is not enough)"
			: "mount XFS or ext4 with -o dax on an fsdax namespace; to try it on "
			  "ordinary memory, add emulate=1",
		"%s is not DAX: its filesystem (%s) does not grant MAP_SYNC", file->path,
		target->filesystem);
}

int pmb_mapping_check_pages(const struct pmb_io_config *config, const struct pmb_file *file,
			    struct pmb_error *error)
{
	const struct pmb_target *target = file->target;

	if (!config->prefault && file->anonymous)
		return pmb_fail(error, "use a file: directory=/dev/shm with emulate=1",
				"prefault=0 cannot be had on memory_node, whose pages exist only "
				"once they are touched");
	if (!config->huge_pages && target->kind == PMB_TARGET_DEVDAX &&
	    target->device.align_bytes > config->host->page_bytes)
		return pmb_fail(error,
				"use a namespace with an alignment of 4k (namespace_align=4k)",
				"huge_pages=0 cannot be had on %s, which maps only pages of %s",
				file->path, pmb_format_bytes(target->device.align_bytes).text);
	return 0;
}

/*
 * Reserves address space that starts @skew past a multiple of @align. DAX gives a huge page only
 * where address and offset agree, and heeds no advice, so a skew is how to do without them.
 */
static char *reserve(size_t bytes, uint64_t align, uint64_t skew)
{
	size_t padded = bytes + align + skew;
	char *space =
		mmap(NULL, padded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t head;

	if (space == MAP_FAILED)
		return NULL;
	head = -(uintptr_t)space % align + skew;
	if (head)
		munmap(space, head);
	munmap(space + head + bytes, padded - head - bytes);
	return space + head;
}

static int map_memory(const struct pmb_io_config *config, struct pmb_file *file)
{
	cpu_set_t nodes;

	if (mmap(file->mapping, file->mapping_bytes, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return -1;
	/* Only advice: the page size that came of it is measured. */
	madvise(file->mapping, file->mapping_bytes,
		config->huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	if (config->host->node_count == 1)
		return 0;
	CPU_ZERO(&nodes);
	CPU_SET(file->target->device.node, &nodes);
	return (int)mbind(file->mapping, file->mapping_bytes, MPOL_BIND, (unsigned long *)&nodes,
			  CPU_SETSIZE, 0);
}

static int map_file(const struct pmb_io_config *config, struct pmb_file *file, int flags)
{
	int fd = open(file->path, O_CLOEXEC | (config->writes ? O_RDWR : O_RDONLY));
	int code = 0;

	if (fd < 0)
		return -1;
	if (mmap(file->mapping, file->mapping_bytes, PROT_READ | (config->writes ? PROT_WRITE : 0),
		 MAP_FIXED | flags, fd, (char *)file->mapping - file->base) == MAP_FAILED)
		code = errno;
	close(fd);
	errno = code;
	return code ? -1 : 0;
}

/* Adding nothing, atomically, takes the write fault and cannot undo another thread's store. */
static void touch(char *address, bool write)
{
	char nothing = 0;

	__asm__ volatile("" : "+r"(nothing));
	if (write)
		__atomic_fetch_add(address, nothing, __ATOMIC_RELAXED);
	else
		(void)*(volatile char *)address;
}

static long faults(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

/*
 * A 2 MiB stretch is one page if touching its start makes its middle free of faults. The kernel's
 * fault-around reaches only 64 KiB. smaps would be simpler, but it says 4 KiB for all of fsdax.
 */
static void probe_pages(const struct pmb_io *io, struct pmb_file *file)
{
	uint64_t first = pmb_round_up(file->used.offset, PMB_HUGE_BYTES);
	uint64_t end = pmb_round_down(file->used.offset + file->used.length, PMB_HUGE_BYTES);
	uint64_t stretches = end > first ? (end - first) / PMB_HUGE_BYTES : 0;
	uint64_t probes = PMB_MIN(stretches, PROBES_PER_WORKER / io->file_count + 1);
	bool write = io->config.writes || file->anonymous;

	for (uint64_t i = 0; i < probes; i++) {
		char *start = file->base + first + i * stretches / probes * PMB_HUGE_BYTES;
		long before;

		touch(start, write);
		before = faults();
		touch(start + PMB_HUGE_BYTES / 2, write);
		if (faults() == before)
			file->huge_probes++;
		else
			file->small_probes++;
	}
	if (!io->config.prefault)
		madvise(file->mapping, file->mapping_bytes, MADV_DONTNEED);
}

static int attach(struct pmb_io *io, struct pmb_file *file, int flags)
{
	const struct pmb_io_config *config = &io->config;
	const struct pmb_target *target = file->target;
	uint64_t page = config->host->page_bytes;
	uint64_t unit = target->kind == PMB_TARGET_DEVDAX ? target->device.align_bytes : page;
	uint64_t align = PMB_MAX(unit, PMB_HUGE_BYTES);
	uint64_t from = pmb_round_down(file->used.offset, align);
	uint64_t to = pmb_round_up(file->used.offset + file->used.length, unit);
	bool skewed = !config->huge_pages && !file->anonymous;

	file->mapping_bytes = to - from;
	file->mapping = reserve(file->mapping_bytes, align, skewed ? page : 0);
	if (!file->mapping)
		return pmb_fail_errno(&io->error, errno, "cannot map %s", file->path);
	file->base = (char *)file->mapping - from;
	if (file->anonymous ? map_memory(config, file) : map_file(config, file, flags))
		return pmb_fail_errno(&io->error, errno, "cannot map %s", file->path);
	/* On a disk, probing a cold mapping would read ahead into what is to be measured. */
	if (!config->appends && (config->prefault || target->dax || target->in_memory))
		probe_pages(io, file);
	return 0;
}

int pmb_mapping_attach(struct pmb_io *io, struct pmb_file *file)
{
	file->syncs_pages = !file->target->in_memory && !file->target->dax;
	return attach(io, file, MAP_SHARED);
}

int pmb_mapping_attach_dax(struct pmb_io *io, struct pmb_file *file)
{
	bool fsdax = file->target->dax && file->target->kind == PMB_TARGET_FILE;

	return attach(io, file, fsdax ? MAP_SHARED_VALIDATE | MAP_SYNC : MAP_SHARED);
}

void pmb_mapping_detach(struct pmb_file *file)
{
	if (file->mapping)
		munmap(file->mapping, file->mapping_bytes);
	file->mapping = file->base = NULL;
}

/* Asks the kernel where the pages really are: one in each 2 MiB. */
static int check_node(const struct pmb_io_config *config, const struct pmb_file *file,
		      struct pmb_extent part, struct pmb_error *error)
{
	for (uint64_t at = 0; config->host->node_count > 1 && at < part.length;
	     at += PMB_HUGE_BYTES) {
		int node;

		if (get_mempolicy(&node, NULL, 0, file->base + part.offset + at,
				  MPOL_F_NODE | MPOL_F_ADDR))
			return pmb_fail_errno(error, errno, "cannot find out where %s is",
					      file->path);
		if (node != file->target->device.node)
			return pmb_fail(error, "check that this process's cpuset allows that node",
					"a page of %s is on node %d", file->path, node);
	}
	return 0;
}

int pmb_mapping_prefault(const struct pmb_io_config *config, const struct pmb_file *file,
			 struct pmb_extent part, struct pmb_error *error)
{
	uint64_t page = config->host->page_bytes, end = part.offset + part.length;
	uint64_t from = pmb_round_down(part.offset, page);

	if (file->anonymous) {
		pmb_filler_write(file->base + part.offset, part.offset, part.length);
		return check_node(config, file, part, error);
	}
	for (uint64_t at = part.offset; at < end; at = pmb_round_down(at + page, page))
		touch(file->base + at, config->writes);
	/* The first sync in the timed window must not pay for the pages that this made dirty. */
	if (config->writes && file->syncs_pages && msync(file->base + from, end - from, MS_SYNC))
		return pmb_fail_errno(error, errno, "cannot sync %s", file->path);
	return 0;
}
