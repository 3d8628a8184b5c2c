/* From a job's stack options to the place where it will run. */
#include "resolver.h"

#include <string.h>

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
	PMB_EACH_TASK(other, point)
		if (other->on_stack && !strcmp(other->on_stack->stack.name, stack->name) &&
		    !pmb_stack_equal(&other->on_stack->stack, stack))
			return pmb_fail(
				error, "put stonewall between the sections",
				"another section runs at the same time on another stack on %s",
				stack->name);
	return 0;
}

int pmb_task_find_stack(struct pmb_task *task, const struct pmb_point *point,
			struct pmb_catalog *catalog, struct pmb_error *error)
{
	struct pmb_stack stack;

	if (!task->job->namespace_name || !pmb_task_has_targets(task))
		return 0;
	stack = stack_of(task, task->job);
	if (check_options(&stack, task->job, point, error))
		return -1;
	task->on_stack = pmb_catalog_site(catalog, &stack, error);
	return task->on_stack ? 0 : -1;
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
		    pmb_stack_is_among(&task->on_stack->stack, point->stacks, point->stack_count))
			continue;
		point->stacks[point->stack_count++] = task->on_stack->stack;
		for (const struct pmb_task *other = point->tasks; other < end; other++)
			if (check_beside(other, &task->on_stack->stack, error))
				return -1;
	}
	return 0;
}
