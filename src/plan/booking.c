/* Books a point's files, and the space that they need, into the ledger. */
#include "planner.h"

/* A filesystem, or a node's memory. */
struct pmb_volume {
	dev_t filesystem_id;
	int node;
	uint64_t free_bytes;
	uint64_t asked_bytes; /* by the task being booked */
	struct pmb_volume *next;
};

static bool takes_space(const struct pmb_claim *claim)
{
	return claim->target.kind == PMB_TARGET_FILE || claim->target.kind == PMB_TARGET_MEMORY;
}

static struct pmb_volume *volume_of(struct pmb_ledger *ledger, const struct pmb_target *target)
{
	int node = target->kind == PMB_TARGET_MEMORY ? target->device.node : PMB_NO_NODE;
	struct pmb_volume *volume;

	for (volume = ledger->volumes; volume; volume = volume->next)
		if (volume->filesystem_id == target->filesystem_id && volume->node == node)
			return volume;
	volume = pmb_arena_array(&ledger->arena, 1, sizeof(*volume));
	if (volume) {
		*volume = (struct pmb_volume){ target->filesystem_id, node, target->free_bytes,
					       .next = ledger->volumes };
		ledger->volumes = volume;
	}
	return volume;
}

static uint64_t growth_bytes(const struct pmb_task *task, size_t file)
{
	const struct pmb_claim *claim = task->spans[file].claim;
	uint64_t has = PMB_MAX(claim->needed_bytes, claim->target.size_bytes);
	uint64_t needs = pmb_task_file_bytes(task, file);

	return takes_space(claim) && needs > has ? needs - has : 0;
}

static int check_space(struct pmb_ledger *ledger, const struct pmb_task *task,
		       struct pmb_error *error)
{
	const struct pmb_claim *short_of = NULL;
	struct pmb_volume *volume, *full = NULL;

	for (volume = ledger->volumes; volume; volume = volume->next)
		volume->asked_bytes = 0;
	for (size_t i = 0; i < task->file_count; i++) {
		volume = volume_of(ledger, &task->spans[i].claim->target);
		if (!volume)
			return pmb_fail_memory(error);
		volume->asked_bytes = pmb_add_capped(volume->asked_bytes, growth_bytes(task, i));
		if (!full && volume->asked_bytes > volume->free_bytes) {
			full = volume;
			short_of = task->spans[i].claim;
		}
	}
	if (!full)
		return 0;
	return pmb_fail(error, "choose a smaller size (it is for each thread), or free some space",
			"not enough space for %s: the job needs %s more there, and %s will be free",
			short_of->path, pmb_format_bytes(full->asked_bytes).text,
			pmb_format_bytes(full->free_bytes).text);
}

static void note_overlap(struct pmb_point *point, struct pmb_task *task, size_t file)
{
	for (struct pmb_task *other = point->tasks; other < task; other++)
		for (size_t i = 0; i < other->file_count && !(other->overlaps && task->overlaps);
		     i++)
			if (other->spans[i].claim == task->spans[file].claim &&
			    pmb_tasks_intersect(other, i, task, file))
				other->overlaps = task->overlaps = true;
}

/* Bytes that one task appends must not be laid out for another. */
static int check_appends(const struct pmb_task *task, struct pmb_error *error)
{
	for (size_t i = 0; i < task->file_count; i++) {
		const struct pmb_claim *claim = task->spans[i].claim;
		uint64_t filled =
			task->io.appends ? claim->needed_bytes : pmb_task_file_bytes(task, i);

		if (claim->task && claim->task->io.appends != task->io.appends &&
		    filled > claim->target.size_bytes)
			return pmb_fail(error,
					"put stonewall between them, or lower the other's size",
					"of this job and '%s', one appends to %s while the other "
					"uses bytes past its end",
					claim->task->name, claim->path);
	}
	return 0;
}

/* An appender keeps the new bytes from being filled, and a mapped one needs the length set. */
static bool decides_growth(const struct pmb_task *task, const struct pmb_task *earlier)
{
	return task->io.appends &&
	       (!earlier->io.appends || task->engine->traits & PMB_ENGINE_MAPPED);
}

int pmb_ledger_book(struct pmb_ledger *ledger, struct pmb_point *point, struct pmb_task *task,
		    struct pmb_error *error)
{
	if (task->engine->traits & PMB_ENGINE_NO_TARGET)
		return 0;
	if (check_appends(task, error) || check_space(ledger, task, error))
		return -1;
	for (size_t i = 0; i < task->file_count; i++) {
		struct pmb_claim *claim = task->spans[i].claim;
		uint64_t growth = growth_bytes(task, i);

		volume_of(ledger, &claim->target)->free_bytes -= growth;
		point->layout_bytes += growth;
		claim->needed_bytes = PMB_MAX(claim->needed_bytes, pmb_task_file_bytes(task, i));
		if (task->io.writes)
			claim->scratch = task->makes_files;
		claim->unlink |= task->unlink && claim->target.kind == PMB_TARGET_FILE &&
				 (task->io.writes || task->phased || !claim->target.exists);
		if (!claim->task) {
			claim->next = point->claims;
			point->claims = claim;
		} else if (claim->task != task) {
			note_overlap(point, task, i);
		}
		if (!claim->task || decides_growth(task, claim->task)) {
			claim->task = task;
			claim->clone = task->shared ? 0 : i / task->files_per_clone;
		}
	}
	return 0;
}

void pmb_ledger_settle(struct pmb_ledger *ledger, struct pmb_point *point)
{
	pmb_ledger_settle_stacks(ledger, point);
	for (struct pmb_claim *claim = point->claims; claim; claim = claim->next) {
		struct pmb_target *target = &claim->target;

		if (claim->task->makes_files && target->size_bytes > claim->needed_bytes) {
			volume_of(ledger, target)->free_bytes +=
				target->size_bytes - claim->needed_bytes;
			target->size_bytes = claim->needed_bytes;
		}
		target->exists = true;
		target->size_bytes = PMB_MAX(target->size_bytes, claim->needed_bytes);
		if (claim->unlink || target->kind == PMB_TARGET_MEMORY) {
			volume_of(ledger, target)->free_bytes += target->size_bytes;
			target->exists = false;
			target->size_bytes = target->inode = 0;
		}
		claim->task = NULL;
		claim->needed_bytes = 0;
		claim->unlink = false;
	}
}
