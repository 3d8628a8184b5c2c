/* Decides what goes along the x axis, which rows form a line, and which lines share a plot. */
#include "plots.h"
#include "svg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_FACET_KEYS 8

static double depth(const struct pmb_row *row)
{
	return pmb_entry_number(row->entry, "iodepth", 1);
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
};

/* Runs on different numbers of ranks are in different files, and one line joins them. */
static const struct pmb_dimension scaling = { "numjobs", "tasks", PMB_UNIT_WHOLE, pmb_row_threads,
					      1e6 };

struct choice {
	const struct pmb_dimension *dimension;
	const char *facet_keys[MOST_FACET_KEYS + 1]; /* ends with NULL */
	size_t facet_key_count;
};

static void name_row(struct pmb_placed_row *placed, const struct pmb_rows *section,
		     const struct choice *choice, bool one_job, struct pmb_arena *arena)
{
	const struct pmb_row *row = placed->row;
	const char *file =
		section->overlaid && choice->dimension != &scaling ? row->result->label : NULL;

	placed->name = one_job ? "" : row->entry->name;
	placed->facet = "";
	for (size_t i = 0; i < section->key_count; i++) {
		const char *key = section->keys[i];
		const char **text =
			pmb_text_among(key, choice->facet_keys) ? &placed->facet : &placed->name;

		if (!choice->dimension || strcmp(key, choice->dimension->key) != 0)
			*text = pmb_row_add_option(row, *text, key, arena);
	}
	if (!*placed->name)
		placed->name = row->entry->name;
	if (file)
		placed->name = pmb_arena_printf(arena, "%s: %s", file, placed->name);
}

static int by_place(const void *a, const void *b)
{
	const struct pmb_placed_row *x = a, *y = b;

	if (x->facet_order != y->facet_order)
		return PMB_ORDER(x->facet_order, y->facet_order);
	if (x->line_order != y->line_order)
		return PMB_ORDER(x->line_order, y->line_order);
	return x->x != y->x ? PMB_ORDER(x->x, y->x) : PMB_ORDER(x->row, y->row);
}

static void count_lines(struct pmb_arrangement *arranged)
{
	size_t in_facet = 0;

	for (size_t i = 0; i < arranged->count; i++) {
		const struct pmb_placed_row *row = &arranged->rows[i];

		if (i && row->facet_order != row[-1].facet_order)
			in_facet = 0;
		if (in_facet && row->line_order == row[-1].line_order)
			continue;
		in_facet++;
		arranged->line_count++;
		arranged->most_lines_in_a_facet =
			PMB_MAX(arranged->most_lines_in_a_facet, in_facet);
	}
}

static void arrange(struct pmb_arrangement *arranged, const struct pmb_rows *section,
		    const struct choice *choice)
{
	struct pmb_text_set names = { &arranged->arena }, facets = { &arranged->arena };
	bool one_job = pmb_rows_have_one_job(section->rows, section->count);

	*arranged = (struct pmb_arrangement){ .dimension = choice->dimension };
	arranged->rows = pmb_arena_array(&arranged->arena, section->count, sizeof(*arranged->rows));
	if (!arranged->rows)
		return;
	for (; arranged->count < section->count; arranged->count++) {
		struct pmb_placed_row *placed = &arranged->rows[arranged->count];
		double x;

		placed->row = &section->rows[arranged->count];
		name_row(placed, section, choice, one_job, &arranged->arena);
		x = choice->dimension ? choice->dimension->value(placed->row) : 0;
		/* -1 is on no axis, and unlike NAN it sorts. */
		placed->x = x > 0 && isfinite(x) ? x : -1;
		placed->facet_order = pmb_text_set_index(&facets, placed->facet);
		placed->line_order = choice->dimension ? pmb_text_set_index(&names, placed->name)
						       : arranged->count;
	}
	qsort(arranged->rows, arranged->count, sizeof(*arranged->rows), by_place);
	count_lines(arranged);
	arranged->name_count = names.count;
}

/* How many times a line moves along x. A mean block size that only wavers does not move. */
static size_t count_steps(const struct pmb_arrangement *arranged)
{
	size_t steps = 0;

	for (size_t i = 1; i < arranged->count; i++) {
		const struct pmb_placed_row *row = &arranged->rows[i];

		steps += row->line_order == row[-1].line_order && row[-1].x > 0 &&
			 row->x > 1.005 * row[-1].x;
	}
	return steps;
}

static void settle(struct pmb_arrangement *arranged, struct pmb_arrangement *trial, bool better)
{
	bool failed = arranged->arena.failed || trial->arena.failed;

	pmb_arena_free(better ? &arranged->arena : &trial->arena);
	if (better)
		*arranged = *trial;
	arranged->arena.failed = failed;
}

static void try_facet(struct pmb_arrangement *arranged, const struct pmb_rows *section,
		      struct choice *choice, const char *key)
{
	struct pmb_arrangement trial;
	bool better;

	if (arranged->most_lines_in_a_facet <= PMB_STYLES ||
	    choice->facet_key_count == MOST_FACET_KEYS)
		return;
	choice->facet_keys[choice->facet_key_count++] = key;
	arrange(&trial, section, choice);
	/* A plot of one line compares nothing. */
	better = trial.name_count > 1 &&
		 trial.most_lines_in_a_facet < arranged->most_lines_in_a_facet;
	if (!better)
		choice->facet_keys[--choice->facet_key_count] = NULL;
	settle(arranged, &trial, better);
}

/* Only if no two files meet at one point of a line, where they would need telling apart. */
static void try_scaling(struct pmb_arrangement *arranged, const struct pmb_rows *section)
{
	struct pmb_arrangement trial;
	size_t steps;

	arrange(&trial, section, &(struct choice){ .dimension = &scaling });
	steps = count_steps(&trial);
	settle(arranged, &trial,
	       steps > count_steps(arranged) && steps + trial.line_count == trial.count);
}

void pmb_plots_arrange(struct pmb_arrangement *arranged, const struct pmb_rows *section)
{
	struct choice choice = { 0 };

	arrange(arranged, section, &choice);
	for (size_t i = 0; i < PMB_COUNT(dimensions); i++) {
		struct pmb_arrangement trial;

		arrange(&trial, section, &(struct choice){ .dimension = &dimensions[i] });
		settle(arranged, &trial, count_steps(&trial) > count_steps(arranged));
	}
	if (section->overlaid)
		try_scaling(arranged, section);
	choice.dimension = arranged->dimension;
	if (!choice.dimension)
		return;
	/* Numbers are split off first, so that the modes stay side by side. */
	for (size_t i = 0; i < PMB_COUNT(dimensions); i++)
		try_facet(arranged, section, &choice, dimensions[i].key);
	for (size_t i = 0; i < PMB_MIN(section->key_count, (size_t)MOST_FACET_KEYS); i++)
		try_facet(arranged, section, &choice, section->keys[section->key_count - 1 - i]);
}
