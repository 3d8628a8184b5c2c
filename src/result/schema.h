/* The JSON keys that map straight to fields. One table serves both writing and reading. */
#ifndef PMBENCH_RESULT_SCHEMA_H
#define PMBENCH_RESULT_SCHEMA_H

#include "pmbench/result.h"

enum pmb_field_kind {
	PMB_FIELD_COUNT,	 /* uint64_t */
	PMB_FIELD_COUNT_OR_NULL, /* uint64_t; 0 is null */
	PMB_FIELD_INDEX,	 /* int; -1 is null */
	PMB_FIELD_FLAG,		 /* bool */
	PMB_FIELD_TEXT,		 /* const char *, never NULL */
	PMB_FIELD_TEXT_OR_NULL,
};

/* A table ends with a NULL key. */
struct pmb_field {
	const char *key;
	enum pmb_field_kind kind;
	size_t offset;
};

extern const struct pmb_field pmb_entry_fields[], pmb_figures_fields[], pmb_thread_fields[],
	pmb_repeat_fields[], pmb_warning_fields[], pmb_machine_fields[], pmb_node_fields[],
	pmb_skipped_fields[];

#endif
