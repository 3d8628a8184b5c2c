#include "cli.h"

#include "pmbench/engine.h"
#include "pmbench/job.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define OUTPUT_FLAGS (PMB_FLAG(OUTPUT) | PMB_FLAG(OUTPUT_FORMAT))

static const struct pmb_command commands[] = {
	{ "run", "[JOBFILE...] [--KEY=VALUE...] [-- COMMAND...]", "Runs jobs, or an application.",
	  "Job files are in fio's dialect; a name such as modes means that shipped config. Any job "
	  "option is a flag too, and overrides the files. Flags alone make one job. A command "
	  "after --, or --app, is the job itself, in a fresh directory for each repeat. "
	  "--directory=DIR alone compares the engines that work there. With no job at all it runs "
	  "the quickstart, which needs no root and no persistent memory. The word run may be left "
	  "out before a job file or a flag, so a link named fio "
	  "can stand in for fio.",
	  OUTPUT_FLAGS | PMB_FLAG(SECTION) | PMB_FLAG(PERF) | PMB_FLAG(DRY_RUN) | PMB_FLAG(RESUME) |
		  PMB_FLAG(DESTROY_DATA) | PMB_FLAG(BUDGET) | PMB_FLAG(APP) | PMB_FLAG(PREPARE) |
		  PMB_FLAG(FIGURE) | PMB_FLAG(BETTER) | PMB_FLAG(USER) | PMB_FLAG(CHECK) |
		  PMB_FLAG(NO_TEAR) | PMB_FLAG(VERBOSE) | PMB_FIO_FLAGS,
	  true, pmb_run_command },
	{ "tear", "--app=NAME | [--prepare=CMD] --check=CMD -- COMMAND...",
	  "Finds out whether an application needs atomic sectors.",
	  "It runs the workload once in a fresh directory, under strace. For chosen writes, it "
	  "builds the directory as a power cut in that write would leave it, and runs the check "
	  "there. The file $PMBENCH_PRINTED has what the workload had printed by then. It needs "
	  "no root and no persistent memory. It exits 0 if it found no failure, 3 if it found "
	  "one, and 1 if the test is inconclusive.",
	  OUTPUT_FLAGS | PMB_FLAG(APP) | PMB_FLAG(PREPARE) | PMB_FLAG(CHECK) | PMB_FLAG(USER) |
		  PMB_FLAG(KEEP) | PMB_FLAG(WRITES) | PMB_FLAG(SEED) | PMB_FLAG(PARALLEL) |
		  PMB_FLAG(TIMEOUT) | PMB_FLAG(TEAR_BUDGET) | PMB_FLAG(TEAR_RUNTIME) |
		  PMB_FLAG(TEAR_DIRECTORY) | PMB_FLAG(ETA),
	  false, pmb_tear_command },
	{ "record", "--output=JOBFILE [--pid=N | -- COMMAND...]",
	  "Records an application's I/O, as a job that replays it.",
	  "It runs the command, or attaches to the process, under strace. The traces have offsets, "
	  "sizes and relative names, and never data. Tracing slows the application. Ctrl-C ends "
	  "the recording and saves it.",
	  PMB_FLAG(JOB_FILE) | PMB_FLAG(DIRECTORY) | PMB_FLAG(PID) | PMB_FLAG(RUNTIME), false,
	  pmb_record_command },
	{ "probe", "[PATH]", "Shows the machine, or what a target is and which engines run on it.",
	  "PATH is a namespace, or a file, a directory or a device, which it follows down to the "
	  "namespace. It also audits the set-up, and warns of what is wrong with it. It needs no "
	  "root, and writes nothing.",
	  OUTPUT_FLAGS | PMB_FLAG(SYSROOT) | PMB_FLAG(FAIL_ON), false, pmb_probe_command },
	{ "namespace", "list|create|reconfigure|destroy|restore [NAME]", "Manages namespaces.",
	  "'list' needs no root. The others need root and --destroy-data, check everything first, "
	  "and refuse a namespace that is in use. 'reconfigure' keeps the settings that no flag "
	  "replaces. 'restore' brings back the mode that an interrupted run found.",
	  OUTPUT_FLAGS | PMB_FLAG(DRY_RUN) | PMB_FLAG(DESTROY_DATA) | PMB_FLAG(MODE) |
		  PMB_FLAG(SIZE) | PMB_FLAG(ALIGN) | PMB_FLAG(MAP) | PMB_FLAG(SECTOR_SIZE) |
		  PMB_FLAG(REGION),
	  false, pmb_namespace_command },
	{ "report", "RESULT...", "Renders saved results.",
	  "It reads pmbench's JSON, the journal that a crash leaves, and fio's JSON. Several "
	  "results are overlaid. It holds each to its jobs' checks, and to those that the flags "
	  "--min.METRIC, --max.METRIC, --expect.FACT and --fail_on add or replace.",
	  OUTPUT_FLAGS | PMB_FLAG(VERBOSE), true, pmb_report_command },
	{ "compare", "OLD NEW | RESULT RESULT RESULT...",
	  "Says what changed between two results, or which of many is the odd one out.",
	  "It exits 3 if throughput or p99 got worse by more than the threshold: as a regression "
	  "if "
	  "that is beyond the noise, and otherwise as a change that could not be judged. To judge "
	  "the "
	  "noise, both runs need repeats; repeat=5 is enough. Three or more results are each "
	  "set against their median, and it exits 3 if one is an outlier. If they are all from one "
	  "host, it also looks for a step or a slow decline.",
	  OUTPUT_FLAGS | PMB_FLAG(THRESHOLD), false, pmb_compare_command },
	{ "verify", "JOBFILE [--KEY=VALUE...]", "Checks what an earlier run with verify= wrote.",
	  "Give it the files and flags that the run had. It writes nothing, lists each bad sector "
	  "as torn, misplaced, corrupt or never written, and exits 1 if there is one. If the run "
	  "had a verify_log, it also lists each acknowledged write that is missing as lost.",
	  OUTPUT_FLAGS | PMB_FLAG(SECTION) | PMB_FLAG(DESTROY_DATA), true, pmb_verify_command },
	{ "help", "[COMMAND|OPTION|configs|modes|options|engines|refused]",
	  "Explains a command or a job option.",
	  "'pmbench help configs' lists the shipped configs, and 'pmbench help NAME.ini' prints "
	  "one. The topics modes, options and engines list those, and refused lists the options of "
	  "fio's that pmbench lacks. The topics man, markdown and bash print the manual page, the "
	  "reference and completion.",
	  0, false, pmb_help_command },
};

static int output_errno;
static struct pmb_error last_complaint;

const struct pmb_command *pmb_command_at(size_t index)
{
	return index < PMB_COUNT(commands) ? &commands[index] : NULL;
}

int pmb_complain(const struct pmb_error *error, enum pmb_exit status)
{
	last_complaint = *error;
	fprintf(stderr, "pmbench: %s\n", error->message);
	if (*error->remedy)
		fprintf(stderr, "  remedy: %s\n", error->remedy);
	return status;
}

void pmb_flush_output(void)
{
	if (fflush(stdout) && !output_errno)
		output_errno = errno;
}

static int print_version(bool called_fio)
{
	const struct pmb_engine *engine;

	if (called_fio) {
		puts(PMB_FIO_VERSION PMBENCH_VERSION);
		return PMB_EXIT_DONE;
	}
	printf("pmbench %s\nengines:", PMBENCH_VERSION);
	for (size_t i = 0; (engine = pmb_engine_at(i)); i++)
		if (!engine->missing_library)
			printf(" %s", engine->name);
	printf("\nlibraries: %s\n", PMBENCH_LIBRARIES);
	return PMB_EXIT_DONE;
}

static int refuse_command(char **argv)
{
	const char *word = *argv;
	struct pmb_args args = { 0 };
	struct pmb_error error;

	pmb_args_parse(&args, &commands[0], argv + 1, &error);
	pmb_error_set(&error, 0, "see 'pmbench help'", "there is no command '%s'", word);
	if (pmb_config_find(word))
		pmb_error_remedy(&error, "did you mean 'pmbench run %s'?", word);
	for (size_t i = 0; i < PMB_COUNT(commands); i++)
		if (pmb_typo_distance(word, commands[i].name) <= 2)
			pmb_error_remedy(&error, "did you mean '%s'?", commands[i].name);
	pmb_output_withdraw_verdicts(&args, commands[0].name, &error);
	pmb_arena_free(&args.arena);
	return pmb_complain(&error, PMB_EXIT_REFUSED);
}

static int run_command(const struct pmb_command *command, char **argv, struct pmb_args args)
{
	struct pmb_error error;
	const bool refused = pmb_args_parse(&args, command, argv, &error);
	const bool judges = !args.help && !pmb_args_value(&args, PMB_FLAG_DRY_RUN) &&
			    !pmb_args_value(&args, PMB_FLAG_PARSE_ONLY);
	int status = PMB_EXIT_DONE;

	if (judges)
		pmb_output_withdraw_verdicts(&args, command->name, NULL);
	if (refused)
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else if (args.help)
		pmb_help_print_command(command);
	else
		status = command->run(&args);
	/* Under mpirun, only the first rank complains. */
	if (judges && status == PMB_EXIT_REFUSED && *last_complaint.message)
		pmb_output_withdraw_verdicts(&args, command->name, &last_complaint);
	pmb_arena_free(&args.arena);
	return status;
}

static int dispatch(char **argv, bool called_fio)
{
	if (!*argv || !strcmp(*argv, "--help") || !strcmp(*argv, "-h"))
		return pmb_help_command(&(struct pmb_args){ 0 });
	if (PMB_AMONG(*argv, "--version", "-version", "-V", "-v"))
		return print_version(called_fio);
	for (size_t i = 0; !called_fio && i < PMB_COUNT(commands); i++)
		if (!strcmp(*argv, commands[i].name))
			return run_command(&commands[i], argv + 1, (struct pmb_args){ 0 });
	if (called_fio || **argv == '-' || strpbrk(*argv, "./") || !access(*argv, F_OK))
		return run_command(&commands[0], argv,
				   (struct pmb_args){ .as_fio = true, .called_fio = called_fio });
	return refuse_command(argv);
}

int main(int argc, char **argv)
{
	struct pmb_error error;
	struct rlimit files;
	int status;

	pmb_restore_signals();
	if (pmb_terminal_guard(&error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	/* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	status = dispatch(argv + (argc > 0), argc && !strcmp(basename(*argv), "fio"));
	pmb_flush_output();
	if (ferror(stdout)) {
		pmb_error_set(&error, output_errno, "check where it leads",
			      "cannot write to standard output");
		return pmb_complain(&error, status ? status : PMB_EXIT_FAILED);
	}
	return status;
}
