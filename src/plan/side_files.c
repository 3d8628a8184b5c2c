/*
 * The files that a run writes beside its targets: outputs, logs and saved traces. Their names are
 * all known from the plan, so none gets to replace a file that the run has another use for.
 */
#include "planner.h"

#include "pmbench/ack_log.h"
#include "pmbench/trace.h"

#include <inttypes.h>
#include <string.h>

struct written {
	struct pmb_plan *plan;
	struct pmb_text_set files;
	const char **roles; /* of each of them */
};

int pmb_plan_take_log(struct pmb_plan *plan, const struct pmb_job *job, struct pmb_error *error)
{
	const char *path = job->verify_log;
	struct pmb_claim *claim;

	if (!path || pmb_text_same(path, plan->verify_log))
		return 0;
	if (plan->verify_log)
		return pmb_fail(error, "give verify_log once, in [global]",
				"a run has one verify_log, and the jobs name both %s and %s",
				plan->verify_log, path);
	plan->verify_log = pmb_arena_copy(&plan->arena, path);
	if (plan->request.resumed)
		return pmb_fail(
			error, "give the command without --resume",
			"a resumed run would replace the verify_log of the steps that are done");
	claim = pmb_catalog_find(&plan->catalog, NULL, path, error);
	if (claim && claim->reserved)
		return pmb_fail(error, "give one of them another name",
				"%s is the verify_log, and a job file or the output too", path);
	if (claim)
		claim->reserved = true;
	return plan->request.purpose == PMB_TO_RETRACE
		       ? 0
		       : pmb_file_check(path, &pmb_verify_log_rules, error);
}

/* The same for all names of one file. It is empty for a pipe or a device, which keeps nothing. */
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

static int take_thread(struct written *all, const struct pmb_task *task, unsigned thread,
		       struct pmb_error *error)
{
	const bool writes = all->plan->request.purpose != PMB_TO_RETRACE;
	struct pmb_path path;

	for (int log = 0; log < PMB_LOG_FILES; log++) {
		path = pmb_task_log_path(task, thread, log);
		if (!*path.text)
			continue;
		if (take(all, path.text, "a log", true, error))
			return -1;
		if (writes && pmb_draft_check(path.text, &pmb_log_rules, error))
			return -1;
	}
	if (!task->job->write_iolog)
		return 0;
	path = pmb_task_trace_path(task, thread);
	if (take(all, path.text, "a trace that the run saves", false, error) ||
	    (writes && pmb_iolog_check_replaceable(path.text, error)))
		return -1;
	pmb_append(path.text, sizeof(path), PMB_IOLOG_EXTRA);
	return take(all, path.text, "a part of a trace that the run saves", false, error);
}

static int take_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	PMB_EACH_TASK(task, step)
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
	const struct pmb_catalog *catalog = &plan->catalog;

	for (size_t i = 0; i < plan->job_file_count; i++)
		if (spare(all, plan->reserved[i], "a job file", error))
			return -1;
	for (const struct pmb_claim *claim = catalog->named; claim; claim = claim->next)
		if (claim->wanted && spare(all, claim->path, "a job's target", error))
			return -1;
	for (const struct pmb_claim *claim = catalog->originals; claim; claim = claim->next)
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
