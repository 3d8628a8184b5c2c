/*
 * An append begins where its file ended, and its sectors are as large as that offset allows. The
 * job file tells neither, but the stamps do: each step leaves a stretch with its own number, and
 * the last stretches of a file are those of the last run.
 */
#include "history.h"

#include <fcntl.h>
#include <unistd.h>

#define CHUNK_BYTES PMB_MIB
#define MOST_SECTOR_BYTES 4096

/* Good sectors that follow each other in a file, and have the same stamp. */
struct stretch {
	uint32_t stamp, sector_bytes;
	uint64_t from, to;
};

struct search {
	struct pmb_history *history;
	struct pmb_arena arena;
	struct stretch *stretches;
	size_t count;
	/* While one stretch is placed: */
	uint32_t block_bytes;
	int64_t earliest, latest; /* that its start can be */
};

int pmb_appends_note(struct pmb_expected *expected, const struct pmb_step *step,
		     const struct pmb_task *task, size_t target, struct pmb_error *error)
{
	struct pmb_history *history = pmb_history_of(expected, task, target);
	/* A range that came from the file's size may have lain anywhere. */
	const struct pmb_extent used = task->geometry.sized_by_target
					       ? (struct pmb_extent){ 0, PMB_MAX_SIZE_BYTES }
					       : task->geometry.spans[target].used;
	struct pmb_append append = { step->number };

	if (!task->job->file_append) {
		if (!history->stamped_to || used.offset < history->stamped_from)
			history->stamped_from = used.offset;
		history->stamped_to = PMB_MAX(history->stamped_to, used.offset + used.length);
		return 0;
	}
	if (task->io.least_bytes == task->io.most_bytes && task->targets.per_thread == 1 &&
	    pmb_task_action(task, target)->writers == 1 && !task->job->optional)
		append.block_bytes = task->io.most_bytes;
	if (!PMB_PUSH(&expected->arena, history->appends, history->append_count, append))
		return pmb_fail_memory(error);
	return 0;
}

const struct pmb_append *pmb_append_of(const struct pmb_history *history,
				       const struct pmb_step *step)
{
	for (size_t i = 0; i < history->append_count; i++)
		if (history->appends[i].step == step->number)
			return &history->appends[i];
	return NULL;
}

typedef void sector_visitor(struct search *search, const char *sector, uint32_t bytes,
			    uint64_t offset);

static void add_to_stretch(struct search *search, const char *sector, uint32_t bytes,
			   uint64_t offset)
{
	const struct stretch found = { pmb_sector_stamp(sector), bytes, offset, offset + bytes };

	if (search->count && search->stretches[search->count - 1].stamp == found.stamp)
		search->stretches[search->count - 1].to = found.to;
	else
		PMB_PUSH(&search->arena, search->stretches, search->count, found);
}

/* A sector says which write it is from, but not where in that write it lies. */
static void narrow_start(struct search *search, const char *sector, uint32_t bytes, uint64_t offset)
{
	int64_t latest = (int64_t)(offset - (pmb_sector_ordinal(sector) - 1) * search->block_bytes);

	search->latest = PMB_MIN(search->latest, latest);
	search->earliest = PMB_MAX(search->earliest, latest + bytes - search->block_bytes);
}

/* What cannot be read has no stamps here. The check itself reports the error. */
static void visit_sectors(struct search *search, int fd, char *buffer, struct stretch range,
			  sector_visitor *visit)
{
	const struct pmb_history *history = search->history;

	for (uint64_t chunk = range.from; chunk < range.to; chunk += CHUNK_BYTES) {
		ssize_t got = pread(fd, buffer, CHUNK_BYTES + MOST_SECTOR_BYTES, (off_t)chunk);
		uint32_t bytes;

		for (ssize_t at = 0;
		     at < PMB_MIN(got, (ssize_t)CHUNK_BYTES) && chunk + at < range.to;
		     at += PMB_MAX(bytes, 8U)) {
			const uint64_t offset = chunk + at;

			bytes = pmb_sector_size(buffer + at, got - at, offset);
			if (bytes &&
			    (offset < history->stamped_from || offset >= history->stamped_to))
				visit(search, buffer + at, bytes, offset);
		}
	}
}

static int search_file(struct pmb_history *history, const struct pmb_action *action,
		       struct pmb_error *error)
{
	struct search search = { history };
	char *buffer = pmb_arena_array(&search.arena, CHUNK_BYTES + MOST_SECTOR_BYTES, 1);
	int fd = open(action->path, O_RDONLY | O_CLOEXEC), status;

	if (buffer && fd >= 0)
		visit_sectors(&search, fd, buffer,
			      (struct stretch){ .to = action->target->size_bytes }, add_to_stretch);
	for (size_t back = 1; back <= PMB_MIN(search.count, history->append_count); back++) {
		const struct stretch stretch = search.stretches[search.count - back];
		struct pmb_append *append = &history->appends[history->append_count - back];

		append->sector_bytes = stretch.sector_bytes;
		append->unbroken_from = stretch.from;
		if (!append->block_bytes)
			continue;
		search.block_bytes = append->block_bytes;
		search.earliest = 0;
		search.latest = INT64_MAX;
		visit_sectors(&search, fd, buffer, stretch, narrow_start);
		append->placed = search.earliest == search.latest;
		append->offset = search.earliest;
	}
	if (fd >= 0)
		close(fd);
	history->searched = true;
	status = search.arena.failed ? pmb_fail_memory(error) : 0;
	pmb_arena_free(&search.arena);
	return status;
}

static int refit(struct pmb_expected *expected, const struct pmb_step *step, struct pmb_task *task,
		 struct pmb_error *error)
{
	for (size_t i = 0; i < task->targets.count; i++) {
		struct pmb_history *history = pmb_history_of(expected, task, i);
		const struct pmb_append *append = pmb_append_of(history, step);

		if (!history->searched && search_file(history, pmb_task_action(task, i), error))
			return -1;
		/* If nothing came after it, the file's size has given the right answer. */
		if (history->resized_until > step->point->index + 1 && append->sector_bytes &&
		    !(task->io.least_bytes % append->sector_bytes) &&
		    !(task->io.most_bytes % append->sector_bytes))
			task->sector_bytes = append->sector_bytes;
	}
	return 0;
}

struct walk {
	struct pmb_expected *expected;
	pmb_step_visitor *visit;
	void *context;
};

static int refit_step(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	const struct walk *walk = context;

	PMB_EACH_TASK(task, step)
		if (task->job->file_append && task->sector_bytes && task->io.writes &&
		    refit(walk->expected, step, task, error))
			return -1;
	return walk->visit(walk->context, step, error);
}

int pmb_expected_walk(struct pmb_expected *expected, pmb_step_visitor *visit, void *context,
		      struct pmb_error *error)
{
	return pmb_plan_walk(expected->plan, refit_step, &(struct walk){ expected, visit, context },
			     error);
}
