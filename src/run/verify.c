/* Reads back what a worker wrote, through its own engine. */
#include "worker.h"

#include "files.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

struct check {
	struct pmb_worker *worker;
	bool expect_written; /* otherwise the job may simply not have come here */
	bool only_unwritten; /* all else has been counted */
	bool replaying;	     /* so a sector can come up twice */
	void *reported;
};

void pmb_verify_fill(struct pmb_worker *worker, const struct pmb_op *op)
{
	const struct pmb_verify *verify = &worker->task->verify;

	/* It starts from the run's random number, so it differs from what any earlier run left. */
	worker->generation = worker->generation ? worker->generation + 1 : verify->run;
	worker->generation += !worker->generation;
	for (uint32_t at = 0; at < op->length; at += verify->sector_bytes)
		pmb_sector_write(worker->io.buffers[PMB_WRITE] + at, verify->sector_bytes,
				 op->offset + at, verify->run, worker->generation);
}

static int compare_ops(const void *a, const void *b)
{
	const struct pmb_op *x = a, *y = b;

	return x->file != y->file ? x->file - y->file
				  : (x->offset > y->offset) - (x->offset < y->offset);
}

static bool was_reported(struct check *check, unsigned file, uint64_t offset)
{
	struct pmb_op sector = { .offset = offset, .file = file }, *kept;

	if (!check->replaying)
		return false;
	if (tfind(&sector, &check->reported, compare_ops))
		return true;
	/* Without memory it is only reported again. */
	kept = malloc(sizeof(*kept));
	if (kept)
		*kept = sector;
	if (kept && !tsearch(kept, &check->reported, compare_ops))
		free(kept);
	return false;
}

static int check_sector(struct check *check, unsigned index, uint64_t offset, const char *sector)
{
	struct pmb_worker *worker = check->worker;
	const struct pmb_verify *verify = &worker->task->verify;
	const struct pmb_file *file = &worker->io.files[index];
	enum pmb_target_kind kind = file->target->kind;
	enum pmb_sector_state state =
		pmb_sector_check(sector, verify->sector_bytes, offset, verify->run,
				 kind == PMB_TARGET_FILE || kind == PMB_TARGET_MEMORY);

	if (state == PMB_SECTOR_OTHER_FORMAT)
		return pmb_fail(&worker->io.error,
				"verify with the job's own bs and offsets, and a pmbench as new as "
				"the one that wrote",
				"%s: offset %" PRIu64
				" was written with another sector size than %" PRIu32
				", or in a newer format",
				file->path, offset, verify->sector_bytes);
	if (state == PMB_SECTOR_UNWRITTEN && !check->expect_written) {
		worker->sectors[PMB_SECTOR_PASSED_OVER]++;
		return 0;
	}
	if ((check->only_unwritten && state != PMB_SECTOR_UNWRITTEN) ||
	    (state && was_reported(check, index, offset)))
		return 0;
	worker->sectors[PMB_SECTOR_PASSED_OVER] -= check->only_unwritten;
	worker->sectors[state]++;
	if (state) {
		pthread_mutex_lock(&worker->pool->lock);
		worker->control->bad_sector(worker->control->log, file->path, offset, state);
		pthread_mutex_unlock(&worker->pool->lock);
	}
	return 0;
}

static int check_op(struct check *check, struct pmb_op op)
{
	struct pmb_io *io = &check->worker->io;

	op.direction = PMB_READ;
	if (pmb_pool_stopping(check->worker->pool) || io->untimed(io, &op, 1) != 1)
		return -1;
	if (check->worker->task->engine->reap)
		check->worker->task->engine->reap(io, true);
	if (io->failed)
		return -1;
	for (uint32_t at = 0; at < op.length; at += check->worker->task->verify.sector_bytes)
		if (check_sector(check, op.file, op.offset + at, io->buffers[PMB_READ] + at)) {
			io->failed = true;
			return -1;
		}
	check->worker->meter->bytes += op.length;
	return 0;
}

static void sweep(struct check *check)
{
	const struct pmb_task *task = check->worker->task;
	unsigned clone = check->worker->clone;

	for (size_t file = 0; file < task->files_per_clone; file++) {
		struct pmb_extent left =
			pmb_task_extent(task, clone, pmb_task_first_file(task, clone) + file);

		while (left.length) {
			struct pmb_op op = { left.offset, PMB_MIN(left.length, task->io.most_bytes),
					     file };

			if (check_op(check, op))
				return;
			left.offset += op.length;
			left.length -= op.length;
		}
	}
}

/* The generator gives the same sequence again, so no map of what was written is needed. */
static void replay(struct check *check, uint64_t count)
{
	struct pmb_worker *worker = check->worker;
	struct pmb_tally unused = { 0 };
	struct pmb_op op;

	check->replaying = true;
	pmb_generator_start(worker->generator, &worker->task->quota, worker->seed);
	while (count-- && pmb_generator_fill(worker->generator, &op, 1, &unused))
		if ((op.direction == PMB_WRITE || worker->task->pattern.layout.kind) &&
		    check_op(check, op))
			return;
}

/* Whether the job, given @written_bytes in all, leaves no block of its range out. */
static bool wrote_everything(const struct pmb_worker *worker, uint64_t written_bytes)
{
	const struct pmb_task *task = worker->task;
	uint64_t pass = pmb_task_pass_bytes(task, worker->clone);

	return !task->pattern.read_percent && pmb_pattern_covers(&task->pattern) &&
	       written_bytes >= pass && (!task->quota.bytes || task->quota.bytes >= pass) &&
	       (!task->quota.ops || task->quota.ops >= pass / task->io.least_bytes);
}

/*
 * How far a job with a time limit got is unknown. But if it takes its blocks in a known order,
 * those that it wrote must be the first ones of that order.
 */
static void sweep_as_far_as_it_got(struct check *check)
{
	const struct pmb_task *task = check->worker->task;
	const uint64_t *sectors = check->worker->sectors;
	uint64_t written = 0;

	check->expect_written = false;
	sweep(check);
	if (!sectors[PMB_SECTOR_PASSED_OVER] || check->worker->io.failed ||
	    task->pattern.read_percent || !pmb_pattern_covers(&task->pattern) ||
	    (!pmb_pattern_is_sequential(&task->pattern) && (task->ramp_ns || !task->verify.seeded)))
		return;
	for (int state = 0; state < PMB_SECTOR_UNWRITTEN; state++)
		written += sectors[state];
	check->expect_written = check->only_unwritten = true;
	replay(check, written * task->verify.sector_bytes / task->io.most_bytes);
}

/* So that the check reads the media, and not the copy that the write left in memory. */
static int drop_cache(struct pmb_io *io)
{
	for (size_t i = 0; i < io->file_count; i++) {
		const struct pmb_file *file = &io->files[i];

		if (pmb_target_has_page_cache(file->target) &&
		    pmb_file_drop_cache(file, &io->error))
			return -1;
	}
	return 0;
}

int pmb_worker_verify(struct pmb_worker *worker)
{
	const struct pmb_task *task = worker->task;
	const struct pmb_tally *done = &worker->window.tally;
	struct check check = { worker, true };
	uint64_t written_bytes = done->bytes[PMB_WRITE];
	bool only = task->verify.only;

	if (drop_cache(&worker->io))
		return -1;
	if (only)
		written_bytes = task->verify.cut_by_time ? 0 : PMB_ENDLESS;
	if (!task->pattern.layout.kind &&
	    (task->pattern.read_percent == 100 || wrote_everything(worker, written_bytes)))
		sweep(&check);
	else if (!only)
		replay(&check, done->ops[PMB_READ] + done->ops[PMB_WRITE]);
	else if (task->pattern.layout.kind || (task->verify.seeded && !task->verify.cut_by_time))
		replay(&check, PMB_ENDLESS);
	else
		sweep_as_far_as_it_got(&check);
	tdestroy(check.reported, free);
	return worker->io.failed ? -1 : 0;
}
