/*
 * From tasks to actions: what each step does to each target, whether it may, and what that leaves
 * for the next step. Nothing here changes a file or a device.
 */
#ifndef PMBENCH_LEDGER_H
#define PMBENCH_LEDGER_H

#include "pmbench/resolve.h"

/* What a step has to start from. */
enum pmb_origin {
	PMB_ORIGIN_NOTHING, /* there is no such file yet */
	PMB_ORIGIN_REMOVED, /* there is one, which the step removes first */
	PMB_ORIGIN_RUN,	    /* an earlier step made it */
	PMB_ORIGIN_USER,    /* it was there before the run */
};

/* How a target comes to have the bytes that a step needs. Of two, the later one wins. */
/* clang-format off */
#define PMB_PREPARATIONS(X) \
	X(PMB_KEEP, "keep")		/* it has them */ \
	X(PMB_ALLOCATE, "allocate")	/* as fallocate= says, and the job writes them */ \
	X(PMB_PREFILL, "prefill")	/* they are written before the clock starts */ \
	X(PMB_FORMAT, "format")		/* they are allocated, and the engine fills them */ \
	X(PMB_APPEND, "append")		/* the job's own writes add them */ \
	X(PMB_LENGTHEN, "lengthen")	/* likewise, but a mapping needs the length first */ \
	X(PMB_CREATE, "create")		/* the job also creates the file, within its window */
/* clang-format on */
PMB_ENUM(pmb_preparation, PMB_PREPARATIONS);

enum pmb_fate {
	PMB_STAYS,
	PMB_DELETED_LATER, /* by the job's last phase */
	PMB_DELETED_AFTER, /* by this step, at its end */
};

/* What one step does to one target, however many tasks and names lead to it. */
struct pmb_action {
	struct pmb_claim *claim;
	const char *path;
	const struct pmb_target *target; /* as the step finds it */
	enum pmb_origin origin;
	enum pmb_preparation preparation;
	enum pmb_fate fate;
	uint64_t from_bytes;	   /* its size at its origin */
	uint64_t to_bytes;	   /* and after the step */
	uint64_t prefill_bytes;	   /* written before the clock starts */
	uint64_t start_bytes;	   /* its size once that is done */
	struct pmb_parts *touched; /* if only these parts of it are ever written; or NULL */
	double booked_bytes;	   /* of free space */

	unsigned users;		     /* the jobs that have it open, on all ranks */
	unsigned writers;	     /* the threads that write to it */
	unsigned uses;		     /* enum pmb_use, of them all */
	const struct pmb_task *task; /* the first to use it on this rank, or NULL if none does */
	unsigned thread;	     /* that task's first thread on it */
	pmb_identity identity;	     /* of what is at the path, as the step goes on */
	int memory_fd;		     /* while a memory target exists as a file, or -1 */
	struct pmb_action *next;
};

enum pmb_use {
	PMB_USE_CACHED = 1 << 0,     /* writes go through the page cache */
	PMB_USE_DIRECT = 1 << 1,     /* writes go past it */
	PMB_USE_POOL = 1 << 2,	     /* the engine has its own format */
	PMB_USE_PREPARED = 1 << 3,   /* bytes must be added before the clock starts */
	PMB_USE_APPENDED = 1 << 4,   /* the job's own writes add them */
	PMB_USE_LOWER_RANK = 1 << 5, /* on this host */
};

/* Whether the step makes the file. */
static inline bool pmb_action_is_fresh(const struct pmb_action *action)
{
	return action->origin == PMB_ORIGIN_NOTHING || action->origin == PMB_ORIGIN_REMOVED;
}

static inline bool pmb_action_has_uses(const struct pmb_action *action, unsigned uses)
{
	return (action->uses & uses) == uses;
}

/* One repeat of a point. */
struct pmb_step {
	const struct pmb_point *point;
	unsigned repeat;
	struct pmb_task *tasks;
	size_t task_count;
	struct pmb_action *actions;
	size_t number;	     /* in the list, from 0 */
	bool ran, cut_short; /* set by the run */
	struct pmb_arena arena;
};

/* How many times its point has run before it. */
static inline unsigned pmb_step_repeat(const struct pmb_step *step)
{
	return step->point->round + step->repeat;
}

/* Set @catalog, and @keeps_writes if a job that reads has verify. */
struct pmb_ledger {
	struct pmb_catalog *catalog;
	bool keeps_writes;
	struct pmb_volume *volumes; /* NULL takes the free space from the targets again */
};

/* Fills a zeroed step. On failure @culprit is the index of the task that cannot run. */
int pmb_step_build(struct pmb_step *step, const struct pmb_point *point, unsigned repeat,
		   struct pmb_ledger *ledger, size_t *culprit, struct pmb_error *error);
/* Supposes that the step has run. */
void pmb_ledger_settle(struct pmb_ledger *ledger, const struct pmb_step *step);
void pmb_step_free(struct pmb_step *step);
uint64_t pmb_step_prefill_bytes(const struct pmb_step *step);
/* A number that tells which jobs a step runs. */
uint64_t pmb_step_digest(const struct pmb_step *step);

/* Whether a point's first step may take turns with the repeats that this @set has still to come. */
bool pmb_step_can_interleave(const struct pmb_step *step, size_t set);
/* Notes that its own repeats are among those. */
void pmb_step_leave_pending(const struct pmb_step *step, size_t set);

/* These three are about one of a task's targets, while its step is the current one. */
static inline struct pmb_action *pmb_task_action(const struct pmb_task *task, size_t target)
{
	return task->targets.claims[target]->now.action;
}

/* As its engine would meet it. */
struct pmb_file pmb_task_file(const struct pmb_task *task, size_t target);
/* Its PMB_MARK_FILE. */
uint32_t pmb_task_file_mark(const struct pmb_task *task, size_t target);
/* The size that a target must have for the task, if it @exists already or if not. */
uint64_t pmb_task_needed_bytes(const struct pmb_task *task, size_t target, bool exists);

int pmb_refuse_short(const char *path, uint64_t size_bytes, uint64_t needed_bytes,
		     const char *remedy, struct pmb_error *error);

#endif
