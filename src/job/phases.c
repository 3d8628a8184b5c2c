/* The write phase and the read phase of a layout that is given no rw. */
#include "jobs.h"

#include <string.h>

#define PHASES "sweep.rw=write,read"

static bool is_layout(const char *step)
{
	return strcasecmp(step, "none") != 0;
}

static bool names_a_layout(const struct pmb_job_entry *layout)
{
	for (size_t i = 0; i < layout->steps.count; i++)
		if (is_layout(layout->steps.items[i]))
			return true;
	return false;
}

/* The sweep is the last entry, so that it varies fastest and each read follows its write. */
int pmb_phases_add(struct pmb_jobs *jobs, struct pmb_section *section, struct pmb_error *error)
{
	struct pmb_job_entry *layout = pmb_scope_find(&section->scope, PMB_FIELD(layout));

	if (!layout || pmb_scope_find(&section->scope, PMB_FIELD(rw)))
		return 0;
	if (pmb_sweep_read(jobs, layout, error))
		return -1;
	if (!names_a_layout(layout))
		return 0;
	if (!jobs->phases) {
		char *copy = pmb_text_copy(&jobs->arena, PHASES, strlen(PHASES), error);

		jobs->phases = copy ? pmb_job_entry_new(jobs, copy, "layout", error) : NULL;
	}
	section->phased = layout;
	return jobs->phases ? pmb_scope_put(jobs, &section->scope, jobs->phases, error) : -1;
}

static bool has_phases(const struct pmb_group *group, size_t point)
{
	for (size_t i = 0; i < group->section_count; i++)
		if (group->sections[i].phased &&
		    is_layout(pmb_sweep_step(group, group->sections[i].phased, point)))
			return true;
	return false;
}

int pmb_phases_prune(struct pmb_jobs *jobs, struct pmb_group *group, struct pmb_error *error)
{
	size_t *kept, count = 0;

	/* At least half of the points stay, so more than this are too many in any case. */
	if (!group->axis_count || group->axes[group->axis_count - 1] != jobs->phases ||
	    group->point_count / 2 > PMB_MAX_POINTS)
		return 0;
	kept = pmb_arena_array(&jobs->arena, group->point_count, sizeof(*kept));
	if (!kept)
		return pmb_fail_memory(error);
	for (size_t write = 0; write < group->point_count; write += 2) {
		if (has_phases(group, write))
			kept[count++] = write;
		kept[count++] = write + 1;
	}
	group->kept = kept;
	group->point_count = count;
	return 0;
}
