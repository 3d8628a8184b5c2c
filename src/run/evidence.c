/* What a result says about its own set-up. */
#include "thread.h"

#include "pmbench/evidence.h"
#include "pmbench/recipe.h"

#include <string.h>

/* Any machine takes a CPU away for a time slice or two now and then. */
#define LEAST_WAIT_NS (20 * PMB_MILLISECOND_NS)

void pmb_entry_mention(const char **known, const char *text, struct pmb_arena *arena)
{
	size_t length = strlen(text);

	for (const char *at = *known; at; at = strstr(at, " | ") ? strstr(at, " | ") + 3 : NULL)
		if (!strncmp(at, text, length) && (!at[length] || !strncmp(at + length, " | ", 3)))
			return;
	if (length)
		*known = *known ? pmb_arena_printf(arena, "%s | %s", *known, text)
				: pmb_arena_copy(arena, text);
}

static void name_entry(struct pmb_entry *entry, const struct pmb_task *task,
		       struct pmb_arena *arena)
{
	entry->checks = pmb_arena_copy(arena, task->job->checks);
	entry->name = pmb_arena_copy(arena, task->job->name);
	entry->description = pmb_arena_copy(arena, task->job->description);
	entry->group_id = task->group_id;
	entry->timing = task->io.timing;
	entry->dax = entry->chase = true;
	entry->memory = task->targets.medium;
	entry->grouped = task->job->group_reporting;
	entry->device_node = task->files->target->device.node;
	entry->asked_direct = task->job->asked_direct;
	entry->sector_bytes = task->files->target->device.sector_bytes;
	if (task->on_stack && *task->on_stack->site.recipe.commands) {
		const struct pmb_recipe *recipe = &task->on_stack->site.recipe;

		entry->setup =
			pmb_arena_printf(arena, "%s%s", recipe->commands,
					 pmb_task_mapping_recipe(task) ? recipe->for_mapping : "");
		entry->fstab = pmb_arena_copy(arena, *recipe->fstab ? recipe->fstab : NULL);
	}
	entry->options = pmb_arena_array(arena, task->option_count, sizeof(*entry->options));
	entry->percentiles = pmb_arena_array(arena, task->job->percentile_count, sizeof(double));
	if (arena->failed)
		return;
	for (const struct pmb_key_value *option = task->options;
	     entry->option_count < task->option_count; option++)
		entry->options[entry->option_count++] =
			(struct pmb_key_value){ pmb_arena_copy(arena, option->key),
						pmb_arena_copy(arena, option->value),
						option->swept };
	entry->percentile_count = task->job->percentile_count;
	memcpy(entry->percentiles, task->job->percentiles,
	       task->job->percentile_count * sizeof(double));
}

/* How the file was made for this step, or "" if it was there. */
static const char *making_of(const struct pmb_task *task, size_t file)
{
	static const char *const allocations[] = { "allocated", "allocated", "allocated", "sparse",
						   "empty" };
	const struct pmb_action *action = pmb_task_action(task, pmb_task_target(task, 0, file));

	if (!action || !pmb_action_is_fresh(action) || action->target->kind != PMB_TARGET_FILE)
		return "";
	if (action->preparation == PMB_ALLOCATE)
		return allocations[action->task->job->fallocate];
	if (action->preparation < PMB_APPEND || action->prefill_bytes)
		return "prefilled";
	return action->preparation == PMB_LENGTHEN ? "sparse" : "empty";
}

static void describe_targets(struct pmb_entry *entry, const struct pmb_task *task,
			     struct pmb_arena *arena)
{
	for (size_t i = 0; i < task->file_count; i++) {
		const struct pmb_target *target = task->files[i].target;

		pmb_entry_mention(&entry->medium, pmb_target_describe(target).text, arena);
		pmb_entry_mention(&entry->filesystem, target->filesystem, arena);
		pmb_entry_mention(&entry->namespace_mode, target->device.namespace_mode, arena);
		pmb_entry_mention(&entry->namespace_name, target->device.namespace_name, arena);
		pmb_entry_mention(&entry->persistence_domain, target->device.persistence_domain,
				  arena);
		pmb_entry_mention(&entry->new_file, making_of(task, i), arena);
		entry->dax &= target->dax;
		entry->is_volatile |= target->device.medium.persistent == PMB_NO &&
				      (target->kind == PMB_TARGET_MEMORY ||
				       (!target->in_memory && !target->device.medium.emulated));
		if (entry->device_node != target->device.node)
			entry->device_node = PMB_NO_NODE;
	}
	entry->chase &= task->pattern.dependent;
	entry->page_cache |= task->method.page_cache;
	pmb_medium_merge(&entry->memory, &task->targets.medium);
	entry->emulated = entry->memory.emulated || entry->memory.maybe_emulated;
	entry->working_set_bytes += task->geometry.all_working_set_bytes;
}

static enum pmb_durability durability_of(const struct pmb_task *task)
{
	if (!task->io.writes || !pmb_task_has_targets(task))
		return PMB_NO_WRITES;
	if (!task->method.durable)
		return PMB_DURABLE_NEVER;
	if (task->method.durable_variously)
		return PMB_DURABLE_VARIOUSLY;
	return task->method.durable_every ? PMB_DURABLE_BY_COUNT : PMB_DURABLE_AT_END;
}

static void describe_durability(struct pmb_entry *entry, const struct pmb_task *task)
{
	const enum pmb_durability durability = durability_of(task);
	const uint64_t every = durability == PMB_DURABLE_BY_COUNT ? task->method.durable_every : 0;

	if (!entry->durability) {
		entry->durability = durability;
		entry->durable_every = every;
	} else if (durability &&
		   (durability != entry->durability || every != entry->durable_every)) {
		entry->durability = PMB_DURABLE_VARIOUSLY;
		entry->durable_every = 0;
	}
}

/* Plain mmap, a pool and MPI-IO change the application in ways of their own, and have no mode. */
static enum pmb_io_mode mode_of(const struct pmb_entry *entry, const struct pmb_task *task)
{
	const unsigned traits = task->engine->traits;
	const bool mapped = traits & PMB_ENGINE_DAX && traits & PMB_ENGINE_MAPPED;
	const bool calls = traits & PMB_ENGINE_DESCRIPTORS && !(traits & PMB_ENGINE_MPI);

	if (task->job->mode || (!mapped && !calls))
		return task->job->mode;
	return pmb_io_mode_of(entry->namespace_mode, entry->dax, task->method.page_cache, mapped);
}

static enum pmb_engine_class class_of(const struct pmb_engine *engine)
{
	if (engine->traits & PMB_ENGINE_NO_TARGET)
		return PMB_CLASS_NO_IO;
	if (engine->traits & PMB_ENGINE_KERNELS)
		return PMB_CLASS_STORES;
	return engine->reap ? PMB_CLASS_QUEUE : PMB_CLASS_OTHER;
}

static enum pmb_access_order order_of(const struct pmb_task *task)
{
	const struct pmb_pattern *pattern = &task->pattern;
	bool sequential = true, random = true;

	if (pattern->script || pattern->dependent || task->job->rw_modifier)
		return PMB_OTHER_ORDER;
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (!pmb_pattern_has(pattern, d))
			continue;
		sequential &= pattern->random_percent[d] == 0;
		random &= pattern->random_percent[d] == 100;
	}
	if (sequential)
		return PMB_SEQUENTIAL_ORDER;
	return random ? PMB_RANDOM_ORDER : PMB_OTHER_ORDER;
}

static bool is_uniform(const struct pmb_pattern *pattern)
{
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		const bool one_size = pattern->sizes[d].most_bytes <= pattern->block_bytes[d];
		const bool aligned = pmb_pattern_align_bytes(pattern, d) == pattern->block_bytes[d];

		if (pmb_pattern_has(pattern, d) && !(one_size && aligned))
			return false;
	}
	return pattern->distribution.kind == PMB_UNIFORM;
}

static struct pmb_work work_of(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;

	return (struct pmb_work){
		.engine = class_of(task->engine),
		.order = order_of(task),
		.uniform = is_uniform(&task->pattern),
		.time_limited = job->runtime_ns,
		.time_based = job->time_based,
		.thinks = job->thinktime_ns,
		.invalidates = job->invalidate,
		.prefaults = job->prefault,
		.verifies = job->verify,
		.cached_stores = job->store != PMB_STORE_NT,
		.built_stack = job->namespace_name,
		.lists_percentiles = pmb_job_setting(job, "percentile_list"),
		.in_rounds = task->in_rounds,
		.until_decided = task->until_decided,
		.to_plateau = job->to_plateau,
		.other_threads = job->other_threads,
		.loops = job->loops,
		.iodepth = job->iodepth,
	};
}

/* A group has the facts of its first section, but no class or order that another one lacks. */
static void join_work(struct pmb_work *work, const struct pmb_work *other)
{
	if (other->engine != work->engine)
		work->engine = PMB_CLASS_OTHER;
	if (other->order != work->order)
		work->order = PMB_OTHER_ORDER;
	work->uniform &= other->uniform;
	work->to_plateau |= other->to_plateau;
	work->other_threads |= other->other_threads;
}

/* @first is false for the later sections of a group. */
static void describe_work(struct pmb_entry *entry, const struct pmb_task *task, bool first)
{
	const struct pmb_job *job = task->job;
	const enum pmb_io_mode mode = mode_of(entry, task);
	const struct pmb_work work = work_of(task);

	if (first)
		entry->work = work;
	join_work(&entry->work, &work);
	entry->mode = first || mode == entry->mode ? mode : PMB_IO_MODE_NONE;
	if (job->asked_direct != entry->asked_direct)
		entry->asked_direct = PMB_UNKNOWN;
	describe_durability(entry, task);
	entry->paced |= task->pace_ns > 0 || job->thinktime_ns;
	entry->appends |= job->file_append;
	for (size_t i = 0; task->allocates && i < task->targets.count; i++) {
		const struct pmb_action *action = pmb_task_action(task, i);

		entry->allocates |= action && action->preparation == PMB_ALLOCATE;
	}
}

/* The size that most of the probed stretches had, or 0 if there were none. */
static uint64_t page_bytes_of(const struct pmb_task *task)
{
	uint64_t huge = 0, small = 0;

	for (size_t i = 0; i < task->file_count; i++) {
		huge += task->files[i].huge_probes;
		small += task->files[i].small_probes;
	}
	if (huge > small)
		return task->files->target->kind == PMB_TARGET_DEVDAX
			       ? PMB_MAX(task->files->target->device.align_bytes, PMB_HUGE_BYTES)
			       : PMB_HUGE_BYTES;
	return small ? task->host->page_bytes : 0;
}

static uint64_t cache_bytes_of(const struct pmb_task *task)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (unsigned thread = 0; thread < task->threads; thread++)
		CPU_SET(task->placement.cpu_of[thread], &cpus);
	return pmb_host_cache_bytes(task->host, &cpus);
}

/* The memory-side caches before the target. A file in memory is on the nodes of its threads. */
static uint64_t side_cache_bytes_of(const struct pmb_task *task)
{
	const struct pmb_target *target = task->files->target;
	uint64_t bytes = 0;

	for (size_t i = 0; target->in_memory && i < task->host->node_count; i++) {
		const struct pmb_node *node = &task->host->nodes[i];
		cpu_set_t own;

		CPU_AND(&own, &node->cpus, &task->placement.cpus);
		if (target->kind == PMB_TARGET_MEMORY ? node->id == target->device.node
						      : CPU_COUNT(&own) > 0)
			bytes += node->cache_bytes;
	}
	return bytes;
}

static void examine_file(struct pmb_evidence *evidence, const struct pmb_task *task,
			 const struct pmb_file *file, struct pmb_arena *arena)
{
	const struct pmb_target *target = file->target;
	struct pmb_error why;

	if (task->io.reads || !(task->engine->traits & PMB_ENGINE_OWN_FORMAT))
		evidence->unwritten_bytes += file->unwritten_bytes;
	if (!task->io.huge_pages ||
	    !(target->dax || file->anonymous || pmb_job_setting(task->job, "huge_pages")))
		return;
	evidence->huge_probes += file->huge_probes;
	evidence->small_probes += file->small_probes;
	if (!file->small_probes || evidence->small_cause)
		return;
	evidence->page_cache_mapping = !target->dax && !file->anonymous;
	if (!target->dax)
		return;
	pmb_explain_small_pages(task->host, target, &why);
	evidence->small_cause = pmb_arena_copy(arena, why.message);
	evidence->small_remedy = pmb_arena_copy(arena, why.remedy);
}

static void examine_pace(struct pmb_evidence *evidence, const struct pmb_task *task,
			 const struct pmb_window *window)
{
	const uint64_t ops = window->tally.ops[PMB_READ] + window->tally.ops[PMB_WRITE];
	const double window_ns = (double)(window->end_ns - window->start_ns);
	const double behind_ns = window_ns - ((double)ops + window->shifted_gaps) * task->pace_ns;

	/* Starting and ending take a moment, whatever the rate. */
	if (behind_ns > PMB_MILLISECOND_NS)
		evidence->behind_share = PMB_MAX(evidence->behind_share, behind_ns / window_ns);
}

static void examine_window(struct pmb_evidence *evidence, const struct pmb_task *task,
			   const struct pmb_window *window)
{
	const struct pmb_pattern *pattern = &task->pattern;
	uint64_t window_ns = window->end_ns - window->start_ns;
	uint64_t jumps = window->tally.ops[PMB_READ] * pattern->random_percent[PMB_READ] / 100 /
			 PMB_MAX(pattern->run_ops, 1U);

	/* However short a read is, a miss fetches a page. */
	evidence->uncached_read_bytes +=
		PMB_MAX(window->tally.bytes[PMB_READ], jumps * task->host->page_bytes);
	evidence->last_sync_missed |=
		!window->synced && !task->io.sync && task->io.sync_every != 1 &&
		(task->io.sync_every || task->io.end_fsync) &&
		!(task->engine->traits & (PMB_ENGINE_KERNELS | PMB_ENGINE_OWN_FORMAT));
	if (task->pace_ns > 0)
		examine_pace(evidence, task, window);
	evidence->window_ns = PMB_MAX(evidence->window_ns, window_ns);
	evidence->paused_ns = PMB_MAX(evidence->paused_ns, window->paused_ns);
	evidence->device_read_bytes += window->device_read_bytes;
	if (window->waited_ns >= LEAST_WAIT_NS)
		evidence->waited_share = PMB_MAX(evidence->waited_share,
						 (double)window->waited_ns / (double)window_ns);
	if (window->drawing_ns >= LEAST_WAIT_NS)
		evidence->drawing_share = PMB_MAX(evidence->drawing_share,
						  (double)window->drawing_ns / (double)window_ns);
}

static struct pmb_evidence examine(struct pmb_thread *const *threads, size_t count,
				   struct pmb_arena *arena)
{
	const struct pmb_task *task = threads[0]->task;
	const struct pmb_target *target = task->files->target;
	bool real = pmb_task_has_targets(task);
	bool counted = false;
	uint64_t passes = 0;
	struct pmb_evidence evidence = {
		.emulation = task->targets.emulation,
		.on_disk = !target->in_memory && !target->device.medium.emulated &&
			   !(task->engine->traits & PMB_ENGINE_DAX),
		.substitute = task->job->substitute,
		.writes = real && task->io.writes,
		.durable = task->method.durable,
		.durability_remedy = task->method.durability_remedy,
		.maybe_emulated = task->targets.medium.maybe_emulated,
		.forgets = pmb_targets_forget(&task->targets),
		.side_cache_bytes = real ? side_cache_bytes_of(task) : 0,
		/* A disk's bytes pass the CPU's caches only on their way out of the page cache. */
		.through_cpu_cache =
			real &&
			(target->in_memory || target->dax || *target->device.namespace_mode ||
			 task->engine->traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_DAX) ||
			 (task->method.page_cache && task->io.reads && !task->job->invalidate)),
		.working_set_bytes = task->geometry.working_set_bytes,
		.quota_narrows = task->geometry.quota_narrows,
		.reads_apart = task->pattern.reads_apart,
		.cache_bytes = cache_bytes_of(task),
		.page_cache_unasked = task->method.page_cache && task->job->invalidate &&
				      !(task->engine->traits & PMB_ENGINE_HELPED) &&
				      !task->io.ring.sqthread_poll,
		.lacks_direct = !(task->engine->traits & PMB_ENGINE_DESCRIPTORS) ||
				task->engine->traits & PMB_ENGINE_MPI,
		.client_cache = task->geometry.reads_own_writes && task->method.page_cache,
		.sequential_overlap =
			task->overlap && (task->io.sequential || task->pattern.reads_apart),
		.overlap_remedy = task->overlap,
		.remote_unasked =
			!task->placement.asked && task->placement.remote_node != PMB_NO_NODE,
		.device_node = task->placement.remote_node,
		.home_node = task->placement.home_node,
		.one_call_at_a_time = task->engine->traits & PMB_ENGINE_MPI && count > 1,
		.oversubscribed = task->placement.oversubscribed,
		.anonymous = task->files->anonymous,
	};

	for (size_t i = 0; i < task->file_count; i++)
		examine_file(&evidence, task, &task->files[i], arena);
	for (size_t i = 0; i < count; i++) {
		if (!threads[i]->window.opened)
			continue;
		examine_window(&evidence, task, &threads[i]->window);
		counted |= threads[i]->window.reads_counted;
		passes = PMB_MAX(passes, 1 + threads[i]->window.cache_drops);
	}
	/*
	 * Before Linux 6.3 the kernel does not count what it reads from pmem into the page cache,
	 * and some network filesystems never do. Then the device can have given each pass once.
	 * A mapping that was faulted in had its reads before the window.
	 */
	if (!counted && !(task->io.prefault && task->engine->traits & PMB_ENGINE_MAPPED) &&
	    (target->kind == PMB_TARGET_BLOCK || target->remote))
		evidence.device_read_bytes =
			task->geometry.working_set_bytes / task->world->local_size * passes;
#ifndef __OPTIMIZE__
	evidence.unoptimised = true;
#endif
	return evidence;
}

void pmb_entry_foresee(struct pmb_entry *entry, const struct pmb_task *task,
		       struct pmb_arena *arena)
{
	const bool first = !entry->name;

	if (first)
		name_entry(entry, task, arena);
	pmb_entry_mention(&entry->engine, task->engine->name, arena);
	pmb_entry_mention(&entry->pattern, pmb_pattern_describe(&task->pattern, false).text, arena);
	pmb_entry_mention(&entry->workload, pmb_pattern_describe(&task->pattern, true).text, arena);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (pmb_pattern_has(&task->pattern, d))
			pmb_entry_mention(&entry->methods[d], task->method.steps[d], arena);
	describe_targets(entry, task, arena);
	describe_work(entry, task, first);
}

void pmb_entry_describe(struct pmb_entry *entry, struct pmb_thread *const *threads, size_t count,
			struct pmb_arena *arena)
{
	const struct pmb_task *task = threads[0]->task;
	struct pmb_evidence evidence = examine(threads, count, arena);
	uint64_t page_bytes = page_bytes_of(task);
	const enum pmb_source source = entry->work.source;
	const bool first = !entry->name;

	pmb_entry_foresee(entry, task, arena);
	entry->timer_floor_ns = threads[0]->io.clock.floor_ns;
	if (page_bytes && (!entry->page_bytes || page_bytes < entry->page_bytes))
		entry->page_bytes = page_bytes;
	if (task->kind->describe)
		task->kind->describe(entry, &evidence, task, arena);
	/* A group is a replay only if its first section is, whose options it has. */
	if (!first)
		entry->work.source = source;
	pmb_entry_judge(entry, &evidence, arena);
}
