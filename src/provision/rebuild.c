/* The steps that change a namespace. libndctl returns a negative errno, and 0 or 1 on success. */
#include "namespace.h"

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

static int enforce(const struct pmb_handle *handle, enum pmb_mode mode, struct pmb_error *error)
{
	static const enum ndctl_namespace_mode modes[] = { NDCTL_NS_MODE_RAW, NDCTL_NS_MODE_SECTOR,
							   NDCTL_NS_MODE_FSDAX,
							   NDCTL_NS_MODE_DEVDAX };

	if (!pmb_region_has_labels(handle->region))
		return 0;
	return step(ndctl_namespace_set_enforce_mode(handle->ndns, modes[mode]),
		    "record the mode in the label", error);
}

static int zero_start(const char *device, struct pmb_error *error)
{
	_Alignas(4096) char zeros[8 * PMB_KIB] = { 0 };
	char path[64];
	int fd, status = 0;

	if (!device || !*device)
		return step(-ENODEV, "find the raw device", error);
	snprintf(path, sizeof(path), "/dev/%s", device);
	fd = open(path, O_RDWR | O_DIRECT | O_EXCL | O_CLOEXEC);
	if (fd < 0)
		return pmb_fail_errno(error, errno, "cannot open %s", path);
	errno = EIO; /* for a short write */
	if (pwrite(fd, zeros, sizeof(zeros), 0) != sizeof(zeros) || fsync(fd))
		status = pmb_fail_errno(error, errno, "cannot erase the info block on %s", path);
	close(fd);
	return status;
}

/* An info block left on the media would bring its mode back at the next probe. */
static int erase_mode(const struct pmb_handle *handle, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = handle->ndns;

	if (disable(ndns, error) || enforce(handle, PMB_MODE_RAW, error) ||
	    step(ndctl_namespace_set_raw_mode(ndns, 1), "force raw access", error) ||
	    step(ndctl_namespace_enable(ndns), "enable the raw device", error) ||
	    zero_start(ndctl_namespace_get_block_device(ndns), error) || disable(ndns, error))
		return -1;
	return step(ndctl_namespace_set_raw_mode(ndns, 0), "end raw access", error);
}

static int clear(const struct pmb_host *host, const char *name, struct pmb_error *error)
{
	struct pmb_handle handle;
	int status;

	if (pmb_namespace_check_idle(host, name, error) || pmb_handle_open(&handle, name, error))
		return -1;
	status = erase_mode(&handle, error);
	pmb_handle_close(&handle);
	return status;
}

static int write_label(const struct pmb_handle *handle, const struct pmb_namespace *wanted,
		       struct pmb_error *error)
{
	struct ndctl_namespace *ndns = handle->ndns;
	/* A label cannot go back to naming no sector size, but that means 512. */
	uint32_t sector_bytes = PMB_MAX(wanted->label_sector_bytes, 512U);

	if (ndctl_namespace_get_size(ndns) != wanted->whole_bytes &&
	    step(ndctl_namespace_set_size(ndns, wanted->whole_bytes), "set the size", error))
		return -1;
	if (pmb_label_sector_bytes(ndns) != wanted->label_sector_bytes &&
	    step(ndctl_namespace_set_sector_size(ndns, sector_bytes), "set the label's sector size",
		 error))
		return -1;
	return enforce(handle, wanted->config.mode, error);
}

static enum ndctl_pfn_loc location_of(const struct pmb_namespace_config *config)
{
	return config->map == PMB_MAP_DEV ? NDCTL_PFN_LOC_PMEM : NDCTL_PFN_LOC_RAM;
}

static int build_sector(const struct pmb_handle *handle, const struct pmb_namespace_config *config,
			uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_btt *btt = ndctl_region_get_btt_seed(handle->region);

	if (!btt)
		return step(-ENODEV, "find a free BTT device", error);
	if (step(ndctl_btt_set_uuid(btt, uuid), "set the UUID", error) ||
	    step(ndctl_btt_set_sector_size(btt, config->sector_bytes), "set the sector size",
		 error) ||
	    step(ndctl_btt_set_namespace(btt, handle->ndns), "attach the BTT device", error))
		return -1;
	return step(ndctl_btt_enable(btt), "enable sector mode", error);
}

static int build_fsdax(const struct pmb_handle *handle, const struct pmb_namespace_config *config,
		       uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_pfn *pfn = ndctl_region_get_pfn_seed(handle->region);

	if (!pfn)
		return step(-ENODEV, "find a free pfn device", error);
	if (step(ndctl_pfn_set_uuid(pfn, uuid), "set the UUID", error) ||
	    step(ndctl_pfn_set_location(pfn, location_of(config)), "set the map", error) ||
	    step(ndctl_pfn_set_align(pfn, config->align_bytes), "set the alignment", error) ||
	    step(ndctl_pfn_set_namespace(pfn, handle->ndns), "attach the pfn device", error))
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

static int build_devdax(const struct pmb_handle *handle, const struct pmb_namespace_config *config,
			uuid_t uuid, struct pmb_error *error)
{
	struct ndctl_dax *dax = ndctl_region_get_dax_seed(handle->region);

	if (!dax)
		return step(-ENODEV, "find a free dax device", error);
	if (step(ndctl_dax_set_uuid(dax, uuid), "set the UUID", error) ||
	    step(ndctl_dax_set_location(dax, location_of(config)), "set the map", error) ||
	    step(ndctl_dax_set_align(dax, config->align_bytes), "set the alignment", error) ||
	    step(ndctl_dax_set_namespace(dax, handle->ndns), "attach the dax device", error) ||
	    step(ndctl_dax_enable(dax), "enable devdax mode", error))
		return -1;
	return bind_dax_devices(ndctl_dax_get_daxctl_region(dax), error);
}

static int build(const struct pmb_handle *handle, const struct pmb_namespace *wanted,
		 struct pmb_error *error)
{
	const struct pmb_namespace_config *config = &wanted->config;
	uuid_t uuid;

	uuid_copy(uuid, wanted->uuid);
	if (uuid_is_null(uuid))
		uuid_generate_random(uuid);
	if (wanted->labelled && write_label(handle, wanted, error))
		return -1;
	if (config->mode == PMB_MODE_SECTOR)
		return build_sector(handle, config, uuid, error);
	if (config->mode == PMB_MODE_DEVDAX)
		return build_devdax(handle, config, uuid, error);
	if (config->align_bytes)
		return build_fsdax(handle, config, uuid, error);
	return step(ndctl_namespace_enable(handle->ndns), "enable the namespace", error);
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
	struct pmb_handle handle;
	int status;

	if (clear(host, wanted->name, error) || pmb_handle_open(&handle, wanted->name, error))
		return -1;
	status = build(&handle, wanted, error);
	pmb_handle_close(&handle);
	return status ? -1 : confirm(wanted, error);
}

int pmb_namespace_allocate(const struct pmb_namespace *wanted, struct pmb_error *error)
{
	struct pmb_handle handle;
	uuid_t uuid;
	int status;

	if (pmb_handle_open(&handle, wanted->name, error))
		return -1;
	uuid_generate_random(uuid);
	status = step(ndctl_namespace_set_uuid(handle.ndns, uuid), "set the label's UUID", error);
	if (!status)
		status = step(ndctl_namespace_set_size(handle.ndns, wanted->whole_bytes),
			      "set the size", error);
	pmb_handle_close(&handle);
	return status;
}

int pmb_namespace_remove(const struct pmb_host *host, const char *name, struct pmb_error *error)
{
	struct pmb_handle handle;
	int status;

	if (clear(host, name, error) || pmb_handle_open(&handle, name, error))
		return -1;
	status = step(ndctl_namespace_delete(handle.ndns), "delete the label", error);
	pmb_handle_close(&handle);
	return status;
}

static int set_enabled(const char *name, bool enabled, struct pmb_error *error)
{
	struct pmb_handle handle;
	int status;

	if (pmb_handle_open(&handle, name, error))
		return -1;
	status = enabled ? step(ndctl_namespace_enable(handle.ndns), "enable the namespace", error)
			 : disable(handle.ndns, error);
	pmb_handle_close(&handle);
	return status;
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

static bool is_back(const struct pmb_namespace *first)
{
	struct pmb_namespace now;
	struct pmb_handle handle;
	struct pmb_error unused;
	bool halfway;

	if (pmb_handle_open(&handle, first->name, &unused))
		return false;
	/* With raw access forced, any namespace looks like a finished raw one. */
	halfway = ndctl_namespace_get_raw_mode(handle.ndns) > 0;
	pmb_namespace_describe(handle.ndns, &now);
	pmb_handle_close(&handle);
	return !halfway && *now.device && pmb_namespace_alike(&now, first) &&
	       !uuid_compare(now.uuid, first->uuid);
}

int pmb_namespace_restore(const struct pmb_host *host, const struct pmb_namespace *first,
			  struct pmb_error *error)
{
	if ((!is_back(first) && pmb_namespace_rebuild(host, first, error)) ||
	    (!first->enabled && set_enabled(first->name, false, error)))
		return pmb_fail_in(error, "cannot restore %s to %s", first->name,
				   pmb_config_describe(&first->config).text);
	return 0;
}
