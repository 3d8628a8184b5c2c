/* Parsers of options with a syntax of their own. */
#include "option.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

int pmb_value_rwmixwrite(struct pmb_parse *parse, char *text, void *field)
{
	if (pmb_value_share(parse, text, field))
		return -1;
	*(uint64_t *)field = 100 - *(uint64_t *)field;
	return 0;
}

int pmb_value_sync(struct pmb_parse *parse, char *text, void *field)
{
	int on = pmb_read_switch(text);

	if (on < 0)
		return pmb_value_keyword(parse, text, field);
	*(unsigned *)field = on ? PMB_OPEN_SYNC : PMB_OPEN_PLAIN;
	return 0;
}

int pmb_value_service(struct pmb_parse *parse, char *text, void *field)
{
	const char *word = pmb_text_trim(strsep(&text, ":"));

	if (pmb_read_keyword(parse, parse->option->info.words, word, field))
		return -1;
	parse->job->file_service_ops = 1;
	return text ? pmb_value_count(parse, text, &parse->job->file_service_ops) : 0;
}

/* Cuts off the text before the next colon, in which "\:" becomes a colon. */
static char *next_path(char **text)
{
	char *path = *text, *out = path, *at = path;

	for (; *at && *at != ':'; at++) {
		if (at[0] == '\\' && at[1] == ':')
			at++;
		*out++ = *at;
	}
	*text = *at ? at + 1 : NULL;
	*out = '\0';
	return path;
}

static int add_path(struct pmb_parse *parse, struct pmb_names *names, const char *path)
{
	if (!*path)
		return pmb_fail(parse->error,
				"remove the extra colon, or write \\: for one in a name",
				"a name in the list is empty");
	if (!strcmp(path, "...") || !strcmp(path, "\u2026"))
		return pmb_fail(parse->error,
				"write every name out, or use nrfiles=N without filename",
				"'...' stands for names that were left out");
	if (strlen(path) >= PATH_MAX)
		return pmb_fail(parse->error, "shorten it", "a name is over %d bytes long",
				PATH_MAX - 1);
	if (names->count == PMB_MAX_FILES)
		return pmb_fail(parse->error, "list fewer", "there are more than %d names",
				PMB_MAX_FILES);
	if (!PMB_PUSH(parse->arena, names->items, names->count, path))
		return pmb_fail_memory(parse->error);
	return 0;
}

int pmb_value_paths(struct pmb_parse *parse, char *text, void *field)
{
	while (text && *text) {
		const char *path = pmb_text_unquote(next_path(&text), parse->error);

		if (!path || add_path(parse, field, path))
			return -1;
	}
	return 0;
}

int pmb_value_filename_format(struct pmb_parse *parse, char *text, void *field)
{
	for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$'))
		if (strncmp(at, "$jobname", 8) != 0 && strncmp(at, "$jobnum", 7) != 0 &&
		    strncmp(at, "$filenum", 8) != 0)
			return pmb_fail(
				parse->error, "use $jobname, $jobnum, $filenum or ${VARIABLE}",
				"'%s' does not start with a keyword", pmb_text_excerpt(at).text);
	return pmb_value_text(parse, text, field);
}

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

int pmb_value_percentile(struct pmb_parse *parse, char *text, void *field)
{
	if (pmb_read_percent(parse, text, field))
		return -1;
	if (*(double *)field <= 0)
		return pmb_fail(parse->error, "remove it: the minimum is always reported",
				"0 is not a percentile");
	return 0;
}

int pmb_value_percentiles(struct pmb_parse *parse, char *text, void *field)
{
	double *percentiles = field;
	size_t count = 0;

	if (strchr(text, ','))
		return pmb_fail(parse->error, "write the list with colons and points: 50:99:99.9",
				"a comma may separate values or mark decimals");
	for (; text; count++) {
		if (count == PMB_MAX_PERCENTILES)
			return pmb_fail(parse->error, "list fewer", "there are more than %d values",
					PMB_MAX_PERCENTILES);
		if (pmb_value_percentile(parse, pmb_text_trim(strsep(&text, ":")),
					 &percentiles[count]))
			return -1;
	}
	qsort(percentiles, count, sizeof(*percentiles), compare_doubles);
	for (size_t i = 1; i < count; i++)
		if (percentiles[i] == percentiles[i - 1])
			return pmb_fail(parse->error, "list each once", "%g is listed twice",
					percentiles[i]);
	memset(percentiles + count, 0, (PMB_MAX_PERCENTILES - count) * sizeof(*percentiles));
	parse->job->percentile_count = count;
	return 0;
}

int pmb_value_kb_base(struct pmb_parse *parse, char *text, void *field)
{
	unsigned index;

	if (pmb_read_keyword(parse, "1024|1000", text, &index))
		return -1;
	*(uint64_t *)field = index ? 1000 : 1024;
	return 0;
}

/* The ends of a range may be arithmetic in parentheses, as in 0-($ncpus-1). */
int pmb_value_cpus(struct pmb_parse *parse, char *text, void *field)
{
	cpu_set_t *set = field;

	CPU_ZERO(set);
	while (text) {
		char *item = pmb_text_trim(strsep(&text, ","));
		uint64_t range[2];

		if (strchr(item, ':') || pmb_value_bytes_range(parse, item, range) ||
		    range[1] >= CPU_SETSIZE)
			return pmb_fail(parse->error,
					"write numbers and rising ranges, such as 0-3,8",
					"this is not a list of numbers below %d", CPU_SETSIZE);
		for (uint64_t member = range[0]; member <= range[1]; member++)
			CPU_SET(member, set);
	}
	return 0;
}

static int read_nodes(struct pmb_parse *parse, char *text, const cpu_set_t *all, cpu_set_t *nodes)
{
	if (strcasecmp(text, "all") != 0)
		return pmb_value_cpus(parse, text, nodes);
	*nodes = *all;
	return 0;
}

int pmb_value_cpu_nodes(struct pmb_parse *parse, char *text, void *field)
{
	return read_nodes(parse, text, &parse->machine->cpu_nodes, field);
}

int pmb_value_memory_policy(struct pmb_parse *parse, char *text, void *field)
{
	const char *word = pmb_text_trim(strsep(&text, ":"));
	cpu_set_t *nodes = &parse->job->memory_policy_nodes;
	const cpu_set_t *all = &parse->machine->memory_nodes;
	unsigned *policy = field;

	if (pmb_read_keyword(parse, parse->option->info.words, word, policy))
		return -1;
	CPU_ZERO(nodes);
	if (*policy == PMB_POLICY_DEFAULT || *policy == PMB_POLICY_LOCAL)
		return text ? pmb_fail(parse->error, "remove the colon and the nodes",
				       "this policy takes no nodes")
			    : 0;
	if (!text && *policy != PMB_POLICY_INTERLEAVE)
		return pmb_fail(parse->error, "write prefer:0 or bind:0-1",
				"the nodes are missing");
	if (!text)
		*nodes = *all;
	else if (read_nodes(parse, pmb_text_trim(text), all, nodes))
		return -1;
	if (*policy == PMB_POLICY_PREFER && CPU_COUNT(nodes) != 1)
		return pmb_fail(parse->error, "name one node, or use bind",
				"prefer takes one node");
	return 0;
}

int pmb_value_memory_node(struct pmb_parse *parse, char *text, void *field)
{
	uint64_t node;

	if (!strcasecmp(text, "local"))
		*(int *)field = PMB_JOB_NODE_LOCAL;
	else if (!strcasecmp(text, "none"))
		*(int *)field = PMB_JOB_NODE_NONE;
	else if (!strchr(text, '-') && !pmb_read_count(parse, text, &node) && node < CPU_SETSIZE)
		*(int *)field = (int)node;
	else
		return pmb_fail(parse->error, "write one node's number, local or none",
				"this is not a NUMA node");
	return 0;
}

/* Leaves the list without blanks around its parts. */
int pmb_value_hints(struct pmb_parse *parse, char *text, void *field)
{
	char *end = text;
	size_t bytes;

	if (pmb_value_text(parse, text, field))
		return -1;
	while (text) {
		char *value = strsep(&text, ","), *key = pmb_text_trim(strsep(&value, "="));

		value = value ? pmb_text_trim(value) : NULL;
		if (!value || !*key || !*value || strlen(key) > 32 || strlen(value) > 255)
			return pmb_fail(parse->error,
					"write a list such as cb_nodes=4,romio_cb_write=enable",
					"each hint needs a short key, '=' and a value");
		bytes = strlen(key);
		end = (char *)memmove(end, key, bytes) + bytes;
		*end++ = '=';
		bytes = strlen(value);
		end = (char *)memmove(end, value, bytes) + bytes;
		*end++ = text ? ',' : '\0';
	}
	return 0;
}

int pmb_value_verify(struct pmb_parse *parse, char *text, void *field)
{
	int on = !strcasecmp(text, "none") || !strcasecmp(text, "null") ? 0 : pmb_read_switch(text);
	unsigned unused;

	*(bool *)field = on != 0;
	if (on >= 0)
		return 0;
	return pmb_read_keyword(parse,
				"xxhash|md5|crc64|crc32|crc32c|crc32c-intel|crc16|crc7|sha1|sha256|"
				"sha512|sha3-224|sha3-256|sha3-384|sha3-512|meta|pattern",
				text, &unused);
}

int pmb_value_only_off(struct pmb_parse *parse, char *text, void *field)
{
	(void)field;
	if (!pmb_read_switch(text) || !strcasecmp(text, "none"))
		return 0;
	pmb_error_set(parse->error, 0, "", "pmbench supports this option only when it is off");
	pmb_error_remedy(parse->error, "remove it; 'pmbench help %s' says more",
			 parse->option->info.name);
	return -1;
}

/* For a switch or a count that asks for what the result will lack. Its help says what. */
int pmb_value_unheeded(struct pmb_parse *parse, char *text, void *field)
{
	const struct pmb_option_info *info = &parse->option->info;
	uint64_t count = 0;
	bool on = false;

	(void)field;
	if (info->form == PMB_FORM_SWITCH ? pmb_value_flag(parse, text, &on)
					  : pmb_value_count(parse, text, &count))
		return -1;
	if (on || count)
		pmb_parse_note(parse, pmb_arena_printf(parse->arena, "%s has no effect. %s",
						       info->name, info->help));
	return 0;
}

int pmb_value_alignment(struct pmb_parse *parse, char *text, void *field)
{
	const uint64_t *bytes = field;

	if (pmb_value_bytes(parse, text, field))
		return -1;
	if (*bytes & (*bytes - 1))
		return pmb_fail(parse->error, "use a power of two", "this is not an alignment");
	return 0;
}

int pmb_value_repeat(struct pmb_parse *parse, char *text, void *field)
{
	if (strcasecmp(text, "auto") != 0)
		return pmb_value_count(parse, text, field);
	*(uint64_t *)field = PMB_UNTIL_DECIDED;
	return 0;
}

int pmb_value_batch(struct pmb_parse *parse, char *text, void *field)
{
	uint64_t *count = field;

	if (pmb_value_count(parse, text, count))
		return -1;
	*count = *count ? *count : UINT64_MAX;
	return 0;
}

int pmb_value_switch_or_count(struct pmb_parse *parse, char *text, void *field)
{
	return pmb_read_switch(text) >= 0 ? 0 : pmb_value_count(parse, text, field);
}

int pmb_value_fallocate(struct pmb_parse *parse, char *text, void *field)
{
	int on = pmb_read_switch(text);

	if (on < 0)
		return pmb_value_keyword(parse, text, field);
	*(unsigned *)field = on ? PMB_FALLOCATE_POSIX : PMB_FALLOCATE_NONE;
	return 0;
}

int pmb_value_cpu_mask(struct pmb_parse *parse, char *text, void *field)
{
	uint64_t mask;

	if (pmb_read_count(parse, text, &mask))
		return -1;
	CPU_ZERO((cpu_set_t *)field);
	for (int cpu = 0; mask; cpu++, mask >>= 1)
		if (mask & 1)
			CPU_SET(cpu, (cpu_set_t *)field);
	return 0;
}

int pmb_value_steady(struct pmb_parse *parse, char *text, void *field)
{
	struct pmb_steady_test *test = field;
	uint64_t whole;
	unsigned kind;

	if (pmb_read_keyword(parse, "iops|iops_slope|bw|bw_slope",
			     pmb_text_trim(strsep(&text, ":")), &kind))
		return -1;
	if (!text)
		return pmb_fail(parse->error, "add one, as in steadystate=iops:2%",
				"the limit is missing");
	*test = (struct pmb_steady_test){ true, kind / 2, kind % 2, strchr(text, '%') };
	if (test->relative)
		return pmb_read_percent(parse, text, &test->limit);
	if (!test->bytes)
		return pmb_read_rate(parse, text, &test->limit);
	if (pmb_read_bytes(parse, text, &whole))
		return -1;
	test->limit = (double)whole;
	return 0;
}
