/* Stamps a thread's writes, and reads them back through its own engine. */
#include "thread.h"

#include "files.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

void pmb_thread_stamp(struct pmb_thread *thread, const struct pmb_op *op)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_marks marks = task->marks[pmb_task_target(task, thread->index, op->file)];

	/* It starts from the step's random number, so it differs from what any earlier one left. */
	thread->generation = thread->generation ? thread->generation + 1 : task->stamp;
	thread->generation += !thread->generation;
	for (uint32_t at = 0; at < op->length; at += task->sector_bytes)
		pmb_sector_write(thread->io.buffers[PMB_WRITE] + at, task->sector_bytes,
				 op->offset + at, task->stamp, thread->generation, marks);
}

int pmb_thread_drop_caches(struct pmb_thread *thread)
{
	struct pmb_io *io = &thread->io;

	for (const struct pmb_file *file = io->files; file < io->files + io->file_count; file++)
		if (pmb_target_has_page_cache(file->target) &&
		    pmb_file_drop_cache(file, &io->error))
			return -1;
	return 0;
}

int pmb_thread_read(struct pmb_thread *thread, struct pmb_op op)
{
	struct pmb_io *io = &thread->io;

	op.direction = PMB_READ;
	if (pmb_pool_stopping(thread->pool) || io->untimed(io, &op, 1) != 1)
		return -1;
	if (thread->task->engine->reap)
		thread->task->engine->reap(io, true);
	thread->meter->bytes += op.length;
	return io->failed ? -1 : 0;
}

enum pmb_sector_state pmb_thread_judge(const struct pmb_thread *thread, unsigned file,
				       uint64_t offset, const void *sector,
				       enum pmb_expectation expectation)
{
	const struct pmb_task *task = thread->task;
	enum pmb_target_kind kind = thread->io.files[file].target->kind;

	if (expectation != PMB_EXPECT_STAMP)
		return pmb_sector_examine(sector, task->sector_bytes, offset, expectation);
	return pmb_sector_check(sector, task->sector_bytes, offset, task->stamp,
				kind == PMB_TARGET_FILE || kind == PMB_TARGET_MEMORY);
}

int pmb_thread_count(struct pmb_thread *thread, unsigned file, uint64_t offset,
		     enum pmb_sector_state state)
{
	const char *path = thread->io.files[file].path;

	if (state == PMB_SECTOR_OTHER_FORMAT) {
		thread->io.failed = true;
		return pmb_fail(&thread->io.error,
				"verify with the job's own bs and offsets, and a pmbench as new as "
				"the one that wrote",
				"%s: offset %" PRIu64
				" was written with another sector size than %" PRIu32
				", or in a newer format",
				path, offset, thread->task->sector_bytes);
	}
	thread->sectors[state]++;
	if (pmb_sector_is_bad(state)) {
		pthread_mutex_lock(&thread->pool->lock);
		thread->control->bad_sector(thread->control->log, path, offset, state);
		pthread_mutex_unlock(&thread->pool->lock);
	}
	return 0;
}

static int compare_ops(const void *a, const void *b)
{
	const struct pmb_op *x = a, *y = b;

	return x->file != y->file ? x->file - y->file
				  : (x->offset > y->offset) - (x->offset < y->offset);
}

/* In a sequence, a sector can come up twice. Without memory, it is only reported again. */
static bool was_reported(void **reported, struct pmb_op sector)
{
	struct pmb_op *kept;

	if (tfind(&sector, reported, compare_ops))
		return true;
	kept = malloc(sizeof(*kept));
	if (kept)
		*kept = sector;
	if (kept && !tsearch(kept, reported, compare_ops))
		free(kept);
	return false;
}

static int check_op(struct pmb_thread *thread, struct pmb_op op, void **reported)
{
	if (pmb_thread_read(thread, op))
		return -1;
	for (uint32_t at = 0; at < op.length; at += thread->task->sector_bytes) {
		struct pmb_op sector = { op.offset + at, .file = op.file };
		enum pmb_sector_state state = pmb_thread_judge(thread, op.file, sector.offset,
							       thread->io.buffers[PMB_READ] + at,
							       thread->task->expectation);

		if (!(reported && pmb_sector_is_bad(state) && was_reported(reported, sector)) &&
		    pmb_thread_count(thread, op.file, sector.offset, state))
			return -1;
	}
	return 0;
}

static void sweep(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;

	for (size_t file = 0; file < thread->io.file_count; file++) {
		struct pmb_extent all = pmb_task_extent(task, thread->index, file);

		for (uint64_t at = 0; at < all.length; at += task->io.most_bytes)
			if (check_op(thread,
				     (struct pmb_op){ all.offset + at,
						      PMB_MIN(all.length - at, task->io.most_bytes),
						      file },
				     NULL))
				return;
	}
}

/* The generator gives the same sequence again, so no map of what was written is needed. */
static void retrace(struct pmb_thread *thread, const struct pmb_tally *done, void **reported)
{
	struct pmb_tally unused = { 0 };
	struct pmb_op op;

	for (uint64_t count = done->ops[PMB_READ] + done->ops[PMB_WRITE];
	     count && pmb_generator_fill(thread->generator, &op, 1, &unused); count--)
		if ((op.direction == PMB_WRITE || !thread->task->io.writes) &&
		    check_op(thread, op, reported))
			return;
}

/* Each stamp names the offset that its write would have had, had nobody else appended. */
static int check_ends(struct pmb_thread *thread)
{
	struct pmb_io *io = &thread->io;
	struct stat status;

	for (const struct pmb_file *file = io->files; file < io->files + io->file_count; file++)
		if (!stat(file->path, &status) &&
		    (uint64_t)status.st_size > file->used.offset + file->used.length)
			return pmb_fail(
				&io->error, "use a file that nothing else writes to",
				"cannot verify %s, since another program has appended to it",
				file->path);
	return 0;
}

int pmb_thread_verify(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_tally *done = &thread->window.tally;
	void *reported = NULL;

	if ((task->io.at_end && check_ends(thread)) || pmb_thread_drop_caches(thread))
		return -1;
	if ((!task->io.writes && !task->pattern.script) ||
	    pmb_task_fills(task, thread->index, &task->geometry.quota, done->bytes[PMB_WRITE]) ||
	    pmb_task_fills(task, thread->index, &(struct pmb_quota){ 0 },
			   thread->ramp.bytes[PMB_WRITE])) {
		sweep(thread);
	} else {
		pmb_thread_start_ramp(thread);
		retrace(thread, &thread->ramp, &reported);
		pmb_thread_rewind(thread);
		retrace(thread, done, &reported);
	}
	tdestroy(reported, free);
	return thread->io.failed ? -1 : 0;
}
