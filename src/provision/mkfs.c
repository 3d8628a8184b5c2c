/* Makes XFS and ext4. */
#include "filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct kind {
	const char *type, *package;
	uint64_t least_bytes;
	uint64_t fixed_bytes, share; /* its own needs: at most so much, and one part in so many */
} kinds[] = {
	[PMB_FILESYSTEM_XFS] = { "xfs", "xfsprogs", 320 * PMB_MIB, 112 * PMB_MIB, 25 },
	[PMB_FILESYSTEM_EXT4] = { "ext4", "e2fsprogs", 14 * PMB_MIB, 10 * PMB_MIB, 8 },
};

const char *pmb_filesystem_type(enum pmb_filesystem filesystem)
{
	return kinds[filesystem].type;
}

uint64_t pmb_filesystem_predict_free_bytes(enum pmb_filesystem filesystem, uint64_t device_bytes)
{
	return device_bytes - kinds[filesystem].fixed_bytes -
	       device_bytes / kinds[filesystem].share;
}

static bool find_in(const char *directories, const struct kind *kind, char path[PATH_MAX])
{
	for (const char *at = directories; at && *at; at += *at == ':') {
		int length = (int)strcspn(at, ":");
		struct stat status;

		snprintf(path, PATH_MAX, "%.*s/mkfs.%s", length, at, kind->type);
		if (length && !stat(path, &status) && S_ISREG(status.st_mode) &&
		    !access(path, X_OK))
			return true;
		at += length;
	}
	return false;
}

static int find_mkfs(const struct kind *kind, char path[PATH_MAX], struct pmb_error *error)
{
	if (find_in(getenv("PATH"), kind, path) || find_in("/usr/sbin:/sbin", kind, path))
		return 0;
	pmb_error_set(error, 0, "", "mkfs.%s is neither on PATH nor in /sbin", kind->type);
	pmb_error_remedy(error, "install %s, or choose another filesystem", kind->package);
	return -1;
}

static bool mentions(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[1024];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, text);
	fclose(file);
	return found;
}

/* A module is loaded by the first mount. */
static bool has_driver(const struct kind *kind)
{
	char listed[16], module[16], index[PATH_MAX];
	struct utsname system;

	snprintf(listed, sizeof(listed), "\t%s\n", kind->type);
	if (mentions("/proc/filesystems", listed))
		return true;
	if (uname(&system))
		return false;
	snprintf(module, sizeof(module), "/%s.ko", kind->type);
	snprintf(index, sizeof(index), "/lib/modules/%s/modules.dep", system.release);
	return mentions(index, module);
}

int pmb_filesystem_check(enum pmb_filesystem filesystem, uint64_t device_bytes,
			 struct pmb_error *error)
{
	const struct kind *kind = &kinds[filesystem];
	char path[PATH_MAX];

	if (device_bytes < kind->least_bytes)
		return pmb_fail(error, "use a larger namespace, or another filesystem",
				"%s needs at least %s, and the device would have %s", kind->type,
				pmb_format_bytes((double)kind->least_bytes).text,
				pmb_format_bytes((double)device_bytes).text);
	if (!has_driver(kind))
		return pmb_fail(error, "install the kernel's modules, or choose another filesystem",
				"the kernel has no %s driver", kind->type);
	return find_mkfs(kind, path, error);
}

/* Returns an errno value. In its own process group the child is out of Ctrl-C's reach. */
static int spawn(const char *const *argv, int output, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int code;

	/* These only fill in the structures, so they cannot fail. */
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) ||
	    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0))
		code = ENOMEM;
	else
		code = posix_spawn(child, argv[0], &actions, &attributes, (char *const *)argv,
				   environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

static int explain(const char *program, int status, int output, struct pmb_error *error)
{
	char said[320] = "";
	ssize_t length = pread(output, said, sizeof(said) - 1, 0);

	while (length > 0 && said[length - 1] == '\n')
		said[--length] = '\0';
	for (char *at = said; (at = strchr(at, '\n'));)
		*at = ' ';
	return pmb_fail(error, "correct that, or choose another filesystem",
			"%s failed with %s %d%s%s", program,
			WIFEXITED(status) ? "status" : "signal",
			WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
			*said ? ": " : "", said);
}

static int run(const char *const *argv, struct pmb_error *error)
{
	int output = memfd_create("mkfs", MFD_CLOEXEC), code, status = 0;
	pid_t child;

	if (output < 0)
		return pmb_fail_errno(error, errno, "cannot run %s", argv[0]);
	code = spawn(argv, output, &child);
	if (!code && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		code = errno;
	if (code)
		status = pmb_fail_errno(error, code, "cannot run %s", argv[0]);
	else if (status)
		status = explain(argv[0], status, output, error);
	close(output);
	return status;
}

struct pmb_mkfs pmb_stack_mkfs(const struct pmb_stack *stack, const struct pmb_namespace *where)
{
	return (struct pmb_mkfs){ .xfs = stack->filesystem == PMB_FILESYSTEM_XFS,
				  .dax = stack->dax,
				  .device_bytes = where->size_bytes };
}

int pmb_filesystem_make(const struct pmb_stack *stack, const struct pmb_namespace *where,
			struct pmb_error *error)
{
	struct pmb_mkfs mkfs = pmb_stack_mkfs(stack, where);
	char path[PATH_MAX], line[256] = "", *rest = line;
	const char *argv[16] = { NULL };

	if (find_mkfs(&kinds[stack->filesystem], path, error))
		return -1;
	pmb_mkfs_command(&mkfs, where->device, line, sizeof(line));
	for (size_t i = 0; rest && i < PMB_COUNT(argv) - 1; i++)
		argv[i] = strsep(&rest, " ");
	argv[0] = path;
	return run(argv, error);
}
