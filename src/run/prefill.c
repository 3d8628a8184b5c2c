/* Adds what a step's files lack, with several threads. */
#include "files.h"
#include "pmbench/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define PIECE_BYTES (32 * PMB_MIB)
#define BUFFER_BYTES (256 * PMB_KIB)
#define MOST_THREADS 16

struct growth {
	struct pmb_action *action;
	uint64_t from, filled_to, to; /* past @filled_to, the file gets only a length */
	uint64_t first_piece, pieces;
	bool made, grown;
};

struct prefill {
	struct pmb_pool pool;
	struct pmb_step *step;
	const struct pmb_control *control;
	struct growth *growths;
	size_t count;
	struct pmb_arena arena;
	uint64_t pieces, expected_bytes, start_ns;
	_Atomic uint64_t next_file, next_piece, done_bytes;
};

/* Pages of tmpfs and of the page cache land on the node of the thread that first touches them. */
static int move_to_owner(const struct pmb_action *action, struct pmb_error *error)
{
	const struct pmb_task *task = action->task;
	const struct pmb_placement *placement = &task->placement;
	const struct pmb_host *host = task->host;
	int node = host->node_of[placement->cpu_of[action->thread]];
	cpu_set_t cpus, nodes = placement->memory_nodes;

	CPU_AND(&cpus, &pmb_host_node(host, node)->cpus, &host->allowed);
	CPU_SET(placement->cpu_of[action->thread], &cpus);
	if (action->target->kind != PMB_TARGET_MEMORY)
		return pmb_pin(host, &cpus, placement->memory_policy, &nodes, error);
	CPU_ZERO(&nodes);
	CPU_SET(action->target->device.node, &nodes);
	return pmb_pin(host, &cpus, MPOL_BIND, &nodes, error);
}

static int allocate(int fd, const struct pmb_job *job, uint64_t bytes)
{
	const bool keeps = job->fallocate == PMB_FALLOCATE_KEEP;

	if (job->fallocate == PMB_FALLOCATE_POSIX)
		return (errno = posix_fallocate(fd, 0, bytes)) ? -1 : 0;
	if (keeps || job->fallocate == PMB_FALLOCATE_NATIVE) {
		int code = fallocate(fd, keeps ? FALLOC_FL_KEEP_SIZE : 0, 0, bytes) ? errno : 0;

		if (code != EOPNOTSUPP && (code || !keeps))
			return code ? -1 : 0;
	}
	/* Verify takes a file that is shorter than its job's range for one that lost its end. */
	return (keeps || job->fallocate == PMB_FALLOCATE_NONE) && !job->verify
		       ? 0
		       : ftruncate(fd, bytes);
}

/* All at once gives the filesystem its best chance of aligned extents. */
static int reserve(const struct growth *growth, int fd)
{
	struct pmb_extent left = { growth->from,
				   growth->filled_to - PMB_MIN(growth->from, growth->filled_to) };

	while (left.length) {
		struct pmb_extent part = pmb_parts_take(growth->action->touched, &left, UINT64_MAX);

		if (part.length && fallocate(fd, 0, part.offset, part.length))
			return -1;
	}
	return 0;
}

/* Another rank or another process may have made the file longer by now. It is never cut. */
static int grow(struct growth *growth, int fd)
{
	const struct pmb_recipe *recipe = pmb_task_mapping_recipe(growth->action->task);
	struct stat status;

	if (fstat(fd, &status))
		return -1;
	growth->from = status.st_size;
	growth->made = pmb_action_is_fresh(growth->action) && growth->action->memory_fd < 0 &&
		       !growth->from;
	if (recipe && growth->made && pmb_recipe_hint_extents(recipe, fd))
		return -1;
	growth->grown = growth->from < growth->to;
	if (!growth->grown)
		return 0;
	if (growth->action->preparation == PMB_ALLOCATE)
		return allocate(fd, growth->action->task->job, growth->to);
	/* On tmpfs that would be the slow part, done by one thread and deaf to a signal. */
	if (growth->pieces && !growth->action->target->in_memory) {
		const bool reserved = !reserve(growth, fd);

		if (reserved && !growth->action->touched && growth->filled_to == growth->to)
			return 0;
		if (!reserved && errno != EOPNOTSUPP)
			return -1;
	}
	return ftruncate(fd, growth->to);
}

static int begin(struct growth *growth, struct pmb_error *error)
{
	struct pmb_action *action = growth->action;
	const bool alone = action->task->world->size == 1;
	int fd, code;

	if (move_to_owner(action, error))
		return -1;
	fd = pmb_identity_open(action->path, O_WRONLY | O_CREAT | (alone ? O_EXCL : 0),
			       &action->identity, error);
	if (fd < 0)
		return -1;
	code = grow(growth, fd) ? errno : 0;
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot prefill %s", action->path) : 0;
}

/* Returns an errno, or 0. */
static int write_filler(struct prefill *prefill, const struct pmb_task *task, int fd,
			struct pmb_extent part, char *buffer)
{
	const bool zeros = task->job->zero_buffers && (!task->io.writes || task->job->create_only);
	const uint64_t to = part.offset + part.length;

	for (uint64_t at = part.offset; at < to && !pmb_pool_stopping(&prefill->pool);) {
		struct iovec chunk = { buffer, PMB_MIN(BUFFER_BYTES, to - at) };
		ssize_t written;

		if (zeros)
			memset(buffer, 0, chunk.iov_len);
		else
			pmb_filler_write(buffer, at, chunk.iov_len);
		written = pwritev(fd, &chunk, 1, at);
		if (written <= 0)
			return written ? errno : ENOSPC;
		at += written;
	}
	return 0;
}

static int fill_piece(struct prefill *prefill, const struct growth *growth, uint64_t piece,
		      char *buffer, struct pmb_error *error)
{
	struct pmb_action *action = growth->action;
	const uint64_t from = growth->from + piece * PIECE_BYTES;
	const uint64_t length =
		from < growth->filled_to ? PMB_MIN(PIECE_BYTES, growth->filled_to - from) : 0;
	struct pmb_extent left = { from, length };
	const uint64_t bytes = pmb_parts_bytes(action->touched, left);
	int fd, code = 0;

	if (!bytes)
		return 0;
	if (move_to_owner(action, error))
		return -1;
	fd = pmb_identity_open(action->path, O_WRONLY, &action->identity, error);
	if (fd < 0)
		return -1;
	if (action->preparation == PMB_FORMAT) {
		code = posix_fallocate(fd, from, length);
		left.length = 0;
	}
	while (!code && left.length)
		code = write_filler(prefill, action->task, fd,
				    pmb_parts_take(action->touched, &left, UINT64_MAX), buffer);
	/* Piece by piece, so that no long sync is left to hold up a signal. */
	if (!code &&
	    sync_file_range(fd, from, length, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER))
		code = errno;
	close(fd);
	prefill->done_bytes += bytes;
	return code ? pmb_fail_errno(error, code, "cannot prefill %s", action->path) : 0;
}

static int share_work(struct prefill *prefill, size_t index, char *buffer, struct pmb_error *error)
{
	struct pmb_pool *pool = &prefill->pool;
	const struct growth *growth = prefill->growths;
	uint64_t next;

	while (!pmb_pool_stopping(pool) && (next = prefill->next_file++) < prefill->count)
		if (begin(&prefill->growths[next], error))
			return -1;
	if (!pmb_pool_wait_all(pool))
		return 0;
	while (!pmb_pool_stopping(pool) && (next = prefill->next_piece++) < prefill->pieces) {
		while (next >= growth->first_piece + growth->pieces)
			growth++;
		if (fill_piece(prefill, growth, next - growth->first_piece, buffer, error))
			return -1;
	}
	if (!pmb_pool_wait_all(pool))
		return 0;
	for (next = index; next < prefill->count && !pmb_pool_stopping(pool);
	     next += pool->all.size) {
		growth = &prefill->growths[next];
		if ((growth->made || growth->grown) &&
		    pmb_file_sync(growth->action->path, &growth->action->identity, error))
			return -1;
	}
	return 0;
}

static void work(void *context, size_t index)
{
	struct prefill *prefill = context;
	char *buffer = malloc(BUFFER_BYTES);
	struct pmb_error error;

	if (buffer ? share_work(prefill, index, buffer, &error) : pmb_fail_memory(&error))
		pmb_pool_fail(&prefill->pool, &error);
	free(buffer);
}

static void watch(void *context)
{
	struct prefill *prefill = context;

	prefill->control->progress(
		prefill->control->context,
		&(struct pmb_progress){
			.step = prefill->step,
			.stage = PMB_STAGE_PREFILL,
			.elapsed_ns = pmb_clock_monotonic_ns() - prefill->start_ns,
			.bytes = prefill->done_bytes,
			.expected_bytes = prefill->expected_bytes,
		});
}

/* An engine that needs a file gets one in memory, which vanishes with the process. */
static int make_memory_file(struct pmb_step *step, struct pmb_action *action,
			    struct pmb_error *error)
{
	const struct pmb_task *task = action->task;

	action->memory_fd = memfd_create("pmbench", MFD_CLOEXEC);
	if (action->memory_fd < 0)
		return pmb_fail_errno(error, errno, "cannot make a file in memory");
	action->path = pmb_arena_printf(&step->arena, "/proc/self/fd/%d", action->memory_fd);
	action->identity = pmb_identity_of(action->path);
	for (size_t i = 0; i < task->file_count; i++)
		if (task->files[i].target == action->target)
			task->files[i].path = action->path;
	return step->arena.failed ? pmb_fail_memory(error) : 0;
}

static bool is_due(const struct pmb_action *action, unsigned turn)
{
	const struct pmb_task *task = action->task;

	if (!task || task->files->anonymous)
		return false;
	if (action->preparation == PMB_KEEP || action->preparation == PMB_CREATE)
		return false;
	if (!task->world->rank)
		return turn == 0;
	return turn == (action->uses & PMB_USE_LOWER_RANK ? 2 : 1);
}

static int list_growths(struct prefill *prefill, unsigned turn, struct pmb_error *error)
{
	struct pmb_step *step = prefill->step;

	for (struct pmb_action *action = step->actions; action; action = action->next) {
		struct growth growth = { action, action->from_bytes, action->start_bytes,
					 action->to_bytes, prefill->pieces };
		struct pmb_extent fill = { growth.from };

		if (!is_due(action, turn))
			continue;
		if (action->preparation == PMB_FORMAT)
			growth.filled_to = growth.to;
		if (action->preparation == PMB_PREFILL || action->preparation == PMB_APPEND)
			growth.to = growth.filled_to;
		if (action->target->kind == PMB_TARGET_MEMORY &&
		    make_memory_file(step, action, error))
			return -1;
		fill.length = growth.filled_to - PMB_MIN(growth.from, growth.filled_to);
		growth.pieces = (fill.length + PIECE_BYTES - 1) / PIECE_BYTES;
		prefill->expected_bytes += pmb_parts_bytes(action->touched, fill);
		if (!PMB_PUSH(&prefill->arena, prefill->growths, prefill->count, growth))
			return pmb_fail_memory(error);
		prefill->pieces += growth.pieces;
	}
	return 0;
}

/* A file that is only partly written would pass for a whole one next time. */
static void undo(const struct prefill *prefill)
{
	for (const struct growth *growth = prefill->growths;
	     growth < prefill->growths + prefill->count; growth++) {
		struct pmb_error unused;

		if (growth->made)
			pmb_action_remove(growth->action, &unused);
		else if (growth->grown)
			pmb_action_shorten(growth->action, growth->from, &unused);
	}
}

int pmb_run_prefill(struct pmb_step *step, unsigned turn, const struct pmb_control *control,
		    struct pmb_error *error)
{
	struct prefill prefill = { .step = step,
				   .control = control,
				   .start_ns = pmb_clock_monotonic_ns() };
	struct pmb_pool_work job = {
		.work = work, .watch = watch, .context = &prefill, .signal = control->signal
	};
	int status = list_growths(&prefill, turn, error);

	if (!status && prefill.count) {
		job.threads = PMB_MIN(CPU_COUNT(&step->tasks->host->allowed), MOST_THREADS);
		job.threads = PMB_MIN(job.threads, PMB_MAX(prefill.pieces, prefill.count));
		status = pmb_pool_run(&prefill.pool, &job, error);
	}
	if (prefill.pool.stop)
		undo(&prefill);
	pmb_arena_free(&prefill.arena);
	return status;
}
