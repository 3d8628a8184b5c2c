#include "pmbench/json.h"

#include "pmbench/json_c.h"
#include "pmbench/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static void attach(struct pmb_json parent, const char *key, struct json_object *value)
{
	if (parent.node && !(json_object_is_type(parent.node, json_type_array)
				     ? json_object_array_add(parent.node, value)
				     : json_object_object_add(parent.node, key, value)))
		return;
	json_object_put(value);
	*parent.failed = true;
}

static struct pmb_json add(struct pmb_json parent, const char *key, struct json_object *value)
{
	if (value)
		attach(parent, key, value);
	else
		*parent.failed = true;
	return (struct pmb_json){ *parent.failed ? NULL : value, parent.failed };
}

struct pmb_json pmb_json_new(bool *failed)
{
	struct json_object *node = json_object_new_object();

	*failed = !node;
	return (struct pmb_json){ node, failed };
}

struct pmb_json pmb_json_object(struct pmb_json parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

struct pmb_json pmb_json_array(struct pmb_json parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

void pmb_json_null(struct pmb_json parent, const char *key)
{
	attach(parent, key, NULL);
}

void pmb_json_flag(struct pmb_json parent, const char *key, bool value)
{
	add(parent, key, json_object_new_boolean(value));
}

void pmb_json_count(struct pmb_json parent, const char *key, uint64_t value)
{
	add(parent, key, json_object_new_uint64(value));
}

void pmb_json_answer(struct pmb_json parent, const char *key, enum pmb_answer value)
{
	if (value)
		pmb_json_flag(parent, key, value == PMB_YES);
	else
		pmb_json_null(parent, key);
}

void pmb_json_count_if(struct pmb_json parent, const char *key, bool known, uint64_t value)
{
	if (known)
		pmb_json_count(parent, key, value);
	else
		pmb_json_null(parent, key);
}

void pmb_json_size(struct pmb_json parent, const char *key, uint64_t value)
{
	pmb_json_count_if(parent, key, value != 0, value);
}

void pmb_json_index(struct pmb_json parent, const char *key, int value)
{
	pmb_json_count_if(parent, key, value >= 0, value);
}

void pmb_json_real(struct pmb_json parent, const char *key, double value)
{
	char text[sizeof("-.123456") + 309];

	if (!isfinite(value)) {
		pmb_json_null(parent, key);
		return;
	}
	snprintf(text, sizeof(text), "%.6f", value);
	add(parent, key, json_object_new_double_s(value, text));
}

void pmb_json_figure(struct pmb_json parent, const char *key, double value)
{
	if (value > 0 && isfinite(value))
		add(parent, key,
		    json_object_new_double_s(value, pmb_format_text("%.12g", value).text));
	else
		pmb_json_null(parent, key);
}

void pmb_json_text(struct pmb_json parent, const char *key, const char *value)
{
	if (value)
		add(parent, key, json_object_new_string(value));
	else
		pmb_json_null(parent, key);
}

void pmb_json_words(struct pmb_json parent, const char *key, const char *value)
{
	pmb_json_text(parent, key, value && *value ? value : NULL);
}

/* json-c escapes the control characters below the blank, but not DEL and those after it. */
static size_t put_character(FILE *out, const char *text)
{
	const int control = pmb_control_at(text);

	if (!control)
		return pmb_put_character(out, text);
	fprintf(out, "\\u%04x", control);
	return control < 0x80 ? 1 : 2;
}

int pmb_json_print(struct pmb_json document, enum pmb_json_style style, FILE *out,
		   struct pmb_error *error)
{
	int flags =
		JSON_C_TO_STRING_NOSLASHESCAPE |
		(style == PMB_JSON_LINE ? 0 : JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	const char *text = NULL;
	size_t length = 0;

	/* json-c drops what its buffer has no room for and carries on, so only errno tells. */
	errno = 0;
	if (!*document.failed)
		text = json_object_to_json_string_length(document.node, flags, &length);
	if (errno == ENOMEM)
		text = NULL;
	if (text && style == PMB_JSON_UNCLOSED)
		length -= strlen("\n}");
	/* json-c passes any bytes through, in keys as in values. */
	for (size_t at = 0; text && at < length;) {
		if (style == PMB_JSON_ELEMENT && (!at || text[at - 1] == '\n'))
			fputs("    ", out);
		at += put_character(out, text + at);
	}
	if (text && style == PMB_JSON_DOCUMENT)
		fputc('\n', out);
	json_object_put(document.node);
	return text ? 0 : pmb_fail_memory(error);
}
