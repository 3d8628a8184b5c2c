/* The parts of a plan. */
#ifndef PMBENCH_PLAN_PLANNER_H
#define PMBENCH_PLAN_PLANNER_H

#include "pmbench/plan.h"

/* point.c: fills a zeroed point */
int pmb_point_make(struct pmb_point *point, struct pmb_plan *plan, size_t index, unsigned round,
		   struct pmb_error *error);

/* order.c */
void pmb_outline_rank(struct pmb_outline *outline, const struct pmb_job *jobs, size_t count,
		      struct pmb_text_set *keys);
void pmb_outlines_order(struct pmb_outline *points, size_t count);

/* rounds.c: the first takes each point's first step, in order, and the second ends the survey */

struct pmb_round_survey {
	const char *obstacle; /* to rounds, or NULL */
	bool begun, asks_auto;
	uint64_t repeat;  /* of the first job, once @begun */
	bool given;	  /* some job sets that */
	size_t unswept;	  /* the number of points up to the last that sweeps no mode and no stack */
	size_t last_turn; /* the first point of the last turn that has been begun */
};

void pmb_rounds_survey(struct pmb_round_survey *survey, struct pmb_plan *plan,
		       const struct pmb_step *step);
void pmb_rounds_choose(const struct pmb_round_survey *survey, struct pmb_plan *plan);

/* resume.c */
uint64_t pmb_point_hash(const struct pmb_point *point);

/* side_files.c */

/* Takes the job's verify_log as the run's, and keeps every job from using that as a target. */
int pmb_plan_take_log(struct pmb_plan *plan, const struct pmb_job *job, struct pmb_error *error);
/* Once the order of the steps is final. */
int pmb_plan_check_side_files(struct pmb_plan *plan, struct pmb_error *error);

/* notes.c: for the first step of each point, and then once at the end */

struct pmb_notes {
	struct pmb_text_set *texts;
	struct pmb_idle_option *idle;
	size_t idle_count;
};

void pmb_notes_take(struct pmb_notes *notes, const struct pmb_step *step);
void pmb_notes_finish(struct pmb_notes *notes);

/* differences.c: where the task's figures may not be those that fio would give */
void pmb_note_differences(struct pmb_text_set *texts, const struct pmb_step *step,
			  const struct pmb_task *task);

#endif
