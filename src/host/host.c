/* The machine, its CPUs and their caches. */
#include "facts.h"

#include "pmbench/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Enough for the first CPU of /proc/cpuinfo; the kernel formats no more CPUs than are read. */
#define CPUINFO_BYTES 6144
/* The kernel refuses a mask that is shorter than the number of possible CPUs. */
#define WIDE_SETS 16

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

/* Each of the @flags has a blank on both sides. */
static unsigned parse_features(const char *flags)
{
	unsigned found = 0;

	for (size_t i = 0; i < PMB_COUNT(features); i++) {
		bool all = true;

		for (size_t j = 0; j < PMB_COUNT(features[i].flags) && features[i].flags[j]; j++)
			all = all &&
			      strstr(flags, pmb_format_text(" %s ", features[i].flags[j]).text);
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
	host->features = parse_features(
		pmb_arena_printf(arena, " %s ", cpuinfo_value(arena, text, "flags")));
	host->guest = host->features & PMB_CPU_HYPERVISOR ||
		      pmb_sysfs_equals(host->sysroot, "sys/class/dmi/id/sys_vendor", "QEMU");
	host->cpu_vendor = cpuinfo_value(arena, text, "vendor_id");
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

/* Asking for every CPU shows what the cpuset grants, whichever version of cgroups it is in. */
static int read_affinity(struct pmb_host *host, struct pmb_error *error)
{
	cpu_set_t own[WIDE_SETS], all[WIDE_SETS];

	if (sched_getaffinity(0, sizeof(own), own))
		return pmb_fail_errno(error, errno, "cannot read the CPU affinity");
	if (!CPU_COUNT(own))
		return pmb_fail(error, "start it on lower-numbered CPUs, with taskset",
				"pmbench can use only CPUs 0 to %d", CPU_SETSIZE - 1);
	host->allowed = host->usable = *own;
	if (CPU_EQUAL(own, &host->online) ||
	    sched_setaffinity(0, sizeof(host->online), &host->online))
		return 0;
	if (!sched_getaffinity(0, sizeof(all), all))
		host->usable = *all;
	if (sched_setaffinity(0, sizeof(own), own))
		return pmb_fail_errno(error, errno, "cannot set the CPU affinity");
	return 0;
}

static int read_cpus(struct pmb_host *host, struct pmb_error *error)
{
	struct pmb_path cpus = pmb_path_format("%s/sys/devices/system/cpu", host->sysroot);
	cpu_set_t present;

	if (!pmb_sysfs_set(cpus.text, "online", &host->online) || !CPU_COUNT(&host->online))
		return pmb_fail(error, "check that sysfs is mounted on /sys",
				"cannot read the list of CPUs from %s/online", cpus.text);
	pmb_sysfs_set(cpus.text, "present", &present);
	CPU_OR(&present, &present, &host->online);
	host->configured_cpus = (unsigned)CPU_COUNT(&present);
	host->allowed = host->usable = host->online;
	if (!*host->sysroot && read_affinity(host, error))
		return -1;
	read_groups(host, "topology/core_siblings_list", host->socket_of);
	read_groups(host, "topology/thread_siblings_list", host->core_of);
	read_caches(host);
	read_cpuinfo(host);
	return 0;
}

/* Those that libpmem, libpmem2 and libpmemblk read. Any other may hold a secret. */
static bool is_pmdks(const char *variable)
{
	const struct pmb_text name = pmb_format_text("%.*s", (int)strcspn(variable, "="), variable);

	return PMB_AMONG(name.text, "PMEM_AVX", "PMEM_AVX512F", "PMEM_IS_PMEM_FORCE",
			 "PMEM_LOG_FILE", "PMEM_LOG_LEVEL", "PMEM_MMAP_HINT", "PMEM_MOVDIR64B",
			 "PMEM_MOVNT_THRESHOLD", "PMEM_NO_CLFLUSHOPT", "PMEM_NO_CLWB",
			 "PMEM_NO_FLUSH", "PMEM_NO_GENERIC_MEMCPY", "PMEM_NO_MOVNT",
			 "PMEM_WC_WORKAROUND", "PMEM2_FORCE_GRANULARITY", "PMEM2_LOG_FILE",
			 "PMEM2_LOG_LEVEL", "PMEMBLK_CONF", "PMEMBLK_CONF_FILE", "PMEMBLK_LOG_FILE",
			 "PMEMBLK_LOG_LEVEL");
}

static void read_variables(struct pmb_host *host)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (is_pmdks(*entry))
			PMB_PUSH(&host->arena, host->variables, host->variable_count,
				 pmb_arena_copy(&host->arena, *entry));
}

int pmb_host_read(struct pmb_host *host, const char *sysroot, struct pmb_error *error)
{
	*host = (struct pmb_host){ .uid = geteuid() };
	host->sysroot = pmb_arena_copy(&host->arena, sysroot);
	host->name = pmb_arena_copy(&host->arena,
				    pmb_sysfs_word(sysroot, "proc/sys/kernel/hostname").text);
	host->kernel = pmb_arena_copy(&host->arena,
				      pmb_sysfs_word(sysroot, "proc/sys/kernel/osrelease").text);
	read_variables(host);
	pmb_sysfs_index_devices(host);
	if (read_cpus(host, error) || pmb_host_read_memory(host, error) ||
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

uint64_t pmb_host_cache_bytes(const struct pmb_host *host, const cpu_set_t *cpus)
{
	cpu_set_t caches, cores;

	CPU_ZERO(&caches);
	CPU_ZERO(&cores);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		CPU_SET(host->cache_of[cpu], &caches);
		CPU_SET(host->core_of[cpu], &cores);
	}
	return CPU_COUNT(&caches) * host->last_cache_bytes +
	       (host->cache_bytes[2] ? CPU_COUNT(&cores) * host->cache_bytes[1] : 0);
}

uint64_t pmb_host_uncached_bytes(const struct pmb_host *host)
{
	const uint64_t unit = 256 * PMB_MIB;
	const int first = pmb_cpus_nth(&host->online, 0);
	uint64_t room = host->memory_bytes;
	cpu_set_t socket;

	CPU_ZERO(&socket);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &host->online) && host->socket_of[cpu] == host->socket_of[first])
			CPU_SET(cpu, &socket);
	/* A small guest or container may be shown all the cache of a large host. */
	while (room > 2 * host->available_bytes)
		room /= 2;
	return PMB_MIN(pmb_round_up(16 * pmb_host_cache_bytes(host, &socket), unit),
		       pmb_round_down(room / 4, unit));
}
