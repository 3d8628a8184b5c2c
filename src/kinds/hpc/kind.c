/* Plans a layout: a write phase and then a read phase, or the one that rw names. */
#include "hpc.h"

#include <string.h>

static bool takes(const struct pmb_job *job)
{
	return job->layout != PMB_LAYOUT_NONE;
}

static unsigned count_phases(const struct pmb_job *job)
{
	return pmb_job_setting(job, "rw") ? 1 : 2;
}

/* A result shows the phases as a sweep of rw. */
static int enter_phase(struct pmb_job *job, unsigned phase, struct pmb_arena *arena,
		       struct pmb_error *error)
{
	struct pmb_setting *settings =
		pmb_arena_array(arena, job->setting_count + 1, sizeof(*settings));

	if (!settings)
		return pmb_fail_memory(error);
	memcpy(settings, job->settings, job->setting_count * sizeof(*settings));
	settings[job->setting_count++] =
		(struct pmb_setting){ pmb_option_find("rw", error), phase ? "read" : "write",
				      job->origin, .swept = true };
	job->settings = settings;
	job->rw = phase ? PMB_RW_READ : PMB_RW_WRITE;
	return 0;
}

static int shape(struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
		 struct pmb_error *error)
{
	/* The tools have one figure, and do not drop a cache, warm a mapping or give advice. */
	job->group_reporting = true;
	job->invalidate &= pmb_job_setting(job, "invalidate") != NULL;
	job->prefault &= pmb_job_setting(job, "prefault") != NULL;
	if (!pmb_job_setting(job, "fadvise_hint"))
		job->fadvise_hint = PMB_ADVICE_NONE;
	if (count_phases(job) > 1 && enter_phase(job, task->phase, arena, error))
		return -1;
	if ((job->rw != PMB_RW_READ && job->rw != PMB_RW_WRITE) || job->rw_modifier)
		return pmb_fail(error, "leave rw out for both phases, or choose write or read",
				"a layout writes, and then reads, in order");
	if (job->read_iolog.count)
		return pmb_fail(error, "keep one of them",
				"layout and read_iolog both choose the operations");
	if (job->size.percent > 0 || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail(error, "give a directory, and size in bytes",
				"a layout needs files of a known size");
	if (job->layout == PMB_LAYOUT_MPI_IO_TEST && job->timing != PMB_TIMING_EACH)
		return pmb_fail(error, "use timing=each",
				"mpi-io-test's figure is the sum of every call's time");
	if (pmb_hpc_shape(&task->pattern, job, arena, error))
		return -1;
	if (job->mode == PMB_DEVDAX)
		return pmb_fail_unfit(error, "use mode=fsdax-mapped",
				      "a layout measures the making of files, and devdax has none");
	return 0;
}

static unsigned meets(const struct pmb_job *job)
{
	if (job->layout == PMB_LAYOUT_HACC)
		return PMB_NEED_LAYOUT | PMB_NEED_GENERATOR | PMB_NEED_PARTICLES;
	return PMB_NEED_LAYOUT | PMB_NEED_GENERATOR | PMB_NEED_SEGMENTS | PMB_NEED_BLOCK_SIZE |
	       (job->layout == PMB_LAYOUT_IOR ? PMB_NEED_SIZE : 0);
}

/* A write phase measures making its files, unless one is the user's or another job's. */
static void plan_files(struct pmb_geometry *geometry, const struct pmb_task *task)
{
	geometry->recreates =
		task->job->rw == PMB_RW_WRITE &&
		!(task->engine->traits & (PMB_ENGINE_OWN_FORMAT | PMB_ENGINE_NO_TARGET));
	for (size_t i = 0; geometry->recreates && i < task->targets.count; i++) {
		const struct pmb_claim *claim = task->targets.claims[i];

		geometry->recreates = claim->target.kind == PMB_TARGET_FILE && !claim->now.kept;
		if (claim->target.kind == PMB_TARGET_FILE && claim->now.kept)
			geometry->note =
				"a layout's file exists, so it is overwritten, and its "
				"creation is not measured; to measure that, name a new file";
	}
}

/* IOR and HACC-IO open a shared file on all ranks, which makes its syncs collective too. */
static void plan_meetings(struct pmb_geometry *geometry, const struct pmb_task *task,
			  const struct pmb_hpc_script *hpc)
{
	const struct pmb_job *job = task->job;
	bool in_step = job->layout == PMB_LAYOUT_MPI_IO_TEST;
	bool syncs = hpc->direction == PMB_WRITE && (job->sync || job->fsync || job->fdatasync);

	geometry->collective =
		job->collective ||
		(!in_step && task->engine->traits & PMB_ENGINE_MPI && task->targets.shared &&
		 task->threads == 1 && task->world->size > 1);
	if (in_step || job->collective || (geometry->collective && syncs))
		geometry->barrier_ops = pmb_hpc_ops(hpc);
}

static int measure(struct pmb_geometry *geometry, const struct pmb_task *task,
		   struct pmb_error *error)
{
	const struct pmb_hpc_script *hpc = (const struct pmb_hpc_script *)task->pattern.script;
	const struct pmb_job *job = task->job;
	const bool shared = task->targets.shared, reads = hpc->direction == PMB_READ;
	uint64_t own_bytes = pmb_multiply_capped(hpc->block_bytes, hpc->segments);
	uint64_t stride = pmb_multiply_capped(hpc->block_bytes, shared ? pmb_sharers(task) : 1);
	uint64_t end =
		pmb_add_capped(hpc->header_bytes, pmb_multiply_capped(stride, hpc->segments));
	unsigned headers = 0;

	if (task->targets.per_thread > 1)
		return pmb_fail(error, "name one file",
				"a layout has one shared file, or one for each thread");
	if (end > PMB_MAX_SIZE_BYTES)
		return pmb_fail(error, "lower size or segments",
				"the file would be over the limit of %s",
				pmb_format_bytes(PMB_MAX_SIZE_BYTES).text);
	if (job->collective &&
	    (!shared || task->threads > 1 || !(task->engine->traits & PMB_ENGINE_MPI)))
		return pmb_fail(
			error, "use ioengine=mpiio, a filename and numjobs=1",
			"collective=1 is for MPI-IO on one shared file, with one thread a rank");
	for (size_t i = 0; i < task->targets.count; i++)
		geometry->spans[i] =
			(struct pmb_span){ hpc->header_bytes,
					   shared ? hpc->block_bytes : 0,
					   (hpc->segments - 1) * stride + hpc->block_bytes,
					   end,
					   { 0, end } };
	geometry->quota.loops = 1;
	geometry->header_bytes = hpc->header_bytes;
	geometry->align_bytes = task->pattern.block_bytes[hpc->direction] | hpc->header_bytes;
	geometry->align_bytes &= -geometry->align_bytes;
	geometry->whole_blocks = !hpc->particles;
	plan_meetings(geometry, task, hpc);
	geometry->working_set_bytes = pmb_multiply_capped(own_bytes, pmb_host_threads(task));
	geometry->all_working_set_bytes =
		pmb_multiply_capped(own_bytes, (uint64_t)task->world->size * task->threads);
	for (unsigned thread = 0; thread < pmb_host_threads(task); thread++)
		headers += !shared || !pmb_thread_place(task, thread);
	geometry->expected_bytes =
		pmb_add_capped(geometry->working_set_bytes, headers * hpc->header_bytes);
	geometry->exact = true;
	geometry->reads_own_writes =
		reads && !job->invalidate && !(job->read_shift && task->world->shift_crosses);
	plan_files(geometry, task);
	return 0;
}

const struct pmb_kind pmb_hpc_kind = {
	.takes = takes,
	.count_phases = count_phases,
	.shape = shape,
	.meets = meets,
	.measure = measure,
	.work = pmb_hpc_work,
	.report = pmb_hpc_report,
	.leads = true,
};
