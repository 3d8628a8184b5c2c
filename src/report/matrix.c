/* Heat maps of the node that a job ran on against the memory or device that it used. */
#include "plots.h"
#include "svg.h"

#include <math.h>

#define CPU_KEY "numa_cpu_nodes"
#define MOST_MAPS 24
#define WIDTH 400
#define LEFT 60
#define TOP 36
#define CELL_HEIGHT 36
#define LEAST_CELL_WIDTH 68
#define CHARACTER_WIDTH 7

struct map {
	FILE *out;
	const char *title, *target_key;
	enum pmb_metric_id metric;
	struct pmb_text_set nodes, targets;
	const struct pmb_row **cells; /* by node and target; NULL where nothing ran */
	double most;
	size_t cell_width;
};

/* NULL for a row that belongs on no map. */
static const char *target_key_of(const struct pmb_row *row)
{
	static const char *const keys[] = { "filename", "directory", "memory_node" };

	if (row->entry->partial || !pmb_entry_sweeps(row->entry, CPU_KEY))
		return NULL;
	for (size_t i = 0; i < PMB_COUNT(keys); i++)
		if (pmb_entry_sweeps(row->entry, keys[i]))
			return keys[i];
	return NULL;
}

/* Rows with the same title share a map, so it holds all that differs but for the thread count. */
static const char *title_of(const struct pmb_row *row, bool overlaid, struct pmb_arena *arena)
{
	const char *key = target_key_of(row), *title = "Best bandwidth";

	if (!key || !isfinite(pmb_metric_value(pmb_row_metric(row), row)))
		return NULL;
	if (pmb_row_metric(row) != PMB_METRIC_BANDWIDTH)
		title = pmb_arena_printf(arena, "%s latency",
					 pmb_metrics[pmb_row_metric(row)].title);
	title = pmb_arena_printf(arena, "%s by %s: %s (%s)", title, key, row->workload,
				 row->entry->name);
	title = pmb_row_swept_text(row, title, (const char *[]){ CPU_KEY, key, "numjobs", NULL },
				   arena);
	return overlaid ? pmb_arena_printf(arena, "%s in %s", title, row->result->label) : title;
}

static bool is_better(const struct map *map, const struct pmb_row *row, const struct pmb_row *other)
{
	return map->metric != PMB_METRIC_BANDWIDTH
		       ? pmb_metric_value(map->metric, row) < pmb_metric_value(map->metric, other)
		       : pmb_metric_value(map->metric, row) > pmb_metric_value(map->metric, other);
}

/* Adds the row's node and target if they are new, which moves the other cells. */
static size_t cell_of(struct map *map, const struct pmb_row *row)
{
	size_t node = pmb_text_set_index(&map->nodes, pmb_entry_option(row->entry, CPU_KEY));
	size_t target =
		pmb_text_set_index(&map->targets, pmb_entry_option(row->entry, map->target_key));

	return node * map->targets.count + target;
}

/* Takes the rows whose place in @map_of holds @index. */
static bool fill(struct map *map, struct pmb_rows *rows, const size_t *map_of, size_t index)
{
	size_t cell_count;

	for (size_t i = 0; i < rows->count; i++) {
		if (map_of[i] != index)
			continue;
		map->target_key = target_key_of(&rows->rows[i]);
		map->metric = pmb_row_metric(&rows->rows[i]);
		cell_of(map, &rows->rows[i]);
	}
	cell_count = map->nodes.count * map->targets.count;
	map->cells = pmb_arena_array(&rows->arena, cell_count, sizeof(const struct pmb_row *));
	if (rows->arena.failed || !cell_count)
		return false;
	for (size_t i = 0; i < rows->count; i++) {
		const struct pmb_row *row = &rows->rows[i];
		const struct pmb_row **cell =
			map_of[i] == index ? &map->cells[cell_of(map, row)] : NULL;

		if (cell && (!*cell || is_better(map, row, *cell)))
			*cell = row;
	}
	for (size_t i = 0; i < cell_count; i++)
		if (map->cells[i])
			map->most = fmax(map->most, pmb_metric_value(map->metric, map->cells[i]));
	return true;
}

static void describe_cell(const struct map *map, const struct pmb_row *row)
{
	double margin = pmb_metric_margin(map->metric, row);

	fprintf(map->out, "%s", pmb_metric_text(map->metric, row).text);
	if (isfinite(margin))
		fprintf(map->out, " &#177; %s", pmb_metrics[map->metric].format(margin).text);
	fprintf(map->out, " with %s", pmb_row_threads_phrase(row).text);
}

/* One hue whose lightness alone carries the value, from zero, so that noise stays faint. */
static void draw_cell(const struct map *map, size_t node, size_t target)
{
	const struct pmb_row *row = map->cells[node * map->targets.count + target];
	double share = row && map->most > 0 ? pmb_metric_value(map->metric, row) / map->most : 0;
	size_t x = LEFT + target * map->cell_width, y = TOP + node * CELL_HEIGHT;
	FILE *out = map->out;

	pmb_svg_wrap(out, "<g class=\"cell\"><title>CPU node ", map->nodes.texts[node], ", ");
	pmb_svg_wrap(out, map->target_key, " ", "");
	pmb_svg_wrap(out, "", map->targets.texts[target], row ? ": " : ": not measured");
	if (row)
		describe_cell(map, row);
	fprintf(out,
		"</title><rect x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" "
		"fill=\"hsl(210,%d%%,%.0f%%)\"/>",
		x, y, map->cell_width - 2, CELL_HEIGHT - 2, row ? 70 : 0, 96 - 72 * share);
	fprintf(out, "<text class=\"x %s\" x=\"%zu\" y=\"%zu\">%s</text></g>\n",
		share > 0.7 ? "light" : "dark", x + map->cell_width / 2 - 1,
		y + CELL_HEIGHT / 2 + 3, row ? pmb_metric_text(map->metric, row).text : "-");
}

static void draw(struct map *map)
{
	size_t columns = map->targets.count, width;
	FILE *out = map->out;

	map->cell_width = PMB_MAX((WIDTH - LEFT) / columns, (size_t)LEAST_CELL_WIDTH);
	width = LEFT + columns * map->cell_width;
	pmb_svg_wrap(out,
		     width > WIDTH ? "<figure class=\"broad\"><figcaption>"
				   : "<figure><figcaption>",
		     map->title, "</figcaption>");
	fprintf(out, "<svg class=\"chart\" viewBox=\"0 0 %zu %zu\"", width,
		TOP + map->nodes.count * CELL_HEIGHT);
	pmb_svg_wrap(out, " role=\"img\" aria-label=\"", map->title, "\">\n");
	fprintf(out,
		"<text class=\"x\" x=\"%zu\" y=\"14\">%s</text>"
		"<text class=\"y\" x=\"%d\" y=\"%d\">CPU node</text>",
		(LEFT + width) / 2, map->target_key, LEFT - 4, TOP - 6);
	for (size_t target = 0; target < columns; target++) {
		fprintf(out, "<text class=\"x\" x=\"%zu\" y=\"%d\">",
			LEFT + target * map->cell_width + map->cell_width / 2, TOP - 6);
		pmb_svg_short_text(out, map->targets.texts[target],
				   map->cell_width / CHARACTER_WIDTH);
		fputs("</text>", out);
	}
	for (size_t node = 0; node < map->nodes.count; node++) {
		fprintf(out, "<text class=\"y\" x=\"%d\" y=\"%zu\">", LEFT - 8,
			TOP + node * CELL_HEIGHT + CELL_HEIGHT / 2 + 3);
		pmb_svg_short_text(out, map->nodes.texts[node], LEFT / CHARACTER_WIDTH);
		fputs("</text>", out);
		for (size_t target = 0; target < columns; target++)
			draw_cell(map, node, target);
	}
	fputs("</svg></figure>\n", out);
}

static void write_maps(FILE *out, struct pmb_rows *rows, const size_t *map_of,
		       const struct pmb_text_set *titles)
{
	fputs("<section id=\"matrix\"><h2>Placement</h2><div class=\"plots\">\n", out);
	for (size_t m = 0; m < PMB_MIN(titles->count, (size_t)MOST_MAPS); m++) {
		struct map map = { out, titles->texts[m], .nodes = { &rows->arena },
				   .targets = { &rows->arena } };

		if (fill(&map, rows, map_of, m))
			draw(&map);
	}
	fputs("</div><p class=\"note\">A cell is the best over the thread counts. Darker is more, "
	      "from zero to the largest value of its map.",
	      out);
	if (titles->count > MOST_MAPS)
		fprintf(out, " These are the first %d of %zu maps.", MOST_MAPS, titles->count);
	fputs("</p></section>\n", out);
}

void pmb_matrix_write(struct pmb_rows *rows, FILE *out)
{
	struct pmb_text_set titles = { &rows->arena };
	size_t *map_of = pmb_arena_array(&rows->arena, rows->count, sizeof(*map_of));

	for (size_t i = 0; map_of && i < rows->count; i++) {
		const char *title = title_of(&rows->rows[i], rows->overlaid, &rows->arena);

		map_of[i] = title ? pmb_text_set_index(&titles, title) : SIZE_MAX;
	}
	if (map_of && titles.count)
		write_maps(out, rows, map_of, &titles);
}
