/* How the HPC tool behind a layout would have measured a job. */
#include "worker.h"

struct pmb_tool pmb_tool_of(const struct pmb_task *task)
{
	const char *name = pmb_layout_tools[task->pattern.layout.kind];

	if (task->pattern.layout.kind == PMB_LAYOUT_MPI_IO_TEST)
		return (struct pmb_tool){ name, "MB/s", 1000000 };
	return name ? (struct pmb_tool){ name, "MiB/s", PMB_MIB } : (struct pmb_tool){ 0 };
}

/* Merging then takes the slowest thread, as each tool does. The sync comes after all have closed.
 */
void pmb_tool_time(struct pmb_tool *tool, const struct pmb_worker *worker, uint64_t runtime_ns)
{
	const struct pmb_window *window = &worker->window;

	if (!worker->task->pattern.layout.kind || !window->finished)
		return;
	if (worker->task->pattern.layout.kind == PMB_LAYOUT_MPI_IO_TEST)
		runtime_ns = (uint64_t)(window->latency[PMB_READ].moments.sum_ns +
					window->latency[PMB_WRITE].moments.sum_ns);
	tool->ns = runtime_ns;
	tool->sync_ns = window->sync_ns;
}

bool pmb_tool_reads_own_cache(const struct pmb_task *task)
{
	return task->pattern.layout.kind && task->io.reads && task->method.page_cache &&
	       !task->invalidate && !(task->shift && task->world->shift_crosses);
}
