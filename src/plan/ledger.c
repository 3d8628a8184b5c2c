/* One claim for each target, whatever names lead to it. */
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
	*ledger = (struct pmb_ledger){ .host = ledger->host };
}

static struct pmb_claim *recall(struct pmb_ledger *ledger, const char *key)
{
	char **found = tfind(key, &ledger->names, compare_keys);

	return found ? ((struct name *)(*found - offsetof(struct name, key)))->claim : NULL;
}

/* Returns its own copy of @key, or NULL. */
static const char *remember(struct pmb_ledger *ledger, const char *key, struct pmb_claim *claim)
{
	size_t bytes = strlen(key) + 1;
	struct name *name = pmb_arena_array(&ledger->arena, 1, sizeof(*name) + bytes);

	if (!name)
		return NULL;
	name->claim = claim;
	memcpy(name->key, key, bytes);
	return tsearch(name->key, &ledger->names, compare_keys) ? name->key : NULL;
}

/* The same for all the names of one target. It starts with a character that no path does here. */
static void identify(const char *path, const struct pmb_target *target, char *key, size_t size)
{
	const char *slash = strrchr(path, '/');
	struct stat directory = { 0 };

	if (target->kind == PMB_TARGET_BLOCK || target->kind == PMB_TARGET_DEVDAX) {
		snprintf(key, size, "\n%d %ju", target->kind, (uintmax_t)target->device.number);
	} else if (target->exists) {
		snprintf(key, size, "\n%ju:%ju", (uintmax_t)target->filesystem_id,
			 (uintmax_t)target->inode);
	} else {
		snprintf(key, size, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
		stat(key, &directory);
		snprintf(key, size, "\n%ju:%ju/%s", (uintmax_t)directory.st_dev,
			 (uintmax_t)directory.st_ino, slash ? slash + 1 : path);
	}
}

static struct pmb_claim *new_claim(struct pmb_arena *arena, const char *path,
				   const struct pmb_target *target)
{
	struct pmb_claim *claim = pmb_arena_array(arena, 1, sizeof(*claim));

	if (claim)
		*claim =
			(struct pmb_claim){ pmb_arena_copy(arena, path), *target, .memory_fd = -1 };
	return arena->failed ? NULL : claim;
}

struct pmb_claim *pmb_ledger_find(struct pmb_ledger *ledger, const char *path,
				  struct pmb_error *error)
{
	struct pmb_claim *claim = recall(ledger, path);
	struct pmb_target target;
	char identity[PATH_MAX];

	if (claim)
		return claim;
	if (pmb_target_probe(ledger->host, path, ledger->last_probed, &target, error))
		return NULL;
	identify(path, &target, identity, sizeof(identity));
	claim = recall(ledger, identity);
	if (!claim) {
		claim = new_claim(&ledger->arena, NULL, &target);
		if (claim && !remember(ledger, identity, claim))
			claim = NULL;
	}
	path = claim ? remember(ledger, path, claim) : NULL;
	if (!path) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	if (!claim->path)
		claim->path = path;
	ledger->last_probed = &claim->target;
	return claim;
}

struct pmb_claim *pmb_ledger_find_on(struct pmb_ledger *ledger, const struct pmb_site *site,
				     const char *name, struct pmb_error *error)
{
	struct pmb_target target = site->target;
	char path[PATH_MAX], key[PATH_MAX + 32];
	struct pmb_claim *claim;

	snprintf(path, sizeof(path), "%s%s%s", site->path, name ? "/" : "", name ? name : "");
	if (target.inode)
		return pmb_ledger_find(ledger, path, error);
	/* Each predicted stack has a filesystem_id of its own, so an earlier one's files are gone.
	 */
	snprintf(key, sizeof(key), "\nstack %ju %s", (uintmax_t)target.filesystem_id, path);
	claim = recall(ledger, key);
	if (claim)
		return claim;
	if (name) {
		target.kind = PMB_TARGET_FILE;
		target.exists = false;
		target.size_bytes = 0;
	}
	claim = new_claim(&ledger->arena, path, &target);
	if (claim && remember(ledger, key, claim))
		return claim;
	(void)pmb_fail_memory(error);
	return NULL;
}

struct pmb_claim *pmb_ledger_memory(const struct pmb_host *host, int node, struct pmb_arena *arena)
{
	const struct pmb_node *facts = pmb_host_node(host, node);
	struct pmb_target target = {
		.kind = PMB_TARGET_MEMORY,
		.readable = true,
		.writable = true,
		.in_memory = true,
		.filesystem = "memory",
		.free_bytes = facts ? facts->available_bytes : 0,
		.device = { .node = node, .size_bytes = facts ? facts->memory_bytes : 0 },
	};

	return new_claim(arena, pmb_target_describe(&target).text, &target);
}
