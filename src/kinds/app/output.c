/* A command's output: its figure, and its last lines. */
#include "app.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define KEPT_BYTES (8 * PMB_MIB)
#define TAIL_LINES 8
#define LONGEST_NUMBER 40

/* A progress line ends with a carriage return. */
static bool ends_line(char c)
{
	return c == '\n' || c == '\r' || !c;
}

ssize_t pmb_printed_read(struct pmb_printed *printed, int fd)
{
	ssize_t bytes;

	if (printed->bytes == 2 * KEPT_BYTES) {
		memcpy(printed->text, printed->text + KEPT_BYTES, KEPT_BYTES);
		printed->bytes = KEPT_BYTES;
		/* Half a line could give half a number. */
		for (size_t i = 0; i < KEPT_BYTES / 2 && !ends_line(printed->text[i]); i++)
			printed->text[i] = ' ';
	}
	bytes = read(fd, printed->text + printed->bytes, 2 * KEPT_BYTES - printed->bytes);
	printed->bytes += PMB_MAX(bytes, 0);
	return bytes;
}

int pmb_printed_start(struct pmb_printed *printed, struct pmb_error *error)
{
	if (!printed->text)
		printed->text = malloc(2 * KEPT_BYTES + 1);
	printed->bytes = 0;
	return printed->text ? 0 : pmb_fail_memory(error);
}

const char *pmb_printed_tail(struct pmb_printed *printed)
{
	char *end = printed->text + printed->bytes, *at;
	unsigned lines = 1;

	while (end > printed->text && strchr(" \t\r\n", end[-1]))
		end--;
	*end = '\0';
	for (at = end; at > printed->text && end - at < PMB_TAIL_BYTES; at--) {
		if (!ends_line(at[-1]))
			continue;
		if (lines++ == TAIL_LINES)
			break;
		at[-1] = '\n';
	}
	return at;
}

int pmb_figure_check(const char *pattern, struct pmb_error *error)
{
	const char *example = "write an extended regular expression, as in 'tps = ([0-9.]+)'";
	regex_t compiled;
	size_t groups;
	char why[128];
	int code;

	/* regcomp would take it for the letter. */
	if (strstr(pattern, "\\d"))
		return pmb_fail(error, "write [0-9], or [0-9.] with the point",
				"--figure does not know \\d");
	code = regcomp(&compiled, pattern, REG_EXTENDED);
	if (code) {
		regerror(code, &compiled, why, sizeof(why));
		return pmb_fail(error, example, "--figure cannot be read: %s", why);
	}
	groups = compiled.re_nsub;
	regfree(&compiled);
	return groups ? 0
		      : pmb_fail(error, example, "--figure has no parentheses around the number");
}

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

/* What can stand between two digits of one number. */
struct joints {
	bool commas; /* unless the pattern has one, and so says what they are for */
	bool odd;    /* as in 1'234, 1 234, 1:02 and 1m2s, where the pattern says nothing */
};

/* The length of such a joint at @at, which follows a digit; or 0. */
static size_t joint_at(const char *at, struct joints joints)
{
	const bool usual = *at == '.' || (*at == ',' && joints.commas);
	const bool odd = *at && (strchr("'_:", *at) || isalpha((unsigned char)*at));
	size_t length = usual || (joints.odd && odd);

	if (*at == 'e' || *at == 'E')
		length = at[1] == '+' || at[1] == '-' ? 2 : 1;
	if (joints.odd && *at == ' ')
		length = strspn(at + 1, DIGITS) == 3;
	while (joints.odd && length < 3 && at[length] & 0x80)
		length++;
	return is_digit(at[length]) ? length : 0;
}

/* Where the number that goes on at @at began, with its sign. */
static const char *start_of(const char *line, const char *at, struct joints joints)
{
	const char *start = at;

	for (const char *from = at - PMB_MIN(at - line, LONGEST_NUMBER); from < at; from++) {
		const char *end = from;

		while (end < at && is_digit(*end))
			end += 1 + joint_at(end + 1, joints);
		if (end >= at) {
			start = from;
			break;
		}
	}
	if (start > line && start[-1] == '.' && (start - 1 == line || start[-2] == ' '))
		start--;
	if (start > line && start[-1] == '-' &&
	    (start - 1 == line || !isalnum((unsigned char)start[-2])))
		start--;
	return start;
}

/* Where it ends, with any letter that would multiply it. */
static const char *end_of(const char *at, struct joints joints)
{
	for (at += joint_at(at, joints); is_digit(*at); at += joint_at(at, joints))
		at++;
	return at + (joints.odd && *at && strchr("kKMG", *at) && !isalpha((unsigned char)at[1]));
}

/* "([0-9.]+)" takes only a piece of 1,234.5 or of 1.2e4, and ".*" eats digits. All of it counts. */
static struct pmb_text whole_number(const char *line, const char *from, const regmatch_t match[2],
				    bool commas)
{
	const char *start = start_of(line, from + match[1].rm_so,
				     (struct joints){ commas, match[0].rm_so == match[1].rm_so });
	const char *end = end_of(from + match[1].rm_eo,
				 (struct joints){ commas, match[0].rm_eo == match[1].rm_eo });

	/* A sentence or a list goes on after it. */
	if (end - start > 1 && strchr(".,", end[-1]))
		end--;
	return pmb_format_text("%.*s", (int)(end - start), start);
}

struct pmb_text pmb_figure_find(struct pmb_printed *printed, const char *pattern)
{
	char *end = printed->text + printed->bytes;
	struct pmb_text number = { "" };
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED))
		return number;
	for (char *line = end; !*number.text && end > printed->text; end = --line) {
		regmatch_t match[2];

		*end = '\0';
		while (line > printed->text && !ends_line(line[-1]))
			line--;
		for (const char *from = line;
		     *from && !regexec(&compiled, from, 2, match, from > line ? REG_NOTBOL : 0);
		     from += PMB_MAX(match->rm_eo, 1))
			if (match[1].rm_eo > match[1].rm_so)
				number = whole_number(line, from, match, !strchr(pattern, ','));
		if (line == printed->text)
			break;
	}
	regfree(&compiled);
	return number;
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
	char plain[sizeof(struct pmb_text)] = "", *end;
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
