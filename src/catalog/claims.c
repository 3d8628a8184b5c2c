/* Finds the claim for a name, and keeps its facts true to the disk. */
#include "resume.h"

#include "pmbench/files.h"

#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

/* The tree holds the keys, and so is searched with a plain string. */
struct name {
	struct pmb_claim *claim;
	char key[];
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(a, b);
}

void pmb_catalog_free(struct pmb_catalog *catalog)
{
	for (struct pmb_memo *memo = catalog->memos; memo; memo = memo->next)
		memo->release(memo);
	tdestroy(catalog->names, pmb_arena_keep);
	pmb_arena_free(&catalog->arena);
}

static struct pmb_claim *recall(struct pmb_catalog *catalog, const char *key)
{
	char **found = tfind(key, &catalog->names, compare_keys);

	return found ? ((struct name *)(*found - offsetof(struct name, key)))->claim : NULL;
}

static bool remember(struct pmb_catalog *catalog, const char *key, struct pmb_claim *claim)
{
	size_t bytes = strlen(key) + 1;
	struct name *name = pmb_arena_array(&catalog->arena, 1, sizeof(*name) + bytes);

	if (!name)
		return false;
	name->claim = claim;
	memcpy(name->key, key, bytes);
	catalog->arena.failed |= !tsearch(name->key, &catalog->names, compare_keys);
	return !catalog->arena.failed;
}

static struct pmb_path identity_of(const char *path, const struct pmb_target *target)
{
	struct pmb_path key;

	if (!target->exists)
		return pmb_entry_key(path);
	snprintf(key.text, sizeof(key), "\n%" PRIu64, target->identity);
	return key;
}

static struct pmb_claim fresh_claim(const struct pmb_catalog *catalog, size_t id, const char *path,
				    const struct pmb_target *target)
{
	return (struct pmb_claim){ id,
				   path,
				   *target,
				   { target->exists, target->identity, target->size_bytes,
				     target->free_bytes },
				   .walk = catalog->walk - 1 };
}

static struct pmb_claim *new_claim(struct pmb_catalog *catalog, const char *key, const char *path,
				   const struct pmb_target *target)
{
	struct pmb_claim *claim = pmb_arena_array(&catalog->arena, 1, sizeof(*claim));

	if (!claim)
		return NULL;
	*claim = fresh_claim(catalog, catalog->claim_count++, pmb_arena_copy(&catalog->arena, path),
			     target);
	return remember(catalog, key, claim) ? claim : NULL;
}

static struct pmb_claim *add_named(struct pmb_catalog *catalog, const char *key, const char *path,
				   struct pmb_target *target, struct pmb_error *error)
{
	struct pmb_claim *claim;

	if (pmb_resume_rewind(catalog, path, target, error))
		return NULL;
	claim = new_claim(catalog, key, path, target);
	if (!claim)
		return NULL;
	claim->next = catalog->named;
	catalog->named = claim;
	return claim;
}

static struct pmb_claim *meet(struct pmb_catalog *catalog, const char *path,
			      struct pmb_error *error)
{
	struct pmb_claim *claim;
	struct pmb_target target;
	struct pmb_path key;

	if (pmb_target_probe(catalog->request->host, path, catalog->last_probed, &target, error))
		return NULL;
	key = identity_of(path, &target);
	claim = recall(catalog, key.text);
	if (claim && strcmp(pmb_entry_key(path).text, pmb_entry_key(claim->path).text) != 0)
		claim->alias = pmb_arena_copy(&catalog->arena, path);
	if (!claim)
		claim = add_named(catalog, key.text, path, &target, error);
	if (!claim || !remember(catalog, path, claim))
		return NULL;
	catalog->last_probed = &claim->target;
	return claim;
}

/* Its directory is made only when the run starts, so it has the facts of the one above. */
static struct pmb_claim *meet_scratch(struct pmb_catalog *catalog, const char *directory,
				      const char *name, struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "scratch name" };
	struct pmb_path path, key, home;
	struct pmb_claim *claim, *neighbour;
	struct pmb_target target;

	snprintf(path.text, sizeof(path), "%s" PMB_SCRATCH_DIRECTORY, directory);
	home = pmb_entry_key(path.text);
	key = home;
	pmb_append(key.text, sizeof(key), "/%s", name);
	claim = recall(catalog, key.text);
	if (claim)
		return claim;
	if (pmb_target_probe(catalog->request->host, path.text, catalog->last_probed, &target,
			     error) ||
	    pmb_file_check(path.text, &rules, error))
		return NULL;
	neighbour = recall(catalog, home.text);
	if (neighbour)
		target.free_bytes = neighbour->found.free_bytes;
	else
		target.free_bytes += pmb_scratch_left_bytes(path.text);
	pmb_append(path.text, sizeof(path), "/%s", name);
	claim = add_named(catalog, key.text, path.text, &target, error);
	if (claim && !neighbour)
		remember(catalog, home.text, claim);
	return claim;
}

/* A stack is empty when it is built, so its files are predicted even in a real walk. */
static struct pmb_claim *meet_on(struct pmb_catalog *catalog, const struct pmb_stack_site *on_stack,
				 const char *name)
{
	struct pmb_target target = on_stack->site.target;
	struct pmb_claim *claim;
	struct pmb_path key;
	int path_at = snprintf(key.text, sizeof(key), "\nstack %u ", on_stack->id);

	pmb_append(key.text, sizeof(key), "%s%s%s", on_stack->site.path, name ? "/" : "",
		   name ? name : "");
	claim = recall(catalog, key.text);
	if (name) {
		target.kind = PMB_TARGET_FILE;
		target.exists = false;
		target.size_bytes = target.identity = 0;
	}
	if (!claim)
		claim = new_claim(catalog, key.text, key.text + path_at, &target);
	if (!claim)
		return NULL;
	/* Each walk numbers its stacks anew, so that a long run of rounds needs no more claims. */
	if (claim->stack_walk != catalog->walk)
		*claim = fresh_claim(catalog, claim->id, claim->path, &target);
	claim->stack_walk = catalog->walk;
	claim->on_stack = true;
	return claim;
}

void pmb_catalog_start_walk(struct pmb_catalog *catalog)
{
	catalog->walk++;
	catalog->stacks = NULL;
	catalog->stack_count = 0;
	catalog->last_probed = NULL;
}

static void start_walk(const struct pmb_catalog *catalog, struct pmb_claim *claim)
{
	/* Later nobody knows what was there before the run, so any file may have been its own. */
	bool retraces = catalog->request->purpose == PMB_TO_RETRACE;
	bool older = claim->found.exists && !retraces;

	claim->walk = catalog->walk;
	claim->now = (struct pmb_claim_state){ .ours = !older, .kept = older };
	claim->target.exists = claim->found.exists;
	claim->target.identity = claim->found.identity;
	claim->target.size_bytes = claim->found.size_bytes;
	claim->target.free_bytes = claim->found.free_bytes;
	/* A job that took its size from a file that is gone may have had other files too. */
	if (retraces && !claim->found.exists)
		claim->target.size_bytes = PMB_GIB;
}

/* A stack is out of others' reach, and a rank on another host may make or replace a file. */
static bool was_replaced(const struct pmb_catalog *catalog, const struct pmb_claim *claim,
			 const struct pmb_target *real)
{
	const struct pmb_world *world = catalog->request->world;
	const struct pmb_target *supposed = &claim->target;

	if (claim->on_stack || world->size > world->local_size)
		return false;
	if (supposed->identity)
		return real->identity != supposed->identity;
	return !supposed->exists &&
	       (real->exists || real->filesystem_id != supposed->filesystem_id);
}

int pmb_catalog_refresh(struct pmb_catalog *catalog, struct pmb_claim *claim,
			struct pmb_error *error)
{
	struct pmb_claim_state *now = &claim->now;
	bool reconciles = catalog->resuming && !now->probed_step;
	struct pmb_target target = claim->target;

	if (catalog->status == PMB_STEP_DONE || (!catalog->real && !reconciles))
		return 0;
	if (now->probed_step == catalog->step || target.kind == PMB_TARGET_MEMORY)
		return 0;
	if (catalog->real || !pmb_claim_stands_in(claim)) {
		if (pmb_target_probe(catalog->request->host, claim->path, catalog->last_probed,
				     &target, error))
			return -1;
	} else if (target.kind == PMB_TARGET_FILE) {
		target.exists = false;
		target.size_bytes = 0;
	}
	if (reconciles)
		pmb_resume_reconcile(catalog, claim, &target);
	else if (was_replaced(catalog, claim, &target))
		return pmb_fail_replaced(claim->path, error);
	/* Somebody else has made it since the run was interrupted. */
	if (reconciles && target.exists && !claim->target.exists) {
		now->ours = false;
		now->kept = true;
	}
	claim->target = target;
	now->probed_step = catalog->step;
	catalog->last_probed = &claim->target;
	return 0;
}

/* Takes what one of the meet functions gave. */
static struct pmb_claim *bring_up_to_date(struct pmb_catalog *catalog, struct pmb_claim *claim,
					  struct pmb_error *error)
{
	if (catalog->arena.failed)
		(void)pmb_fail_memory(error);
	if (!claim || catalog->arena.failed)
		return NULL;
	if (claim->walk != catalog->walk)
		start_walk(catalog, claim);
	return pmb_catalog_refresh(catalog, claim, error) ? NULL : claim;
}

struct pmb_claim *pmb_catalog_find(struct pmb_catalog *catalog,
				   const struct pmb_stack_site *on_stack, const char *path,
				   struct pmb_error *error)
{
	struct pmb_claim *claim =
		on_stack ? meet_on(catalog, on_stack, path) : recall(catalog, path);

	if (!claim && !on_stack)
		claim = meet(catalog, path, error);
	return bring_up_to_date(catalog, claim, error);
}

struct pmb_claim *pmb_catalog_scratch(struct pmb_catalog *catalog,
				      const struct pmb_stack_site *on_stack, const char *directory,
				      const char *name, struct pmb_error *error)
{
	struct pmb_claim *claim = on_stack ? meet_on(catalog, on_stack, name)
					   : meet_scratch(catalog, directory, name, error);

	if (claim)
		claim->scratch = true;
	/* It will be a slot of the device, so there is nothing to look at. */
	if (claim && on_stack && on_stack->stack.filesystem == PMB_FILESYSTEM_NONE)
		return claim;
	return bring_up_to_date(catalog, claim, error);
}

const struct pmb_claim *pmb_catalog_original(struct pmb_catalog *catalog, const char *path,
					     struct pmb_error *error)
{
	struct pmb_target target;
	struct pmb_claim *claim;
	struct pmb_path key;

	snprintf(key.text, sizeof(key), "\noriginal %s", path);
	claim = recall(catalog, key.text);
	if (claim)
		return claim;
	/* A job from another machine names files that are not here. */
	if (pmb_target_probe(catalog->request->host, path, catalog->last_probed, &target, error))
		target = (struct pmb_target){ 0 };
	claim = new_claim(catalog, key.text, path, &target);
	if (!claim) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	claim->next = catalog->originals;
	catalog->originals = claim;
	return claim;
}

bool pmb_catalog_want(struct pmb_catalog *catalog, struct pmb_claim *const *claims, size_t count)
{
	bool twice = false;

	catalog->mark++;
	for (size_t i = 0; i < count; i++) {
		twice |= claims[i]->mark == catalog->mark;
		claims[i]->mark = catalog->mark;
		claims[i]->wanted = true;
	}
	return twice;
}

struct pmb_claim *pmb_claim_memory(const struct pmb_host *host, int node, struct pmb_arena *arena)
{
	const struct pmb_node *facts = pmb_host_node(host, node);
	struct pmb_claim *claim = pmb_arena_array(arena, 1, sizeof(*claim));

	if (!claim)
		return NULL;
	claim->now.ours = true;
	claim->target = (struct pmb_target){
		.kind = PMB_TARGET_MEMORY,
		.readable = true,
		.writable = true,
		.in_memory = true,
		.filesystem = "memory",
		.free_bytes = facts ? facts->available_bytes : 0,
		.device = { .node = node, .socket_node = PMB_NO_NODE, .target_node = node },
	};
	if (facts) {
		claim->target.device.size_bytes = facts->memory_bytes;
		claim->target.device.medium = facts->medium;
	}
	claim->path = pmb_arena_copy(arena, pmb_target_describe(&claim->target).text);
	return claim;
}
