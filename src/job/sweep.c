/* Sweeps: each is one axis of its group, and a point is a number with a digit for each axis. */
#include "jobs.h"

#include <stdlib.h>
#include <string.h>

/* Cuts off the text before the next comma that is not in quotes. */
static char *next_value(char **text)
{
	char *step = *text + pmb_text_leading_bytes(*text);

	*text = step + pmb_text_quoted_bytes(step);
	strsep(text, ",");
	return step;
}

static int compare_exactly(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_any_case(const void *a, const void *b)
{
	return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static int check_distinct(struct pmb_jobs *jobs, const struct pmb_line *line,
			  struct pmb_error *error)
{
	int (*compare)(const void *, const void *) =
		line->option->info.form == PMB_FORM_VERBATIM ? compare_exactly : compare_any_case;
	size_t count = line->values.count;
	const char **sorted = pmb_arena_array(&jobs->arena, count, sizeof(*sorted));

	if (!sorted)
		return pmb_fail_memory(error);
	for (size_t i = 0; i < count; i++)
		sorted[i] = line->values.items[i];
	qsort(sorted, count, sizeof(*sorted), compare);
	for (size_t i = 1; i < count; i++)
		if (!compare(&sorted[i - 1], &sorted[i]))
			return pmb_fail(error, "list each value once", "'%s' is listed twice",
					pmb_text_excerpt(sorted[i]).text);
	return 0;
}

/* The "096" of "4,096". */
static bool is_digit_group(const char *step)
{
	return *step == '0' && strlen(step) == 3 && strspn(step, "0123456789") == 3;
}

/* 1, 2, 4, 8, 12, 16, 24, 32, 48 and so on: persistent memory peaks between powers of two. */
static unsigned next_thread_count(unsigned count)
{
	if (count < 8)
		return 2 * count;
	return count + (count & (count - 1) ? count / 3 : count / 2);
}

/* The nodes that "all" stands for in a sweep of this option, or NULL. */
static const cpu_set_t *all_nodes(const struct pmb_jobs *jobs, const struct pmb_line *line)
{
	if (pmb_line_sets(line, PMB_FIELD(memory_node)))
		return &jobs->machine.memory_nodes;
	return pmb_line_sets(line, PMB_FIELD(numa_cpu_nodes)) ? &jobs->machine.cpu_nodes : NULL;
}

/* The list that "auto", "plateau" or "all" stands for. Any other @text is returned as it is. */
static char *spell_out(struct pmb_jobs *jobs, struct pmb_line *line, char *text,
		       struct pmb_error *error)
{
	const cpu_set_t *nodes = all_nodes(jobs, line);
	char list[5 * CPU_SETSIZE] = "";

	line->to_plateau = pmb_line_sets(line, PMB_FIELD(numjobs)) && !strcasecmp(text, "plateau");
	if (line->to_plateau ||
	    (pmb_line_sets(line, PMB_FIELD(numjobs)) && !strcasecmp(text, "auto"))) {
		const unsigned spared = line->to_plateau ? line->spared_cores : 0;
		const unsigned cores = jobs->cores > spared ? jobs->cores - spared : 1;

		jobs->fits_threads = line->fitted = true;
		for (unsigned count = 1; count < cores; count = next_thread_count(count))
			pmb_append(list, sizeof(list), "%u,", count);
		pmb_append(list, sizeof(list), "%u", cores);
	} else if (nodes && !strcasecmp(text, "all")) {
		for (int i = 0; i < CPU_COUNT(nodes); i++)
			pmb_append(list, sizeof(list), "%s%d", i ? "," : "",
				   pmb_cpus_nth(nodes, i));
	} else if (pmb_line_sets(line, PMB_FIELD(mode)) && !strcasecmp(text, "all")) {
		for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++)
			if (!jobs->defaults.app || pmb_io_mode_is_mount(mode))
				pmb_append(list, sizeof(list), "%s%s", *list ? "," : "",
					   pmb_io_mode_names[mode]);
	} else {
		return text;
	}
	return pmb_text_copy(&jobs->arena, list, strlen(list), error);
}

static int read_values(struct pmb_jobs *jobs, struct pmb_line *line, struct pmb_error *error)
{
	char *text = pmb_text_substitute(&jobs->arena, &jobs->machine, line->value, error);
	struct pmb_names *values = &line->values;

	/* Where no value can hold a comma, quotes around the whole can only enclose the list. */
	if (text && line->option->info.form <= PMB_FORM_SWITCH)
		text = pmb_text_unquote(text, error);
	if (text)
		text = spell_out(jobs, line, text, error);
	if (!text)
		return -1;
	while (text) {
		const char *step = pmb_text_unquote(next_value(&text), error);

		if (!step)
			return -1;
		if (!*step)
			return pmb_fail(error, "write the values as a,b,c, with no extra comma",
					"value %zu is empty", values->count + 1);
		if (line->option->info.form != PMB_FORM_VERBATIM && is_digit_group(step))
			return pmb_fail(error, "write thousands with no separator (4096)",
					"the comma before %s is ambiguous", step);
		if (!PMB_PUSH(&jobs->arena, values->items, values->count, step))
			return pmb_fail_memory(error);
	}
	return check_distinct(jobs, line, error);
}

int pmb_sweep_read(struct pmb_jobs *jobs, struct pmb_line *line, struct pmb_error *error)
{
	const char *value;

	if (line->values.count)
		return 0;
	if (line->sweep)
		return read_values(jobs, line, error) ? pmb_line_blame(line, line->value, error)
						      : 0;
	value = pmb_line_resolve(jobs, line, &jobs->arena, error);
	if (!value)
		return -1;
	if (!PMB_PUSH(&jobs->arena, line->values.items, line->values.count, value))
		return pmb_fail_memory(error);
	return 0;
}

static int add_axis(struct pmb_jobs *jobs, struct pmb_group *group, struct pmb_line *line,
		    struct pmb_error *error)
{
	line->spared_cores = group->section_count - 1;
	if (pmb_sweep_read(jobs, line, error))
		return -1;
	/* A single value steps nothing, and leaving it out keeps the axes few. */
	if (line->values.count == 1)
		return 0;
	if (!PMB_PUSH(&jobs->arena, group->axes, group->axis_count, line))
		return pmb_fail_memory(error);
	group->point_count = pmb_multiply_capped(group->point_count, line->values.count);
	return 0;
}

static int compare_axes(const void *a, const void *b)
{
	size_t left = (*(const struct pmb_line *const *)a)->order;
	size_t right = (*(const struct pmb_line *const *)b)->order;

	return (left > right) - (left < right);
}

int pmb_sweep_group(struct pmb_jobs *jobs, size_t index, struct pmb_error *error)
{
	struct pmb_group *group = &jobs->groups[index];

	group->point_count = 1;
	group->axis_count = 0;
	for (size_t i = 0; i < group->section_count; i++) {
		const struct pmb_section *section = &group->sections[i];

		for (size_t j = 0; j < section->link_count; j++) {
			struct pmb_line *line = section->links[j]->line;

			if (!line->sweep || line->group_seen == index + 1)
				continue;
			line->group_seen = index + 1;
			if (add_axis(jobs, group, line, error))
				return -1;
		}
	}
	if (group->axis_count)
		qsort(group->axes, group->axis_count, sizeof(void *), compare_axes);
	return 0;
}

const char *pmb_sweep_value(const struct pmb_group *group, const struct pmb_line *line,
			    size_t point)
{
	for (size_t i = group->axis_count; i && group->axes[i - 1] != line; i--)
		point /= group->axes[i - 1]->values.count;
	return line->values.items[point % line->values.count];
}
