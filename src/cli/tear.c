/* pmbench tear, and the same test as a part of a run */
#include "session.h"

#include "pmbench/app.h"
#include "pmbench/tear.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE                                                                                      \
	"write 'pmbench tear --check=./check.sh -- ./workload.sh', or choose a recipe with --app"
#define MOST_WRITES 100000
/* So that a recipe ends within a minute. */
#define RECIPE_ENOUGH_NS (25 * PMB_SECOND_NS)

static int read_count(const struct pmb_args *args, enum pmb_flag_id id, uint64_t least,
		      uint64_t most, uint64_t *count, struct pmb_error *error)
{
	const char *text = pmb_args_value(args, id);
	char *end;

	if (!text)
		return 0;
	*count = strtoull(text, &end, 10);
	if (isdigit((unsigned char)*text) && !*end && *count >= least && *count <= most)
		return 0;
	pmb_error_set(error, 0, NULL, "--%s cannot be '%s'", pmb_flags[id].name, text);
	pmb_error_remedy(error, "write a whole number from %ju to %ju", (uintmax_t)least,
			 (uintmax_t)most);
	return -1;
}

static int read_time(const struct pmb_args *args, enum pmb_flag_id id, uint64_t *ns,
		     struct pmb_error *error)
{
	const char *text = pmb_args_value(args, id);

	if (text && pmb_time_parse(text, ns, error))
		return pmb_fail_in(error, "--%s=%s", pmb_flags[id].name, text);
	return *ns ? 0
		   : pmb_fail(error, "give a time such as 90s or 5m",
			      "--%s=%s allows no time at all", pmb_flags[id].name, text);
}

static void show_progress(const struct pmb_tear *tear, uint64_t planned)
{
	char line[256] = "";

	pmb_append(line, sizeof(line), "tearing %.24s: ", tear->name);
	if (planned)
		pmb_append(line, sizeof(line), "%ju of %ju writes, %ju images, %zu failed",
			   (uintmax_t)tear->writes_tried, (uintmax_t)planned,
			   (uintmax_t)tear->images, tear->failure_count);
	else
		pmb_append(line, sizeof(line), "recording the workload");
	pmb_progress_line(line);
}

static int make_request(struct pmb_tear_request *request, const struct pmb_app *app,
			const struct pmb_args *args, struct pmb_error *error)
{
	const char *directory = pmb_args_value(args, PMB_FLAG_TEAR_DIRECTORY);
	const bool hurries = app->needs && !pmb_args_value(args, PMB_FLAG_TEAR_BUDGET) &&
			     !pmb_args_value(args, PMB_FLAG_WRITES);
	cpu_set_t cpus = { 0 };
	struct stat status;

	*request = (struct pmb_tear_request){
		.app = app,
		.directory = directory ? directory : pmb_temporary_directory(),
		.keep = pmb_args_value(args, PMB_FLAG_KEEP),
		.seed = 1,
		.writes = 5,
		.parallel = 1,
		.runtime_ns = PMB_USUAL_TIMEOUT_NS,
		.timeout_ns = 60 * PMB_SECOND_NS,
		.budget_ns = 600 * PMB_SECOND_NS,
		.enough_ns = hurries ? RECIPE_ENOUGH_NS : UINT64_MAX,
		.progress = show_progress,
	};
	/* A recipe's checks share nothing, and spend much of their time waiting. */
	if (app->needs && !sched_getaffinity(0, sizeof(cpus), &cpus))
		request->parallel = PMB_MIN(2 * CPU_COUNT(&cpus), 8);
	if (read_count(args, PMB_FLAG_SEED, 0, UINT32_MAX, &request->seed, error) ||
	    read_count(args, PMB_FLAG_WRITES, 1, MOST_WRITES, &request->writes, error) ||
	    read_count(args, PMB_FLAG_PARALLEL, 1, PMB_MOST_PARALLEL_CHECKS, &request->parallel,
		       error) ||
	    read_time(args, PMB_FLAG_TEAR_RUNTIME, &request->runtime_ns, error) ||
	    read_time(args, PMB_FLAG_TIMEOUT, &request->timeout_ns, error) ||
	    read_time(args, PMB_FLAG_TEAR_BUDGET, &request->budget_ns, error))
		return -1;
	if (stat(request->directory, &status))
		return pmb_fail_errno(error, errno, "cannot use the directory %s",
				      request->directory);
	return pmb_app_check_directory(app, request->directory, error);
}

int pmb_tear_test(struct pmb_tear *tear, const struct pmb_app *app, const struct pmb_args *args,
		  struct pmb_arena *arena, struct pmb_error *error)
{
	struct pmb_tear_request request;
	int status;

	if (make_request(&request, app, args, error))
		return -1;
	request.signal = pmb_catch_signals();
	status = pmb_tear_run(&request, tear, arena, error);
	pmb_progress_clear();
	return status;
}

static int read_app(struct pmb_app *app, const struct pmb_args *args, struct pmb_arena *arena,
		    struct pmb_error *error)
{
	if (args->operands.count)
		return pmb_fail(error, USAGE, "the workload must follow --, and '%s' does not",
				*args->operands.items);
	if (!args->command.count && !pmb_args_value(args, PMB_FLAG_APP))
		return pmb_fail(error, USAGE, "there is no workload to test");
	if (args->command.count && !pmb_args_value(args, PMB_FLAG_APP) &&
	    !pmb_args_value(args, PMB_FLAG_CHECK))
		return pmb_fail(error, USAGE,
				"there is no --check to say whether the application has recovered");
	return pmb_app_read(app, args, arena, error);
}

static int deliver(const struct pmb_args *args, const struct pmb_plain *plain)
{
	const struct pmb_tear *tear = plain->subject;
	int status = pmb_output_write_plain(args, plain);

	if (!status && !pmb_output_shown(args))
		pmb_tear_write_table(tear, stdout, &(struct pmb_error){ 0 });
	if (status || tear->verdict == PMB_TEAR_NO_FAILURE)
		return status;
	return tear->verdict == PMB_TEAR_INCONCLUSIVE ? PMB_EXIT_FAILED : PMB_EXIT_CHECK_FAILED;
}

int pmb_tear_command(const struct pmb_args *args)
{
	struct pmb_arena arena = { 0 };
	struct pmb_app app = { 0 };
	struct pmb_tear tear;
	struct pmb_cases cases = { "tear", &arena };
	const struct pmb_plain plain = { &tear, pmb_tear_write_table, pmb_tear_write_json, &cases };
	struct pmb_error error;
	int status;

	if (pmb_progress_configure(args, &error) || pmb_output_check_plain(args, &plain, &error) ||
	    read_app(&app, args, &arena, &error) ||
	    pmb_tear_test(&tear, &app, args, &arena, &error)) {
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	} else {
		pmb_tear_add_case(&tear, true, &cases);
		status = deliver(args, &plain);
	}
	pmb_arena_free(&arena);
	return pmb_signal_status(status);
}
