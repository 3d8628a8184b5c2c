/* Holds a thread to its rate. The schedule never slips, so operations that are late stay late. */
#include "thread.h"

#include <math.h>

/* A sleep can overshoot by this much, so the last stretch is spent watching the clock. */
#define SPIN_NS (PMB_MILLISECOND_NS / 4)

/* Moves the rest of the schedule by so many of its mean gaps. */
static void shift(struct pmb_thread *thread, double gaps)
{
	thread->io.pace_origin += (uint64_t)llround(PMB_MIN(gaps * thread->io.pace_ticks, 0x1p62));
	thread->window.shifted_gaps += gaps;
}

static double draw_gap(struct pmb_thread *thread)
{
	return -log1p(-pmb_random_unit(&thread->random));
}

/* The threads that share an even rate take turns, or its operations would come in bursts. */
static double turn_of(const struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;

	if (task->job->rate_scope != PMB_RATE_OF_JOB || task->job->rate_process != PMB_RATE_LINEAR)
		return 0;
	return (task->world->rank + (double)thread->index / task->threads) / task->world->size;
}

void pmb_pace_start(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;

	io->pace_ticks = task->pace_ns * 0x1p32 / (double)io->clock.ns_per_tick_q32;
	io->pace_origin = pmb_clock_peek(io->clock.tsc);
	io->paced_ops = 0;
	thread->window.shifted_gaps = 0;
	if (task->pace_ns <= 0)
		return;
	shift(thread,
	      task->job->rate_process == PMB_RATE_POISSON ? draw_gap(thread) : turn_of(thread));
}

void pmb_pace_draw(struct pmb_thread *thread)
{
	shift(thread, draw_gap(thread) - 1);
}

size_t pmb_pace_wait(struct pmb_thread *thread, uint64_t left_ns)
{
	const struct pmb_engine *engine = thread->task->engine;
	struct pmb_io *io = &thread->io;
	/* Whatever their turns, the threads end together. */
	const double early = pmb_generator_is_spent(thread->generator) ? turn_of(thread) : 0;
	const uint64_t due = pmb_io_due(io, 0) - (uint64_t)PMB_MIN(early * io->pace_ticks, 0x1p62);
	uint64_t now = pmb_clock_peek(io->clock.tsc);
	uint64_t until =
		PMB_MIN(due, now + pmb_clock_to_ticks(&io->clock, PMB_MIN(left_ns, PMB_SECOND_NS)));

	while (now < until && !io->failed && !pmb_pool_stopping(thread->pool)) {
		uint64_t ns = pmb_clock_to_ns(&io->clock, until - now);

		/* A completion that nobody collects would seem to take until the next operation. */
		if (!(engine->reap && engine->reap(io, false)) && ns > SPIN_NS)
			pmb_pool_sleep_until(thread->pool, pmb_clock_monotonic_ns() + ns - SPIN_NS);
		now = pmb_clock_peek(io->clock.tsc);
	}
	return now < due ? 0
			 : 1 + (size_t)PMB_MIN((double)(now - due) / io->pace_ticks,
					       (double)PMB_BATCH_OPS);
}
