/* Names a task's files as fio does, and finds out what they are. */
#include "resolver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Whether it is MPI-IO's name for a kind of filesystem, as in pvfs2:/mnt. */
static bool is_prefix(const char *name, size_t length)
{
	static const char *const kinds[] = { "ufs",    "nfs",  "xfs", "pvfs2",	 "gpfs",  "panfs",
					     "lustre", "daos", "ime", "quobyte", "testfs" };

	for (size_t i = 0; i < PMB_COUNT(kinds); i++)
		if (length == strlen(kinds[i]) && !strncasecmp(name, kinds[i], length))
			return true;
	return false;
}

const char *pmb_path_without_prefix(const char *path)
{
	size_t length = strcspn(path, ":");

	return path[length] && is_prefix(path, length) && access(path, F_OK) ? path + length + 1
									     : path;
}

/*
 * The colon split it off as a name of its own. MPI-IO gets it back, and the rest is the path.
 * For other engines, nfs:xfs is still a list of two names, as in fio.
 */
static void take_prefix(struct pmb_targets *targets, struct pmb_names *names, bool mpi,
			struct pmb_arena *arena)
{
	if (names->count < 2 || !is_prefix(names->items[0], strlen(names->items[0])))
		return;
	if (!mpi && (*names->items[1] != '/' || !access(names->items[0], F_OK)))
		return;
	targets->prefix = pmb_arena_printf(arena, "%s:", *names->items++);
	names->count--;
}

static bool take(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

static void generate_name(char *path, size_t size, const struct pmb_job *job, unsigned place,
			  size_t file)
{
	for (const char *format = job->filename_format; *format;) {
		if (take(&format, "$jobname"))
			pmb_append(path, size, "%s", job->section);
		else if (take(&format, "$jobnum"))
			pmb_append(path, size, "%u", place);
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
				   unsigned place, size_t file, struct pmb_catalog *catalog,
				   struct pmb_error *error)
{
	const bool by_mode = job->mode && task->modes->appends;
	const struct pmb_names *directories = job->home.count ? &job->home : &job->directory;
	char directory[PATH_MAX + 1] = "", name[PATH_MAX + 1] = "", path[PATH_MAX + 1] = "";
	struct pmb_claim *claim;

	if (directories->count && !section_is_device(job)) {
		const char *given = directories->items[place % directories->count];

		pmb_append(directory, sizeof(directory), "%s%s", given,
			   *given && given[strlen(given) - 1] == '/' ? "" : "/");
	}
	if (job->filename.count || section_is_device(job))
		PMB_SET_TEXT(name, job->filename.count ? job->filename.items[file] : job->section);
	else
		generate_name(name, sizeof(name), job, place, file);
	/* Appends leave a file longer, so then each mode starts with files of its own. */
	if (job->scratch)
		return pmb_catalog_stand_in(catalog, task->on_stack, directory, name,
					    by_mode ? pmb_io_mode_names[job->mode] : NULL, error);

	pmb_append(path, sizeof(path), "%s%s", directory, name);
	if (task->on_stack && strchr(path, '/')) {
		pmb_error_set(error, 0, "use a name without a slash",
			      "the file %s is not on the job's stack", path);
		return NULL;
	}
	claim = pmb_catalog_find(catalog, task->on_stack,
				 pmb_task_on_bare_stack(task) ? NULL : path, error);
	if (claim && claim->target.kind == PMB_TARGET_DIRECTORY) {
		pmb_error_set(error, 0, "give it as directory=, or name a file in it",
			      "%s is a directory", path);
		return NULL;
	}
	return claim;
}

/* The node of the first CPU that the job may use, or else the first that can give it memory. */
static int local_node(const struct pmb_task *task, const struct pmb_host *host)
{
	int node = host->node_of[pmb_cpus_nth(&task->placement.cpus, 0)];

	return CPU_ISSET(node, &host->memory_nodes) || !CPU_COUNT(&host->memory_nodes)
		       ? node
		       : pmb_cpus_nth(&host->memory_nodes, 0);
}

static int choose_memory_node(const struct pmb_task *task, const struct pmb_job *job, int *node,
			      struct pmb_error *error)
{
	const struct pmb_host *host = task->host;
	const struct pmb_node *facts;

	if (job->filename.count || job->directory.count)
		return pmb_fail(error, "keep one of them; memory_node=none turns that one off",
				"memory_node and %s both choose the target",
				job->filename.count ? "filename" : "directory");
	*node = job->memory_node == PMB_JOB_NODE_LOCAL ? local_node(task, host) : job->memory_node;
	facts = pmb_host_node(host, *node);
	if (facts && CPU_ISSET(*node, &host->memory_nodes))
		return 0;
	pmb_error_set(error, 0, NULL,
		      facts && facts->memory_bytes ? "this process's cpuset leaves out node %d"
						   : "there is no memory on node %d",
		      *node);
	pmb_error_remedy(error,
			 "choose among nodes %s; 'pmbench probe' shows memory that is offline",
			 pmb_format_cpus(&host->memory_nodes).text);
	return -1;
}

bool pmb_task_emulates(const struct pmb_task *task)
{
	const char *forced = pmb_host_variable(task->host, "PMEM_IS_PMEM_FORCE");

	return task->job->emulate ||
	       (forced && !strcmp(forced, "1") && task->engine->traits & PMB_ENGINE_DAX);
}

static const char *emulation_of(const struct pmb_task *task, const struct pmb_target *target)
{
	const struct pmb_medium *medium = &target->device.medium;

	if (target->kind == PMB_TARGET_MEMORY && medium->type == PMB_MEDIUM_DRAM)
		return "the target is ordinary memory";
	if (medium->emulated)
		return "the device is a part of the DRAM, set aside with memmap= or the like";
	if (pmb_task_emulates(task) && !target->dax && target->kind != PMB_TARGET_MEMORY &&
	    (task->engine->traits & PMB_ENGINE_DAX || target->in_memory))
		return "the target is an ordinary file in memory or the page cache";
	if (task->job->mode && task->job->emulate &&
	    !pmb_target_is_in_mode(target, task->job->mode))
		return "the target is an ordinary file, and is not in the job's mode";
	return NULL;
}

/* Whether every thread has the same names. */
static bool shares_files(const struct pmb_task *task, const struct pmb_job *job)
{
	if (pmb_task_on_bare_stack(task) && !job->scratch)
		return true;
	if (job->filename.count || section_is_device(job))
		return true;
	return !strstr(job->filename_format, "$jobnum") &&
	       job->directory.count + job->home.count < 2;
}

/* Threads on other hosts cannot be seen, but their names show whether they must collide. */
static bool names_repeat(const struct pmb_task *task, const struct pmb_job *job)
{
	return !strstr(job->filename_format, "$jobnum") &&
	       task->world->size * task->threads > job->directory.count;
}

static int claim_memory(struct pmb_targets *targets, const struct pmb_task *task, int node,
			struct pmb_arena *arena, struct pmb_error *error)
{
	for (size_t i = 0; i < targets->count; i++) {
		if (i && !pmb_task_has_targets(task))
			targets->claims[i] = targets->claims[0];
		else
			targets->claims[i] = pmb_claim_memory(task->host, node, arena);
	}
	return arena->failed ? pmb_fail_memory(error) : 0;
}

static int claim_files(struct pmb_targets *targets, const struct pmb_task *task,
		       const struct pmb_job *job, struct pmb_catalog *catalog,
		       struct pmb_error *error)
{
	size_t found = 0;
	bool twice;

	for (; found < targets->count; found++) {
		const size_t thread = found / targets->per_thread,
			     file = found % targets->per_thread;
		const unsigned place = targets->shared ? 0 : pmb_thread_place(task, thread);

		targets->claims[found] = find_file(task, job, place, file, catalog, error);
		if (!targets->claims[found])
			break;
	}
	twice = pmb_catalog_want(catalog, targets->claims, found);
	targets->collide = !targets->shared && (twice || names_repeat(task, job));
	return found < targets->count ? -1 : 0;
}

static void find_medium(struct pmb_targets *targets, const struct pmb_task *task)
{
	targets->medium = targets->claims[0]->target.device.medium;
	for (size_t i = 0; i < targets->count; i++) {
		const struct pmb_target *target = &targets->claims[i]->target;

		if (!targets->emulation)
			targets->emulation = emulation_of(task, target);
		pmb_medium_merge(&targets->medium, &target->device.medium);
	}
	if (targets->emulation) {
		targets->medium.emulated = true;
		targets->medium.maybe_emulated = false;
	}
}

int pmb_targets_find(struct pmb_targets *targets, const struct pmb_task *task,
		     struct pmb_catalog *catalog, struct pmb_arena *arena, struct pmb_error *error)
{
	struct pmb_job job = *task->job;
	const bool memory = !pmb_task_has_targets(task) || job.memory_node != PMB_JOB_NODE_NONE;
	int node = PMB_NO_NODE;
	uint64_t own_count;

	if (memory && pmb_task_has_targets(task) && choose_memory_node(task, &job, &node, error))
		return -1;
	take_prefix(targets, &job.directory, task->engine->traits & PMB_ENGINE_MPI, arena);
	take_prefix(targets, &job.filename, task->engine->traits & PMB_ENGINE_MPI, arena);
	targets->across_ranks = !memory;
	targets->per_thread = job.filename.count ? job.filename.count : job.nrfiles;
	targets->shared = memory || shares_files(task, &job);
	own_count = targets->per_thread * (targets->shared ? 1 : task->threads);
	if (own_count > PMB_MAX_FILES)
		return pmb_fail(error, "lower nrfiles or numjobs",
				"the job has %" PRIu64 " files, and the limit is %d", own_count,
				PMB_MAX_FILES);
	targets->count = own_count * (targets->shared ? 1 : task->world->local_size);
	targets->claims = pmb_arena_array(arena, targets->count, sizeof(struct pmb_claim *));
	if (!targets->claims)
		return pmb_fail_memory(error);
	if (memory && claim_memory(targets, task, node, arena, error))
		return -1;
	if (!memory && claim_files(targets, task, &job, catalog, error))
		return -1;
	find_medium(targets, task);
	return 0;
}
