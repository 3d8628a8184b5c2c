#include "pmbench/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *usual_remedy(int code)
{
	switch (code) {
	case ENOSPC:
	case EDQUOT:
		return "free some space there, or choose a smaller size or another directory";
	case EFBIG:
		return "choose a smaller size, or raise the file size limit (ulimit -f)";
	case EACCES:
	case EPERM:
		return "check the permissions, or run as root";
	case EROFS:
		return "choose a writable filesystem";
	case ENOENT:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
	case ENAMETOOLONG:
		return "check the path";
	case EMFILE:
	case ENFILE:
		return "use fewer files or threads, or raise the limit (ulimit -n)";
	case ENOMEM:
		return "choose a smaller size, or raise the memory limit (ulimit -v)";
	case EPIPE:
		return "have the program at the other end of the pipe read it to the end";
	case EBUSY:
		return "stop whatever uses it, and try again";
	default:
		return "look in the kernel log (dmesg) for the cause";
	}
}

void pmb_error_set(struct pmb_error *error, int code, const char *remedy, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	/* A library's message may quote the bytes of a file. */
	pmb_text_mend(error->message);
	error->code = code;
	error->located = false;
	if (code)
		pmb_append(error->message, sizeof(error->message), ": %s", strerror(code));
	pmb_error_remedy(error, "%s", remedy ? remedy : usual_remedy(code));
}

void pmb_error_remedy(struct pmb_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->remedy, sizeof(error->remedy), format, args);
	va_end(args);
}

void pmb_error_prefix(struct pmb_error *error, const char *format, ...)
{
	char joined[sizeof(error->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(joined, sizeof(joined), format, args);
	va_end(args);
	pmb_append(joined, sizeof(joined), ": %s", error->message);
	memcpy(error->message, joined, sizeof(joined));
}
