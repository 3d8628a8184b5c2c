/* A build without MPI has one rank. */
#include "pmbench/ranks.h"

#include <stdlib.h>

int pmb_ranks_open(struct pmb_ranks *ranks, const struct pmb_host *host, struct pmb_error *error)
{
	ranks->world = pmb_world_alone(host);
	if (pmb_ranks_launched() < 2)
		return 0;
	return pmb_fail(
		error,
		"install MPI's development package and build again, or run it without mpirun",
		"this pmbench was built without MPI, so its %u copies would each run the whole job",
		pmb_ranks_launched());
}

int pmb_ranks_need_mpi(struct pmb_ranks *ranks, struct pmb_error *error)
{
	(void)ranks;
	return pmb_fail(error, "install MPI's development package and build again",
			"this pmbench was built without MPI");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

void pmb_ranks_close(struct pmb_ranks *ranks, int status)
{
}

int pmb_ranks_max(struct pmb_ranks *ranks, int value, uint64_t patience_ns)
{
	return value;
}

void pmb_ranks_broadcast(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes)
{
}

/* There is no other rank to send, or to receive from. */
void pmb_ranks_send(struct pmb_ranks *ranks, const void *data, size_t bytes)
{
	abort();
}

void pmb_ranks_receive(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes)
{
	abort();
}

void pmb_ranks_raise_alarm(struct pmb_ranks *ranks)
{
}

bool pmb_ranks_alarmed(struct pmb_ranks *ranks)
{
	return false;
}

void pmb_ranks_clear_alarms(struct pmb_ranks *ranks)
{
}
