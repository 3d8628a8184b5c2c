/*
 * Follows a block device down to its namespaces. Only the sum of the offsets on the way matters: a
 * volume at 1 MiB in a partition at 1 MiB is aligned.
 */
#include "sysfs.h"

#include "pmbench/recipe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/dm-ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define HUGE_SECTORS (PMB_HUGE_BYTES / PMB_SYSFS_SECTOR_BYTES)
#define TABLE_BYTES PMB_MIB

#define PARTITION_REMEDY                                                                           \
	"start the partition at sector 4096 or a multiple of it, or use the whole device; either " \
	"erases what is on it"
#define TABLE_REMEDY                                                                               \
	"make the volume again so that its offsets, and the sizes of its parts and stripes, are "  \
	"multiples of 4096 sectors, or use the whole device; either erases what is on it"

/* What the layers above have added. */
struct descent {
	uint64_t sectors;
	char culprits[256];
	const char *remedy;
	unsigned depth;
};

static int descend(const struct pmb_host *host, dev_t number, struct descent way,
		   struct pmb_error *why);

static void shift(struct descent *way, uint64_t sectors, const char *culprit, const char *remedy)
{
	way->sectors += sectors;
	if (!(sectors % HUGE_SECTORS))
		return;
	pmb_append(way->culprits, sizeof(way->culprits), "%s%s", way->remedy ? " and " : "",
		   culprit);
	if (!way->remedy)
		way->remedy = remedy;
}

/* sysfs does not have it, and the kernel shows it only to root. The caller frees it. */
static struct dm_ioctl *read_table(const struct pmb_host *host, dev_t number)
{
	int fd = *host->sysroot ? -1 : open("/dev/mapper/control", O_RDONLY | O_CLOEXEC);
	struct dm_ioctl *table;

	if (fd < 0)
		return NULL;
	table = calloc(1, TABLE_BYTES);
	if (table) {
		*table = (struct dm_ioctl){ .version = { DM_VERSION_MAJOR },
					    .data_size = TABLE_BYTES,
					    .data_start = sizeof(*table),
					    .flags = DM_STATUS_TABLE_FLAG,
					    .dev = number };
		if (ioctl(fd, DM_TABLE_STATUS, table) || table->flags & DM_BUFFER_FULL_FLAG) {
			free(table);
			table = NULL;
		}
	}
	close(fd);
	return table;
}

/* A linear line is "DEVICE OFFSET". A striped one is "COUNT CHUNK", then such a pair for each. */
/* NOLINTNEXTLINE(misc-no-recursion): devices stack, and the depth bounds it */
static int check_line(const struct pmb_host *host, const char *name, struct dm_target_spec *line,
		      const struct descent *way, struct pmb_error *why)
{
	char *words = (char *)(line + 1);

	if (!strcmp(line->target_type, "striped")) {
		uint64_t chunk;

		strsep(&words, " ");
		chunk = strtoull(strsep(&words, " "), NULL, 10);
		if (chunk % HUGE_SECTORS)
			return pmb_fail(why, TABLE_REMEDY,
					"the device-mapper table of %s has stripes of %" PRIu64
					" sectors, which are not 2 MiB aligned",
					name, chunk);
	} else if (strcmp(line->target_type, "linear") != 0) {
		return 0;
	}
	while (words) {
		dev_t below = pmb_sysfs_parse_device(strsep(&words, " "));
		uint64_t offset = words ? strtoull(strsep(&words, " "), NULL, 10) : 0;
		struct descent next = *way;
		char culprit[160];

		snprintf(culprit, sizeof(culprit),
			 "the device-mapper table of %s puts its sector %" PRIu64
			 " at offset %" PRIu64,
			 name, (uint64_t)line->sector_start, offset);
		shift(&next, offset - line->sector_start, culprit, TABLE_REMEDY);
		if (descend(host, below, next, why))
			return -1;
	}
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static int check_table(const struct pmb_host *host, const char *directory, dev_t number,
		       const struct descent *way, struct pmb_error *why)
{
	struct dm_ioctl *table = read_table(host, number);
	int status = 0;

	if (!table)
		return pmb_fail(
			why, "run pmbench as root on that machine, so that it can tell",
			"the device-mapper table of %s cannot be read, and may not be 2 MiB "
			"aligned",
			basename(directory));
	for (uint32_t i = 0, at = 0; !status && i < table->target_count; i++) {
		struct dm_target_spec *line = (void *)((char *)table + table->data_start + at);

		status = check_line(host, table->name, line, way, why);
		at = line->next;
	}
	free(table);
	return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static int descend(const struct pmb_host *host, dev_t number, struct descent way,
		   struct pmb_error *why)
{
	struct pmb_path disk;
	uint64_t start;

	if (way.depth++ == PMB_MAX_STACK_DEPTH ||
	    !pmb_sysfs_find_device(host, "block", number, &disk))
		return 0;
	start = (uint64_t)pmb_sysfs_number(disk.text, "start", 0);
	shift(&way, start, pmb_format_text("the partition starts at sector %" PRIu64, start).text,
	      PARTITION_REMEDY);
	pmb_sysfs_ascend_to_disk(&disk);
	/* Without DAX a table's offsets cost nothing, and dm-crypt's would hold its key. */
	if (pmb_sysfs_has(disk.text, "dm") && pmb_sysfs_number(disk.text, "queue/dax", 0))
		return check_table(host, disk.text, pmb_sysfs_device_number(disk.text), &way, why);
	if (way.sectors % HUGE_SECTORS)
		return pmb_fail(why, way.remedy, "%s, which is not 2 MiB aligned", way.culprits);
	return 0;
}

int pmb_device_check_offset(const struct pmb_host *host, const struct pmb_device *device,
			    struct pmb_error *why)
{
	return descend(host, device->number, (struct descent){ 0 }, why);
}
