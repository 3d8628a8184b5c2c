/* Sorts a command line. getopt_long will not do: any job option, in any case, is a flag too. */
#include "cli.h"

#include "pmbench/job.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

_Static_assert(PMB_FLAGS < 64, "a command has one bit for each flag");

const struct pmb_flag pmb_flags[] = {
	[PMB_FLAG_OUTPUT] = { "output", "FILE",
			      "Saves to FILE, in the format of its extension. Give it several "
			      "times for several formats." },
	[PMB_FLAG_OUTPUT_FORMAT] = { "output-format", "FORMAT",
				     "Chooses normal (a table), json, json+, csv, markdown, "
				     "html, junit, prometheus or terse. For run and report, a list "
				     "with commas writes each in turn." },
	[PMB_FLAG_VERBOSE] = { "verbose", NULL,
			       "Adds every warning, each row's method and target, and where the "
			       "time goes to the table. The other formats always have them." },
	[PMB_FLAG_BUDGET] = { "budget", "TIME",
			      "Limits how long repeat=auto may go on. It is 30m by default, and "
			      "the first round always runs to its end." },
	[PMB_FLAG_APP] = { "app", "postgresql|sqlite|etcd|redis",
			   "Makes that application the job, with a shipped recipe." },
	[PMB_FLAG_PREPARE] = { "prepare", "COMMAND",
			       "Has this shell command fill the command's fresh directory first. "
			       "It is not timed." },
	[PMB_FLAG_FIGURE] = { "figure", "REGEX",
			      "Takes the command's figure from the first group of the last match "
			      "in its output. Without it, the figure is the time taken." },
	[PMB_FLAG_BETTER] = { "better", "higher|lower",
			      "Says which figure is better. It is higher by default." },
	[PMB_FLAG_USER] = { "user", "NAME",
			    "Runs the commands as this user. Under sudo, the default is the user "
			    "who called it." },
	[PMB_FLAG_CHECK] = { "check", "COMMAND",
			     "Tests torn writes with this shell command, which exits 0 if the "
			     "application recovers with sound data from the directory that it is "
			     "run in." },
	[PMB_FLAG_NO_TEAR] = { "no-tear", NULL, "Leaves out the test of torn writes." },
	[PMB_FLAG_KEEP] = { "keep", "DIR", "Saves each image that fails in this new directory." },
	[PMB_FLAG_WRITES] = { "writes", "N",
			      "Tries this many writes of each class. It is 5 by default." },
	[PMB_FLAG_SEED] = { "seed", "N",
			    "Chooses other writes and other tears. It is 1 by default." },
	[PMB_FLAG_PARALLEL] = { "parallel", "N",
				"Runs this many checks at once, each in its own directory. They "
				"must "
				"share no port and no file." },
	[PMB_FLAG_TIMEOUT] = { "timeout", "TIME",
			       "Takes a check that runs for longer for a failure. It is 60s by "
			       "default." },
	[PMB_FLAG_TEAR_BUDGET] = { "budget", "TIME",
				   "Limits the time for all the checks. It is 10m by default." },
	[PMB_FLAG_TEAR_RUNTIME] = { "runtime", "TIME",
				    "Limits the preparation and the workload, each by itself. It "
				    "is 30m by default." },
	[PMB_FLAG_TEAR_DIRECTORY] = { "directory", "DIR",
				      "Works in a fresh directory under DIR. By default that is "
				      "$TMPDIR, or else /var/tmp." },
	[PMB_FLAG_SECTION] = { "section", "NAME",
			       "Keeps only this section of the job files. Give it several times "
			       "for several." },
	[PMB_FLAG_THRESHOLD] = { "threshold", "PERCENT",
				 "Sets the least change that counts. It is 10% by default." },
	[PMB_FLAG_FAIL_ON] = { "fail-on", "ID[,ID...]|all",
			       "Exits 3 if the audit raises one of these warnings." },
	[PMB_FLAG_PERF] = { "perf", "FILE",
			    "Records a profile of the timed windows with Linux perf." },
	[PMB_FLAG_DRY_RUN] = { "dry-run", NULL,
			       "Checks everything and shows the plan, but changes nothing. For "
			       "run, --dry-run=json lists every step for a script." },
	[PMB_FLAG_RESUME] = { "resume", NULL,
			      "Takes up an interrupted run. Give the same jobs and --output: only "
			      "the steps that its journal lacks are run." },
	[PMB_FLAG_DESTROY_DATA] = { "destroy-data", NULL,
				    "Allows writing to a device, which destroys what is on it. No "
				    "job file can set this." },
	[PMB_FLAG_MODE] = { "mode", "MODE",
			    "Chooses raw, sector, fsdax or devdax. A new namespace is fsdax." },
	[PMB_FLAG_SIZE] = { "size", "SIZE",
			    "Sets a namespace's size, its metadata included. A new one takes all "
			    "the room." },
	[PMB_FLAG_ALIGN] = { "align", "SIZE",
			     "Sets the alignment of fsdax or devdax: 4k, 2M (the default) or 1G." },
	[PMB_FLAG_MAP] = { "map", "mem|dev",
			   "Keeps the page metadata of fsdax or devdax in RAM, or on the device "
			   "(the default)." },
	[PMB_FLAG_SECTOR_SIZE] = { "sector-size", "SIZE",
				   "Sets the sector size of sector mode: 512 or 4096 (the "
				   "default)." },
	[PMB_FLAG_REGION] = { "region", "REGION",
			      "Lists only this region, or creates the namespace in it." },
	[PMB_FLAG_SYSROOT] = { "sysroot", "PATH",
			       "Shows another machine: PATH is what capture-machine printed there, "
			       "or a directory with its /sys and /proc." },
	[PMB_FLAG_JOB_FILE] = { "output", "JOBFILE",
				"Names the job file that record writes. Its traces go beside it." },
	[PMB_FLAG_DIRECTORY] = { "directory", "DIR",
				 "Records the I/O on files under DIR. By default that is the "
				 "working directory." },
	[PMB_FLAG_PID] = { "pid", "N",
			   "Attaches to this process and its children, which go on running "
			   "afterwards." },
	[PMB_FLAG_RUNTIME] = { "runtime", "TIME",
			       "Ends the recording after this long. A command is then sent "
			       "SIGTERM." },
	[PMB_FLAG_READONLY] = { "readonly", NULL,
				"Refuses any job that would write, create or delete a file or a "
				"device." },
	[PMB_FLAG_PARSE_ONLY] = { "parse-only", NULL,
				  "Checks the options and stops. Unlike --dry-run, it does not "
				  "look at the targets." },
	[PMB_FLAG_MINIMAL] = { "minimal", NULL, "Means --output-format=terse." },
	[PMB_FLAG_APPEND_TERSE] = { "append-terse", NULL, "Adds the terse format to the others." },
	[PMB_FLAG_TERSE_VERSION] = { "terse-version", "3",
				     "Chooses the version of the terse format. There is only 3." },
	[PMB_FLAG_STATUS_INTERVAL] = { "status-interval", "TIME",
				       "Prints a line of progress to standard error this often. "
				       "The report comes once, at the end." },
	[PMB_FLAG_ETA] = { "eta", "never|auto|always",
			   "Chooses whether progress is shown. With auto, it is shown on a "
			   "terminal." },
	[PMB_FLAG_ETA_NEWLINE] = { "eta-newline", "TIME",
				   "Keeps a line of progress this often, where progress is "
				   "shown." },
	[PMB_FLAG_ETA_INTERVAL] = { "eta-interval", "TIME",
				    "Is accepted from fio, with no effect." },
	[PMB_FLAG_ALLOC_SIZE] = { "alloc-size", "SIZE", "Is accepted from fio, with no effect." },
	[PMB_FLAG_MAX_JOBS] = { "max-jobs", "N", "Is accepted from fio, with no effect." },
};

const char *pmb_args_value(const struct pmb_args *args, enum pmb_flag_id id)
{
	const struct pmb_words *values = &args->flags[id];

	return values->count ? values->items[values->count - 1] : NULL;
}

static int add(struct pmb_args *args, struct pmb_words *words, const char *word,
	       struct pmb_error *error)
{
	PMB_PUSH(&args->arena, words->items, words->count, word);
	return args->arena.failed ? pmb_fail_memory(error) : 0;
}

/* The command's flag that is at most @edits away from @name, or PMB_FLAGS. */
static int find_flag(const struct pmb_command *command, const char *name, unsigned edits)
{
	int id = 0;

	while (id < PMB_FLAGS &&
	       !(command->flags >> id & 1 && pmb_typo_distance(name, pmb_flags[id].name) <= edits))
		id++;
	return id;
}

/* As in fio, one dash will do. */
static bool is_flag(const char *word)
{
	return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static int take_own_flag(struct pmb_args *args, int id, const char *value, char ***argv,
			 struct pmb_error *error)
{
	const struct pmb_flag *flag = &pmb_flags[id];

	if (!flag->value && value && !(id == PMB_FLAG_DRY_RUN && !strcmp(value, "json")))
		return pmb_fail(error, "give it alone, or leave it out", "--%s takes no value",
				flag->name);
	if (flag->value && !value && (*argv)[1] && !is_flag((*argv)[1]))
		value = *++*argv;
	if (flag->value && (!value || !*value)) {
		pmb_error_set(error, 0, NULL, "--%s needs a value", flag->name);
		pmb_error_remedy(error, "write --%s=%s", flag->name, flag->value);
		return -1;
	}
	return add(args, &args->flags[id], value ? value : "", error);
}

/* "--bs 4k" is "--bs=4k", but a switch such as --time_based takes only a 0 or a 1. */
static bool takes_next_word(const char *name, const char *next)
{
	struct pmb_error unused;
	const struct pmb_option_info *option = pmb_option_find(name, &unused);

	if (!next || is_flag(next) || (option && option->form == PMB_FORM_PREFIX))
		return false;
	if (!option)
		return !strncasecmp(name, "sweep.", strlen("sweep."));
	return option->form != PMB_FORM_SWITCH || !strcmp(next, "0") || !strcmp(next, "1");
}

/* fio takes the start of an option's name, if no other starts alike. NULL if that is not so. */
static const char *complete(const char *name)
{
	const struct pmb_option_info *option;
	const char *found = NULL;
	struct pmb_error unused;
	size_t count = 0;

	for (size_t i = 0; (option = pmb_option_at(i)); i++) {
		if (!strncmp(option->name, name, strlen(name))) {
			found = option->name;
			count++;
		}
	}
	return count == 1 && !pmb_option_find(name, &unused) ? found : NULL;
}

static int take_flag(struct pmb_args *args, const struct pmb_command *command, char ***argv,
		     struct pmb_error *error)
{
	const char *flag = **argv + 1 + ((**argv)[1] == '-'), *equals = strchr(flag, '=');
	char name[128], dashed[sizeof(name)];
	int id;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(flag, "="), flag);
	for (size_t i = 0; i <= strlen(name); i++) {
		dashed[i] = name[i] == '_' ? '-' : name[i];
		name[i] = name[i] == '-' ? '_' : name[i];
	}
	id = find_flag(command, dashed, 0);
	if (id < PMB_FLAGS)
		return take_own_flag(args, id, equals ? equals + 1 : NULL, argv, error);

	if (args->as_fio && complete(name)) {
		flag = pmb_arena_printf(&args->arena, "%s%s", complete(name), equals ? equals : "");
		PMB_SET_TEXT(name, complete(name));
	}
	id = find_flag(command, dashed, 1 + (strlen(dashed) > 4));
	if (command->takes_job_options && (id == PMB_FLAGS || pmb_option_find(name, error))) {
		if (!equals && takes_next_word(name, (*argv)[1]))
			flag = pmb_arena_printf(&args->arena, "%s=%s", flag, *++*argv);
		return add(args, &args->job_flags, flag, error);
	}
	pmb_error_set(error, 0, NULL, "'pmbench %s' has no flag --%s", command->name, dashed);
	if (id < PMB_FLAGS)
		pmb_error_remedy(error, "did you mean --%s?", pmb_flags[id].name);
	else
		pmb_error_remedy(error, "see 'pmbench help %s'", command->name);
	return -1;
}

void pmb_append_quoted(char *line, size_t size, const char *word)
{
	bool plain = *word;

	for (const char *at = word; *at; at++)
		plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
	pmb_append(line, size, " %s", plain ? word : "");
	if (!plain)
		pmb_append_in_quotes(line, size, word);
}

static const char *command_line(const struct pmb_command *command, char **argv,
				struct pmb_arena *arena)
{
	char line[2000] = "";

	for (; *argv; argv++)
		pmb_append_quoted(line, sizeof(line), *argv);
	return pmb_arena_printf(arena, "pmbench %s%s%s", command->name, line,
				strlen(line) == sizeof(line) - 1 ? " ..." : "");
}

int pmb_args_parse(struct pmb_args *args, const struct pmb_command *command, char **argv,
		   struct pmb_error *error)
{
	bool only_operands = false;
	struct pmb_error later;
	int status = 0;

	args->command_line = command_line(command, argv, &args->arena);
	/* It goes on after a mistake, since a refusal too has to know the outputs. */
	for (; *argv; argv++) {
		struct pmb_error *why = status ? &later : error;
		const char *word = *argv;

		if (only_operands && command->flags & PMB_FLAG(APP) && !args->as_fio)
			status |= add(args, &args->command, word, why);
		else if (only_operands || word[0] != '-' || !word[1])
			status |= add(args, &args->operands, word, why);
		else if (!strcmp(word, "--"))
			only_operands = true;
		else if (PMB_AMONG(word, "--help", "-help", "-h"))
			args->help = true;
		else if (!strcmp(command->name, "help"))
			status |= add(args, &args->operands, word + strspn(word, "-"), why);
		else if (!is_flag(word) || !word[2])
			status |= pmb_fail(why, "flags start with two dashes, as in --bs=4k",
					   "'%s' is not a flag", word);
		else
			status |= take_flag(args, command, &argv, why);
	}
	return status;
}
