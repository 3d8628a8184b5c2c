/* A file's extents, and the parts of it that have no written blocks of their own. */
#include "facts.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define EXTENTS_PER_CALL 128

bool pmb_fiemap_walk(int fd, uint64_t start, uint64_t end, uint32_t flags,
		     pmb_extent_visitor *visit, void *context)
{
	union {
		struct fiemap map;
		char room[sizeof(struct fiemap) + EXTENTS_PER_CALL * sizeof(struct fiemap_extent)];
	} request = { .room = "" };
	struct fiemap *map = &request.map;

	while (start < end) {
		uint64_t before = start;

		map->fm_start = start;
		map->fm_length = end - start;
		map->fm_flags = flags;
		map->fm_extent_count = EXTENTS_PER_CALL;
		if (ioctl(fd, FS_IOC_FIEMAP, map))
			return false;
		for (uint32_t i = 0; i < map->fm_mapped_extents; i++) {
			struct fiemap_extent part = map->fm_extents[i];
			uint64_t from = PMB_MAX(part.fe_logical, start);
			uint64_t to = PMB_MIN(part.fe_logical + part.fe_length, end);

			if (from >= to)
				continue;
			part.fe_physical += from - part.fe_logical;
			part.fe_logical = from;
			part.fe_length = to - from;
			visit(context, &part);
			start = to;
		}
		if (start == before)
			break;
	}
	return true;
}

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

static void add_shared(void *context, const struct fiemap_extent *extent)
{
	uint64_t *shared = context;

	/* An unwritten one is counted as that. */
	if (extent->fe_flags & FIEMAP_EXTENT_SHARED &&
	    !(extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN))
		*shared += extent->fe_length;
}

uint64_t pmb_file_shared_bytes(int fd, uint64_t offset, uint64_t length)
{
	uint64_t end = pmb_add_capped(offset, length), shared = 0;

	pmb_fiemap_walk(fd, offset, end, 0, add_shared, &shared);
	if (!shared)
		return 0;
	/* An extent stays shared until the dirty pages over it reach the disk. */
	shared = 0;
	pmb_fiemap_walk(fd, offset, end, FIEMAP_FLAG_SYNC, add_shared, &shared);
	return shared;
}
