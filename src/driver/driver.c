#include "pmbench/driver.h"

#include "machine.h"

#include <string.h>
#include <time.h>

static int run_point(struct pmb_driver *driver, size_t index, struct pmb_result *result,
		     struct pmb_error *error)
{
	struct pmb_point point;
	int status = pmb_plan_point(driver->plan, index, &point, error);

	for (size_t i = 0; !status && i < point.skip_count; i++) {
		const struct pmb_skip *skip = &point.skips[i];

		status = pmb_result_skip(
			result, &(struct pmb_skipped){ skip->name, skip->reason, skip->remedy },
			error);
	}
	if (!status)
		status = pmb_run_point(&point, &driver->control, result, error);
	pmb_point_free(&point);
	return status;
}

static int run_points(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error)
{
	const struct pmb_plan *plan = driver->plan;

	driver->step_count = plan->point_count;
	for (size_t i = 0; i < plan->point_count; i++) {
		driver->later_ns += plan->points[i].duration_ns;
		driver->later_open_ended += plan->points[i].open_ended;
	}
	for (size_t i = 0; i < plan->point_count && !*driver->control.signal; i++) {
		driver->later_ns -= plan->points[i].duration_ns;
		driver->later_open_ended -= plan->points[i].open_ended;
		if (run_point(driver, i, result, error))
			return -1;
		driver->steps_done++;
	}
	return 0;
}

int pmb_driver_run(struct pmb_driver *driver, struct pmb_result *result, struct pmb_error *error)
{
	struct timespec now;
	int status, signal;

	clock_gettime(CLOCK_REALTIME, &now);
	result->version = PMBENCH_VERSION;
	result->timestamp_ms = (uint64_t)now.tv_sec * 1000 + now.tv_nsec / PMB_MILLISECOND_NS;
	pmb_machine_describe(&result->machine, driver->plan->host, &driver->control.clock,
			     &result->arena);
	status = result->arena.failed ? pmb_fail_memory(error) : run_points(driver, result, error);

	signal = *driver->control.signal;
	result->complete = !status && !signal;
	if (status)
		result->failure = pmb_arena_copy(&result->arena, error->message);
	else if (signal)
		result->failure = pmb_arena_printf(&result->arena, "stopped by signal %d", signal);
	return status;
}
