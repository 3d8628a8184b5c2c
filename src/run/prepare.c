/* Gets a worker's files ready, in step with the other workers. */
#include "worker.h"

#include "files.h"

#define PREFAULT_STEP_BYTES (8 * PMB_MIB)

/* Each shared file falls to one of the clones. */
static bool owns(const struct pmb_worker *worker, size_t file)
{
	return !worker->task->shared || file % worker->task->clones == worker->clone;
}

static int prepare_files(struct pmb_worker *worker)
{
	struct pmb_io *io = &worker->io;

	for (size_t i = 0; i < io->file_count && !pmb_pool_stopping(worker->pool); i++)
		if (owns(worker, i) && pmb_file_prepare(worker->task, &io->files[i], &io->error))
			return -1;
	return 0;
}

static int attach_files(struct pmb_worker *worker)
{
	const struct pmb_engine *engine = worker->task->engine;
	struct pmb_io *io = &worker->io;

	for (size_t i = 0; engine->attach && i < io->file_count && !pmb_pool_stopping(worker->pool);
	     i++)
		if (owns(worker, i) && engine->attach(io, &io->files[i]))
			return -1;
	return 0;
}

/* Clones that overlap divide the range between them. Others each take their own. */
static struct pmb_extent prefault_share(const struct pmb_worker *worker, size_t file)
{
	const struct pmb_task *task = worker->task;
	size_t index = pmb_task_first_file(task, worker->clone) + file;
	struct pmb_extent used = task->files[index].used;
	uint64_t slice, from;

	if (!task->shared || task->spans[index].step >= task->spans[index].length)
		return pmb_task_extent(task, worker->clone, index);
	slice = pmb_round_up(used.length / task->clones + 1, PMB_HUGE_BYTES);
	from = PMB_MIN(slice * worker->clone, used.length);
	return (struct pmb_extent){ used.offset + from, PMB_MIN(slice, used.length - from) };
}

static int prefault(struct pmb_worker *worker, size_t file)
{
	struct pmb_extent left = prefault_share(worker, file);
	struct pmb_io *io = &worker->io;

	while (left.length && !pmb_pool_stopping(worker->pool)) {
		struct pmb_extent step = { left.offset, PMB_MIN(left.length, PREFAULT_STEP_BYTES) };

		if (pmb_mapping_prefault(&io->config, &io->files[file], step, &io->error))
			return -1;
		worker->meter->prepared_bytes += step.length;
		left.offset += step.length;
		left.length -= step.length;
	}
	return 0;
}

static int take_hold(struct pmb_worker *worker)
{
	struct pmb_io *io = &worker->io;

	for (size_t i = 0; i < io->file_count; i++) {
		io->handles[i].base = io->files[i].base;
		if (io->files[i].mapping && io->config.prefault && prefault(worker, i))
			return -1;
	}
	return worker->task->pattern.layout.kind && !worker->task->verify.only
		       ? 0
		       : worker->task->engine->start(io);
}

bool pmb_worker_prepare(struct pmb_worker *worker)
{
	/* All look for holes before any maps a file, and all have mapped before any prefaults. */
	static int (*const steps[PMB_WORKER_PREPARATIONS])(
		struct pmb_worker *) = { prepare_files, attach_files, take_hold };

	for (size_t i = 0; i < PMB_COUNT(steps); i++) {
		worker->io.failed = steps[i](worker) != 0;
		if (worker->io.failed || !pmb_pool_gather(worker->pool))
			return false;
	}
	return true;
}
