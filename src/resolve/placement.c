/* Gives each thread a CPU. */
#include "resolver.h"

#include <numaif.h>

static int refuse_cpus(const char *what, const cpu_set_t *asked, const cpu_set_t *there,
		       struct pmb_error *error)
{
	pmb_error_set(error, 0, NULL, "%s=%s is not available: this process can use %s", what,
		      pmb_format_cpus(asked).text, pmb_format_cpus(there).text);
	pmb_error_remedy(error, "choose among %s, or leave %s out", pmb_format_cpus(there).text,
			 what);
	return -1;
}

static bool within(const cpu_set_t *part, const cpu_set_t *whole)
{
	cpu_set_t both;

	CPU_AND(&both, part, whole);
	return CPU_EQUAL(&both, part);
}

/* Isolated CPUs, and those that taskset left out, are taken only on a node that has no others. */
static int confine_to_nodes(struct pmb_placement *placement, const struct pmb_job *job,
			    const struct pmb_host *host, struct pmb_error *error)
{
	const cpu_set_t preferred = placement->cpus;
	cpu_set_t nodes, own;

	CPU_ZERO(&nodes);
	CPU_ZERO(&placement->cpus);
	for (const struct pmb_node *node = host->nodes; node < host->nodes + host->node_count;
	     node++) {
		CPU_AND(&own, &node->cpus, &preferred);
		if (!CPU_COUNT(&own) && !placement->in_order)
			CPU_AND(&own, &node->cpus, &host->usable);
		if (CPU_COUNT(&own))
			CPU_SET(node->id, &nodes);
		if (CPU_ISSET(node->id, &job->numa_cpu_nodes))
			CPU_OR(&placement->cpus, &placement->cpus, &own);
	}
	if (!within(&job->numa_cpu_nodes, &nodes))
		return refuse_cpus("numa_cpu_nodes", &job->numa_cpu_nodes, &nodes, error);
	return 0;
}

static int set_memory_policy(struct pmb_placement *placement, const struct pmb_job *job,
			     const struct pmb_host *host, struct pmb_error *error)
{
	static const int policies[] = {
		[PMB_POLICY_DEFAULT] = MPOL_DEFAULT,	   [PMB_POLICY_LOCAL] = MPOL_PREFERRED,
		[PMB_POLICY_PREFER] = MPOL_PREFERRED,	   [PMB_POLICY_BIND] = MPOL_BIND,
		[PMB_POLICY_INTERLEAVE] = MPOL_INTERLEAVE,
	};
	const cpu_set_t usable = host->memory_nodes;

	if (!within(&job->memory_policy_nodes, &usable))
		return refuse_cpus("numa_mem_policy", &job->memory_policy_nodes, &usable, error);
	placement->memory_policy = policies[job->memory_policy];
	placement->memory_nodes = job->memory_policy_nodes;
	if (placement->memory_policy == MPOL_INTERLEAVE && !CPU_COUNT(&placement->memory_nodes))
		placement->memory_nodes = usable;
	return 0;
}

int pmb_placement_confine(struct pmb_placement *placement, const struct pmb_task *task,
			  struct pmb_arena *arena, struct pmb_error *error)
{
	const struct pmb_host *host = task->host;
	const struct pmb_job *job = task->job;
	bool by_cpu = CPU_COUNT(&job->cpus_allowed), by_node = CPU_COUNT(&job->numa_cpu_nodes);

	placement->cpu_of = pmb_arena_array(arena, task->threads, sizeof(*placement->cpu_of));
	if (!placement->cpu_of)
		return pmb_fail_memory(error);
	if (!within(&job->cpus_allowed, &host->usable))
		return refuse_cpus("cpus_allowed", &job->cpus_allowed, &host->usable, error);
	placement->cpus = by_cpu ? job->cpus_allowed : host->allowed;
	placement->asked = by_cpu || by_node;
	placement->in_order = by_cpu;
	placement->remote_node = PMB_NO_NODE;
	if (by_node && confine_to_nodes(placement, job, host, error))
		return -1;
	placement->outside = !within(&placement->cpus, &host->allowed);
	placement->floats =
		by_cpu && job->cpus_policy == PMB_SHARED && CPU_COUNT(&placement->cpus) > 1;
	return set_memory_policy(placement, job, host, error);
}

struct occupancy {
	unsigned short cpu[CPU_SETSIZE];
	unsigned short core[CPU_SETSIZE];
};

static const struct pmb_device *device_of(const struct pmb_task *task, unsigned thread)
{
	return &task->targets.claims[pmb_task_target(task, thread, 0)]->target.device;
}

/* The CPUs that are nearest to the thread's target. If none is known to be, all are. */
static cpu_set_t home_of(const struct pmb_task *task, unsigned thread)
{
	cpu_set_t home = pmb_device_home(task->host, device_of(task, thread));

	return CPU_COUNT(&home) ? home : task->host->online;
}

/* The best is a free CPU; then one near the target; then one whose whole core is free. */
static int best_cpu(const struct pmb_placement *placement, const struct occupancy *taken,
		    const cpu_set_t *home, const struct pmb_host *host)
{
	uint64_t best_cost = UINT64_MAX;
	int best = 0, left = CPU_COUNT(&placement->cpus);

	for (int cpu = 0; left; cpu++) {
		uint64_t cost = (uint64_t)taken->cpu[cpu] << 32;

		if (!CPU_ISSET(cpu, &placement->cpus))
			continue;
		left--;
		if (!placement->in_order)
			cost |= !CPU_ISSET(cpu, home) << 16 | taken->core[host->core_of[cpu]];
		if (cost < best_cost) {
			best_cost = cost;
			best = cpu;
		}
	}
	return best;
}

static unsigned count_cores(const struct pmb_task *task, const struct pmb_host *host)
{
	cpu_set_t home = task->placement.asked ? host->online : home_of(task, 0), near, all;

	CPU_ZERO(&near);
	CPU_ZERO(&all);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &task->placement.cpus))
			continue;
		CPU_SET(host->core_of[cpu], &all);
		if (CPU_ISSET(cpu, &home))
			CPU_SET(host->core_of[cpu], &near);
	}
	return CPU_COUNT(&near) ? CPU_COUNT(&near) : CPU_COUNT(&all);
}

static void place_task(struct pmb_task *task, struct occupancy *taken, bool keep)
{
	const struct pmb_host *host = task->host;
	struct pmb_placement *placement = &task->placement;

	for (unsigned thread = 0; thread < task->threads; thread++) {
		cpu_set_t home = home_of(task, thread);
		int cpu = best_cpu(placement, taken, &home, host);

		taken->cpu[cpu]++;
		taken->core[host->core_of[cpu]]++;
		if (!keep)
			continue;
		placement->cpu_of[thread] = (short)cpu;
		if (!CPU_ISSET(cpu, &home)) {
			placement->remote_node = device_of(task, thread)->node;
			placement->home_node = host->node_of[pmb_cpus_nth(&home, 0)];
		}
	}
}

static void narrow(struct pmb_task *task, const struct occupancy *taken)
{
	struct pmb_placement *placement = &task->placement;

	placement->core_count = count_cores(task, task->host) / task->world->peer_count;
	if (task->kind->spreads) {
		cpu_set_t near = home_of(task, 0);

		CPU_AND(&near, &near, &placement->cpus);
		if (!placement->asked && CPU_COUNT(&near))
			placement->cpus = near;
		placement->floats = true;
	}
	if (!placement->floats)
		CPU_ZERO(&placement->cpus);
	for (unsigned thread = 0; thread < task->threads; thread++) {
		CPU_SET(placement->cpu_of[thread], &placement->cpus);
		placement->oversubscribed |= taken->cpu[placement->cpu_of[thread]] > 1;
	}
}

/* Ranks that share their CPUs all work out the same choices, and each keeps its own. */
void pmb_point_place(struct pmb_point *point, const struct pmb_world *world)
{
	struct pmb_task *end = point->tasks + point->task_count;
	struct occupancy taken = { 0 };
	bool all_ranks = false;

	/* Where a job takes CPUs whatever the launcher gave a rank, all those of the host meet. */
	for (const struct pmb_task *task = point->tasks; task < end; task++)
		all_ranks |= task->placement.outside ||
			     (task->placement.in_order &&
			      CPU_EQUAL(&task->host->usable, &task->host->online));
	for (unsigned peer = 0; peer < (all_ranks ? world->local_size : world->peer_count); peer++)
		/* Those with the least freedom choose first. */
		for (int freedom = 0; freedom < 3; freedom++)
			for (struct pmb_task *task = point->tasks; task < end; task++)
				if (freedom == (task->placement.asked ? task->placement.floats : 2))
					place_task(task, &taken,
						   peer == (all_ranks ? world->local_rank
								      : world->peer_rank));
	for (struct pmb_task *task = point->tasks; task < end; task++)
		narrow(task, &taken);
}
