/* The steps that change a namespace. libndctl returns a negative errno, and 0 or 1 on success. */
#include "namespace.h"

#include "pmbench/files.h"

#include <daxctl/libdaxctl.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <uuid/uuid.h>

static int step(int result, const char *action, struct pmb_error *error)
{
	return result < 0 ? pmb_fail_errno(error, -result, "cannot %s", action) : 0;
}

static int enable(struct ndctl_namespace *ndns, struct pmb_error *error)
{
	return step(ndctl_namespace_enable(ndns), "enable the namespace", error);
}

static int disable(struct ndctl_namespace *ndns, struct pmb_error *error)
{
	pmb_holds_drop(ndctl_namespace_get_devname(ndns));
	if (step(ndctl_namespace_disable_safe(ndns), "disable the namespace", error))
		return -1;
	/* The call above does not pass on a failure of the disabling itself. */
	if (ndctl_namespace_is_active(ndns) || ndctl_namespace_get_btt(ndns) ||
	    ndctl_namespace_get_pfn(ndns) || ndctl_namespace_get_dax(ndns))
		return step(-EBUSY, "disable the namespace", error);
	return 0;
}

static int enforce(struct ndctl_namespace *ndns, enum pmb_mode mode, struct pmb_error *error)
{
	static const enum ndctl_namespace_mode modes[] = { NDCTL_NS_MODE_RAW, NDCTL_NS_MODE_SECTOR,
							   NDCTL_NS_MODE_FSDAX,
							   NDCTL_NS_MODE_DEVDAX };
	int result = ndctl_namespace_set_enforce_mode(ndns, modes[mode]);

	/* Without labels the kernel cannot save the mode and says so, but enforces it until a
	 * reboot. */
	if (result == -ENXIO && !pmb_region_has_labels(ndctl_namespace_get_region(ndns)))
		return 0;
	return step(result, "set the mode that the namespace is held to", error);
}

static int zero_start(const char *device, struct pmb_error *error)
{
	_Alignas(4096) char zeros[8 * PMB_KIB] = { 0 };
	const struct pmb_file_rules rules = { "raw device", .devices = true };
	char path[64];
	int fd, status = 0;

	if (!device || !*device)
		return step(-ENODEV, "find the raw device", error);
	snprintf(path, sizeof(path), "/dev/%s", device);
	fd = pmb_file_open(path, O_RDWR | O_DIRECT | O_EXCL, &rules, error);
	if (fd < 0)
		return -1;
	errno = EIO; /* for a short write */
	if (pwrite(fd, zeros, sizeof(zeros), 0) != sizeof(zeros) || fsync(fd))
		status = pmb_fail_errno(error, errno, "cannot erase the info block on %s", path);
	close(fd);
	return status;
}

/* An info block left on the media would bring its mode back at the next probe. */
static int erase_mode(struct ndctl_namespace *ndns, struct pmb_error *error)
{
	if (disable(ndns, error) || enforce(ndns, PMB_MODE_RAW, error) ||
	    step(ndctl_namespace_set_raw_mode(ndns, 1), "force raw access", error) ||
	    step(ndctl_namespace_enable(ndns), "enable the raw device", error) ||
	    zero_start(ndctl_namespace_get_block_device(ndns), error) || disable(ndns, error))
		return -1;
	return step(ndctl_namespace_set_raw_mode(ndns, 0), "end raw access", error);
}

/* Erases its mode, and opens it again. NULL on failure. */
static struct ndctl_namespace *open_cleared(const struct pmb_host *host, const char *name,
					    struct pmb_error *error)
{
	struct ndctl_namespace *ndns = pmb_namespace_check_idle(host, name, error)
					       ? NULL
					       : pmb_namespace_open(name, error);

	if (!ndns || pmb_namespace_close(ndns, erase_mode(ndns, error)))
		return NULL;
	return pmb_namespace_open(name, error);
}

static int write_label(struct ndctl_namespace *ndns, const struct pmb_namespace *wanted,
		       struct pmb_error *error)
{
	/* A label cannot go back to naming no sector size, but that means 512. */
	uint32_t sector_bytes = PMB_MAX(wanted->label_sector_bytes, 512U);

	if (ndctl_namespace_get_size(ndns) != wanted->whole_bytes &&
	    step(ndctl_namespace_set_size(ndns, wanted->whole_bytes), "set the size", error))
		return -1;
	if (pmb_label_sector_bytes(ndns) != wanted->label_sector_bytes &&
	    step(ndctl_namespace_set_sector_size(ndns, sector_bytes), "set the label's sector size",
		 error))
		return -1;
	return 0;
}

static enum ndctl_pfn_loc location_of(const struct pmb_namespace_config *config)
{
	return config->map == PMB_MAP_DEV ? NDCTL_PFN_LOC_PMEM : NDCTL_PFN_LOC_RAM;
}

static int build_sector(struct ndctl_namespace *ndns, const struct pmb_namespace_config *config,
			uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_btt *btt = ndctl_region_get_btt_seed(ndctl_namespace_get_region(ndns));

	if (!btt)
		return step(-ENODEV, "find a free BTT device", error);
	if (step(ndctl_btt_set_uuid(btt, uuid), "set the UUID", error) ||
	    step(ndctl_btt_set_sector_size(btt, config->sector_bytes), "set the sector size",
		 error) ||
	    step(ndctl_btt_set_namespace(btt, ndns), "attach the BTT device", error))
		return -1;
	return step(ndctl_btt_enable(btt), "enable sector mode", error);
}

static int build_fsdax(struct ndctl_namespace *ndns, const struct pmb_namespace_config *config,
		       uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_pfn *pfn = ndctl_region_get_pfn_seed(ndctl_namespace_get_region(ndns));

	if (!pfn)
		return step(-ENODEV, "find a free pfn device", error);
	if (step(ndctl_pfn_set_uuid(pfn, uuid), "set the UUID", error) ||
	    step(ndctl_pfn_set_location(pfn, location_of(config)), "set the map", error) ||
	    step(ndctl_pfn_set_align(pfn, config->align_bytes), "set the alignment", error) ||
	    step(ndctl_pfn_set_namespace(pfn, ndns), "attach the pfn device", error))
		return -1;
	return step(ndctl_pfn_enable(pfn), "enable fsdax mode", error);
}

/* Without udev nothing loads device_dax, and the device is there but cannot be opened. */
static int bind_dax_devices(struct daxctl_region *region, struct pmb_error *error)
{
	struct daxctl_dev *device;

	if (!region)
		return step(-ENODEV, "find the dax device", error);
	daxctl_dev_foreach(region, device)
		if (daxctl_dev_get_size(device) && !daxctl_dev_is_enabled(device) &&
		    step(daxctl_dev_enable_devdax(device), "enable the dax device", error))
			return -1;
	return 0;
}

static int build_devdax(struct ndctl_namespace *ndns, const struct pmb_namespace_config *config,
			uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_dax *dax = ndctl_region_get_dax_seed(ndctl_namespace_get_region(ndns));

	if (!dax)
		return step(-ENODEV, "find a free dax device", error);
	if (step(ndctl_dax_set_uuid(dax, uuid), "set the UUID", error) ||
	    step(ndctl_dax_set_location(dax, location_of(config)), "set the map", error) ||
	    step(ndctl_dax_set_align(dax, config->align_bytes), "set the alignment", error) ||
	    step(ndctl_dax_set_namespace(dax, ndns), "attach the dax device", error) ||
	    step(ndctl_dax_enable(dax), "enable devdax mode", error))
		return -1;
	return bind_dax_devices(ndctl_dax_get_daxctl_region(dax), error);
}

static int build(struct ndctl_namespace *ndns, const struct pmb_namespace *wanted,
		 struct pmb_error *error)
{
	const struct pmb_namespace_config *config = &wanted->config;
	uuid_t uuid;

	uuid_copy(uuid, wanted->uuid);
	if (uuid_is_null(uuid))
		uuid_generate_random(uuid);
	if (wanted->labelled && write_label(ndns, wanted, error))
		return -1;
	if ((config->sector_bytes || config->align_bytes) && enforce(ndns, config->mode, error))
		return -1;
	if (config->mode == PMB_MODE_SECTOR)
		return build_sector(ndns, config, uuid, error);
	if (config->mode == PMB_MODE_DEVDAX)
		return build_devdax(ndns, config, uuid, error);
	if (config->align_bytes)
		return build_fsdax(ndns, config, uuid, error);
	return enable(ndns, error);
}

static int confirm(const struct pmb_namespace *wanted, struct pmb_error *error)
{
	struct pmb_namespace now;

	if (pmb_namespace_read(wanted->name, &now, error))
		return -1;
	if (!*now.device)
		return step(-ENODEV, "find the new device", error);
	if (!pmb_namespace_alike(&now, wanted))
		return pmb_fail(error, NULL, "cannot confirm the mode: the kernel made %s of %s",
				pmb_config_describe(&now.config).text,
				pmb_format_bytes((double)now.whole_bytes).text);
	return 0;
}

int pmb_namespace_rebuild(const struct pmb_host *host, const struct pmb_namespace *wanted,
			  struct pmb_error *error)
{
	struct ndctl_namespace *ndns = open_cleared(host, wanted->name, error);

	if (!ndns || pmb_namespace_close(ndns, build(ndns, wanted, error)))
		return -1;
	return confirm(wanted, error);
}

int pmb_namespace_allocate(const struct pmb_namespace *wanted, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = pmb_namespace_open(wanted->name, error);
	uuid_t uuid;
	int status;

	if (!ndns)
		return -1;
	uuid_generate_random(uuid);
	status = step(ndctl_namespace_set_uuid(ndns, uuid), "set the label's UUID", error);
	if (!status)
		status = step(ndctl_namespace_set_size(ndns, wanted->whole_bytes), "set the size",
			      error);
	return pmb_namespace_close(ndns, status);
}

int pmb_namespace_remove(const struct pmb_host *host, const char *name, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = open_cleared(host, name, error);
	struct ndctl_ctx *library;
	int status;

	if (!ndns)
		return -1;
	/* Deleting frees @ndns, so it cannot be closed as usual. */
	library = ndctl_namespace_get_ctx(ndns);
	status = step(ndctl_namespace_delete(ndns), "delete the label", error);
	ndctl_unref(library);
	return status;
}

static int set_enabled(const char *name, bool enabled, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = pmb_namespace_open(name, error);

	return ndns ? pmb_namespace_close(ndns, (enabled ? enable : disable)(ndns, error)) : -1;
}

int pmb_namespace_reveal(struct pmb_namespace *first, struct pmb_error *error)
{
	struct pmb_namespace now;

	if (first->enabled)
		return 0;
	if (set_enabled(first->name, true, error) || pmb_namespace_read(first->name, &now, error))
		return pmb_fail_in(error, "cannot learn the mode of the disabled %s", first->name);
	*first = now;
	first->enabled = false;
	return 0;
}

bool pmb_namespace_is_back(const struct pmb_namespace *first)
{
	struct pmb_error unused;
	struct pmb_namespace now;

	return !pmb_namespace_read(first->name, &now, &unused) && !now.halfway && *now.device &&
	       pmb_namespace_alike(&now, first) && !uuid_compare(now.uuid, first->uuid);
}

int pmb_namespace_restore(const struct pmb_host *host, const struct pmb_namespace *first,
			  struct pmb_error *error)
{
	if ((!pmb_namespace_is_back(first) && pmb_namespace_rebuild(host, first, error)) ||
	    (!first->enabled && set_enabled(first->name, false, error)))
		return pmb_fail_in(error, "cannot restore %s to %s", first->name,
				   pmb_config_describe(&first->config).text);
	pmb_record_forget(first);
	return 0;
}
