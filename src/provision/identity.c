/* The kernel numbers namespaces anew at each boot, so a user may give an identity for a name. */
#include "namespace.h"

#include <string.h>

struct pmb_text pmb_namespace_name(const char *word)
{
	struct pmb_text name = pmb_format_text("%s", word);
	struct pmb_arena arena = { 0 };
	struct pmb_namespace *items;
	struct pmb_error unused;
	size_t count;

	if (!*word || !strncmp(word, "namespace", strlen("namespace")))
		return name;
	/* Whoever then looks the name up reports any failure. */
	if (!pmb_namespace_list(&arena, &items, &count, &unused))
		for (size_t i = 0; i < count; i++)
			if (!strcmp(items[i].identity, word))
				PMB_SET_TEXT(name.text, items[i].name);
	pmb_arena_free(&arena);
	return name;
}
