/* The figure that IOR, HACC-IO or mpi-io-test would print for a job with a layout. */
#include "pmbench/evidence.h"

#include <math.h>

static double rate_over(const struct pmb_entry *entry, double ns)
{
	double bytes = (double)entry->total.bytes[PMB_READ] + (double)entry->total.bytes[PMB_WRITE];

	if (entry->tool.bytes)
		bytes = (double)entry->tool.bytes;
	if (!entry->tool.ns || !entry->tool.unit_bytes || entry->partial)
		return NAN;
	return bytes * 1e9 / ns / (double)entry->tool.unit_bytes;
}

double pmb_entry_tool_rate(const struct pmb_entry *entry)
{
	return rate_over(entry, (double)entry->tool.ns);
}

double pmb_entry_durable_rate(const struct pmb_entry *entry)
{
	if (!entry->total.bytes[PMB_WRITE] ||
	    (!entry->tool.sync_ns && pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE)))
		return NAN;
	return rate_over(entry, (double)entry->tool.ns + (double)entry->tool.sync_ns);
}
