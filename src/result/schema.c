/* Released keys stay: add to these tables, and never rename or remove. */
#include "schema.h"

#define LIST(key, member, count, item_fields)                                                      \
	PMB_FIELD(key, LIST, member), .fields = (item_fields),                                     \
				      .count_offset = offsetof(struct OWNER, count),               \
				      .item_bytes = sizeof(*(struct OWNER){ 0 }.member)

#define WORD(key, member, names)                                                                   \
	PMB_FIELD(key, WORD, member), .words = (names), .word_count = PMB_COUNT(names)

static const char *const durabilities[] = PMB_NAMES(PMB_DURABILITIES);
static const char *const tear_verdicts[] = PMB_NAMES(PMB_TEAR_VERDICTS);
static const char *const medium_types[] = PMB_NAMES(PMB_MEDIUM_TYPES);
static const char *const engine_classes[] = PMB_NAMES(PMB_ENGINE_CLASSES);
static const char *const sources[] = PMB_NAMES(PMB_SOURCES);
static const char *const orders[] = PMB_NAMES(PMB_ACCESS_ORDERS);

#define OWNER pmb_figures
static const struct pmb_field amount_fields[] = {
	{ PMB_FIELD("runtime_ns", COUNT, runtime_ns) },
	{ PMB_FIELD("read_ios", COUNT, ops[PMB_READ]) },
	{ PMB_FIELD("read_bytes", COUNT, bytes[PMB_READ]) },
	{ PMB_FIELD("write_ios", COUNT, ops[PMB_WRITE]) },
	{ PMB_FIELD("write_bytes", COUNT, bytes[PMB_WRITE]) },
	{ NULL },
};

const struct pmb_field pmb_figures_fields[] = {
	{ "", PMB_FIELD_INLINE, .fields = amount_fields },
	{ PMB_FIELD("read_idle_ns", COUNT, idle_ns[PMB_READ]), .optional = true },
	{ PMB_FIELD("write_idle_ns", COUNT, idle_ns[PMB_WRITE]), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_thread_figures
static const struct pmb_field thread_fields[] = {
	{ PMB_FIELD("cpu", INDEX, cpu), .optional = true },
	{ PMB_FIELD("node", INDEX, node), .optional = true },
	{ PMB_FIELD("rank", INDEX, rank), .optional = true },
	{ PMB_FIELD("job", INDEX, job), .optional = true },
	{ PMB_FIELD("host", TEXT, host), .optional = true },
	{ PMB_FIELD("", INLINE, figures), .fields = amount_fields },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_repeat
static const struct pmb_field repeat_fields[] = {
	{ PMB_FIELD("", INLINE, figures), .fields = pmb_figures_fields },
	{ PMB_FIELD("read_p50_ns", COUNT, p50_ns[PMB_READ]), .optional = true },
	{ PMB_FIELD("read_p99_ns", COUNT, p99_ns[PMB_READ]), .optional = true },
	{ PMB_FIELD("write_p50_ns", COUNT, p50_ns[PMB_WRITE]), .optional = true },
	{ PMB_FIELD("write_p99_ns", COUNT, p99_ns[PMB_WRITE]), .optional = true },
	{ PMB_FIELD("read_mean_ns", COUNT, mean_ns[PMB_READ]), .optional = true },
	{ PMB_FIELD("write_mean_ns", COUNT, mean_ns[PMB_WRITE]), .optional = true },
	{ PMB_FIELD("commit_p50_ns", COUNT, commit_ns), .optional = true },
	{ PMB_FIELD("figure", FIGURE, figure), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_work
static const struct pmb_field work_fields[] = {
	{ WORD("engine_class", engine, engine_classes), .optional = true },
	{ WORD("source", source, sources), .optional = true },
	{ WORD("order", order, orders), .optional = true },
	{ PMB_FIELD("from_fio", FLAG, from_fio) },
	{ PMB_FIELD("uniform", FLAG, uniform) },
	{ PMB_FIELD("time_limited", FLAG, time_limited) },
	{ PMB_FIELD("time_based", FLAG, time_based) },
	{ PMB_FIELD("thinks", FLAG, thinks) },
	{ PMB_FIELD("invalidates", FLAG, invalidates) },
	{ PMB_FIELD("prefaults", FLAG, prefaults) },
	{ PMB_FIELD("verifies", FLAG, verifies) },
	{ PMB_FIELD("cached_stores", FLAG, cached_stores) },
	{ PMB_FIELD("built_stack", FLAG, built_stack) },
	{ PMB_FIELD("lists_percentiles", FLAG, lists_percentiles) },
	{ PMB_FIELD("in_rounds", FLAG, in_rounds), .optional = true },
	{ PMB_FIELD("until_decided", FLAG, until_decided), .optional = true },
	{ PMB_FIELD("to_plateau", FLAG, to_plateau), .optional = true },
	{ PMB_FIELD("other_threads", FLAG, other_threads), .optional = true },
	{ PMB_FIELD("lower_is_better", FLAG, lower_is_better), .optional = true },
	{ PMB_FIELD("time_is_figure", FLAG, time_is_figure), .optional = true },
	{ PMB_FIELD("loops", COUNT, loops), .optional = true },
	{ PMB_FIELD("iodepth", COUNT, iodepth), .optional = true },
	{ PMB_FIELD("block_bytes", COUNT, block_bytes), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_entry
const struct pmb_field pmb_job_fields[] = {
	{ PMB_FIELD("jobname", TEXT, name) },
	{ PMB_FIELD("groupid", COUNT, group_id) },
	{ PMB_FIELD("ctx", COUNT, usage.switches), PMB_MERGE_SUM },
	{ PMB_FIELD("majf", COUNT, usage.major_faults), PMB_MERGE_SUM },
	{ PMB_FIELD("minf", COUNT, usage.minor_faults), PMB_MERGE_SUM },
	{ NULL },
};

const struct pmb_field pmb_entry_fields[] = {
	{ WORD("mode", mode, pmb_io_mode_names), .optional = true, .first_is_null = true },
	{ PMB_FIELD("point", COUNT, point) },
	{ PMB_FIELD("job", COUNT, job) },
	{ PMB_FIELD("clone", COUNT, first_thread) },
	{ PMB_FIELD("partial", FLAG, partial), PMB_MERGE_SUM },
	{ PMB_FIELD("checks", TEXT, checks), .optional = true },
	{ PMB_FIELD("engine", TEXT, engine) },
	{ PMB_FIELD("read_method", TEXT, methods[PMB_READ]), .optional = true },
	{ PMB_FIELD("write_method", TEXT, methods[PMB_WRITE]), .optional = true },
	{ WORD("timing", timing, pmb_timing_names) },
	{ PMB_FIELD("timer_floor_ns", COUNT, timer_floor_ns) },
	{ PMB_FIELD("workload", TEXT, workload) },
	{ PMB_FIELD("pattern", TEXT, pattern) },
	{ PMB_FIELD("work", OBJECT, work), .fields = work_fields, .optional = true },
	{ PMB_FIELD("chase", FLAG, chase), .optional = true },
	{ WORD("durability", durability, durabilities), .optional = true, .first_is_null = true },
	{ PMB_FIELD("durable_every", COUNT, durable_every), .optional = true },
	{ PMB_FIELD("paced", FLAG, paced), .optional = true },
	{ PMB_FIELD("appends", FLAG, appends), .optional = true },
	{ PMB_FIELD("allocates", FLAG, allocates), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("medium", TEXT, medium) },
	{ PMB_FIELD("filesystem", TEXT, filesystem), .optional = true },
	{ PMB_FIELD("page_cache", FLAG, page_cache), .optional = true },
	{ PMB_FIELD("dax", FLAG, dax) },
	{ PMB_FIELD("emulated", FLAG, emulated) },
	{ PMB_FIELD("maybe_emulated", FLAG, memory.maybe_emulated), .optional = true },
	{ PMB_FIELD("volatile", FLAG, is_volatile) },
	{ WORD("medium_type", memory.type, medium_types), .optional = true },
	{ PMB_FIELD("persistent", ANSWER, memory.persistent), .optional = true },
	{ PMB_FIELD("interleave_ways", COUNT, memory.interleave_ways), .optional = true },
	{ PMB_FIELD("socket_modules", COUNT, memory.rated.socket_modules), .optional = true },
	{ PMB_FIELD("module_bytes", COUNT, memory.rated.module_bytes), .optional = true },
	{ PMB_FIELD("module_series", COUNT, memory.rated.module_series), .optional = true },
	{ PMB_FIELD("firmware_read_ns", COUNT, memory.rated.firmware_ns), .optional = true },
	{ PMB_FIELD("link_bw_bytes", COUNT, memory.rated.link_bytes), .optional = true },
	{ PMB_FIELD("firmware_read_bw_bytes", COUNT, memory.rated.firmware_bytes[PMB_READ]),
	  .optional = true },
	{ PMB_FIELD("firmware_write_bw_bytes", COUNT, memory.rated.firmware_bytes[PMB_WRITE]),
	  .optional = true },
	{ PMB_FIELD("namespace_mode", TEXT, namespace_mode), .optional = true },
	{ PMB_FIELD("namespace", TEXT, namespace_name), .optional = true },
	{ PMB_FIELD("sector_bytes", COUNT, sector_bytes), .optional = true },
	{ PMB_FIELD("asked_direct", ANSWER, asked_direct), .optional = true },
	{ PMB_FIELD("setup", TEXT, setup), .optional = true },
	{ PMB_FIELD("fstab", TEXT, fstab), .optional = true },
	{ PMB_FIELD("persistence_domain", TEXT, persistence_domain), .optional = true },
	{ PMB_FIELD("device_node", INDEX, device_node), .optional = true },
	{ PMB_FIELD("page_size", COUNT, page_bytes), PMB_MERGE_LEAST, .optional = true },
	{ PMB_FIELD("working_set_bytes", COUNT, working_set_bytes) },
	{ PMB_FIELD("runtime_ns", COUNT, total.runtime_ns) },
	{ PMB_FIELD("read_idle_ns", COUNT, total.idle_ns[PMB_READ]), .optional = true },
	{ PMB_FIELD("write_idle_ns", COUNT, total.idle_ns[PMB_WRITE]), .optional = true },
	{ PMB_FIELD("thread_ns", COUNT, usage.thread_ns), PMB_MERGE_SUM },
	{ PMB_FIELD("user_ns", COUNT, usage.user_ns), PMB_MERGE_SUM },
	{ PMB_FIELD("system_ns", COUNT, usage.system_ns), PMB_MERGE_SUM },
	{ PMB_FIELD("timed_syncs", COUNT, timed_syncs), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("timed_sync_ns", COUNT, timed_sync_ns), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("last_sync_ns", COUNT, last_sync_ns), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("commit_ns", LATENCY, commit), .optional = true },
	{ PMB_FIELD("device_read_bytes", COUNT, device_bytes[PMB_READ]), PMB_MERGE_SUM,
	  .optional = true },
	{ PMB_FIELD("device_write_bytes", COUNT, device_bytes[PMB_WRITE]), PMB_MERGE_SUM,
	  .optional = true },
	{ PMB_FIELD("new_file", TEXT, new_file), .optional = true },
	{ PMB_FIELD("trace_digest", TEXT, trace_digest), .optional = true },
	{ PMB_FIELD("recording_gaps", TEXT, recording_gaps), .optional = true },
	{ PMB_FIELD("steady", ANSWER, steady), .optional = true },
	{ PMB_FIELD("steady_criterion", TEXT, steady_criterion), .optional = true },
	{ PMB_FIELD("steady_iops", COUNT, steady_iops), .optional = true },
	{ PMB_FIELD("steady_bw_bytes", COUNT, steady_bytes), .optional = true },
	{ PMB_FIELD("target_ns", COUNT, target.ns), .optional = true },
	{ PMB_FIELD("target_window_ns", COUNT, target.window_ns), .optional = true },
	{ PMB_FIELD("target_percentile", FIGURE, target.percent), .optional = true },
	{ PMB_FIELD("target_depth", COUNT, target.depth), PMB_MERGE_LEAST, .optional = true },
	{ PMB_FIELD("depth_1", COUNT, depths[0]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_2", COUNT, depths[1]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_4", COUNT, depths[2]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_8", COUNT, depths[3]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_16", COUNT, depths[4]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_32", COUNT, depths[5]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("depth_64", COUNT, depths[6]), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("good_sectors", COUNT, good_sectors), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("bad_sectors", COUNT, bad_sectors), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("unchecked_sectors", COUNT, unchecked_sectors), PMB_MERGE_SUM,
	  .optional = true },
	{ PMB_FIELD("tool", TEXT, tool.name), .optional = true },
	{ PMB_FIELD("tool_unit", TEXT, tool.unit), .optional = true },
	{ PMB_FIELD("tool_unit_bytes", COUNT, tool.unit_bytes), .optional = true },
	{ PMB_FIELD("tool_bytes", COUNT, tool.bytes), PMB_MERGE_SUM, .optional = true },
	{ PMB_FIELD("tool_ns", COUNT, tool.ns), PMB_MERGE_ELAPSED, .optional = true },
	{ PMB_FIELD("sync_ns", COUNT, tool.sync_ns), PMB_MERGE_ELAPSED, .optional = true },
	{ "tool_rate", PMB_FIELD_DERIVED, .derive = pmb_entry_tool_rate },
	{ "durable_rate", PMB_FIELD_DERIVED, .derive = pmb_entry_durable_rate },
	{ LIST("repeats", repeats, repeat_count, repeat_fields) },
	{ LIST("threads", threads, thread_count, thread_fields) },
	{ LIST("series", series, series_count, pmb_figures_fields) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_warning
const struct pmb_field pmb_warning_fields[] = {
	{ PMB_FIELD("id", TEXT, id) },
	{ PMB_FIELD("message", TEXT, message) },
	{ PMB_FIELD("remedy", TEXT, remedy) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_machine_node
static const struct pmb_field node_fields[] = {
	{ PMB_FIELD("id", INDEX, id), .optional = true },
	{ PMB_FIELD("cpus", TEXT, cpus) },
	{ PMB_FIELD("memory_bytes", COUNT, memory_bytes) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_machine
const struct pmb_field pmb_machine_fields[] = {
	{ PMB_FIELD("name", TEXT, name) },
	{ PMB_FIELD("kernel", TEXT, kernel) },
	{ PMB_FIELD("uid", COUNT, uid) },
	{ PMB_FIELD("cpu", TEXT, cpu) },
	{ PMB_FIELD("cpus", COUNT, cpu_count) },
	{ PMB_FIELD("l1_bytes", COUNT, cache_bytes[0]) },
	{ PMB_FIELD("l2_bytes", COUNT, cache_bytes[1]) },
	{ PMB_FIELD("l3_bytes", COUNT, cache_bytes[2]) },
	{ PMB_FIELD("timer", TEXT, timer) },
	{ PMB_FIELD("timer_floor_ns", COUNT, timer_floor_ns) },
	{ LIST("nodes", nodes, node_count, node_fields) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_result
const struct pmb_field pmb_head_fields[] = {
	{ PMB_FIELD("version", TEXT, version) },
	{ PMB_FIELD("build", TEXT, build), .optional = true },
	{ PMB_FIELD("command", TEXT, command), .optional = true },
	{ PMB_FIELD("title", TEXT, title), .optional = true },
	{ PMB_FIELD("complete", FLAG, complete) },
	{ PMB_FIELD("failure", TEXT, failure), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_tear_failure
static const struct pmb_field failure_fields[] = {
	{ PMB_FIELD("file", TEXT, file) },
	{ PMB_FIELD("file_bytes", COUNT, file_bytes) },
	{ PMB_FIELD("write", COUNT, write) },
	{ PMB_FIELD("offset", COUNT, offset) },
	{ PMB_FIELD("bytes", COUNT, bytes) },
	{ PMB_FIELD("whole_bytes", COUNT, whole_bytes) },
	{ PMB_FIELD("tear", TEXT, tear) },
	{ PMB_FIELD("ending", TEXT, ending) },
	{ PMB_FIELD("output", TEXT, output) },
	{ PMB_FIELD("kept", TEXT, kept), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_tear_file
static const struct pmb_field mapped_fields[] = {
	{ PMB_FIELD("file", TEXT, file) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_tear
const struct pmb_field pmb_tear_fields[] = {
	{ WORD("verdict", verdict, tear_verdicts) },
	{ PMB_FIELD("name", TEXT, name) },
	{ PMB_FIELD("reason", TEXT, reason), .optional = true },
	{ PMB_FIELD("remedy", TEXT, remedy), .optional = true },
	{ PMB_FIELD("sector_bytes", COUNT, sector_bytes), .optional = true },
	{ PMB_FIELD("seed", COUNT, seed) },
	{ PMB_FIELD("writes", COUNT, writes) },
	{ PMB_FIELD("writes_tried", COUNT, writes_tried) },
	{ PMB_FIELD("classes", COUNT, classes) },
	{ PMB_FIELD("classes_tried", COUNT, classes_tried) },
	{ PMB_FIELD("images", COUNT, images) },
	{ LIST("failures", failures, failure_count, failure_fields) },
	{ LIST("mapped", mapped, mapped_count, mapped_fields) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_audit_finding
static const struct pmb_field finding_fields[] = {
	{ PMB_FIELD("id", TEXT, id) },
	{ PMB_FIELD("subject", TEXT, subject) },
	{ PMB_FIELD("message", TEXT, message) },
	{ PMB_FIELD("remedy", TEXT, remedy) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_result_audit
const struct pmb_field pmb_audit_fields[] = {
	{ PMB_FIELD("bad_sectors", INDEX, bad_sectors), .optional = true },
	{ PMB_FIELD("corrected_errors", INDEX, corrected_errors), .optional = true },
	{ PMB_FIELD("uncorrected_errors", INDEX, uncorrected_errors), .optional = true },
	{ LIST("findings", findings, finding_count, finding_fields) },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_found
const struct pmb_field pmb_found_fields[] = {
	{ PMB_FIELD("path", TEXT, path) },
	{ PMB_FIELD("place", TEXT, place) },
	{ PMB_FIELD("exists", FLAG, exists) },
	{ PMB_FIELD("size_bytes", COUNT, size_bytes) },
	{ PMB_FIELD("free_bytes", COUNT, free_bytes) },
	{ PMB_FIELD("left", FLAG, left), .optional = true },
	{ NULL },
};
#undef OWNER

#define OWNER pmb_skipped
const struct pmb_field pmb_skipped_fields[] = {
	{ PMB_FIELD("name", TEXT, name) },
	{ WORD("mode", mode, pmb_io_mode_names), .optional = true, .first_is_null = true },
	{ PMB_FIELD("reason", TEXT, reason) },
	{ PMB_FIELD("remedy", TEXT, remedy) },
	{ PMB_FIELD("checks", TEXT, checks), .optional = true },
	{ NULL },
};
