/*
 * The one write that matters may be rare, so writes are sampled by class: their file, their size,
 * how far their changes spread, and whether they append or go to one of the
 * first blocks, where headers are. Classes that differ only
 * in size, place or the numbers in the file's name make a group, and the groups take turns.
 */
#include "tearing.h"

#include <ctype.h>
#include <stdlib.h>

#define HEAD_BLOCKS 4U

static size_t group_of(struct pmb_sample_plan *plan, const char *path, const char *manner)
{
	char key[PATH_MAX + sizeof(struct pmb_text)];
	size_t length = snprintf(key, sizeof(key), "%s ", manner);

	for (; *path; path++)
		if (!isdigit((unsigned char)*path))
			key[length++] = *path;
	key[length] = '\0';
	return pmb_text_set_index(&plan->group_keys, key);
}

void pmb_sample_plan_add(struct pmb_sample_plan *plan, const struct pmb_edit *edit,
			 const struct pmb_write *write, uint64_t number)
{
	const uint64_t spread = pmb_write_spread(write);
	const struct pmb_text manner =
		pmb_format_text("%ju %d", (uintmax_t)spread, !write->covered);
	const uint64_t head = PMB_MIN(write->offset / edit->span, write->covered ? HEAD_BLOCKS : 1);
	struct pmb_pick pick = { number, .order = pmb_random_derive(plan->seed, number) };
	size_t count = plan->class_keys.count, file_count = plan->paths.count, file, place;
	char key[PATH_MAX + 2 * sizeof(struct pmb_text)];
	struct pmb_write_class *class;

	if (!spread)
		return;
	plan->class_keys.arena = plan->group_keys.arena = plan->paths.arena = plan->arena;
	file = pmb_text_set_index(&plan->paths, edit->path);
	if (file == file_count)
		PMB_PUSH(plan->arena, plan->files, file_count, (struct pmb_written_file){ 0 });
	/* The records of a log come in every size. */
	snprintf(key, sizeof(key), "%s %ju %ju %s", manner.text, (uintmax_t)head,
		 (uintmax_t)(write->covered ? edit->span : (uint64_t)__builtin_clzll(edit->span)),
		 edit->path);
	pick.class = pmb_text_set_index(&plan->class_keys, key);
	if (pick.class == count)
		PMB_PUSH(plan->arena, plan->classes, count,
			 ((struct pmb_write_class){ group_of(plan, edit->path, manner.text),
						    file }));
	if (plan->arena->failed)
		return;
	plan->files[file].bytes = PMB_MAX(plan->files[file].bytes, write->offset + write->bytes);
	/* Those with the lowest random numbers stay, in that order. */
	class = &plan->classes[pick.class];
	place = PMB_MIN(class->count++, plan->writes);
	if (place < plan->writes)
		class->picks = pmb_arena_grow(plan->arena, class->picks, place, sizeof(pick));
	for (; class->picks && place && class->picks[place - 1].order > pick.order; place--)
		if (place < plan->writes)
			class->picks[place] = class->picks[place - 1];
	if (class->picks && place < plan->writes)
		class->picks[place] = pick;
}

static int by_pass(const void *first, const void *second)
{
	const struct pmb_pick *a = first, *b = second;

	if (a->pass != b->pass)
		return a->pass < b->pass ? -1 : 1;
	return (a->edit > b->edit) - (a->edit < b->edit);
}

void pmb_sample_plan_finish(struct pmb_sample_plan *plan)
{
	uint64_t *turns = pmb_arena_array(plan->arena, plan->group_keys.count + 1, sizeof(*turns));
	bool more = true;

	for (uint64_t k = 0; more && k < plan->writes && !plan->arena->failed; k++) {
		more = false;
		for (size_t i = 0; i < plan->class_keys.count; i++) {
			const struct pmb_write_class *class = &plan->classes[i];

			if (k >= class->count)
				continue;
			class->picks[k].pass = 63 - __builtin_clzll(++turns[class->group]);
			more = PMB_PUSH(plan->arena, plan->picks, plan->pick_count,
					class->picks[k]);
		}
	}
	if (plan->picks)
		qsort(plan->picks, plan->pick_count, sizeof(*plan->picks), by_pass);
}
