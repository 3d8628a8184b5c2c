/* Job files and flags in fio's dialect: the reader, the option table and sweeps. */
#ifndef PMBENCH_JOB_H
#define PMBENCH_JOB_H

#include "pmbench/engine.h"
#include "pmbench/io_mode.h"
#include "pmbench/provision.h"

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
#define PMB_MOST_STEADY_SAMPLES 100000

/* Bytes, or a share of the target. Both are 0 when the option was not given. */
struct pmb_amount {
	uint64_t bytes;
	double percent;
};

static inline bool pmb_amount_given(struct pmb_amount amount)
{
	return amount.bytes || amount.percent > 0;
}

struct pmb_names {
	const char **items;
	size_t count;
};

struct pmb_byte_pattern {
	const unsigned char *bytes;
	size_t count; /* 0 if there is none */
};

struct pmb_setting {
	const struct pmb_option_info *option;
	const char *value;
	const char *origin; /* "a.fio:12", or "--bs" */
	bool swept;
	bool usual;	      /* the value is the one that the job would have without it */
	bool flag, overrides; /* it is one; and a job file has another line for it */
};

/* clang-format off */
#define PMB_RWS(X) X(PMB_RW_READ, "read") X(PMB_RW_WRITE, "write") X(PMB_RW_MIXED, "rw") \
	X(PMB_RW_RANDREAD, "randread") X(PMB_RW_RANDWRITE, "randwrite") \
	X(PMB_RW_RANDMIXED, "randrw") X(PMB_RW_CHASE, "chase")
#define PMB_LAYOUTS(X) X(PMB_LAYOUT_NONE, "none") X(PMB_LAYOUT_IOR, "ior") \
	X(PMB_LAYOUT_HACC, "hacc") X(PMB_LAYOUT_MPI_IO_TEST, "mpi-io-test")
#define PMB_UNLINKS(X) X(PMB_UNLINK_NONE, "0") X(PMB_UNLINK_WRITTEN, "1") X(PMB_UNLINK_NEW, "new")
#define PMB_ADVICES(X) X(PMB_ADVICE_NONE, "0") X(PMB_ADVICE_BY_RW, "1") \
	X(PMB_ADVICE_SEQUENTIAL, "sequential") X(PMB_ADVICE_RANDOM, "random")
#define PMB_SHARINGS(X) X(PMB_SHARED, "shared") X(PMB_SPLIT, "split")
#define PMB_POLICIES(X) X(PMB_POLICY_DEFAULT, "default") X(PMB_POLICY_LOCAL, "local") \
	X(PMB_POLICY_PREFER, "prefer") X(PMB_POLICY_BIND, "bind") \
	X(PMB_POLICY_INTERLEAVE, "interleave")
#define PMB_FALLOCATES(X) X(PMB_FALLOCATE_NATIVE, "native") X(PMB_FALLOCATE_POSIX, "posix") \
	X(PMB_FALLOCATE_KEEP, "keep") X(PMB_FALLOCATE_TRUNCATE, "truncate") \
	X(PMB_FALLOCATE_NONE, "none")
#define PMB_RATE_PROCESSES(X) X(PMB_RATE_LINEAR, "linear") X(PMB_RATE_POISSON, "poisson")
#define PMB_RATE_SCOPES(X) X(PMB_RATE_OF_THREAD, "thread") X(PMB_RATE_OF_JOB, "job")
/* clang-format on */
PMB_ENUM(pmb_rate_process, PMB_RATE_PROCESSES);
PMB_ENUM(pmb_rate_scope, PMB_RATE_SCOPES);
PMB_ENUM(pmb_fallocate, PMB_FALLOCATES);
PMB_ENUM(pmb_rw, PMB_RWS);
PMB_ENUM(pmb_layout, PMB_LAYOUTS);
PMB_ENUM(pmb_unlink, PMB_UNLINKS);
PMB_ENUM(pmb_advice, PMB_ADVICES);
PMB_ENUM(pmb_sharing, PMB_SHARINGS);
PMB_ENUM(pmb_memory_policy, PMB_POLICIES);

/* From bssplit, or from bsrange; all zero if neither was given. */
struct pmb_job_sizes {
	size_t count;
	uint64_t bytes[PMB_MOST_SIZES];
	double percents[PMB_MOST_SIZES];
	uint64_t range_bytes[2];
};

enum pmb_log_kind {
	PMB_LOG_BW,
	PMB_LOG_IOPS,
	PMB_LOG_LAT,
	PMB_LOG_KINDS,
};

struct pmb_job_logs {
	const char *prefixes[PMB_LOG_KINDS]; /* NULL for a log that is not wanted */
	uint64_t window_ms;
	bool highest, offsets, since_1970, per_thread;
};

struct pmb_steady_test {
	bool given, bytes, slope, relative;
	double limit;
};

struct pmb_job_steady {
	struct pmb_steady_test test;
	uint64_t duration_ns, ramp_ns, interval_ns;
};

struct pmb_job_latency {
	uint64_t target_ns, window_ns;
	double percent;
	unsigned trials; /* the windows that the search for a depth takes; they end the ramp */
};

struct pmb_user {
	const char *name, *home;
	uid_t uid;
	gid_t gid;
	const gid_t *groups;
	size_t group_count;
};

/* A command that is the job. Only the command line gives one. Its lists end with NULL. */
struct pmb_app {
	const char *name, *text; /* for people */
	const char *const *words;
	const char *const *prepare; /* fills its directory; or NULL */
	const char *const *needs;   /* a recipe's, which fails if a program is missing; or NULL */
	const char *figure;	    /* a regular expression, or NULL for the time taken */
	bool lower_is_better;
	struct pmb_user user;
	struct {
		const char *const *prepare, *const *workload;
		const char *const *check; /* NULL if torn writes are not to be tested */
	} tear;
};

#define PMB_JOB_NODE_NONE (-1)
#define PMB_JOB_NODE_LOCAL (-2)

/* One section at one point of its sweeps, typed, with the defaults filled in. */
struct pmb_job {
	const char *section; /* names the files */
	const char *origin;  /* of the section's header */
	const char *name;    /* names the result */
	bool unselected;     /* --section left it out, but see pmb_jobs_keep_unselected */
	const char *description;
	const char *checks;   /* as check.h has them, or NULL. They are not among the settings. */
	const char *ioengine; /* in lower case; the engine table judges it */
	enum pmb_io_mode mode;
	enum pmb_answer asked_direct; /* what it said about O_DIRECT before a mode chose */
	/* What runs in the place of work that the mode cannot do, or NULL. */
	const char *substitute;
	const struct pmb_app *app; /* or NULL */

	enum pmb_rw rw;
	uint64_t rwmixread; /* rwmixwrite sets it too */
	uint64_t percentage_random[PMB_DIRECTIONS];
	uint64_t bs_bytes[PMB_DIRECTIONS];
	bool norandommap, randrepeat;
	uint64_t rw_modifier; /* the N of "read:N" */
	struct pmb_job_sizes sizes[PMB_DIRECTIONS];
	uint64_t blockalign_bytes[PMB_DIRECTIONS];
	struct pmb_distribution distribution;
	uint64_t rate_bytes[PMB_DIRECTIONS], rate_iops[PMB_DIRECTIONS];
	enum pmb_rate_process rate_process;
	enum pmb_rate_scope rate_scope;
	bool file_append;
	bool reads_apart; /* a mix that appends: its reads go to the first filesize bytes */

	struct pmb_names read_iolog;
	const char *write_iolog;
	bool replay_no_stall;
	uint64_t replay_percent;

	enum pmb_layout layout;
	uint64_t segments, particles;
	bool collective, read_shift;
	const char *mpi_hints;
	uint64_t randseed;
	uint64_t iodepth;
	struct pmb_batches batches;
	struct pmb_ring_options ring;
	struct pmb_job_logs logs;
	struct pmb_job_steady steady;
	struct pmb_job_latency latency;

	struct pmb_amount size, io_size, offset, offset_increment;
	uint64_t offset_align_bytes;
	uint64_t filesize_bytes[2]; /* the least and the most; equal unless it is a range */
	uint64_t number_ios, loops;
	uint64_t repeat; /* or PMB_UNTIL_DECIDED */
	enum pmb_sharing range;

	struct pmb_names directory, filename;
	struct pmb_names home; /* the directory that it had before a mode moved it onto a stack */
	const char *filename_format; /* with $jobname, $jobnum and $filenum left in it */
	uint64_t nrfiles, openfiles;
	enum pmb_service file_service;
	uint64_t file_service_ops; /* the N of "random:N"; 1 by default */
	enum pmb_unlink unlink;
	bool allow_file_create, invalidate, scratch;
	enum pmb_advice fadvise_hint;
	bool overwrite, create_only;
	enum pmb_fallocate fallocate;
	uint64_t pool_block_bytes, pool_bytes; /* from pmemblk's PATH,BS,MiB; or 0 */

	const char *namespace_name;
	enum pmb_mode namespace_mode;
	enum pmb_map namespace_map;
	enum pmb_filesystem filesystem;
	uint64_t namespace_align_bytes, sector_bytes;
	bool dax;

	uint64_t numjobs;
	bool numjobs_fitted; /* it comes from sweep.numjobs=auto */
	bool to_plateau;    /* or from sweep.numjobs=plateau, which ends once it has levelled off */
	bool other_threads; /* a sweep has changed numjobs from what the job would have had */
	uint64_t runtime_ns, ramp_time_ns, startdelay_ns;
	uint64_t thinktime_ns, thinktime_blocks; /* thinktime's bare numbers are microseconds */
	bool time_based, stonewall, new_group, group_reporting, exitall;

	bool direct; /* buffered sets it too */
	enum pmb_open_sync sync;
	uint64_t fsync, fdatasync;
	bool end_fsync;
	bool zero_buffers, refill_buffers, scramble_buffers;
	struct pmb_byte_pattern buffer_pattern;
	uint64_t compress_percent, compress_chunk_bytes, dedupe_percent;
	bool verify, do_verify;
	const char *verify_log, *verify_pattern;
	uint64_t verify_interval_bytes;
	bool prefault, huge_pages;
	enum pmb_store store;
	enum pmb_copy copy;
	enum pmb_load load;
	bool prefetch;
	uint64_t fence_every;

	cpu_set_t cpus_allowed, numa_cpu_nodes; /* empty when not given; "all" is the host's */
	enum pmb_sharing cpus_policy;
	enum pmb_memory_policy memory_policy;
	cpu_set_t memory_policy_nodes;

	double percentiles[PMB_MAX_PERCENTILES]; /* ascending */
	size_t percentile_count;

	enum pmb_timing timing; /* gtod_reduce and disable_*lat are folded in */
	int memory_node;	/* a node, PMB_JOB_NODE_NONE or PMB_JOB_NODE_LOCAL */
	bool emulate, optional, audit;

	/* Already folded into other fields, or into the groups. */
	const char *wait_for;
	bool create_on_open, fsync_on_close;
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

static inline unsigned pmb_job_least_repeats(const struct pmb_job *job)
{
	return job->repeat == PMB_UNTIL_DECIDED ? PMB_LEAST_ROUNDS : (unsigned)job->repeat;
}

/* Whether every run of the job takes the same random sequence. */
static inline bool pmb_job_is_seeded(const struct pmb_job *job)
{
	return job->randrepeat || pmb_job_setting(job, "randseed");
}

static inline bool pmb_job_has_logs(const struct pmb_job *job)
{
	return job->logs.prefixes[PMB_LOG_BW] || job->logs.prefixes[PMB_LOG_IOPS] ||
	       job->logs.prefixes[PMB_LOG_LAT];
}

/* What $pagesize, $mb_memory, $ncpus and "all" stand for. */
struct pmb_job_machine {
	uint64_t page_bytes, memory_bytes;
	unsigned cpus;
	cpu_set_t cpu_nodes, memory_nodes;
	const char *const *variables; /* "NAME=value" up to a NULL; NULL for the environment */
	uint64_t uncached_bytes;      /* a working set that its caches serve little of */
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
/* Makes that command the job. Call it before adding flags. */
void pmb_jobs_set_app(struct pmb_jobs *jobs, const struct pmb_app *app);
/* Keeps only the sections that are selected; may be called several times. */
int pmb_jobs_select(struct pmb_jobs *jobs, const char *section, struct pmb_error *error);
/* Has pmb_jobs_finish keep the other sections too, as far as they can be read. */
void pmb_jobs_keep_unselected(struct pmb_jobs *jobs);
/*
 * Forms the groups. Each of several --name flags starts a section. Otherwise, without a file, the
 * flags make one, called after --name or "job". This is where unknown options are refused.
 */
int pmb_jobs_finish(struct pmb_jobs *jobs, struct pmb_error *error);

/* Types every point, only to see that it can be done. */
int pmb_jobs_check(const struct pmb_jobs *jobs, struct pmb_error *error);

/* Whether there is a sweep.numjobs=auto. Until it is fitted, that has the one value 1. */
bool pmb_jobs_need_fitting(const struct pmb_jobs *jobs);
int pmb_jobs_fit_threads(struct pmb_jobs *jobs, unsigned cores, struct pmb_error *error);

/* A group is a run of sections with no stonewall between them. Sweeps give it points. */
size_t pmb_jobs_group_count(const struct pmb_jobs *jobs);
size_t pmb_jobs_point_count(const struct pmb_jobs *jobs, size_t group);
/* Types one point's sections into an array in @arena. It may point into @jobs too. */
int pmb_jobs_expand(const struct pmb_jobs *jobs, size_t group, size_t point,
		    struct pmb_arena *arena, struct pmb_job **out, size_t *count,
		    struct pmb_error *error);

/* What a job must be or have for an option to change anything. resolve/applies.c has the words. */
enum pmb_need {
	PMB_NEED_WRITES = 1 << 0,
	PMB_NEED_MIX = 1 << 1,
	PMB_NEED_RANDOM = 1 << 2,
	PMB_NEED_VERIFY = 1 << 3,
	PMB_NEED_THINKTIME = 1 << 4,
	PMB_NEED_RUNTIME = 1 << 5,
	PMB_NEED_QUOTA = 1 << 6,
	PMB_NEED_GENERATED_NAMES = 1 << 7,
	PMB_NEED_CPU_LIST = 1 << 8,
	PMB_NEED_SIZE = 1 << 9,
	PMB_NEED_BLOCK_SIZE = 1 << 10,
	PMB_NEED_SEGMENTS = 1 << 11,
	PMB_NEED_PARTICLES = 1 << 12,
	PMB_NEED_MPI = 1 << 13,
	PMB_NEED_QUEUE = 1 << 14,
	PMB_NEED_MAPPING = 1 << 15,
	PMB_NEED_SYNCS = 1 << 16,
	PMB_NEED_KERNELS = 1 << 17,
	PMB_NEED_PLAIN = 1 << 18,
	PMB_NEED_LAYOUT = 1 << 19,
	PMB_NEED_NAMESPACE = 1 << 20,
	PMB_NEED_FREE_READS = 1 << 21,
	PMB_NEED_READS_AHEAD = 1 << 22,
	PMB_NEED_BATCHES = 1 << 23,
	PMB_NEED_POLLING = 1 << 24,
	PMB_NEED_RING = 1 << 25,
	PMB_NEED_LOG = 1 << 26,
	PMB_NEED_TIME = 1 << 27,
	PMB_NEED_TRACE = 1 << 28,
	PMB_NEED_GENERATOR = 1 << 29,
	PMB_NEED_RATE = 1 << 30,
};

/* How an option's value is written. */
enum pmb_form {
	PMB_FORM_SINGLE,
	PMB_FORM_SWITCH,   /* its bare name turns it on */
	PMB_FORM_PAIR,	   /* READ,WRITE */
	PMB_FORM_LIST,	   /* with commas */
	PMB_FORM_VERBATIM, /* letter case and the kind of blank matter */
	PMB_FORM_PREFIX,   /* so they do here, and its bare name means $jobname */
};

/* A row of the option table, as other modules see it. */
struct pmb_option_info {
	const char *name;
	const char *alias;	  /* or NULL */
	const char *topic;	  /* the heading that it stands under */
	const char *syntax;	  /* "SIZE[,SIZE]", or the keywords as "a|b|c" */
	const char *default_text; /* or NULL */
	const char *help;	  /* whole sentences */
	enum pmb_form form;
	const char *words; /* its keywords, as PMB_WORDS has them; or NULL */
	unsigned needs;	   /* enum pmb_need */
};

/* NULL past the last one. Options of one topic are adjacent. */
const struct pmb_option_info *pmb_option_at(size_t index);
/* By name or alias, in any case. The error suggests a near name, or says why fio's is refused. */
const struct pmb_option_info *pmb_option_find(const char *name, struct pmb_error *error);
/* fio's options that pmbench refuses, by their reason. NULL past the last one. */
struct pmb_refusal {
	const char *names; /* with blanks between them */
	const char *reason, *remedy;
};

const struct pmb_refusal *pmb_refusal_at(size_t index);
/* A size such as "1.5G", outside any job. */
int pmb_size_parse(const char *text, uint64_t *bytes, struct pmb_error *error);
/* Likewise a time, where a bare number is seconds. */
int pmb_time_parse(const char *text, uint64_t *ns, struct pmb_error *error);
/* The checks that "KEY=VALUE" @flags give, for a stored result. Any other option is refused. */
int pmb_checks_parse(const char *const *flags, size_t count, struct pmb_arena *arena,
		     const char **checks, struct pmb_error *error);
/* "all", "none", or the ids with commas: those of the @audits, or of a run. NULL on failure. */
const char *pmb_fail_on_parse(const char *text, bool audits, struct pmb_arena *arena,
			      struct pmb_error *error);
/* Edits between two words, ignoring case: for suggestions. */
unsigned pmb_typo_distance(const char *a, const char *b);

#endif
