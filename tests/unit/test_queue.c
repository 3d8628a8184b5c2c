/* The queue's accounts, over a backend that fails when it is told to. */
#include "unit.h"

#include "../../src/engine/queue.h"

#include <errno.h>
#include <string.h>

#define DEPTH 4
#define BYTES 512

static struct {
	int64_t results[DEPTH];
	bool pending[DEPTH];
	int sync_result;
	unsigned entries_left; /* before the call itself fails */
} kernel;

static int open_ring(void **ring, const struct pmb_io_config *config)
{
	(void)config;
	*ring = &kernel;
	return 0;
}

static void close_ring(void *ring)
{
	(void)ring;
}

static void prepare(void *ring, const struct pmb_io *io, unsigned slot, const struct pmb_op *op,
		    char *buffer)
{
	(void)ring, (void)io;
	kernel.pending[slot] = true;
	kernel.results[slot] = buffer ? (int64_t)op->length : kernel.sync_result;
}

/* Completes one operation a call. */
static int enter(void *ring, unsigned least, unsigned most, struct pmb_io *io)
{
	(void)ring, (void)least, (void)most;
	if (!kernel.entries_left--)
		return -EIO;
	for (unsigned slot = 0; slot < DEPTH; slot++) {
		if (kernel.pending[slot]) {
			kernel.pending[slot] = false;
			pmb_queue_complete(io, slot, kernel.results[slot], 0);
			break;
		}
	}
	return 0;
}

/* Offers ten writes, and returns how many of them count as done. */
static uint64_t write_ten(struct pmb_io *io, uint64_t sync_every)
{
	static const struct pmb_backend backend = { "fake",	.open = open_ring,
						    close_ring, prepare,
						    NULL,	enter };
	static pmb_identity identity;
	static struct pmb_file file = { "/dev/null", .identity = &identity };
	static char buffers[(DEPTH + 1) * 4096];
	static struct pmb_handle handle;
	static const atomic_bool never;
	static uint16_t dirty;
	struct pmb_op ops[10];
	size_t accepted;

	*io = (struct pmb_io){ .handles = &handle,
			       .buffers = { NULL, buffers },
			       .dirty = &dirty,
			       .config = { .writes = true,
					   .most_bytes = BYTES,
					   .sync_every = sync_every,
					   .depth = DEPTH },
			       .files = &file,
			       .file_count = 1,
			       .stop = &never };
	handle = (struct pmb_handle){ 0 };
	identity = pmb_identity_of(file.path);
	memset(kernel.pending, 0, sizeof(kernel.pending));
	for (size_t i = 0; i < PMB_COUNT(ops); i++)
		ops[i] = (struct pmb_op){ i * BYTES, BYTES, 0, PMB_WRITE };
	assert_int_equal(pmb_queue_start(&backend, io), 0);
	accepted = io->untimed(io, ops, PMB_COUNT(ops));
	pmb_queue_stop(io);
	return accepted - io->lost.ops[PMB_WRITE];
}

TEST(only_what_completed_counts_when_the_call_itself_fails)
{
	static struct pmb_io io;

	for (unsigned completions = 0; completions <= 10; completions++) {
		kernel.entries_left = completions;
		assert_int_equal(write_ten(&io, 0), completions);
		assert_int_equal(io.failed, completions < 10);
	}
}

TEST(a_failed_sync_is_named_and_its_write_does_not_count)
{
	static struct pmb_io io;

	kernel.entries_left = 100;
	kernel.sync_result = -ENOSPC;
	assert_int_equal(write_ten(&io, 1), 0);
	assert_int_equal(io.error.code, ENOSPC);
	assert_non_null(strstr(io.error.message, "sync failed"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_completed_counts_when_the_call_itself_fails),
		cmocka_unit_test(a_failed_sync_is_named_and_its_write_does_not_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
