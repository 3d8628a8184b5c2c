/* Where an option applies. Its row in the table says what it needs, and this has the rest. */
#include "resolver.h"

/* What becomes of an option whose need the job does not meet. */
enum consequence {
	NOTED_IF_UNUSED, /* a global option often suits only some of the sections */
	NOTED,
	REFUSED,
};

/* Those that only bring a note come first, so that an option without effect is never refused. */
static const struct need {
	enum pmb_need need;
	enum consequence consequence;
	const char *reason, *remedy;
} needs[] = {
	{ PMB_NEED_WRITES, NOTED_IF_UNUSED, "on a job that only reads" },
	{ PMB_NEED_FREE_READS, NOTED_IF_UNUSED,
	  "except on the reads of fsdax and devdax, apart from a chase" },
	{ PMB_NEED_READS_AHEAD, NOTED_IF_UNUSED,
	  "on reads that are never prefetched: those that are timed, sequential or not whole cache "
	  "lines, those of a job with verify or refill_buffers, and those that memcpy makes" },
	{ PMB_NEED_MIX, NOTED_IF_UNUSED, "unless rw is rw or randrw" },
	{ PMB_NEED_RANDOM, NOTED_IF_UNUSED, "on a sequential job" },
	{ PMB_NEED_VERIFY, NOTED_IF_UNUSED, "without verify" },
	{ PMB_NEED_THINKTIME, NOTED_IF_UNUSED, "without thinktime" },
	{ PMB_NEED_RATE, NOTED_IF_UNUSED, "without rate or rate_iops" },
	{ PMB_NEED_GENERATED_NAMES, NOTED_IF_UNUSED, "on a job with a filename" },
	{ PMB_NEED_CPU_LIST, NOTED_IF_UNUSED, "without cpus_allowed" },
	{ PMB_NEED_SEGMENTS, NOTED_IF_UNUSED, "without layout=ior or layout=mpi-io-test" },
	{ PMB_NEED_PARTICLES, NOTED_IF_UNUSED, "without layout=hacc" },
	{ PMB_NEED_MPI, NOTED_IF_UNUSED, "without ioengine=mpiio" },
	{ PMB_NEED_BATCHES, NOTED_IF_UNUSED, "without a queue" },
	{ PMB_NEED_POLLING, NOTED_IF_UNUSED, "without ioengine=io_uring or pvsync2" },
	{ PMB_NEED_RING, NOTED_IF_UNUSED, "without ioengine=io_uring" },
	{ PMB_NEED_LOG, NOTED_IF_UNUSED, "without write_bw_log, write_iops_log or write_lat_log" },
	{ PMB_NEED_TRACE, NOTED_IF_UNUSED, "without read_iolog" },
	{ PMB_NEED_GENERATOR, NOTED, "on a replay, whose trace has the operations" },
	{ PMB_NEED_RUNTIME, NOTED, "without a runtime" },
	{ PMB_NEED_QUOTA, NOTED, "on a time_based job" },
	{ PMB_NEED_SIZE, NOTED, "where a layout or a trace sets the size" },
	{ PMB_NEED_BLOCK_SIZE, NOTED, "where a layout or a trace sets the block sizes" },
	{ PMB_NEED_QUEUE, NOTED,
	  "on a synchronous engine, or with a barrier before each operation: each thread has one "
	  "operation in flight" },
	{ PMB_NEED_MAPPING, NOTED, "on an engine that maps nothing" },
	{ PMB_NEED_SYNCS, NOTED, "on an engine whose own fences make its writes durable" },
	{ PMB_NEED_KERNELS, REFUSED, "is only for the engines with pmbench's own copy loops",
	  "use ioengine=fsdax or devdax" },
	{ PMB_NEED_TIME, REFUSED, "is of no use to a layout",
	  "remove it; size, bs, segments and particles shape a layout" },
	{ PMB_NEED_PLAIN, REFUSED, "is of no use to a layout or a replay",
	  "remove it; size, bs, segments and particles shape a layout, and its trace a replay" },
	{ PMB_NEED_LAYOUT, REFUSED, "is only for a layout", "add layout=ior" },
	{ PMB_NEED_NAMESPACE, REFUSED,
	  "describes a stack, but no namespace is named to build it on",
	  "add --namespace=NAME, with a name from 'pmbench namespace list'" },
};

static unsigned met_by(const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	unsigned traits = task->engine->traits;

	return (task->kind->meets ? task->kind->meets(job) : 0) |
	       PMB_NEED_WRITES * pmb_pattern_has(&task->pattern, PMB_WRITE) |
	       PMB_NEED_FREE_READS * (traits & PMB_ENGINE_KERNELS &&
				      pmb_pattern_has(&task->pattern, PMB_READ) &&
				      !task->pattern.dependent) |
	       PMB_NEED_READS_AHEAD * pmb_io_can_prefetch(&task->io) |
	       PMB_NEED_MIX * (job->rw == PMB_RW_MIXED || job->rw == PMB_RW_RANDMIXED) |
	       PMB_NEED_RANDOM * (job->rw >= PMB_RW_RANDREAD) | PMB_NEED_VERIFY * job->verify |
	       PMB_NEED_THINKTIME * (job->thinktime_ns > 0) | PMB_NEED_RATE * (task->pace_ns > 0) |
	       PMB_NEED_GENERATED_NAMES * !job->filename.count |
	       PMB_NEED_CPU_LIST * (CPU_COUNT(&job->cpus_allowed) > 0) |
	       PMB_NEED_MPI * !!(traits & PMB_ENGINE_MPI) |
	       PMB_NEED_RUNTIME * (job->runtime_ns > 0) |
	       PMB_NEED_QUOTA * (!job->time_based || job->number_ios) |
	       (PMB_NEED_QUEUE | PMB_NEED_BATCHES) * (task->io.depth > 1) |
	       PMB_NEED_POLLING * !!(traits & PMB_ENGINE_POLLS) |
	       PMB_NEED_RING * !!(traits & PMB_ENGINE_RING) | PMB_NEED_LOG * pmb_job_has_logs(job) |
	       PMB_NEED_MAPPING * !!(traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_OWN_FORMAT)) |
	       PMB_NEED_SYNCS * !(traits & (PMB_ENGINE_KERNELS | PMB_ENGINE_OWN_FORMAT)) |
	       PMB_NEED_KERNELS * !!(traits & (PMB_ENGINE_KERNELS | PMB_ENGINE_NO_TARGET)) |
	       PMB_NEED_NAMESPACE * (job->namespace_name != NULL);
}

static const struct need *unmet(const struct pmb_setting *setting, const struct pmb_task *task)
{
	/* To ask for the usual value changes nothing, but without a stack nothing is usual. */
	unsigned asked = setting->option->needs & (setting->usual ? PMB_NEED_NAMESPACE : ~0U);
	unsigned missing = asked ? asked & ~met_by(task) : 0;

	for (size_t i = 0; missing && i < PMB_COUNT(needs); i++)
		if (missing & needs[i].need)
			return &needs[i];
	return NULL;
}

int pmb_task_check_needs(const struct pmb_task *task, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;

	if (task->pattern.dependent && !(met_by(task) & PMB_NEED_KERNELS))
		return pmb_fail(error, "use ioengine=fsdax or devdax",
				"ioengine=%s cannot do rw=chase", task->engine->name);
	for (size_t i = 0; i < job->setting_count; i++) {
		const struct need *need = unmet(&job->settings[i], task);

		if (need && need->consequence == REFUSED)
			return pmb_fail(error, need->remedy, "%s %s", job->settings[i].option->name,
					need->reason);
	}
	return 0;
}

const char *pmb_setting_idle_reason(const struct pmb_setting *setting, const struct pmb_task *task,
				    bool *always)
{
	const struct need *need = unmet(setting, task);

	*always = need && need->consequence == NOTED;
	return need ? need->reason : NULL;
}
