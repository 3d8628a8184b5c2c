/*
 * Standard output and standard error, which pass no control character on: names and texts from
 * job files, results and traces could otherwise command the user's terminal.
 */
#include "cli.h"

#include "pmbench/text.h"

#include <unistd.h>

struct terminal {
	int fd;
	char last; /* a character may be split between two writes */
};

static char harmless(struct terminal *terminal, char byte)
{
	const char pair[] = { terminal->last, byte, '\0' };

	terminal->last = byte;
	if (pmb_control_at(pair) >= 0x80)
		return '\xbf'; /* with the byte before it, an inverted question mark */
	return !byte || pmb_control_at(pair + 1) ? '?' : byte;
}

static ssize_t write_harmless(void *cookie, const char *data, size_t bytes)
{
	struct terminal *terminal = cookie;
	char clean[BUFSIZ];
	size_t done = 0;

	while (done < bytes) {
		const size_t part = PMB_MIN(bytes - done, sizeof(clean));
		ssize_t moved;

		for (size_t i = 0; i < part; i++)
			clean[i] = harmless(terminal, data[done + i]);
		moved = write(terminal->fd, clean, part);
		if (moved < 0)
			break;
		done += moved;
	}
	return (ssize_t)done;
}

int pmb_terminal_guard(struct pmb_error *error)
{
	static struct terminal terminals[] = { { STDOUT_FILENO }, { STDERR_FILENO } };
	const cookie_io_functions_t calls = { .write = write_harmless };
	FILE *out = fopencookie(&terminals[0], "w", calls);
	FILE *messages = fopencookie(&terminals[1], "w", calls);

	if (!out || !messages)
		return pmb_fail_memory(error);
	setvbuf(out, NULL, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, 0);
	setvbuf(messages, NULL, _IONBF, 0);
	stdout = out;
	stderr = messages;
	return 0;
}
