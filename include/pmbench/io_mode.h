/* The I/O modes: each is a namespace mode, a way of mounting it and a way of doing I/O there. */
#ifndef PMBENCH_IO_MODE_H
#define PMBENCH_IO_MODE_H

#include "pmbench/base.h"

/* clang-format off */
#define PMB_IO_MODES(X) X(PMB_IO_MODE_NONE, "none") \
	X(PMB_SECTOR_CACHED, "sector-cached") X(PMB_SECTOR_DIRECT, "sector-direct") \
	X(PMB_FSDAX_CACHED, "fsdax-cached") X(PMB_FSDAX_DAX, "fsdax-dax") \
	X(PMB_FSDAX_MAPPED, "fsdax-mapped") X(PMB_DEVDAX, "devdax")
/* clang-format on */
PMB_ENUM(pmb_io_mode, PMB_IO_MODES);
#define PMB_IO_MODE_END (PMB_DEVDAX + 1)

struct pmb_io_mode_facts {
	const char *namespace_mode, *engine;
	bool atomic; /* a sector's write cannot be torn */
	bool direct, dax, mapped;
	const char *needs;   /* "a filesystem on a namespace in sector mode" */
	const char *summary; /* one sentence */
};

extern const char *const pmb_io_mode_names[PMB_IO_MODE_END];
extern const struct pmb_io_mode_facts pmb_io_modes[PMB_IO_MODE_END];

/* The mode that a stack and a way of doing I/O on it amount to, if any. */
enum pmb_io_mode pmb_io_mode_of(const char *namespace_mode, bool dax, bool page_cache, bool mapped);
/* Whether it has a page cache, and does not itself go past it. */
bool pmb_io_mode_is_cached(enum pmb_io_mode mode);

/* Whether it is only a way to mount, and leaves it to the application how files are opened. */
static inline bool pmb_io_mode_is_mount(enum pmb_io_mode mode)
{
	return !pmb_io_modes[mode].mapped && !pmb_io_modes[mode].direct;
}

#endif
