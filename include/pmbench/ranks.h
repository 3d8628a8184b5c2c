/*
 * The processes of one run. Without mpirun there is one, and none of this touches MPI.
 * Calls that are marked collective must be made by every rank, in the same order.
 */
#ifndef PMBENCH_RANKS_H
#define PMBENCH_RANKS_H

#include "pmbench/catalog.h"

struct pmb_ranks {
	struct pmb_world world;
	bool broken; /* the others did not answer, so all that is left is pmb_ranks_close */
	struct pmb_ranks_state *state;
};

/* How many processes a launcher's environment variables say there are; 0 without a launcher. */
unsigned pmb_ranks_launched(void);
/* Collective. Fills zeroed @ranks. */
int pmb_ranks_open(struct pmb_ranks *ranks, const struct pmb_host *host, struct pmb_error *error);
/* Starts MPI in a lone process too, for an engine that needs it. */
int pmb_ranks_need_mpi(struct pmb_ranks *ranks, struct pmb_error *error);
/* Collective. If @broken, it ends every rank with this exit @status. */
void pmb_ranks_close(struct pmb_ranks *ranks, int status);

/* Collective: the largest of all the values. Without an answer in @patience_ns (0: ever), it
 * breaks. */
int pmb_ranks_max(struct pmb_ranks *ranks, int value, uint64_t patience_ns);
/* Collective: if any rank's @status is a failure, all fail with the lowest one's error, which names
 * it. */
int pmb_ranks_agree(struct pmb_ranks *ranks, int status, struct pmb_error *error);
/* Collective: fails on some rank unless all have this @digest of their steps. */
int pmb_ranks_compare(struct pmb_ranks *ranks, uint64_t digest, struct pmb_error *error);
/* Collective: rank @from's @bytes at @data become every rank's. */
void pmb_ranks_broadcast(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes);
/* Rank 0 receives, in order of rank, what each other rank sends. */
void pmb_ranks_send(struct pmb_ranks *ranks, const void *data, size_t bytes);
void pmb_ranks_receive(struct pmb_ranks *ranks, unsigned from, void *data, size_t bytes);

/* Tells the others to stop, without waiting for them; and whether any has said so. */
void pmb_ranks_raise_alarm(struct pmb_ranks *ranks);
bool pmb_ranks_alarmed(struct pmb_ranks *ranks);
/* Collective, once all have stopped. */
void pmb_ranks_clear_alarms(struct pmb_ranks *ranks);

#endif
