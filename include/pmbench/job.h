/* Job files and flags in fio's dialect: the reader, the option table and sweeps. */
#ifndef PMBENCH_JOB_H
#define PMBENCH_JOB_H

#include "pmbench/base.h"

#define PMB_MAX_JOB_FILE_BYTES (4 * PMB_MIB) /* all files and includes together */
#define PMB_MAX_INCLUDE_DEPTH 16
#define PMB_MAX_SECTIONS 10000
#define PMB_MAX_POINTS 100000
#define PMB_MAX_THREADS 4096
#define PMB_MAX_FILES 65536
#define PMB_MAX_BLOCK_BYTES PMB_GIB
#define PMB_MAX_SIZE_BYTES (UINT64_C(1) << 60)
#define PMB_MAX_TIME_NS (PMB_SECOND_NS * 86400 * 366)
#define PMB_MAX_PERCENTILES 20
#define PMB_MAX_SPLITS 16

/* Bytes, or a share of the target. Both are 0 when the option was not given. */
struct pmb_amount {
	uint64_t bytes;
	double percent;
};

struct pmb_names {
	const char **items;
	size_t count;
};

struct pmb_setting {
	const char *key; /* the option's main name */
	const char *value;
	const char *origin; /* "a.fio:12", or "--bs" */
	bool swept;
};

/* Keyword options hold the index of their word, so these follow the table's order. */
enum pmb_job_rw {
	PMB_RW_READ,
	PMB_RW_WRITE,
	PMB_RW_MIXED,
	PMB_RW_RANDREAD,
	PMB_RW_RANDWRITE,
	PMB_RW_RANDMIXED,
	PMB_RW_CHASE,
};

enum pmb_job_service {
	PMB_JOB_ROUNDROBIN,
	PMB_JOB_SEQUENTIAL,
	PMB_JOB_RANDOM,
};

enum pmb_job_layout {
	PMB_JOB_LAYOUT_NONE,
	PMB_JOB_LAYOUT_IOR,
	PMB_JOB_LAYOUT_HACC,
	PMB_JOB_LAYOUT_MPI_IO_TEST,
};

enum pmb_job_sync {
	PMB_JOB_SYNC_NONE,
	PMB_JOB_SYNC_SYNC,
	PMB_JOB_SYNC_DSYNC,
};

enum pmb_job_timing {
	PMB_JOB_TIMING_EACH,
	PMB_JOB_TIMING_SAMPLED,
	PMB_JOB_TIMING_OFF,
};

enum pmb_job_memory_policy {
	PMB_JOB_POLICY_DEFAULT,
	PMB_JOB_POLICY_LOCAL,
	PMB_JOB_POLICY_PREFER,
	PMB_JOB_POLICY_BIND,
	PMB_JOB_POLICY_INTERLEAVE,
};

/* From bssplit, or from bsrange; all zero if neither was given. */
struct pmb_job_sizes {
	size_t count;
	uint64_t bytes[PMB_MAX_SPLITS];
	double percents[PMB_MAX_SPLITS];
	uint64_t range_bytes[2];
};

struct pmb_job_distribution {
	unsigned kind; /* random, zipf, pareto, normal */
	double shape;
};

#define PMB_JOB_NODE_NONE (-1)
#define PMB_JOB_NODE_LOCAL (-2)

/* One section at one point of its sweeps, typed, with the defaults filled in. */
struct pmb_job {
	const char *section; /* names the files */
	const char *origin;  /* of the section's header */
	const char *name;    /* names the result */
	const char *description;
	const char *ioengine; /* in lower case; the engine table judges it */

	unsigned rw;	    /* enum pmb_job_rw */
	uint64_t rwmixread; /* rwmixwrite sets it too */
	uint64_t percentage_random[PMB_DIRECTIONS];
	uint64_t bs_bytes[PMB_DIRECTIONS];
	bool norandommap, randrepeat;
	uint64_t rw_modifier; /* the N of "read:N" */
	struct pmb_job_sizes sizes[PMB_DIRECTIONS];
	uint64_t blockalign_bytes[PMB_DIRECTIONS];
	struct pmb_job_distribution distribution;
	uint64_t rate_bytes[PMB_DIRECTIONS], rate_iops[PMB_DIRECTIONS];
	bool file_append;

	unsigned layout; /* enum pmb_job_layout, which is in the order of workload.h */
	uint64_t segments, particles;
	bool collective, read_shift;
	bool phased; /* a layout without rw: one point writes, and the next reads */
	const char *mpi_hints;
	uint64_t randseed;
	uint64_t iodepth;

	struct pmb_amount size, io_size, offset, offset_increment;
	uint64_t offset_align_bytes;
	uint64_t filesize_bytes[2]; /* the least and the most; equal unless it is a range */
	uint64_t number_ios, loops, repeat;
	unsigned range_split;

	struct pmb_names directory, filename;
	const char *filename_format; /* with $jobname, $jobnum and $filenum left in it */
	uint64_t nrfiles;
	unsigned file_service;	   /* enum pmb_job_service */
	uint64_t file_service_ops; /* the N of "random:N"; 1 by default */
	bool unlink, allow_file_create, invalidate;
	unsigned fadvise_hint; /* none, by rw, sequential, random */

	const char *namespace_name;
	unsigned namespace_mode, namespace_map, filesystem; /* in the order of provision.h */
	uint64_t namespace_align_bytes, sector_bytes;
	bool dax;

	uint64_t numjobs;
	bool numjobs_fitted; /* it comes from sweep.numjobs=auto */
	uint64_t runtime_ns, ramp_time_ns, startdelay_ns;
	uint64_t thinktime_ns, thinktime_blocks; /* thinktime's bare numbers are microseconds */
	bool time_based, stonewall, new_group, group_reporting, exitall;

	bool direct;   /* buffered sets it too */
	unsigned sync; /* enum pmb_job_sync */
	uint64_t fsync, fdatasync;
	bool end_fsync;
	bool zero_buffers, refill_buffers;
	bool verify, do_verify;
	bool prefault, huge_pages;
	unsigned store, copy; /* in the order of engine.h */
	uint64_t fence_every;

	cpu_set_t cpus_allowed, numa_cpu_nodes; /* empty when not given; "all" is the host's */
	unsigned cpus_split;			/* cpus_allowed_policy */
	unsigned memory_policy;			/* enum pmb_job_memory_policy */
	cpu_set_t memory_policy_nodes;

	double percentiles[PMB_MAX_PERCENTILES]; /* ascending */
	size_t percentile_count;

	unsigned timing; /* enum pmb_job_timing; gtod_reduce and disable_*lat are folded in */
	int memory_node; /* a node, PMB_JOB_NODE_NONE or PMB_JOB_NODE_LOCAL */
	bool emulate, optional;

	/* Already folded into the sizes and into timing. */
	uint64_t kb_base;
	bool gtod_reduce, disable_lat, disable_clat;

	/* The options that were given, once each, with variables replaced and quotes removed. */
	struct pmb_setting *settings;
	size_t setting_count;
	/* Remarks for the user, such as that fio reads 4KiB as 4000. The text has no origin. */
	struct pmb_names notes;
};

/* The setting of the option with this main name, or NULL if it was not given. */
const struct pmb_setting *pmb_job_setting(const struct pmb_job *job, const char *key);

/* What $pagesize, $mb_memory, $ncpus and "all" stand for. */
struct pmb_job_machine {
	uint64_t page_bytes, memory_bytes;
	unsigned cpus;
	cpu_set_t cpu_nodes, memory_nodes;
	const char *const *variables; /* "NAME=value" up to a NULL; NULL for the environment */
};

/* All the sections of a run, as text with its origin. Add files and flags, then finish. */
struct pmb_jobs;

struct pmb_jobs *pmb_jobs_new(const struct pmb_job_machine *machine);
void pmb_jobs_delete(struct pmb_jobs *jobs);
/* All the files that were read, for a process on another host to read in their place. */
struct pmb_transcript {
	const char *text;
	size_t bytes;
	bool replay; /* files come from here, in the same order, and none is opened */
};

struct pmb_transcript *pmb_jobs_transcript(struct pmb_jobs *jobs);
/* The files that this process has read, includes too, each once. */
struct pmb_names pmb_jobs_paths(const struct pmb_jobs *jobs);
/* "-" is standard input. Each file has its own globals, and waits for the file before it. */
int pmb_jobs_add_file(struct pmb_jobs *jobs, const char *path, struct pmb_error *error);
int pmb_jobs_add_text(struct pmb_jobs *jobs, const char *name, const char *text, size_t bytes,
		      struct pmb_error *error);
/* @flag is "KEY=VALUE" or "KEY", without dashes. It overrides every section. */
int pmb_jobs_add_flag(struct pmb_jobs *jobs, const char *flag, struct pmb_error *error);
/* Keeps only the sections that are selected; may be called several times. */
int pmb_jobs_select(struct pmb_jobs *jobs, const char *section, struct pmb_error *error);
/* Forms the groups. Without a file, the flags make one section, called after --name or "job". */
int pmb_jobs_finish(struct pmb_jobs *jobs, struct pmb_error *error);

/* Whether there is a sweep.numjobs=auto. Until it is fitted, that has the one value 1. */
bool pmb_jobs_need_fitting(const struct pmb_jobs *jobs);
int pmb_jobs_fit_threads(struct pmb_jobs *jobs, unsigned cores, struct pmb_error *error);

/* A group is a run of sections with no stonewall between them. A point is one step of it. */
size_t pmb_jobs_group_count(const struct pmb_jobs *jobs);
size_t pmb_jobs_point_count(const struct pmb_jobs *jobs, size_t group);
/* Types one point's sections into an array in @arena. It may point into @jobs too. */
int pmb_jobs_expand(const struct pmb_jobs *jobs, size_t group, size_t point,
		    struct pmb_arena *arena, struct pmb_job **out, size_t *count,
		    struct pmb_error *error);

/* The option table, as help and the reference show it. */
struct pmb_option_info {
	const char *name;
	const char *alias;	  /* or NULL */
	const char *topic;	  /* the heading that it stands under */
	const char *syntax;	  /* "SIZE[,SIZE]", or the keywords as "a|b|c" */
	const char *default_text; /* or NULL */
	const char *help;	  /* whole sentences */
};

/* NULL past the last one. Options of one topic are adjacent. */
const struct pmb_option_info *pmb_option_at(size_t index);
/* By name or alias, in any case. The error suggests a near name, or says why fio's is refused. */
const struct pmb_option_info *pmb_option_find(const char *name, struct pmb_error *error);
/* A size such as "1.5G", outside any job. */
int pmb_size_parse(const char *text, uint64_t *bytes, struct pmb_error *error);
/* Edits between two words, ignoring case: for suggestions. */
unsigned pmb_typo_distance(const char *a, const char *b);

#endif
