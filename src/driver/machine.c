#include "machine.h"

#include <string.h>

void pmb_machine_describe(struct pmb_machine *machine, const struct pmb_host *host,
			  const struct pmb_clock *clock, struct pmb_arena *arena)
{
	*machine = (struct pmb_machine){
		.name = pmb_arena_copy(arena, host->name),
		.kernel = pmb_arena_copy(arena, host->kernel),
		.cpu = pmb_arena_copy(arena, host->cpu_model),
		.timer = pmb_clock_name(clock),
		.uid = host->uid,
		.cpu_count = CPU_COUNT(&host->online),
		.timer_floor_ns = clock->floor_ns,
		.nodes = pmb_arena_array(arena, host->node_count, sizeof(*machine->nodes)),
		.variables =
			pmb_arena_array(arena, host->variable_count, sizeof(*machine->variables)),
		.settings = pmb_arena_array(arena, PMB_HOST_SETTINGS, sizeof(*machine->settings)),
	};
	memcpy(machine->cache_bytes, host->cache_bytes, sizeof(machine->cache_bytes));
	if (arena->failed)
		return;
	for (const struct pmb_node *node = host->nodes; machine->node_count < host->node_count;
	     node++)
		machine->nodes[machine->node_count++] = (struct pmb_machine_node){
			node->id, pmb_arena_copy(arena, pmb_format_cpus(&node->cpus).text),
			node->memory_bytes
		};
	for (; machine->setting_count < PMB_HOST_SETTINGS; machine->setting_count++) {
		struct pmb_host_setting setting = pmb_host_setting(host, machine->setting_count);

		machine->settings[machine->setting_count] =
			(struct pmb_key_value){ setting.key,
						pmb_arena_copy(arena, setting.value.text) };
	}
	for (size_t i = 0; i < host->variable_count; i++) {
		const char *text = host->variables[i];
		int length = (int)strcspn(text, "=");

		machine->variables[machine->variable_count++] = (struct pmb_key_value){
			pmb_arena_printf(arena, "%.*s", length, text),
			pmb_arena_copy(arena, text + length + (text[length] != 0)),
		};
	}
}
