#include "pmbench/yardstick.h"

#include <math.h>

#define GB 1e9
/* Optane's media works in blocks of this size, so a smaller random access wastes the rest. */
#define GRANULE_BYTES 256

/*
 * The plateau of one healthy module, in GB/s, over sequential and 256 B random access. The figures
 * are those of OptaneStudy (Yang et al., FAST 2020) and PerMA-Bench (Benson, Papke and Rabl, VLDB
 * 2022). A larger module is slower, since it has the same budget of power for more media.
 */
static const struct module {
	uint64_t series, bytes;
	double low[PMB_DIRECTIONS], high[PMB_DIRECTIONS];
} modules[] = {
	{ 100, 256 * PMB_GIB, { 6.4, 2.2 }, { 7.6, 3.0 } },
	{ 100, 512 * PMB_GIB, { 5.0, 1.9 }, { 5.3, 2.0 } },
	{ 200, 256 * PMB_GIB, { 7.1, 2.6 }, { 7.9, 3.0 } },
};

bool pmb_entry_is_rated(const struct pmb_entry *entry)
{
	const struct pmb_medium *medium = &entry->memory;

	if (entry->emulated || entry->work.from_fio)
		return false;
	return medium->type == PMB_MEDIUM_OPTANE || medium->type == PMB_MEDIUM_CXL_VOLATILE ||
	       medium->type == PMB_MEDIUM_CXL_PERSISTENT || medium->rated.link_bytes ||
	       medium->rated.firmware_bytes[PMB_READ] || medium->rated.firmware_bytes[PMB_WRITE];
}

/* How well it stands for the modules that are there. The series alone says too little. */
static int likeness(const struct module *module, const struct pmb_rating *rated)
{
	if (module->bytes != rated->module_bytes)
		return 0;
	return 1 + (module->series == rated->module_series);
}

static struct pmb_yardstick of_optane(const struct pmb_entry *entry, enum pmb_direction direction)
{
	const struct pmb_rating *rated = &entry->memory.rated;
	const uint64_t count = PMB_MAX(rated->socket_modules, entry->memory.interleave_ways);
	const double bytes = pmb_entry_block_bytes(entry, direction);
	const bool random = entry->work.order == PMB_RANDOM_ORDER;
	const double scale = GB * (double)count * (random ? fmin(bytes / GRANULE_BYTES, 1) : 1);
	struct pmb_yardstick y = { INFINITY };
	const struct module *used = modules;
	int best = 0;

	if (!count)
		return (struct pmb_yardstick){ 0 };
	for (size_t i = 0; i < PMB_COUNT(modules); i++)
		best = PMB_MAX(best, likeness(&modules[i], rated));
	for (const struct module *module = modules; module < modules + PMB_COUNT(modules);
	     module++) {
		if (likeness(module, rated) != best)
			continue;
		used = module;
		y.low = fmin(y.low, scale * module->low[direction]);
		y.high = fmax(y.high, scale * module->high[direction]);
	}
	/* Threads that draw large blocks meet on one module, while others stand idle. */
	y.loose = random && bytes > GRANULE_BYTES;
	y.source = pmb_format_text(
		"published for %ju Optane module%s%s by OptaneStudy and PerMA-Bench",
		(uintmax_t)count, count > 1 ? "s" : "",
		best ? pmb_format_text(" (%ju GB, %ju series)", (uintmax_t)(used->bytes / PMB_GIB),
				       (uintmax_t)used->series)
				.text
		     : " of any size");
	return y;
}

/*
 * CXL devices have given 59% to 81% of their link (schedcp and Mess). The low ends leave room for
 * one whose own memory is slower than the link, which only the firmware can tell.
 */
struct pmb_yardstick pmb_bandwidth_yardstick(const struct pmb_entry *entry,
					     enum pmb_direction direction)
{
	const double firmware = (double)entry->memory.rated.firmware_bytes[direction];
	const double link = (double)entry->memory.rated.link_bytes;
	struct pmb_yardstick y = { 0 };

	if (!pmb_entry_is_rated(entry))
		return y;
	if (entry->memory.type == PMB_MEDIUM_OPTANE)
		return of_optane(entry, direction);
	if (firmware > 0)
		y = (struct pmb_yardstick){
			(direction == PMB_READ ? 0.7 : 0.6) * firmware, firmware,
			.source = { "that follows from the firmware's figure (HMAT or CDAT)" }
		};
	else if (link > 0)
		y = (struct pmb_yardstick){
			(direction == PMB_READ ? 0.45 : 0.3) * link, 0.85 * link,
			.source = { "that follows from the CXL link's speed and width" }
		};
	/* Nothing is published for smaller blocks, and persistent media may have a granule. */
	y.loose = entry->work.order == PMB_RANDOM_ORDER &&
		  pmb_entry_block_bytes(entry, direction) < 4096;
	return y;
}

struct pmb_yardstick pmb_latency_yardstick(const struct pmb_entry *entry)
{
	const double firmware = (double)entry->memory.rated.firmware_ns;
	/* Each further line of a block took PerMA-Bench's machines 20 ns. */
	const double further_ns =
		20 * (pmb_entry_block_bytes(entry, PMB_READ) / PMB_LINE_BYTES - 1);
	const enum pmb_medium_type type = entry->memory.type;

	if (!pmb_entry_is_rated(entry))
		return (struct pmb_yardstick){ 0 };
	if (type == PMB_MEDIUM_OPTANE)
		return (struct pmb_yardstick){
			305, 445 + further_ns,
			.source = { "published for Optane by OptaneStudy and PerMA-Bench" }
		};
	/* The firmware's figure may lack the way through the CPU, which takes DRAM about 115 ns. */
	if (firmware > 0)
		return (struct pmb_yardstick){
			firmware, 1.5 * firmware + 115 + further_ns,
			.source = { "that follows from the firmware's figure (HMAT or CDAT)" }
		};
	if (type == PMB_MEDIUM_CXL_VOLATILE || type == PMB_MEDIUM_CXL_PERSISTENT)
		return (struct pmb_yardstick){
			216,
			2 * 216 + further_ns,
			true,
			{ "that is once to twice what Mess published for one CXL device" }
		};
	return (struct pmb_yardstick){ 0 };
}

/* Optane keeps about 0.9 of it with two writers for each module, and 0.6 with eight. */
double pmb_share_when_crowded(const struct pmb_entry *entry, enum pmb_direction direction)
{
	const double ways = (double)PMB_MAX(entry->memory.interleave_ways, 1U);

	if (entry->memory.type != PMB_MEDIUM_OPTANE || direction == PMB_READ)
		return 1;
	return fmin(pow((double)entry->thread_count / ways, -0.3), 1);
}

/* One operation has taken at most a fixed time, and a time for each byte. */
double pmb_least_from_threads(const struct pmb_entry *entry, enum pmb_direction direction)
{
	static const double fixed_ns[] = { 500, 200 }, bytes_per_ns[] = { 1.6, 1.4 };
	const double bytes = pmb_entry_block_bytes(entry, direction);
	const double ns = fixed_ns[direction] + bytes / bytes_per_ns[direction];

	return (double)entry->thread_count * GB * bytes / ns / 2;
}
