/* Which lines are in force in a section. */
#include "jobs.h"

#include <string.h>

int pmb_scope_init(struct pmb_jobs *jobs, struct pmb_scope *scope, const struct pmb_scope *parent,
		   struct pmb_error *error)
{
	scope->slots = pmb_arena_array(&jobs->arena, pmb_option_count, sizeof(void *));
	if (!scope->slots)
		return pmb_fail_memory(error);
	if (parent)
		memcpy(scope->slots, parent->slots, pmb_option_count * sizeof(void *));
	return 0;
}

struct pmb_line *pmb_scope_find(const struct pmb_scope *scope, size_t offset)
{
	for (size_t i = 0; i < pmb_option_count; i++)
		if (scope->slots[i] && pmb_options[i].offset == offset)
			return scope->slots[i]->line;
	return NULL;
}

int pmb_scope_put(struct pmb_jobs *jobs, struct pmb_scope *scope, struct pmb_line *line,
		  struct pmb_error *error)
{
	struct pmb_link *link = pmb_arena_array(&jobs->arena, 1, sizeof(*link));
	const struct pmb_link **slot = &scope->slots[pmb_option_slot(line->option)];
	const struct pmb_link *base = *slot;

	if (!link)
		return pmb_fail_memory(error);
	if (base && base->line->sweep)
		base = base->base;
	if (base && pmb_line_sets(line, PMB_FIELD(filename)) &&
	    (line->sweep || line->flag != base->line->flag))
		base = NULL;
	*link = (struct pmb_link){ line, base };
	if (*slot && line->flag && !line->sweep)
		link->ends_sweep = (*slot)->line->sweep || (*slot)->ends_sweep;
	*slot = link;
	return 0;
}

struct pmb_section *pmb_section_add(struct pmb_jobs *jobs, const char *name, const char *origin,
				    const struct pmb_scope *globals, struct pmb_error *error)
{
	struct pmb_section section = { .name = name, .origin = origin };

	if (jobs->section_count == PMB_MAX_SECTIONS) {
		pmb_error_set(error, 0, "use a sweep, or split the run",
			      "there are more than %d sections", PMB_MAX_SECTIONS);
		return NULL;
	}
	if (pmb_scope_init(jobs, &section.scope, globals, error))
		return NULL;
	if (!PMB_PUSH(&jobs->arena, jobs->sections, jobs->section_count, section)) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	return &jobs->sections[jobs->section_count - 1];
}
