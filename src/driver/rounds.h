/* What happens between two rounds. Both of these are collective. */
#ifndef PMBENCH_DRIVER_ROUNDS_H
#define PMBENCH_DRIVER_ROUNDS_H

#include "pmbench/driver.h"

/* After @done rounds of repeat=auto, decides which modes get more. */
int pmb_rounds_decide(struct pmb_driver *driver, const struct pmb_result *result, unsigned done,
		      struct pmb_error *error);
/* Deletes the scratch files, so that the next round makes its own. */
int pmb_rounds_clear(struct pmb_driver *driver, struct pmb_error *error);

#endif
