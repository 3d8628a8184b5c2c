/* A run holds a lock in each of its directories, so one that is not locked was left by a kill. */
#include "place.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK "lock"

/* Opens the directory if it is the user's, and its lock. With O_CREAT it makes both. */
static int open_both(struct pmb_scratch *scratch, int flags, struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "lock", .named = true };
	char lock[PATH_MAX + sizeof("/" LOCK)];
	struct pmb_place place;
	int status = 0;

	scratch->directory = scratch->lock = -1;
	if (pmb_place_find(&place, scratch->path, false, error))
		return -1;
	/* Another rank may have come first. */
	if (!flags || !mkdirat(place.directory, place.name, 0700) || errno == EEXIST)
		scratch->directory = openat(place.directory, place.name,
					    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (scratch->directory < 0 || fstat(scratch->directory, &place.status))
		status = pmb_fail_errno(error, errno, "cannot create %s", scratch->path);
	else if (place.exists && !pmb_place_is_own(&place))
		status = pmb_fail(error, "choose another directory", "%s belongs to another user",
				  scratch->path);
	close(place.directory);
	if (status) {
		if (scratch->directory >= 0)
			close(scratch->directory);
		scratch->directory = -1;
		return -1;
	}
	snprintf(lock, sizeof(lock), "%s/" LOCK, scratch->path);
	scratch->lock = pmb_file_open(lock, O_RDWR | flags, &rules, error);
	return scratch->lock < 0 ? -1 : 0;
}

/* Closes it, and adds up the @bytes of its files. Ranks @delete those side by side. */
static int go_through(const struct pmb_scratch *scratch, bool delete, uint64_t *bytes)
{
	DIR *entries;
	int code = 0;

	if (scratch->lock >= 0)
		close(scratch->lock);
	if (scratch->directory < 0)
		return 0;
	entries = fdopendir(scratch->directory);
	if (!entries) {
		close(scratch->directory);
		return ENOMEM;
	}
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (*entry->d_name != '.') {
			const int own =
				pmb_tree_walk(scratch->directory, entry->d_name, delete, bytes);

			code = own ? own : code;
		}
	}
	closedir(entries);
	if (delete)
		rmdir(scratch->path);
	return code;
}

/* A lock with nothing in it belongs to a run that is about to take it. */
static uint64_t sweep_one(const char *parent, const char *name, bool delete)
{
	struct pmb_scratch other;
	struct pmb_error unused;
	uint64_t bytes = 0;
	bool left;

	snprintf(other.path, sizeof(other.path), "%s/%s", parent, name);
	left = !open_both(&other, 0, &unused) && lseek(other.lock, 0, SEEK_END) > 0 &&
	       !flock(other.lock, LOCK_EX | LOCK_NB);
	go_through(&other, delete &&left, &bytes);
	return left ? bytes : 0;
}

/* It passes over @own, which some ranks may have locked and others not yet. */
static uint64_t sweep(const char *own, bool delete)
{
	char parent[PATH_MAX + 1];
	uint64_t bytes = 0;
	DIR *entries;

	snprintf(parent, sizeof(parent), "%.*s.", (int)(basename(own) - own), own);
	entries = opendir(parent);
	if (!entries)
		return 0;
	for (const struct dirent *entry; (entry = readdir(entries));)
		if (!strncmp(entry->d_name, PMB_SCRATCH_STEM, strlen(PMB_SCRATCH_STEM)) &&
		    strlen(entry->d_name) == strlen(PMB_SCRATCH_DIRECTORY) &&
		    strcmp(entry->d_name, basename(own)) != 0)
			bytes += sweep_one(parent, entry->d_name, delete);
	closedir(entries);
	return bytes;
}

uint64_t pmb_scratch_left_bytes(const char *path)
{
	return sweep(path, false);
}

int pmb_scratch_make(struct pmb_scratch *scratch, struct pmb_error *error)
{
	sweep(scratch->path, true);
	if (open_both(scratch, O_CREAT, error))
		return -1;
	/* Where there are no locks it stays empty, and so no other run deletes the directory. */
	if (!flock(scratch->lock, LOCK_SH) && ftruncate(scratch->lock, 1))
		return pmb_fail_errno(error, errno, "cannot write in %s", scratch->path);
	return 0;
}

int pmb_scratch_delete(const struct pmb_scratch *scratch, struct pmb_error *error)
{
	const int code = go_through(scratch, true, &(uint64_t){ 0 });

	return code ? pmb_fail_errno(error, code, "cannot delete %s", scratch->path) : 0;
}
