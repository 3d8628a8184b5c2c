/* Takes namespaces from stack to stack, and back to how they were found. */
#include "filesystem.h"
#include "namespace.h"

#include <stdlib.h>
#include <string.h>

/* A namespace that is ours for now. A rehearsal keeps the same books. */
struct lease {
	struct pmb_namespace first, now;
	struct pmb_stack stack;
	bool mounted, standing;
	struct lease *next;
};

struct pmb_provisioner {
	const struct pmb_host *host;
	pmb_announcer *announcer;
	bool rehearse, isolated;
	struct lease *leases;
};

struct pmb_provisioner *pmb_provisioner_new(const struct pmb_host *host, bool rehearse,
					    pmb_announcer *announcer)
{
	struct pmb_provisioner *provisioner = malloc(sizeof(*provisioner));

	if (provisioner)
		*provisioner = (struct pmb_provisioner){ host, announcer, rehearse };
	return provisioner;
}

static void drop_lease(struct lease **link)
{
	struct lease *lease = *link;

	*link = lease->next;
	free(lease);
}

void pmb_provisioner_delete(struct pmb_provisioner *provisioner)
{
	while (provisioner && provisioner->leases)
		drop_lease(&provisioner->leases);
	free(provisioner);
}

static int start_lease(const struct pmb_provisioner *provisioner, struct lease *lease,
		       const char *name, struct pmb_error *error)
{
	if ((!provisioner->rehearse && pmb_namespace_hold(provisioner->host, name, error)) ||
	    pmb_namespace_read(name, &lease->first, error))
		return -1;
	lease->now = lease->first;
	/* With raw access still forced, a half-built one would pass for a finished raw one. */
	lease->now.enabled &= !lease->first.halfway;
	return pmb_namespace_take_over(&lease->first, provisioner->rehearse, provisioner->announcer,
				       error);
}

static struct lease *find_lease(struct pmb_provisioner *provisioner, const char *name,
				struct pmb_error *error)
{
	struct lease **link = &provisioner->leases;

	while (*link && strcmp((*link)->first.name, name) != 0)
		link = &(*link)->next;
	if (*link)
		return *link;
	*link = calloc(1, sizeof(**link));
	if (!*link)
		(void)pmb_fail_memory(error);
	else if (start_lease(provisioner, *link, name, error))
		drop_lease(link);
	return *link;
}

int pmb_provisioner_recall(struct pmb_provisioner *provisioner, const char *name,
			   struct pmb_error *error)
{
	struct pmb_namespace now;
	bool found;

	if (pmb_namespace_read(name, &now, error) || pmb_record_read(&now, &now, &found, error))
		return -1;
	return !found || find_lease(provisioner, name, error) ? 0 : -1;
}

void pmb_provisioner_renew(struct pmb_provisioner *provisioner)
{
	for (struct lease *lease = provisioner->leases; lease; lease = lease->next)
		lease->standing = false;
}

static int take_down(const struct pmb_provisioner *provisioner, struct lease *lease,
		     struct pmb_error *error)
{
	lease->standing = false;
	if (!lease->mounted)
		return 0;
	pmb_announce(provisioner->announcer, "unmount %s", pmb_mount_point(&lease->stack).text);
	if (!provisioner->rehearse && pmb_mount_detach(&lease->stack, error))
		return -1;
	lease->mounted = false;
	return 0;
}

static int set_mode(const struct pmb_provisioner *provisioner, struct lease *lease,
		    struct pmb_error *error)
{
	struct pmb_namespace wanted = pmb_namespace_with(&lease->now, &lease->stack.config);
	struct pmb_text mode = pmb_config_describe(&wanted.config);

	if (lease->now.enabled && pmb_namespace_alike(&lease->now, &wanted)) {
		pmb_announce(provisioner->announcer, "keep %s as %s", wanted.name, mode.text);
		return provisioner->rehearse
			       ? 0
			       : pmb_namespace_check_idle(provisioner->host, wanted.name, error);
	}
	pmb_announce(provisioner->announcer, "reconfigure %s as %s", wanted.name, mode.text);
	if (provisioner->rehearse) {
		lease->now = wanted;
		return 0;
	}
	lease->now.enabled = false; /* so that a half-built one is never kept */
	pmb_namespace_mark_temporary(&wanted);
	if (pmb_namespace_rebuild(provisioner->host, &wanted, error))
		return pmb_fail_in(error, "cannot reconfigure %s as %s", wanted.name, mode.text);
	return pmb_namespace_read(wanted.name, &lease->now, error);
}

static int add_filesystem(const struct pmb_provisioner *provisioner, struct lease *lease,
			  struct pmb_error *error)
{
	const struct pmb_stack *stack = &lease->stack;
	const char *type = pmb_filesystem_type(stack->filesystem);
	bool real = !provisioner->rehearse;

	pmb_announce(provisioner->announcer, "make %s on %s", type, stack->name);
	if (real)
		pmb_holds_drop(stack->name);
	if (real && pmb_filesystem_make(stack, &lease->now, error))
		return pmb_fail_in(error, "cannot make %s on %s", type, stack->name);
	pmb_announce(provisioner->announcer, "mount %s privately on %s (noatime,%s)", stack->name,
		     pmb_mount_point(stack).text, pmb_mount_options(stack->dax));
	if (real && pmb_mount_attach(stack, lease->now.device, error))
		return -1;
	lease->mounted = true;
	return 0;
}

static int build(struct pmb_provisioner *provisioner, const struct pmb_stack *stack,
		 struct pmb_error *error)
{
	bool mounts = stack->filesystem != PMB_FILESYSTEM_NONE;
	struct pmb_site site;
	struct lease *lease;

	/* First, because a container may forbid it, and then nothing should be lost. */
	if (mounts && !provisioner->rehearse && !provisioner->isolated) {
		if (pmb_mount_isolate(error))
			return -1;
		provisioner->isolated = true;
	}
	lease = find_lease(provisioner, stack->name, error);
	if (!lease)
		return -1;
	if (lease->standing && pmb_stack_equal(&lease->stack, stack))
		return 0;
	if (take_down(provisioner, lease, error))
		return -1;
	lease->stack = *stack;
	if (set_mode(provisioner, lease, error) ||
	    (mounts && add_filesystem(provisioner, lease, error)) ||
	    (!provisioner->rehearse && pmb_stack_locate(provisioner->host, stack, &site, error)))
		return -1;
	if (!provisioner->rehearse && !mounts &&
	    pmb_device_hold(provisioner->host, site.path, error))
		return -1;
	lease->standing = true;
	return 0;
}

static int give_back(const struct pmb_provisioner *provisioner, struct lease *lease,
		     struct pmb_error *error)
{
	struct pmb_error unused;

	if (take_down(provisioner, lease, error))
		return -1;
	pmb_announce_restore(provisioner->announcer, &lease->first);
	lease->now.enabled = false;
	if (provisioner->rehearse)
		return 0;
	if (pmb_namespace_restore(provisioner->host, &lease->first, error))
		return -1;
	/* The run may come back to it. If another program was quicker, that step is refused. */
	(void)pmb_namespace_hold(provisioner->host, lease->first.name, &unused);
	return 0;
}

static bool is_wanted(const struct lease *lease, const struct pmb_stack *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(stacks[i].name, lease->first.name))
			return true;
	return false;
}

int pmb_provisioner_apply(struct pmb_provisioner *provisioner, const struct pmb_stack *stacks,
			  size_t count, struct pmb_error *error)
{
	struct pmb_error later;
	int status = 0;

	/* One that cannot be restored must not hold up the others. */
	for (struct lease **link = &provisioner->leases; *link;) {
		if (is_wanted(*link, stacks, count)) {
			link = &(*link)->next;
		} else if (give_back(provisioner, *link, status ? &later : error)) {
			if (status)
				pmb_append(error->message, sizeof(error->message), "; %s",
					   later.message);
			status = -1;
			link = &(*link)->next;
		} else {
			drop_lease(link);
		}
	}
	for (size_t i = 0; i < count && !status; i++)
		status = build(provisioner, &stacks[i], error);
	return status;
}
