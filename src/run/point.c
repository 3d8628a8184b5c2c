#include "files.h"
#include "worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct crew {
	struct pmb_pool pool;
	struct pmb_point *point;
	const struct pmb_control *control;
	size_t size;
	struct pmb_worker **workers;
	struct pmb_meter *meters;
	uint64_t start_ns;
	struct pmb_progress last;
};

static void work(void *context, size_t index)
{
	struct crew *crew = context;
	struct pmb_task *task = crew->point->tasks;
	size_t clone = index;

	for (; clone >= task->clones; task++)
		clone -= task->clones;
	crew->workers[index] = pmb_worker_new(task, clone, &crew->pool, &crew->meters[index],
					      &crew->control->clock);
	if (crew->workers[index])
		pmb_worker_work(crew->workers[index]);
}

static void watch(void *context)
{
	struct crew *crew = context;
	struct pmb_progress progress = { .point = crew->point, .stage = PMB_STAGE_PREPARE };
	const struct pmb_meter *meter = crew->meters;
	uint64_t since_ns = crew->start_ns;

	pthread_mutex_lock(&crew->pool.lock);
	if (crew->pool.round >= PMB_WORKER_PREPARATIONS) {
		progress.stage = PMB_STAGE_RUN;
		since_ns = crew->pool.released_ns;
	}
	pthread_mutex_unlock(&crew->pool.lock);
	progress.elapsed_ns = pmb_clock_monotonic_ns() - since_ns;

	for (size_t t = 0; t < crew->point->task_count; t++) {
		const struct pmb_task *task = &crew->point->tasks[t];

		if (progress.stage == PMB_STAGE_PREPARE && task->engine->traits & PMB_ENGINE_MAPPED)
			progress.expected_bytes += task->working_set_bytes;
		else if (progress.stage == PMB_STAGE_RUN && task->expected_bytes != PMB_ENDLESS)
			progress.expected_bytes += task->expected_bytes;
		for (unsigned clone = 0; clone < task->clones; clone++, meter++) {
			progress.ops += meter->ops;
			progress.bytes += progress.stage == PMB_STAGE_RUN ? meter->bytes
									  : meter->prepared_bytes;
		}
	}
	if (progress.stage == crew->last.stage && progress.bytes >= crew->last.bytes &&
	    progress.ops >= crew->last.ops) {
		double seconds = (double)(progress.elapsed_ns - crew->last.elapsed_ns) / 1e9;

		progress.iops = (double)(progress.ops - crew->last.ops) / seconds;
		progress.bandwidth = (double)(progress.bytes - crew->last.bytes) / seconds;
	}
	crew->last = progress;
	crew->control->progress(crew->control->context, &progress);
}

static bool measured_anything(const struct crew *crew)
{
	bool any = false;

	for (size_t i = 0; i < crew->size; i++) {
		if (!crew->workers[i])
			return false;
		any |= crew->workers[i]->window.opened;
	}
	return any;
}

static void dismiss(struct crew *crew)
{
	for (size_t i = 0; crew->workers && i < crew->size; i++)
		pmb_worker_delete(crew->workers[i]);
	for (size_t t = 0; t < crew->point->task_count; t++) {
		struct pmb_task *task = &crew->point->tasks[t];

		for (size_t i = 0; task->engine->detach && i < task->file_count; i++)
			task->engine->detach(&task->files[i]);
	}
	free(crew->workers);
	free(crew->meters);
}

static int run_crew(struct crew *crew, struct pmb_result *result, bool *ran,
		    struct pmb_error *error)
{
	struct pmb_pool_work job = { 0, work, watch, crew, crew->control->signal };
	struct pmb_error second;
	int status, code;

	for (size_t t = 0; t < crew->point->task_count; t++)
		crew->size += crew->point->tasks[t].clones;
	job.threads = crew->size;
	crew->workers = calloc(crew->size, sizeof(struct pmb_worker *));
	crew->meters =
		aligned_alloc(_Alignof(struct pmb_meter), crew->size * sizeof(*crew->meters));
	if (!crew->workers || !crew->meters)
		return pmb_fail_memory(error);
	memset(crew->meters, 0, crew->size * sizeof(*crew->meters));

	crew->start_ns = pmb_clock_monotonic_ns();
	status = pmb_pool_run(&crew->pool, &job, error);
	*ran = measured_anything(crew);
	code = !status ? 0 : error->code ? error->code : EIO;
	if (*ran && pmb_collect(crew->point, crew->workers, code, status || *job.signal, result,
				status ? &second : error))
		return -1;
	return status;
}

int pmb_run_point(struct pmb_point *point, const struct pmb_control *control,
		  struct pmb_result *result, struct pmb_error *error)
{
	struct crew crew = { .point = point, .control = control };
	struct pmb_error second;
	bool ran = false;
	int status;

	if (!point->task_count)
		return 0;
	status = pmb_files_lay_out(point, control, error);
	if (!status && !*control->signal)
		status = run_crew(&crew, result, &ran, error);
	dismiss(&crew);
	return pmb_files_clean_up(point, ran, status ? &second : error) || status ? -1 : 0;
}
