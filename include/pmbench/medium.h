/* What kind of memory a target is on, as far as the machine gives evidence of it. */
#ifndef PMBENCH_MEDIUM_H
#define PMBENCH_MEDIUM_H

#include "pmbench/base.h"

/* clang-format off */
#define PMB_MEDIUM_TYPES(X) X(PMB_MEDIUM_UNKNOWN, "unknown") X(PMB_MEDIUM_OPTANE, "optane") \
	X(PMB_MEDIUM_NVDIMM, "nvdimm") X(PMB_MEDIUM_CXL_PERSISTENT, "cxl-persistent") \
	X(PMB_MEDIUM_CXL_VOLATILE, "cxl-volatile") X(PMB_MEDIUM_SOFT_RESERVED, "soft-reserved") \
	X(PMB_MEDIUM_MEMORY_MODE, "memory-mode") X(PMB_MEDIUM_DRAM, "dram")
/* clang-format on */
PMB_ENUM(pmb_medium_type, PMB_MEDIUM_TYPES);

/* What the hardware should be able to give. Each is 0 if unknown; the rates are bytes a second. */
struct pmb_rating {
	uint64_t socket_modules;	      /* of Optane */
	uint64_t module_bytes, module_series; /* as they are sold: 256 GiB, and 100 or 200 */
	uint64_t link_bytes;		      /* of all the CXL links under it, each way */
	uint64_t firmware_bytes[PMB_DIRECTIONS];
	uint64_t firmware_ns; /* of a read */
	uint64_t region; /* tells whose they are, since two regions together give more than one */
};

/* All 0 for a disk, of which pmbench knows none of this. */
struct pmb_medium {
	enum pmb_medium_type type;
	enum pmb_answer persistent;
	bool emulated;		  /* it poses as memory of another kind */
	bool maybe_emulated;	  /* it may do: a guest cannot see what its host has put there */
	uint64_t interleave_ways; /* 0 if unknown */
	struct pmb_rating rated;
};

/* It ends with NULL. */
extern const char *const pmb_medium_type_names[];

/* Keeps in @whole what is true of @part too, and any doubt. */
void pmb_medium_merge(struct pmb_medium *whole, const struct pmb_medium *part);
/* "Optane, 6-way interleaved, persistent". It is "" if nothing is known. */
struct pmb_text pmb_medium_describe(const struct pmb_medium *medium);

#endif
