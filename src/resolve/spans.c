/* Which part of which target each thread has. */
#include "resolver.h"

#include <stdlib.h>

unsigned pmb_host_threads(const struct pmb_task *task)
{
	return task->world->local_size * task->threads;
}

unsigned pmb_sharers(const struct pmb_task *task)
{
	return (task->targets.across_ranks ? task->world->size : 1) * task->threads;
}

unsigned pmb_thread_place(const struct pmb_task *task, unsigned thread)
{
	unsigned rank = task->world->local_ranks[thread / task->threads];

	if (task->job->read_shift && pmb_pattern_has(&task->pattern, PMB_READ))
		rank += task->world->shift;
	return (rank * task->threads + thread % task->threads) % pmb_sharers(task);
}

struct pmb_extent pmb_span_extent(const struct pmb_task *task, const struct pmb_span *span,
				  unsigned place)
{
	uint64_t offset = pmb_add_capped(span->offset, pmb_multiply_capped(place, span->step));
	uint64_t length = offset < span->end ? PMB_MIN(span->length, span->end - offset) : 0;

	return (struct pmb_extent){ offset, pmb_round_down(length, pmb_pattern_least_bytes(
									   &task->pattern)) };
}

void pmb_span_shift(struct pmb_span *span, uint64_t bytes)
{
	span->offset += bytes;
	span->end += bytes;
	span->used.offset += bytes;
	span->touched = NULL; /* a device has no holes */
}

uint64_t pmb_pass_bytes(const struct pmb_task *task, const struct pmb_span *spans, unsigned place)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < task->targets.per_thread; i++)
		bytes = pmb_add_capped(bytes, pmb_span_extent(task, &spans[i], place).length);
	return bytes;
}

static unsigned on_host(const struct pmb_task *task, unsigned thread)
{
	return task->world->local_rank * task->threads + thread;
}

size_t pmb_task_target(const struct pmb_task *task, unsigned thread, size_t file)
{
	return pmb_task_first_file(task, on_host(task, thread)) + file;
}

struct pmb_extent pmb_task_extent(const struct pmb_task *task, unsigned thread, size_t file)
{
	return pmb_span_extent(task, &task->geometry.spans[pmb_task_target(task, thread, file)],
			       pmb_thread_place(task, on_host(task, thread)));
}

struct pmb_generator *pmb_task_generator(const struct pmb_task *task, unsigned thread)
{
	size_t count = task->targets.per_thread;
	struct pmb_extent *extents = calloc(2 * count, sizeof(*extents));
	struct pmb_generator *generator;

	if (!extents)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		extents[i] = pmb_task_extent(task, thread, i);
		extents[count + i] = task->geometry.spans[pmb_task_target(task, thread, i)].filled;
	}
	generator = pmb_generator_new(&task->pattern, extents, count);
	free(extents);
	return generator;
}

uint64_t pmb_task_thread_seed(const struct pmb_task *task, unsigned thread)
{
	return pmb_random_derive(task->seed, pmb_task_thread_number(task, thread));
}

bool pmb_task_fills(const struct pmb_task *task, unsigned thread, const struct pmb_quota *quota,
		    uint64_t bytes)
{
	uint64_t pass =
		pmb_pass_bytes(task, task->geometry.spans + pmb_task_target(task, thread, 0),
			       pmb_thread_place(task, on_host(task, thread)));

	return !task->pattern.read_percent && pmb_pattern_covers(&task->pattern) && bytes >= pass &&
	       (!quota->bytes || quota->bytes >= pass) &&
	       (!quota->ops || quota->ops >= pass / task->io.least_bytes);
}

uint64_t pmb_task_buffer_bytes(const struct pmb_task *task, enum pmb_direction direction)
{
	/* An engine that fills its own files does so through the read buffer. */
	bool reads =
		task->io.reads || task->job->verify || task->engine->traits & PMB_ENGINE_OWN_FORMAT;

	if (direction == PMB_READ ? !reads : !task->io.writes)
		return 0;
	return pmb_io_buffer_stride(&task->io) * (task->engine->reap ? task->io.depth + 1 : 1);
}

uint64_t pmb_quota_loop_bytes(const struct pmb_quota *quota, const struct pmb_pattern *pattern,
			      uint64_t pass_bytes)
{
	uint64_t least = pmb_pattern_least_bytes(pattern), most = pmb_pattern_most_bytes(pattern);
	uint64_t bytes = quota->bytes ? PMB_MIN(quota->bytes, PMB_MAX_SIZE_BYTES) : pass_bytes;

	/* The last operation may go past the quota. */
	if (quota->bytes)
		bytes = least == most ? pmb_round_up(bytes, most) : bytes + most;
	return quota->ops ? PMB_MIN(bytes, pmb_multiply_capped(quota->ops, most)) : bytes;
}
