/* Brings each rank's entries to rank 0. They travel as a journal, so there is only one format. */
#include "gather.h"

#include <stdlib.h>

#define PIECE_BYTES (64 * PMB_KIB)

/* In pieces, so that rank 0 can take them in even when it has no memory to keep them. */
static int send_entries(struct pmb_ranks *ranks, const struct pmb_result *head,
			const struct pmb_result *fresh, struct pmb_error *error)
{
	struct pmb_result own = *head;
	char *text = NULL;
	size_t bytes = 0;
	FILE *out = open_memstream(&text, &bytes);
	int status;

	own.skipped = fresh->skipped;
	own.skipped_count = fresh->skipped_count;
	status = out ? pmb_journal_write_head(&own, 0, out, error) : pmb_fail_memory(error);
	for (size_t i = 0; !status && i < fresh->entry_count; i++)
		status = pmb_journal_write_entry(&fresh->entries[i], out, error);
	if (out && (ferror(out) | fclose(out) || !text))
		status = pmb_fail_memory(error);
	if (status)
		bytes = 0;
	pmb_ranks_send(ranks, &bytes, sizeof(bytes));
	for (size_t at = 0; at < bytes; at += PIECE_BYTES)
		pmb_ranks_send(ranks, text + at, PMB_MIN(bytes - at, PIECE_BYTES));
	free(text);
	return status;
}

static int receive_entries(struct pmb_ranks *ranks, unsigned rank, struct pmb_result *all,
			   struct pmb_error *error)
{
	struct pmb_result part = { 0 };
	char spare[PIECE_BYTES], *text;
	size_t bytes;
	int status = 0;

	pmb_ranks_receive(ranks, rank, &bytes, sizeof(bytes));
	text = malloc(bytes + 1);
	for (size_t at = 0; at < bytes; at += PIECE_BYTES)
		pmb_ranks_receive(ranks, rank, text ? text + at : spare,
				  PMB_MIN(bytes - at, PIECE_BYTES));
	if (!text)
		status = pmb_fail_memory(error);
	else if (bytes)
		status = pmb_result_parse(&part, text, bytes, error) ||
					 pmb_result_copy_skips(all, &part, error)
				 ? -1
				 : pmb_result_absorb(all, &part, error);
	pmb_result_free(&part);
	free(text);
	return status;
}

int pmb_gather(struct pmb_ranks *ranks, const struct pmb_result *head, struct pmb_result *fresh,
	       struct pmb_error *error)
{
	int status = 0;

	if (ranks->world.size == 1 || ranks->broken)
		return 0;
	if (ranks->world.rank) {
		status = send_entries(ranks, head, fresh, error);
		pmb_result_free(fresh);
		return status;
	}
	for (unsigned rank = 1; rank < ranks->world.size; rank++)
		status |= receive_entries(ranks, rank, fresh, error);
	return status ? -1 : pmb_result_join_threads(fresh, error);
}
