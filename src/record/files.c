/* The files under the directory: what each path leads to now, and its size at the start. */
#include "recorder.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *pmb_path_within(const char *directory, const char *path)
{
	const size_t length = strlen(directory) - !directory[1];

	if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + !!path[length];
}

static const char *within(const struct pmb_recorder *r, const char *path)
{
	return pmb_path_within(r->recording->directory, path);
}

struct pmb_recorded_file **pmb_files_slot(struct pmb_recorder *r, const char *path)
{
	const size_t count = r->paths.count;
	size_t index;

	if (!path || *path != '/' || !within(r, path))
		return NULL;
	index = pmb_text_set_index(&r->paths, within(r, path));
	if (index == count)
		r->at_path = pmb_arena_grow(&r->arena, r->at_path, count, sizeof(void *));
	return r->arena.failed ? NULL : &r->at_path[index];
}

/* A name that an earlier file took with it gets a number. */
static struct pmb_recorded_file *make_file(struct pmb_recorder *r, const char *path, uint64_t bytes)
{
	const char *name = pmb_iolog_name(path, 0, &r->arena);

	if (!pmb_text_set_add(&r->names, name)) {
		name = pmb_iolog_name(path, r->names.count, &r->arena);
		pmb_text_set_add(&r->names, name);
	}
	return pmb_arena_duplicate(&r->arena, &(struct pmb_recorded_file){ name, bytes, bytes },
				   sizeof(struct pmb_recorded_file));
}

/* A trace can sync only a file, so an empty one stands for each directory. */
struct pmb_recorded_file *pmb_files_find(struct pmb_recorder *r, const char *path)
{
	struct pmb_recorded_file **slot = pmb_files_slot(r, path);
	struct stat status;
	const char *name;

	if (!slot || *slot)
		return slot ? *slot : NULL;
	name = within(r, path);
	if (stat(path, &status) || S_ISREG(status.st_mode))
		return *slot = make_file(r, name, 0);
	if (!S_ISDIR(status.st_mode))
		return NULL;
	*slot = make_file(r, pmb_arena_printf(&r->arena, "%s%s.directory", name, *name ? "/" : ""),
			  0);
	if (*slot)
		(*slot)->is_directory = true;
	return *slot;
}

/* As realpath, for an absolute path whose end need not exist. The root is "". */
static const char *real_path(const char *path, struct pmb_arena *arena)
{
	char *rest = (char *)pmb_arena_copy(arena, path), real[PATH_MAX];
	const char *known = "";

	while (rest && !arena->failed) {
		const char *name = strsep(&rest, "/");

		if (*known && !strcmp(name, ".."))
			known = pmb_arena_printf(arena, "%.*s", (int)(basename(known) - known - 1),
						 known);
		else if (!PMB_AMONG(name, "", ".", ".."))
			known = pmb_arena_printf(arena, "%s/%s", known, name);
		if (realpath(known, real))
			known = pmb_arena_copy(arena, real[1] ? real : "");
	}
	return known;
}

/* A link that leads nowhere now may do so at another time, or in a container. */
void pmb_files_link(struct pmb_recorder *r, const char *path, const char *target)
{
	struct pmb_arena arena = { 0 };
	struct stat status;
	const char *real;

	if (!target || !*path || !within(r, path))
		return;
	if (*target != '/')
		target = pmb_arena_printf(&arena, "%.*s%s", (int)(basename(path) - path), path,
					  target);
	real = real_path(target, &arena);
	if (!within(r, real) &&
	    (stat(real, &status) || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
		pmb_text_set_add(&r->exits, real);
		pmb_text_set_add(&r->exits, target);
	}
	r->arena.failed |= arena.failed;
	pmb_arena_free(&arena);
}

bool pmb_files_is_beyond_exit(const struct pmb_recorder *r, const char *path)
{
	char start[2 * PATH_MAX], *slash;

	if (!r->exits.count || !path || *path != '/')
		return false;
	snprintf(start, sizeof(start), "%s/", path);
	while ((slash = strrchr(start, '/'))) {
		*slash = '\0';
		if (pmb_text_set_find(&r->exits, start) < r->exits.count)
			return true;
	}
	return false;
}

/* What has left the directory is not followed, but any later use of it has to be noticed. */
static void move_outside(struct pmb_recorder *r, const char *from, const char *to)
{
	bool matters = within(r, from) || pmb_path_within(from, r->recording->directory) ||
		       pmb_files_is_beyond_exit(r, from);

	for (size_t i = 0; !matters && i < r->exits.count; i++)
		matters = pmb_path_within(from, r->exits.texts[i]);
	if (matters && *to)
		pmb_text_set_add(&r->exits, to);
	else if (matters)
		pmb_recorder_lack(r, PMB_LACKS_LINKED); /* only a container has that place */
}

void pmb_files_move(struct pmb_recorder *r, const char *from, const char *to, bool keeps)
{
	const char *old = *from ? within(r, from) : NULL;
	const size_t length = old ? strlen(old) : 0;
	struct stat status;
	/* Only a directory has other paths under it. It may have gone since. */
	const bool alone = stat(to, &status) ? pmb_files_slot(r, from) && *pmb_files_slot(r, from)
					     : !S_ISDIR(status.st_mode);

	if (*from && !pmb_files_slot(r, to))
		move_outside(r, from, to);
	if (!old && pmb_files_slot(r, to)) {
		*pmb_files_slot(r, to) = NULL;
		pmb_recorder_lack(r, PMB_LACKS_SIZES);
	}
	if (!old || !pmb_files_slot(r, from))
		return;
	for (size_t i = alone ? pmb_text_set_index(&r->paths, old) : 0,
		    end = alone ? i + 1 : r->paths.count;
	     i < end && r->at_path && !r->arena.failed; i++) {
		const char *path = r->paths.texts[i];
		struct pmb_recorded_file *file = r->at_path[i], **slot;

		if (strncmp(path, old, length) != 0 || (path[length] && path[length] != '/'))
			continue;
		r->at_path[i] = keeps ? file : NULL;
		slot = pmb_files_slot(r, pmb_arena_printf(&r->arena, "%s%s", to, path + length));
		if (slot)
			*slot = file;
	}
}

/* Hard links are one file. */
static void survey_file(struct pmb_recorder *r, const char *path, const struct stat *status)
{
	const char *other = pmb_view_learn(r, path, status);
	struct pmb_recorded_file *file =
		other ? pmb_files_find(r, other) : make_file(r, within(r, path), status->st_size);
	struct pmb_recorded_file **slot = pmb_files_slot(r, path);

	if (slot)
		*slot = file;
	if (file && other)
		file->links++;
}

static void survey_link(struct pmb_recorder *r, const char *path)
{
	char target[PATH_MAX] = "";

	if (readlink(path, target, sizeof(target) - 1) > 0)
		pmb_files_link(r, path, target);
}

int pmb_files_survey(struct pmb_recorder *r)
{
	FTS *walk = fts_open((char *[]){ (char *)r->recording->directory, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	int status = walk ? 0 : pmb_fail_memory(r->error);

	while (!status && !*r->recording->signal && (entry = fts_read(walk))) {
		if (entry->fts_info == FTS_F)
			survey_file(r, entry->fts_path, entry->fts_statp);
		else if (entry->fts_info == FTS_D)
			pmb_view_learn(r, entry->fts_path, entry->fts_statp);
		else if (entry->fts_info == FTS_SL)
			survey_link(r, entry->fts_path);
		if (entry->fts_info == FTS_DNR && !entry->fts_level)
			status = pmb_fail_errno(r->error, entry->fts_errno, "cannot list %s",
						entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	return *r->recording->signal
		       ? pmb_fail(r->error,
				  "name a directory that has fewer files, if it took too long",
				  "stopped while listing the directory, before the recording began")
		       : status;
}
