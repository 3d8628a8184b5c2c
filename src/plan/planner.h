/* The parts of planning, in the order in which a job passes through them. */
#ifndef PMBENCH_PLAN_PLANNER_H
#define PMBENCH_PLAN_PLANNER_H

#include "pmbench/plan.h"
#include "pmbench/text.h"

#include <errno.h>

/* The code of an error which says that this kind of target, or this mode, cannot do the job. */
#define PMB_UNFIT EMEDIUMTYPE
#define pmb_fail_unfit(error, ...)                                                                 \
	((void)pmb_fail(error, __VA_ARGS__), (error)->code = PMB_UNFIT, -1)

/* ledger.c: the targets, as the steps so far will have left them */

/* One target, whatever names lead to it. */
struct pmb_claim {
	size_t id;
	const char *path;
	struct pmb_target target;
	struct {
		bool exists;
		uint64_t identity, size_bytes, free_bytes;
	} found; /* the parts of that which steps change, as they were before the run */
	bool reserved, on_stack, scratch;
	bool wanted;		 /* a job has it as a target, even if that job is skipped */
	uint64_t original_bytes; /* of the file or device that a scratch file stands in for */
	struct pmb_claim *next;	 /* among the named ones, or among the originals */
	uint64_t mark;		 /* to find a claim twice in a list */
	const char *alias;	 /* another link to the same file, or NULL */

	/* A walk starts these afresh. */
	unsigned walk;
	struct pmb_claim_state {
		uint64_t probed_step;
		bool ours;    /* this run made it, or will */
		bool kept;    /* it holds more than a task that recreates its files has put there */
		bool deleted; /* at some time */
		uint32_t logged_bytes; /* the sector size of the writes that verify_log has, or 0 */
		bool spoilt;	       /* a job has written over whatever format it had */
		bool unfinished;       /* an interrupted step has made it or lengthened it */
		bool as_left;	       /* it is ours, and that step was the last to change it */
		bool changed;	       /* since the run was interrupted */
		uint64_t hole_bytes;   /* the part of its size that takes no space */
		uint64_t unfinished_bytes;
		uint64_t format_block_bytes, format_bytes; /* of a pool that this run made */
		struct pmb_extent
			slot; /* of a scratch file on a bare device; of that, all its slots */
		struct pmb_write *writes;  /* see stamps.c */
		struct pmb_action *action; /* in the current step, or NULL */
		struct {
			size_t set;
			unsigned uses, repeats, sector_bytes;
		} pending; /* see sets.c */
	} now;
};

/* A stack that stands, or will at this step. */
struct pmb_stack_site {
	struct pmb_stack stack;
	struct pmb_site site;
	unsigned id;
	struct pmb_stack_site *next;
};

/* A value of write_iolog, and the threads that have had it in this walk. */
struct pmb_trace_name {
	const char *text;
	size_t count;
	struct pmb_trace_name *next;
};

struct pmb_ledger {
	const struct pmb_plan *plan;
	void *names; /* a tsearch tree, by path and by identity */
	size_t claim_count;
	unsigned walk, stack_count;
	bool real;
	struct pmb_claim *named, *originals;
	struct pmb_text_set found; /* the paths of the plan's bookmark */
	bool resuming;		   /* the walks leave out the steps that are done */
	bool replaying;		   /* this step is one of those */
	bool interrupted;	   /* it is the first that is not */
	uint64_t step, mark;
	struct pmb_volume *volumes;
	struct pmb_stack_site *stacks;
	struct pmb_trace *traces; /* that have been read */
	struct pmb_trace_name *trace_names;
	const struct pmb_target *last_probed;
	struct pmb_arena arena;
};

void pmb_ledger_free(struct pmb_ledger *ledger);
/* The same for all the spellings of one entry in a directory. */
struct pmb_path pmb_entry_key(const char *path);
/* The one claim for whatever @path leads to, or NULL. With @on_stack, a NULL path is its device. */
struct pmb_claim *pmb_ledger_find(struct pmb_ledger *ledger, const struct pmb_stack_site *on_stack,
				  const char *path, struct pmb_error *error);
/* The same for a scratch file, which the run starts without. @directory is "" or ends in a slash.
 */
struct pmb_claim *pmb_ledger_scratch(struct pmb_ledger *ledger,
				     const struct pmb_stack_site *on_stack, const char *directory,
				     const char *name, struct pmb_error *error);
/* What was at @path when the plan first looked. No step uses it, and no output may. */
const struct pmb_claim *pmb_ledger_original(struct pmb_ledger *ledger, const char *path,
					    struct pmb_error *error);
/* In a real walk, looks at the target again, once a step. */
int pmb_ledger_refresh(struct pmb_ledger *ledger, struct pmb_claim *claim, struct pmb_error *error);
/* A new claim, for memory on @node or for no target at all. It lives as long as @arena. */
struct pmb_claim *pmb_ledger_memory(const struct pmb_host *host, int node, struct pmb_arena *arena);

/* resume.c */

/* Puts the target that has just been probed back to how the interrupted run found it. */
int pmb_resume_rewind(struct pmb_ledger *ledger, const char *path, struct pmb_target *target,
		      struct pmb_error *error);
/* For the first @real sight of a target after the steps that are done. It may change @real. */
void pmb_resume_reconcile(const struct pmb_ledger *ledger, struct pmb_claim *claim,
			  struct pmb_target *real);
/* The user may since have put data under a name that the run takes for its own. */
int pmb_resume_guard(const struct pmb_task *task, const struct pmb_ledger *ledger,
		     struct pmb_error *error);
uint64_t pmb_point_hash(const struct pmb_point *point);

/* point.c: fills a zeroed point */
int pmb_point_resolve(struct pmb_point *point, const struct pmb_plan *plan, size_t index,
		      struct pmb_error *error);

/* order.c */
void pmb_outline_rank(struct pmb_outline *outline, const struct pmb_job *jobs, size_t count,
		      struct pmb_text_set *keys);
void pmb_outlines_order(struct pmb_outline *points, size_t count);

/* modes.c: the survey sees every job before any enters its mode */
void pmb_modes_survey(struct pmb_mode_survey *survey, const struct pmb_job *job);
int pmb_job_enter_mode(struct pmb_job *job, const struct pmb_plan *plan, struct pmb_arena *arena,
		       struct pmb_error *error);
bool pmb_target_is_in_mode(const struct pmb_target *target, enum pmb_io_mode mode);
/* Whether its mode can do the job, on the targets that it has so far. */
int pmb_task_check_mode(const struct pmb_task *task, struct pmb_error *error);
/* For a task that has been fitted. @job is its own. */
void pmb_task_keep_durability(struct pmb_task *task, struct pmb_job *job,
			      const struct pmb_plan *plan);

/* kinds.c */
extern const struct pmb_kind pmb_plain_kind, pmb_hpc_kind, pmb_replay_kind;
const struct pmb_kind *pmb_kind_of(const struct pmb_job *job);

/* task.c: what holds on any machine; then what an optional job may fail here */
int pmb_task_configure(struct pmb_task *task, struct pmb_arena *arena, struct pmb_error *error);
int pmb_task_fit(struct pmb_task *task, struct pmb_point *point, struct pmb_ledger *ledger,
		 struct pmb_error *error);

/* pattern.c */
int pmb_plain_shape(struct pmb_pattern *pattern, const struct pmb_job *job, struct pmb_arena *arena,
		    struct pmb_error *error);
/* The nanoseconds from one operation's start to the next one's, or 0 without a rate. */
double pmb_pace_of(const struct pmb_pattern *pattern, const struct pmb_job *job);

/* applies.c: options that the job has no use for */
int pmb_task_check_needs(const struct pmb_task *task, struct pmb_error *error);
/* Why a setting has no effect, or NULL. Unless @always, say so only if no other job uses it. */
const char *pmb_setting_idle_reason(const struct pmb_setting *setting, const struct pmb_task *task,
				    bool *always);

/* placement.c */
int pmb_placement_confine(struct pmb_placement *placement, const struct pmb_task *task,
			  struct pmb_arena *arena, struct pmb_error *error);
void pmb_point_place(struct pmb_point *point, const struct pmb_world *world);

/* stacks.c */
int pmb_stack_site_find(const struct pmb_stack_site **on_stack, const struct pmb_task *task,
			const struct pmb_point *point, struct pmb_ledger *ledger,
			struct pmb_error *error);
/* Lists the stacks of the point's tasks, and checks that no task uses what lies under one. */
int pmb_point_list_stacks(struct pmb_point *point, struct pmb_error *error);
/* Forgets the stacks that the point does not use, since they are taken down before it. */
void pmb_ledger_settle_stacks(struct pmb_ledger *ledger, const struct pmb_point *point);

/* targets.c */
int pmb_targets_find(struct pmb_targets *targets, const struct pmb_task *task,
		     struct pmb_ledger *ledger, struct pmb_arena *arena, struct pmb_error *error);
/* Whether an ordinary file may stand in for pmem. */
bool pmb_task_emulates(const struct pmb_task *task);
/* Whether the user chose the files' names. */
bool pmb_job_names_files(const struct pmb_job *job);

/* Whether it has a stack without a filesystem. */
bool pmb_task_on_bare_stack(const struct pmb_task *task);

/* scratch.c */

/* The stand-in for the file @name. @directory is "", or ends with a slash. */
struct pmb_claim *pmb_scratch_find(const struct pmb_task *task, const char *directory,
				   const char *name, struct pmb_ledger *ledger,
				   struct pmb_error *error);
/* The size of a scratch file for which neither the job nor its original has one. */
uint64_t pmb_scratch_modest_bytes(const struct pmb_task *task, const struct pmb_claim *claim);
/* Once the geometry is known: on a bare stack, each file becomes a slot of the device. */
int pmb_scratch_move_to_device(struct pmb_task *task, struct pmb_ledger *ledger,
			       struct pmb_error *error);

/* spans.c: here a @thread is one of this host's, of which this rank's are a stretch */
unsigned pmb_host_threads(const struct pmb_task *task);
/* The threads that divide a shared range between them: every rank's, if those can see it. */
unsigned pmb_sharers(const struct pmb_task *task);
/* The thread's place among those, which decides its offsets and its files' names. */
unsigned pmb_thread_place(const struct pmb_task *task, unsigned thread);
struct pmb_extent pmb_span_extent(const struct pmb_task *task, const struct pmb_span *span,
				  unsigned place);
void pmb_span_shift(struct pmb_span *span, uint64_t bytes);
/* All the extents of one thread, whose own spans these are. */
uint64_t pmb_pass_bytes(const struct pmb_task *task, const struct pmb_span *spans, unsigned place);

/* geometry.c */
int pmb_plain_measure(struct pmb_geometry *geometry, const struct pmb_task *task,
		      struct pmb_error *error);
/* The most that a thread transfers in one loop. */
uint64_t pmb_quota_loop_bytes(const struct pmb_quota *quota, const struct pmb_pattern *pattern,
			      uint64_t pass_bytes);

/* overlap.c */

/* The bytes that the threads cover, on this host or on @all. It fails only for lack of memory. */
int pmb_geometry_cover(const struct pmb_geometry *geometry, const struct pmb_task *task, bool all,
		       uint64_t *bytes);
int pmb_point_find_overlaps(struct pmb_point *point, struct pmb_error *error);

/* labels.c: the options that each task's result lists */
void pmb_point_label(struct pmb_point *point);

/* step.c */

/* Fills a zeroed step. On failure @culprit is the index of the task that cannot run. */
int pmb_step_build(struct pmb_step *step, const struct pmb_point *point, unsigned repeat,
		   struct pmb_ledger *ledger, size_t *culprit, struct pmb_error *error);
void pmb_step_free(struct pmb_step *step);
/* One of the task's targets, as its engine would meet it in the current step. */
struct pmb_file pmb_task_file(const struct pmb_task *task, size_t target);

/* actions.c */

/* Adds what the task needs of one of its targets to the step's action on that. */
void pmb_action_add(struct pmb_step *step, const struct pmb_task *task, size_t target,
		    const struct pmb_ledger *ledger);
/* Whether it has repeats, a sweep, a mode or scratch files, none of which a job of fio's has. */
bool pmb_point_compares(const struct pmb_point *point);

static inline bool pmb_job_asks_allocation(const struct pmb_job *job)
{
	return !job->overwrite && (pmb_job_setting(job, "overwrite") ||
				   pmb_job_setting(job, "fallocate") || job->create_on_open);
}

static inline bool pmb_flag_overrides(const struct pmb_job *job, const char *key)
{
	return pmb_job_setting(job, key) && pmb_job_setting(job, key)->overrides;
}

bool pmb_task_allocates(const struct pmb_task *task, const struct pmb_point *point);
/* What the task by itself would need. */
enum pmb_preparation pmb_task_preparation(const struct pmb_task *task, size_t target);
void pmb_claim_forget_contents(struct pmb_claim *claim);
/* Supposes that the step has run. */
void pmb_ledger_settle(struct pmb_ledger *ledger, const struct pmb_step *step);

/* guards.c: the rules that keep the user's data, and the engine's own checks */
int pmb_task_guard(const struct pmb_task *task, const struct pmb_plan *plan,
		   struct pmb_error *error);

/* side_files.c */
int pmb_task_number_traces(struct pmb_task *task, struct pmb_ledger *ledger,
			   struct pmb_error *error);
/* Once the order of the steps is final. */
int pmb_plan_check_side_files(struct pmb_plan *plan, struct pmb_error *error);

/* limits.c */
void pmb_ledger_clear_bookings(struct pmb_ledger *ledger);
int pmb_task_book_space(const struct pmb_task *task, struct pmb_ledger *ledger,
			struct pmb_error *error);
void pmb_ledger_settle_space(struct pmb_ledger *ledger, const struct pmb_action *action);
int pmb_point_check_limits(const struct pmb_point *point, struct pmb_error *error);

/* stamps.c: what verify needs of a task */
int pmb_sector_choose(uint32_t *sector_bytes, const struct pmb_task *task, struct pmb_error *error);
/* For a job that only reads: what the steps so far, and this one, will have left to check. */
int pmb_task_expect(struct pmb_task *task, const struct pmb_step *step, struct pmb_error *error);
void pmb_ledger_settle_write(struct pmb_ledger *ledger, const struct pmb_step *step,
			     const struct pmb_task *task, size_t target);

/* acks.c: what verify_log needs */

/* Takes the job's log as the run's, and keeps every job from using that as a target. */
int pmb_plan_take_log(struct pmb_plan *plan, const struct pmb_job *job, struct pmb_error *error);
/* For every task of a step, with or without a log. */
int pmb_task_check_log(const struct pmb_task *task, struct pmb_error *error);

/* sets.c: for the first step of each point, in order */

struct pmb_set {
	size_t first, weight;
};

void pmb_set_offer(struct pmb_set *set, struct pmb_outline *points, const struct pmb_step *step);

/* notes.c: for the first step of each point, and then once at the end */

struct pmb_notes {
	struct pmb_plan *plan;
	struct pmb_idle_option *idle;
	size_t idle_count;
};

PMB_PRINTF(2, 3) void pmb_plan_note(struct pmb_plan *plan, const char *format, ...);
void pmb_notes_take(struct pmb_notes *notes, const struct pmb_step *step);
void pmb_notes_finish(struct pmb_notes *notes);

/* differences.c: where the task's figures may not be those that fio would give */
void pmb_note_differences(struct pmb_plan *plan, const struct pmb_step *step,
			  const struct pmb_task *task);

#endif
