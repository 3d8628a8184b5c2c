/* pmbench record */
#include "cli.h"

#include "pmbench/record.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define USAGE                                                                                      \
	"write 'pmbench record --output=app.fio -- COMMAND', or give --pid=N in the place of the " \
	"command"
#define FIRST_WORDS "; An application's I/O, from 'pmbench record'."
/* So that the names of the traces can stand in a job file as they are. */
#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.+"

static const struct pmb_file_rules job_rules = { "recording", FIRST_WORDS, .named = true,
						 .denied = PMB_RECORDING_DENIED };

static int choose_subject(struct pmb_recording *recording, const struct pmb_args *args,
			  struct pmb_error *error)
{
	const char *pid = pmb_args_value(args, PMB_FLAG_PID);
	const char **words =
		pmb_arena_array(&recording->arena, args->operands.count + 1, sizeof(*words));
	char *end;
	long number;

	if (!pid == !args->operands.count)
		return pmb_fail(error, USAGE,
				pid ? "both a command and --pid are given"
				    : "there is nothing to record");
	if (!words)
		return pmb_fail_memory(error);
	if (!pid) {
		recording->command =
			memcpy(words, args->operands.items, args->operands.count * sizeof(*words));
		return 0;
	}
	number = strtol(pid, &end, 10);
	if (*end || number <= 0 || number > INT_MAX || (kill((pid_t)number, 0) && errno == ESRCH))
		return pmb_fail(error,
				"give the number that ps shows for the application's first process",
				"there is no process %s", pid);
	recording->pid = (pid_t)number;
	return 0;
}

/* The name without ".fio". Other bytes are escaped, not replaced, so that names stay apart. */
static const char *stem_of(const char *output, struct pmb_arena *arena)
{
	const char *stem =
		pmb_arena_printf(arena, "%.*s", (int)(basename(output) - output), output);

	for (const char *at = basename(output); *at && strcmp(at, ".fio") != 0; at++)
		stem = pmb_arena_printf(arena, strchr(PLAIN, *at) ? "%s%c" : "%s%%%02x", stem,
					(unsigned char)*at);
	return stem;
}

static const char *trace_path(struct pmb_recording *recording, size_t number)
{
	return pmb_arena_printf(&recording->arena, "%s.%zu.iolog", recording->stem, number);
}

/* An earlier recording may have had more threads. */
static void remove_later_traces(struct pmb_recording *recording)
{
	struct pmb_error unused;

	for (size_t number = recording->trace_count + 1;; number++) {
		const char *path = trace_path(recording, number);
		const char *extra = pmb_arena_printf(&recording->arena, "%s" PMB_IOLOG_EXTRA, path);
		const uint64_t identities[] = { pmb_identity_of(path), pmb_identity_of(extra) };

		if (!identities[0] || pmb_iolog_check_replaceable(path, &unused))
			return;
		pmb_identity_remove(path, identities[0], &unused);
		pmb_identity_remove(extra, identities[1], &unused);
	}
}

/* Traces without their job file can be those of one that was renamed, which still needs them. */
static int check_traces(struct pmb_recording *recording, const char *output,
			struct pmb_error *error)
{
	const char *first = trace_path(recording, 1);

	if (pmb_iolog_check_replaceable(first, error))
		return -1;
	if (!access(output, F_OK) || access(first, F_OK))
		return 0;
	return pmb_fail(
		error, "choose another name, or delete that trace if no job file needs it",
		"the recording would replace %s, which may belong to a job file other than %s",
		first, output);
}

static int prepare(struct pmb_recording *recording, const struct pmb_args *args,
		   struct pmb_error *error)
{
	const char *output = pmb_args_value(args, PMB_FLAG_JOB_FILE),
		   *runtime = pmb_args_value(args, PMB_FLAG_RUNTIME);
	const char *directory = pmb_args_value(args, PMB_FLAG_DIRECTORY);
	char real[PATH_MAX];
	struct stat status;

	if (choose_subject(recording, args, error))
		return -1;
	if (!output || pmb_is_stream(output))
		return pmb_fail(error, USAGE, "--output must name the job file to write");
	if (runtime && pmb_time_parse(runtime, &recording->runtime_ns, error))
		return pmb_fail_in(error, "--runtime=%s", runtime);
	directory = directory ? directory : ".";
	if (!realpath(directory, real) || stat(real, &status))
		return pmb_fail_errno(error, errno, "cannot use the directory %s", directory);
	if (!S_ISDIR(status.st_mode))
		return pmb_fail(error, "name the directory that it is in", "%s is no directory",
				directory);
	recording->directory = pmb_arena_copy(&recording->arena, real);
	recording->stem = stem_of(pmb_link_follow(output, &recording->arena), &recording->arena);
	if (pmb_draft_check(output, &job_rules, error))
		return -1;
	return check_traces(recording, output, error);
}

/* A replay goes by the gaps in the traces. An option for them would keep fio from the job. */
static void write_gaps(struct pmb_recording *recording, FILE *out)
{
	for (int gap = 0; gap < PMB_TRACE_GAP_COUNT; gap++)
		if (recording->gaps & 1U << gap)
			fprintf(out, "; Gap (%s): %s.\n", pmb_trace_gap_names[gap],
				pmb_trace_gap_texts[gap].cause);
	if (recording->gaps)
		fprintf(out, "description=recording-gap: %s\n",
			pmb_trace_gaps_list(recording->gaps, &recording->arena));
}

static void write_job(struct pmb_recording *recording, FILE *out)
{
	const uint64_t *ops = recording->tally.ops;
	const char *name = basename(recording->stem);

	fputs(FIRST_WORDS
	      " Each trace is one thread.\n"
	      "; The replay makes its own files in 'directory', and deletes them afterwards.\n",
	      out);
	fprintf(out, "[%s]\nread_iolog=",
		*name && strncasecmp(name, "global", 6) != 0 ? name : "replay");
	for (size_t i = 0; i < recording->trace_count; i++)
		fprintf(out, "%s%s", i ? ":" : "", basename(trace_path(recording, i + 1)));
	fprintf(out, "\nnumjobs=%zu\ngroup_reporting\nioengine=psync\n", recording->trace_count);
	if (!recording->direct || recording->direct == ops[PMB_READ] + ops[PMB_WRITE])
		fprintf(out, "direct=%d\n", !!recording->direct);
	for (int sync = PMB_OPEN_SYNC; sync <= PMB_OPEN_DSYNC; sync++)
		if (ops[PMB_WRITE] && recording->synced[sync] == ops[PMB_WRITE])
			fprintf(out, "sync=%s\n", sync == PMB_OPEN_SYNC ? "sync" : "dsync");
	fputs("; It runs flat out. With 0, it keeps the recorded pace, which tracing has slowed.\n"
	      "replay_no_stall=1\n",
	      out);
	write_gaps(recording, out);
}

/* Nothing replaces an earlier recording's file until all the new ones are whole. */
static int save(struct pmb_recording *recording, const char *output, struct pmb_error *error)
{
	struct pmb_draft job;
	int status;

	if (pmb_draft_open(&job, output, &job_rules, error))
		return -1;
	write_job(recording, job.file);
	status = recording->arena.failed ? pmb_fail_memory(error) : pmb_draft_sync(&job, error);
	for (size_t i = 0; !status && i < recording->trace_count; i++)
		status = pmb_iolog_keep(recording->traces[i], error);
	if (!status)
		status = pmb_draft_keep(&job, error);
	if (!status)
		remove_later_traces(recording);
	pmb_draft_drop(&job);
	return status;
}

static int fail_with_command(const struct pmb_recording *recording, const char *remedy,
			     struct pmb_error *error)
{
	if (WIFEXITED(recording->status))
		return pmb_fail(error, remedy, "the command ended with status %d",
				WEXITSTATUS(recording->status));
	return pmb_fail(error, remedy, "the command ended with signal %d",
			WTERMSIG(recording->status));
}

static int conclude(struct pmb_recording *recording, const char *output, struct pmb_error *error)
{
	const bool command_failed = recording->gaps & 1U << PMB_LACKS_SUCCESS;

	if (!recording->tally.ops[PMB_READ] && !recording->tally.ops[PMB_WRITE]) {
		const char *remedy = "name the directory of its files with --directory, and record "
				     "while it is at work";

		if (recording->gaps)
			remedy = pmb_trace_gaps_explain(recording->gaps, &recording->arena).remedy;
		pmb_record_print_blind_spots(recording);
		return pmb_fail(error, remedy,
				"the application made no read or write call on a file under %s",
				recording->directory);
	}
	if (command_failed && !access(output, F_OK))
		return fail_with_command(recording,
					 "the earlier recording of this name is kept; to record a "
					 "command that fails, choose a new name",
					 error);
	if (save(recording, output, error))
		return -1;
	pmb_record_print_summary(recording, output);
	if (command_failed)
		return fail_with_command(recording, "the recording has what it did until then",
					 error);
	return 0;
}

int pmb_record_command(const struct pmb_args *args)
{
	struct pmb_recording recording = { 0 };
	struct pmb_error error;
	int status = prepare(&recording, args, &error);

	if (!status) {
		recording.signal = pmb_catch_signals();
		if (recording.pid && !recording.runtime_ns)
			fputs("pmbench: recording until Ctrl-C, or until the application ends\n",
			      stderr);
		status = pmb_record(&recording, &error);
	}
	if (!status)
		status = conclude(&recording, pmb_args_value(args, PMB_FLAG_JOB_FILE), &error);
	if (status) {
		pmb_flush_output();
		status = pmb_complain(&error, recording.began ? PMB_EXIT_FAILED : PMB_EXIT_REFUSED);
	}
	pmb_recording_free(&recording);
	return pmb_signal_status(status);
}
