#include "sysfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <fts.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct pmb_path pmb_path_format(const char *format, ...)
{
	struct pmb_path path;
	va_list args;

	va_start(args, format);
	if ((size_t)vsnprintf(path.text, sizeof(path.text), format, args) >= sizeof(path.text))
		path.text[0] = '\0';
	va_end(args);
	return path;
}

bool pmb_path_ascend(struct pmb_path *path)
{
	char *slash = strrchr(path->text, '/');

	if (!slash || slash == path->text)
		return false;
	*slash = '\0';
	return true;
}

bool pmb_sysfs_text(const char *directory, const char *name, char *text, size_t size)
{
	int fd = open(pmb_path_format("%s/%s", directory, name).text, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	text[0] = '\0';
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return true;
}

struct pmb_text pmb_sysfs_word(const char *directory, const char *name)
{
	struct pmb_text word;

	pmb_sysfs_text(directory, name, word.text, sizeof(word.text));
	return word;
}

bool pmb_sysfs_equals(const char *directory, const char *name, const char *expected)
{
	return !strcmp(pmb_sysfs_word(directory, name).text, expected);
}

bool pmb_sysfs_has(const char *directory, const char *name)
{
	return !access(pmb_path_format("%s/%s", directory, name).text, F_OK);
}

int64_t pmb_sysfs_number(const char *directory, const char *name, int64_t absent)
{
	char text[32], *end;
	int64_t number;

	pmb_sysfs_text(directory, name, text, sizeof(text));
	number = strtoll(text, &end, 0);
	return end == text ? absent : number;
}

uint64_t pmb_number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

void pmb_sysfs_parse_set(char *text, cpu_set_t *set)
{
	CPU_ZERO(set);
	for (char *at = text; isdigit((unsigned char)*at); at += *at == ',') {
		unsigned long first = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, set);
	}
}

bool pmb_sysfs_set(const char *directory, const char *name, cpu_set_t *set)
{
	char text[8192];
	bool found = pmb_sysfs_text(directory, name, text, sizeof(text));

	pmb_sysfs_parse_set(text, set);
	return found;
}

bool pmb_sysfs_links_to(const char *directory, const char *name, const char *expected)
{
	char target[PATH_MAX];
	ssize_t length = readlink(pmb_path_format("%s/%s", directory, name).text, target,
				  sizeof(target) - 1);

	if (length < 0)
		return false;
	target[length] = '\0';
	return !strcmp(basename(target), expected);
}

dev_t pmb_sysfs_parse_device(const char *text)
{
	char *colon;
	unsigned long high = strtoul(text, &colon, 10);

	return *colon == ':' ? makedev(high, strtoul(colon + 1, NULL, 10)) : 0;
}

dev_t pmb_sysfs_device_number(const char *directory)
{
	return pmb_sysfs_parse_device(pmb_sysfs_word(directory, "dev").text);
}

bool pmb_sysfs_ascend_to_disk(struct pmb_path *directory)
{
	return pmb_sysfs_has(directory->text, "partition") && pmb_path_ascend(directory);
}

void pmb_sysfs_ascend_from_dax(struct pmb_path *directory)
{
	pmb_path_ascend(directory);
	/* A kernel with /sys/class/dax puts the name of the class in between. */
	if (!strcmp(basename(directory->text), "dax"))
		pmb_path_ascend(directory);
}

bool pmb_sysfs_find_device(const struct pmb_host *host, const char *type, dev_t number,
			   struct pmb_path *directory)
{
	struct pmb_path link = pmb_path_format("%s/sys/dev/%s/%u:%u", host->sysroot, type,
					       major(number), minor(number));

	for (size_t i = 0; i < host->place_count; i++)
		if (host->places[i].number == number && !strcmp(host->places[i].type, type))
			return realpath(host->places[i].directory, directory->text);
	return realpath(link.text, directory->text);
}

static void add_place(struct pmb_host *host, const char *directory)
{
	const bool block = strstr(directory + strlen(host->sysroot), "/block/") ||
			   pmb_sysfs_has(directory, "queue") ||
			   pmb_sysfs_has(directory, "partition");
	const struct pmb_device_place place = { block ? "block" : "char",
						pmb_sysfs_device_number(directory),
						pmb_arena_copy(&host->arena, directory) };

	PMB_PUSH(&host->arena, host->places, host->place_count, place);
}

void pmb_sysfs_index_devices(struct pmb_host *host)
{
	struct pmb_path top = pmb_path_format("%s/sys/devices", host->sysroot);
	FTS *walk;

	if (!*host->sysroot || pmb_sysfs_has(host->sysroot, "sys/dev"))
		return;
	walk = fts_open((char *[]){ top.text, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && pmb_sysfs_device_number(entry->fts_path))
			add_place(host, entry->fts_path);
	fts_close(walk);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

struct pmb_listing pmb_sysfs_list(const char *directory, const char *name)
{
	struct pmb_listing listing = { .directory = pmb_path_format("%s/%s", directory, name) };
	int count = scandir(listing.directory.text, &listing.entries, is_visible, versionsort);

	listing.count = PMB_MAX(count, 0);
	return listing;
}

bool pmb_listing_next(struct pmb_listing *listing)
{
	const struct dirent *entry;

	if (listing->taken)
		free(listing->entries[listing->taken - 1]);
	if (listing->taken == listing->count) {
		free((void *)listing->entries);
		return false;
	}
	entry = listing->entries[listing->taken++];
	listing->name = entry->d_name;
	listing->path = pmb_path_format("%s/%s", listing->directory.text, entry->d_name);
	listing->is_link = entry->d_type == DT_LNK;
	return true;
}

struct pmb_text pmb_sysfs_first_entry(const char *directory, const char *name)
{
	struct pmb_listing all = pmb_sysfs_list(directory, name);
	struct pmb_text first = { "" };

	while (pmb_listing_next(&all))
		if (!*first.text)
			PMB_SET_TEXT(first.text, all.name);
	return first;
}

struct pmb_path pmb_sysfs_first_item(const char *directory, const char *name)
{
	char text[64];

	pmb_sysfs_text(directory, name, text, sizeof(text));
	return pmb_path_format("%.*s", (int)strcspn(text, ","), text);
}
