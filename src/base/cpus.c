#include "pmbench/base.h"

struct pmb_cpu_list pmb_format_cpus(const cpu_set_t *cpus)
{
	struct pmb_cpu_list out = { "" };

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int first = cpu;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
			cpu++;
		pmb_append(out.text, sizeof(out.text), "%s%d", *out.text ? "," : "", first);
		if (cpu > first)
			pmb_append(out.text, sizeof(out.text), "-%d", cpu);
	}
	return out;
}

int pmb_cpus_nth(const cpu_set_t *cpus, unsigned index)
{
	index %= (unsigned)CPU_COUNT(cpus);
	for (int cpu = 0;; cpu++)
		if (CPU_ISSET(cpu, cpus) && !index--)
			return cpu;
}
