#include "engines.h"

const struct pmb_engine pmb_libaio_engine = {
	.name = "libaio",
	.aliases = { "aio", "linuxaio" },
	.summary = "queued I/O at iodepth",
	.missing_library = "libaio",
};
