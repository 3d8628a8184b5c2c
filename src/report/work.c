/* What makes the work of two rows unlike, although their patterns and sizes are the same. */
#include "rows.h"

#include <inttypes.h>

bool pmb_entry_is_unranked_replay(const struct pmb_entry *entry)
{
	if (entry->recording_gaps)
		return true;
	return pmb_entry_is_replay(entry) && (entry->paced || pmb_entry_is_on(entry, "runtime"));
}

const struct pmb_entry *pmb_rows_with_gap(const struct pmb_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		if (rows->rows[i].entry->recording_gaps)
			return rows->rows[i].entry;
	return NULL;
}

static struct pmb_text durability_of(const struct pmb_entry *entry)
{
	/* The warning also knows of a volatile target, and of a last sync that was missed. */
	if (entry->durability == PMB_DURABLE_NEVER ||
	    pmb_entry_has_warning(entry, PMB_WARNING_NOT_DURABLE))
		return (struct pmb_text){ ", not durable" };
	if (entry->durability == PMB_DURABLE_VARIOUSLY)
		return (struct pmb_text){ ", with its own syncs" };
	if (entry->durability == PMB_DURABLE_AT_END)
		return (struct pmb_text){ ", durable at the end" };
	if (entry->durable_every > 1)
		return pmb_format_text(", durable after every %" PRIu64 " writes",
				       entry->durable_every);
	return (struct pmb_text){ ", each write durable" };
}

static bool sweeps_any(const struct pmb_entry *entry, const char *const *keys)
{
	while (*keys && !pmb_entry_sweeps(entry, *keys))
		keys++;
	return *keys;
}

#define SWEEPS(...) (!whole && sweeps_any(entry, (const char *const[]){ __VA_ARGS__, NULL }))

struct pmb_text pmb_entry_work(const struct pmb_entry *entry, bool whole)
{
	struct pmb_text work = { "" };

	if (entry->durability &&
	    !SWEEPS("sync", "fsync", "fdatasync", "end_fsync", "fsync_on_close", "fence_every"))
		work = durability_of(entry);
	if (entry->appends && !SWEEPS("file_append"))
		pmb_append(work.text, sizeof(work.text), ", appending");
	if (entry->allocates && !SWEEPS("overwrite", "fallocate"))
		pmb_append(work.text, sizeof(work.text), ", filling a new file");
	if (entry->paced && !SWEEPS("rate", "rate_iops", "thinktime"))
		pmb_append(work.text, sizeof(work.text), ", at a set pace");
	return work;
}
