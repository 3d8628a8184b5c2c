/* Creates, reconfigures, destroys or restores one namespace for good. */
#include "namespace.h"

#include <limits.h>
#include <string.h>

static int refuse_unlabelled(struct ndctl_region *region, struct pmb_error *error)
{
	const char *name = ndctl_region_get_devname(region);
	struct ndctl_dimm *dimm;

	pmb_error_set(
		error, 0, "use 'pmbench namespace reconfigure NAME --mode=MODE', which erases it",
		"%s has no labels, so it holds one namespace, of which only the mode can change",
		name);
	if (!ndctl_region_get_first_dimm(region)) {
		pmb_append(error->remedy, sizeof(error->remedy),
			   "; sizes come from the kernel's memmap= option");
		return -1;
	}
	pmb_append(error->remedy, sizeof(error->remedy),
		   ", or give it labels, which destroys its data: ndctl disable-region %s; ndctl "
		   "init-labels -f",
		   name);
	ndctl_dimm_foreach_in_region(region, dimm)
		pmb_append(error->remedy, sizeof(error->remedy), " %s",
			   ndctl_dimm_get_devname(dimm));
	pmb_append(error->remedy, sizeof(error->remedy), "; ndctl enable-region %s", name);
	return -1;
}

static uint64_t size_step_bytes(struct ndctl_region *region)
{
	uint64_t align_bytes = ndctl_region_get_align(region);

	/* Before Linux 5.7 a region had no alignment of its own. */
	if (align_bytes && align_bytes != ULONG_MAX)
		return align_bytes;
	return PMB_HUGE_BYTES * PMB_MAX(ndctl_region_get_interleave_ways(region), 1U);
}

static int check_size(struct ndctl_region *region, uint64_t bytes, uint64_t room_bytes,
		      struct pmb_error *error)
{
	uint64_t step_bytes = size_step_bytes(region);

	if (!bytes || bytes > room_bytes)
		return pmb_fail(
			error,
			"choose a smaller size, or destroy another namespace and lose its data",
			"%s has room for %s there", ndctl_region_get_devname(region),
			pmb_format_bytes((double)room_bytes).text);
	if (bytes % step_bytes)
		return pmb_fail(error, "round the size", "sizes in %s are multiples of %s",
				ndctl_region_get_devname(region),
				pmb_format_bytes((double)step_bytes).text);
	return 0;
}

/* A namespace is one extent, so it grows only up to the next. Only root can see where that is. */
static uint64_t room_to_grow(struct ndctl_region *region, struct ndctl_namespace *ndns)
{
	uint64_t start = ndctl_namespace_get_resource(ndns), end;
	struct ndctl_namespace *other;

	if (start == ULLONG_MAX)
		return ndctl_namespace_get_size(ndns) + ndctl_region_get_available_size(region);
	end = ndctl_region_get_resource(region) + ndctl_region_get_size(region);
	ndctl_namespace_foreach(region, other)
		if (ndctl_namespace_get_size(other) && ndctl_namespace_get_resource(other) > start)
			end = PMB_MIN(end, (uint64_t)ndctl_namespace_get_resource(other));
	return end - start;
}

static int check_extent(const struct pmb_change *change, struct pmb_error *error)
{
	struct ndctl_namespace *ndns = pmb_namespace_open(change->name, error);
	struct ndctl_region *region;
	int status = 0;

	if (!ndns)
		return -1;
	region = ndctl_namespace_get_region(ndns);
	if (!pmb_region_has_labels(region))
		status = refuse_unlabelled(region, error);
	else if (change->kind == PMB_CHANGE_RECONFIGURE)
		status = check_size(region, change->whole_bytes, room_to_grow(region, ndns), error);
	return pmb_namespace_close(ndns, status);
}

/* The kernel never removes a region's namespace 0, so a blank one is used before the seed. */
static struct ndctl_namespace *find_blank(struct ndctl_region *region)
{
	struct ndctl_namespace *ndns;

	ndctl_namespace_foreach(region, ndns)
		if (!ndctl_namespace_get_id(ndns) && !ndctl_namespace_get_size(ndns))
			return ndns;
	ndns = ndctl_region_get_namespace_seed(region);
	return ndns && !ndctl_namespace_get_size(ndns) ? ndns : NULL;
}

static int place_in(struct ndctl_region *region, struct pmb_change *change,
		    struct pmb_namespace *blank, struct pmb_error *error)
{
	const char *name = ndctl_region_get_devname(region);
	uint64_t room_bytes, bytes;
	struct ndctl_namespace *ndns;

	if (!ndctl_region_is_enabled(region))
		return pmb_fail(error, "enable it (ndctl enable-region)", "%s is disabled", name);
	if (!pmb_region_has_labels(region))
		return refuse_unlabelled(region, error);
	room_bytes = ndctl_region_get_max_available_extent(region);
	if (room_bytes == ULLONG_MAX)
		room_bytes = ndctl_region_get_available_size(region);
	bytes = change->whole_bytes ? change->whole_bytes
				    : pmb_round_down(room_bytes, size_step_bytes(region));
	if (check_size(region, bytes, room_bytes, error))
		return -1;
	ndns = find_blank(region);
	if (!ndns)
		return pmb_fail(error, "enable its disabled namespaces (ndctl enable-namespace)",
				"%s offers no blank namespace", name);
	pmb_namespace_describe(ndns, blank);
	memcpy(change->name, blank->name, sizeof(change->name));
	change->whole_bytes = bytes;
	return 0;
}

/* The region that @name allows with the lowest number from @least on, or NULL. */
static struct ndctl_region *next_region(struct ndctl_ctx *library, const char *name, unsigned least)
{
	struct ndctl_region *region, *best = NULL;
	struct ndctl_bus *bus;

	ndctl_bus_foreach(library, bus)
		ndctl_region_foreach(bus, region)
			if ((!name ||
			     pmb_region_is_named(ndctl_region_get_devname(region), name)) &&
			    ndctl_region_get_id(region) >= least &&
			    (!best || ndctl_region_get_id(region) < ndctl_region_get_id(best)))
				best = region;
	return best;
}

static int place(struct pmb_change *change, struct pmb_namespace *blank, struct pmb_error *error)
{
	struct ndctl_ctx *library = pmb_ndctl_start(error);
	bool labels_seen = false;
	struct ndctl_region *region;
	struct pmb_error lesser;
	int status = -1;

	if (!library)
		return -1;
	pmb_error_set(error, 0, "'ndctl list -R' shows the regions", "there is no region %s",
		      change->region ? change->region : "of persistent memory");
	for (unsigned id = 0; status && (region = next_region(library, change->region, id));
	     id = ndctl_region_get_id(region) + 1) {
		/* Why a labelled region will not do is the more useful answer. */
		status = place_in(region, change, blank, labels_seen ? &lesser : error);
		labels_seen |= pmb_region_has_labels(region);
	}
	ndctl_unref(library);
	return status;
}

static struct pmb_namespace outcome_of(const struct pmb_change *change,
				       const struct pmb_namespace *now)
{
	struct pmb_namespace wanted = pmb_namespace_with(now, &change->config);

	wanted.whole_bytes = change->whole_bytes;
	/* Sector mode's sector size is a setting of that mode, and goes with it. */
	if (change->kind == PMB_CHANGE_RECONFIGURE && now->label_sector_bytes &&
	    now->config.mode != PMB_MODE_SECTOR && wanted.config.mode != PMB_MODE_SECTOR)
		wanted.label_sector_bytes = now->label_sector_bytes;
	return wanted;
}

static int check_restore(const struct pmb_host *host, const struct pmb_namespace *now,
			 bool destroy_data, bool for_real, struct pmb_error *error)
{
	struct pmb_namespace first;
	bool found;

	if (pmb_record_read(now, &first, &found, error))
		return -1;
	/* Without its identity, it takes root to find out whether there is a record. */
	return !found && *now->identity
		       ? 0
		       : pmb_namespace_check_consent(host, now, destroy_data, for_real, error);
}

int pmb_change_check(const struct pmb_host *host, struct pmb_change *change, bool destroy_data,
		     bool for_real, struct pmb_error *error)
{
	bool create = change->kind == PMB_CHANGE_CREATE,
	     destroy = change->kind == PMB_CHANGE_DESTROY;
	struct pmb_namespace now = { 0 }, wanted;

	if (create ? place(change, &now, error) : pmb_namespace_read(change->name, &now, error))
		return -1;
	if (change->kind == PMB_CHANGE_RESTORE)
		return check_restore(host, &now, destroy_data, for_real, error);
	if (!change->whole_bytes)
		change->whole_bytes = now.whole_bytes;
	if (!create && (destroy || change->whole_bytes != now.whole_bytes) &&
	    check_extent(change, error))
		return -1;
	wanted = outcome_of(change, &now);
	if (!destroy && pmb_namespace_check_fit(host, &wanted, error))
		return -1;
	return pmb_namespace_check_consent(host, &now, destroy_data, for_real, error);
}

static void add_failure(struct pmb_error *error, const struct pmb_error *second)
{
	pmb_append(error->message, sizeof(error->message), "; the rollback failed too: %s",
		   second->message);
}

static int create(const struct pmb_host *host, const struct pmb_namespace *blank,
		  const struct pmb_namespace *wanted, pmb_announcer *announcer,
		  struct pmb_error *error)
{
	struct pmb_error second;

	if (blank->whole_bytes)
		return pmb_fail(error, "try again", "another program has just taken that name");
	if (pmb_namespace_allocate(wanted, error))
		return -1;
	if (!pmb_namespace_rebuild(host, wanted, error))
		return 0;
	pmb_announce(announcer, "remove the unfinished %s", wanted->name);
	if (pmb_namespace_remove(host, wanted->name, &second))
		add_failure(error, &second);
	return -1;
}

/* A NULL @wanted destroys it. */
static int replace(const struct pmb_host *host, struct pmb_namespace *first,
		   const struct pmb_namespace *wanted, pmb_announcer *announcer,
		   struct pmb_error *error)
{
	struct pmb_error second;

	if (pmb_namespace_hold(host, first->name, error))
		return -1;
	/* One that cannot be enabled has no mode to go back to, and replacing it is the cure. */
	(void)pmb_namespace_take_over(first, false, NULL, &second);
	if (wanted ? !pmb_namespace_rebuild(host, wanted, error)
		   : !pmb_namespace_remove(host, first->name, error)) {
		pmb_record_forget(first);
		return 0;
	}
	pmb_announce_restore(announcer, first);
	if (pmb_namespace_restore(host, first, &second))
		add_failure(error, &second);
	return -1;
}

static int restore(const struct pmb_host *host, const struct pmb_namespace *now, bool rehearse,
		   pmb_announcer *announcer, struct pmb_error *error)
{
	struct pmb_namespace first;
	bool found;

	if (pmb_record_read(now, &first, &found, error))
		return -1;
	if (!found) {
		pmb_announce(
			announcer,
			*now->identity
				? "leave %s as it is, since no interrupted run has left it changed"
				: "restore %s, if an interrupted run has left it changed; only "
				  "root can tell",
			now->name);
		return 0;
	}
	if (pmb_namespace_is_back(&first))
		pmb_announce(announcer, "drop the record of %s, which has its first mode",
			     now->name);
	else
		pmb_announce_restore(announcer, &first);
	if (rehearse)
		return 0;
	return pmb_namespace_hold(host, now->name, error)
		       ? -1
		       : pmb_namespace_restore(host, &first, error);
}

int pmb_change_apply(const struct pmb_host *host, const struct pmb_change *change, bool rehearse,
		     pmb_announcer *announcer, struct pmb_error *error)
{
	static const char *const verbs[] = { "create", "reconfigure", "destroy" };
	bool destroy = change->kind == PMB_CHANGE_DESTROY;
	struct pmb_namespace now, wanted;
	struct ndctl_namespace *ndns;
	int status;

	if (pmb_namespace_lock(host, change->name, !rehearse, error) ||
	    !(ndns = pmb_namespace_open(change->name, error)))
		return -1;
	pmb_namespace_describe(ndns, &now);
	pmb_namespace_close(ndns, 0);
	if (change->kind == PMB_CHANGE_RESTORE)
		return restore(host, &now, rehearse, announcer, error);
	wanted = outcome_of(change, &now);
	if (destroy)
		pmb_announce(announcer, "destroy %s", now.name);
	else
		pmb_announce(announcer, "%s %s as %s of %s", verbs[change->kind], now.name,
			     pmb_config_describe(&wanted.config).text,
			     pmb_format_bytes((double)wanted.whole_bytes).text);
	if (rehearse)
		return 0;
	status = change->kind == PMB_CHANGE_CREATE
			 ? create(host, &now, &wanted, announcer, error)
			 : replace(host, &now, destroy ? NULL : &wanted, announcer, error);
	return status ? pmb_fail_in(error, "cannot %s %s", verbs[change->kind], change->name) : 0;
}
