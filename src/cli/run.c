#include "session.h"

#include "pmbench/health.h"

#include <string.h>
#include <unistd.h>

/* An empty result is not worth the figures of an earlier run, but their verdict must not stay. */
static int deliver_nothing(const struct pmb_args *args, const struct pmb_result *result)
{
	struct pmb_result judged = *result;
	struct pmb_arena arena = { 0 };
	struct pmb_cases cases;
	int status;

	judged.has_checks = true;
	cases = pmb_results_check(&judged, 1, &arena);
	for (size_t i = 0; i < pmb_output_count(args); i++)
		if (!pmb_output_at(args, i).format->write_cases)
			fprintf(stderr, "pmbench: nothing was measured, so %s was not written\n",
				pmb_output_at(args, i).path);
	status = pmb_output_write_verdict(args, &cases);
	pmb_arena_free(&arena);
	return status;
}

/* Returns the exit status. */
static int deliver(const struct pmb_driver *driver, const struct pmb_args *args,
		   const struct pmb_result *result)
{
	const char *output = pmb_args_value(args, PMB_FLAG_OUTPUT);
	int status = PMB_EXIT_DONE;

	if (result->entry_count || !output)
		status = pmb_output_write(args, result, 1, !args->as_fio);
	else
		status = deliver_nothing(args, result);
	if (!driver->journal.file)
		return status;
	/* An output that is newer than the journal would be taken for a later run's. */
	futimens(fileno(driver->journal.file), NULL);
	if ((status && result->entry_count) || driver->only_in_journal)
		fprintf(stderr, "pmbench: the results are still in %s\n", driver->journal.path);
	else if (!result->complete && driver->bookmark.steps_done)
		fprintf(stderr,
			"pmbench: %s has the steps that are done; to do the rest, give the same "
			"command with --resume, before any --\n",
			driver->journal.path);
	else
		unlink(driver->journal.path);
	return status;
}

/* The other modes go on after a command has failed, but the run has failed too. */
static int status_of(const struct pmb_result *result)
{
	for (const struct pmb_entry *entry = result->entries;
	     entry < result->entries + result->entry_count; entry++) {
		const struct pmb_warning *failure =
			pmb_entry_warning(entry, PMB_WARNING_COMMAND_FAILED);

		/* Then the mode that was asked for has not been measured. */
		if (!failure && entry->mode)
			failure = pmb_entry_warning(entry, PMB_WARNING_UNTOUCHED);
		if (!failure)
			continue;
		fprintf(stderr, "pmbench: %s", entry->name);
		if (entry->mode)
			fprintf(stderr, " on %s", pmb_io_mode_names[entry->mode]);
		fprintf(stderr, ": %s\n  remedy: %s\n", failure->message, failure->remedy);
		return PMB_EXIT_FAILED;
	}
	return pmb_results_status(result, 1);
}

static int run_plan(struct pmb_session *session, const struct pmb_args *args, struct pmb_perf *perf)
{
	struct pmb_sector_log log = { stderr };
	struct pmb_driver driver = { .plan = &session->plan,
				     .announcer = pmb_tell_change,
				     .budget_ns = session->budget_ns,
				     .rounds_announcer = pmb_progress_note,
				     .finished = pmb_progress_tell };
	struct pmb_result *result = &session->result;
	struct pmb_error error;
	bool first = !session->ranks.world.rank, failed;
	int status;

	pmb_session_control(session, &driver, &log);
	if (perf) {
		driver.control.profile = pmb_perf_switch;
		driver.control.profiler = perf;
	}
	if ((session->plan.request.resumed && pmb_driver_check_machine(&driver, result, &error)) ||
	    (session->plan.logs_writes &&
	     pmb_ack_log_open(&session->ack_log, session->plan.verify_log, driver.control.signal,
			      &error)) ||
	    pmb_ranks_agree(&session->ranks,
			    first ? pmb_journal_open(&session->journal, result, args,
						     &session->arena, &error)
				  : 0,
			    &error))
		return pmb_session_complain(session, &error, PMB_EXIT_REFUSED);
	driver.journal = session->journal;
	failed = pmb_driver_run(&driver, result, &error);
	pmb_progress_clear();

	/* The figures are worth saving even if there is no memory left to judge them. */
	failed |= pmb_result_mark_curves(result, failed ? &(struct pmb_error){ 0 } : &error);
	status = first ? deliver(&driver, args, result) : PMB_EXIT_DONE;
	if (failed)
		status = pmb_session_complain(session, &error, PMB_EXIT_FAILED);
	else if (!result->complete)
		status = PMB_EXIT_SIGNAL + driver.signal;
	else if (status)
		status = pmb_signal_status(status);
	else if (first)
		status = status_of(result);
	if (driver.restore_failed)
		status = pmb_complain(&driver.restore_error, PMB_EXIT_FAILED);
	return status;
}

static int run_profiled(struct pmb_session *session, const struct pmb_args *args)
{
	const char *path = pmb_args_value(args, PMB_FLAG_PERF);
	struct pmb_perf perf = { 0 };
	struct pmb_error error;
	int status;

	if (!path)
		return run_plan(session, args, NULL);
	pmb_catch_signals();
	if (pmb_perf_start(&perf, path, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	status = run_plan(session, args, &perf);
	return pmb_perf_stop(&perf, &error) ? pmb_complain(&error, PMB_EXIT_FAILED) : status;
}

/* A run that is taken up again has the verdict in its journal. Returns the exit status. */
static int test_tears(struct pmb_session *session, const struct pmb_args *args)
{
	struct pmb_result *result = &session->result;
	struct pmb_error error;

	if (!session->app.tear.check || result->tear.verdict)
		return PMB_EXIT_DONE;
	pmb_progress_note("testing torn writes first; --no-tear leaves that out");
	if (pmb_tear_test(&result->tear, &session->app, args, &result->arena, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	return pmb_signal_status(PMB_EXIT_DONE);
}

int pmb_run_command(const struct pmb_args *args)
{
	struct pmb_session session = { 0 };
	struct pmb_error error;
	const char *dry = pmb_args_value(args, PMB_FLAG_DRY_RUN);
	const bool runs = !dry && !pmb_args_value(args, PMB_FLAG_PARSE_ONLY);
	int status;

	if (pmb_progress_configure(args, &error) || pmb_session_open(&session, args, &error) ||
	    (dry && session.plan.points && !session.ranks.world.rank &&
	     pmb_dry_run(&session, !strcmp(dry, "json"), &error)))
		status = pmb_session_complain(&session, &error, PMB_EXIT_REFUSED);
	else
		status = pmb_session_foresee(&session, args);
	if (!status && runs)
		status = test_tears(&session, args);
	if (!status && runs)
		status = run_profiled(&session, args);
	pmb_holds_release();
	return pmb_session_close(&session, status);
}
