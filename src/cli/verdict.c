/* From checks to the exit status: before a run, after it, and for stored results. */
#include "session.h"

int pmb_verdict_status(const struct pmb_cases *cases)
{
	const struct pmb_case *first = cases->items;
	struct pmb_error error;

	if (cases->arena->failed) {
		(void)pmb_fail_memory(&error);
		return pmb_complain(&error, PMB_EXIT_FAILED);
	}
	if (!cases->failures)
		return PMB_EXIT_DONE;
	while (!pmb_case_fails(first))
		first++;
	pmb_error_set(&error, 0, first->remedy ? first->remedy : "", "%s%s %s: %s: %s",
		      pmb_cases_summary(cases).text, cases->failures > 1 ? "; the first is" : ":",
		      first->name, first->subject, first->message);
	return pmb_complain(&error, PMB_EXIT_CHECK_FAILED);
}

int pmb_results_status(const struct pmb_result *results, size_t count)
{
	struct pmb_arena arena = { 0 };
	struct pmb_cases cases = pmb_results_check(results, count, &arena);
	int status = pmb_verdict_status(&cases);

	pmb_arena_free(&arena);
	return status;
}

static int foresee_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct pmb_cases *cases = context;
	struct pmb_arena scratch = { 0 };

	for (const struct pmb_task *task = step->tasks;
	     !pmb_step_repeat(step) && task < step->tasks + step->task_count; task++) {
		struct pmb_entry entry = { 0 };
		struct pmb_check check;
		struct pmb_error why;

		pmb_entry_foresee(&entry, task, &scratch);
		for (const char *text = entry.checks;
		     !scratch.failed && pmb_checks_next(&text, &check);)
			if (pmb_entry_meets(&entry, &check, &why) == PMB_NO)
				pmb_cases_add(cases,
					      (struct pmb_case){
						      pmb_arena_copy(cases->arena, entry.name),
						      pmb_arena_copy(cases->arena, check.key),
						      PMB_FAILED,
						      pmb_arena_copy(cases->arena, why.message),
						      pmb_arena_copy(cases->arena, why.remedy),
						      .asked = true });
	}
	cases->arena->failed |= scratch.failed;
	pmb_arena_free(&scratch);
	return cases->arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_session_foresee(struct pmb_session *session, const struct pmb_args *args)
{
	struct pmb_cases cases = { "run", &session->arena };
	const struct pmb_case *first;
	struct pmb_error error;

	if (!session->plan.has_checks)
		return PMB_EXIT_DONE;
	if (pmb_ranks_agree(&session->ranks,
			    pmb_plan_walk(&session->plan, foresee_step, &cases, &error), &error))
		return pmb_session_complain(session, &error, PMB_EXIT_REFUSED);
	first = cases.items;
	if (!pmb_ranks_agree(&session->ranks,
			     first ? pmb_fail(&error, first->remedy,
					      "nothing was run, because job '%s' would fail %s: %s",
					      first->subject, first->name, first->message)
				   : 0,
			     &error))
		return PMB_EXIT_DONE;
	if (!first)
		pmb_cases_add(&cases, (struct pmb_case){ "another rank", "expect", PMB_FAILED,
							 error.message, error.remedy });
	if (!session->ranks.world.rank && !pmb_args_value(args, PMB_FLAG_DRY_RUN))
		pmb_output_write_verdict(args, &cases);
	return pmb_session_complain(session, &error, PMB_EXIT_CHECK_FAILED);
}
