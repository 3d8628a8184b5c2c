/* Places the kernel's known bad blocks in a file or a device. */
#include "facts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel keeps at most 512 ranges, each a line of two numbers. */
#define LIST_BYTES (512 * 32)

struct search {
	const struct pmb_host *host;
	char list[LIST_BYTES]; /* lines of "SECTOR COUNT" */
	uint64_t from, to;     /* the range, in the target's offsets */
	uint64_t start_bytes;  /* of a file's partition, on the list's device */
	struct pmb_poison found;
};

static bool next_range(const char **at, uint64_t *from, uint64_t *to)
{
	char *middle, *end;
	uint64_t sector = strtoull(*at, &middle, 10), count = strtoull(middle, &end, 10);

	*from = pmb_multiply_capped(sector, PMB_SYSFS_SECTOR_BYTES);
	*to = pmb_add_capped(*from, pmb_multiply_capped(count, PMB_SYSFS_SECTOR_BYTES));
	*at = end;
	return end != middle;
}

/* The bad bytes among the @length at @start of the list's device, and the first of them. */
static uint64_t count_bad(const char *list, uint64_t start, uint64_t length, uint64_t *first)
{
	uint64_t from, to, bytes = 0;

	*first = UINT64_MAX;
	while (next_range(&list, &from, &to)) {
		from = PMB_MAX(from, start);
		to = PMB_MIN(to, pmb_add_capped(start, length));
		if (from < to) {
			bytes += to - from;
			*first = PMB_MIN(*first, from);
		}
	}
	return bytes;
}

/* The target has @length bytes at @offset, which are at @start of the list's device. */
static void place(struct search *search, uint64_t offset, uint64_t start, uint64_t length)
{
	uint64_t from = PMB_MAX(offset, search->from), to = PMB_MIN(offset + length, search->to);
	struct pmb_poison *found = &search->found;
	uint64_t first, bytes;

	if (from >= to)
		return;
	bytes = count_bad(search->list, start + (from - offset), to - from, &first);
	if (bytes && !found->bytes)
		found->first_offset = offset + (first - start);
	found->bytes += bytes;
}

static void place_extent(void *context, const struct fiemap_extent *extent)
{
	struct search *search = context;

	if (!(extent->fe_flags & FIEMAP_EXTENT_UNKNOWN))
		place(search, extent->fe_logical, search->start_bytes + extent->fe_physical,
		      extent->fe_length);
}

/* Elsewhere, as on btrfs, FIEMAP's addresses need not be those of the device. */
static bool place_in_file(struct search *search, const char *path, const struct pmb_target *target)
{
	bool placed;
	int fd;

	if (target->kind != PMB_TARGET_FILE || !target->exists ||
	    (strcmp(target->filesystem, "xfs") != 0 && strcmp(target->filesystem, "ext4") != 0))
		return false;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return false;
	search->start_bytes = target->device.start_bytes;
	placed = pmb_fiemap_walk(fd, search->from, search->to, 0, place_extent, search);
	close(fd);
	/* A file that has to grow may be given any free block. */
	return placed && (search->found.bytes || search->to <= target->size_bytes);
}

/* A partition's bad blocks are in the list of its disk. */
static bool read_block_list(struct search *search, const struct pmb_device *device)
{
	struct pmb_path own;

	if (!pmb_sysfs_find_device(search->host, "block", device->number, &own))
		return false;
	pmb_sysfs_ascend_to_disk(&own);
	return pmb_sysfs_text(own.text, "badblocks", search->list, sizeof(search->list));
}

static bool add_unplaced(void *context, const struct pmb_device *layer, unsigned depth)
{
	struct search *search = context;
	uint64_t first;

	(void)depth;
	if (!read_block_list(search, layer))
		return true;
	search->found.listed = true;
	search->found.unplaced_bytes +=
		count_bad(search->list, layer->start_bytes, layer->size_bytes, &first);
	return false;
}

/* The list is the region's, and only root may read where the device is in the region. */
static void search_dax(struct search *search, const struct pmb_device *device)
{
	int64_t region, data;
	struct pmb_path own;
	uint64_t first;

	if (!pmb_sysfs_find_device(search->host, "char", device->number, &own))
		return;
	pmb_sysfs_ascend_from_dax(&own);
	if (!pmb_sysfs_text(own.text, "../badblocks", search->list, sizeof(search->list)))
		return;
	search->found.listed = true;
	region = pmb_sysfs_number(own.text, "../resource", -1);
	data = pmb_sysfs_number(own.text, "resource", -1);
	if (region >= 0 && data >= region)
		place(search, 0, (uint64_t)(data - region), device->size_bytes);
	else
		search->found.unplaced_bytes = count_bad(search->list, 0, UINT64_MAX, &first);
}

static void search_block(struct search *search, const char *path, const struct pmb_target *target)
{
	const struct pmb_device *device = &target->device;

	search->found.listed = read_block_list(search, device);
	if (search->found.listed && target->kind == PMB_TARGET_BLOCK)
		place(search, 0, device->start_bytes, device->size_bytes);
	else if (!search->found.listed || (*search->list && !place_in_file(search, path, target)))
		pmb_device_walk(search->host, device, add_unplaced, search);
}

struct pmb_poison pmb_target_poison(const struct pmb_host *host, const char *path,
				    const struct pmb_target *target, uint64_t offset,
				    uint64_t length)
{
	const struct pmb_device *device = &target->device;

	/* A stack of namespaces in several modes has no mode, but its first disk tells. */
	if (!device->number ||
	    (!*device->namespace_mode && strncmp(device->disk, "pmem", strlen("pmem")) != 0))
		return (struct pmb_poison){ 0 };

	struct search search = { .host = host,
				 .from = offset,
				 .to = pmb_add_capped(offset, length) };

	if (target->kind == PMB_TARGET_DEVDAX)
		search_dax(&search, device);
	else
		search_block(&search, path, target);
	return search.found;
}
