/*
 * The commands that build what a run measured, with the standard tools. They may be run many boots
 * later, when the kernel has numbered everything differently, so they hold no such number. Each
 * line that erases needs a variable from the line before, and stops if that found nothing.
 */
#include "filesystem.h"

#include <inttypes.h>
#include <string.h>
#include <uuid/uuid.h>

#define ADD(...) pmb_append(recipe->commands, sizeof(recipe->commands), __VA_ARGS__)

/* ndctl keeps any setting that is left out from the mode before, so all are given. */
static void add_ndctl(struct pmb_recipe *recipe, const struct pmb_namespace_config *config,
		      const struct pmb_namespace *now)
{
	ADD("ndctl create-namespace --force --reconfig=\"${ns:?}\" --mode=%s",
	    pmb_mode_name(config->mode));
	if (config->mode == PMB_MODE_SECTOR)
		ADD(" --sector-size=%" PRIu32, config->sector_bytes);
	else if (config->mode != PMB_MODE_DEVDAX && now->labelled)
		ADD(" --sector-size=%" PRIu32, PMB_MAX(now->label_sector_bytes, 512U));
	if (config->align_bytes)
		ADD(" --map=%s --align=%" PRIu64 "%s", pmb_map_name(config->map),
		    config->align_bytes / (config->align_bytes % PMB_MIB ? PMB_KIB : PMB_MIB),
		    config->align_bytes % PMB_MIB ? "K" : "M");
	/* It keeps its identity, so that the commands of another choice still find it. */
	if (now->labelled)
		ADD(" --uuid=%s", now->identity);
	else
		ADD(" --no-autolabel");
}

static void add_filesystem(struct pmb_recipe *recipe, const struct pmb_stack *stack,
			   const struct pmb_namespace *now)
{
	struct pmb_text point =
		pmb_format_text("/mnt/pmem-%.*s", (int)strcspn(now->identity, "-"), now->identity);
	const char *options = pmb_mount_options(stack->dax);
	struct pmb_mkfs mkfs = pmb_stack_mkfs(stack, now);
	char uuid[UUID_STR_LEN];
	uuid_t fresh;

	uuid_generate_random(fresh);
	uuid_unparse_lower(fresh, uuid);
	mkfs.uuid = uuid;
	pmb_mkfs_command(&mkfs, "\"${dev:?}\"", recipe->commands, sizeof(recipe->commands));
	/* Without the mount, an application that is not root's cannot even enter the directory. */
	ADD("\nmkdir -p -m 0 %s", point.text);
	ADD("\nmount -o noatime,%s \"${dev:?}\" %s", options, point.text);
	/* The hint costs each file 2 MiB, so other files must stay out of its reach. */
	if (mkfs.xfs && stack->dax)
		snprintf(recipe->for_mapping, sizeof(recipe->for_mapping),
			 "\nmkdir %s/mapped\nxfs_io -c 'extsize 2m' %s/mapped", point.text,
			 point.text);
	/*
	 * If the filesystem is missing, nofail would let the application start on the root disk,
	 * and a plain line would stop the boot. With an automount, it is each access that fails.
	 */
	snprintf(recipe->fstab, sizeof(recipe->fstab),
		 "UUID=%s %s %s noatime,%s,x-systemd.automount 0 2", uuid, point.text,
		 pmb_filesystem_type(stack->filesystem), options);
}

void pmb_recipe_write(struct pmb_recipe *recipe, const struct pmb_stack *stack,
		      const struct pmb_namespace *now)
{
	*recipe = (struct pmb_recipe){ 0 };
	if (!*now->identity)
		return;
	ADD("ns=$(grep -lsx %s /sys/bus/nd/devices/namespace*/%s | cut -d/ -f6)\n", now->identity,
	    now->labelled ? "uuid" : "resource");
	/* ndctl always sets a UUID, and the kernel refuses the one that the label has already. */
	if (now->labelled)
		ADD("ndctl create-namespace --force --reconfig=\"${ns:?}\" --mode=raw "
		    ">/dev/null\n");
	if (stack->filesystem == PMB_FILESYSTEM_NONE) {
		add_ndctl(recipe, &stack->config, now);
		return;
	}
	ADD("dev=$(");
	add_ndctl(recipe, &stack->config, now);
	ADD(" | awk -F'\"' '$2 == \"blockdev\" { print \"/dev/\" $4 }')\n");
	add_filesystem(recipe, stack, now);
}
