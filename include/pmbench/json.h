/* Builds json-c documents, noting a failed allocation once so that callers check at the end. */
#ifndef PMBENCH_JSON_H
#define PMBENCH_JSON_H

#include "pmbench/base.h"

#include <stdio.h>

/* An object or an array under construction. Keys are ignored in an array. */
struct pmb_json {
	struct json_object *node;
	bool *failed; /* shared by the whole document */
};

struct pmb_json pmb_json_new(bool *failed);
struct pmb_json pmb_json_object(struct pmb_json parent, const char *key);
struct pmb_json pmb_json_array(struct pmb_json parent, const char *key);
void pmb_json_null(struct pmb_json parent, const char *key);
void pmb_json_flag(struct pmb_json parent, const char *key, bool value);
void pmb_json_count(struct pmb_json parent, const char *key, uint64_t value);
/* Null unless it is @known. */
void pmb_json_count_if(struct pmb_json parent, const char *key, bool known, uint64_t value);
/* Null if it is 0. */
void pmb_json_size(struct pmb_json parent, const char *key, uint64_t value);
/* Null if it is unknown. */
void pmb_json_answer(struct pmb_json parent, const char *key, enum pmb_answer value);
/* Null if it is negative. */
void pmb_json_index(struct pmb_json parent, const char *key, int value);
/* With twelve digits, however small it is. Null unless it is above 0. */
void pmb_json_figure(struct pmb_json parent, const char *key, double value);
/* Null if it is not finite. */
void pmb_json_real(struct pmb_json parent, const char *key, double value);
/* Null if it is NULL. */
void pmb_json_text(struct pmb_json parent, const char *key, const char *value);
/* Null if it is empty, too. */
void pmb_json_words(struct pmb_json parent, const char *key, const char *value);

enum pmb_json_style {
	PMB_JSON_LINE,
	PMB_JSON_ELEMENT,  /* pretty, and indented to go into an array of the top object */
	PMB_JSON_DOCUMENT, /* pretty, with a newline after it */
	PMB_JSON_UNCLOSED, /* pretty, without the last brace, so that more members can follow */
};

/* Prints the document as valid UTF-8, and frees it. */
int pmb_json_print(struct pmb_json document, enum pmb_json_style style, FILE *out,
		   struct pmb_error *error);

#endif
