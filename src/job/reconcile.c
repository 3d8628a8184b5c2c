/* Options that stand for others, or that change what others mean. */
#include "option.h"

#include <stdlib.h>
#include <string.h>

/* Settings are kept in the order in which they apply, so the later one has the last word. */
static bool outranks_timing(const struct pmb_job *job, const char *key)
{
	const struct pmb_setting *timing = pmb_job_setting(job, "timing");

	return !timing || pmb_job_setting(job, key) > timing;
}

/* Cuts ",NUMBER" off the end of @name. */
static uint64_t cut_number(char *name)
{
	char *comma = strrchr(name, ','), *end = NULL;
	uint64_t number = comma ? strtoull(comma + 1, &end, 10) : 0;

	if (!number || *end)
		return 0;
	*comma = '\0';
	return number;
}

/* fio's pmemblk engine takes a new pool's shape from its name: PATH,BS,MiB. */
static int read_pool_names(struct pmb_job *job, struct pmb_parse *parse)
{
	for (size_t i = 0; i < job->filename.count; i++) {
		char *name = (char *)pmb_arena_copy(parse->arena, job->filename.items[i]);
		uint64_t mib = cut_number(name), block_bytes = mib ? cut_number(name) : 0;

		if (!block_bytes)
			continue;
		if (block_bytes > PMB_MAX_BLOCK_BYTES || mib > PMB_MAX_SIZE_BYTES / PMB_MIB ||
		    (job->pool_bytes &&
		     (job->pool_bytes != mib * PMB_MIB || job->pool_block_bytes != block_bytes)))
			return pmb_fail(
				parse->error,
				"write PATH,BS,MiB, as in pool,4096,1024, alike for each pool",
				"%s: the pool %s is too large, or unlike the job's others",
				job->origin, job->filename.items[i]);
		job->filename.items[i] = name;
		job->pool_block_bytes = block_bytes;
		job->pool_bytes = mib * PMB_MIB;
	}
	return 0;
}

/* A job that only reads has its files written in full, and one with no loops then ends. */
static void only_create(struct pmb_job *job)
{
	if (job->rw == PMB_RW_WRITE || job->rw == PMB_RW_RANDWRITE)
		job->bs_bytes[PMB_READ] = job->bs_bytes[PMB_WRITE];
	job->rw = PMB_RW_READ;
	job->loops = job->rw_modifier = job->runtime_ns = job->ramp_time_ns = job->startdelay_ns =
		0;
	job->verify = job->file_append = false;
}

int pmb_job_reconcile(struct pmb_parse *parse)
{
	struct pmb_job *job = parse->job;

	if (job->gtod_reduce && outranks_timing(job, "gtod_reduce"))
		job->timing = PMB_TIMING_OFF;
	if (job->disable_lat && job->disable_clat &&
	    (outranks_timing(job, "disable_lat") || outranks_timing(job, "disable_clat")))
		job->timing = PMB_TIMING_OFF;
	if (job->verify_pattern && !pmb_job_setting(job, "verify"))
		job->verify = true;
	if (job->create_only && !job->layout)
		only_create(job);
	job->reads_apart =
		job->file_append && (job->rw == PMB_RW_MIXED || job->rw == PMB_RW_RANDMIXED);
	if (job->create_on_open)
		job->fallocate = PMB_FALLOCATE_NONE;
	job->end_fsync |= job->fsync_on_close;
	job->time_based &= job->runtime_ns != 0;
	job->steady.test.given &= job->runtime_ns && job->steady.duration_ns;
	job->ring.pins_poller = pmb_job_setting(job, "sqthread_poll_cpu");
	job->refill_buffers |= job->compress_percent || job->dedupe_percent;
	if (job->buffer_pattern.count) {
		job->zero_buffers = job->scramble_buffers = false;
		job->refill_buffers = job->compress_percent;
	}
	job->refill_buffers &= !job->zero_buffers && !job->verify;
	return strcmp(job->ioengine, "pmemblk") ? 0 : read_pool_names(job, parse);
}
