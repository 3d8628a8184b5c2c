/* The rows of the option table, and the parsers that they name. */
#ifndef PMBENCH_JOB_OPTION_H
#define PMBENCH_JOB_OPTION_H

#include "text.h"

/* What a parser works with. The caller puts the origin, key and value before its errors. */
struct pmb_parse {
	const struct pmb_option *option;
	const struct pmb_job_machine *machine;
	struct pmb_job *job;
	struct pmb_arena *arena;
	struct pmb_error *error;
	const char *key; /* in lower case, with what follows the dot: "max.p99" */
	bool computed;	 /* the value does arithmetic on a variable or a keyword */
	bool swept;
};

/* @text is trimmed and unquoted, lives as long as the job, and may be cut up in place. */
typedef int pmb_parser(struct pmb_parse *parse, char *text, void *field);

/* The offset of a row whose value is checked and then has no effect. */
#define PMB_NO_FIELD SIZE_MAX

/* Rows with the same field, such as direct and buffered, replace each other. */
struct pmb_option {
	struct pmb_option_info info;
	pmb_parser *parse;
	size_t offset, field_bytes;
	uint64_t min, max; /* a max of 0 means no limit */
};

extern const struct pmb_option pmb_options[];
extern const size_t pmb_option_count;

const struct pmb_option *pmb_option_lookup(const char *name, struct pmb_error *error);
/* The index of the first row that sets the same field. */
size_t pmb_option_slot(const struct pmb_option *option);
/* Fails if @name is an option of fio's that pmbench lacks. Otherwise offers those to @guess. */
int pmb_foreign_refuse(const char *name, struct pmb_guess *guess, struct pmb_error *error);

/* reconcile.c: once all are parsed, lets the options that stand for others have their effect. */
int pmb_job_reconcile(struct pmb_parse *parse);

/* Pieces for parsers. Numbers may be arithmetic, and are held to no row's limits. */
int pmb_read_count(struct pmb_parse *parse, const char *text, uint64_t *count);
int pmb_read_bytes(struct pmb_parse *parse, const char *text, uint64_t *bytes);
int pmb_read_time(struct pmb_parse *parse, const char *text, uint64_t bare_ns, uint64_t *ns);
/* From 0 to 100, with or without the sign. */
int pmb_read_percent(struct pmb_parse *parse, char *text, double *percent);
int pmb_read_real(struct pmb_parse *parse, const char *text, double *real);
int pmb_read_rate(struct pmb_parse *parse, const char *text, double *rate);
/* The position of @text in @words, which is "a|b|c". */
int pmb_read_keyword(struct pmb_parse *parse, const char *words, const char *text, unsigned *index);
/* 1, 0, or -1 if @text is no word for on or off. */
int pmb_read_switch(const char *text);
/* Adds a remark for the user, unless the job has it already. A failure shows in the arena. */
void pmb_parse_note(struct pmb_parse *parse, const char *note);

/* What a pair's text says about one direction. It is empty where the earlier value stays. */
struct pmb_half {
	const char *text;
	int bytes;
};

struct pmb_half pmb_pair_half(const char *value, enum pmb_direction direction);
bool pmb_pair_fills_both(const char *value);

/* General parsers, by the type of their field. */
pmb_parser pmb_value_flag, pmb_value_inverse;		      /* bool */
pmb_parser pmb_value_count, pmb_value_bytes, pmb_value_share; /* uint64_t */
pmb_parser pmb_value_seconds, pmb_value_microseconds;	      /* uint64_t, in ns */
pmb_parser pmb_value_bytes_pair, pmb_value_share_pair,
	pmb_value_count_pair;		   /* uint64_t[PMB_DIRECTIONS] */
pmb_parser pmb_value_bytes_range;	   /* uint64_t[2] */
pmb_parser pmb_value_amount;		   /* struct pmb_amount */
pmb_parser pmb_value_byte_pattern;	   /* struct pmb_byte_pattern */
pmb_parser pmb_value_keyword;		   /* unsigned */
pmb_parser pmb_value_text, pmb_value_word; /* const char * */

/* Parsers of single options. */
pmb_parser pmb_value_rw, pmb_value_rwmixwrite, pmb_value_sync, pmb_value_service;
pmb_parser pmb_value_distribution, pmb_value_bsrange, pmb_value_bssplit;
pmb_parser pmb_value_paths, pmb_value_filename_format, pmb_value_percentiles, pmb_value_kb_base;
pmb_parser pmb_value_cpus, pmb_value_cpu_nodes, pmb_value_memory_policy, pmb_value_memory_node;
pmb_parser pmb_value_batch, pmb_value_switch_or_count, pmb_value_fallocate, pmb_value_steady,
	pmb_value_cpu_mask;
pmb_parser pmb_value_limit, pmb_value_expect, pmb_value_fail_on;
pmb_parser pmb_value_hints, pmb_value_verify, pmb_value_only_off, pmb_value_alignment;
pmb_parser pmb_value_unheeded, pmb_value_repeat, pmb_value_percentile;

#endif
