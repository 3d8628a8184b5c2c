#include "session.h"

static int run_plan(struct pmb_session *session, const struct pmb_args *args)
{
	struct pmb_driver driver = { .plan = &session->plan };
	struct pmb_result result = { 0 };
	struct pmb_error error;
	bool failed;
	int status = PMB_EXIT_DONE;

	driver.control = (struct pmb_control){ .signal = pmb_catch_signals(),
					       .progress = pmb_progress_show,
					       .context = &driver };
	pmb_clock_init(&driver.control.clock, session->host.features & PMB_CPU_INVARIANT_TSC);
	failed = pmb_driver_run(&driver, &result, &error);
	pmb_progress_clear();

	/* An empty result is not worth the file of an earlier run. */
	if (result.entry_count || !args->flags[PMB_FLAG_OUTPUT].count)
		status = pmb_output_write(args, &result, true);
	else
		fprintf(stderr, "pmbench: nothing was measured, so %s was not written\n",
			pmb_args_value(args, PMB_FLAG_OUTPUT));
	fflush(stdout);
	if (failed)
		status = pmb_complain(&error, PMB_EXIT_FAILED);
	else if (!result.complete)
		status = PMB_EXIT_SIGNAL + *driver.control.signal;
	pmb_result_free(&result);
	return status;
}

int pmb_run_command(const struct pmb_args *args)
{
	struct pmb_session session = { 0 };
	struct pmb_error error;
	bool dry = pmb_args_value(args, PMB_FLAG_DRY_RUN);
	int status;

	if (pmb_session_open(&session, args, &error) || (dry && pmb_dry_run(&session.plan, &error)))
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else
		status = dry ? PMB_EXIT_DONE : run_plan(&session, args);
	pmb_session_close(&session);
	return status;
}
