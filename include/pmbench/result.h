/* Results as plain data, and their JSON form. */
#ifndef PMBENCH_RESULT_H
#define PMBENCH_RESULT_H

#include "pmbench/bookmark.h"
#include "pmbench/cases.h"
#include "pmbench/io_mode.h"
#include "pmbench/medium.h"
#include "pmbench/stats.h"
#include "pmbench/text.h"

#include <stdio.h>

#define PMB_RESULT_FORMAT 1
/* pmbench's own version follows it. Programs that call fio look for "fio-3". */
#define PMB_FIO_VERSION "fio-3.33-pmbench-"
#define PMB_MAX_SERIES 512
#define PMB_MAX_RESULT_BYTES (2 * PMB_GIB)

extern const char *const pmb_direction_names[PMB_DIRECTIONS];

/* Work done in a time. */
struct pmb_figures {
	uint64_t ops[PMB_DIRECTIONS];
	uint64_t bytes[PMB_DIRECTIONS];
	uint64_t runtime_ns;
	/* The part of it in which only the other direction ran. */
	uint64_t idle_ns[PMB_DIRECTIONS];
};

/* The time for which a direction ran. As in fio, its rates are over that. */
uint64_t pmb_figures_ns(const struct pmb_figures *figures, enum pmb_direction direction);
/* Both are 0 if no time passed. */
double pmb_figures_iops(const struct pmb_figures *figures, enum pmb_direction direction);
double pmb_figures_bandwidth(const struct pmb_figures *figures, enum pmb_direction direction);
/* The mean size of an operation, or NAN if there was none. */
double pmb_figures_block_bytes(const struct pmb_figures *figures, enum pmb_direction direction);
/* Work done at the same time adds up within the longer time, for each direction apart. */
void pmb_figures_add_beside(struct pmb_figures *into, const struct pmb_figures *from);
void pmb_figures_add_after(struct pmb_figures *into, const struct pmb_figures *from);

struct pmb_thread_figures {
	struct pmb_figures figures;
	int cpu, node;	  /* where it was when it finished */
	int rank;	  /* -1 in fio's */
	int job;	  /* the place of its section, which differs within a group; or -1 */
	const char *host; /* or NULL */
};

struct pmb_repeat {
	struct pmb_figures figures;
	/* Over all the threads of the job, even in one thread's entry; 0 if nothing was timed. */
	uint64_t p50_ns[PMB_DIRECTIONS], p99_ns[PMB_DIRECTIONS], mean_ns[PMB_DIRECTIONS];
	uint64_t commit_ns; /* the median */
	double figure;	    /* a command's own, or 0 */
};

/* Within the timed window, summed over the threads. */
struct pmb_usage {
	uint64_t thread_ns, user_ns, system_ns;
	uint64_t switches, minor_faults, major_faults;
};

/* What the HPC tool that a layout imitates would measure. All zero for any other job. */
struct pmb_tool {
	const char *name, *unit; /* "IOR", "MiB/s" */
	uint64_t unit_bytes;
	uint64_t bytes;	  /* that it would count, or 0 for those that were moved */
	uint64_t ns;	  /* that it would divide by */
	uint64_t sync_ns; /* of a sync that it leaves out */
};

struct pmb_warning {
	const char *id, *message, *remedy;
};

/* When a job's syncs or fences make its writes durable. */
/* clang-format off */
#define PMB_DURABILITIES(X) \
	X(PMB_NO_WRITES, "") \
	X(PMB_DURABLE_NEVER, "never") \
	X(PMB_DURABLE_BY_COUNT, "counted")	/* after every so many writes */ \
	X(PMB_DURABLE_AT_END, "at-end") \
	X(PMB_DURABLE_VARIOUSLY, "various")	/* as a trace says, or as each section of a group does */
#define PMB_ENGINE_CLASSES(X) \
	X(PMB_CLASS_OTHER, "other") \
	X(PMB_CLASS_NO_IO, "no-io") \
	X(PMB_CLASS_QUEUE, "queue") \
	X(PMB_CLASS_STORES, "stores")		/* pmbench's own loads and stores, on a mapping */
#define PMB_SOURCES(X) X(PMB_FROM_GENERATOR, "generated") X(PMB_FROM_LAYOUT, "layout") \
	X(PMB_FROM_REPLAY, "replay") X(PMB_FROM_COMMAND, "command")
#define PMB_ACCESS_ORDERS(X) X(PMB_OTHER_ORDER, "other") X(PMB_SEQUENTIAL_ORDER, "sequential") \
	X(PMB_RANDOM_ORDER, "random")
/* clang-format on */
PMB_ENUM(pmb_durability, PMB_DURABILITIES);
PMB_ENUM(pmb_engine_class, PMB_ENGINE_CLASSES);
PMB_ENUM(pmb_source, PMB_SOURCES);
PMB_ENUM(pmb_access_order, PMB_ACCESS_ORDERS);

/*
 * What a job did. The run sets it from the task, and the loader for older results and fio's. Code
 * decides by these facts, and never by an option's text or an engine's name.
 */
struct pmb_work {
	enum pmb_engine_class engine;
	enum pmb_source source;
	enum pmb_access_order order;
	bool from_fio;
	bool uniform; /* its blocks have one size, are aligned to it, and are equally likely */
	bool time_limited, time_based, thinks;
	bool invalidates, prefaults, verifies;
	bool cached_stores;	/* its stores are not non-temporal */
	bool built_stack;	/* pmbench was given a namespace to set up */
	bool lists_percentiles; /* the user chose them */
	bool in_rounds;		/* its Nth repeat ran in the same round as every other point's */
	bool until_decided;	/* the number of those rounds followed from their figures */
	bool other_threads;	/* a sweep has changed numjobs from what the job would have had */
	bool to_plateau;	/* it is a point of sweep.numjobs=plateau */
	bool lower_is_better, time_is_figure; /* of a command's figure */
	uint64_t loops;			      /* 0 if it is not known */
	uint64_t iodepth;		      /* that it asked for; 0 if that is not known */
	uint64_t block_bytes; /* that fio was given, if that was one size; otherwise 0 */
};

/*
 * One element of fio's "jobs": a thread or, with group_reporting, a reporting group. A new number,
 * flag, text or latency needs a row in src/result/schema.c, which saves, loads, copies and merges
 * it.
 */
struct pmb_entry {
	const char *name;
	const char *description; /* or NULL */
	const char *checks;	 /* as check.h has them, or NULL */
	/* The entries of a job share @point and @job; repeats share @first_thread too. */
	uint64_t point, job, first_thread;
	uint64_t group_id;
	int error;    /* errno */
	bool partial; /* stopped early, by a signal or an error */
	struct pmb_key_value *options;
	size_t option_count;
	double *percentiles; /* those to save */
	size_t percentile_count;

	const char *engine;
	struct pmb_work work;
	enum pmb_timing timing;
	enum pmb_io_mode mode; /* that it was given, or that its stack and its engine amount to */
	enum pmb_durability durability;
	uint64_t durable_every; /* that count, or 0 */
	bool paced;		/* a rate, thinktime or a trace's own times hold it back */
	bool appends;
	bool allocates; /* its writes are the first to a file that was made without a prefill */
	/* These four are for people. Code decides by the facts that follow them. */
	const char *methods[PMB_DIRECTIONS]; /* NULL for a direction that the job lacks */
	const char *workload;		     /* "4 KiB random read" */
	const char *pattern;		     /* "random read" */
	const char *medium;		     /* "xfs on pmem0 (fsdax, DAX)" */
	const char *filesystem, *namespace_mode, *persistence_domain; /* or NULL */
	const char *namespace_name, *setup,
		*fstab;		      /* or NULL; the last two build the stack by hand */
	const char *trace_digest;     /* the same for replays of the same operations; or NULL */
	const char *recording_gaps;   /* what those operations lack, as "mapping,aio"; or NULL */
	const char *new_file;	      /* "prefilled", "allocated", "sparse" or "empty"; or NULL */
	enum pmb_answer asked_direct; /* what the job said about O_DIRECT before its mode chose */
	uint64_t sector_bytes;	      /* of the device, or 0 */
	struct pmb_medium memory;
	bool dax, is_volatile;
	bool emulated;	     /* or it may be, if @memory says so */
	bool page_cache;     /* the I/O goes through it */
	bool chase;	     /* each address depends on the data before */
	int device_node;     /* -1 if unknown */
	uint64_t page_bytes; /* 0 if not measured */
	uint64_t working_set_bytes;
	uint64_t timer_floor_ns;

	struct pmb_figures total;
	struct pmb_latency latency[PMB_DIRECTIONS];
	struct pmb_latency intended[PMB_DIRECTIONS]; /* with a rate: from when each was due */
	struct pmb_latency sync;		     /* of the syncs by themselves */
	struct pmb_latency commit;		     /* of a sync, with the writes that it is for */
	uint64_t depths[PMB_DEPTH_LEVELS];	     /* all 0 without a queue */
	enum pmb_answer steady;			     /* unknown without steadystate */
	const char *steady_criterion;		     /* or NULL; these three are of the last test */
	uint64_t steady_iops, steady_bytes;
	struct {
		uint64_t ns, window_ns;
		double percent;
		uint64_t depth;		       /* the least that a thread was measured at */
	} target;			       /* all 0 without latency_target */
	uint64_t timed_syncs, timed_sync_ns;   /* within the latency of the timed writes */
	uint64_t last_sync_ns;		       /* of the one that ends each thread's window */
	uint64_t device_bytes[PMB_DIRECTIONS]; /* that the kernel counted while a command ran */
	struct pmb_usage usage;
	struct pmb_tool tool;
	bool grouped;			    /* group_reporting made it */
	uint64_t good_sectors, bad_sectors; /* that verify read back */
	uint64_t unchecked_sectors;	    /* and those that it could not tell from damage */
	struct pmb_thread_figures *threads;
	size_t thread_count; /* 0 if fio's result does not show it */
	struct pmb_repeat *repeats;
	size_t repeat_count;
	struct pmb_figures *series; /* consecutive slices of the timed window: seconds, or longer */
	size_t series_count;
	/* About the set-up. pmb_entry_warnings adds those that follow from the numbers. */
	struct pmb_warning *warnings;
	size_t warning_count;
	const struct pmb_warning
		*below_normal;	 /* follows from its whole curve, and is not loaded */
	struct pmb_arena merged; /* holds the arrays above once a repeat has been added */
};

enum pmb_repeat_figure {
	PMB_REPEAT_IOPS,
	PMB_REPEAT_BANDWIDTH,
	PMB_REPEAT_P50,
	PMB_REPEAT_P99,
	PMB_REPEAT_MEAN,
	PMB_REPEAT_COMMIT,
	PMB_REPEAT_FIGURE,
};

/* 0 if it was not measured. */
double pmb_repeat_value(const struct pmb_repeat *repeat, enum pmb_direction direction,
			enum pmb_repeat_figure figure);
/* One figure over the repeats that measured it, or the @logarithm of it. */
struct pmb_sample pmb_entry_sample(const struct pmb_entry *entry, enum pmb_direction direction,
				   enum pmb_repeat_figure figure, bool logarithm);

/* The mean of the repeats, or the rate of a single run. */
double pmb_entry_bandwidth(const struct pmb_entry *entry, enum pmb_direction direction);
/* The mean latency, with a write's share of every sync. NAN if any of that was not timed. */
double pmb_entry_mean_ns(const struct pmb_entry *entry, enum pmb_direction direction);
/* The size of an operation: their mean, but bs where fio has miscounted a few. NAN if none. */
double pmb_entry_block_bytes(const struct pmb_entry *entry, enum pmb_direction direction);
/* In the tool's unit: what it would print, and the same with its sync. NAN if unknown. */
double pmb_entry_tool_rate(const struct pmb_entry *entry);
double pmb_entry_durable_rate(const struct pmb_entry *entry);
/* Whether a direction ran for long enough in a slice of the series to have a rate there. */
bool pmb_entry_slice_counts(const struct pmb_entry *entry, size_t slice,
			    enum pmb_direction direction);
bool pmb_entry_is_replay(const struct pmb_entry *entry);
bool pmb_entry_is_command(const struct pmb_entry *entry);
/* The mean of a command's own figure. NAN unless every repeat has one. */
double pmb_entry_figure(const struct pmb_entry *entry);
/* Whether emulate=1 let it run on a target that is not in its mode. */
bool pmb_entry_pretends(const struct pmb_entry *entry);

/* Options are labels, to show and to tell apart. This is a value as it was spelt, or NULL. */
const char *pmb_entry_option(const struct pmb_entry *entry, const char *key);
bool pmb_entry_sweeps(const struct pmb_entry *entry, const char *key);
/* The same in one spelling for each value: "4K" is "4096", and "yes" is "1". It may be in @room. */
const char *pmb_entry_value(const struct pmb_entry *entry, const char *key, struct pmb_text *room);
bool pmb_entries_agree(const struct pmb_entry *a, const struct pmb_entry *b, const char *key);

/* The entries of one job as one. Without memory it fails @arena, and gives the first. */
const struct pmb_entry *pmb_entries_merge_threads(const struct pmb_entry *parts, size_t count,
						  struct pmb_arena *arena);

struct pmb_machine_node {
	int id;
	const char *cpus;
	uint64_t memory_bytes;
};

struct pmb_machine {
	const char *name, *kernel, *cpu, *timer;
	uint64_t uid, cpu_count;
	uint64_t cache_bytes[3];
	uint64_t timer_floor_ns;
	struct pmb_machine_node *nodes;
	size_t node_count;
	struct pmb_key_value *variables; /* PMEM* */
	size_t variable_count;
	struct pmb_key_value *settings; /* "governor" and so on; older results have none */
	size_t setting_count;
};

/* Adds a line such as "kernel: 6.1 -> 6.6" for each thing that differs. */
void pmb_machines_differ(const struct pmb_machine *a, const struct pmb_machine *b,
			 struct pmb_text_set *differences);
/* One such line, unless the two are the same. @where may be NULL. */
void pmb_differ(struct pmb_text_set *differences, const char *where, const char *what,
		const char *before, const char *after);

struct pmb_skipped {
	const char *name, *reason, *remedy;
	const char *checks; /* that the job had, or NULL */
	enum pmb_io_mode mode;
};

/* clang-format off */
#define PMB_TEAR_VERDICTS(X) X(PMB_TEAR_UNTESTED, "") \
	X(PMB_TEAR_NEEDS_SECTORS, "needs-atomic-sectors") X(PMB_TEAR_NO_FAILURE, "no-failure-found") \
	X(PMB_TEAR_FAILS_ANYWAY, "fails-with-atomic-sectors") X(PMB_TEAR_INCONCLUSIVE, "inconclusive")
/* clang-format on */
PMB_ENUM(pmb_tear_verdict, PMB_TEAR_VERDICTS);
#define PMB_MOST_TEAR_FILES 100

struct pmb_tear_failure {
	const char *file; /* from the application's directory */
	uint64_t file_bytes;
	uint64_t write; /* its number, from 1 */
	uint64_t offset, bytes;
	uint64_t whole_bytes; /* the largest unit of which the tear split none */
	const char *tear;
	const char *ending, *output; /* of the check */
	const char *kept;	     /* the image's path, or NULL */
};

struct pmb_tear_file {
	const char *file;
};

/* Whether an application survived torn writes. */
struct pmb_tear {
	enum pmb_tear_verdict verdict;
	const char *name;
	const char *reason, *remedy; /* why the test is not whole, or NULL */
	uint64_t sector_bytes; /* that it needs; 0 if it needs none, or if that is not known */
	uint64_t seed;
	uint64_t writes, writes_tried, classes, classes_tried, images;
	struct pmb_tear_failure *failures; /* one for each file */
	size_t failure_count;
	struct pmb_tear_file *mapped; /* for writing, but never flushed */
	size_t mapped_count;
};

/* Adds the object "tear", if there was a test. */
void pmb_tear_put_json(const struct pmb_tear *tear, struct pmb_json parent);

struct pmb_audit_finding {
	const char *id, *subject, *message, *remedy;
};

/* Of the targets of the jobs that asked for one. A count is -1 if the kernel keeps none. */
struct pmb_result_audit {
	bool made;
	int bad_sectors, corrected_errors, uncorrected_errors;
	struct pmb_audit_finding *findings;
	size_t finding_count;
};

/* It owns @entries, and all its texts and other arrays are in its arena. */
struct pmb_result {
	const char *label; /* the file that it came from, or NULL */
	bool from_fio;	   /* then the machine is unknown, and its texts are "" */
	const char *version;
	const char *build;	     /* the program's build ID; older results have none */
	const char *command, *title; /* of the run, or NULL */
	uint64_t timestamp_ms;
	bool complete;
	bool has_checks; /* some job has one, though the run may not have reached it */
	bool surveys; /* it tried whatever works on the target, so nobody asked for a skipped job */
	/* Optional: adds what has been concluded from the result to its JSON's "pmbench" object. */
	void (*put_conclusions)(const void *conclusions, struct pmb_json own);
	const void *conclusions;
	const struct pmb_text_set *notes; /* optional: to go into the output; not loaded */
	uint64_t resumes;		  /* how often the run was taken up again */
	const char *failure;		  /* why it is not complete, or NULL */
	struct pmb_machine machine;
	struct pmb_tear tear;
	struct pmb_result_audit audit;
	struct pmb_bookmark bookmark; /* if it came from a journal */
	struct pmb_entry *entries;    /* by point, job and thread */
	size_t entry_count;
	struct pmb_skipped *skipped;
	size_t skipped_count;
	struct pmb_text_set shared;    /* what its absorbed entries and its skips have in common */
	struct pmb_text_set skip_keys; /* one for each of @skipped */
	struct pmb_arena arena;
};

/* Takes an entry whose texts and arrays are in the result's arena. */
int pmb_result_add(struct pmb_result *result, const struct pmb_entry *entry,
		   struct pmb_error *error);
/* Copies the entries of @fresh. One that has run before becomes a repeat of that. */
int pmb_result_absorb(struct pmb_result *result, const struct pmb_result *fresh,
		      struct pmb_error *error);
/*
 * For one repeat of one point: makes one entry of each reporting group, and sets the repeat's
 * percentiles. Call it again after absorbing the entries of other ranks.
 */
int pmb_result_join_threads(struct pmb_result *result, struct pmb_error *error);
/* Copies the texts. The same job skipped for the same reason is listed once. */
int pmb_result_skip(struct pmb_result *result, const struct pmb_skipped *skipped,
		    struct pmb_error *error);
int pmb_result_copy_skips(struct pmb_result *result, const struct pmb_result *from,
			  struct pmb_error *error);
/* When it began, or "". For programs it is in ISO 8601. */
struct pmb_text pmb_result_date(const struct pmb_result *result, bool for_people);
void pmb_result_free(struct pmb_result *result);

/* Fills a zeroed result from pmbench's JSON, its journal or fio's JSON. Free it even on failure. */
int pmb_result_load(struct pmb_result *result, const char *path, struct pmb_error *error);
int pmb_result_parse(struct pmb_result *result, const char *text, size_t bytes,
		     struct pmb_error *error);
/* fio's json, or json+ with @bins. The caller checks the stream for errors. */
int pmb_result_write_json(const struct pmb_result *result, bool bins, FILE *out,
			  struct pmb_error *error);
/* fio's terse format, version 3. */
void pmb_result_write_terse(const struct pmb_result *result, FILE *out);
/* The layout of fio's normal output, with the notes and the warnings. */
void pmb_result_write_fio_text(const struct pmb_result *result, FILE *out);

/*
 * A journal has one JSON document a line: the result without its jobs, again whenever that
 * changes, and each entry as it is measured. Whatever a crash leaves of it can be read. The skips
 * of all its heads add up, so a head needs only those from @first_skip on.
 */
int pmb_journal_write_head(const struct pmb_result *result, size_t first_skip, FILE *out,
			   struct pmb_error *error);
/* Heads that say how far the run has come. The targets, like the skips, add up. */
int pmb_journal_write_bookmark(const struct pmb_result *result, const struct pmb_bookmark *bookmark,
			       FILE *out, struct pmb_error *error);
/* Loads only the steps that are done. If the run had not begun, @result stays empty. */
int pmb_journal_load(struct pmb_result *result, const char *path, struct pmb_error *error);
int pmb_journal_write_entry(const struct pmb_entry *entry, FILE *out, struct pmb_error *error);

#endif
