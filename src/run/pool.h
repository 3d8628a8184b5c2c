/* Threads that start together, stop together, and keep the first error. */
#ifndef PMBENCH_RUN_POOL_H
#define PMBENCH_RUN_POOL_H

#include "pmbench/run.h"

#include <pthread.h>

struct pmb_pool {
	/* Workers read this all the time, so nothing else in its cache line is written. */
	_Alignas(128) atomic_bool stop;
	_Alignas(128) pthread_mutex_t lock;
	pthread_cond_t changed, finished;
	struct pmb_ranks *ranks;
	uint64_t patience_ns;
	bool ranks_stopped; /* they have all been told */
	const atomic_int *signal;
	size_t size, waiting, running;
	uint64_t round;
	uint64_t released_ns; /* when the last gathering ended */
	size_t open_windows;
	bool failed;
	struct pmb_error error;
};

struct pmb_pool_work {
	size_t threads;
	void (*work)(void *context, size_t index);
	/* Called from the starting thread while the others work. */
	void (*watch)(void *context);
	void *context;
	const atomic_int *signal;
	/* If set, a gathering takes in every rank's pool, and they all stop together. */
	struct pmb_ranks *ranks;
	uint64_t patience_ns; /* for the others to hear of a stop, or 0 */
};

/* Where some of a pool's threads wait for each other, once. */
struct pmb_meeting {
	size_t missing;
	uint64_t ended_ns;
};

/* Returns when all threads have. */
int pmb_pool_run(struct pmb_pool *pool, const struct pmb_pool_work *work, struct pmb_error *error);
/* Waits for all the threads. False if the pool is stopping instead. */
bool pmb_pool_gather(struct pmb_pool *pool);
/* Returns the time at which the last one came, or at once if the pool is stopping. */
uint64_t pmb_pool_meet(struct pmb_pool *pool, struct pmb_meeting *meeting);
/* Sleeps until a time of pmb_clock_monotonic_ns, or until the pool stops. */
void pmb_pool_sleep_until(struct pmb_pool *pool, uint64_t ns);
/* Makes sure that the other ranks know of a stop. Only a pool's one thread may call it. */
void pmb_pool_resign(struct pmb_pool *pool);
void pmb_pool_stop(struct pmb_pool *pool);
void pmb_pool_fail(struct pmb_pool *pool, const struct pmb_error *error);

static inline bool pmb_pool_stopping(const struct pmb_pool *pool)
{
	return atomic_load_explicit(&pool->stop, memory_order_relaxed);
}

/* Confines the calling thread to @cpus, and sets where its new memory comes from. */
int pmb_pin(const struct pmb_host *host, const cpu_set_t *cpus, int policy, const cpu_set_t *nodes,
	    struct pmb_error *error);

/* Calls @call. If that takes a SIGBUS, returns false with the address in @fault. */
bool pmb_survive_sigbus(void (*call)(void *context), void *context, void **fault);

#endif
