/* Memory and NUMA nodes. */
#include "facts.h"

#include "pmbench/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEMINFO_BYTES 4096

static uint64_t meminfo_bytes(const char *text, const char *key)
{
	return pmb_number_after(text, key) * PMB_KIB;
}

/* What the tightest of this process's cgroup and its ancestors leaves, if its page cache goes. */
static uint64_t cgroup_room_bytes(const struct pmb_host *host)
{
	static const struct limit {
		const char *line, *mount, *most, *used, *active, *inactive;
	} limits[] = {
		{ "0::", "", "memory.max", "memory.current", "\nactive_file", "\ninactive_file" },
		{ "0::", "", "memory.high", "memory.current", "\nactive_file", "\ninactive_file" },
		{ ":memory:", "/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
		  "total_active_file", "total_inactive_file" },
	};
	char groups[2 * PATH_MAX], text[MEMINFO_BYTES];
	uint64_t room = UINT64_MAX;

	pmb_sysfs_text(host->sysroot, "proc/self/cgroup", groups, sizeof(groups));
	for (const struct limit *limit = limits; limit < limits + PMB_COUNT(limits); limit++) {
		struct pmb_path top = pmb_path_format("%s/sys/fs/cgroup%s", host->sysroot,
						      limit->mount),
				group;
		const char *own = strstr(groups, limit->line);

		own = own ? own + strlen(limit->line) : "";
		group = pmb_path_format("%s%.*s", top.text, (int)strcspn(own, "\n"), own);
		/* A container may see only its own group, at the top, so levels can be missing. */
		do {
			uint64_t most = pmb_sysfs_number(group.text, limit->most, -1);
			uint64_t used = pmb_sysfs_number(group.text, limit->used, 0);

			pmb_sysfs_text(group.text, "memory.stat", text, sizeof(text));
			used -= PMB_MIN(used, pmb_number_after(text, limit->active) +
						      pmb_number_after(text, limit->inactive));
			room = PMB_MIN(room, most - PMB_MIN(most, used));
		} while (strlen(group.text) > strlen(top.text) && pmb_path_ascend(&group));
	}
	return room;
}

static int read_memory(struct pmb_host *host, struct pmb_error *error)
{
	char text[MEMINFO_BYTES];

	if (!pmb_sysfs_text(host->sysroot, "proc/meminfo", text, sizeof(text)))
		return pmb_fail(error, "check that procfs is mounted on /proc",
				"cannot read %s/proc/meminfo", host->sysroot);
	host->memory_bytes = meminfo_bytes(text, "MemTotal:");
	host->kernel_available_bytes = meminfo_bytes(text, "MemAvailable:");
	host->available_bytes = PMB_MIN(host->kernel_available_bytes, cgroup_room_bytes(host));
	host->page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
	return 0;
}

static struct pmb_path node_directory(const struct pmb_host *host, int id)
{
	return pmb_path_format("%s/sys/devices/system/node/node%d", host->sysroot, id);
}

static void read_node(struct pmb_host *host, struct pmb_node *node)
{
	struct pmb_path directory = node_directory(host, node->id);
	char text[MEMINFO_BYTES];
	uint64_t cached, dirty;

	pmb_sysfs_set(directory.text, "cpulist", &node->cpus);
	CPU_AND(&node->cpus, &node->cpus, &host->online);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &node->cpus))
			host->node_of[cpu] = (short)node->id;
	node->cache_bytes =
		(uint64_t)pmb_sysfs_number(directory.text, "memory_side_cache/index1/size", 0);
	node->medium.persistent = PMB_NO;
	if (node->cache_bytes)
		node->medium.type = PMB_MEDIUM_MEMORY_MODE;
	else if (CPU_COUNT(&node->cpus))
		node->medium.type = PMB_MEDIUM_DRAM;
	pmb_sysfs_text(directory.text, "meminfo", text, sizeof(text));
	cached = meminfo_bytes(text, " Active(file):") + meminfo_bytes(text, " Inactive(file):");
	dirty = meminfo_bytes(text, " Dirty:") + meminfo_bytes(text, " Writeback:");
	node->memory_bytes = meminfo_bytes(text, " MemTotal:");
	node->available_bytes = meminfo_bytes(text, " MemFree:") + cached - PMB_MIN(cached, dirty);
	if (host->available_bytes < host->kernel_available_bytes)
		node->available_bytes = PMB_MIN(node->available_bytes, host->available_bytes);
}

/* access1 lists the CPUs that reach the node best. access0 may list devices too. */
static void read_initiators(const struct pmb_host *host, struct pmb_node *node)
{
	struct pmb_path directory = node_directory(host, node->id);

	for (int class = 1; class >= 0 && !CPU_COUNT(&node->home); class --)
		for (const struct pmb_node *other = host->nodes;
		     other < host->nodes + host->node_count; other++)
			if (pmb_sysfs_has(
				    directory.text,
				    pmb_format_text("access%d/initiators/node%d", class, other->id)
					    .text))
				CPU_OR(&node->home, &node->home, &other->cpus);
}

/* A row of distances has one column for each online node, whatever their ids. */
static void read_distances(const struct pmb_host *host, struct pmb_node *node)
{
	long shortest = LONG_MAX;
	char row[4096], *at = row;

	pmb_sysfs_text(node_directory(host, node->id).text, "distance", row, sizeof(row));
	for (size_t i = 0; i < host->node_count; i++) {
		long distance = strtol(at, &at, 10);

		if (!CPU_COUNT(&host->nodes[i].cpus) || distance > shortest)
			continue;
		if (distance < shortest)
			CPU_ZERO(&node->home);
		shortest = distance;
		CPU_OR(&node->home, &node->home, &host->nodes[i].cpus);
	}
}

static void find_home(const struct pmb_host *host, struct pmb_node *node)
{
	node->home = node->cpus;
	read_initiators(host, node);
	if (!CPU_COUNT(&node->home))
		read_distances(host, node);
}

/* A node without CPUs is whatever the dax devices that were added to it are. */
static void find_media(struct pmb_host *host)
{
	struct pmb_listing devices = pmb_sysfs_list(host->sysroot, "sys/bus/dax/devices");

	while (pmb_listing_next(&devices)) {
		struct pmb_device device;
		struct pmb_node *node;

		if (!pmb_device_read_dax(host, pmb_sysfs_device_number(devices.path.text), &device))
			continue;
		node = (struct pmb_node *)pmb_host_node(host, device.target_node);
		if (!device.online || !node)
			continue;
		/* As system RAM it starts empty at each boot, whatever it is made of. */
		device.medium.persistent = PMB_NO;
		if (!node->medium.type && !CPU_COUNT(&node->cpus) && !node->has_devices)
			node->medium = device.medium;
		if (!node->cache_bytes)
			pmb_medium_merge(&node->medium, &device.medium);
		if (!CPU_COUNT(&node->cpus) && device.socket_node != PMB_NO_NODE)
			node->home = pmb_device_home(host, &device);
		node->has_devices = true;
	}
	/* Firmware often gives CXL memory to the kernel as plain RAM, with no device. */
	for (struct pmb_node *node = host->nodes; node < host->nodes + host->node_count; node++)
		if (!node->medium.type && !node->has_devices && !host->guest)
			pmb_hmat_read(host, node->id, &node->medium);
}

static void read_cpuset(struct pmb_host *host)
{
	static const char key[] = "Mems_allowed_list:";
	char status[8192], *list;
	cpu_set_t nodes;

	pmb_sysfs_text(host->sysroot, "proc/self/status", status, sizeof(status));
	list = strstr(status, key);
	if (list) {
		list += strlen(key);
		pmb_sysfs_parse_set(list + strspn(list, " \t"), &nodes);
	}
	for (const struct pmb_node *node = host->nodes; node < host->nodes + host->node_count;
	     node++)
		if (node->memory_bytes && (!list || CPU_ISSET(node->id, &nodes)))
			CPU_SET(node->id, &host->memory_nodes);
}

static int read_nodes(struct pmb_host *host, struct pmb_error *error)
{
	cpu_set_t ids;

	pmb_sysfs_set(host->sysroot, "sys/devices/system/node/online", &ids);
	host->node_count = (size_t)PMB_MAX(CPU_COUNT(&ids), 1);
	host->nodes = pmb_arena_array(&host->arena, host->node_count, sizeof(*host->nodes));
	if (!host->nodes)
		return pmb_fail_memory(error);
	if (!CPU_COUNT(&ids)) { /* a kernel without NUMA */
		host->nodes->cpus = host->nodes->home = host->online;
		host->nodes->medium = (struct pmb_medium){ PMB_MEDIUM_DRAM, PMB_NO };
		host->nodes->memory_bytes = host->memory_bytes;
		host->nodes->available_bytes = host->available_bytes;
		return 0;
	}
	for (size_t i = 0; i < host->node_count; i++) {
		host->nodes[i].id = pmb_cpus_nth(&ids, (unsigned)i);
		read_node(host, &host->nodes[i]);
	}
	for (size_t i = 0; i < host->node_count; i++)
		find_home(host, &host->nodes[i]);
	return 0;
}

int pmb_host_read_memory(struct pmb_host *host, struct pmb_error *error)
{
	if (read_memory(host, error) || read_nodes(host, error))
		return -1;
	read_cpuset(host);
	find_media(host);
	return 0;
}

struct pmb_medium pmb_host_medium(const struct pmb_host *host)
{
	struct pmb_medium medium = { .persistent = PMB_NO };
	size_t seen = 0;

	for (const struct pmb_node *node = host->nodes; node < host->nodes + host->node_count;
	     node++) {
		if (!CPU_ISSET(node->id, &host->memory_nodes))
			continue;
		if (!seen++)
			medium = node->medium;
		pmb_medium_merge(&medium, &node->medium);
	}
	/* A filesystem in memory poses as nothing, even if a part of that memory does. */
	medium.emulated = medium.maybe_emulated = false;
	return medium;
}

cpu_set_t pmb_device_home(const struct pmb_host *host, const struct pmb_device *device)
{
	const struct pmb_node *own = pmb_host_node(host, device->target_node);
	const struct pmb_node *near = pmb_host_node(host, device->socket_node);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	/* The kernel gives a CXL device's new node the same distance from all, if it knows none. */
	if (own &&
	    (CPU_COUNT(&own->cpus) ? own == near || !near : !CPU_EQUAL(&own->home, &host->online)))
		return own->home;
	if (!near || !CPU_COUNT(&near->home))
		return own ? own->home : cpus;
	if (device->target_node == PMB_NO_NODE)
		return near->home;
	/* Memory with a node of its own that is offline has no distances, but it has a socket. */
	for (int cpu = 0, first = pmb_cpus_nth(&near->home, 0); cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &host->online) && host->socket_of[cpu] == host->socket_of[first])
			CPU_SET(cpu, &cpus);
	return cpus;
}
