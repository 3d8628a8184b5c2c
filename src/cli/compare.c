/* pmbench compare */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

static int read_threshold(const struct pmb_args *args, double *share, struct pmb_error *error)
{
	const char *text = pmb_args_value(args, PMB_FLAG_THRESHOLD);
	char *end;
	double percent = strtod(text ? text : "10%", &end);
	bool marked = !strcmp(end + strspn(end, " "), "%");

	*share = percent / 100;
	if (end == text || (*end && !marked) || !(percent >= 0 && percent <= 1000))
		return pmb_fail(error, "write a percentage, such as --threshold=5%",
				"--threshold=%s is not a percentage", text);
	if (!marked && percent > 0 && percent < 1)
		return pmb_fail(error, "add a percent sign",
				"--threshold=%s may be a percentage or a fraction", text);
	return 0;
}

/* @unfinished names a result whose run did not end, or is NULL. */
static int deliver(const struct pmb_args *args, const struct pmb_plain *plain,
		   const char *unfinished)
{
	struct pmb_error error;
	int status;

	if (pmb_output_check_plain(args, plain, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	status = pmb_output_write_plain(args, plain);
	if (status)
		return status;
	if (!unfinished)
		return pmb_verdict_status(plain->cases);
	pmb_error_set(&error, 0, "run it again",
		      "%s is of a run that did not end, so it cannot pass", unfinished);
	return pmb_complain(&error, PMB_EXIT_FAILED);
}

static int compare_two(const struct pmb_args *args, const struct pmb_result *results,
		       double threshold, struct pmb_arena *arena)
{
	struct pmb_comparison comparison;
	const struct pmb_plain plain = { &comparison, pmb_comparison_write_table,
					 pmb_comparison_write_json, &comparison.cases };
	struct pmb_error error;

	if (pmb_comparison_make(&comparison, results, threshold, arena, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	return deliver(args, &plain, results[1].complete ? NULL : results[1].label);
}

static int compare_many(const struct pmb_args *args, const struct pmb_result *results,
			double threshold, struct pmb_arena *arena)
{
	struct pmb_fleet fleet;
	const struct pmb_plain plain = { &fleet,       pmb_fleet_write_table, pmb_fleet_write_json,
					 &fleet.cases, pmb_fleet_write_html,  pmb_fleet_write_csv };
	struct pmb_error error;

	if (pmb_fleet_make(&fleet, results, args->operands.count, threshold, arena, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	return deliver(args, &plain, NULL);
}

int pmb_compare_command(const struct pmb_args *args)
{
	struct pmb_error error;
	struct pmb_arena arena = { 0 };
	double threshold;
	bool failed;
	struct pmb_result *results = pmb_results_load(args, &failed, &error);
	int status;

	if (!failed && args->operands.count < 2)
		failed = pmb_fail(&error, "write 'pmbench compare OLD.json NEW.json'",
				  "compare takes two results, or more");
	if (failed || read_threshold(args, &threshold, &error))
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else if (args->operands.count == 2)
		status = compare_two(args, results, threshold, &arena);
	else
		status = compare_many(args, results, threshold, &arena);
	pmb_arena_free(&arena);
	pmb_results_unload(results, args->operands.count);
	return status;
}
