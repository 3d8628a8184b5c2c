/* What PMDK's libraries will do, which its environment variables can change. */
#include "engines.h"

#include <libpmem.h>
#include <stdlib.h>
#include <string.h>

/* libpmem changes the working directory to find this out, so no thread may be running then. */
static bool auto_flush;

bool pmb_pmdk_variable_is(const struct pmb_io_config *config, const char *name, const char *value)
{
	const char *actual = pmb_host_variable(config->host, name);

	return actual && !strcmp(actual, value);
}

bool pmb_pmdk_flushes(const struct pmb_io_config *config)
{
	if (pmb_pmdk_variable_is(config, "PMEM_NO_FLUSH", "1"))
		return false;
	return pmb_pmdk_variable_is(config, "PMEM_NO_FLUSH", "0") || !auto_flush;
}

/*
 * pmbench decides itself what is DAX, and labels the rest as emulated. Left to decide, libpmemblk
 * would switch to msync on emulated memory, which is another method altogether.
 */
int pmb_engines_init(struct pmb_error *error)
{
	auto_flush = pmem_has_auto_flush() == 1;
	return setenv("PMEM_IS_PMEM_FORCE", "1", 1) ? pmb_fail_memory(error) : 0;
}
