/* libpmem's copies, with the flags that fio's engine of this name passes. */
#include "engines.h"

#include <libpmem.h>
#include <string.h>

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	char *address = io->handles[op->file].base + op->offset;
	unsigned flags = io->config.direct ? PMEM_F_MEM_NONTEMPORAL : PMEM_F_MEM_TEMPORAL;

	if (op->direction == PMB_READ) {
		memcpy(buffer, address, op->length);
		return 0;
	}
	if (++io->unsynced == pmb_io_sync_interval(&io->config))
		io->unsynced = 0;
	else
		flags |= PMEM_F_MEM_NODRAIN;
	pmem_memcpy(address, buffer, op->length, flags);
	return 0;
}

PMB_DEFINE_LOOPS(libpmem, operate, PMB_LOOP_STORES)

static int finish(struct pmb_io *io)
{
	if (io->unsynced && (pmb_io_sync_interval(&io->config) || io->config.end_fsync))
		pmem_drain();
	io->unsynced = 0;
	return 0;
}

static int check(const struct pmb_io_config *config, const struct pmb_file *file,
		 struct pmb_error *error)
{
	const bool fences = pmb_io_sync_interval(config) || config->end_fsync;

	if (config->writes && config->direct && pmb_pmdk_variable_is(config, "PMEM_NO_MOVNT", "1"))
		return pmb_fail(error, "unset it, or use direct=0",
				"PMEM_NO_MOVNT=1 turns off the non-temporal stores of direct=1");
	if (config->writes && config->direct && fences && pmb_pmdk_check_fence(PMB_LIBPMEM, error))
		return -1;
	return pmb_mapping_check_dax(config, file, error);
}

static void describe(const struct pmb_io_config *config, const struct pmb_target *target,
		     struct pmb_method *method)
{
	const uint64_t every = pmb_io_sync_interval(config);
	const bool flushes = pmb_pmdk_flushes(config), nt = config->direct && PMB_HAS_NT_STORES;
	const char *cached = flushes ? "cached + flush" : "cached";

	*method = (struct pmb_method){
		.steps = { "memcpy", "libpmem " },
		.durable = (every || config->end_fsync) &&
			   (nt || flushes || pmb_target_has_eadr(target)),
		.durable_every = every,
		.durability_remedy = PMB_HAS_NT_STORES ? "unset PMEM_NO_FLUSH, or add direct=1"
						       : "unset PMEM_NO_FLUSH",
	};
	pmb_append(method->steps[PMB_WRITE], sizeof(*method->steps), "%s", nt ? "nt" : cached);
	if (every)
		pmb_method_add(method, PMB_STORE_FENCE, every);
	else
		method->durability_remedy = "add sync=1, for a fence after each write";
	pmb_method_add_drain(method, config);
	if (config->end_fsync && !every)
		pmb_method_add(method, "final " PMB_STORE_FENCE, 1);
}

bool pmb_libpmem_has_auto_flush(void)
{
	return pmem_has_auto_flush() == 1;
}

const struct pmb_engine pmb_libpmem_engine = {
	.name = "libpmem",
	.summary = "libpmem's copies: direct=1 is non-temporal, and sync=1 fences each write",
	.traits = PMB_ENGINE_DAX | PMB_ENGINE_MAPPED | PMB_ENGINE_ANONYMOUS,
	.check = check,
	.describe = describe,
	.attach = pmb_mapping_attach_dax,
	.detach = pmb_mapping_detach,
	.start = libpmem_start,
	.finish = finish,
};
