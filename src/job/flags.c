/* Job options on the command line, and the sections that they make. */
#include "jobs.h"

#include <string.h>

int pmb_jobs_add_flag(struct pmb_jobs *jobs, const char *flag, struct pmb_error *error)
{
	size_t key_bytes = strcspn(flag, "=");
	const char *origin = pmb_arena_printf(&jobs->arena, "--%.*s", (int)key_bytes, flag);
	char *text = pmb_text_copy(&jobs->arena, flag, strlen(flag), error);
	struct pmb_line *line;

	if (!text)
		return -1;
	for (size_t i = 0; i < key_bytes; i++)
		if (text[i] == '-')
			text[i] = '_';
	line = pmb_text_check(text, error) ? NULL : pmb_line_new(jobs, text, origin, error);
	if (!line)
		return pmb_fail_in(error, "%s", pmb_text_excerpt(origin).text);
	if (!line->option)
		return 0;
	line->flag = true;
	if (!PMB_PUSH(&jobs->arena, jobs->flags, jobs->flag_count, line))
		return pmb_fail_memory(error);
	return 0;
}

static bool is_name(const struct pmb_line *flag)
{
	return pmb_line_sets(flag, PMB_FIELD(name));
}

/* As in fio: what comes before the first --name, or after --name=global, is global. */
static int split_at_names(struct pmb_jobs *jobs, struct pmb_error *error)
{
	const size_t count = jobs->flag_count, first_section = jobs->section_count;
	struct pmb_scope globals, current;

	if (pmb_scope_init(jobs, &globals, NULL, error))
		return -1;
	current = globals;
	for (size_t i = 0; i < count; i++) {
		struct pmb_line *flag = jobs->flags[i];
		struct pmb_section *section;
		const char *name;

		if (!is_name(flag)) {
			if (pmb_scope_put(jobs, &current, flag, error))
				return -1;
			continue;
		}
		if (flag->sweep)
			return pmb_fail(error, "give each job its own --name",
					"--sweep.name cannot be among several --name flags");
		jobs->flag_count = PMB_MIN(jobs->flag_count, i);
		name = pmb_line_resolve(jobs, flag, &jobs->arena, error);
		current = globals;
		if (pmb_text_same(name, "global"))
			continue;
		section =
			name ? pmb_section_add(jobs, name, "command line", &globals, error) : NULL;
		if (!section || pmb_scope_put(jobs, &section->scope, flag, error))
			return -1;
		section->of_flags = true;
		section->starts_file = jobs->section_count == first_section + 1;
		current = section->scope;
	}
	return jobs->section_count ? 0
				   : pmb_fail(error, "add a --name that is not global",
					      "the flags make no job");
}

int pmb_flags_make_sections(struct pmb_jobs *jobs, struct pmb_error *error)
{
	const struct pmb_line *named = NULL;
	const char *name = "job";
	bool several = false;

	for (size_t i = 0; i < jobs->flag_count; i++) {
		jobs->flags[i]->order = jobs->line_count++;
		several |= named && is_name(jobs->flags[i]);
		named = is_name(jobs->flags[i]) ? jobs->flags[i] : named;
	}
	if (several)
		return split_at_names(jobs, error);
	if (jobs->section_count)
		return 0;
	if (named && !named->sweep)
		name = pmb_line_resolve(jobs, named, &jobs->arena, error);
	return name && pmb_section_add(jobs, name, "command line", NULL, error) ? 0 : -1;
}
