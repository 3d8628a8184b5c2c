/* What the user should know about a job that will run all the same. */
#include "planner.h"

#include <string.h>

static void note(struct pmb_plan *plan, const char *text)
{
	const char **notes;

	for (size_t i = 0; i < plan->note_count; i++)
		if (!strcmp(plan->notes[i], text))
			return;
	notes = pmb_arena_grow(&plan->arena, plan->notes, plan->note_count, sizeof(*notes));
	if (!notes)
		return;
	notes[plan->note_count++] = pmb_arena_copy(&plan->arena, text);
	plan->notes = notes;
}

void pmb_plan_take_notes(struct pmb_plan *plan, const struct pmb_task *task,
			 const struct pmb_job *job, struct pmb_arena *scratch)
{
	for (size_t i = 0; i < job->notes.count; i++)
		note(plan, job->notes.items[i]);
	if (task->method.note)
		note(plan, task->method.note);
	if (task->refill_buffers && task->io.writes)
		note(plan, "refill_buffers makes new bytes before each write, which lowers IOPS "
			   "but is not part of the latency");
	if (task->stack && plan->dry_run && !plan->destroy_data)
		note(plan, "a real run needs --destroy-data, since it erases the namespace");
	if (task->verify.on && task->io.writes)
		note(plan, "verify stamps the bytes before each write, which lowers IOPS but is "
			   "not part of the latency");
	if (task->io.staged && task->io.writes && task->io.depth > 1)
		note(plan, "with iodepth over 1, an operation that ends while a buffer is being "
			   "filled is seen only after that, and so seems longer");
	if (!(task->engine->traits & (PMB_ENGINE_MAPPED | PMB_ENGINE_OWN_FORMAT)) &&
	    !(job->prefault && job->huge_pages))
		note(plan, "prefault and huge_pages have no effect on an engine that maps nothing");
	if (task->pace_ns > 0 && task->io.reads && task->io.writes)
		note(plan, "a rate keeps the mix of reads and writes, so one of them may stay "
			   "under its limit; fio lets each reach its own");
	if (job->distribution.kind && pmb_pattern_is_sequential(&task->pattern))
		note(plan, "random_distribution has no effect on a sequential job");
	else if (job->distribution.kind && task->io.reads)
		note(plan,
		     "with a skewed random_distribution, caches serve the hot blocks however large "
		     "the range is, so the median may be a cache's and not the medium's");
	if (job->layout && task->io.writes && !task->files->fresh && !task->makes_files &&
	    task->files->target->kind == PMB_TARGET_FILE)
		note(plan, "a layout's file exists, so it is overwritten, and its creation is not "
			   "measured; unlink=1 removes it after each read phase");
	if (job->iodepth > task->io.depth)
		note(plan, "iodepth has no effect on a synchronous engine: each thread has one "
			   "operation in flight");
	if (job->filename.count && job->directory.count > 1)
		note(plan, "files named by filename all go in the first directory, as in fio");
	for (size_t i = 0; i < task->file_count; i++) {
		const char *poison = pmb_file_poison_note(&task->files[i], plan->host, scratch);

		if (poison)
			note(plan, poison);
	}
}
