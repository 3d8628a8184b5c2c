#include "queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct slot {
	struct pmb_op op;
	uint64_t start, due; /* in ticks */
	bool timed, busy, syncing;
};

struct queue {
	const struct pmb_backend *backend;
	void *ring;
	bool broken; /* the kernel refused a call, so nothing more will complete */
	unsigned *idle;
	unsigned idle_count;
	uint64_t freed_at; /* when a full queue last made room, or 0 if it has drained since */
	struct slot slots[];
};

/* The first buffer is the thread's own; each slot has one after it. */
static char *buffer_of(const struct pmb_io *io, unsigned slot, unsigned direction)
{
	return io->buffers[direction] + (slot + 1) * pmb_io_buffer_stride(&io->config);
}

/* A write is complete only after its sync, which takes the write's place in the queue. */
static void begin_sync(struct pmb_io *io, unsigned index)
{
	struct queue *queue = io->state;
	struct slot *slot = &queue->slots[index];
	struct pmb_handle *handle = &io->handles[slot->op.file];

	io->unsynced = io->dirty_count = 0;
	handle->dirty = false;
	slot->syncing = true;
	queue->backend->prepare(queue->ring, index, handle->fd, NULL, NULL,
				io->config.sync_metadata);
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
		if (io->dirty_count == 1) {
			begin_sync(io, index);
			return;
		}
		/* A sync of several files holds this thread, and is part of this write. */
		done = !pmb_descriptors_sync(io);
		now = pmb_clock_stamp(io->clock.tsc);
	}
	if (!done)
		pmb_tally_ops(&io->lost, op, 1);
	else if (slot->timed)
		pmb_io_record_one(io, op, slot->start, now, slot->due);
	if (io->config.staged && op->direction == PMB_READ)
		memcpy(io->buffers[PMB_READ], buffer_of(io, index, PMB_READ), op->length);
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

static void enter(struct pmb_io *io, bool wait)
{
	struct queue *queue = io->state;

	check_call(io, -queue->backend->enter(queue->ring, wait, io));
}

PMB_INLINE void make_room(struct pmb_io *io)
{
	struct queue *queue = io->state;

	while (!queue->idle_count && !io->failed) {
		enter(io, true);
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
		buffer = buffer_of(io, index, op->direction);
		if (io->config.staged && op->direction == PMB_WRITE)
			memcpy(buffer, io->buffers[PMB_WRITE], op->length);
		queue->slots[index] = (struct slot){ *op, start_of(io, timed), pmb_io_due(io, done),
						     timed, true };
		queue->backend->prepare(queue->ring, index, io->handles[op->file].fd, op, buffer,
					false);
		/* A device should start at once. The page cache gains from taking many in one call.
		 */
		if (io->config.direct && queue->idle_count)
			check_call(io, -queue->backend->submit(queue->ring));
	}
	/* The thread goes on to fill its next buffer, which no operation should wait for. */
	if (io->config.staged && queue->idle_count && !io->failed)
		enter(io, false);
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

static int open_ring(const struct pmb_backend *backend, void **ring, unsigned depth,
		     struct pmb_error *error)
{
	int code = -backend->open(ring, depth);

	if (!code)
		return 0;
	pmb_error_set(error, code, backend->remedy, "this kernel does not allow %s at iodepth=%u",
		      backend->name, depth);
	return -1;
}

int pmb_queue_check(const struct pmb_backend *backend, const struct pmb_io_config *config,
		    const struct pmb_file *file, struct pmb_error *error)
{
	void *ring = NULL;

	if (pmb_descriptors_check(config, file, error) ||
	    (file->first && open_ring(backend, &ring, config->depth, error)))
		return -1;
	if (ring)
		backend->close(ring);
	return 0;
}

void pmb_queue_describe(const struct pmb_backend *backend, const struct pmb_io_config *config,
			const struct pmb_target *target, struct pmb_method *method)
{
	char call[32];

	snprintf(call, sizeof(call), "%s x%u", backend->name, config->depth);
	pmb_descriptors_describe(config, target, (const char *[]){ call, call }, method);
	if (!config->direct && config->depth > 1)
		method->note = backend->buffered_note;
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
	if (open_ring(backend, &queue->ring, depth, &io->error))
		return -1;
	if (backend->begin)
		backend->begin(queue->ring);
	return pmb_descriptors_open(io);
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
