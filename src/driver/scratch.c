/* A run holds a lock in each of its directories, so one that is not locked was left by a kill. */
#include "scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define LOCK "lock"
#define TOKEN_BYTES (sizeof(PMB_SCRATCH_DIRECTORY) - sizeof(PMB_SCRATCH_STEM))

struct pmb_scratch {
	struct pmb_path path;
	int directory, lock;
	struct pmb_scratch *next;
};

/* It closes the descriptors. Ranks do this side by side, and the last one finds it empty. */
static int empty_and_remove(const struct pmb_scratch *scratch, struct pmb_error *error)
{
	DIR *entries = fdopendir(scratch->directory);
	int code = entries ? 0 : errno;

	if (scratch->lock >= 0)
		close(scratch->lock);
	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (*entry->d_name != '.' && unlinkat(scratch->directory, entry->d_name, 0) &&
		    errno != ENOENT && errno != ESTALE)
			code = errno;
	if (entries)
		closedir(entries);
	else
		close(scratch->directory);
	rmdir(scratch->path.text);
	return code ? pmb_fail_errno(error, code, "cannot delete %s", scratch->path.text) : 0;
}

static int open_lock(const struct pmb_scratch *scratch, int flags, struct pmb_error *error)
{
	struct pmb_path path = scratch->path;

	pmb_append(path.text, sizeof(path), "/" LOCK);
	return pmb_file_open(path.text, O_RDWR | flags,
			     &(struct pmb_file_rules){ "lock", .named = true }, error);
}

/* A lock with nothing in it belongs to a run that is about to take it. */
static void delete_if_left(const char *parent, const char *name)
{
	struct pmb_scratch left = { .lock = -1 };
	struct pmb_error unused;

	snprintf(left.path.text, sizeof(left.path), "%s/%s", parent, name);
	left.directory = pmb_private_directory_open(left.path.text, false, &unused);
	if (left.directory < 0)
		return;
	left.lock = open_lock(&left, 0, &unused);
	if (left.lock >= 0 && lseek(left.lock, 0, SEEK_END) > 0 &&
	    !flock(left.lock, LOCK_EX | LOCK_NB)) {
		empty_and_remove(&left, &unused);
		return;
	}
	if (left.lock >= 0)
		close(left.lock);
	close(left.directory);
}

/* @path is the run's own, which some ranks may have locked and others not yet. */
static void delete_leftovers(const char *path)
{
	struct pmb_path parent;
	DIR *entries;

	snprintf(parent.text, sizeof(parent), "%.*s.", (int)(basename(path) - path), path);
	entries = opendir(parent.text);
	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (!strncmp(entry->d_name, PMB_SCRATCH_STEM, strlen(PMB_SCRATCH_STEM)) &&
		    strlen(entry->d_name) == strlen(PMB_SCRATCH_DIRECTORY) &&
		    strcmp(entry->d_name, basename(path)) != 0)
			delete_if_left(parent.text, entry->d_name);
	if (entries)
		closedir(entries);
}

static int add(struct pmb_scratch **list, const struct pmb_path *path, struct pmb_error *error)
{
	struct pmb_scratch *scratch;

	for (scratch = *list; scratch; scratch = scratch->next)
		if (!strcmp(scratch->path.text, path->text))
			return 0;
	delete_leftovers(path->text);
	scratch = malloc(sizeof(*scratch));
	if (!scratch)
		return pmb_fail_memory(error);
	*scratch = (struct pmb_scratch){ *path, pmb_private_directory_open(path->text, true, error),
					 .next = *list };
	if (scratch->directory < 0) {
		free(scratch);
		return -1;
	}
	*list = scratch;
	scratch->lock = open_lock(scratch, O_CREAT, error);
	if (scratch->lock < 0)
		return -1;
	/* Where there are no locks it stays empty, and so no other run deletes the directory. */
	if (!flock(scratch->lock, LOCK_SH) && ftruncate(scratch->lock, 1))
		return pmb_fail_errno(error, errno, "cannot write in %s", path->text);
	return 0;
}

int pmb_scratch_make(struct pmb_scratch **list, struct pmb_plan *plan, struct pmb_ranks *ranks,
		     struct pmb_error *error)
{
	const struct pmb_claim *last = NULL;
	uint32_t number = 0;
	const int code = getrandom(&number, sizeof(number), 0) < 0 ? errno : 0;
	struct pmb_text token;

	pmb_ranks_broadcast(ranks, 0, &number, sizeof(number));
	if (code)
		return pmb_fail_errno(error, code, "cannot get a random number");
	token = pmb_format_text("%08" PRIx32, number);
	for (char *file; (file = pmb_plan_next_scratch(plan, &last));) {
		char *end = strrchr(file, '/');
		struct pmb_path path;

		memcpy(end - TOKEN_BYTES, token.text, TOKEN_BYTES);
		snprintf(path.text, sizeof(path), "%.*s", (int)(end - file), file);
		if (add(list, &path, error))
			return -1;
	}
	return 0;
}

int pmb_scratch_delete(struct pmb_scratch *list, struct pmb_error *error)
{
	int status = 0;

	for (struct pmb_scratch *next; list; list = next) {
		next = list->next;
		status |= empty_and_remove(list, error);
		free(list);
	}
	return status;
}
