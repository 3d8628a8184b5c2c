/* Ends a sweep of threads at its plateau, and audits the set-up that a job has run on. */
#include "health.h"

#include "pmbench/audit.h"
#include "pmbench/curves.h"

#include <string.h>

/* sweep.numjobs=plateau lists no more for the most CPUs that there can be. */
#define MOST_COUNTS 32

static bool is_same_sweep(const struct pmb_entry *entry, const struct pmb_task *task)
{
	if (!entry->work.to_plateau || entry->job != task->position ||
	    strcmp(entry->name, task->job->name) != 0)
		return false;
	for (const struct pmb_key_value *option = task->options;
	     option < task->options + task->option_count; option++)
		if (!pmb_option_is_free(option->key, (const char *const[]){ "numjobs", NULL }) &&
		    !pmb_text_same(option->value, pmb_entry_option(entry, option->key)))
			return false;
	return true;
}

/* The first repeats decide, so that the later ones and a --resume have the same points. */
static bool is_past_plateau(const struct pmb_result *result, const struct pmb_step *step,
			    const struct pmb_task *task)
{
	struct pmb_rate_at rates[MOST_COUNTS + 1] = { 0 };
	uint64_t point = UINT64_MAX;
	size_t count = 0;

	for (const struct pmb_entry *entry = result->entries;
	     entry < result->entries + result->entry_count; entry++) {
		if (entry->point >= step->point->number || !entry->repeat_count ||
		    !is_same_sweep(entry, task))
			continue;
		count = PMB_MIN(count + (entry->point != point), (size_t)MOST_COUNTS);
		point = entry->point;
		rates[count - 1].threads += (double)entry->thread_count;
		for (int d = 0; d < PMB_DIRECTIONS; d++)
			rates[count - 1].rate += pmb_figures_bandwidth(&entry->repeats->figures, d);
	}
	/* One level step may be noise. */
	return count > 2 && pmb_rates_are_level(rates, count) &&
	       pmb_rates_are_level(rates, count - 1);
}

bool pmb_step_is_past_plateau(const struct pmb_step *step, const struct pmb_result *result)
{
	bool past = false;

	PMB_EACH_TASK(task, step) {
		if (!task->job->to_plateau)
			continue;
		if (!is_past_plateau(result, step, task))
			return false;
		past = true;
	}
	return past;
}

static bool has_finding(const struct pmb_result_audit *audit, const struct pmb_finding *finding)
{
	for (size_t i = 0; i < audit->finding_count; i++)
		if (!strcmp(audit->findings[i].id, pmb_audit_names[finding->id]) &&
		    !strcmp(audit->findings[i].message, finding->message))
			return true;
	return false;
}

static int count_of(int64_t count)
{
	return (int)PMB_MIN(count, INT_MAX);
}

static int audit_file(const struct pmb_host *host, const struct pmb_file *file,
		      struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_result_audit *kept = &result->audit;
	struct pmb_arena *arena = &result->arena, scratch = { 0 };
	struct pmb_audit audit;
	const int status = pmb_audit_make(&audit, host, file->path, file->target, &scratch, error);

	for (size_t i = 0; !status && i < audit.count; i++) {
		const struct pmb_finding *finding = &audit.findings[i];

		if (!has_finding(kept, finding))
			PMB_PUSH(arena, kept->findings, kept->finding_count,
				 ((struct pmb_audit_finding){
					 pmb_audit_names[finding->id],
					 pmb_arena_copy(arena, finding->subject),
					 pmb_arena_copy(arena, finding->message),
					 pmb_arena_copy(arena, finding->remedy) }));
	}
	if (!status) {
		const int sectors = audit.examined[PMB_AUDIT_BAD_BLOCKS]
					    ? count_of((int64_t)audit.bad_bytes / 512)
					    : -1;

		kept->bad_sectors = kept->made ? PMB_MAX(kept->bad_sectors, sectors) : sectors;
		kept->corrected_errors = count_of(audit.corrected_errors);
		kept->uncorrected_errors = count_of(audit.uncorrected_errors);
		kept->made = true;
	}
	pmb_arena_free(&scratch);
	return !status && arena->failed ? pmb_fail_memory(error) : status;
}

int pmb_step_audit(const struct pmb_step *step, struct pmb_result *result, struct pmb_error *error)
{
	PMB_EACH_TASK(task, step)
		if (task->job->audit && task->file_count && task->files->target &&
		    audit_file(task->host, task->files, result, error))
			return -1;
	return 0;
}
