/* Building, finding and printing text. */
#include "pmbench/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#define WIDTH 100

void pmb_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	vsnprintf(buffer + used, size - used, format, args);
	va_end(args);
}

void pmb_append_in_quotes(char *line, size_t size, const char *word)
{
	pmb_append(line, size, "'");
	for (; *word; word++)
		if (*word == '\'')
			pmb_append(line, size, "'\\''");
		else
			pmb_append(line, size, "%c", *word);
	pmb_append(line, size, "'");
}

struct pmb_text pmb_format_text(const char *format, ...)
{
	struct pmb_text out;
	va_list args;

	va_start(args, format);
	vsnprintf(out.text, sizeof(out.text), format, args);
	va_end(args);
	return out;
}

bool pmb_text_same(const char *a, const char *b)
{
	return !strcmp(a ? a : "", b ? b : "");
}

bool pmb_text_among(const char *word, const char *const *list)
{
	while (*list && !pmb_text_same(word, *list))
		list++;
	return *list;
}

/* 0 for a character that is cut short, too long for its value, a surrogate or past U+10FFFF. */
static size_t character_bytes(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t bytes = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	uint32_t code = *text & (0xff >> bytes);

	if (*text < 0xc0)
		return *text < 0x80;
	for (size_t i = 1; i < bytes; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code < least[bytes] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : bytes;
}

int pmb_control_at(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0)
		return bytes[1];
	if (bytes[0] == '\n' || bytes[0] == '\t')
		return 0;
	return bytes[0] < ' ' || bytes[0] == 0x7f ? bytes[0] : 0;
}

void pmb_text_mend(char *text)
{
	for (size_t bytes; *text; text += PMB_MAX(bytes, (size_t)1)) {
		bytes = character_bytes((const unsigned char *)text);
		if (!bytes)
			*text = '?';
	}
}

size_t pmb_put_character(FILE *out, const char *text)
{
	size_t bytes = character_bytes((const unsigned char *)text);

	if (pmb_control_at(text)) {
		putc_unlocked('?', out);
		return bytes;
	}
	if (!bytes)
		fputs("\xef\xbf\xbd", out);
	for (size_t i = 0; i < bytes; i++)
		putc_unlocked(text[i], out);
	return bytes ? bytes : 1;
}

/* A command in backquotes counts as one word, so that it can be pasted. */
static size_t word_length(const char *text)
{
	size_t quoted = *text == '`' ? 1 + strcspn(text + 1, "`\n") : 0;

	if (text[quoted] != '`')
		quoted = 0;
	return quoted + strcspn(text + quoted, " \n");
}

size_t pmb_print_within(FILE *out, size_t columns, const char *lead, const char *text)
{
	size_t indent = strlen(lead) - (*lead == '\n'), column = indent, lines = 1;

	if (out)
		fputs(lead, out);
	while (*text) {
		size_t length = word_length(text);
		bool breaks;

		for (size_t i = 0; out && i < length;)
			i += pmb_put_character(out,
					       iscntrl((unsigned char)text[i]) ? "?" : text + i);
		column += length + 1;
		text += length;
		if (!*text++)
			break;
		breaks = text[-1] == '\n' || column + word_length(text) > columns;
		if (breaks) {
			column = indent;
			lines++;
		}
		if (out)
			fprintf(out, "%c%*s", breaks ? '\n' : ' ', breaks ? (int)indent : 0, "");
	}
	if (out)
		fputc('\n', out);
	return lines;
}

void pmb_print_wrapped(FILE *out, const char *lead, const char *text)
{
	pmb_print_within(out, WIDTH, lead, text);
}

/* A trie of hashes, two bits a level. It never moves or frees a node, so an arena can hold it. */
struct pmb_text_node {
	struct pmb_text_node *children[4];
	size_t index, bytes;
	_Alignas(max_align_t) char data[];
};

/* Where the node with these bytes is, or would go. */
static struct pmb_text_node **find(struct pmb_text_node **node, const void *data, size_t bytes)
{
	uint64_t hash = 1;

	for (size_t i = 0; i < bytes; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x9e3779b97f4a7c15);
	for (; *node && ((*node)->bytes != bytes || memcmp((*node)->data, data, bytes) != 0);
	     hash <<= 2)
		node = &(*node)->children[hash >> 62];
	return node;
}

size_t pmb_text_set_find(const struct pmb_text_set *set, const char *text)
{
	struct pmb_text_node *root = set->root;
	const struct pmb_text_node *node = *find(&root, text, strlen(text) + 1);

	return node ? node->index : set->count;
}

static struct pmb_text_node *find_or_add(struct pmb_text_set *set, const void *data, size_t bytes)
{
	struct pmb_text_node **node = find(&set->root, data, bytes);
	const char **texts;

	if (*node)
		return *node;
	texts = pmb_arena_grow(set->arena, set->texts, set->count, sizeof(*texts));
	*node = texts ? pmb_arena_array(set->arena, 1, sizeof(**node) + bytes) : NULL;
	if (!*node)
		return NULL;
	**node = (struct pmb_text_node){ .index = set->count, .bytes = bytes };
	texts[set->count++] = memcpy((*node)->data, data, bytes);
	set->texts = texts;
	return *node;
}

size_t pmb_text_set_index(struct pmb_text_set *set, const char *text)
{
	const struct pmb_text_node *node = find_or_add(set, text, strlen(text) + 1);

	return node ? node->index : 0;
}

bool pmb_text_set_add(struct pmb_text_set *set, const char *text)
{
	size_t count = set->count;

	pmb_text_set_index(set, text);
	return set->count > count;
}

void *pmb_text_set_share(struct pmb_text_set *set, const void *data, size_t bytes)
{
	struct pmb_text_node *node = bytes ? find_or_add(set, data, bytes) : NULL;

	return node ? node->data : NULL;
}
