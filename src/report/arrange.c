#include "arrange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double depth(const struct pmb_row *row)
{
	return (double)row->entry->work.iodepth;
}

static double working_set(const struct pmb_row *row)
{
	return pmb_entry_sweeps(row->entry, "size") ? (double)row->entry->working_set_bytes : NAN;
}

static const struct pmb_dimension dimensions[] = {
	{ "numjobs", "threads", PMB_UNIT_WHOLE, pmb_row_threads, 1e6 },
	{ "bs", "block size", PMB_UNIT_BYTES, pmb_row_block_bytes, 4096 },
	{ "iodepth", "iodepth", PMB_UNIT_WHOLE, depth, 1e6 },
	{ "size", "working set", PMB_UNIT_BYTES, working_set, 1e18 },
	{ "numjobs", "tasks", PMB_UNIT_WHOLE, pmb_row_threads, 1e6, .joins_files = true },
};

double pmb_arranged_x(const struct pmb_arrangement *arranged, const struct pmb_row *row)
{
	const double x = arranged->dimension ? arranged->dimension->value(row) : 0;

	return x > 0 && isfinite(x) ? x : -1;
}

static int by_x(const void *a, const void *b, void *arranged)
{
	const struct pmb_row *p = *(const struct pmb_row *const *)a,
			     *q = *(const struct pmb_row *const *)b;
	const int order = PMB_ORDER(pmb_arranged_x(arranged, p), pmb_arranged_x(arranged, q));

	return order ? order : PMB_ORDER(p, q);
}

struct pmb_groups pmb_arranged_lines(const struct pmb_arrangement *arranged, struct pmb_group rows)
{
	const struct pmb_dimension *dimension = arranged->dimension;
	const char **keys = pmb_arena_array(arranged->arena, arranged->keys->count, sizeof(*keys));
	struct pmb_likeness alike = { PMB_SAME_JOB | PMB_SAME_FILE, .keys = keys };
	struct pmb_groups lines;

	if (!dimension)
		alike.aspects |= PMB_SAME_TURN;
	else if (dimension->joins_files)
		alike.aspects = PMB_SAME_JOB;
	for (size_t i = 0; keys && i < arranged->keys->count; i++)
		if (!dimension || strcmp(arranged->keys->texts[i], dimension->key) != 0)
			keys[alike.key_count++] = arranged->keys->texts[i];
	lines = pmb_rows_group(rows, &alike, arranged->arena);
	for (size_t i = 0; i < lines.count; i++)
		qsort_r(lines.items[i].rows, lines.items[i].count, sizeof(void *), by_x,
			(void *)arranged);
	return lines;
}

struct pmb_groups pmb_arranged_facets(const struct pmb_arrangement *arranged)
{
	const struct pmb_likeness alike = { .keys = arranged->facet_keys,
					    arranged->facet_key_count };

	return pmb_rows_group(arranged->section, &alike, arranged->arena);
}

/* How many times a line moves along x. A mean block size that only wavers does not move. */
static size_t count_steps(const struct pmb_arrangement *arranged)
{
	const struct pmb_groups lines = pmb_arranged_lines(arranged, arranged->section);
	size_t steps = 0;

	for (size_t i = 0; i < lines.count; i++) {
		double last = -1;

		PMB_EACH_ROW(row, lines.items[i]) {
			steps += last > 0 && pmb_arranged_x(arranged, row) > 1.005 * last;
			last = pmb_arranged_x(arranged, row);
		}
	}
	/* Two files that meet at one point of a line would need telling apart. */
	if (arranged->dimension->joins_files && steps + lines.count < arranged->section.count)
		return 0;
	return steps;
}

static size_t most_lines_in_a_facet(const struct pmb_arrangement *arranged)
{
	const struct pmb_groups facets = pmb_arranged_facets(arranged);
	size_t most = 0;

	for (size_t i = 0; i < facets.count; i++)
		most = PMB_MAX(most, pmb_arranged_lines(arranged, facets.items[i]).count);
	return most;
}

static void try_facet(struct pmb_arrangement *arranged, const char *key, size_t *most)
{
	struct pmb_arrangement trial = *arranged;
	size_t lines;

	if (*most <= PMB_STYLES || trial.facet_key_count == PMB_MOST_FACET_KEYS)
		return;
	if (!strcmp(key, trial.dimension->key) ||
	    pmb_text_set_find(trial.keys, key) == trial.keys->count)
		return;
	trial.facet_keys[trial.facet_key_count++] = key;
	lines = most_lines_in_a_facet(&trial);
	/* A plot of one line compares nothing. */
	if (lines > 1 && lines < *most) {
		*arranged = trial;
		*most = lines;
	}
}

void pmb_arrange(struct pmb_arrangement *arranged)
{
	const struct pmb_text_set *keys = arranged->keys;
	struct pmb_arrangement trial = *arranged;
	size_t most_steps = 0, most_lines;

	for (size_t i = 0; i < PMB_COUNT(dimensions); i++) {
		size_t steps;

		trial.dimension = &dimensions[i];
		steps = count_steps(&trial);
		if (steps > most_steps)
			arranged->dimension = trial.dimension;
		most_steps = PMB_MAX(most_steps, steps);
	}
	if (!arranged->dimension)
		return;
	most_lines = most_lines_in_a_facet(arranged);
	/* Numbers are split off first, so that the modes stay side by side. */
	for (size_t i = 0; i < PMB_COUNT(dimensions); i++)
		try_facet(arranged, dimensions[i].key, &most_lines);
	for (size_t i = 0; i < PMB_MIN(keys->count, (size_t)PMB_MOST_FACET_KEYS); i++)
		try_facet(arranged, keys->texts[keys->count - 1 - i], &most_lines);
}
