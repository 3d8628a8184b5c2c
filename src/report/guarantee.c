/* What each mode asks of an application, and what it can still lose. See docs/modes.md. */
#include "page.h"

static const char *domain_of(const struct pmb_entry *entry)
{
	if (pmb_entry_pretends(entry))
		return "An ordinary file stood in for the mode, so its persistence domain is not "
		       "known.";
	if (entry->memory.persistent == PMB_NO)
		return "On this machine nothing survives, since the medium is volatile.";
	if (pmb_text_same(entry->persistence_domain, "cpu_cache"))
		return "This machine's persistence domain includes the CPU caches (eADR).";
	if (pmb_text_same(entry->persistence_domain, "memory_controller"))
		return "This machine's persistence domain ends at the memory controller (ADR), so "
		       "what is only in a CPU cache is lost.";
	if (entry->memory.type == PMB_MEDIUM_CXL_PERSISTENT)
		return "Linux cannot tell a CXL region's persistence domain, so ask the machine's "
		       "maker whether flushed data reaches the media.";
	return "This machine's firmware names no persistence domain, so ask its maker whether "
	       "flushed data reaches the media.";
}

static const char *duty_of(const struct pmb_entry *entry, struct pmb_arena *arena)
{
	const char *store = "a store survives once it has been flushed (CLWB, or a non-temporal "
			    "store) and fenced (SFENCE)";

	if (!pmb_io_modes[entry->mode].mapped)
		return "a write survives once fsync or fdatasync has returned";
	if (pmb_text_same(entry->persistence_domain, "cpu_cache"))
		store = "a store survives once it has been fenced (SFENCE), with no flush";
	if (entry->mode == PMB_DEVDAX)
		return store;
	return pmb_arena_printf(arena,
				"the application must map its files with MAP_SYNC, or even fenced "
				"data can read back as zeros. Then %s",
				store);
}

static const char *tears_of(const struct pmb_entry *entry, struct pmb_arena *arena)
{
	const char *sector = "sector";

	if (entry->mode == PMB_DEVDAX)
		return "Only 8 aligned bytes are atomic, so a write in progress can be torn "
		       "anywhere.";
	if (!pmb_io_modes[entry->mode].atomic)
		return "Only 8 aligned bytes are atomic, so a write in progress can be torn "
		       "anywhere. So can the filesystem's own superblock, and then it may not "
		       "mount.";
	if (entry->sector_bytes && !pmb_entry_pretends(entry))
		sector = pmb_arena_printf(arena, "%s sector",
					  pmb_format_bytes((double)entry->sector_bytes).text);
	if (pmb_io_modes[entry->mode].direct)
		return pmb_arena_printf(arena,
					"With O_DIRECT, each %s is all old or all new, but a write "
					"of several sectors can be cut between them.",
					sector);
	return pmb_arena_printf(
		arena,
		"A %s is all old or all new if its page is written only once between syncs. If it "
		"is rewritten during writeback, it can be a mix of both. A write of several "
		"sectors "
		"can be cut between them.",
		sector);
}

const char *pmb_guarantee_of(const struct pmb_entry *entry, struct pmb_arena *arena)
{
	bool lasts = entry->memory.persistent == PMB_YES && !entry->emulated;

	return pmb_arena_printf(arena, "%s %s, %s. %s", domain_of(entry),
				lasts ? "In this mode" : "On real persistent memory in this mode",
				duty_of(entry, arena), tears_of(entry, arena));
}
