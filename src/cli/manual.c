/* The manual page, the reference page and bash completion, made from the program's own tables. */
#include "cli.h"

#include "pmbench/engine.h"
#include "pmbench/job.h"

#include <ctype.h>
#include <string.h>

struct markup {
	void (*heading)(const char *title);
	/* @value and @usual may be NULL. */
	void (*item)(const char *lead, const char *name, const char *value, const char *text,
		     const char *usual);
};

static void put_roff(const char *text)
{
	static const char *const escapes[UCHAR_MAX + 1] = {
		['\\'] = "\\e", ['-'] = "\\-", ['|'] = "|\\:", ['\''] = "\\(aq"
	};

	for (; *text; text++)
		if (escapes[(unsigned char)*text])
			fputs(escapes[(unsigned char)*text], stdout);
		else
			putchar(*text);
}

static void roff_heading(const char *title)
{
	printf(".SS %s\n", title);
}

static void roff_item(const char *lead, const char *name, const char *value, const char *text,
		      const char *usual)
{
	char term[256];

	snprintf(term, sizeof(term), "%s%s%s%s", lead, name, value ? "=" : "", value ? value : "");
	fputs(".TP\n\\fB", stdout);
	put_roff(term);
	fputs("\\fR\n\\&", stdout);
	put_roff(text);
	if (usual) {
		fputs(" Default: ", stdout);
		put_roff(usual);
	}
	putchar('\n');
}

static void markdown_heading(const char *title)
{
	printf("\n## %s\n\n", title);
}

static void markdown_item(const char *lead, const char *name, const char *value, const char *text,
			  const char *usual)
{
	printf("- `%s%s=%s`: %s", lead, name, value, text);
	printf(usual ? " Default: `%s`.\n" : "\n", usual);
}

static void print_options(const struct markup *markup)
{
	const struct pmb_option_info *option;
	const char *topic = "";

	for (size_t i = 0; (option = pmb_option_at(i)); i++) {
		char text[1024];

		if (strcmp(topic, option->topic) != 0)
			markup->heading(option->topic);
		topic = option->topic;
		snprintf(text, sizeof(text), option->alias ? "%s Also called %s." : "%s",
			 option->help, option->alias);
		markup->item("", option->name, option->syntax, text, option->default_text);
	}
}

void pmb_manual_print_markdown(void)
{
	puts("# Job options\n\n`pmbench help markdown` makes this page from the option table. Each "
	     "option is a flag too, and can\nbe [swept](stacks.md#sweeps).");
	print_options(&(struct markup){ markdown_heading, markdown_item });
}

void pmb_manual_print_roff(void)
{
	const struct pmb_command *command;
	const struct pmb_engine *engine;
	char term[128], text[1024];

	puts(".TH PMBENCH 1 \"\" \"pmbench " PMBENCH_VERSION
	     "\"\n.ad l\n.SH NAME\npmbench \\- benchmark for persistent\\-memory I/O modes\n"
	     ".SH SYNOPSIS\n\\fBpmbench\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n.SH COMMANDS");
	for (size_t i = 0; (command = pmb_command_at(i)); i++) {
		snprintf(term, sizeof(term), "%s %s", command->name, command->operands);
		snprintf(text, sizeof(text), "%s %s", command->summary, command->details);
		roff_item("", term, NULL, text, NULL);
	}
	puts(".SH FLAGS");
	for (int id = 0; id < PMB_FLAGS; id++) {
		snprintf(text, sizeof(text), "%s For:", pmb_flags[id].help);
		for (size_t i = 0; (command = pmb_command_at(i)); i++)
			if (command->flags >> id & 1)
				pmb_append(text, sizeof(text), " %s", command->name);
		roff_item("--", pmb_flags[id].name, pmb_flags[id].value, text, NULL);
	}
	puts(".SH ENGINES");
	for (size_t i = 0; (engine = pmb_engine_at(i)); i++)
		roff_item("", engine->name, NULL, engine->summary, NULL);
	puts(".SH JOB OPTIONS");
	roff_item("", "sweep.KEY", "a,b,c", pmb_sweep_help, NULL);
	print_options(&(struct markup){ roff_heading, roff_item });
	printf(".SH EXIT STATUS\n%s\n.SH EXAMPLES\n", pmb_exit_statuses);
	roff_item("", "pmbench run", NULL, "Measures this machine's disk and memory, without root.",
		  NULL);
	roff_item("", "pmbench run modes --namespace=namespace0.0 --destroy-data", NULL,
		  "Compares every mode on a namespace, which it erases.", NULL);
	roff_item("", "pmbench run job.fio --repeat=5 --output=result.json", NULL,
		  "Runs a fio job file, for report or compare.", NULL);
	roff_item("", "pmbench record --directory=/srv/db --output=db.fio --pid=1234 --runtime=30",
		  NULL, "Makes a job of what a running application does.", NULL);
	roff_item("", "pmbench run db.fio --sweep.mode=all --namespace=namespace0.0 --destroy-data",
		  NULL, "Runs that job on every mode, and recommends one. It erases the namespace.",
		  NULL);
	puts(".SH FILES");
	roff_item("", "PREFIX/share/pmbench/configs", NULL,
		  "Copies of the job files that run knows by name: " PMBENCH_CONFIG_NAMES ".",
		  NULL);
	roff_item("", "PREFIX/share/doc/pmbench", NULL,
		  "The README and the manual. PREFIX is /usr for the package.", NULL);
	puts(".SH SEE ALSO\n\\fBfio\\fR(1), \\fBndctl\\fR(1)");
}

static void print_keywords(const char *name, const char *words)
{
	printf("\t--%s) words='", name);
	for (; *words; words++)
		putchar(*words == '|' ? ' ' : *words);
	puts(" ' ;;");
}

static void print_values(void)
{
	const struct pmb_option_info *option;
	const struct pmb_engine *engine;
	const struct pmb_format *format;

	for (size_t i = 0; (option = pmb_option_at(i)); i++)
		if (option->words || option->form == PMB_FORM_SWITCH)
			print_keywords(option->name, option->words ? option->words : "0|1");
	print_keywords(pmb_flags[PMB_FLAG_MODE].name, PMB_WORDS(PMB_MODES));
	print_keywords(pmb_flags[PMB_FLAG_MAP].name, PMB_WORDS(PMB_MAPS));
	printf("\t--ioengine) words='");
	for (size_t i = 0; (engine = pmb_engine_at(i)); i++)
		printf("%s ", engine->name);
	printf("' ;;\n\t--output-format) words='");
	for (size_t i = 0; (format = pmb_format_at(i)); i++)
		printf("%s ", format->name);
	puts("' ;;");
}

/* Of "list|create [NAME]" or "[COMMAND|modes]", the words in lower case. */
static void print_literal_operands(const char *operands)
{
	while (*operands) {
		size_t bytes = strcspn(operands, " |[]");

		if (islower((unsigned char)*operands))
			printf(" %.*s", (int)bytes, operands);
		operands += bytes + strspn(operands + bytes, " |[]");
	}
}

static void print_flags(const struct pmb_command *command)
{
	const struct pmb_option_info *option;

	printf("\t%s) words='--help", command->name);
	for (int id = 0; id < PMB_FLAGS; id++)
		if (command->flags >> id & 1)
			printf(" --%s%s", pmb_flags[id].name, pmb_flags[id].value ? "=" : "");
	for (size_t i = 0; (option = pmb_option_at(i)); i++) {
		if (command->takes_job_options)
			printf(" --%s= --sweep.%s=", option->name, option->name);
		else if (command->run == pmb_help_command)
			printf(" %s", option->name);
	}
	if (command->run == pmb_run_command)
		printf(" %s", PMBENCH_CONFIG_NAMES);
	print_literal_operands(command->operands);
	puts("' ;;");
}

void pmb_manual_print_bash(void)
{
	const struct pmb_command *command;

	/* bash splits --key=value into three words. */
	puts("# bash completion for pmbench\n_pmbench() {\n\tlocal word=$2 key=${COMP_WORDS[1]} "
	     "words=\n"
	     "\tif [ \"$COMP_CWORD\" = 1 ]; then key=''\n\telif [ \"${COMP_WORDS[COMP_CWORD]}\" = "
	     "= ]; then key=$3 word=\n"
	     "\telif [ \"$3\" = = ]; then key=${COMP_WORDS[COMP_CWORD-2]}\n\tfi\n\tcase $key in");
	printf("\t'') words='--version");
	for (size_t i = 0; (command = pmb_command_at(i)); i++)
		printf(" %s", command->name);
	puts("' ;;");
	for (size_t i = 0; (command = pmb_command_at(i)); i++)
		print_flags(command);
	print_values();
	puts("\tesac\n\t[[ $word || $key != @(run|verify|report|compare|probe) ]] || return 0\n"
	     "\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
	     "\t[[ $key != run || $word == -* || ! ${COMPREPLY[0]-} ]] ||\n"
	     "\t\tmapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n"
	     "\t[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null\n}\ncomplete -o "
	     "default -F _pmbench pmbench");
}
