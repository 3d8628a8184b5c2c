#include "pmbench/yardstick.h"

#include "pmbench/evidence.h"

#include <inttypes.h>

#define GIB ((double)PMB_GIB)

enum column {
	SEQUENTIAL_READ,
	SEQUENTIAL_WRITE,
	RANDOM_WRITE_64,
	RANDOM_WRITE_256,
	COLUMNS,
};

/*
 * One socket at its best thread count, in GiB/s, from PerMA-Bench (Benson, Papke and Rabl, VLDB
 * 2022). The range for six modules spans three servers, and the last row is the 200 series.
 */
static const struct published {
	uint64_t modules;
	double low[COLUMNS], high[COLUMNS];
} published[] = {
	{ 1, { 8.0, 2.7, 0.65, 2.6 } },
	{ 2, { 15.6, 5.5, 1.3, 5.1 } },
	{ 4, { 30.5, 11.0, 2.5, 10.1 } },
	{ 6, { 29.5, 10.9, 2.7, 10.4 }, { 42.8, 16.9, 3.9, 15.4 } },
	{ 8, { 61.0, 22.0, 6.0, 19.5 } },
};

/* A cautious guess at what one thread can drive, in GiB/s. Too few threads prove nothing. */
static const double thread_gives[COLUMNS] = { 2, 1.5, 0.2, 0.6 };

static const struct published *published_for(uint64_t modules)
{
	const struct published *row = published + PMB_COUNT(published) - 1;

	while (row > published && row->modules > modules)
		row--;
	return row;
}

/* COLUMNS for work that is not like the published: it must be unpaced, and go to a mapping. */
static enum column column_of(const struct pmb_entry *entry, enum pmb_direction direction)
{
	double bytes = pmb_figures_block_bytes(&entry->total, direction);
	const struct pmb_work *work = &entry->work;

	if (work->engine != PMB_CLASS_STORES || work->cached_stores || work->verifies)
		return COLUMNS;
	if (entry->page_cache || entry->paced || entry->methods[!direction])
		return COLUMNS;
	if (work->order == PMB_SEQUENTIAL_ORDER && bytes >= 4096)
		return direction == PMB_READ ? SEQUENTIAL_READ : SEQUENTIAL_WRITE;
	if (work->order != PMB_RANDOM_ORDER || direction == PMB_READ ||
	    entry->timing == PMB_TIMING_EACH)
		return COLUMNS;
	if (bytes == 64)
		return RANDOM_WRITE_64;
	return bytes == 256 ? RANDOM_WRITE_256 : COLUMNS;
}

static void find_range(const struct pmb_entry *entry, enum pmb_direction direction,
		       struct pmb_yardstick *y)
{
	const struct pmb_medium *medium = &entry->memory;
	const struct published *all = published_for(medium->rated.socket_modules),
			       *own = published_for(medium->interleave_ways);
	double firmware = (double)medium->rated.firmware_bytes[direction];
	enum column column = column_of(entry, direction);
	double drive;

	if (column == COLUMNS)
		return;
	drive = (double)entry->thread_count * thread_gives[column];
	if (medium->type == PMB_MEDIUM_OPTANE && medium->rated.socket_modules) {
		if (drive < own->low[column])
			return;
		y->low = all->low[column] * GIB;
		y->high = PMB_MAX(all->high[column] * GIB, y->low);
		y->source = pmb_format_text("published for %" PRIu64
					    " Optane module%s by PerMA-Bench (VLDB 2022)",
					    all->modules, all->modules > 1 ? "s" : "");
		if (own != all && y->measured >= own->low[column] * GIB / 2)
			y->normal_for_modules = medium->interleave_ways;
	} else if (column <= SEQUENTIAL_WRITE && firmware > 0 && drive * GIB >= firmware) {
		y->low = y->high = firmware;
		y->source = (struct pmb_text){ "stated by the firmware (HMAT or CDAT)" };
	}
}

static bool runs_remotely(const struct pmb_entry *entry)
{
	for (size_t i = 0; entry->memory.type == PMB_MEDIUM_OPTANE && i < entry->thread_count; i++)
		if (entry->device_node >= 0 && entry->threads[i].node >= 0 &&
		    entry->threads[i].node != entry->device_node)
			return true;
	return pmb_entry_has_warning(entry, PMB_WARNING_REMOTE_NODE);
}

#define BELOW "the bandwidth is under half of what is normal for this medium"

static void find_cause(const struct pmb_entry *entry, enum pmb_direction direction,
		       struct pmb_yardstick *y)
{
	const struct pmb_medium *medium = &entry->memory;

	if (y->normal_for_modules) {
		y->cause = BELOW ", because the socket's modules are not interleaved";
		y->remedy = "see not-interleaved in 'pmbench probe'";
	} else if (runs_remotely(entry)) {
		y->cause = BELOW ", probably because threads ran on another node";
		y->remedy = "keep the threads on the device's node with numa_cpu_nodes";
	} else if (pmb_entry_has_warning(entry, PMB_WARNING_OVERSUBSCRIBED) ||
		   pmb_entry_has_warning(entry, PMB_WARNING_CPU_BUSY)) {
		y->cause = BELOW ", probably because the threads waited for CPUs";
		y->remedy = "give each thread an idle CPU";
	} else if (y->ceiling > 0 && y->ceiling < y->low) {
		y->cause = BELOW ", probably because its link is too slow for that";
		y->remedy = "see cxl-link in 'pmbench probe'";
	} else if (direction == PMB_WRITE && medium->type == PMB_MEDIUM_OPTANE &&
		   entry->thread_count > 4 * medium->interleave_ways) {
		y->cause = BELOW ", probably because Optane slows down under many writers";
		y->remedy = "find the best number of threads with sweep.numjobs=auto";
	} else {
		y->cause = BELOW;
		y->remedy =
			"run 'pmbench probe', and check the BIOS's power limits and the cooling";
	}
}

bool pmb_entry_yardstick(const struct pmb_entry *entry, enum pmb_direction direction,
			 struct pmb_yardstick *y)
{
	const struct pmb_rating *rated = &entry->memory.rated;

	if (entry->emulated || !entry->memory.type || entry->partial ||
	    !entry->methods[direction] ||
	    !(rated->socket_modules || rated->link_bytes || rated->firmware_bytes[direction]))
		return false;
	*y = (struct pmb_yardstick){ pmb_entry_bandwidth(entry, direction),
				     (double)rated->link_bytes };
	find_range(entry, direction, y);
	y->above = y->ceiling > 0 && y->measured > y->ceiling;
	y->below = y->measured < y->low / 2;
	if (y->below)
		find_cause(entry, direction, y);
	return y->above || y->low > 0 ||
	       (y->ceiling > 0 && column_of(entry, direction) <= SEQUENTIAL_WRITE &&
		(double)entry->thread_count * thread_gives[direction] * GIB >= y->ceiling / 2);
}
