#include "files.h"
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A failure inside a collective call can leave the other ranks waiting in it for ever. */
#define PATIENCE_NS (20 * PMB_SECOND_NS)

struct crew {
	struct pmb_pool pool;
	struct pmb_point *point;
	const struct pmb_control *control;
	size_t size;
	struct pmb_worker **workers;
	struct pmb_meter *meters;
	struct pmb_meeting *meetings; /* one a task, of which those of meeting_of are used */
	uint64_t start_ns;
	struct pmb_progress last;
	bool verifying;
};

static struct pmb_meeting *meeting_of(const struct crew *crew, const struct pmb_task *task)
{
	const struct pmb_task *first = crew->point->tasks;

	while (first < task && (!first->ramp_ns ||
				first->delay_ns + first->ramp_ns != task->delay_ns + task->ramp_ns))
		first++;
	return &crew->meetings[first - crew->point->tasks];
}

static void work(void *context, size_t index)
{
	struct crew *crew = context;
	struct pmb_task *task = crew->point->tasks;
	size_t clone = index;

	for (; clone >= task->clones; task++)
		clone -= task->clones;
	crew->workers[index] =
		pmb_worker_new(task, clone, &crew->pool, &crew->meters[index], crew->control);
	if (!crew->workers[index])
		return;
	crew->workers[index]->after_ramp = meeting_of(crew, task);
	pmb_worker_work(crew->workers[index]);
}

static void read_back(void *context, size_t index)
{
	pmb_worker_read_back(((struct crew *)context)->workers[index]);
}

static void watch(void *context)
{
	struct crew *crew = context;
	struct pmb_progress progress = { .point = crew->point, .stage = PMB_STAGE_PREPARE };
	const struct pmb_meter *meter = crew->meters;
	uint64_t since_ns = crew->start_ns;

	pthread_mutex_lock(&crew->pool.lock);
	if (crew->verifying) {
		progress.stage = PMB_STAGE_VERIFY;
	} else if (crew->pool.round >= PMB_WORKER_PREPARATIONS) {
		progress.stage = PMB_STAGE_RUN;
		since_ns = crew->pool.released_ns;
	}
	pthread_mutex_unlock(&crew->pool.lock);
	progress.elapsed_ns = pmb_clock_monotonic_ns() - since_ns;

	for (size_t t = 0; t < crew->point->task_count; t++) {
		const struct pmb_task *task = &crew->point->tasks[t];

		if (crew->verifying ? task->verify.checks
				    : progress.stage == PMB_STAGE_PREPARE &&
					      task->engine->traits & PMB_ENGINE_MAPPED)
			progress.expected_bytes += task->working_set_bytes;
		else if (progress.stage == PMB_STAGE_RUN && task->expected_bytes != PMB_ENDLESS)
			progress.expected_bytes += task->expected_bytes;
		for (unsigned clone = 0; clone < task->clones; clone++, meter++) {
			progress.ops += meter->ops;
			progress.bytes += progress.stage != PMB_STAGE_PREPARE
						  ? meter->bytes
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
	free(crew->meetings);
}

static int run_threads(struct crew *crew, void (*each)(void *, size_t), struct pmb_error *error)
{
	struct pmb_pool_work job = { crew->size,
				     each,
				     watch,
				     crew,
				     crew->control->signal,
				     crew->control->ranks,
				     crew->point->tasks->io.collective ? PATIENCE_NS : 0 };

	crew->start_ns = pmb_clock_monotonic_ns();
	return pmb_pool_run(&crew->pool, &job, error);
}

static int run_workers(struct crew *crew, struct pmb_error *error)
{
	const struct pmb_task *tasks = crew->point->tasks;
	size_t size = 0;
	bool ready;

	for (size_t t = 0; t < crew->point->task_count; t++)
		size += tasks[t].clones;
	crew->meetings = calloc(crew->point->task_count, sizeof(*crew->meetings));
	crew->workers = calloc(size, sizeof(struct pmb_worker *));
	crew->meters = aligned_alloc(_Alignof(struct pmb_meter), size * sizeof(*crew->meters));
	ready = crew->workers && crew->meters && crew->meetings;
	if (pmb_ranks_agree(crew->control->ranks, ready ? 0 : pmb_fail_memory(error), error) ||
	    !ready)
		return -1;
	for (size_t t = 0; t < crew->point->task_count; t++)
		if (tasks[t].ramp_ns)
			meeting_of(crew, &tasks[t])->missing += tasks[t].clones;
	memset(crew->meters, 0, size * sizeof(*crew->meters));
	crew->size = size;
	return run_threads(crew, work, error);
}

static void count_sectors(const struct crew *crew, uint64_t sectors[PMB_SECTOR_STATES])
{
	for (size_t i = 0; i < crew->size; i++)
		for (int state = 0; crew->workers[i] && state < PMB_SECTOR_STATES; state++)
			sectors[state] += crew->workers[i]->sectors[state];
}

/* Only after every window has closed, since these reads would disturb one. */
static int verify(struct crew *crew, struct pmb_error *error)
{
	uint64_t sectors[PMB_SECTOR_STATES] = { 0 };

	for (size_t t = 0; t < crew->point->task_count; t++)
		crew->verifying |= crew->point->tasks[t].verify.checks;
	if (!crew->verifying || pmb_ranks_max(crew->control->ranks, *crew->control->signal, 0))
		return 0;
	if (run_threads(crew, read_back, error))
		return -1;
	count_sectors(crew, sectors);
	pmb_error_set(error, 0, "do not trust this target until the cause is known",
		      "verify found bad sectors");
	error->code = EILSEQ;
	for (int state = 1, kinds = 0; state < PMB_SECTOR_STATES; state++)
		if (sectors[state])
			pmb_append(error->message, sizeof(error->message), "%s %" PRIu64 " %s",
				   kinds++ ? "," : ":", sectors[state], pmb_sector_states[state]);
	return strchr(error->message, ':') ? -1 : 0;
}

int pmb_run_point(struct pmb_point *point, const struct pmb_control *control,
		  struct pmb_result *result, struct pmb_error *error)
{
	struct crew crew = { .point = point, .control = control };
	struct pmb_error second;
	int status, code;

	if (!point->task_count)
		return 0;
	status = pmb_ranks_agree(control->ranks, run_workers(&crew, error), error);
	if (!status)
		status = pmb_ranks_agree(control->ranks, verify(&crew, error), error);
	point->ran = measured_anything(&crew);
	point->cut_short = status || *control->signal || pmb_ranks_alarmed(control->ranks);
	code = !status ? 0 : error->code ? error->code : EIO;
	if (point->ran)
		status |= pmb_collect(point, crew.workers, code, point->cut_short, result,
				      status ? &second : error);
	dismiss(&crew);
	return status;
}

int pmb_run_verify(struct pmb_point *point, const struct pmb_control *control,
		   uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error)
{
	struct crew crew = { .point = point, .control = control, .verifying = true };
	int status = point->task_count ? run_workers(&crew, error) : 0;

	count_sectors(&crew, sectors);
	dismiss(&crew);
	return status;
}
