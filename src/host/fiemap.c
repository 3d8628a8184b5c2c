#include "fiemap.h"

#include "pmbench/base.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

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
