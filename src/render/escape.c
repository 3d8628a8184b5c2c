/* Keeps a text from being read as anything else, by a browser, a terminal or a spreadsheet. */
#include "forms.h"

#include <ctype.h>
#include <string.h>
#include <wchar.h>

static void put_xml_bytes(FILE *out, const char *text, size_t bytes)
{
	for (size_t i = 0; i < bytes;) {
		unsigned char byte = (unsigned char)text[i];

		if (strchr("<>&\"'", byte))
			fprintf(out, "&#%d;", text[i++]);
		else if (!strncmp(text + i, "\xef\xbf", 2) && (text[i + 2] & 0xfe) == 0xbe)
			i += 2 + pmb_put_character(out, "?"); /* XML has no U+FFFE or U+FFFF */
		else if (byte < ' ' || byte == 0x7f)
			i += pmb_put_character(out, "?");
		else
			i += pmb_put_character(out, text + i);
	}
}

void pmb_put_xml(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	if (text)
		put_xml_bytes(out, text, strlen(text));
	fputs(after, out);
}

static bool continues_a_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

void pmb_put_short_xml(FILE *out, const char *text, size_t characters)
{
	size_t length = strlen(text), head = characters / 2, tail = length - head;

	if (length <= characters) {
		put_xml_bytes(out, text, length);
		return;
	}
	while (head && continues_a_character(text[head]))
		head--;
	while (continues_a_character(text[tail]))
		tail++;
	put_xml_bytes(out, text, head);
	pmb_put_xml(out, "&#8230;", text + tail, "");
}

void pmb_put_xml_lines(FILE *out, const char *text)
{
	for (size_t length; *text; text += length + (text[length] != 0)) {
		length = strcspn(text, "\n");
		put_xml_bytes(out, text, length);
		fputc('\n', out);
	}
}

static bool is_markdown_markup(const char *text, const char *at)
{
	/* An underscore inside a word, as in io_uring, is plain already. */
	if (*at == '_' && at > text)
		return !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
	if (*at == '.')
		return at - text >= 3 && !strncmp(at - 3, "www", 3);
	return !strncmp(at, "://", 3) || strchr("\\`*_[]<>|&~#$@", *at);
}

void pmb_put_markdown(FILE *out, const char *text)
{
	for (const char *at = text; *at;) {
		if (is_markdown_markup(text, at))
			fputc('\\', out);
		at += pmb_put_character(out, iscntrl((unsigned char)*at) ? " " : at);
	}
}

/* Blanks would open a code block, and "-" or "1." another list. */
void pmb_put_markdown_item(FILE *out, const char *text)
{
	size_t digits;

	while (*text && (unsigned char)*text <= ' ')
		text++;
	digits = strspn(text, "0123456789");
	fwrite(text, 1, digits, out);
	text += digits;
	if (digits && (!strncmp(text, ". ", 2) || !strncmp(text, ") ", 2)))
		fputc('\\', out);
	if (!digits && (*text == '+' || *text == '-'))
		fputc('\\', out);
	pmb_put_markdown(out, text);
}

/* No text can end Markdown's block of code, since none keeps a backquote. */
void pmb_put_code(FILE *out, int indent, const char *text)
{
	fprintf(out, "%*s", indent, "");
	for (; *text; text++) {
		if (*text == '\n')
			fprintf(out, "\n%*s", indent, "");
		else if (*text < ' ' || *text > '~' || *text == '`')
			fputc('?', out);
		else
			fputc(*text, out);
	}
}

size_t pmb_put_visibly(FILE *out, const char *text)
{
	size_t width = 0;

	for (size_t left = strlen(text), bytes; left; left -= bytes, text += bytes) {
		wchar_t code;

		bytes = mbrtowc(&code, text, left, &(mbstate_t){ 0 });
		if (bytes <= left && wcwidth(code) >= 0) {
			width += wcwidth(code);
			if (out)
				fwrite(text, 1, bytes, out);
			continue;
		}
		bytes = 1;
		width += strlen("\\xNN");
		if (out)
			fprintf(out, "\\x%02x", (unsigned char)*text);
	}
	return width;
}

void pmb_put_csv(FILE *out, const char *text)
{
	char first = text[strspn(text, " \t\r\n")];
	/* A spreadsheet runs such a cell, quoted or not, unless an apostrophe leads. */
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, ",;\"\t\r\n");

	if (quoted)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	for (; *text; text += pmb_put_character(out, text))
		if (*text == '"')
			fputc('"', out);
	if (quoted)
		fputc('"', out);
}

void pmb_put_quoted(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		if (strchr("\\\"\n", *text))
			fputc('\\', out);
		text += pmb_put_character(out, *text == '\n' ? "n" : text);
	}
	fputc('"', out);
}
