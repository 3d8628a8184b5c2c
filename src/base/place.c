#include "place.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own limit. */
#define MOST_LINKS 40
#define NOBODY 65534

struct search {
	struct pmb_place *place;
	const char *path;
	unsigned links;
	struct pmb_error *error;
};

bool pmb_is_the_user(uid_t owner)
{
	const char *caller = getenv("SUDO_UID");

	if (!owner || owner == geteuid())
		return true;
	return !geteuid() && caller && strtoul(caller, NULL, 10) == owner;
}

/* An NFS server usually gives the files that root makes to nobody. */
bool pmb_place_is_own(const struct pmb_place *place)
{
	struct statfs filesystem;

	if (pmb_is_the_user(place->status.st_uid))
		return true;
	return !geteuid() && place->status.st_uid == NOBODY &&
	       !fstatfs(place->directory, &filesystem) && filesystem.f_type == NFS_SUPER_MAGIC;
}

static int fail(const struct search *search, int code)
{
	return pmb_fail_errno(search->error, code, "cannot write %s", search->path);
}

static int enter(const struct search *search, const char *name, int flags)
{
	struct pmb_place *place = search->place;
	int fd = openat(place->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (fd < 0)
		return fail(search, errno);
	close(place->directory);
	place->directory = fd;
	return 0;
}

/* A link's owner and its text come from one descriptor, so both are those of the same link. */
static int examine(const struct search *search, char text[PATH_MAX])
{
	struct pmb_place *place = search->place;
	int fd = openat(place->directory, place->name, O_PATH | O_CLOEXEC | place->no_follow);
	ssize_t bytes = 0;
	int code = 0;

	place->exists = fd >= 0;
	if (fd < 0 || fstat(fd, &place->status))
		code = errno;
	else if (S_ISLNK(place->status.st_mode))
		bytes = readlinkat(fd, "", text, PATH_MAX - 1);
	if (bytes < 0)
		code = errno;
	text[PMB_MAX(bytes, 0)] = '\0';
	if (fd >= 0)
		close(fd);
	return code && code != ENOENT ? fail(search, code) : 0;
}

static int descend(struct search *search, const char *path, bool to_end);

/* Another user's link may lead to what is theirs, since they gain nothing by that. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds it */
static int follow(struct search *search, char text[PATH_MAX])
{
	struct pmb_place *place = search->place;
	const struct pmb_place link = *place;
	struct statfs filesystem;

	if (++search->links > MOST_LINKS)
		return fail(search, ELOOP);
	if (!fstatfs(place->directory, &filesystem) && filesystem.f_type == PROC_SUPER_MAGIC) {
		place->no_follow = 0;
		return examine(search, text);
	}
	if (descend(search, text, true))
		return -1;
	if (pmb_is_the_user(link.status.st_uid))
		return 0;
	if (place->exists && place->status.st_uid == link.status.st_uid)
		return 0;
	return pmb_fail(search->error,
			"choose another name or directory; if you trust the link, name the place "
			"that it leads to",
			"will not write %s, because another user (uid %u) made the link %s, which "
			"leads to %s",
			search->path, link.status.st_uid, link.name, text);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int descend(struct search *search, const char *path, bool to_end)
{
	struct pmb_place *place = search->place;
	char text[PATH_MAX];

	if (*path == '/' && enter(search, "/", 0))
		return -1;
	for (;;) {
		size_t length;

		path += strspn(path, "/");
		length = strcspn(path, "/");
		if (length > NAME_MAX)
			return fail(search, ENAMETOOLONG);
		strcpy(place->name, "."); /* for a path that ends in a slash */
		if (length)
			snprintf(place->name, length + 1, "%s", path);
		path += length;
		place->no_follow = O_NOFOLLOW;
		if (examine(search, text))
			return -1;
		if (*text && (*path || to_end) && follow(search, text))
			return -1;
		if (!*path)
			return 0;
		if (enter(search, place->name, place->no_follow))
			return -1;
	}
}

int pmb_place_find(struct pmb_place *place, const char *path, bool to_end, struct pmb_error *error)
{
	struct search search = { place, path, .error = error };

	place->directory = open(*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (place->directory < 0)
		return fail(&search, errno);
	if (!descend(&search, path + strspn(path, "/"), to_end))
		return 0;
	close(place->directory);
	return -1;
}
