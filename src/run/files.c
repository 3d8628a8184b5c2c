#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int pmb_file_prepare(const struct pmb_task *task, struct pmb_file *file, struct pmb_error *error)
{
	const struct pmb_target *target = file->target;
	bool look = (task->io.reads || !(task->engine->traits & PMB_ENGINE_MAPPED)) &&
		    !file->fresh && target->kind == PMB_TARGET_FILE &&
		    !(task->engine->traits & PMB_ENGINE_OWN_FORMAT);
	bool drop = task->invalidate && !target->dax && !target->in_memory;
	int fd, code = 0;

	if (!look && !drop)
		return 0;
	fd = open(file->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot open %s", file->path);
	if (look)
		file->unwritten_bytes =
			pmb_file_unwritten_bytes(fd, file->used.offset, file->used.length);
	/* The kernel drops only clean pages. */
	if (drop && sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT))
		code = errno;
	if (drop && !code)
		code = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	close(fd);
	return code ? pmb_fail_errno(error, code, "cannot drop %s from the page cache", file->path)
		    : 0;
}

int pmb_files_clean_up(struct pmb_point *point, bool ran, struct pmb_error *error)
{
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
		if ((unfinished || (claim->unlink && (ran || made))) && unlink(claim->path) &&
		    errno != ENOENT && !status)
			status = pmb_fail_errno(error, errno, "cannot delete %s", claim->path);
	}
	return status;
}
