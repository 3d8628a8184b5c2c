/* The facts that a file or directory has from its filesystem. */
#ifndef PMBENCH_HOST_FILESYSTEM_H
#define PMBENCH_HOST_FILESYSTEM_H

#include "pmbench/host.h"

/*
 * @path exists, and @target has its kind, exists and filesystem_id. This fills in the filesystem
 * and the device, and predicts dax and direct_align_bytes for a new file.
 */
int pmb_filesystem_probe(const struct pmb_host *host, const char *path,
			 const struct pmb_target *sibling, struct pmb_target *target,
			 struct pmb_error *error);

#endif
