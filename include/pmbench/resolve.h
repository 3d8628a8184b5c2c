/*
 * From a job and the facts about this machine to a task. The catalog supplies the facts about
 * targets. Nothing here knows of steps, and nothing changes a file or a device.
 */
#ifndef PMBENCH_RESOLVE_H
#define PMBENCH_RESOLVE_H

#include "pmbench/task.h"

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
	unsigned round; /* from 0. In a run of rounds, each resolves the point anew for one repeat.
			 */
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

/* The survey sees every job before any is resolved. */
void pmb_modes_survey(struct pmb_mode_survey *survey, const struct pmb_job *job);

/*
 * These two complete a task whose fields are set as far as @takes_over, and may rewrite its @job.
 * The first finds what would be wrong on any machine, and the second what is wrong on this one.
 */
int pmb_task_configure(struct pmb_task *task, struct pmb_job *job, struct pmb_catalog *catalog,
		       struct pmb_arena *arena, struct pmb_error *error);
int pmb_task_fit(struct pmb_task *task, struct pmb_job *job, struct pmb_point *point,
		 struct pmb_catalog *catalog, struct pmb_error *error);
/* Once a point has all its tasks, works out what depends on several of them. */
int pmb_point_complete(struct pmb_point *point, const struct pmb_request *request,
		       struct pmb_error *error);

/* Whether it has repeats, a sweep, a mode or scratch files, none of which a job of fio's has. */
bool pmb_point_compares(const struct pmb_point *point);
/* Why a setting has no effect, or NULL. Unless @always, say so only if no other job uses it. */
const char *pmb_setting_idle_reason(const struct pmb_setting *setting, const struct pmb_task *task,
				    bool *always);

#endif
