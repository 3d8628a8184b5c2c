#include "session.h"

#include "pmbench/verify.h"

#include <inttypes.h>

/* A wiped terabyte would otherwise be a quarter of a billion lines. */
#define MOST_LINES_A_KIND 10000

void pmb_bad_sector_print(void *context, const char *path, uint64_t offset,
			  enum pmb_sector_state state)
{
	struct pmb_sector_log *log = context;

	if (log->lines[state]++ > MOST_LINES_A_KIND)
		return;
	pmb_progress_clear();
	if (log->lines[state] > MOST_LINES_A_KIND)
		fprintf(log->out, "Further sectors that are %s are only counted.\n",
			pmb_sector_states[state]);
	else
		fprintf(log->out, "%s: offset %" PRIu64 ": %s\n", path, offset,
			pmb_sector_states[state]);
	fflush(log->out);
}

/* What the command found. */
struct findings {
	const struct pmb_expected *expected;
	uint64_t sectors[PMB_SECTOR_STATES];
	bool incomplete;
	struct pmb_cases cases;
};

static int states_of(const struct findings *found)
{
	return found->expected->plan->verify_log ? PMB_SECTOR_LOST + 1 : PMB_SECTOR_LOST;
}

static struct pmb_text count_of(uint64_t sectors)
{
	return pmb_format_text("%" PRIu64 " sector%s", sectors, sectors == 1 ? "" : "s");
}

static int print_summary(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct findings *found = subject;
	const struct pmb_expected *expected = found->expected;
	const uint64_t *sectors = found->sectors;

	(void)error;
	if (*expected->missing.message)
		fprintf(out,
			"Not checked, since the run may have skipped the job or deleted the file: "
			"%s.\n",
			expected->missing.message);
	if (sectors[PMB_SECTOR_UNTOUCHED])
		fprintf(out,
			"%" PRIu64 " sectors hold no write, and none is known to be due there.\n",
			sectors[PMB_SECTOR_UNTOUCHED]);
	if (sectors[PMB_SECTOR_OVERWRITTEN])
		fprintf(out, "%" PRIu64 " sectors hold another job's writes.\n",
			sectors[PMB_SECTOR_OVERWRITTEN]);
	if (sectors[PMB_SECTOR_UNCHECKED])
		fprintf(out, "%s could not be checked.\n",
			count_of(sectors[PMB_SECTOR_UNCHECKED]).text);
	if (expected->plan->verify_log)
		fprintf(out, "The log has %" PRIu64 " acknowledged writes%s.\n",
			expected->logged_writes,
			expected->logged_writes ? "" : ", so it cannot show a loss");
	for (int state = 0; state < states_of(found); state++)
		fprintf(out, "%s%" PRIu64 " %s", state ? ", " : "Sectors: ", sectors[state],
			pmb_sector_states[state]);
	fprintf(out, "%s\n", found->incomplete ? " (incomplete)" : "");
	return 0;
}

/* Fails if damage could have gone unseen. */
static int find_gap(const struct findings *found, struct pmb_error *why)
{
	const struct pmb_expected *expected = found->expected;
	const char *log = expected->plan->verify_log;

	if (expected->misses_files)
		return pmb_fail(why, "to check only the other jobs, name them with --section",
				"the run may have skipped a job or deleted its file, or the file "
				"was lost: %s",
				expected->missing.message);
	if (*expected->unseen.message)
		return pmb_fail(why, expected->unseen.remedy, "%s", expected->unseen.message);
	if (log && !expected->logged_writes)
		return pmb_fail(why, "run the job again, until it has made a write durable",
				"%s has no acknowledged write", log);
	if (expected->damaged_lines)
		return pmb_fail(why, "run the job again, with the log on a device that you trust",
				"%" PRIu64 " lines of %s are damaged", expected->damaged_lines,
				log);
	if (expected->log_lags)
		return pmb_fail(
			why,
			"run the job again, with the log in a file on another device, and "
			"with fdatasync or fsync if it only syncs at its end",
			"%s ends before the run did, so a loss of the last writes would not show",
			log);
	if (expected->stale)
		return pmb_fail(why,
				"unless the run was cut off, do not trust this target; to tell "
				"which it was, run the job again with verify_log and fdatasync",
				"the job's writes are not all from one run, in %s: either writes "
				"were lost, or the last run was cut off",
				count_of(expected->stale).text);
	if (found->sectors[PMB_SECTOR_UNCHECKED])
		return pmb_fail(why,
				"run the job again with overwrite=1, on a new file that no other "
				"job uses; on a device, first write the whole range with verify",
				"the job's write is missing from %s: it may have been damaged, "
				"overwritten or never made",
				count_of(found->sectors[PMB_SECTOR_UNCHECKED]).text);
	return 0;
}

/* @failure says why the check did not come to an end, or is NULL. */
static void judge(struct findings *found, const struct pmb_error *failure)
{
	const uint64_t good = found->sectors[PMB_SECTOR_GOOD];
	struct pmb_cases *cases = &found->cases;
	struct pmb_case read = { "sectors", "read", PMB_PASSED, .asked = true };
	struct pmb_error gap;

	if (failure) {
		read.outcome = PMB_FAILED;
	} else if (find_gap(found, &gap)) {
		read.outcome = PMB_UNCHECKED;
		failure = &gap;
	}
	if (failure) {
		read.message = pmb_arena_copy(cases->arena, failure->message);
		read.remedy = pmb_arena_copy(cases->arena, failure->remedy);
	}
	pmb_cases_add(cases, read);
	for (int state = PMB_SECTOR_TORN; state < states_of(found); state++) {
		const uint64_t count = found->sectors[state];
		struct pmb_case added = { "sectors", pmb_sector_states[state],
					  failure ? PMB_UNCHECKED : PMB_PASSED, .asked = true };

		added.message =
			pmb_arena_printf(cases->arena, "%" PRIu64 " %s, and %" PRIu64 " good",
					 count, added.name, good);
		if (count) {
			added.outcome = PMB_FAILED;
			added.remedy = "do not trust this target until the cause is known";
		}
		pmb_cases_add(cases, added);
	}
}

static int check(const struct pmb_args *args, struct pmb_expected *expected, struct findings *found)
{
	const struct pmb_control *control = expected->control;
	struct pmb_error error;
	uint64_t bad = 0;
	bool failed;

	failed = pmb_expected_match_log(expected, &error);
	pmb_progress_clear();
	if (failed)
		return pmb_complain(&error, error.code ? PMB_EXIT_FAILED : PMB_EXIT_REFUSED);
	failed = pmb_expected_check(expected, found->sectors, &error);
	pmb_progress_clear();
	found->incomplete = failed || *control->signal;
	for (int state = PMB_SECTOR_TORN; state <= PMB_SECTOR_LOST; state++)
		bad += found->sectors[state];
	if (!found->incomplete && !bad && !found->sectors[PMB_SECTOR_GOOD])
		failed = pmb_fail(&error,
				  "run the job first, with verify set, and with no later job that "
				  "overwrites or deletes its data",
				  "nothing that verify wrote is there");
	else if (!failed && *control->signal)
		pmb_error_set(&error, 0, "", "stopped by signal %d", *control->signal);
	judge(found, failed || found->incomplete ? &error : NULL);
	if (!pmb_output_shown(args))
		print_summary(found, stdout, &error);
	bad += pmb_output_write_plain(
		args, &(struct pmb_plain){ found, print_summary, .cases = &found->cases });
	if (failed)
		return pmb_complain(&error, PMB_EXIT_FAILED);
	if (*control->signal)
		return PMB_EXIT_SIGNAL + *control->signal;
	if (bad)
		return PMB_EXIT_FAILED;
	if (find_gap(found, &error))
		return pmb_complain(&error, PMB_EXIT_CHECK_FAILED);
	return pmb_verdict_status(&found->cases);
}

static int retrace_and_check(struct pmb_session *session, const struct pmb_args *args,
			     struct pmb_expected *expected, struct findings *found)
{
	const struct pmb_format *shown = pmb_output_shown(args);
	struct pmb_sector_log log = { shown && shown != pmb_format_at(0) ? stderr : stdout };
	struct pmb_driver driver = { .plan = &session->plan };
	struct pmb_error error;
	bool failed;

	pmb_session_control(session, &driver, &log);
	failed = pmb_expected_make(expected, &session->plan, &driver.control, &error);
	pmb_progress_clear();
	if (failed)
		return pmb_session_complain(session, &error, PMB_EXIT_REFUSED);
	return check(args, expected, found);
}

int pmb_verify_command(const struct pmb_args *args)
{
	struct pmb_session session = { .plan = { .request.purpose = PMB_TO_RETRACE,
						 .admit = pmb_verify_admit } };
	struct pmb_expected expected = { 0 };
	struct findings found = { &expected, .cases = { "verify", &session.arena } };
	struct pmb_error error;
	int status;

	if (!args->operands.count && !args->job_flags.count)
		status = pmb_fail(&error, "write 'pmbench verify JOBFILE'", "no job is named");
	else
		status = pmb_output_check_plain(args,
						&(struct pmb_plain){ .table = print_summary,
								     .cases = &found.cases },
						&error) ||
			 pmb_session_open(&session, args, &error);
	status = status ? pmb_session_complain(&session, &error, PMB_EXIT_REFUSED)
			: retrace_and_check(&session, args, &expected, &found);
	pmb_expected_free(&expected);
	return pmb_session_close(&session, status);
}
