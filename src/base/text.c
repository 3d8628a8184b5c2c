/* Building and printing text. */
#include "pmbench/base.h"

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

void pmb_print_wrapped(FILE *out, const char *lead, const char *text)
{
	size_t indent = strlen(lead) - (*lead == '\n'), column = indent;

	fputs(lead, out);
	while (*text) {
		size_t length = strcspn(text, " \n");

		for (size_t i = 0; i < length; i++)
			fputc(iscntrl((unsigned char)text[i]) ? '?' : text[i], out);
		column += length + 1;
		text += length;
		if (!*text++)
			break;
		if (text[-1] == '\n' || column + strcspn(text, " \n") > WIDTH) {
			fprintf(out, "\n%*s", (int)indent, "");
			column = indent;
		} else {
			fputc(' ', out);
		}
	}
	fputc('\n', out);
}
