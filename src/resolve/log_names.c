/* The names of the logs and the traces that a task writes. */
#include "pmbench/task.h"

#include <string.h>

const struct pmb_file_rules pmb_log_rules = { "log", "*, *, *, *, *" };

struct pmb_path pmb_task_log_path(const struct pmb_task *task, unsigned thread, int log)
{
	static const char *const names[PMB_LOG_FILES] = { "bw", "iops", "lat", "clat", "slat" };
	const struct pmb_job *job = task->job;
	const char *prefix = job->logs.prefixes[PMB_MIN(log, PMB_LOG_LAT)];
	const size_t number = task->threads_before + pmb_task_thread_number(task, thread) + 1;
	struct pmb_path path = { "" };

	if (prefix)
		snprintf(path.text, sizeof(path), "%s_%s%s.log",
			 strcmp(prefix, "$jobname") ? prefix : job->name, names[log],
			 job->logs.per_thread ? pmb_format_text(".%zu", number).text : "");
	return path;
}

struct pmb_path pmb_task_trace_path(const struct pmb_task *task, unsigned thread)
{
	const size_t number = task->traces_before + pmb_task_thread_number(task, thread) + 1;
	struct pmb_path path;

	snprintf(path.text, sizeof(path), "%s%s", task->job->write_iolog,
		 number > 1 ? pmb_format_text(".%zu", number).text : "");
	return path;
}
