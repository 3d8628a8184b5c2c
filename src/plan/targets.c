/* Names a task's files as fio does, and finds out what they are. */
#include "planner.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

struct pmb_text pmb_target_describe(const struct pmb_target *target)
{
	const struct pmb_device *device = &target->device;
	struct pmb_text out = { "" };

	if (target->kind == PMB_TARGET_MEMORY && device->node == PMB_NO_NODE)
		pmb_append(out.text, sizeof(out.text), "no target");
	else if (target->kind == PMB_TARGET_MEMORY)
		pmb_append(out.text, sizeof(out.text), "volatile memory on node %d", device->node);
	else
		pmb_append(out.text, sizeof(out.text), "%s%s%s", target->filesystem,
			   *target->filesystem && *device->name ? " on " : "", device->name);
	if (!*out.text)
		pmb_append(out.text, sizeof(out.text), "an unknown filesystem");
	if (*device->namespace_mode)
		pmb_append(out.text, sizeof(out.text), " (%s%s)", device->namespace_mode,
			   target->dax && *target->filesystem ? ", DAX" : "");
	return out;
}

bool pmb_job_names_files(const struct pmb_job *job)
{
	return job->filename.count || pmb_job_setting(job, "filename_format");
}

/* Whether it is MPI-IO's name for a kind of filesystem, as in pvfs2:/mnt. */
static bool is_prefix(const char *name)
{
	static const char *const kinds[] = { "ufs",    "nfs",  "xfs", "pvfs2",	 "gpfs",  "panfs",
					     "lustre", "daos", "ime", "quobyte", "testfs" };

	for (size_t i = 0; i < PMB_COUNT(kinds); i++)
		if (!strcasecmp(name, kinds[i]))
			return true;
	return false;
}

/* The colon split it off as a name of its own. MPI-IO gets it back, and the path serves for the
 * rest. */
static void take_prefix(struct pmb_task *task, struct pmb_names *names, struct pmb_arena *arena)
{
	if (!(task->engine->traits & PMB_ENGINE_MPI) || names->count < 2 ||
	    !is_prefix(names->items[0]))
		return;
	task->io.prefix = pmb_arena_printf(arena, "%s:", *names->items++);
	names->count--;
}

static bool take(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

static void generate_name(char *path, size_t size, const struct pmb_job *job, unsigned clone,
			  size_t file)
{
	for (const char *format = job->filename_format; *format;) {
		if (take(&format, "$jobname"))
			pmb_append(path, size, "%s", job->section);
		else if (take(&format, "$jobnum"))
			pmb_append(path, size, "%u", clone);
		else if (take(&format, "$filenum"))
			pmb_append(path, size, "%zu", file);
		else
			pmb_append(path, size, "%c", *format++);
	}
}

/* As in fio, [/dev/pmem0] addresses that device. */
static bool section_is_device(const struct pmb_job *job)
{
	struct stat status;

	return !job->filename.count && job->nrfiles == 1 && strchr(job->section, '/') &&
	       !stat(job->section, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static struct pmb_claim *find_file(const struct pmb_task *task, const struct pmb_job *job,
				   size_t index, struct pmb_ledger *ledger, struct pmb_error *error)
{
	unsigned clone = task->shared ? 0 : pmb_task_slot(task, index / task->files_per_clone);
	char path[PATH_MAX + 1] = "";
	struct pmb_claim *claim;

	if (job->directory.count) {
		const char *directory = job->directory.items[clone % job->directory.count];

		pmb_append(path, sizeof(path), "%s%s", directory,
			   *directory && directory[strlen(directory) - 1] == '/' ? "" : "/");
	}
	if (job->filename.count)
		pmb_append(path, sizeof(path), "%s", job->filename.items[index]);
	else if (section_is_device(job))
		snprintf(path, sizeof(path), "%s", job->section);
	else
		generate_name(path, sizeof(path), job, clone, index % task->files_per_clone);

	if (task->stack && strchr(path, '/')) {
		pmb_error_set(error, 0, "use a name without a slash",
			      "the file %s is not on the job's stack", path);
		return NULL;
	}
	if (task->stack)
		return pmb_ledger_find_on(
			ledger, task->site,
			task->stack->filesystem == PMB_FILESYSTEM_NONE ? NULL : path, error);
	claim = pmb_ledger_find(ledger, path, error);
	if (claim && claim->target.kind == PMB_TARGET_DIRECTORY) {
		pmb_error_set(error, 0, "give it as directory=, or name a file in it",
			      "%s is a directory", path);
		return NULL;
	}
	return claim;
}

/* The node of the first CPU that the job may use, or the nearest that has memory. */
static int local_node(const struct pmb_task *task, const struct pmb_host *host)
{
	int node = host->node_of[pmb_cpus_nth(&task->placement.cpus, 0)];

	for (size_t i = 0; !pmb_host_node(host, node)->memory_bytes && i < host->node_count; i++)
		if (host->nodes[i].memory_bytes)
			return host->nodes[i].id;
	return node;
}

static int choose_memory_node(const struct pmb_task *task, const struct pmb_job *job, int *node,
			      struct pmb_error *error)
{
	const struct pmb_host *host = task->io.host;
	const struct pmb_node *facts;

	if (job->filename.count || job->directory.count)
		return pmb_fail(error, "keep one of them; memory_node=none turns that one off",
				"memory_node and %s both choose the target",
				job->filename.count ? "filename" : "directory");
	*node = job->memory_node == PMB_JOB_NODE_LOCAL ? local_node(task, host) : job->memory_node;
	facts = pmb_host_node(host, *node);
	if (facts && facts->memory_bytes)
		return 0;
	pmb_error_set(error, 0, "the nodes with memory are", "there is no memory on node %d",
		      *node);
	for (size_t i = 0; i < host->node_count; i++)
		if (host->nodes[i].memory_bytes)
			pmb_append(error->remedy, sizeof(error->remedy), " %d", host->nodes[i].id);
	return -1;
}

static const char *emulation_of(const struct pmb_task *task, const struct pmb_target *target)
{
	const struct pmb_node *node = pmb_host_node(task->io.host, target->device.node);

	if (target->kind == PMB_TARGET_MEMORY)
		return node && CPU_COUNT(&node->cpus) ? "the target is ordinary memory" : NULL;
	if (target->device.emulated)
		return task->io.host->features & PMB_CPU_HYPERVISOR
			       ? "the device is a guest's, or a memmap= region"
			       : "the device is a memmap= region";
	if (task->io.emulate && !target->dax &&
	    (task->engine->traits & PMB_ENGINE_DAX || target->in_memory))
		return "the target is an ordinary file in memory or the page cache";
	return NULL;
}

static int allocate(struct pmb_task *task, struct pmb_arena *arena, struct pmb_error *error)
{
	uint64_t count = task->files_per_clone * (task->shared ? 1 : task->clones);

	if (count > PMB_MAX_FILES)
		return pmb_fail(error, "lower nrfiles or numjobs",
				"the job has %" PRIu64 " files, and the limit is %d", count,
				PMB_MAX_FILES);
	task->file_count = count;
	task->files = pmb_arena_array(arena, count, sizeof(*task->files));
	task->spans = pmb_arena_array(arena, count, sizeof(*task->spans));
	return arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_task_find_targets(struct pmb_task *task, struct pmb_job *job, struct pmb_ledger *ledger,
			  struct pmb_arena *arena, struct pmb_error *error)
{
	bool targetless = task->engine->traits & PMB_ENGINE_NO_TARGET;
	bool memory = targetless || job->memory_node != PMB_JOB_NODE_NONE;
	int node = PMB_NO_NODE;

	if (memory && !targetless && choose_memory_node(task, job, &node, error))
		return -1;
	take_prefix(task, &job->directory, arena);
	take_prefix(task, &job->filename, arena);
	if (job->layout && job->filename.count > 1)
		return pmb_fail(error, "name one file",
				"a layout has one shared file, or one for each task");
	task->files_per_clone = job->filename.count ? job->filename.count : job->nrfiles;
	task->shared = memory || (task->stack && task->stack->filesystem == PMB_FILESYSTEM_NONE) ||
		       job->filename.count || section_is_device(job) ||
		       (!strstr(job->filename_format, "$jobnum") && job->directory.count < 2);
	/* Each rank has memory of its own, so it shares no range with another. */
	task->across_ranks = !memory;
	if (allocate(task, arena, error))
		return -1;

	for (size_t i = 0; i < task->file_count; i++) {
		struct pmb_claim *claim = memory ? pmb_ledger_memory(ledger->host, node, arena)
						 : find_file(task, job, i, ledger, error);

		if (!claim)
			return memory ? pmb_fail_memory(error) : -1;
		task->spans[i].claim = claim;
		task->files[i] = (struct pmb_file){
			.path = claim->path,
			.target = &claim->target,
			.fresh = !claim->target.exists,
			.first = !i,
			.anonymous = memory && task->engine->traits & PMB_ENGINE_ANONYMOUS,
		};
		if (!task->emulation)
			task->emulation = emulation_of(task, &claim->target);
	}
	return 0;
}
