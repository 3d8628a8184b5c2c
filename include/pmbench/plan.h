/*
 * The plan is one list of steps, which the check, the dry run, the driver and verify all follow.
 * Nothing here changes a file or a device.
 */
#ifndef PMBENCH_PLAN_H
#define PMBENCH_PLAN_H

#include "pmbench/bookmark.h"
#include "pmbench/task.h"

#include <limits.h>

struct pmb_skip {
	const char *name, *reason, *remedy;
	unsigned position;
	const char *checks;
	enum pmb_io_mode mode;
};

/* Tasks that run at the same time. It is resolved once, and then serves all its repeats. */
struct pmb_point {
	size_t index, number; /* in the order of running, and in that of the job files */
	unsigned repeats;
	const struct pmb_job *jobs; /* the skipped ones too */
	size_t job_count;
	struct pmb_task *tasks;
	size_t task_count;
	struct pmb_skip *skips; /* optional jobs that cannot run */
	size_t skip_count;
	struct pmb_stack *stacks; /* each once */
	size_t stack_count;
	bool may_stop;	      /* a job's exitall can end any of them early */
	uint64_t duration_ns; /* the part that is known in advance */
	bool open_ended;      /* it ends after an amount of I/O, not of time */
	struct pmb_arena arena;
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

/* What one step does to one target, however many tasks and names lead to it. */
struct pmb_action {
	struct pmb_claim *claim;
	size_t id; /* of the target, and less than the plan's @target_count */
	const char *path;
	const struct pmb_target *target; /* as the step finds it */
	bool undo_first; /* what an interrupted attempt at this step added is taken away */
	bool remove_first;
	bool fresh;	     /* after that, it does not exist */
	uint64_t from_bytes; /* and this is its size */
	enum pmb_preparation preparation;
	uint64_t to_bytes;	   /* its size after the step */
	uint64_t prefill_bytes;	   /* written before the clock starts */
	uint64_t start_bytes;	   /* its size once that is done */
	struct pmb_parts *touched; /* if only these parts of it are ever written; or NULL */
	double booked_bytes;	   /* of free space */
	bool older;		   /* it was there before the run */
	bool doomed;		   /* this step deletes it, or the job's last phase will */
	bool delete_after;	   /* this step does */
	bool scratch;		   /* the end of the run does */

	unsigned users;		     /* the jobs that have it open, on all ranks */
	unsigned writers;	     /* the threads that write to it */
	bool cached, direct;	     /* some of them go through the page cache; some go past it */
	bool formatted;		     /* a job uses it as a pool */
	bool mixed;		     /* one job would prefill the bytes that another appends */
	const struct pmb_task *task; /* the first to use it on this rank, or NULL if none does */
	unsigned thread;	     /* that task's first thread on it */
	bool follows;		     /* a lower rank on this host uses it too */
	pmb_identity identity;	     /* of what is at the path, as the step goes on */
	int memory_fd;		     /* while a memory target exists as a file, or -1 */
	struct pmb_action *next;
};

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

/* The action on one of a task's targets, while its step is the current one. */
struct pmb_action *pmb_task_action(const struct pmb_task *task, size_t target);
/* The space that its target takes after the step. */
uint64_t pmb_action_taken_bytes(const struct pmb_action *action);
/* The size that a target must have for the task, if it @exists already or if not. */
uint64_t pmb_task_needed_bytes(const struct pmb_task *task, size_t target, bool exists);

struct pmb_path {
	char text[PATH_MAX + 64];
};

/* The logs of enum pmb_log_kind come first. There is one latency here, so clat is lat again. */
enum {
	PMB_LOG_CLAT = PMB_LOG_KINDS,
	PMB_LOG_SLAT,
	PMB_LOG_FILES,
};

extern const struct pmb_file_rules pmb_log_rules, pmb_verify_log_rules;

/* Where a thread writes one of those. It is empty if the job does not ask for that log. */
struct pmb_path pmb_task_log_path(const struct pmb_task *task, unsigned thread, int log);
/* The same for the trace of a job that has write_iolog. */
struct pmb_path pmb_task_trace_path(const struct pmb_task *task, unsigned thread);

int pmb_refuse_short(const char *path, uint64_t size_bytes, uint64_t needed_bytes,
		     const char *remedy, struct pmb_error *error);

/* All that a plan keeps of a point, so that a long sweep needs little memory. */
struct pmb_outline {
	size_t group, sweep_index, number;
	unsigned ranks[3]; /* see order.c */
	unsigned phase, phases;
	unsigned first_group_id, repeats;
	bool begins_set; /* the points of a set take turns with their repeats */
	bool idle;	 /* every job is skipped */
	const struct pmb_skip *skips;
	size_t skip_count;
	const struct pmb_stack *stacks;
	size_t stack_count;
	uint64_t duration_ns;
	bool open_ended;
	uint64_t hash;		 /* of its jobs */
	struct pmb_point *point; /* from its first step of a walk to its last */
};

enum pmb_purpose {
	PMB_TO_RUN,
	PMB_TO_SHOW,   /* a dry run, which holds no device and needs no root for a stack */
	PMB_TO_VERIFY, /* the steps of an earlier run, on the targets as it left them */
};

/* What the jobs that have a mode need of each other. */
struct pmb_mode_survey {
	enum pmb_io_mode last;
	bool several;	    /* the run compares modes, so one that cannot do a job is skipped */
	bool calls;	    /* one of them does its I/O with system calls */
	bool appends;	    /* some job does */
	bool small_sectors; /* some job's direct I/O needs sectors of 512 bytes */
	bool buffered[PMB_IO_MODE_END]; /* some job of that mode does not ask for O_DIRECT */
};

struct pmb_plan {
	const struct pmb_host *host;
	const struct pmb_world *world;
	struct pmb_jobs *jobs;
	enum pmb_purpose purpose;
	bool destroy_data, readonly;
	bool as_fio;	       /* it stands in for fio, so even the usual differences get a note */
	const char **reserved; /* job files and then outputs, which no job may use */
	size_t reserved_count, job_file_count;
	const char *profile;		    /* the one of those that --perf names, or NULL */
	const struct pmb_bookmark *resumed; /* of the run that this one takes up, or NULL */

	struct pmb_outline *points;
	size_t point_count, target_count;
	uint64_t digest; /* the same on ranks that will take the same steps */
	struct pmb_mode_survey modes;
	double prefill_bytes; /* of all the steps */
	bool needs_mpi;
	bool has_checks;	/* a job has a limit, an expect. or fail_on */
	bool has_logs;		/* a job writes logs or a trace */
	bool checks_reads;	/* a job that reads has verify */
	const char *verify_log; /* the run's one, or NULL */
	bool logs_writes;	/* some step adds to it, and so the run starts it afresh */
	const char **notes;	/* for the user, each once */
	size_t note_count;
	struct pmb_ledger *ledger;
	struct pmb_arena arena;
};

/*
 * Completes a plan whose first fields are set. It checks every step, each against the files that
 * the steps before it will leave.
 */
int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error);
/* From now on the steps that @resumed has done are only supposed. It checks the rest anew. */
int pmb_plan_resume(struct pmb_plan *plan, struct pmb_error *error);
/* The targets that the journal lacks, for a run that is about to start. It lasts as the plan does.
 */
int pmb_plan_bookmark(struct pmb_plan *plan, struct pmb_bookmark *bookmark,
		      struct pmb_error *error);
/* The paths of the scratch files, one at a time, and then NULL. Start with @last at NULL. */
char *pmb_plan_next_scratch(const struct pmb_plan *plan, const struct pmb_claim **last);
void pmb_plan_free(struct pmb_plan *plan);

/* A walk along the list of steps. A plan has one at a time. */
struct pmb_steps {
	struct pmb_plan *plan;
	size_t set, index,
		unfinished; /* the set's first point; this point; those with repeats left */
	unsigned repeat;
	size_t number,
		threads; /* of the steps before this one, and of their threads on all ranks */
	bool real;
	bool done, set_done; /* an interrupted run has taken this step; and all those of its set */
	struct pmb_step step;
};

/* If @real, each step is built on the targets as they then are; otherwise as predicted. */
struct pmb_steps pmb_steps_start(struct pmb_plan *plan, bool real);
/* Supposes that the last step has run, and moves to the next. NULL at the end. */
const struct pmb_outline *pmb_steps_next(struct pmb_steps *steps);
/* Builds and checks @step. In a real walk, the outline's stacks must be standing by now. */
int pmb_steps_build(struct pmb_steps *steps, struct pmb_error *error);
void pmb_steps_end(struct pmb_steps *steps);
uint64_t pmb_step_prefill_bytes(const struct pmb_step *step);
/* Of a list of steps, given that of all but its last, or 0. */
uint64_t pmb_steps_hash(uint64_t before, const struct pmb_outline *point, unsigned repeat);
/* A number that tells which jobs a step runs. */
uint64_t pmb_step_digest(const struct pmb_step *step);

/* Shows each step that is not done, as predicted, to @visit. It ends at the first failure. */
typedef int pmb_step_visitor(void *context, const struct pmb_step *step, struct pmb_error *error);
int pmb_plan_walk(struct pmb_plan *plan, pmb_step_visitor *visit, void *context,
		  struct pmb_error *error);

#endif
