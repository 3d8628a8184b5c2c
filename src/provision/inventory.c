/* Finds namespaces and reads them. Nothing here changes one. */
#include "namespace.h"

#include <daxctl/libdaxctl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

/* From <linux/ndctl.h>, which does not compile on EL8. */
#define ND_DEVICE_NAMESPACE_PMEM 5

struct ndctl_ctx *pmb_ndctl_start(struct pmb_error *error)
{
	struct ndctl_ctx *library;
	int status = ndctl_new(&library);

	if (status < 0) {
		pmb_error_set(error, -status, NULL, "cannot start libndctl");
		return NULL;
	}
	/* Failures are reported as values; the library would print them too. */
	ndctl_set_log_priority(library, 0);
	return library;
}

static void advise(struct ndctl_region *region, struct pmb_text_set *advice)
{
	const char *name = ndctl_region_get_devname(region);
	uint64_t free_bytes = ndctl_region_get_available_size(region);

	if (!ndctl_region_is_enabled(region))
		pmb_text_set_add(
			advice,
			pmb_arena_printf(advice->arena,
					 "%s is disabled: enable it with 'ndctl enable-region %s'",
					 name, name));
	else if (pmb_region_has_labels(region) && free_bytes && free_bytes != ULLONG_MAX)
		pmb_text_set_add(
			advice,
			pmb_arena_printf(advice->arena,
					 "%s has %s free: make a namespace there with 'pmbench "
					 "namespace create --region=%s --destroy-data'",
					 name, pmb_format_bytes((double)free_bytes).text, name));
}

int pmb_regions_advise(struct pmb_text_set *advice, struct pmb_error *error)
{
	struct ndctl_ctx *library = pmb_ndctl_start(error);
	struct ndctl_region *region;
	struct ndctl_bus *bus;
	bool any = false;
	glob_t modules;

	if (!library)
		return -1;
	ndctl_bus_foreach(library, bus)
		ndctl_region_foreach(bus, region) {
			advise(region, advice);
			any = true;
		}
	ndctl_unref(library);
	if (!glob("/sys/bus/nd/devices/nmem*", 0, NULL, &modules) && !any)
		pmb_text_set_add(
			advice, "the modules have no region yet: make one with 'cxl create-region' "
				"for CXL, or with ipmctl or the firmware's set-up for Optane");
	globfree(&modules);
	return advice->arena->failed ? pmb_fail_memory(error) : 0;
}

static int refuse_name(const char *name, struct pmb_error *error)
{
	const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
	struct pmb_arena arena = { 0 };
	struct pmb_text_set advice = { &arena };
	struct pmb_namespace *items;
	size_t count;

	if (pmb_namespace_list(&arena, &items, &count, error) || pmb_regions_advise(&advice, error))
		goto out;
	pmb_error_set(
		error, 0,
		count ? "choose a name from 'pmbench namespace list'"
		      : "this machine has none: emulate one with the kernel's memmap= option, "
			"or use the guest of scripts/vm",
		"there is no namespace '%s'", name);
	if (advice.count && !count)
		*error->remedy = '\0';
	for (size_t i = 0; i < PMB_MIN(advice.count, 2U); i++)
		pmb_append(error->remedy, sizeof(error->remedy), "%s%s", *error->remedy ? "; " : "",
			   advice.texts[i]);
	for (size_t i = 0; i < count; i++)
		if (*items[i].device && !strcmp(items[i].device + strlen("/dev/"), last))
			pmb_error_remedy(error, "%s is a device: name its namespace, %s", name,
					 items[i].name);
out:
	pmb_arena_free(&arena);
	return -1;
}

struct ndctl_namespace *pmb_namespace_open(const char *name, struct pmb_error *error)
{
	struct ndctl_ctx *library = pmb_ndctl_start(error);
	struct ndctl_namespace *ndns;
	struct ndctl_region *region;
	struct ndctl_bus *bus;

	if (!library)
		return NULL;
	ndctl_bus_foreach(library, bus)
		ndctl_region_foreach(bus, region)
			ndctl_namespace_foreach(region, ndns)
				if (!strcmp(ndctl_namespace_get_devname(ndns), name))
					return ndns;
	ndctl_unref(library);
	refuse_name(name, error);
	return NULL;
}

int pmb_namespace_close(struct ndctl_namespace *ndns, int status)
{
	ndctl_unref(ndctl_namespace_get_ctx(ndns));
	return status;
}

bool pmb_region_has_labels(struct ndctl_region *region)
{
	return ndctl_region_get_nstype(region) == ND_DEVICE_NAMESPACE_PMEM;
}

static void set_device(struct pmb_namespace *out, const char *name)
{
	if (name && *name)
		snprintf(out->device, sizeof(out->device), "/dev/%s", name);
}

static enum pmb_map map_of(enum ndctl_pfn_loc location)
{
	return location == NDCTL_PFN_LOC_PMEM ? PMB_MAP_DEV : PMB_MAP_MEM;
}

static void describe_btt(struct ndctl_btt *btt, struct pmb_namespace *out)
{
	out->config.mode = PMB_MODE_SECTOR;
	out->config.sector_bytes = ndctl_btt_get_sector_size(btt);
	out->size_bytes = ndctl_btt_get_size(btt);
	ndctl_btt_get_uuid(btt, out->uuid);
	set_device(out, ndctl_btt_get_block_device(btt));
}

static void describe_pfn(struct ndctl_pfn *pfn, struct pmb_namespace *out)
{
	out->config.mode = PMB_MODE_FSDAX;
	out->config.map = map_of(ndctl_pfn_get_location(pfn));
	out->config.align_bytes = ndctl_pfn_get_align(pfn);
	out->size_bytes = ndctl_pfn_get_size(pfn);
	ndctl_pfn_get_uuid(pfn, out->uuid);
	set_device(out, ndctl_pfn_get_block_device(pfn));
}

static void describe_dax(struct ndctl_dax *dax, struct pmb_namespace *out)
{
	struct daxctl_region *region = ndctl_dax_get_daxctl_region(dax);
	struct daxctl_dev *device;

	out->config.mode = PMB_MODE_DEVDAX;
	out->config.map = map_of(ndctl_dax_get_location(dax));
	out->config.align_bytes = ndctl_dax_get_align(dax);
	out->size_bytes = ndctl_dax_get_size(dax);
	ndctl_dax_get_uuid(dax, out->uuid);
	if (region)
		daxctl_dev_foreach(region, device)
			if (daxctl_dev_get_size(device))
				set_device(out, daxctl_dev_get_devname(device));
}

static void describe_unclaimed(struct ndctl_namespace *ndns, struct pmb_namespace *out)
{
	if (ndctl_namespace_get_mode(ndns) == NDCTL_NS_MODE_FSDAX)
		out->config = (struct pmb_namespace_config){ PMB_MODE_FSDAX, PMB_MAP_MEM };
	out->size_bytes = out->whole_bytes;
	ndctl_namespace_get_uuid(ndns, out->uuid);
	set_device(out, ndctl_namespace_get_block_device(ndns));
}

static void describe_region(struct ndctl_region *region, struct pmb_namespace *out)
{
	enum ndctl_persistence_domain domain = ndctl_region_get_persistence_domain(region);
	const char *provider = ndctl_bus_get_provider(ndctl_region_get_bus(region));

	PMB_SET_TEXT(out->region, ndctl_region_get_devname(region));
	out->labelled = pmb_region_has_labels(region);
	out->memmap = !strcmp(provider, "e820");
	/* The kernel says memory_controller of every CXL region, without asking anyone. */
	if (!strcmp(provider, "CXL"))
		return;
	if (domain == PERSISTENCE_CPU_CACHE)
		PMB_SET_TEXT(out->persistence_domain, "cpu_cache");
	else if (domain == PERSISTENCE_MEM_CTRL)
		PMB_SET_TEXT(out->persistence_domain, "memory_controller");
}

void pmb_namespace_describe(struct ndctl_namespace *ndns, struct pmb_namespace *out)
{
	struct ndctl_btt *btt = ndctl_namespace_get_btt(ndns);
	struct ndctl_pfn *pfn = ndctl_namespace_get_pfn(ndns);
	struct ndctl_dax *dax = ndctl_namespace_get_dax(ndns);
	unsigned long long address = ndctl_region_get_resource(ndctl_namespace_get_region(ndns));
	uuid_t label;

	*out = (struct pmb_namespace){ .whole_bytes = ndctl_namespace_get_size(ndns),
				       .node = PMB_MAX(ndctl_namespace_get_numa_node(ndns),
						       PMB_NO_NODE),
				       .enabled = ndctl_namespace_is_active(ndns),
				       .halfway = ndctl_namespace_get_raw_mode(ndns) > 0 };
	PMB_SET_TEXT(out->name, ndctl_namespace_get_devname(ndns));
	describe_region(ndctl_namespace_get_region(ndns), out);
	if (out->labelled) {
		PMB_SET_TEXT(out->alias, ndctl_namespace_get_alt_name(ndns));
		out->label_sector_bytes = pmb_label_sector_bytes(ndns);
		ndctl_namespace_get_uuid(ndns, label);
		uuid_unparse_lower(label, out->identity);
	} else if (address != ULLONG_MAX) {
		snprintf(out->identity, sizeof(out->identity), "0x%llx", address);
	}
	if (btt)
		describe_btt(btt, out);
	else if (pfn)
		describe_pfn(pfn, out);
	else if (dax)
		describe_dax(dax, out);
	else
		describe_unclaimed(ndns, out);
	if (!out->enabled)
		out->size_bytes = out->whole_bytes;
}

int pmb_namespace_read(const char *name, struct pmb_namespace *found, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = pmb_namespace_open(name, error);

	if (!ndns)
		return -1;
	pmb_namespace_describe(ndns, found);
	return pmb_namespace_close(ndns, found->whole_bytes ? 0 : refuse_name(name, error));
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(((const struct pmb_namespace *)a)->name,
			  ((const struct pmb_namespace *)b)->name);
}

static void list_region(struct ndctl_region *region, struct pmb_arena *arena,
			struct pmb_namespace **items, size_t *count)
{
	struct ndctl_namespace *ndns;

	ndctl_namespace_foreach(region, ndns) {
		struct pmb_namespace item;

		if (!ndctl_namespace_get_size(ndns)) /* a blank, kept ready by the kernel */
			continue;
		pmb_namespace_describe(ndns, &item);
		PMB_PUSH(arena, *items, *count, item);
	}
}

int pmb_namespace_list(struct pmb_arena *arena, struct pmb_namespace **items, size_t *count,
		       struct pmb_error *error)
{
	struct ndctl_ctx *library = pmb_ndctl_start(error);
	struct ndctl_region *region;
	struct ndctl_bus *bus;

	*items = NULL;
	*count = 0;
	if (!library)
		return -1;
	ndctl_bus_foreach(library, bus)
		ndctl_region_foreach(bus, region)
			list_region(region, arena, items, count);
	ndctl_unref(library);
	if (arena->failed)
		return pmb_fail_memory(error);
	if (*items)
		qsort(*items, *count, sizeof(**items), compare_names);
	return 0;
}

int pmb_namespace_check_idle(const struct pmb_host *host, const char *name, struct pmb_error *error)
{
	struct pmb_namespace now;

	if (pmb_namespace_read(name, &now, error))
		return -1;
	return *now.device ? pmb_device_check_idle(host, now.device, error) : 0;
}

int pmb_namespace_hold(const struct pmb_host *host, const char *name, struct pmb_error *error)
{
	struct pmb_namespace now;

	if (pmb_namespace_read(name, &now, error) || pmb_namespace_lock(host, name, true, error))
		return -1;
	return *now.device ? pmb_device_hold(host, now.device, error) : 0;
}

bool pmb_region_is_named(const char *region, const char *name)
{
	return !strcmp(name, region) || !strcmp(name, region + strlen("region"));
}
