/* The parts of a file that read as zeros without touching the media. */
#include "fiemap.h"

#include "pmbench/host.h"

#include <errno.h>
#include <unistd.h>

static void subtract_written(void *context, const struct fiemap_extent *extent)
{
	uint64_t *unwritten = context;

	if (!(extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN))
		*unwritten -= extent->fe_length;
}

static bool count_by_fiemap(int fd, uint64_t start, uint64_t end, uint32_t flags,
			    uint64_t *unwritten)
{
	*unwritten = end - start;
	return pmb_fiemap_walk(fd, start, end, flags, subtract_written, unwritten);
}

static uint64_t count_by_seeking(int fd, uint64_t start, uint64_t end)
{
	off_t position = lseek(fd, 0, SEEK_CUR);
	uint64_t holes = 0;

	while (start < end) {
		off_t hole = lseek(fd, (off_t)start, SEEK_HOLE), data;

		if (hole < 0 || (uint64_t)hole >= end)
			break;
		data = lseek(fd, hole, SEEK_DATA);
		if (data < 0 && errno == ENXIO)
			data = (off_t)end;
		if (data <= hole)
			break;
		start = PMB_MIN((uint64_t)data, end);
		holes += start - (uint64_t)hole;
	}
	lseek(fd, position, SEEK_SET);
	return holes;
}

uint64_t pmb_file_unwritten_bytes(int fd, uint64_t offset, uint64_t length)
{
	uint64_t end, unwritten;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	end = PMB_MIN(pmb_add_capped(offset, length), (uint64_t)status.st_size);
	if (offset >= end)
		return 0;
	/* FIEMAP comes first: to SEEK_HOLE, an unwritten extent is data once it has been read. */
	if (!count_by_fiemap(fd, offset, end, 0, &unwritten))
		return count_by_seeking(fd, offset, end);
	/* An extent stays unwritten until the dirty pages over it reach the disk. */
	if (unwritten && !count_by_fiemap(fd, offset, end, FIEMAP_FLAG_SYNC, &unwritten))
		return 0;
	return unwritten;
}
