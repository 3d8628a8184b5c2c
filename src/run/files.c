#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int pmb_file_drop_cache(const struct pmb_file *file, struct pmb_error *error)
{
	int fd = open(file->path, O_RDONLY | O_CLOEXEC), code;

	/* The kernel drops only pages that are clean, and that nothing maps. */
	if (file->mapping && !file->anonymous)
		madvise(file->mapping, file->mapping_bytes, MADV_DONTNEED);
	if (fd < 0 || sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT))
		code = errno;
	else
		code = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	if (fd >= 0)
		close(fd);
	return code ? pmb_fail_errno(error, code, "cannot drop %s from the page cache", file->path)
		    : 0;
}

/* Another rank may have come first. */
static int remove_file(const struct pmb_claim *claim, struct pmb_error *error)
{
	if (unlink(claim->path) && errno != ENOENT)
		return pmb_fail_errno(error, errno, "cannot delete %s", claim->path);
	return 0;
}

int pmb_file_sync(const char *path, struct pmb_error *error)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int code = fd < 0 || fsync(fd) ? errno : 0;

	if (fd >= 0)
		close(fd);
	return code ? pmb_fail_errno(error, code, "cannot sync %s", path) : 0;
}

int pmb_file_prepare(const struct pmb_task *task, struct pmb_file *file, struct pmb_error *error)
{
	const struct pmb_target *target = file->target;
	unsigned traits = task->engine->traits;
	/* Prefaulting for writes fills the holes before the clock starts. */
	bool filled = !task->io.reads && traits & PMB_ENGINE_MAPPED && task->io.prefault;

	if (target->kind == PMB_TARGET_FILE && !file->fresh && !task->io.appends && !filled &&
	    !(traits & PMB_ENGINE_OWN_FORMAT)) {
		int fd = open(file->path, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return pmb_fail_errno(error, errno, "cannot open %s", file->path);
		file->unwritten_bytes =
			pmb_file_unwritten_bytes(fd, file->used.offset, file->used.length);
		close(fd);
	}
	return task->invalidate && !task->io.creates && pmb_target_has_page_cache(target)
		       ? pmb_file_drop_cache(file, error)
		       : 0;
}

int pmb_run_remove_files(const struct pmb_point *point, struct pmb_error *error)
{
	for (const struct pmb_claim *claim = point->claims; claim; claim = claim->next)
		if (remove_file(claim, error))
			return -1;
	return 0;
}

int pmb_run_clean_up(struct pmb_point *point, struct pmb_error *error)
{
	bool ran = point->ran;
	struct pmb_error second;
	int status = 0;

	for (struct pmb_claim *claim = point->claims; claim; claim = claim->next) {
		bool made = point->laid_out && !claim->target.exists &&
			    claim->target.kind == PMB_TARGET_FILE;
		/* A pool that was never filled is of no use to a later run. */
		bool unfinished =
			made && !ran && claim->task->engine->traits & PMB_ENGINE_OWN_FORMAT;

		if (claim->memory_fd >= 0)
			close(claim->memory_fd);
		claim->memory_fd = -1;
		/* The read phase that would delete it will not come. */
		unfinished |=
			made && point->cut_short && claim->task->phased && claim->task->io.appends;
		if (unfinished || (claim->unlink && (ran || made)))
			status |= remove_file(claim, status ? &second : error);
	}
	return status;
}
