#include "engines.h"

#include <string.h>

PMB_INLINE int operate(struct pmb_io *io, const struct pmb_op *op, char *buffer)
{
	(void)io;
	/* The operation is fetched, as in any engine, so that the loop is not compiled away. */
	__asm__ volatile("" : : "r"(op->offset), "r"(buffer));
	return 0;
}

PMB_DEFINE_LOOPS(null, operate, 0)

static void describe(const struct pmb_io_config *config, const struct pmb_target *target,
		     struct pmb_method *method)
{
	(void)config;
	(void)target;
	*method = (struct pmb_method){ .steps = { "no I/O", "no I/O" } };
}

const struct pmb_engine pmb_null_engine = {
	.name = "null",
	.summary = "no I/O at all: the harness's own floor",
	.traits = PMB_ENGINE_NO_TARGET,
	.describe = describe,
	.start = null_start,
};
