/* From a command line to a checked plan, and what is shown of it. */
#ifndef PMBENCH_CLI_SESSION_H
#define PMBENCH_CLI_SESSION_H

#include "cli.h"

#include "pmbench/driver.h"

struct pmb_session {
	struct pmb_host host;
	struct pmb_plan plan;
	struct pmb_arena arena;
};

/* Fills a zeroed session. Close it even after a failure. */
int pmb_session_open(struct pmb_session *session, const struct pmb_args *args,
		     struct pmb_error *error);
void pmb_session_close(struct pmb_session *session);

/* dry_run.c */
int pmb_dry_run(struct pmb_plan *plan, struct pmb_error *error);

/* progress.c: one live line on standard error, if that is a terminal. @context is the driver. */
void pmb_progress_show(void *context, const struct pmb_progress *progress);
void pmb_progress_clear(void);

#endif
