/* What verify_log needs. A log is of use only if nothing but a fault can take its writes away. */
#include "building.h"

static int check_job(const struct pmb_task *task, struct pmb_error *error)
{
	if (!task->job->verify)
		return pmb_fail(
			error, "add verify=xxhash",
			"verify_log is for writes that are stamped, and the job has no verify");
	if (task->job->scratch || task->on_stack || task->files->target->kind == PMB_TARGET_MEMORY)
		return pmb_fail(
			error,
			"name a file or a device, with no mode, namespace, scratch or memory_node",
			"verify_log needs a target that outlasts the run");
	if (task->world->size > 1)
		return pmb_fail(error, "leave mpirun out, and use numjobs",
				"ranks cannot share a verify_log");
	if (task->io.depth > 1)
		return pmb_fail(
			error, "use iodepth=1, and numjobs for more writes at a time",
			"verify_log cannot tell which of a queue's writes a sync has covered");
	if (!task->method.durable)
		return pmb_fail(
			error, task->method.durability_remedy,
			"verify_log would stay empty, since the job makes no write durable");
	return 0;
}

int pmb_task_check_log(const struct pmb_task *task, struct pmb_error *error)
{
	const bool logs = pmb_task_logs_writes(task);

	if (logs && check_job(task, error))
		return -1;
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		uint32_t logged_bytes = action->claim->now.logged_bytes;

		if ((logs || logged_bytes) && action->fate != PMB_STAYS)
			return pmb_fail(error, "remove unlink",
					"the run would delete %s, whose writes verify_log records",
					action->path);
		if (logged_bytes &&
		    (action->origin == PMB_ORIGIN_REMOVED ||
		     (task->io.writes && (!logs || task->sector_bytes != logged_bytes))))
			return pmb_fail(
				error,
				"give it a file of its own, or the same verify_log, engine and bs",
				"it would write over %s, and what verify_log has recorded there "
				"would seem lost",
				action->path);
	}
	return 0;
}
