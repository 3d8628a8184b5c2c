/*
 * A run that is taken up again is planned against its targets as it first found them, which gives
 * the same steps as far as they are done. Those are then only supposed, and the first of the rest,
 * which the user may have changed, meets the targets as they really are.
 */
#include "planner.h"

#include "pmbench/trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static const char *absolute(const char *path, struct pmb_arena *arena)
{
	char directory[PATH_MAX];

	return *path == '/' || !getcwd(directory, sizeof(directory))
		       ? path
		       : pmb_arena_printf(arena, "%s/%s", directory, path);
}

static const char *place_of(const struct pmb_target *target, struct pmb_arena *arena)
{
	struct pmb_text place = pmb_target_describe(target);

	return target->kind == PMB_TARGET_FILE ? pmb_arena_copy(arena, place.text)
					       : pmb_arena_printf(arena, "%s, of %" PRIu64 " bytes",
								  place.text, target->size_bytes);
}

static const struct pmb_found *recall(struct pmb_ledger *ledger, const char *path)
{
	const struct pmb_bookmark *bookmark = ledger->plan->resumed;
	size_t index;

	if (!bookmark)
		return NULL;
	ledger->found.arena = &ledger->arena;
	for (size_t i = ledger->found.count; i < bookmark->target_count; i++)
		pmb_text_set_add(&ledger->found, bookmark->targets[i].path);
	index = pmb_text_set_index(&ledger->found, absolute(path, &ledger->arena));
	return index < bookmark->target_count ? &bookmark->targets[index] : NULL;
}

int pmb_resume_rewind(struct pmb_ledger *ledger, const char *path, struct pmb_target *target,
		      struct pmb_error *error)
{
	const struct pmb_found *found = recall(ledger, path);
	const char *place;

	if (!found)
		return 0;
	place = place_of(target, &ledger->arena);
	if (strcmp(place, found->place) != 0)
		return pmb_fail(
			error, "mount or set it up as it was, or start again without --resume",
			"cannot resume: %s was on %s, and is now on %s", path, found->place, place);
	target->exists = found->exists;
	target->identity = found->exists ? target->identity : 0;
	target->size_bytes = found->size_bytes;
	target->free_bytes = found->free_bytes;
	return 0;
}

/* Another program's appends have no holes, where an unfinished prefill has. */
static bool ends_unfilled(const char *path, uint64_t from, uint64_t to)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool unfilled = fd >= 0 && pmb_file_unwritten_bytes(fd, from, to - from);

	if (fd >= 0)
		close(fd);
	return unfilled;
}

/* What is older than the step is not its work either: the user may have put it there. */
static bool last_changed_in_step(const char *path, const struct pmb_bookmark *bookmark)
{
	struct stat status;

	return !stat(path, &status) && pmb_time_ns(status.st_ctim) >= bookmark->saved_ns &&
	       pmb_time_ns(status.st_ctim) <= bookmark->written_ns;
}

void pmb_resume_reconcile(const struct pmb_ledger *ledger, struct pmb_claim *claim,
			  struct pmb_target *real)
{
	const struct pmb_target *supposed = &claim->target;
	struct stat status;

	if (real->kind != PMB_TARGET_FILE)
		return;
	if (supposed->exists && !real->exists)
		pmb_claim_forget_contents(claim);
	claim->now.changed = claim->now.ours && supposed->exists && !stat(claim->path, &status) &&
			     pmb_time_ns(status.st_ctim) > ledger->plan->resumed->written_ns;
	if (!ledger->interrupted || !real->exists ||
	    (supposed->exists && real->size_bytes <= supposed->size_bytes) ||
	    (!claim->now.ours &&
	     !ends_unfilled(claim->path, supposed->size_bytes, real->size_bytes)))
		return;
	/* The interrupted step made it or lengthened it, and may have left that part unfilled. */
	claim->now.unfinished = true;
	claim->now.as_left =
		claim->now.ours && last_changed_in_step(claim->path, ledger->plan->resumed);
	claim->now.unfinished_bytes = real->size_bytes - supposed->size_bytes;
	real->exists = supposed->exists;
	real->size_bytes = supposed->size_bytes;
}

int pmb_resume_guard(const struct pmb_task *task, const struct pmb_ledger *ledger,
		     struct pmb_error *error)
{
	const char *remedy = "if it holds data of yours, move it away and resume again; otherwise "
			     "add --destroy-data";

	if (ledger->plan->destroy_data || !pmb_job_names_files(task->job))
		return 0;
	for (size_t i = 0; i < task->targets.count && pmb_task_action(task, i); i++) {
		const struct pmb_action *action = pmb_task_action(task, i);
		struct pmb_claim_state *now = &action->claim->now;

		if (action->undo_first && now->unfinished_bytes && !now->as_left)
			return pmb_fail(
				error, remedy,
				"the interrupted step left %s unfinished, and would first %s",
				action->path, action->target->exists ? "cut it back" : "delete it");
		/* The interrupted step may well have changed what it writes to. */
		now->changed &= !(ledger->interrupted &&
				  (action->writers || action->undo_first || action->formatted));
		if (now->changed)
			return pmb_fail(error, remedy,
					"the run made %s, but something has changed it since",
					action->path);
	}
	return 0;
}

static void add_text(uint64_t *hash, const char *text)
{
	*hash = XXH64(text, strlen(text) + 1, *hash);
}

static bool has_relative_path(const struct pmb_task *task)
{
	for (size_t i = 0; pmb_task_has_targets(task) && i < task->targets.count; i++)
		if (task->targets.claims[i]->target.kind != PMB_TARGET_MEMORY &&
		    *task->targets.claims[i]->path != '/')
			return true;
	return false;
}

uint64_t pmb_point_hash(const struct pmb_point *point)
{
	uint64_t hash = point->repeats;
	char directory[PATH_MAX];

	for (const struct pmb_task *task = point->tasks; task < point->tasks + point->task_count;
	     task++) {
		add_text(&hash, task->job->name);
		if (has_relative_path(task) && getcwd(directory, sizeof(directory)))
			add_text(&hash, directory);
		if (task->job->checks)
			add_text(&hash, task->job->checks);
		hash = pmb_random_derive(hash, task->geometry.working_set_bytes);
		if (task->job->trace)
			hash = pmb_random_derive(hash, task->job->trace->digest);
		/* A namespace can have another name after a reboot, and another can have its name.
		 */
		for (size_t i = 0; i < task->option_count; i++) {
			const struct pmb_task_option *option = &task->options[i];
			bool names_stack = task->on_stack && !strcmp(option->key, "namespace");

			add_text(&hash, option->key);
			add_text(&hash,
				 names_stack ? task->on_stack->site.identity : option->value);
		}
	}
	return hash;
}

uint64_t pmb_steps_hash(uint64_t before, const struct pmb_outline *point, unsigned repeat)
{
	const uint64_t step[] = { point->hash, point->number, point->first_group_id, repeat };

	return XXH64(step, sizeof(step), before);
}

int pmb_plan_bookmark(struct pmb_plan *plan, struct pmb_bookmark *bookmark, struct pmb_error *error)
{
	struct pmb_arena *arena = &plan->arena;

	*bookmark = (struct pmb_bookmark){
		NULL, 0, pmb_arena_array(arena, plan->target_count + 1, sizeof(*bookmark->targets))
	};
	for (const struct pmb_claim *claim = plan->ledger->named; claim && !arena->failed;
	     claim = claim->next) {
		struct pmb_target target = claim->target;

		target.size_bytes = claim->found.size_bytes;
		if (!claim->reserved && !recall(plan->ledger, claim->path))
			bookmark->targets[bookmark->target_count++] =
				(struct pmb_found){ absolute(claim->path, arena),
						    place_of(&target, arena), claim->found.exists,
						    claim->found.size_bytes,
						    claim->found.free_bytes };
	}
	return arena->failed ? pmb_fail_memory(error) : 0;
}

static int accept_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	(void)context, (void)step, (void)error;
	return 0;
}

int pmb_plan_resume(struct pmb_plan *plan, struct pmb_error *error)
{
	plan->ledger->resuming = true;
	return pmb_plan_walk(plan, accept_step, NULL, error) ? pmb_fail_in(error, "cannot resume")
							     : 0;
}
