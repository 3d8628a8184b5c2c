/* Names for where things are. */
#include "pmbench/catalog.h"

#include <string.h>
#include <sys/stat.h>

struct pmb_world pmb_world_alone(const struct pmb_host *host)
{
	static const unsigned first = 0;

	return (struct pmb_world){ .size = 1,
				   .local_size = 1,
				   .local_ranks = &first,
				   .shift = 1,
				   .peer_count = 1,
				   .host_name = host->name };
}

/* Keys that are no path start with a character that no path does here. */
struct pmb_path pmb_entry_key(const char *path)
{
	const char *slash = strrchr(path, '/');
	struct stat directory = { 0 };
	struct pmb_path key;

	snprintf(key.text, sizeof(key), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
	stat(key.text, &directory);
	snprintf(key.text, sizeof(key), "\n%ju:%ju/%s", (uintmax_t)directory.st_dev,
		 (uintmax_t)directory.st_ino, slash ? slash + 1 : path);
	return key;
}

struct pmb_text pmb_target_describe(const struct pmb_target *target)
{
	const struct pmb_device *device = &target->device;
	struct pmb_text out = { "" };

	if (target->kind == PMB_TARGET_MEMORY && device->node == PMB_NO_NODE)
		pmb_append(out.text, sizeof(out.text), "no target");
	else if (target->kind == PMB_TARGET_MEMORY)
		pmb_append(out.text, sizeof(out.text), "volatile memory on node %d", device->node);
	else
		pmb_append(out.text, sizeof(out.text), "%s%s%s", target->filesystem,
			   *target->filesystem && *device->name ? " on " : "", device->name);
	if (!*out.text)
		pmb_append(out.text, sizeof(out.text), "an unknown filesystem");
	if (*device->namespace_mode)
		pmb_append(out.text, sizeof(out.text), " (%s%s)", device->namespace_mode,
			   target->dax && *target->filesystem ? ", DAX" : "");
	return out;
}
