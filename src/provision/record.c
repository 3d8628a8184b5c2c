/* A namespace's original configuration, kept on disk for as long as pmbench has changed it. */
#include "namespace.h"

#include "pmbench/files.h"
#include "pmbench/json.h"
#include "pmbench/json_c.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <uuid/uuid.h>

#define DIRECTORY "/var/lib/pmbench"
#define FORMAT 1

/* A mode that pmbench builds only for the time being has a UUID that starts with this. */
static const unsigned char mark[] = { 'p', 'm', 'b', 'e' };

void pmb_namespace_mark_temporary(struct pmb_namespace *wanted)
{
	uuid_generate_random(wanted->uuid);
	memcpy(wanted->uuid, mark, sizeof(mark));
}

static struct pmb_text path_of(const struct pmb_namespace *item)
{
	return pmb_format_text(DIRECTORY "/%s.json", item->identity);
}

static int print(const struct pmb_namespace *first, FILE *out, struct pmb_error *error)
{
	char uuid[UUID_STR_LEN];
	bool failed = false;
	struct pmb_json record = pmb_json_new(&failed);

	uuid_unparse_lower(first->uuid, uuid);
	pmb_json_count(record, "format", FORMAT);
	pmb_json_text(record, "namespace", first->name);
	pmb_json_flag(record, "enabled", first->enabled);
	pmb_json_text(record, "mode", pmb_mode_name(first->config.mode));
	pmb_json_text(record, "map", pmb_map_name(first->config.map));
	pmb_json_count(record, "align_bytes", first->config.align_bytes);
	pmb_json_count(record, "sector_bytes", first->config.sector_bytes);
	pmb_json_count(record, "label_sector_bytes", first->label_sector_bytes);
	pmb_json_count(record, "whole_bytes", first->whole_bytes);
	pmb_json_text(record, "uuid", uuid);
	return pmb_json_print(record, PMB_JSON_DOCUMENT, out, error);
}

static int save(const struct pmb_namespace *first, struct pmb_error *error)
{
	const struct pmb_file_rules rules = { "namespace record" };
	struct pmb_draft draft;

	if (!*first->identity)
		return pmb_fail(error, "", "it has neither a label nor an address");
	if ((mkdir(DIRECTORY, 0755) && errno != EEXIST) || pmb_sync_name(DIRECTORY))
		return pmb_fail_errno(error, errno, "cannot write to " DIRECTORY);
	if (pmb_draft_open(&draft, path_of(first).text, &rules, error))
		return -1;
	if (!print(first, draft.file, error))
		return pmb_draft_keep(&draft, error);
	pmb_draft_drop(&draft);
	return -1;
}

/* The flags of 'pmbench namespace reconfigure' that give this mode. */
static struct pmb_text flags_for(const struct pmb_namespace_config *config)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), "--mode=%s", pmb_mode_name(config->mode));
	if (config->mode == PMB_MODE_SECTOR)
		pmb_append(out.text, sizeof(out.text), " --sector-size=%u", config->sector_bytes);
	else if (config->mode != PMB_MODE_RAW)
		pmb_append(out.text, sizeof(out.text), " --map=%s --align=%ju",
			   pmb_map_name(config->map),
			   (uintmax_t)(config->align_bytes ? config->align_bytes : PMB_HUGE_BYTES));
	return out;
}

static void record_original(const struct pmb_namespace *first, bool rehearse,
			    pmb_announcer *announcer)
{
	struct pmb_error error;

	/* A machine with a read-only root must still be able to run. */
	if (!rehearse && save(first, &error))
		pmb_announce(
			announcer,
			"cannot record the mode of %s (%s); after a crash, this brings it back: "
			"pmbench namespace reconfigure %s %s --destroy-data",
			first->name, error.message,
			*first->identity ? first->identity : first->name,
			flags_for(&first->config).text);
	else
		pmb_announce(announcer,
			     "record the mode of %s; after a crash, this brings it back: pmbench "
			     "namespace restore %s --destroy-data",
			     first->name, first->labelled ? first->identity : first->name);
}

static uint64_t number_in(struct json_object *record, const char *key)
{
	return (uint64_t)json_object_get_int64(json_object_object_get(record, key));
}

static const char *text_in(struct json_object *record, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(record, key));

	return text ? text : "";
}

static bool parse(struct json_object *record, struct pmb_namespace *first)
{
	struct pmb_namespace_config *config = &first->config;

	for (config->mode = PMB_MODE_RAW;
	     strcmp(text_in(record, "mode"), pmb_mode_name(config->mode)) != 0; config->mode++)
		if (config->mode == PMB_MODE_DEVDAX)
			return false;
	config->map = strcmp(text_in(record, "map"), "mem") ? PMB_MAP_DEV : PMB_MAP_MEM;
	config->align_bytes = number_in(record, "align_bytes");
	config->sector_bytes = (uint32_t)number_in(record, "sector_bytes");
	first->label_sector_bytes = (uint32_t)number_in(record, "label_sector_bytes");
	first->whole_bytes = number_in(record, "whole_bytes");
	first->enabled = number_in(record, "enabled");
	return number_in(record, "format") == FORMAT && first->whole_bytes &&
	       !uuid_parse(text_in(record, "uuid"), first->uuid);
}

/* If not, its owner has given it a mode since, and that is now the original. */
static bool is_as_left(const struct pmb_namespace *now, const struct pmb_namespace *first)
{
	bool has_info_block = now->config.align_bytes || now->config.sector_bytes;

	if (now->enabled && !now->halfway && now->whole_bytes != first->whole_bytes)
		return false;
	return !has_info_block || !memcmp(now->uuid, mark, sizeof(mark)) ||
	       !uuid_compare(now->uuid, first->uuid);
}

int pmb_record_read(const struct pmb_namespace *now, struct pmb_namespace *first, bool *found,
		    struct pmb_error *error)
{
	struct pmb_text path = path_of(now);
	struct pmb_namespace recorded = *now;
	struct json_object *record;
	bool sound;

	*found = false;
	if (!*now->identity || access(path.text, R_OK))
		return 0;
	record = json_object_from_file(path.text);
	sound = parse(record, &recorded);
	json_object_put(record);
	if (!sound)
		return pmb_fail(
			error,
			"use the pmbench that wrote it; or delete it, and the present mode "
			"counts as the original",
			"%s, the record of the original mode of %s, is damaged or in a newer "
			"format",
			path.text, now->name);
	*found = is_as_left(now, &recorded);
	if (*found)
		*first = recorded;
	return 0;
}

void pmb_record_forget(const struct pmb_namespace *item)
{
	/* One that stays behind only names the mode that the namespace has again. */
	if (*item->identity && !unlink(path_of(item).text))
		pmb_sync_name(DIRECTORY "/.");
}

int pmb_namespace_take_over(struct pmb_namespace *first, bool rehearse, pmb_announcer *announcer,
			    struct pmb_error *error)
{
	struct pmb_error hidden;
	/* A crash halfway through a change can leave one that cannot be enabled. */
	bool revealed = rehearse || !pmb_namespace_reveal(first, &hidden), found;

	if (pmb_record_read(first, first, &found, error))
		return -1;
	if (found)
		pmb_announce(announcer,
			     "take over %s from an interrupted run, which found it as %s",
			     first->name, pmb_config_describe(&first->config).text);
	else if (revealed)
		record_original(first, rehearse, announcer);
	else
		*error = hidden;
	return found || revealed ? 0 : -1;
}
