/* A job's access pattern and its pace, in the workload module's terms. */
#include "planner.h"

#include <math.h>

static void set_sizes(struct pmb_pattern *pattern, const struct pmb_job *job, int direction)
{
	const struct pmb_job_sizes *given = &job->sizes[direction];
	struct pmb_sizes *sizes = &pattern->sizes[direction];
	uint64_t least = given->count ? UINT32_MAX : given->range_bytes[0];

	if (!least)
		least = job->rw == PMB_RW_CHASE && !pmb_job_setting(job, "bs")
				? PMB_LINE_BYTES
				: job->bs_bytes[direction];
	sizes->most_bytes = pmb_round_down(given->range_bytes[1], least);
	for (size_t i = 0; i < given->count; i++) {
		if (given->percents[i] <= 0)
			continue;
		sizes->bytes[sizes->count] = given->bytes[i];
		sizes->shares[sizes->count++] = given->percents[i] / 100;
		sizes->most_bytes = PMB_MAX(sizes->most_bytes, given->bytes[i]);
		least = PMB_MIN(least, given->bytes[i]);
	}
	pattern->block_bytes[direction] = least;
	pattern->align_bytes[direction] = job->blockalign_bytes[direction];
}

int pmb_plain_shape(struct pmb_pattern *pattern, const struct pmb_job *job, struct pmb_arena *arena,
		    struct pmb_error *error)
{
	bool random = job->rw >= PMB_RW_RANDREAD;

	if (job->rw == PMB_RW_MIXED || job->rw == PMB_RW_RANDMIXED)
		pattern->read_percent = job->rwmixread;
	else
		pattern->read_percent =
			job->rw == PMB_RW_WRITE || job->rw == PMB_RW_RANDWRITE ? 0 : 100;
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		pattern->random_percent[d] = random ? job->percentage_random[d] : 0;
		set_sizes(pattern, job, d);
	}
	*(random ? &pattern->run_ops : &pattern->stride_bytes) = job->rw_modifier;
	pattern->distribution = job->distribution;
	pattern->independent = job->norandommap || (random && job->distribution.kind);
	pattern->dependent = job->rw == PMB_RW_CHASE;
	pattern->service = job->file_service;
	pattern->service_ops = job->file_service_ops;
	(void)arena;
	(void)error;
	return 0;
}

/* One even schedule for the whole mix: the fastest that keeps each direction within its limits. */
double pmb_pace_of(const struct pmb_pattern *pattern, const struct pmb_job *job)
{
	double seconds = 0;

	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		double share =
			(d == PMB_READ ? pattern->read_percent : 100 - pattern->read_percent) /
			100.0;

		if (job->rate_iops[d])
			seconds = fmax(seconds, share / (double)job->rate_iops[d]);
		if (job->rate_bytes[d])
			seconds = fmax(seconds, share * pmb_pattern_mean_bytes(pattern, d) /
							(double)job->rate_bytes[d]);
	}
	return 1e9 * seconds;
}
