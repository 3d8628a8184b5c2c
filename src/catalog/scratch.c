/* With scratch=1 a job runs on stand-ins for its files: new files, or slots of a bare device. */
#include "pmbench/catalog.h"
#include "pmbench/files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint32_t hash_names(uint32_t hash, const char *path)
{
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length > (size_t)(*path == '.'))
			hash = XXH32(path, length, hash);
	}
	return hash;
}

/* The same for all the spellings of one file, whether or not it exists. */
static uint32_t hash_path(const char *path)
{
	const char *base = basename(path);
	char directory[PATH_MAX + 2], real[PATH_MAX];

	if (realpath(path, real))
		return hash_names(0, real);
	snprintf(directory, sizeof(directory), "%.*s.", (int)(base - path), path);
	return hash_names(hash_names(0, realpath(directory, real) ? real : directory), base);
}

static bool is_device(const struct pmb_target *target)
{
	return target->kind == PMB_TARGET_BLOCK || target->kind == PMB_TARGET_DEVDAX;
}

/* The directory for a stand-in, which is on the filesystem of the file that the job would use. */
static int choose_home(char home[PATH_MAX + 1], const char *directory, const char *name,
		       const struct pmb_claim *original, struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "job's file", .named = true };
	const struct pmb_target *target = &original->target;
	const bool moved = *directory && *name == '/';
	struct stat status;

	if (*directory)
		snprintf(home, PATH_MAX + 1, "%s", directory);
	else
		snprintf(home, PATH_MAX + 1, "%.*s", (int)(basename(name) - name), name);
	if (moved)
		return 0;
	if (!target->exists && !lstat(original->path, &status))
		return pmb_fail(error, "repair or remove it",
				"%s is a broken link, or is neither a file nor a device",
				original->path);
	if (target->kind != PMB_TARGET_FILE || !target->filesystem_id ||
	    stat(*home ? home : ".", &status) || status.st_dev == target->filesystem_id)
		return 0;
	if (pmb_file_check(original->path, &rules, error))
		return -1;
	if (!realpath(original->path, home))
		snprintf(home, PATH_MAX + 1, "%s", original->path);
	*basename(home) = '\0';
	return 0;
}

struct pmb_claim *pmb_catalog_stand_in(struct pmb_catalog *catalog,
				       const struct pmb_stack_site *on_stack, const char *directory,
				       const char *name, const char *variant,
				       struct pmb_error *error)
{
	const struct pmb_claim *original;
	struct pmb_claim *claim;
	char own[PATH_MAX + 1] = "", home[PATH_MAX + 1] = "", stand_in[NAME_MAX + 1] = "pmbench-";

	pmb_append(own, sizeof(own), "%s%s", *name == '/' ? "" : directory, name);
	original = pmb_catalog_original(catalog, own, error);
	if (!original)
		return NULL;
	/* A device has no stand-in beside it. The guards for devices apply. */
	if (is_device(&original->target) && !on_stack && !*directory)
		return pmb_catalog_find(catalog, NULL, own, error);
	if (!on_stack && choose_home(home, directory, name, original, error))
		return NULL;
	if (variant)
		pmb_append(stand_in, sizeof(stand_in), "%s-", variant);
	pmb_append(stand_in, sizeof(stand_in), "%08" PRIx32 "-%.200s", hash_path(own),
		   basename(name));
	claim = pmb_catalog_scratch(catalog, on_stack, home, stand_in, error);
	if (claim && original->target.kind != PMB_TARGET_DIRECTORY)
		claim->original_bytes = original->target.size_bytes;
	return claim;
}

/* A slot that must grow moves to the end, unless it is there already. */
void pmb_claim_fit_slot(struct pmb_claim *file, struct pmb_claim *device, uint64_t bytes)
{
	struct pmb_extent *slot = &file->now.slot, *taken = &device->now.slot;

	if (bytes <= slot->length)
		return;
	if (!slot->length || slot->offset + slot->length != taken->length)
		slot->offset =
			pmb_round_up(taken->length, bytes < PMB_HUGE_BYTES ? 4096 : PMB_HUGE_BYTES);
	slot->length = bytes;
	file->target.size_bytes = bytes;
	taken->length = pmb_add_capped(slot->offset, bytes);
}
