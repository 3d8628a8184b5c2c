/* Finds the installed configs, from the program's own place. */
#include "session.h"

#include "pmbench/job.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The docs name a config by its path in the source tree. */
#define SOURCE_DIRECTORY "configs/"

static int is_config(const struct dirent *entry)
{
	return strstr(entry->d_name, ".ini") != NULL;
}

static void offer_configs(const char *directory, struct pmb_error *error)
{
	struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_config, alphasort);

	for (int i = 0; i < count; i++) {
		pmb_append(error->remedy, sizeof(error->remedy), "%s %.*s",
			   i ? "," : "; the installed configs are",
			   (int)strcspn(entries[i]->d_name, "."), entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

int pmb_add_job_file(struct pmb_jobs *jobs, const char *operand, struct pmb_error *error)
{
	const size_t skip = strlen(SOURCE_DIRECTORY);
	const char *name = strncmp(operand, SOURCE_DIRECTORY, skip) ? operand : operand + skip;
	char program[PATH_MAX], directory[PATH_MAX], path[2 * PATH_MAX];
	struct stat status;

	if (strchr(name, '/') || !strcmp(operand, "-") ||
	    (!stat(operand, &status) && !S_ISDIR(status.st_mode)) ||
	    !realpath("/proc/self/exe", program))
		return pmb_jobs_add_file(jobs, operand, error);
	snprintf(directory, sizeof(directory), "%s/%s", dirname(program), PMBENCH_CONFIGS);
	snprintf(path, sizeof(path), "%s/%s%s", directory, name, strchr(name, '.') ? "" : ".ini");
	if (!access(path, F_OK))
		return pmb_jobs_add_file(jobs, path, error);
	if (!pmb_jobs_add_file(jobs, operand, error))
		return 0;
	offer_configs(directory, error);
	return -1;
}
