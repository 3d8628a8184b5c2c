/*
 * One claim for each target, whatever names lead to it. The check meets every name before anything
 * has changed, and the claims last through the run, so deleting a file does not change what it is.
 */
#include "planner.h"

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

void pmb_ledger_free(struct pmb_ledger *ledger)
{
	tdestroy(ledger->names, pmb_arena_keep);
	pmb_arena_free(&ledger->arena);
}

static struct pmb_claim *recall(struct pmb_ledger *ledger, const char *key)
{
	char **found = tfind(key, &ledger->names, compare_keys);

	return found ? ((struct name *)(*found - offsetof(struct name, key)))->claim : NULL;
}

static bool remember(struct pmb_ledger *ledger, const char *key, struct pmb_claim *claim)
{
	size_t bytes = strlen(key) + 1;
	struct name *name = pmb_arena_array(&ledger->arena, 1, sizeof(*name) + bytes);

	if (!name)
		return false;
	name->claim = claim;
	memcpy(name->key, key, bytes);
	ledger->arena.failed |= !tsearch(name->key, &ledger->names, compare_keys);
	return !ledger->arena.failed;
}

/* Keys that are no path start with a character that no path does here. */
struct pmb_path pmb_entry_key(const char *path)
{
	const char *slash = strrchr(path, '/');
	struct stat directory = { 0 };
	struct pmb_path key;

	snprintf(key.text, sizeof(key), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
	stat(key.text, &directory);
	snprintf(key.text, sizeof(key), "\n%ju:%ju/%s", (uintmax_t)directory.st_dev,
		 (uintmax_t)directory.st_ino, slash ? slash + 1 : path);
	return key;
}

static struct pmb_path identity_of(const char *path, const struct pmb_target *target)
{
	struct pmb_path key;

	if (!target->exists)
		return pmb_entry_key(path);
	snprintf(key.text, sizeof(key), "\n%" PRIu64, target->identity);
	return key;
}

static struct pmb_claim *new_claim(struct pmb_ledger *ledger, const char *key, const char *path,
				   const struct pmb_target *target)
{
	struct pmb_claim *claim = pmb_arena_array(&ledger->arena, 1, sizeof(*claim));

	if (!claim)
		return NULL;
	*claim = (struct pmb_claim){ ledger->claim_count++,
				     pmb_arena_copy(&ledger->arena, path),
				     *target,
				     { target->exists, target->identity, target->size_bytes,
				       target->free_bytes },
				     .walk = ledger->walk - 1 };
	return remember(ledger, key, claim) ? claim : NULL;
}

static struct pmb_claim *add_named(struct pmb_ledger *ledger, const char *key, const char *path,
				   struct pmb_target *target, struct pmb_error *error)
{
	struct pmb_claim *claim;

	if (pmb_resume_rewind(ledger, path, target, error))
		return NULL;
	claim = new_claim(ledger, key, path, target);
	if (!claim)
		return NULL;
	claim->next = ledger->named;
	return ledger->named = claim;
}

static struct pmb_claim *meet(struct pmb_ledger *ledger, const char *path, struct pmb_error *error)
{
	struct pmb_claim *claim;
	struct pmb_target target;
	struct pmb_path key;

	if (pmb_target_probe(ledger->plan->host, path, ledger->last_probed, &target, error))
		return NULL;
	key = identity_of(path, &target);
	claim = recall(ledger, key.text);
	if (claim && strcmp(pmb_entry_key(path).text, pmb_entry_key(claim->path).text) != 0)
		claim->alias = pmb_arena_copy(&ledger->arena, path);
	if (!claim)
		claim = add_named(ledger, key.text, path, &target, error);
	if (!claim || !remember(ledger, path, claim))
		return NULL;
	ledger->last_probed = &claim->target;
	return claim;
}

/* Its directory is made only when the run starts, so it has the facts of the one above. */
static struct pmb_claim *meet_scratch(struct pmb_ledger *ledger, const char *directory,
				      const char *name, struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "scratch name" };
	struct pmb_path path, key, home;
	struct pmb_claim *claim, *neighbour;
	struct pmb_target target;

	snprintf(path.text, sizeof(path), "%s" PMB_SCRATCH_DIRECTORY, directory);
	key = home = pmb_entry_key(path.text);
	pmb_append(key.text, sizeof(key), "/%s", name);
	claim = recall(ledger, key.text);
	if (claim)
		return claim;
	if (pmb_target_probe(ledger->plan->host, path.text, ledger->last_probed, &target, error) ||
	    pmb_file_check(path.text, &rules, error))
		return NULL;
	neighbour = recall(ledger, home.text);
	if (neighbour)
		target.free_bytes = neighbour->found.free_bytes;
	else
		target.free_bytes += pmb_scratch_left_bytes(path.text);
	pmb_append(path.text, sizeof(path), "/%s", name);
	claim = add_named(ledger, key.text, path.text, &target, error);
	if (claim && !neighbour)
		remember(ledger, home.text, claim);
	return claim;
}

/* A stack is empty when it is built, so its files are predicted even in a real walk. */
static struct pmb_claim *meet_on(struct pmb_ledger *ledger, const struct pmb_stack_site *on_stack,
				 const char *name)
{
	struct pmb_target target = on_stack->site.target;
	struct pmb_claim *claim;
	struct pmb_path key;
	int path_at = snprintf(key.text, sizeof(key), "\nstack %u ", on_stack->id);

	pmb_append(key.text, sizeof(key), "%s%s%s", on_stack->site.path, name ? "/" : "",
		   name ? name : "");
	claim = recall(ledger, key.text);
	if (name) {
		target.kind = PMB_TARGET_FILE;
		target.exists = false;
		target.size_bytes = target.identity = 0;
	}
	if (!claim && (claim = new_claim(ledger, key.text, key.text + path_at, &target)))
		claim->on_stack = true;
	return claim;
}

static void start_walk(const struct pmb_ledger *ledger, struct pmb_claim *claim)
{
	/* Verify cannot know what was there before the run, so it allows for every deletion. */
	bool verifying = ledger->plan->purpose == PMB_TO_VERIFY;
	bool older = claim->found.exists && !verifying;

	claim->walk = ledger->walk;
	claim->now = (struct pmb_claim_state){ .ours = !older, .kept = older };
	claim->target.exists = claim->found.exists;
	claim->target.identity = claim->found.identity;
	claim->target.size_bytes = claim->found.size_bytes;
	claim->target.free_bytes = claim->found.free_bytes;
	/* A job that took its size from a file that is gone may have had other files too. */
	if (verifying && !claim->found.exists)
		claim->target.size_bytes = PMB_GIB;
}

/* A stack is out of others' reach, and a rank on another host may rightly make or replace a file.
 */
static bool was_replaced(const struct pmb_ledger *ledger, const struct pmb_claim *claim,
			 const struct pmb_target *real)
{
	const struct pmb_world *world = ledger->plan->world;
	const struct pmb_target *supposed = &claim->target;

	if (claim->on_stack || world->size > world->local_size)
		return false;
	if (supposed->identity)
		return real->identity != supposed->identity;
	return !supposed->exists &&
	       (real->exists || real->filesystem_id != supposed->filesystem_id);
}

int pmb_ledger_refresh(struct pmb_ledger *ledger, struct pmb_claim *claim, struct pmb_error *error)
{
	struct pmb_claim_state *now = &claim->now;
	bool reconciles = ledger->resuming && !now->probed_step;
	struct pmb_target target = claim->target;

	if (ledger->replaying || (!ledger->real && !reconciles) ||
	    now->probed_step == ledger->step || target.kind == PMB_TARGET_MEMORY)
		return 0;
	if (ledger->real || !(claim->on_stack || claim->scratch)) {
		if (pmb_target_probe(ledger->plan->host, claim->path, ledger->last_probed, &target,
				     error))
			return -1;
	} else if (target.kind == PMB_TARGET_FILE) {
		target.exists = false;
		target.size_bytes = 0;
	}
	if (reconciles)
		pmb_resume_reconcile(ledger, claim, &target);
	else if (was_replaced(ledger, claim, &target))
		return pmb_fail_replaced(claim->path, error);
	/* Somebody else has made it since the run was interrupted. */
	if (reconciles && target.exists && !claim->target.exists) {
		now->ours = false;
		now->kept = true;
	}
	claim->target = target;
	now->probed_step = ledger->step;
	ledger->last_probed = &claim->target;
	return 0;
}

/* Takes what one of the meet functions gave. */
static struct pmb_claim *bring_up_to_date(struct pmb_ledger *ledger, struct pmb_claim *claim,
					  struct pmb_error *error)
{
	if (ledger->arena.failed)
		(void)pmb_fail_memory(error);
	if (!claim || ledger->arena.failed)
		return NULL;
	if (claim->walk != ledger->walk)
		start_walk(ledger, claim);
	return pmb_ledger_refresh(ledger, claim, error) ? NULL : claim;
}

struct pmb_claim *pmb_ledger_find(struct pmb_ledger *ledger, const struct pmb_stack_site *on_stack,
				  const char *path, struct pmb_error *error)
{
	struct pmb_claim *claim = on_stack ? meet_on(ledger, on_stack, path) : recall(ledger, path);

	if (!claim && !on_stack)
		claim = meet(ledger, path, error);
	return bring_up_to_date(ledger, claim, error);
}

struct pmb_claim *pmb_ledger_scratch(struct pmb_ledger *ledger,
				     const struct pmb_stack_site *on_stack, const char *directory,
				     const char *name, struct pmb_error *error)
{
	struct pmb_claim *claim = on_stack ? meet_on(ledger, on_stack, name)
					   : meet_scratch(ledger, directory, name, error);

	if (claim)
		claim->scratch = true;
	/* It will be a slot of the device, so there is nothing to look at. */
	if (claim && on_stack && on_stack->stack.filesystem == PMB_FILESYSTEM_NONE)
		return claim;
	return bring_up_to_date(ledger, claim, error);
}

const struct pmb_claim *pmb_ledger_original(struct pmb_ledger *ledger, const char *path,
					    struct pmb_error *error)
{
	struct pmb_target target;
	struct pmb_claim *claim;
	struct pmb_path key;

	snprintf(key.text, sizeof(key), "\noriginal %s", path);
	claim = recall(ledger, key.text);
	if (claim)
		return claim;
	/* A job from another machine names files that are not here. */
	if (pmb_target_probe(ledger->plan->host, path, ledger->last_probed, &target, error))
		target = (struct pmb_target){ 0 };
	claim = new_claim(ledger, key.text, path, &target);
	if (!claim) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	claim->next = ledger->originals;
	ledger->originals = claim;
	return claim;
}

struct pmb_claim *pmb_ledger_memory(const struct pmb_host *host, int node, struct pmb_arena *arena)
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
