/* The job kind that reads sectors back, through the engine that stamps them. */
#include "history.h"

struct reading {
	const struct pmb_scan *scan;
	uint32_t chunk_bytes; /* read at a time */
};

static int read_chunk(struct pmb_thread *thread, const struct pmb_scan *scan, struct pmb_op op)
{
	const uint32_t sector_bytes = thread->task->sector_bytes;
	bool read = false;

	for (uint32_t at = 0; at < op.length; at += sector_bytes) {
		if (scan->map && !pmb_sector_map_get(scan->map, (op.offset + at) / sector_bytes))
			continue;
		if ((!read && pmb_thread_read(thread, op)) ||
		    scan->visit(scan->context, thread, op.offset + at,
				thread->io.buffers[PMB_READ] + at))
			return -1;
		read = true;
	}
	return 0;
}

static int work(struct pmb_thread *thread)
{
	const struct reading *reading = thread->task->state;
	struct pmb_extent used = thread->io.files->used;
	uint64_t share =
		pmb_round_up(used.length / thread->task->threads + 1, reading->chunk_bytes);
	uint64_t end = PMB_MIN(share * (thread->index + 1), used.length);

	if (pmb_thread_drop_caches(thread))
		return -1;
	for (uint64_t at = share * thread->index; at < end; at += reading->chunk_bytes)
		if (read_chunk(thread, reading->scan,
			       (struct pmb_op){ used.offset + at,
						PMB_MIN(reading->chunk_bytes, end - at) }))
			break;
	return thread->io.failed ? -1 : 0;
}

int pmb_reader_run(struct pmb_task *task, const struct pmb_step *step,
		   const struct pmb_control *control, uint64_t sectors[PMB_SECTOR_STATES],
		   struct pmb_error *error)
{
	struct pmb_job job = *task->job;
	const struct pmb_job *writers = task->job;
	int status;

	/* The files, logs and traces are the run's, and stay as it left them. */
	job.logs = (struct pmb_job_logs){ 0 };
	job.write_iolog = NULL;
	for (size_t i = 0; i < task->file_count; i++)
		task->files[i].fresh = false;
	task->job = &job;
	task->io = pmb_reading_config(task);
	task->stamp = 0;
	status = pmb_run_check(&(struct pmb_step){ step->point, 0, task, 1 }, control, sectors,
			       error);
	task->job = writers;
	return status;
}

int pmb_scan_run(const struct pmb_scan *scan, const struct pmb_control *control,
		 uint64_t sectors[PMB_SECTOR_STATES], struct pmb_error *error)
{
	static const struct pmb_kind kind = { .work = work };
	const struct pmb_task *writer = scan->writer;
	struct reading reading = { scan,
				   pmb_round_down(writer->io.most_bytes, writer->sector_bytes) };
	uint64_t from = pmb_round_down(scan->from, reading.chunk_bytes);
	struct pmb_span span = { from, 0, scan->to - from, scan->to, { from, scan->to - from } };
	pmb_identity identity = scan->action->identity;
	struct pmb_file file = { scan->action->path, scan->action->target, span.used, .first = true,
				 .identity = &identity };
	struct pmb_task task = *writer;

	if (scan->to <= scan->from)
		return 0;
	task.state = &reading;
	task.kind = &kind;
	task.targets = (struct pmb_targets){ .count = 1, .per_thread = 1, .shared = true };
	task.geometry = (struct pmb_geometry){ &span, .working_set_bytes = span.length };
	task.files = &file;
	task.file_count = 1;
	return pmb_reader_run(&task, scan->step, control, sectors, error);
}
