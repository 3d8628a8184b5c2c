/* Sets of texts, and text that is valid UTF-8 whatever bytes it was made from. */
#ifndef PMBENCH_TEXT_H
#define PMBENCH_TEXT_H

#include "pmbench/base.h"

PMB_PRINTF(1, 2) struct pmb_text pmb_format_text(const char *format, ...);
/* Appends @word in single quotes, for a shell. */
void pmb_append_in_quotes(char *line, size_t size, const char *word);
/* NULL is the same as "". */
bool pmb_text_same(const char *a, const char *b);
/* @list ends with NULL. */
bool pmb_text_among(const char *word, const char *const *list);
#define PMB_AMONG(word, ...) pmb_text_among(word, (const char *const[]){ __VA_ARGS__, NULL })

/* The control character that @text starts with, other than a tab or a newline; or 0. */
int pmb_control_at(const char *text);
/* Puts a '?' in the place of each byte that is not UTF-8. */
void pmb_text_mend(char *text);
/*
 * Writes the first character of @text: a '?' for such a control character, and U+FFFD if it is not
 * UTF-8. Returns the bytes used.
 */
size_t pmb_put_character(FILE *out, const char *text);

/* An option of a job, or a setting of a machine, as a result lists it. */
struct pmb_key_value {
	const char *key, *value;
	bool swept;
};

/* Set @arena and zero the rest. That arena holds the set, and shows whether memory ran out. */
struct pmb_text_set {
	struct pmb_arena *arena;
	const char **texts; /* copies, in the order in which they first came */
	size_t count;
	struct pmb_text_node *root;
};

/* It is the set's count if the set lacks @text. */
size_t pmb_text_set_find(const struct pmb_text_set *set, const char *text);
/* Each of these adds what the set lacks. Without memory they give 0, false and NULL. */
size_t pmb_text_set_index(struct pmb_text_set *set, const char *text);
/* Whether it was new. */
bool pmb_text_set_add(struct pmb_text_set *set, const char *text);
/* The set's one copy of any bytes, aligned for any type. Nothing may write to it. */
void *pmb_text_set_share(struct pmb_text_set *set, const void *data, size_t bytes);

#endif
