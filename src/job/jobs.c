/* A run as a whole: the choice of sections, and its groups. */
#include "jobs.h"

#include <stdlib.h>
#include <string.h>

struct pmb_jobs *pmb_jobs_new(const struct pmb_job_machine *machine)
{
	struct pmb_jobs *jobs = calloc(1, sizeof(*jobs));
	struct pmb_error error;

	if (!jobs)
		return NULL;
	jobs->machine = *machine;
	jobs->selected.arena = jobs->paths.arena = jobs->problems.arena = &jobs->arena;
	if (pmb_defaults_init(jobs, &error)) {
		pmb_jobs_delete(jobs);
		return NULL;
	}
	return jobs;
}

void pmb_jobs_delete(struct pmb_jobs *jobs)
{
	if (!jobs)
		return;
	pmb_arena_free(&jobs->arena);
	free(jobs->transcribed);
	free(jobs);
}

int pmb_jobs_select(struct pmb_jobs *jobs, const char *section, struct pmb_error *error)
{
	pmb_text_set_add(&jobs->selected, section);
	return jobs->arena.failed ? pmb_fail_memory(error) : 0;
}

static int check_selected(const struct pmb_jobs *jobs, const char *name, struct pmb_error *error)
{
	struct pmb_guess guess = { .typed = name };

	for (size_t i = 0; i < jobs->section_count; i++)
		if (!strcmp(name, jobs->sections[i].name))
			return 0;
	pmb_error_set(error, 0, "choose from", "--section=%s: there is no such job",
		      pmb_text_excerpt(name).text);
	for (size_t i = 0; i < jobs->section_count; i++) {
		pmb_guess_offer(&guess, jobs->sections[i].name);
		pmb_append(error->remedy, sizeof(error->remedy), "%s %s", i ? "," : "",
			   jobs->sections[i].name);
	}
	if (*guess.best.text)
		pmb_error_remedy(error, "did you mean %s?", guess.best.text);
	return -1;
}

static bool is_selected(const struct pmb_jobs *jobs, const struct pmb_section *section)
{
	const size_t count = jobs->selected.count;

	return !count || pmb_text_set_find(&jobs->selected, section->name) < count;
}

void pmb_jobs_set_app(struct pmb_jobs *jobs, const struct pmb_app *app)
{
	jobs->defaults.app = app;
}

void pmb_jobs_keep_unselected(struct pmb_jobs *jobs)
{
	jobs->keeps_unselected = true;
}

static bool is_readable(struct pmb_jobs *jobs, const struct pmb_section *section)
{
	struct pmb_error unused;

	for (size_t i = 0; i < pmb_option_count; i++)
		if (section->scope.slots[i] &&
		    pmb_sweep_read(jobs, section->scope.slots[i]->line, &unused))
			return false;
	return true;
}

/* kb_base comes first wherever it is written, because it changes what the others mean. */
static size_t rank(const void *item)
{
	const struct pmb_line *line = (*(const struct pmb_link *const *)item)->line;

	return pmb_line_sets(line, PMB_FIELD(kb_base)) ? 0 : line->order + 1;
}

static int compare_links(const void *a, const void *b)
{
	return (rank(a) > rank(b)) - (rank(a) < rank(b));
}

static int lay_flags(struct pmb_jobs *jobs, struct pmb_section *section, struct pmb_error *error)
{
	for (size_t i = 0; !section->of_flags && i < jobs->flag_count; i++)
		if (pmb_scope_put(jobs, &section->scope, jobs->flags[i], error))
			return -1;
	return 0;
}

/* Packs the section's scope into the list of what is in force. */
static int settle(struct pmb_jobs *jobs, struct pmb_section *section, struct pmb_error *error)
{
	if (pmb_block_sizes_settle(jobs, section, error))
		return -1;
	section->links = section->scope.slots;
	section->scope.slots = NULL;
	for (size_t i = 0; i < pmb_option_count; i++)
		if (section->links[i])
			section->links[section->link_count++] = section->links[i];
	qsort(section->links, section->link_count, sizeof(void *), compare_links);
	return 0;
}

static int read_stonewall(struct pmb_jobs *jobs, const struct pmb_section *section, bool *wall,
			  struct pmb_error *error)
{
	const struct pmb_line *line = pmb_scope_find(&section->scope, PMB_FIELD(stonewall));
	char *value;

	if (!line)
		return 0;
	value = pmb_line_resolve(jobs, line, &jobs->arena, error);
	if (!value)
		return -1;
	if (pmb_value_flag(&(struct pmb_parse){ .option = line->option, .error = error }, value,
			   wall))
		return pmb_line_blame(line, value, error);
	return 0;
}

/* A section that waits for one of the group that is being formed begins the next group. */
static int read_wait(struct pmb_jobs *jobs, const struct pmb_section *section,
		     struct pmb_text_set *earlier, size_t group_start, bool *wall,
		     struct pmb_error *error)
{
	const struct pmb_line *line = pmb_scope_find(&section->scope, PMB_FIELD(wait_for));
	const char *name = line ? pmb_line_resolve(jobs, line, &jobs->arena, error) : NULL;
	const size_t count = earlier->count;
	size_t place;

	if (!name)
		return line ? -1 : 0;
	place = pmb_text_set_index(earlier, name);
	*wall |= place >= group_start;
	if (place < count)
		return 0;
	pmb_error_set(error, 0, "name a section that comes before this one",
		      "there is no such job above");
	return pmb_line_blame(line, name, error);
}

/* A wall stays pending over sections that are dropped, so it still parts their neighbours. */
static int form_groups(struct pmb_jobs *jobs, struct pmb_error *error)
{
	bool pending = true;
	struct pmb_text_set names = { &jobs->arena };
	size_t kept = 0, group_start = 0;

	jobs->groups = pmb_arena_array(&jobs->arena, jobs->section_count, sizeof(*jobs->groups));
	if (!jobs->groups)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < jobs->section_count; i++) {
		struct pmb_section section = jobs->sections[i];
		bool wall = false;

		if (lay_flags(jobs, &section, error) ||
		    read_stonewall(jobs, &section, &wall, error) ||
		    read_wait(jobs, &section, &names, group_start, &wall, error))
			return -1;
		pending |= wall || section.starts_file;
		group_start = pending ? names.count : group_start;
		pmb_text_set_add(&names, section.name);
		section.unselected = !is_selected(jobs, &section);
		if (section.unselected && !(jobs->keeps_unselected && is_readable(jobs, &section)))
			continue;
		if (settle(jobs, &section, error))
			return -1;
		if (pending)
			jobs->groups[jobs->group_count++].sections = &jobs->sections[kept];
		pending = false;
		jobs->groups[jobs->group_count - 1].section_count++;
		jobs->sections[kept++] = section;
	}
	jobs->section_count = kept;
	return 0;
}

static int count_points(struct pmb_jobs *jobs, struct pmb_error *error)
{
	size_t points = 0;

	for (size_t i = 0; i < jobs->group_count; i++) {
		if (pmb_sweep_group(jobs, i, error))
			return -1;
		points = pmb_add_capped(points, jobs->groups[i].point_count);
		if (points > PMB_MAX_POINTS)
			return pmb_fail(error, "sweep fewer values, or split the run",
					"%s: the sweeps make more than %d points",
					jobs->groups[i].sections->origin, PMB_MAX_POINTS);
	}
	return jobs->arena.failed ? pmb_fail_memory(error) : 0;
}

int pmb_jobs_finish(struct pmb_jobs *jobs, struct pmb_error *error)
{
	if (pmb_flags_make_sections(jobs, error))
		return -1;
	for (size_t i = 0; i < jobs->selected.count; i++)
		if (check_selected(jobs, jobs->selected.texts[i], error))
			return -1;
	if (form_groups(jobs, error) || pmb_problems_report(jobs, error))
		return -1;
	return count_points(jobs, error);
}

bool pmb_jobs_need_fitting(const struct pmb_jobs *jobs)
{
	return jobs->fits_threads && !jobs->cores;
}

int pmb_jobs_fit_threads(struct pmb_jobs *jobs, unsigned cores, struct pmb_error *error)
{
	jobs->cores = cores;
	for (size_t i = 0; i < jobs->section_count; i++) {
		for (size_t j = 0; j < jobs->sections[i].link_count; j++) {
			struct pmb_line *line = jobs->sections[i].links[j]->line;

			line->group_seen = 0;
			if (line->fitted)
				line->values.count = 0;
		}
	}
	return count_points(jobs, error);
}

size_t pmb_jobs_group_count(const struct pmb_jobs *jobs)
{
	return jobs->group_count;
}

size_t pmb_jobs_point_count(const struct pmb_jobs *jobs, size_t group)
{
	return jobs->groups[group].point_count;
}
