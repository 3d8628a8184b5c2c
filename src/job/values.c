/* Parsers that many options share. */
#include "option.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

void pmb_parse_note(struct pmb_parse *parse, const char *note)
{
	struct pmb_names *notes = &parse->job->notes;

	for (size_t i = 0; i < notes->count; i++)
		if (!strcmp(notes->items[i], note))
			return;
	PMB_PUSH(parse->arena, notes->items, notes->count, note);
}

int pmb_read_switch(const char *text)
{
	const int found = pmb_words_find("0|1|false|true|no|yes|off|on", text, strlen(text));

	return found < 0 ? -1 : found % 2;
}

int pmb_value_flag(struct pmb_parse *parse, char *text, void *field)
{
	int on = pmb_read_switch(text);

	if (on < 0)
		return pmb_fail(parse->error, "write 1 or 0 (or true, yes, on; false, no, off)",
				"this option is either on or off");
	*(bool *)field = on;
	return 0;
}

int pmb_value_inverse(struct pmb_parse *parse, char *text, void *field)
{
	if (pmb_value_flag(parse, text, field))
		return -1;
	*(bool *)field = !*(bool *)field;
	return 0;
}

static struct pmb_text show_count(double count)
{
	return pmb_format_text("%.0f", count);
}

static int check_limits(struct pmb_parse *parse, uint64_t value, struct pmb_text (*show)(double))
{
	const struct pmb_option *option = parse->option;

	if (value < option->min)
		return pmb_fail(parse->error, "choose a larger value", "the least allowed is %s",
				show((double)option->min).text);
	if (option->max && value > option->max)
		return pmb_fail(parse->error, "choose a smaller value", "the most allowed is %s",
				show((double)option->max).text);
	return 0;
}

int pmb_value_count(struct pmb_parse *parse, char *text, void *field)
{
	if (isalpha((unsigned char)*text) && pmb_read_switch(text) >= 0) {
		pmb_error_set(parse->error, 0, "", "this option is a count, not a switch");
		pmb_error_remedy(parse->error, "write a number, such as %s=%d",
				 parse->option->info.name, pmb_read_switch(text));
		return -1;
	}
	if (pmb_read_count(parse, text, field))
		return -1;
	return check_limits(parse, *(uint64_t *)field, show_count);
}

int pmb_value_bytes(struct pmb_parse *parse, char *text, void *field)
{
	if (pmb_read_bytes(parse, text, field))
		return -1;
	return check_limits(parse, *(uint64_t *)field, pmb_format_bytes);
}

static int value_time(struct pmb_parse *parse, const char *text, uint64_t bare_ns, uint64_t *ns)
{
	if (pmb_read_time(parse, text, bare_ns, ns))
		return -1;
	if (*ns > PMB_MAX_TIME_NS)
		return pmb_fail(parse->error, "choose a shorter time",
				"the most allowed is %" PRIu64 " days",
				PMB_MAX_TIME_NS / PMB_SECOND_NS / 86400);
	return check_limits(parse, *ns, pmb_format_ns);
}

int pmb_value_seconds(struct pmb_parse *parse, char *text, void *field)
{
	return value_time(parse, text, PMB_SECOND_NS, field);
}

int pmb_value_microseconds(struct pmb_parse *parse, char *text, void *field)
{
	return value_time(parse, text, 1000, field);
}

/* fio accepts a doubled one, which is how Python's configparser saves it. */
static bool cut_percent_sign(char *text)
{
	const size_t length = strlen(text);
	size_t end = length;

	while (end && text[end - 1] == '%')
		text[--end] = '\0';
	return end < length;
}

int pmb_read_percent(struct pmb_parse *parse, char *text, double *percent)
{
	cut_percent_sign(text);
	if (pmb_read_real(parse, text, percent))
		return -1;
	if (*percent > 100)
		return pmb_fail(parse->error, "write a percentage from 0 to 100",
				"%g%% is more than the whole", *percent);
	return 0;
}

int pmb_value_share(struct pmb_parse *parse, char *text, void *field)
{
	double percent;

	if (pmb_read_percent(parse, text, &percent))
		return -1;
	*(uint64_t *)field = (uint64_t)percent;
	if ((double)*(uint64_t *)field != percent)
		return pmb_fail(parse->error, "write a whole number from 0 to 100, such as 70",
				"%g is not a whole percentage", percent);
	return 0;
}

int pmb_value_amount(struct pmb_parse *parse, char *text, void *field)
{
	struct pmb_amount *amount = field;

	*amount = (struct pmb_amount){ 0 };
	if (cut_percent_sign(text))
		return pmb_read_percent(parse, text, &amount->percent);
	return pmb_value_bytes(parse, text, &amount->bytes);
}

struct pmb_half pmb_pair_half(const char *value, enum pmb_direction direction)
{
	const char *comma = strchr(value, ',');

	if (comma && direction == PMB_WRITE)
		value = comma + 1;
	value += pmb_text_leading_bytes(value);
	return (struct pmb_half){ value, (int)strcspn(value, ",") };
}

bool pmb_pair_fills_both(const char *value)
{
	return pmb_pair_half(value, PMB_READ).bytes && pmb_pair_half(value, PMB_WRITE).bytes;
}

/* An empty slot keeps the earlier value. fio's third slot is for trims, which no job here does. */
static int value_pair(struct pmb_parse *parse, char *text, uint64_t *pair, pmb_parser *parse_one)
{
	uint64_t trim;

	if (!strchr(text, ',')) {
		if (parse_one(parse, text, &pair[PMB_READ]))
			return -1;
		pair[PMB_WRITE] = pair[PMB_READ];
		return 0;
	}
	if (!text[strspn(text, ", ")])
		return pmb_fail(parse->error, "write READ,WRITE", "there are only commas");
	for (unsigned i = 0; text; i++) {
		char *slot = pmb_text_trim(strsep(&text, ","));

		if (i > PMB_DIRECTIONS)
			return pmb_fail(
				parse->error,
				"write READ,WRITE; to try several values, use sweep.KEY=a,b,c",
				"there are too many values");
		if (*slot && parse_one(parse, slot, i < PMB_DIRECTIONS ? &pair[i] : &trim))
			return -1;
		if (*slot && i == PMB_DIRECTIONS)
			pmb_parse_note(parse,
				       "in a value such as bs=4k,8k,16k the parts are for reads, "
				       "writes and trims; to try each in turn, write sweep.bs=");
	}
	return 0;
}

/* "512,4k" and "64,256" are two sizes, but "1,5k", "4,096" and "32,768" look like one number. */
static bool looks_like_one_number(const char *text)
{
	size_t digits = strspn(text, DIGITS);
	unsigned long left, right;
	const char *rest;

	if (!digits || digits > 3 || text[digits] != ',' ||
	    !isdigit((unsigned char)text[digits + 1]))
		return false;
	rest = text + digits + 1;
	left = strtoul(text, NULL, 10);
	right = strtoul(rest, NULL, 10);
	if (left < 32 || left % 8)
		return true;
	return strspn(rest, DIGITS) == 3 && !isalpha((unsigned char)rest[3]) &&
	       (*rest == '0' || right & (right - 1));
}

int pmb_value_bytes_pair(struct pmb_parse *parse, char *text, void *field)
{
	if (looks_like_one_number(text))
		return pmb_fail(
			parse->error,
			"write one size without a comma (4096, 1.5k), or two with units (8B,96B)",
			"the comma is ambiguous: this may be one number, or a read and a write "
			"size");
	return value_pair(parse, text, field, pmb_value_bytes);
}

int pmb_value_share_pair(struct pmb_parse *parse, char *text, void *field)
{
	return value_pair(parse, text, field, pmb_value_share);
}

/* Only inside parentheses does '-' subtract. */
int pmb_value_bytes_range(struct pmb_parse *parse, char *text, void *field)
{
	uint64_t *range = field;
	char *most = text;
	int depth = 0;

	for (char *at = text; *at && most == text; at++) {
		depth += (*at == '(') - (*at == ')');
		if (!depth && at > text && (*at == '-' || *at == ':')) {
			*at = '\0';
			most = at + 1;
		}
	}
	if (pmb_value_bytes(parse, text, &range[0]) || pmb_value_bytes(parse, most, &range[1]))
		return -1;
	if (range[0] > range[1])
		return pmb_fail(parse->error,
				"put the smaller size first; to subtract, use parentheses",
				"the range runs backwards");
	return 0;
}

int pmb_read_keyword(struct pmb_parse *parse, const char *words, const char *text, unsigned *index)
{
	int found = pmb_words_find(words, text, strlen(text));
	struct pmb_guess guess = { .typed = text };

	if (found >= 0) {
		*index = (unsigned)found;
		return 0;
	}
	pmb_guess_offer_words(&guess, words);
	pmb_error_set(parse->error, 0, "choose one of those", "pmbench supports only %s", words);
	if (*guess.best.text)
		pmb_error_remedy(parse->error, "did you mean %s?", guess.best.text);
	return -1;
}

/* Where the words include 0 or 1, any word for off or on will do. */
int pmb_value_keyword(struct pmb_parse *parse, char *text, void *field)
{
	const char *words = parse->option->info.words;
	int on = pmb_read_switch(text);
	const char *digit = on ? "1" : "0";

	return pmb_read_keyword(parse, words,
				on >= 0 && pmb_words_find(words, digit, 1) >= 0 ? digit : text,
				field);
}

int pmb_value_text(struct pmb_parse *parse, char *text, void *field)
{
	if (parse->option->max && strlen(text) > parse->option->max)
		return pmb_fail(parse->error, "shorten it",
				"the text is over %" PRIu64 " bytes long", parse->option->max);
	*(const char **)field = text;
	return 0;
}

int pmb_value_word(struct pmb_parse *parse, char *text, void *field)
{
	return pmb_value_text(parse, pmb_text_lower(text), field);
}

int pmb_value_byte_pattern(struct pmb_parse *parse, char *text, void *field)
{
	static const char hex[] = "0123456789abcdef";
	const char *digits = strncmp(pmb_text_lower(text), "0x", 2) ? "" : text + 2;
	const size_t length = strlen(digits), count = (length + 1) / 2;
	unsigned char *bytes;

	if (!length || digits[strspn(digits, hex)])
		return pmb_fail(parse->error, "write the bytes in hexadecimal, as in 0xdeadbeef",
				"this is not one hexadecimal number");
	bytes = pmb_arena_array(parse->arena, count, 1);
	if (!bytes)
		return pmb_fail_memory(parse->error);
	for (size_t i = 0; i < length; i++) {
		unsigned char *byte = &bytes[(i + length % 2) / 2];

		*byte = *byte << 4 | (strchr(hex, digits[i]) - hex);
	}
	*(struct pmb_byte_pattern *)field = (struct pmb_byte_pattern){ bytes, count };
	return 0;
}

int pmb_value_count_pair(struct pmb_parse *parse, char *text, void *field)
{
	const size_t digits = strspn(text, DIGITS);
	const bool grouped = digits && digits <= 3 && text[digits] == ',' &&
			     strspn(text + digits + 1, DIGITS) == 3;

	/* Nobody writes a count as "050", but "500,200" is a usual pair. */
	if (grouped && text[digits + 1] == '0')
		return pmb_fail(parse->error, "write thousands with no separator (10000)",
				"the comma is ambiguous: this may be one number, or one for reads "
				"and one for writes");
	if (grouped && !text[digits + 4])
		pmb_parse_note(parse,
			       "in a value such as rate_iops=2,500 the comma parts reads from "
			       "writes; for one number, write 2500");
	return value_pair(parse, text, field, pmb_value_count);
}
