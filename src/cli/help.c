#include "cli.h"

#include "pmbench/engine.h"
#include "pmbench/job.h"

#include <string.h>

const char pmb_exit_statuses[] = "0 done; 1 the run failed; 2 refused, with nothing changed; 3 a "
				 "check did not pass, or compare found a regression or an outlier; "
				 "128+N stopped by signal N, with the results so far written.";
const char pmb_sweep_help[] =
	"Runs one point for each value of any option. Several sweeps multiply. A global sweep "
	"steps all the sections that run together. A value with a comma goes in double quotes, and "
	"a plain --KEY= flag replaces the sweep.";

static void print_item(const char *name, const char *text)
{
	char lead[64];

	snprintf(lead, sizeof(lead), "  %-24s ", name);
	pmb_print_wrapped(stdout, lead, text);
}

static void print_flag(const struct pmb_flag *flag)
{
	char name[48];

	snprintf(name, sizeof(name), "--%s%s%s", flag->name, flag->value ? "=" : "",
		 flag->value ? flag->value : "");
	print_item(name, flag->help);
}

void pmb_help_print_command(const struct pmb_command *command)
{
	printf("usage: pmbench %s %s\n\n%s\n", command->name, command->operands, command->summary);
	pmb_print_wrapped(stdout, "", command->details);
	if (command->flags)
		printf("\n");
	for (int id = 0; id < PMB_FLAGS; id++)
		if (command->flags >> id & 1)
			print_flag(&pmb_flags[id]);
	if (command->takes_job_options)
		print_item("--KEY=VALUE", command->flags & PMB_FLAG(SECTION)
						  ? "Sets a job option: see 'pmbench help options'."
						  : "Sets a check: see 'pmbench help min.METRIC'.");
}

static void print_overview(void)
{
	const struct pmb_command *command;

	printf("pmbench measures the ways of doing I/O on persistent memory.\n\n"
	       "usage: pmbench COMMAND [ARGUMENT...]\n\n");
	for (size_t i = 0; (command = pmb_command_at(i)); i++)
		print_item(command->name, command->summary);
	printf("\nStart with 'pmbench run'. See also 'pmbench help configs', 'pmbench help "
	       "options'\nand 'pmbench --version'.\n\n");
	pmb_print_wrapped(stdout, "Exit status: ", pmb_exit_statuses);
}

static void print_engines(void)
{
	const struct pmb_engine *engine;

	for (size_t i = 0; (engine = pmb_engine_at(i)); i++) {
		char text[256] = "";

		pmb_append(text, sizeof(text), "%s", engine->summary);
		for (size_t a = 0; a < PMB_COUNT(engine->aliases) && engine->aliases[a]; a++)
			pmb_append(text, sizeof(text), "%s %s", a ? "," : "; also called",
				   engine->aliases[a]);
		if (engine->missing_library)
			pmb_append(text, sizeof(text), "; not in this build, which lacks %s",
				   engine->missing_library);
		print_item(engine->name, text);
	}
}

static void print_configs(void)
{
	const struct pmb_config *config;

	for (size_t i = 0; (config = pmb_config_at(i)); i++)
		print_item(config->name, config->title);
	printf("\n'pmbench run NAME' runs one. 'pmbench help NAME.ini' prints it, with its "
	       "usage.\n");
}

static void print_modes(void)
{
	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++)
		print_item(pmb_io_mode_names[mode], pmb_io_modes[mode].summary);
}

static void print_options(void)
{
	const struct pmb_option_info *option;
	const char *topic = "";

	for (size_t i = 0; (option = pmb_option_at(i)); i++) {
		if (strcmp(topic, option->topic) != 0)
			printf("%s%s\n", i ? "\n" : "", option->topic);
		topic = option->topic;
		print_item(option->name, option->help);
	}
	printf("\nAny of them can be swept: sweep.KEY=a,b,c. 'pmbench help OPTION' shows its "
	       "values.\n");
}

/* In Markdown, for docs/from-fio.md. */
static void print_refusals(void)
{
	const struct pmb_refusal *refusal;

	puts("| fio's options | Why they are refused | Instead |\n|---|---|---|");
	for (size_t i = 0; (refusal = pmb_refusal_at(i)); i++)
		printf("| `%s` | %s | %s |\n", refusal->names, refusal->reason, refusal->remedy);
}

static void print_option(const struct pmb_option_info *option)
{
	printf("%s=%s\n", option->name, option->syntax);
	pmb_print_wrapped(stdout, "  ", option->help);
	if (option->default_text)
		printf("  Default: %s\n", option->default_text);
	if (option->alias)
		printf("  Also called: %s\n", option->alias);
	if (!strcmp(option->name, "ioengine")) {
		printf("\n");
		print_engines();
	} else if (!strcmp(option->name, "mode")) {
		printf("\n");
		print_modes();
	}
}

static int explain(const char *topic, struct pmb_error *error)
{
	const struct pmb_command *command;
	const struct pmb_option_info *option;

	for (size_t i = 0; (command = pmb_command_at(i)); i++) {
		if (!strcmp(topic, command->name)) {
			pmb_help_print_command(command);
			return 0;
		}
	}
	option = pmb_option_find(topic, error);
	for (int id = 0; !option && id < PMB_FLAGS; id++) {
		if (!strcmp(topic, pmb_flags[id].name)) {
			print_flag(&pmb_flags[id]);
			return 0;
		}
	}
	if (option)
		print_option(option);
	else if (!strcmp(topic, "man"))
		pmb_manual_print_roff();
	else if (!strcmp(topic, "markdown"))
		pmb_manual_print_markdown();
	else if (!strcmp(topic, "bash"))
		pmb_manual_print_bash();
	else if (!strcmp(topic, "options"))
		print_options();
	else if (!strcmp(topic, "engines") || pmb_engine_find(topic))
		print_engines();
	else if (!strcmp(topic, "refused"))
		print_refusals();
	else if (!strcmp(topic, "configs"))
		print_configs();
	else if (!strcmp(topic, "modes"))
		print_modes();
	else if (pmb_config_find(topic))
		fputs(pmb_config_find(topic)->text, stdout);
	else if (pmb_recipe_find(topic))
		fputs(pmb_recipe_find(topic)->text, stdout);
	else if (!strncmp(topic, "sweep", strlen("sweep")))
		pmb_print_wrapped(stdout, "sweep.KEY=a,b,c  ", pmb_sweep_help);
	else
		return -1;
	return 0;
}

int pmb_help_command(const struct pmb_args *args)
{
	struct pmb_error error;

	if (!args->operands.count)
		print_overview();
	for (size_t i = 0; i < args->operands.count; i++)
		if (explain(args->operands.items[i], &error))
			return pmb_complain(&error, PMB_EXIT_REFUSED);
	return PMB_EXIT_DONE;
}
