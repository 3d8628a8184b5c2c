/* The kernel's claims on devices, and the locks that stand in for them where it has none. */
#ifndef PMBENCH_HOST_HOLD_H
#define PMBENCH_HOST_HOLD_H

#include "pmbench/host.h"

/* Whether this process holds the device, or the disk that it is a partition of. */
bool pmb_hold_covers(const struct pmb_host *host, const struct stat *node);
/* Fails if another process has a claim. Unless it is to @keep its own, it only tries. */
int pmb_hold_claim(const struct pmb_host *host, const char *path, const struct stat *node,
		   bool keep, struct pmb_error *error);

#endif
