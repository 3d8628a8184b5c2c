/* The copy loops of the fsdax and devdax engines: one set for each way of copying. */
#ifndef PMBENCH_ENGINE_KERNEL_H
#define PMBENCH_ENGINE_KERNEL_H

#include "../engines.h"

struct pmb_kernel {
	const char *name;
	unsigned features; /* that the CPU must have */
	unsigned stores;   /* a bit for each enum pmb_store that it can be held to */
	/* Sets the loops in @io. It is NULL if the build lacks the kernel's library. */
	void (*choose)(struct pmb_io *io);
	void (*describe)(const struct pmb_io_config *config, struct pmb_method *method);
	void (*fence)(struct pmb_io *io);
	/* Optional, for a file that is mapped. */
	int (*attach)(struct pmb_io *io, struct pmb_file *file);
};

extern const struct pmb_kernel pmb_avx512_kernel, pmb_avx2_kernel, pmb_sse2_kernel,
	pmb_libpmem2_kernel;

/* This architecture's kernels by enum pmb_copy, the best first; NULL where it has none. */
extern const struct pmb_kernel *const pmb_kernels[PMB_COPY_LIBPMEM2 + 1];

extern const char *const pmb_store_names[PMB_STORES];

/* load=registers without vectors. */
PMB_INLINE void pmb_load_words(const char *from, size_t bytes)
{
	typedef uint64_t word __attribute__((aligned(1), may_alias));
	size_t at = 0;

	for (; at + sizeof(word) <= bytes; at += sizeof(word))
		__asm__ volatile("" : : "r"(*(const volatile word *)(from + at)));
	for (; at < bytes; at++)
		__asm__ volatile("" : : "r"(*(const volatile char *)(from + at)));
}

static inline const char *pmb_plain_read_name(const struct pmb_io_config *config)
{
	return config->load == PMB_LOAD_COPY ? "memcpy" : "word loads into registers";
}

/* Releases what the libpmem2 kernel attached, if anything. */
void pmb_libpmem2_detach(struct pmb_file *file);

#endif
