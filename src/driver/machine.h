#ifndef PMBENCH_DRIVER_MACHINE_H
#define PMBENCH_DRIVER_MACHINE_H

#include "pmbench/run.h"

/* What a result keeps of the host's facts. */
void pmb_machine_describe(struct pmb_machine *machine, const struct pmb_host *host,
			  const struct pmb_clock *clock, struct pmb_arena *arena);

#endif
