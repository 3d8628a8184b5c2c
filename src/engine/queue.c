#include "queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct slot {
	struct pmb_op op;
	uint64_t start, due, sync_start; /* in ticks */
	bool timed, busy, syncing;
};

struct queue {
	const struct pmb_backend *backend;
	void *ring;
	bool broken; /* the kernel refused a call, so nothing more will complete */
	unsigned *idle;
	unsigned idle_count;
	unsigned unsubmitted, submit_every;
	uint64_t freed_at; /* when a full queue last made room, or 0 if it has drained since */
	struct slot slots[];
};

/* A write is complete only after its sync, which takes the write's place in the queue. */
static void begin_sync(struct pmb_io *io, unsigned index, uint64_t now)
{
	struct queue *queue = io->state;
	struct slot *slot = &queue->slots[index];
	struct pmb_handle *handle = &io->handles[slot->op.file];

	io->unsynced = io->dirty_count = 0;
	handle->dirty = false;
	slot->syncing = true;
	slot->sync_start = now;
	queue->backend->prepare(queue->ring, io, index, &slot->op, NULL);
}

static bool succeeded(struct pmb_io *io, const struct slot *slot, int64_t result)
{
	if (result == (slot->syncing ? 0 : slot->op.length))
		return true;
	if (!io->failed && slot->syncing)
		pmb_io_fail_sync(io, slot->op.file, (int)-result);
	else if (!io->failed)
		pmb_io_fail(io, &slot->op, result);
	return false;
}

void pmb_queue_complete(struct pmb_io *io, unsigned index, int64_t result, uint64_t now)
{
	struct queue *queue = io->state;
	struct slot *slot = &queue->slots[index];
	const struct pmb_op *op = &slot->op;
	bool done = succeeded(io, slot, result);

	if (done && !slot->syncing && op->direction == PMB_WRITE &&
	    pmb_io_wrote(io, op, io->config.sync_every)) {
		if (io->dirty_count == 1 && !io->config.ring.hipri) {
			begin_sync(io, index, now);
			return;
		}
		/* A sync of several files, or on a polled ring, holds this thread, and is part of
		 * this write. */
		done = !pmb_descriptors_sync(io);
		now = pmb_clock_stamp(io->clock.tsc);
	}
	if (done && slot->syncing)
		pmb_io_record_sync(io, slot->sync_start, now);
	if (!done)
		pmb_tally_ops(&io->lost, op, 1);
	else if (slot->timed)
		pmb_io_record_one(io, op, slot->start, now, slot->due);
	if (io->config.staged && op->direction == PMB_READ)
		memcpy(io->buffers[PMB_READ], pmb_queue_buffer(io, index, PMB_READ), op->length);
	slot->busy = false;
	queue->idle[queue->idle_count++] = index;
}

static void check_call(struct pmb_io *io, int code)
{
	struct queue *queue = io->state;

	if (!code || code == EINTR)
		return;
	if (!io->failed)
		pmb_error_set(&io->error, code, NULL, "%s failed on %s", queue->backend->name,
			      io->files->path);
	for (unsigned i = 0; i < io->config.depth && !queue->broken; i++)
		if (queue->slots[i].busy)
			pmb_tally_ops(&io->lost, &queue->slots[i].op, 1);
	io->failed = queue->broken = true;
}

static void enter(struct pmb_io *io, unsigned least)
{
	const uint64_t most = io->config.batches.most_complete;
	struct queue *queue = io->state;

	queue->unsubmitted = 0;
	check_call(io, -queue->backend->enter(
			       queue->ring, least,
			       PMB_MIN(most ? PMB_MAX(most, least) : UINT64_MAX, io->config.depth),
			       io));
}

PMB_INLINE void make_room(struct pmb_io *io)
{
	const struct pmb_batches *batches = &io->config.batches;
	const unsigned depth = io->config.depth;
	const unsigned least = PMB_MIN(batches->least_complete, depth);
	const unsigned wanted = PMB_MAX(PMB_MAX(least, 1U),
					batches->low ? depth - PMB_MIN(batches->low, depth) : 0);
	struct queue *queue = io->state;

	if (queue->idle_count)
		return;
	while (queue->idle_count < wanted && !io->failed) {
		enter(io, PMB_MIN(least, wanted - queue->idle_count));
		queue->freed_at =
			io->config.staged || io->pace_ticks > 0 ? 0 : pmb_clock_peek(io->clock.tsc);
	}
}

/* Flat out, an operation starts when its place is free: waiting for its submission counts. */
PMB_INLINE uint64_t start_of(const struct pmb_io *io, bool timed)
{
	const struct queue *queue = io->state;

	return !timed || queue->freed_at ? queue->freed_at : pmb_clock_peek(io->clock.tsc);
}

PMB_INLINE size_t submit(struct pmb_io *io, const struct pmb_op *ops, size_t count, bool timed)
{
	struct queue *queue = io->state;
	size_t done;

	for (done = 0; done < count; done++) {
		const struct pmb_op *op = &ops[done];
		unsigned index;
		char *buffer;

		make_room(io);
		if (io->failed || atomic_load_explicit(io->stop, memory_order_relaxed))
			break;
		index = queue->idle[--queue->idle_count];
		buffer = pmb_queue_buffer(io, index, op->direction);
		if (io->config.staged && op->direction == PMB_WRITE)
			memcpy(buffer, io->buffers[PMB_WRITE], op->length);
		pmb_io_scramble(io, op, buffer);
		queue->slots[index] =
			(struct slot){ *op, start_of(io, timed), pmb_io_due(io, done), 0, timed,
				       true };
		queue->backend->prepare(queue->ring, io, index, op, buffer);
		io->depths[PMB_MIN(31 - __builtin_clz(io->config.depth - queue->idle_count),
				   PMB_DEPTH_LEVELS - 1)]++;
		if (++queue->unsubmitted == queue->submit_every && queue->idle_count) {
			queue->unsubmitted = 0;
			check_call(io, -queue->backend->submit(queue->ring));
		}
	}
	/* The thread goes on to fill its next buffer, which no operation should wait for. */
	if (io->config.staged && queue->idle_count && !io->failed)
		enter(io, 0);
	else if (io->config.staged)
		make_room(io);
	return done;
}

static size_t submit_untimed(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return submit(io, ops, count, false);
}

static size_t submit_timed(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	return submit(io, ops, count, true);
}

size_t pmb_queue_reap(struct pmb_io *io, bool all)
{
	struct queue *queue = io->state;

	queue->freed_at = 0;
	while (queue->idle_count < io->config.depth && !queue->broken) {
		enter(io, all);
		if (!all)
			break;
	}
	return queue->broken ? 0 : io->config.depth - queue->idle_count;
}

static int open_ring(const struct pmb_backend *backend, void **ring,
		     const struct pmb_io_config *config, struct pmb_error *error)
{
	int code = -backend->open(ring, config);

	if (!code)
		return 0;
	pmb_error_set(error, code, backend->remedy, "this kernel does not allow %s at iodepth=%u",
		      backend->name, config->depth);
	return -1;
}

int pmb_queue_check(const struct pmb_backend *backend, const struct pmb_io_config *config,
		    const struct pmb_file *file, struct pmb_error *error)
{
	void *ring = NULL;

	if (config->ring.hipri && !config->direct)
		return pmb_fail(error, "add direct=1, or remove hipri",
				"only direct I/O can be polled");
	if (pmb_descriptors_check(config, file, error) ||
	    (file->first && open_ring(backend, &ring, config, error)))
		return -1;
	if (ring)
		backend->close(ring);
	return 0;
}

void pmb_queue_describe(const struct pmb_backend *backend, const struct pmb_io_config *config,
			const struct pmb_target *target, struct pmb_method *method)
{
	const struct pmb_ring_options *ring = &config->ring;
	char call[80];

	snprintf(call, sizeof(call), "%s %sx%u%s%s%s%s%s", backend->name,
		 config->seeks_depth ? "up to " : "", config->depth, ring->hipri ? " hipri" : "",
		 ring->fixedbufs ? " fixedbufs" : "", ring->registerfiles ? " registerfiles" : "",
		 ring->sqthread_poll ? " sqpoll" : "", ring->force_async ? " async" : "");
	pmb_descriptors_describe(config, target, (const char *[]){ call, call }, method);
	method->note = backend->note;
	if (!config->direct && config->depth > 1 && backend->buffered_note)
		method->note = backend->buffered_note;
	if (ring->sqthread_poll)
		method->note =
			"sqthread_poll keeps a kernel thread busy, whose CPU time is not counted";
}

int pmb_queue_start(const struct pmb_backend *backend, struct pmb_io *io)
{
	unsigned depth = io->config.depth;
	struct queue *queue = io->state =
		calloc(1, sizeof(*queue) + depth * (sizeof(*queue->slots) + sizeof(*queue->idle)));

	if (!queue)
		return pmb_fail_memory(&io->error);
	queue->backend = backend;
	queue->idle = (unsigned *)(queue->slots + depth);
	for (; queue->idle_count < depth; queue->idle_count++)
		queue->idle[queue->idle_count] = queue->idle_count;
	io->untimed = submit_untimed;
	io->timed = submit_timed;
	/* A device should start at once. The page cache gains from taking many in one call. */
	queue->submit_every = io->config.batches.submit ? PMB_MIN(io->config.batches.submit, depth)
							: io->config.direct;
	if (backend->ordered)
		queue->submit_every = 1;
	if (open_ring(backend, &queue->ring, &io->config, &io->error) || pmb_descriptors_open(io))
		return -1;
	return backend->begin ? backend->begin(queue->ring, io) : 0;
}

void pmb_queue_stop(struct pmb_io *io)
{
	struct queue *queue = io->state;

	if (queue && queue->ring) {
		pmb_queue_reap(io, true);
		queue->backend->close(queue->ring);
	}
	free(queue);
	io->state = NULL;
	pmb_descriptors_close(io);
}
