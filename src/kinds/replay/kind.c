/* Plans a replay. It runs on scratch files alone, so no name in a trace is ever a path. */
#include "replay.h"

#include "pmbench/evidence.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* ext4 has no larger file, holes or not. One that is larger must fit as a whole. */
#define MOST_SPARSE_BYTES (16 * PMB_KIB * PMB_GIB)

static bool takes(const struct pmb_job *job)
{
	return job->read_iolog.count;
}

static const char *useless_option(const struct pmb_job *job)
{
	if (job->verify)
		return "verify";
	if (job->write_iolog)
		return "write_iolog";
	return job->refill_buffers ? "option that chooses the bytes to write" : NULL;
}

static int check(const struct pmb_job *job, const struct pmb_request *request,
		 struct pmb_error *error)
{
	if (job->filename.count || job->memory_node != PMB_JOB_NODE_NONE)
		return pmb_fail(
			error, "choose the place with directory, or with mode and namespace",
			"a replay makes its own files, so it takes no filename or memory_node");
	if (request->purpose == PMB_TO_RETRACE)
		return pmb_fail(error, "verify a job that has no read_iolog",
				"a replay deletes its files, so it leaves nothing to verify");
	if (useless_option(job))
		return pmb_fail(error, "remove that option from the job", "a replay takes no %s",
				useless_option(job));
	if (request->world->size > 1)
		return pmb_fail(error, "leave mpirun out", "ranks cannot replay a trace");
	if (job->timing == PMB_TIMING_SAMPLED)
		return pmb_fail(error, "use timing=each or timing=off",
				"a commit cannot be timed in samples");
	if (pmb_job_setting(job, "numjobs") && job->numjobs % job->read_iolog.count)
		return pmb_fail(
			error, "remove numjobs, or make it a multiple of that",
			"there are %zu traces, and each needs as many threads as the others",
			job->read_iolog.count);
	return 0;
}

static int load(struct pmb_task *task, struct pmb_job *job, struct pmb_catalog *catalog,
		struct pmb_arena *arena, struct pmb_error *error)
{
	static const char *here = ".";
	const struct pmb_trace *trace;

	if (check(job, task->request, error))
		return -1;
	task->state = pmb_recording_find(job, catalog, arena, error);
	if (!task->state)
		return -1;
	trace = pmb_task_trace(task);
	task->digest = trace->digest;
	job->filename =
		(struct pmb_names){ pmb_arena_array(arena, trace->file_count, sizeof(char *)),
				    trace->file_count };
	for (size_t i = 0; !arena->failed && i < trace->file_count; i++) {
		const char *name = trace->files[i].name;

		/* A file's name ends up in messages, and so in reports that are sent on. */
		job->filename.items[i] = pmb_arena_printf(arena, "%016" PRIx64,
							  (uint64_t)XXH64(name, strlen(name), 0));
	}
	if (!job->directory.count && !job->namespace_name)
		job->directory = (struct pmb_names){ &here, 1 };
	job->scratch = true;
	job->numjobs = PMB_MAX(job->numjobs, trace->lane_count);
	/* A running application finds its files in the cache. */
	job->invalidate &= pmb_job_setting(job, "invalidate") != NULL;
	if (!pmb_job_setting(job, "fadvise_hint"))
		job->fadvise_hint = PMB_ADVICE_NONE;
	return arena->failed ? pmb_fail_memory(error) : 0;
}

static unsigned meets(const struct pmb_job *job)
{
	(void)job;
	return PMB_NEED_TIME | PMB_NEED_TRACE;
}

static struct pmb_pattern pattern_of(const struct pmb_trace *trace)
{
	static const struct pmb_script script = { "trace", .hides_sizes = true };
	const uint64_t reads = trace->tally.ops[PMB_READ],
		       all = reads + trace->tally.ops[PMB_WRITE];
	struct pmb_pattern pattern = { 100 * reads / all, .script = &script };

	if (reads && !pattern.read_percent)
		pattern.read_percent = 1;
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		pattern.random_percent[d] = 2 * trace->jumps > all ? 100 : 0;
		pattern.block_bytes[d] = trace->least_bytes;
		pattern.sizes[d].most_bytes = trace->most_bytes;
	}
	return pattern;
}

static int shape(struct pmb_task *task, struct pmb_job *job, struct pmb_arena *arena,
		 struct pmb_error *error)
{
	(void)arena, (void)error;
	task->pattern = pattern_of(pmb_task_trace(task));
	if (task->engine->traits & PMB_ENGINE_MAPPED)
		job->substitute =
			"on a mapping, the trace's writes are stores and its syncs are fences or "
			"msync, so those rows show what a rewrite of the application could gain";
	/* The trace says when to fence. */
	if (task->engine->traits & PMB_ENGINE_KERNELS && !pmb_job_setting(job, "fence_every"))
		job->fence_every = 0;
	if (task->request->as_fio && !pmb_job_setting(job, "replay_no_stall"))
		task->note = "the trace is replayed flat out, where fio keeps its pace; "
			     "replay_no_stall=0 does as fio does";
	return 0;
}

static bool can_be_direct(const struct pmb_trace_file *file, const struct pmb_target *target)
{
	return target->direct_align_bytes && !(file->align_bits % target->direct_align_bytes);
}

/* An application's few small files should not keep its large ones from direct I/O. */
static int choose_alignment(struct pmb_geometry *geometry, const struct pmb_task *task,
			    struct pmb_error *error)
{
	const struct pmb_trace *trace = pmb_task_trace(task);
	const bool direct = task->engine->traits & PMB_ENGINE_DESCRIPTORS &&
			    (task->job->direct || task->engine->traits & PMB_ENGINE_DIRECT);
	uint64_t bits[2] = { PMB_HUGE_BYTES, PMB_HUGE_BYTES }, bytes[2] = { 0 };

	for (size_t i = 0; i < trace->file_count; i++) {
		const bool aligned =
			can_be_direct(&trace->files[i], &task->targets.claims[i]->target);

		bits[aligned] |= trace->files[i].align_bits;
		bytes[aligned] += trace->files[i].bytes;
	}
	if (direct && bytes[false] > bytes[true] &&
	    task->targets.claims[0]->target.direct_align_bytes)
		return pmb_fail_unfit(
			error,
			"replay it without O_DIRECT, which the application cannot use as it is",
			"O_DIRECT needs multiples of %" PRIu32
			" bytes, and most of the trace's bytes are in files that have other sizes "
			"or offsets",
			task->targets.claims[0]->target.direct_align_bytes);
	geometry->align_bytes = bits[true] | (direct ? 0 : bits[false]);
	geometry->align_bytes &= -geometry->align_bytes;
	if (direct && bytes[false])
		geometry->note =
			"the trace's files that have unaligned I/O are opened without O_DIRECT";
	return 0;
}

/* The other modes may well have room, so a comparison goes on without this one. */
static int check_device_room(const struct pmb_geometry *geometry, const struct pmb_task *task,
			     struct pmb_error *error)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < pmb_task_trace(task)->file_count; i++)
		bytes = pmb_add_capped(bytes, geometry->spans[i].end);
	if (bytes <= task->on_stack->site.whole_bytes)
		return 0;
	return pmb_fail_unfit(
		error, "choose a mode that has a filesystem, or a larger namespace",
		"a device has no holes, and the trace's whole files need %s of its %s",
		pmb_format_bytes(bytes).text,
		pmb_format_bytes(task->on_stack->site.whole_bytes).text);
}

static int measure(struct pmb_geometry *geometry, const struct pmb_task *task,
		   struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	const struct pmb_trace *trace = pmb_task_trace(task);
	const bool grows = task->engine->traits & PMB_ENGINE_DESCRIPTORS;

	if (task->engine->traits & (PMB_ENGINE_OWN_FORMAT | PMB_ENGINE_MPI))
		return pmb_fail_unfit(error, "choose another engine",
				      "ioengine=%s cannot replay a trace", task->engine->name);
	for (size_t i = 0; i < trace->file_count; i++) {
		const struct pmb_trace_file *file = &trace->files[i];
		const uint64_t end =
			pmb_round_up(PMB_MAX(file->most_bytes, 1U), task->host->page_bytes);

		geometry->spans[i] = (struct pmb_span){
			0, 0, end, end, { 0, end }, .filled = { 0, grows ? file->start_bytes : end }
		};
		if (end < MOST_SPARSE_BYTES)
			geometry->spans[i].touched = grows ? &file->touched : &file->touched_huge;
		geometry->working_set_bytes =
			pmb_add_capped(geometry->working_set_bytes, PMB_MIN(file->bytes, end));
	}
	if (pmb_task_on_bare_stack(task) && check_device_room(geometry, task, error))
		return -1;
	geometry->all_working_set_bytes = geometry->working_set_bytes;
	if (job->runtime_ns)
		geometry->note = "runtime can end a replay in the middle of its trace, so it is "
				 "judged by its commits; loops repeats all of it";
	geometry->anew = true;
	geometry->quota.loops = job->time_based ? PMB_ENDLESS : job->loops;
	geometry->exact = !job->runtime_ns && task->threads == trace->lane_count;
	geometry->expected_bytes = pmb_multiply_capped(
		pmb_multiply_capped(trace->tally.bytes[PMB_READ] + trace->tally.bytes[PMB_WRITE],
				    task->threads) /
			trace->lane_count,
		geometry->quota.loops);
	geometry->paced_ns = PMB_MIN(
		pmb_multiply_capped(pmb_multiply_capped(trace->paced_ns / job->replay_percent, 100),
				    geometry->quota.loops),
		job->runtime_ns ? job->runtime_ns : PMB_MAX_TIME_NS);
	if (job->time_based)
		geometry->expected_bytes = PMB_ENDLESS;
	if (choose_alignment(geometry, task, error))
		return -1;
	if (trace->gaps)
		geometry->note = ((const struct pmb_recording *)task->state)->gaps_note;
	return 0;
}

/* Each file gets the flags that all of its recorded I/O had, unless the job or its mode chooses. */
static void complete(struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	const struct pmb_trace *trace = pmb_task_trace(task);
	const bool chosen = pmb_job_setting(job, "direct") || pmb_job_setting(job, "buffered") ||
			    task->io.direct;
	struct pmb_io_config syncing = task->io;
	struct pmb_method method = { 0 };
	bool direct = false, cached = false;

	for (size_t i = 0; task->engine->traits & PMB_ENGINE_DESCRIPTORS && i < task->file_count;
	     i++) {
		const struct pmb_trace_file *from = &trace->files[i];
		struct pmb_file *file = &task->files[i];

		if (from->syncs == 1U << PMB_OPEN_SYNC)
			file->flags = O_SYNC;
		else if (from->syncs == 1U << PMB_OPEN_DSYNC)
			file->flags = O_DSYNC;
		file->never_direct = !can_be_direct(from, file->target);
		if (!chosen && from->bytes && !from->buffered)
			file->flags |= O_DIRECT;
		if (file->flags & O_DIRECT && !file->never_direct)
			direct = true;
		else if (from->bytes)
			cached = true;
	}
	task->method.page_cache &= cached || !direct;
	for (int d = 0; direct && d < PMB_DIRECTIONS; d++)
		pmb_append(task->method.steps[d], sizeof(*method.steps),
			   " with the recorded O_DIRECT");
	if (!trace->syncs)
		return;
	syncing.end_fsync = true;
	task->engine->describe(&syncing, task->files->target, &method);
	task->method.durable = method.durable;
	task->method.durable_variously = true;
	pmb_append(task->method.steps[PMB_WRITE], sizeof(*method.steps), " + %s",
		   task->engine->traits & PMB_ENGINE_DAX ? "a fence for each recorded sync"
							 : "the recorded syncs");
}

static void describe(struct pmb_entry *entry, struct pmb_evidence *evidence,
		     const struct pmb_task *task, struct pmb_arena *arena)
{
	const struct pmb_trace *trace = pmb_task_trace(task);
	const struct pmb_trace_gap_text gaps = pmb_trace_gaps_explain(trace->gaps, arena);

	entry->work.source = PMB_FROM_REPLAY;
	entry->paced |= !task->job->replay_no_stall;
	pmb_entry_mention(&entry->trace_digest, pmb_format_text("%016" PRIx64, trace->digest).text,
			  arena);
	if (trace->gaps)
		pmb_entry_mention(&entry->recording_gaps, pmb_trace_gaps_list(trace->gaps, arena),
				  arena);
	evidence->gap_cause = gaps.cause;
	evidence->gap_remedy = gaps.remedy;
}

const struct pmb_kind pmb_replay_kind = {
	.takes = takes,
	.load = load,
	.shape = shape,
	.meets = meets,
	.measure = measure,
	.complete = complete,
	.work = pmb_replay_work,
	.batch = pmb_replay_batch,
	.describe = describe,
	.own_syncs = true,
	.space_remedy = "choose a place with more room; a replay needs all that its traces touch",
	.files_remedy = "raise the limit (ulimit -n), or record for a shorter time",
};
