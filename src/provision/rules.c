/* What a namespace can become. The kernel would say no only after the old mode is gone. */
#include "namespace.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define INFO_BYTES (8 * PMB_KIB)
#define PAGE_METADATA_BYTES 64
/* The kernel wants 16 MiB after the info block, and sizes come in steps of 16 MiB. */
#define MIN_SECTOR_MODE_BYTES (32 * PMB_MIB)
#define MIN_DAX_BYTES (16 * PMB_MIB)

const char *pmb_mode_name(enum pmb_mode mode)
{
	static const char *const names[] = PMB_NAMES(PMB_MODES);

	return names[mode];
}

const char *pmb_map_name(enum pmb_map map)
{
	static const char *const names[] = PMB_NAMES(PMB_MAPS);

	return names[map];
}

struct pmb_text pmb_config_describe(const struct pmb_namespace_config *config)
{
	struct pmb_text out = { "" };

	pmb_append(out.text, sizeof(out.text), "%s", pmb_mode_name(config->mode));
	if (config->mode == PMB_MODE_SECTOR)
		pmb_append(out.text, sizeof(out.text), " (sector size %u)", config->sector_bytes);
	else if (config->align_bytes)
		pmb_append(out.text, sizeof(out.text), " (map %s, alignment %s)",
			   pmb_map_name(config->map),
			   pmb_format_bytes((double)config->align_bytes).text);
	else if (config->mode != PMB_MODE_RAW)
		pmb_append(out.text, sizeof(out.text), " (map %s)", pmb_map_name(config->map));
	return out;
}

bool pmb_config_equal(const struct pmb_namespace_config *a, const struct pmb_namespace_config *b)
{
	return a->mode == b->mode && a->map == b->map && a->align_bytes == b->align_bytes &&
	       a->sector_bytes == b->sector_bytes;
}

struct pmb_namespace pmb_namespace_with(const struct pmb_namespace *now,
					const struct pmb_namespace_config *config)
{
	struct pmb_namespace wanted = *now;

	wanted.config = *config;
	wanted.enabled = true;
	memset(wanted.uuid, 0, sizeof(wanted.uuid));
	if (now->labelled)
		wanted.label_sector_bytes = config->sector_bytes ? config->sector_bytes : 512;
	/* That is how the kernel itself maps such a region. */
	if (now->memmap && config->mode == PMB_MODE_FSDAX && config->map == PMB_MAP_MEM &&
	    config->align_bytes == PMB_HUGE_BYTES)
		wanted.config.align_bytes = 0;
	return wanted;
}

bool pmb_namespace_alike(const struct pmb_namespace *a, const struct pmb_namespace *b)
{
	/* A label that names no sector size means 512. */
	return pmb_config_equal(&a->config, &b->config) && a->whole_bytes == b->whole_bytes &&
	       PMB_MAX(a->label_sector_bytes, 512U) == PMB_MAX(b->label_sector_bytes, 512U);
}

static int refuse_size(const struct pmb_namespace *wanted, uint64_t least_bytes,
		       struct pmb_error *error)
{
	return pmb_fail(error, "use a larger namespace", "%s mode needs at least %s, and %s has %s",
			pmb_mode_name(wanted->config.mode),
			pmb_format_bytes((double)least_bytes).text, wanted->name,
			pmb_format_bytes((double)wanted->whole_bytes).text);
}

static int refuse_mode(const struct pmb_namespace *wanted, struct pmb_error *error)
{
	return pmb_fail(error, "choose another mode, or a kernel that has this one",
			"the kernel offers no %s mode on %s", pmb_mode_name(wanted->config.mode),
			wanted->region);
}

static int check_sector(struct ndctl_region *region, struct pmb_namespace *wanted,
			struct pmb_error *error)
{
	uint32_t sector_bytes = wanted->config.sector_bytes;

	if (sector_bytes != 512 && sector_bytes != 4096)
		return pmb_fail(error, "choose 512 or 4096", "a sector size of %u is not supported",
				sector_bytes);
	if (!ndctl_region_get_btt_seed(region))
		return refuse_mode(wanted, error);
	if (wanted->whole_bytes < MIN_SECTOR_MODE_BYTES)
		return refuse_size(wanted, MIN_SECTOR_MODE_BYTES, error);
	/* The map takes 4 bytes a sector, and the log and spare sectors about 1 MiB an arena. */
	wanted->size_bytes = pmb_round_down(
		wanted->whole_bytes - wanted->whole_bytes / sector_bytes * 5 - 2 * PMB_MIB,
		PMB_MIB);
	return 0;
}

static int check_alignment(struct ndctl_region *region, const struct pmb_namespace *wanted,
			   struct pmb_error *error)
{
	bool devdax = wanted->config.mode == PMB_MODE_DEVDAX;
	struct ndctl_pfn *pfn = devdax ? NULL : ndctl_region_get_pfn_seed(region);
	struct ndctl_dax *dax = devdax ? ndctl_region_get_dax_seed(region) : NULL;
	char offered[128] = "choose one of";
	int count;

	if (!pfn && !dax)
		return refuse_mode(wanted, error);
	count = dax ? ndctl_dax_get_num_alignments(dax) : ndctl_pfn_get_num_alignments(pfn);
	for (int i = 0; i < count; i++) {
		uint64_t bytes = dax ? ndctl_dax_get_supported_alignment(dax, i)
				     : ndctl_pfn_get_supported_alignment(pfn, i);

		if (bytes == wanted->config.align_bytes)
			return 0;
		pmb_append(offered, sizeof(offered), "%s %s", i ? "," : "",
			   pmb_format_bytes((double)bytes).text);
	}
	return pmb_fail(error, offered, "the kernel has no alignment of %s for %s",
			pmb_format_bytes((double)wanted->config.align_bytes).text,
			pmb_mode_name(wanted->config.mode));
}

static int check_dax(const struct pmb_host *host, struct ndctl_namespace *ndns,
		     struct pmb_namespace *wanted, struct pmb_error *error)
{
	uint64_t metadata_bytes = wanted->whole_bytes / host->page_bytes * PAGE_METADATA_BYTES;
	uint64_t start = ndctl_namespace_get_resource(ndns),
		 align_bytes = wanted->config.align_bytes;
	bool in_memory = wanted->config.map == PMB_MAP_MEM;
	uint64_t first, end;

	/* Only root may read the address. Without it, the namespace is taken to be aligned. */
	if (start == ULLONG_MAX)
		start = 0;
	if (check_alignment(ndctl_namespace_get_region(ndns), wanted, error))
		return -1;
	if (wanted->whole_bytes < MIN_DAX_BYTES)
		return refuse_size(wanted, MIN_DAX_BYTES, error);
	if ((start | wanted->whole_bytes) % PMB_HUGE_BYTES)
		return pmb_fail(error,
				"give the region a start and a size that are multiples of 2 MiB",
				"%s is not aligned well enough for DAX", wanted->name);
	if (in_memory && metadata_bytes > host->kernel_available_bytes)
		return pmb_fail(error, "choose the map 'dev'",
				"the map 'mem' needs %s of RAM for %s, and %s is available",
				pmb_format_bytes((double)metadata_bytes).text, wanted->name,
				pmb_format_bytes((double)host->kernel_available_bytes).text);
	first = pmb_round_up(start + INFO_BYTES + (in_memory ? 0 : metadata_bytes),
			     PMB_MAX(align_bytes, PMB_HUGE_BYTES));
	end = pmb_round_down(start + wanted->whole_bytes, align_bytes);
	if (first >= end)
		return pmb_fail(error, "choose a smaller alignment",
				"an alignment of %s does not fit: after the metadata, nothing is "
				"left of the %s of %s",
				pmb_format_bytes((double)align_bytes).text,
				pmb_format_bytes((double)wanted->whole_bytes).text, wanted->name);
	wanted->size_bytes = end - first;
	return 0;
}

int pmb_namespace_check_fit(const struct pmb_host *host, struct pmb_namespace *wanted,
			    struct pmb_error *error)
{
	const struct pmb_namespace_config *config = &wanted->config;
	bool unclaimed = wanted->memmap && config->mode == PMB_MODE_FSDAX &&
			 config->map == PMB_MAP_MEM && !config->align_bytes;
	struct ndctl_namespace *ndns;
	int status = 0;

	if (wanted->memmap && config->mode == PMB_MODE_RAW)
		return pmb_fail(error, "choose fsdax, whose block device is the same, or sector",
				"%s is a memmap= region, which has no raw mode", wanted->name);
	ndns = pmb_namespace_open(wanted->name, error);
	if (!ndns)
		return -1;
	wanted->size_bytes = wanted->whole_bytes;
	if (ndctl_region_get_ro(ndctl_namespace_get_region(ndns)))
		status = pmb_fail(error, "check the health of its modules (ndctl list -DH)",
				  "%s is read-only", wanted->region);
	else if (config->mode == PMB_MODE_SECTOR)
		status = check_sector(ndctl_namespace_get_region(ndns), wanted, error);
	else if (config->mode != PMB_MODE_RAW && !unclaimed)
		status = check_dax(host, ndns, wanted, error);
	return pmb_namespace_close(ndns, status);
}

static int refuse_loss(const struct pmb_namespace *now, struct pmb_error *error)
{
	const char *remedy = "add --destroy-data if that may be lost";

	if (!now->whole_bytes)
		return pmb_fail(error, remedy,
				"a new namespace overwrites whatever earlier ones left in the free "
				"space of %s",
				now->region);
	return pmb_fail(error, remedy, "changing %s (%s) would destroy %s", now->name,
			*now->device ? now->device : "disabled",
			pmb_device_contents(now->device).text);
}

int pmb_namespace_check_consent(const struct pmb_host *host, const struct pmb_namespace *now,
				bool destroy_data, bool for_real, struct pmb_error *error)
{
	struct pmb_namespace first;
	bool found;

	if (*now->device && pmb_device_check_idle(host, now->device, error))
		return pmb_fail_in(error, "%s is in use", now->name);
	if (pmb_namespace_lock(host, now->name, false, error))
		return -1;
	if (pmb_record_read(now, &first, &found, error))
		return -1;
	if (!destroy_data)
		return refuse_loss(now, error);
	if (for_real && geteuid())
		return pmb_fail(error, "run it with sudo, or see the steps with --dry-run",
				"changing %s needs root", now->name);
	return 0;
}
