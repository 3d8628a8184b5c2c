/*
 * Runs the check on images, and says what each failure is due to. An image has every edit that
 * ended before the write in hand, and a cut of that write.
 */
#include "tearing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define NOT_FOUND 127

/* It is the state that the history has now, unless it has a cut. */
struct image {
	const struct pmb_write *write;
	const struct pmb_cut *cut;
};

struct trials {
	struct pmb_tearing *t;
	unsigned char *torn;
	uint64_t first_pass;	/* the fewest edits with which an untorn image has passed */
	struct pmb_error doubt; /* the first thing that keeps the test from being whole */
};

static int build(struct trials *trials, struct image image, struct pmb_tree_spot spot)
{
	struct pmb_tearing *t = trials->t;
	struct pmb_edit edit = t->history.edit;
	char path[2 * PATH_MAX];
	int code;

	if (pmb_state_copy(PMB_NOW(&t->history), spot, t->error))
		return -1;
	if (!image.cut)
		return 0;
	pmb_cut_apply(image.write, image.cut, trials->torn);
	snprintf(path, sizeof(path), "%s/%s", spot.name, edit.path);
	edit.path = path;
	edit.data = trials->torn;
	edit.bytes = image.cut->bytes;
	code = pmb_tree_edit(spot.directory, &edit);
	return code ? pmb_fail_errno(t->error, code, "cannot write %s", path) : 0;
}

static int check_together(struct trials *trials, const struct image *images, size_t count)
{
	struct pmb_tearing *t = trials->t;

	for (size_t i = 0; i < count; i++)
		if (build(trials, images[i], t->benches[i].spot))
			return -1;
	return pmb_tearing_invoke(t, count, t->request->app->tear.check, t->request->timeout_ns,
				  NULL);
}

static bool has_failed(const struct pmb_bench *bench)
{
	return *pmb_invocation_fault(&bench->run).text;
}

static void doubt(struct trials *trials)
{
	if (!*trials->doubt.message)
		trials->doubt = *trials->t->error;
}

/*
 * Sets @failed to the first image that fails, or to the @count. It has then failed a second time,
 * alone on the first bench, so that neither chance nor another check is the cause.
 */
static int check(struct trials *trials, const struct image *images, size_t count, size_t *failed)
{
	struct pmb_tearing *t = trials->t;
	const size_t most = t->request->parallel;

	for (size_t first = 0; first < count; first += most) {
		const size_t batch = PMB_MIN(count - first, most);
		bool fails[PMB_MOST_PARALLEL_CHECKS];

		if (check_together(trials, images + first, batch))
			return -1;
		t->tear->images += batch;
		t->request->progress(t->tear, t->plan.pick_count);
		for (size_t i = 0; i < batch; i++)
			fails[i] = has_failed(&t->benches[i]);
		for (*failed = first; *failed < first + batch; ++*failed) {
			if (!fails[*failed - first])
				continue;
			if (check_together(trials, &images[*failed], 1))
				return -1;
			if (has_failed(t->benches))
				return 0;
			pmb_error_set(
				t->error, 0,
				"make it depend on its directory alone, and raise --timeout or "
				"lower --parallel",
				"the check failed on an image, and then passed on the same");
			doubt(trials);
		}
	}
	*failed = count;
	return 0;
}

static int check_untorn(struct trials *trials, bool *passed)
{
	size_t failed;

	if (check(trials, &(struct image){ 0 }, 1, &failed))
		return -1;
	*passed = failed;
	if (*passed)
		trials->first_pass = PMB_MIN(trials->first_pass, trials->t->history.done);
	return 0;
}

/* Returns its path, or NULL. */
static const char *keep(struct trials *trials, struct image image, const char *name)
{
	struct pmb_tearing *t = trials->t;

	if (t->keep < 0)
		return NULL;
	if (!build(trials, image, (struct pmb_tree_spot){ t->keep, name }))
		return pmb_arena_printf(t->kept, "%s/%s", t->request->keep, name);
	doubt(trials);
	return NULL;
}

static const char *file_in_hand(const struct pmb_tearing *t)
{
	return t->history.edit.path + strlen(PMB_FILES "/");
}

static struct pmb_tear_failure *failure_of_file(const struct pmb_tearing *t)
{
	for (size_t i = 0; i < t->tear->failure_count; i++)
		if (!strcmp(t->tear->failures[i].file, file_in_hand(t)))
			return &t->tear->failures[i];
	return NULL;
}

/* Of the check that has just failed on the first bench. */
static struct pmb_tear_failure describe(struct trials *trials, struct image image, const char *tear)
{
	struct pmb_tearing *t = trials->t;
	const struct pmb_edit *edit = &t->history.edit;
	const struct pmb_tear_failure *known = failure_of_file(t);
	const size_t index = known ? (size_t)(known - t->tear->failures) : t->tear->failure_count;
	const size_t file = pmb_text_set_find(&t->plan.paths, edit->path);
	struct stat status = { 0 };

	fstatat(t->history.directory,
		pmb_arena_printf(&t->arena, "%s/%s", PMB_NOW(&t->history).name, edit->path),
		&status, AT_SYMLINK_NOFOLLOW);
	return (struct pmb_tear_failure){
		.file = pmb_arena_copy(t->kept, file_in_hand(t)),
		.file_bytes = PMB_MAX((uint64_t)status.st_size, t->plan.files[file].bytes),
		.write = t->history.writes,
		.offset = edit->offset,
		.bytes = edit->bytes,
		.whole_bytes = image.cut ? image.cut->whole_bytes : PMB_LARGE_SECTOR_BYTES,
		.tear = pmb_arena_copy(t->kept, tear),
		.ending = pmb_arena_copy(t->kept, pmb_invocation_fault(&t->benches->run).text),
		.output = pmb_arena_copy(t->kept, pmb_printed_tail(&t->benches->run.printed)),
		.kept = keep(trials, image, pmb_format_text("%zu", index + 1).text),
	};
}

/* Each file has one failure: that with the largest whole units. */
static void add_failure(struct pmb_tearing *t, struct pmb_tear_failure failure)
{
	struct pmb_tear_failure *known = failure_of_file(t);

	if (known)
		*known = failure;
	else
		PMB_PUSH(t->kept, t->tear->failures, t->tear->failure_count, failure);
}

/*
 * No sector was torn, so no mode would help. But until the check has passed once, the cause may be
 * that there is nothing to recover yet.
 */
static void take_untorn_failure(struct trials *trials, const char *tear)
{
	struct pmb_tearing *t = trials->t;

	if (trials->first_pass < t->history.done) {
		add_failure(t, describe(trials, (struct image){ 0 }, tear));
	} else if (!*trials->doubt.message) {
		keep(trials, (struct image){ 0 }, "untorn");
		pmb_tearing_fail(
			t,
			pmb_arena_printf(&t->arena,
					 "on an untorn image at write %ju, to %s, the check",
					 (uintmax_t)t->history.writes, file_in_hand(t)),
			"move what the workload sets up into --prepare, and make the check "
			"demand only what $PMBENCH_PRINTED acknowledges");
		doubt(trials);
	}
}

/* It applies the write. */
static int try_write(struct trials *trials, const struct pmb_write *write)
{
	struct pmb_tearing *t = trials->t;
	const struct pmb_tear_failure *known = failure_of_file(t);
	const uint64_t known_bytes = known ? known->whole_bytes : 0;
	struct pmb_cut cuts[PMB_MOST_CUTS];
	struct image images[1 + PMB_MOST_CUTS] = { { 0 } };
	const size_t cut_count = pmb_cuts_choose(
		write, pmb_random_derive(~t->request->seed, t->history.done), cuts, trials->torn);
	struct pmb_tear_failure failure;
	size_t count = 1, failed;
	bool passed;

	if (known_bytes == PMB_LARGE_SECTOR_BYTES)
		return pmb_history_apply(&t->history, t->error);
	/* Another failure within a sector would tell nothing new of this file. */
	for (size_t i = 0; i < cut_count; i++)
		if (!known ||
		    cuts[i].whole_bytes >= PMB_MAX(known_bytes + 1, PMB_SMALL_SECTOR_BYTES))
			images[count++] = (struct image){ write, &cuts[i] };
	if (check(trials, images, count, &failed))
		return -1;
	if (failed)
		trials->first_pass = PMB_MIN(trials->first_pass, t->history.done);
	else
		take_untorn_failure(trials, "none; the cut came just before this write");
	if (!failed || failed == count)
		return pmb_history_apply(&t->history, t->error);
	failure = describe(trials, images[failed], pmb_cut_text(write, images[failed].cut).text);
	if (pmb_history_apply(&t->history, t->error) || check_untorn(trials, &passed))
		return -1;
	if (passed)
		add_failure(t, failure);
	else
		take_untorn_failure(trials, "none; the cut came just after this write");
	return 0;
}

static int try_pick(struct trials *trials, const struct pmb_pick *pick)
{
	struct pmb_tearing *t = trials->t;
	struct pmb_history *history = &t->history;
	struct pmb_write_class *class = &t->plan.classes[pick->class];
	struct pmb_write write;

	if (pick->edit < history->done && pmb_history_rewind(history, t->error))
		return -1;
	for (;;) {
		if (pmb_history_read(history, t->error))
			return -1;
		if (history->done == pick->edit)
			break;
		if (pmb_history_apply(history, t->error))
			return -1;
	}
	if (!pmb_history_write(history, &write))
		return pmb_fail_errno(t->error, errno, "cannot read %s", history->path);
	if (try_write(trials, &write))
		return -1;
	t->tear->writes_tried++;
	t->tear->classes_tried += !class->tried;
	class->tried = t->plan.files[class->file].tried = true;
	return 0;
}

static const char *remedy_for(const struct pmb_invocation *run)
{
	if (run->timed_out)
		return "raise --timeout";
	if (WIFEXITED(run->ending.status) && WEXITSTATUS(run->ending.status) == NOT_FOUND)
		return "give each program in the check by its absolute path";
	return "make the check pass on whatever the application can recover from, such as old lock "
	       "files; --keep=DIR saves this image";
}

/* A check that asks what was acknowledged would pass every image if that is always nothing. */
static int check_start(struct trials *trials)
{
	struct pmb_tearing *t = trials->t;
	char event[sizeof(struct inotify_event) + NAME_MAX + 1];
	int watch, status;

	if (build(trials, (struct image){ 0 }, t->benches->spot))
		return -1;
	watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	inotify_add_watch(watch,
			  pmb_arena_printf(&t->arena, "%s/" PMB_PRINTED, t->benches->place.path),
			  IN_OPEN | IN_DONT_FOLLOW);
	status =
		pmb_tearing_invoke(t, 1, t->request->app->tear.check, t->request->timeout_ns, NULL);
	if (!status && t->prints_late && read(watch, event, sizeof(event)) > 0) {
		pmb_error_set(t->error, 0, "have the workload flush its output after each line",
			      "the check reads $PMBENCH_PRINTED, but the workload printed nothing "
			      "before its last write, so no lost commit could be noticed");
		doubt(trials);
	}
	if (watch >= 0)
		close(watch);
	return status;
}

/* The state at the workload's end must pass. That before its start need not. */
static int try_ends(struct trials *trials)
{
	struct pmb_tearing *t = trials->t;
	bool passed;

	if (check_untorn(trials, &passed))
		return -1;
	if (!passed) {
		keep(trials, (struct image){ 0 }, "untorn");
		return pmb_tearing_fail(t, "on the untorn image of the workload's end, the check",
					remedy_for(&t->benches->run));
	}
	if (pmb_history_rewind(&t->history, t->error) || check_start(trials))
		return -1;
	if (!has_failed(t->benches))
		trials->first_pass = 0;
	return 0;
}

static bool has_tried_each_file(const struct pmb_sample_plan *plan)
{
	for (size_t i = 0; i < plan->paths.count; i++)
		if (!plan->files[i].tried)
			return false;
	return true;
}

int pmb_tearing_try(struct pmb_tearing *t)
{
	const uint64_t start_ns = pmb_clock_monotonic_ns();
	struct trials trials = { t, pmb_arena_array(&t->arena, 1, PMB_MOST_EDIT_BYTES), NEVER };

	if (!trials.torn)
		return pmb_fail_memory(t->error);
	t->deadline_ns = pmb_add_capped(start_ns, t->request->budget_ns);
	if (try_ends(&trials))
		return -1;
	for (const struct pmb_pick *pick = t->plan.picks; pick < t->plan.picks + t->plan.pick_count;
	     pick++) {
		if (t->tear->failure_count == PMB_MOST_TEAR_FILES)
			return pmb_fail(t->error, "give it a workload with fewer files",
					"it stopped after failures in %d files",
					PMB_MOST_TEAR_FILES);
		if (pick->pass && pmb_clock_monotonic_ns() - start_ns > t->request->enough_ns)
			break;
		if (!try_pick(&trials, pick))
			continue;
		if (!pick->pass || t->error->code != ETIME || !has_tried_each_file(&t->plan))
			return -1;
		break;
	}
	*t->error = trials.doubt;
	return *trials.doubt.message ? -1 : 0;
}
