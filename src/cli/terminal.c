/*
 * Standard output and standard error, which pass no control character on: names and texts from
 * job files, results and traces could otherwise command the user's terminal.
 */
#include "cli.h"

#include <unistd.h>

#define C1_FIRST_BYTE 0xc2

struct terminal {
	int fd;
	unsigned char last; /* a character may be split between two writes */
};

static char harmless(struct terminal *terminal, unsigned char byte)
{
	const bool ends_c1 = terminal->last == C1_FIRST_BYTE && byte >= 0x80 && byte < 0xa0;

	terminal->last = byte;
	if (ends_c1)
		return '\xbf'; /* with the byte before it, an inverted question mark */
	if (byte == '\n' || byte == '\t')
		return (char)byte;
	return byte < ' ' || byte == 0x7f ? '?' : (char)byte;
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
