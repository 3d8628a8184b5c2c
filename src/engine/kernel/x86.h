/* What the x86 kernels share, whatever their vector width. */
#ifndef PMBENCH_ENGINE_KERNEL_X86_H
#define PMBENCH_ENGINE_KERNEL_X86_H

#include "kernel.h"

/* Whether no operation has a partial cache line. */
static inline bool pmb_x86_whole_lines(const struct pmb_io_config *config)
{
	return config->align_bytes >= PMB_LINE_BYTES;
}

/* Non-temporal stores fill whole lines. The bytes around those go through the cache, and this. */
static inline enum pmb_store pmb_x86_edge_flush(const struct pmb_io_config *config)
{
	unsigned features = config->host->features;

	if (features & PMB_CPU_CLWB)
		return PMB_STORE_CLWB;
	return features & PMB_CPU_CLFLUSHOPT ? PMB_STORE_CLFLUSHOPT : PMB_STORE_CLFLUSH;
}

void pmb_x86_describe(const char *name, const struct pmb_io_config *config,
		      struct pmb_method *method);
void pmb_x86_choose_libc(struct pmb_io *io);
void pmb_x86_fence(struct pmb_io *io);

#endif
