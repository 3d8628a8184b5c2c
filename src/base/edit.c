/* Makes one edit to a tree. */
#include "place.h"

#include "pmbench/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int pmb_tree_parent(int root, const char *path, char name[NAME_MAX + 1])
{
	int directory = fcntl(root, F_DUPFD_CLOEXEC, 0);

	while (directory >= 0) {
		const size_t length = strcspn(path, "/");
		int next = -1, code = EXDEV;

		snprintf(name, NAME_MAX + 1, "%.*s", (int)length, path);
		path += length + strspn(path + length, "/");
		if (strcmp(name, "..") != 0) {
			if (!*path)
				break;
			next = openat(directory, name,
				      O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
			code = errno;
		}
		close(directory);
		directory = next;
		errno = code;
	}
	return directory;
}

int pmb_tree_open_at(int directory, const char *name, int flags)
{
	struct stat status;
	int fd;

	flags |= O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	fd = openat(directory, name, flags, S_IRUSR | S_IWUSR);
	/* Root needs no permission, and anyone else can change only what is theirs anyway. */
	if (fd < 0 && errno == EACCES && geteuid() &&
	    !fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) &&
	    !fchmodat(directory, name, S_IRUSR | S_IWUSR, 0)) {
		fd = openat(directory, name, flags, 0);
		fchmodat(directory, name, status.st_mode & ALLPERMS, 0);
	}
	if (fd < 0 || (!fstat(fd, &status) && S_ISREG(status.st_mode)))
		return fd;
	close(fd);
	errno = ENXIO;
	return -1;
}

int pmb_tree_open(int root, const char *path, int flags)
{
	char name[NAME_MAX + 1];
	const int directory = pmb_tree_parent(root, path, name);
	const int fd = directory < 0 ? -1 : pmb_tree_open_at(directory, name, flags);
	const int code = errno;

	if (directory >= 0)
		close(directory);
	errno = code;
	return fd;
}

int pmb_tree_set_mode(int directory, const char *name, mode_t mode)
{
	const int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	int code = 0;

	if (fd < 0)
		return errno;
	if (!fstat(fd, &status) && !S_ISLNK(status.st_mode)) {
		mode &= S_ISDIR(status.st_mode) ? ALLPERMS : ACCESSPERMS;
		/* No call takes such a descriptor, and fchmodat would follow a link. */
		if (mode != (status.st_mode & ALLPERMS) &&
		    chmod(pmb_format_text("/proc/self/fd/%d", fd).text, mode))
			code = errno;
	}
	close(fd);
	return code;
}

/* Only root can give a file away, and a command of anyone else's could not have done so. */
int pmb_tree_set_owner(int directory, const char *name, uid_t uid, gid_t gid)
{
	return fchownat(directory, name, uid, gid, AT_SYMLINK_NOFOLLOW) && !geteuid() ? errno : 0;
}

int pmb_tree_make_at(int directory, const char *name, const struct pmb_edit *edit)
{
	struct stat above;
	bool inherits;
	int failed;

	if (S_ISDIR(edit->mode))
		failed = mkdirat(directory, name, S_IRWXU);
	else if (S_ISLNK(edit->mode))
		failed = symlinkat(edit->data, directory, name);
	else
		failed = mknodat(directory, name, S_ISFIFO(edit->mode) ? S_IFIFO : S_IFREG, 0);
	if (failed || fstat(directory, &above))
		return errno == EEXIST ? 0 : errno;
	inherits = above.st_mode & S_ISGID;
	failed = pmb_tree_set_owner(directory, name, edit->uid, inherits ? (gid_t)-1 : edit->gid);
	return failed ? failed
		      : pmb_tree_set_mode(directory, name, edit->mode | (inherits ? S_ISGID : 0));
}

int pmb_write_all(int fd, const void *data, size_t bytes, uint64_t offset)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t now =
			pwrite(fd, (const char *)data + done, bytes - done, (off_t)(offset + done));

		if (now < 0)
			return errno;
		done += now;
	}
	return 0;
}

static int edit_content(int directory, const char *name, const struct pmb_edit *edit)
{
	const int fd = pmb_tree_open_at(directory, name, O_WRONLY);
	const off_t offset = (off_t)edit->offset;
	int code = 0;

	/* What goes into a pipe is not stored. */
	if (fd < 0)
		return errno == ENXIO ? 0 : errno;
	if (edit->kind == PMB_EDIT_WRITE) {
		code = pmb_write_all(fd, edit->data, edit->bytes, edit->offset);
	} else if (edit->kind == PMB_EDIT_PUNCH) {
		if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
			      (off_t)edit->span))
			code = errno;
	} else if (edit->kind == PMB_EDIT_RESIZE || lseek(fd, 0, SEEK_END) < offset) {
		if (ftruncate(fd, offset))
			code = errno;
	}
	close(fd);
	return code;
}

static int edit_name(int root, int directory, const char *name, const struct pmb_edit *edit)
{
	char new_name[NAME_MAX + 1];
	const int to = pmb_tree_parent(root, edit->data, new_name);
	int failed, code;

	if (to < 0)
		return errno;
	if (edit->kind == PMB_EDIT_LINK)
		failed = linkat(directory, name, to, new_name, 0);
	else
		failed = renameat2(directory, name, to, new_name,
				   edit->kind == PMB_EDIT_EXCHANGE ? RENAME_EXCHANGE : 0);
	code = failed ? errno : 0;
	close(to);
	return code;
}

static int edit_at(int root, int directory, const char *name, const struct pmb_edit *edit)
{
	switch (edit->kind) {
	case PMB_EDIT_MAKE:
		return pmb_tree_make_at(directory, name, edit);
	case PMB_EDIT_REMOVE:
		return pmb_tree_walk(directory, name, true, &(uint64_t){ 0 });
	case PMB_EDIT_RENAME:
	case PMB_EDIT_EXCHANGE:
	case PMB_EDIT_LINK:
		return edit_name(root, directory, name, edit);
	case PMB_EDIT_MODE:
		return pmb_tree_set_mode(directory, name, edit->mode);
	case PMB_EDIT_OWNER:
		return pmb_tree_set_owner(directory, name, edit->uid, edit->gid);
	default:
		return edit_content(directory, name, edit);
	}
}

int pmb_tree_edit(int root, const struct pmb_edit *edit)
{
	char name[NAME_MAX + 1];
	const int directory = pmb_tree_parent(root, edit->path, name);
	int code;

	if (directory < 0)
		return errno;
	code = edit_at(root, directory, name, edit);
	close(directory);
	return code;
}

int pmb_tree_make(const char *path, uid_t uid, gid_t gid, struct pmb_error *error)
{
	struct pmb_place place;
	int fd = -1;

	if (pmb_place_find(&place, path, false, error))
		return -1;
	if (!mkdirat(place.directory, place.name, S_IRWXU) &&
	    !pmb_tree_set_owner(place.directory, place.name, uid, gid))
		fd = openat(place.directory, place.name,
			    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		pmb_error_set(error, errno,
			      errno == EEXIST ? "name one that is not there yet" : NULL,
			      "cannot create the directory %s", path);
	close(place.directory);
	return fd;
}
