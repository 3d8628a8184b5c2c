/* Whether a machine is set up right. It reads only /sys and /proc, so captured machines serve. */
#ifndef PMBENCH_AUDIT_H
#define PMBENCH_AUDIT_H

#include "pmbench/check.h"
#include "pmbench/host.h"

struct pmb_module {
	char name[32], region[32]; /* "nmem0"; the region is "" if none maps it */
	int socket;		   /* -1 if the firmware does not say */
	int controller, channel;
	bool optane;
	unsigned series;	  /* of Optane, or 0 */
	uint64_t interleave_ways; /* of its region */
	bool has_flags;
	char flags[96];		 /* the firmware's words for what is wrong with it */
	int64_t dirty_shutdowns; /* -1 if it keeps no count */
};

struct pmb_finding {
	enum pmb_audit_id id;
	const char *subject, *message, *remedy;
};

/* All of it is in the arena that made it. */
struct pmb_audit {
	struct pmb_module *modules;
	size_t module_count;
	struct pmb_finding *findings; /* in the order of their ids */
	size_t count;
	uint64_t bad_bytes;
	int64_t corrected_errors, uncorrected_errors; /* by ECC, since boot; -1 if not counted */
	bool examined[PMB_AUDIT_IDS];		      /* the machine shows something of that kind */
};

/* With a @target, which @path names, it leaves out the devices that are not under that. */
int pmb_audit_make(struct pmb_audit *audit, const struct pmb_host *host, const char *path,
		   const struct pmb_target *target, struct pmb_arena *arena,
		   struct pmb_error *error);

#endif
