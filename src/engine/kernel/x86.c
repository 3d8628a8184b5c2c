#include "x86.h"

#include <immintrin.h>
#include <string.h>

const struct pmb_kernel *const pmb_kernels[] = {
	[PMB_COPY_AVX512] = &pmb_avx512_kernel,
	[PMB_COPY_AVX2] = &pmb_avx2_kernel,
	[PMB_COPY_SSE2] = &pmb_sse2_kernel,
	[PMB_COPY_LIBPMEM2] = &pmb_libpmem2_kernel,
};

void pmb_x86_describe(const char *name, const struct pmb_io_config *config,
		      struct pmb_method *method)
{
	const size_t size = sizeof(*method->steps);
	const char *edge = pmb_store_names[pmb_x86_edge_flush(config)];
	char *write = method->steps[PMB_WRITE];

	if (config->most_bytes < PMB_LINE_BYTES) {
		pmb_append(method->steps[PMB_READ], size, "%s", pmb_plain_read_name(config));
		pmb_append(write, size, "memcpy");
		if (config->store != PMB_STORE_CACHED)
			pmb_method_add(method,
				       config->store ? pmb_store_names[config->store] : edge, 1);
		return;
	}
	if (pmb_io_reads_with_libc(config))
		pmb_append(method->steps[PMB_READ], size, "memcpy");
	else
		pmb_append(method->steps[PMB_READ], size, "%s loads%s%s", name,
			   config->load == PMB_LOAD_REGISTERS ? " into registers" : "",
			   config->prefetch ? " + prefetch" : "");
	if (config->load == PMB_LOAD_REGISTERS && !pmb_x86_whole_lines(config))
		pmb_append(method->steps[PMB_READ], size, " (part lines: word loads)");
	pmb_append(write, size, "%s %s", name, config->store == PMB_STORE_NT ? "nt" : "cached");
	if (config->store == PMB_STORE_NT && !pmb_x86_whole_lines(config))
		pmb_append(write, size, " (part lines: %s)", edge);
	if (config->store != PMB_STORE_NT && config->store != PMB_STORE_CACHED)
		pmb_method_add(method, pmb_store_names[config->store], 1);
}

PMB_INLINE int read_with_libc(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	memcpy(buffer, io->handles[op->file].base + op->offset, op->length);
	return 0;
}

PMB_DEFINE_LOOPS(libc, read_with_libc, 0)

void pmb_x86_choose_libc(struct pmb_io *io)
{
	libc_start(io);
	io->walk = NULL;
}

void pmb_x86_fence(struct pmb_io *io)
{
	(void)io;
	_mm_sfence();
}
