#include "pmbench/pool.h"

#include <errno.h>
#include <numa.h>
#include <numaif.h>

int pmb_pin(const struct pmb_host *host, const cpu_set_t *cpus, int policy, const cpu_set_t *nodes,
	    struct pmb_error *error)
{
	cpu_set_t copy = *cpus;
	struct bitmask mask = { CPU_SETSIZE, (unsigned long *)&copy };

	if (numa_sched_setaffinity(0, &mask))
		return pmb_fail_errno(error, errno, "cannot run on CPUs %s",
				      pmb_format_cpus(cpus).text);
	/* With one node every policy means the same, and containers often forbid the call. */
	if (host->node_count > 1 &&
	    set_mempolicy(policy, (const unsigned long *)nodes, CPU_SETSIZE) &&
	    policy != MPOL_DEFAULT)
		return pmb_fail_errno(error, errno, "cannot take memory from nodes %s",
				      pmb_format_cpus(nodes).text);
	return 0;
}
