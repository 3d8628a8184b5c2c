/* Environment variables and fio's keywords in values. */
#include "text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *variable(const struct pmb_job_machine *machine, const char *name)
{
	size_t bytes = strlen(name);

	for (const char *const *at = machine->variables; at && *at; at++)
		if (!strncmp(*at, name, bytes) && (*at)[bytes] == '=')
			return *at + bytes + 1;
	return machine->variables ? NULL : getenv(name);
}

static int put_variable(FILE *out, const struct pmb_job_machine *machine, const char **text,
			struct pmb_error *error)
{
	const char *start = *text + strlen("${"), *end = strchr(start, '}'), *value;
	char name[256];

	if (!end || end == start || (size_t)(end - start) >= sizeof(name))
		return pmb_fail(error, "write a variable as ${NAME}",
				"'${' is not followed by a name and '}'");
	snprintf(name, sizeof(name), "%.*s", (int)(end - start), start);
	if (strchr(name, ':'))
		return pmb_fail(error, "write ${NAME}, and set the variable before the run",
				"${%s} is shell syntax, which job files do not have", name);
	value = variable(machine, name);
	if (!value) {
		pmb_error_set(error, 0, "", "the environment variable %s is not set", name);
		pmb_error_remedy(error, "set it (export %s=...), or give the option as a flag",
				 name);
		return -1;
	}
	fputs(value, out);
	*text = end + 1;
	return 0;
}

static bool put_keyword(FILE *out, const char **text, const char *keyword, uint64_t value)
{
	if (strncasecmp(*text, keyword, strlen(keyword)) != 0)
		return false;
	fprintf(out, "%" PRIu64, value);
	*text += strlen(keyword);
	return true;
}

#define PAST_CACHES "$past_caches("

/* The size stays as it is written where it is enough, so that such results still match. */
static int put_past_caches(FILE *out, const struct pmb_job_machine *machine, const char **text,
			   struct pmb_error *error)
{
	const char *start = *text + strlen(PAST_CACHES), *end = strchr(start, ')');
	const struct pmb_text least = pmb_format_text("%.*s", end ? (int)(end - start) : 0, start);
	uint64_t bytes;

	if (!end || pmb_size_parse(least.text, &bytes, error))
		return pmb_fail(error, "write the least size in it, as in $past_caches(1g)",
				"'" PAST_CACHES "' is not followed by a size and ')'");
	if (bytes >= machine->uncached_bytes)
		fputs(least.text, out);
	else
		fprintf(out, "%" PRIu64 "m", machine->uncached_bytes / PMB_MIB);
	*text = end + 1;
	return 0;
}

static int put_text(FILE *out, const struct pmb_job_machine *machine, const char *text,
		    struct pmb_error *error)
{
	while (*text) {
		if (!strncmp(text, "${", 2)) {
			if (put_variable(out, machine, &text, error))
				return -1;
			if (ftell(out) > (long)PMB_MAX_JOB_FILE_BYTES)
				return pmb_fail(error, "shorten the variables",
						"the value grows past %s",
						pmb_format_bytes(PMB_MAX_JOB_FILE_BYTES).text);
		} else if (!strncasecmp(text, PAST_CACHES, strlen(PAST_CACHES))) {
			if (put_past_caches(out, machine, &text, error))
				return -1;
		} else if (!put_keyword(out, &text, "$pagesize", machine->page_bytes) &&
			   !put_keyword(out, &text, "$mb_memory",
					machine->memory_bytes / PMB_MIB) &&
			   !put_keyword(out, &text, "$ncpus", machine->cpus)) {
			fputc(*text++, out);
		}
	}
	return ferror(out) || fflush(out) ? pmb_fail_memory(error) : 0;
}

char *pmb_text_substitute(struct pmb_arena *arena, const struct pmb_job_machine *machine,
			  const char *text, struct pmb_error *error)
{
	char *buffer = NULL, *copy = NULL;
	size_t bytes = 0;
	FILE *out;

	if (!strchr(text, '$'))
		return pmb_text_copy(arena, text, strlen(text), error);
	out = open_memstream(&buffer, &bytes);
	if (!out) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	if (!put_text(out, machine, text, error) && !pmb_text_check(buffer, error))
		copy = pmb_text_copy(arena, buffer, bytes, error);
	fclose(out);
	free(buffer);
	return copy;
}
