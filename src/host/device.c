/* Block and dax devices, down to their namespaces, from sysfs. */
#include "facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP_IF_SAME(field, other) ((field)[0] = strcmp(field, other) ? '\0' : (field)[0])

static void clear(struct pmb_device *device)
{
	*device = PMB_NO_DEVICE;
}

/* A disk has no node of its own: the nearest parent with one, such as a PCI function, tells. */
static int read_node(struct pmb_path directory)
{
	do {
		if (pmb_sysfs_has(directory.text, "numa_node"))
			return (int)pmb_sysfs_number(directory.text, "numa_node", PMB_NO_NODE);
	} while (pmb_path_ascend(&directory) && strcmp(basename(directory.text), "devices") != 0);
	return PMB_NO_NODE;
}

/* ndctl's name for the mode, or NULL if @owner is not an nvdimm device. */
static const char *namespace_mode(const char *owner)
{
	const char *name = basename(owner);

	if (!pmb_sysfs_links_to(owner, "subsystem", "nd"))
		return NULL;
	if (!strncmp(name, "btt", strlen("btt")))
		return "sector";
	if (!strncmp(name, "dax", strlen("dax")))
		return "devdax";
	if (!strncmp(name, "pfn", strlen("pfn")))
		return "fsdax";
	/* The kernel maps a memmap= region itself, so that is fsdax with no pfn device. */
	return pmb_sysfs_equals(owner, "mode", "memory") ? "fsdax" : "raw";
}

/* @owner is BUS/REGION/NAME, where NAME is a namespace or the device that claims one. */
static void read_namespace(const struct pmb_host *host, const char *owner,
			   struct pmb_device *device)
{
	const char *mode = namespace_mode(owner);

	if (!mode)
		return;
	PMB_SET_TEXT(device->namespace_mode, mode);
	if (!pmb_sysfs_text(owner, "namespace", device->namespace_name,
			    sizeof(device->namespace_name)))
		PMB_SET_TEXT(device->namespace_name, basename(owner));
	device->align_bytes = (uint64_t)pmb_sysfs_number(owner, "align", 0);
	pmb_region_read_nd(host, pmb_path_format("%s/..", owner).text, device);
}

static void read_bottom(const struct pmb_host *host, const struct pmb_path *disk,
			struct pmb_device *device)
{
	struct pmb_path owner;

	PMB_SET_TEXT(device->disk, basename(disk->text));
	if (!realpath(pmb_path_format("%s/device", disk->text).text, owner.text))
		return;
	device->node = device->socket_node = read_node(owner);
	read_namespace(host, owner.text, device);
}

/* A stacked device has only the properties on which all of its parts agree. */
static void merge(struct pmb_device *whole, const struct pmb_device *part)
{
	KEEP_IF_SAME(whole->namespace_name, part->namespace_name);
	KEEP_IF_SAME(whole->namespace_mode, part->namespace_mode);
	KEEP_IF_SAME(whole->persistence_domain, part->persistence_domain);
	if (whole->node != part->node)
		whole->node = whole->socket_node = PMB_NO_NODE;
	if (whole->target_node != part->target_node)
		whole->target_node = PMB_NO_NODE;
	whole->align_bytes = PMB_MIN(whole->align_bytes, part->align_bytes);
	pmb_medium_merge(&whole->medium, &part->medium);
	whole->asynchronous |= part->asynchronous;
}

/* NOLINTNEXTLINE(misc-no-recursion): devices stack, and @depth bounds it */
static void read_stack(const struct pmb_host *host, const struct pmb_path *disk, int depth,
		       struct pmb_device *device)
{
	struct pmb_listing slaves = pmb_sysfs_list(disk->text, "slaves");

	clear(device);
	if (!slaves.count)
		read_bottom(host, disk, device);
	while (pmb_listing_next(&slaves)) {
		struct pmb_device part;
		struct pmb_path slave;

		clear(&part);
		if (depth < PMB_MAX_STACK_DEPTH && realpath(slaves.path.text, slave.text)) {
			pmb_sysfs_ascend_to_disk(&slave);
			read_stack(host, &slave, depth + 1, &part);
		}
		if (slaves.taken > 1)
			merge(device, &part);
		else
			*device = part;
	}
}

static uint64_t read_sectors_as_bytes(const char *directory, const char *name)
{
	return (uint64_t)pmb_sysfs_number(directory, name, 0) * PMB_SYSFS_SECTOR_BYTES;
}

void pmb_device_read_block(const struct pmb_host *host, dev_t number, struct pmb_device *device)
{
	struct pmb_path own, disk;

	clear(device);
	if (!pmb_sysfs_find_device(host, "block", number, &own))
		return;
	disk = own;
	pmb_sysfs_ascend_to_disk(&disk);
	read_stack(host, &disk, 0, device);
	device->number = number;
	PMB_SET_TEXT(device->name, basename(own.text));
	device->start_bytes = read_sectors_as_bytes(own.text, "start");
	device->size_bytes = read_sectors_as_bytes(own.text, "size");
	device->read_only = pmb_sysfs_number(own.text, "ro", 0);
	device->sector_bytes = (uint32_t)pmb_sysfs_number(disk.text, "queue/logical_block_size",
							  PMB_SYSFS_SECTOR_BYTES);
	/* The kernel refuses DAX on a partition that starts or ends inside a page. */
	device->supports_dax = pmb_sysfs_number(disk.text, "queue/dax", 0) &&
			       !(device->start_bytes % host->page_bytes) &&
			       !(device->size_bytes % host->page_bytes);
}

/* Only root may read the address. Others can tell only whether the node has any memory. */
static bool is_online(const struct pmb_host *host, const char *own, const struct pmb_device *device)
{
	struct pmb_path memory = pmb_path_format("%s/sys/devices/system/memory", host->sysroot);
	const struct pmb_node *node = pmb_host_node(host, device->target_node);
	int64_t start = pmb_sysfs_number(own, "resource", -1);
	uint64_t block_bytes;
	char text[32];

	pmb_sysfs_text(memory.text, "block_size_bytes", text, sizeof(text));
	block_bytes = strtoull(text, NULL, 16);
	if (start < 0 || block_bytes < PMB_MIB)
		return node && node->memory_bytes;
	for (uint64_t at = pmb_round_up(start, block_bytes);
	     at + block_bytes <= start + device->size_bytes; at += block_bytes) {
		snprintf(text, sizeof(text), "memory%u/state", (unsigned)(at / block_bytes));
		if (!pmb_sysfs_has(memory.text, text))
			break;
		if (pmb_sysfs_equals(memory.text, text, "online"))
			return true;
	}
	return false;
}

int pmb_device_refuse_ram(const struct pmb_device *device, struct pmb_error *error)
{
	pmb_error_set(error, 0, "",
		      device->online
			      ? "is online as system RAM on node %d"
			      : "is set up as system RAM for node %d, but that memory is offline",
		      device->target_node);
	if (device->online)
		pmb_error_remedy(
			error,
			"use memory_node=%d in place of the file name, or take the memory back "
			"(daxctl reconfigure-device --force --mode=devdax %s)",
			device->target_node, device->name);
	else
		pmb_error_remedy(
			error,
			"make it a dax device again (daxctl reconfigure-device --mode=devdax "
			"%s); or bring it online, which erases it (daxctl online-memory %s), "
			"and use memory_node=%d in place of the file name",
			device->name, device->name, device->target_node);
	return -1;
}

bool pmb_device_read_dax(const struct pmb_host *host, dev_t number, struct pmb_device *device)
{
	struct pmb_path own, parent;
	int64_t region_align;

	clear(device);
	if (!pmb_sysfs_find_device(host, "char", number, &own) ||
	    !pmb_sysfs_links_to(own.text, "subsystem", "dax"))
		return false;
	parent = own;
	pmb_sysfs_ascend_from_dax(&parent);
	device->node = device->socket_node =
		(int)pmb_sysfs_number(own.text, "numa_node", read_node(parent));
	read_namespace(host, parent.text, device);
	device->target_node = (int)pmb_sysfs_number(own.text, "target_node", device->target_node);
	if (!*device->namespace_mode)
		pmb_region_read_dax(host, parent.text, device);
	if (!*device->namespace_mode && device->target_node != PMB_NO_NODE)
		device->node = device->target_node;
	device->number = number;
	PMB_SET_TEXT(device->name, basename(own.text));
	PMB_SET_TEXT(device->disk, device->name);
	device->supports_dax = true;
	device->size_bytes = (uint64_t)pmb_sysfs_number(own.text, "size", 0);
	/* Before Linux 5.10 only the region, and the namespace, had an alignment. */
	region_align =
		pmb_sysfs_number(parent.text, "dax_region/align", (int64_t)device->align_bytes);
	device->align_bytes = (uint64_t)pmb_sysfs_number(own.text, "align", region_align);
	device->system_ram = pmb_sysfs_links_to(own.text, "driver", "kmem");
	device->online = device->system_ram && is_online(host, own.text, device);
	return true;
}

bool pmb_device_read_node(const struct pmb_host *host, const struct stat *node,
			  struct pmb_device *device)
{
	pmb_device_read_block(host, S_ISBLK(node->st_mode) ? node->st_rdev : 0, device);
	return S_ISBLK(node->st_mode) ||
	       (S_ISCHR(node->st_mode) && pmb_device_read_dax(host, node->st_rdev, device));
}
