#include "engines.h"

bool pmb_libpmem_has_auto_flush(void)
{
	return false;
}

const struct pmb_engine pmb_libpmem_engine = {
	.name = "libpmem",
	.summary = "libpmem's copies",
	.missing_library = "libpmem",
};
