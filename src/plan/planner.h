/* The steps from a job to a task. */
#ifndef PMBENCH_PLAN_PLANNER_H
#define PMBENCH_PLAN_PLANNER_H

#include "pmbench/job.h"
#include "pmbench/plan.h"

/* ledger.c: the targets and the free space, as the points so far will have left them */

struct pmb_ledger {
	const struct pmb_host *host;
	void *names; /* a tsearch tree, by path and by identity */
	struct pmb_volume *volumes;
	struct pmb_berth *berths;
	unsigned stacks_made;
	/* The point that is about to run, whose stacks are real; NULL while all is predicted. */
	const struct pmb_point_summary *standing;
	const struct pmb_target *last_probed;
	struct pmb_arena arena;
};

void pmb_ledger_free(struct pmb_ledger *ledger);
/* The one claim for whatever @path leads to, or NULL. */
struct pmb_claim *pmb_ledger_find(struct pmb_ledger *ledger, const char *path,
				  struct pmb_error *error);
/* The same for a file that is called @name on a stack, or for its device if @name is NULL. */
struct pmb_claim *pmb_ledger_find_on(struct pmb_ledger *ledger, const struct pmb_site *site,
				     const char *name, struct pmb_error *error);
/* A new claim, for memory on @node or for no target at all. It lives as long as @arena. */
struct pmb_claim *pmb_ledger_memory(const struct pmb_host *host, int node, struct pmb_arena *arena);

/* booking.c */

/* Books the task's files into the point, or refuses them all for lack of space. */
int pmb_ledger_book(struct pmb_ledger *ledger, struct pmb_point *point, struct pmb_task *task,
		    struct pmb_error *error);
/* Supposes that the point has run. */
void pmb_ledger_settle(struct pmb_ledger *ledger, struct pmb_point *point);

/* stacks.c */

/* Sets the task's stack and site, if the job names a namespace. */
int pmb_task_find_stack(struct pmb_task *task, const struct pmb_job *job,
			const struct pmb_plan *plan, struct pmb_point *point,
			struct pmb_ledger *ledger, struct pmb_error *error);
/* Adds the stack of a task that will run to the point's. */
void pmb_point_add_stack(struct pmb_point *point, const struct pmb_task *task);
/* Forgets the stacks that the point does not use, since they are taken down before it. */
void pmb_ledger_settle_stacks(struct pmb_ledger *ledger, const struct pmb_point *point);

/* point.c: fills a zeroed point, whose claims live in @ledger */
int pmb_point_build(struct pmb_plan *plan, size_t index, struct pmb_ledger *ledger,
		    struct pmb_point *point, struct pmb_error *error);
/* notes.c */
void pmb_plan_take_notes(struct pmb_plan *plan, const struct pmb_task *task,
			 const struct pmb_job *job, struct pmb_arena *scratch);
/* pattern.c */
void pmb_pattern_from_job(struct pmb_pattern *pattern, const struct pmb_job *job);
/* The nanoseconds from one operation's start to the next one's, or 0 without a rate. */
double pmb_pace_from_job(const struct pmb_pattern *pattern, const struct pmb_job *job);
/* layout.c */
int pmb_layout_from_job(struct pmb_pattern *pattern, const struct pmb_job *job,
			struct pmb_error *error);
/* Whether it writes a layout, and none of its files is the user's or another job's. */
bool pmb_task_can_make_files(const struct pmb_task *task);
int pmb_task_measure_layout(struct pmb_task *task, struct pmb_error *error);
/* task.c: everything that needs no target */
int pmb_task_configure(struct pmb_task *task, const struct pmb_job *job,
		       const struct pmb_plan *plan, struct pmb_arena *arena,
		       struct pmb_error *error);
/* targets.c: names the files and finds out what they are */
int pmb_task_find_targets(struct pmb_task *task, struct pmb_job *job, struct pmb_ledger *ledger,
			  struct pmb_arena *arena, struct pmb_error *error);

/* Whether the user chose the files' names. */
bool pmb_job_names_files(const struct pmb_job *job);
/* geometry.c: the spans, the quota and the totals */
int pmb_task_measure(struct pmb_task *task, const struct pmb_job *job, struct pmb_error *error);
/* Whether two threads use the same bytes of a file that both tasks have. They may be one task. */
bool pmb_tasks_intersect(const struct pmb_task *a, size_t a_file, const struct pmb_task *b,
			 size_t b_file);
/* The size that a file must have for the task. */
uint64_t pmb_task_file_bytes(const struct pmb_task *task, size_t file);
/* guards.c: the rules that keep the user's data, and the engine's own checks */
int pmb_task_guard(const struct pmb_task *task, const struct pmb_job *job, bool destroy_data,
		   struct pmb_error *error);
int pmb_point_check_limits(const struct pmb_point *point, const struct pmb_host *host,
			   struct pmb_error *error);
/* poison.c: a note about known bad blocks in the part of @file that is used, or NULL */
const char *pmb_file_poison_note(const struct pmb_file *file, const struct pmb_host *host,
				 struct pmb_arena *arena);
/* verify.c */
int pmb_task_make_read_only(struct pmb_task *task, const struct pmb_job *job,
			    struct pmb_error *error);
int pmb_task_plan_verify(struct pmb_task *task, struct pmb_error *error);
int pmb_point_check_verify(const struct pmb_point *point, struct pmb_error *error);
/* placement.c */
int pmb_task_confine(struct pmb_task *task, const struct pmb_job *job, struct pmb_arena *arena,
		     struct pmb_error *error);
void pmb_point_seat(struct pmb_point *point, const struct pmb_host *host,
		    const struct pmb_world *world);

#endif
