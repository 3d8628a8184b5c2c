/* The saved results that a command's operands name. */
#include "cli.h"

#include "pmbench/health.h"

#include <stdlib.h>

struct pmb_result *pmb_results_load(const struct pmb_args *args, bool *failed,
				    struct pmb_error *error)
{
	struct pmb_result *results = calloc(args->operands.count + 1, sizeof(*results));

	*failed = results ? pmb_output_check(args, error) : pmb_fail_memory(error);
	for (size_t i = 0; !*failed && i < args->operands.count; i++)
		*failed = pmb_result_load(&results[i], args->operands.items[i], error) ||
			  pmb_result_mark_curves(&results[i], error);
	return results;
}

void pmb_results_unload(struct pmb_result *results, size_t count)
{
	for (size_t i = 0; results && i < count; i++)
		pmb_result_free(&results[i]);
	free(results);
}
