/*
 * Unpacks what scripts/capture-machine printed. It comes from somebody else, so nothing in it may
 * lead out of the directory: links are made last, and only those that stay inside.
 */
#include "sysfs.h"

#include "pmbench/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_BYTES (64 * PMB_MIB)
#define RECAPTURE "give a directory, or a file just as capture-machine printed it"

static bool goes_only_down(const char *path)
{
	return *path != '/' && !strstr(pmb_path_format("/%s/", path).text, "/../") &&
	       strlen(path) < PATH_MAX / 2;
}

/* The link's own directories are real ones, so it may climb as far as they go. */
static bool stays_inside(const char *name, const char *target)
{
	for (; !strncmp(target, "..", 2) && (!target[2] || target[2] == '/');
	     target += target[2] ? 3 : 2) {
		name = strchr(name, '/');
		if (!name++)
			return false;
	}
	return goes_only_down(target);
}

static int write_file(struct pmb_path *path, size_t root_bytes, const char *content)
{
	const struct pmb_file_rules rules = { "captured file" };
	struct pmb_error error;
	FILE *file;
	int fd;

	for (char *at = path->text + root_bytes; (at = strchr(at + 1, '/')); *at = '/') {
		*at = '\0';
		mkdir(path->text, 0700);
	}
	if (!content)
		return 0;
	fd = pmb_file_open(path->text, O_WRONLY | O_CREAT | O_TRUNC, &rules, &error);
	if (fd < 0) {
		errno = error.code ? error.code : EINVAL;
		return -1;
	}
	file = fdopen(fd, "w");
	if (!file) {
		close(fd);
		return -1;
	}
	for (; *content; content++) {
		bool escape = !strncmp(content, "\\n", 2);

		fputc(escape ? '\n' : *content, file);
		content += escape;
	}
	return fclose(file);
}

/* A line is "PATH = CONTENT" or "PATH > TARGET". Returns an errno value. */
static int unpack_line(const char *root, char *line, bool links)
{
	char *mark, *value;
	struct pmb_path path;

	line[strcspn(line, "\r\n")] = '\0';
	if (!*line || *line == '#')
		return 0;
	mark = strchrnul(line, ' ');
	if (!*mark || !mark[1] || !strchr("=>", mark[1]))
		return EINVAL;
	*mark++ = '\0';
	value = mark + 1 + (mark[1] == ' ');
	if (!goes_only_down(line) || strstr(line, "//") || strstr(line, "./") ||
	    (*mark == '>' && !stays_inside(line, value)))
		return EINVAL;
	path = pmb_path_format("%s/%s", root, line);
	if (links)
		return *mark == '>' && symlink(value, path.text) ? errno : 0;
	return write_file(&path, strlen(root), *mark == '=' ? value : NULL) ? errno : 0;
}

static int unpack_lines(FILE *in, const char *root, struct pmb_error *error)
{
	size_t room = 0, number = 0;
	char *line = NULL;
	int code = 0;

	for (int links = 0; links <= 1 && !code; links++) {
		fseek(in, 0, SEEK_SET);
		for (number = 0; !code && getline(&line, &room, in) > 0; number++)
			code = unpack_line(root, line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3),
					   links);
	}
	free(line);
	if (code == EINVAL)
		return pmb_fail(error, RECAPTURE, "line %zu is no part of a captured machine",
				number);
	return code ? pmb_fail_errno(error, code, "cannot unpack line %zu", number) : 0;
}

int pmb_capture_unpack(const char *path, const char *root, struct pmb_error *error)
{
	struct stat status;
	FILE *in;
	int failed;

	if (!stat(path, &status) &&
	    (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > MOST_BYTES))
		return pmb_fail(error, RECAPTURE, "%s is not a file of at most 64 MiB", path);
	in = fopen(path, "re");
	if (!in)
		return pmb_fail_errno(error, errno, "cannot open %s", path);
	failed = unpack_lines(in, root, error);
	fclose(in);
	return failed ? pmb_fail_in(error, "%s", path) : 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

int pmb_capture_remove(const char *root)
{
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
