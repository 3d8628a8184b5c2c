/* Carries out one step: its actions on the targets, and the pinned threads that measure. */
#ifndef PMBENCH_RUN_H
#define PMBENCH_RUN_H

#include "pmbench/ack_log.h"
#include "pmbench/ledger.h"
#include "pmbench/ranks.h"
#include "pmbench/result.h"

enum pmb_stage {
	PMB_STAGE_PREFILL,
	PMB_STAGE_PREPARE,
	PMB_STAGE_RUN,
	PMB_STAGE_VERIFY,
};

struct pmb_progress {
	const struct pmb_step *step;
	enum pmb_stage stage;
	uint64_t elapsed_ns;	 /* in this stage */
	uint64_t ops, bytes;	 /* since the last ramp ended */
	double iops, bandwidth;	 /* since the last report, or 0 */
	uint64_t expected_bytes; /* 0 if it ends on time alone */
};

struct pmb_control {
	struct pmb_clock clock;
	struct pmb_ranks *ranks;
	const atomic_int *signal; /* the run stops once this is not 0 */
	/* Called from the caller's thread, a few times a second. */
	void (*progress)(void *context, const struct pmb_progress *progress);
	void *context;
	/* These two are called from the threads, one at a time. */
	void (*bad_sector)(void *log, const char *path, uint64_t offset,
			   enum pmb_sector_state state);
	void *log;
	struct pmb_ack_log *ack_log; /* if a job has verify_log */
	/* Optional: told when the first timed window opens, and when the last closes. */
	void (*profile)(void *profiler, bool on);
	void *profiler;
};

/* The stages of a step, in order. Each is done on all ranks before the next begins. */

int pmb_run_remove(const struct pmb_step *step, struct pmb_error *error);
/*
 * Nobody knows which hosts see the same files. So rank 0 goes first, then the first user of a
 * target on each host, then the rest, and each adds only what it still finds missing. After a
 * failure or a signal, the files of this turn are as they were.
 */
#define PMB_PREFILL_TURNS 3
int pmb_run_prefill(struct pmb_step *step, unsigned turn, const struct pmb_control *control,
		    struct pmb_error *error);
/*
 * Collective. Adds the step's entries to @result, even after a failure or a signal if any I/O was
 * measured. A signal is no failure.
 */
int pmb_run_step(struct pmb_step *step, const struct pmb_control *control,
		 struct pmb_result *result, struct pmb_error *error);
/* Also follows a failure. If @more steps will come, they find no writes of this one waiting. */
int pmb_run_clean_up(struct pmb_step *step, bool more, struct pmb_error *error);

/* Syncs a target by its name, for when no engine has it open. */
int pmb_file_sync(const char *path, pmb_identity *identity, struct pmb_error *error);

/* Fills in what is known of a task's entry before it runs. */
void pmb_entry_foresee(struct pmb_entry *entry, const struct pmb_task *task,
		       struct pmb_arena *arena);

/* Sections that report together may differ, and then an entry's text names each variant once. */
void pmb_entry_mention(const char **known, const char *text, struct pmb_arena *arena);

/* Runs a step that only checks sectors, and adds to the count of @sectors in each state. */
int pmb_run_check(struct pmb_step *step, const struct pmb_control *control,
		  uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error);

#endif
