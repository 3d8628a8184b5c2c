/* The reasons to refuse a task whose targets are known. */
#include "planner.h"

#include <inttypes.h>
#include <sys/resource.h>

/* Standard streams, output files, and what the libraries hold. */
#define SPARE_DESCRIPTORS 64
/* What a thread keeps for each of its files: a handle, and a place in the pattern. */
#define HOLD_BYTES 128

static int refuse_short(const struct pmb_file *file, uint64_t needed_bytes, const char *remedy,
			struct pmb_error *error)
{
	return pmb_fail(error, remedy,
			"%s is too short: it has %" PRIu64 " bytes (%s), and the job needs %" PRIu64
			" (%s)",
			file->path, file->target->size_bytes,
			pmb_format_bytes(file->target->size_bytes).text, needed_bytes,
			pmb_format_bytes(needed_bytes).text);
}

static int guard_file(const struct pmb_task *task, const struct pmb_job *job, size_t index,
		      struct pmb_error *error)
{
	const struct pmb_file *file = &task->files[index];
	const struct pmb_target *target = file->target;
	uint64_t needed_bytes = pmb_task_file_bytes(task, index);
	bool grows = needed_bytes > target->size_bytes;

	if (task->verify.only && grows)
		return target->exists
			       ? refuse_short(file, needed_bytes,
					      "verify with the options that the job ran with",
					      error)
			       : pmb_fail(error, "run the job first, without unlink=1",
					  "%s does not exist", file->path);
	if (!target->exists && !job->allow_file_create)
		return pmb_fail(error, "create it, or drop allow_file_create=0",
				"%s does not exist", file->path);
	if (target->exists && grows && task->engine->traits & PMB_ENGINE_OWN_FORMAT)
		return refuse_short(file, needed_bytes,
				    "a pool cannot grow: remove it, or lower size", error);
	if (target->exists && grows && !task->io.writes && task->phased && task->world->size > 1)
		return refuse_short(file, needed_bytes,
				    "choose a directory that all ranks share, or leave filename "
				    "out for a file a task",
				    error);
	if (target->exists && grows && !task->io.writes && pmb_job_names_files(job) && !task->stack)
		return refuse_short(file, needed_bytes,
				    "a job that only reads leaves your file alone: lower size or "
				    "offset, or name another file",
				    error);
	if (target->exists && (grows || task->io.writes) &&
	    pmb_file_check_idle(task->io.host, file->path, target, error))
		return -1;
	if (!target->writable && (grows || task->io.writes))
		return pmb_fail(error, "choose a place that you may write to, with directory=",
				"cannot %s %s: no permission, or a read-only filesystem",
				target->exists ? "write to" : "create", file->path);
	return 0;
}

static int guard_device(const struct pmb_task *task, size_t index, bool destroy_data,
			struct pmb_error *error)
{
	const struct pmb_file *file = &task->files[index];
	uint64_t needed_bytes = file->used.offset + file->used.length;

	if (needed_bytes > file->target->size_bytes)
		return refuse_short(file, needed_bytes, "lower size or offset", error);
	/* A stack has passed these guards as a whole. */
	if (!task->io.writes || task->stack)
		return 0;
	/* Two ranks that probed one device at once would each find it held. */
	if (!task->world->local_rank && pmb_device_check_idle(task->io.host, file->path, error))
		return -1;
	if (!destroy_data)
		return pmb_fail(error, "add --destroy-data if that is what you want",
				"writing to %s would destroy %s", file->path,
				pmb_device_contents(file->path).text);
	if (!file->target->writable || file->target->device.read_only)
		return pmb_fail(error, "run as root, on a device that is not read-only",
				"cannot write to %s", file->path);
	return task->world->local_rank ? 0 : pmb_device_hold(task->io.host, file->path, error);
}

int pmb_task_guard(const struct pmb_task *task, const struct pmb_job *job, bool destroy_data,
		   struct pmb_error *error)
{
	for (size_t i = 0; i < task->file_count; i++) {
		const struct pmb_file *file = &task->files[i];
		enum pmb_target_kind kind = file->target->kind;

		if (pmb_engine_check(task->engine, &task->io, file, error))
			return -1;
		if (task->io.appends &&
		    (kind != PMB_TARGET_FILE || task->engine->traits & PMB_ENGINE_OWN_FORMAT))
			return pmb_fail(error, "remove file_append",
					"%s cannot grow, so nothing can be appended to it",
					file->path);
		if (kind == PMB_TARGET_MEMORY)
			continue;
		if (kind == PMB_TARGET_FILE ? guard_file(task, job, i, error)
					    : guard_device(task, i, destroy_data, error))
			return -1;
		if (file->target->exists && !file->target->readable)
			return pmb_fail(error, "check its permissions, or run as root",
					"cannot read %s", file->path);
	}
	return 0;
}

int pmb_point_check_limits(const struct pmb_point *point, const struct pmb_host *host,
			   struct pmb_error *error)
{
	uint64_t threads = 0, descriptors = 0, buffer_bytes = 0;
	struct rlimit limit = { RLIM_INFINITY };

	for (const struct pmb_task *task = point->tasks; task < point->tasks + point->task_count;
	     task++) {
		threads += task->clones;
		buffer_bytes += task->clones * (pmb_task_buffer_bytes(task, PMB_READ) +
						pmb_task_buffer_bytes(task, PMB_WRITE) +
						task->files_per_clone * HOLD_BYTES);
		descriptors += task->engine->traits & PMB_ENGINE_DESCRIPTORS
				       ? task->clones * task->files_per_clone
				       : task->clones;
	}
	for (size_t i = 0; point->task_count > 1 && i < point->task_count; i++)
		if (point->tasks[i].pattern.layout.kind)
			return pmb_fail(error, "put stonewall between the sections",
					"job '%s' has a layout, whose barriers allow no other job "
					"beside it",
					point->tasks[i].name);
	if (threads > PMB_MAX_THREADS)
		return pmb_fail(error, "lower numjobs, or put stonewall between sections",
				"%" PRIu64 " threads would run at once, and the limit is %d",
				threads, PMB_MAX_THREADS);
	if (buffer_bytes > host->available_bytes)
		return pmb_fail(error, "lower bs, iodepth, nrfiles or numjobs",
				"the threads need %s for their I/O buffers and files, and %s of "
				"memory is available",
				pmb_format_bytes(buffer_bytes).text,
				pmb_format_bytes(host->available_bytes).text);
	getrlimit(RLIMIT_NOFILE, &limit);
	if (descriptors + SPARE_DESCRIPTORS > limit.rlim_cur)
		return pmb_fail(error, "lower nrfiles or numjobs, or raise the limit (ulimit -n)",
				"the threads need %" PRIu64 " open files, and the limit is %ju",
				descriptors + SPARE_DESCRIPTORS, (uintmax_t)limit.rlim_cur);
	return 0;
}
