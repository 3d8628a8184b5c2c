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
	for (int i = 0; i < slaves.count; i++) {
		dev_t number = pmb_sysfs_device_number(
			pmb_path_format("%s/slaves/%s", own.text, slaves.entries[i]->d_name).text);

		pmb_device_read_block(walk->host, number, &below);
		descend(walk, &below, depth + 1);
	}
	pmb_listing_free(&slaves);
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

static bool read_if_pmem(const struct pmb_host *host, bool block, dev_t number,
			 struct pmb_device *device)
{
	bool found = false;

	if (!number)
		return false;
	if (!block)
		return pmb_device_read_dax(host, number, device);
	pmb_device_read_block(host, number, device);
	pmb_device_walk(host, device, note_pmem, &found);
	return found;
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
	struct pmb_device *found = pmb_arena_array(
		arena, (size_t)blocks.count + chars.count + host->place_count + 1, sizeof(*found));

	*count = 0;
	for (int i = 0; found && i < blocks.count; i++)
		*count +=
			read_if_pmem(host, true, pmb_sysfs_parse_device(blocks.entries[i]->d_name),
				     &found[*count]);
	for (int i = 0; found && i < chars.count; i++)
		*count +=
			read_if_pmem(host, false, pmb_sysfs_parse_device(chars.entries[i]->d_name),
				     &found[*count]);
	for (size_t i = 0; found && i < host->place_count; i++)
		*count += read_if_pmem(host, !strcmp(host->places[i].type, "block"),
				       host->places[i].number, &found[*count]);
	pmb_listing_free(&blocks);
	pmb_listing_free(&chars);
	if (!found)
		return pmb_fail_memory(error);
	qsort(found, *count, sizeof(*found), by_name);
	*devices = found;
	return 0;
}
