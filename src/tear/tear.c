/* Sets the test's directories up, runs its commands, and gives the verdict. */
#include "tearing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALONE_WAIT_MS 100
#define TOGETHER_WAIT_MS 2

static bool must_stop(const struct pmb_tearing *t)
{
	return *t->request->signal || pmb_clock_monotonic_ns() > t->deadline_ns;
}

int pmb_tearing_check_signal(const struct pmb_tearing *t, struct pmb_error *error)
{
	return *t->request->signal ? pmb_fail(error, "run it again", "it was interrupted") : 0;
}

static int fail_stopped(const struct pmb_tearing *t)
{
	if (pmb_tearing_check_signal(t, t->error))
		return -1;
	pmb_error_set(
		t->error, 0, "raise --budget",
		"the budget of %s ran out before each file and each kind of write had been tried",
		pmb_format_ns((double)t->request->budget_ns).text);
	t->error->code = ETIME;
	return -1;
}

int pmb_tearing_invoke(struct pmb_tearing *t, size_t count, const char *const *words,
		       uint64_t timeout_ns, ino_t *output_inode)
{
	bool running[PMB_MOST_PARALLEL_CHECKS] = { false }, stopped = must_stop(t), failed = false;
	struct stat status = { 0 };
	size_t left = 0;

	for (size_t i = 0; i < count && !failed && !stopped; i++) {
		t->benches[i].run.words = words;
		t->benches[i].run.timeout_ns = timeout_ns;
		failed = pmb_invocation_start(&t->benches[i].run, t->error);
		running[i] = !failed;
		left += running[i];
	}
	if (output_inode && left && !fstat(t->benches->run.output, &status))
		*output_inode = status.st_ino;
	for (size_t i = 0; left; i = (i + 1) % count) {
		struct pmb_invocation *run = &t->benches[i].run;

		stopped |= must_stop(t);
		if (!running[i] ||
		    pmb_invocation_follow(run, stopped || failed, -1,
					  left > 1 ? TOGETHER_WAIT_MS : ALONE_WAIT_MS))
			continue;
		failed |= pmb_invocation_finish(run, t->error);
		running[i] = false;
		left--;
	}
	if (failed)
		return -1;
	return stopped ? fail_stopped(t) : 0;
}

int pmb_tearing_fail(struct pmb_tearing *t, const char *subject, const char *remedy)
{
	const char *tail = pmb_printed_tail(&t->benches->run.printed);

	return pmb_fail(t->error, remedy, "%s %s; %s%s", subject,
			pmb_invocation_fault(&t->benches->run).text,
			*tail ? "its output ends with: " : "it printed nothing", tail);
}

/* The first bench is the workload's too, so paths that the application has stored lead there. */
static int make_benches(struct pmb_tearing *t, const char *lock)
{
	const struct pmb_user *user = &t->request->app->user;

	for (size_t i = 0; i < t->request->parallel; i++) {
		struct pmb_bench *bench = &t->benches[i];
		const char *name = pmb_arena_printf(&t->arena, "%zu", i + 1);

		if (pmb_workplace_make(&bench->place, lock, name, user->uid, user->gid, t->error))
			return -1;
		bench->spot = (struct pmb_tree_spot){ bench->place.parent, name };
		bench->run = (struct pmb_invocation){
			user,
			.directory =
				pmb_arena_printf(&t->arena, "%s/" PMB_FILES, bench->place.path),
			.variable = pmb_arena_printf(&t->arena, "PMBENCH_PRINTED=%s/" PMB_PRINTED,
						     bench->place.path),
		};
	}
	return t->arena.failed ? pmb_fail_memory(t->error) : 0;
}

static void conclude(struct pmb_tearing *t, bool whole)
{
	struct pmb_tear *tear = t->tear;
	uint64_t largest = 0;

	for (size_t i = 0; i < tear->failure_count; i++)
		largest = PMB_MAX(largest, tear->failures[i].whole_bytes);
	if (largest == PMB_LARGE_SECTOR_BYTES)
		tear->verdict = PMB_TEAR_FAILS_ANYWAY;
	else if (largest)
		tear->verdict = PMB_TEAR_NEEDS_SECTORS;
	else
		tear->verdict = whole ? PMB_TEAR_NO_FAILURE : PMB_TEAR_INCONCLUSIVE;
	if (!whole) {
		tear->reason = pmb_arena_copy(t->kept, t->error->message);
		tear->remedy = pmb_arena_copy(t->kept, t->error->remedy);
	} else if (tear->verdict == PMB_TEAR_NEEDS_SECTORS) {
		tear->sector_bytes = largest < PMB_SMALL_SECTOR_BYTES ? PMB_SMALL_SECTOR_BYTES
								      : PMB_LARGE_SECTOR_BYTES;
	}
}

static int test_in(struct pmb_tearing *t, const struct pmb_scratch *scratch)
{
	const struct pmb_user *user = &t->request->app->user;
	const char *lock = pmb_arena_printf(&t->arena, "%s/lock", scratch->path);
	struct pmb_workplace private;
	struct pmb_error unused;
	int status;

	status = pmb_workplace_make(&private, lock, "recording", geteuid(), getegid(), t->error);
	if (!status)
		status = make_benches(t, lock);
	if (!status && t->request->keep) {
		t->keep = pmb_tree_make(t->request->keep, user->uid, user->gid, t->error);
		status = t->keep < 0 ? -1 : 0;
	}
	if (!status) {
		t->request->progress(t->tear, 0);
		conclude(t, !pmb_tearing_capture(t, private.directory) && !pmb_tearing_try(t));
	}
	if (t->keep >= 0) {
		close(t->keep);
		rmdir(t->request->keep);
	}
	pmb_history_close(&t->history);
	/* What cannot be deleted here is reported for the scratch directory. */
	pmb_workplace_delete(&private, &unused);
	for (size_t i = 0; i < t->request->parallel && t->benches[i].spot.name; i++) {
		pmb_workplace_delete(&t->benches[i].place, &unused);
		free(t->benches[i].run.printed.text);
	}
	return status;
}

int pmb_tear_run(const struct pmb_tear_request *request, struct pmb_tear *tear,
		 struct pmb_arena *arena, struct pmb_error *error)
{
	struct pmb_tearing t = { request,	tear, arena, .keep = -1, .deadline_ns = UINT64_MAX,
				 .error = error };
	struct pmb_scratch scratch;
	struct pmb_error later;
	int status;

	*tear = (struct pmb_tear){ .name = pmb_arena_copy(arena, request->app->name),
				   .seed = request->seed };
	t.plan = (struct pmb_sample_plan){ &t.arena, request->seed, request->writes };
	snprintf(scratch.path, sizeof(scratch.path), "%s/" PMB_SCRATCH_STEM "%08" PRIx32,
		 request->directory,
		 (uint32_t)pmb_random_derive(pmb_clock_monotonic_ns(), getpid()));
	status = pmb_scratch_make(&scratch, error) ? -1 : test_in(&t, &scratch);
	if (pmb_scratch_delete(&scratch, &later) && !status) {
		t.error = &later;
		conclude(&t, false);
	}
	pmb_arena_free(&t.arena);
	return !status && arena->failed ? pmb_fail_memory(error) : status;
}
