#include "namespace.h"

#include <stdarg.h>

void pmb_announce(pmb_announcer *announcer, const char *format, ...)
{
	char action[320];
	va_list args;

	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	if (announcer)
		announcer(action);
}

void pmb_announce_restore(pmb_announcer *announcer, const struct pmb_namespace *first)
{
	struct pmb_text state = { "its first mode, disabled" };

	if (first->enabled)
		state = pmb_config_describe(&first->config);
	pmb_announce(announcer, "restore %s to %s: the mode comes back, but the data does not",
		     first->name, state.text);
}
