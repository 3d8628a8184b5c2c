/* Finds out by experiment whether an application survives torn writes. See docs/tear.md. */
#ifndef PMBENCH_TEAR_H
#define PMBENCH_TEAR_H

#include "pmbench/job.h"
#include "pmbench/result.h"

#include <stdatomic.h>

#define PMB_MOST_PARALLEL_CHECKS 16

struct pmb_tear_request {
	const struct pmb_app *app;
	const char *directory; /* in which it makes one of its own */
	const char *keep;      /* a new directory for the images that fail, or NULL */
	uint64_t seed;
	uint64_t writes;		 /* to try of each class */
	uint64_t parallel;		 /* checks at a time */
	uint64_t runtime_ns, timeout_ns; /* of the workload, and of one check */
	uint64_t budget_ns;		 /* for all the checks */
	uint64_t enough_ns;		 /* the same, once each group of classes has had a turn */
	const atomic_int *signal;
	/* @planned is 0 until the workload has been recorded. */
	void (*progress)(const struct pmb_tear *tear, uint64_t planned);
};

/*
 * It fails only if it cannot begin. Whatever goes wrong later makes the verdict inconclusive. The
 * texts of @tear go into @arena.
 */
int pmb_tear_run(const struct pmb_tear_request *request, struct pmb_tear *tear,
		 struct pmb_arena *arena, struct pmb_error *error);

#endif
