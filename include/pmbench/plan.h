/* Jobs and facts become checked points. Nothing here changes a file or a device. */
#ifndef PMBENCH_PLAN_H
#define PMBENCH_PLAN_H

#include "pmbench/engine.h"
#include "pmbench/provision.h"

/* This process among the ranks of a run. */
struct pmb_world {
	unsigned rank, size;
	unsigned local_rank, local_size; /* on its host */
	unsigned shift;			 /* ranks to move on by, to come to another host */
	bool shift_crosses;		 /* it does so for every rank */
	unsigned peer_rank, peer_count;	 /* of those there that may use the same CPUs */
	const char *host_name;
};

static inline struct pmb_world pmb_world_alone(const struct pmb_host *host)
{
	return (struct pmb_world){
		.size = 1, .local_size = 1, .shift = 1, .peer_count = 1, .host_name = host->name
	};
}

/* Where the clones of a task work in one file. */
struct pmb_span {
	uint64_t offset; /* of the first clone that uses the file */
	uint64_t step;	 /* from one clone to the next */
	uint64_t length;
	uint64_t end; /* no clone goes past it */
	struct pmb_claim *claim;
};

struct pmb_seat {
	short cpu;
	bool remote; /* on another node than its target */
};

struct pmb_placement {
	struct pmb_seat *seats; /* one a clone */
	cpu_set_t cpus;		/* all that the clones run on */
	bool floats;		/* each may run on any of @cpus, not only on its seat */
	bool asked;		/* the job chose its CPUs or nodes */
	bool in_order;		/* it listed CPUs, so the clones take them as they come */
	bool oversubscribed;
	bool fitted;	     /* its thread count is to fit @core_count */
	unsigned core_count; /* physical cores that it may use on its target's node */
	int memory_policy;   /* MPOL_* */
	cpu_set_t memory_nodes;
};

struct pmb_task_option {
	const char *key, *value;
	bool swept;
};

struct pmb_verify {
	bool on;	  /* writes are stamped */
	bool checks;	  /* they are read back */
	bool only;	  /* that is all: an earlier run wrote them */
	bool seeded;	  /* any run of the job takes the same order */
	bool cut_by_time; /* but it may stop anywhere */
	uint32_t sector_bytes;
	uint32_t run; /* stamped on this run's sectors; 0 if it writes none */
};

/* One section at one point. */
struct pmb_task {
	const char *name, *description;
	struct pmb_task_option *options; /* those in force */
	size_t option_count;
	unsigned position; /* among the sections of its point */
	unsigned group_id;
	bool group_reporting;
	const double *percentiles;
	size_t percentile_count;

	const struct pmb_engine *engine;
	struct pmb_io_config io;
	struct pmb_method method;
	struct pmb_pattern pattern;
	struct pmb_quota quota;
	uint64_t seed;
	uint64_t sample_gap; /* the mean number of operations from one timed one to the next */
	uint64_t delay_ns, ramp_ns, runtime_ns;
	uint64_t think_ns, think_ops;
	bool huge_pages_asked, invalidate, unlink, exitall, zero_buffers, refill_buffers;
	double pace_ns; /* from one operation's intended start to the next, or 0 */

	struct pmb_verify verify;

	const struct pmb_world *world;
	unsigned clones;		  /* on this rank */
	unsigned first_clone, all_clones; /* over all ranks */
	unsigned shift;	  /* a clone takes the place of the one this many further on */
	bool makes_files; /* a layout that starts without its files, to measure their making */
	bool phased;	  /* the job's other phase writes this file, or reads it */
	const struct pmb_stack *stack; /* that it runs on, or NULL */
	const struct pmb_site *site;
	struct pmb_placement placement;
	/* If @shared, every clone uses all the files; otherwise each has its own, in order. */
	struct pmb_file *files;
	struct pmb_span *spans; /* one for each file */
	size_t file_count, files_per_clone;
	bool shared;
	bool across_ranks; /* the other ranks may see the same targets */

	const char *emulation; /* why DRAM stands in for pmem, or NULL */
	bool overlaps;	       /* two threads of the point have ranges that meet */
	uint64_t working_set_bytes;
	bool quota_narrows;	 /* every loop goes over the same first part of the range */
	uint64_t expected_bytes; /* by all clones, or PMB_ENDLESS */
};

static inline size_t pmb_task_first_file(const struct pmb_task *task, unsigned clone)
{
	return task->shared ? 0 : clone * task->files_per_clone;
}

/* Whether group_reporting puts two neighbours in one result. */
bool pmb_tasks_report_together(const struct pmb_task *a, const struct pmb_task *b);
/* The clone's place among those of all ranks, which decides its offsets and its files' names. */
unsigned pmb_task_slot(const struct pmb_task *task, unsigned clone);
/* @file indexes the task's files. */
struct pmb_extent pmb_task_extent(const struct pmb_task *task, unsigned clone, size_t file);
/* All of a clone's extents together. */
uint64_t pmb_task_pass_bytes(const struct pmb_task *task, unsigned clone);
/* What each clone needs in one direction, which may be 0. */
uint64_t pmb_task_buffer_bytes(const struct pmb_task *task, enum pmb_direction direction);

/* What a point needs of one target, however many tasks and names lead to it. */
struct pmb_claim {
	const char *path;
	struct pmb_target target; /* as it is when the point begins */
	uint64_t needed_bytes;	  /* a file that is shorter is laid out up to here */
	struct pmb_task *task;	  /* one that appends to it, or else the first to use it */
	unsigned clone;
	bool unlink;
	bool scratch;  /* a layout of this run made it, and only layouts have written to it */
	int memory_fd; /* while a memory target exists as a file, or -1 */
	struct pmb_claim *next;
};

struct pmb_skip {
	const char *name, *reason, *remedy;
};

/* Tasks that run at the same time. */
struct pmb_point {
	size_t index;
	unsigned repeat, repeats; /* this is run number @repeat of it, from 0 */
	unsigned next_group_id;
	struct pmb_task *tasks;
	size_t task_count;
	struct pmb_skip *skips; /* optional jobs that cannot run */
	size_t skip_count;
	struct pmb_claim *claims;
	struct pmb_stack *stacks; /* each once */
	size_t stack_count;
	uint64_t layout_bytes;
	bool ran, cut_short;
	bool laid_out;	      /* its new files exist */
	uint64_t duration_ns; /* the part that is known in advance */
	bool open_ended;      /* it ends after an amount of I/O, not of time */
	struct pmb_arena arena;
};

void pmb_point_free(struct pmb_point *point);

struct pmb_point_summary {
	size_t group, step;
	unsigned first_group_id, repeats;
	bool makes_files;		/* as its one task does */
	bool idle;			/* every job is skipped */
	const struct pmb_stack *stacks; /* the same array as the point before, if they are equal */
	size_t stack_count;
	uint64_t duration_ns;
	bool open_ended;
};

struct pmb_jobs;

/* A plan keeps only a summary of each point, and builds the point again when its turn comes. */
struct pmb_plan {
	const struct pmb_host *host;
	const struct pmb_world *world;
	struct pmb_jobs *jobs;
	bool destroy_data;
	bool verify_only;      /* its tasks only read back what the jobs wrote */
	bool dry_run;	       /* so it needs neither root nor --destroy-data for a stack */
	const char **reserved; /* job files and outputs, which no job may write to */
	size_t reserved_count;

	struct pmb_point_summary *points;
	size_t point_count;
	bool needs_mpi;
	const char **notes; /* for the user, each once */
	size_t note_count;
	struct pmb_arena arena;
};

/*
 * Completes a plan whose first fields are set. It checks every point, each against the files that
 * the points before it will leave.
 */
int pmb_plan_make(struct pmb_plan *plan, struct pmb_error *error);
void pmb_plan_free(struct pmb_plan *plan);

typedef void pmb_point_visitor(void *context, const struct pmb_point *point);
/* Shows each point as pmb_plan_make predicted it. */
int pmb_plan_walk(struct pmb_plan *plan, pmb_point_visitor *visit, void *context,
		  struct pmb_error *error);
/* Builds and checks a point against the targets as they are now, with its stacks standing. Free it
 * even after a failure. */
int pmb_plan_point(struct pmb_plan *plan, size_t index, unsigned repeat, struct pmb_point *point,
		   struct pmb_error *error);

/* "xfs on pmem0 (fsdax, DAX)", "memory on node 1". */
struct pmb_text pmb_target_describe(const struct pmb_target *target);

#endif
