/* write_iolog: saves a thread's operations as a trace. */
#include "iolog.h"

#include "pmbench/trace.h"

#include <stdlib.h>
#include <string.h>

struct pmb_saver {
	struct pmb_iolog_writer writer;
	struct pmb_arena arena;
	uint64_t unsynced;
	struct {
		const char *name;
		bool dirty;
	} files[];
};

static void put(struct pmb_saver *saver, size_t file, enum pmb_act act, uint64_t offset,
		uint64_t length)
{
	pmb_iolog_put(&saver->writer,
		      (struct pmb_iolog_line){ 0, saver->files[file].name, act, offset, length });
}

/* Where two files could have one name, they get numbers. */
static const char *name_of(const struct pmb_task *task, size_t target, struct pmb_arena *arena)
{
	const struct pmb_action *action = pmb_task_action(task, target);

	return pmb_iolog_name(
		action && action->target->kind != PMB_TARGET_MEMORY ? basename(action->path)
								    : "memory",
		task->job->directory.count > 1 || task->job->filename.count > 1 ? target : 0,
		arena);
}

int pmb_saver_open(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	struct pmb_io *io = &thread->io;
	struct pmb_saver *saver = thread->saver =
		calloc(1, sizeof(*saver) + io->file_count * sizeof(*saver->files));

	if (!saver)
		return pmb_fail_memory(&io->error);
	if (pmb_iolog_create(&saver->writer, pmb_task_trace_path(task, thread->index).text, 0,
			     &io->error))
		return -1;
	for (size_t i = 0; i < io->file_count; i++) {
		const struct pmb_action *action =
			pmb_task_action(task, pmb_task_target(task, thread->index, i));

		saver->files[i].name =
			name_of(task, pmb_task_target(task, thread->index, i), &saver->arena);
		put(saver, i, PMB_ACT_ADD, 0, 0);
		put(saver, i, PMB_ACT_OPEN, 0, 0);
		if (action && action->preparation != PMB_KEEP)
			put(saver, i, PMB_ACT_SIZE, action->from_bytes + action->prefill_bytes, 0);
		if (action && action->preparation == PMB_ALLOCATE &&
		    task->job->fallocate <= PMB_FALLOCATE_POSIX)
			put(saver, i, PMB_ACT_ALLOCATE, 0, action->to_bytes);
		put(saver, i, PMB_ACT_FLAGS, io->config.sync,
		    io->config.direct && task->engine->traits & PMB_ENGINE_DESCRIPTORS);
	}
	return saver->arena.failed ? pmb_fail_memory(&io->error) : 0;
}

static void put_syncs(const struct pmb_thread *thread, bool metadata)
{
	struct pmb_saver *saver = thread->saver;

	for (size_t i = 0; i < thread->io.file_count; i++) {
		if (saver->files[i].dirty)
			put(saver, i, metadata ? PMB_ACT_SYNC : PMB_ACT_DATASYNC, 0, 0);
		saver->files[i].dirty = false;
	}
	saver->unsynced = 0;
}

/* A fence is saved as a sync, which is what a replay makes a fence of. */
static uint64_t sync_interval(const struct pmb_task *task)
{
	return task->engine->traits & (PMB_ENGINE_KERNELS | PMB_ENGINE_OWN_FORMAT)
		       ? task->method.durable_every
		       : task->io.sync_every;
}

void pmb_saver_add(struct pmb_thread *thread, const struct pmb_op *ops, size_t count,
		   uint64_t start_ns)
{
	struct pmb_saver *saver = thread->saver;
	const uint64_t took_ns = pmb_clock_monotonic_ns() - start_ns;

	for (size_t i = 0; thread->window.opened && i < count; i++) {
		const struct pmb_op *op = &ops[i];

		pmb_iolog_put(
			&saver->writer,
			(struct pmb_iolog_line){
				(start_ns - thread->window.start_ns + took_ns * i / count) / 1000,
				saver->files[op->file].name, op->direction, op->offset,
				op->length });
		saver->files[op->file].dirty |= op->direction == PMB_WRITE;
		if (op->direction == PMB_WRITE && ++saver->unsynced == sync_interval(thread->task))
			put_syncs(thread, thread->io.config.sync_metadata);
	}
}

void pmb_saver_close(struct pmb_thread *thread)
{
	struct pmb_saver *saver = thread->saver;
	struct pmb_io *io = &thread->io;

	if (!saver || io->failed)
		return;
	if (thread->window.synced && sync_interval(thread->task))
		put_syncs(thread, io->config.sync_metadata);
	for (size_t i = 0; i < io->file_count; i++) {
		if (thread->window.synced && io->config.end_fsync)
			put(saver, i, PMB_ACT_SYNC, 0, 0);
		put(saver, i, PMB_ACT_CLOSE, 0, 0);
	}
}

int pmb_savers_keep(struct pmb_thread *const *threads, size_t count, struct pmb_error *error)
{
	for (size_t i = 0; i < count; i++)
		if (threads[i] && threads[i]->saver &&
		    pmb_iolog_finish(&threads[i]->saver->writer, error))
			return -1;
	for (size_t i = 0; i < count; i++)
		if (threads[i] && threads[i]->saver &&
		    pmb_iolog_keep(&threads[i]->saver->writer, error))
			return -1;
	return 0;
}

void pmb_savers_free(struct pmb_thread *const *threads, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!threads[i] || !threads[i]->saver)
			continue;
		pmb_iolog_drop(&threads[i]->saver->writer);
		pmb_arena_free(&threads[i]->saver->arena);
		free(threads[i]->saver);
		threads[i]->saver = NULL;
	}
}
