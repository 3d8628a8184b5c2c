/* Gathers the lines that cannot be honoured, so that one message names them all. */
#include "jobs.h"

#include <string.h>

void pmb_problem_add(struct pmb_jobs *jobs, const char *what, const char *origin,
		     const struct pmb_error *error)
{
	const bool flag = *origin == '-';

	if (!jobs->problems.count)
		jobs->first_problem = *error;
	pmb_text_set_add(&jobs->problems,
			 flag ? pmb_arena_printf(&jobs->arena, "--%s", what)
			      : pmb_arena_printf(&jobs->arena, "%s (%s)", what, basename(origin)));
}

static void try_line(struct pmb_jobs *jobs, const struct pmb_line *line)
{
	struct pmb_arena scratch = { 0 };
	struct pmb_error error;
	const char *value = line->sweep ? NULL : pmb_line_resolve(jobs, line, &scratch, &error);

	if (value && pmb_line_try(jobs, line, value, &error))
		pmb_problem_add(jobs, pmb_format_text("%s=%.40s", line->key, value).text,
				line->origin, &error);
	pmb_arena_free(&scratch);
}

int pmb_problems_report(struct pmb_jobs *jobs, struct pmb_error *error)
{
	const struct pmb_text_set *problems = &jobs->problems;
	const bool unknown = problems->count;

	for (const struct pmb_section *section = jobs->sections;
	     section < jobs->sections + jobs->section_count; section++)
		for (size_t i = 0; !section->unselected && i < section->link_count; i++) {
			struct pmb_line *line = section->links[i]->line;

			if (!line->tried)
				try_line(jobs, line);
			line->tried = true;
		}
	/* A single bad value is refused where it is used, with all that is known there. */
	if (!unknown && problems->count < 2)
		return 0;
	*error = jobs->first_problem;
	if (problems->count == 1)
		return -1;
	pmb_error_set(error, 0, NULL, "%zu options cannot be honoured:", problems->count);
	for (size_t i = 0; i < problems->count; i++)
		pmb_append(error->message, sizeof(error->message), "%s %s", i ? "," : "",
			   problems->texts[i]);
	pmb_append(error->message, sizeof(error->message), ". The first: %s",
		   jobs->first_problem.message);
	pmb_error_remedy(error, "%s; for each of the others, see 'pmbench help OPTION'",
			 jobs->first_problem.remedy);
	return -1;
}
