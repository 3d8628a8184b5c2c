#include "kernel.h"

const struct pmb_kernel *const pmb_kernels[] = {
	[PMB_COPY_LIBPMEM2] = &pmb_libpmem2_kernel,
};
