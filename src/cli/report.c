/* The commands that read saved results. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

static struct pmb_result *load(const struct pmb_args *args, bool *failed, struct pmb_error *error)
{
	struct pmb_result *results = calloc(args->operands.count + 1, sizeof(*results));

	*failed = results ? pmb_output_check(args, error) : pmb_fail_memory(error);
	for (size_t i = 0; !*failed && i < args->operands.count; i++)
		*failed = pmb_result_load(&results[i], args->operands.items[i], error);
	return results;
}

static void unload(struct pmb_result *results, size_t count)
{
	for (size_t i = 0; results && i < count; i++)
		pmb_result_free(&results[i]);
	free(results);
}

static int check_json(const struct pmb_args *args, const struct pmb_result *results,
		      struct pmb_error *error)
{
	for (size_t i = 0; i < pmb_output_count(args); i++)
		if (pmb_output_at(args, i).format->is_json &&
		    (args->operands.count > 1 || results->from_fio))
			return pmb_fail(error, "choose csv, markdown or html",
					"JSON output takes one result, and that pmbench's own");
	return 0;
}

int pmb_report_command(const struct pmb_args *args)
{
	struct pmb_error error;
	bool failed;
	struct pmb_result *results = load(args, &failed, &error);
	int status;

	if (!args->operands.count)
		failed = pmb_fail(&error, "write 'pmbench report RESULT.json'",
				  "no result is named");
	if (failed || check_json(args, results, &error))
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else
		status = pmb_output_write(args, results, args->operands.count, false);
	unload(results, args->operands.count);
	return status;
}

static int read_threshold(const struct pmb_args *args, double *share, struct pmb_error *error)
{
	const char *text = pmb_args_value(args, PMB_FLAG_THRESHOLD);
	char *end;
	double percent = strtod(text ? text : "5%", &end);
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

static int check_compare(const struct pmb_args *args, struct pmb_error *error)
{
	if (args->operands.count != 2)
		return pmb_fail(error, "write 'pmbench compare OLD.json NEW.json'",
				"compare takes two results");
	return pmb_output_check_plain(args, error);
}

static int write_table(const void *comparison, FILE *out, struct pmb_error *error)
{
	return pmb_comparison_write_table(comparison, out, error);
}

static int write_json(const void *comparison, FILE *out, struct pmb_error *error)
{
	return pmb_comparison_write_json(comparison, out, error);
}

int pmb_compare_command(const struct pmb_args *args)
{
	struct pmb_comparison *comparison = NULL;
	struct pmb_error error;
	double threshold;
	bool failed;
	struct pmb_result *results = load(args, &failed, &error);
	int status;

	if (!failed && !check_compare(args, &error) && !read_threshold(args, &threshold, &error))
		comparison = pmb_comparison_new(results, threshold, &error);
	status = comparison ? pmb_output_write_plain(args, comparison, write_table, write_json)
			    : pmb_complain(&error, PMB_EXIT_REFUSED);
	if (!status && pmb_comparison_regressed(comparison))
		status = PMB_EXIT_REGRESSION;
	if (!status && !results[1].complete) {
		pmb_error_set(&error, 0, "run it again",
			      "%s is of a run that did not end, so it cannot pass",
			      results[1].label);
		status = pmb_complain(&error, PMB_EXIT_FAILED);
	}
	pmb_comparison_delete(comparison);
	unload(results, args->operands.count);
	return status;
}
