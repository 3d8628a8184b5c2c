/* An entry's options are text, as the user of pmbench or of fio spelt them. */
#include "fields.h"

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

bool pmb_entry_sweeps(const struct pmb_entry *entry, const char *key)
{
	for (size_t i = 0; i < entry->option_count; i++)
		if (entry->options[i].swept && !strcmp(entry->options[i].key, key))
			return true;
	return false;
}

static const char *without_synonym(const char *key, const char *word)
{
	static const struct {
		const char *key; /* NULL for any */
		const char *word, *meaning;
	} synonyms[] = {
		{ NULL, "false", "0" },
		{ NULL, "no", "0" },
		{ NULL, "off", "0" },
		{ NULL, "true", "1" },
		{ NULL, "yes", "1" },
		{ NULL, "on", "1" },
		{ "rw", "readwrite", "rw" },
		{ "ioengine", "sync", "psync" },
		{ "ioengine", "pvsync", "psync" },
		{ "ioengine", "vsync", "psync" },
		{ "ioengine", "aio", "libaio" },
		{ "ioengine", "linuxaio", "libaio" },
		{ "ioengine", "dev-dax", "devdax" },
	};

	for (size_t i = 0; i < PMB_COUNT(synonyms); i++)
		if ((!synonyms[i].key || !strcmp(key, synonyms[i].key)) &&
		    !strcasecmp(word, synonyms[i].word))
			return synonyms[i].meaning;
	return word;
}

/* Both of these give 0 for a word that is no unit. */
static double time_unit_ns(const char *unit)
{
	static const struct {
		const char *start;
		double ns;
	} units[] = { { "n", 1 },     { "u", 1e3 },    { "\u00b5", 1e3 }, { "\u03bc", 1e3 },
		      { "mic", 1e3 }, { "ms", 1e6 },   { "mil", 1e6 },	  { "s", 1e9 },
		      { "m", 60e9 },  { "h", 3600e9 }, { "d", 86400e9 } };

	for (size_t i = 0; i < PMB_COUNT(units); i++)
		if (!strncasecmp(unit, units[i].start, strlen(units[i].start)))
			return units[i].ns;
	return 0;
}

static double size_unit(const struct pmb_entry *entry, const char *unit)
{
	static const char prefixes[] = "bkmgtp";
	const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
	bool decimal = pmb_text_same(pmb_entry_option(entry, "kb_base"), "1000");

	/* To fio, KiB is whichever of the two k is not. */
	if (tolower((unsigned char)unit[1]) == 'i')
		decimal = !decimal && entry->work.from_fio;
	return prefix ? pow(decimal ? 1000 : 1024, (double)(prefix - prefixes)) : 0;
}

/* Appends the number that @text starts with, without its unit. Returns the rest, or NULL. */
static const char *add_number(const struct pmb_entry *entry, const char *key, const char *text,
			      struct pmb_text *out)
{
	bool time = PMB_AMONG(key, "runtime", "timeout", "ramp_time", "startdelay", "thinktime");
	char *unit;
	long double number = strtold(text, &unit); /* a double would round a 64-bit seed */
	size_t length;
	double scale;

	unit += strspn(unit, " \t");
	length = strcspn(unit, ",:/-%*+() \t0123456789.");
	if (!time)
		scale = length ? size_unit(entry, unit) : 1;
	else if (length)
		scale = time_unit_ns(unit);
	else
		scale = strcmp(key, "thinktime") ? 1e9 : 1e3;
	if (scale == 0)
		return NULL;
	pmb_append(out->text, sizeof(out->text), "%.20Lg",
		   scale > 1 ? roundl(number * scale) : number);
	return unit + length;
}

const char *pmb_entry_value(const struct pmb_entry *entry, const char *key, struct pmb_text *room)
{
	const char *spelt = pmb_entry_option(entry, key), *dot = strrchr(key, '.'), *at;

	key = dot ? dot + 1 : key;
	if (!spelt || PMB_AMONG(key, "name", "description", "directory", "filename",
				"filename_format", "namespace", "mpi_hints"))
		return spelt;
	*room->text = 0;
	for (at = without_synonym(key, spelt); at && *at;) {
		if (isdigit((unsigned char)at[*at == '.']))
			at = add_number(entry, key, at, room);
		else
			pmb_append(room->text, sizeof(room->text), "%c",
				   tolower((unsigned char)*at++));
	}
	return at && strlen(room->text) < sizeof(room->text) - 1 ? room->text : spelt;
}

bool pmb_entries_agree(const struct pmb_entry *a, const struct pmb_entry *b, const char *key)
{
	struct pmb_text rooms[2];

	return pmb_text_same(pmb_entry_value(a, key, &rooms[0]),
			     pmb_entry_value(b, key, &rooms[1]));
}

double pmb_entry_number(const struct pmb_entry *entry, const char *key, double otherwise)
{
	struct pmb_text room;
	const char *value = pmb_entry_value(entry, key, &room);
	char *end;
	double number = value ? strtod(value, &end) : otherwise;

	return !value || (end > value && !*end && isfinite(number)) ? number : NAN;
}

bool pmb_entry_is_on(const struct pmb_entry *entry, const char *key)
{
	struct pmb_text room;
	const char *value = pmb_entry_value(entry, key, &room);

	return value && !PMB_AMONG(value, "0", "none");
}
