/* From a command line to a checked plan, and what is shown of it. */
#ifndef PMBENCH_CLI_SESSION_H
#define PMBENCH_CLI_SESSION_H

#include "cli.h"

#include "pmbench/driver.h"
#include "pmbench/job.h"

struct pmb_session {
	struct pmb_host host;
	struct pmb_ranks ranks;
	struct pmb_plan plan;
	struct pmb_journal journal;
	struct pmb_ack_log ack_log;
	struct pmb_result result; /* with --resume, it starts with what the journal has */
	uint64_t budget_ns;
	struct pmb_app app; /* it has no words unless a command is the job */
	struct pmb_arena arena;
};

/* Fills a zeroed session. Close it even after a failure. */
int pmb_session_open(struct pmb_session *session, const struct pmb_args *args,
		     struct pmb_error *error);
/* Returns @status, which is the exit status. */
int pmb_session_close(struct pmb_session *session, int status);
/* Every rank has the error, and one prints it. Returns @status. */
int pmb_session_complain(const struct pmb_session *session, const struct pmb_error *error,
			 enum pmb_exit status);

/* app.c */
int pmb_app_read(struct pmb_app *app, const struct pmb_args *args, struct pmb_arena *arena,
		 struct pmb_error *error);

/* tear.c: it fails only if the test cannot begin */
int pmb_tear_test(struct pmb_tear *tear, const struct pmb_app *app, const struct pmb_args *args,
		  struct pmb_arena *arena, struct pmb_error *error);

/* verdict.c: stops a run in which an expect. is already false. Returns the exit status. */
int pmb_session_foresee(struct pmb_session *session, const struct pmb_args *args);

/* share.c: both are collective */
int pmb_share_machine(struct pmb_session *session, struct pmb_job_machine *machine,
		      struct pmb_error *error);
/* Once rank 0 has read the files, with this @status. */
int pmb_share_files(struct pmb_session *session, int status, struct pmb_error *error);

/* journal.c */

/* For --resume: opens the newest journal, if there is one, and loads the steps that are done. */
int pmb_journal_find(struct pmb_journal *journal, struct pmb_result *result,
		     const struct pmb_args *args, struct pmb_arena *arena, struct pmb_error *error);
/* Goes on after the bookmark of the one that was found, or makes one if there is an output file. */
int pmb_journal_open(struct pmb_journal *journal, const struct pmb_result *result,
		     const struct pmb_args *args, struct pmb_arena *arena, struct pmb_error *error);

/* verify.c */

struct pmb_sector_log {
	FILE *out;
	uint64_t lines[PMB_SECTOR_STATES];
};

void pmb_bad_sector_print(void *log, const char *path, uint64_t offset,
			  enum pmb_sector_state state);

/* Catches signals, and sets the driver's clock and callbacks. */
void pmb_session_control(struct pmb_session *session, struct pmb_driver *driver,
			 struct pmb_sector_log *log);

/* perf.c */

struct pmb_perf {
	pid_t pid;
	int commands, answers;
	struct pmb_draft profile;
};

/* It starts switched off. */
int pmb_perf_start(struct pmb_perf *perf, const char *path, struct pmb_error *error);
void pmb_perf_switch(void *perf, bool on);
int pmb_perf_stop(struct pmb_perf *perf, struct pmb_error *error);

/* dry_run.c */
int pmb_dry_run(struct pmb_session *session, bool json, struct pmb_error *error);

/* progress.c: one live line on standard error, if that is a terminal. @context is the driver. */
int pmb_progress_configure(const struct pmb_args *args, struct pmb_error *error);
void pmb_progress_show(void *context, const struct pmb_progress *progress);
/* The same line, with other words. Where it is no terminal, one stays every ten seconds. */
void pmb_progress_line(const char *line);
void pmb_progress_clear(void);
/* A line that stays, unless no progress is wanted. */
void pmb_progress_note(const char *line);
/* And one plain line after each step, if it is not. */
void pmb_progress_tell(const struct pmb_driver *driver, const struct pmb_step *step,
		       const struct pmb_result *fresh);

/* configs.c */
int pmb_add_config(struct pmb_jobs *jobs, const struct pmb_config *config, struct pmb_error *error);
/* An operand that is no file here may be a shipped config's name. */
int pmb_add_job_file(struct pmb_jobs *jobs, const char *operand, struct pmb_error *error);

#endif
