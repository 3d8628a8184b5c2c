/* The facts about a job's set-up that expect.FACT names. */
#include "pmbench/verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These three give "" for what is not known. */
static struct pmb_text number(uint64_t value, bool known)
{
	return known ? pmb_format_text("%" PRIu64, value) : (struct pmb_text){ "" };
}

static struct pmb_text word(const char *text)
{
	return pmb_format_text("%s", text ? text : "none");
}

static struct pmb_text fact_of(const struct pmb_entry *entry, enum pmb_fact fact)
{
	const struct pmb_medium *memory = &entry->memory;

	switch (fact) {
	case PMB_FACT_DAX:
		return number(entry->dax, true);
	case PMB_FACT_EMULATED:
		return number(entry->emulated, true);
	case PMB_FACT_PERSISTENT:
		return number(memory->persistent == PMB_YES, memory->persistent);
	case PMB_FACT_PAGE_CACHE:
		return number(entry->page_cache, true);
	case PMB_FACT_PAGE_SIZE:
		return number(entry->page_bytes, entry->page_bytes);
	case PMB_FACT_SECTOR_BYTES:
		return number(entry->sector_bytes, entry->sector_bytes);
	case PMB_FACT_INTERLEAVE_WAYS:
		return number(memory->interleave_ways, memory->interleave_ways);
	case PMB_FACT_DEVICE_NODE:
		return number(entry->device_node, entry->device_node >= 0);
	case PMB_FACT_MODE:
		return word(pmb_entry_pretends(entry) ? NULL : pmb_io_mode_names[entry->mode]);
	case PMB_FACT_NAMESPACE_MODE:
		return word(entry->namespace_mode);
	case PMB_FACT_PERSISTENCE_DOMAIN:
		return word(entry->persistence_domain);
	case PMB_FACT_MEDIUM_TYPE:
		return word(pmb_medium_type_names[memory->type]);
	case PMB_FACT_ENGINE:
		return word(entry->engine);
	case PMB_FACT_FILESYSTEM:
		return word(entry->filesystem);
	case PMB_FACT_NAMESPACE:
		return word(entry->namespace_name);
	}
	return (struct pmb_text){ "" };
}

static struct pmb_text show(enum pmb_fact fact, const char *value)
{
	return fact == PMB_FACT_PAGE_SIZE ? pmb_format_bytes(strtod(value, NULL)) : word(value);
}

enum pmb_answer pmb_entry_meets(const struct pmb_entry *entry, const struct pmb_check *check,
				struct pmb_error *why)
{
	static const char *const names[] = PMB_NAMES(PMB_FACTS);
	enum pmb_fact fact = 0;
	struct pmb_text found;

	while (fact < PMB_COUNT(names) &&
	       strcmp(check->key, pmb_format_text("expect.%s", names[fact]).text) != 0)
		fact++;
	if (fact == PMB_COUNT(names) || !strcmp(check->value, PMB_CHECK_OFF)) {
		pmb_error_set(why, 0, "use the release that made the result",
			      "this release of pmbench does not know the check");
		return PMB_UNKNOWN;
	}
	found = fact_of(entry, fact);
	if (!*found.text) {
		pmb_error_set(why, 0, "", "%s is not known for this job on %s", names[fact],
			      entry->medium);
		pmb_error_remedy(why, "%sput %s=" PMB_CHECK_OFF " in the job's section",
				 fact == PMB_FACT_PAGE_SIZE
					 ? "use a mapped engine on 4 MiB or more, or "
					 : "",
				 check->key);
		return PMB_UNKNOWN;
	}
	pmb_error_set(why, 0, "'pmbench probe PATH' shows how the target is set up",
		      "%s is %s on %s, and %s is expected", names[fact],
		      show(fact, found.text).text, entry->medium, show(fact, check->value).text);
	return strcmp(found.text, check->value) ? PMB_NO : PMB_YES;
}
