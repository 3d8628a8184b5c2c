/* Runs one point: lays its files out, drives the pinned workers, and collects what they measured.
 */
#ifndef PMBENCH_RUN_H
#define PMBENCH_RUN_H

#include "pmbench/ranks.h"
#include "pmbench/result.h"

enum pmb_stage {
	PMB_STAGE_LAYOUT,
	PMB_STAGE_PREPARE,
	PMB_STAGE_RUN,
	PMB_STAGE_VERIFY,
};

struct pmb_progress {
	const struct pmb_point *point;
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
	/* These two are called from the workers, one at a time. */
	void (*bad_sector)(void *log, const char *path, uint64_t offset,
			   enum pmb_sector_state state);
	void *log;
	/* Optional: told when the first timed window opens, and when the last closes. */
	void (*profile)(void *profiler, bool on);
	void *profiler;
};

/* Creates and extends the point's files. After a failure or a signal they are as they were. */
int pmb_run_lay_out(struct pmb_point *point, const struct pmb_control *control,
		    struct pmb_error *error);
int pmb_run_remove_files(const struct pmb_point *point, struct pmb_error *error);
/* Releases memory targets, and deletes what unlink=1 asks for: only new files, unless it ran. */
int pmb_run_clean_up(struct pmb_point *point, struct pmb_error *error);

/*
 * Collective. Adds the point's entries to @result, even after a failure or a signal if any I/O was
 * measured. A signal is no failure.
 */
int pmb_run_point(struct pmb_point *point, const struct pmb_control *control,
		  struct pmb_result *result, struct pmb_error *error);

/* Checks a point of a verify_only plan, and adds to the count of @sectors in each state. */
int pmb_run_verify(struct pmb_point *point, const struct pmb_control *control,
		   uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error);

#endif
