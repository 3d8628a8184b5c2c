/* Outputs, journals, logs and traces: what they may replace, and how they do it. */
#include "place.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/random.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL "system.posix_acl_access"
#define RENAME "choose another name, or delete the file if you do not need it"

/* A hard link does not show who made it. */
static bool may_be_planted(const struct pmb_place *place)
{
	struct stat directory;

	if (place->status.st_nlink < 2 || fstat(place->directory, &directory))
		return false;
	return directory.st_mode & S_IWOTH || !pmb_is_the_user(directory.st_uid);
}

static bool agrees(FILE *file, const char *start)
{
	int byte = getc(file);

	for (; *start && byte != EOF; start++) {
		if (*start == '*' ? !isdigit(byte) : byte != *start)
			return false;
		do
			byte = getc(file);
		while (*start == '*' && isdigit(byte));
	}
	return !ferror(file);
}

static int check_start(const struct pmb_place *place, const char *path,
		       const struct pmb_file_rules *rules, struct pmb_error *error)
{
	int fd = openat(place->directory, place->name,
			O_RDONLY | O_NONBLOCK | O_CLOEXEC | place->no_follow);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	int status = 0;

	if (!file)
		status = pmb_fail_errno(error, errno, "cannot read %s", path);
	else if (!agrees(file, rules->start))
		status = pmb_fail(error, RENAME, "a %s would replace %s, which is no %s",
				  rules->what, path, rules->what);
	if (file)
		fclose(file);
	else if (fd >= 0)
		close(fd);
	return status;
}

/* What it is, if the rules have no use for that; or NULL. */
static const char *unusable(const struct pmb_place *place, const struct pmb_file_rules *rules)
{
	switch (place->status.st_mode & S_IFMT) {
	case S_IFREG:
		return NULL;
	case S_IFCHR:
		return rules->streams || rules->devices ? NULL : "a device";
	case S_IFBLK:
		return rules->devices ? NULL : "a block device";
	case S_IFIFO:
		if (!rules->streams)
			return "a pipe";
		return pmb_place_is_own(place) || !place->no_follow ? NULL : "another user's pipe";
	case S_IFDIR:
		return "a directory";
	default:
		return "a socket";
	}
}

static int judge(const struct pmb_place *place, const char *path,
		 const struct pmb_file_rules *rules, struct pmb_error *error)
{
	const char *kind = place->exists ? unusable(place, rules) : NULL;

	if (kind)
		return pmb_fail(error, "name a file, or choose another directory",
				"the %s %s is %s", rules->what, path, kind);
	if (!place->exists || !S_ISREG(place->status.st_mode))
		return 0;
	if (!rules->named && !pmb_place_is_own(place))
		return pmb_fail(error, RENAME, "the %s %s belongs to another user (uid %u)",
				rules->what, path, place->status.st_uid);
	if (!rules->named && may_be_planted(place))
		return pmb_fail(error, RENAME,
				"the %s %s is a hard link, which another user may have made",
				rules->what, path);
	return rules->start ? check_start(place, path, rules, error) : 0;
}

static int find(struct pmb_place *place, const char *path, const struct pmb_file_rules *rules,
		struct pmb_error *error)
{
	if (pmb_place_find(place, path, true, error))
		return -1;
	if (!judge(place, path, rules, error))
		return 0;
	close(place->directory);
	return -1;
}

int pmb_file_check(const char *path, const struct pmb_file_rules *rules, struct pmb_error *error)
{
	struct pmb_place place;

	if (find(&place, path, rules, error))
		return -1;
	close(place.directory);
	return 0;
}

static int settle(int fd, int flags, const struct pmb_place *place, const char *path,
		  struct pmb_error *error)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return pmb_fail_errno(error, errno, "cannot write %s", path);
	if (place->exists &&
	    (status.st_dev != place->status.st_dev || status.st_ino != place->status.st_ino))
		return pmb_fail_replaced(path, error);
	if ((flags & O_TRUNC && S_ISREG(status.st_mode) && ftruncate(fd, 0)) ||
	    fcntl(fd, F_SETFL, flags))
		return pmb_fail_errno(error, errno, "cannot write %s", path);
	return 0;
}

static int open_once(const char *path, int flags, const struct pmb_file_rules *rules,
		     struct pmb_error *error)
{
	int careful = (flags & ~O_TRUNC) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, fd;
	struct pmb_place place;

	if (flags & O_CREAT && flags & O_EXCL ? pmb_place_find(&place, path, false, error)
					      : find(&place, path, rules, error))
		return -1;
	if (!place.exists && flags & O_CREAT)
		careful |= O_EXCL;
	fd = openat(place.directory, place.name, careful | place.no_follow, 0666 & ~rules->denied);
	if (settle(fd, flags, &place, path, error) && fd >= 0) {
		close(fd);
		fd = -1;
	}
	close(place.directory);
	return fd;
}

int pmb_file_open(const char *path, int flags, const struct pmb_file_rules *rules,
		  struct pmb_error *error)
{
	int fd = open_once(path, flags, rules, error);

	/* Another thread has just made it, and it is judged like any file that was there. */
	if (fd < 0 && error->code == EEXIST && !(flags & O_EXCL))
		fd = open_once(path, flags, rules, error);
	return fd;
}

/* A rename would get past the permissions of the old file, so they are asked too. */
static int find_for_draft(struct pmb_place *place, const char *path,
			  const struct pmb_file_rules *rules, struct pmb_error *error)
{
	if (find(place, path, rules, error))
		return -1;
	if ((!place->exists || !faccessat(place->directory, place->name, W_OK, 0)) &&
	    !faccessat(place->directory, ".", W_OK | X_OK, 0))
		return 0;
	pmb_error_set(error, errno, NULL, "cannot write %s", path);
	close(place->directory);
	return -1;
}

int pmb_draft_check(const char *path, const struct pmb_file_rules *rules, struct pmb_error *error)
{
	struct pmb_place place;

	if (find_for_draft(&place, path, rules, error))
		return -1;
	close(place.directory);
	return 0;
}

/* Only root can give a file away. What the old group could do must not pass to another group. */
static void inherit(int fd, const struct pmb_place *old, mode_t denied)
{
	char path[NAME_MAX + 32], acl[4096];
	ssize_t bytes;

	if (fchown(fd, old->status.st_uid, old->status.st_gid) &&
	    fchown(fd, -1, old->status.st_gid))
		denied |= S_IRWXG;
	snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", old->directory, old->name);
	bytes = lgetxattr(path, ACL, acl, sizeof(acl));
	if (bytes > 0 && fsetxattr(fd, ACL, acl, bytes, 0))
		denied |= S_IRWXG;
	fchmod(fd, old->status.st_mode & 0777 & ~denied);
}

/* A file with no name leaves nothing behind after a kill, but NFS, for one, has none. */
static int create(struct pmb_draft *draft, mode_t mode)
{
	uint64_t number;
	int fd;

	if (getrandom(&number, sizeof(number), 0) < 0)
		return -1;
	snprintf(draft->temporary, sizeof(draft->temporary), ".pmbench-%" PRIx64 ".tmp", number);
	fd = openat(draft->directory, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	fd = openat(draft->directory, draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		    mode);
	draft->linked = fd >= 0;
	return fd;
}

static void release(const struct pmb_draft *draft)
{
	if (draft->linked)
		unlinkat(draft->directory, draft->temporary, 0);
	close(draft->directory);
}

int pmb_draft_open(struct pmb_draft *draft, const char *path, const struct pmb_file_rules *rules,
		   struct pmb_error *error)
{
	struct pmb_place place;
	int fd;

	draft->file = NULL;
	draft->linked = false;
	if (find_for_draft(&place, path, rules, error))
		return -1;
	draft->directory = place.directory;
	PMB_SET_TEXT(draft->path, path);
	PMB_SET_TEXT(draft->name, place.name);
	fd = create(draft, (place.exists ? 0600 : 0666) & ~rules->denied);
	if (fd >= 0)
		draft->file = fdopen(fd, "w");
	if (!draft->file) {
		pmb_error_set(error, errno, NULL, "cannot write to %s", path);
		if (fd >= 0)
			close(fd);
		release(draft);
		return -1;
	}
	if (place.exists)
		inherit(fd, &place, rules->denied);
	return 0;
}

int pmb_draft_sync(struct pmb_draft *draft, struct pmb_error *error)
{
	char held[32];

	snprintf(held, sizeof(held), "/proc/self/fd/%d", fileno(draft->file));
	if (!draft->linked)
		draft->linked = !linkat(AT_FDCWD, held, draft->directory, draft->temporary,
					AT_SYMLINK_FOLLOW);
	if (!draft->linked || fflush(draft->file) || ferror(draft->file) ||
	    fsync(fileno(draft->file)))
		return pmb_fail_errno(error, errno, "cannot write to %s", draft->path);
	return 0;
}

/* One that may be written but not read cannot be synced by itself, but can with a @member. */
static int sync_directory(int from, const char *name, FILE *member)
{
	int fd = openat(from, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), status;

	if (fd < 0)
		return member ? syncfs(fileno(member)) : -1;
	/* Some network filesystems have no such call. */
	status = fsync(fd) && errno != EINVAL ? -1 : 0;
	close(fd);
	return status;
}

int pmb_sync_name(const char *path)
{
	char copy[PATH_MAX];

	PMB_SET_TEXT(copy, path);
	return sync_directory(AT_FDCWD, dirname(copy), NULL);
}

int pmb_draft_keep(struct pmb_draft *draft, struct pmb_error *error)
{
	int status = pmb_draft_sync(draft, error);

	if (!status && renameat(draft->directory, draft->temporary, draft->directory, draft->name))
		status = pmb_fail_errno(error, errno, "cannot replace %s", draft->path);
	if (!status) {
		draft->linked = false;
		if (sync_directory(draft->directory, ".", draft->file))
			status = pmb_fail_errno(error, errno, "cannot sync the name %s",
						draft->path);
	}
	pmb_draft_drop(draft);
	return status;
}

void pmb_draft_drop(struct pmb_draft *draft)
{
	if (!draft->file)
		return;
	fclose(draft->file);
	draft->file = NULL;
	release(draft);
}
