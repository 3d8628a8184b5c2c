/* Released keys stay: add to these tables, and never rename or remove. */
#include "schema.h"

#define FIELD(key, kind, member)                                                                   \
	{                                                                                          \
		key, PMB_FIELD_##kind, offsetof(struct OWNER, member)                              \
	}

/* A struct pmb_figures is the first member of a thread and of a repeat. */
#define FIGURES(key, member)                                                                       \
	{                                                                                          \
		key, PMB_FIELD_COUNT, offsetof(struct pmb_figures, member)                         \
	}
#define FIGURES_FIELDS                                                                             \
	FIGURES("runtime_ns", runtime_ns), FIGURES("read_ios", ops[PMB_READ]),                     \
		FIGURES("read_bytes", bytes[PMB_READ]), FIGURES("write_ios", ops[PMB_WRITE]),      \
		FIGURES("write_bytes", bytes[PMB_WRITE])

#define OWNER pmb_figures
const struct pmb_field pmb_figures_fields[] = {
	FIGURES_FIELDS,
	FIELD("read_idle_ns", COUNT_OR_NULL, idle_ns[PMB_READ]),
	FIELD("write_idle_ns", COUNT_OR_NULL, idle_ns[PMB_WRITE]),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_entry
const struct pmb_field pmb_entry_fields[] = {
	FIELD("point", COUNT, point),
	FIELD("job", COUNT, job),
	FIELD("clone", COUNT, clone),
	FIELD("partial", FLAG, partial),
	FIELD("engine", TEXT, engine),
	FIELD("read_method", TEXT_OR_NULL, methods[PMB_READ]),
	FIELD("write_method", TEXT_OR_NULL, methods[PMB_WRITE]),
	FIELD("timing", TEXT, timing),
	FIELD("timer_floor_ns", COUNT, timer_floor_ns),
	FIELD("workload", TEXT, workload),
	FIELD("pattern", TEXT, pattern),
	FIELD("medium", TEXT, medium),
	FIELD("dax", FLAG, dax),
	FIELD("emulated", FLAG, emulated),
	FIELD("volatile", FLAG, is_volatile),
	FIELD("namespace_mode", TEXT_OR_NULL, namespace_mode),
	FIELD("persistence_domain", TEXT_OR_NULL, persistence_domain),
	FIELD("device_node", INDEX, device_node),
	FIELD("page_size", COUNT_OR_NULL, page_bytes),
	FIELD("working_set_bytes", COUNT, working_set_bytes),
	FIELD("runtime_ns", COUNT, total.runtime_ns),
	FIELD("read_idle_ns", COUNT_OR_NULL, total.idle_ns[PMB_READ]),
	FIELD("write_idle_ns", COUNT_OR_NULL, total.idle_ns[PMB_WRITE]),
	FIELD("thread_ns", COUNT, usage.thread_ns),
	FIELD("user_ns", COUNT, usage.user_ns),
	FIELD("system_ns", COUNT, usage.system_ns),
	FIELD("good_sectors", COUNT_OR_NULL, good_sectors),
	FIELD("bad_sectors", COUNT_OR_NULL, bad_sectors),
	FIELD("tool", TEXT_OR_NULL, tool),
	FIELD("tool_ns", COUNT_OR_NULL, tool_ns),
	FIELD("sync_ns", COUNT_OR_NULL, sync_ns),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_thread
const struct pmb_field pmb_thread_fields[] = {
	FIELD("cpu", INDEX, cpu),
	FIELD("node", INDEX, node),
	FIELD("rank", INDEX, rank),
	FIELD("job", INDEX, job),
	FIELD("host", TEXT_OR_NULL, host),
	FIGURES_FIELDS,
	{ NULL },
};
#undef OWNER

#define OWNER pmb_repeat
const struct pmb_field pmb_repeat_fields[] = {
	FIGURES_FIELDS,
	FIELD("read_idle_ns", COUNT_OR_NULL, figures.idle_ns[PMB_READ]),
	FIELD("write_idle_ns", COUNT_OR_NULL, figures.idle_ns[PMB_WRITE]),
	FIELD("read_p50_ns", COUNT_OR_NULL, p50_ns[PMB_READ]),
	FIELD("read_p99_ns", COUNT_OR_NULL, p99_ns[PMB_READ]),
	FIELD("write_p50_ns", COUNT_OR_NULL, p50_ns[PMB_WRITE]),
	FIELD("write_p99_ns", COUNT_OR_NULL, p99_ns[PMB_WRITE]),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_warning
const struct pmb_field pmb_warning_fields[] = {
	FIELD("id", TEXT, id),
	FIELD("message", TEXT, message),
	FIELD("remedy", TEXT, remedy),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_machine
const struct pmb_field pmb_machine_fields[] = {
	FIELD("name", TEXT, name),
	FIELD("kernel", TEXT, kernel),
	FIELD("uid", COUNT, uid),
	FIELD("cpu", TEXT, cpu),
	FIELD("cpus", COUNT, cpu_count),
	FIELD("l1_bytes", COUNT, cache_bytes[0]),
	FIELD("l2_bytes", COUNT, cache_bytes[1]),
	FIELD("l3_bytes", COUNT, cache_bytes[2]),
	FIELD("timer", TEXT, timer),
	FIELD("timer_floor_ns", COUNT, timer_floor_ns),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_machine_node
const struct pmb_field pmb_node_fields[] = {
	FIELD("id", INDEX, id),
	FIELD("cpus", TEXT, cpus),
	FIELD("memory_bytes", COUNT, memory_bytes),
	{ NULL },
};
#undef OWNER

#define OWNER pmb_skipped
const struct pmb_field pmb_skipped_fields[] = {
	FIELD("name", TEXT, name),
	FIELD("reason", TEXT, reason),
	FIELD("remedy", TEXT, remedy),
	{ NULL },
};
