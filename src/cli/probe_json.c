/* Shows a probe as JSON. What is unknown, or does not apply, is null. */
#include "probe.h"

#include "pmbench/json.h"

static void add_cpus(struct pmb_json parent, const char *key, const cpu_set_t *cpus)
{
	struct pmb_json list = pmb_json_array(parent, key);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			pmb_json_index(list, NULL, cpu);
}

static void add_features(struct pmb_json parent, const char *key, unsigned features)
{
	struct pmb_json list = pmb_json_array(parent, key);

	for (unsigned bit = 1; bit <= features; bit <<= 1)
		if (features & bit)
			pmb_json_text(list, NULL, pmb_cpu_feature_name(bit));
}

static void add_medium(struct pmb_json entry, const struct pmb_medium *medium)
{
	pmb_json_flag(entry, "maybe_emulated", medium->maybe_emulated);
	pmb_json_text(entry, "medium_type", pmb_medium_type_names[medium->type]);
	pmb_json_answer(entry, "persistent", medium->persistent);
	pmb_json_size(entry, "interleave_ways", medium->interleave_ways);
	pmb_json_size(entry, "socket_modules", medium->rated.socket_modules);
	pmb_json_size(entry, "module_bytes", medium->rated.module_bytes);
	pmb_json_size(entry, "module_series", medium->rated.module_series);
	pmb_json_size(entry, "firmware_read_ns", medium->rated.firmware_ns);
	pmb_json_size(entry, "link_bw_bytes", medium->rated.link_bytes);
	pmb_json_size(entry, "firmware_read_bw_bytes", medium->rated.firmware_bytes[PMB_READ]);
	pmb_json_size(entry, "firmware_write_bw_bytes", medium->rated.firmware_bytes[PMB_WRITE]);
}

static void add_device(struct pmb_json entry, const struct pmb_device *device)
{
	pmb_json_words(entry, "name", device->name);
	pmb_json_words(entry, "namespace", device->namespace_name);
	pmb_json_words(entry, "mode", device->namespace_mode);
	pmb_json_index(entry, "node", device->node);
	pmb_json_words(entry, "persistence_domain", device->persistence_domain);
	pmb_json_count(entry, "size_bytes", device->size_bytes);
	pmb_json_size(entry, "sector_bytes", device->sector_bytes);
	pmb_json_size(entry, "align_bytes", device->align_bytes);
	pmb_json_count(entry, "start_bytes", device->start_bytes);
	pmb_json_flag(entry, "supports_dax", device->supports_dax);
	pmb_json_flag(entry, "emulated", device->medium.emulated || device->medium.maybe_emulated);
	add_medium(entry, &device->medium);
	pmb_json_flag(entry, "read_only", device->read_only);
	pmb_json_flag(entry, "system_ram", device->system_ram);
	pmb_json_index(entry, "ram_node", device->system_ram ? device->target_node : PMB_NO_NODE);
	pmb_json_flag(entry, "online", device->online);
}

static void add_cpu(struct pmb_json cpu, const struct pmb_probe *probe)
{
	const struct pmb_host *host = &probe->host;

	pmb_json_words(cpu, "model", host->cpu_model);
	pmb_json_count(cpu, "cores", probe->core_count);
	add_cpus(cpu, "online", &host->online);
	add_cpus(cpu, "allowed", &host->allowed);
	pmb_json_size(cpu, "l1d_bytes", host->cache_bytes[0]);
	pmb_json_size(cpu, "l2_bytes", host->cache_bytes[1]);
	pmb_json_size(cpu, "l3_bytes", host->cache_bytes[2]);
	add_features(cpu, "flush", host->features & PMB_FLUSH_FEATURES);
	add_features(cpu, "vectors", host->features & PMB_VECTOR_FEATURES);
	pmb_json_flag(cpu, "hypervisor", host->features & PMB_CPU_HYPERVISOR);
}

static void add_node(struct pmb_json entry, const struct pmb_host *host,
		     const struct pmb_node *node)
{
	pmb_json_index(entry, "id", node->id);
	add_cpus(entry, "cpus", &node->cpus);
	pmb_json_size(entry, "memory_bytes", node->memory_bytes);
	pmb_json_index(entry, "nearest_cpu_node",
		       CPU_COUNT(&node->home) ? host->node_of[pmb_cpus_nth(&node->home, 0)]
					      : node->id);
	add_cpus(entry, "nearest_cpus", &node->home);
	pmb_json_size(entry, "memory_side_cache_bytes", node->cache_bytes);
	add_medium(entry, &node->medium);
}

static void add_module(struct pmb_json entry, const struct pmb_module *module)
{
	pmb_json_words(entry, "name", module->name);
	pmb_json_words(entry, "region", module->region);
	pmb_json_flag(entry, "optane", module->optane);
	pmb_json_index(entry, "socket", module->socket);
	pmb_json_index(entry, "controller", module->socket < 0 ? -1 : module->controller);
	pmb_json_index(entry, "channel", module->socket < 0 ? -1 : module->channel);
	pmb_json_size(entry, "interleave_ways", module->interleave_ways);
	pmb_json_words(entry, "flags", module->flags);
	pmb_json_count_if(entry, "dirty_shutdowns", module->dirty_shutdowns >= 0,
			  module->dirty_shutdowns);
}

static void add_audit(struct pmb_json document, const struct pmb_probe *probe)
{
	struct pmb_json list = pmb_json_array(document, "warnings");

	for (size_t i = 0; i < probe->audit.count; i++) {
		const struct pmb_finding *found = &probe->audit.findings[i];
		struct pmb_json entry = pmb_json_object(list, NULL);

		pmb_json_text(entry, "id", pmb_audit_names[found->id]);
		pmb_json_text(entry, "subject", found->subject);
		pmb_json_text(entry, "message", found->message);
		pmb_json_text(entry, "remedy", found->remedy);
	}
	pmb_cases_put_json(&probe->cases, document);
}

int pmb_probe_machine_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_probe *probe = subject;
	const struct pmb_host *host = &probe->host;
	bool failed = false;
	struct pmb_json document = pmb_json_new(&failed), part;

	pmb_json_words(document, "host", host->name);
	pmb_json_words(document, "kernel", host->kernel);
	add_cpu(pmb_json_object(document, "cpu"), probe);
	part = pmb_json_object(document, "timer");
	pmb_json_words(part, "name", probe->timed ? pmb_clock_name(&probe->clock) : NULL);
	pmb_json_count_if(part, "floor_ns", probe->timed, probe->clock.floor_ns);
	part = pmb_json_array(document, "nodes");
	for (size_t i = 0; i < host->node_count; i++)
		add_node(pmb_json_object(part, NULL), host, &host->nodes[i]);
	part = pmb_json_array(document, "devices");
	for (size_t i = 0; i < probe->device_count; i++) {
		struct pmb_json entry = pmb_json_object(part, NULL);
		cpu_set_t home = pmb_device_home(host, &probe->devices[i]);

		add_device(entry, &probe->devices[i]);
		add_cpus(entry, "nearest_cpus", &home);
	}
	part = pmb_json_object(document, "settings");
	for (size_t i = 0; i < PMB_HOST_SETTINGS; i++) {
		struct pmb_host_setting setting = pmb_host_setting(host, i);

		pmb_json_text(part, setting.key, setting.value.text);
	}
	part = pmb_json_array(document, "modules");
	for (size_t i = 0; i < probe->audit.module_count; i++)
		add_module(pmb_json_object(part, NULL), &probe->audit.modules[i]);
	add_audit(document, probe);
	return pmb_json_print(document, PMB_JSON_DOCUMENT, out, error);
}

static bool add_layer(void *context, const struct pmb_device *layer, unsigned depth)
{
	struct pmb_json entry = pmb_json_object(*(struct pmb_json *)context, NULL);

	pmb_json_count(entry, "depth", depth);
	add_device(entry, layer);
	return true;
}

static void add_poison(struct pmb_json document, const struct pmb_poison *poison)
{
	struct pmb_json entry;

	if (!poison->listed) {
		pmb_json_null(document, "bad_blocks");
		return;
	}
	entry = pmb_json_object(document, "bad_blocks");
	pmb_json_count(entry, "bytes", poison->bytes);
	pmb_json_count_if(entry, "first_offset", poison->bytes, poison->first_offset);
	pmb_json_count(entry, "unplaced_bytes", poison->unplaced_bytes);
}

static void add_verdict(struct pmb_json engines, const struct pmb_verdict *verdict)
{
	struct pmb_json entry = pmb_json_object(engines, verdict->engine);

	pmb_json_flag(entry, "runs", verdict->runs);
	pmb_json_words(entry, "reason", verdict->runs ? NULL : verdict->refusal.message);
	pmb_json_words(entry, "remedy", verdict->runs ? NULL : verdict->refusal.remedy);
}

int pmb_probe_target_json(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_probe *probe = subject;
	const struct pmb_target *target = &probe->target;
	bool failed = false;
	struct pmb_json document = pmb_json_new(&failed), part;

	pmb_json_words(document, "path", probe->path);
	pmb_json_words(document, "kind", probe->kind);
	pmb_json_flag(document, "exists", target->exists);
	pmb_json_flag(document, "readable", target->readable);
	pmb_json_flag(document, "writable", target->writable);
	pmb_json_words(document, "filesystem", target->filesystem);
	pmb_json_count_if(document, "size_bytes",
			  target->exists && target->kind != PMB_TARGET_DIRECTORY,
			  target->size_bytes);
	pmb_json_count_if(document, "free_bytes", *target->filesystem, target->free_bytes);
	pmb_json_size(document, "direct_align_bytes", target->direct_align_bytes);
	part = pmb_json_object(document, "dax");
	pmb_json_flag(part, "map_sync", target->dax);
	pmb_json_flag(part, "statx", target->statx_dax);
	pmb_json_flag(part, "predicted", probe->dax_predicted);
	part = pmb_json_array(document, "chain");
	pmb_device_walk(&probe->host, &target->device, add_layer, &part);
	add_poison(document, &probe->poison);
	part = pmb_json_object(document, "engines");
	for (size_t i = 0; i < probe->verdict_count; i++)
		add_verdict(part, &probe->verdicts[i]);
	add_audit(document, probe);
	return pmb_json_print(document, PMB_JSON_DOCUMENT, out, error);
}
