/*
 * A lost write shows as what was there before it. So the log lists the stamps that a task finds,
 * and verify can tell those from the stamps of a run that came later.
 */
#include "history.h"

/* Neighbouring sectors mostly share a few stamps, and one that is logged twice does no harm. */
#define REMEMBERED 1024

static int log_stamp(void *context, struct pmb_thread *thread, uint64_t offset, const char *sector)
{
	_Atomic uint32_t *seen = context;
	struct pmb_ack_log *log = thread->control->ack_log;
	struct pmb_io *io = &thread->io;
	uint32_t stamp = pmb_sector_stamp(sector);
	enum pmb_sector_state state;
	struct pmb_ack_text text;

	if (seen[stamp / 2 % REMEMBERED] == stamp + 1)
		return 0;
	state = pmb_sector_check(sector, thread->task->sector_bytes, offset, 0, true);
	if (state != PMB_SECTOR_GOOD && state != PMB_SECTOR_OTHER_FORMAT)
		stamp = 0;
	if (state == PMB_SECTOR_UNWRITTEN ||
	    atomic_exchange(&seen[stamp / 2 % REMEMBERED], stamp + 1) == stamp + 1)
		return 0;
	text.bytes = 0;
	io->failed = pmb_ack_log_add(log, &text, PMB_ACK_BEFORE,
				     (uint64_t[PMB_ACK_MOST_NUMBERS]){ stamp }, &io->error) ||
		     pmb_ack_log_send(log, &text, &io->error);
	return io->failed ? -1 : 0;
}

static int log_stamps(const struct pmb_step *step, const struct pmb_task *task,
		      const struct pmb_control *control, struct pmb_error *error)
{
	_Atomic uint32_t seen[REMEMBERED] = { 0 };
	uint64_t unused[PMB_SECTOR_STATES] = { 0 };

	for (size_t i = 0; i < task->targets.count && !*control->signal; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		const struct pmb_extent used = task->geometry.spans[i].used;
		const uint64_t to = PMB_MIN(used.offset + used.length, action->from_bytes);
		const struct pmb_scan scan = { step,
					       task,
					       action,
					       used.offset,
					       pmb_round_down(to, task->sector_bytes),
					       .visit = log_stamp,
					       (void *)seen };

		if (pmb_scan_run(&scan, control, unused, error))
			return -1;
	}
	return 0;
}

int pmb_verify_begin_step(struct pmb_step *step, const struct pmb_control *control,
			  struct pmb_error *error)
{
	struct pmb_ack_log *log = control->ack_log;
	struct pmb_ack_text text = { 0 };

	PMB_EACH_TASK(task, step) {
		if (!pmb_task_logs_writes(task))
			continue;
		task->stamp = log->run + 2 * ++log->tasks;
		if (log_stamps(step, task, control, error) ||
		    pmb_ack_log_add(
			    log, &text, PMB_ACK_TASK,
			    (uint64_t[PMB_ACK_MOST_NUMBERS]){ task->stamp, pmb_ack_key(task) },
			    error) ||
		    pmb_ack_log_send(log, &text, error))
			return -1;
	}
	return 0;
}
