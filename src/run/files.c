#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Waits for the file's dirty pages to be written. If it is to @drop them, it then does. */
static int write_back(const char *path, pmb_identity *identity, bool drop, struct pmb_error *error)
{
	unsigned flags =
		SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
	int fd = pmb_identity_open(path, O_RDONLY, identity, error), code = 0;

	if (fd < 0)
		return -1;
	if (sync_file_range(fd, 0, 0, flags))
		code = errno;
	else if (drop)
		code = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot flush %s from the page cache", path) : 0;
}

int pmb_file_drop_cache(const struct pmb_file *file, struct pmb_error *error)
{
	/* The kernel drops only pages that are clean, and that nothing maps. */
	if (file->mapping && !file->anonymous)
		madvise(file->mapping, file->mapping_bytes, MADV_DONTNEED);
	return write_back(file->path, file->identity, true, error);
}

int pmb_file_sync(const char *path, pmb_identity *identity, struct pmb_error *error)
{
	int fd = pmb_identity_open(path, O_WRONLY, identity, error), code;

	if (fd < 0)
		return -1;
	code = fsync(fd) ? errno : 0;
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot sync %s", path) : 0;
}

/* The part of the range that has no blocks of its own for the job to read or overwrite. */
static uint64_t unwritten_bytes(const struct pmb_task *task, const struct pmb_file *file, int fd)
{
	const bool prefaults = task->engine->traits & PMB_ENGINE_MAPPED && task->io.prefault;
	const struct pmb_extent filled =
		task->geometry.spans[pmb_task_target(task, 0, file - task->files)].filled;
	uint64_t bytes = 0;

	if (task->io.appends)
		return pmb_file_unwritten_bytes(fd, filled.offset, filled.length);
	/* Prefaulting for writes fills the holes before the clock starts, and with DAX unshares. */
	if (task->io.reads || !prefaults)
		bytes += pmb_file_unwritten_bytes(fd, file->used.offset, file->used.length);
	if (task->io.writes && !(prefaults && file->target->dax))
		bytes += pmb_file_shared_bytes(fd, file->used.offset, file->used.length);
	return bytes;
}

int pmb_file_prepare(const struct pmb_task *task, struct pmb_file *file, struct pmb_error *error)
{
	const struct pmb_target *target = file->target;
	unsigned traits = task->engine->traits;

	if (target->kind == PMB_TARGET_FILE && !file->fresh &&
	    (!task->io.appends || task->pattern.reads_apart) && !(traits & PMB_ENGINE_OWN_FORMAT)) {
		int fd = pmb_identity_open(file->path, O_RDONLY, file->identity, error);

		if (fd < 0)
			return -1;
		file->unwritten_bytes = unwritten_bytes(task, file, fd);
		close(fd);
	}
	if (task->io.creates)
		return 0;
	/* The kernel counts all that a mapping has touched as dirty, until a sync flushes it. */
	if (target->dax && target->kind == PMB_TARGET_FILE && task->io.writes && !file->fresh)
		return pmb_file_sync(file->path, file->identity, error);
	return pmb_target_has_page_cache(target) && task->job->invalidate
		       ? pmb_file_drop_cache(file, error)
		       : 0;
}

int pmb_action_remove(struct pmb_action *action, struct pmb_error *error)
{
	const uint64_t identity = atomic_exchange(&action->identity, 0);

	return action->task ? pmb_identity_remove(action->path, identity, error) : 0;
}

int pmb_action_shorten(struct pmb_action *action, uint64_t bytes, struct pmb_error *error)
{
	int fd = pmb_identity_open(action->path, O_WRONLY, &action->identity, error), code;

	if (fd < 0)
		return -1;
	code = ftruncate(fd, bytes) ? errno : 0;
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot shorten %s", action->path) : 0;
}

int pmb_run_remove(const struct pmb_step *step, struct pmb_error *error)
{
	for (struct pmb_action *action = step->actions; action; action = action->next) {
		/* What an interrupted attempt at this step added is taken away too. */
		const bool undo = action->claim->now.unfinished;
		int status = 0;

		if (action->origin == PMB_ORIGIN_REMOVED || (undo && pmb_action_is_fresh(action)))
			status = pmb_action_remove(action, error);
		else if (undo)
			status = pmb_action_shorten(action, action->from_bytes, error);
		if (status)
			return -1;
	}
	return 0;
}

static bool must_delete(const struct pmb_step *step, const struct pmb_action *action)
{
	const bool made = pmb_action_is_fresh(action) && action->target->kind == PMB_TARGET_FILE;
	const bool hands_over = action->task && action->task->hands_over;

	/* A pool that was never filled is of no use, nor a file whose next phase will not come. */
	if (made && action->uses & PMB_USE_POOL && !step->ran)
		return true;
	if (made && hands_over && (step->cut_short || !step->ran))
		return true;
	return action->fate == PMB_DELETED_AFTER &&
	       (step->ran || action->origin != PMB_ORIGIN_USER);
}

int pmb_run_clean_up(struct pmb_step *step, bool more, struct pmb_error *error)
{
	struct pmb_error second;
	int status = 0;

	for (struct pmb_action *action = step->actions; action; action = action->next) {
		if (action->memory_fd >= 0)
			close(action->memory_fd);
		/* MPI or another rank has made it. */
		if (!action->identity && step->ran)
			action->identity = pmb_identity_of(action->path);
		if (must_delete(step, action))
			status |= pmb_action_remove(action, status ? &second : error);
		else if (more && step->ran && !step->cut_short && action->task && action->writers &&
			 pmb_target_has_page_cache(action->target))
			status |= write_back(action->path, &action->identity, false,
					     status ? &second : error);
	}
	return status;
}
