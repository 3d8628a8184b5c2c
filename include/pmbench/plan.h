/*
 * The plan is one list of steps, which the check, the dry run, the driver and verify all follow.
 * Nothing here changes a file or a device.
 */
#ifndef PMBENCH_PLAN_H
#define PMBENCH_PLAN_H

#include "pmbench/ledger.h"

/* All that a plan keeps of a point, so that a long sweep needs little memory. */
struct pmb_outline {
	size_t group, sweep_index, number;
	unsigned ranks[3]; /* see order.c */
	unsigned phase, phases;
	unsigned first_group_id, repeats;
	bool begins_set;  /* the points of a set take turns with their repeats */
	bool begins_turn; /* the points of a turn need nothing from those of another: rounds.c */
	unsigned modes;	  /* of its jobs, a bit for each */
	unsigned rounds;  /* the first so many have this point, each with all its repeats */
	bool idle;	  /* every job is skipped */
	const struct pmb_skip *skips;
	size_t skip_count;
	const struct pmb_stack *stacks;
	size_t stack_count;
	uint64_t duration_ns;
	double prefill_bytes; /* of all its repeats in one round */
	bool open_ended;
	uint64_t hash;		 /* of its jobs */
	struct pmb_point *point; /* from its first step of a walk to its last */
};

struct pmb_plan {
	struct pmb_request request;
	struct pmb_jobs *jobs;
	const struct pmb_kind *(*kind_of)(const struct pmb_job *job);
	/* Optional: sees each job before it is resolved, and may change it or refuse it. */
	int (*admit)(struct pmb_task *task, struct pmb_job *job, struct pmb_error *error);
	const char **reserved; /* job files and then outputs, which no job may use */
	size_t reserved_count, job_file_count;
	const char *profile; /* the one of those that --perf names, or NULL */

	struct pmb_outline *points;
	size_t point_count;
	uint64_t digest; /* the same on ranks that will take the same steps */
	struct pmb_mode_survey modes;
	/* Modes take turns, and each round is a walk along all the points. Else there is one round.
	 */
	bool in_rounds;
	bool until_decided; /* the driver adds rounds for the modes that need them */
	struct pmb_rounds rounds;
	bool needs_mpi;
	bool has_checks;	   /* a job has a limit, an expect. or fail_on */
	bool has_logs;		   /* a job writes logs or a trace */
	const char *verify_log;	   /* the run's one, or NULL */
	bool logs_writes;	   /* some step adds to it, and so the run starts it afresh */
	struct pmb_text_set notes; /* for the user */
	struct pmb_catalog catalog;
	struct pmb_ledger ledger;
	struct pmb_arena arena;
};

/*
 * Completes a plan whose first fields are set. It checks every step, each against the files that
 * the steps before it will leave.
 */
int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error);
/* From now on the steps that @resumed has done are only supposed. It checks the rest anew. */
int pmb_plan_resume(struct pmb_plan *plan, struct pmb_error *error);
/* Call it after a change to @plan->rounds. */
void pmb_plan_deal_rounds(struct pmb_plan *plan);
void pmb_plan_free(struct pmb_plan *plan);

static inline unsigned pmb_plan_round_count(const struct pmb_plan *plan)
{
	return plan->rounds.of_mode[PMB_IO_MODE_NONE];
}

/* A walk along the list of steps. A plan has one at a time. */
struct pmb_steps {
	struct pmb_plan *plan;
	unsigned round;
	size_t turn, set;  /* their first points */
	size_t index;	   /* of this point */
	size_t unfinished; /* the points of the set that have repeats left */
	unsigned repeat;
	size_t number;	/* of the steps before this one */
	size_t threads; /* and of their threads, on all ranks */
	struct pmb_trace_name *trace_names;
	bool real;
	bool done, set_done; /* an interrupted run has taken this step; and all those of its set */
	struct pmb_step step;
};

/* If @real, each step is built on the targets as they then are; otherwise as predicted. */
struct pmb_steps pmb_steps_start(struct pmb_plan *plan, bool real);
/* Supposes that the last step has run, and moves to the next. NULL at the end of a round. */
const struct pmb_outline *pmb_steps_next(struct pmb_steps *steps);
/* False if there is none. A round starts with no stack and no scratch file. */
bool pmb_steps_next_round(struct pmb_steps *steps);
/* Builds and checks @step. In a real walk, the outline's stacks must be standing by now. */
int pmb_steps_build(struct pmb_steps *steps, struct pmb_error *error);
void pmb_steps_end(struct pmb_steps *steps);
/* Of a list of steps, given that of all but its last, or 0. */
uint64_t pmb_steps_hash(uint64_t before, const struct pmb_outline *point, unsigned repeat);

/* Shows each step that is not done, as predicted, to any @visit. It ends at the first failure. */
typedef int pmb_step_visitor(void *context, const struct pmb_step *step, struct pmb_error *error);
int pmb_plan_walk(struct pmb_plan *plan, pmb_step_visitor *visit, void *context,
		  struct pmb_error *error);

#endif
