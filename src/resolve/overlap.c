/* Where threads use the same bytes. A target is known by what it is, not by its name. */
#include "resolver.h"

#include <stdlib.h>

/* What one thread uses of one target. */
struct piece {
	const struct pmb_claim *claim;
	uint64_t from, to;
	struct pmb_task *task;
	bool doubled; /* several threads have this very piece */
};

struct pieces {
	struct piece *items;
	size_t count;
	struct pmb_arena arena;
};

enum reach {
	WHOLE_RANGE,
	WORKING_SET, /* likewise, but reads that are apart have no use for the range */
	BY_QUOTA,    /* a sequential job may stop before the end of its range */
};

/* On a shared target, the threads are those of @all hosts or of this one. */
static void add_pieces(struct pieces *pieces, const struct pmb_task *task,
		       const struct pmb_geometry *geometry, enum reach reach, bool all)
{
	const struct pmb_pattern *pattern = &task->pattern;
	const unsigned sharers = all ? pmb_sharers(task) : pmb_host_threads(task);
	bool in_order =
		reach == BY_QUOTA && pmb_pattern_is_sequential(pattern) && !pattern->stride_bytes;

	for (size_t i = 0; i < task->targets.count; i++) {
		const struct pmb_span *span = &geometry->spans[i];
		const unsigned threads = span->step ? sharers : 1;
		struct piece piece = { task->targets.claims[i], span->used.offset,
				       span->used.offset + span->used.length,
				       (struct pmb_task *)task };

		if (reach == WORKING_SET && pattern->reads_apart) {
			piece.from = span->filled.offset;
			piece.to = piece.from + span->filled.length;
			PMB_PUSH(&pieces->arena, pieces->items, pieces->count, piece);
			continue;
		}
		/* The threads of a script interleave, and never meet. */
		if (pattern->script)
			PMB_PUSH(&pieces->arena, pieces->items, pieces->count, piece);
		piece.doubled = task->targets.shared && !span->step && pmb_sharers(task) > 1;
		for (unsigned thread = 0; !pattern->script && thread < threads; thread++) {
			struct pmb_extent extent = pmb_span_extent(
				task, span, all ? thread : pmb_thread_place(task, thread));
			uint64_t most = pmb_quota_loop_bytes(&geometry->quota, pattern, UINT64_MAX);

			piece.from = extent.offset;
			piece.to = extent.offset +
				   PMB_MIN(extent.length, in_order ? most : UINT64_MAX);
			PMB_PUSH(&pieces->arena, pieces->items, pieces->count, piece);
		}
	}
}

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	if (x->claim != y->claim)
		return (uintptr_t)x->claim > (uintptr_t)y->claim ? 1 : -1;
	return (x->from > y->from) - (x->from < y->from);
}

/* Returns the bytes that the pieces cover, and shows @meet each piece that meets another. */
static uint64_t sweep(struct pieces *pieces,
		      void (*meet)(struct pmb_task *task, const struct pmb_task *other,
				   void *context),
		      void *context)
{
	const struct piece *furthest = NULL;
	uint64_t bytes = 0;

	if (pieces->count)
		qsort(pieces->items, pieces->count, sizeof(*pieces->items), compare_pieces);
	for (size_t i = 0; i < pieces->count; i++) {
		const struct piece *piece = &pieces->items[i];
		bool meets =
			furthest && furthest->claim == piece->claim && piece->from < furthest->to;

		if (meet && piece->doubled)
			meet(piece->task, piece->task, context);
		if (meet && meets) {
			meet(piece->task, furthest->task, context);
			meet(furthest->task, piece->task, context);
		}
		if (meets && piece->to <= furthest->to)
			continue;
		bytes = pmb_add_capped(bytes, piece->to - (meets ? furthest->to : piece->from));
		furthest = piece;
	}
	pieces->count = 0;
	return bytes;
}

static int finish(struct pieces *pieces)
{
	bool failed = pieces->arena.failed;

	pmb_arena_free(&pieces->arena);
	return failed ? -1 : 0;
}

int pmb_geometry_cover(const struct pmb_geometry *geometry, const struct pmb_task *task, bool all,
		       uint64_t *bytes)
{
	const struct pmb_world *world = task->world;
	struct pieces pieces = { 0 };

	add_pieces(&pieces, task, geometry, geometry->quota_narrows ? BY_QUOTA : WORKING_SET, all);
	*bytes = sweep(&pieces, NULL, NULL);
	/* What this rank cannot see is taken to be like what it can. */
	if (!task->targets.across_ranks)
		*bytes = pmb_multiply_capped(*bytes, all ? world->size : world->local_size);
	else if (all && !task->targets.shared)
		*bytes = pmb_multiply_capped(*bytes, world->size) / world->local_size;
	return finish(&pieces);
}

static const char *remedy_for(const struct pmb_task *task, const struct pmb_task *other)
{
	if (task != other)
		return "give the sections different files or offsets, or put stonewall between "
		       "them";
	if (task->job->range == PMB_SPLIT || task->pattern.script ||
	    task->threads * task->world->size == 1)
		return "name each file only once, and give each thread names of its own";
	if (task->job->file_append)
		return "leave filename and filename_format out, for a file a thread";
	return pmb_amount_given(task->job->offset_increment)
		       ? "give each thread its own bytes, with range=split in the place of "
			 "offset_increment"
		       : "give each thread its own bytes, with range=split";
}

static void note_overlap(struct pmb_task *task, const struct pmb_task *other, void *context)
{
	(void)context;
	if (!task->overlap || task == other)
		task->overlap = remedy_for(task, other);
}

static void refuse_tearing(struct pmb_task *task, const struct pmb_task *other, void *error)
{
	if (task->job->verify)
		pmb_error_set(error, 0, remedy_for(task, other),
			      "job '%s' cannot verify: two threads write the same sectors, and "
			      "would tear them",
			      task->job->name);
}

int pmb_point_find_overlaps(struct pmb_point *point, struct pmb_error *error)
{
	const struct pmb_task *end = point->tasks + point->task_count;
	struct pieces pieces = { 0 };

	for (const struct pmb_task *task = point->tasks; task < end; task++)
		if (pmb_task_has_targets(task))
			add_pieces(&pieces, task, &task->geometry, BY_QUOTA, true);
	sweep(&pieces, note_overlap, NULL);
	/* A ramp has no quota. */
	for (const struct pmb_task *task = point->tasks; task < end; task++)
		if (task->io.writes)
			add_pieces(&pieces, task, &task->geometry,
				   task->job->ramp_time_ns ? WHOLE_RANGE : BY_QUOTA, true);
	*error->message = '\0';
	sweep(&pieces, refuse_tearing, error);
	if (finish(&pieces))
		return pmb_fail_memory(error);
	return *error->message ? -1 : 0;
}
