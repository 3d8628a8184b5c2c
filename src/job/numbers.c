/*
 * Numbers, units and arithmetic. Values are exact fractions, so that 0.1s and 1.5G come out
 * right to the last digit, and 1.1G is known not to be a whole number of bytes.
 */
#include "option.h"

#include <ctype.h>
#include <string.h>

#define MAX_NESTING 32

struct fraction {
	__int128_t top, bottom; /* in lowest terms, with a positive bottom */
};

struct scan {
	struct pmb_parse *parse;
	const char *at;
	uint64_t bare_ns; /* what 1 stands for in a time; 0 for other quantities */
	bool whole;	  /* dividing whole numbers rounds down, as in fio */
	bool share;	  /* it is a percentage or a parameter, for which nobody divides */
	bool rate;	  /* it is one a second, and may be a fraction */
	unsigned depth, parentheses;
	uint64_t unit; /* of the last operand, or 0 */
};

static int fail_large(struct scan *scan)
{
	return pmb_fail(scan->parse->error, "write a smaller number, or one with fewer digits",
			"the number is too large");
}

static int fail_syntax(struct scan *scan)
{
	struct pmb_error *error = scan->parse->error;

	if (*scan->at == ',')
		return pmb_fail(
			error,
			"write decimals with a point (1.5G), and thousands "
			"with no separator (1024); to try several values, use sweep.KEY=a,b",
			"a comma in a number is ambiguous");
	if (*scan->at == '$')
		return pmb_fail(error,
				"write a variable as ${NAME}; the keywords are "
				"$pagesize, $mb_memory, $ncpus and $past_caches(SIZE)",
				"'%s' is not a keyword", pmb_text_excerpt(scan->at).text);
	if (!*scan->at)
		return pmb_fail(error, "complete the value", "a number or a ')' is missing");
	return pmb_fail(error,
			scan->bare_ns ? "write a time such as 30s, 1.5min or 250ms"
				      : "write a number such as 16, 4k, 1.5G or (2*4k)",
			"cannot read '%s' as part of a number", pmb_text_excerpt(scan->at).text);
}

/* People also write these signs in a ratio, a range or a list, as in 80/20 and 8k-4k. */
static int check_operator(struct scan *scan, char sign, uint64_t left_unit)
{
	struct pmb_parse *parse = scan->parse;
	const char *name = parse->option->info.name;
	const bool divides_a_size = sign == '/' && left_unit && !scan->unit;
	const bool divides_numbers = sign == '/' && !left_unit && !scan->unit;
	const bool takes_off_a_part = sign == '-' && left_unit != scan->unit;

	if (sign == '%' || scan->parentheses || parse->computed || divides_a_size)
		return 0;
	if (takes_off_a_part && !parse->swept)
		return 0;
	if (divides_numbers && !parse->swept && !scan->share && !scan->rate) {
		pmb_parse_note(
			parse,
			pmb_arena_printf(parse->arena,
					 "the '/' in the value of %s is read as a division; to "
					 "try several values, use sweep.%s=a,b",
					 name, name));
		return 0;
	}
	return pmb_fail(scan->parse->error,
			"write one value; to try several, list each, as in sweep.KEY=a,b; for "
			"arithmetic, put "
			"it in parentheses",
			"the '%c' is ambiguous: this may be a ratio, a range, a list or arithmetic",
			sign);
}

static struct fraction reduce(__int128_t top, __int128_t bottom)
{
	__int128_t a = top < 0 ? -top : top, b = bottom;

	if (bottom == 1)
		return (struct fraction){ top, 1 };
	while (b) {
		__int128_t rest = a % b;

		a = b;
		b = rest;
	}
	a = PMB_MAX(a, 1);
	return (struct fraction){ top / a, bottom / a };
}

/* Leaves headroom, so that adding or negating products cannot overflow. */
static bool product(__int128_t a, __int128_t b, __int128_t *out)
{
	const __int128_t limit = (__int128_t)1 << 120;

	return !__builtin_mul_overflow(a, b, out) && *out<limit && * out> - limit;
}

static int multiply(struct scan *scan, struct fraction *value, struct fraction by)
{
	__int128_t top, bottom;

	if (!product(value->top, by.top, &top) || !product(value->bottom, by.bottom, &bottom))
		return fail_large(scan);
	*value = reduce(top, bottom);
	return 0;
}

static int add(struct scan *scan, struct fraction *value, struct fraction other, int sign)
{
	__int128_t left, right, bottom;

	if (!product(value->top, other.bottom, &left) ||
	    !product(other.top, value->bottom, &right) ||
	    !product(value->bottom, other.bottom, &bottom))
		return fail_large(scan);
	*value = reduce(left + sign * right, bottom);
	return 0;
}

static int divide(struct scan *scan, struct fraction *value, struct fraction by, char sign)
{
	bool integers = value->bottom == 1 && by.bottom == 1;

	if (by.top <= 0)
		return pmb_fail(scan->parse->error, "divide by a number above zero",
				"the divisor is zero or negative");
	if (sign == '%' && !integers)
		return pmb_fail(scan->parse->error, "use whole numbers on both sides of %",
				"a fraction has no remainder");
	if (sign == '%')
		value->top %= by.top;
	else if (scan->whole && integers)
		value->top /= by.top;
	else
		return multiply(scan, value, (struct fraction){ by.bottom, by.top });
	return 0;
}

static char peek(struct scan *scan)
{
	scan->at += pmb_text_leading_bytes(scan->at);
	return *scan->at;
}

static int scan_digits(struct scan *scan, struct fraction *value)
{
	bool hex = !strncasecmp(scan->at, "0x", 2) && isxdigit((unsigned char)scan->at[2]);
	bool point = false;
	int base = hex ? 16 : 10;

	*value = (struct fraction){ 0, 1 };
	if (!isdigit((unsigned char)scan->at[*scan->at == '.']))
		return fail_syntax(scan);
	for (scan->at += hex ? 2 : 0;; scan->at++) {
		int letter = tolower((unsigned char)*scan->at);

		if (letter == '.' && !point && !hex) {
			point = true;
			continue;
		}
		if (!(hex ? isxdigit(letter) : isdigit(letter)))
			break;
		if (!product(value->top, base, &value->top) ||
		    !product(value->bottom, point ? 10 : 1, &value->bottom))
			return fail_large(scan);
		value->top += isdigit(letter) ? letter - '0' : letter - 'a' + 10;
	}
	*value = reduce(value->top, value->bottom);
	return 0;
}

static bool listed(const char *word, size_t bytes, const char *list)
{
	return pmb_words_find(list, word, bytes) >= 0;
}

static uint64_t time_unit_ns(const char *word, size_t bytes)
{
	static const struct {
		const char *words;
		uint64_t ns;
	} units[] = {
		{ "ns|nsec|nanosecond|nanoseconds", 1 },
		{ "us|usec|\u00b5s|\u03bcs|microsecond|microseconds", 1000 },
		{ "ms|msec|millisecond|milliseconds", PMB_MILLISECOND_NS },
		{ "s|sec|secs|second|seconds", PMB_SECOND_NS },
		{ "m|min|mins|minute|minutes", 60 * PMB_SECOND_NS },
		{ "h|hr|hrs|hour|hours", 3600 * PMB_SECOND_NS },
		{ "d|day|days", 86400 * PMB_SECOND_NS },
	};

	for (size_t i = 0; i < PMB_COUNT(units); i++)
		if (listed(word, bytes, units[i].words))
			return units[i].ns;
	return 0;
}

static uint64_t size_unit(const char *word, size_t bytes, uint64_t kb_base)
{
	static const char prefixes[] = "kmgtp";
	const char *prefix = strchr(prefixes, tolower((unsigned char)*word));
	uint64_t unit = 1;

	if (listed(word, bytes, "b|byte|bytes"))
		return 1;
	if (!prefix)
		return 0;
	if (listed(word + 1, bytes - 1, "i|ib"))
		kb_base = 1024;
	else if (bytes > 1 && !listed(word + 1, bytes - 1, "b|byte|bytes"))
		return 0;
	for (const char *step = prefixes; step <= prefix; step++)
		unit *= kb_base;
	return unit;
}

static int scan_unit(struct scan *scan, struct fraction *value)
{
	struct pmb_parse *parse = scan->parse;
	size_t bytes = 0;
	const char *word;
	uint64_t unit;

	peek(scan);
	scan->unit = 0;
	word = scan->at;
	while (isalpha((unsigned char)word[bytes]) || (unsigned char)word[bytes] >= 0x80)
		bytes++;
	if (!bytes)
		return 0;
	scan->at += bytes;
	unit = scan->bare_ns ? time_unit_ns(word, bytes)
			     : size_unit(word, bytes, parse->job->kb_base);
	if (!unit)
		return pmb_fail(parse->error,
				scan->bare_ns ? "use ns, us, ms, s, min, h or d"
					      : "use k, M, G, T or P, or no unit",
				"'%.*s' is not a unit here", (int)PMB_MIN(bytes, 40), word);
	if (!scan->bare_ns && parse->job->kb_base == 1024 && listed(word + 1, bytes - 1, "ib"))
		pmb_parse_note(parse,
			       "KiB, MiB and GiB are powers of 1024 here: 4KiB is 4096 bytes, "
			       "where fio reads 4000");
	scan->unit = unit;
	return multiply(scan, value, reduce(unit, PMB_MAX(scan->bare_ns, 1)));
}

/* The length of "12.500", if @text starts with a number of that shape. */
static size_t grouped_bytes(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	if (!digits || digits > 3 || *text == '0' || text[digits] != '.')
		return 0;
	return strspn(text + digits + 1, "0123456789") == 3 ? digits + 4 : 0;
}

/* "10.000" is ten thousand in much of the world. A size or a time like 1.125G leaves no doubt. */
static int scan_number(struct scan *scan, struct fraction *value)
{
	const char *text = scan->at;
	const int bytes = (int)grouped_bytes(text);

	if (scan_digits(scan, value) || scan_unit(scan, value))
		return -1;
	if (!bytes || scan->share)
		return 0;
	if (scan->unit && !scan->rate && strncmp(text + bytes - 3, "000", 3) != 0)
		return 0;
	pmb_error_set(scan->parse->error, 0, "",
		      "the point in %.*s is ambiguous: it may mark thousands or decimals", bytes,
		      text);
	pmb_error_remedy(scan->parse->error, "write %.*s%.3s for thousands, or %.*s0 for decimals",
			 bytes - 4, text, text + bytes - 3, bytes, text);
	return -1;
}

/* NOLINTBEGIN(misc-no-recursion): the grammar nests, as deep as MAX_NESTING */
static int scan_sum(struct scan *scan, struct fraction *value);

static int scan_operand(struct scan *scan, struct fraction *value)
{
	if (peek(scan) == '-')
		return pmb_fail(scan->parse->error, "write a number that is zero or more",
				"the number is negative");
	if (peek(scan) == '+')
		scan->at++;
	if (peek(scan) != '(')
		return scan_number(scan, value);
	scan->at++;
	scan->parentheses++;
	if (scan_sum(scan, value))
		return -1;
	if (peek(scan) != ')')
		return fail_syntax(scan);
	scan->at++;
	scan->parentheses--;
	return scan_unit(scan, value);
}

static int scan_power(struct scan *scan, struct fraction *value)
{
	struct fraction base = { 0, 1 }, exponent = { 1, 1 };

	if (++scan->depth > MAX_NESTING)
		return pmb_fail(scan->parse->error, "simplify the arithmetic",
				"the arithmetic nests more than %d deep", MAX_NESTING);
	if (scan_operand(scan, &base))
		return -1;
	if (peek(scan) == '^') {
		scan->at++;
		if (scan_power(scan, &exponent))
			return -1;
	}
	if (exponent.bottom != 1 || exponent.top < 0 || exponent.top > 128)
		return pmb_fail(scan->parse->error, "use a whole exponent from 0 to 128",
				"the exponent is out of range");
	*value = (struct fraction){ 1, 1 };
	while (exponent.top--)
		if (multiply(scan, value, base))
			return -1;
	scan->depth--;
	return 0;
}

static int scan_product(struct scan *scan, struct fraction *value)
{
	if (scan_power(scan, value))
		return -1;
	while (peek(scan) && strchr("*/%", *scan->at)) {
		char sign = *scan->at++;
		uint64_t unit = scan->unit;
		struct fraction other;

		if (sign == '%' && !peek(scan))
			return pmb_fail(scan->parse->error, "write the number itself",
					"this option takes no percentage");
		if (scan_power(scan, &other))
			return -1;
		if (sign == '*'
			    ? multiply(scan, value, other)
			    : divide(scan, value, other, sign) || check_operator(scan, sign, unit))
			return -1;
		scan->unit = PMB_MAX(scan->unit, unit);
	}
	return 0;
}

static int scan_sum(struct scan *scan, struct fraction *value)
{
	if (scan_product(scan, value))
		return -1;
	while (peek(scan) == '+' || peek(scan) == '-') {
		int sign = *scan->at++ == '-' ? -1 : 1;
		uint64_t unit = scan->unit;
		struct fraction other;

		if (scan_product(scan, &other) || add(scan, value, other, sign) ||
		    (sign < 0 && check_operator(scan, '-', unit)))
			return -1;
	}
	return 0;
}
/* NOLINTEND(misc-no-recursion) */

static int scan_all(struct scan *scan, struct fraction *value)
{
	if (scan_sum(scan, value))
		return -1;
	if (peek(scan))
		return fail_syntax(scan);
	if (value->top < 0)
		return pmb_fail(scan->parse->error,
				"write one value, not a range: '-' subtracts here",
				"the result is negative");
	return 0;
}

static int scan_whole(struct scan *scan, const char *of_what, uint64_t *out)
{
	struct fraction value;

	if (scan_all(scan, &value) ||
	    multiply(scan, &value, (struct fraction){ PMB_MAX(scan->bare_ns, 1), 1 }))
		return -1;
	if (value.top / value.bottom > UINT64_MAX)
		return fail_large(scan);
	if (value.bottom != 1)
		return pmb_fail(scan->parse->error, "round it, or write it in a smaller unit",
				"%.15g is not a whole number%s",
				(double)value.top / (double)value.bottom, of_what);
	*out = (uint64_t)value.top;
	return 0;
}

int pmb_read_count(struct pmb_parse *parse, const char *text, uint64_t *count)
{
	return scan_whole(&(struct scan){ .parse = parse, .at = text, .whole = true }, "", count);
}

int pmb_read_bytes(struct pmb_parse *parse, const char *text, uint64_t *bytes)
{
	return scan_whole(&(struct scan){ .parse = parse, .at = text, .whole = true }, " of bytes",
			  bytes);
}

int pmb_read_time(struct pmb_parse *parse, const char *text, uint64_t bare_ns, uint64_t *ns)
{
	return scan_whole(&(struct scan){ .parse = parse, .at = text, .bare_ns = bare_ns },
			  " of nanoseconds", ns);
}

static int scan_real(struct scan *scan, double *real)
{
	struct fraction value;

	if (scan_all(scan, &value))
		return -1;
	*real = (double)value.top / (double)value.bottom;
	return 0;
}

int pmb_read_real(struct pmb_parse *parse, const char *text, double *real)
{
	return scan_real(&(struct scan){ .parse = parse, .at = text, .share = true }, real);
}

int pmb_read_rate(struct pmb_parse *parse, const char *text, double *rate)
{
	return scan_real(&(struct scan){ .parse = parse, .at = text, .rate = true }, rate);
}
