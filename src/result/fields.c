#include "fields.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define MOST_OPTIONS 1024

static void reject(struct pmb_reader *reader, const char *key)
{
	if (!reader->bad_key)
		reader->bad_key = key;
}

struct json_object *pmb_read_member(struct pmb_reader *reader, struct json_object *object,
				    const char *key, enum json_type type, bool optional)
{
	struct json_object *value = json_object_object_get(object, key);

	if (json_object_is_type(value, type) ||
	    (type == json_type_double && json_object_is_type(value, json_type_int)))
		return value;
	if (value || !optional)
		reject(reader, key);
	return NULL;
}

uint64_t pmb_read_whole(struct pmb_reader *reader, struct json_object *object, const char *key)
{
	struct json_object *value = pmb_read_member(reader, object, key, json_type_int, false);

	if (json_object_get_int64(value) < 0)
		reject(reader, key);
	return json_object_get_uint64(value);
}

double pmb_read_number(struct pmb_reader *reader, struct json_object *object, const char *key)
{
	double value = json_object_get_double(
		pmb_read_member(reader, object, key, json_type_double, false));

	if (value >= 0 && value < 0x1p63)
		return value;
	reject(reader, key);
	return 0;
}

const char *pmb_read_text(struct pmb_reader *reader, struct json_object *object, const char *key)
{
	struct json_object *value = pmb_read_member(reader, object, key, json_type_string, false);

	return value ? pmb_arena_copy(reader->arena, json_object_get_string(value)) : "";
}

/* A word that only a later release knows is the first here, unless the field must be there. */
static unsigned read_word(struct pmb_reader *reader, struct json_object *object,
			  const struct pmb_field *field)
{
	const char *name = json_object_get_string(
		pmb_read_member(reader, object, field->key, json_type_string, false));

	for (unsigned word = 0; word < field->word_count; word++)
		if (pmb_text_same(name, field->words[word]))
			return word;
	if (!field->optional)
		reject(reader, field->key);
	return 0;
}

static bool read_flag(struct pmb_reader *reader, struct json_object *object, const char *key)
{
	return json_object_get_boolean(
		pmb_read_member(reader, object, key, json_type_boolean, false));
}

static struct json_object *read_object(struct pmb_reader *reader, struct json_object *object,
				       const char *key)
{
	return pmb_read_member(reader, object, key, json_type_object, false);
}

/* NOLINTBEGIN(misc-no-recursion): it goes only as deep as the tables nest */
void pmb_read_fields(struct pmb_reader *reader, struct json_object *object,
		     const struct pmb_field *field, void *owner)
{
	for (; field->key; field++) {
		void *to = (char *)owner + field->offset;
		const char *key = field->key;
		bool absent = field->optional && !json_object_object_get(object, key);

		if (field->kind == PMB_FIELD_INDEX) {
			uint64_t index = absent ? UINT64_MAX : pmb_read_whole(reader, object, key);

			*(int *)to = index <= INT_MAX ? (int)index : -1;
		} else if (absent) {
			continue;
		} else if (field->kind == PMB_FIELD_COUNT) {
			*(uint64_t *)to = pmb_read_whole(reader, object, key);
		} else if (field->kind == PMB_FIELD_FIGURE) {
			*(double *)to = pmb_read_number(reader, object, key);
		} else if (field->kind == PMB_FIELD_FLAG) {
			*(bool *)to = read_flag(reader, object, key);
		} else if (field->kind == PMB_FIELD_TEXT) {
			*(const char **)to = pmb_read_text(reader, object, key);
		} else if (field->kind == PMB_FIELD_WORD) {
			*(unsigned *)to = read_word(reader, object, field);
		} else if (field->kind == PMB_FIELD_ANSWER) {
			*(enum pmb_answer *)to = read_flag(reader, object, key) ? PMB_YES : PMB_NO;
		} else if (field->kind == PMB_FIELD_LATENCY) {
			pmb_read_latency(reader, read_object(reader, object, key), to);
		} else if (field->kind == PMB_FIELD_INLINE) {
			pmb_read_fields(reader, object, field->fields, to);
		} else if (field->kind == PMB_FIELD_OBJECT) {
			pmb_read_fields(reader, read_object(reader, object, key), field->fields,
					to);
		} else if (field->kind == PMB_FIELD_LIST) {
			*(void **)to =
				pmb_read_list(reader, object, key, field->fields, field->item_bytes,
					      pmb_list_count(field, owner));
		}
	}
}

void *pmb_read_list(struct pmb_reader *reader, struct json_object *object, const char *key,
		    const struct pmb_field *fields, size_t item_bytes, size_t *count)
{
	struct json_object *list = pmb_read_member(reader, object, key, json_type_array, false);
	size_t length = list ? json_object_array_length(list) : 0;
	char *items = pmb_arena_array(reader->arena, length, item_bytes);

	for (*count = 0; items && *count < length && !reader->bad_key; ++*count)
		pmb_read_fields(reader, json_object_array_get_idx(list, *count), fields,
				items + *count * item_bytes);
	return items;
}
/* NOLINTEND(misc-no-recursion) */

void pmb_read_options(struct pmb_reader *reader, struct json_object *object,
		      struct pmb_key_value **options, size_t *count)
{
	struct json_object_iter member;

	if (!object)
		return;
	json_object_object_foreachC(object, member)
	{
		struct pmb_key_value *list = *options;
		size_t at = 0;

		while (at < *count && strcmp(list[at].key, member.key) != 0)
			at++;
		if (at == MOST_OPTIONS || !json_object_is_type(member.val, json_type_string)) {
			reject(reader, "options");
			return;
		}
		if (at == *count)
			list = pmb_arena_grow(reader->arena, list, *count, sizeof(*list));
		if (!list)
			return;
		list[at] = (struct pmb_key_value){
			pmb_arena_copy(reader->arena, member.key),
			pmb_arena_copy(reader->arena, json_object_get_string(member.val))
		};
		*options = list;
		*count += at == *count;
	}
}
