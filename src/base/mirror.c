/* Makes one tree like another, or finds where they differ. */
#include "place.h"

#include "pmbench/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define CHUNK_BYTES (64 * PMB_KIB)
#define SETTLED_NS (50 * PMB_MILLISECOND_NS)

struct mirror {
	bool compares;
	struct pmb_tree_spot root; /* of the copy */
	char *where;
	struct pmb_arena arena;
	struct pmb_text_set inodes; /* of the files that have several names */
	struct linked {
		const char *path; /* the first of them, from the directory of the root */
		nlink_t unseen;
	} * linked;
	char *chunks;
};

/* The type of what a tree can hold, or 0. */
static mode_t type_at(struct pmb_tree_spot spot, struct stat *status)
{
	mode_t type;

	if (fstatat(spot.directory, spot.name, status, AT_SYMLINK_NOFOLLOW))
		return 0;
	type = status->st_mode & S_IFMT;
	return S_ISREG(type) || S_ISDIR(type) || S_ISLNK(type) || S_ISFIFO(type) ? type : 0;
}

static int discard(struct pmb_tree_spot spot)
{
	return pmb_tree_walk(spot.directory, spot.name, true, &(uint64_t){ 0 });
}

static off_t next_data(int fd, off_t offset, off_t size)
{
	const off_t found = lseek(fd, offset, SEEK_DATA);

	if (found >= 0)
		return found;
	return errno == ENXIO ? size : offset;
}

static int mirror_bytes(struct mirror *m, int from, int to, off_t size)
{
	char *wanted = m->chunks, *found = m->chunks + CHUNK_BYTES;
	int code = 0;

	if (lseek(to, 0, SEEK_END) != size) {
		if (m->compares)
			return PMB_TREES_DIFFER;
		if (ftruncate(to, size))
			return errno;
	}
	for (off_t at = 0; !code && at < size; at += CHUNK_BYTES) {
		ssize_t bytes;

		at = PMB_MIN(next_data(from, at, size), next_data(to, at, size));
		bytes = pread(from, wanted, CHUNK_BYTES, at);
		if (bytes < 0)
			return errno;
		if (pread(to, found, bytes, at) != bytes || memcmp(wanted, found, bytes) != 0)
			code = m->compares ? PMB_TREES_DIFFER
					   : pmb_write_all(to, wanted, bytes, at);
	}
	return code;
}

/*
 * A copy's time of modification names the file and the state that it was made from, and any later
 * write changes it. It is 0 where that cannot be relied on: the clock of a file's times moves in
 * steps, and tmpfs does not notice every store to a mapping.
 */
static struct timespec seal_of(int source, const struct stat *status)
{
	const uint64_t changed_ns = pmb_time_ns(status->st_ctim);
	struct timespec now;
	struct statfs system;

	if (clock_gettime(CLOCK_REALTIME, &now) || pmb_time_ns(now) < changed_ns + SETTLED_NS ||
	    fstatfs(source, &system) || system.f_type == TMPFS_MAGIC ||
	    system.f_type == RAMFS_MAGIC)
		return (struct timespec){ 0 };
	return (struct timespec){ status->st_mtim.tv_sec,
				  (long)(pmb_random_derive(changed_ns, status->st_ino) %
					 PMB_SECOND_NS) };
}

static int refresh(struct mirror *m, int source, int copy, const struct stat *wanted)
{
	const struct timespec seal = seal_of(source, wanted);
	struct stat found;
	int code;

	if (fstat(copy, &found))
		return errno;
	if (found.st_nlink > 1)
		return EMLINK;
	if (seal.tv_sec && found.st_size == wanted->st_size &&
	    pmb_time_ns(found.st_mtim) == pmb_time_ns(seal))
		return 0;
	code = mirror_bytes(m, source, copy, wanted->st_size);
	if (!code && seal.tv_sec)
		futimens(copy, (struct timespec[]){ seal, seal });
	return code;
}

static int mirror_file(struct mirror *m, struct pmb_tree_spot from, struct pmb_tree_spot to,
		       const struct stat *wanted)
{
	const int source = pmb_tree_open_at(from.directory, from.name, O_RDONLY);
	int copy, code;

	if (source < 0)
		return errno;
	copy = pmb_tree_open_at(to.directory, to.name, m->compares ? O_RDONLY : O_RDWR);
	if (copy < 0)
		code = errno;
	else if (m->compares)
		code = mirror_bytes(m, source, copy, wanted->st_size);
	else
		code = refresh(m, source, copy, wanted);
	close(source);
	if (copy >= 0)
		close(copy);
	return code;
}

/* Gives the path at which the file has been copied already, or NULL. */
static const char *earlier_name(struct mirror *m, const struct stat *status)
{
	size_t count = m->inodes.count, index;

	if (m->compares || S_ISDIR(status->st_mode) || status->st_nlink < 2)
		return NULL;
	index = pmb_text_set_index(&m->inodes,
				   pmb_format_text("%jx", (uintmax_t)status->st_ino).text);
	if (index < count && !m->arena.failed) {
		m->linked[index].unseen--;
		return m->linked[index].path;
	}
	PMB_PUSH(&m->arena, m->linked, count,
		 ((struct linked){ pmb_arena_printf(&m->arena, "%s/%s", m->root.name, m->where),
				   status->st_nlink - 1 }));
	return NULL;
}

static int link_to(const struct mirror *m, const char *earlier, struct pmb_tree_spot to)
{
	char name[NAME_MAX + 1];
	const int directory = pmb_tree_parent(m->root.directory, earlier, name);
	int code;

	if (directory < 0)
		return errno;
	code = discard(to);
	if (!code && linkat(directory, name, to.directory, to.name, 0))
		code = errno;
	close(directory);
	return code;
}

/* Leaves something of the right type at @to. A file that has other names must not be written. */
static int provide(struct mirror *m, struct pmb_tree_spot from, struct pmb_tree_spot to,
		   const struct stat *wanted)
{
	char *target = m->chunks, *other = m->chunks + CHUNK_BYTES;
	struct stat found;
	bool fits = type_at(to, &found) == (wanted->st_mode & S_IFMT);
	int code;

	if (S_ISLNK(wanted->st_mode)) {
		target[PMB_MAX(readlinkat(from.directory, from.name, target, PATH_MAX), 0)] = '\0';
		other[PMB_MAX(readlinkat(to.directory, to.name, other, PATH_MAX), 0)] = '\0';
		fits &= !strcmp(target, other);
	}
	if (m->compares)
		return fits ? 0 : PMB_TREES_DIFFER;
	if (fits && (S_ISDIR(found.st_mode) || found.st_nlink == 1))
		return 0;
	code = discard(to);
	return code ? code
		    : pmb_tree_make_at(to.directory, to.name,
				       &(struct pmb_edit){ .data = target,
							   .mode = wanted->st_mode,
							   .uid = wanted->st_uid,
							   .gid = wanted->st_gid });
}

static int set_attributes(struct pmb_tree_spot to, const struct stat *wanted)
{
	struct stat found;

	if (fstatat(to.directory, to.name, &found, AT_SYMLINK_NOFOLLOW))
		return errno;
	if ((found.st_uid != wanted->st_uid || found.st_gid != wanted->st_gid) &&
	    pmb_tree_set_owner(to.directory, to.name, wanted->st_uid, wanted->st_gid))
		return errno;
	return found.st_mode == wanted->st_mode
		       ? 0
		       : pmb_tree_set_mode(to.directory, to.name, wanted->st_mode);
}

static DIR *open_directory(struct pmb_tree_spot spot)
{
	const int fd =
		openat(spot.directory, spot.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	struct stat above, status;

	if (!entries && fd >= 0)
		close(fd);
	if (!entries || (!fstat(spot.directory, &above) && !fstat(fd, &status) &&
			 above.st_dev == status.st_dev))
		return entries;
	closedir(entries);
	errno = EXDEV;
	return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): it ends with the descriptors, at the latest */
static int mirror_entry(struct mirror *m, struct pmb_tree_spot from, struct pmb_tree_spot to);

/* Goes through what is @listed, which is one of the two directories. */
static int mirror_listed(struct mirror *m, DIR *listed, DIR *from, DIR *to)
{
	const size_t length = strlen(m->where);

	for (const struct dirent *entry; (entry = readdir(listed));) {
		const struct pmb_tree_spot source = { dirfd(from), entry->d_name };
		struct stat status;
		int code;

		if (PMB_AMONG(entry->d_name, ".", "..") ||
		    (listed == to && type_at(source, &status)))
			continue;
		pmb_append(m->where, PATH_MAX, "%s%s", length ? "/" : "", entry->d_name);
		code = mirror_entry(m, source, (struct pmb_tree_spot){ dirfd(to), entry->d_name });
		if (code)
			return code;
		m->where[length] = '\0';
	}
	return 0;
}

static int mirror_directory(struct mirror *m, struct pmb_tree_spot from, struct pmb_tree_spot to)
{
	DIR *source = open_directory(from), *copy;
	int code;

	if (!source)
		return errno;
	if (!m->compares && geteuid())
		pmb_tree_set_mode(to.directory, to.name, S_IRWXU);
	copy = open_directory(to);
	code = copy ? mirror_listed(m, copy, source, copy) : errno;
	if (copy && !code)
		code = mirror_listed(m, source, source, copy);
	closedir(source);
	if (copy)
		closedir(copy);
	return code;
}

static int mirror_entry(struct mirror *m, struct pmb_tree_spot from, struct pmb_tree_spot to)
{
	const char *earlier;
	struct stat status;
	int code;

	if (!type_at(from, &status)) {
		if (m->compares)
			return type_at(to, &status) ? PMB_TREES_DIFFER : 0;
		return discard(to);
	}
	earlier = earlier_name(m, &status);
	if (m->arena.failed)
		return ENOMEM;
	if (earlier)
		return link_to(m, earlier, to);
	code = provide(m, from, to, &status);
	if (!code && S_ISDIR(status.st_mode))
		code = mirror_directory(m, from, to);
	if (!code && S_ISREG(status.st_mode))
		code = mirror_file(m, from, to, &status);
	return code || m->compares ? code : set_attributes(to, &status);
}
/* NOLINTEND(misc-no-recursion) */

static int walk(struct pmb_tree_spot from, struct pmb_tree_spot to, bool compares,
		char where[PATH_MAX])
{
	struct mirror m = { compares, to, where };
	int code;

	*where = '\0';
	m.inodes.arena = &m.arena;
	m.chunks = pmb_arena_array(&m.arena, 2, CHUNK_BYTES);
	code = m.chunks ? mirror_entry(&m, from, to) : ENOMEM;
	for (size_t i = 0; !code && i < m.inodes.count; i++) {
		if (m.linked[i].unseen) {
			snprintf(where, PATH_MAX, "%s", m.linked[i].path + strlen(to.name) + 1);
			code = PMB_TREE_IS_SHARED;
		}
	}
	pmb_arena_free(&m.arena);
	return code;
}

int pmb_tree_mirror(struct pmb_tree_spot from, struct pmb_tree_spot to, char where[PATH_MAX])
{
	return walk(from, to, false, where);
}

int pmb_tree_compare(struct pmb_tree_spot from, struct pmb_tree_spot to, char where[PATH_MAX])
{
	return walk(from, to, true, where);
}
