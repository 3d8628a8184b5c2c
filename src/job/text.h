/* Text as people type and paste it. */
#ifndef PMBENCH_JOB_TEXT_H
#define PMBENCH_JOB_TEXT_H

#include "pmbench/job.h"

/* The length of the blank at @text, or 0. Unicode's no-break and thin spaces are blanks too. */
size_t pmb_text_blank_bytes(const char *text);
size_t pmb_text_leading_bytes(const char *text);
/* If @text opens with a quote that closes, the length up to and with the closing one; or 0. */
size_t pmb_text_quoted_bytes(const char *text);

/* These four work in place. */
char *pmb_text_lower(char *text);
char *pmb_text_trim(char *text);
void pmb_text_plain_blanks(char *text);
/* Trims, and removes the quotes around the whole. NULL if a quote is left open. */
char *pmb_text_unquote(char *text, struct pmb_error *error);

int pmb_text_check(const char *text, struct pmb_error *error);
/* A writable copy of the first @bytes, or NULL. */
char *pmb_text_copy(struct pmb_arena *arena, const char *text, size_t bytes,
		    struct pmb_error *error);
/* The start of @text, so that a long value does not push the cause out of a message. */
struct pmb_text pmb_text_excerpt(const char *text);
/* A copy with ${VAR}, $pagesize and the other keywords replaced, or NULL. */
char *pmb_text_substitute(struct pmb_arena *arena, const struct pmb_job_machine *machine,
			  const char *text, struct pmb_error *error);

/* Finds the candidate that @typed was most likely meant to be. */
struct pmb_guess {
	const char *typed;
	struct pmb_text best; /* empty while nothing is near */
	unsigned distance;
};

void pmb_guess_offer(struct pmb_guess *guess, const char *candidate);

/* These take "a|b|c" or "a b c". The first gives the position of @text, in any case, or -1. */
int pmb_words_find(const char *words, const char *text, size_t bytes);
void pmb_guess_offer_words(struct pmb_guess *guess, const char *words);

#endif
