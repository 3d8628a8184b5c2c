#include "text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXCERPT_BYTES 60
#define LONGEST_WORD 64

static size_t match(const char *text, const char *const *choices)
{
	for (; *choices; choices++)
		if (!strncmp(text, *choices, strlen(*choices)))
			return strlen(*choices);
	return 0;
}

size_t pmb_text_blank_bytes(const char *text)
{
	static const char *const wide[] = { "\u00a0", "\u2002", "\u2003", "\u2007", "\u2009",
					    "\u200b", "\u202f", "\u3000", "\ufeff", NULL };

	if ((unsigned char)*text >= 0x80)
		return match(text, wide);
	return isspace((unsigned char)*text) ? 1 : 0;
}

size_t pmb_text_leading_bytes(const char *text)
{
	size_t at = 0, bytes;

	while ((bytes = pmb_text_blank_bytes(text + at)))
		at += bytes;
	return at;
}

char *pmb_text_lower(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

char *pmb_text_trim(char *text)
{
	char *end;

	text += pmb_text_leading_bytes(text);
	end = text;
	for (char *at = text; *at; at += pmb_text_leading_bytes(at))
		end = ++at;
	*end = '\0';
	return text;
}

void pmb_text_plain_blanks(char *text)
{
	char *out = text;

	while (*text) {
		size_t bytes = pmb_text_blank_bytes(text);

		*out++ = (char)(bytes ? ' ' : *text);
		text += PMB_MAX(bytes, 1);
	}
	*out = '\0';
}

/* Editors curl quotes either way, so any quote of a family closes any other. */
static const char *const *quote_family(const char *text)
{
	static const char *const doubles[] = { "\"", "\u201c", "\u201d", "\u201e", NULL };
	static const char *const singles[] = { "'", "\u2018", "\u2019", NULL };

	if (match(text, doubles))
		return doubles;
	return match(text, singles) ? singles : NULL;
}

static const char *closing_quote(const char *text, const char *const *family)
{
	for (text += match(text, family); *text; text++)
		if (match(text, family))
			return text;
	return NULL;
}

size_t pmb_text_quoted_bytes(const char *text)
{
	const char *const *family = quote_family(text);
	const char *close = family ? closing_quote(text, family) : NULL;

	return close ? (size_t)(close - text) + match(close, family) : 0;
}

char *pmb_text_unquote(char *text, struct pmb_error *error)
{
	const char *const *family;
	const char *close;

	text = pmb_text_trim(text);
	family = quote_family(text);
	if (!family)
		return text;
	close = closing_quote(text, family);
	if (!close) {
		pmb_error_set(error, 0, "close the quote, or remove it", "a quote is left open");
		return NULL;
	}
	if (close[match(close, family)])
		return text;
	text[close - text] = '\0';
	return pmb_text_trim(text + match(text, family));
}

int pmb_text_check(const char *text, struct pmb_error *error)
{
	if (mbstowcs(NULL, text, 0) == (size_t)-1)
		return pmb_fail(error, "save or type it as UTF-8", "the text is not valid UTF-8");
	return 0;
}

char *pmb_text_copy(struct pmb_arena *arena, const char *text, size_t bytes,
		    struct pmb_error *error)
{
	char *copy = pmb_arena_array(arena, bytes + 1, 1);

	if (!copy) {
		(void)pmb_fail_memory(error);
		return NULL;
	}
	return memcpy(copy, text, bytes);
}

struct pmb_text pmb_text_excerpt(const char *text)
{
	size_t bytes = strnlen(text, EXCERPT_BYTES);
	struct pmb_text out;

	while (bytes && ((unsigned char)text[bytes] & 0xc0) == 0x80)
		bytes--;
	snprintf(out.text, sizeof(out.text), "%.*s%s", (int)bytes, text, text[bytes] ? "..." : "");
	return out;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Swapping two neighbours counts as one edit. Only the last three rows of the table are kept. */
unsigned pmb_typo_distance(const char *a, const char *b)
{
	size_t a_bytes = strlen(a), b_bytes = strlen(b);
	unsigned rows[3][LONGEST_WORD + 1] = { { 0 } };

	if (b_bytes > LONGEST_WORD || a_bytes > LONGEST_WORD)
		return strcasecmp(a, b) ? (unsigned)PMB_MAX(a_bytes, b_bytes) : 0;
	for (unsigned j = 0; j <= b_bytes; j++)
		rows[0][j] = j;
	for (unsigned i = 1; i <= a_bytes; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (unsigned j = 1; j <= b_bytes; j++) {
			unsigned best = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = PMB_MIN(best, PMB_MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = PMB_MIN(best, older[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_bytes % 3][b_bytes];
}

void pmb_guess_offer(struct pmb_guess *guess, const char *candidate)
{
	unsigned distance = pmb_typo_distance(guess->typed, candidate);

	if (distance > 1 + strlen(guess->typed) / 5 || distance >= strlen(candidate))
		return;
	if (*guess->best.text && distance >= guess->distance)
		return;
	guess->distance = distance;
	snprintf(guess->best.text, sizeof(guess->best.text), "%s", candidate);
}

/* The length of the first word of @words, which then moves on to the next. */
static size_t pass_word(const char **words)
{
	size_t bytes = strcspn(*words, "| ");

	*words += bytes + !!(*words)[bytes];
	return bytes;
}

int pmb_words_find(const char *words, const char *text, size_t bytes)
{
	for (int index = 0; *words; index++) {
		const char *word = words;

		if (pass_word(&words) == bytes && !strncasecmp(word, text, bytes))
			return index;
	}
	return -1;
}

void pmb_guess_offer_words(struct pmb_guess *guess, const char *words)
{
	while (*words) {
		const char *word = words;
		char candidate[LONGEST_WORD + 1];

		snprintf(candidate, sizeof(candidate), "%.*s", (int)pass_word(&words), word);
		pmb_guess_offer(guess, candidate);
	}
}
