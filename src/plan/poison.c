/* Tells of known bad blocks before a job runs into them. */
#include "planner.h"

#include <inttypes.h>

const char *pmb_file_poison_note(const struct pmb_file *file, const struct pmb_host *host,
				 struct pmb_arena *arena)
{
	struct pmb_poison poison = pmb_target_poison(host, file->path, file->target,
						     file->used.offset, file->used.length);

	if (poison.bytes)
		return pmb_arena_printf(
			arena,
			"%s has %s of known bad blocks in the job's range, the first at offset "
			"%" PRIu64 ", where a read will fail: avoid them with offset and size",
			file->path, pmb_format_bytes((double)poison.bytes).text,
			poison.first_offset);
	/* It names no file, so that a job with many files gets it once. */
	if (poison.unplaced_bytes)
		return pmb_arena_printf(
			arena,
			"the media under %s has %s of known bad blocks, which may be in the job's "
			"range: 'ndctl list --media-errors' shows them",
			file->target->device.name,
			pmb_format_bytes((double)poison.unplaced_bytes).text);
	return NULL;
}
