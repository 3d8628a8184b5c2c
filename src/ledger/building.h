/* The parts of building a step. */
#ifndef PMBENCH_LEDGER_BUILDING_H
#define PMBENCH_LEDGER_BUILDING_H

#include "pmbench/ledger.h"

/* actions.c */

/* Adds what the task needs of one of its targets to the step's action on that. */
void pmb_action_add(struct pmb_step *step, const struct pmb_task *task, size_t target, bool real);
/* What the task by itself would need. */
enum pmb_preparation pmb_task_preparation(const struct pmb_task *task, size_t target);
/* The space that its target takes after the step. */
uint64_t pmb_action_taken_bytes(const struct pmb_action *action);

static inline uint64_t pmb_task_used_end(const struct pmb_task *task, size_t target)
{
	return task->geometry.spans[target].used.offset + task->geometry.spans[target].used.length;
}

/* guards.c: the rules that keep the user's data, and the engine's own checks */
int pmb_task_guard(const struct pmb_task *task, struct pmb_error *error);
/* The user may since have put data under a name that the run takes for its own. */
int pmb_task_guard_resumed(const struct pmb_task *task, enum pmb_step_status status,
			   struct pmb_error *error);

/* space.c */
void pmb_ledger_clear_bookings(struct pmb_ledger *ledger);
int pmb_task_book_space(const struct pmb_task *task, struct pmb_ledger *ledger,
			struct pmb_error *error);
void pmb_ledger_settle_space(struct pmb_ledger *ledger, const struct pmb_action *action);

/* stamps.c */

/* Gives a task that stamps its @marks, once the step has all its actions. */
int pmb_task_mark(struct pmb_task *task, struct pmb_step *step, struct pmb_error *error);
/* For a job that only reads: what the steps so far, and this one, will have left to check. */
int pmb_task_expect(struct pmb_task *task, const struct pmb_step *step, bool resuming,
		    struct pmb_error *error);
void pmb_ledger_settle_write(struct pmb_ledger *ledger, const struct pmb_step *step,
			     const struct pmb_task *task, size_t target);

/* acks.c: for every task of a step, with or without a verify_log */
int pmb_task_check_log(const struct pmb_task *task, struct pmb_error *error);

#endif
