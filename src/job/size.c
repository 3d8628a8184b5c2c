/* Sizes and times for commands that have no job, read as a job file's are. */
#include "option.h"

static int parse_alone(const char *text, bool is_time, uint64_t *value, struct pmb_error *error)
{
	static const struct pmb_option nameless = { .info.name = "" };
	struct pmb_job job = { .kb_base = 1024 };
	struct pmb_arena arena = { 0 };
	struct pmb_parse parse = { &nameless, .job = &job, .arena = &arena, .error = error };
	int status = is_time ? pmb_read_time(&parse, text, PMB_SECOND_NS, value)
			     : pmb_read_bytes(&parse, text, value);

	pmb_arena_free(&arena);
	return status;
}

int pmb_size_parse(const char *text, uint64_t *bytes, struct pmb_error *error)
{
	return parse_alone(text, false, bytes, error);
}

int pmb_time_parse(const char *text, uint64_t *ns, struct pmb_error *error)
{
	return parse_alone(text, true, ns, error);
}
