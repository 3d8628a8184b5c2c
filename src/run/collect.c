/* Turns each thread's window into an entry. */
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The threads whose figures a report shows as one row: a task's, or a reporting group's. */
struct team {
	struct pmb_worker *const *workers;
	size_t size;
	uint64_t start_ns, end_ns;
	const char *host;
	struct pmb_entry common;
	struct pmb_figures slices[PMB_MAX_SERIES];
};

/*
 * A thread's time runs from the team's first start, so that one which waited for a CPU does not
 * claim a higher rate for it.
 */
static struct pmb_thread thread_of(const struct team *team, const struct pmb_worker *worker)
{
	const struct pmb_window *window = &worker->window;
	struct pmb_thread thread = {
		.cpu = -1,
		.node = -1,
		.rank = worker->task->world->rank,
		.job = (int)worker->task->position,
		.host = team->host,
	};

	if (!window->opened)
		return thread;
	memcpy(thread.figures.ops, window->tally.ops, sizeof(thread.figures.ops));
	memcpy(thread.figures.bytes, window->tally.bytes, sizeof(thread.figures.bytes));
	thread.figures.runtime_ns = window->end_ns - team->start_ns;
	if (window->cpu >= 0 && window->cpu < CPU_SETSIZE) {
		thread.cpu = window->cpu;
		thread.node = worker->io.config.host->node_of[window->cpu];
	}
	return thread;
}

/* All of a team's series have the same slices, and a thread is idle in those after its end. */
static void add_series(struct pmb_entry *entry, struct team *team, struct pmb_series *series,
		       struct pmb_arena *arena)
{
	struct pmb_figures window = { .runtime_ns = team->end_ns - team->start_ns };

	for (int d = 0; d < PMB_DIRECTIONS; d++)
		if (entry->methods[d])
			window.idle_ns[d] = window.runtime_ns -
					    (entry->total.ops[d] ? entry->total.runtime_ns : 0);
	entry->series_count = pmb_series_slice(series, &window, team->slices);
	entry->series = pmb_arena_duplicate(arena, team->slices,
					    entry->series_count * sizeof(*entry->series));
}

static int add_entry(struct team *team, size_t index, struct pmb_result *result,
		     struct pmb_error *error)
{
	struct pmb_worker *worker = team->workers[index];
	struct pmb_window *window = &worker->window;
	struct pmb_thread thread = thread_of(team, worker);
	struct pmb_arena *arena = &result->arena;
	struct pmb_entry entry = team->common;

	entry.first_thread = worker->task->first_clone + index;
	entry.total = thread.figures;
	entry.threads = pmb_arena_duplicate(arena, &thread, sizeof(thread));
	entry.repeats = pmb_arena_duplicate(arena, &(struct pmb_repeat){ entry.total },
					    sizeof(*entry.repeats));
	entry.thread_count = entry.repeat_count = 1;
	entry.good_sectors = worker->sectors[PMB_SECTOR_GOOD];
	for (int state = PMB_SECTOR_TORN; state < PMB_SECTOR_STATES; state++)
		entry.bad_sectors += worker->sectors[state];
	if (entry.bad_sectors)
		entry.error = EILSEQ;
	if (window->opened) {
		entry.usage = window->usage;
		pmb_tool_time(&entry.tool, worker, entry.total.runtime_ns);
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			pmb_latency_pack(&entry.latency[d], &window->latency[d], arena);
			pmb_latency_pack(&entry.intended[d], &window->intended[d], arena);
		}
		add_series(&entry, team, &window->series, arena);
	}
	return arena->failed ? pmb_fail_memory(error) : pmb_result_add(result, &entry, error);
}

static void find_window(struct team *team)
{
	team->start_ns = UINT64_MAX;
	for (size_t i = 0; i < team->size; i++) {
		const struct pmb_window *window = &team->workers[i]->window;

		if (window->opened) {
			team->start_ns = PMB_MIN(team->start_ns, window->start_ns);
			team->end_ns = PMB_MAX(team->end_ns, window->end_ns);
		}
	}
}

/* In a point that nothing cut short, only exitall keeps a window from opening. */
static int skip_unmeasured(const struct team *team, struct pmb_result *result,
			   struct pmb_error *error)
{
	for (size_t first = 0; first < team->size; first += team->workers[first]->task->clones) {
		const struct pmb_task *task = team->workers[first]->task;
		const struct pmb_skipped skipped = {
			task->name,
			"a job with exitall finished before this one's timed window opened",
			"shorten its startdelay or ramp_time, let the other job run longer, or "
			"remove exitall",
		};
		bool opened = false;

		for (unsigned clone = 0; clone < task->clones; clone++)
			opened |= team->workers[first + clone]->window.opened;
		if (!opened && pmb_result_skip(result, &skipped, error))
			return -1;
	}
	return 0;
}

static int add_team(struct team *team, struct pmb_result *result, struct pmb_error *error)
{
	bool finished = true;

	find_window(team);
	if (!team->common.partial && skip_unmeasured(team, result, error))
		return -1;
	if (!team->end_ns)
		return 0;
	for (size_t i = 0; i < team->size; i += team->workers[i]->task->clones)
		pmb_entry_describe(&team->common, team->workers + i, team->workers[i]->task->clones,
				   &result->arena);
	for (size_t i = 0; i < team->size; i++)
		finished &= team->workers[i]->window.finished && !team->workers[i]->io.failed;
	if (finished) {
		team->common.partial = false;
		team->common.error = 0;
	}
	for (size_t i = 0; i < team->size; i++)
		if (add_entry(team, i, result, error))
			return -1;
	return 0;
}

int pmb_collect(const struct pmb_point *point, struct pmb_worker *const *workers, int code,
		bool cut_short, struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_task *task = point->tasks, *end = task + point->task_count;
	struct team *team = malloc(sizeof(*team));
	int status = team ? 0 : pmb_fail_memory(error);

	while (!status && task < end) {
		memset(team, 0, sizeof(*team));
		team->workers = workers;
		team->host = pmb_arena_copy(&result->arena, task->world->host_name);
		team->common.point = point->index;
		team->common.job = task->position;
		team->common.error = code;
		team->common.partial = cut_short;
		do
			team->size += task++->clones;
		while (task < end && pmb_tasks_report_together(task - 1, task));
		workers += team->size;
		status = add_team(team, result, error);
	}
	free(team);
	status = status ? -1 : pmb_result_join_threads(result, error);
	/* A group that lacks some of its threads would pass for a whole one. */
	if (status)
		result->entry_count = 0;
	return status;
}
