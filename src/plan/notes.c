/* What the user should know about a job that will run all the same. */
#include "planner.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* An option that has been given. @reason is why it had no effect, until a job makes use of it. */
struct pmb_idle_option {
	const struct pmb_option_info *option;
	const char *reason;
};

PMB_PRINTF(2, 3) static void note(struct pmb_text_set *texts, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pmb_text_set_add(texts, text);
}

static void note_setting(struct pmb_notes *notes, const struct pmb_setting *setting,
			 const struct pmb_task *task)
{
	bool always;
	const char *reason = pmb_setting_idle_reason(setting, task, &always);
	const struct pmb_idle_option idle = { setting->option, reason };

	if (always)
		note(notes->texts, "%s has no effect %s", setting->option->name, reason);
	if (always || setting->usual || !setting->option->needs)
		return;
	for (size_t i = 0; i < notes->idle_count; i++) {
		if (notes->idle[i].option == setting->option) {
			notes->idle[i].reason = reason ? notes->idle[i].reason : NULL;
			return;
		}
	}
	PMB_PUSH(notes->texts->arena, notes->idle, notes->idle_count, idle);
}

void pmb_notes_finish(struct pmb_notes *notes)
{
	for (size_t i = 0; i < notes->idle_count; i++)
		if (notes->idle[i].reason)
			note(notes->texts, "%s has no effect %s", notes->idle[i].option->name,
			     notes->idle[i].reason);
}

static void note_poison(struct pmb_text_set *texts, const struct pmb_host *host,
			const struct pmb_file *file)
{
	struct pmb_poison poison = pmb_target_poison(host, file->path, file->target,
						     file->used.offset, file->used.length);

	if (poison.bytes)
		note(texts,
		     "%s has %s of known bad blocks in the job's range, the first at offset "
		     "%" PRIu64 ", where a read will fail: avoid them with offset and size",
		     file->path, pmb_format_bytes((double)poison.bytes).text, poison.first_offset);
	/* This one names no file, so that a job with many files gets it once. */
	else if (poison.unplaced_bytes)
		note(texts,
		     "the media under %s has %s of known bad blocks, which may be in the job's "
		     "range: 'ndctl list --media-errors' shows them",
		     file->target->device.name,
		     pmb_format_bytes((double)poison.unplaced_bytes).text);
}

static void note_task(struct pmb_text_set *texts, const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;

	if (task->note)
		note(texts, "%s", task->note);
	if (task->method.note)
		note(texts, "%s", task->method.note);
	if (task->geometry.note)
		note(texts, "%s", task->geometry.note);
	if (task->modes->last && !job->scratch && task->io.writes && pmb_task_action(task, 0) &&
	    pmb_task_action(task, 0)->origin == PMB_ORIGIN_USER)
		note(texts, "job '%s' writes to its own files, since it has %s", job->section,
		     job->mode ? "scratch=0"
			       : "no mode; a flag after one of several --name flags is for "
				 "that job alone");
	if (task->io.staged && task->io.writes)
		note(texts,
		     "%s bytes before each write, which lowers IOPS but is not part of "
		     "the latency",
		     job->verify ? "verify stamps the" : "refill_buffers makes new");
	if (task->io.staged && task->io.writes && task->io.depth > 1)
		note(texts, "with iodepth over 1, an operation that ends while a buffer is being "
			    "filled is seen only after that, and so seems longer");
	if (pmb_task_logs_writes(task))
		note(texts,
		     "verify_log is written after each sync or fence, which lowers IOPS but is "
		     "not part of the latency; it shows a loss only if it is on another device");
	if (task->on_stack && task->request->purpose == PMB_TO_SHOW && !task->request->destroy_data)
		note(texts, "a real run needs --destroy-data, since it erases the namespace");
	if (job->distribution.kind && !task->io.sequential && task->io.reads)
		note(texts,
		     "with a skewed random_distribution, caches serve the hot blocks however "
		     "large the range is, so the median may be a cache's and not the medium's");
	if (!job->prefault && job->ramp_time_ns && task->engine->traits & PMB_ENGINE_OWN_FORMAT)
		note(texts,
		     "a pool stays mapped after ramp_time, so prefault=0 does not start cold");
	if (job->filename.count && job->directory.count > 1 + (task->targets.prefix != NULL))
		note(texts, "files named by filename all go in the first directory, as in fio");
	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_file file = pmb_task_file(task, i);

		note_poison(texts, task->host, &file);
	}
}

void pmb_notes_take(struct pmb_notes *notes, const struct pmb_step *step)
{
	const struct pmb_action *lost = NULL;
	size_t lost_count = 0;

	PMB_EACH_TASK(task, step) {
		for (size_t i = 0; i < task->job->notes.count; i++)
			note(notes->texts, "%s", task->job->notes.items[i]);
		if (task->request->purpose == PMB_TO_RETRACE)
			continue;
		for (size_t i = 0; i < task->job->setting_count; i++)
			note_setting(notes, &task->job->settings[i], task);
		note_task(notes->texts, task);
		pmb_note_differences(notes->texts, step, task);
	}
	for (const struct pmb_action *action = step->actions; action; action = action->next) {
		if (action->fate == PMB_DELETED_AFTER && action->origin == PMB_ORIGIN_USER) {
			lost = action;
			lost_count++;
		}
		if (pmb_action_has_uses(action, PMB_USE_DIRECT | PMB_USE_CACHED))
			note(notes->texts,
			     "jobs write to one file with and without O_DIRECT at the "
			     "same time; if they meet in a page, the kernel can fail a "
			     "sync with an I/O error");
		if (action->origin == PMB_ORIGIN_REMOVED && action->uses & PMB_USE_POOL &&
		    action->claim->now.kept && action->task &&
		    pmb_job_names_files(action->task->job))
			note(notes->texts,
			     "job '%s' makes %s anew as a pool, so what was in it is lost",
			     action->task->job->section, action->path);
	}
	if (lost)
		note(notes->texts,
		     "unlink=1 deletes %s%s there before this run; unlink=new would delete only "
		     "the files that the run makes",
		     lost->path, lost_count > 1 ? " and other files, which were" : ", which was");
}
