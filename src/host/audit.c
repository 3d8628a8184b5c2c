/* The rules of the audit. A new one is an id in check.h and a rule here. */
#include "facts.h"

#include "pmbench/recipe.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define SAY(a, ...) pmb_arena_printf((a)->arena, __VA_ARGS__)

struct auditor {
	struct pmb_audit *audit;
	const struct pmb_host *host;
	const char *path;
	const struct pmb_target *target;
	struct pmb_arena *arena;
	struct pmb_device *devices; /* those that are in scope */
	size_t device_count;
};

/* Notes that something of this kind was looked at, and a finding if it is @wrong. */
PMB_PRINTF(6, 7)
static void judge(struct auditor *a, enum pmb_audit_id id, bool wrong, const char *subject,
		  const char *remedy, const char *format, ...)
{
	struct pmb_audit *audit = a->audit;
	struct pmb_finding *findings;
	size_t at = audit->count;
	char message[1024];
	va_list values;

	audit->examined[id] = true;
	findings = wrong ? pmb_arena_grow(a->arena, audit->findings, at, sizeof(*findings)) : NULL;
	if (!findings)
		return;
	va_start(values, format);
	vsnprintf(message, sizeof(message), format, values);
	va_end(values);
	for (; at && findings[at - 1].id > id; at--)
		findings[at] = findings[at - 1];
	findings[at] =
		(struct pmb_finding){ id, SAY(a, "%s", subject), SAY(a, "%s", message), remedy };
	audit->findings = findings;
	audit->count++;
}

/* namespace3.1 is in region3. */
static bool uses_region(const struct auditor *a, const char *region)
{
	struct pmb_text pattern =
		pmb_format_text("namespace%s.*", region + strcspn(region, "0123456789"));

	for (size_t i = 0; i < a->device_count; i++)
		if (!fnmatch(pattern.text, a->devices[i].namespace_name, 0))
			return true;
	return !a->target;
}

static void check_health(struct auditor *a, const struct pmb_module *module)
{
	static const char *const meanings[][2] = {
		{ "not_armed", "it is not armed, so a power cut loses what it holds" },
		{ "save_fail", "it failed to save its contents at the last power loss" },
		{ "restore_fail", "it failed to restore its contents at boot" },
		{ "flush_fail", "the platform failed to flush to it at the last power loss" },
		{ "map_fail", "the firmware could not map it" },
		{ "smart_event", "it has reported a health event" },
	};
	char faults[512] = "";

	for (size_t i = 0; i < PMB_COUNT(meanings); i++)
		if (strstr(module->flags, meanings[i][0]))
			pmb_append(faults, sizeof(faults), "%s%s (%s)", *faults ? "; " : "",
				   meanings[i][1], meanings[i][0]);
	if (module->has_flags)
		judge(a, PMB_AUDIT_MODULE_HEALTH, *faults, module->name,
		      SAY(a,
			  "see 'ndctl list --dimms --health --dimm=%s', and check the module and "
			  "its battery before you trust it with data",
			  module->name),
		      "%s", faults);
	if (module->dirty_shutdowns >= 0)
		judge(a, PMB_AUDIT_DIRTY_SHUTDOWN, module->dirty_shutdowns, module->name,
		      "the count never goes down, so note it; if it rises after a power cut, check "
		      "the data, the power supplies and the BIOS's ADR setting",
		      "its count of shutdowns in which writes may have been lost is %" PRId64,
		      module->dirty_shutdowns);
}

static size_t count_on_socket(const struct pmb_audit *audit, int socket)
{
	size_t count = 0;

	for (size_t i = 0; i < audit->module_count; i++)
		count += audit->modules[i].optane && audit->modules[i].socket == socket;
	return count;
}

static void check_balance(struct auditor *a)
{
	size_t least = SIZE_MAX, most = 0;
	char counts[256] = "";

	for (int cpu = 0, socket = 0; cpu < CPU_SETSIZE; cpu++) {
		size_t count;

		if (!CPU_ISSET(cpu, &a->host->online) || a->host->socket_of[cpu] != cpu)
			continue;
		count = count_on_socket(a->audit, socket);
		least = PMB_MIN(least, count);
		most = PMB_MAX(most, count);
		pmb_append(counts, sizeof(counts), "%s%zu on socket %d", socket ? ", " : "", count,
			   socket);
		socket++;
	}
	if (most)
		judge(a, PMB_AUDIT_UNBALANCED, least != most, "the machine",
		      "look for a module that has failed or is badly seated ('ndctl list --dimms "
		      "--idle'), and give each socket as many",
		      "the sockets have unequal numbers of Optane modules: %s", counts);
}

static void check_modules(struct auditor *a)
{
	struct pmb_text_set sockets = { a->arena };

	for (size_t i = 0; i < a->audit->module_count; i++) {
		const struct pmb_module *m = &a->audit->modules[i];
		struct pmb_text socket = pmb_format_text("socket %d", m->socket);
		size_t count = count_on_socket(a->audit, m->socket);
		bool apart = m->interleave_ways < count;

		if (!uses_region(a, m->region))
			continue;
		check_health(a, m);
		if (m->optane && m->socket >= 0 && *m->region)
			judge(a, PMB_AUDIT_NOT_INTERLEAVED,
			      apart && pmb_text_set_add(&sockets, socket.text), socket.text,
			      "for the bandwidth of all of them, run 'ipmctl create -goal "
			      "PersistentMemoryType=AppDirect' and reboot, which erases every "
			      "module",
			      "it has %zu modules, but %s is spread over only %" PRIu64 " of them",
			      count, m->region, m->interleave_ways);
	}
	check_balance(a);
}

static bool uses_cxl(const struct auditor *a)
{
	for (size_t i = 0; i < a->device_count; i++)
		if (a->devices[i].medium.type == PMB_MEDIUM_CXL_PERSISTENT ||
		    a->devices[i].medium.type == PMB_MEDIUM_CXL_VOLATILE)
			return true;
	return !a->target;
}

static void check_links(struct auditor *a)
{
	struct pmb_listing all = pmb_sysfs_list(a->host->sysroot, "sys/bus/cxl/devices");

	while (pmb_listing_next(&all)) {
		struct pmb_path function = pmb_path_format("%s/..", all.path.text);
		struct pmb_link_speed now = pmb_link_read(function.text, "current"),
				      most = pmb_link_read(function.text, "max");

		if (!fnmatch("mem*", all.name, 0) && now.gigatransfers > 0 && now.lanes)
			judge(a, PMB_AUDIT_CXL_LINK,
			      now.gigatransfers < most.gigatransfers || now.lanes < most.lanes,
			      all.name,
			      "check that the slot, its riser and the BIOS's bifurcation offer "
			      "that much, and reseat the device",
			      "its link trained at %g GT/s x%d, and the device can do %g GT/s x%d",
			      now.gigatransfers, now.lanes, most.gigatransfers, most.lanes);
	}
}

static void check_poison(struct auditor *a, const char *path, const struct pmb_target *target)
{
	struct pmb_poison poison = pmb_target_poison(a->host, path, target, 0, target->size_bytes);
	uint64_t bytes = poison.bytes + poison.unplaced_bytes;

	a->audit->bad_bytes += bytes;
	if (poison.listed)
		judge(a, PMB_AUDIT_BAD_BLOCKS, bytes, path,
		      "see 'ndctl list --media-errors'; 'ndctl clear-errors NAMESPACE' makes them "
		      "usable again, but what they held is lost",
		      "the kernel knows of %s of bad blocks, and reading one fails",
		      pmb_format_bytes((double)bytes).text);
}

/* ECC is there to correct errors, so only one that it could not is a fault. */
static void check_ecc(struct auditor *a)
{
	struct pmb_listing all = pmb_sysfs_list(a->host->sysroot, "sys/devices/system/edac/mc");
	struct pmb_audit *audit = a->audit;
	uint64_t corrected = 0, uncorrected = 0;
	bool counted = false;

	while (pmb_listing_next(&all)) {
		counted |= pmb_sysfs_has(all.path.text, "ue_count");
		corrected += (uint32_t)pmb_sysfs_number(all.path.text, "ce_count", 0);
		uncorrected += (uint32_t)pmb_sysfs_number(all.path.text, "ue_count", 0);
	}
	audit->corrected_errors = counted ? (int64_t)corrected : -1;
	audit->uncorrected_errors = counted ? (int64_t)uncorrected : -1;
	if (counted)
		judge(a, PMB_AUDIT_ECC_ERRORS, uncorrected, "the machine",
		      "find the module with 'grep -r . "
		      "/sys/devices/system/edac/mc/mc*/dimm*/dimm_ue_count', and replace it",
		      "since boot, its memory has had %" PRIu64
		      " errors that ECC could not correct, and %" PRIu64 " that it could",
		      uncorrected, corrected);
}

typedef int page_check(const struct pmb_host *host, const struct pmb_device *device,
		       struct pmb_error *why);

static void check_pages(struct auditor *a, page_check *check, const struct pmb_device *device,
			const char *subject)
{
	struct pmb_error why = { 0 };
	bool wrong = check(a->host, device, &why);

	judge(a, PMB_AUDIT_SMALL_PAGES, wrong, subject, SAY(a, "%s", why.remedy),
	      "%s, so it cannot count on 2 MiB pages", why.message);
}

/* A volume's offset can make up for that of the partition under it. */
static bool lies_under_volume(const struct auditor *a, const struct pmb_device *device)
{
	struct pmb_path own;

	if (a->target)
		return device != a->devices;
	if (!pmb_sysfs_find_device(a->host, "block", device->number, &own))
		return false;
	return *pmb_sysfs_first_entry(own.text, "holders").text;
}

/* Sector mode has no DAX by design. */
static bool is_plain_block(const struct pmb_device *device)
{
	return device->sector_bytes && PMB_AMONG(device->namespace_mode, "fsdax", "raw");
}

static void check_device(struct auditor *a, const struct pmb_device *device)
{
	const struct pmb_medium *medium = &device->medium;

	if (is_plain_block(device) && !lies_under_volume(a, device))
		check_pages(a, pmb_device_check_offset, device, device->name);
	if (strcmp(device->name, device->disk) != 0 ||
	    (device->sector_bytes && !*device->namespace_mode))
		return;
	if (device->align_bytes)
		check_pages(a, pmb_device_check_align, device, device->name);
	judge(a, PMB_AUDIT_EMULATED, medium->emulated || medium->maybe_emulated, device->name,
	      "use it to try things out, and measure on the hardware itself", "%s",
	      medium->emulated ? "DRAM stands in for persistent memory"
			       : "it may be emulated: this is a virtual machine, or the firmware "
				 "names no module behind it");
	/* Only ACPI can tell the kernel of a domain, but CXL needs one as much. */
	if (*device->namespace_mode && medium->type && medium->persistent != PMB_NO)
		judge(a, PMB_AUDIT_NO_DOMAIN, !*device->persistence_domain, device->name,
		      "ask the vendor what survives a power cut; for NVDIMMs, also look for ADR in "
		      "the BIOS",
		      "nothing tells the kernel that flushed writes survive a power cut");
	if (!a->target)
		check_poison(a, device->name,
			     &(struct pmb_target){ .kind = device->sector_bytes ? PMB_TARGET_BLOCK
										: PMB_TARGET_DEVDAX,
						   .size_bytes = device->size_bytes,
						   .device = *device });
}

static void check_mount(struct auditor *a, const struct pmb_device *device)
{
	struct pmb_mount mount = pmb_mount_find(a->host, device);
	bool own = a->target && *a->target->filesystem;
	bool dax = own ? a->target->dax : mount.dax;
	struct pmb_error why;

	if (!*mount.type)
		return;
	pmb_explain_no_dax(a->host, device, &why);
	judge(a, PMB_AUDIT_DAX_OFF, !dax, own ? a->path : mount.place, SAY(a, "%s", why.remedy),
	      "%s on %s %s, so its I/O goes through the page cache", mount.type, device->name,
	      why.message);
	if (dax)
		check_pages(a, pmb_mount_check_stripe, device, mount.place);
}

/* HBM before DRAM, or DRAM before CXL memory, shows as such a cache too. */
static void check_side_cache(struct auditor *a, const struct pmb_node *node)
{
	const struct pmb_text subject = pmb_format_text("node %d", node->id);
	const struct pmb_text size = pmb_format_bytes((double)node->cache_bytes);
	bool optane = false;

	for (size_t i = 0; i < a->audit->module_count; i++)
		optane |= a->audit->modules[i].optane;
	if (optane && CPU_COUNT(&node->cpus))
		judge(a, PMB_AUDIT_MEMORY_MODE, node->cache_bytes, subject.text,
		      "for persistence, choose App Direct in the BIOS and with 'ipmctl create "
		      "-goal PersistentMemoryType=AppDirect', which erases every module",
		      "it is in Memory Mode: %s of DRAM is a cache before its memory, which is "
		      "volatile",
		      size.text);
	else
		judge(a, PMB_AUDIT_MEMORY_MODE, node->cache_bytes, subject.text,
		      "to measure the memory behind the cache, use a working set of three times "
		      "its size",
		      "a memory-side cache of %s stands before its memory", size.text);
}

static void check_settings(struct auditor *a)
{
	const struct pmb_host *host = a->host;
	struct pmb_text governor = pmb_host_setting(host, PMB_SETTING_GOVERNOR).value;
	int64_t balancing = pmb_sysfs_number(host->sysroot, "proc/sys/kernel/numa_balancing", -1);

	for (size_t i = 0; i < host->node_count; i++)
		check_side_cache(a, &host->nodes[i]);
	if (strcmp(governor.text, "unknown") != 0)
		judge(a, PMB_AUDIT_GOVERNOR, strcmp(governor.text, "performance"), "the machine",
		      "run 'cpupower frequency-set -g performance'",
		      "the CPUs' governor is %s, so their speed changes with the load",
		      governor.text);
	if (balancing >= 0 || host->node_count == 1)
		judge(a, PMB_AUDIT_NUMA_BALANCING, balancing && host->node_count > 1, "the machine",
		      "run 'sysctl kernel.numa_balancing=0'",
		      "NUMA balancing is on, so the kernel adds faults and may move memory during "
		      "a run");
}

static bool add_layer(void *context, const struct pmb_device *layer, unsigned depth)
{
	struct auditor *a = context;

	(void)depth;
	return PMB_PUSH(a->arena, a->devices, a->device_count, *layer);
}

int pmb_audit_make(struct pmb_audit *audit, const struct pmb_host *host, const char *path,
		   const struct pmb_target *target, struct pmb_arena *arena,
		   struct pmb_error *error)
{
	struct auditor a = { audit, host, path, target, arena };

	*audit = (struct pmb_audit){ 0 };
	pmb_modules_list(host, arena, audit);
	if (target) {
		pmb_device_walk(host, &target->device, add_layer, &a);
		check_poison(&a, path, target);
	} else if (pmb_devices_list(host, arena, &a.devices, &a.device_count, error)) {
		return -1;
	}
	check_ecc(&a);
	check_modules(&a);
	if (uses_cxl(&a))
		check_links(&a);
	for (size_t i = 0; i < a.device_count; i++)
		check_device(&a, &a.devices[i]);
	for (size_t i = 0; i < a.device_count; i++)
		if (is_plain_block(&a.devices[i]))
			check_mount(&a, &a.devices[i]);
	check_settings(&a);
	return arena->failed ? pmb_fail_memory(error) : 0;
}
