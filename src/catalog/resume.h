/* The targets of a run that is taken up again. */
#ifndef PMBENCH_CATALOG_RESUME_H
#define PMBENCH_CATALOG_RESUME_H

#include "pmbench/catalog.h"

/* Puts the target that has just been probed back to how the interrupted run found it. */
int pmb_resume_rewind(struct pmb_catalog *catalog, const char *path, struct pmb_target *target,
		      struct pmb_error *error);
/* For the first @real sight of a target after the steps that are done. It may change @real. */
void pmb_resume_reconcile(struct pmb_catalog *catalog, struct pmb_claim *claim,
			  struct pmb_target *real);

#endif
