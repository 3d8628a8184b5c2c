/* A layout's timed window, which runs from opening the file to closing it, as in the original
 * tools. */
#include "hpc.h"

#include <errno.h>
#include <unistd.h>

/* A collective call needs every rank, so first they all agree to make it. */
static bool agreed(struct pmb_thread *thread)
{
	return !thread->io.failed &&
	       (!thread->io.config.collective || pmb_pool_wait_all(thread->pool));
}

static bool open_files(struct pmb_thread *thread)
{
	thread->io.failed = thread->task->engine->start(&thread->io) != 0;
	return agreed(thread);
}

/* HACC-IO gives a new file its length, or reads the header, while the other ranks wait. */
static bool begin_checkpoint(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_hpc_script *hpc = (const struct pmb_hpc_script *)task->pattern.script;
	bool heads = pmb_hpc_has_header(hpc, pmb_task_extent(task, thread->index, 0));
	struct pmb_io *io = &thread->io;

	if (heads && io->config.reads) {
		/* A run that is already over does one operation. This one is not collective. */
		thread->barriers = 0;
		if (!pmb_thread_run(thread, thread->window.start_ns, 0))
			return false;
		thread->barriers = task->geometry.barrier_ops;
	}
	/* MPI-IO has no descriptor, and has set the length itself. */
	if (heads && io->config.creates && io->handles->fd >= 0 &&
	    ftruncate(io->handles->fd, io->files->used.length))
		io->failed = pmb_fail_errno(&io->error, errno, "cannot set the length of %s",
					    io->files->path);
	return !io->failed && (!task->targets.shared || pmb_pool_wait_all(thread->pool));
}

static bool close_files(struct pmb_thread *thread)
{
	const struct pmb_engine *engine = thread->task->engine;

	if (!agreed(thread))
		return false;
	thread->io.failed = engine->finish && engine->finish(&thread->io);
	if (!agreed(thread))
		return false;
	if (engine->stop)
		engine->stop(&thread->io);
	return !thread->io.failed;
}

/* Not through the engine: MPI_File_sync does nothing on a handle that has not written. */
static bool sync_by_name(struct pmb_io *io)
{
	io->failed = pmb_file_sync(io->files->path, io->files->identity, &io->error) != 0;
	return !io->failed;
}

/*
 * The tools stop their clocks with the data still in a cache. This times the sync that they omit,
 * where one would make the data durable.
 */
static void time_sync(struct pmb_thread *thread)
{
	const struct pmb_target *target = thread->io.files->target;
	struct pmb_method method = { 0 };
	uint64_t start_ns;

	thread->io.config.end_fsync = true;
	thread->task->engine->describe(&thread->io.config, target, &method);
	if (!method.durable || pmb_targets_forget(&thread->task->targets))
		return;
	start_ns = pmb_clock_monotonic_ns();
	if (thread->task->engine->traits & PMB_ENGINE_DESCRIPTORS ? sync_by_name(&thread->io)
								  : close_files(thread))
		thread->window.sync_ns = PMB_MAX(pmb_clock_monotonic_ns() - start_ns, 1U);
}

int pmb_hpc_work(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	bool finished;

	pmb_window_open(thread);
	finished = open_files(thread) && (!task->io.header_bytes || begin_checkpoint(thread)) &&
		   pmb_thread_run(thread, thread->window.start_ns, PMB_ENDLESS) &&
		   close_files(thread);
	pmb_window_close(thread);
	thread->window.finished = thread->window.synced = finished;
	/* After all have closed, or one thread's sync would slow another's writes. */
	if (finished && task->io.writes && !task->method.durable && pmb_pool_wait_all(thread->pool))
		time_sync(thread);
	return thread->io.failed ? -1 : 0;
}

/* Merging then takes the slowest thread, as each tool does. */
void pmb_hpc_report(struct pmb_entry *entry, const struct pmb_thread *thread,
		    struct pmb_arena *arena)
{
	const struct pmb_window *window = &thread->window;
	const struct pmb_hpc_script *hpc =
		(const struct pmb_hpc_script *)thread->task->pattern.script;
	bool sums = thread->task->job->layout == PMB_LAYOUT_MPI_IO_TEST;

	(void)arena;
	entry->work.source = PMB_FROM_LAYOUT;
	entry->tool = (struct pmb_tool){ thread->task->pattern.script->name,
					 sums ? "MB/s" : "MiB/s", sums ? 1000000 : PMB_MIB };
	if (!window->finished)
		return;
	/* HACC-IO counts the header for every rank that restarts, though only one may read it. */
	entry->tool.bytes = hpc->direction == PMB_READ
				    ? hpc->header_bytes + hpc->segments * hpc->block_bytes
				    : window->tally.bytes[PMB_WRITE];
	entry->tool.sync_ns = window->sync_ns;
	entry->tool.ns = sums ? (uint64_t)(window->latency[PMB_READ].moments.sum_ns +
					   window->latency[PMB_WRITE].moments.sum_ns)
			      : entry->total.runtime_ns;
}
