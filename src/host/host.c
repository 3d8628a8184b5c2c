/* CPUs, caches, memory and NUMA nodes. */
#include "sysfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Enough for the first CPU of /proc/cpuinfo; the kernel formats no more CPUs than are read. */
#define CPUINFO_BYTES 6144
#define MEMINFO_BYTES 4096

static const struct {
	enum pmb_cpu_feature bit;
	const char *name;
	const char *flags[3]; /* of /proc/cpuinfo; it takes all */
} features[] = {
	{ PMB_CPU_SSE2, "sse2", { "sse2" } },
	{ PMB_CPU_AVX2, "avx2", { "avx2" } },
	{ PMB_CPU_AVX512, "avx512", { "avx512f" } },
	{ PMB_CPU_CLFLUSH, "clflush", { "clflush" } },
	{ PMB_CPU_CLFLUSHOPT, "clflushopt", { "clflushopt" } },
	{ PMB_CPU_CLWB, "clwb", { "clwb" } },
	{ PMB_CPU_INVARIANT_TSC, "invariant-tsc", { "constant_tsc", "nonstop_tsc", "rdtscp" } },
	{ PMB_CPU_HYPERVISOR, "hypervisor", { "hypervisor" } },
};

const char *pmb_cpu_feature_name(enum pmb_cpu_feature feature)
{
	for (size_t i = 0; i < PMB_COUNT(features); i++)
		if (features[i].bit == feature)
			return features[i].name;
	return "";
}

static bool has_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
		if ((at == text || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static unsigned parse_features(const char *flags)
{
	unsigned found = 0;

	for (size_t i = 0; i < PMB_COUNT(features); i++) {
		bool all = true;

		for (size_t j = 0; j < PMB_COUNT(features[i].flags) && features[i].flags[j]; j++)
			all = all && has_word(flags, features[i].flags[j]);
		if (all)
			found |= features[i].bit;
	}
	return found;
}

/* The value of the first line "key<blanks>: value", or "". */
static const char *cpuinfo_value(struct pmb_arena *arena, const char *text, const char *key)
{
	for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
		const char *value = at + strlen(key);

		value += strspn(value, " \t");
		if ((at != text && at[-1] != '\n') || *value != ':')
			continue;
		value += 1 + strspn(value + 1, " ");
		return pmb_arena_printf(arena, "%.*s", (int)strcspn(value, "\n"), value);
	}
	return "";
}

static void read_cpuinfo(struct pmb_host *host)
{
	struct pmb_arena *arena = &host->arena;
	char text[CPUINFO_BYTES];
	const char *part;

	pmb_sysfs_text(host->sysroot, "proc/cpuinfo", text, sizeof(text));
	host->features = parse_features(cpuinfo_value(arena, text, "flags"));
	host->cpu_model = cpuinfo_value(arena, text, "model name");
	part = cpuinfo_value(arena, text, "CPU part");
	if (!*host->cpu_model && *part) /* Arm has numbers instead of a name */
		host->cpu_model =
			pmb_arena_printf(arena, "Arm implementer %s part %s",
					 cpuinfo_value(arena, text, "CPU implementer"), part);
}

static struct pmb_path cpu_directory(const struct pmb_host *host, int cpu)
{
	return pmb_path_format("%s/sys/devices/system/cpu/cpu%d", host->sysroot, cpu);
}

/* Reads the sibling list @name once for each group, not once for each CPU. */
static void read_groups(const struct pmb_host *host, const char *name, short *leader_of)
{
	cpu_set_t done, group;

	CPU_ZERO(&done);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &done))
			continue;
		leader_of[cpu] = (short)cpu;
		if (!CPU_ISSET(cpu, &host->online) ||
		    !pmb_sysfs_set(cpu_directory(host, cpu).text, name, &group))
			continue;
		for (int other = cpu + 1; other < CPU_SETSIZE; other++)
			if (CPU_ISSET(other, &group))
				leader_of[other] = (short)cpu;
		CPU_OR(&done, &done, &group);
	}
}

static void read_caches(struct pmb_host *host)
{
	struct pmb_path cpu = cpu_directory(host, pmb_cpus_nth(&host->online, 0));
	char sharers[64] = "topology/core_siblings_list"; /* the package, if no cache is listed */
	int64_t last_level = 0;

	for (int index = 0;; index++) {
		struct pmb_path cache = pmb_path_format("%s/cache/index%d", cpu.text, index);
		int64_t level = pmb_sysfs_number(cache.text, "level", 0);
		uint64_t bytes;

		if (level < 1)
			break;
		if (level > (int64_t)PMB_COUNT(host->cache_bytes) ||
		    pmb_sysfs_equals(cache.text, "type", "Instruction"))
			continue;
		bytes = (uint64_t)pmb_sysfs_number(cache.text, "size", 0) * PMB_KIB;
		host->cache_bytes[level - 1] = bytes;
		if (level > last_level) {
			last_level = level;
			host->last_cache_bytes = bytes;
			snprintf(sharers, sizeof(sharers), "cache/index%d/shared_cpu_list", index);
		}
	}
	read_groups(host, sharers, host->cache_of);
}

static int read_cpus(struct pmb_host *host, struct pmb_error *error)
{
	struct pmb_path cpus = pmb_path_format("%s/sys/devices/system/cpu", host->sysroot);
	cpu_set_t present;

	if (!pmb_sysfs_set(cpus.text, "online", &host->online) || !CPU_COUNT(&host->online))
		return pmb_fail(error, "check that sysfs is mounted on /sys",
				"cannot read a list of at most %d CPUs from %s/online", CPU_SETSIZE,
				cpus.text);
	pmb_sysfs_set(cpus.text, "present", &present);
	CPU_OR(&present, &present, &host->online);
	host->configured_cpus = (unsigned)CPU_COUNT(&present);
	host->allowed = host->online;
	if (!*host->sysroot && sched_getaffinity(0, sizeof(host->allowed), &host->allowed))
		return pmb_fail_errno(error, errno, "cannot read the CPU affinity");
	read_groups(host, "topology/thread_siblings_list", host->core_of);
	read_caches(host);
	read_cpuinfo(host);
	return 0;
}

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
		/* A container may see only its own group, at the top, so missing levels are normal.
		 */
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
	pmb_sysfs_text(directory.text, "meminfo", text, sizeof(text));
	cached = meminfo_bytes(text, " Active(file):") + meminfo_bytes(text, " Inactive(file):");
	dirty = meminfo_bytes(text, " Dirty:") + meminfo_bytes(text, " Writeback:");
	node->memory_bytes = meminfo_bytes(text, " MemTotal:");
	node->available_bytes = meminfo_bytes(text, " MemFree:") + cached - PMB_MIN(cached, dirty);
	if (host->available_bytes < host->kernel_available_bytes)
		node->available_bytes = PMB_MIN(node->available_bytes, host->available_bytes);
}

/* A row of distances has one column for each online node, whatever their ids. */
static int nearest_cpu_node(const struct pmb_host *host, const struct pmb_node *node)
{
	long shortest = LONG_MAX;
	char row[4096], *at = row;
	int nearest = node->id;

	if (CPU_COUNT(&node->cpus))
		return node->id;
	pmb_sysfs_text(node_directory(host, node->id).text, "distance", row, sizeof(row));
	for (size_t i = 0; i < host->node_count; i++) {
		long distance = strtol(at, &at, 10);

		if (CPU_COUNT(&host->nodes[i].cpus) && distance < shortest) {
			shortest = distance;
			nearest = host->nodes[i].id;
		}
	}
	return nearest;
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
		host->nodes->cpus = host->online;
		host->nodes->memory_bytes = host->memory_bytes;
		host->nodes->available_bytes = host->available_bytes;
		return 0;
	}
	for (size_t i = 0; i < host->node_count; i++) {
		host->nodes[i].id = pmb_cpus_nth(&ids, (unsigned)i);
		read_node(host, &host->nodes[i]);
	}
	for (size_t i = 0; i < host->node_count; i++)
		host->nodes[i].nearest_cpu_node = nearest_cpu_node(host, &host->nodes[i]);
	return 0;
}

static void read_variables(struct pmb_host *host)
{
	for (char **entry = environ; entry && *entry; entry++) {
		const char **grown;

		if (strncmp(*entry, "PMEM", strlen("PMEM")) != 0)
			continue;
		grown = (const char **)pmb_arena_grow(&host->arena, (void *)host->variables,
						      host->variable_count, sizeof(*grown));
		if (!grown)
			return;
		grown[host->variable_count++] = pmb_arena_copy(&host->arena, *entry);
		host->variables = grown;
	}
}

static const char *read_line(struct pmb_host *host, const char *name)
{
	char text[128];

	pmb_sysfs_text(host->sysroot, name, text, sizeof(text));
	return pmb_arena_copy(&host->arena, text);
}

int pmb_host_read(struct pmb_host *host, const char *sysroot, struct pmb_error *error)
{
	*host = (struct pmb_host){ .uid = geteuid() };
	host->sysroot = pmb_arena_copy(&host->arena, sysroot);
	host->name = read_line(host, "proc/sys/kernel/hostname");
	host->kernel = read_line(host, "proc/sys/kernel/osrelease");
	read_variables(host);
	if (read_cpus(host, error) || read_memory(host, error) || read_nodes(host, error) ||
	    (host->arena.failed && pmb_fail_memory(error))) {
		pmb_host_free(host);
		return -1;
	}
	return 0;
}

void pmb_host_free(struct pmb_host *host)
{
	pmb_arena_free(&host->arena);
	memset(host, 0, sizeof(*host));
}

const struct pmb_node *pmb_host_node(const struct pmb_host *host, int id)
{
	for (size_t i = 0; i < host->node_count; i++)
		if (host->nodes[i].id == id)
			return &host->nodes[i];
	return NULL;
}

const char *pmb_host_variable(const struct pmb_host *host, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < host->variable_count; i++)
		if (!strncmp(host->variables[i], name, length) && host->variables[i][length] == '=')
			return host->variables[i] + length + 1;
	return NULL;
}
