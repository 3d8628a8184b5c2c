/* Reads a command's output as it comes, and keeps only its figure and its last lines. */
#include "app.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

int pmb_figure_compile(regex_t *pattern, const char *text, struct pmb_error *error)
{
	const char *example = "write an extended regular expression, as in 'tps = ([0-9.]+)'";
	char why[128];
	int code;

	/* regcomp would take it for the letter. */
	if (strstr(text, "\\d"))
		return pmb_fail(error, "write [0-9], or [0-9.] with the point",
				"--figure does not know \\d");
	code = regcomp(pattern, text, REG_EXTENDED);
	if (code) {
		regerror(code, pattern, why, sizeof(why));
		return pmb_fail(error, example, "--figure cannot be read: %s", why);
	}
	if (pattern->re_nsub)
		return 0;
	regfree(pattern);
	return pmb_fail(error, example, "--figure has no parentheses around the number");
}

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

/* Where the number that goes on at @at began, with its sign. */
static const char *start_of(const char *line, const char *at)
{
	for (; at > line; at--) {
		const bool joins = at - 1 > line && is_digit(at[-2]) && strchr(".,eE", at[-1]);
		const bool sign = strchr("+-", at[-1]) && (at - 1 == line || !is_digit(at[-2]));

		if (!is_digit(at[-1]) && !joins && !sign)
			break;
	}
	return at;
}

/* Where it ends, with any letter that would multiply it. */
static const char *end_of(const char *at)
{
	for (;; at++) {
		if (strchr("eE", *at) && *at && at[1] && strchr("+-", at[1]) && is_digit(at[2]))
			at++;
		else if (!is_digit(*at) && !(*at && strchr(".,eE", *at) && is_digit(at[1])))
			break;
	}
	return at + (*at && strchr("kKMG", *at) && !isalpha((unsigned char)at[1]));
}

/*
 * "([0-9.]+)" takes only a piece of 1,234.5 or of 1.2e4. So where the pattern does not say what
 * comes beside its group, the whole number counts.
 */
static void take_number(struct pmb_scan *scan, const char *from, const regmatch_t match[2])
{
	const char *start = from + match[1].rm_so, *end = from + match[1].rm_eo;

	if (match[0].rm_so == match[1].rm_so)
		start = start_of(scan->line, start);
	if (match[0].rm_eo == match[1].rm_eo)
		end = end_of(end);
	/* A sentence or a list goes on after it. */
	if (end > start && strchr(".,", end[-1]))
		end--;
	snprintf(scan->number, sizeof(scan->number), "%.*s", (int)(end - start), start);
	scan->matched = true;
}

static void end_line(struct pmb_scan *scan)
{
	const char *from = scan->line;
	regmatch_t match[2];

	scan->line[scan->line_bytes] = '\0';
	scan->line_bytes = 0;
	while (scan->pattern && *from &&
	       !regexec(scan->pattern, from, 2, match, from > scan->line ? REG_NOTBOL : 0)) {
		if (match[1].rm_eo > match[1].rm_so)
			take_number(scan, from, match);
		from += PMB_MAX(match->rm_eo, 1);
	}
}

static void add_to_tail(struct pmb_scan *scan, const char *text, size_t bytes)
{
	const size_t added = PMB_MIN(bytes, (size_t)PMB_TAIL_BYTES), had = strlen(scan->tail);
	const size_t kept = PMB_MIN(had, PMB_TAIL_BYTES - added);
	char *to = scan->tail + kept;

	memmove(scan->tail, scan->tail + had - kept, kept);
	for (const char *from = text + bytes - added; from < text + bytes; from++)
		if (*from)
			*to++ = *from;
	*to = '\0';
}

void pmb_scan_add(struct pmb_scan *scan, const char *text, size_t bytes)
{
	add_to_tail(scan, text, bytes);
	for (size_t i = 0; scan->pattern && i < bytes; i++) {
		/* A progress line ends with a carriage return. */
		const bool ends = text[i] == '\n' || text[i] == '\r' || !text[i];

		if (ends || scan->line_bytes == sizeof(scan->line) - 1)
			end_line(scan);
		if (!ends)
			scan->line[scan->line_bytes++] = text[i];
	}
	if (!bytes)
		end_line(scan);
}

/* Whether its commas can only stand between thousands. In 1,234 it may be a decimal one. */
static bool has_thousands(const char *number)
{
	const size_t first = strspn(number, DIGITS);
	const char *at = number + first;
	size_t groups = 0;

	for (; *at == ',' && strspn(at + 1, DIGITS) == 3; at += 4)
		groups++;
	if (first < 1 || first > 3 || *number == '0' || strchr(at, ','))
		return false;
	return groups > 1 || *at == '.';
}

double pmb_figure_read(const char *number)
{
	char plain[sizeof((struct pmb_scan){ 0 }.number)] = "", *end;
	double value;

	number += strspn(number, " \t");
	if (number[strspn(number, DIGITS ".,eE+- ")] ||
	    (strchr(number, ',') && !has_thousands(number)))
		return 0;
	for (size_t length = 0; *number && length < sizeof(plain) - 1; number++)
		if (*number != ',')
			plain[length++] = *number;
	value = strtod(plain, &end);
	return !end[strspn(end, " ")] && value >= 1e-15 && value <= 1e15 ? value : 0;
}
