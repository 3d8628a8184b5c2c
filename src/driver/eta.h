/* Keeps the books from which the time that is left is estimated. */
#ifndef PMBENCH_DRIVER_ETA_H
#define PMBENCH_DRIVER_ETA_H

#include "pmbench/driver.h"

/* Counts all that is planned from the start of the round that @steps is at. */
void pmb_eta_start(struct pmb_driver *driver, const struct pmb_steps *steps);
/* Takes the point's next step off what is left. It returns whether that changes the stacks. */
bool pmb_eta_enter(struct pmb_driver *driver, const struct pmb_outline *point, unsigned repeat);
/* Notes that an @amount of a chore has taken the time since @start_ns, less @stated_ns. */
void pmb_eta_note(struct pmb_driver *driver, enum pmb_chore_id id, double amount, uint64_t start_ns,
		  uint64_t stated_ns);

#endif
