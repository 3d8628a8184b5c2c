#include "legend.h"

#include <search.h>
#include <string.h>

struct item {
	const char *text;
	size_t index;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->text, ((const struct item *)b)->text);
}

size_t pmb_legend_index(struct pmb_legend *legend, const char *text)
{
	struct item **found = tfind(&(struct item){ text }, &legend->tree, compare), *item;
	const char **texts;

	if (found)
		return (*found)->index;
	item = pmb_arena_array(&legend->arena, 1, sizeof(*item));
	texts = pmb_arena_grow(&legend->arena, legend->texts, legend->count, sizeof(*texts));
	if (!item || !texts)
		return 0;
	*item = (struct item){ pmb_arena_copy(&legend->arena, text), legend->count };
	legend->arena.failed |= !tsearch(item, &legend->tree, compare);
	texts[legend->count] = item->text;
	legend->texts = texts;
	return legend->count++;
}

void pmb_legend_free(struct pmb_legend *legend)
{
	tdestroy(legend->tree, pmb_arena_keep);
	pmb_arena_free(&legend->arena);
}
