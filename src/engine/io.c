/* The bookkeeping that every engine's loop needs. */
#include "engines.h"

#include <errno.h>
#include <inttypes.h>

int pmb_io_fail(struct pmb_io *io, const struct pmb_op *op, int64_t result)
{
	const char *what = op->direction == PMB_READ ? "read" : "write";

	if (result < 0) {
		pmb_error_set(&io->error, (int)-result, NULL,
			      "%s of %" PRIu32 " bytes at offset %" PRIu64 " failed", what,
			      op->length, op->offset);
		if (result == -EOPNOTSUPP && io->config.ring.hipri)
			pmb_error_remedy(
				&io->error,
				"remove hipri: the device or its filesystem cannot be polled");
	} else {
		pmb_error_set(&io->error, 0,
			      "check that the disk is not full, and that nothing shrinks the file",
			      "short %s at offset %" PRIu64 ": %" PRId64 " of %" PRIu32 " bytes",
			      what, op->offset, result, op->length);
		io->error.code = EIO;
	}
	io->failed = true;
	return pmb_fail_in(&io->error, "%s", io->files[op->file].path);
}

int pmb_io_fail_sync(struct pmb_io *io, unsigned file, int code)
{
	io->failed = true;
	return pmb_fail_errno(&io->error, code, "%s: sync failed", io->files[file].path);
}

static void add_to_commit(struct pmb_group_commit *commit, uint64_t write_ns)
{
	commit->ns += write_ns;
	if (++commit->writes == commit->every) {
		pmb_histogram_add(commit->latency, commit->ns);
		commit->writes = commit->ns = 0;
	}
}

void pmb_io_record_one(struct pmb_io *io, const struct pmb_op *op, uint64_t start, uint64_t end,
		       uint64_t due)
{
	const uint64_t ns = pmb_clock_ns_between(&io->clock, start, end);

	pmb_histogram_add(&io->latency[op->direction], ns);
	if (io->commit.every && op->direction == PMB_WRITE)
		add_to_commit(&io->commit, ns);
	if (io->watch)
		io->watch(io->watcher, op, end, ns);
	if (io->pace_ticks > 0)
		pmb_histogram_add(&io->intended[op->direction],
				  pmb_clock_ns_between(&io->clock, PMB_MIN(due, start), end));
}

/* One histogram takes them all, so its sums can stay in registers. */
static void record_alike(struct pmb_io *io, struct pmb_histogram *histogram, size_t count)
{
	const struct pmb_clock clock = io->clock;
	struct pmb_moments moments = histogram->moments;

	for (size_t i = 0; i < count; i++) {
		uint64_t ns = pmb_clock_ns_between(&clock, io->stamps[i], io->stamps[i + 1]);

		pmb_moments_add(&moments, ns);
		histogram->buckets[pmb_bucket_of(ns)]++;
	}
	histogram->moments = moments;
}

void pmb_io_record(struct pmb_io *io, const struct pmb_op *ops, size_t count)
{
	const struct pmb_clock clock = io->clock;
	struct pmb_histogram *latency = io->latency;

	if (io->pace_ticks > 0 || io->watch || io->commit.every)
		for (size_t i = 0; i < count; i++)
			pmb_io_record_one(io, &ops[i], io->stamps[i], io->stamps[i + 1],
					  pmb_io_due(io, i));
	else if (io->config.reads != io->config.writes)
		record_alike(io, &latency[io->config.writes ? PMB_WRITE : PMB_READ], count);
	else
		for (size_t i = 0; i < count; i++)
			pmb_histogram_add(
				&latency[ops[i].direction],
				pmb_clock_ns_between(&clock, io->stamps[i], io->stamps[i + 1]));
}

void pmb_io_record_sync(struct pmb_io *io, uint64_t start, uint64_t end)
{
	if (io->syncs)
		pmb_histogram_add(&io->syncs->latency,
				  pmb_clock_ns_between(&io->clock, start, end));
}

int pmb_io_sync(struct pmb_io *io, int (*sync)(const struct pmb_io *, const struct pmb_handle *))
{
	const uint64_t first = pmb_clock_peek(io->clock.tsc);
	uint64_t now = first;

	io->unsynced = 0;
	while (io->dirty_count) {
		const unsigned file = io->dirty[--io->dirty_count];
		const uint64_t start = now;

		io->handles[file].dirty = false;
		if (sync(io, &io->handles[file]))
			return pmb_io_fail_sync(io, file, errno);
		now = pmb_clock_peek(io->clock.tsc);
		pmb_io_record_sync(io, start, now);
	}
	if (io->in_timed_loop && io->syncs) {
		io->syncs->count++;
		io->syncs->ticks += PMB_MAX((int64_t)(now - first), 0);
	}
	return 0;
}

void pmb_method_add(struct pmb_method *method, const char *name, uint64_t every)
{
	char *steps = method->steps[PMB_WRITE];

	pmb_append(steps, sizeof(*method->steps), " + %s", name);
	if (every > 1)
		pmb_append(steps, sizeof(*method->steps), " every %" PRIu64, every);
}

void pmb_method_add_drain(struct pmb_method *method, const struct pmb_io_config *config)
{
	if (config->timing != PMB_TIMING_OFF)
		pmb_method_add(method,
			       config->timing == PMB_TIMING_EACH ? PMB_FULL_FENCE
								 : PMB_FULL_FENCE " if timed",
			       1);
}
