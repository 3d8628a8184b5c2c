/* Lists the pmem and dax devices, and walks down a stack of devices. */
#include "sysfs.h"

#include <stdlib.h>
#include <string.h>

struct walk {
	const struct pmb_host *host;
	pmb_layer_visitor *visit;
	void *context;
};

/* NOLINTNEXTLINE(misc-no-recursion): devices stack, and @depth bounds it */
static void descend(const struct walk *walk, const struct pmb_device *layer, unsigned depth)
{
	struct pmb_listing slaves;
	struct pmb_device below;
	struct pmb_path own;

	if (!layer->number || !walk->visit(walk->context, layer, depth) || !layer->sector_bytes ||
	    depth == PMB_MAX_STACK_DEPTH ||
	    !pmb_sysfs_find_device(walk->host, "block", layer->number, &own))
		return;
	if (pmb_sysfs_ascend_to_disk(&own)) {
		pmb_device_read_block(walk->host, pmb_sysfs_device_number(own.text), &below);
		descend(walk, &below, depth + 1);
		return;
	}
	slaves = pmb_sysfs_list(own.text, "slaves");
	while (pmb_listing_next(&slaves)) {
		pmb_device_read_block(walk->host, pmb_sysfs_device_number(slaves.path.text),
				      &below);
		descend(walk, &below, depth + 1);
	}
}

void pmb_device_walk(const struct pmb_host *host, const struct pmb_device *top,
		     pmb_layer_visitor *visit, void *context)
{
	descend(&(struct walk){ host, visit, context }, top, 0);
}

static bool note_pmem(void *context, const struct pmb_device *layer, unsigned depth)
{
	bool *found = context;

	(void)depth;
	*found |= *layer->namespace_mode != '\0';
	return !*found;
}

static void add_if_pmem(const struct pmb_host *host, bool block, dev_t number,
			struct pmb_arena *arena, struct pmb_device **devices, size_t *count)
{
	struct pmb_device device;
	bool found = false;

	if (!number)
		return;
	if (block) {
		pmb_device_read_block(host, number, &device);
		pmb_device_walk(host, &device, note_pmem, &found);
	} else {
		found = pmb_device_read_dax(host, number, &device);
	}
	if (found)
		PMB_PUSH(arena, *devices, *count, device);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct pmb_device *)a)->name,
			  ((const struct pmb_device *)b)->name);
}

int pmb_devices_list(const struct pmb_host *host, struct pmb_arena *arena,
		     struct pmb_device **devices, size_t *count, struct pmb_error *error)
{
	struct pmb_listing blocks = pmb_sysfs_list(host->sysroot, "sys/dev/block");
	struct pmb_listing chars = pmb_sysfs_list(host->sysroot, "sys/dev/char");

	*count = 0;
	while (pmb_listing_next(&blocks))
		add_if_pmem(host, true, pmb_sysfs_parse_device(blocks.name), arena, devices, count);
	while (pmb_listing_next(&chars))
		add_if_pmem(host, false, pmb_sysfs_parse_device(chars.name), arena, devices, count);
	for (size_t i = 0; i < host->place_count; i++)
		add_if_pmem(host, !strcmp(host->places[i].type, "block"), host->places[i].number,
			    arena, devices, count);
	if (*count)
		qsort(*devices, *count, sizeof(**devices), by_name);
	return arena->failed ? pmb_fail_memory(error) : 0;
}
