/* Reads typed values out of parsed JSON, noting the first one that is missing or wrong. */
#ifndef PMBENCH_RESULT_FIELDS_H
#define PMBENCH_RESULT_FIELDS_H

#include "pmbench/json_c.h"
#include "schema.h"

struct pmb_reader {
	struct pmb_arena *arena;
	const char *bad_key; /* or NULL */
	bool fio_2;	     /* the job in hand has latencies in us, and its bytes in KiB */
};

/* NULL if it is absent or null, which is an error too unless it is @optional. */
struct json_object *pmb_read_member(struct pmb_reader *reader, struct json_object *object,
				    const char *key, enum json_type type, bool optional);
/* These give 0 or "" after an error. */
uint64_t pmb_read_whole(struct pmb_reader *reader, struct json_object *object, const char *key);
double pmb_read_number(struct pmb_reader *reader, struct json_object *object, const char *key);
const char *pmb_read_text(struct pmb_reader *reader, struct json_object *object, const char *key);
void pmb_read_fields(struct pmb_reader *reader, struct json_object *object,
		     const struct pmb_field *fields, void *owner);
void *pmb_read_list(struct pmb_reader *reader, struct json_object *object, const char *key,
		    const struct pmb_field *fields, size_t item_bytes, size_t *count);
/* Adds an object's texts to a list, replacing those with the same key. */
void pmb_read_options(struct pmb_reader *reader, struct json_object *object,
		      struct pmb_key_value **options, size_t *count);

/* options.c. Only the loader reads a meaning into an option. */
/* @otherwise if it is not set, and NAN if it is not one number. */
double pmb_entry_number(const struct pmb_entry *entry, const char *key, double otherwise);
/* Whether it is set, and to neither a zero nor a word for off. */
bool pmb_entry_is_on(const struct pmb_entry *entry, const char *key);

/* entry_read.c: one element of "jobs". @globals is fio's "global options", or NULL. */
void pmb_read_entry(struct pmb_reader *reader, struct json_object *job, struct json_object *globals,
		    struct pmb_entry *entry);
/* A latency of pmbench's own, which has its bins with it. @object may be NULL. */
void pmb_read_latency(struct pmb_reader *reader, struct json_object *object,
		      struct pmb_latency *latency);
/* infer.c: fills in the facts that the job's "pmbench" object is too old to have. */
void pmb_infer_facts(struct json_object *own, struct pmb_entry *entry, struct pmb_arena *arena);
void pmb_infer_skipped_mode(struct pmb_skipped *skipped);
/* Release 0.2.0 named a replay's files after the application's. This keeps only their hashes. */
void pmb_hide_replayed_names(char *text);
/* These two fill in what fio's results lack too: its work, and then its mode, syncs and pace. */
void pmb_infer_work(struct pmb_entry *entry);
void pmb_infer_manner(struct pmb_entry *entry);
/* fio_read.c: works out for an entry of fio's what pmbench's own would say. */
void pmb_describe_fio_entry(struct pmb_reader *reader, struct json_object *job,
			    struct pmb_entry *entry);
/* fio_threads.c: numbers the entries that fio wrote, and gives them their threads if it can. */
int pmb_count_fio_threads(struct pmb_result *result, struct pmb_error *error);

#endif
