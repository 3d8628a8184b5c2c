/* The modules and links behind the devices, and what they should be able to give. */
#include "facts.h"

#include "pmbench/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Intel's JEDEC code. Its only NVDIMMs are Optane. */
#define INTEL 0x8089

/* By the subsystem's device ID, as ipmctl does. Linux shows its two bytes swapped. */
static unsigned series_of(const char *directory)
{
	const int64_t id = pmb_sysfs_number(directory, "nfit/subsystem_device", 0);

	return id == 0x7a09 ? 100 : 200 * (id == 0x7b09);
}

void pmb_module_read(const char *directory, struct pmb_module *module)
{
	/* ACPI's device handle has four bits each for the slot, channel, controller and socket. */
	int64_t handle = pmb_sysfs_number(directory, "nfit/handle", -1);

	*module = (struct pmb_module){
		.socket = handle < 0 ? -1 : (int)(handle >> 12 & 0xffff),
		.controller = (int)(handle >> 8 & 0xf),
		.channel = (int)(handle >> 4 & 0xf),
		.optane = pmb_sysfs_number(directory, "nfit/vendor", 0) == INTEL,
		.series = series_of(directory),
		.dirty_shutdowns = pmb_sysfs_number(directory, "nfit/dirty_shutdown", -1),
	};
	PMB_SET_TEXT(module->name, basename(directory));
	module->has_flags =
		pmb_sysfs_text(directory, "nfit/flags", module->flags, sizeof(module->flags));
}

uint64_t pmb_modules_on_socket(const char *bus, int socket)
{
	struct pmb_listing all = pmb_sysfs_list(bus, ".");
	uint64_t count = 0;

	while (pmb_listing_next(&all)) {
		struct pmb_module module;

		if (socket < 0 || fnmatch("nmem*", all.name, 0))
			continue;
		pmb_module_read(all.path.text, &module);
		count += module.socket == socket && module.optane;
	}
	return count;
}

static void map_modules(const char *region, struct pmb_module *modules, size_t count)
{
	int64_t ways = pmb_sysfs_number(region, "mappings", 0);

	for (int way = 0; way < PMB_MIN(ways, PMB_MOST_WAYS); way++) {
		struct pmb_path name =
			pmb_sysfs_first_item(region, pmb_format_text("mapping%d", way).text);

		for (struct pmb_module *module = modules; module < modules + count; module++) {
			if (strcmp(module->name, name.text) != 0)
				continue;
			PMB_SET_TEXT(module->region, basename(region));
			module->interleave_ways = ways;
		}
	}
}

void pmb_modules_list(const struct pmb_host *host, struct pmb_arena *arena, struct pmb_audit *audit)
{
	struct pmb_listing all = pmb_sysfs_list(host->sysroot, "sys/bus/nd/devices");
	struct pmb_module module;

	/* In the listing's order, every nmem comes before every region. */
	while (pmb_listing_next(&all)) {
		if (!fnmatch("nmem*", all.name, 0)) {
			pmb_module_read(all.path.text, &module);
			PMB_PUSH(arena, audit->modules, audit->module_count, module);
		} else if (audit->modules && !fnmatch("region*", all.name, 0)) {
			map_modules(all.path.text, audit->modules, audit->module_count);
		}
	}
}

struct pmb_link_speed pmb_link_read(const char *function, const char *which)
{
	char speed[32];

	/* It is "32.0 GT/s PCIe", or "Unknown". */
	pmb_sysfs_text(function, pmb_format_text("%s_link_speed", which).text, speed,
		       sizeof(speed));
	return (struct pmb_link_speed){
		strtod(speed, NULL),
		(int)pmb_sysfs_number(function, pmb_format_text("%s_link_width", which).text, 0)
	};
}

uint64_t pmb_link_bytes(const char *function)
{
	struct pmb_link_speed link = pmb_link_read(function, "current");

	if (link.gigatransfers > 0 && link.gigatransfers < 1e4 && link.lanes > 0 &&
	    link.lanes <= 32)
		return (uint64_t)(link.gigatransfers * 1e9 / 8 * link.lanes);
	return 0;
}

/* access1 has the figures from the CPUs. access0 may have those from a device. They are in MB/s and
 * ns. */
void pmb_rating_read(const char *owner, const char *part, struct pmb_rating *rated)
{
	const char *class = pmb_sysfs_has(owner, "access1") ? "access1" : "access0";
	const struct pmb_path figures = pmb_path_format("%s/%s/%s", owner, class, part);

	rated->firmware_bytes[PMB_READ] =
		pmb_multiply_capped(pmb_sysfs_number(figures.text, "read_bandwidth", 0), 1000000);
	rated->firmware_bytes[PMB_WRITE] =
		pmb_multiply_capped(pmb_sysfs_number(figures.text, "write_bandwidth", 0), 1000000);
	rated->firmware_ns = pmb_sysfs_number(figures.text, "read_latency", 0);
}

void pmb_hmat_read(const struct pmb_host *host, int node, struct pmb_medium *medium)
{
	const struct pmb_node *online = pmb_host_node(host, node);

	/* A node that has CPUs has the figures of their DRAM. */
	if (online && CPU_COUNT(&online->cpus))
		return;
	pmb_rating_read(
		pmb_path_format("%s/sys/devices/system/node/node%d", host->sysroot, node).text,
		"initiators", &medium->rated);
}
