/* What a device holds, in words. */
#include "pmbench/host.h"

#include <blkid/blkid.h>
#include <ctype.h>
#include <string.h>

static const char *lookup(blkid_probe probe, const char *name)
{
	const char *value;

	return blkid_probe_lookup_value(probe, name, &value, NULL) ? "" : value;
}

/* Most of these names are spelt out when spoken: an xfs, an LVM2_member. */
static const char *article(const char *name)
{
	return strchr("aefhimnoxL", *name) ? "an" : "a";
}

static struct pmb_text describe(blkid_probe probe)
{
	const char *type = lookup(probe, "TYPE"), *table = lookup(probe, "PTTYPE");
	const char *label = lookup(probe, "LABEL");
	bool filesystem = !strcmp(lookup(probe, "USAGE"), "filesystem");
	struct pmb_text out = { "" };

	if (*type)
		pmb_append(out.text, sizeof(out.text), "%s %.24s %s", article(type), type,
			   filesystem ? "filesystem" : "volume");
	else if (*table)
		pmb_append(out.text, sizeof(out.text), "%s %s partition table", article(table),
			   table);
	else
		return (struct pmb_text){ "data of no known format" };
	if (*label)
		pmb_append(out.text, sizeof(out.text), " labelled '%.40s'", label);
	for (char *at = out.text; *at; at++) /* a label can hold anything */
		if (iscntrl((unsigned char)*at))
			*at = '?';
	return out;
}

struct pmb_text pmb_device_contents(const char *path)
{
	struct pmb_text out = { "whatever data it holds" };
	struct stat status;
	blkid_probe probe;
	int found;

	/* A dax device has no read(). */
	if (stat(path, &status) || !(S_ISBLK(status.st_mode) || S_ISREG(status.st_mode)) ||
	    !(probe = blkid_new_probe_from_filename(path)))
		return out;
	blkid_probe_enable_partitions(probe, 1);
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_LABEL |
							 BLKID_SUBLKS_USAGE);
	found = blkid_do_safeprobe(probe);
	if (found >= 0)
		out = describe(probe);
	else if (found == -2)
		out = (struct pmb_text){ "the signatures of several filesystems" };
	blkid_free_probe(probe);
	return out;
}
