/*
 * The files that a run writes beside its targets: outputs, logs and saved traces. Their names are
 * all known from the plan, so none gets to replace a file that the run has another use for.
 */
#include "planner.h"

#include "pmbench/trace.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct written {
	struct pmb_plan *plan;
	struct pmb_text_set files;
	const char **roles; /* of each of them */
};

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

int pmb_task_number_traces(struct pmb_task *task, struct pmb_ledger *ledger,
			   struct pmb_error *error)
{
	struct pmb_trace_name *name = ledger->trace_names;

	if (!task->job->write_iolog)
		return 0;
	while (name && strcmp(name->text, task->job->write_iolog) != 0)
		name = name->next;
	if (!name) {
		const char *text = pmb_arena_copy(&ledger->arena, task->job->write_iolog);

		name = pmb_arena_array(&ledger->arena, 1, sizeof(*name));
		if (ledger->arena.failed)
			return pmb_fail_memory(error);
		*name = (struct pmb_trace_name){ text, .next = ledger->trace_names };
		ledger->trace_names = name;
	}
	task->traces_before = name->count;
	name->count += (size_t)task->threads * task->world->size;
	return 0;
}

/* The same for all the names of one file. It is empty for a pipe or a device, which keeps nothing.
 */
static struct pmb_path identity_of(const char *path)
{
	struct pmb_path identity = { "" };
	struct stat status;

	if (stat(path, &status))
		return pmb_entry_key(path);
	if (S_ISREG(status.st_mode))
		snprintf(identity.text, sizeof(identity), "%ju:%ju", (uintmax_t)status.st_dev,
			 (uintmax_t)status.st_ino);
	return identity;
}

/* Files of one role may be one file if they are @shared. */
static int take(struct written *all, const char *path, const char *role, bool shared,
		struct pmb_error *error)
{
	const struct pmb_path identity = identity_of(path);
	const size_t count = all->files.count;
	size_t index;

	if (!*identity.text)
		return 0;
	all->roles = pmb_arena_grow(all->files.arena, all->roles, count, sizeof(role));
	index = pmb_text_set_index(&all->files, identity.text);
	if (all->files.arena->failed)
		return pmb_fail_memory(error);
	if (index == count)
		all->roles[index] = role;
	else if (!shared || strcmp(all->roles[index], role) != 0)
		return pmb_fail(error, "give one of them another name", "%s is %s, and %s too",
				path, role, all->roles[index]);
	return 0;
}

static int check_directory(const char *path, const char *what, struct pmb_error *error)
{
	struct pmb_path directory;

	snprintf(directory.text, sizeof(directory), "%.*s.", (int)(basename(path) - path), path);
	if (access(directory.text, W_OK | X_OK))
		return pmb_fail_errno(error, errno, "cannot write the %s, such as %s", what, path);
	return 0;
}

static int take_thread(struct written *all, const struct pmb_task *task, unsigned thread,
		       struct pmb_error *error)
{
	const bool writes = all->plan->purpose != PMB_TO_VERIFY;
	struct pmb_path path;

	for (int log = 0; log < PMB_LOG_FILES; log++) {
		path = pmb_task_log_path(task, thread, log);
		if (!*path.text)
			continue;
		if (take(all, path.text, "a log", true, error))
			return -1;
		if (writes && (check_directory(path.text, "logs", error) ||
			       pmb_draft_check(path.text, &pmb_log_rules, error)))
			return -1;
	}
	if (!task->job->write_iolog)
		return 0;
	path = pmb_task_trace_path(task, thread);
	if (take(all, path.text, "a trace that the run saves", false, error) ||
	    (writes && (check_directory(path.text, "traces", error) ||
			pmb_iolog_check_replaceable(path.text, error))))
		return -1;
	pmb_append(path.text, sizeof(path), PMB_IOLOG_EXTRA);
	return take(all, path.text, "a part of a trace that the run saves", false, error);
}

static int take_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	for (const struct pmb_task *task = step->tasks; task < step->tasks + step->task_count;
	     task++)
		for (unsigned thread = 0; thread < task->threads; thread++)
			if (take_thread(context, task, thread, error))
				return pmb_fail_in(error, "%s: job '%s'", task->job->origin,
						   task->job->name);
	return 0;
}

static int spare(const struct written *all, const char *path, const char *role,
		 struct pmb_error *error)
{
	const size_t index = pmb_text_set_find(&all->files, identity_of(path).text);

	if (index == all->files.count)
		return 0;
	return pmb_fail(error, "give one of them another name", "%s is %s, and %s too", path, role,
			all->roles[index]);
}

static int spare_inputs(const struct written *all, struct pmb_error *error)
{
	const struct pmb_plan *plan = all->plan;
	const struct pmb_ledger *ledger = plan->ledger;

	for (size_t i = 0; i < plan->job_file_count; i++)
		if (spare(all, plan->reserved[i], "a job file", error))
			return -1;
	for (const struct pmb_claim *claim = ledger->named; claim; claim = claim->next)
		if (claim->wanted && spare(all, claim->path, "a job's target", error))
			return -1;
	for (const struct pmb_claim *claim = ledger->originals; claim; claim = claim->next)
		if (claim->target.exists &&
		    spare(all, claim->path, "a job's own file or trace", error))
			return -1;
	return 0;
}

int pmb_plan_check_side_files(struct pmb_plan *plan, struct pmb_error *error)
{
	struct pmb_arena arena = { 0 };
	struct written all = { plan, { &arena } };
	int status = 0;

	for (size_t i = plan->job_file_count; !status && i < plan->reserved_count; i++)
		status = take(&all, plan->reserved[i],
			      plan->reserved[i] == plan->profile ? "the profile" : "the output",
			      true, error);
	if (!status && plan->verify_log)
		status = take(&all, plan->verify_log, "the verify_log", false, error);
	if (!status && plan->has_logs)
		status = pmb_plan_walk(plan, take_step, &all, error);
	if (!status && all.files.count)
		status = spare_inputs(&all, error);
	pmb_arena_free(&arena);
	return status;
}
