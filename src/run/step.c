/* Runs the threads of one step, and watches them. */
#include "iolog.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A failure inside a collective call can leave the other ranks waiting in it for ever. */
#define PATIENCE_NS (20 * PMB_SECOND_NS)

struct run {
	struct pmb_pool pool;
	struct pmb_step *step;
	const struct pmb_control *control;
	size_t size;
	struct pmb_thread **threads;
	struct pmb_meter *meters;
	struct pmb_barrier *barriers; /* one a task, for after the ramps */
	struct pmb_steady *steadies;  /* likewise */
	uint64_t start_ns;
	struct pmb_progress last;
	bool verifying;
};

static uint64_t ramp_end_ns(const struct pmb_task *task)
{
	return task->job->ramp_time_ns ? task->job->startdelay_ns + task->job->ramp_time_ns : 0;
}

/* Tasks whose ramps end together have the barrier of the first of them. */
static struct pmb_barrier *barrier_of(const struct run *run, const struct pmb_task *task)
{
	const struct pmb_task *first = run->step->tasks;

	while (ramp_end_ns(first) != ramp_end_ns(task))
		first++;
	return &run->barriers[first - run->step->tasks];
}

static void set_barriers(const struct run *run)
{
	const struct pmb_task *tasks = run->step->tasks;

	for (size_t t = 0; t < run->step->task_count; t++)
		if (ramp_end_ns(&tasks[t]))
			barrier_of(run, &tasks[t])->size += tasks[t].threads;
	for (size_t t = 0; t < run->step->task_count; t++) {
		run->barriers[t].after_rounds = PMB_THREAD_PREPARATIONS;
		for (size_t k = 0; run->barriers[t].size && k < run->step->task_count; k++)
			if (run->barriers[k].size &&
			    ramp_end_ns(&tasks[k]) < ramp_end_ns(&tasks[t]))
				run->barriers[t].after_rounds += PMB_RAMP_WAITS;
	}
}

/* Tasks that report together have the test of the first of them. */
static struct pmb_steady *steady_of(const struct run *run, const struct pmb_task *task)
{
	if (!task->job->steady.test.given || run->verifying)
		return NULL;
	while (task > run->step->tasks && pmb_tasks_report_together(task - 1, task) &&
	       task[-1].job->steady.test.given)
		task--;
	return &run->steadies[task - run->step->tasks];
}

static void test_steadiness(struct run *run, uint64_t elapsed_ns)
{
	const struct pmb_task *task = run->step->tasks, *end = task + run->step->task_count;
	const struct pmb_meter *meter = run->meters;
	struct pmb_error error;

	while (task < end) {
		const struct pmb_job *job = task->job;
		const uint64_t warm_ns = job->startdelay_ns + job->ramp_time_ns;
		struct pmb_steady *steady = steady_of(run, task);
		uint64_t ops = 0, bytes = 0;
		bool open = true;

		for (; task < end && steady_of(run, task) == steady; task++) {
			for (unsigned thread = 0; thread < task->threads; thread++, meter++) {
				open &= meter->open;
				ops += meter->ops;
				bytes += meter->bytes;
			}
		}
		if (steady && open && elapsed_ns >= warm_ns &&
		    pmb_steady_add(steady, &job->steady, elapsed_ns - warm_ns, ops, bytes)) {
			(void)pmb_fail_memory(&error);
			pmb_pool_fail(&run->pool, &error);
		}
	}
}

static void work(void *context, size_t index)
{
	struct run *run = context;
	struct pmb_task *task = run->step->tasks;
	size_t own = index;

	for (; own >= task->threads; task++)
		own -= task->threads;
	run->threads[index] =
		pmb_thread_new(task, own, &run->pool, &run->meters[index], run->control);
	if (!run->threads[index])
		return;
	run->threads[index]->after_ramp = barrier_of(run, task);
	run->threads[index]->steady = steady_of(run, task);
	pmb_thread_work(run->threads[index]);
}

static void read_back(void *context, size_t index)
{
	pmb_thread_read_back(((struct run *)context)->threads[index]);
}

static void watch(void *context)
{
	struct run *run = context;
	struct pmb_progress progress = { .step = run->step, .stage = PMB_STAGE_PREPARE };
	const struct pmb_meter *meter = run->meters;
	uint64_t since_ns = run->start_ns;

	pthread_mutex_lock(&run->pool.lock);
	if (run->verifying) {
		progress.stage = PMB_STAGE_VERIFY;
	} else if (run->pool.all.round >= PMB_THREAD_PREPARATIONS) {
		progress.stage = PMB_STAGE_RUN;
		since_ns = run->pool.all.released_ns;
	}
	pthread_mutex_unlock(&run->pool.lock);
	progress.elapsed_ns = pmb_clock_monotonic_ns() - since_ns;
	if (progress.stage == PMB_STAGE_RUN)
		test_steadiness(run, progress.elapsed_ns);

	for (size_t t = 0; t < run->step->task_count; t++) {
		const struct pmb_task *task = &run->step->tasks[t];

		if (run->verifying ? pmb_task_reads_back(task)
				   : progress.stage == PMB_STAGE_PREPARE &&
					     task->engine->traits & PMB_ENGINE_MAPPED)
			progress.expected_bytes +=
				task->geometry.working_set_bytes / task->world->local_size;
		else if (progress.stage == PMB_STAGE_RUN &&
			 task->geometry.expected_bytes != PMB_ENDLESS)
			progress.expected_bytes +=
				task->geometry.expected_bytes / task->world->local_size;
		for (unsigned thread = 0; thread < task->threads; thread++, meter++) {
			progress.ops += meter->ops;
			progress.bytes += progress.stage != PMB_STAGE_PREPARE
						  ? meter->bytes
						  : meter->prepared_bytes;
		}
	}
	if (progress.stage == run->last.stage && progress.bytes >= run->last.bytes &&
	    progress.ops >= run->last.ops) {
		double seconds = (double)(progress.elapsed_ns - run->last.elapsed_ns) / 1e9;

		progress.iops = (double)(progress.ops - run->last.ops) / seconds;
		progress.bandwidth = (double)(progress.bytes - run->last.bytes) / seconds;
	}
	run->last = progress;
	run->control->progress(run->control->context, &progress);
}

static bool measured_anything(const struct run *run)
{
	bool any = false;

	for (size_t i = 0; i < run->size; i++) {
		if (!run->threads[i])
			return false;
		any |= run->threads[i]->window.opened;
	}
	return any;
}

static void dismiss(struct run *run)
{
	for (size_t i = 0; run->threads && i < run->size; i++)
		pmb_thread_delete(run->threads[i]);
	for (size_t t = 0; t < run->step->task_count; t++) {
		struct pmb_task *task = &run->step->tasks[t];

		for (size_t i = 0; task->engine->detach && i < task->file_count; i++)
			task->engine->detach(&task->files[i]);
		if (run->steadies)
			free(run->steadies[t].rates);
	}
	free(run->threads);
	free(run->meters);
	free(run->barriers);
	free(run->steadies);
}

static int run_threads(struct run *run, void (*each)(void *, size_t), struct pmb_error *error)
{
	struct pmb_pool_work job = { run->size,
				     each,
				     watch,
				     run,
				     run->control->signal,
				     run->control->ranks,
				     run->step->tasks->io.collective ? PATIENCE_NS : 0 };

	run->start_ns = pmb_clock_monotonic_ns();
	return pmb_pool_run(&run->pool, &job, error);
}

/* A result that names a node must have had its memory there to the end. */
static int check_nodes(const struct pmb_task *task, struct pmb_error *error)
{
	for (const struct pmb_file *file = task->files; file < task->files + task->file_count;
	     file++)
		if (file->mapping && file->target->kind == PMB_TARGET_MEMORY &&
		    pmb_mapping_check_node(&task->io, file, file->used, error))
			return pmb_fail_in(error, "job '%s'", task->job->name);
	return 0;
}

static int measure(struct run *run, struct pmb_error *error)
{
	const struct pmb_task *tasks = run->step->tasks;
	size_t size = 0;
	bool ready;
	int status;

	for (size_t t = 0; t < run->step->task_count; t++)
		size += tasks[t].threads;
	run->barriers = calloc(run->step->task_count, sizeof(*run->barriers));
	run->steadies = calloc(run->step->task_count, sizeof(*run->steadies));
	run->threads = calloc(size, sizeof(struct pmb_thread *));
	run->meters = aligned_alloc(_Alignof(struct pmb_meter), size * sizeof(*run->meters));
	ready = run->threads && run->meters && run->barriers && run->steadies;
	if (pmb_ranks_agree(run->control->ranks, ready ? 0 : pmb_fail_memory(error), error) ||
	    !ready)
		return -1;
	set_barriers(run);
	memset(run->meters, 0, size * sizeof(*run->meters));
	run->size = size;
	status = run_threads(run, work, error);
	for (size_t t = 0; !status && !*run->control->signal && t < run->step->task_count; t++)
		status = check_nodes(&tasks[t], error);
	/* A step that failed, or was stopped before it began, leaves the older traces. */
	if (!status && (!*run->control->signal || measured_anything(run)))
		status = pmb_savers_keep(run->threads, size, error);
	pmb_savers_free(run->threads, size);
	for (size_t i = 0; i < size; i++) {
		struct pmb_window *window = run->threads[i] ? &run->threads[i]->window : NULL;

		if (window)
			window->paused_ns =
				pmb_pool_paused_ns(&run->pool, window->start_ns, window->end_ns);
	}
	return status;
}

static void count_sectors(const struct run *run, uint64_t sectors[PMB_SECTOR_STATES])
{
	for (size_t i = 0; i < run->size; i++)
		for (int state = 0; run->threads[i] && state < PMB_SECTOR_STATES; state++)
			sectors[state] += run->threads[i]->sectors[state];
}

/* Only after every window has closed, since these reads would disturb one. */
static int verify(struct run *run, struct pmb_error *error)
{
	uint64_t sectors[PMB_SECTOR_STATES] = { 0 };
	unsigned kinds = 0;

	for (size_t t = 0; t < run->step->task_count; t++)
		run->verifying |= pmb_task_reads_back(&run->step->tasks[t]);
	if (!run->verifying || pmb_ranks_max(run->control->ranks, *run->control->signal, 0))
		return 0;
	if (run_threads(run, read_back, error))
		return -1;
	count_sectors(run, sectors);
	pmb_error_set(error, 0, "do not trust this target until the cause is known",
		      "verify found bad sectors");
	error->code = EILSEQ;
	for (int state = 0; state < PMB_SECTOR_STATES; state++)
		if (sectors[state] && pmb_sector_is_bad(state))
			pmb_append(error->message, sizeof(error->message), "%s %" PRIu64 " %s",
				   kinds++ ? "," : ":", sectors[state], pmb_sector_states[state]);
	return kinds ? -1 : 0;
}

int pmb_run_step(struct pmb_step *step, const struct pmb_control *control,
		 struct pmb_result *result, struct pmb_error *error)
{
	struct run run = { .step = step, .control = control };
	struct pmb_error second;
	int status, code = 0;

	if (!step->task_count)
		return 0;
	status = pmb_ranks_agree(control->ranks, measure(&run, error), error);
	if (!status)
		status = pmb_ranks_agree(control->ranks, verify(&run, error), error);
	step->ran = measured_anything(&run);
	step->cut_short = status || pmb_ranks_max(control->ranks, *control->signal, 0);
	if (status)
		code = error->code ? error->code : EIO;
	if (step->ran)
		status |= pmb_collect(step, run.threads, code, result, status ? &second : error);
	dismiss(&run);
	return status;
}

int pmb_run_check(struct pmb_step *step, const struct pmb_control *control,
		  uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error)
{
	struct run run = { .step = step, .control = control, .verifying = true };
	int status = measure(&run, error);

	count_sectors(&run, sectors);
	dismiss(&run);
	return status;
}
