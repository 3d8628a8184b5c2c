/* A thread's life before and after its timed window. */
#include "thread.h"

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

void pmb_fill_pattern(const struct pmb_job *job, char *buffer, size_t bytes)
{
	const struct pmb_byte_pattern pattern = job->buffer_pattern;
	size_t done = PMB_MIN(pattern.count, bytes);

	if (!done) {
		memset(buffer, 0, bytes);
		return;
	}
	memcpy(buffer, pattern.bytes, done);
	for (; done < bytes; done *= 2)
		memcpy(buffer + done, buffer, PMB_MIN(done, bytes - done));
}

/* A queue has a buffer for each operation, and the pattern starts afresh in each. */
static void fill_write_buffers(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	const size_t bytes = pmb_task_buffer_bytes(task, PMB_WRITE);
	const size_t stride = pmb_io_buffer_stride(&task->io);
	char *buffers = thread->io.buffers[PMB_WRITE];

	if (task->job->buffer_pattern.count)
		for (size_t at = 0; at < bytes; at += stride)
			pmb_fill_pattern(task->job, buffers + at, PMB_MIN(stride, bytes - at));
	else if (!task->job->zero_buffers)
		pmb_random_fill(&thread->random, buffers, bytes);
}

static bool make_buffers(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (!pmb_task_buffer_bytes(task, d))
			continue;
		io->buffers[d] = map_local(pmb_task_buffer_bytes(task, d));
		if (!io->buffers[d])
			return false;
	}
	if (task->io.writes)
		fill_write_buffers(thread);
	return true;
}

static bool equip(struct pmb_thread *thread)
{
	struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;

	thread->seed = pmb_task_thread_seed(task, thread->index);
	thread->barriers = task->geometry.barrier_ops;
	thread->random.state = pmb_random_derive(thread->seed, 1);
	io->config = task->io;
	io->scramble = pmb_random_derive(thread->seed, pmb_clock_monotonic_ns());
	io->clock = thread->control->clock;
	io->files = &task->files[pmb_task_first_file(task, thread->index)];
	io->file_count = task->targets.per_thread;
	io->stop = &thread->pool->stop;
	io->latency = thread->window.latency;
	io->intended = thread->window.intended;
	io->syncs = &thread->window.syncs;
	io->handles = (struct pmb_handle *)(thread + 1);
	io->dirty = (uint16_t *)(io->handles + io->file_count);
	for (size_t i = 0; i < io->file_count; i++)
		io->handles[i].fd = -1;
	thread->generator = pmb_task_generator(task, thread->index);
	return thread->generator && make_buffers(thread);
}

static size_t thread_bytes(const struct pmb_task *task)
{
	return sizeof(struct pmb_thread) +
	       task->targets.per_thread * (sizeof(struct pmb_handle) + sizeof(uint16_t));
}

static int pin(const struct pmb_task *task, unsigned index, struct pmb_error *error)
{
	const struct pmb_placement *placement = &task->placement;
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(placement->cpu_of[index], &own);
	return pmb_pin(task->host, placement->floats ? &placement->cpus : &own,
		       placement->memory_policy, &placement->memory_nodes, error);
}

struct pmb_thread *pmb_thread_new(struct pmb_task *task, unsigned index, struct pmb_pool *pool,
				  struct pmb_meter *meter, const struct pmb_control *control)
{
	struct pmb_thread *thread;
	struct pmb_error error;

	if (pin(task, index, &error))
		goto fail;
	/* Otherwise the kernel may add 50 us to every pause. */
	prctl(PR_SET_TIMERSLACK, 1);
	thread = map_local(thread_bytes(task));
	if (thread) {
		thread->task = task;
		thread->index = index;
		thread->pool = pool;
		thread->meter = meter;
		thread->control = control;
		if (equip(thread))
			return thread;
	}
	pmb_thread_delete(thread);
	(void)pmb_fail_memory(&error);
fail:
	pmb_pool_fail(pool, &error);
	return NULL;
}

void pmb_thread_delete(struct pmb_thread *thread)
{
	if (!thread)
		return;
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (thread->io.buffers[d])
			munmap(thread->io.buffers[d], pmb_task_buffer_bytes(thread->task, d));
	pmb_generator_delete(thread->generator);
	free(thread->acks.waiting);
	free(thread->state);
	munmap(thread, thread_bytes(thread->task));
}

static void live(void *context)
{
	struct pmb_thread *thread = context;

	if ((pmb_job_has_logs(thread->task->job) && pmb_logs_open(thread)) ||
	    (thread->task->job->write_iolog && pmb_saver_open(thread)))
		thread->io.failed = true;
	else if (pmb_thread_prepare(thread))
		thread->io.failed = thread->task->kind->work(thread) != 0;
}

static void read_back(void *context)
{
	struct pmb_thread *thread = context;
	struct pmb_io *io = &thread->io;

	io->config.reads = true;
	io->config.load = PMB_LOAD_COPY;
	io->config.writes = io->config.collective = false;
	io->failed = pin(thread->task, thread->index, &io->error) ||
		     thread->task->engine->start(io) || pmb_thread_verify(thread);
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

static void report_failure(const struct pmb_thread *thread)
{
	struct pmb_error error = thread->io.error;

	if (!thread->io.failed)
		return;
	pmb_error_prefix(&error, "job '%s'", thread->task->job->name);
	pmb_pool_fail(thread->pool, &error);
}

/* Calls @use, which starts the engine; then stops that, and reports a failure. */
static void use_engine(struct pmb_thread *thread, void (*use)(void *thread))
{
	const struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;
	void *fault;

	if (!pmb_survive_sigbus(use, thread, &fault))
		explain_sigbus(io, fault);
	pmb_window_close(thread);
	pmb_logs_close(thread);
	pmb_saver_close(thread);
	/* Closing is collective too, so the other ranks must first hear that it is time. */
	if (io->config.collective &&
	    (io->failed || !thread->window.finished || pmb_pool_stopping(thread->pool)) &&
	    io->state) {
		report_failure(thread);
		pmb_pool_resign(thread->pool);
		io->abandoned = thread->control->ranks->broken;
	}
	if (task->engine->stop)
		task->engine->stop(io);
	report_failure(thread);
}

void pmb_thread_work(struct pmb_thread *thread)
{
	use_engine(thread, live);
	if (thread->task->job->exitall && thread->window.finished)
		pmb_pool_stop(thread->pool);
}

void pmb_thread_read_back(struct pmb_thread *thread)
{
	thread->meter->bytes = 0;
	if (pmb_task_reads_back(thread->task))
		use_engine(thread, read_back);
}
