/* Gets a thread's files ready, in step with the other threads. */
#include "thread.h"

#include "files.h"

#define PREFAULT_STEP_BYTES (8 * PMB_MIB)

/* Each shared file falls to one of the threads. */
static bool owns(const struct pmb_thread *thread, size_t file)
{
	return !thread->task->targets.shared || file % thread->task->threads == thread->index;
}

static int prepare_files(struct pmb_thread *thread)
{
	struct pmb_io *io = &thread->io;

	for (size_t i = 0; i < io->file_count && !pmb_pool_stopping(thread->pool); i++)
		if (owns(thread, i) && pmb_file_prepare(thread->task, &io->files[i], &io->error))
			return -1;
	return 0;
}

static int attach_files(struct pmb_thread *thread)
{
	const struct pmb_engine *engine = thread->task->engine;
	struct pmb_io *io = &thread->io;

	for (size_t i = 0; engine->attach && i < io->file_count && !pmb_pool_stopping(thread->pool);
	     i++)
		if (owns(thread, i) && engine->attach(io, &io->files[i]))
			return -1;
	return 0;
}

/* Threads that overlap divide the range between them. Others each take their own. */
static struct pmb_extent prefault_share(const struct pmb_thread *thread, size_t file)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_span *span =
		&task->geometry.spans[pmb_task_target(task, thread->index, file)];
	struct pmb_extent used = span->used;
	uint64_t slice, from;

	if (!task->targets.shared || span->step >= span->length)
		return pmb_task_extent(task, thread->index, file);
	slice = pmb_round_up(used.length / task->threads + 1, PMB_HUGE_BYTES);
	from = PMB_MIN(slice * thread->index, used.length);
	return (struct pmb_extent){ used.offset + from, PMB_MIN(slice, used.length - from) };
}

static int prefault_part(struct pmb_thread *thread, size_t file, struct pmb_extent left,
			 bool writes)
{
	struct pmb_io *io = &thread->io;
	struct pmb_io_config config = io->config;

	config.writes = writes;
	while (left.length && !pmb_pool_stopping(thread->pool)) {
		struct pmb_extent step =
			pmb_parts_take(io->files[file].touched, &left, PREFAULT_STEP_BYTES);

		if (step.length &&
		    pmb_mapping_prefault(&config, &io->files[file], step, &io->error))
			return -1;
		thread->meter->prepared_bytes += step.length;
	}
	return 0;
}

/* The faults of an append are a part of what it measures. */
static int prefault(struct pmb_thread *thread, size_t file)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_span *span =
		&task->geometry.spans[pmb_task_target(task, thread->index, file)];

	if (task->pattern.reads_apart && owns(thread, file) &&
	    prefault_part(thread, file, span->filled, false))
		return -1;
	if (task->io.appends)
		return 0;
	return prefault_part(thread, file, prefault_share(thread, file), task->io.writes);
}

static int take_hold(struct pmb_thread *thread)
{
	struct pmb_io *io = &thread->io;

	for (size_t i = 0; i < io->file_count; i++) {
		io->handles[i].base = io->files[i].base;
		if (io->files[i].mapping && io->config.prefault && prefault(thread, i))
			return -1;
	}
	return thread->task->kind->leads ? 0 : thread->task->engine->start(io);
}

bool pmb_thread_prepare(struct pmb_thread *thread)
{
	/* All look for holes before any maps a file, and all have mapped before any prefaults. */
	static int (*const steps[PMB_THREAD_PREPARATIONS])(
		struct pmb_thread *) = { prepare_files, attach_files, take_hold };

	for (size_t i = 0; i < PMB_COUNT(steps); i++) {
		thread->io.failed = steps[i](thread) != 0;
		if (thread->io.failed || !pmb_pool_wait_all(thread->pool))
			return false;
	}
	return true;
}
