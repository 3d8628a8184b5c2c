#ifndef PMBENCH_DRIVER_HEALTH_H
#define PMBENCH_DRIVER_HEALTH_H

#include "pmbench/driver.h"

/* Whether fewer threads have shown that its sweep.numjobs=plateau has levelled off. */
bool pmb_step_is_past_plateau(const struct pmb_step *step, const struct pmb_result *result);
/* For a step that has just run, so that the errors which it caused are counted too. */
int pmb_step_audit(const struct pmb_step *step, struct pmb_result *result, struct pmb_error *error);

#endif
