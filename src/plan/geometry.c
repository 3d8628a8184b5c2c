/* Which bytes of which file each clone uses, and how much it transfers. */
#include "planner.h"

#include <inttypes.h>
#include <math.h>

/* The null engine has no target to take a size from. */
#define TARGETLESS_BYTES PMB_GIB

/* The clones that divide a range between them: every rank's, if those share it. */
static unsigned sharers(const struct pmb_task *task)
{
	return task->across_ranks ? task->all_clones : task->clones;
}

unsigned pmb_task_slot(const struct pmb_task *task, unsigned clone)
{
	return task->across_ranks ? (task->first_clone + clone + task->shift) % task->all_clones
				  : clone;
}

static struct pmb_extent slot_extent(const struct pmb_task *task, unsigned slot, size_t file)
{
	const struct pmb_span *span = &task->spans[file];
	uint64_t offset = pmb_add_capped(span->offset, pmb_multiply_capped(slot, span->step));
	uint64_t length = offset < span->end ? PMB_MIN(span->length, span->end - offset) : 0;

	return (struct pmb_extent){ offset, pmb_round_down(length, task->io.least_bytes) };
}

struct pmb_extent pmb_task_extent(const struct pmb_task *task, unsigned clone, size_t file)
{
	return slot_extent(task, pmb_task_slot(task, clone), file);
}

uint64_t pmb_task_pass_bytes(const struct pmb_task *task, unsigned clone)
{
	size_t first = pmb_task_first_file(task, clone);
	uint64_t bytes = 0;

	for (size_t i = 0; i < task->files_per_clone; i++)
		bytes = pmb_add_capped(bytes, pmb_task_extent(task, clone, first + i).length);
	return bytes;
}

uint64_t pmb_task_buffer_bytes(const struct pmb_task *task, enum pmb_direction direction)
{
	/* An engine that fills its own files does so through the read buffer. */
	bool reads =
		task->io.reads || task->verify.on || task->engine->traits & PMB_ENGINE_OWN_FORMAT;

	if (direction == PMB_READ ? !reads : !task->io.writes)
		return 0;
	return pmb_io_buffer_stride(&task->io) * (task->engine->reap ? task->io.depth + 1 : 1);
}

uint64_t pmb_task_file_bytes(const struct pmb_task *task, size_t file)
{
	struct pmb_extent used = task->files[file].used;
	uint64_t bytes = task->spans[file].claim->target.exists ? used.offset + used.length
								: task->spans[file].end;

	return task->engine->file_bytes ? task->engine->file_bytes(&task->io, bytes) : bytes;
}

bool pmb_tasks_intersect(const struct pmb_task *a, size_t a_file, const struct pmb_task *b,
			 size_t b_file)
{
	struct pmb_extent x = a->files[a_file].used, y = b->files[b_file].used;

	if (a == b && a_file == b_file)
		return a->shared && sharers(a) > 1 && !a->pattern.layout.kind &&
		       a->spans[a_file].step < slot_extent(a, 0, a_file).length;
	return x.offset < y.offset + y.length && y.offset < x.offset + x.length;
}

static bool given(struct pmb_amount amount)
{
	return amount.bytes || amount.percent > 0;
}

static uint64_t bytes_of(struct pmb_amount amount, uint64_t whole_bytes)
{
	return amount.bytes + (uint64_t)((long double)whole_bytes * amount.percent / 100);
}

/* The size that filesize gives a file, or 0. A range gives the same answer in every run. */
static uint64_t drawn_bytes(const struct pmb_job *job, size_t file)
{
	struct pmb_random random = { pmb_random_derive(job->randseed, file) };

	return job->filesize_bytes[0] +
	       pmb_random_below(&random, job->filesize_bytes[1] - job->filesize_bytes[0] + 1);
}

/*
 * What a percentage is of. For a file that pmbench names it is the device, not the file: the file
 * would differ from each job to the next. On a stack it is the namespace, whatever its mode.
 */
static uint64_t whole_bytes(const struct pmb_task *task, const struct pmb_job *job, size_t file)
{
	const struct pmb_target *target = task->files[file].target;

	if (job->filesize_bytes[0])
		return drawn_bytes(job, file);
	if (task->stack)
		return task->site->whole_bytes;
	if (target->kind == PMB_TARGET_MEMORY ||
	    (target->kind == PMB_TARGET_FILE && !pmb_job_names_files(job)))
		return target->device.size_bytes;
	return target->size_bytes;
}

static uint64_t offset_of(const struct pmb_task *task, const struct pmb_job *job,
			  struct pmb_amount amount, uint64_t whole)
{
	uint64_t align = job->offset_align_bytes ? job->offset_align_bytes : task->io.least_bytes;

	return amount.percent > 0 ? pmb_round_up(bytes_of(amount, whole), align) : amount.bytes;
}

static int choose_length(const struct pmb_task *task, const struct pmb_job *job, size_t file,
			 uint64_t whole, struct pmb_error *error)
{
	const struct pmb_target *target = task->files[file].target;
	struct pmb_span *span = &task->spans[file];

	span->end = UINT64_MAX;
	if (job->filesize_bytes[0])
		span->end = drawn_bytes(job, file);
	else if (job->size.bytes)
		span->length = job->size.bytes / task->files_per_clone;
	else if (job->size.percent > 0 && pmb_job_names_files(job) && !task->stack)
		span->length = bytes_of(job->size, whole);
	else if (job->size.percent > 0)
		span->length = bytes_of(job->size, whole) / task->files_per_clone;
	else if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		span->length = TARGETLESS_BYTES;
	else if (target->size_bytes && !task->engine->file_bytes)
		span->end = target->size_bytes;
	else
		return pmb_fail(error, "give a size, such as size=1g",
				"%s %s, and the job has no size", task->files[file].path,
				target->kind == PMB_TARGET_MEMORY || target->size_bytes
					? "is the target"
				: target->exists ? "is empty"
						 : "does not exist");
	if (span->end != UINT64_MAX)
		span->length = span->end - PMB_MIN(span->offset, span->end);
	return 0;
}

static int choose_span(const struct pmb_task *task, const struct pmb_job *job, size_t file,
		       struct pmb_error *error)
{
	uint64_t whole = whole_bytes(task, job, file);
	uint64_t step = offset_of(task, job, job->offset_increment, whole);
	struct pmb_span *span = &task->spans[file];
	unsigned last = task->shared ? sharers(task) - 1 : 0;

	if (!whole &&
	    (job->size.percent > 0 || job->offset.percent > 0 || job->offset_increment.percent > 0))
		return pmb_fail(error, "give it in bytes, such as size=1g",
				"%s has no size to take a percentage of", task->files[file].path);
	span->offset = job->file_append ? task->files[file].target->size_bytes
					: offset_of(task, job, job->offset, whole);
	if (task->shared)
		span->step = step;
	else
		span->offset = pmb_add_capped(
			span->offset,
			pmb_multiply_capped(step,
					    pmb_task_slot(task, file / task->files_per_clone)));
	if (choose_length(task, job, file, whole, error))
		return -1;
	if (job->range_split) {
		span->length = pmb_round_down(span->length / sharers(task), task->io.most_bytes);
		span->step = task->shared ? span->length : 0;
	}
	span->end = PMB_MIN(span->end, pmb_add_capped(pmb_add_capped(span->offset, span->length),
						      pmb_multiply_capped(last, span->step)));
	if (span->end > PMB_MAX_SIZE_BYTES)
		return pmb_fail(error, "lower size, offset or offset_increment",
				"the range in %s ends past the limit of %s", task->files[file].path,
				pmb_format_bytes(PMB_MAX_SIZE_BYTES).text);
	return 0;
}

static int use_file(struct pmb_task *task, size_t file, struct pmb_error *error)
{
	const struct pmb_span *span = &task->spans[file];
	struct pmb_extent last = slot_extent(task, task->shared ? sharers(task) - 1 : 0, file);
	uint64_t bits = span->offset | (sharers(task) > 1 ? span->step : 0);
	struct pmb_extent *used = &task->files[file].used;

	if (last.length < task->io.most_bytes)
		return pmb_fail(error, "raise size, or lower bs, offset, nrfiles or numjobs",
				"from offset %" PRIu64 " of %s, a thread has %" PRIu64
				" bytes, less than one block of %" PRIu32,
				last.offset, task->files[file].path,
				last.offset < span->end
					? PMB_MIN(span->length, span->end - last.offset)
					: 0,
				task->io.most_bytes);
	*used = (struct pmb_extent){ span->offset, last.offset + last.length - span->offset };
	/* Clones that end together, from offsets off the grid, each round down differently. */
	for (unsigned clone = 0;
	     task->shared && span->step % task->io.least_bytes && clone < sharers(task); clone++) {
		struct pmb_extent extent = slot_extent(task, clone, file);

		used->length = PMB_MAX(used->length, extent.offset + extent.length - used->offset);
	}
	task->io.align_bytes |= bits;
	task->io.whole_blocks &= !(span->offset % task->io.least_bytes) &&
				 (sharers(task) == 1 || !(span->step % task->io.least_bytes));
	task->overlaps |= pmb_tasks_intersect(task, file, task, file);
	task->working_set_bytes =
		pmb_add_capped(task->working_set_bytes, task->shared && span->step >= span->length
								? last.length * task->clones
								: used->length);
	return 0;
}

static void set_quota(struct pmb_task *task, const struct pmb_job *job)
{
	struct pmb_quota *quota = &task->quota;
	uint64_t pass = pmb_task_pass_bytes(task, 0), loop_bytes;

	*quota = (struct pmb_quota){ .ops = job->number_ios, .loops = job->loops };
	if (given(job->io_size))
		quota->bytes = PMB_MAX(bytes_of(job->io_size, pass), 1);
	else if (job->filesize_bytes[0] && job->size.percent > 0)
		quota->bytes = PMB_MAX(bytes_of(job->size, pass), 1);
	else if (job->filesize_bytes[0] && job->size.bytes)
		quota->bytes = PMB_MIN(job->size.bytes, pass);
	if (job->time_based)
		*quota = job->number_ios
				 ? (struct pmb_quota){ PMB_ENDLESS, quota->ops, quota->loops }
				 : (struct pmb_quota){ .loops = PMB_ENDLESS };

	loop_bytes = quota->bytes ? quota->bytes : pass;
	if (quota->ops)
		loop_bytes =
			PMB_MIN(loop_bytes, pmb_multiply_capped(quota->ops, task->io.most_bytes));
	task->expected_bytes =
		pmb_multiply_capped(pmb_multiply_capped(loop_bytes, quota->loops), task->clones);
	if (quota->loops == 1 || loop_bytes >= pass || !pmb_pattern_is_sequential(&task->pattern))
		return;
	task->quota_narrows = true;
	if (!task->shared || task->spans->step)
		loop_bytes = pmb_multiply_capped(loop_bytes, task->clones);
	task->working_set_bytes = PMB_MIN(task->working_set_bytes, loop_bytes);
}

int pmb_task_measure(struct pmb_task *task, const struct pmb_job *job, struct pmb_error *error)
{
	if (job->layout)
		return pmb_task_measure_layout(task, error);
	if (job->range_split && given(job->offset_increment))
		return pmb_fail(error, "keep one of them",
				"range=split and offset_increment both place the threads");
	task->io.align_bytes = pmb_pattern_alignment(&task->pattern);
	task->io.whole_blocks = !(pmb_pattern_slot_bytes(&task->pattern) % task->io.least_bytes) &&
				!(task->pattern.stride_bytes % task->io.least_bytes);
	for (size_t i = 0; i < task->file_count; i++)
		if (choose_span(task, job, i, error) || use_file(task, i, error))
			return -1;
	task->io.align_bytes &= -task->io.align_bytes;
	task->working_set_bytes = (uint64_t)fmin(
		(double)task->working_set_bytes * pmb_pattern_density(&task->pattern), 0x1p63);
	set_quota(task, job);
	return 0;
}
