/* What the memory behind a region is, and which socket it hangs on. */
#include "facts.h"

#include <stdlib.h>
#include <string.h>

/* Intel's JEDEC code. Its only NVDIMMs are Optane. */
#define INTEL 0x8089

/* The first item of a list with commas, such as "nmem0,0,1073741824,0". */
static struct pmb_path first_item(const char *directory, const char *name)
{
	char text[64];

	pmb_sysfs_text(directory, name, text, sizeof(text));
	return pmb_path_format("%.*s", (int)strcspn(text, ","), text);
}

/* A CXL region's own numa_node is -1, or 0 on any socket. Its device's PCI function knows. */
static int cxl_node(const struct pmb_host *host, const char *child, const char *way_up)
{
	return (int)pmb_sysfs_number(
		pmb_path_format("%s/sys/bus/cxl/devices/%s/%s", host->sysroot, child, way_up).text,
		"numa_node", PMB_NO_NODE);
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

void pmb_region_read_nd(const struct pmb_host *host, const char *region, struct pmb_device *device)
{
	struct pmb_path module =
		pmb_path_format("%s/../%s", region, first_item(region, "mapping0").text);
	struct pmb_medium medium = { PMB_MEDIUM_NVDIMM, PMB_YES };
	char provider[32];

	pmb_sysfs_text(region, "persistence_domain", device->persistence_domain,
		       sizeof(device->persistence_domain));
	pmb_sysfs_text(region, "../provider", provider, sizeof(provider));
	device->target_node = (int)pmb_sysfs_number(region, "target_node", PMB_NO_NODE);
	device->asynchronous = !strcmp(provider, "virtio-pmem");
	if (!strcmp(provider, "CXL")) {
		int node = cxl_node(host, first_item(module.text, "cxl/provider").text, "..");

		medium.type = PMB_MEDIUM_CXL_PERSISTENT;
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
	} else if (pmb_sysfs_number(module.text, "nfit/vendor", 0) == INTEL) {
		medium.type = PMB_MEDIUM_OPTANE;
	}
	medium.interleave_ways = (uint64_t)pmb_sysfs_number(region, "mappings", 0);
	doubt_in_guest(host, &medium);
	device->medium = medium;
}

void pmb_region_read_dax(const struct pmb_host *host, const char *region, struct pmb_device *device)
{
	const char *name = pmb_path_name(region);

	if (!strncmp(name, "hmem", strlen("hmem"))) {
		device->medium = (struct pmb_medium){ PMB_MEDIUM_SOFT_RESERVED, PMB_NO };
	} else if (pmb_sysfs_links_to(region, "subsystem", "cxl")) {
		device->medium = (struct pmb_medium){ PMB_MEDIUM_CXL_VOLATILE, PMB_NO,
						      .interleave_ways = (uint64_t)pmb_sysfs_number(
							      region, "../interleave_ways", 0) };
		device->socket_node =
			cxl_node(host, first_item(region, "../target0").text, "../uport");
	}
	doubt_in_guest(host, &device->medium);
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
