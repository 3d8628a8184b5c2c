/* Takes a job through the parts of planning, from its options to its engine's configuration. */
#include "resolver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

/*
 * Timing one operation alone empties the pipeline twice, which costs a few hundred nanoseconds.
 * One sample in this many bytes keeps that to about 1% at the speed of memory.
 */
#define SAMPLE_EVERY_BYTES (512 * PMB_KIB)
#define LEAST_SAMPLE_GAP 16
#define MOST_SAMPLE_GAP 8192

#define FILE_SECTOR_BYTES 4096

static int refuse_engine(const struct pmb_job *job, struct pmb_error *error)
{
	const struct pmb_engine *engine;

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

static int check_append(const struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;

	if (job->reads_apart && !job->filesize_bytes[0])
		return pmb_fail(error, "give filesize, for the part of each file that is read",
				"a mix that appends needs data to read");
	if (job->reads_apart && job->rwmixread == 100)
		return pmb_fail(error, "lower rwmixread, or remove file_append",
				"with only reads, the job would never end its append");
	if (job->reads_apart && job->verify)
		return pmb_fail(error, "add verify=0, or use rw=write without filesize",
				"verify cannot follow a mix that appends");
	if (!job->reads_apart && (job->rw != PMB_RW_WRITE || job->filesize_bytes[0]))
		return pmb_fail(error,
				"give rw=write and no filesize; or, to read too, rw=randrw and a "
				"filesize",
				"file_append writes size bytes in order, from the end of the file");
	if (job->rw_modifier || pmb_amount_given(job->offset) || !pmb_amount_given(job->size))
		return pmb_fail(error, "give a size, and no offset, and no :N after rw",
				"file_append writes size bytes in order, from the end of the file");
	if (job->filename.count && task->world->size > 1)
		return pmb_fail(error, "leave filename out, for a file a thread",
				"ranks cannot append to a shared file");
	if (job->latency.trials)
		return pmb_fail(error, "remove latency_target, and use sweep.iodepth",
				"file_append makes one pass, which leaves none to try depths with");
	if (job->time_based || job->loops > 1 || job->ramp_time_ns ||
	    job->io_size.bytes > job->size.bytes)
		return pmb_fail(error,
				"remove time_based, loops, ramp_time and io_size; runtime still "
				"sets a limit",
				"file_append makes one pass, since a second would overwrite and "
				"not append");
	return 0;
}

static int check_conflicts(const struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;

	if (job->fsync && job->fdatasync)
		return pmb_fail(error, "keep one of them", "fsync and fdatasync are both set");
	if (job->namespace_name && task->world->size > 1)
		return pmb_fail(error,
				"set each host's namespace up first, with 'pmbench namespace'",
				"ranks cannot build stacks");
	if (job->audit && task->world->size > 1)
		return pmb_fail(
			error, "run it on each host without mpirun, and compare the results",
			"audit=1 judges one memory from one process, so it cannot have ranks");
	if (job->steady.test.given && task->world->size > 1)
		return pmb_fail(error, "remove steadystate",
				"ranks cannot agree on a steady state");
	if (job->steady.test.given &&
	    (job->steady.duration_ns < job->steady.interval_ns ||
	     job->steady.duration_ns / job->steady.interval_ns > PMB_MOST_STEADY_SAMPLES))
		return pmb_fail(
			error, "change one of them",
			"steadystate_duration must be 1 to %d times steadystate_check_interval",
			PMB_MOST_STEADY_SAMPLES);
	if (pmb_job_has_logs(job) && job->timing != PMB_TIMING_EACH && !job->logs.window_ms)
		return pmb_fail(error, "add log_avg_msec=1000, or timing=each",
				"a log of each operation needs each to be timed");
	if (task->pattern.dependent && job->verify)
		return pmb_fail(error, "use rw=randread", "rw=chase keeps no data to verify");
	if (task->pace_ns > 0 && job->thinktime_ns)
		return pmb_fail(error, "keep one of them",
				"a rate and thinktime both set the pace");
	if (job->latency.target_ns && job->timing == PMB_TIMING_OFF)
		return pmb_fail(error, "add timing=each, or remove latency_target",
				"latency_target needs operations to be timed");
	return job->file_append || job->reads_apart ? check_append(task, error) : 0;
}

/* Each trial halves the depths that are left. */
static void plan_depth_search(struct pmb_job *job)
{
	while (UINT64_C(1) << job->latency.trials < job->iodepth)
		job->latency.trials++;
	job->ramp_time_ns += job->latency.trials * job->latency.window_ns;
}

int pmb_task_configure(struct pmb_task *task, struct pmb_job *job, struct pmb_catalog *catalog,
		       struct pmb_arena *arena, struct pmb_error *error)
{
	if (task->kind->load && task->kind->load(task, job, catalog, arena, error))
		return -1;
	task->threads = job->numjobs;
	if (pmb_task_enter_mode(task, job, arena, error))
		return -1;
	task->engine = pmb_engine_find(job->ioengine);
	if (!task->engine)
		return refuse_engine(job, error);
	task->pattern = pmb_pattern_of(job);
	if (task->kind->shape && task->kind->shape(task, job, arena, error))
		return -1;
	task->pace_ns = task->pattern.script ? 0 : pmb_pace_of(&task->pattern, task->job);
	if (job->rate_scope == PMB_RATE_OF_JOB)
		task->pace_ns *= (double)task->threads * task->world->size;
	if (job->latency.target_ns && task->engine->reap && !job->create_only)
		plan_depth_search(job);
	task->sample_gap = LEAST_SAMPLE_GAP;
	if (task->engine->traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_NO_TARGET))
		task->sample_gap = PMB_MIN(
			MOST_SAMPLE_GAP,
			PMB_MAX(LEAST_SAMPLE_GAP,
				SAMPLE_EVERY_BYTES / pmb_pattern_most_bytes(&task->pattern)));
	return check_conflicts(task, error);
}

static struct pmb_ring_options ring_of(const struct pmb_task *task)
{
	struct pmb_ring_options ring = { task->job->ring.hipri &&
					 task->engine->traits & PMB_ENGINE_POLLS };

	if (task->engine->traits & PMB_ENGINE_RING)
		ring = task->job->ring;
	ring.registerfiles |= ring.sqthread_poll;
	return ring;
}

static struct pmb_io_config io_of(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	const int advice[] = { POSIX_FADV_NORMAL,
			       job->rw >= PMB_RW_RANDREAD ? POSIX_FADV_RANDOM
							  : POSIX_FADV_SEQUENTIAL,
			       POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM };
	bool writes = pmb_pattern_has(&task->pattern, PMB_WRITE);
	bool appends = job->file_append || task->geometry.recreates;

	return (struct pmb_io_config){
		.host = task->host,
		.reads = pmb_pattern_has(&task->pattern, PMB_READ),
		.writes = writes,
		.least_bytes = pmb_pattern_least_bytes(&task->pattern),
		.most_bytes = pmb_pattern_most_bytes(&task->pattern),
		.align_bytes = task->geometry.align_bytes,
		.whole_blocks = task->geometry.whole_blocks,
		.timing = job->timing,
		.advice = advice[job->fadvise_hint],
		.direct = job->direct || task->engine->traits & PMB_ENGINE_DIRECT,
		.sync = job->sync,
		.sync_every = job->fsync ? job->fsync : job->fdatasync,
		.sync_metadata = job->fsync != 0,
		.end_fsync = job->end_fsync && writes,
		.appends = appends,
		.depth = task->engine->reap && !task->geometry.barrier_ops ? job->iodepth : 1,
		.seeks_depth = job->latency.trials,
		.staged = job->verify || job->refill_buffers,
		.scrambles = job->scramble_buffers && !job->zero_buffers && !job->verify &&
			     !job->refill_buffers,
		.batches = job->batches,
		.ring = ring_of(task),
		.pool_block_bytes = job->pool_block_bytes,
		.pool_bytes = job->pool_bytes,
		.chase = task->pattern.dependent,
		.sequential = pmb_pattern_is_sequential(&task->pattern),
		.creates =
			task->geometry.recreates && task->engine->traits & PMB_ENGINE_DESCRIPTORS,
		.resizes = task->geometry.anew,
		.collective = task->geometry.collective,
		.collective_transfers = job->collective,
		.header_bytes = task->geometry.header_bytes,
		.hints = job->mpi_hints,
		.prefix = task->targets.prefix,
		.emulate = pmb_task_emulates(task),
		.prefault = job->prefault && (!appends || task->pattern.reads_apart),
		.huge_pages = job->huge_pages,
		.store = job->store,
		.copy = job->copy,
		.load = job->load,
		.fence_every = job->fence_every,
	};
}

/* On a bare stack, each scratch file becomes a slot of the device. */
static int move_to_device(struct pmb_task *task, struct pmb_catalog *catalog,
			  struct pmb_error *error)
{
	struct pmb_claim **claims = task->targets.claims, *device;

	if (!task->job->scratch || !pmb_task_on_bare_stack(task))
		return 0;
	device = pmb_catalog_find(catalog, task->on_stack, NULL, error);
	if (!device)
		return -1;
	for (size_t i = 0; i < task->targets.count; i++)
		pmb_claim_fit_slot(claims[i], device, task->geometry.spans[i].end);
	for (size_t i = 0; i < task->targets.count; i++) {
		pmb_span_shift(&task->geometry.spans[i], claims[i]->now.slot.offset);
		task->geometry.spans[i].filled.offset += claims[i]->now.slot.offset;
		claims[i] = device;
	}
	return 0;
}

static int choose_sector(uint32_t *sector_bytes, const struct pmb_task *task,
			 struct pmb_error *error)
{
	const struct pmb_io_config *io = &task->io;
	const struct pmb_target *target = &task->targets.claims[0]->target;
	uint32_t sector =
		target->kind == PMB_TARGET_BLOCK ? target->device.sector_bytes : FILE_SECTOR_BYTES;

	if (!task->job->verify)
		return 0;
	if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		return pmb_fail(error, "remove verify", "ioengine=%s writes nothing to verify",
				task->engine->name);
	if (task->job->zero_buffers || task->job->buffer_pattern.count)
		return pmb_fail(error, "keep one of them", "verify and %s both choose the bytes",
				task->job->zero_buffers ? "zero_buffers" : "buffer_pattern");
	while (task->job->verify_interval_bytes && sector > task->job->verify_interval_bytes)
		sector /= 2;
	if (io->most_bytes <= sector && io->least_bytes == io->most_bytes && io->whole_blocks)
		*sector_bytes = io->most_bytes;
	else
		*sector_bytes = PMB_MIN(sector, io->align_bytes);
	if (*sector_bytes < PMB_LEAST_SECTOR_BYTES || *sector_bytes % 8)
		return pmb_fail(error,
				task->job->file_append
					? "append to a new file, and make bs a multiple of 64"
					: "make bs and the offsets multiples of 64",
				"verify needs sectors of at least 64 bytes, in multiples of 8, and "
				"this job's would have %" PRIu32,
				*sector_bytes);
	return 0;
}

int pmb_task_fit(struct pmb_task *task, struct pmb_job *job, struct pmb_point *point,
		 struct pmb_catalog *catalog, struct pmb_error *error)
{
	struct pmb_arena *arena = &point->arena;
	struct pmb_geometry geometry = { 0 };

	if (pmb_task_check_mode(task, error) || pmb_task_check_needs(task, error) ||
	    pmb_placement_confine(&task->placement, task, arena, error) ||
	    pmb_task_find_stack(task, point, catalog, error) ||
	    pmb_targets_find(&task->targets, task, catalog, arena, error) ||
	    pmb_task_check_mode(task, error))
		return -1;
	geometry.spans = pmb_arena_array(arena, task->targets.count, sizeof(*geometry.spans));
	if (!geometry.spans)
		return pmb_fail_memory(error);
	if (task->kind->measure(&geometry, task, error))
		return -1;
	task->geometry = geometry;
	if (move_to_device(task, catalog, error))
		return -1;
	task->io = io_of(task);
	/* The file ended elsewhere when the job ran, or it would have been refused. */
	if (task->request->purpose == PMB_TO_RETRACE && task->job->file_append &&
	    task->io.align_bytes < PMB_LEAST_SECTOR_BYTES) {
		task->io.align_bytes = pmb_pattern_alignment(&task->pattern) &
				       -pmb_pattern_alignment(&task->pattern);
		task->io.whole_blocks |= task->io.align_bytes < PMB_LEAST_SECTOR_BYTES;
	}
	task->io.prefetch = task->job->prefetch && pmb_io_can_prefetch(&task->io);
	pmb_task_keep_durability(task, job);
	return choose_sector(&task->sector_bytes, task, error);
}
