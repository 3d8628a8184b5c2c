/* The measuring loop, which goes round once a batch. */
#include "worker.h"

#include <fcntl.h>
#include <math.h>

/* A batch grows or shrinks to last about this long, which bounds how late a deadline is seen. */
#define BATCH_NS (PMB_MILLISECOND_NS / 2)
/* A walk needs no list, so its batch can be longer; but memory may turn slow in the middle of one.
 */
#define MOST_WALK_OPS 4096

/* A geometric gap gives every operation the same chance, whatever period the workload has. */
static uint64_t draw_sample_gap(struct pmb_worker *worker)
{
	return (uint64_t)(log1p(-pmb_random_unit(&worker->random)) /
			  log1p(-1.0 / (double)worker->task->sample_gap));
}

void pmb_worker_rewind(struct pmb_worker *worker)
{
	pmb_generator_start(worker->generator, &worker->task->quota, worker->seed);
	worker->until_sample = draw_sample_gap(worker);
}

/* Waits for what a queued engine has in flight, and takes back any of it that failed. */
static void settle(struct pmb_worker *worker)
{
	struct pmb_tally *tally = &worker->window.tally, *lost = &worker->io.lost;

	if (worker->task->engine->reap)
		worker->task->engine->reap(&worker->io, true);
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		tally->ops[d] -= lost->ops[d];
		tally->bytes[d] -= lost->bytes[d];
	}
	*lost = (struct pmb_tally){ 0 };
}

/* As fio does, so that a second pass over a disk does not measure the page cache. */
static void drop_cached_pages(struct pmb_worker *worker)
{
	const struct pmb_task *task = worker->task;
	size_t first = pmb_task_first_file(task, worker->clone);

	if (!task->invalidate || !task->method.page_cache || !task->io.reads ||
	    task->pattern.independent)
		return;
	settle(worker);
	for (size_t i = 0; i < worker->io.file_count; i++) {
		struct pmb_extent extent = pmb_task_extent(task, worker->clone, first + i);

		if (worker->io.handles[i].fd >= 0)
			posix_fadvise(worker->io.handles[i].fd, extent.offset, extent.length,
				      POSIX_FADV_DONTNEED);
	}
}

PMB_INLINE size_t do_list(struct pmb_worker *worker, size_t most, bool timed,
			  struct pmb_tally *tally)
{
	const struct pmb_task *task = worker->task;
	struct pmb_io *io = &worker->io;
	const uint64_t pass = pmb_generator_pass(worker->generator);
	size_t done, count = pmb_generator_fill(worker->generator, worker->ops,
						PMB_MIN(most, (size_t)PMB_BATCH_OPS), tally);

	if (!count)
		return 0;
	if (pass && pass != pmb_generator_pass(worker->generator))
		drop_cached_pages(worker);
	if (task->refill_buffers && worker->ops->direction == PMB_WRITE)
		pmb_random_fill(&worker->random, io->buffers[PMB_WRITE], worker->ops->length);
	if (task->verify.on && worker->ops->direction == PMB_WRITE)
		pmb_verify_fill(worker, worker->ops);

	done = (timed ? io->timed : io->untimed)(io, worker->ops, count);
	if (done < count) {
		*tally = (struct pmb_tally){ 0 };
		pmb_tally_ops(tally, worker->ops, done);
	}
	return count;
}

/* Makes and does one batch. Returns how many operations it had: 0 at the end of the quota. */
PMB_INLINE size_t do_batch(struct pmb_worker *worker, size_t most, struct pmb_tally *tally)
{
	struct pmb_io *io = &worker->io;
	const bool sampled = io->config.timing == PMB_TIMING_SAMPLED;
	const bool timed = sampled ? !worker->until_sample : io->config.timing == PMB_TIMING_EACH;
	size_t count = PMB_MIN(most, worker->until_think);

	if (sampled)
		count = timed ? 1 : PMB_MIN(count, worker->until_sample);
	if (worker->walk && !timed) {
		count = pmb_generator_reserve(worker->generator, count, tally);
		io->walk(io, worker->walk, count);
	} else {
		count = do_list(worker, count, timed, tally);
	}
	if (sampled && count)
		worker->until_sample =
			timed ? draw_sample_gap(worker) : worker->until_sample - count;
	worker->until_think -= count;
	io->paced_ops += count;
	return count;
}

PMB_INLINE void publish(_Atomic uint64_t *meter, const uint64_t amounts[PMB_DIRECTIONS])
{
	atomic_store_explicit(meter,
			      atomic_load_explicit(meter, memory_order_relaxed) +
				      amounts[PMB_READ] + amounts[PMB_WRITE],
			      memory_order_relaxed);
}

static void book(struct pmb_worker *worker, const struct pmb_tally *tally, uint64_t at_ns)
{
	pmb_tally_add(&worker->window.tally, tally);
	pmb_series_add(&worker->window.series, at_ns, tally);
	publish(&worker->meter->ops, tally->ops);
	publish(&worker->meter->bytes, tally->bytes);
}

static void plan_batches(struct pmb_worker *worker)
{
	const bool staged = worker->io.config.staged;

	worker->walk = worker->io.walk && !staged ? pmb_generator_walk(worker->generator) : NULL;
	worker->most_batch_ops = worker->walk ? MOST_WALK_OPS : PMB_BATCH_OPS;
	if (staged)
		worker->most_batch_ops = 1;
	worker->batch_ops = 1;
}

static void resize_batch(struct pmb_worker *worker, size_t count, uint64_t took_ns)
{
	if (took_ns > 2 * BATCH_NS)
		worker->batch_ops = (count + 1) / 2;
	else if (took_ns < BATCH_NS && count == worker->batch_ops)
		worker->batch_ops = PMB_MIN(2 * count, worker->most_batch_ops);
}

bool pmb_worker_run(struct pmb_worker *worker, uint64_t origin_ns, uint64_t until_ns)
{
	const struct pmb_task *task = worker->task;
	const struct pmb_clock clock = worker->io.clock;
	const uint64_t first_ns = pmb_clock_monotonic_ns(), first_ticks = pmb_clock_peek(clock.tsc);
	uint64_t now_ns = first_ns;
	bool stopped;

	worker->until_think = task->think_ns ? task->think_ops : PMB_ENDLESS;
	plan_batches(worker);
	pmb_pace_start(worker);
	do {
		size_t count = task->pace_ns > 0
				       ? pmb_pace_wait(worker, until_ns - PMB_MIN(now_ns, until_ns))
				       : worker->batch_ops;
		struct pmb_tally tally = { 0 };
		uint64_t before_ns = now_ns;

		/* What the ranks have agreed to do together is done, whatever happens meanwhile. */
		if (worker->barriers && !worker->io.failed) {
			stopped = !pmb_pool_gather(worker->pool);
			worker->barriers--;
			count = 1;
		} else {
			stopped = worker->io.failed || pmb_pool_stopping(worker->pool);
		}
		if (stopped)
			break;
		if (count) {
			count = do_batch(worker, PMB_MIN(count, worker->batch_ops), &tally);
			if (!count)
				break;
		}
		now_ns = first_ns +
			 pmb_clock_ns_between(&clock, first_ticks, pmb_clock_peek(clock.tsc));
		book(worker, &tally, now_ns - origin_ns);
		resize_batch(worker, PMB_MAX(count, 1U), now_ns - before_ns);
		if (!worker->until_think) {
			settle(worker);
			now_ns = PMB_MIN(pmb_clock_monotonic_ns() + task->think_ns,
					 PMB_MAX(until_ns, now_ns));
			pmb_pool_sleep_until(worker->pool, now_ns);
			worker->until_think = task->think_ops;
		}
	} while (now_ns < until_ns);
	settle(worker);
	return !stopped && !worker->io.failed;
}

/* The last sync can take many seconds, which Ctrl-C does not wait for. */
static int finish(struct pmb_worker *worker)
{
	const struct pmb_engine *engine = worker->task->engine;

	if (*worker->pool->signal)
		return 0;
	worker->window.synced = !engine->finish || !engine->finish(&worker->io);
	return worker->window.synced ? 0 : -1;
}

int pmb_worker_measure(struct pmb_worker *worker, uint64_t start_ns)
{
	const struct pmb_task *task = worker->task;
	uint64_t origin_ns = start_ns + task->delay_ns + task->ramp_ns;
	struct pmb_io *io = &worker->io;
	bool finished;

	pmb_pool_sleep_until(worker->pool, start_ns + task->delay_ns);
	if (task->ramp_ns) {
		/* Its own sequence, or the window would begin with what the ramp left in the
		 * caches. */
		pmb_generator_start(worker->generator, &(struct pmb_quota){ .loops = PMB_ENDLESS },
				    pmb_random_derive(worker->seed, 2));
		if (!pmb_worker_run(worker, start_ns, origin_ns))
			return io->failed ? -1 : 0;
		/* No window may pay for making the ramp's writes durable: not another thread's
		 * either. */
		if (finish(worker))
			return -1;
		drop_cached_pages(worker);
		origin_ns = pmb_pool_meet(worker->pool, worker->after_ramp);
		worker->meter->ops = worker->meter->bytes = 0;
	}
	if (pmb_pool_stopping(worker->pool))
		return 0;

	pmb_window_open(worker);
	finished = pmb_worker_run(worker, PMB_MIN(origin_ns, worker->window.start_ns),
				  task->runtime_ns ? origin_ns + task->runtime_ns : PMB_ENDLESS);
	if (io->failed || finish(worker))
		return -1;
	pmb_window_close(worker);
	worker->window.finished = finished && !*worker->pool->signal;
	return 0;
}
