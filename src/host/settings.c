/* The machine's settings that move the figures. pmbench records them, and changes none. */
#include "facts.h"

#include "pmbench/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Each gives "" where the machine does not tell. */
typedef struct pmb_text reader(const struct pmb_host *host, int cpu);

static struct pmb_text governor(const struct pmb_host *host, int cpu)
{
	return pmb_sysfs_word(
		host->sysroot,
		pmb_format_text("sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu).text);
}

static struct pmb_text smt(const struct pmb_host *host, int cpu)
{
	for (cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &host->online) && host->core_of[cpu] != cpu)
			return pmb_format_text("on");
	return pmb_format_text("off");
}

/* Its two bits are balancing between sockets, and promotion between tiers of memory. */
static struct pmb_text numa_balancing(const struct pmb_host *host, int cpu)
{
	static const char *const words[] = { "off", "on", "tiering", "on with tiering" };
	uint64_t mode = pmb_sysfs_number(host->sysroot, "proc/sys/kernel/numa_balancing", -1);

	(void)cpu;
	return pmb_format_text("%s", mode < PMB_COUNT(words) ? words[mode] : "");
}

static struct pmb_text huge_pages(const struct pmb_host *host, int cpu)
{
	struct pmb_text all =
		pmb_sysfs_word(host->sysroot, "sys/kernel/mm/transparent_hugepage/enabled");
	const char *chosen = strchrnul(all.text, '[');

	(void)cpu;
	chosen += *chosen == '[';
	return pmb_format_text("%.*s", (int)strcspn(chosen, "]"), chosen);
}

/*
 * A bit of this register turns one prefetcher off. Only root can read it, with the msr module
 * loaded. AMD has had it since Zen 4, and a hypervisor makes its value up.
 */
static struct pmb_text prefetchers(const struct pmb_host *host, int cpu)
{
	bool intel = !strcmp(host->cpu_vendor, "GenuineIntel");
	uint64_t value, mask = intel ? 0xf : 0x2f;
	ssize_t bytes;
	int fd;

	if (host->guest || (!intel && strcmp(host->cpu_vendor, "AuthenticAMD") != 0))
		return (struct pmb_text){ "" };
	fd = open(pmb_path_format("%s/dev/cpu/%d/msr", host->sysroot, cpu).text,
		  O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return (struct pmb_text){ "" };
	bytes = pread(fd, &value, sizeof(value), intel ? 0x1a4 : 0xc0000108);
	close(fd);
	if (bytes != sizeof(value))
		return (struct pmb_text){ "" };
	value &= mask;
	if (value && value != mask)
		return pmb_format_text("some off (0x%" PRIx64 ")", value);
	return pmb_format_text(value ? "off" : "on");
}

static const struct setting {
	const char *key;
	reader *read;
	bool per_cpu;
} settings[PMB_HOST_SETTINGS] = {
	[PMB_SETTING_GOVERNOR] = { "governor", governor, true },
	{ "smt", smt },
	{ "numa_balancing", numa_balancing },
	{ "transparent_hugepage", huge_pages },
	{ "prefetchers", prefetchers, true },
};

struct pmb_host_setting pmb_host_setting(const struct pmb_host *host, size_t index)
{
	const struct setting *row = &settings[index];
	struct pmb_host_setting found = { row->key,
					  row->read(host, pmb_cpus_nth(&host->online, 0)) };

	for (int cpu = 0; *found.value.text && row->per_cpu && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &host->online) &&
		    strcmp(found.value.text, row->read(host, cpu).text) != 0)
			return (struct pmb_host_setting){ row->key, { "mixed" } };
	if (!*found.value.text)
		PMB_SET_TEXT(found.value.text, "unknown");
	return found;
}
