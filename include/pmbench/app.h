/* Part of the kind of job that is a command: what can be known of it before the run begins. */
#ifndef PMBENCH_APP_H
#define PMBENCH_APP_H

#include "pmbench/job.h"

/* Refuses a pattern that can give no figure, and runs the check of a recipe. */
int pmb_app_check(const struct pmb_app *app, struct pmb_error *error);

#endif
