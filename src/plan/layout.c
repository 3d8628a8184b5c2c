/* The HPC layouts: a task's one phase of IOR, HACC-IO or mpi-io-test. */
#include "planner.h"

#include <inttypes.h>
#include <string.h>

#define HACC_HEADER_BYTES (24 * PMB_MIB)

static int check_options(const struct pmb_job *job, struct pmb_error *error)
{
	static const char *const foreign[] = { "runtime",   "ramp_time",  "startdelay",
					       "loops",	    "io_size",	  "number_ios",
					       "filesize",  "offset",	  "offset_increment",
					       "range",	    "nrfiles",	  "bsrange",
					       "bssplit",   "blockalign", "rate",
					       "rate_iops", "thinktime",  "file_append",
					       "exitall" };

	for (size_t i = 0; i < PMB_COUNT(foreign); i++)
		if (pmb_job_setting(job, foreign[i]))
			return pmb_fail(
				error, "remove it; size, bs, segments and particles shape a layout",
				"a layout has no use for %s", foreign[i]);
	if ((job->rw != PMB_RW_READ && job->rw != PMB_RW_WRITE) || job->rw_modifier)
		return pmb_fail(error, "leave rw out for both phases, or choose write or read",
				"a layout writes, and then reads, in order");
	if (job->size.percent > 0 || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail(error, "give a directory, and size in bytes",
				"a layout needs files of a known size");
	if (job->layout == PMB_LAYOUT_MPI_IO_TEST && job->timing != PMB_JOB_TIMING_EACH)
		return pmb_fail(error, "use timing=each",
				"mpi-io-test's figure is the sum of every call's time");
	return 0;
}

static int shape(struct pmb_layout *layout, const struct pmb_job *job, enum pmb_direction direction,
		 struct pmb_error *error)
{
	bool sized = pmb_job_setting(job, "bs");

	*layout = (struct pmb_layout){ .kind = job->layout, .segments = job->segments };
	if (layout->kind == PMB_LAYOUT_HACC) {
		*layout = (struct pmb_layout){ PMB_LAYOUT_HACC, HACC_HEADER_BYTES,
					       PMB_PARTICLE_BYTES * job->particles, .segments = 1,
					       .particles = job->particles };
		return 0;
	}
	layout->transfer_bytes = sized				  ? job->bs_bytes[direction]
				 : layout->kind == PMB_LAYOUT_IOR ? 256 * PMB_KIB
								  : 16 * PMB_MIB;
	layout->block_bytes = layout->kind != PMB_LAYOUT_IOR ? layout->transfer_bytes
			      : job->size.bytes		     ? job->size.bytes
							     : PMB_MIB;
	if (layout->block_bytes % layout->transfer_bytes)
		return pmb_fail(error, "make size a multiple of bs",
				"a block of %" PRIu64
				" bytes is no whole number of transfers of %" PRIu64,
				layout->block_bytes, layout->transfer_bytes);
	return 0;
}

int pmb_layout_from_job(struct pmb_pattern *pattern, const struct pmb_job *job,
			struct pmb_error *error)
{
	enum pmb_direction direction = job->rw == PMB_RW_READ ? PMB_READ : PMB_WRITE;
	struct pmb_layout *layout = &pattern->layout;

	if (!job->layout)
		return job->collective || job->read_shift
			       ? pmb_fail(error, "add layout=ior",
					  "collective and read_shift are for a layout")
			       : 0;
	if (check_options(job, error) || shape(layout, job, direction, error))
		return -1;
	pattern->block_bytes[direction] =
		layout->particles ? 2 * layout->particles : layout->transfer_bytes;
	pattern->sizes[direction].most_bytes =
		PMB_MAX(8 * layout->particles, direction == PMB_WRITE ? layout->header_bytes : 0);
	return 0;
}

bool pmb_task_can_make_files(const struct pmb_task *task)
{
	bool can = task->pattern.layout.kind && task->io.writes &&
		   !(task->engine->traits & PMB_ENGINE_OWN_FORMAT);

	for (size_t i = 0; can && i < task->file_count; i++) {
		const struct pmb_claim *claim = task->spans[i].claim;

		can = claim->target.kind == PMB_TARGET_FILE &&
		      (!claim->target.exists || claim->scratch);
	}
	return can;
}

int pmb_task_measure_layout(struct pmb_task *task, struct pmb_error *error)
{
	struct pmb_layout *layout = &task->pattern.layout;
	uint64_t own_bytes = pmb_multiply_capped(layout->block_bytes, layout->segments), end;

	layout->stride_bytes =
		pmb_multiply_capped(layout->block_bytes, task->shared ? task->all_clones : 1);
	end = pmb_add_capped(layout->header_bytes,
			     pmb_multiply_capped(layout->stride_bytes, layout->segments));
	if (end > PMB_MAX_SIZE_BYTES)
		return pmb_fail(error, "lower size or segments",
				"the file would be over the limit of %s",
				pmb_format_bytes(PMB_MAX_SIZE_BYTES).text);
	if (task->io.collective &&
	    (!task->shared || task->clones > 1 || !(task->engine->traits & PMB_ENGINE_MPI)))
		return pmb_fail(
			error, "use ioengine=mpiio, a filename and numjobs=1",
			"collective=1 is for MPI-IO on one shared file, with one thread a rank");
	for (size_t i = 0; i < task->file_count; i++) {
		struct pmb_span *span = &task->spans[i];

		*span = (struct pmb_span){ layout->header_bytes,
					   task->shared ? layout->block_bytes : 0,
					   (layout->segments - 1) * layout->stride_bytes +
						   layout->block_bytes,
					   end, span->claim };
		task->files[i].used = (struct pmb_extent){ 0, end };
	}
	task->io.header_bytes = layout->header_bytes;
	task->io.align_bytes = task->io.least_bytes | layout->header_bytes;
	task->io.align_bytes &= -task->io.align_bytes;
	task->io.whole_blocks = !layout->particles;
	task->quota = (struct pmb_quota){ .loops = 1 };
	task->working_set_bytes = task->expected_bytes =
		pmb_multiply_capped(own_bytes, task->clones);
	/* Only a new file has its allocation measured, and only one that descriptors create, its
	 * creation. */
	task->io.appends = task->io.writes && task->files->target->kind == PMB_TARGET_FILE &&
			   (task->files->fresh || task->makes_files) &&
			   !(task->engine->traits & PMB_ENGINE_OWN_FORMAT);
	task->io.creates = task->io.appends && task->engine->traits & PMB_ENGINE_DESCRIPTORS;
	task->io.prefault &= !task->io.appends;
	return 0;
}
