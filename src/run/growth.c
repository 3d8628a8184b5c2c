/* Lays out what a point's files lack, with several threads. */
#include "files.h"
#include "pool.h"

#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define PIECE_BYTES (32 * PMB_MIB)
#define BUFFER_BYTES (256 * PMB_KIB)
#define MOST_THREADS 16

struct growth {
	struct pmb_claim *claim;
	uint64_t from, to;
	uint64_t first_piece, pieces;
	bool begun;
};

struct layout {
	struct pmb_pool pool;
	struct pmb_point *point;
	const struct pmb_control *control;
	struct growth *growths;
	size_t count;
	uint64_t pieces, expected_bytes, start_ns;
	_Atomic uint64_t next_file, next_piece, done_bytes;
};

static bool is_filled_here(const struct growth *growth)
{
	return !(growth->claim->task->engine->traits & PMB_ENGINE_OWN_FORMAT);
}

/* Pages of tmpfs and of the page cache land on the node of the thread that first touches them. */
static int move_to_owner(const struct pmb_claim *claim, struct pmb_error *error)
{
	const struct pmb_task *task = claim->task;
	const struct pmb_placement *placement = &task->placement;
	const struct pmb_host *host = task->io.host;
	int node = host->node_of[placement->seats[claim->clone].cpu];
	cpu_set_t cpus, nodes = placement->memory_nodes;

	CPU_AND(&cpus, &pmb_host_node(host, node)->cpus, &host->allowed);
	if (claim->target.kind != PMB_TARGET_MEMORY)
		return pmb_pin(host, &cpus, placement->memory_policy, &nodes, error);
	CPU_ZERO(&nodes);
	CPU_SET(claim->target.device.node, &nodes);
	return pmb_pin(host, &cpus, MPOL_BIND, &nodes, error);
}

/* Allocating it all at once gives the filesystem its best chance of aligned extents. */
static int begin(struct growth *growth, struct pmb_error *error)
{
	const struct pmb_claim *claim = growth->claim;
	bool create = !claim->target.exists && claim->memory_fd < 0;
	int fd, code = 0;

	if (move_to_owner(claim, error))
		return -1;
	fd = open(claim->path, O_WRONLY | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0666);
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot create %s", claim->path);
	growth->begun = true;
	/* Appending is to measure allocation. A mapping needs the length, but nothing behind it. */
	if (claim->task->io.appends && !(claim->task->engine->traits & PMB_ENGINE_MAPPED))
		growth->to = growth->from;
	/* On tmpfs that would be the slow part, done by one thread and deaf to a signal. */
	if (growth->pieces && !claim->target.in_memory &&
	    fallocate(fd, 0, growth->from, growth->to - growth->from) && errno != EOPNOTSUPP)
		code = errno;
	if (!code && ftruncate(fd, growth->to))
		code = errno;
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot lay out %s", claim->path) : 0;
}

static int fill_piece(struct layout *layout, const struct growth *growth, uint64_t piece,
		      char *buffer, struct pmb_error *error)
{
	const char *path = growth->claim->path;
	uint64_t at = growth->from + piece * PIECE_BYTES, from = at;
	uint64_t to = PMB_MIN(at + PIECE_BYTES, growth->to);
	int fd, code = 0;

	if (move_to_owner(growth->claim, error))
		return -1;
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot open %s", path);
	if (!is_filled_here(growth)) {
		code = posix_fallocate(fd, from, to - from);
		at = to;
	}
	while (!code && at < to && !pmb_pool_stopping(&layout->pool)) {
		struct iovec part = { buffer, PMB_MIN(BUFFER_BYTES, to - at) };
		ssize_t written;

		pmb_filler_write(buffer, at, part.iov_len);
		written = pwritev(fd, &part, 1, at);
		if (written <= 0)
			code = written ? errno : ENOSPC;
		at += PMB_MAX(written, 0);
	}
	/* Piece by piece, so that no long sync is left to hold up a signal. */
	if (!code && sync_file_range(fd, from, to - from,
				     SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER))
		code = errno;
	close(fd);
	layout->done_bytes += at - from;
	return code ? pmb_fail_errno(error, code, "cannot lay out %s", path) : 0;
}

static int share_work(struct layout *layout, size_t index, char *buffer, struct pmb_error *error)
{
	struct pmb_pool *pool = &layout->pool;
	const struct growth *growth = layout->growths;
	uint64_t next;

	while (!pmb_pool_stopping(pool) && (next = layout->next_file++) < layout->count)
		if (begin(&layout->growths[next], error))
			return -1;
	if (!pmb_pool_gather(pool))
		return 0;
	while (!pmb_pool_stopping(pool) && (next = layout->next_piece++) < layout->pieces) {
		while (next >= growth->first_piece + growth->pieces)
			growth++;
		if (fill_piece(layout, growth, next - growth->first_piece, buffer, error))
			return -1;
	}
	if (!pmb_pool_gather(pool))
		return 0;
	for (next = index; next < layout->count && !pmb_pool_stopping(pool); next += pool->size)
		if (pmb_file_sync(layout->growths[next].claim->path, error))
			return -1;
	return 0;
}

static void work(void *context, size_t index)
{
	struct layout *layout = context;
	char *buffer = malloc(BUFFER_BYTES);
	struct pmb_error error;

	if (buffer ? share_work(layout, index, buffer, &error) : pmb_fail_memory(&error))
		pmb_pool_fail(&layout->pool, &error);
	free(buffer);
}

static void watch(void *context)
{
	struct layout *layout = context;

	layout->control->progress(layout->control->context,
				  &(struct pmb_progress){
					  .point = layout->point,
					  .stage = PMB_STAGE_LAYOUT,
					  .elapsed_ns = pmb_clock_monotonic_ns() - layout->start_ns,
					  .bytes = layout->done_bytes,
					  .expected_bytes = layout->expected_bytes,
				  });
}

/* An engine that needs a file gets one in memory, which vanishes with the process. */
static int make_memory_file(struct pmb_point *point, struct pmb_claim *claim,
			    struct pmb_error *error)
{
	struct pmb_task *task = claim->task;

	claim->memory_fd = memfd_create("pmbench", MFD_CLOEXEC);
	if (claim->memory_fd < 0)
		return pmb_fail_errno(error, errno, "cannot make a file in memory");
	claim->path = pmb_arena_printf(&point->arena, "/proc/self/fd/%d", claim->memory_fd);
	for (size_t i = 0; i < task->file_count; i++)
		if (task->spans[i].claim == claim)
			task->files[i].path = claim->path;
	return point->arena.failed ? pmb_fail_memory(error) : 0;
}

static int list_growths(struct layout *layout, struct pmb_error *error)
{
	struct pmb_point *point = layout->point;
	size_t most = 1;

	for (const struct pmb_claim *claim = point->claims; claim; claim = claim->next)
		most++;
	layout->growths = calloc(most, sizeof(*layout->growths));
	if (!layout->growths)
		return pmb_fail_memory(error);
	for (struct pmb_claim *claim = point->claims; claim; claim = claim->next) {
		struct growth growth = { claim, claim->target.size_bytes, claim->needed_bytes,
					 layout->pieces };

		if (growth.to <= growth.from || claim->task->files->anonymous ||
		    claim->task->io.creates)
			continue;
		if (claim->target.kind == PMB_TARGET_MEMORY &&
		    make_memory_file(point, claim, error))
			return -1;
		if (!claim->task->io.appends) {
			growth.pieces = (growth.to - growth.from + PIECE_BYTES - 1) / PIECE_BYTES;
			layout->expected_bytes += growth.to - growth.from;
		}
		layout->growths[layout->count++] = growth;
		layout->pieces += growth.pieces;
	}
	return 0;
}

/* A failure here must not hide the one that led to it. */
static void undo(const struct layout *layout)
{
	for (const struct growth *growth = layout->growths;
	     growth < layout->growths + layout->count; growth++) {
		if (!growth->begun || growth->claim->memory_fd >= 0)
			continue;
		if (growth->claim->target.exists)
			(void)!truncate(growth->claim->path, growth->from);
		else
			unlink(growth->claim->path);
	}
}

/* A file that is only partly written would pass for a whole one next time, so it is undone. */
int pmb_run_lay_out(struct pmb_point *point, const struct pmb_control *control,
		    struct pmb_error *error)
{
	struct layout layout = { .point = point,
				 .control = control,
				 .start_ns = pmb_clock_monotonic_ns() };
	struct pmb_pool_work task = {
		.work = work, .watch = watch, .context = &layout, .signal = control->signal
	};
	int status = list_growths(&layout, error);

	if (!status && layout.count) {
		task.threads = PMB_MIN(CPU_COUNT(&point->tasks->io.host->allowed), MOST_THREADS);
		task.threads = PMB_MIN(task.threads, PMB_MAX(layout.pieces, layout.count));
		status = pmb_pool_run(&layout.pool, &task, error);
	}
	if (layout.pool.stop)
		undo(&layout);
	else if (!status)
		point->laid_out = true;
	free(layout.growths);
	return status;
}
