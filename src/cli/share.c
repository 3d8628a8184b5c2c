/* Gives every rank the job that rank 0 reads, with its files, variables and keywords. */
#include "session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Collective. On the other ranks the text is a copy in the session's arena. */
static int share_bytes(struct pmb_session *session, int status, const char **text, size_t *bytes,
		       struct pmb_error *error)
{
	struct pmb_ranks *ranks = &session->ranks;

	if (pmb_ranks_agree(ranks, status, error))
		return -1;
	pmb_ranks_broadcast(ranks, 0, bytes, sizeof(*bytes));
	if (ranks->world.rank)
		*text = pmb_arena_array(&session->arena, *bytes + 1, 1);
	if (pmb_ranks_agree(ranks, *text || !*bytes ? 0 : pmb_fail_memory(error), error))
		return -1;
	pmb_ranks_broadcast(ranks, 0, (char *)*text, *bytes);
	return 0;
}

static int share_environment(struct pmb_session *session, struct pmb_job_machine *machine,
			     struct pmb_error *error)
{
	size_t bytes = 0, count = 0;
	const char *text, **variables;
	char *end;

	for (char **variable = environ; *variable; variable++)
		bytes += strlen(*variable) + 1;
	text = end = pmb_arena_array(&session->arena, bytes + 1, 1);
	for (char **variable = environ; end && *variable; variable++)
		end = stpcpy(end, *variable) + 1;
	if (share_bytes(session, text ? 0 : pmb_fail_memory(error), &text, &bytes, error))
		return -1;
	variables = text ? pmb_arena_array(&session->arena, bytes + 1, sizeof(*variables)) : NULL;
	for (size_t at = 0; variables && at < bytes; at += strlen(text + at) + 1)
		variables[count++] = text + at;
	machine->variables = variables;
	return pmb_ranks_agree(&session->ranks, variables ? 0 : pmb_fail_memory(error), error);
}

int pmb_share_machine(struct pmb_session *session, struct pmb_job_machine *machine,
		      struct pmb_error *error)
{
	if (session->ranks.world.size == 1)
		return 0;
	pmb_ranks_broadcast(&session->ranks, 0, machine, sizeof(*machine));
	return share_environment(session, machine, error);
}

int pmb_share_files(struct pmb_session *session, int status, struct pmb_error *error)
{
	struct pmb_transcript *transcript = pmb_jobs_transcript(session->plan.jobs);

	transcript->replay = session->ranks.world.rank != 0;
	if (session->ranks.world.size == 1)
		return status;
	return share_bytes(session, status, &transcript->text, &transcript->bytes, error);
}
