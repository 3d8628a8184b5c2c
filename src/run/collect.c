/* Turns each thread's window into an entry. */
#include "thread.h"

#include "pmbench/evidence.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The threads whose figures a report shows as one row: a reporting group's, or else a task's. */
struct group {
	struct pmb_thread *const *threads;
	size_t size;
	uint64_t start_ns, end_ns;
	const char *host;
	bool alone; /* nothing else runs at its point, on this host or another */
	struct pmb_entry common;
	struct pmb_figures slices[PMB_MAX_SERIES];
};

/*
 * A thread's time runs from the group's first start, so that one which waited for a CPU does not
 * claim a higher rate for it.
 */
static struct pmb_thread_figures figures_of(const struct group *group,
					    const struct pmb_thread *thread)
{
	const struct pmb_window *window = &thread->window;
	struct pmb_thread_figures own = {
		.cpu = -1,
		.node = -1,
		.rank = thread->task->world->rank,
		.job = (int)thread->task->position,
		.host = group->host,
	};

	if (!window->opened)
		return own;
	memcpy(own.figures.ops, window->tally.ops, sizeof(own.figures.ops));
	memcpy(own.figures.bytes, window->tally.bytes, sizeof(own.figures.bytes));
	own.figures.runtime_ns = window->end_ns - group->start_ns;
	if (window->cpu >= 0 && window->cpu < CPU_SETSIZE) {
		own.cpu = window->cpu;
		own.node = thread->io.config.host->node_of[window->cpu];
	}
	return own;
}

/* All of a group's series have the same slices, and a thread is idle in those after its end. */
static void add_series(struct pmb_entry *entry, struct group *group, struct pmb_thread *thread,
		       struct pmb_arena *arena)
{
	struct pmb_figures window = { .runtime_ns = group->end_ns - group->start_ns };

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		if (entry->methods[d])
			window.idle_ns[d] = window.runtime_ns;
		if (entry->methods[d] && pmb_pattern_has(&thread->task->pattern, d))
			window.idle_ns[d] -= entry->total.runtime_ns;
	}
	entry->series_count = pmb_series_slice(&thread->window.series, &window, group->slices);
	entry->series = pmb_arena_duplicate(arena, group->slices,
					    entry->series_count * sizeof(*entry->series));
}

static void add_steadiness(struct pmb_entry *entry, const struct pmb_thread *thread,
			   struct pmb_arena *arena)
{
	const struct pmb_steady *steady = thread->steady;

	entry->steady = steady->attained ? PMB_YES : PMB_NO;
	if (steady->judged) {
		entry->steady_criterion =
			pmb_arena_printf(arena, "%f%s", steady->criterion,
					 thread->task->job->steady.test.relative ? "%" : "");
		entry->steady_iops = (uint64_t)steady->iops;
		entry->steady_bytes = (uint64_t)steady->bandwidth;
	}
	if (!steady->attained)
		pmb_entry_warn(
			entry, PMB_WARNING_NOT_STEADY,
			"the job ended before it reached the steady state that it asks for",
			"raise runtime and add time_based, or widen the limit of steadystate",
			arena);
}

static int add_entry(struct group *group, size_t index, struct pmb_result *result,
		     struct pmb_error *error)
{
	struct pmb_thread *thread = group->threads[index];
	struct pmb_window *window = &thread->window;
	struct pmb_thread_figures own = figures_of(group, thread);
	struct pmb_arena *arena = &result->arena;
	struct pmb_entry entry = group->common;

	entry.first_thread = pmb_task_thread_number(thread->task, 0) + index;
	entry.total = own.figures;
	entry.threads = pmb_arena_duplicate(arena, &own, sizeof(own));
	entry.repeats = pmb_arena_duplicate(arena, &(struct pmb_repeat){ entry.total },
					    sizeof(*entry.repeats));
	entry.thread_count = entry.repeat_count = 1;
	entry.good_sectors = thread->sectors[PMB_SECTOR_GOOD];
	entry.unchecked_sectors = thread->sectors[PMB_SECTOR_UNCHECKED];
	for (int state = 0; state < PMB_SECTOR_STATES; state++)
		entry.bad_sectors += pmb_sector_is_bad(state) ? thread->sectors[state] : 0;
	if (entry.bad_sectors)
		entry.error = EILSEQ;
	if (thread->steady)
		add_steadiness(&entry, thread, arena);
	if (thread->task->kind->report)
		thread->task->kind->report(&entry, thread, arena);
	if (window->opened) {
		entry.usage = window->usage;
		memcpy(entry.depths, window->depths, sizeof(entry.depths));
		pmb_latency_pack(&entry.sync, &window->syncs.latency, arena);
		pmb_latency_pack(&entry.commit, &window->commits, arena);
		entry.timed_syncs = window->syncs.count;
		entry.timed_sync_ns = pmb_clock_to_ns(&thread->io.clock, window->syncs.ticks);
		entry.last_sync_ns = thread->task->io.writes ? window->last_sync_ns : 0;
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			pmb_latency_pack(&entry.latency[d], &window->latency[d], arena);
			pmb_latency_pack(&entry.intended[d], &window->intended[d], arena);
		}
		if (thread->task->job->latency.target_ns)
			pmb_entry_add_depth(&entry, thread, arena);
		add_series(&entry, group, thread, arena);
	}
	return arena->failed ? pmb_fail_memory(error) : pmb_result_add(result, &entry, error);
}

static void find_window(struct group *group)
{
	group->start_ns = UINT64_MAX;
	for (size_t i = 0; i < group->size; i++) {
		const struct pmb_window *window = &group->threads[i]->window;

		if (window->opened) {
			group->start_ns = PMB_MIN(group->start_ns, window->start_ns);
			group->end_ns = PMB_MAX(group->end_ns, window->end_ns);
		}
	}
}

/* In a step that nothing cut short, only exitall keeps a window from opening. */
static int skip_unmeasured(const struct group *group, struct pmb_result *result,
			   struct pmb_error *error)
{
	for (size_t first = 0; first < group->size; first += group->threads[first]->task->threads) {
		const struct pmb_task *task = group->threads[first]->task;
		const struct pmb_skipped skipped = {
			task->job->name,
			"a job with exitall finished before this one's timed window opened",
			"shorten its startdelay or ramp_time, let the other job run longer, or "
			"remove exitall",
			task->job->checks,
			task->job->mode,
		};
		bool opened = false;

		for (unsigned i = 0; i < task->threads; i++)
			opened |= group->threads[first + i]->window.opened;
		if (!opened && pmb_result_skip(result, &skipped, error))
			return -1;
	}
	return 0;
}

static int add_group(struct group *group, struct pmb_result *result, struct pmb_error *error)
{
	bool finished = true;

	find_window(group);
	if (!group->common.partial && skip_unmeasured(group, result, error))
		return -1;
	if (!group->end_ns)
		return 0;
	for (size_t i = 0; i < group->size; i += group->threads[i]->task->threads)
		pmb_entry_describe(&group->common, group->threads + i,
				   group->threads[i]->task->threads, &result->arena);
	if (!group->alone)
		group->common.memory.rated = (struct pmb_rating){ 0 };
	for (size_t i = 0; i < group->size; i++)
		finished &= group->threads[i]->window.finished && !group->threads[i]->io.failed;
	if (finished) {
		group->common.partial = false;
		group->common.error = 0;
	}
	for (size_t i = 0; i < group->size; i++)
		if (add_entry(group, i, result, error))
			return -1;
	return 0;
}

int pmb_collect(const struct pmb_step *step, struct pmb_thread *const *threads, int code,
		struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_task *task = step->tasks, *end = task + step->task_count;
	struct group *group = malloc(sizeof(*group));
	int status = group ? 0 : pmb_fail_memory(error);

	while (!status && task < end) {
		memset(group, 0, sizeof(*group));
		group->threads = threads;
		group->host = pmb_arena_copy(&result->arena, task->world->host_name);
		group->alone =
			step->task_count == 1 && task->world->size == task->world->local_size;
		group->common.point = step->point->number;
		group->common.job = task->position;
		group->common.error = code;
		group->common.partial = step->cut_short;
		do
			group->size += task++->threads;
		while (task < end && pmb_tasks_report_together(task - 1, task));
		threads += group->size;
		status = add_group(group, result, error);
	}
	free(group);
	status = status ? -1 : pmb_result_join_threads(result, error);
	/* A group that lacks some of its threads would pass for a whole one. */
	if (status)
		result->entry_count = 0;
	return status;
}
