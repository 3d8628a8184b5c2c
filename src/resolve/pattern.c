/* A job's access pattern and its pace, in the workload module's terms. */
#include "resolver.h"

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

struct pmb_pattern pmb_pattern_of(const struct pmb_job *job)
{
	const bool random = job->rw >= PMB_RW_RANDREAD;
	struct pmb_pattern pattern = {
		.read_percent = 100,
		.distribution = job->distribution,
		.independent = job->norandommap || (random && job->distribution.kind),
		.dependent = job->rw == PMB_RW_CHASE,
		.reads_apart = job->reads_apart && job->rwmixread,
		.as_released = job->verify,
		.service = job->file_service,
		.open_files = job->openfiles,
		.service_ops = job->file_service_ops,
	};

	if (job->rw == PMB_RW_MIXED || job->rw == PMB_RW_RANDMIXED)
		pattern.read_percent = job->rwmixread;
	else if (job->rw == PMB_RW_WRITE || job->rw == PMB_RW_RANDWRITE)
		pattern.read_percent = 0;
	for (int d = 0; d < PMB_DIRECTIONS; d++) {
		pattern.random_percent[d] = random ? job->percentage_random[d] : 0;
		set_sizes(&pattern, job, d);
	}
	if (job->reads_apart)
		pattern.random_percent[PMB_WRITE] = 0;
	if (random)
		pattern.run_ops = job->rw_modifier;
	else
		pattern.stride_bytes = job->rw_modifier;
	return pattern;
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
