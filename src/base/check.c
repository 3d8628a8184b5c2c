#include "pmbench/check.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const pmb_warning_names[] = PMB_NAMES(PMB_WARNINGS);
const char *const pmb_audit_names[] = PMB_NAMES(PMB_AUDITS);

bool pmb_limit_read(const char *text, struct pmb_limit *limit)
{
	static const char *const words[] = PMB_NAMES(PMB_QUANTITIES);
	static const struct {
		const char *text;
		struct pmb_limit limit;
	} prefixes[] = {
		{ "read.", { PMB_READ } },
		{ "write.", { PMB_WRITE } },
		{ "sync.", { PMB_WRITE, PMB_TIMED_SYNC, PMB_LIMIT_MEAN } },
		{ "commit.", { PMB_WRITE, PMB_TIMED_COMMIT, PMB_LIMIT_MEAN } },
		{ "", { PMB_DIRECTIONS } },
	};
	size_t i = 0;
	char *end;

	while (strncmp(text, prefixes[i].text, strlen(prefixes[i].text)) != 0)
		i++;
	text += strlen(prefixes[i].text);
	/* Syncs and commits have only latencies, so their search starts after the rates. */
	*limit = prefixes[i].limit;
	for (; limit->quantity < PMB_LIMIT_PERCENTILE; limit->quantity++)
		if (!strcmp(text, words[limit->quantity]))
			return true;
	if (*text != 'p' || !isdigit((unsigned char)text[1]))
		return false;
	limit->percent = strtod(text + 1, &end);
	return !*end && limit->percent > 0 && limit->percent < 100;
}

bool pmb_checks_next(const char **text, struct pmb_check *check)
{
	const char *at = *text ? *text + strspn(*text, " ") : "";
	int key_bytes = (int)strcspn(at, "= "), bytes = (int)strcspn(at, " ");

	snprintf(check->key, sizeof(check->key), "%.*s", key_bytes, at);
	snprintf(check->value, sizeof(check->value), "%.*s", PMB_MAX(bytes - key_bytes - 1, 0),
		 at + PMB_MIN(key_bytes + 1, bytes));
	*text = at + bytes;
	return bytes;
}

static bool has_key(const char *text, const char *key)
{
	for (struct pmb_check check; pmb_checks_next(&text, &check);)
		if (!strcmp(check.key, key))
			return true;
	return false;
}

const char *pmb_checks_overlay(const char *base, const char *over, struct pmb_arena *arena)
{
	char kept[2 * PMB_MAX_CHECKS_BYTES] = "";

	if (!base || !over)
		return base ? base : over;
	for (struct pmb_check check; pmb_checks_next(&base, &check);)
		if (!has_key(over, check.key))
			pmb_append(kept, sizeof(kept), "%s=%s ", check.key, check.value);
	return pmb_arena_printf(arena, "%s%s", kept, over);
}

bool pmb_fail_on_names(const char *value, const char *id)
{
	for (size_t bytes; *value; value += bytes + (value[bytes] == ',')) {
		bytes = strcspn(value, ",");
		if (bytes == strlen(id) && !strncmp(value, id, bytes))
			return true;
	}
	return false;
}
