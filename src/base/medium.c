#include "pmbench/medium.h"

#include <inttypes.h>

const char *const pmb_medium_type_names[] = { PMB_MEDIUM_TYPES(PMB_AS_NAME) NULL };

void pmb_medium_merge(struct pmb_medium *whole, const struct pmb_medium *part)
{
	if (whole->type != part->type)
		whole->type = PMB_MEDIUM_UNKNOWN;
	if (part->persistent == PMB_NO)
		whole->persistent = PMB_NO;
	else if (whole->persistent != PMB_NO && whole->persistent != part->persistent)
		whole->persistent = PMB_UNKNOWN;
	if (whole->interleave_ways != part->interleave_ways)
		whole->interleave_ways = 0;
	if (whole->rated.region != part->rated.region)
		whole->rated = (struct pmb_rating){ 0 };
	whole->emulated |= part->emulated;
	whole->maybe_emulated = !whole->emulated && (whole->maybe_emulated || part->maybe_emulated);
}

struct pmb_text pmb_medium_describe(const struct pmb_medium *medium)
{
	static const char *const types[] = {
		[PMB_MEDIUM_UNKNOWN] = "memory of an unknown kind",
		[PMB_MEDIUM_OPTANE] = "Optane",
		[PMB_MEDIUM_NVDIMM] = "NVDIMM",
		[PMB_MEDIUM_CXL_PERSISTENT] = "CXL persistent memory",
		[PMB_MEDIUM_CXL_VOLATILE] = "CXL memory",
		[PMB_MEDIUM_SOFT_RESERVED] = "soft-reserved memory",
		[PMB_MEDIUM_MEMORY_MODE] = "memory behind a memory-side cache",
		[PMB_MEDIUM_DRAM] = "DRAM",
	};
	static const char *const answers[] = { "persistence unknown", "volatile", "persistent" };
	struct pmb_text out = { "" };

	if (!medium->type && !medium->persistent && !medium->maybe_emulated)
		return out;
	pmb_append(out.text, sizeof(out.text), "%s, ", types[medium->type]);
	if (medium->interleave_ways > 1)
		pmb_append(out.text, sizeof(out.text), "%" PRIu64 "-way interleaved, ",
			   medium->interleave_ways);
	pmb_append(out.text, sizeof(out.text), "%s", answers[medium->persistent]);
	return out;
}
