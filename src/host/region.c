/* What the memory behind a region is, and which socket it hangs on. */
#include "facts.h"

#include <stdlib.h>
#include <string.h>

/* A CXL region's own numa_node is -1, or 0 on any socket. Its device's PCI function knows. */
static int cxl_node(const struct pmb_host *host, const char *child, const char *way_up)
{
	return (int)pmb_sysfs_number(
		pmb_path_format("%s/sys/bus/cxl/devices/%s/%s", host->sysroot, child, way_up).text,
		"numa_node", PMB_NO_NODE);
}

/* The device of one way of a region: a child of the memdev, or an endpoint's decoder. */
static struct pmb_path cxl_function(const struct pmb_host *host, const char *region, bool nd,
				    int way)
{
	struct pmb_path child = pmb_sysfs_first_item(
		region, pmb_format_text(nd ? "mapping%d" : "../target%d", way).text);

	if (nd)
		child = pmb_sysfs_first_item(pmb_path_format("%s/../%s", region, child.text).text,
					     "cxl/provider");
	return pmb_path_format("%s/sys/bus/cxl/devices/%s/%s", host->sysroot, child.text,
			       nd ? "../.." : "../uport/..");
}

static void rate(const struct pmb_host *host, const char *region, struct pmb_device *device)
{
	struct pmb_medium *medium = &device->medium;
	bool nd = medium->type == PMB_MEDIUM_CXL_PERSISTENT;
	struct stat status;

	if (!medium->type || medium->emulated || medium->maybe_emulated || stat(region, &status))
		return;
	medium->rated.region = status.st_ino;
	/* A node is there only while it is online, and may hold other regions too. */
	if (medium->type == PMB_MEDIUM_CXL_VOLATILE)
		pmb_rating_read(pmb_path_format("%s/..", region).text, ".", &medium->rated);
	if (!medium->rated.firmware_bytes[PMB_READ])
		pmb_hmat_read(host, device->target_node, medium);
	if (!nd && medium->type != PMB_MEDIUM_CXL_VOLATILE)
		return;
	for (unsigned way = 0; way < PMB_MIN(medium->interleave_ways, PMB_MOST_WAYS); way++) {
		uint64_t bytes = pmb_link_bytes(cxl_function(host, region, nd, (int)way).text);

		medium->rated.link_bytes = bytes ? medium->rated.link_bytes + bytes : 0;
		if (!bytes)
			return;
	}
}

static bool has_memmap_option(const struct pmb_host *host)
{
	char line[8192];

	pmb_sysfs_text(host->sysroot, "proc/cmdline", line, sizeof(line));
	for (const char *at = line; (at = strstr(at, "memmap=")); at++)
		if (memchr(at, '!', strcspn(at, " ")) || memchr(at, '%', strcspn(at, " ")))
			return true;
	return false;
}

/* A guest sees the kind of device that its host presents, and not what backs it. */
static void doubt_in_guest(const struct pmb_host *host, struct pmb_medium *medium)
{
	if (!host->guest || medium->emulated)
		return;
	medium->maybe_emulated = true;
	if (medium->persistent == PMB_YES)
		medium->persistent = PMB_UNKNOWN;
}

/*
 * A mapping is "nmem0,OFFSET,BYTES,POSITION", and has all but a few percent of its module. In mixed
 * mode it has only a part, so the size is then not known.
 */
static uint64_t module_bytes(const struct pmb_host *host, const char *region)
{
	char mapping[128], *field = mapping;
	uint64_t bytes;

	for (size_t i = 0; i < host->node_count; i++)
		if (host->nodes[i].cache_bytes)
			return 0;
	pmb_sysfs_text(region, "mapping0", mapping, sizeof(mapping));
	strsep(&field, ",");
	strsep(&field, ",");
	bytes = field ? strtoull(field, NULL, 0) : 0;
	for (uint64_t whole = 128 * PMB_GIB; whole <= 512 * PMB_GIB; whole *= 2)
		if (bytes <= whole && bytes >= whole - whole / 10)
			return whole;
	return 0;
}

void pmb_region_read_nd(const struct pmb_host *host, const char *region, struct pmb_device *device)
{
	struct pmb_path module =
		pmb_path_format("%s/../%s", region, pmb_sysfs_first_item(region, "mapping0").text);
	struct pmb_medium medium = { PMB_MEDIUM_NVDIMM, PMB_YES };
	struct pmb_module first;
	char provider[32];

	pmb_module_read(module.text, &first);
	pmb_sysfs_text(region, "persistence_domain", device->persistence_domain,
		       sizeof(device->persistence_domain));
	pmb_sysfs_text(region, "../provider", provider, sizeof(provider));
	device->target_node = (int)pmb_sysfs_number(region, "target_node", PMB_NO_NODE);
	device->asynchronous = !strcmp(provider, "virtio-pmem");
	if (!strcmp(provider, "CXL")) {
		int node = cxl_node(host, pmb_sysfs_first_item(module.text, "cxl/provider").text,
				    "..");

		medium.type = PMB_MEDIUM_CXL_PERSISTENT;
		/* The kernel says memory_controller of every CXL region, without asking anyone. */
		*device->persistence_domain = 0;
		if (node != PMB_NO_NODE)
			device->node = device->socket_node = node;
	} else if (!strcmp(provider, "ramdax") || strstr(provider, "nfit_test") ||
		   (!strcmp(provider, "e820") && has_memmap_option(host))) {
		medium = (struct pmb_medium){ PMB_MEDIUM_DRAM, PMB_NO, .emulated = true };
	} else if (pmb_sysfs_equals(region, "devtype", "nd_volatile")) {
		medium = (struct pmb_medium){ PMB_MEDIUM_UNKNOWN, PMB_NO };
	} else if (!pmb_sysfs_has(region, "mapping0")) {
		/* No module is behind it: virtio-pmem, or a range that the firmware only names. */
		medium = (struct pmb_medium){ .maybe_emulated = true };
	} else if (first.optane) {
		medium.type = PMB_MEDIUM_OPTANE;
		medium.rated.module_series = first.series;
		medium.rated.module_bytes = module_bytes(host, region);
		medium.rated.socket_modules =
			pmb_modules_on_socket(pmb_path_format("%s/..", region).text, first.socket);
	}
	medium.interleave_ways = (uint64_t)pmb_sysfs_number(region, "mappings", 0);
	doubt_in_guest(host, &medium);
	device->medium = medium;
	rate(host, region, device);
}

void pmb_region_read_dax(const struct pmb_host *host, const char *region, struct pmb_device *device)
{
	const char *name = basename(region);

	if (!strncmp(name, "hmem", strlen("hmem"))) {
		device->medium = (struct pmb_medium){ PMB_MEDIUM_SOFT_RESERVED, PMB_NO };
	} else if (pmb_sysfs_links_to(region, "subsystem", "cxl")) {
		device->medium = (struct pmb_medium){ PMB_MEDIUM_CXL_VOLATILE, PMB_NO,
						      .interleave_ways = (uint64_t)pmb_sysfs_number(
							      region, "../interleave_ways", 0) };
		device->socket_node =
			cxl_node(host, pmb_sysfs_first_item(region, "../target0").text, "../uport");
	}
	doubt_in_guest(host, &device->medium);
	rate(host, region, device);
}

void pmb_device_read_region(const struct pmb_host *host, const char *region,
			    struct pmb_device *device)
{
	struct pmb_path own = pmb_path_format("%s/sys/bus/nd/devices/%s", host->sysroot, region);

	*device = PMB_NO_DEVICE;
	device->node = device->socket_node =
		(int)pmb_sysfs_number(own.text, "numa_node", PMB_NO_NODE);
	pmb_region_read_nd(host, own.text, device);
}
