/* Ranks through MPI. A failure of MPI itself ends the whole job, as is its default. */
#include "pmbench/ranks.h"

#include <limits.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
	TAG_DATA,
	TAG_ALARM
};

#define YIELD_NS (2 * PMB_MILLISECOND_NS)
#define NAP_NS 200000

struct pmb_ranks_state {
	MPI_Comm world; /* apart from the one that MPI-IO uses */
	atomic_bool raised;
	unsigned *local_ranks;
};

int pmb_ranks_need_mpi(struct pmb_ranks *ranks, struct pmb_error *error)
{
	int provided;

	if (ranks->state)
		return 0;
	ranks->state = calloc(1, sizeof(*ranks->state));
	if (!ranks->state)
		return pmb_fail_memory(error);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_dup(MPI_COMM_WORLD, &ranks->state->world);
	if (provided < MPI_THREAD_MULTIPLE)
		return pmb_fail(error, "use an MPI that was built with it",
				"this MPI lacks MPI_THREAD_MULTIPLE");
	return 0;
}

/* Frees @group. */
static void find_place(MPI_Comm *group, unsigned *rank, unsigned *size)
{
	MPI_Comm_rank(*group, (int *)rank);
	MPI_Comm_size(*group, (int *)size);
	MPI_Comm_free(group);
}

static int colour_of(const cpu_set_t *cpus)
{
	uint64_t hash = 0;

	for (int i = 0; i < CPU_COUNT(cpus); i++)
		hash = pmb_random_derive(hash, pmb_cpus_nth(cpus, i));
	return (int)(hash & INT_MAX);
}

/* Launchers fill hosts in blocks, or in turn, so the least shift that crosses for all is looked
 * for. */
static void find_shift(struct pmb_ranks *ranks, unsigned host_id)
{
	struct pmb_world *world = &ranks->world;
	unsigned most = pmb_ranks_max(ranks, (int)world->local_size, 0), size = world->size, other;

	for (world->shift = 1; world->shift <= most; world->shift++) {
		MPI_Sendrecv(&host_id, 1, MPI_UNSIGNED,
			     (int)((world->rank + size - world->shift) % size), TAG_DATA, &other, 1,
			     MPI_UNSIGNED, (int)((world->rank + world->shift) % size), TAG_DATA,
			     ranks->state->world, MPI_STATUS_IGNORE);
		world->shift_crosses = !pmb_ranks_max(ranks, other == host_id, 0);
		if (world->shift_crosses)
			return;
	}
	world->shift = most;
}

int pmb_ranks_open(struct pmb_ranks *ranks, const struct pmb_host *host, struct pmb_error *error)
{
	struct pmb_world *world = &ranks->world;
	MPI_Comm local, peers;

	*world = pmb_world_alone(host);
	if (pmb_ranks_launched() < 2)
		return 0;
	if (pmb_ranks_need_mpi(ranks, error))
		return -1;
	MPI_Comm_rank(ranks->state->world, (int *)&world->rank);
	MPI_Comm_size(ranks->state->world, (int *)&world->size);
	if (world->size == 1)
		return pmb_fail(error,
				"use the mpirun of the MPI that pmbench was built with; under "
				"Slurm, try srun --mpi=pmi2",
				"%u copies were started, but they cannot find each other",
				pmb_ranks_launched());
	MPI_Comm_split_type(ranks->state->world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
	MPI_Comm_split(local, colour_of(&host->allowed), 0, &peers);
	world->local_ranks = ranks->state->local_ranks = calloc(world->size, sizeof(unsigned));
	if (pmb_ranks_agree(ranks, world->local_ranks ? 0 : pmb_fail_memory(error), error))
		return -1;
	MPI_Allgather(&world->rank, 1, MPI_UNSIGNED, ranks->state->local_ranks, 1, MPI_UNSIGNED,
		      local);
	find_place(&peers, &world->peer_rank, &world->peer_count);
	find_place(&local, &world->local_rank, &world->local_size);
	find_shift(ranks, *world->local_ranks);
	return 0;
}

void pmb_ranks_close(struct pmb_ranks *ranks, int status)
{
	if (!ranks->state)
		return;
	if (ranks->broken)
		MPI_Abort(MPI_COMM_WORLD, status);
	/* No rank may leave with a failure, and have the launcher kill rank 0, before that has
	 * saved. */
	pmb_ranks_max(ranks, 0, 0);
	MPI_Comm_free(&ranks->state->world);
	/* MPICH over UCX's TCP can hang here if a peer is still inside the last collective call. */
	if (ranks->world.size > ranks->world.local_size)
		nanosleep(&(struct timespec){ 0, 100 * PMB_MILLISECOND_NS }, NULL);
	MPI_Finalize();
	free(ranks->state->local_ranks);
	free(ranks->state);
	ranks->state = NULL;
}

/* MPI's own wait spins, and would take a core from a rank that is still measuring. */
int pmb_ranks_max(struct pmb_ranks *ranks, int value, uint64_t patience_ns)
{
	static int values[2]; /* which outlive a request that is given up */
	uint64_t start_ns = pmb_clock_monotonic_ns();
	MPI_Request request;
	int done;

	if (ranks->world.size == 1 || ranks->broken)
		return value;
	values[0] = value;
	MPI_Iallreduce(&values[0], &values[1], 1, MPI_INT, MPI_MAX, ranks->state->world, &request);
	while (!MPI_Test(&request, &done, MPI_STATUS_IGNORE) && !done && !ranks->broken) {
		uint64_t waited_ns = pmb_clock_monotonic_ns() - start_ns;

		ranks->broken = patience_ns && waited_ns > patience_ns;
		if (waited_ns < YIELD_NS)
			sched_yield();
		else
			nanosleep(&(struct timespec){ 0, NAP_NS }, NULL);
	}
	return done ? values[1] : value;
}

void pmb_ranks_broadcast(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes)
{
	if (ranks->world.size > 1 && !ranks->broken)
		MPI_Bcast(data, (int)bytes, MPI_BYTE, (int)from, ranks->state->world);
}

void pmb_ranks_send(struct pmb_ranks *ranks, const void *data, size_t bytes)
{
	MPI_Send(data, (int)bytes, MPI_BYTE, 0, TAG_DATA, ranks->state->world);
}

void pmb_ranks_receive(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes)
{
	MPI_Recv(data, (int)bytes, MPI_BYTE, (int)from, TAG_DATA, ranks->state->world,
		 MPI_STATUS_IGNORE);
}

void pmb_ranks_raise_alarm(struct pmb_ranks *ranks)
{
	if (ranks->world.size == 1 || atomic_exchange(&ranks->state->raised, true))
		return;
	for (unsigned rank = 0; rank < ranks->world.size; rank++) {
		MPI_Request request;

		if (rank == ranks->world.rank)
			continue;
		MPI_Isend(NULL, 0, MPI_BYTE, (int)rank, TAG_ALARM, ranks->state->world, &request);
		MPI_Request_free(&request);
	}
}

bool pmb_ranks_alarmed(struct pmb_ranks *ranks)
{
	int found = 0;

	if (ranks->world.size > 1)
		MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALARM, ranks->state->world, &found,
			   MPI_STATUS_IGNORE);
	return found;
}

void pmb_ranks_clear_alarms(struct pmb_ranks *ranks)
{
	int own, all;

	if (ranks->world.size == 1 || ranks->broken)
		return;
	own = atomic_exchange(&ranks->state->raised, false);
	MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_SUM, ranks->state->world);
	for (; all > own; all--)
		MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TAG_ALARM, ranks->state->world,
			 MPI_STATUS_IGNORE);
}
