/* Namespaces, filesystems and mounts: first planned, then applied. */
#ifndef PMBENCH_PROVISION_H
#define PMBENCH_PROVISION_H

#include "pmbench/host.h"
#include "pmbench/text.h"

/* clang-format off */
#define PMB_MODES(X) X(PMB_MODE_RAW, "raw") X(PMB_MODE_SECTOR, "sector") \
	X(PMB_MODE_FSDAX, "fsdax") X(PMB_MODE_DEVDAX, "devdax")
#define PMB_MAPS(X) X(PMB_MAP_DEV, "dev") X(PMB_MAP_MEM, "mem")
#define PMB_FILESYSTEMS(X) X(PMB_FILESYSTEM_XFS, "xfs") X(PMB_FILESYSTEM_EXT4, "ext4") \
	X(PMB_FILESYSTEM_NONE, "none")
/* clang-format on */
PMB_ENUM(pmb_mode, PMB_MODES);
PMB_ENUM(pmb_map, PMB_MAPS); /* where the page metadata of fsdax and devdax lives */
PMB_ENUM(pmb_filesystem, PMB_FILESYSTEMS);

/* Fields that the mode does not use are 0. */
struct pmb_namespace_config {
	enum pmb_mode mode;
	enum pmb_map map;
	uint64_t align_bytes;
	uint32_t sector_bytes;
};

/* What a job runs on. */
struct pmb_stack {
	char name[32]; /* "namespace0.0" */
	struct pmb_namespace_config config;
	enum pmb_filesystem filesystem;
	bool dax; /* the mount option */
};

bool pmb_stack_equal(const struct pmb_stack *a, const struct pmb_stack *b);

/* Told of each step before it is taken, as a line for the user: "make XFS on namespace0.0". */
typedef void pmb_announcer(const char *action);

/*
 * Holds the stacks of a run, and remembers how it found each namespace. A rehearsing one announces
 * the very same steps and takes none, so it needs no root.
 */
struct pmb_provisioner;

struct pmb_provisioner *pmb_provisioner_new(const struct pmb_host *host, bool rehearse,
					    pmb_announcer *announcer);
/* Restores nothing: apply no stacks first. */
void pmb_provisioner_delete(struct pmb_provisioner *provisioner);

/*
 * Leaves exactly these stacks standing, each on a different namespace. One that stands already is
 * kept, files and all. Any other namespace that it changed goes back to how it was found. Call it
 * from the main thread while no other runs: it enters a private mount namespace. On failure the
 * error names the step; applying no stacks then rolls everything back, as far as it can.
 */
int pmb_provisioner_apply(struct pmb_provisioner *provisioner, const struct pmb_stack *stacks,
			  size_t count, struct pmb_error *error);

/* The next apply builds its stacks anew, even those that stand. */
void pmb_provisioner_renew(struct pmb_provisioner *provisioner);
/* If an interrupted run left this namespace changed, the next apply restores it, used or not. */
int pmb_provisioner_recall(struct pmb_provisioner *provisioner, const char *name,
			   struct pmb_error *error);

/* How to build a stack by hand, for good. */
struct pmb_recipe {
	char commands[1024];   /* for a root shell, one a line */
	char for_mapping[160]; /* further lines, if the application maps its files; or "" */
	char fstab[160];       /* "" without a filesystem */
};

/* Does for one new, empty file what @for_mapping does for a directory. Sets errno on failure. */
int pmb_recipe_hint_extents(const struct pmb_recipe *recipe, int fd);

/* A stack as a job meets it. */
struct pmb_site {
	char path[128];		  /* the mount point, or the device if there is no filesystem */
	struct pmb_target target; /* of that path */
	char identity[40];	  /* of the namespace */
	uint64_t whole_bytes;	  /* the namespace's raw size, which is the same in every mode */
	struct pmb_recipe recipe; /* empty in a prediction */
};

/*
 * Checks all that building the stack needs, touching nothing, and predicts the site with sizes
 * that err on the small side. The predicted target has no identity. Root is needed only if
 * @for_real.
 */
int pmb_stack_predict(const struct pmb_host *host, const struct pmb_stack *stack, bool destroy_data,
		      bool for_real, struct pmb_site *site, struct pmb_error *error);
/* The site of a stack that stands, as it really is. */
int pmb_stack_locate(const struct pmb_host *host, const struct pmb_stack *stack,
		     struct pmb_site *site, struct pmb_error *error);

/* The words for the values of enum pmb_mode and enum pmb_map, as ndctl has them. */
const char *pmb_mode_name(enum pmb_mode mode);
const char *pmb_map_name(enum pmb_map map);

/* A namespace as it is, or should be. A disabled one hides its mode, and so seems raw. */
struct pmb_namespace {
	char name[32], region[32];
	char device[48];   /* "/dev/pmem0s"; "" if there is none */
	char identity[40]; /* outlasts a reboot: its label's UUID, or an address that needs root */
	char alias[64];	   /* the name in its label */
	char persistence_domain[24];
	/* fsdax with no alignment is a memmap= region as the kernel maps it, with no info block. */
	struct pmb_namespace_config config;
	unsigned char uuid[16];		  /* the one that ndctl lists; all 0 if there is none */
	uint32_t label_sector_bytes;	  /* 0 without labels */
	uint64_t size_bytes, whole_bytes; /* usable, and with the mode's metadata */
	int node;
	bool enabled, labelled, memmap;
	bool halfway; /* raw access is forced, which hides any mode */
};

/* Whether the user's @name means @region: "region1" is also "1". */
bool pmb_region_is_named(const char *region, const char *name);
/* In order of name, in @arena. It needs no root. */
int pmb_namespace_list(struct pmb_arena *arena, struct pmb_namespace **items, size_t *count,
		       struct pmb_error *error);
/* The present name of the namespace whose identity is @word; failing that, @word itself. */
struct pmb_text pmb_namespace_name(const char *word);
int pmb_namespace_read(const char *name, struct pmb_namespace *found, struct pmb_error *error);
/* If an interrupted run has left the namespace changed, sets @found, and @first to the original. */
int pmb_record_read(const struct pmb_namespace *now, struct pmb_namespace *first, bool *found,
		    struct pmb_error *error);
/* For each region that could take a namespace, a sentence that says how. */
int pmb_regions_advise(struct pmb_text_set *advice, struct pmb_error *error);
/* Fails with the code EBUSY, naming the user, if it is mounted, held, mapped or online as RAM. */
int pmb_namespace_check_idle(const struct pmb_host *host, const char *name,
			     struct pmb_error *error);
/*
 * For a run that will build stacks on it: holds the namespace and its device until
 * pmb_holds_release. A provisioner lets go of the device only to change or to mount it.
 */
int pmb_namespace_hold(const struct pmb_host *host, const char *name, struct pmb_error *error);

enum pmb_change_kind {
	PMB_CHANGE_CREATE,
	PMB_CHANGE_RECONFIGURE,
	PMB_CHANGE_DESTROY,
	PMB_CHANGE_RESTORE, /* to what an interrupted run recorded */
};

struct pmb_change {
	enum pmb_change_kind kind;
	char name[32];	    /* for a new namespace, the check chooses it */
	const char *region; /* for a new namespace; NULL for the first with room */
	struct pmb_namespace_config config;
	uint64_t whole_bytes; /* 0 keeps the size, or takes all the room; the check fills it in */
};

/* Touches nothing. Root is needed only if @for_real. */
int pmb_change_check(const struct pmb_host *host, struct pmb_change *change, bool destroy_data,
		     bool for_real, struct pmb_error *error);
/* Makes a checked change, or only announces it. A failure is rolled back. */
int pmb_change_apply(const struct pmb_host *host, const struct pmb_change *change, bool rehearse,
		     pmb_announcer *announcer, struct pmb_error *error);

#endif
