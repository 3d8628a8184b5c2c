/* Single settings: a line of a file, or a flag. */
#include "jobs.h"

#include <string.h>

#define SWEEP_PREFIX "sweep."

int pmb_line_blame(const struct pmb_line *line, const char *value, struct pmb_error *error)
{
	if (line->flag)
		return pmb_fail_in(error, "%s=%s", line->origin, pmb_text_excerpt(value).text);
	return pmb_fail_in(error, "%s: %s%s=%s", line->origin, line->sweep ? SWEEP_PREFIX : "",
			   pmb_text_excerpt(line->key).text, pmb_text_excerpt(value).text);
}

/* Recognises "key: value" and "key value", which would otherwise be unknown options. */
static int check_separator(char *key, struct pmb_error *error)
{
	size_t bytes = strcspn(key, ": ");
	const char *value = key + bytes + strspn(key + bytes, ": ");
	struct pmb_error unknown;

	if (!key[bytes])
		return 0;
	pmb_error_set(error, 0, "write KEY=VALUE, or start a comment with ; or #",
		      "'%s' is not an option with '=' and a value", pmb_text_excerpt(key).text);
	key[bytes] = '\0';
	if (pmb_option_lookup(key, &unknown))
		pmb_error_remedy(error, "write %s=%s", key, *value ? value : "VALUE");
	return -1;
}

static int read_key(struct pmb_jobs *jobs, struct pmb_line *line, const char *text,
		    struct pmb_error *error)
{
	char *key = pmb_text_substitute(&jobs->arena, &jobs->machine, text, error);

	key = key ? pmb_text_unquote(key, error) : NULL;
	if (!key)
		return -1;
	if (!*key)
		return pmb_fail(error, "write KEY=VALUE", "the option's name is missing");
	pmb_text_plain_blanks(key);
	if (check_separator(key, error))
		return -1;
	line->sweep = !strncasecmp(key, SWEEP_PREFIX, strlen(SWEEP_PREFIX));
	line->option = pmb_option_lookup(key + (line->sweep ? strlen(SWEEP_PREFIX) : 0), error);
	if (!line->option) {
		pmb_error_prefix(error, "%s", line->origin);
		pmb_problem_add(jobs, pmb_text_excerpt(key).text, line->origin, error);
		return 0;
	}
	line->key = strchr(line->option->info.name, '.') ? key : line->option->info.name;
	pmb_text_lower(key);
	if (line->sweep && pmb_line_sets(line, PMB_FIELD(checks)))
		return pmb_fail(error, "give each point that needs its own limit a section",
				"a check cannot be swept");
	return 0;
}

static int fail_bare(const struct pmb_line *line, struct pmb_error *error)
{
	const struct pmb_option_info *info = &line->option->info;

	pmb_error_set(error, 0, "", "%s needs a value", line->key);
	if (line->sweep)
		pmb_error_remedy(error, "write sweep.%s=A,B,C", info->name);
	else if (pmb_line_sets(line, PMB_FIELD(fsync)) || pmb_line_sets(line, PMB_FIELD(fdatasync)))
		pmb_error_remedy(error,
				 "write %s=1 to sync after every write, or %s=N after every N",
				 info->name, info->name);
	else
		pmb_error_remedy(error, "write %s=%s", line->key, info->syntax);
	return -1;
}

static int read_line(struct pmb_jobs *jobs, struct pmb_line *line, char *text,
		     struct pmb_error *error)
{
	if (read_key(jobs, line, strsep(&text, "="), error))
		return -1;
	if (!line->option)
		return 0;
	if (line->sweep &&
	    (pmb_line_sets(line, PMB_FIELD(stonewall)) || pmb_line_sets(line, PMB_FIELD(wait_for))))
		return pmb_fail(error, "write the sections out, with and without it",
				"%s cannot be swept, because it forms the groups that sweeps step",
				line->key);
	if (!text && !line->sweep && line->option->info.form == PMB_FORM_PREFIX) {
		line->value = "$jobname";
		return 0;
	}
	if (!text && (line->sweep || line->option->info.form != PMB_FORM_SWITCH))
		return fail_bare(line, error);
	line->value = text ? pmb_text_trim(text) : "1";
	return 0;
}

struct pmb_line *pmb_line_new(struct pmb_jobs *jobs, char *text, const char *origin,
			      struct pmb_error *error)
{
	struct pmb_line *line = pmb_arena_array(&jobs->arena, 1, sizeof(*line));

	if (!line) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	line->origin = origin;
	line->order = jobs->line_count++;
	return read_line(jobs, line, text, error) ? NULL : line;
}

char *pmb_line_resolve(const struct pmb_jobs *jobs, const struct pmb_line *line,
		       struct pmb_arena *arena, struct pmb_error *error)
{
	char *value = pmb_text_substitute(arena, &jobs->machine, line->value, error);

	value = value ? pmb_text_unquote(value, error) : NULL;
	if (value && !*value && !pmb_line_sets(line, PMB_FIELD(description))) {
		pmb_error_set(error, 0, "", "the value is empty");
		pmb_error_remedy(error, "write %s=%s, or remove it", line->key,
				 line->option->info.syntax);
		value = NULL;
	}
	if (!value)
		pmb_line_blame(line, line->value, error);
	return value;
}
