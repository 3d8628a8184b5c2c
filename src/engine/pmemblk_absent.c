#include "engines.h"

const struct pmb_engine pmb_pmemblk_engine = {
	.name = "pmemblk",
	.summary = "PMDK's user-space BTT (PMDK 2 dropped it)",
	.missing_library = "libpmemblk",
};
