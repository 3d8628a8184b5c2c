/* Translates a job's options into the terms of the workload and engine modules. */
#include "planner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

/*
 * Timing one operation alone empties the pipeline twice, which costs a few hundred nanoseconds.
 * One sample in this many bytes keeps that to about 1% at the speed of memory.
 */
#define SAMPLE_EVERY_BYTES (512 * PMB_KIB)
#define LEAST_SAMPLE_GAP 16
#define MOST_SAMPLE_GAP 8192

static int find_engine(struct pmb_task *task, const struct pmb_job *job, struct pmb_error *error)
{
	const struct pmb_engine *engine;

	task->engine = pmb_engine_find(job->ioengine);
	if (task->engine)
		return 0;
	pmb_error_set(error, 0, "the engines are", "there is no ioengine '%s'", job->ioengine);
	for (size_t i = 0; (engine = pmb_engine_at(i)); i++) {
		if (pmb_typo_distance(job->ioengine, engine->name) <=
		    1 + (strlen(engine->name) > 4)) {
			pmb_error_remedy(error, "did you mean '%s'?", engine->name);
			break;
		}
		pmb_append(error->remedy, sizeof(error->remedy), "%s %s", i ? "," : "",
			   engine->name);
	}
	return pmb_fail_in(error, "%s", pmb_job_setting(job, "ioengine")->origin);
}

static void set_io(struct pmb_task *task, const struct pmb_job *job, const struct pmb_host *host)
{
	static const enum pmb_timing timings[] = {
		[PMB_JOB_TIMING_EACH] = PMB_TIMING_EACH,
		[PMB_JOB_TIMING_SAMPLED] = PMB_TIMING_SAMPLED,
		[PMB_JOB_TIMING_OFF] = PMB_TIMING_OFF,
	};
	static const enum pmb_open_sync syncs[] = {
		[PMB_JOB_SYNC_NONE] = PMB_OPEN_PLAIN,
		[PMB_JOB_SYNC_SYNC] = PMB_OPEN_SYNC,
		[PMB_JOB_SYNC_DSYNC] = PMB_OPEN_DSYNC,
	};
	const int advice[] = { POSIX_FADV_NORMAL,
			       job->rw >= PMB_RW_RANDREAD ? POSIX_FADV_RANDOM
							  : POSIX_FADV_SEQUENTIAL,
			       POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM };
	const char *forced = pmb_host_variable(host, "PMEM_IS_PMEM_FORCE");
	bool writes = pmb_pattern_has(&task->pattern, PMB_WRITE);

	task->io = (struct pmb_io_config){
		.host = host,
		.reads = pmb_pattern_has(&task->pattern, PMB_READ),
		.writes = writes,
		.least_bytes = pmb_pattern_least_bytes(&task->pattern),
		.most_bytes = pmb_pattern_most_bytes(&task->pattern),
		.timing = timings[job->timing],
		.direct = job->direct || task->engine->traits & PMB_ENGINE_DIRECT,
		.advice = advice[job->fadvise_hint],
		.sync = syncs[job->sync],
		.sync_every = job->fsync ? job->fsync : job->fdatasync,
		.sync_metadata = job->fsync != 0,
		.end_fsync = job->end_fsync && writes,
		.emulate = job->emulate || (forced && !strcmp(forced, "1") &&
					    task->engine->traits & PMB_ENGINE_DAX),
		.prefault = job->prefault && !job->file_append,
		.huge_pages = job->huge_pages,
		.collective = job->collective,
		.hints = job->mpi_hints,
		.store = job->store,
		.copy = job->copy,
		.fence_every = job->fence_every,
		.chase = task->pattern.dependent,
		.sequential = pmb_pattern_is_sequential(&task->pattern),
		.appends = job->file_append,
		.depth = task->engine->reap ? job->iodepth : 1,
		.staged = task->verify.on || task->refill_buffers,
	};
}

static int check_options(const struct pmb_task *task, const struct pmb_job *job,
			 struct pmb_error *error)
{
	bool kernels = task->engine->traits & (PMB_ENGINE_KERNELS | PMB_ENGINE_NO_TARGET);

	if (job->fsync && job->fdatasync)
		return pmb_fail(error, "keep one of them", "fsync and fdatasync are both set");
	if (!kernels && (job->copy || task->io.chase ||
			 (task->io.writes && (job->store || job->fence_every != 1))))
		return pmb_fail(error, "use ioengine=fsdax or devdax",
				"ioengine=%s cannot do rw=chase, store, fence_every or copy",
				task->engine->name);
	if (job->namespace_name && task->world->size > 1)
		return pmb_fail(error,
				"set each host's namespace up first, with 'pmbench namespace'",
				"ranks cannot build stacks");
	if (task->io.chase && job->verify)
		return pmb_fail(error, "use rw=randread", "rw=chase keeps no data to verify");
	if (task->pace_ns > 0 && job->thinktime_ns)
		return pmb_fail(error, "keep one of them",
				"a rate and thinktime both set the pace");
	if (job->file_append && (job->rw != PMB_RW_WRITE || job->rw_modifier || job->offset.bytes ||
				 job->offset.percent > 0 || job->filesize_bytes[0] ||
				 !(job->size.bytes || job->size.percent > 0)))
		return pmb_fail(error, "give rw=write and a size, and no offset or filesize",
				"file_append writes size bytes in order, from the end of the file");
	if (job->file_append && job->filename.count && task->world->size > 1)
		return pmb_fail(error, "leave filename out, for a file a thread",
				"ranks cannot append to a shared file");
	if (job->file_append && (job->time_based || job->loops > 1 || job->ramp_time_ns ||
				 job->io_size.bytes > job->size.bytes))
		return pmb_fail(error,
				"remove time_based, loops, ramp_time and io_size; runtime still "
				"sets a limit",
				"file_append makes one pass, since a second would overwrite and "
				"not append");
	return 0;
}

/* Exact, and as a job file would have it. */
static const char *size_text(uint64_t bytes, const struct pmb_job *job, struct pmb_arena *arena)
{
	const char *unit = " kmg";

	for (; job->kb_base == PMB_KIB && unit[1] && !(bytes % PMB_KIB); unit++)
		bytes /= PMB_KIB;
	return pmb_arena_printf(arena, "%" PRIu64 "%.*s", bytes, *unit != ' ', unit);
}

/* The sizes that run: "64", or "512-4k" for a mix, or one such for reads and one for writes. */
static const char *sizes_text(const struct pmb_pattern *pattern, const struct pmb_job *job,
			      struct pmb_arena *arena)
{
	const char *text = NULL;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		uint64_t least = pattern->block_bytes[d], most = pattern->sizes[d].most_bytes;
		const char *own;

		if (!pmb_pattern_has(pattern, d))
			continue;
		own = size_text(least, job, arena);
		if (most > least)
			own = pmb_arena_printf(arena, "%s-%s", own, size_text(most, job, arena));
		text = text && strcmp(text, own) != 0 ? pmb_arena_printf(arena, "%s,%s", text, own)
						      : own;
	}
	return text;
}

static bool bs_runs_as_given(const struct pmb_job *job)
{
	return pmb_job_setting(job, "bs") && job->layout != PMB_LAYOUT_HACC &&
	       !pmb_job_setting(job, "bssplit") && !pmb_job_setting(job, "bsrange");
}

/* The options that were given, and those that fio's tools look for in any result. */
static int list_options(struct pmb_task *task, const struct pmb_job *job, struct pmb_arena *arena)
{
	static const char *const always[] = { "ioengine", "rw", "bs", "numjobs", "iodepth" };
	struct pmb_error unused;

	task->options = pmb_arena_array(arena, job->setting_count + PMB_COUNT(always),
					sizeof(*task->options));
	if (!task->options)
		return -1;
	for (size_t i = 0; i < job->setting_count; i++)
		task->options[task->option_count++] =
			(struct pmb_task_option){ job->settings[i].key, job->settings[i].value,
						  job->settings[i].swept };
	for (size_t i = 0; i < PMB_COUNT(always); i++)
		if (!pmb_job_setting(job, always[i]))
			task->options[task->option_count++] = (struct pmb_task_option){
				always[i], pmb_option_find(always[i], &unused)->default_text
			};
	for (size_t i = 0; i < task->option_count; i++)
		if (!strcmp(task->options[i].key, "bs") && !bs_runs_as_given(job))
			task->options[i].value = sizes_text(&task->pattern, job, arena);
	return 0;
}

int pmb_task_configure(struct pmb_task *task, const struct pmb_job *job,
		       const struct pmb_plan *plan, struct pmb_arena *arena,
		       struct pmb_error *error)
{
	const struct pmb_world *world = plan->world;

	*task = (struct pmb_task){
		.name = job->name,
		.description = job->description,
		/* The HPC tools have one figure, that of the slowest task. */
		.group_reporting = job->group_reporting || job->layout,
		.percentiles = job->percentiles,
		.percentile_count = job->percentile_count,
		.seed = job->randseed,
		.delay_ns = job->startdelay_ns,
		.ramp_ns = job->ramp_time_ns,
		.runtime_ns = job->runtime_ns,
		.think_ns = job->thinktime_ns,
		.think_ops = job->thinktime_blocks,
		/* The HPC tools leave the cache as it is. */
		.invalidate =
			job->invalidate && (!job->layout || pmb_job_setting(job, "invalidate")),
		.unlink = job->unlink && !(job->phased && job->rw == PMB_RW_WRITE),
		.phased = job->phased,
		.exitall = job->exitall,
		.huge_pages_asked = job->huge_pages && pmb_job_setting(job, "huge_pages"),
		.zero_buffers = job->zero_buffers,
		.refill_buffers = job->refill_buffers && !job->zero_buffers && !job->verify,
		.verify = { job->verify, job->verify && job->do_verify,
			    .seeded = job->randrepeat || pmb_job_setting(job, "randseed"),
			    .cut_by_time = job->runtime_ns != 0 },
		.world = world,
		.clones = job->numjobs,
		.first_clone = world->rank * job->numjobs,
		.all_clones = world->size * job->numjobs,
	};
	if (find_engine(task, job, error))
		return -1;
	if (!job->randrepeat && !pmb_job_setting(job, "randseed") &&
	    getrandom(&task->seed, sizeof(task->seed), 0) < 0)
		return pmb_fail_errno(error, errno, "cannot get a random seed");

	pmb_pattern_from_job(&task->pattern, job);
	task->pace_ns = pmb_pace_from_job(&task->pattern, job);
	if (pmb_layout_from_job(&task->pattern, job, error))
		return -1;
	set_io(task, job, plan->host);
	task->shift = job->read_shift && task->io.reads
			      ? world->shift * task->clones % task->all_clones
			      : 0;
	if (check_options(task, job, error))
		return -1;
	task->sample_gap = LEAST_SAMPLE_GAP;
	if (task->engine->traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_NO_TARGET))
		task->sample_gap =
			PMB_MIN(MOST_SAMPLE_GAP, PMB_MAX(LEAST_SAMPLE_GAP,
							 SAMPLE_EVERY_BYTES / task->io.most_bytes));
	return list_options(task, job, arena) ? pmb_fail_memory(error) : 0;
}
