/* Holds a thread's writes back from verify_log until its engine has made them durable. */
#include "thread.h"

#include <stdlib.h>

/* A job that syncs only at its end logs so many, and then how many more it made. */
#define MOST_WAITING (1U << 20)

static uint64_t room_of(const struct pmb_thread *thread)
{
	const uint64_t every = thread->task->method.durable_every;

	return every ? every : MOST_WAITING;
}

int pmb_thread_acknowledge(struct pmb_thread *thread)
{
	const struct pmb_task *task = thread->task;
	struct pmb_ack_log *log = thread->control->ack_log;
	struct pmb_acks *acks = &thread->acks;
	struct pmb_io *io = &thread->io;
	struct pmb_ack_text text;

	text.bytes = 0;
	if (acks->count && task->engine->reap)
		task->engine->reap(io, true);
	/* It comes first, so that a log that is cut short still tells of it. */
	if (acks->count > room_of(thread) && !io->failed) {
		const uint64_t numbers[PMB_ACK_MOST_NUMBERS] = { task->stamp,
								 acks->count - room_of(thread) };

		io->failed = pmb_ack_log_add(log, &text, PMB_ACK_MORE, numbers, &io->error);
	}
	for (size_t i = 0; !io->failed && i < PMB_MIN(acks->count, room_of(thread)); i++) {
		const struct pmb_op *op = &acks->waiting[i];
		const uint64_t numbers[] = { task->stamp,
					     pmb_task_target(task, thread->index, op->file),
					     op->offset, op->length, acks->done + i + 1 };

		io->failed = pmb_ack_log_add(log, &text, PMB_ACK_WRITE, numbers, &io->error);
	}
	if (text.bytes && !io->failed)
		io->failed = pmb_ack_log_send(log, &text, &io->error);
	acks->done += acks->count;
	acks->count = 0;
	return io->failed ? -1 : 0;
}

void pmb_thread_wrote(struct pmb_thread *thread, const struct pmb_op *op)
{
	const uint64_t every = thread->task->method.durable_every;
	struct pmb_acks *acks = &thread->acks;

	if (!acks->waiting)
		acks->waiting = calloc(room_of(thread), sizeof(*op));
	if (!acks->waiting) {
		thread->io.failed = pmb_fail_memory(&thread->io.error);
		return;
	}
	if (acks->count < room_of(thread))
		acks->waiting[acks->count] = *op;
	if (++acks->count == every)
		pmb_thread_acknowledge(thread);
}
