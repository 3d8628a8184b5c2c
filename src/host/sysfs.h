/* Small readers for sysfs and /proc, where a missing attribute is an ordinary answer. */
#ifndef PMBENCH_HOST_SYSFS_H
#define PMBENCH_HOST_SYSFS_H

#include "pmbench/host.h"
#include "pmbench/text.h"

#include <dirent.h>
#include <limits.h>

/* sysfs counts block devices in these, whatever their sector size. */
#define PMB_SYSFS_SECTOR_BYTES 512
/* Deeper than any real stack of devices; it ends the walk on a sysroot with a loop in it. */
#define PMB_MAX_STACK_DEPTH 16

struct pmb_path {
	char text[PATH_MAX];
};

/* A path that does not fit is "", which names nothing. */
PMB_PRINTF(1, 2) struct pmb_path pmb_path_format(const char *format, ...);
/* Drops the last component; false if there is only one. */
bool pmb_path_ascend(struct pmb_path *path);

/* The start of a file, without trailing white space. On failure @text is "". */
bool pmb_sysfs_text(const char *directory, const char *name, char *text, size_t size);
/* The same for a short text. */
struct pmb_text pmb_sysfs_word(const char *directory, const char *name);
/* The first item of a list with commas, such as "nmem0,0,1073741824,0". */
struct pmb_path pmb_sysfs_first_item(const char *directory, const char *name);
bool pmb_sysfs_equals(const char *directory, const char *name, const char *expected);
bool pmb_sysfs_has(const char *directory, const char *name);
/* Decimal or 0x hexadecimal. */
int64_t pmb_sysfs_number(const char *directory, const char *name, int64_t absent);
/* The decimal number that follows @key in @text, or 0. */
uint64_t pmb_number_after(const char *text, const char *key);
/* The list of CPUs or nodes that @text starts with, as far as a set can hold them. */
void pmb_sysfs_parse_set(char *text, cpu_set_t *set);
/* The same from a file. On failure @set is empty. */
bool pmb_sysfs_set(const char *directory, const char *name, cpu_set_t *set);
/* Whether the link @name ends in the component @expected. */
bool pmb_sysfs_links_to(const char *directory, const char *name, const char *expected);
/* Turns a partition's directory into its disk's. False, with no change, for any other device. */
bool pmb_sysfs_ascend_to_disk(struct pmb_path *directory);
/* "MAJOR:MINOR", or 0. */
dev_t pmb_sysfs_parse_device(const char *text);
/* The "dev" attribute, or 0. */
dev_t pmb_sysfs_device_number(const char *directory);
/* Turns a dax device's directory into that of the device that it was made of. */
void pmb_sysfs_ascend_from_dax(struct pmb_path *directory);
/* The real directory of a device whose @type is "block" or "char". */
bool pmb_sysfs_find_device(const struct pmb_host *host, const char *type, dev_t number,
			   struct pmb_path *directory);
/* Other tools' captures may lack sys/dev. Then this finds the devices under sys/devices. */
void pmb_sysfs_index_devices(struct pmb_host *host);

/* A directory's entries in natural order, without hidden ones. An unreadable one is empty. */
struct pmb_listing {
	const char *name;     /* of the entry in hand */
	struct pmb_path path; /* likewise */
	bool is_link;
	struct pmb_path directory;
	struct dirent **entries;
	int count, taken;
};

struct pmb_listing pmb_sysfs_list(const char *directory, const char *name);
/* Moves on to the next entry. Call it until it is false, which frees the listing. */
bool pmb_listing_next(struct pmb_listing *listing);
/* The name of such a listing's first entry, or "". */
struct pmb_text pmb_sysfs_first_entry(const char *directory, const char *name);

#endif
