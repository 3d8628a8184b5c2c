/* The reasons to refuse what a task would do to its targets. */
#include "building.h"

#include <errno.h>
#include <inttypes.h>

int pmb_refuse_short(const char *path, uint64_t size_bytes, uint64_t needed_bytes,
		     const char *remedy, struct pmb_error *error)
{
	return pmb_fail(error, remedy,
			"%s is too short: it has %" PRIu64 " bytes (%s), and the job needs %" PRIu64
			" (%s)",
			path, size_bytes, pmb_format_bytes(size_bytes).text, needed_bytes,
			pmb_format_bytes(needed_bytes).text);
}

static bool deletes(const struct pmb_action *action)
{
	return action->origin == PMB_ORIGIN_REMOVED || action->fate != PMB_STAYS;
}

static int guard_sharing(const struct pmb_task *task, const struct pmb_action *action,
			 struct pmb_error *error)
{
	const struct pmb_claim *claim = action->claim;

	if (claim->reserved)
		return pmb_fail(error, "give one of them another name",
				"%s is the job's target, and a job file, a log or the output too",
				claim->path);
	if (claim->alias && (deletes(action) || claim->now.deleted))
		return pmb_fail(
			error, "use one of the two names throughout",
			"%s and %s are links to one file, and the run would delete only one",
			claim->path, claim->alias);
	if (action->uses & PMB_USE_POOL && action->users > 1)
		return pmb_fail(error, "give each job and each rank a pool of its own",
				"%s is a pool, which only one job can have open", claim->path);
	if (action->uses & PMB_USE_POOL && action->origin == PMB_ORIGIN_USER && claim->now.spoilt)
		return pmb_fail(error, "give the jobs different files",
				"an earlier job writes over %s, so it will be no pool",
				claim->path);
	if (pmb_action_has_uses(action, PMB_USE_PREPARED | PMB_USE_APPENDED))
		return pmb_fail(error, "put stonewall between them, or lower the other's size",
				"one job appends to %s while another uses bytes past its end",
				claim->path);
	if (task->io.appends && action->prefill_bytes && action->task && action->task != task)
		return pmb_fail(error, "put stonewall between them, or give each its own file",
				"one job appends to %s while another has it filled to its filesize",
				claim->path);
	if (task->io.appends &&
	    (action->target->kind != PMB_TARGET_FILE || action->uses & PMB_USE_POOL))
		return pmb_fail(error, "remove file_append",
				"%s cannot grow, so nothing can be appended to it", claim->path);
	return 0;
}

/* Nobody else can reach a stack or a scratch file. */
static int guard_name(const struct pmb_task *task, const struct pmb_action *action,
		      struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "job's file", .devices = true,
					      .named = task->job->filename.count ||
						       action->claim->now.ours };

	if (task->on_stack || action->claim->scratch)
		return 0;
	return pmb_file_check(action->path, &rules, error);
}

/* For a reader, a file that is too short is more often the wrong file than one to be filled. */
static bool may_extend(const struct pmb_task *task, size_t index)
{
	const struct pmb_job *job = task->job;
	const uint64_t bytes = pmb_task_action(task, index)->from_bytes;
	struct pmb_extent first;

	if (task->io.writes || !pmb_job_names_files(job) || job->create_only || !bytes)
		return true;
	if (!task->request->as_fio || !pmb_amount_given(job->offset_increment) ||
	    job->filesize_bytes[0] || index >= task->targets.per_thread)
		return false;
	first = pmb_task_extent(task, 0, index);
	return first.offset + first.length <= bytes;
}

static int guard_file(const struct pmb_task *task, size_t index, struct pmb_error *error)
{
	const struct pmb_action *action = pmb_task_action(task, index);
	const struct pmb_target *target = action->target;
	uint64_t needed_bytes = pmb_task_needed_bytes(task, index, true);
	bool grows = pmb_task_preparation(task, index) != PMB_KEEP;
	bool changes = grows || task->io.writes || deletes(action);

	if (changes && guard_name(task, action, error))
		return -1;
	if (action->origin == PMB_ORIGIN_NOTHING && !task->job->allow_file_create &&
	    !task->job->scratch)
		return pmb_fail(error, "create it, or drop allow_file_create=0",
				"%s does not exist", action->path);
	if (!pmb_action_is_fresh(action) && grows && task->takes_over && task->world->size > 1)
		return pmb_refuse_short(action->path, action->from_bytes, needed_bytes,
					"choose a directory that all ranks share, or leave "
					"filename out for a file a task",
					error);
	if (action->origin == PMB_ORIGIN_USER && grows && !may_extend(task, index))
		return pmb_refuse_short(action->path, action->from_bytes, needed_bytes,
					"a job that only reads leaves your file alone: lower size "
					"or offset, or name another file",
					error);
	if (!target->writable && changes)
		return pmb_fail(error, "choose a place that you may write to, with directory=",
				"cannot %s %s: no permission, or a read-only filesystem",
				target->exists ? "write to" : "create", action->path);
	return changes && target->identity ? pmb_file_check_idle(task->host, action->path, error)
					   : 0;
}

/* Only one process can hold a device, so the first rank of a host does that for them all. */
static int check_idle(const struct pmb_request *request, const char *path, struct pmb_error *error)
{
	struct stat node;

	if (!request->world->local_rank && request->purpose == PMB_TO_RUN && request->destroy_data)
		return pmb_device_hold(request->host, path, error);
	if (!request->world->local_rank)
		return pmb_device_check_idle(request->host, path, error);
	if (stat(path, &node))
		return pmb_fail_errno(error, errno, "cannot use %s", path);
	return pmb_device_check_users(request->host, path, &node, error);
}

static int guard_device(const struct pmb_task *task, const struct pmb_action *action,
			const struct pmb_file *file, struct pmb_error *error)
{
	uint64_t needed_bytes = file->used.offset + file->used.length;

	if (needed_bytes > file->target->size_bytes)
		return pmb_refuse_short(file->path, file->target->size_bytes, needed_bytes,
					"lower size or offset", error);
	/* A stack has passed these guards as a whole. */
	if (!task->io.writes || task->on_stack)
		return 0;
	if (guard_name(task, action, error) || check_idle(task->request, file->path, error))
		return -1;
	if (!task->request->destroy_data)
		return pmb_fail(error, "add --destroy-data if that is what you want",
				"writing to %s would destroy %s", file->path,
				pmb_device_contents(file->path).text);
	if (!file->target->writable || file->target->device.read_only)
		return pmb_fail(error, "run as root, on a device that is not read-only",
				"cannot write to %s", file->path);
	return 0;
}

int pmb_task_guard(const struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_request *request = task->request;
	const struct pmb_setting *rw = pmb_job_setting(task->job, "rw");

	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_file file = pmb_task_file(task, i);
		const struct pmb_action *action = pmb_task_action(task, i);
		enum pmb_target_kind kind = file.target->kind;

		if (guard_sharing(task, action, error))
			return -1;
		if (pmb_engine_check(task->engine, &task->io, &file, error)) {
			error->code = PMB_UNFIT;
			return -1;
		}
		if (kind == PMB_TARGET_MEMORY)
			continue;
		if (request->as_fio && task->io.writes && action->origin == PMB_ORIGIN_USER && rw &&
		    rw->overrides)
			return pmb_fail(error, "to override it all the same, write 'pmbench run'",
					"--rw would override the job file and write to %s, which "
					"it would not in fio",
					file.path);
		if (request->readonly &&
		    (task->io.writes || task->on_stack || action->preparation || deletes(action)))
			return pmb_fail(
				error, "remove --readonly, or only read a target that exists",
				"--readonly is given, and the job would %s %s",
				pmb_action_is_fresh(action) ? "create" : "change", file.path);
		if (kind == PMB_TARGET_FILE ? guard_file(task, i, error)
					    : guard_device(task, action, &file, error))
			return -1;
		if (file.target->exists && !file.target->readable)
			return pmb_fail(error, "check its permissions, or run as root",
					"cannot read %s", file.path);
	}
	return 0;
}

int pmb_task_guard_resumed(const struct pmb_task *task, enum pmb_step_status status,
			   struct pmb_error *error)
{
	const char *remedy = "if it holds data of yours, move it away and resume again; otherwise "
			     "add --destroy-data";

	if (task->request->destroy_data || !pmb_job_names_files(task->job))
		return 0;
	for (size_t i = 0; i < task->targets.count && pmb_task_action(task, i); i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		struct pmb_claim_state *now = &action->claim->now;

		if (now->unfinished && now->unfinished_bytes && !now->as_left)
			return pmb_fail(
				error, remedy,
				"the interrupted step left %s unfinished, and would first %s",
				action->path, action->target->exists ? "cut it back" : "delete it");
		/* The interrupted step may well have changed what it writes to. */
		if (status == PMB_STEP_INTERRUPTED &&
		    (action->writers || now->unfinished || action->uses & PMB_USE_POOL))
			now->changed = false;
		if (now->changed)
			return pmb_fail(error, remedy,
					"the run made %s, but something has changed it since",
					action->path);
	}
	return 0;
}
