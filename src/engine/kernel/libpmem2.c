/* libpmem2's own copies: the kernel of other architectures, and a yardstick for ours. */
#include "kernel.h"

#include <errno.h>
#include <libpmem2.h>
#include <stdlib.h>
#include <string.h>

struct routines {
	struct pmem2_map *map;
	pmem2_memcpy_fn copy;
	pmem2_drain_fn drain;
};

/* Its flags name no flush instruction, so it cannot be held to one. */
#define STORES (1 << PMB_STORE_NT | 1 << PMB_STORE_CACHED)

static void fence(struct pmb_io *io)
{
	((const struct routines *)io->files[0].shared)->drain();
}

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	const struct routines *routines = io->files[op->file].shared;
	char *address = io->handles[op->file].base + op->offset;

	if (op->direction == PMB_READ) {
		if (io->config.load == PMB_LOAD_COPY)
			memcpy(buffer, address, op->length);
		else
			pmb_load_words(address, op->length);
		return 0;
	}
	routines->copy(address, buffer, op->length,
		       io->config.store == PMB_STORE_NT
			       ? PMEM2_F_MEM_NONTEMPORAL | PMEM2_F_MEM_NODRAIN
			       : PMEM2_F_MEM_NOFLUSH);
	if (++io->unsynced == io->config.fence_every) {
		io->unsynced = 0;
		routines->drain();
	}
	return 0;
}

PMB_DEFINE_LOOPS(libpmem2, operate, PMB_LOOP_STORES)

static void choose(struct pmb_io *io)
{
	libpmem2_start(io);
}

static int attach(struct pmb_io *io, struct pmb_file *file)
{
	struct routines *routines = file->shared = calloc(1, sizeof(*routines));
	struct pmem2_source *source;
	int status;

	if (!routines || pmem2_source_from_anon(&source, file->mapping_bytes))
		return pmb_fail_memory(&io->error);
	status = pmem2_map_from_existing(&routines->map, source, file->mapping, file->mapping_bytes,
					 pmb_target_has_eadr(file->target)
						 ? PMEM2_GRANULARITY_BYTE
						 : PMEM2_GRANULARITY_CACHE_LINE);
	pmem2_source_delete(&source);
	if (status)
		return pmb_fail(&io->error, "use another value of copy",
				"libpmem2 does not accept the mapping of %s: %s", file->path,
				pmem2_errormsg());
	routines->copy = pmem2_get_memcpy_fn(routines->map);
	routines->drain = pmem2_get_drain_fn(routines->map);
	return 0;
}

void pmb_libpmem2_detach(struct pmb_file *file)
{
	struct routines *routines = file->shared;

	if (routines && routines->map)
		pmem2_map_delete(&routines->map);
	free(routines);
	file->shared = NULL;
}

static void describe(const struct pmb_io_config *config, struct pmb_method *method)
{
	const char *nt = PMB_HAS_NT_STORES ? "nt" : "cached + flush";

	pmb_append(method->steps[PMB_READ], sizeof(*method->steps), "%s",
		   pmb_plain_read_name(config));
	pmb_append(method->steps[PMB_WRITE], sizeof(*method->steps), "libpmem2 %s",
		   config->store == PMB_STORE_NT ? nt : "cached");
}

const struct pmb_kernel pmb_libpmem2_kernel = {
	.name = "libpmem2",
	.stores = STORES,
	.choose = choose,
	.describe = describe,
	.fence = fence,
	.attach = attach,
};
