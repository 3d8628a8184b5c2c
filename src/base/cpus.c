#include "pmbench/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool take_number(const char **text, unsigned long *number)
{
	char *end;

	*text += strspn(*text, " \t");
	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtoul(*text, &end, 10);
	*text = end + strspn(end, " \t\n");
	return *number < CPU_SETSIZE;
}

bool pmb_parse_cpus(const char *text, cpu_set_t *cpus)
{
	unsigned long first, last;

	CPU_ZERO(cpus);
	text += strspn(text, " \t\n");
	while (*text) {
		if (!take_number(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_number(&text, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			CPU_SET(first, cpus);
		if (*text && *text++ != ',')
			return false;
	}
	return true;
}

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
