#include "pmbench/io_mode.h"

#include "pmbench/text.h"

#define ON_SECTOR .namespace_mode = "sector", .atomic = true, .needs = "a namespace in sector mode"
#define ON_DAX_MOUNT                                                                               \
	.namespace_mode = "fsdax", .dax = true, .needs = "an fsdax namespace, mounted with DAX"

const char *const pmb_io_mode_names[] = PMB_NAMES(PMB_IO_MODES);

/* clang-format off */
const struct pmb_io_mode_facts pmb_io_modes[] = {
	[PMB_SECTOR_CACHED] = { ON_SECTOR, .engine = "psync",
		.summary = "read() and write() through the page cache, on a namespace in sector "
			   "mode, whose Block Translation Table (BTT) makes each sector's write atomic." },
	[PMB_SECTOR_DIRECT] = { ON_SECTOR, .engine = "btt", .direct = true,
		.summary = "read() and write() with O_DIRECT, on a namespace in sector mode. Sectors "
			   "are atomic, and there is no page cache." },
	[PMB_FSDAX_CACHED] = { .namespace_mode = "fsdax", .engine = "psync",
		.needs = "an fsdax namespace, mounted without DAX",
		.summary = "read() and write() through the page cache, on an fsdax namespace that is "
			   "mounted without DAX." },
	[PMB_FSDAX_DAX] = { ON_DAX_MOUNT, .engine = "psync",
		.summary = "read() and write() on a DAX mount, where the kernel copies straight to and "
			   "from the device, with no page cache." },
	[PMB_FSDAX_MAPPED] = { ON_DAX_MOUNT, .engine = "fsdax", .mapped = true,
		.summary = "a file on a DAX mount, mapped into the application, which loads and stores "
			   "with no system call." },
	[PMB_DEVDAX] = { .namespace_mode = "devdax", .engine = "devdax", .dax = true, .mapped = true,
		.needs = "a namespace in devdax mode",
		.summary = "the whole namespace as one character device, mapped into the application, "
			   "with no filesystem." },
};
/* clang-format on */

bool pmb_io_mode_is_cached(enum pmb_io_mode mode)
{
	return mode && !pmb_io_modes[mode].dax && !pmb_io_modes[mode].direct;
}

enum pmb_io_mode pmb_io_mode_of(const char *namespace_mode, bool dax, bool page_cache, bool mapped)
{
	for (int mode = PMB_IO_MODE_NONE + 1; mode < PMB_IO_MODE_END; mode++) {
		const struct pmb_io_mode_facts *facts = &pmb_io_modes[mode];

		if (pmb_text_same(namespace_mode, facts->namespace_mode) && dax == facts->dax &&
		    page_cache == pmb_io_mode_is_cached(mode) && mapped == facts->mapped)
			return mode;
	}
	return PMB_IO_MODE_NONE;
}
