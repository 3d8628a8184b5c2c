#include "queue.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_ring(void **ring, unsigned depth)
{
	struct io_uring *uring = malloc(sizeof(*uring));
	int status = uring ? io_uring_queue_init(depth, uring, 0) : -ENOMEM;

	if (status)
		free(uring);
	else
		*ring = uring;
	return status;
}

static void close_ring(void *ring)
{
	/* Newer kernels end the io-wq threads with the ring, so this is the last sight of them. */
	pmb_io_wq_note();
	io_uring_queue_exit(ring);
	free(ring);
}

/* There is always an entry, since no more are queued than the ring has. */
static void prepare(void *ring, unsigned slot, int fd, const struct pmb_op *op, char *buffer,
		    bool metadata)
{
	struct io_uring_sqe *entry = io_uring_get_sqe(ring);

	if (!op)
		io_uring_prep_fsync(entry, fd, metadata ? 0 : IORING_FSYNC_DATASYNC);
	else if (op->direction == PMB_READ)
		io_uring_prep_read(entry, fd, buffer, op->length, op->offset);
	else
		io_uring_prep_write(entry, fd, buffer, op->length, op->offset);
	entry->user_data = slot;
}

static int submit(void *ring)
{
	return PMB_MIN(io_uring_submit(ring), 0);
}

static int enter(void *ring, bool wait, struct pmb_io *io)
{
	int status = io_uring_submit_and_wait(ring, wait);
	unsigned ready = io_uring_cq_ready(ring);
	uint64_t now = pmb_clock_stamp(io->clock.tsc);
	struct io_uring_cqe *entry;

	/* Only those that were there at the timestamp. */
	for (; ready && !io_uring_peek_cqe(ring, &entry); ready--) {
		pmb_queue_complete(io, entry->user_data, entry->res, now);
		io_uring_cqe_seen(ring, entry);
	}
	return PMB_MIN(status, 0);
}

/*
 * The name of the io-wq threads has this thread's id as the host knows it, which a container hides.
 * So IOSQE_ASYNC makes one of them open the file that has its own name.
 */
static void follow_io_wq(void *ring)
{
	struct io_uring_sqe *request = io_uring_get_sqe(ring);
	struct io_uring_cqe *answer;
	char name[32] = "";

	io_uring_prep_openat(request, AT_FDCWD, "/proc/thread-self/comm", O_RDONLY | O_CLOEXEC, 0);
	request->flags |= IOSQE_ASYNC;
	if (io_uring_submit_and_wait(ring, 1) < 1 || io_uring_wait_cqe(ring, &answer))
		return;
	(void)!read(answer->res, name, sizeof(name) - 1);
	name[strcspn(name, "\n")] = '\0';
	pmb_io_wq_follow(name);
	close(answer->res);
	io_uring_cqe_seen(ring, answer);
}

static const struct pmb_backend backend = {
	"io_uring",
	"see the sysctl kernel.io_uring_disabled and the container's seccomp profile; or use "
	"ioengine=libaio",
	NULL,
	open_ring,
	close_ring,
	prepare,
	submit,
	enter,
	follow_io_wq,
};

PMB_DEFINE_QUEUED_ENGINE(pmb_io_uring_engine, backend, .name = "io_uring",
			 .summary = "queued I/O at iodepth, through liburing");
