/* Notes on what pmbench does otherwise than fio, where that can move one of the job's figures. */
#include "planner.h"

#include <string.h>

static bool has_new_file(const struct pmb_task *task, enum pmb_preparation preparation)
{
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
		if (pmb_task_action(task, i)->preparation == preparation &&
		    pmb_task_action(task, i)->target->kind == PMB_TARGET_FILE)
			return true;
	return false;
}

static bool extends_users_file(const struct pmb_task *task)
{
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
		if (pmb_task_action(task, i)->preparation == PMB_PREFILL &&
		    pmb_task_action(task, i)->origin == PMB_ORIGIN_USER)
			return true;
	return false;
}

#define NOT_ALLOCATED                                                                              \
	"the job asks for a file that is only allocated, but it is written in full before the "    \
	"clock starts, because "

static const char *why_not_allocated(const struct pmb_task *task)
{
	if (task->allocates)
		return NOT_ALLOCATED "it was there before and has to be extended";
	if (task->pattern.script)
		return NOT_ALLOCATED "a layout or a trace needs it so";
	return NOT_ALLOCATED "its engine needs it so";
}

static void note_new_files(struct pmb_text_set *texts, const struct pmb_task *task, bool compares)
{
	const struct pmb_job *job = task->job;
	const bool prefilled =
		has_new_file(task, PMB_PREFILL) && !task->io.reads && !job->overwrite;

	if (prefilled && pmb_job_asks_allocation(job))
		pmb_text_set_add(texts, why_not_allocated(task));
	else if (prefilled && (!compares || task->request->as_fio) &&
		 task->engine->traits & PMB_ENGINE_DESCRIPTORS)
		pmb_text_set_add(texts,
				 "a new file is written in full before the clock starts, where fio "
				 "would only allocate it; overwrite=0 does as fio does");
	if (!task->io.writes && !job->create_only && extends_users_file(task))
		pmb_text_set_add(texts,
				 "the file is too short for the job, so it is first extended with "
				 "random bytes; the bytes that it has are kept");
	if (has_new_file(task, PMB_ALLOCATE) && compares && !job->unlink)
		pmb_text_set_add(texts,
				 "only the first step finds its file new, and pays for allocating "
				 "it; add unlink=1 to make every step alike");
}

void pmb_note_differences(struct pmb_text_set *texts, const struct pmb_step *step,
			  const struct pmb_task *task)
{
	const struct pmb_job *job = task->job;
	const struct pmb_setting *generator = pmb_job_setting(job, "random_generator");
	const bool as_fio = task->request->as_fio;
	const bool compares = pmb_point_compares(step->point);
	/* A job that uses pmbench's own options was not written for fio. */
	const bool fios = !compares && !task->pattern.script && pmb_task_has_targets(task);
	const bool syncs = task->io.writes && task->io.sync_every;
	const bool passes = task->io.writes && task->geometry.quota.loops > 1;
	const struct {
		bool applies;
		const char *text;
	} notes[] = {
		{ task->pace_ns > 0 && task->io.reads && task->io.writes,
		  "a rate keeps the mix of reads and writes, so one of them may stay under its "
		  "limit; fio lets each reach its own" },
		{ job->openfiles && job->openfiles < task->targets.per_thread,
		  "openfiles sets which files take turns, but all are opened before the clock "
		  "starts; fio opens and closes them while it measures, and in a random job may "
		  "never leave the first ones" },
		{ job->buffer_pattern.count && has_new_file(task, PMB_PREFILL),
		  "a new file is first filled with random bytes, and not with buffer_pattern" },
		{ job->write_iolog,
		  "write_iolog saves each operation as the job runs, which lowers IOPS" },
		{ job->wait_for,
		  "wait_for works as stonewall does: the job also waits for those beside the one "
		  "that it names, and the sections below it start no earlier than it does" },
		{ job->steady.test.given && task->threads > 1 && !job->group_reporting,
		  "steadystate judges the sum of a job's threads, where fio judges and ends each "
		  "alone" },
		{ (job->compress_percent || job->dedupe_percent) && job->verify,
		  "verify chooses the bytes, so they neither compress nor repeat" },
		{ job->verify && job->verify_pattern,
		  "verify writes and checks its own stamps in the place of verify_pattern, so the "
		  "bytes do not compress, and a file that another program wrote does not pass" },
		{ job->reads_apart && as_fio,
		  "with file_append, the writes go in order and the reads go to the first filesize "
		  "bytes; in fio, both go anywhere after the file's end" },
		{ job->latency.trials,
		  "the search for latency_target's depth comes before runtime, and the job is then "
		  "measured in full; fio searches within runtime, and reports one latency_window" },
		{ job->fsync_on_close && task->io.writes && task->geometry.quota.loops > 1,
		  "fsync_on_close syncs once, at the end, where fio may sync after each pass" },
		{ job->logs.prefixes[PMB_LOG_LAT] && job->timing == PMB_TIMING_OFF,
		  "no operation is timed, so the latency logs stay empty" },
		{ job->logs.prefixes[PMB_LOG_LAT] && task->engine->reap,
		  "submission is not timed apart, so the slat log stays empty" },
		{ pmb_job_has_logs(job) && !job->logs.window_ms,
		  "a line of log for each operation lowers IOPS; log_avg_msec=1000 does not" },
		{ generator && !strcasecmp(generator->value, "lfsr") && task->pattern.independent,
		  "random offsets may repeat within a pass, which fio's lfsr avoids; remove "
		  "norandommap for that" },
		{ task->io.reads && task->io.writes && job->rw == PMB_RW_MIXED &&
			  !job->reads_apart && fios,
		  "rw=rw has one position for reads and writes; fio has one for each, so fio may "
		  "read what it has just written" },
		{ syncs && task->io.reads && fios,
		  "in a mix, only writes lead to a sync; fio also syncs after reads, so fio syncs "
		  "more often" },
		{ syncs && task->io.depth > 1 && fios,
		  "each sync waits for its write to complete, and up to iodepth syncs are in "
		  "flight; fio's do not wait, and with libaio may go one at a time, so IOPS and "
		  "sync latency can be far from fio's" },
		{ task->io.reads && task->io.direct && !strcmp(task->engine->name, "mmap") && fios,
		  "with mmap, direct=1 calls msync only after writes; fio calls it after reads "
		  "too, and counts that time" },
		{ pmb_amount_given(job->io_size) && job->loops > 1 && !job->time_based && fios,
		  "io_size is for each loop, where in fio it is for all of them" },
		{ job->number_ios && job->loops > 1 && task->io.sequential && fios,
		  "each loop of number_ios starts from the top, where fio goes on from where the "
		  "last one ended" },
		{ task->io.depth > 1 && !task->io.direct && !job->batches.submit &&
			  !(task->engine->traits & PMB_ENGINE_HELPED) && as_fio,
		  "without direct=1, a queue is submitted once it is full, and fio submits each "
		  "operation by itself; iodepth_batch=1 does as fio does" },
		{ job->number_ios && job->time_based && fios,
		  "number_ios ends the job even though it is time_based, which it does not in "
		  "fio" },
		{ task->io.prefault && task->engine->traits & PMB_ENGINE_MAPPED && as_fio,
		  "the mapping is faulted in before the clock starts, and in fio after it; "
		  "prefault=0 does as fio does" },
		{ syncs && as_fio,
		  "a write's latency includes its sync, which in fio it does not; both also time "
		  "the sync by itself" },
		{ task->engine->reap && job->timing != PMB_TIMING_OFF && as_fio,
		  "latency includes submission, like fio's lat and unlike its clat" },
		{ passes && task->method.page_cache && !task->io.reads && job->invalidate && fios,
		  "a job that only writes keeps its pages cached from one pass to the next; fio "
		  "drops them, so fio has more of them written out" },
		{ passes && job->end_fsync && !job->time_based && fios,
		  "end_fsync syncs after the last loop, where fio syncs after each" },
		{ task->io.writes && task->io.sync_every > 1 && task->targets.per_thread > 1 &&
			  fios,
		  "each sync goes to every file that has been written, where fio's goes to one" },
		{ job->compress_percent && (job->zero_buffers || has_new_file(task, PMB_PREFILL)),
		  "buffer_compress_percentage does not apply to zero_buffers, or to what a new "
		  "file is first filled with" },
		{ task->io.writes && task->engine->traits & PMB_ENGINE_MAPPED &&
			  task->io.scrambles && as_fio,
		  "a mapping is written with one block again and again, where fio's blocks differ; "
		  "refill_buffers=1 makes them differ" },
		{ job->unlink == PMB_UNLINK_WRITTEN && !task->io.writes && fios &&
			  pmb_task_action(task, 0)->origin == PMB_ORIGIN_USER,
		  "unlink=1 keeps a file that was there before if the job only reads, where fio "
		  "deletes it" },
		{ job->verify && job->do_verify && as_fio,
		  "the reads of verify are not in the figures, as they are in fio" },
		{ !task->placement.asked && as_fio,
		  "each thread stays on one CPU, where fio's may move; cpus_allowed lets them" },
	};

	for (size_t i = 0; i < PMB_COUNT(notes); i++)
		if (notes[i].applies)
			pmb_text_set_add(texts, notes[i].text);
	for (size_t i = 0; as_fio && i < job->setting_count; i++)
		if (job->settings[i].overrides)
			pmb_text_set_add(texts, pmb_arena_printf(texts->arena,
								 "%s overrides the job file, where "
								 "in fio the job file would win",
								 job->settings[i].origin));
	note_new_files(texts, task, compares);
}
