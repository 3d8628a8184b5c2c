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

static int check(struct pmb_session *session, struct pmb_expected *expected)
{
	struct pmb_sector_log log = { stdout };
	struct pmb_driver driver = { .plan = &session->plan };
	uint64_t sectors[PMB_SECTOR_STATES] = { 0 }, bad = 0;
	struct pmb_error error;
	bool failed;

	pmb_session_control(session, &driver, &log);
	failed = pmb_expected_check(expected, &driver.control, sectors, &error);
	pmb_progress_clear();
	if (*expected->excuse.message)
		printf("Not checked, since the run may have skipped the job or deleted the file: "
		       "%s.\n",
		       expected->excuse.message);
	if (sectors[PMB_SECTOR_PASSED_OVER])
		printf("%" PRIu64 " sectors hold no write with verify, but the run may not have "
		       "reached them, or may have overwritten them.\n",
		       sectors[PMB_SECTOR_PASSED_OVER]);
	if (!failed && !sectors[PMB_SECTOR_GOOD] && !expected->some)
		printf("The run may have overwritten or deleted all that it wrote with verify.\n");
	for (int state = 0; state < PMB_SECTOR_OTHER_FORMAT; state++) {
		printf("%s%" PRIu64 " %s", state ? ", " : "Sectors: ", sectors[state],
		       pmb_sector_states[state]);
		bad += state ? sectors[state] : 0;
	}
	printf("%s\n", failed || *driver.control.signal ? " (incomplete)" : "");
	if (!failed && !*driver.control.signal && !bad && !sectors[PMB_SECTOR_GOOD] &&
	    expected->some)
		failed = pmb_fail(&error, "run the job first, with verify set",
				  "nothing that verify wrote is there");
	if (failed)
		return pmb_complain(&error, PMB_EXIT_FAILED);
	if (*driver.control.signal)
		return PMB_EXIT_SIGNAL + *driver.control.signal;
	return bad ? PMB_EXIT_FAILED : PMB_EXIT_DONE;
}

int pmb_verify_command(const struct pmb_args *args)
{
	struct pmb_session session = { .plan.purpose = PMB_TO_VERIFY };
	struct pmb_expected expected = { 0 };
	struct pmb_error error;
	int status;

	if (!args->operands.count && !args->job_flags.count)
		status = pmb_fail(&error, "write 'pmbench verify JOBFILE'", "no job is named");
	else
		status = pmb_session_open(&session, args, &error) ||
			 pmb_expected_make(&expected, &session.plan, &error);
	status = status ? pmb_session_complain(&session, &error, PMB_EXIT_REFUSED)
			: check(&session, &expected);
	pmb_expected_free(&expected);
	return pmb_session_close(&session, status);
}
