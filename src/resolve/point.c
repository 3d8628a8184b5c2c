/* What depends on all the tasks that run together. */
#include "resolver.h"

#include <inttypes.h>
#include <sys/resource.h>

/* Standard streams, output files, and what the libraries hold. */
#define SPARE_DESCRIPTORS 64
#define TRACE_DESCRIPTORS 4
/* What a thread keeps for each of its files: a handle, and a place in the pattern. */
#define HOLD_BYTES 128

/* Merged figures are true only of one window, in which any operation is as likely to be timed. */
static int agree_on_timing(struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *first = task[-1].job, *second = task->job;

	if (first->timing != second->timing)
		return pmb_fail(error, "give them one timing, or put new_group in the second",
				"group_reporting merges jobs '%s' and '%s', whose timing differs",
				first->name, second->name);
	if (first->startdelay_ns + first->ramp_time_ns !=
	    second->startdelay_ns + second->ramp_time_ns)
		return pmb_fail(error,
				"give them the same startdelay and ramp_time, or put new_group in "
				"the second",
				"group_reporting merges jobs '%s' and '%s', which are not measured "
				"at the same time",
				first->name, second->name);
	if (!pmb_text_same(first->checks, second->checks))
		return pmb_fail(error, "give them the same checks, or put new_group in the second",
				"group_reporting merges jobs '%s' and '%s', whose checks differ",
				first->name, second->name);
	task->sample_gap = task[-1].sample_gap;
	return 0;
}

static int join(struct pmb_point *point, struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	bool endless = task->geometry.expected_bytes == PMB_ENDLESS;
	uint64_t known_ns = endless ? job->runtime_ns : task->geometry.paced_ns;

	if (!task->in_rounds)
		point->repeats = PMB_MAX(point->repeats, pmb_job_least_repeats(job));
	point->may_stop |= job->exitall;
	point->open_ended |= !endless && !known_ns;
	point->duration_ns =
		PMB_MAX(point->duration_ns, job->startdelay_ns + job->ramp_time_ns + known_ns);
	if (task->kind->leads && point->task_count > 1)
		return pmb_fail(error, "put stonewall between the sections",
				"job '%s' has barriers that allow no other job beside it",
				job->name);
	return task > point->tasks && pmb_tasks_report_together(task - 1, task)
		       ? agree_on_timing(task, error)
		       : 0;
}

static int check_limits(const struct pmb_point *point, struct pmb_error *error)
{
	uint64_t descriptors = SPARE_DESCRIPTORS, buffer_bytes = 0;
	const char *remedy = "lower nrfiles or numjobs, or raise the limit (ulimit -n)";
	struct rlimit limit = { RLIM_INFINITY };

	PMB_EACH_TASK(task, point) {
		buffer_bytes += pmb_host_threads(task) * (pmb_task_buffer_bytes(task, PMB_READ) +
							  pmb_task_buffer_bytes(task, PMB_WRITE) +
							  task->targets.per_thread * HOLD_BYTES);
		descriptors += task->job->write_iolog ? task->threads * TRACE_DESCRIPTORS : 0;
		descriptors += pmb_job_has_logs(task->job) ? task->threads * PMB_LOG_FILES : 0;
		descriptors += task->engine->traits & PMB_ENGINE_DESCRIPTORS
				       ? task->threads * task->targets.per_thread
				       : task->threads;
	}
	if (buffer_bytes && buffer_bytes > point->tasks->host->available_bytes)
		return pmb_fail(error, "lower bs, iodepth, nrfiles or numjobs",
				"the threads need %s for their I/O buffers and files, and %s of "
				"memory is available",
				pmb_format_bytes(buffer_bytes).text,
				pmb_format_bytes(point->tasks->host->available_bytes).text);
	getrlimit(RLIMIT_NOFILE, &limit);
	if (descriptors <= limit.rlim_cur)
		return 0;
	if (point->task_count && point->tasks->kind->files_remedy)
		remedy = point->tasks->kind->files_remedy;
	return pmb_fail(error, remedy,
			"the threads need %" PRIu64 " open files, and the limit is %ju",
			descriptors, (uintmax_t)limit.rlim_cur);
}

bool pmb_point_compares(const struct pmb_point *point)
{
	bool compares = point->repeats > 1;

	for (const struct pmb_job *job = point->jobs; job < point->jobs + point->job_count; job++) {
		compares |= job->mode || job->scratch;
		for (size_t i = 0; i < job->setting_count; i++)
			compares |= job->settings[i].swept;
	}
	return compares;
}

static bool writes_once_in_order(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	const struct pmb_span *span = task->geometry.spans;

	if (!task->io.sequential || task->pattern.stride_bytes || span->offset)
		return false;
	if (task->geometry.quota.loops != 1 || job->time_based || job->ramp_time_ns)
		return false;
	if (task->geometry.quota.ops || pmb_amount_given(job->io_size))
		return false;
	return !task->targets.shared || pmb_sharers(task) == 1 || span->step == span->length;
}

/* By default not where steps are compared, since only the first would pay for the allocation. */
static bool allocates(const struct pmb_task *task, const struct pmb_point *point)
{
	const struct pmb_job *job = task->job;

	if (job->overwrite || task->io.reads || task->pattern.script ||
	    !(task->engine->traits & PMB_ENGINE_DESCRIPTORS))
		return false;
	return pmb_job_asks_allocation(job) ||
	       (writes_once_in_order(task) && !pmb_point_compares(point));
}

int pmb_point_complete(struct pmb_point *point, const struct pmb_request *request,
		       struct pmb_error *error)
{
	/* A point that has run already is not judged again. */
	const bool checks = request->purpose != PMB_TO_RETRACE;

	for (size_t i = 0; i < point->task_count; i++)
		if (join(point, &point->tasks[i], error) && checks)
			return -1;
	if (checks && (pmb_point_list_stacks(point, error) || check_limits(point, error) ||
		       pmb_point_find_overlaps(point, error)))
		return -1;
	for (size_t i = 0; i < point->task_count; i++)
		point->tasks[i].allocates = allocates(&point->tasks[i], point);
	pmb_point_place(point, request->world);
	pmb_point_label(point);
	return point->arena.failed ? pmb_fail_memory(error) : 0;
}
