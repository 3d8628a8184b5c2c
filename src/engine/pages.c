/* The pages behind a mapping: faulting them in, and finding out their size and their node. */
#include "engines.h"

#include "pmbench/parts.h"

#include <errno.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define PROBES_PER_THREAD 32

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
void pmb_mapping_probe_pages(const struct pmb_io *io, struct pmb_file *file)
{
	uint64_t first = pmb_round_up(file->used.offset, PMB_HUGE_BYTES);
	uint64_t end = pmb_round_down(file->used.offset + file->used.length, PMB_HUGE_BYTES);
	uint64_t stretches = end > first ? (end - first) / PMB_HUGE_BYTES : 0;
	uint64_t probes = PMB_MIN(stretches, PROBES_PER_THREAD / io->file_count + 1);
	bool write = io->config.writes || file->anonymous;

	for (uint64_t i = 0; i < probes; i++) {
		uint64_t from = first + i * stretches / probes * PMB_HUGE_BYTES;
		uint64_t to = first + (i + 1) * stretches / probes * PMB_HUGE_BYTES;
		struct pmb_extent stretch = pmb_parts_take(
			file->touched, &(struct pmb_extent){ from, to - from }, PMB_HUGE_BYTES);
		char *start = file->base + stretch.offset;
		long before;

		if (stretch.length < PMB_HUGE_BYTES)
			continue;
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

int pmb_mapping_check_node(const struct pmb_io_config *config, const struct pmb_file *file,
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
			return pmb_fail(error,
					"stop whatever moves this process's pages, such as numad, "
					"and try again",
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
		return pmb_mapping_check_node(config, file, part, error);
	}
	for (uint64_t at = part.offset; at < end; at = pmb_round_down(at + page, page))
		touch(file->base + at, config->writes);
	/* The first sync in the timed window must not pay for the pages that this made dirty. */
	if (config->writes && file->syncs_pages && msync(file->base + from, end - from, MS_SYNC))
		return pmb_fail_errno(error, errno, "cannot sync %s", file->path);
	return 0;
}
