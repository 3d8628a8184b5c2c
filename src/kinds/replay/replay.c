/* Takes one thread through its lane of a trace. */
#include "replay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define CHUNK_OPS 4096
#define MOST_SLEEP_NS (100 * PMB_MILLISECOND_NS)

struct pmb_replay {
	const struct pmb_trace *trace;
	const struct pmb_lane *lane;
	bool shifted;	 /* its files are slots of a device */
	bool commits;	 /* they are timed */
	uint64_t loaded; /* operations of this pass */
	uint64_t passes_left, pass_start_ns;
	uint64_t length; /* of the allocation that comes next */
	struct pmb_op *at, *end;
	struct pmb_op chunk[CHUNK_OPS];
	double unsynced_ns[]; /* for each file: what its writes have taken since its last sync */
};

static bool is_sync(const struct pmb_op *op)
{
	return op->direction == PMB_ACT_SYNC || op->direction == PMB_ACT_DATASYNC ||
	       op->direction == PMB_ACT_SYNCED;
}

/* It keeps the last operation, which may be a write whose sync has yet to be loaded. */
static void load(struct pmb_replay *replay, struct pmb_io *io)
{
	const size_t kept = replay->end - replay->at;
	const size_t count = PMB_MIN(CHUNK_OPS - kept, replay->lane->count - replay->loaded);
	struct pmb_op *first = replay->chunk + kept;
	ssize_t done;

	if (kept)
		*replay->chunk = *replay->at;
	done = pread(fileno(replay->trace->ops), first, count * sizeof(*first),
		     (replay->lane->first + replay->loaded) * sizeof(*first));
	if (done != (ssize_t)(count * sizeof(*first)))
		io->failed = pmb_fail_errno(&io->error, done < 0 ? errno : EIO,
					    "cannot read the trace back");
	replay->at = replay->chunk;
	replay->end = io->failed ? replay->at : first + count;
	replay->loaded += count;
	for (struct pmb_op *op = first; replay->shifted && op < replay->end; op++)
		op->offset += op->direction < PMB_DIRECTIONS ? io->files[op->file].used.offset : 0;
}

static void sync_file(struct pmb_thread *thread, const struct pmb_op *op)
{
	const struct pmb_engine *engine = thread->task->engine;
	struct pmb_io *io = &thread->io;
	const bool implied = op->direction == PMB_ACT_SYNCED;
	const bool metadata = implied ? op->offset == PMB_OPEN_SYNC : op->direction == PMB_ACT_SYNC;
	const bool end_fsync = io->config.end_fsync;
	struct pmb_syncs *syncs = io->syncs;

	if (engine->traits & PMB_ENGINE_DESCRIPTORS) {
		if (!(implied && (io->files[op->file].flags & O_DSYNC || io->config.sync)) &&
		    (metadata ? fsync : fdatasync)(io->handles[op->file].fd))
			pmb_io_fail_sync(io, op->file, errno);
	} else if (engine->finish) {
		/* What a mapping does for a last sync is what it does for any. */
		io->config.end_fsync = true;
		io->syncs = NULL;
		engine->finish(io);
		io->config.end_fsync = end_fsync;
		io->syncs = syncs;
	}
}

/* A sync, and the write just before it if there is one, whose latency includes it. */
static void time_commit(struct pmb_thread *thread, const struct pmb_op *write,
			const struct pmb_op *sync, struct pmb_tally *tally)
{
	struct pmb_replay *replay = thread->state;
	struct pmb_window *window = &thread->window;
	struct pmb_io *io = &thread->io;
	double *unsynced_ns = &replay->unsynced_ns[sync->file];
	const uint64_t start = pmb_clock_stamp(io->clock.tsc);
	uint64_t middle, end;

	if (write && io->untimed(io, write, 1) != 1)
		return;
	if (thread->task->engine->reap)
		thread->task->engine->reap(io, true);
	if (write)
		pmb_tally_ops(tally, write, 1);
	middle = pmb_clock_peek(io->clock.tsc);
	sync_file(thread, sync);
	pmb_clock_drain();
	end = pmb_clock_stamp(io->clock.tsc);
	if (io->failed)
		return;
	if (sync->direction != PMB_ACT_SYNCED)
		pmb_io_record_sync(io, middle, end);
	if (replay->commits && write) {
		pmb_io_record_one(io, write, start, end, 0);
		window->syncs.count++;
		window->syncs.ticks += end - PMB_MIN(middle, end);
	}
	if (replay->commits && (write || *unsynced_ns > 0))
		pmb_histogram_add(&window->commits,
				  (uint64_t)*unsynced_ns +
					  pmb_clock_ns_between(&io->clock, start, end));
	*unsynced_ns = 0;
}

static void commit(struct pmb_thread *thread, const struct pmb_op *write, const struct pmb_op *sync,
		   struct pmb_tally *tally)
{
	const struct pmb_replay *replay = thread->state;
	struct pmb_trace_file *file = &replay->trace->files[sync->file];

	if (file->serial)
		pthread_mutex_lock(&file->turn);
	time_commit(thread, write, sync, tally);
	if (file->serial)
		pthread_mutex_unlock(&file->turn);
}

/* A file never shrinks under another thread, or before another pass, which may have it to read. */
static bool may_shrink(const struct pmb_thread *thread, unsigned index)
{
	const struct pmb_replay *replay = thread->state;
	const struct pmb_trace_file *file = &replay->trace->files[index];

	if (replay->passes_left || (file->shared && file->read_end))
		return false;
	return thread->task->threads == replay->trace->lane_count &&
	       pmb_task_action(thread->task, index)->users == 1;
}

static void resize(struct pmb_thread *thread, const struct pmb_op *op)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_replay *replay = thread->state;
	struct pmb_io *io = &thread->io;
	const int fd = io->handles[op->file].fd;
	struct stat status;
	int code = 0;

	if (fd < 0 || io->files[op->file].target->kind != PMB_TARGET_FILE)
		return;
	if (task->engine->reap)
		task->engine->reap(io, true);
	if (op->direction == PMB_ACT_ALLOCATE)
		code = replay->length ? posix_fallocate(fd, op->offset, replay->length) : 0;
	else if (may_shrink(thread, op->file) ||
		 (!fstat(fd, &status) && (uint64_t)status.st_size < op->offset))
		code = ftruncate(fd, op->offset) ? errno : 0;
	if (code)
		io->failed = pmb_fail_errno(&io->error, code, "cannot resize %s",
					    io->files[op->file].path);
}

/* A mapping has no such call. */
static void write_back(struct pmb_thread *thread, const struct pmb_op *op)
{
	struct pmb_io *io = &thread->io;
	unsigned flags = SYNC_FILE_RANGE_WRITE;

	if (!(thread->task->engine->traits & PMB_ENGINE_DESCRIPTORS))
		return;
	if (op->direction == PMB_ACT_WRITEOUT)
		flags |= SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WAIT_AFTER;
	if (thread->task->engine->reap)
		thread->task->engine->reap(io, true);
	if (sync_file_range(io->handles[op->file].fd, io->files[op->file].used.offset + op->offset,
			    op->length, flags))
		pmb_io_fail_sync(io, op->file, errno);
}

/* False if it is still too early, so that the loop can look at the job's runtime. */
static bool wait_for(struct pmb_thread *thread, uint64_t recorded_ns)
{
	const struct pmb_replay *replay = thread->state;
	const uint64_t due_ns =
		replay->pass_start_ns + recorded_ns / thread->task->job->replay_percent * 100;

	if (thread->task->engine->reap)
		thread->task->engine->reap(&thread->io, true);
	pmb_pool_sleep_until(thread->pool,
			     PMB_MIN(due_ns, pmb_clock_monotonic_ns() + MOST_SLEEP_NS));
	return pmb_clock_monotonic_ns() >= due_ns;
}

/* Does what is at hand, which is no transfer. */
static void do_event(struct pmb_thread *thread, struct pmb_tally *tally)
{
	struct pmb_replay *replay = thread->state;
	const struct pmb_op *op = replay->at++;

	if (is_sync(op))
		commit(thread, NULL, op, tally);
	else if (op->direction == PMB_ACT_WAIT)
		replay->at -= !wait_for(thread, op->offset);
	else if (op->direction == PMB_ACT_SIZE)
		replay->length = op->offset;
	else if (op->direction == PMB_ACT_WRITEBACK || op->direction == PMB_ACT_WRITEOUT)
		write_back(thread, op);
	else
		resize(thread, op);
}

/* How many transfers can go as one batch. To time commits, its writes are all to one file. */
static size_t count_transfers(const struct pmb_replay *replay, size_t most, struct pmb_tally *tally)
{
	const struct pmb_op *ops = replay->at,
			    *end = replay->end - (replay->loaded < replay->lane->count);
	const struct pmb_op *op = ops;
	uint64_t writes = 0, bytes = 0, written = 0;

	for (end = ops + PMB_MIN(most, (size_t)(end - ops));
	     op < end && op->direction < PMB_DIRECTIONS; op++) {
		if (replay->commits &&
		    (op->file != ops->file || (op->direction == PMB_WRITE && op + 1 < replay->end &&
					       is_sync(op + 1) && op[1].file == op->file)))
			break;
		writes += op->direction;
		bytes += op->length;
		written += op->direction ? op->length : 0;
	}
	*tally = (struct pmb_tally){ { op - ops - writes, writes }, { bytes - written, written } };
	return op - ops;
}

size_t pmb_replay_batch(struct pmb_thread *thread, size_t most, bool timed, struct pmb_tally *tally)
{
	struct pmb_replay *replay = thread->state;
	struct pmb_io *io = &thread->io;
	const double *writing_ns = &io->latency[PMB_WRITE].moments.sum_ns, before_ns = *writing_ns;
	size_t count, done;

	if (replay->at == replay->end && replay->loaded == replay->lane->count) {
		if (!replay->passes_left || !replay->lane->count)
			return 0;
		replay->passes_left--;
		replay->loaded = 0;
		replay->pass_start_ns = pmb_clock_monotonic_ns();
	}
	if (replay->end - replay->at < 2 && replay->loaded < replay->lane->count)
		load(replay, io);
	if (io->failed)
		return 0;
	count = count_transfers(replay, PMB_MIN(most, (size_t)PMB_BATCH_OPS), tally);
	if (!count && replay->at->direction == PMB_WRITE) {
		commit(thread, replay->at, replay->at + 1, tally);
		replay->at += 2;
	} else if (!count) {
		do_event(thread, tally);
	} else {
		done = (timed ? io->timed : io->untimed)(io, replay->at, count);
		if (done < count) {
			*tally = (struct pmb_tally){ 0 };
			pmb_tally_ops(tally, replay->at, done);
		}
		if (replay->commits && thread->task->engine->reap)
			thread->task->engine->reap(io, true);
		replay->unsynced_ns[replay->at->file] += *writing_ns - before_ns;
		replay->at += count;
	}
	return PMB_MAX(count, 1U);
}

/* With a queue, a write's time is known only later, and those of several overlap. */
int pmb_replay_work(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	const struct pmb_trace *trace = pmb_task_trace(task);
	struct pmb_replay *replay = calloc(1, sizeof(*replay) + trace->file_count * sizeof(double));

	if (!replay)
		return pmb_fail_memory(&thread->io.error);
	thread->state = replay;
	replay->trace = trace;
	replay->lane = &trace->lanes[thread->index % trace->lane_count];
	replay->loaded = replay->lane->count;
	replay->passes_left = task->geometry.quota.loops;
	replay->at = replay->end = replay->chunk;
	replay->commits = trace->syncs && task->io.timing == PMB_TIMING_EACH && task->io.depth == 1;
	for (size_t i = 0; i < trace->file_count; i++)
		replay->shifted |= thread->io.files[i].used.offset != 0;
	return pmb_thread_measure(thread);
}
