/* From a job's stack options to the place where it will run. */
#include "planner.h"

#include <string.h>
#include <sys/sysmacros.h>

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

	snprintf(stack.name, sizeof(stack.name), "%.31s",
		 pmb_namespace_name(job->namespace_name).text);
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
	if (stack->filesystem == PMB_FILESYSTEM_NONE && !job->scratch &&
	    (job->filename.count || job->nrfiles > 1))
		return pmb_fail(
			error, "remove filename and nrfiles",
			"a stack without a filesystem has no files: the device is the target");
	if (stack->filesystem == PMB_FILESYSTEM_NONE && job->dax &&
	    stack->config.mode != PMB_MODE_DEVDAX)
		return pmb_fail(error, "choose a filesystem, or remove dax=1",
				"dax=1 is a mount option");
	for (const struct pmb_task *other = point->tasks; other < point->tasks + point->task_count;
	     other++)
		if (other->on_stack && !strcmp(other->on_stack->stack.name, stack->name) &&
		    !pmb_stack_equal(&other->on_stack->stack, stack))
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

static int find_site(struct pmb_stack_site *on_stack, const struct pmb_ledger *ledger,
		     struct pmb_error *error)
{
	const struct pmb_plan *plan = ledger->plan;
	bool for_real = plan->purpose == PMB_TO_RUN;

	if (ledger->real)
		return pmb_stack_locate(plan->host, &on_stack->stack, &on_stack->site, error);
	if (pmb_stack_predict(plan->host, &on_stack->stack, plan->destroy_data || !for_real,
			      for_real, &on_stack->site, error))
		return -1;
	/* Each predicted filesystem has free space of its own. */
	on_stack->site.target.filesystem_id = makedev(UINT32_MAX, on_stack->id);
	return for_real ? pmb_namespace_hold(plan->host, on_stack->stack.name, error) : 0;
}

int pmb_stack_site_find(const struct pmb_stack_site **found, const struct pmb_task *task,
			const struct pmb_point *point, struct pmb_ledger *ledger,
			struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	struct pmb_stack_site *on_stack = ledger->stacks;
	struct pmb_stack stack;

	if (ledger->plan->purpose == PMB_TO_VERIFY &&
	    (job->namespace_name || job->memory_node != PMB_JOB_NODE_NONE))
		return pmb_fail(
			error, "verify a job that names its files or its device",
			"what a job writes to a stack or to memory_node does not outlast its run");
	if (ledger->plan->purpose == PMB_TO_VERIFY && job->scratch)
		return pmb_fail(error, "verify a job that has no scratch=1",
				"scratch files do not outlast their run");
	if (!job->namespace_name || task->engine->traits & PMB_ENGINE_NO_TARGET)
		return 0;
	stack = stack_of(task, job);
	if (check_options(&stack, job, point, error))
		return -1;
	while (on_stack && !pmb_stack_equal(&on_stack->stack, &stack))
		on_stack = on_stack->next;
	if (!on_stack) {
		on_stack = pmb_arena_array(&ledger->arena, 1, sizeof(*on_stack));
		if (!on_stack)
			return pmb_fail_memory(error);
		*on_stack = (struct pmb_stack_site){ stack, .id = ++ledger->stack_count,
						     ledger->stacks };
		if (find_site(on_stack, ledger, error))
			return -1;
		ledger->stacks = on_stack;
	}
	*found = on_stack;
	return 0;
}

static int check_beside(const struct pmb_task *task, const struct pmb_stack *stack,
			struct pmb_error *error)
{
	for (size_t i = 0; !task->on_stack && i < task->targets.count; i++) {
		const struct pmb_claim *claim = task->targets.claims[i];

		if (!strcmp(claim->target.device.namespace_name, stack->name))
			return pmb_fail(
				error, "put stonewall between the sections",
				"job '%s' uses %s while another builds a stack on %s, which "
				"lies under it",
				task->job->name, claim->path, stack->name);
	}
	return 0;
}

int pmb_point_list_stacks(struct pmb_point *point, struct pmb_error *error)
{
	const struct pmb_task *end = point->tasks + point->task_count;

	for (const struct pmb_task *task = point->tasks; task < end; task++) {
		if (!task->on_stack ||
		    is_among(&task->on_stack->stack, point->stacks, point->stack_count))
			continue;
		point->stacks[point->stack_count++] = task->on_stack->stack;
		for (const struct pmb_task *other = point->tasks; other < end; other++)
			if (check_beside(other, &task->on_stack->stack, error))
				return -1;
	}
	return 0;
}

void pmb_ledger_settle_stacks(struct pmb_ledger *ledger, const struct pmb_point *point)
{
	for (struct pmb_stack_site **link = &ledger->stacks; point->task_count && *link;) {
		if (is_among(&(*link)->stack, point->stacks, point->stack_count))
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
}
