/* From a job's stack options to the place where it will run. */
#include "planner.h"

#include <string.h>
#include <sys/sysmacros.h>

/* A stack that stands, or will at this point of the plan. */
struct pmb_berth {
	struct pmb_stack stack;
	struct pmb_site site;
	struct pmb_berth *next;
};

static int check_no_stack(const struct pmb_job *job, struct pmb_error *error)
{
	static const char *const keys[] = { "namespace_mode", "namespace_map", "namespace_align",
					    "sector_size",    "filesystem",    "dax" };

	for (size_t i = 0; i < PMB_COUNT(keys); i++)
		if (pmb_job_setting(job, keys[i]))
			return pmb_fail(
				error,
				"add --namespace=NAME, with a name from 'pmbench namespace list'",
				"%s describes a stack, but no namespace is named to build it on",
				keys[i]);
	return 0;
}

static enum pmb_mode mode_for(const struct pmb_task *task, const struct pmb_job *job)
{
	if (pmb_job_setting(job, "namespace_mode"))
		return job->namespace_mode;
	if (task->engine->traits & PMB_ENGINE_SECTOR)
		return PMB_MODE_SECTOR;
	return task->engine->traits & PMB_ENGINE_DEVDAX ? PMB_MODE_DEVDAX : PMB_MODE_FSDAX;
}

/* Options that the mode has no use for are left out, so that a global one suits every section. */
static struct pmb_stack stack_of(const struct pmb_task *task, const struct pmb_job *job)
{
	struct pmb_stack stack = { .config.mode = mode_for(task, job),
				   .filesystem = job->filesystem };
	enum pmb_mode mode = stack.config.mode;

	snprintf(stack.name, sizeof(stack.name), "%s", job->namespace_name);
	if (mode == PMB_MODE_SECTOR)
		stack.config.sector_bytes = job->sector_bytes;
	if (mode == PMB_MODE_FSDAX || mode == PMB_MODE_DEVDAX) {
		stack.config.map = job->namespace_map;
		stack.config.align_bytes = job->namespace_align_bytes;
	}
	if (mode == PMB_MODE_DEVDAX)
		stack.filesystem = PMB_FILESYSTEM_NONE;
	if (stack.filesystem != PMB_FILESYSTEM_NONE)
		stack.dax =
			pmb_job_setting(job, "dax")
				? job->dax
				: mode == PMB_MODE_FSDAX && task->engine->traits & PMB_ENGINE_DAX;
	return stack;
}

static int check_options(const struct pmb_stack *stack, const struct pmb_job *job,
			 const struct pmb_point *point, struct pmb_error *error)
{
	if (job->directory.count || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail(error, "keep one of them",
				"namespace and %s both choose the target",
				job->directory.count ? "directory" : "memory_node");
	if (stack->filesystem == PMB_FILESYSTEM_NONE && (job->filename.count || job->nrfiles > 1))
		return pmb_fail(
			error, "remove filename and nrfiles",
			"a stack without a filesystem has no files: the device is the target");
	if (stack->filesystem == PMB_FILESYSTEM_NONE && job->dax &&
	    stack->config.mode != PMB_MODE_DEVDAX)
		return pmb_fail(error, "choose a filesystem, or remove dax=1",
				"dax=1 is a mount option");
	for (size_t i = 0; i < point->stack_count; i++)
		if (!strcmp(point->stacks[i].name, stack->name) &&
		    !pmb_stack_equal(&point->stacks[i], stack))
			return pmb_fail(
				error, "put stonewall between the sections",
				"another section runs at the same time on another stack on %s",
				stack->name);
	return 0;
}

static bool is_among(const struct pmb_stack *stack, const struct pmb_stack *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (pmb_stack_equal(stack, &stacks[i]))
			return true;
	return false;
}

static int find_site(struct pmb_berth *berth, const struct pmb_plan *plan,
		     struct pmb_ledger *ledger, struct pmb_error *error)
{
	const struct pmb_point_summary *standing = ledger->standing;

	if (standing && is_among(&berth->stack, standing->stacks, standing->stack_count))
		return pmb_stack_locate(plan->host, &berth->stack, &berth->site, error);
	if (pmb_stack_predict(plan->host, &berth->stack, plan->destroy_data || plan->dry_run,
			      !plan->dry_run, &berth->site, error))
		return -1;
	if (!standing && !plan->dry_run && pmb_namespace_hold(plan->host, berth->stack.name, error))
		return -1;
	/* An optional job whose stack the plan left out must not find itself able to run after all.
	 */
	if (standing)
		berth->site.target.writable = berth->site.target.readable = false;
	berth->site.target.filesystem_id = makedev(UINT32_MAX, ++ledger->stacks_made);
	return 0;
}

int pmb_task_find_stack(struct pmb_task *task, const struct pmb_job *job,
			const struct pmb_plan *plan, struct pmb_point *point,
			struct pmb_ledger *ledger, struct pmb_error *error)
{
	struct pmb_berth *berth = ledger->berths;
	struct pmb_stack stack;

	if (!job->namespace_name)
		return check_no_stack(job, error);
	if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		return 0;
	stack = stack_of(task, job);
	if (check_options(&stack, job, point, error))
		return -1;
	while (berth && !pmb_stack_equal(&berth->stack, &stack))
		berth = berth->next;
	if (!berth) {
		berth = pmb_arena_array(&ledger->arena, 1, sizeof(*berth));
		if (!berth)
			return pmb_fail_memory(error);
		*berth = (struct pmb_berth){ stack, .next = ledger->berths };
		if (find_site(berth, plan, ledger, error))
			return -1;
		ledger->berths = berth;
	}
	task->stack = &berth->stack;
	task->site = &berth->site;
	return 0;
}

void pmb_point_add_stack(struct pmb_point *point, const struct pmb_task *task)
{
	if (task->stack && !is_among(task->stack, point->stacks, point->stack_count))
		point->stacks[point->stack_count++] = *task->stack;
}

void pmb_ledger_settle_stacks(struct pmb_ledger *ledger, const struct pmb_point *point)
{
	for (struct pmb_berth **link = &ledger->berths; point->task_count && *link;) {
		if (is_among(&(*link)->stack, point->stacks, point->stack_count))
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
}
