/*
 * Maps targets. libpmem2's own call is not used: it falls back from MAP_SYNC without a word,
 * cannot be kept from huge pages, and looks for a namespace that a CXL dax device lacks.
 */
#include "engines.h"

#include "pmbench/recipe.h"

#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
void AnnotateBenignRaceSized(const char *file, int line, const volatile void *address, size_t bytes,
			     const char *why);
#endif

bool pmb_target_has_eadr(const struct pmb_target *target)
{
	return !strcmp(target->device.persistence_domain, "cpu_cache");
}

#define BUILD_DAX                                                                                  \
	"in its place name a spare namespace, with --namespace=NAME --destroy-data, which erases " \
	"it and builds a DAX mount in fsdax mode"

int pmb_mapping_check_dax(const struct pmb_io_config *config, const struct pmb_file *file,
			  struct pmb_error *error)
{
	const struct pmb_target *target = file->target;
	struct pmb_error why;

	if (target->kind == PMB_TARGET_BLOCK)
		return pmb_fail(error, BUILD_DAX,
				"%s is a block device, which cannot be mapped as DAX", file->path);
	if (target->dax || target->kind == PMB_TARGET_MEMORY || config->emulate)
		return 0;
	if (!target->device.supports_dax)
		return pmb_fail(error,
				"use a DAX mount, or " BUILD_DAX
				"; to try it on ordinary memory, add emulate=1",
				"%s is not DAX: its filesystem (%s) does not grant MAP_SYNC",
				file->path, target->filesystem);
	pmb_explain_no_dax(config->host, &target->device, &why);
	return pmb_fail(error, why.remedy, "%s is not DAX: its filesystem (%s) %s", file->path,
			target->filesystem, why.message);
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
	if (mmap(file->mapping, file->mapping_bytes, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return -1;
	/* Only advice: the page size that came of it is measured. */
	madvise(file->mapping, file->mapping_bytes,
		config->huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	return 0;
}

/* NUMA balancing would move the pages of a mapping without a policy to the threads' node. */
static int bind_to_node(const struct pmb_io_config *config, const struct pmb_file *file)
{
	cpu_set_t nodes;

	if (file->target->kind != PMB_TARGET_MEMORY || config->host->node_count == 1)
		return 0;
	CPU_ZERO(&nodes);
	CPU_SET(file->target->device.node, &nodes);
	return (int)mbind(file->mapping, file->mapping_bytes, MPOL_BIND, (unsigned long *)&nodes,
			  CPU_SETSIZE, 0);
}

static int fail_to_map(struct pmb_io *io, const struct pmb_file *file)
{
	return pmb_fail_errno(&io->error, errno, "cannot map %s", file->path);
}

static int map_file(struct pmb_io *io, struct pmb_file *file, int flags)
{
	const bool writes = io->config.writes;
	int fd = pmb_identity_open(file->path, writes ? O_RDWR : O_RDONLY, file->identity,
				   &io->error);
	int status = 0;

	/* A dax device keeps its node in /dev while it has no driver. */
	if (fd < 0 && io->error.code == ENXIO && file->target->kind == PMB_TARGET_DEVDAX)
		pmb_error_remedy(&io->error,
				 "the device has no driver; enable it (daxctl enable-device %s)",
				 file->target->device.name);
	if (fd < 0)
		return -1;
	if (mmap(file->mapping, file->mapping_bytes, PROT_READ | (writes ? PROT_WRITE : 0),
		 MAP_FIXED | flags, fd, (char *)file->mapping - file->base) == MAP_FAILED)
		status = fail_to_map(io, file);
	close(fd);
	return status;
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
		return fail_to_map(io, file);
	file->base = (char *)file->mapping - from;
	if (!file->anonymous && map_file(io, file, flags))
		return -1;
	if ((file->anonymous && map_memory(config, file)) || bind_to_node(config, file))
		return fail_to_map(io, file);
#ifdef __SANITIZE_THREAD__
	AnnotateBenignRaceSized(__FILE__, __LINE__, file->mapping, file->mapping_bytes,
				"a job may have its threads write the same bytes of a target");
#endif
	/* On a disk, probing a cold mapping would read ahead into what is to be measured. */
	if (!config->appends && (config->prefault || !pmb_target_has_page_cache(target)))
		pmb_mapping_probe_pages(io, file);
	return 0;
}

int pmb_mapping_attach(struct pmb_io *io, struct pmb_file *file)
{
	file->syncs_pages = pmb_target_has_page_cache(file->target);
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
