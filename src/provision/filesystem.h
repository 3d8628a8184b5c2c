/* Making and mounting a stack's filesystem. */
#ifndef PMBENCH_PROVISION_FILESYSTEM_H
#define PMBENCH_PROVISION_FILESYSTEM_H

#include "pmbench/provision.h"
#include "pmbench/recipe.h"

/* mkfs.c */

#define PMB_FILESYSTEM_BLOCK_BYTES 4096

/* "xfs", as the kernel has it. */
const char *pmb_filesystem_type(enum pmb_filesystem filesystem);
/* Whether mkfs and the driver are there and the device is large enough. */
int pmb_filesystem_check(enum pmb_filesystem filesystem, uint64_t device_bytes,
			 struct pmb_error *error);
/* Errs on the small side. */
uint64_t pmb_filesystem_predict_free_bytes(enum pmb_filesystem filesystem, uint64_t device_bytes);
struct pmb_mkfs pmb_stack_mkfs(const struct pmb_stack *stack, const struct pmb_namespace *where);
int pmb_filesystem_make(const struct pmb_stack *stack, const struct pmb_namespace *where,
			struct pmb_error *error);

/* recipe.c */

/* For a stack that stands on the namespace as it is @now. */
void pmb_recipe_write(struct pmb_recipe *recipe, const struct pmb_stack *stack,
		      const struct pmb_namespace *now);

/* mount.c */

struct pmb_text pmb_mount_point(const struct pmb_stack *stack);
/* From now on this process's mounts are its own, and end with it. */
int pmb_mount_isolate(struct pmb_error *error);
/* A failure leaves neither a mount nor a directory. */
int pmb_mount_attach(const struct pmb_stack *stack, const char *device, struct pmb_error *error);
int pmb_mount_detach(const struct pmb_stack *stack, struct pmb_error *error);

#endif
