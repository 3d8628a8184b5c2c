/* Threads that start together, stop together, and keep the first error. */
#ifndef PMBENCH_POOL_H
#define PMBENCH_POOL_H

#include "pmbench/run.h"

#include <pthread.h>

/* Where some or all of a pool's threads wait for each other, and for those of the other ranks. */
struct pmb_barrier {
	size_t size, waiting;
	uint64_t round;
	uint64_t released_ns; /* when the last round ended */
	/* The rounds of other barriers that come first, since all ranks must take one order. */
	uint64_t after_rounds;
};

#define PMB_MOST_PAUSES 16

struct pmb_pool {
	/* Threads read this all the time, so nothing else in its cache line is written. */
	_Alignas(128) atomic_bool stop;
	_Alignas(128) pthread_mutex_t lock;
	pthread_cond_t changed, finished;
	struct pmb_ranks *ranks;
	uint64_t patience_ns;
	bool ranks_stopped; /* they have all been told */
	const atomic_int *signal;
	size_t running;
	struct pmb_barrier all;
	uint64_t rounds; /* of all its barriers */
	struct pmb_extent
		pauses[PMB_MOST_PAUSES]; /* times in which the whole process was stopped */
	size_t pause_count;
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
	/* If set, a barrier takes in every rank's pool, and they all stop together. */
	struct pmb_ranks *ranks;
	uint64_t patience_ns; /* for the others to hear of a stop, or 0 */
};

/* Returns when all threads have. */
int pmb_pool_run(struct pmb_pool *pool, const struct pmb_pool_work *work, struct pmb_error *error);
/* False if the pool is stopping instead. */
bool pmb_pool_wait(struct pmb_pool *pool, struct pmb_barrier *barrier);

static inline bool pmb_pool_wait_all(struct pmb_pool *pool)
{
	return pmb_pool_wait(pool, &pool->all);
}

/* How much of the time from @start_ns to @end_ns the process was stopped. */
uint64_t pmb_pool_paused_ns(const struct pmb_pool *pool, uint64_t start_ns, uint64_t end_ns);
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
