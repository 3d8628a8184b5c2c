/*
 * A run that is taken up again is planned against its targets as it first found them, which gives
 * the same steps as far as they are done. Those are then only supposed, and the first of the rest,
 * which the user may have changed, meets the targets as they really are.
 */
#include "resume.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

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

/* What a target was before the run or, with @left, after the last step that noted its size. */
static const struct pmb_found *recall(struct pmb_catalog *catalog, const char *path, bool left)
{
	const struct pmb_bookmark *bookmark = catalog->request->resumed;
	struct pmb_text_set *paths = &catalog->found_paths;
	size_t index;

	if (!bookmark)
		return NULL;
	if (!catalog->found) {
		paths->arena = &catalog->arena;
		catalog->found = pmb_arena_array(&catalog->arena, bookmark->target_count + 1,
						 sizeof(*catalog->found));
		for (size_t i = 0; catalog->found && i < bookmark->target_count; i++) {
			const struct pmb_found *each = &bookmark->targets[i];

			catalog->found[pmb_text_set_index(paths, each->path)][each->left] = each;
		}
	}
	index = pmb_text_set_find(paths, absolute(path, &catalog->arena));
	return catalog->found && index < paths->count ? catalog->found[index][left] : NULL;
}

int pmb_resume_rewind(struct pmb_catalog *catalog, const char *path, struct pmb_target *target,
		      struct pmb_error *error)
{
	const struct pmb_found *found = recall(catalog, path, false);
	const char *place;

	if (!found)
		return 0;
	place = place_of(target, &catalog->arena);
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

void pmb_resume_reconcile(struct pmb_catalog *catalog, struct pmb_claim *claim,
			  struct pmb_target *real)
{
	const struct pmb_found *left = recall(catalog, claim->path, true);
	struct pmb_target *supposed = &claim->target;
	struct stat status;

	if (real->kind != PMB_TARGET_FILE)
		return;
	if (left && supposed->exists)
		supposed->size_bytes = left->size_bytes;
	if (supposed->exists && !real->exists)
		pmb_claim_forget_contents(claim);
	claim->now.changed = claim->now.ours && supposed->exists && !stat(claim->path, &status) &&
			     pmb_time_ns(status.st_ctim) > catalog->request->resumed->written_ns;
	if (catalog->status != PMB_STEP_INTERRUPTED || !real->exists)
		return;
	if (supposed->exists && real->size_bytes <= supposed->size_bytes)
		return;
	if (!claim->now.ours && !ends_unfilled(claim->path, supposed->size_bytes, real->size_bytes))
		return;
	/* The interrupted step made it or lengthened it, and may have left that part unfilled. */
	claim->now.unfinished = true;
	claim->now.as_left =
		claim->now.ours && last_changed_in_step(claim->path, catalog->request->resumed);
	claim->now.unfinished_bytes = real->size_bytes - supposed->size_bytes;
	real->exists = supposed->exists;
	real->size_bytes = supposed->size_bytes;
}

int pmb_catalog_bookmark(struct pmb_catalog *catalog, struct pmb_bookmark *bookmark,
			 struct pmb_error *error)
{
	struct pmb_arena *arena = &catalog->arena;

	*bookmark = (struct pmb_bookmark){ NULL, 0,
					   pmb_arena_array(arena, catalog->claim_count + 1,
							   sizeof(*bookmark->targets)) };
	for (const struct pmb_claim *claim = catalog->named; claim && !arena->failed;
	     claim = claim->next) {
		struct pmb_target target = claim->target;

		target.size_bytes = claim->found.size_bytes;
		if (!claim->reserved && !recall(catalog, claim->path, false))
			bookmark->targets[bookmark->target_count++] =
				(struct pmb_found){ absolute(claim->path, arena),
						    place_of(&target, arena), claim->found.exists,
						    claim->found.size_bytes,
						    claim->found.free_bytes };
	}
	return arena->failed ? pmb_fail_memory(error) : 0;
}

void pmb_claim_bookmark_size(const struct pmb_claim *claim, struct pmb_bookmark *bookmark,
			     struct pmb_arena *arena)
{
	struct pmb_found left = { absolute(claim->path, arena), "", .exists = true, .left = true };
	struct stat status;

	if (pmb_claim_stands_in(claim) || stat(claim->path, &status))
		return;
	left.size_bytes = status.st_size;
	PMB_PUSH(arena, bookmark->targets, bookmark->target_count, left);
}
