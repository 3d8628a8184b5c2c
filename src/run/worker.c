/* A worker's life before and after its timed window. */
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* Fresh pages, faulted in on the calling thread's node. */
static void *map_local(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool make_buffers(struct pmb_worker *worker)
{
	const struct pmb_task *task = worker->task;
	struct pmb_io *io = &worker->io;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (!pmb_task_buffer_bytes(task, d))
			continue;
		io->buffers[d] = map_local(pmb_task_buffer_bytes(task, d));
		if (!io->buffers[d])
			return false;
	}
	if (task->io.writes && !task->zero_buffers)
		pmb_random_fill(&worker->random, io->buffers[PMB_WRITE],
				pmb_task_buffer_bytes(task, PMB_WRITE));
	return true;
}

static bool make_generator(struct pmb_worker *worker)
{
	const struct pmb_task *task = worker->task;
	size_t first = pmb_task_first_file(task, worker->clone), count = task->files_per_clone;
	struct pmb_extent *extents = calloc(count, sizeof(*extents));

	if (!extents)
		return false;
	for (size_t i = 0; i < count; i++)
		extents[i] = pmb_task_extent(task, worker->clone, first + i);
	worker->generator = pmb_generator_new(&task->pattern, extents, count);
	free(extents);
	return worker->generator;
}

static bool equip(struct pmb_worker *worker)
{
	struct pmb_task *task = worker->task;
	struct pmb_io *io = &worker->io;

	worker->seed = pmb_random_derive(task->seed, task->first_clone + worker->clone);
	if (task->io.collective || task->pattern.layout.kind == PMB_LAYOUT_MPI_IO_TEST)
		worker->barriers = pmb_layout_ops(&task->pattern.layout);
	worker->random.state = pmb_random_derive(worker->seed, 1);
	io->config = task->io;
	io->clock = worker->control->clock;
	io->files = &task->files[pmb_task_first_file(task, worker->clone)];
	io->file_count = task->files_per_clone;
	io->stop = &worker->pool->stop;
	io->latency = worker->window.latency;
	io->intended = worker->window.intended;
	io->handles = (struct pmb_handle *)(worker + 1);
	io->dirty = (uint16_t *)(io->handles + io->file_count);
	for (size_t i = 0; i < io->file_count; i++)
		io->handles[i].fd = -1;
	return make_buffers(worker) && make_generator(worker);
}

static size_t worker_bytes(const struct pmb_task *task)
{
	return sizeof(struct pmb_worker) +
	       task->files_per_clone * (sizeof(struct pmb_handle) + sizeof(uint16_t));
}

static int pin(const struct pmb_task *task, unsigned clone, struct pmb_error *error)
{
	const struct pmb_placement *placement = &task->placement;
	cpu_set_t seat;

	CPU_ZERO(&seat);
	CPU_SET(placement->seats[clone].cpu, &seat);
	return pmb_pin(task->io.host, placement->floats ? &placement->cpus : &seat,
		       placement->memory_policy, &placement->memory_nodes, error);
}

struct pmb_worker *pmb_worker_new(struct pmb_task *task, unsigned clone, struct pmb_pool *pool,
				  struct pmb_meter *meter, const struct pmb_control *control)
{
	struct pmb_worker *worker;
	struct pmb_error error;

	if (pin(task, clone, &error))
		goto fail;
	/* Otherwise the kernel may add 50 us to every pause. */
	prctl(PR_SET_TIMERSLACK, 1);
	worker = map_local(worker_bytes(task));
	if (worker) {
		worker->task = task;
		worker->clone = clone;
		worker->pool = pool;
		worker->meter = meter;
		worker->control = control;
		if (equip(worker))
			return worker;
	}
	pmb_worker_delete(worker);
	(void)pmb_fail_memory(&error);
fail:
	pmb_pool_fail(pool, &error);
	return NULL;
}

void pmb_worker_delete(struct pmb_worker *worker)
{
	if (!worker)
		return;
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (worker->io.buffers[d])
			munmap(worker->io.buffers[d], pmb_task_buffer_bytes(worker->task, d));
	pmb_generator_delete(worker->generator);
	munmap(worker, worker_bytes(worker->task));
}

static void live(void *context)
{
	struct pmb_worker *worker = context;

	if (!pmb_worker_prepare(worker))
		return;
	if (worker->task->verify.only)
		worker->io.failed = pmb_worker_verify(worker) != 0;
	else if (worker->task->pattern.layout.kind)
		worker->io.failed = pmb_worker_measure_phase(worker) != 0;
	else
		worker->io.failed = pmb_worker_measure(worker, worker->pool->released_ns) != 0;
}

static void read_back(void *context)
{
	struct pmb_worker *worker = context;
	struct pmb_io *io = &worker->io;

	io->config.reads = true;
	io->config.writes = io->config.collective = false;
	io->failed = pin(worker->task, worker->clone, &io->error) ||
		     worker->task->engine->start(io) || pmb_worker_verify(worker);
}

static void explain_sigbus(struct pmb_io *io, const char *address)
{
	pmb_error_set(&io->error, 0,
		      "look in the kernel log (dmesg) for a bad block; check that the disk is not "
		      "full, and that nothing shrinks the file",
		      "SIGBUS in the mapping of %s", io->files[0].path);
	for (const struct pmb_file *file = io->files; file < io->files + io->file_count; file++)
		if ((uintptr_t)address - (uintptr_t)file->mapping < file->mapping_bytes)
			snprintf(io->error.message, sizeof(io->error.message),
				 "%s: SIGBUS at offset %td", file->path, address - file->base);
	io->error.code = EIO;
	io->failed = true;
}

static void report_failure(const struct pmb_worker *worker)
{
	struct pmb_error error = worker->io.error;

	if (!worker->io.failed)
		return;
	pmb_error_prefix(&error, "job '%s'", worker->task->name);
	pmb_pool_fail(worker->pool, &error);
}

/* Calls @use, which starts the engine; then stops that, and reports a failure. */
static void use_engine(struct pmb_worker *worker, void (*use)(void *worker))
{
	const struct pmb_task *task = worker->task;
	struct pmb_io *io = &worker->io;
	void *fault;

	if (!pmb_survive_sigbus(use, worker, &fault))
		explain_sigbus(io, fault);
	pmb_window_close(worker);
	/* Closing is collective too, so the other ranks must first hear that it has come to that.
	 */
	if (io->config.collective &&
	    (io->failed || !worker->window.finished || pmb_pool_stopping(worker->pool)) &&
	    io->state) {
		report_failure(worker);
		pmb_pool_resign(worker->pool);
		io->abandoned = worker->control->ranks->broken;
	}
	if (task->engine->stop)
		task->engine->stop(io);
	report_failure(worker);
}

void pmb_worker_work(struct pmb_worker *worker)
{
	use_engine(worker, live);
	if (worker->task->exitall && worker->window.finished)
		pmb_pool_stop(worker->pool);
}

void pmb_worker_read_back(struct pmb_worker *worker)
{
	worker->meter->bytes = 0;
	if (worker->task->verify.checks)
		use_engine(worker, read_back);
}
