/* A plain job, as fio has it: which bytes of which target it uses, and how much it transfers. */
#include "pmbench/thread.h"

#include <inttypes.h>
#include <math.h>

/* The null engine has no target to take a size from. */
#define TARGETLESS_BYTES PMB_GIB

#define FREE_SPACE_PARTS 20
/* Far past the CPU's caches where those matter, and quickly written where they do not. */
#define USUAL_MEMORY_BYTES PMB_GIB
#define MOST_DISK_BYTES (128 * PMB_MIB)

static uint64_t bytes_of(struct pmb_amount amount, uint64_t whole_bytes)
{
	return amount.bytes + (uint64_t)((long double)whole_bytes * amount.percent / 100);
}

static uint32_t most_of(const struct pmb_task *task, enum pmb_direction direction)
{
	const struct pmb_pattern half = pmb_pattern_only(&task->pattern, direction);

	return pmb_pattern_most_bytes(&half);
}

/* The largest block that goes to a thread's range. */
static uint32_t most_in_range(const struct pmb_task *task)
{
	return task->pattern.reads_apart ? most_of(task, PMB_WRITE)
					 : pmb_pattern_most_bytes(&task->pattern);
}

/* The size that filesize gives a file, or 0. A range gives the same answer in every run. */
static uint64_t drawn_bytes(const struct pmb_task *task, size_t index, unsigned place)
{
	const struct pmb_job *job = task->job;
	size_t per_thread = task->targets.per_thread;
	struct pmb_random random = { pmb_random_derive(job->randseed,
						       place * per_thread + index % per_thread) };
	const uint64_t least = job->filesize_bytes[0], most = job->filesize_bytes[1];
	const uint64_t drawn = least + pmb_random_below(&random, most - least + 1);

	/* A file that holds no block would have the job refused for some seeds only. */
	return PMB_MAX(drawn, PMB_MIN(most, pmb_pattern_most_bytes(&task->pattern)));
}

/* One target, and what the job's percentages are of. */
struct room {
	const char *path;
	const struct pmb_target *target;
	unsigned place; /* of the one thread that has it, or 0 if it is shared */
	uint64_t whole_bytes;
	bool whole_is_target;
	const struct pmb_claim *claim;
};

/*
 * For a file that pmbench names, the whole is the device: the file would differ from each job to
 * the next. On a stack it is the namespace, whatever its mode.
 */
static struct room room_of(const struct pmb_task *task, size_t index)
{
	const struct pmb_targets *targets = &task->targets;
	struct room room = { targets->claims[index]->path, &targets->claims[index]->target,
			     targets->shared
				     ? 0
				     : pmb_thread_place(task, index / targets->per_thread) };

	room.claim = targets->claims[index];
	if (task->job->filesize_bytes[0]) {
		room.whole_bytes = drawn_bytes(task, index, room.place);
	} else if (room.claim->original_bytes && pmb_job_names_files(task->job)) {
		room.whole_bytes = room.claim->original_bytes;
		room.whole_is_target = true;
	} else if (task->on_stack) {
		room.whole_bytes = task->on_stack->site.whole_bytes;
	} else if (room.target->kind == PMB_TARGET_MEMORY ||
		   (room.target->kind == PMB_TARGET_FILE && !pmb_job_names_files(task->job))) {
		room.whole_bytes = room.target->device.size_bytes;
	} else {
		room.whole_bytes = room.target->size_bytes;
		room.whole_is_target = true;
	}
	return room;
}

static uint64_t offset_of(const struct pmb_task *task, struct pmb_amount amount, uint64_t whole)
{
	uint64_t align = task->job->offset_align_bytes ? task->job->offset_align_bytes
						       : pmb_pattern_least_bytes(&task->pattern);

	return amount.percent > 0 ? pmb_round_up(bytes_of(amount, whole), align) : amount.bytes;
}

/* What a pool has room for, or 0. */
static uint64_t pool_room_bytes(const struct pmb_task *task, const struct pmb_claim *claim)
{
	const struct pmb_job *job = task->job;
	const bool exists = claim->target.exists;

	if (!task->engine->data_bytes)
		return 0;
	if (claim->now.format_block_bytes)
		return claim->now.format_bytes;
	return task->engine->data_bytes(exists ? claim->path : NULL,
					job->pool_block_bytes
						? job->pool_block_bytes
						: pmb_pattern_most_bytes(&task->pattern),
					exists ? claim->target.size_bytes : job->pool_bytes);
}

/* The size of a scratch file for which neither the job nor its original has one. */
static uint64_t modest_bytes(const struct pmb_task *task, const struct pmb_claim *claim)
{
	bool fast = claim->target.in_memory || *claim->target.device.namespace_mode;
	uint64_t room = task->on_stack ? task->on_stack->site.whole_bytes : claim->found.free_bytes;
	uint64_t uncached = PMB_MAX(USUAL_MEMORY_BYTES, pmb_host_uncached_bytes(task->host));
	uint64_t bytes = PMB_MIN(room / FREE_SPACE_PARTS, fast ? uncached : MOST_DISK_BYTES) /
			 task->targets.count;

	return pmb_round_down(bytes, bytes < PMB_HUGE_BYTES ? 4096 : PMB_HUGE_BYTES);
}

static const char *why_sizeless(const struct pmb_target *target)
{
	if (target->kind == PMB_TARGET_MEMORY || target->size_bytes)
		return "is the target";
	return target->exists ? "is empty" : "does not exist";
}

static int choose_length(struct pmb_span *span, const struct pmb_task *task,
			 const struct room *room, struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	const struct pmb_target *target = room->target;

	span->end = span->length = UINT64_MAX;
	if (job->reads_apart)
		span->length = pmb_round_down(bytes_of(job->size, room->whole_bytes) /
						      task->targets.per_thread,
					      task->pattern.block_bytes[PMB_WRITE]);
	else if (job->filesize_bytes[0])
		span->end = room->whole_bytes;
	else if (job->size.percent > 0 && pmb_job_names_files(job) &&
		 (!task->on_stack || room->whole_is_target))
		span->length = bytes_of(job->size, room->whole_bytes);
	else if (pmb_amount_given(job->size))
		span->length = bytes_of(job->size, room->whole_bytes) / task->targets.per_thread;
	else if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		span->length = TARGETLESS_BYTES;
	else if (pool_room_bytes(task, room->claim))
		span->end = pool_room_bytes(task, room->claim);
	else if (room->claim->original_bytes)
		span->end = room->claim->original_bytes;
	else if (target->size_bytes && !task->engine->file_bytes &&
		 (!room->claim->scratch || pmb_job_names_files(job)))
		span->end = target->size_bytes;
	else if (room->claim->scratch)
		span->length = modest_bytes(task, room->claim);
	else
		return pmb_fail(error, "give a size, such as size=1g",
				"%s %s, and the job has no size", room->path, why_sizeless(target));
	/* As in fio, a share of a target does not reach past its end. */
	if (job->size.percent > 0 && room->whole_is_target && !job->file_append)
		span->end = room->whole_bytes;
	span->length = PMB_MIN(span->length, span->end - PMB_MIN(span->offset, span->end));
	return 0;
}

static int choose_span(struct pmb_span *span, const struct pmb_task *task, const struct room *room,
		       struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	uint64_t step = offset_of(task, job->offset_increment, room->whole_bytes);
	unsigned last = task->targets.shared ? pmb_sharers(task) - 1 : 0;

	if (job->reads_apart)
		span->filled.length =
			pmb_round_down(room->whole_bytes, task->pattern.block_bytes[PMB_WRITE]);
	span->base_bytes = PMB_MAX(room->target->size_bytes, span->filled.length);
	if (job->file_append)
		span->offset = span->base_bytes;
	else
		span->offset =
			span->filled.length + offset_of(task, job->offset, room->whole_bytes);
	span->offset = pmb_add_capped(span->offset, pmb_multiply_capped(step, room->place));
	if (choose_length(span, task, room, error))
		return -1;
	if (job->range == PMB_SPLIT) {
		step = span->length =
			pmb_round_down(span->length / pmb_sharers(task), most_in_range(task));
		span->offset += task->targets.collide ? step * room->place : 0;
	}
	span->step = last ? step : 0;
	span->end = PMB_MIN(span->end, pmb_add_capped(pmb_add_capped(span->offset, span->length),
						      pmb_multiply_capped(last, span->step)));
	if (span->end > PMB_MAX_SIZE_BYTES)
		return pmb_fail(error, "lower size, offset or offset_increment",
				"the range in %s ends past the limit of %s", room->path,
				pmb_format_bytes(PMB_MAX_SIZE_BYTES).text);
	return 0;
}

static int add_span(struct pmb_geometry *geometry, const struct pmb_task *task, size_t index,
		    struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	const struct room room = room_of(task, index);
	const uint32_t least = pmb_pattern_least_bytes(&task->pattern);
	bool shares = job->size.percent > 0 || job->offset.percent > 0 ||
		      job->offset_increment.percent > 0;
	struct pmb_span *span = &geometry->spans[index];
	struct pmb_extent last;

	if (shares && !room.whole_bytes)
		return pmb_fail(error, "give it in bytes, such as size=1g",
				"%s has no size to take a percentage of", room.path);
	if (choose_span(span, task, &room, error))
		return -1;
	if (task->pattern.reads_apart && span->filled.length < most_of(task, PMB_READ))
		return pmb_fail(error, "raise filesize, or lower bs",
				"%s would have less than one block to read", room.path);
	last = pmb_span_extent(task, span, pmb_sharers(task) - 1);
	if (last.length < most_in_range(task))
		return pmb_fail(error, "raise size, or lower bs, offset, nrfiles or numjobs",
				"from offset %" PRIu64 " of %s, a thread has %" PRIu64
				" bytes, less than one block of %" PRIu32,
				last.offset, room.path,
				PMB_MIN(span->length, span->end - PMB_MIN(last.offset, span->end)),
				most_in_range(task));
	span->used = (struct pmb_extent){ span->offset, last.offset + last.length - span->offset };
	/* Threads that end together, from offsets off the grid, each round down differently. */
	for (unsigned place = 0; span->step % least && place < pmb_sharers(task); place++) {
		struct pmb_extent extent = pmb_span_extent(task, span, place);

		span->used.length =
			PMB_MAX(span->used.length, extent.offset + extent.length - span->offset);
	}
	geometry->align_bytes |= span->offset | span->step;
	geometry->whole_blocks &= !(span->offset % least) && !(span->step % least);
	geometry->sized_by_target |= (shares && room.whole_is_target) || job->file_append ||
				     !(pmb_amount_given(job->size) || job->filesize_bytes[0]);
	return 0;
}

/* The threads all have the quota of the first, whose files may be larger than theirs. */
static struct pmb_quota quota_of(const struct pmb_job *job, uint64_t pass_bytes)
{
	struct pmb_quota quota = { .ops = job->number_ios, .loops = job->loops };

	if (job->time_based)
		return job->number_ios ? (struct pmb_quota){ PMB_ENDLESS, quota.ops, quota.loops }
				       : (struct pmb_quota){ .loops = PMB_ENDLESS };
	if (pmb_amount_given(job->io_size))
		quota.bytes = PMB_MAX(bytes_of(job->io_size, pass_bytes), 1);
	else if (job->reads_apart)
		quota.bytes = 0;
	else if (job->filesize_bytes[0] && job->size.percent > 0)
		quota.bytes = PMB_MAX(bytes_of(job->size, pass_bytes), 1);
	else if (job->filesize_bytes[0] && job->size.bytes)
		quota.bytes = PMB_MIN(job->size.bytes, pass_bytes);
	return quota;
}

/* The blocks that a stride comes to, from the start of an extent to its end. */
static uint64_t strided_blocks(const struct pmb_pattern *pattern, uint64_t extent_bytes)
{
	const uint64_t block = pmb_pattern_least_bytes(pattern);

	return (extent_bytes - block) / (block + pattern->stride_bytes) + 1;
}

/*
 * fio's strided job ends with its range, unless a skip takes it over the end of the file: then it
 * wraps, and goes on until it has moved its size.
 */
static bool goes_one_way(const struct pmb_task *task, const struct pmb_geometry *geometry)
{
	const struct pmb_pattern *pattern = &task->pattern;
	const struct pmb_span *span = geometry->spans;
	const uint64_t block = pmb_pattern_least_bytes(pattern);
	const struct pmb_claim *claim = task->targets.claims[0];
	/* All modes must do the same, whatever the jobs before have made of their stand-ins. */
	const uint64_t file_bytes = PMB_MAX(
		pmb_claim_stands_in(claim) ? claim->original_bytes : span->base_bytes, span->end);
	uint64_t next;

	if (!pattern->stride_bytes || block != pmb_pattern_most_bytes(pattern))
		return false;
	if (geometry->quota.bytes || task->job->time_based || task->job->file_append)
		return false;
	/* `pmbench verify` must find the writes of every release, and those have all wrapped. */
	if (task->job->verify && pmb_pattern_has(pattern, PMB_WRITE))
		return false;
	next = strided_blocks(pattern, pmb_span_extent(task, span, 0).length) *
	       (block + pattern->stride_bytes);
	return next < file_bytes || span->offset + next - pattern->stride_bytes >= file_bytes;
}

static uint64_t one_way_bytes(const struct pmb_task *task, const struct pmb_span *spans,
			      unsigned place)
{
	uint64_t blocks = 0;

	for (size_t i = 0; i < task->targets.per_thread; i++)
		blocks = pmb_add_capped(
			blocks, strided_blocks(&task->pattern,
					       pmb_span_extent(task, &spans[i], place).length));
	return pmb_multiply_capped(blocks, pmb_pattern_least_bytes(&task->pattern));
}

/* By one thread in one loop. Reads that are apart come on top of its quota of bytes. */
static uint64_t moved_bytes(const struct pmb_geometry *geometry, const struct pmb_pattern *pattern,
			    uint64_t pass_bytes)
{
	const uint64_t bytes = pmb_quota_loop_bytes(&geometry->quota, pattern, pass_bytes);
	double all_bytes;

	if (!pattern->reads_apart)
		return bytes;
	all_bytes = fmin((double)bytes / pmb_pattern_written_share(pattern), 0x1p63);
	return pmb_quota_loop_bytes(&(struct pmb_quota){ .ops = geometry->quota.ops }, pattern,
				    (uint64_t)all_bytes);
}

static int add_up(struct pmb_geometry *geometry, const struct pmb_task *task)
{
	const struct pmb_pattern *pattern = &task->pattern;
	uint64_t loop_bytes = 0, pass_bytes = 0,
		 *sets[] = { &geometry->working_set_bytes, &geometry->all_working_set_bytes };

	for (unsigned thread = 0; thread < pmb_host_threads(task); thread++) {
		const struct pmb_span *spans = geometry->spans + pmb_task_first_file(task, thread);
		unsigned place = pmb_thread_place(task, thread);
		uint64_t pass = geometry->quota.one_way ? one_way_bytes(task, spans, place)
							: pmb_pass_bytes(task, spans, place);

		pass_bytes = pmb_add_capped(pass_bytes, pass);
		loop_bytes = pmb_add_capped(loop_bytes, moved_bytes(geometry, pattern, pass));
	}
	geometry->expected_bytes = pmb_multiply_capped(loop_bytes, geometry->quota.loops);
	geometry->exact = !task->job->runtime_ns && !pattern->reads_apart &&
			  pmb_pattern_least_bytes(pattern) == pmb_pattern_most_bytes(pattern);
	geometry->quota_narrows = geometry->quota.loops > 1 && loop_bytes < pass_bytes &&
				  pmb_pattern_is_sequential(pattern);
	for (int all = 0; all < 2; all++) {
		if (pmb_geometry_cover(geometry, task, all, sets[all]))
			return -1;
		*sets[all] =
			(uint64_t)fmin((double)*sets[all] * pmb_pattern_density(pattern), 0x1p63);
	}
	return 0;
}

/* A job that verify retraces has run, so it fitted then. */
static int refuse_span(const struct pmb_task *task, struct pmb_error *error)
{
	if (task->request->purpose == PMB_TO_RETRACE)
		PMB_SET_TEXT(error->remedy,
			     "verify with the options that the job ran with; if the file's size "
			     "has changed since, give this job its size and offset in bytes");
	return -1;
}

static int measure(struct pmb_geometry *geometry, const struct pmb_task *task,
		   struct pmb_error *error)
{
	const struct pmb_pattern *pattern = &task->pattern;
	const uint32_t least = pmb_pattern_least_bytes(pattern);

	if (task->job->range == PMB_SPLIT && pmb_amount_given(task->job->offset_increment))
		return pmb_fail(error, "keep one of them",
				"range=split and offset_increment both place the threads");
	geometry->align_bytes = pmb_pattern_alignment(pattern);
	geometry->whole_blocks =
		!(pmb_pattern_slot_bytes(pattern) % least) && !(pattern->stride_bytes % least);
	for (size_t i = 0; i < task->targets.count; i++)
		if (add_span(geometry, task, i, error))
			return refuse_span(task, error);
	geometry->align_bytes &= -geometry->align_bytes;
	geometry->quota = quota_of(task->job, pmb_pass_bytes(task, geometry->spans, 0));
	geometry->quota.one_way = goes_one_way(task, geometry);
	/* An append that its quota ends early leaves a shorter file. */
	for (size_t i = 0; task->job->file_append && i < task->targets.count; i++) {
		struct pmb_span *span = &geometry->spans[i];

		span->used.length = PMB_MIN(
			span->used.length,
			span->step * (pmb_sharers(task) - 1) +
				pmb_quota_loop_bytes(&geometry->quota, pattern, span->length));
	}
	return add_up(geometry, task) ? pmb_fail_memory(error) : 0;
}

static unsigned meets(const struct pmb_job *job)
{
	(void)job;
	return PMB_NEED_PLAIN | PMB_NEED_TIME | PMB_NEED_GENERATOR | PMB_NEED_SIZE |
	       PMB_NEED_BLOCK_SIZE;
}

const struct pmb_kind pmb_plain_kind = {
	.meets = meets,
	.measure = measure,
	.work = pmb_thread_measure,
};
