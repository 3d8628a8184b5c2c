/* The parts of resolving, in the order in which a job passes through them. */
#ifndef PMBENCH_RESOLVE_RESOLVER_H
#define PMBENCH_RESOLVE_RESOLVER_H

#include "pmbench/resolve.h"

/* modes.c */
int pmb_task_enter_mode(const struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
			struct pmb_error *error);
bool pmb_target_is_in_mode(const struct pmb_target *target, enum pmb_io_mode mode);
/* Whether its mode can do the job, on the targets that it has so far. */
int pmb_task_check_mode(const struct pmb_task *task, struct pmb_error *error);
/* For a task that has been fitted. */
void pmb_task_keep_durability(struct pmb_task *task, struct pmb_job *job);

/* pattern.c */
struct pmb_pattern pmb_pattern_of(const struct pmb_job *job);
/* The nanoseconds from one operation's start to the next one's, or 0 without a rate. */
double pmb_pace_of(const struct pmb_pattern *pattern, const struct pmb_job *job);

/* applies.c: options that the job has no use for */
int pmb_task_check_needs(const struct pmb_task *task, struct pmb_error *error);

/* placement.c */
int pmb_placement_confine(struct pmb_placement *placement, const struct pmb_task *task,
			  struct pmb_arena *arena, struct pmb_error *error);
void pmb_point_place(struct pmb_point *point, const struct pmb_world *world);

/* stacks.c */
int pmb_task_find_stack(struct pmb_task *task, const struct pmb_point *point,
			struct pmb_catalog *catalog, struct pmb_error *error);
/* Lists the stacks of the point's tasks, and checks that no task uses what lies under one. */
int pmb_point_list_stacks(struct pmb_point *point, struct pmb_error *error);

/* targets.c */
int pmb_targets_find(struct pmb_targets *targets, const struct pmb_task *task,
		     struct pmb_catalog *catalog, struct pmb_arena *arena, struct pmb_error *error);
/* Whether an ordinary file may stand in for pmem. */
bool pmb_task_emulates(const struct pmb_task *task);

/* overlap.c */
int pmb_point_find_overlaps(struct pmb_point *point, struct pmb_error *error);

/* labels.c: the options that each task's result lists */
void pmb_point_label(struct pmb_point *point);

#endif
