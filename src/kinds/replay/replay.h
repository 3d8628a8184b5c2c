/* The job kind that replays traces. */
#ifndef PMBENCH_KINDS_REPLAY_REPLAY_H
#define PMBENCH_KINDS_REPLAY_REPLAY_H

#include "pmbench/thread.h"
#include "pmbench/trace.h"

/* The traces of a job, which are its task's state. */
struct pmb_recording {
	struct pmb_memo memo; /* first, so that the catalog's memos lead to it */
	struct pmb_trace trace;
	const char *gaps_note; /* for the user, or NULL */
};

static inline const struct pmb_trace *pmb_task_trace(const struct pmb_task *task)
{
	return &((const struct pmb_recording *)task->state)->trace;
}

/* load.c: every point and every walk of a plan gets the one reading. NULL after a failure. */
struct pmb_recording *pmb_recording_find(const struct pmb_job *job, struct pmb_catalog *catalog,
					 struct pmb_arena *arena, struct pmb_error *error);

/* replay.c */
int pmb_replay_work(struct pmb_thread *thread);
size_t pmb_replay_batch(struct pmb_thread *thread, size_t most, bool timed,
			struct pmb_tally *tally);

#endif
