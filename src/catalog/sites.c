/* The stacks that stand at the current step. */
#include "pmbench/catalog.h"

#include <sys/sysmacros.h>

bool pmb_stack_is_among(const struct pmb_stack *stack, const struct pmb_stack *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (pmb_stack_equal(stack, &stacks[i]))
			return true;
	return false;
}

static int find_site(struct pmb_stack_site *on_stack, const struct pmb_catalog *catalog,
		     struct pmb_error *error)
{
	const struct pmb_request *request = catalog->request;
	bool for_real = request->purpose == PMB_TO_RUN;

	if (catalog->real)
		return pmb_stack_locate(request->host, &on_stack->stack, &on_stack->site, error);
	if (pmb_stack_predict(request->host, &on_stack->stack, request->destroy_data || !for_real,
			      for_real, &on_stack->site, error))
		return -1;
	/* Each predicted filesystem has free space of its own. */
	on_stack->site.target.filesystem_id = makedev(UINT32_MAX, on_stack->id);
	return for_real ? pmb_namespace_hold(request->host, on_stack->stack.name, error) : 0;
}

const struct pmb_stack_site *pmb_catalog_site(struct pmb_catalog *catalog,
					      const struct pmb_stack *stack,
					      struct pmb_error *error)
{
	struct pmb_stack_site *on_stack;

	for (on_stack = catalog->stacks; on_stack; on_stack = on_stack->next)
		if (pmb_stack_equal(&on_stack->stack, stack))
			return on_stack;
	on_stack = pmb_arena_array(&catalog->arena, 1, sizeof(*on_stack));
	if (!on_stack) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	*on_stack =
		(struct pmb_stack_site){ *stack, .id = ++catalog->stack_count, catalog->stacks };
	if (find_site(on_stack, catalog, error))
		return NULL;
	catalog->stacks = on_stack;
	return on_stack;
}

void pmb_catalog_keep_stacks(struct pmb_catalog *catalog, const struct pmb_stack *stacks,
			     size_t count)
{
	for (struct pmb_stack_site **link = &catalog->stacks; *link;) {
		if (pmb_stack_is_among(&(*link)->stack, stacks, count))
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
}
