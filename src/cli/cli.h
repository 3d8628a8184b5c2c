/* The commands. This module is the only one that prints messages or chooses the exit status. */
#ifndef PMBENCH_CLI_CLI_H
#define PMBENCH_CLI_CLI_H

#include "pmbench/files.h"
#include "pmbench/report.h"

#include <stdatomic.h>

enum pmb_exit {
	PMB_EXIT_DONE = 0,
	PMB_EXIT_FAILED = 1,
	PMB_EXIT_REFUSED = 2,
	PMB_EXIT_CHECK_FAILED = 3,
	PMB_EXIT_SIGNAL = 128,
};

/* args.c */

enum pmb_flag_id {
	PMB_FLAG_OUTPUT,
	PMB_FLAG_OUTPUT_FORMAT,
	PMB_FLAG_VERBOSE,
	PMB_FLAG_SECTION,
	PMB_FLAG_BUDGET,
	PMB_FLAG_APP,
	PMB_FLAG_PREPARE,
	PMB_FLAG_FIGURE,
	PMB_FLAG_BETTER,
	PMB_FLAG_USER,
	PMB_FLAG_CHECK,
	PMB_FLAG_NO_TEAR,
	PMB_FLAG_KEEP,
	PMB_FLAG_WRITES,
	PMB_FLAG_SEED,
	PMB_FLAG_PARALLEL,
	PMB_FLAG_TIMEOUT,
	PMB_FLAG_TEAR_BUDGET,
	PMB_FLAG_TEAR_RUNTIME,
	PMB_FLAG_TEAR_DIRECTORY,
	PMB_FLAG_THRESHOLD,
	PMB_FLAG_FAIL_ON,
	PMB_FLAG_PERF,
	PMB_FLAG_DRY_RUN,
	PMB_FLAG_RESUME,
	PMB_FLAG_DESTROY_DATA,
	PMB_FLAG_MODE,
	PMB_FLAG_SIZE,
	PMB_FLAG_ALIGN,
	PMB_FLAG_MAP,
	PMB_FLAG_SECTOR_SIZE,
	PMB_FLAG_REGION,
	PMB_FLAG_SYSROOT,
	PMB_FLAG_JOB_FILE,
	PMB_FLAG_DIRECTORY,
	PMB_FLAG_PID,
	PMB_FLAG_RUNTIME,
	PMB_FLAG_READONLY,
	PMB_FLAG_PARSE_ONLY,
	PMB_FLAG_MINIMAL,
	PMB_FLAG_APPEND_TERSE,
	PMB_FLAG_TERSE_VERSION,
	PMB_FLAG_STATUS_INTERVAL,
	PMB_FLAG_ETA,
	PMB_FLAG_ETA_NEWLINE,
	PMB_FLAG_ETA_INTERVAL,
	PMB_FLAG_ALLOC_SIZE,
	PMB_FLAG_MAX_JOBS,
	PMB_FLAGS,
};

#define PMB_FLAG(name) (UINT64_C(1) << PMB_FLAG_##name)
/* Those that run takes so that it can stand in for fio. They come last. */
#define PMB_FIO_FLAGS ((UINT64_C(1) << PMB_FLAGS) - PMB_FLAG(READONLY))

struct pmb_flag {
	const char *name;
	const char *value; /* "FILE", or NULL for a switch */
	const char *help;
};

extern const struct pmb_flag pmb_flags[PMB_FLAGS];

struct pmb_words {
	const char **items;
	size_t count;
};

struct pmb_args {
	struct pmb_words operands;
	struct pmb_words command;	   /* for run, what follows -- */
	struct pmb_words flags[PMB_FLAGS]; /* each value given; "" for a switch */
	struct pmb_words job_flags;	   /* "KEY=VALUE" */
	const char *command_line;	   /* quoted for a shell, and cut if it is very long */
	bool help;
	bool as_fio;	 /* the command was left out, as it is in a script for fio */
	bool called_fio; /* through a link of that name: a program may be reading */
	struct pmb_arena arena;
};

struct pmb_command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *details;
	uint64_t flags; /* PMB_FLAG() bits */
	bool takes_job_options;
	int (*run)(const struct pmb_args *args);
};

int pmb_args_parse(struct pmb_args *args, const struct pmb_command *command, char **argv,
		   struct pmb_error *error);
/* The last value given, or NULL. */
const char *pmb_args_value(const struct pmb_args *args, enum pmb_flag_id id);
/* Adds a blank and @word to @line, as a shell would need it. */
void pmb_append_quoted(char *line, size_t size, const char *word);

/* main.c */

/* NULL past the last one. */
const struct pmb_command *pmb_command_at(size_t index);
/* Prints the error and its remedy, and returns @status. */
int pmb_complain(const struct pmb_error *error, enum pmb_exit status);
/* Flushes standard output, and keeps the cause of a failure for main to report. */
void pmb_flush_output(void);
/* From here on, stdout and stderr show control characters as question marks. */
int pmb_terminal_guard(struct pmb_error *error);

/* signals.c */

/* Takes back the signals that libraries took over before main. */
void pmb_restore_signals(void);
/* From now on the first signal that would end the process is noted here instead. */
const atomic_int *pmb_catch_signals(void);
/* The exit status for that signal, or @status if there was none. */
int pmb_signal_status(int status);
/* While @limited, calls that block fail with EINTR two seconds after both this and that signal. */
void pmb_limit_wait(bool limited);

/* stream.c */

/* Whether @path is "-", a pipe, a device, or a name for a descriptor, such as /dev/stderr. */
bool pmb_is_stream(const char *path);
/* The descriptor of this process that @path names, or -1. */
int pmb_stream_descriptor(const char *path);
/*
 * Waits for a reader, and later for room. After a signal it waits only while the reader makes
 * progress. On failure it is NULL.
 */
FILE *pmb_stream_open(const char *path, struct pmb_error *error);

extern const struct pmb_file_rules pmb_output_rules, pmb_profile_rules;

/* output.c */

/* Refuses an output that would replace @input. */
int pmb_output_spare(const struct pmb_args *args, const char *input, struct pmb_error *error);
/* Whether --output and --output-format can be obeyed, so that no run is made in vain. */
int pmb_output_check(const struct pmb_args *args, struct pmb_error *error);

struct pmb_output {
	const char *path;
	const struct pmb_format *format; /* the first of them */
	unsigned formats;		 /* a bit for each, by its index */
};

/* Each --output, or else standard output. Call pmb_output_check first. */
size_t pmb_output_count(const struct pmb_args *args);
struct pmb_output pmb_output_at(const struct pmb_args *args, size_t index);
/* The format that goes to standard output, or NULL. */
const struct pmb_format *pmb_output_shown(const struct pmb_args *args);
/* Writes to each --output, or to standard output. Returns the exit status. */
int pmb_output_write(const struct pmb_args *args, const struct pmb_result *results, size_t count,
		     bool table_too);
/* Writes only the outputs that can hold a verdict without figures. */
int pmb_output_write_verdict(const struct pmb_args *args, const struct pmb_cases *cases);

/*
 * CI would take an earlier command's verdict for this one's. So each output that has one gets a
 * failure in its place: for this @cause, or without one because the command has only begun.
 */
void pmb_output_withdraw_verdicts(const struct pmb_args *args, const char *command,
				  const struct pmb_error *cause);

/* The output of a command that makes no result. It has no format whose writer is NULL. */
struct pmb_plain {
	const void *subject;
	pmb_writer *table, *json;
	const struct pmb_cases *cases; /* for JUnit and Prometheus */
	pmb_writer *html, *csv;
};

/* Without @plain, the command has a table and JSON. */
int pmb_output_check_plain(const struct pmb_args *args, const struct pmb_plain *plain,
			   struct pmb_error *error);
int pmb_output_write_plain(const struct pmb_args *args, const struct pmb_plain *plain);

/* results.c */

/* Checks the outputs, and loads each operand. Unload what it returns, also if it @failed. */
struct pmb_result *pmb_results_load(const struct pmb_args *args, bool *failed,
				    struct pmb_error *error);
void pmb_results_unload(struct pmb_result *results, size_t count);

/* verdict.c: both name the first check that did not pass, and return the exit status. */

int pmb_verdict_status(const struct pmb_cases *cases);
int pmb_results_status(const struct pmb_result *results, size_t count);

/* configs.c */

struct pmb_config {
	const char *name, *file; /* "modes", "modes.ini" */
	const char *title;	 /* the comment on its first line */
	const char *text;
};

/* NULL past the last one. */
const struct pmb_config *pmb_config_at(size_t index);
/* By either name, or NULL. */
const struct pmb_config *pmb_config_find(const char *name);

/* app.c: a recipe by either name, or NULL */
const struct pmb_config *pmb_recipe_find(const char *name);

/* progress.c: a change to a namespace or a mount, as a run and as a dry run announce it */

void pmb_tell_change(const char *action);
void pmb_tell_rehearsed(const char *action);

/* namespace_list.c */

struct pmb_host;

/* Shows one namespace, or all if @name is NULL. Returns the exit status. */
int pmb_namespaces_show(const struct pmb_args *args, const struct pmb_host *host, const char *name);

/* record_summary.c */

struct pmb_recording;

/* It sorts the recording's sizes and files. */
void pmb_record_print_summary(struct pmb_recording *recording, const char *output);
void pmb_record_print_blind_spots(const struct pmb_recording *recording);

/* The commands, each in the file of its name. They return the exit status. */

int pmb_namespace_command(const struct pmb_args *args);
int pmb_probe_command(const struct pmb_args *args);
int pmb_record_command(const struct pmb_args *args);
int pmb_run_command(const struct pmb_args *args);
int pmb_tear_command(const struct pmb_args *args);
int pmb_report_command(const struct pmb_args *args);
int pmb_compare_command(const struct pmb_args *args);
int pmb_verify_command(const struct pmb_args *args);
int pmb_help_command(const struct pmb_args *args);

/* help.c */

extern const char pmb_exit_statuses[], pmb_sweep_help[];
void pmb_help_print_command(const struct pmb_command *command);

/* manual.c */

void pmb_manual_print_roff(void);
void pmb_manual_print_markdown(void);
void pmb_manual_print_bash(void);

#endif
