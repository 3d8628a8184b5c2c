/* What verify needs of a task. */
#include "planner.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#define FILE_SECTOR_BYTES 4096

int pmb_task_make_read_only(struct pmb_task *task, const struct pmb_job *job,
			    struct pmb_error *error)
{
	if (job->file_append)
		return pmb_fail(
			error,
			"give offset= with the file's size before the run, and --file_append=0",
			"where file_append began is no longer known");
	if (job->namespace_name || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail(
			error, "verify a job that names its files or its device",
			"what a job writes to a stack or to memory_node does not outlast its run");
	task->io.reads = true;
	task->io.collective = task->io.writes = task->io.prefault = task->io.end_fsync = false;
	task->unlink = false;
	task->verify.only = task->verify.checks = true;
	return 0;
}

int pmb_task_plan_verify(struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_io_config *io = &task->io;
	const struct pmb_target *target = task->files->target;
	struct pmb_verify *verify = &task->verify;
	uint32_t sector =
		target->kind == PMB_TARGET_BLOCK ? target->device.sector_bytes : FILE_SECTOR_BYTES;

	if (!verify->on)
		return 0;
	if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		return pmb_fail(error, "remove verify", "ioengine=%s writes nothing to verify",
				task->engine->name);
	if (task->zero_buffers)
		return pmb_fail(error, "keep one of them",
				"verify and zero_buffers both choose the bytes");
	if (io->most_bytes <= sector && io->least_bytes == io->most_bytes && io->whole_blocks)
		verify->sector_bytes = io->most_bytes;
	else
		verify->sector_bytes = PMB_MIN(sector, io->align_bytes);
	if (verify->sector_bytes < PMB_LEAST_SECTOR_BYTES || verify->sector_bytes % 8)
		return pmb_fail(error, "make bs and the offsets multiples of 64",
				"verify needs sectors of at least 64 bytes, in multiples of 8, and "
				"this job's would have %" PRIu32,
				verify->sector_bytes);
	if (io->writes && getrandom(&verify->run, sizeof(verify->run), 0) < 0)
		return pmb_fail_errno(error, errno, "cannot get a random number");
	verify->run |= io->writes;
	return 0;
}

static bool shares_bytes(const struct pmb_task *task, const struct pmb_task *other)
{
	for (size_t i = 0; i < task->file_count; i++)
		for (size_t k = 0; k < other->file_count; k++)
			if (task->spans[i].claim == other->spans[k].claim &&
			    pmb_tasks_intersect(task, i, other, k))
				return true;
	return false;
}

int pmb_point_check_verify(const struct pmb_point *point, struct pmb_error *error)
{
	const struct pmb_task *end = point->tasks + point->task_count;

	for (const struct pmb_task *task = point->tasks; task < end; task++) {
		if (!task->verify.on || !task->io.writes || !task->overlaps)
			continue;
		for (const struct pmb_task *other = point->tasks; other < end; other++)
			if (other->io.writes && shares_bytes(task, other))
				return pmb_fail(error,
						"give each thread its own bytes, with range=split "
						"or offset_increment",
						"job '%s' cannot verify: two threads write the "
						"same sectors, and would tear them",
						task->name);
	}
	return 0;
}
