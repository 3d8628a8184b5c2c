#include "pmbench/driver.h"

#include "eta.h"
#include "gather.h"
#include "health.h"
#include "machine.h"
#include "rounds.h"

#include "pmbench/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static int sync_journal(const struct pmb_journal *journal, struct pmb_error *error)
{
	if (fflush(journal->file) || ferror(journal->file) || fdatasync(fileno(journal->file)))
		return pmb_fail_errno(error, errno, "cannot write %s", journal->path);
	return 0;
}

/* Ranks have files that rank 0 cannot see, so their run gets no bookmarks. */
static bool keeps_bookmarks(const struct pmb_driver *driver)
{
	return driver->journal.file && driver->plan->request.world->size == 1;
}

/* The first has the targets as they were found. The later ones count the steps. */
static int save_bookmark(struct pmb_driver *driver, const struct pmb_result *result,
			 struct pmb_error *error)
{
	const struct pmb_text hash = pmb_format_text("%016" PRIx64, driver->steps_hash);
	struct pmb_bookmark bookmark = driver->bookmark;

	bookmark.plan = hash.text;
	bookmark.steps_done = driver->steps_done;
	if (driver->plan->until_decided) {
		bookmark.rounds = driver->plan->rounds;
		bookmark.rounds.spent_ns = pmb_clock_monotonic_ns() - driver->start_ns;
	}
	if (pmb_journal_write_bookmark(result, &bookmark, driver->journal.file, error) ||
	    sync_journal(&driver->journal, error))
		return -1;
	driver->bookmark = (struct pmb_bookmark){ .steps_done = bookmark.steps_done };
	return 0;
}

static int bookmark_step(struct pmb_driver *driver, struct pmb_step *step,
			 const struct pmb_result *result, struct pmb_error *error)
{
	for (const struct pmb_action *action = step->actions; action; action = action->next)
		if (action->claim->appended)
			pmb_claim_bookmark_size(action->claim, &driver->bookmark, &step->arena);
	return step->arena.failed ? pmb_fail_memory(error) : save_bookmark(driver, result, error);
}

/* Journals the @head of the result, if that is given, and the entries that are @fresh. */
static int save(const struct pmb_driver *driver, const struct pmb_result *head, size_t first_skip,
		const struct pmb_result *fresh, struct pmb_error *error)
{
	FILE *journal = driver->journal.file;

	if (!journal)
		return 0;
	if (head && pmb_journal_write_head(head, first_skip, journal, error))
		return -1;
	for (size_t i = 0; i < fresh->entry_count; i++)
		if (pmb_journal_write_entry(&fresh->entries[i], journal, error))
			return -1;
	return sync_journal(&driver->journal, error);
}

/* A signal to any rank stops them all. */
static int stopped(struct pmb_driver *driver)
{
	driver->signal = pmb_ranks_max(driver->control.ranks, *driver->control.signal, 0);
	return driver->signal;
}

/* The ranks agree after each of these. */
enum stage {
	BUILD,
	COMPARE,
	REMOVE,
	PREFILL,
	LOG = PREFILL + PMB_PREFILL_TURNS,
	MEASURE,
	STAGES,
};

static int build_step(struct pmb_driver *driver, struct pmb_steps *steps, struct pmb_error *error)
{
	if (pmb_steps_build(steps, error))
		return -1;
	driver->chores[PMB_CHORE_PREFILL].left -= (double)pmb_step_prefill_bytes(&steps->step);
	return 0;
}

static int run_stage(struct pmb_driver *driver, struct pmb_steps *steps, enum stage stage,
		     struct pmb_result *fresh, struct pmb_error *error)
{
	const struct pmb_control *control = &driver->control;
	struct pmb_step *step = &steps->step;

	switch (stage) {
	case BUILD:
		if (build_step(driver, steps, error))
			return -1;
		for (size_t i = 0; i < step->point->skip_count && !pmb_step_repeat(step); i++) {
			const struct pmb_skip *skip = &step->point->skips[i];

			if (pmb_result_skip(fresh,
					    &(struct pmb_skipped){ skip->name, skip->reason,
								   skip->remedy, skip->checks,
								   skip->mode },
					    error))
				return -1;
		}
		return 0;
	case COMPARE:
		return pmb_ranks_compare(control->ranks, pmb_step_digest(step), error);
	case REMOVE:
		return pmb_run_remove(step, error);
	case LOG:
		return pmb_verify_begin_step(step, control, error);
	case MEASURE:
		return pmb_run_step(step, control, fresh, error);
	default:
		return pmb_run_prefill(step, stage - PREFILL, control, error);
	}
}

/* Whatever went wrong, what was measured is kept in the journal and in the result. */
static int keep(struct pmb_driver *driver, struct pmb_result *result, struct pmb_result *fresh,
		struct pmb_error *error)
{
	size_t skipped_count = result->skipped_count;
	struct pmb_error second;
	int status = pmb_gather(driver->control.ranks, result, fresh, error);

	status |= pmb_result_copy_skips(result, fresh, status ? &second : error);
	status |= save(driver, result->skipped_count > skipped_count ? result : NULL, skipped_count,
		       fresh, status ? &second : error);
	if (pmb_result_absorb(result, fresh, status ? &second : error)) {
		driver->only_in_journal = true;
		status = -1;
	}
	return status;
}

static int run_step(struct pmb_driver *driver, struct pmb_steps *steps, struct pmb_result *result,
		    struct pmb_error *error)
{
	struct pmb_ranks *ranks = driver->control.ranks;
	struct pmb_step *step = &steps->step;
	struct pmb_result fresh = { 0 };
	uint64_t start_ns = pmb_clock_monotonic_ns();
	enum stage stage = BUILD;
	struct pmb_error second;
	int status = 0;

	for (; !status && stage < STAGES && (!stage || !stopped(driver)); stage++) {
		/* Only the first rank has the figures. */
		if (stage == MEASURE &&
		    pmb_ranks_max(ranks,
				  !driver->plan->request.world->rank &&
					  pmb_step_is_past_plateau(step, result),
				  0))
			continue;
		if (stage == MEASURE)
			pmb_eta_note(driver, PMB_CHORE_PREFILL,
				     (double)pmb_step_prefill_bytes(step), start_ns, 0);
		if (stage == MEASURE && pmb_step_prefill_bytes(step))
			start_ns = pmb_clock_monotonic_ns();
		status = pmb_ranks_agree(ranks, run_stage(driver, steps, stage, &fresh, error),
					 error);
	}
	/* Half a turn would keep the mode's whole rounds from being ranked. */
	if (!status && steps->round && step->cut_short) {
		pmb_result_free(&fresh);
		fresh = (struct pmb_result){ 0 };
	}
	/* Deleting or flushing can take long, so the figures are saved first. */
	status |= keep(driver, result, &fresh, status ? &second : error);
	if (!status && fresh.entry_count)
		status = pmb_step_audit(step, result, error);
	driver->steps_done++;
	status |= pmb_run_clean_up(
		step, driver->steps_done < driver->step_count || driver->plan->until_decided,
		status ? &second : error);
	status = pmb_ranks_agree(ranks, status, error);
	if (!status && stage == STAGES && !step->cut_short) {
		pmb_eta_note(driver, step->point->open_ended ? PMB_CHORE_OPEN : PMB_CHORE_STEP,
			     step->task_count > 0, start_ns, step->point->duration_ns);
		/* A job's phases are done together or not at all, as each needs the one before. */
		if (keeps_bookmarks(driver) && !(step->task_count && step->tasks->hands_over))
			status = bookmark_step(driver, step, result, error);
		if (driver->finished)
			driver->finished(driver, step, &fresh);
	}
	pmb_result_free(&fresh);
	return status;
}

static int run_round(struct pmb_driver *driver, struct pmb_steps *steps,
		     struct pmb_provisioner *provisioner, struct pmb_result *result,
		     struct pmb_error *error)
{
	const struct pmb_outline *point;
	int status = 0;

	pmb_eta_start(driver, steps);
	while (!status && (point = pmb_steps_next(steps)) && !stopped(driver)) {
		uint64_t start_ns = pmb_clock_monotonic_ns();
		bool builds = pmb_eta_enter(driver, point, steps->repeat);

		if (!steps->done)
			driver->steps_hash = pmb_steps_hash(driver->steps_hash, point,
							    steps->round + steps->repeat);
		if (point->begins_set && !steps->repeat && !steps->set_done)
			status = pmb_provisioner_apply(provisioner, point->stacks,
						       point->stack_count, error);
		pmb_eta_note(driver, PMB_CHORE_BUILD, builds && !steps->set_done, start_ns, 0);
		if (!status)
			status = steps->done ? build_step(driver, steps, error)
					     : run_step(driver, steps, result, error);
	}
	return status;
}

static int run_steps(struct pmb_driver *driver, struct pmb_provisioner *provisioner,
		     struct pmb_result *result, struct pmb_error *error)
{
	struct pmb_steps steps = pmb_steps_start(driver->plan, true);
	int status = 0;

	while (!status) {
		status = run_round(driver, &steps, provisioner, result, error);
		if (status || stopped(driver))
			break;
		/* What an interrupted run decided before its last step is in its bookmark. */
		if (driver->plan->until_decided && steps.number == driver->steps_done)
			status = pmb_rounds_decide(driver, result, steps.round + 1, error);
		if (status || !pmb_steps_next_round(&steps))
			break;
		pmb_provisioner_renew(provisioner);
		status = pmb_rounds_clear(driver, error);
	}
	pmb_steps_end(&steps);
	return status;
}

static int begin_journal(struct pmb_driver *driver, const struct pmb_result *result,
			 struct pmb_error *error)
{
	const struct pmb_bookmark *resumed = driver->plan->request.resumed;

	if (!keeps_bookmarks(driver))
		return save(driver, result, 0, result, error);
	if (resumed) {
		driver->steps_hash = strtoull(resumed->plan, NULL, 16);
		driver->steps_done = resumed->steps_done;
	}
	if (pmb_catalog_bookmark(&driver->plan->catalog, &driver->bookmark, error))
		return -1;
	return save_bookmark(driver, result, error);
}

/* An interrupted run may have left a namespace changed that no remaining step uses. */
static int restore(const struct pmb_plan *plan, struct pmb_provisioner *provisioner,
		   struct pmb_error *error)
{
	int status = pmb_provisioner_apply(provisioner, NULL, 0, error);

	for (const struct pmb_outline *point = plan->points;
	     !status && point < plan->points + plan->point_count; point++) {
		if (point > plan->points && point->stacks == point[-1].stacks)
			continue;
		for (size_t i = 0; !status && i < point->stack_count; i++)
			if (pmb_provisioner_recall(provisioner, point->stacks[i].name, error) ||
			    pmb_provisioner_apply(provisioner, NULL, 0, error))
				status = -1;
	}
	return status;
}

struct scratches {
	struct pmb_scratch *items;
	size_t count;
	struct pmb_arena arena;
};

/* Makes the directory that @file is in, unless that has been done. */
static int add_scratch(struct scratches *all, const char *file, struct pmb_error *error)
{
	struct pmb_scratch made;

	snprintf(made.path, sizeof(made.path), "%.*s", (int)(strrchr(file, '/') - file), file);
	for (size_t i = 0; i < all->count; i++)
		if (!strcmp(all->items[i].path, made.path))
			return 0;
	if (!PMB_PUSH(&all->arena, all->items, all->count, made))
		return pmb_fail_memory(error);
	return pmb_scratch_make(&all->items[all->count - 1], error);
}

/* Collective. Puts one random name for the scratch directories into the plan's paths. */
static int make_scratches(struct scratches *all, struct pmb_driver *driver, struct pmb_error *error)
{
	uint32_t number = 0;
	const int code = getrandom(&number, sizeof(number), 0) < 0 ? errno : 0;
	struct pmb_text name;

	pmb_ranks_broadcast(driver->control.ranks, 0, &number, sizeof(number));
	if (code)
		return pmb_fail_errno(error, code, "cannot get a random number");
	name = pmb_format_text(PMB_SCRATCH_STEM "%08" PRIx32, number);
	for (struct pmb_claim *claim = driver->plan->catalog.named; claim; claim = claim->next) {
		char *file = (char *)claim->path;

		if (!claim->scratch)
			continue;
		memcpy(strrchr(file, '/') - strlen(name.text), name.text, strlen(name.text));
		if (add_scratch(all, file, error))
			return -1;
	}
	return 0;
}

static int run_and_restore(struct pmb_driver *driver, struct pmb_result *result,
			   struct pmb_error *error)
{
	struct pmb_provisioner *provisioner =
		pmb_provisioner_new(driver->plan->request.host, false, driver->announcer);
	int status = provisioner && !result->arena.failed ? begin_journal(driver, result, error)
							  : pmb_fail_memory(error);
	struct pmb_ranks *ranks = driver->control.ranks;
	struct scratches scratches = { 0 };
	struct pmb_error second;

	status = pmb_ranks_agree(ranks, status, error);
	if (!provisioner)
		return -1;
	if (!status)
		status = pmb_ranks_agree(ranks, make_scratches(&scratches, driver, error), error);
	if (!status)
		status = run_steps(driver, provisioner, result, error);
	for (size_t i = 0; i < scratches.count; i++)
		status |= pmb_scratch_delete(&scratches.items[i], status ? &second : error);
	pmb_arena_free(&scratches.arena);
	driver->restore_failed = restore(driver->plan, provisioner, &driver->restore_error);
	pmb_provisioner_delete(provisioner);
	return status;
}

int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error)
{
	struct timespec now;
	int status, signal;

	clock_gettime(CLOCK_REALTIME, &now);
	driver->start_ns = pmb_clock_monotonic_ns() - driver->plan->rounds.spent_ns;
	result->label = NULL;
	result->version = PMBENCH_VERSION;
	result->build = pmb_arena_copy(&result->arena, pmb_build_id().text);
	result->has_checks = driver->plan->has_checks;
	if (driver->plan->request.resumed)
		result->resumes++;
	else
		result->timestamp_ms =
			(uint64_t)now.tv_sec * 1000 + now.tv_nsec / PMB_MILLISECOND_NS;
	pmb_machine_describe(&result->machine, driver->plan->request.host, &driver->control.clock,
			     &result->arena);
	status = run_and_restore(driver, result, error);
	signal = stopped(driver);
	if (!status && !signal && !pmb_ranks_max(driver->control.ranks, result->entry_count > 0, 0))
		status = pmb_fail(error, "see the reasons under 'skipped'", "nothing ran");
	result->complete = !status && !signal;
	if (status)
		result->failure = pmb_arena_copy(&result->arena, error->message);
	else if (signal)
		result->failure = pmb_arena_printf(&result->arena, "stopped by signal %d", signal);
	return status;
}
