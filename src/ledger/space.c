/* Whether a step fits into the free space of each filesystem, and the memory of each node. */
#include "building.h"

/* A filesystem, or a node's memory. */
struct pmb_volume {
	dev_t filesystem_id;
	int node;
	double free_bytes;   /* before the step */
	double booked_bytes; /* by the step, less what it removes first */
	struct pmb_volume *next;
};

static struct pmb_volume *volume_of(struct pmb_ledger *ledger, const struct pmb_target *target)
{
	int node = target->kind == PMB_TARGET_MEMORY ? target->device.node : PMB_NO_NODE;
	struct pmb_volume *volume;

	for (volume = ledger->volumes; volume; volume = volume->next)
		if (volume->filesystem_id == target->filesystem_id && volume->node == node)
			return volume;
	volume = pmb_arena_array(&ledger->catalog->arena, 1, sizeof(*volume));
	if (volume) {
		*volume =
			(struct pmb_volume){ target->filesystem_id, node,
					     (double)target->free_bytes, .next = ledger->volumes };
		ledger->volumes = volume;
	}
	return volume;
}

/* How many times the space is taken: by each rank's memory, or by each host's own files. */
static double copies_of(const struct pmb_action *action, const struct pmb_world *world)
{
	if (action->target->kind == PMB_TARGET_MEMORY)
		return world->local_size;
	return action->target->remote && action->users < world->size
		       ? (double)world->size / world->local_size
		       : 1;
}

/* A file that another host wrote for this step has had its space counted among the copies. */
static double growth_of(const struct pmb_action *action, const struct pmb_world *world)
{
	uint64_t before = action->from_bytes;

	if (action->origin == PMB_ORIGIN_REMOVED) {
		before = action->target->size_bytes;
		before -= PMB_MIN(before, action->claim->now.hole_bytes);
	}
	if (action->claim->now.unfinished)
		before += action->claim->now.unfinished_bytes;
	return ((double)pmb_action_taken_bytes(action) - (double)before) * copies_of(action, world);
}

void pmb_ledger_clear_bookings(struct pmb_ledger *ledger)
{
	for (struct pmb_volume *volume = ledger->volumes; volume; volume = volume->next)
		volume->booked_bytes = 0;
}

int pmb_task_book_space(const struct pmb_task *task, struct pmb_ledger *ledger,
			struct pmb_error *error)
{
	const char *remedy = "choose a smaller size (it is for each thread), or free some space";
	const struct pmb_action *short_of = NULL;
	const struct pmb_volume *full = NULL;

	for (size_t i = 0; i < task->targets.count; i++) {
		struct pmb_action *action = pmb_task_action(task, i);
		struct pmb_volume *volume = volume_of(ledger, action->target);
		double growth = growth_of(action, task->world);

		if (!volume)
			return pmb_fail_memory(error);
		volume->booked_bytes += growth - action->booked_bytes;
		action->booked_bytes = growth;
	}
	for (size_t i = 0; !full && i < task->targets.count; i++) {
		short_of = pmb_task_action(task, i);
		full = volume_of(ledger, short_of->target);
		if (!short_of->preparation || full->booked_bytes <= full->free_bytes)
			full = NULL;
	}
	if (!full)
		return 0;
	if (task->kind->space_remedy)
		remedy = task->kind->space_remedy;
	return pmb_fail(error, remedy,
			"not enough space for %s: the job needs %s more there, and %s will be free",
			short_of->path, pmb_format_bytes(full->booked_bytes).text,
			pmb_format_bytes(full->free_bytes).text);
}

void pmb_ledger_settle_space(struct pmb_ledger *ledger, const struct pmb_action *action)
{
	struct pmb_volume *volume = volume_of(ledger, action->target);

	volume->free_bytes -= action->booked_bytes;
	if (action->fate == PMB_DELETED_AFTER)
		volume->free_bytes += (double)pmb_action_taken_bytes(action) *
				      copies_of(action, ledger->catalog->request->world);
}
