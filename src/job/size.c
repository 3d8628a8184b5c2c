/* Sizes for commands that have no job, read as a job file's are. */
#include "option.h"

int pmb_size_parse(const char *text, uint64_t *bytes, struct pmb_error *error)
{
	struct pmb_job job = { .kb_base = 1024 };
	struct pmb_arena arena = { 0 };
	struct pmb_parse parse = { .job = &job, .arena = &arena, .error = error };
	int status = pmb_read_bytes(&parse, text, bytes);

	pmb_arena_free(&arena);
	return status;
}
