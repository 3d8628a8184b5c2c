/* What holds for ranks with MPI and without. */
#include "pmbench/ranks.h"

#include <stdlib.h>

unsigned pmb_ranks_launched(void)
{
	static const char *const sizes[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
					     "SLURM_STEP_NUM_TASKS" };

	for (size_t i = 0; i < PMB_COUNT(sizes); i++) {
		const char *size = getenv(sizes[i]);

		if (size)
			return (unsigned)strtoul(size, NULL, 10);
	}
	return 0;
}

int pmb_ranks_agree(struct pmb_ranks *ranks, int status, struct pmb_error *error)
{
	const struct pmb_world *world = &ranks->world;
	int from_last;

	if (world->size == 1)
		return status;
	from_last = pmb_ranks_max(ranks, status ? (int)(world->size - world->rank) : 0, 0);
	if (status && !error->located) {
		pmb_error_prefix(error, "rank %u on %s", world->rank, world->host_name);
		error->located = true;
	}
	if (ranks->broken || !from_last)
		return status;
	pmb_ranks_broadcast(ranks, world->size - from_last, error, sizeof(*error));
	return -1;
}

int pmb_ranks_compare(struct pmb_ranks *ranks, uint64_t digest, struct pmb_error *error)
{
	int own = (int)(digest >> 33);

	if (pmb_ranks_max(ranks, own, 0) == own)
		return 0;
	return pmb_fail(
		error, "remove optional=1, to see why, and list the values of any sweep",
		"it does not skip the same jobs as another rank, or has other thread counts");
}
