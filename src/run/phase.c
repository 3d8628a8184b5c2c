/* A layout's timed window, which runs from opening the file to closing it, as in the original
 * tools. */
#include "worker.h"

#include "files.h"

/* A collective call needs every rank, so first they all agree to make it. */
static bool agreed(struct pmb_worker *worker)
{
	return !worker->io.failed &&
	       (!worker->io.config.collective || pmb_pool_gather(worker->pool));
}

static bool open_files(struct pmb_worker *worker)
{
	worker->io.failed = worker->task->engine->start(&worker->io) != 0;
	return agreed(worker);
}

static bool close_files(struct pmb_worker *worker)
{
	const struct pmb_engine *engine = worker->task->engine;

	if (!agreed(worker))
		return false;
	worker->io.failed = engine->finish && engine->finish(&worker->io);
	if (!agreed(worker))
		return false;
	if (engine->stop)
		engine->stop(&worker->io);
	return !worker->io.failed;
}

/* Not through the engine: MPI_File_sync does nothing on a handle that has not written. */
static bool sync_by_name(struct pmb_io *io)
{
	io->failed = pmb_file_sync(io->files->path, &io->error) != 0;
	return !io->failed;
}

/* The tools stop their clocks with the data still in a cache. This times the sync that they omit,
 * where one would make the data durable.
 */
static void time_sync(struct pmb_worker *worker)
{
	const struct pmb_target *target = worker->io.files->target;
	struct pmb_method method = { 0 };
	uint64_t start_ns;

	worker->io.config.end_fsync = true;
	worker->task->engine->describe(&worker->io.config, target, &method);
	if (!method.durable || (target->in_memory && !worker->task->emulation))
		return;
	start_ns = pmb_clock_monotonic_ns();
	if (worker->task->engine->traits & PMB_ENGINE_DESCRIPTORS ? sync_by_name(&worker->io)
								  : close_files(worker))
		worker->window.sync_ns = PMB_MAX(pmb_clock_monotonic_ns() - start_ns, 1U);
}

int pmb_worker_measure_phase(struct pmb_worker *worker)
{
	const struct pmb_task *task = worker->task;
	bool finished;

	pmb_window_open(worker);
	finished = open_files(worker) &&
		   pmb_worker_run(worker, worker->window.start_ns, PMB_ENDLESS) &&
		   close_files(worker);
	pmb_window_close(worker);
	worker->window.finished = worker->window.synced = finished;
	/* After all have closed, or one task's sync would slow another's writes. */
	if (finished && task->io.writes && !task->method.durable && pmb_pool_gather(worker->pool))
		time_sync(worker);
	return worker->io.failed ? -1 : 0;
}
