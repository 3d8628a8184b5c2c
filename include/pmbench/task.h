/* A task is one job at one point, fitted to this machine and its targets. */
#ifndef PMBENCH_TASK_H
#define PMBENCH_TASK_H

#include "pmbench/catalog.h"
#include "pmbench/job.h"
#include "pmbench/parts.h"

#include <errno.h>

/* The code of an error which says that this kind of target, or this mode, cannot do the job. */
#define PMB_UNFIT EMEDIUMTYPE
#define pmb_fail_unfit(error, ...)                                                                 \
	((void)pmb_fail(error, __VA_ARGS__), (error)->code = PMB_UNFIT, -1)

/* What the jobs that have a mode need of each other. */
struct pmb_mode_survey {
	enum pmb_io_mode last;
	bool several;	    /* the run compares modes, so one that cannot do a job is skipped */
	bool calls;	    /* one of them does its I/O with system calls */
	bool appends;	    /* some job does */
	bool small_sectors; /* some job's direct I/O needs sectors of 512 bytes */
	bool buffered[PMB_IO_MODE_END]; /* some job of that mode does not ask for O_DIRECT */
};

struct pmb_placement {
	short *cpu_of;	/* each of this rank's threads */
	cpu_set_t cpus; /* all that they run on */
	bool floats;	/* each may run on any of @cpus, not only on its own */
	bool asked;	/* the job chose its CPUs or nodes */
	bool in_order;	/* it listed CPUs, so the threads take them as they come */
	bool outside;	/* it may run on CPUs that the process's affinity leaves out */
	bool oversubscribed;
	int remote_node;     /* of a target whose thread runs on another node, or PMB_NO_NODE */
	int home_node;	     /* then, the first of the nodes whose CPUs are nearest to it */
	unsigned core_count; /* physical cores that it may use on its target's node */
	int memory_policy;   /* MPOL_* */
	cpu_set_t memory_nodes;
};

/*
 * The targets of the task's threads on this host. Each rank knows those of its neighbours too, so
 * that space, sharing and the guards are judged for ranks just as they are for threads.
 */
struct pmb_targets {
	/* If @shared, every thread uses them all. Otherwise each has @per_thread, in order. */
	struct pmb_claim **claims;
	size_t count, per_thread;
	bool shared;
	bool collide;		  /* the names of different threads lead to the same file */
	bool across_ranks;	  /* false for memory, of which each rank has its own */
	const char *prefix;	  /* for MPI-IO, such as "pvfs2:"; or NULL */
	const char *emulation;	  /* why DRAM stands in for pmem, or NULL */
	struct pmb_medium medium; /* of them all */
};

/* Whether no write to the targets can last, and nobody has asked to pretend otherwise. */
static inline bool pmb_targets_forget(const struct pmb_targets *targets)
{
	return targets->medium.persistent == PMB_NO && !targets->emulation;
}

/* Where the threads of a task work in one target. */
struct pmb_span {
	uint64_t offset; /* of the first thread that uses the target */
	uint64_t step;	 /* from one thread to the next */
	uint64_t length;
	uint64_t end;		/* no thread goes past it */
	struct pmb_extent used; /* spans all that they touch */
	uint64_t base_bytes;	/* the target's size when this was worked out */
	/* What the file starts with, if the geometry is @anew or the reads are apart. */
	struct pmb_extent filled;
	const struct pmb_parts
		*touched; /* of that, all that needs to be written; or NULL for all */
};

struct pmb_geometry {
	struct pmb_span *spans; /* one for each target */
	struct pmb_quota quota;
	uint64_t align_bytes, header_bytes; /* these three are as in struct pmb_io_config */
	bool whole_blocks;
	bool sized_by_target;  /* the spans depend on how large the targets were */
	bool reads_own_writes; /* it may find them in its own host's cache */
	bool recreates;	       /* it starts without its files, to measure their making */
	bool anew;	       /* each step makes its files again */
	bool collective;       /* as in struct pmb_io_config */
	uint64_t barrier_ops;  /* how many operations the threads all start together */
	uint64_t working_set_bytes, all_working_set_bytes; /* on this host, and on all */
	bool quota_narrows;	 /* every loop goes over the same first part of the range */
	uint64_t expected_bytes; /* that this host's threads transfer, or PMB_ENDLESS */
	uint64_t paced_ns;	 /* the least that a trace's own pace makes it take, or 0 */
	bool exact;		 /* neither time nor chance can change that amount */
	const char *note;	 /* for the user, or NULL */
};

/* Each part is the value of one planning function, which reads only the parts above it. */
struct pmb_task {
	const struct pmb_job *job;
	const struct pmb_kind *kind;
	const struct pmb_host *host;
	const struct pmb_world *world;
	const struct pmb_request *request;
	const struct pmb_mode_survey *modes;
	unsigned position, group_id;   /* among the jobs of its point; its reporting group */
	unsigned phase;		       /* of the job, from 0 */
	bool hands_over;	       /* its files pass to the job's next phase */
	bool takes_over;	       /* they came from the last one */
	bool in_rounds, until_decided; /* as in struct pmb_plan */
	bool incidental;	       /* it is skipped, whatever keeps it from being planned */
	void *state;		       /* the kind's own */
	const char *note;	       /* from the kind to the user, or NULL */
	const char *account;	       /* what a dry run says in the place of its I/O, or NULL */
	uint64_t digest;	       /* of what the kind has read from outside, or 0 */
	unsigned threads;	       /* on each rank */
	const struct pmb_engine *engine;
	struct pmb_pattern pattern;
	double pace_ns; /* from one operation's intended start to the next, or 0 */
	struct pmb_placement placement;
	const struct pmb_stack_site *on_stack; /* the stack that it runs on, or NULL */
	struct pmb_targets targets;
	struct pmb_geometry geometry;
	struct pmb_io_config io;
	uint32_t sector_bytes; /* of verify's stamps, or 0 */

	/* These depend on the other tasks of the point. */
	uint64_t sample_gap; /* the mean number of operations from one timed one to the next */
	const char *overlap; /* if two threads have ranges that meet, how to part them */
	bool allocates;	     /* its new files are not prefilled */
	struct pmb_key_value *options; /* those in force, as the result lists them */
	size_t option_count;

	/* These are set in each step's own copy. */
	uint64_t seed;
	size_t threads_before;	 /* in the whole run */
	size_t traces_before;	 /* those of them that have its write_iolog */
	uint32_t stamp;		 /* marks the sectors that it writes in this step, or is 0 */
	struct pmb_marks *marks; /* with a stamp, for the sectors of each target */
	enum pmb_expectation expectation; /* of the sectors that it reads back */
	struct pmb_method method;
	struct pmb_file *files; /* the targets of this rank's threads */
	size_t file_count;
};

/* The recipe of its stack, if it has one and maps its files; or NULL. */
static inline const struct pmb_recipe *pmb_task_mapping_recipe(const struct pmb_task *task)
{
	if (!task->on_stack || !(task->engine->traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_DAX)))
		return NULL;
	return &task->on_stack->site.recipe;
}

struct pmb_entry;
struct pmb_evidence;
struct pmb_thread;

/*
 * A way of planning and running a job. Nothing outside a kind asks which one a job has: whatever
 * differs between kinds is a hook or a fact here. The hooks are in the order in which they are
 * called, and only @measure and @work must be there.
 */
struct pmb_kind {
	bool (*takes)(const struct pmb_job *job);
	/* How many points the job makes. */
	unsigned (*count_phases)(const struct pmb_job *job);
	/* Reads what the job needs from outside, before its mode or its threads are looked at. */
	int (*load)(struct pmb_task *task, struct pmb_job *job, struct pmb_catalog *catalog,
		    struct pmb_arena *arena, struct pmb_error *error);
	/* Sets the job's defaults once it is in its mode, and the task's pattern if rw does not. */
	int (*shape)(struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
		     struct pmb_error *error);
	/* Its share of enum pmb_need, which says what options it obeys. */
	unsigned (*meets)(const struct pmb_job *job);
	/* @geometry comes zeroed, but for the room for its spans. */
	int (*measure)(struct pmb_geometry *geometry, const struct pmb_task *task,
		       struct pmb_error *error);
	/* Changes a step's copy of the task, once it has its files and its method. */
	void (*complete)(struct pmb_task *task);
	/* What each thread does, once all are ready. */
	int (*work)(struct pmb_thread *thread);
	/* Does up to @most operations in the place of the generator's. It is 0 at the end. */
	size_t (*batch)(struct pmb_thread *thread, size_t most, bool timed,
			struct pmb_tally *tally);
	/* Adds what only it knows of the task's work, and of what is wrong with that. */
	void (*describe)(struct pmb_entry *entry, struct pmb_evidence *evidence,
			 const struct pmb_task *task, struct pmb_arena *arena);
	/* Adds its own figures to a thread's entry. */
	void (*report)(struct pmb_entry *entry, const struct pmb_thread *thread,
		       struct pmb_arena *arena);

	/* @work starts the engine itself, and waits for all threads, so the job must run alone. */
	bool leads;
	/* Its thread starts other processes, so it gets all the CPUs that are near its target. */
	bool spreads;
	/* Its work says how each file is opened and when it is synced, unless the job does. */
	bool own_syncs;
	/* For too little space and too few descriptors, if size and nrfiles would not help. */
	const char *space_remedy, *files_remedy;
};

/* For a point or a step. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a declarator */
#define PMB_EACH_TASK(task, owner)                                                                 \
	for (struct pmb_task *task = (owner)->tasks;                                               \
	     (task) < (owner)->tasks + (owner)->task_count; (task)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool pmb_task_has_targets(const struct pmb_task *task)
{
	return !(task->engine->traits & PMB_ENGINE_NO_TARGET);
}

/* Whether the run itself checks the task's sectors, once the step's windows have closed. */
static inline bool pmb_task_reads_back(const struct pmb_task *task)
{
	return task->job->verify && task->job->do_verify;
}

static inline bool pmb_task_logs_writes(const struct pmb_task *task)
{
	return task->job->verify_log && task->io.writes && !task->job->create_only;
}

/* In these, @thread is one of this rank's, and @file is one of that thread's. */
static inline size_t pmb_task_first_file(const struct pmb_task *task, unsigned thread)
{
	return task->targets.shared ? 0 : thread * task->targets.per_thread;
}

static inline unsigned pmb_task_thread_number(const struct pmb_task *task, unsigned thread)
{
	return task->world->rank * task->threads + thread;
}

/* Its index among the task's targets and spans. */
size_t pmb_task_target(const struct pmb_task *task, unsigned thread, size_t file);
struct pmb_extent pmb_task_extent(const struct pmb_task *task, unsigned thread, size_t file);
/* A generator that has yet to be started, or NULL when memory runs out. */
struct pmb_generator *pmb_task_generator(const struct pmb_task *task, unsigned thread);
uint64_t pmb_task_thread_seed(const struct pmb_task *task, unsigned thread);
/* Whether a thread that has written @bytes under @quota has left no block of its range out. */
bool pmb_task_fills(const struct pmb_task *task, unsigned thread, const struct pmb_quota *quota,
		    uint64_t bytes);
/* What each thread needs in one direction, which may be 0. */
uint64_t pmb_task_buffer_bytes(const struct pmb_task *task, enum pmb_direction direction);

/* Whether group_reporting puts two neighbours in one result. */
static inline bool pmb_tasks_report_together(const struct pmb_task *a, const struct pmb_task *b)
{
	return a->job->group_reporting && b->job->group_reporting && a->group_id == b->group_id;
}

/* Whether the user chose the files' names. */
static inline bool pmb_job_names_files(const struct pmb_job *job)
{
	return job->filename.count || pmb_job_setting(job, "filename_format");
}

/* Whether it has a stack without a filesystem. */
static inline bool pmb_task_on_bare_stack(const struct pmb_task *task)
{
	return task->on_stack && task->on_stack->stack.filesystem == PMB_FILESYSTEM_NONE;
}

static inline bool pmb_job_asks_allocation(const struct pmb_job *job)
{
	return !job->overwrite && (pmb_job_setting(job, "overwrite") ||
				   pmb_job_setting(job, "fallocate") || job->create_on_open);
}

/* In these, a @thread is one of this host's, of which this rank's are a stretch. */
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
/* The most that a thread transfers in one loop. */
uint64_t pmb_quota_loop_bytes(const struct pmb_quota *quota, const struct pmb_pattern *pattern,
			      uint64_t pass_bytes);
/* The bytes that the threads cover, on this host or on @all. It fails only for lack of memory. */
int pmb_geometry_cover(const struct pmb_geometry *geometry, const struct pmb_task *task, bool all,
		       uint64_t *bytes);

/* The logs of enum pmb_log_kind come first. There is one latency here, so clat is lat again. */
enum {
	PMB_LOG_CLAT = PMB_LOG_KINDS,
	PMB_LOG_SLAT,
	PMB_LOG_FILES,
};

extern const struct pmb_file_rules pmb_log_rules;

/* Where a thread writes one of those. It is empty if the job does not ask for that log. */
struct pmb_path pmb_task_log_path(const struct pmb_task *task, unsigned thread, int log);
/* The same for the trace of a job that has write_iolog. */
struct pmb_path pmb_task_trace_path(const struct pmb_task *task, unsigned thread);

/* What follows MPI-IO's prefix, as in pvfs2:/mnt, unless a file has that whole name. */
const char *pmb_path_without_prefix(const char *path);

#endif
