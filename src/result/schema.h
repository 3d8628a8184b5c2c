/* The JSON keys that map to fields. One row serves saving, loading, copying and merging. */
#ifndef PMBENCH_RESULT_SCHEMA_H
#define PMBENCH_RESULT_SCHEMA_H

#include "pmbench/evidence.h"

enum pmb_field_kind {
	PMB_FIELD_COUNT,  /* uint64_t */
	PMB_FIELD_FIGURE, /* double; 0 is null */
	PMB_FIELD_INDEX,  /* int; -1 is null */
	PMB_FIELD_FLAG,	  /* bool */
	PMB_FIELD_TEXT,	  /* const char * */
	PMB_FIELD_ANSWER, /* enum pmb_answer; unknown is null */
	PMB_FIELD_WORD, /* any other enum, by its @words; one that is not among them is the first */
	PMB_FIELD_LATENCY, /* struct pmb_latency, in an entry; it is left out if it is empty */
	PMB_FIELD_INLINE,  /* a struct, whose keys stand among those of its owner */
	PMB_FIELD_OBJECT,  /* a struct under its own key */
	PMB_FIELD_LIST,	   /* a pointer to structs */
	PMB_FIELD_DERIVED, /* worked out from an entry when it is saved, and never loaded */
};

/* What becomes of a count or a flag when threads, or repeats, make one entry. */
enum pmb_merge {
	PMB_MERGE_FIRST,
	PMB_MERGE_SUM, /* of flags: whether any is set */
	PMB_MERGE_LEAST,
	PMB_MERGE_ELAPSED, /* the longest of the threads, and the sum of the repeats */
};

/* A table ends with a NULL key. */
struct pmb_field {
	const char *key;
	enum pmb_field_kind kind;
	size_t offset;
	enum pmb_merge merge;
	/* A file may lack it, as older ones lack any new key. A count of 0 is saved as null. */
	bool optional;
	const struct pmb_field *fields;	 /* of a struct, or of a list's items */
	size_t count_offset, item_bytes; /* of a list */
	const char *const *words;
	unsigned word_count;
	bool first_is_null;
	double (*derive)(const struct pmb_entry *entry);
};

/* Starts a row. The file defines OWNER as the tag of the table's struct. */
#define PMB_FIELD(key, kind, member) key, PMB_FIELD_##kind, offsetof(struct OWNER, member)

static inline size_t *pmb_list_count(const struct pmb_field *list, const void *owner)
{
	return (size_t *)((char *)owner + list->count_offset);
}

static inline void *pmb_list_item(const struct pmb_field *list, const void *owner, size_t index)
{
	return (char *)*(void **)((char *)owner + list->offset) + index * list->item_bytes;
}

/* An entry has two tables: the keys that fio has too, and those under "pmbench". */
extern const struct pmb_field pmb_job_fields[], pmb_entry_fields[];
extern const struct pmb_field pmb_figures_fields[], pmb_warning_fields[], pmb_head_fields[],
	pmb_skipped_fields[], pmb_found_fields[], pmb_machine_fields[], pmb_tear_fields[],
	pmb_audit_fields[];

/* Copies an entry and all that it points to into @owner's arena, which shows any failure. */
void pmb_entry_copy(struct pmb_entry *copy, const struct pmb_entry *entry,
		    struct pmb_result *owner);

#endif
