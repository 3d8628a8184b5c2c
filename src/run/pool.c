#include "pmbench/pool.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define WATCH_NS (100 * PMB_MILLISECOND_NS)
/* The watching thread does almost nothing, so only a stop makes it this late. */
#define LEAST_PAUSE_NS (300 * PMB_MILLISECOND_NS)
#define STACK_BYTES PMB_MIB

struct thread {
	pthread_t id;
	struct pmb_pool *pool;
	const struct pmb_pool_work *work;
	size_t index;
};

/* glibc before 2.30 cannot be told the clock at each wait. */
static void init_monotonic(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

static void wait_until(struct pmb_pool *pool, pthread_cond_t *condition, uint64_t ns)
{
	struct timespec until = { (time_t)(ns / PMB_SECOND_NS), (long)(ns % PMB_SECOND_NS) };

	pthread_cond_timedwait(condition, &pool->lock, &until);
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
	if (pool->ranks && !pool->ranks_stopped)
		pmb_ranks_raise_alarm(pool->ranks);
	consult_ranks(pool, true);
}

bool pmb_pool_wait(struct pmb_pool *pool, struct pmb_barrier *barrier)
{
	uint64_t round;
	bool last, released;

	pthread_mutex_lock(&pool->lock);
	round = barrier->round;
	last = ++barrier->waiting == barrier->size;
	while (last && pool->rounds < barrier->after_rounds && !pool->stop)
		pthread_cond_wait(&pool->changed, &pool->lock);
	if (last && !pool->stop) {
		pthread_mutex_unlock(&pool->lock);
		consult_ranks(pool, false);
		pthread_mutex_lock(&pool->lock);
		barrier->waiting = 0;
		barrier->round += !pool->ranks_stopped;
		barrier->released_ns = pmb_clock_monotonic_ns();
		pool->rounds++;
		if (pool->ranks_stopped)
			pool->stop = true;
		pthread_cond_broadcast(&pool->changed);
	}
	while (barrier->round == round && !pool->stop)
		pthread_cond_wait(&pool->changed, &pool->lock);
	released = barrier->round != round;
	pthread_mutex_unlock(&pool->lock);
	return released;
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
	struct thread *thread = argument;
	struct pmb_pool *pool = thread->pool;

	thread->work->work(thread->work->context, thread->index);
	pthread_mutex_lock(&pool->lock);
	if (!--pool->running)
		pthread_cond_signal(&pool->finished);
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/* Returns how many started. They block the signals that stop a run, so no I/O sees EINTR. */
static size_t start_threads(struct pmb_pool *pool, const struct pmb_pool_work *work,
			    struct thread *threads)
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
		struct thread *thread = &threads[started];
		int code;

		*thread = (struct thread){ .pool = pool, .work = work, .index = started };
		code = pthread_create(&thread->id, &attributes, enter, thread);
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

/* If there are very many, the last one grows for them all. */
static void note_pause(struct pmb_pool *pool, uint64_t due_ns)
{
	uint64_t now_ns = pmb_clock_monotonic_ns();

	if (now_ns < due_ns + LEAST_PAUSE_NS)
		return;
	if (pool->pause_count < PMB_MOST_PAUSES)
		pool->pauses[pool->pause_count++].offset = due_ns;
	pool->pauses[pool->pause_count - 1].length += now_ns - due_ns;
}

uint64_t pmb_pool_paused_ns(const struct pmb_pool *pool, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t ns = 0;

	for (const struct pmb_extent *pause = pool->pauses;
	     pause < pool->pauses + pool->pause_count; pause++) {
		uint64_t from = PMB_MAX(pause->offset, start_ns);

		ns += PMB_MAX(PMB_MIN(pause->offset + pause->length, end_ns), from) - from;
	}
	return ns;
}

static void watch_threads(struct pmb_pool *pool, const struct pmb_pool_work *work, size_t missing)
{
	pthread_mutex_lock(&pool->lock);
	pool->running -= missing;
	while (pool->running) {
		uint64_t due_ns = pmb_clock_monotonic_ns() + WATCH_NS;

		wait_until(pool, &pool->finished, due_ns);
		note_pause(pool, due_ns);
		if (!pool->running)
			break;
		pthread_mutex_unlock(&pool->lock);
		if ((*work->signal || pool->stop) && work->ranks)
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
	struct thread *threads = calloc(work->threads, sizeof(*threads));
	size_t started;

	*pool = (struct pmb_pool){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.signal = work->signal,
		.ranks = work->ranks,
		.patience_ns = work->patience_ns,
		.all.size = work->threads,
		.running = work->threads,
	};
	init_monotonic(&pool->finished);
	if (!threads)
		pool->stop = pool->failed = pmb_fail_memory(&pool->error);
	started = threads ? start_threads(pool, work, threads) : 0;
	watch_threads(pool, work, work->threads - started);
	for (size_t i = 0; i < started; i++)
		pthread_join(threads[i].id, NULL);
	free(threads);
	pthread_cond_destroy(&pool->finished);
	if (pool->stop)
		pmb_pool_resign(pool);
	consult_ranks(pool, false);
	if (pool->ranks && pool->ranks_stopped)
		pmb_ranks_clear_alarms(pool->ranks);
	if (pool->failed)
		*error = pool->error;
	return pool->failed ? -1 : 0;
}
