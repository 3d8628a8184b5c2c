/* fsdax and devdax: a direct mapping, and one of the copy kernels. */
#include "kernel/kernel.h"

const char *const pmb_store_names[] = PMB_NAMES(PMB_STORE_KINDS);

/* NULL if this CPU cannot run the one that was asked for. */
static const struct pmb_kernel *kernel_for(const struct pmb_io_config *config)
{
	for (unsigned copy = 0; copy < PMB_COUNT(pmb_kernels); copy++) {
		const struct pmb_kernel *kernel = pmb_kernels[copy];

		if (kernel && (config->copy == PMB_COPY_AUTO || config->copy == copy) &&
		    !(kernel->features & ~config->host->features))
			return kernel;
	}
	return NULL;
}

static int check_instructions(const struct pmb_io_config *config, struct pmb_error *error)
{
	static const char *const copies[] = PMB_NAMES(PMB_COPIES);
	static const unsigned needs[PMB_STORES] = {
		[PMB_STORE_CLWB] = PMB_CPU_CLWB,
		[PMB_STORE_CLFLUSHOPT] = PMB_CPU_CLFLUSHOPT,
		[PMB_STORE_CLFLUSH] = PMB_CPU_CLFLUSH,
	};
	const struct pmb_kernel *kernel = kernel_for(config);
	const char *store = pmb_store_names[config->store];

	if (!kernel)
		return pmb_fail(error, "use copy=auto, or add optional=1 to skip the job",
				"this CPU has no %s", copies[config->copy]);
	if (!kernel->choose)
		return pmb_fail(error,
				"install libpmem2's development package and build again, or add "
				"optional=1 to skip the job",
				"this build has no %s", kernel->name);
	if (config->chase && config->align_bytes < sizeof(uint64_t))
		return pmb_fail(error, "make bs and the offsets multiples of 8",
				"rw=chase loads whole words");
	if (!config->writes)
		return 0;
	if (needs[config->store] & ~config->host->features)
		return pmb_fail(error, "use store=nt, or add optional=1 to skip the job",
				"this CPU has no %s instruction", store);
	if (!(kernel->stores >> config->store & 1))
		return pmb_fail(error, "use store=nt or store=cached with it",
				"%s chooses its own flush instruction, so it cannot do store=%s",
				kernel->name, store);
	if (kernel != &pmb_libpmem2_kernel || config->store != PMB_STORE_NT)
		return 0;
	if (pmb_pmdk_variable_is(config, "PMEM_NO_MOVNT", "1"))
		return pmb_fail(error, "unset it",
				"PMEM_NO_MOVNT=1 turns off store=nt in libpmem2");
	return config->fence_every ? pmb_pmdk_check_fence(PMB_LIBPMEM2, error) : 0;
}

static int check_fsdax(const struct pmb_io_config *config, const struct pmb_file *file,
		       struct pmb_error *error)
{
	if (file->target->kind == PMB_TARGET_DEVDAX)
		return pmb_fail(error, "use ioengine=devdax",
				"%s is a dax device, not a file on a DAX mount", file->path);
	return pmb_mapping_check_dax(config, file, error) ? -1 : check_instructions(config, error);
}

static int check_devdax(const struct pmb_io_config *config, const struct pmb_file *file,
			struct pmb_error *error)
{
	enum pmb_target_kind kind = file->target->kind;

	if (kind == PMB_TARGET_BLOCK || (kind == PMB_TARGET_FILE && !config->emulate))
		return pmb_fail(
			error,
			"name a device such as /dev/dax0.0; for a file use ioengine=fsdax, or "
			"add emulate=1",
			"%s is not a dax character device, which ioengine=devdax needs",
			file->path);
	return pmb_mapping_check_dax(config, file, error) ? -1 : check_instructions(config, error);
}

static void describe(const struct pmb_io_config *config, const struct pmb_target *target,
		     struct pmb_method *method)
{
	kernel_for(config)->describe(config, method);
	if (config->chase)
		snprintf(method->steps[PMB_READ], sizeof(*method->steps), "dependent loads");
	if (config->fence_every)
		pmb_method_add(method, PMB_STORE_FENCE, config->fence_every);
	pmb_method_add_drain(method, config);
	if (config->end_fsync && !config->fence_every)
		pmb_method_add(method, "final " PMB_STORE_FENCE, 1);
	method->durable = (config->fence_every || config->end_fsync) &&
			  (config->store != PMB_STORE_CACHED || pmb_target_has_eadr(target));
	method->durable_every = config->fence_every;
	method->durability_remedy =
		PMB_HAS_NT_STORES ? "use store=nt or store=clwb" : "use store=nt";
	if (!config->fence_every && !config->end_fsync)
		method->durability_remedy = "use fence_every=1";
}

static int attach(struct pmb_io *io, struct pmb_file *file)
{
	const struct pmb_kernel *kernel = kernel_for(&io->config);

	if (pmb_mapping_attach_dax(io, file))
		return -1;
	return kernel->attach ? kernel->attach(io, file) : 0;
}

static void detach(struct pmb_file *file)
{
	pmb_libpmem2_detach(file);
	pmb_mapping_detach(file);
}

static int start(struct pmb_io *io)
{
	kernel_for(&io->config)->choose(io);
	if (io->config.chase) {
		io->untimed = pmb_chase_untimed;
		io->timed = pmb_chase_timed;
		io->walk = NULL;
	}
	return 0;
}

static int finish(struct pmb_io *io)
{
	if (io->config.fence_every ? io->unsynced : io->config.end_fsync)
		kernel_for(&io->config)->fence(io);
	io->unsynced = 0;
	return 0;
}

#define DAX_TRAITS (PMB_ENGINE_DAX | PMB_ENGINE_MAPPED | PMB_ENGINE_ANONYMOUS | PMB_ENGINE_KERNELS)
#define DAX_HOOKS                                                                                  \
	.describe = describe, .attach = attach, .detach = detach, .start = start, .finish = finish

const struct pmb_engine pmb_fsdax_engine = {
	.name = "fsdax",
	.summary = PMB_HAS_NT_STORES
			   ? "a MAP_SYNC mapping of a DAX file; non-temporal stores + SFENCE"
			   : "a MAP_SYNC mapping of a DAX file; stores + flush + fence",
	.traits = DAX_TRAITS,
	.check = check_fsdax,
	DAX_HOOKS,
};

const struct pmb_engine pmb_devdax_engine = {
	.name = "devdax",
	.aliases = { "dev-dax" },
	.summary = PMB_HAS_NT_STORES
			   ? "a mapping of a dax character device; non-temporal stores + SFENCE"
			   : "a mapping of a dax character device; stores + flush + fence",
	.traits = DAX_TRAITS | PMB_ENGINE_DEVDAX,
	.check = check_devdax,
	DAX_HOOKS,
};
