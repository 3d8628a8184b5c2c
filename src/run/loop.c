/* The measuring loop, which goes round once a batch. */
#include "thread.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

/* A batch grows or shrinks to last about this long, which bounds how late a deadline is seen. */
#define BATCH_NS (PMB_MILLISECOND_NS / 2)
/* A walk needs no list, so its batch can be longer; but memory may turn slow within one. */
#define MOST_WALK_OPS 16384
/* Reading the clock would be a good part of the making of a shorter list. */
#define LEAST_WATCHED_OPS 128
#define TRIAL_STEPS 1024

/* A geometric gap gives every operation the same chance, whatever period the workload has. */
static uint64_t draw_sample_gap(struct pmb_thread *thread)
{
	return (uint64_t)(log1p(-pmb_random_unit(&thread->random)) /
			  log1p(-1.0 / (double)thread->task->sample_gap));
}

/* The ramp has its own, or the window would begin with what the ramp left in the caches. */
void pmb_thread_start_ramp(struct pmb_thread *thread)
{
	pmb_generator_start(thread->generator, &(struct pmb_quota){ .loops = PMB_ENDLESS },
			    pmb_random_derive(thread->seed, 2));
}

void pmb_thread_rewind(struct pmb_thread *thread)
{
	pmb_generator_start(thread->generator, &thread->task->geometry.quota, thread->seed);
	thread->until_sample = draw_sample_gap(thread);
}

/* Waits for what a queued engine has in flight, and takes back any of it that failed. */
static void settle(struct pmb_thread *thread)
{
	struct pmb_tally *tally = &thread->window.tally, *lost = &thread->io.lost;

	if (thread->task->engine->reap)
		thread->task->engine->reap(&thread->io, true);
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		tally->ops[d] -= lost->ops[d];
		tally->bytes[d] -= lost->bytes[d];
	}
	*lost = (struct pmb_tally){ 0 };
}

/* As fio does, so that a second pass over a disk does not measure the page cache. */
static void drop_cached_pages(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;

	if (!task->job->invalidate || !task->method.page_cache || !task->io.reads ||
	    task->pattern.independent || thread->io.handles->fd < 0)
		return;
	settle(thread);
	thread->window.cache_drops++;
	for (size_t i = 0; i < thread->io.file_count; i++) {
		struct pmb_extent extent = pmb_task_extent(task, thread->index, i);

		posix_fadvise(thread->io.handles[i].fd, extent.offset, extent.length,
			      POSIX_FADV_DONTNEED);
	}
}

static void refill(struct pmb_thread *thread, char *buffer, size_t bytes)
{
	const struct pmb_job *job = thread->task->job;
	const size_t chunk = job->compress_percent && job->compress_chunk_bytes
				     ? job->compress_chunk_bytes
				     : bytes;

	if (job->dedupe_percent && pmb_random_below(&thread->random, 100) < job->dedupe_percent)
		return;
	for (size_t at = 0; at < bytes; at += chunk) {
		const size_t part = PMB_MIN(chunk, bytes - at),
			     zeros = part * job->compress_percent / 100;

		pmb_random_fill(&thread->random, buffer + at, part - zeros);
		pmb_fill_pattern(job, buffer + at + part - zeros, zeros);
	}
}

PMB_INLINE size_t do_list(struct pmb_thread *thread, size_t most, bool timed,
			  struct pmb_tally *tally)
{
	const struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;
	const uint64_t pass = pmb_generator_pass(thread->generator);
	/* Only a mapping is so fast that making its list can matter. */
	const bool watched = most >= LEAST_WATCHED_OPS && task->engine->traits & PMB_ENGINE_MAPPED;
	const uint64_t before = watched ? pmb_clock_peek(io->clock.tsc) : 0;
	const uint64_t start_ns = thread->saver ? pmb_clock_monotonic_ns() : 0;
	size_t done, count = pmb_generator_fill(thread->generator, thread->ops,
						PMB_MIN(most, (size_t)PMB_BATCH_OPS), tally);

	if (watched)
		thread->window.drawing_ns +=
			pmb_clock_ns_between(&io->clock, before, pmb_clock_peek(io->clock.tsc));
	if (!count)
		return 0;
	if (pass && pass != pmb_generator_pass(thread->generator))
		drop_cached_pages(thread);
	if (task->job->refill_buffers && thread->ops->direction == PMB_WRITE)
		refill(thread, io->buffers[PMB_WRITE], thread->ops->length);
	if (task->sector_bytes && thread->ops->direction == PMB_WRITE)
		pmb_thread_stamp(thread, thread->ops);

	done = (timed ? io->timed : io->untimed)(io, thread->ops, count);
	if (thread->saver)
		pmb_saver_add(thread, thread->ops, done, start_ns);
	if (done < count) {
		*tally = (struct pmb_tally){ 0 };
		pmb_tally_ops(tally, thread->ops, done);
	} else if (task->job->verify_log && thread->ops->direction == PMB_WRITE) {
		pmb_thread_wrote(thread, thread->ops);
	}
	return count;
}

static bool is_poisson(const struct pmb_task *task)
{
	return task->pace_ns > 0 && task->job->rate_process == PMB_RATE_POISSON;
}

/* Makes and does one batch. Returns how many operations it had: 0 at the end of the quota. */
PMB_INLINE size_t do_batch(struct pmb_thread *thread, size_t most, struct pmb_tally *tally)
{
	struct pmb_io *io = &thread->io;
	const bool sampled = io->config.timing == PMB_TIMING_SAMPLED;
	const bool timed = sampled ? !thread->until_sample : io->config.timing == PMB_TIMING_EACH;
	size_t count = PMB_MIN(most, thread->until_think);

	if (sampled)
		count = timed ? 1 : PMB_MIN(count, thread->until_sample);
	if (thread->walk && !timed) {
		count = pmb_generator_reserve(thread->generator, count);
		io->walk(io, thread->walk, count);
		pmb_generator_tally(thread->generator, count, tally);
		thread->window.drawing_ns += (uint64_t)(thread->step_ns * (double)count);
	} else if (thread->task->kind->batch) {
		count = thread->task->kind->batch(thread, count, timed, tally);
	} else {
		count = do_list(thread, count, timed, tally);
	}
	if (sampled && count)
		thread->until_sample =
			timed ? draw_sample_gap(thread) : thread->until_sample - count;
	thread->until_think -= count;
	io->paced_ops += count;
	if (count && is_poisson(thread->task))
		pmb_pace_draw(thread);
	return count;
}

PMB_INLINE void publish(_Atomic uint64_t *meter, const uint64_t amounts[PMB_DIRECTIONS])
{
	atomic_store_explicit(meter,
			      atomic_load_explicit(meter, memory_order_relaxed) +
				      amounts[PMB_READ] + amounts[PMB_WRITE],
			      memory_order_relaxed);
}

static void book(struct pmb_thread *thread, const struct pmb_tally *tally, uint64_t at_ns)
{
	pmb_tally_add(&thread->window.tally, tally);
	pmb_series_add(&thread->window.series, at_ns, tally);
	publish(&thread->meter->ops, tally->ops);
	publish(&thread->meter->bytes, tally->bytes);
}

/* A walk's steps lie between its accesses, where they cannot be timed. */
static double time_step(struct pmb_io *io, struct pmb_walk walk)
{
	uint64_t least_ns = UINT64_MAX;

	for (int trial = 0; trial < 4; trial++) {
		const uint64_t before = pmb_clock_stamp(io->clock.tsc);

		io->rehearse(io, &walk, TRIAL_STEPS);
		least_ns = PMB_MIN(least_ns, pmb_clock_ns_between(&io->clock, before,
								  pmb_clock_stamp(io->clock.tsc)));
	}
	return (double)least_ns / TRIAL_STEPS;
}

static void plan_batches(struct pmb_thread *thread)
{
	const bool staged = thread->io.config.staged;

	thread->walk = thread->io.walk && !staged && !thread->saver
			       ? pmb_generator_walk(thread->generator)
			       : NULL;
	if (thread->walk && thread->step_ns <= 0)
		thread->step_ns = time_step(&thread->io, *thread->walk);
	thread->most_batch_ops = thread->walk ? MOST_WALK_OPS : PMB_BATCH_OPS;
	if (staged || is_poisson(thread->task))
		thread->most_batch_ops = 1;
	thread->batch_ops = 1;
}

static void resize_batch(struct pmb_thread *thread, size_t count, uint64_t took_ns)
{
	if (took_ns > 2 * BATCH_NS)
		thread->batch_ops = (count + 1) / 2;
	else if (took_ns < BATCH_NS && count == thread->batch_ops)
		thread->batch_ops = PMB_MIN(2 * count, thread->most_batch_ops);
}

bool pmb_thread_run(struct pmb_thread *thread, uint64_t origin_ns, uint64_t until_ns)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_clock clock = thread->io.clock;
	const uint64_t first_ns = pmb_clock_monotonic_ns(), first_ticks = pmb_clock_peek(clock.tsc);
	uint64_t now_ns = first_ns;
	bool stopped;

	thread->until_think = task->job->thinktime_ns ? task->job->thinktime_blocks : PMB_ENDLESS;
	plan_batches(thread);
	pmb_pace_start(thread);
	do {
		size_t count = task->pace_ns > 0
				       ? pmb_pace_wait(thread, until_ns - PMB_MIN(now_ns, until_ns))
				       : thread->batch_ops;
		struct pmb_tally tally = { 0 };
		uint64_t before_ns = now_ns;

		/* What the ranks have agreed to do together is done, whatever happens meanwhile. */
		if (thread->barriers && !thread->io.failed) {
			settle(thread);
			stopped = !pmb_pool_wait_all(thread->pool);
			thread->barriers--;
			count = 1;
		} else {
			stopped = thread->io.failed || pmb_pool_stopping(thread->pool);
		}
		if (stopped)
			break;
		if (count) {
			count = do_batch(thread, PMB_MIN(count, thread->batch_ops), &tally);
			if (!count)
				break;
		}
		now_ns = first_ns +
			 pmb_clock_ns_between(&clock, first_ticks, pmb_clock_peek(clock.tsc));
		book(thread, &tally, now_ns - origin_ns);
		if (thread->logs)
			pmb_logs_book(thread->logs, &tally, now_ns);
		resize_batch(thread, PMB_MAX(count, 1U), now_ns - before_ns);
		if (!thread->until_think) {
			settle(thread);
			now_ns = PMB_MIN(pmb_clock_monotonic_ns() + task->job->thinktime_ns,
					 PMB_MAX(until_ns, now_ns));
			pmb_pool_sleep_until(thread->pool, now_ns);
			thread->until_think = task->job->thinktime_blocks;
		}
	} while (now_ns < until_ns && !(thread->steady && thread->steady->attained));
	settle(thread);
	return !stopped && !thread->io.failed;
}

/* The last sync can take many seconds, which Ctrl-C does not wait for. */
static int finish(struct pmb_thread *thread)
{
	const struct pmb_engine *engine = thread->task->engine;
	const uint64_t start_ns = pmb_clock_monotonic_ns();

	if (*thread->pool->signal)
		return 0;
	thread->window.synced = !engine->finish || !engine->finish(&thread->io);
	thread->window.last_sync_ns = pmb_clock_monotonic_ns() - start_ns;
	return thread->window.synced ? pmb_thread_acknowledge(thread) : -1;
}

/* A job that asks to start cold must not find its pages mapped by the ramp. */
static int cool_mappings(struct pmb_thread *thread)
{
	struct pmb_io *io = &thread->io;

	if (io->config.prefault || !(thread->task->engine->traits & PMB_ENGINE_MAPPED))
		return 0;
	for (const struct pmb_file *file = io->files; file < io->files + io->file_count; file++)
		madvise(file->mapping, file->mapping_bytes, MADV_DONTNEED);
	return thread->task->job->invalidate ? pmb_thread_drop_caches(thread) : 0;
}

/* Moves @origin_ns on to when the last of the ramps beside this one is over. */
static int ramp(struct pmb_thread *thread, uint64_t start_ns, uint64_t *origin_ns)
{
	const struct pmb_job_latency *search = &thread->task->job->latency;
	bool finished;

	pmb_thread_start_ramp(thread);
	finished =
		pmb_thread_run(thread, start_ns, *origin_ns - search->trials * search->window_ns) &&
		pmb_thread_find_depth(thread, start_ns, *origin_ns);
	thread->ramp = thread->window.tally;
	thread->window.tally = (struct pmb_tally){ 0 };
	if (!finished)
		return thread->io.failed ? -1 : 0;
	/* No window may pay for making the ramp's writes durable: not another thread's either. */
	if (finish(thread))
		return -1;
	if (!pmb_pool_wait(thread->pool, thread->after_ramp))
		return 0;
	drop_cached_pages(thread);
	if (cool_mappings(thread))
		return -1;
	if (pmb_pool_wait(thread->pool, thread->after_ramp))
		*origin_ns = thread->after_ramp->released_ns;
	thread->meter->ops = thread->meter->bytes = 0;
	return 0;
}

int pmb_thread_measure(struct pmb_thread *thread)
{
	const struct pmb_job *job = thread->task->job;
	uint64_t start_ns = thread->pool->all.released_ns;
	uint64_t origin_ns = start_ns + job->startdelay_ns + job->ramp_time_ns;
	struct pmb_io *io = &thread->io;
	bool finished;

	pmb_pool_sleep_until(thread->pool, start_ns + job->startdelay_ns);
	if (job->ramp_time_ns && ramp(thread, start_ns, &origin_ns))
		return -1;
	if (pmb_pool_stopping(thread->pool))
		return 0;

	pmb_window_open(thread);
	finished = pmb_thread_run(thread, PMB_MIN(origin_ns, thread->window.start_ns),
				  job->runtime_ns ? origin_ns + job->runtime_ns : PMB_ENDLESS);
	if (io->failed || finish(thread))
		return -1;
	pmb_window_close(thread);
	thread->window.finished = finished && !*thread->pool->signal;
	return 0;
}
