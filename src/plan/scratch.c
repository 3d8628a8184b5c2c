/* With scratch=1 a job runs on stand-ins for its files: new files, or slots of a bare device. */
#include "planner.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define FREE_SPACE_PARTS 20
/* Far past the CPU's caches where those matter, and quickly written where they do not. */
#define MOST_MEMORY_BYTES PMB_GIB
#define MOST_DISK_BYTES (128 * PMB_MIB)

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

struct pmb_claim *pmb_scratch_find(const struct pmb_task *task, const char *directory,
				   const char *name, struct pmb_ledger *ledger,
				   struct pmb_error *error)
{
	const struct pmb_job *job = task->job;
	bool by_mode = job->mode && ledger->plan->modes.appends;
	const struct pmb_claim *original;
	struct pmb_claim *claim;
	char own[PATH_MAX + 1] = "", home[PATH_MAX + 1] = "", stand_in[NAME_MAX + 1];

	pmb_append(own, sizeof(own), "%s%s", *name == '/' ? "" : directory, name);
	original = pmb_ledger_original(ledger, own, error);
	if (!original)
		return NULL;
	/* A device has no stand-in beside it. The guards for devices apply. */
	if (is_device(&original->target) && !task->on_stack && !*directory)
		return pmb_ledger_find(ledger, NULL, own, error);
	if (!task->on_stack && choose_home(home, directory, name, original, error))
		return NULL;
	/* Appends leave a file longer, so then each mode starts with files of its own. */
	snprintf(stand_in, sizeof(stand_in), "pmbench-%s%s%08" PRIx32 "-%.200s",
		 by_mode ? pmb_io_mode_names[job->mode] : "", by_mode ? "-" : "", hash_path(own),
		 basename(name));
	claim = pmb_ledger_scratch(ledger, task->on_stack, home, stand_in, error);
	if (claim && original->target.kind != PMB_TARGET_DIRECTORY)
		claim->original_bytes = original->target.size_bytes;
	return claim;
}

uint64_t pmb_scratch_modest_bytes(const struct pmb_task *task, const struct pmb_claim *claim)
{
	bool fast = claim->target.in_memory || *claim->target.device.namespace_mode;
	uint64_t room = task->on_stack ? task->on_stack->site.whole_bytes : claim->found.free_bytes;
	uint64_t bytes =
		PMB_MIN(room / FREE_SPACE_PARTS, fast ? MOST_MEMORY_BYTES : MOST_DISK_BYTES) /
		task->targets.count;

	return pmb_round_down(bytes, bytes < PMB_HUGE_BYTES ? 4096 : PMB_HUGE_BYTES);
}

/* A slot that must grow moves to the end, unless it is there already. */
static void fit_slot(struct pmb_claim *file, struct pmb_claim *device, uint64_t bytes)
{
	struct pmb_extent *slot = &file->now.slot, *taken = &device->now.slot;

	if (bytes <= slot->length)
		return;
	if (!slot->length || slot->offset + slot->length != taken->length)
		slot->offset =
			pmb_round_up(taken->length, bytes < PMB_HUGE_BYTES ? 4096 : PMB_HUGE_BYTES);
	slot->length = file->target.size_bytes = bytes;
	taken->length = pmb_add_capped(slot->offset, bytes);
}

int pmb_scratch_move_to_device(struct pmb_task *task, struct pmb_ledger *ledger,
			       struct pmb_error *error)
{
	struct pmb_claim **claims = task->targets.claims, *device;

	if (!task->job->scratch || !pmb_task_on_bare_stack(task))
		return 0;
	device = pmb_ledger_find(ledger, task->on_stack, NULL, error);
	if (!device)
		return -1;
	for (size_t i = 0; i < task->targets.count; i++)
		fit_slot(claims[i], device, task->geometry.spans[i].end);
	for (size_t i = 0; i < task->targets.count; i++) {
		pmb_span_shift(&task->geometry.spans[i], claims[i]->now.slot.offset);
		claims[i] = device;
	}
	return 0;
}

char *pmb_plan_next_scratch(const struct pmb_plan *plan, const struct pmb_claim **last)
{
	*last = *last ? (*last)->next : plan->ledger->named;
	while (*last && !(*last)->scratch)
		*last = (*last)->next;
	return *last ? (char *)(*last)->path : NULL;
}
