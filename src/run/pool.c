#include "pool.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define WATCH_NS (100 * PMB_MILLISECOND_NS)
#define STACK_BYTES PMB_MIB

struct member {
	pthread_t thread;
	struct pmb_pool *pool;
	const struct pmb_pool_work *work;
	size_t index;
};

static void wait_until(struct pmb_pool *pool, pthread_cond_t *condition, uint64_t ns)
{
	struct timespec until = { (time_t)(ns / PMB_SECOND_NS), (long)(ns % PMB_SECOND_NS) };

	pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &until);
}

void pmb_pool_stop(struct pmb_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->stop = true;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}

void pmb_pool_fail(struct pmb_pool *pool, const struct pmb_error *error)
{
	pthread_mutex_lock(&pool->lock);
	if (!pool->failed)
		pool->error = *error;
	pool->failed = true;
	pthread_mutex_unlock(&pool->lock);
	pmb_pool_stop(pool);
}

/* Every rank comes here equally often: after one has answered "stop", none comes again. */
static void consult_ranks(struct pmb_pool *pool, bool stop)
{
	if (pool->ranks && !pool->ranks_stopped)
		pool->ranks_stopped =
			pmb_ranks_max(pool->ranks, stop, stop ? pool->patience_ns : 0);
}

void pmb_pool_resign(struct pmb_pool *pool)
{
	if (pool->ranks && pool->failed)
		pmb_ranks_raise_alarm(pool->ranks);
	consult_ranks(pool, true);
}

bool pmb_pool_gather(struct pmb_pool *pool)
{
	uint64_t round;
	bool released;

	pthread_mutex_lock(&pool->lock);
	round = pool->round;
	if (!pool->stop && ++pool->waiting == pool->size) {
		pthread_mutex_unlock(&pool->lock);
		consult_ranks(pool, false);
		pthread_mutex_lock(&pool->lock);
		pool->waiting = 0;
		pool->round += !pool->ranks_stopped;
		pool->released_ns = pmb_clock_monotonic_ns();
		if (pool->ranks_stopped)
			pool->stop = true;
		pthread_cond_broadcast(&pool->changed);
	}
	while (pool->round == round && !pool->stop)
		pthread_cond_wait(&pool->changed, &pool->lock);
	released = pool->round != round;
	pthread_mutex_unlock(&pool->lock);
	return released;
}

uint64_t pmb_pool_meet(struct pmb_pool *pool, struct pmb_meeting *meeting)
{
	uint64_t ended_ns;

	pthread_mutex_lock(&pool->lock);
	meeting->ended_ns = pmb_clock_monotonic_ns();
	if (!--meeting->missing)
		pthread_cond_broadcast(&pool->changed);
	while (meeting->missing && !pool->stop)
		pthread_cond_wait(&pool->changed, &pool->lock);
	ended_ns = meeting->ended_ns;
	pthread_mutex_unlock(&pool->lock);
	return ended_ns;
}

void pmb_pool_sleep_until(struct pmb_pool *pool, uint64_t ns)
{
	uint64_t now;

	/* In slices, and not on the condition: sleepers must not share a lock while measuring. */
	while ((now = pmb_clock_monotonic_ns()) < ns && !pmb_pool_stopping(pool)) {
		struct timespec slice = { 0, (long)PMB_MIN(ns - now, WATCH_NS) };

		nanosleep(&slice, NULL);
	}
}

static void *enter(void *argument)
{
	struct member *member = argument;
	struct pmb_pool *pool = member->pool;

	member->work->work(member->work->context, member->index);
	pthread_mutex_lock(&pool->lock);
	if (!--pool->running)
		pthread_cond_signal(&pool->finished);
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/* Returns how many started. They block the signals that stop a run, so no I/O sees EINTR. */
static size_t start_members(struct pmb_pool *pool, const struct pmb_pool_work *work,
			    struct member *members)
{
	sigset_t blocked, before;
	pthread_attr_t attributes;
	struct pmb_error error;
	size_t started;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (started = 0; started < work->threads; started++) {
		struct member *member = &members[started];
		int code;

		*member = (struct member){ .pool = pool, .work = work, .index = started };
		code = pthread_create(&member->thread, &attributes, enter, member);
		if (!code)
			continue;
		pmb_error_set(&error, code, "lower numjobs, or raise the limits (ulimit -u and -v)",
			      "cannot start thread %zu of %zu", started + 1, work->threads);
		pmb_pool_fail(pool, &error);
		break;
	}
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

static void watch_members(struct pmb_pool *pool, const struct pmb_pool_work *work, size_t missing)
{
	pthread_mutex_lock(&pool->lock);
	pool->running -= missing;
	while (pool->running) {
		wait_until(pool, &pool->finished, pmb_clock_monotonic_ns() + WATCH_NS);
		if (!pool->running)
			break;
		pthread_mutex_unlock(&pool->lock);
		if (*work->signal && work->ranks)
			pmb_ranks_raise_alarm(work->ranks);
		if (*work->signal || (work->ranks && pmb_ranks_alarmed(work->ranks)))
			pmb_pool_stop(pool);
		pmb_io_wq_watch();
		work->watch(work->context);
		pthread_mutex_lock(&pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}

int pmb_pool_run(struct pmb_pool *pool, const struct pmb_pool_work *work, struct pmb_error *error)
{
	struct member *members = calloc(work->threads, sizeof(*members));
	size_t started;

	*pool = (struct pmb_pool){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.finished = PTHREAD_COND_INITIALIZER,
		.signal = work->signal,
		.ranks = work->ranks,
		.patience_ns = work->patience_ns,
		.size = work->threads,
		.running = work->threads,
	};
	if (!members)
		pool->stop = pool->failed = pmb_fail_memory(&pool->error);
	started = members ? start_members(pool, work, members) : 0;
	watch_members(pool, work, work->threads - started);
	for (size_t i = 0; i < started; i++)
		pthread_join(members[i].thread, NULL);
	free(members);
	if (pool->failed)
		pmb_pool_resign(pool);
	consult_ranks(pool, pool->stop);
	if (pool->failed)
		*error = pool->error;
	return pool->failed ? -1 : 0;
}
