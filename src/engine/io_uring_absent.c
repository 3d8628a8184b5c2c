#include "engines.h"

const struct pmb_engine pmb_io_uring_engine = {
	.name = "io_uring",
	.summary = "queued I/O at iodepth",
	.missing_library = "liburing",
};
