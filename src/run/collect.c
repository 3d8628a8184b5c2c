/* Turns the workers' windows into entries. */
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The workers whose figures a report shows as one row: a task's, or a reporting group's. */
struct team {
	struct pmb_worker *const *workers;
	size_t size;
	uint64_t start_ns, end_ns;
	struct pmb_figures total;
	const char *host;
	struct pmb_entry common;
	struct pmb_repeat repeat;
	struct pmb_histogram latency[PMB_DIRECTIONS], intended[PMB_DIRECTIONS];
	struct pmb_series series;
	struct pmb_figures slices[PMB_MAX_SERIES];
};

static void merge_windows(struct team *team, struct pmb_worker *const *workers, size_t count)
{
	memset(team->latency, 0, sizeof(team->latency));
	memset(team->intended, 0, sizeof(team->intended));
	memset(&team->series, 0, sizeof(team->series));
	for (size_t i = 0; i < count; i++) {
		const struct pmb_window *window = &workers[i]->window;

		if (!window->opened)
			continue;
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			pmb_histogram_merge(&team->latency[d], &window->latency[d]);
			pmb_histogram_merge(&team->intended[d], &window->intended[d]);
		}
		pmb_series_merge(&team->series, &window->series);
	}
}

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

/* Each tool takes its slowest task. The sync comes after all have closed, so the two times add. */
static void time_tool(struct pmb_entry *entry, const struct pmb_worker *worker, uint64_t runtime_ns)
{
	const struct pmb_window *window = &worker->window;

	if (!worker->task->pattern.layout.kind || !window->finished)
		return;
	if (worker->task->pattern.layout.kind == PMB_LAYOUT_MPI_IO_TEST)
		runtime_ns = (uint64_t)(window->latency[PMB_READ].moments.sum_ns +
					window->latency[PMB_WRITE].moments.sum_ns);
	entry->tool_ns = PMB_MAX(entry->tool_ns, runtime_ns);
	entry->sync_ns = PMB_MAX(entry->sync_ns, window->sync_ns);
}

static int add_entry(struct team *team, size_t first, size_t count, struct pmb_result *result,
		     struct pmb_error *error)
{
	struct pmb_worker *const *workers = team->workers + first;
	struct pmb_arena *arena = &result->arena;
	struct pmb_entry entry = team->common;

	entry.clone = workers[0]->task->first_clone + first;
	entry.threads = pmb_arena_array(arena, count, sizeof(*entry.threads));
	if (!entry.threads)
		return pmb_fail_memory(error);
	for (; entry.thread_count < count; entry.thread_count++) {
		const struct pmb_worker *worker = workers[entry.thread_count];

		entry.threads[entry.thread_count] = thread_of(team, worker);
		pmb_figures_add_beside(&entry.total, &entry.threads[entry.thread_count].figures);
		if (worker->window.opened)
			pmb_usage_add(&entry.usage, &worker->window.usage);
		time_tool(&entry, worker, entry.threads[entry.thread_count].figures.runtime_ns);
		entry.good_sectors += worker->sectors[PMB_SECTOR_GOOD];
		for (int state = PMB_SECTOR_TORN; state < PMB_SECTOR_STATES; state++)
			entry.bad_sectors += worker->sectors[state];
	}
	if (entry.bad_sectors)
		entry.error = EILSEQ;
	merge_windows(team, workers, count);
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		pmb_latency_pack(&entry.latency[d], &team->latency[d], arena);
		pmb_latency_pack(&entry.intended[d], &team->intended[d], arena);
	}
	entry.series_count = pmb_series_slice(&team->series, &team->total, team->slices);
	entry.series = pmb_arena_duplicate(arena, team->slices,
					   entry.series_count * sizeof(*entry.series));
	team->repeat.figures = entry.total;
	entry.repeats = pmb_arena_duplicate(arena, &team->repeat, sizeof(*entry.repeats));
	entry.repeat_count = 1;
	return arena->failed ? pmb_fail_memory(error) : pmb_result_add(result, &entry, error);
}

static int survey(struct team *team, struct pmb_error *error)
{
	struct pmb_latency latency[PMB_DIRECTIONS];
	struct pmb_arena scratch = { 0 };
	bool failed;

	team->start_ns = UINT64_MAX;
	for (size_t i = 0; i < team->size; i++) {
		const struct pmb_window *window = &team->workers[i]->window;

		if (window->opened) {
			team->start_ns = PMB_MIN(team->start_ns, window->start_ns);
			team->end_ns = PMB_MAX(team->end_ns, window->end_ns);
		}
	}
	for (size_t i = 0; i < team->size; i++) {
		struct pmb_thread thread = thread_of(team, team->workers[i]);

		pmb_figures_add_beside(&team->total, &thread.figures);
	}
	merge_windows(team, team->workers, team->size);
	for (int d = 0; d < PMB_DIRECTIONS; d++)
		pmb_latency_pack(&latency[d], &team->latency[d], &scratch);
	pmb_repeat_set_percentiles(&team->repeat, latency);
	failed = scratch.failed;
	pmb_arena_free(&scratch);
	return failed ? pmb_fail_memory(error) : 0;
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
	size_t step = team->workers[0]->task->group_reporting ? team->size : 1;
	bool finished = true;

	if (survey(team, error) || (!team->common.partial && skip_unmeasured(team, result, error)))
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
	for (size_t i = 0; i < team->size; i += step)
		if (add_entry(team, i, step, result, error))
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
	return status;
}
