/* pmbench namespace: from the command line to one checked change. */
#include "cli.h"

#include "pmbench/job.h"
#include "pmbench/provision.h"

#include <string.h>
#include <strings.h>

#define SHAPE_FLAGS                                                                                \
	(PMB_FLAG(MODE) | PMB_FLAG(SIZE) | PMB_FLAG(ALIGN) | PMB_FLAG(MAP) | PMB_FLAG(SECTOR_SIZE))
#define CHANGE_FLAGS (PMB_FLAG(DRY_RUN) | PMB_FLAG(DESTROY_DATA))
#define OUTPUT_FLAGS (PMB_FLAG(OUTPUT) | PMB_FLAG(OUTPUT_FORMAT))

static const struct action {
	const char *name;
	size_t least_names, most_names;
	uint64_t flags;
	bool changes;
	enum pmb_change_kind kind;
} actions[] = {
	{ "list", 0, 1, OUTPUT_FLAGS | PMB_FLAG(REGION) },
	{ "create", 0, 0, OUTPUT_FLAGS | CHANGE_FLAGS | SHAPE_FLAGS | PMB_FLAG(REGION), true,
	  PMB_CHANGE_CREATE },
	{ "reconfigure", 1, 1, OUTPUT_FLAGS | CHANGE_FLAGS | SHAPE_FLAGS, true,
	  PMB_CHANGE_RECONFIGURE },
	{ "destroy", 1, 1, CHANGE_FLAGS, true, PMB_CHANGE_DESTROY },
	{ "restore", 1, 1, OUTPUT_FLAGS | CHANGE_FLAGS, true, PMB_CHANGE_RESTORE },
};

static int check_usage(const struct pmb_args *args, const struct action *action,
		       struct pmb_error *error)
{
	size_t names = args->operands.count - 1;

	if (names < action->least_names)
		return pmb_fail(error, "give a name from 'pmbench namespace list'",
				"'namespace %s' needs a namespace", action->name);
	if (names > action->most_names)
		return pmb_fail(error, "see 'pmbench help namespace'", "'namespace %s' takes %s",
				action->name,
				action->most_names ? "one name" : "no name: the kernel chooses it");
	for (int id = 0; id < PMB_FLAGS; id++)
		if (args->flags[id].count && !(action->flags >> id & 1))
			return pmb_fail(error, "leave it out",
					"--%s does not apply to 'namespace %s'", pmb_flags[id].name,
					action->name);
	return pmb_output_check_plain(args, NULL, error);
}

static int find_action(const struct pmb_args *args, const struct action **action,
		       struct pmb_error *error)
{
	const char *remedy = "choose list, create, reconfigure, destroy or restore";

	if (!args->operands.count)
		return pmb_fail(error, remedy, "'pmbench namespace' needs an action");
	for (*action = actions; *action < actions + PMB_COUNT(actions); ++*action)
		if (!strcmp((*action)->name, args->operands.items[0]))
			return check_usage(args, *action, error);
	return pmb_fail(error, remedy, "there is no action '%s'", args->operands.items[0]);
}

/* Leaves @bytes alone if the flag is absent. */
static int read_size(const struct pmb_args *args, enum pmb_flag_id id, uint64_t most_bytes,
		     uint64_t *bytes, struct pmb_error *error)
{
	const char *text = pmb_args_value(args, id);

	if (!text)
		return 0;
	if (pmb_size_parse(text, bytes, error))
		return pmb_fail_in(error, "--%s=%s", pmb_flags[id].name, text);
	if (!*bytes || *bytes > most_bytes)
		return pmb_fail(error, "see 'pmbench help namespace'", "--%s=%s is out of range",
				pmb_flags[id].name, text);
	return 0;
}

static int read_mode(const char *text, enum pmb_mode *mode, struct pmb_error *error)
{
	for (*mode = PMB_MODE_RAW; *mode <= PMB_MODE_DEVDAX; ++*mode)
		if (!strcasecmp(text, pmb_mode_name(*mode)))
			return 0;
	return pmb_fail(error, "choose raw, sector, fsdax or devdax", "there is no mode '%s'",
			text);
}

static int read_dax_settings(const struct pmb_args *args, struct pmb_namespace_config *config,
			     struct pmb_error *error)
{
	const char *map = pmb_args_value(args, PMB_FLAG_MAP);

	if (map) {
		config->map = strcasecmp(map, "mem") ? PMB_MAP_DEV : PMB_MAP_MEM;
		if (strcasecmp(map, pmb_map_name(config->map)) != 0)
			return pmb_fail(error, "choose mem or dev", "there is no map '%s'", map);
	}
	if (!config->align_bytes)
		config->align_bytes = PMB_HUGE_BYTES;
	config->sector_bytes = 0;
	return read_size(args, PMB_FLAG_ALIGN, UINT64_MAX, &config->align_bytes, error);
}

/* @config holds the settings that stay unless a flag replaces them. */
static int read_config(const struct pmb_args *args, struct pmb_namespace_config *config,
		       struct pmb_error *error)
{
	const char *mode = pmb_args_value(args, PMB_FLAG_MODE);
	uint64_t sector_bytes = config->sector_bytes ? config->sector_bytes : 4096;

	if (mode && read_mode(mode, &config->mode, error))
		return -1;
	if (config->mode != PMB_MODE_SECTOR && args->flags[PMB_FLAG_SECTOR_SIZE].count)
		return pmb_fail(error, "leave it out, or add --mode=sector",
				"--sector-size does not apply to %s mode",
				pmb_mode_name(config->mode));
	if (config->mode == PMB_MODE_FSDAX || config->mode == PMB_MODE_DEVDAX)
		return read_dax_settings(args, config, error);
	if (args->flags[PMB_FLAG_MAP].count || args->flags[PMB_FLAG_ALIGN].count)
		return pmb_fail(error, "leave them out, or choose fsdax or devdax",
				"--map and --align do not apply to %s mode",
				pmb_mode_name(config->mode));
	if (read_size(args, PMB_FLAG_SECTOR_SIZE, UINT32_MAX, &sector_bytes, error))
		return -1;
	*config = (struct pmb_namespace_config){ .mode = config->mode };
	if (config->mode == PMB_MODE_SECTOR)
		config->sector_bytes = (uint32_t)sector_bytes;
	return 0;
}

static bool has_shape_flag(const struct pmb_args *args)
{
	for (int id = 0; id < PMB_FLAGS; id++)
		if (args->flags[id].count && SHAPE_FLAGS >> id & 1)
			return true;
	return false;
}

static int read_change(const struct pmb_args *args, struct pmb_change *change,
		       struct pmb_error *error)
{
	struct pmb_namespace now = { .config.mode = PMB_MODE_FSDAX, .enabled = true };

	if (change->kind != PMB_CHANGE_CREATE &&
	    pmb_namespace_read(pmb_namespace_name(args->operands.items[1]).text, &now, error))
		return -1;
	memcpy(change->name, now.name, sizeof(change->name));
	if (change->kind == PMB_CHANGE_DESTROY || change->kind == PMB_CHANGE_RESTORE)
		return 0;
	if (change->kind == PMB_CHANGE_RECONFIGURE && !has_shape_flag(args))
		return pmb_fail(error, "give --mode, --size, --align, --map or --sector-size",
				"nothing says what to change about %s", now.name);
	if (!now.enabled && !args->flags[PMB_FLAG_MODE].count)
		return pmb_fail(error, "give --mode", "%s is disabled, which hides its mode",
				now.name);
	change->region = pmb_args_value(args, PMB_FLAG_REGION);
	change->config = now.config;
	if (read_config(args, &change->config, error))
		return -1;
	return read_size(args, PMB_FLAG_SIZE, UINT64_MAX, &change->whole_bytes, error);
}

static int change_namespace(const struct pmb_args *args, const struct pmb_host *host,
			    enum pmb_change_kind kind)
{
	bool rehearse = args->flags[PMB_FLAG_DRY_RUN].count;
	bool destroy_data = rehearse || args->flags[PMB_FLAG_DESTROY_DATA].count;
	struct pmb_change change = { .kind = kind };
	struct pmb_error error;
	int status = PMB_EXIT_DONE;

	if (read_change(args, &change, &error) ||
	    pmb_change_check(host, &change, destroy_data, !rehearse, &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	/* Ctrl-C waits for the change, since half of one leaves no device. */
	pmb_catch_signals();
	if (pmb_change_apply(host, &change, rehearse,
			     rehearse ? pmb_tell_rehearsed : pmb_tell_change, &error))
		return pmb_complain(&error, PMB_EXIT_FAILED);
	if (!rehearse && kind != PMB_CHANGE_DESTROY && pmb_namespaces_show(args, host, change.name))
		status = PMB_EXIT_FAILED;
	return pmb_signal_status(status);
}

int pmb_namespace_command(const struct pmb_args *args)
{
	const struct action *action;
	struct pmb_error error;
	struct pmb_host host;
	int status;

	if (find_action(args, &action, &error) || pmb_host_read(&host, "", &error))
		return pmb_complain(&error, PMB_EXIT_REFUSED);
	if (action->changes)
		status = change_namespace(args, &host, action->kind);
	else
		status = pmb_namespaces_show(
			args, &host, args->operands.count > 1 ? args->operands.items[1] : NULL);
	pmb_holds_release();
	pmb_host_free(&host);
	return status;
}
