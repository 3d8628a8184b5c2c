/* latency_target: the search for the deepest queue that meets it, and what came of that. */
#include "thread.h"

#include "pmbench/evidence.h"

#include <string.h>

/* Of the reads and the writes together. NAN if none was timed. */
static double percentile_ns(const struct pmb_thread *thread)
{
	struct pmb_histogram both = thread->window.latency[PMB_READ];
	struct pmb_arena arena = { 0 };
	struct pmb_latency packed;
	double ns;

	pmb_latency_pack(&packed, &thread->window.latency[PMB_WRITE], &arena);
	pmb_histogram_unpack(&both, &packed);
	pmb_latency_pack(&packed, &both, &arena);
	ns = pmb_latency_percentile_ns(&packed, thread->task->job->latency.percent);
	pmb_arena_free(&arena);
	return ns;
}

/* The buffers are there for iodepth, so a shallower queue needs only a new start. */
static bool set_depth(struct pmb_thread *thread, unsigned depth)
{
	const struct pmb_engine *engine = thread->task->engine;
	struct pmb_io *io = &thread->io;

	if (depth == io->config.depth)
		return true;
	engine->stop(io);
	io->config.depth = depth;
	io->failed = io->failed || engine->start(io);
	return !io->failed;
}

bool pmb_thread_find_depth(struct pmb_thread *thread, uint64_t origin_ns, uint64_t until_ns)
{
	const struct pmb_job_latency *asked = &thread->task->job->latency;
	unsigned least = 1, most = thread->io.config.depth;

	/* A few samples would say little of a high percentile. */
	thread->io.config.timing = PMB_TIMING_EACH;
	for (unsigned left = asked->trials; left--;) {
		const unsigned depth = (least + most + 1) / 2;

		memset(thread->window.latency, 0, sizeof(thread->window.latency));
		if (!set_depth(thread, depth) ||
		    !pmb_thread_run(thread, origin_ns, until_ns - left * asked->window_ns))
			return false;
		if (percentile_ns(thread) > (double)asked->target_ns)
			most = PMB_MAX(depth - 1, least);
		else
			least = depth;
	}
	thread->io.config.timing = thread->task->io.timing;
	return !asked->trials || set_depth(thread, least);
}

void pmb_entry_add_depth(struct pmb_entry *entry, const struct pmb_thread *thread,
			 struct pmb_arena *arena)
{
	const struct pmb_job_latency *asked = &thread->task->job->latency;
	const double ns = percentile_ns(thread);

	entry->target.ns = asked->target_ns;
	entry->target.window_ns = asked->window_ns;
	entry->target.percent = asked->percent;
	entry->target.depth = thread->io.config.depth;
	if (ns > (double)asked->target_ns)
		pmb_entry_warn(
			entry, PMB_WARNING_LATENCY_MISSED,
			pmb_arena_printf(arena,
					 "latency_target was not met: at a depth of %u, a thread's "
					 "p%g was %s",
					 thread->io.config.depth, asked->percent,
					 pmb_format_ns(ns).text),
			thread->io.config.depth > 1
				? "raise latency_window, or set iodepth to less than that depth"
				: "raise latency_target, or lower latency_percentile or numjobs",
			arena);
}
