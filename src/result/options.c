/* An entry's options are text, as the user of pmbench or of fio spelt them. */
#include "pmbench/result.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *pmb_entry_option(const struct pmb_entry *entry, const char *key)
{
	for (size_t i = 0; i < entry->option_count; i++)
		if (!strcmp(entry->options[i].key, key))
			return entry->options[i].value;
	return NULL;
}

double pmb_entry_number(const struct pmb_entry *entry, const char *key, double otherwise)
{
	static const char prefixes[] = "kmgtp";
	const char *text = pmb_entry_option(entry, key), *base = pmb_entry_option(entry, "kb_base");
	const char *prefix;
	double number;
	char *end;

	if (!text)
		return otherwise;
	number = strtod(text, &end);
	if (end == text || !isfinite(number))
		return NAN;
	end += strspn(end, " \t");
	if (!*end)
		return number;
	prefix = strchr(prefixes, tolower((unsigned char)*end));
	if (!prefix || (end[1] && strcasecmp(end + 1, "b") != 0))
		return NAN;
	return number *
	       pow(base && !strcmp(base, "1000") ? 1000 : 1024, (double)(prefix - prefixes + 1));
}

bool pmb_entry_is_on(const struct pmb_entry *entry, const char *key)
{
	static const char *const off[] = { "false", "no", "off", "none" };
	const char *text = pmb_entry_option(entry, key);

	for (size_t i = 0; text && i < PMB_COUNT(off); i++)
		if (!strcasecmp(text, off[i]))
			return false;
	/* A zero is off whatever its unit. */
	return text && !(*text == '0' && !strpbrk(text, "123456789"));
}
