/*
 * Works out what each sector should hold, by retracing every write of every step onto a map. The
 * files show only how the run ended, so wherever its course is in doubt, less is asked of them.
 * A sector that meets only that lesser demand may then count as not checked.
 */
#include "history.h"

#include <stdlib.h>

/* Less than this of another write cannot be told from damage. */
#define LEAST_GRAIN_BYTES 32

/* Any other removal depends on whether the file was there before the run, or the job ran. */
static bool surely_deletes(const struct pmb_task *task, size_t target)
{
	const struct pmb_job *job = task->job;

	return pmb_task_action(task, target)->fate == PMB_DELETED_AFTER &&
	       job->unlink == PMB_UNLINK_WRITTEN && (task->io.writes || task->takes_over) &&
	       !job->optional && !job->unselected;
}

static bool draws_from_table(const struct pmb_task *task)
{
	return task->io.writes && task->pattern.distribution.kind && !task->pattern.as_released;
}

static int survey(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct pmb_expected *expected = context;
	size_t point = step->point->index;

	PMB_EACH_TASK(task, step) {
		bool fixed = !task->geometry.sized_by_target || task->job->size.bytes;

		expected->skewed |= draws_from_table(task);
		for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++) {
			const struct pmb_action *action = pmb_task_action(task, i);
			struct pmb_history *history = pmb_history_of(expected, task, i);
			uint64_t needed_bytes = pmb_task_needed_bytes(task, i, false);

			if (action->origin == PMB_ORIGIN_REMOVED || action->fate != PMB_STAYS)
				history->last_removal =
					PMB_MAX(history->last_removal,
						2 * point + (action->fate != PMB_STAYS));
			if (surely_deletes(task, i))
				history->last_sure_removal = 2 * point + 1;
			if (action->target->kind == PMB_TARGET_FILE &&
			    (action->origin == PMB_ORIGIN_REMOVED || action->fate != PMB_STAYS ||
			     task->io.appends ||
			     (fixed && needed_bytes >= action->target->size_bytes)))
				history->resized_until = PMB_MAX(history->resized_until, point + 1);
			history->writers += task->io.writes;
			if (task->io.writes)
				history->most_threads =
					PMB_MAX(history->most_threads, task->threads);
			history->file_mark = pmb_task_file_mark(task, i);
			history->last_write = task->io.writes ? step->number : history->last_write;
			history->users += !step->repeat && !task->takes_over;
			history->most = PMB_EXPECT_MAYBE;
			if (task->sector_bytes && task->io.writes &&
			    pmb_appends_note(expected, step, task, i, error))
				return -1;
		}
	}
	return 0;
}

/* Lowers what is asked of every sector that the bytes touch. */
static void lower(struct pmb_sector_map *map, uint64_t from, uint64_t to, enum pmb_expectation most)
{
	to = PMB_MIN(to, map->to);
	for (uint64_t i = PMB_MAX(from, map->from) / map->sector_bytes; i * map->sector_bytes < to;
	     i++)
		pmb_sector_map_set(map, i, PMB_MIN(pmb_sector_map_get(map, i), most));
}

static void raise_to(struct pmb_sector_map *map, uint64_t from, uint64_t to,
		     enum pmb_expectation least)
{
	uint64_t end = PMB_MIN(to / map->sector_bytes, map->sectors);

	for (uint64_t i = from / map->sector_bytes; i < end; i++)
		pmb_sector_map_set(map, i, PMB_MAX(pmb_sector_map_get(map, i), least));
	map->from = PMB_MIN(map->from, pmb_round_down(from, map->sector_bytes));
	map->to = PMB_MAX(map->to, end * map->sector_bytes);
}

/*
 * What can still be asked of a sector that the task may have written over. Even where it should
 * have, a stamp that is there is checked: the run may have been cut short, or be from release
 * 0.2.0, whose repeats always took turns.
 */
static enum pmb_expectation remains_of(const struct pmb_task *task, uint32_t sector_bytes,
				       bool sure)
{
	if ((task->io.align_bytes | sector_bytes) % LEAST_GRAIN_BYTES)
		return sure ? PMB_EXPECT_NOTHING : PMB_EXPECT_BLURRED;
	return sure ? PMB_EXPECT_GONE : PMB_EXPECT_REMNANT;
}

/* One task of one step, on its way onto the maps. */
struct marking {
	struct pmb_expected *expected;
	const struct pmb_step *step;
	const struct pmb_task *task;
};

static void mark(const struct marking *marking, size_t target, struct pmb_extent bytes, bool sure)
{
	const struct pmb_task *task = marking->task;
	struct pmb_history *history = pmb_history_of(marking->expected, task, target);
	uint64_t to = bytes.offset + bytes.length;

	for (struct pmb_sector_map *map = history->maps; map; map = map->next) {
		if (!pmb_sector_map_is_for(map, task) && task->io.writes && !task->job->file_append)
			lower(map, bytes.offset, to,
			      remains_of(task, map->sector_bytes,
					 sure && map->pool == pmb_task_uses_pool(task)));
		else if (pmb_sector_map_is_for(map, task) &&
			 map->point == marking->step->point->index &&
			 map->position == task->position && (sure || map->pool || !history->pool))
			raise_to(map, bytes.offset, to, sure ? PMB_EXPECT_STAMP : history->most);
	}
}

static int retrace(const struct marking *marking, unsigned thread, bool sure,
		   struct pmb_error *error)
{
	const struct pmb_task *task = marking->task;
	struct pmb_generator *generator = pmb_task_generator(task, thread);
	struct pmb_op ops[PMB_BATCH_OPS];
	struct pmb_tally unused = { 0 };
	size_t count;

	if (!generator)
		return pmb_fail_memory(error);
	pmb_generator_start(generator, &task->geometry.quota, pmb_task_thread_seed(task, thread));
	while (!*marking->expected->control->signal &&
	       (count = pmb_generator_fill(generator, ops, PMB_COUNT(ops), &unused)))
		for (const struct pmb_op *op = ops; op < ops + count; op++)
			if (op->direction == PMB_WRITE || !task->io.writes)
				mark(marking, pmb_task_target(task, thread, op->file),
				     (struct pmb_extent){ op->offset, op->length }, sure);
	pmb_generator_delete(generator);
	return 0;
}

/* Beside old stamps, the job had its old sequence, unless it ran by itself after an upgrade. */
static int retrace_thread(const struct marking *marking, unsigned thread, struct pmb_error *error)
{
	struct pmb_task old = *marking->task;
	const bool was_old = draws_from_table(&old) && !marking->expected->after_tables;

	old.pattern.as_released = true;
	if (was_old && retrace(&(struct marking){ marking->expected, marking->step, &old }, thread,
			       true, error))
		return -1;
	return retrace(marking, thread, !was_old, error);
}

/* Whether an append is known to have added all the bytes of its span. */
static bool appends_all(const struct marking *marking, size_t target)
{
	const struct pmb_task *task = marking->task;
	const struct pmb_job *job = task->job;

	if (!job->size.bytes || job->offset_increment.bytes || !task->geometry.exact)
		return false;
	if (job->verify_log || job->optional || job->unselected)
		return false;
	if (marking->step->point->may_stop &&
	    (marking->step->point->job_count > 1 || task->threads > 1))
		return false;
	return pmb_task_action(task, target)->writers == 1 &&
	       (task->targets.per_thread == 1 ||
		pmb_task_fills(task, 0, &task->geometry.quota, PMB_ENDLESS));
}

/* The task's stamps may lie anywhere from @offset on. Returns its map, if it has one. */
static struct pmb_sector_map *mark_from(const struct marking *marking, size_t target,
					uint64_t offset)
{
	struct pmb_sector_map *map = pmb_history_map(
		pmb_history_of(marking->expected, marking->task, target), marking->task);

	mark(marking, target, (struct pmb_extent){ offset, PMB_MAX_SIZE_BYTES }, false);
	if (map)
		map->open_ended = true;
	return map;
}

static void mark_anywhere(const struct marking *marking, size_t target)
{
	struct pmb_sector_map *map = mark_from(marking, target, 0);

	/* Its sectors may have had another size, and would then look like another job's. */
	if (map)
		map->doubted = true;
}

/* Whether no later step writes the target, and only appends have stamped it. */
static bool is_left_alone(const struct marking *marking, const struct pmb_history *history)
{
	return history->last_write == marking->step->number && !history->stamped_to;
}

/*
 * The repeats of an append that was the last to change its file's size are the last bytes of that
 * file. Any other is placed by its stamps. Those could be an earlier run's, if this one's are all
 * gone, so the rest of the file has to be accounted for too.
 */
static int mark_append(const struct marking *marking, size_t target, struct pmb_error *error)
{
	const struct pmb_task *task = marking->task;
	const struct pmb_point *point = marking->step->point;
	const struct pmb_action *action = pmb_task_action(task, target);
	const struct pmb_history *history = pmb_history_of(marking->expected, task, target);
	const struct pmb_append *found = pmb_append_of(history, marking->step);
	const uint64_t size_bytes = action->target->size_bytes;
	const uint64_t length = task->geometry.spans[target].used.length;
	const bool all = appends_all(marking, target) && history->last_removal <= 2 * point->index;
	uint64_t offset, needed_bytes;

	if (all && point->job_count == 1 && history->resized_until == point->index + 1) {
		needed_bytes = (point->repeats - marking->step->repeat) * length;
		offset = size_bytes - needed_bytes;
		if (found && found->unbroken_from > offset && is_left_alone(marking, history))
			pmb_error_set(&marking->expected->unseen, 0,
				      "unless the run was cut off, do not trust this target",
				      "the end of %s is not one whole append: it has lost its end "
				      "or a write, or the last run was cut off",
				      action->path);
	} else if (found && found->placed && found->sector_bytes == task->sector_bytes) {
		offset = found->offset;
		needed_bytes = offset + length;
		mark_from(marking, target, offset);
	} else {
		mark_anywhere(marking, target);
		return 0;
	}
	if (!all)
		return 0;
	if (needed_bytes > size_bytes)
		return pmb_refuse_short(action->path, size_bytes, needed_bytes,
					"verify with the options that the job ran with; if these "
					"are they, the end of the file has been lost",
					error);
	mark(marking, target, (struct pmb_extent){ offset, length }, true);
	return 0;
}

/* A job that only reads stands for the earlier run that wrote its whole range. */
static int mark_thread(const struct marking *marking, unsigned thread, struct pmb_certainty known,
		       struct pmb_error *error)
{
	const struct pmb_task *task = marking->task;
	bool sure = known.place && known.end;
	bool whole = task->io.writes
			     ? pmb_task_fills(task, thread, &task->geometry.quota, PMB_ENDLESS)
			     : !task->pattern.script;
	bool retraces = sure && !whole && known.order;

	for (size_t i = 0; (!retraces || task->job->ramp_time_ns) && i < task->targets.per_thread;
	     i++) {
		size_t target = pmb_task_target(task, thread, i);
		size_t resized_until =
			pmb_history_of(marking->expected, task, target)->resized_until;

		if (task->job->file_append) {
			if (mark_append(marking, target, error))
				return -1;
		} else if (task->geometry.sized_by_target &&
			   resized_until > marking->step->point->index) {
			mark_anywhere(marking, target);
		} else if (task->pattern.script) {
			mark(marking, target, task->geometry.spans[target].used, sure && whole);
		} else {
			mark(marking, target, pmb_task_extent(task, thread, i), sure && whole);
		}
	}
	return retraces ? retrace_thread(marking, thread, error) : 0;
}

/* Keeps the reason why a job cannot be checked, and prefers one that keeps verify from passing. */
static void miss(struct pmb_expected *expected, const struct pmb_error *why, bool surely_deleted)
{
	if (!expected->misses_files)
		expected->missing = *why;
	expected->misses_files |= !surely_deleted;
}

/* Gives the task a map of the target, unless the run itself may have taken its sectors away. */
static int take_map(const struct marking *marking, size_t target, struct pmb_certainty known,
		    struct pmb_error *error)
{
	const struct pmb_task *task = marking->task;
	struct pmb_expected *expected = marking->expected;
	struct pmb_history *history = pmb_history_of(expected, task, target);
	size_t point = marking->step->point->index;
	struct pmb_sector_map *map = pmb_history_map(history, task);

	if (pmb_check_readable(task, target, known.place && !task->job->verify_log, error)) {
		pmb_error_prefix(error, "%s: job '%s'", task->job->origin, task->job->name);
		miss(expected, error, history->last_sure_removal > 2 * point);
		return task->job->optional || history->last_removal > 2 * point ? 0 : -1;
	}
	if (!map) {
		map = pmb_arena_array(&expected->arena, 1, sizeof(*map));
		if (!map)
			return pmb_fail_memory(error);
		*map = (struct pmb_sector_map){ task->sector_bytes, pmb_task_uses_pool(task),
						UINT64_MAX, .next = history->maps };
		map->sectors =
			pmb_task_action(task, target)->target->size_bytes / map->sector_bytes;
		map->bits = calloc(map->sectors / 2 + 1, 1);
		history->maps = map;
	}
	map->point = point;
	map->position = task->position;
	expected->mapped = true;
	map->unlogged |= task->io.writes && !task->job->verify_log;
	return map->bits ? 0 : pmb_fail_memory(error);
}

/* Notes what the task does to the stamps that were there before it. */
static void disturb(struct pmb_history *history, const struct pmb_task *task)
{
	if (history->sector_bytes && history->sector_bytes != task->sector_bytes) {
		const enum pmb_expectation remains = remains_of(task, history->sector_bytes, false);

		history->blurred |= task->sector_bytes && remains == PMB_EXPECT_BLURRED;
		if (!task->job->file_append)
			history->most = PMB_MIN(history->most, remains);
	}
	if (task->sector_bytes)
		history->sector_bytes = task->sector_bytes;
}

/* If so, no stamp in the plain file has lasted, and a pool's own would all seem misplaced. */
static bool is_pool_now(const struct pmb_task *task, size_t target, struct pmb_history *history)
{
	struct pmb_error unused;

	if (pmb_check_readable(task, target, false, &unused))
		return false;
	history->pool = true;
	for (struct pmb_sector_map *map = history->maps; map; map = map->next)
		if (!map->pool)
			lower(map, 0, UINT64_MAX, PMB_EXPECT_NOTHING);
	return true;
}

static int mark_task(const struct marking *marking, struct pmb_error *error)
{
	const struct pmb_task *task = marking->task;
	struct pmb_certainty known = pmb_certainty_of(marking->expected, marking->step, task);
	bool chosen = task->job->verify && !task->job->unselected;

	marking->expected->chosen |= chosen;
	if (!task->io.writes)
		known.end = task->job->do_verify;
	for (size_t i = 0; i < task->targets.count; i++) {
		struct pmb_history *history = pmb_history_of(marking->expected, task, i);

		if (pmb_task_uses_pool(task) && !is_pool_now(task, i, history))
			known.place = false;
		/* Where the run has a writer, that tells best what a reader would find. */
		if (task->io.writes)
			disturb(history, task);
		else
			known.end &= !history->writers;
		if (surely_deletes(task, i))
			history->deleted = PMB_YES;
		if (chosen && take_map(marking, i, known, error))
			return -1;
	}
	if (!chosen && (!task->io.writes || task->job->file_append))
		return 0;
	for (unsigned thread = 0; thread < task->threads; thread++)
		if (mark_thread(marking, thread, known, error))
			return -1;
	return 0;
}

static void mark_removals(struct pmb_expected *expected, const struct pmb_step *step)
{
	for (const struct pmb_action *action = step->actions; action; action = action->next) {
		struct pmb_history *history = &expected->targets[action->claim->id];

		for (struct pmb_sector_map *map = history->maps; map; map = map->next) {
			if (history->deleted == PMB_YES)
				lower(map, 0, UINT64_MAX, PMB_EXPECT_GONE);
			else if (history->deleted == PMB_UNKNOWN ||
				 action->origin == PMB_ORIGIN_REMOVED)
				lower(map, 0, UINT64_MAX, PMB_EXPECT_MAYBE);
		}
		history->deleted = action->fate == PMB_DELETED_AFTER ? PMB_UNKNOWN : PMB_NO;
	}
}

/* A job that cannot be planned now may still have run. */
static void miss_skips(struct pmb_expected *expected, const struct pmb_point *point)
{
	for (const struct pmb_skip *skip = point->skips; skip < point->skips + point->skip_count;
	     skip++) {
		const struct pmb_job *job = &point->jobs[skip->position];
		struct pmb_error why;

		if (!job->verify || job->unselected)
			continue;
		pmb_error_set(&why, 0, skip->remedy, "%s: job '%s': %s", job->origin, job->name,
			      skip->reason);
		expected->chosen = true;
		miss(expected, &why, false);
	}
}

static int mark_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct pmb_expected *expected = context;

	mark_removals(expected, step);
	miss_skips(expected, step->point);
	PMB_EACH_TASK(task, step)
		if (pmb_task_has_targets(task) &&
		    mark_task(&(struct marking){ expected, step, task }, error))
			return -1;
	return 0;
}

/* An open-ended map reaches over the stamps of other jobs, whether they came before or after. */
static void blur(const struct pmb_history *history)
{
	for (struct pmb_sector_map *map = history->maps; map; map = map->next)
		for (uint64_t i = 0; map->open_ended && i < map->sectors; i++)
			if (pmb_sector_map_get(map, i) != PMB_EXPECT_STAMP)
				lower(map, i * map->sector_bytes, (i + 1) * map->sector_bytes,
				      PMB_EXPECT_BLURRED);
}

int pmb_expected_make(struct pmb_expected *expected, struct pmb_plan *plan,
		      const struct pmb_control *control, struct pmb_error *error)
{
	expected->plan = plan;
	expected->control = control;
	expected->targets = pmb_arena_array(&expected->arena, plan->catalog.claim_count + 1,
					    sizeof(*expected->targets));
	if (!expected->targets)
		return pmb_fail_memory(error);
	if (pmb_plan_walk(plan, survey, expected, error) || pmb_release_find(expected, error) ||
	    pmb_expected_walk(expected, mark_step, expected, error))
		return -1;
	for (size_t i = 0; i < plan->catalog.claim_count; i++)
		if (expected->targets[i].blurred)
			blur(&expected->targets[i]);
	if (!expected->chosen)
		return pmb_fail(error, "run it with --verify=xxhash, and give verify that flag too",
				"there is nothing to check, since no job has a verify option");
	*error = expected->missing;
	if (!expected->mapped && *error->message)
		return -1;
	return plan->verify_log ? pmb_expected_read_log(expected, error) : 0;
}

void pmb_expected_free(struct pmb_expected *expected)
{
	for (size_t i = 0; expected->targets && i < expected->plan->catalog.claim_count; i++)
		for (struct pmb_sector_map *map = expected->targets[i].maps; map; map = map->next) {
			free((void *)map->bits);
			free(map->acked);
		}
	pmb_arena_free(&expected->arena);
}
