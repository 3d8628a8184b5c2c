/* pmbench report */
#include "cli.h"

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
	struct pmb_result *results = pmb_results_load(args, &failed, &error);
	int status;

	if (!args->operands.count)
		failed = pmb_fail(&error, "write 'pmbench report RESULT.json'",
				  "no result is named");
	if (failed || check_json(args, results, &error))
		status = pmb_complain(&error, PMB_EXIT_REFUSED);
	else
		status = pmb_output_write(args, results, args->operands.count, false);
	pmb_results_unload(results, args->operands.count);
	return status;
}
