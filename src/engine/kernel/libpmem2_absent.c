/* Stands in for libpmem2.c in a build without the library, which EL8 does not have. */
#include "kernel.h"

const struct pmb_kernel pmb_libpmem2_kernel = { .name = "libpmem2" };

void pmb_libpmem2_detach(struct pmb_file *file)
{
	(void)file;
}
