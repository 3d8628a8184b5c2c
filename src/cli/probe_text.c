/* Shows a probe for people: a label and a fact on each line. */
#include "probe.h"

#include <inttypes.h>
#include <stdarg.h>

#define BYTES(count) pmb_format_bytes((double)(count)).text
#define ADD(line, ...) pmb_append(line, sizeof(line), __VA_ARGS__)

PMB_PRINTF(3, 4) static void show(FILE *out, const char *label, const char *format, ...)
{
	char lead[80], text[8192];
	va_list values;

	va_start(values, format);
	vsnprintf(text, sizeof(text), format, values);
	va_end(values);
	snprintf(lead, sizeof(lead), "%-13s ", label);
	pmb_print_wrapped(out, lead, text);
}

static const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

static const char *yes_or_no(bool value)
{
	return value ? "yes" : "no";
}

static void show_features(FILE *out, const char *label, unsigned features)
{
	char line[128] = "";

	for (unsigned bit = 1; bit <= features; bit <<= 1)
		if (features & bit)
			ADD(line, "%s%s (%u bytes)", *line ? ", " : "", pmb_cpu_feature_name(bit),
			    bit == PMB_CPU_SSE2	  ? 16U
			    : bit == PMB_CPU_AVX2 ? 32U
						  : 64U);
	show(out, label, "%s", *line ? line : "none of x86's");
}

static void show_caches(FILE *out, const struct pmb_host *host)
{
	char line[128] = "";

	for (size_t i = 0; i < PMB_COUNT(host->cache_bytes); i++)
		if (host->cache_bytes[i])
			ADD(line, "%sL%zu%s %s", *line ? ", " : "", i + 1, i ? "" : "d",
			    BYTES(host->cache_bytes[i]));
	show(out, "caches", "%s", or_unknown(line));
}

static void show_node(FILE *out, const struct pmb_node *node)
{
	char label[32] = "", memory[256] = "";

	ADD(label, "node %d", node->id);
	if (node->memory_bytes)
		ADD(memory, ", %s of %s", BYTES(node->memory_bytes),
		    pmb_medium_describe(&node->medium).text);
	if (node->cache_bytes)
		ADD(memory, "; the cache has %s", BYTES(node->cache_bytes));
	if (CPU_COUNT(&node->cpus))
		show(out, label, "CPUs %s%s", pmb_format_cpus(&node->cpus).text, memory);
	else
		show(out, label, "no CPUs (the nearest are CPUs %s)%s",
		     pmb_format_cpus(&node->home).text, memory);
}

static bool show_device(void *out, const struct pmb_device *device, unsigned depth)
{
	char label[72] = "", line[512] = "";
	struct pmb_text medium = pmb_medium_describe(&device->medium);

	ADD(label, "%*s%s", (int)(2 + 2 * depth), "", device->name);
	ADD(line, "%s", BYTES(device->size_bytes));
	if (*device->namespace_mode)
		ADD(line, ", %s", device->namespace_mode);
	if (*device->namespace_name)
		ADD(line, " on %s", device->namespace_name);
	if (device->node != PMB_NO_NODE)
		ADD(line, ", node %d", device->node);
	if (device->start_bytes)
		ADD(line, ", starts at %s", BYTES(device->start_bytes));
	if (device->sector_bytes)
		ADD(line, ", %" PRIu32 "-byte sectors", device->sector_bytes);
	if (device->align_bytes)
		ADD(line, ", align %s", BYTES(device->align_bytes));
	if (*device->namespace_mode)
		ADD(line, ", persistence domain %s", or_unknown(device->persistence_domain));
	if (device->system_ram)
		ADD(line, ", %s as RAM on node %d", device->online ? "online" : "offline",
		    device->target_node);
	if (!device->supports_dax)
		ADD(line, ", no DAX");
	if (device->medium.emulated)
		ADD(line, ", emulated");
	else if (device->medium.maybe_emulated)
		ADD(line, ", may be emulated");
	if (device->read_only)
		ADD(line, ", read-only");
	show(out, label, "%s%s%s", line, *medium.text ? "; " : "", medium.text);
	return true;
}

static void show_module(FILE *out, const struct pmb_module *module)
{
	char label[72] = "", line[256] = "";

	ADD(label, "  %s", module->name);
	ADD(line, "%s", module->optane ? "Optane, " : "");
	if (module->socket >= 0)
		ADD(line, "socket %d, controller %d, channel %d, ", module->socket,
		    module->controller, module->channel);
	ADD(line, "in %s", *module->region ? module->region : "no region");
	if (module->interleave_ways > 1)
		ADD(line, " (%" PRIu64 "-way interleaved)", module->interleave_ways);
	show(out, label, "%s", line);
}

static void show_audit(FILE *out, const struct pmb_audit *audit)
{
	char lists[2][512] = { "", "" };
	bool raised[PMB_AUDIT_IDS] = { false };

	fputs("audit\n", out);
	for (size_t i = 0; i < audit->count; i++) {
		const struct pmb_finding *found = &audit->findings[i];

		show(out, "  warning", "%s: %s: %s\nremedy: %s", pmb_audit_names[found->id],
		     found->subject, found->message, found->remedy);
		raised[found->id] = true;
	}
	for (int id = 0; id < PMB_AUDIT_IDS; id++)
		if (!raised[id])
			ADD(lists[audit->examined[id]], "%s%s",
			    *lists[audit->examined[id]] ? ", " : "", pmb_audit_names[id]);
	if (*lists[true])
		show(out, "  passed", "%s", lists[true]);
	if (*lists[false])
		show(out, "  no evidence", "%s", lists[false]);
}

int pmb_probe_machine_text(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_probe *probe = subject;
	const struct pmb_host *host = &probe->host;
	char settings[512] = "";

	(void)error;
	show(out, "host", "%s, Linux %s%s", or_unknown(host->name), or_unknown(host->kernel),
	     host->features & PMB_CPU_HYPERVISOR ? ", under a hypervisor" : "");
	show(out, "CPU", "%s", or_unknown(host->cpu_model));
	show(out, "cores", "%u, with CPUs %s online and %s allowed", probe->core_count,
	     pmb_format_cpus(&host->online).text, pmb_format_cpus(&host->allowed).text);
	show_caches(out, host);
	show_features(out, "flush", host->features & PMB_FLUSH_FEATURES);
	show_features(out, "vectors", host->features & PMB_VECTOR_FEATURES);
	if (probe->timed)
		show(out, "timer", "%s, with a floor of %s", pmb_clock_name(&probe->clock),
		     pmb_format_ns((double)probe->clock.floor_ns).text);
	else
		show(out, "timer", "not measured on a captured machine");
	for (size_t i = 0; i < PMB_HOST_SETTINGS; i++) {
		struct pmb_host_setting setting = pmb_host_setting(host, i);

		ADD(settings, "%s%s %s", i ? ", " : "", setting.key, setting.value.text);
	}
	show(out, "settings", "%s", settings);
	for (size_t i = 0; i < host->node_count; i++)
		show_node(out, &host->nodes[i]);
	fputs(probe->audit.module_count ? "modules\n" : "", out);
	for (size_t i = 0; i < probe->audit.module_count; i++)
		show_module(out, &probe->audit.modules[i]);
	if (probe->device_count)
		fputs("devices\n", out);
	else
		show(out, "devices",
		     "no pmem or dax device; 'pmbench namespace list' shows the regions that could "
		     "have one");
	for (size_t i = 0; i < probe->device_count; i++)
		show_device(out, &probe->devices[i], 0);
	show_audit(out, &probe->audit);
	return 0;
}

static void show_poison(FILE *out, const struct pmb_poison *poison)
{
	if (poison->bytes)
		show(out, "bad blocks", "%s, the first at offset %" PRIu64, BYTES(poison->bytes),
		     poison->first_offset);
	else if (poison->unplaced_bytes)
		show(out, "bad blocks", "%s on the media under it", BYTES(poison->unplaced_bytes));
	else
		show(out, "bad blocks", "%s",
		     poison->listed ? "none known" : "unknown: there is no pmem list for it");
}

static void show_verdict(FILE *out, const struct pmb_verdict *verdict)
{
	char label[32] = "";

	ADD(label, "  %s", verdict->engine);
	if (verdict->runs) {
		show(out, label, "runs");
		return;
	}
	show(out, label, "no: %s", verdict->refusal.message);
	if (*verdict->refusal.remedy)
		show(out, "", "remedy: %s", verdict->refusal.remedy);
}

int pmb_probe_target_text(const void *subject, FILE *out, struct pmb_error *error)
{
	const struct pmb_probe *probe = subject;
	const struct pmb_target *target = &probe->target;

	(void)error;
	show(out, probe->kind, "%s%s", probe->path, target->exists ? "" : " (does not exist yet)");
	if (target->exists && target->kind != PMB_TARGET_DIRECTORY)
		show(out, "size", "%s", BYTES(target->size_bytes));
	show(out, "access", "read %s, write %s", yes_or_no(target->readable),
	     yes_or_no(target->writable));
	if (*target->filesystem)
		show(out, "filesystem", "%s, %s free", target->filesystem,
		     BYTES(target->free_bytes));
	if (probe->dax_predicted)
		show(out, "DAX", "%s (predicted)", yes_or_no(target->dax));
	else
		show(out, "DAX", "statx %s, MAP_SYNC %s", yes_or_no(target->statx_dax),
		     yes_or_no(target->dax));
	show_poison(out, &probe->poison);
	if (target->device.number)
		fputs("devices\n", out);
	pmb_device_walk(&probe->host, &target->device, show_device, out);
	fputs("engines, for 4 KiB reads\n", out);
	for (size_t i = 0; i < probe->verdict_count; i++)
		show_verdict(out, &probe->verdicts[i]);
	show_audit(out, &probe->audit);
	return 0;
}
