/* What PMDK's libraries will do, which its environment variables can change. */
#include "engines.h"

#include "pmbench/text.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* libpmem changes the working directory to find this out, so no thread may be running then. */
static bool auto_flush;

static const char *const library_names[PMB_PMDK_LIBRARIES] = { "libpmem", "libpmem2" };
/* Of the libraries that were loaded, which need not be those of the build. */
static struct pmb_text releases[PMB_PMDK_LIBRARIES];

bool pmb_pmdk_variable_is(const struct pmb_io_config *config, const char *name, const char *value)
{
	const char *actual = pmb_host_variable(config->host, name);

	return actual && !strcmp(actual, value);
}

bool pmb_pmdk_flushes(const struct pmb_io_config *config)
{
	if (pmb_pmdk_variable_is(config, "PMEM_NO_FLUSH", "1"))
		return false;
	return pmb_pmdk_variable_is(config, "PMEM_NO_FLUSH", "0") || !auto_flush;
}

/* PMDK has no call that gives its release, but each library holds it as a text. */
static struct pmb_text release_of(const struct dl_phdr_info *object)
{
	static const char mark[] = "src version: ";

	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number */
		const char *start = (const char *)(object->dlpi_addr + part->p_vaddr), *at;

		if (part->p_type != PT_LOAD || !(part->p_flags & PF_R))
			continue;
		at = memmem(start, part->p_filesz, mark, strlen(mark));
		if (!at)
			continue;
		at += strlen(mark);
		return pmb_format_text("%.*s", (int)strspn(at, "0123456789."), at);
	}
	return (struct pmb_text){ "" };
}

static int note_release(struct dl_phdr_info *object, size_t bytes, void *context)
{
	(void)bytes, (void)context;
	for (int i = 0; i < PMB_PMDK_LIBRARIES; i++)
		if (strstr(object->dlpi_name, pmb_format_text("/%s.so", library_names[i]).text))
			releases[i] = release_of(object);
	return 0;
}

/* The fault (PMDK's issue 5292) came with 1.9, and 1.9.3, 1.10.1 and 1.11.1 mend it. */
int pmb_pmdk_check_fence(enum pmb_pmdk_library library, struct pmb_error *error)
{
	const char *release = releases[library].text;

	if (!PMB_HAS_NT_STORES || !PMB_AMONG(release, "1.9", "1.9.1", "1.9.2", "1.10", "1.11.0"))
		return 0;
	return pmb_fail(error,
			"upgrade PMDK to 1.9.3, 1.10.1, 1.11.1 or later, or use ioengine=fsdax or "
			"devdax with copy=auto",
			"%s %s lacks an SFENCE in its non-temporal copy, so the writes may not be "
			"durable",
			library_names[library], release);
}

/*
 * pmbench decides itself what is DAX, and labels the rest as emulated. Left to decide, libpmemblk
 * would switch to msync on emulated memory, which is another method altogether.
 */
int pmb_engines_init(struct pmb_error *error)
{
	dl_iterate_phdr(note_release, NULL);
	auto_flush = pmb_libpmem_has_auto_flush();
	return setenv("PMEM_IS_PMEM_FORCE", "1", 1) ? pmb_fail_memory(error) : 0;
}
