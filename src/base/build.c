/* What tells this build of the program from any other. */
#include "pmbench/base.h"

#include <link.h>
#include <string.h>

static void read_notes(const char *at, const char *end, size_t align, struct pmb_text *id)
{
	while (at < end) {
		const ElfW(Nhdr) *note = (const void *)at;
		const char *name = at + sizeof(*note);
		const char *value = at + pmb_round_up(sizeof(*note) + note->n_namesz, align);

		if (note->n_type == NT_GNU_BUILD_ID && !strcmp(name, "GNU"))
			for (size_t i = 0; i < note->n_descsz; i++)
				pmb_append(id->text, sizeof(id->text), "%02x", (uint8_t)value[i]);
		at = value + pmb_round_up(note->n_descsz, align);
	}
}

/* The first object is the program itself. */
static int read_program(struct dl_phdr_info *program, size_t bytes, void *id)
{
	(void)bytes;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *part = &program->dlpi_phdr[i];
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number */
		const char *start = (const char *)(program->dlpi_addr + part->p_vaddr);

		if (part->p_type == PT_NOTE)
			read_notes(start, start + part->p_filesz, PMB_MAX(part->p_align, 4U), id);
	}
	return 1;
}

struct pmb_text pmb_build_id(void)
{
	struct pmb_text id = { "" };

	dl_iterate_phdr(read_program, &id);
	return id;
}
