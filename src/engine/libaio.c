#include "queue.h"

#include <errno.h>
#include <libaio.h>
#include <stdlib.h>

struct ring {
	io_context_t context;
	unsigned depth, queued;
	struct iocb **queue;
	struct io_event *events;
	struct iocb blocks[];
};

static int open_ring(void **opened, const struct pmb_io_config *config)
{
	const unsigned depth = config->depth;
	struct ring *ring =
		calloc(1, sizeof(*ring) + depth * (sizeof(*ring->blocks) + sizeof(*ring->events) +
						   sizeof(struct iocb *)));
	int status = ring ? io_setup((int)depth, &ring->context) : -ENOMEM;

	if (status) {
		free(ring);
		return status;
	}
	ring->depth = depth;
	ring->events = (struct io_event *)(ring->blocks + depth);
	ring->queue = (struct iocb **)(ring->events + depth);
	*opened = ring;
	return 0;
}

static void close_ring(void *ring)
{
	io_destroy(((struct ring *)ring)->context);
	free(ring);
}

static void prepare(void *opened, const struct pmb_io *io, unsigned slot, const struct pmb_op *op,
		    char *buffer)
{
	const int fd = io->handles[op->file].fd;
	struct ring *ring = opened;
	struct iocb *block = ring->queue[ring->queued++] = &ring->blocks[slot];

	if (buffer)
		(op->direction == PMB_READ ? io_prep_pread : io_prep_pwrite)(
			block, fd, buffer, op->length, (long long)op->offset);
	else
		(io->config.sync_metadata ? io_prep_fsync : io_prep_fdsync)(block, fd);
}

static int submit(void *opened)
{
	struct ring *ring = opened;
	int count;

	for (unsigned sent = 0; sent < ring->queued; sent += count) {
		count = io_submit(ring->context, ring->queued - sent, ring->queue + sent);
		if (count <= 0)
			return count ? count : -EAGAIN;
	}
	ring->queued = 0;
	return 0;
}

static int enter(void *opened, unsigned least, unsigned most, struct pmb_io *io)
{
	struct ring *ring = opened;
	int count = submit(ring);
	uint64_t now;

	if (count)
		return count;
	count = io_getevents(ring->context, least, most, ring->events,
			     least ? NULL : &(struct timespec){ 0 });
	now = pmb_clock_stamp(io->clock.tsc);
	for (int i = 0; i < count; i++)
		pmb_queue_complete(io, ring->events[i].obj - ring->blocks,
				   (long)ring->events[i].res, now);
	return PMB_MIN(count, 0);
}

static const struct pmb_backend backend = {
	.name = "libaio",
	.remedy = "lower iodepth or numjobs, or raise the sysctl fs.aio-max-nr",
	.buffered_note = "without direct=1, libaio does each operation as it is submitted, so "
			 "iodepth only makes them wait",
	.open = open_ring,
	.close = close_ring,
	.prepare = prepare,
	.submit = submit,
	.enter = enter,
};

PMB_DEFINE_QUEUED_ENGINE(
	pmb_libaio_engine, backend, 0, .name = "libaio", .aliases = { "aio", "linuxaio" },
	.summary = "queued I/O at iodepth, through Linux AIO; it queues only with direct=1");
