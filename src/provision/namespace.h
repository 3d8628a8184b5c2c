/* Namespaces through libndctl. */
#ifndef PMBENCH_PROVISION_NAMESPACE_H
#define PMBENCH_PROVISION_NAMESPACE_H

#include "pmbench/provision.h"

#include <limits.h>
#include <ndctl/libndctl.h>

/* inventory.c */

/* libndctl caches what it reads, so each step starts it afresh. NULL on failure. */
struct ndctl_ctx *pmb_ndctl_start(struct pmb_error *error);
/* Starts the library, and finds even a blank namespace. NULL on failure. */
struct ndctl_namespace *pmb_namespace_open(const char *name, struct pmb_error *error);
/* Returns @status. */
int pmb_namespace_close(struct ndctl_namespace *ndns, int status);
void pmb_namespace_describe(struct ndctl_namespace *ndns, struct pmb_namespace *out);
bool pmb_region_has_labels(struct ndctl_region *region);

/* rules.c */

/* "fsdax (map=dev, align=2 MiB)" */
struct pmb_text pmb_config_describe(const struct pmb_namespace_config *config);
bool pmb_config_equal(const struct pmb_namespace_config *a, const struct pmb_namespace_config *b);
/* What @now becomes with @config. Its UUID is left for the rebuild to choose. */
struct pmb_namespace pmb_namespace_with(const struct pmb_namespace *now,
					const struct pmb_namespace_config *config);
/* Whether they agree in mode, settings and size. */
bool pmb_namespace_alike(const struct pmb_namespace *a, const struct pmb_namespace *b);
/* Whether the namespace can become @wanted, whose usable size it then predicts. */
int pmb_namespace_check_fit(const struct pmb_host *host, struct pmb_namespace *wanted,
			    struct pmb_error *error);
/* Whether nobody uses it, its data may go, and this process may change it; in that order. */
int pmb_namespace_check_consent(const struct pmb_host *host, const struct pmb_namespace *now,
				bool destroy_data, bool for_real, struct pmb_error *error);

/* rebuild.c */

/* Works from any state, a half-built one included, and confirms the result. */
int pmb_namespace_rebuild(const struct pmb_host *host, const struct pmb_namespace *wanted,
			  struct pmb_error *error);
/* Gives a blank namespace its room. */
int pmb_namespace_allocate(const struct pmb_namespace *wanted, struct pmb_error *error);
int pmb_namespace_remove(const struct pmb_host *host, const char *name, struct pmb_error *error);
/* Enables a disabled namespace to learn the mode on its media. @first stays marked disabled. */
int pmb_namespace_reveal(struct pmb_namespace *first, struct pmb_error *error);
/* Whether it has the mode and the UUID of @first now. */
bool pmb_namespace_is_back(const struct pmb_namespace *first);
/* Brings back all of @first but its data. */
int pmb_namespace_restore(const struct pmb_host *host, const struct pmb_namespace *first,
			  struct pmb_error *error);

/* record.c */

void pmb_record_forget(const struct pmb_namespace *item);
/* Gives it a UUID by which a later run knows that its owner did not choose this mode. */
void pmb_namespace_mark_temporary(struct pmb_namespace *wanted);
/*
 * Turns a namespace as it is into its original: the recorded one, or else itself, which this then
 * records. Unless it is to @rehearse, it enables a disabled one to learn its mode.
 */
int pmb_namespace_take_over(struct pmb_namespace *first, bool rehearse, pmb_announcer *announcer,
			    struct pmb_error *error);

/* announce.c */

PMB_PRINTF(2, 3) void pmb_announce(pmb_announcer *announcer, const char *format, ...);
void pmb_announce_restore(pmb_announcer *announcer, const struct pmb_namespace *first);

/* 0 where the label selects none, for which the library gives UINT_MAX. */
static inline uint32_t pmb_label_sector_bytes(struct ndctl_namespace *ndns)
{
	unsigned bytes = ndctl_namespace_get_sector_size(ndns);

	return bytes == UINT_MAX ? 0 : bytes;
}

#endif
