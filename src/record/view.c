/*
 * strace prints a path as the application sees it. In a container or under a bind mount that is
 * not pmbench's path, so a file is known by its device and inode, or those of a directory above it.
 */
#include "recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static struct pmb_text identity_of(const struct stat *status)
{
	return pmb_format_text("%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* It is empty if there is nothing at @path. */
static struct pmb_text identity_at(const char *path)
{
	struct stat status;

	return lstat(path, &status) ? (struct pmb_text){ "" } : identity_of(&status);
}

static const char *look_up(const struct pmb_dictionary *dictionary, const char *key)
{
	const size_t index = pmb_text_set_find(&dictionary->keys, key);

	return index < dictionary->keys.count && dictionary->values ? dictionary->values[index]
								    : NULL;
}

/* The dictionary must lack the @key. It returns its copy of the @value. */
static const char *enter(struct pmb_recorder *r, struct pmb_dictionary *dictionary, const char *key,
			 const char *value)
{
	const size_t count = dictionary->keys.count;

	dictionary->keys.arena = &r->arena;
	dictionary->values = pmb_arena_grow(&r->arena, dictionary->values, count, sizeof(value));
	if (r->arena.failed) {
		dictionary->values = NULL;
		return "";
	}
	pmb_text_set_add(&dictionary->keys, key);
	return dictionary->values[count] = pmb_arena_copy(&r->arena, value);
}

const char *pmb_view_learn(struct pmb_recorder *r, const char *path, const struct stat *status)
{
	const char *known = look_up(&r->homes, identity_of(status).text);

	if (!known)
		enter(r, &r->homes, identity_of(status).text, path);
	return known;
}

/* The descriptor stays open until pmbench ends. */
static const char *hold(struct pmb_recorder *r, const char *path, int flags)
{
	const int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		pmb_recorder_lack(r, PMB_LACKS_MOUNTS);
	return pmb_arena_printf(&r->arena, "/proc/self/fd/%d", fd);
}

const char *pmb_view_root(struct pmb_recorder *r, pid_t pid)
{
	const struct pmb_text mounts = pmb_format_text("/proc/%d/ns/mnt", pid);
	const struct pmb_text root = pmb_format_text("/proc/%d/root", pid);
	struct stat ours, theirs;
	const char *known;
	char first[2];

	if (stat("/proc/self/ns/mnt", &ours) || stat(mounts.text, &theirs) ||
	    ours.st_ino == theirs.st_ino)
		return NULL;
	/* After chroot, strace's paths start above the only root that can be reached. */
	if (readlink(root.text, first, sizeof(first)) > 1)
		pmb_recorder_lack(r, PMB_LACKS_MOUNTS);
	known = look_up(&r->roots, identity_of(&theirs).text);
	if (known)
		return known;
	/* The paths are looked up afterwards, when the container's mounts might have gone. */
	hold(r, mounts.text, O_RDONLY);
	return enter(r, &r->roots, identity_of(&theirs).text, hold(r, root.text, O_PATH));
}

/* Tries each directory on the way to @path, from the one at @at down, and then the file. */
static const char *search(struct pmb_recorder *r, const char *path, const char *at)
{
	char start[3 * PATH_MAX];

	for (;; at = strchrnul(at + 1, '/')) {
		struct pmb_text identity;
		const char *home;

		/* With its slash, so that a link to a directory is followed. */
		snprintf(start, sizeof(start), "%.*s", (int)(at - path + 1), path);
		identity = identity_at(start);
		home = look_up(&r->homes, identity.text);
		/* A file that was deleted may have left its number to another. */
		if (home && !strcmp(identity_at(home).text, identity.text))
			return pmb_arena_printf(&r->arena, "%s%s", home[1] ? home : "", at);
		if (!*at || !*identity.text)
			return "";
	}
}

const char *pmb_view_path(struct pmb_recorder *r, const struct pmb_process *process,
			  const char *path)
{
	const char *root = process->root ? process->root : "", *ours;
	char whole[3 * PATH_MAX];

	if (!path || *path != '/')
		return "";
	if (!process->root && pmb_path_within(r->recording->directory, path))
		return path;
	snprintf(whole, sizeof(whole), "%s%s", root, path);
	ours = look_up(&r->aliases, whole);
	if (!ours)
		ours = enter(r, &r->aliases, whole, search(r, whole, whole + strlen(root)));
	return *ours || process->root ? ours : path;
}
