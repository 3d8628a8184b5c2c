/* The lines of a verify_log, and the file or pipe that takes them. */
#include "pmbench/ack_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#define LINE_BYTES 160
#define WAIT_MS 100

/* A run starts its log afresh, so it must not be a file with anything else in it. */
const struct pmb_file_rules pmb_verify_log_rules = { "verify_log", PMB_ACK_LOG_MAGIC, .named = true,
						     .streams = true };

static size_t count_of(int kind)
{
	return kind == PMB_ACK_WRITE ? PMB_ACK_MOST_NUMBERS : kind == PMB_ACK_BEFORE ? 1 : 2;
}

static size_t format_line(char line[LINE_BYTES], int kind, uint32_t run, const uint64_t *numbers)
{
	const bool header = kind == PMB_ACK_HEADER;

	snprintf(line, LINE_BYTES, "%s", header ? PMB_ACK_LOG_MAGIC : (char[2]){ (char)kind });
	for (size_t i = 0; i < count_of(kind); i++)
		pmb_append(line, LINE_BYTES, " %" PRIu64, numbers[i]);
	pmb_append(line, LINE_BYTES, " %08" PRIx32, XXH32(line, strlen(line), header ? 0 : run));
	return strlen(line);
}

bool pmb_ack_line_parse(const char *line, uint32_t run, uint64_t numbers[PMB_ACK_MOST_NUMBERS])
{
	char *at = strchr(line, ' '), again[LINE_BYTES];

	for (size_t i = 0; at && i < count_of(*line); i++)
		numbers[i] = strtoull(at, &at, 10);
	return at && !strncmp(line, again, format_line(again, *line, run, numbers));
}

/* A reader that has stalled must not keep a signal waiting. The log then only lags. */
static int write_all(const struct pmb_ack_log *log, const char *text, size_t bytes)
{
	while (bytes) {
		ssize_t done = write(log->fd, text, bytes);

		if (done < 0 && errno != EAGAIN && errno != EINTR)
			return errno;
		if (done < 0 && poll(&(struct pollfd){ log->fd, POLLOUT }, 1, WAIT_MS) <= 0 &&
		    *log->signal)
			break;
		text += PMB_MAX(done, 0);
		bytes -= PMB_MAX(done, 0);
	}
	return 0;
}

int pmb_ack_log_send(struct pmb_ack_log *log, struct pmb_ack_text *text, struct pmb_error *error)
{
	int code;

	pthread_mutex_lock(&log->lock);
	code = write_all(log, text->text, text->bytes);
	pthread_mutex_unlock(&log->lock);
	text->bytes = 0;
	return code ? pmb_fail_errno(error, code, "cannot write to verify_log=%s", log->path) : 0;
}

int pmb_ack_log_add(struct pmb_ack_log *log, struct pmb_ack_text *text, enum pmb_ack_line kind,
		    const uint64_t numbers[PMB_ACK_MOST_NUMBERS], struct pmb_error *error)
{
	if (text->bytes + LINE_BYTES > sizeof(text->text) && pmb_ack_log_send(log, text, error))
		return -1;
	text->bytes += format_line(text->text + text->bytes, kind, log->run, numbers);
	text->text[text->bytes++] = '\n';
	return 0;
}

static int open_for_reader(const struct pmb_ack_log *log, struct pmb_error *error)
{
	const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_DSYNC | O_NONBLOCK;
	struct stat status;
	int fd;

	while ((fd = pmb_file_open(log->path, flags, &pmb_verify_log_rules, error)) < 0 &&
	       error->code == ENXIO && !*log->signal && !stat(log->path, &status) &&
	       S_ISFIFO(status.st_mode))
		poll(NULL, 0, WAIT_MS);
	return fd;
}

int pmb_ack_log_open(struct pmb_ack_log *log, const char *path, const atomic_int *signal,
		     struct pmb_error *error)
{
	struct pmb_ack_text text = { 0 };
	struct stat status;

	*log = (struct pmb_ack_log){ path, -1, .signal = signal, PTHREAD_MUTEX_INITIALIZER };
	if (getrandom(&log->run, sizeof(log->run), 0) < 0)
		return pmb_fail_errno(error, errno, "cannot get a random number");
	log->run |= 1;
	log->fd = open_for_reader(log, error);
	if (log->fd < 0)
		return -1;
	if (fstat(log->fd, &status))
		return pmb_fail_errno(error, errno, "cannot write to verify_log=%s", path);
	if (S_ISCHR(status.st_mode) && !isatty(log->fd))
		return pmb_fail(error, "name a file, a pipe or a serial line",
				"verify_log=%s is a device that would not keep the log", path);
	if (pmb_ack_log_add(log, &text, PMB_ACK_HEADER,
			    (uint64_t[PMB_ACK_MOST_NUMBERS]){ PMB_ACK_LOG_FORMAT, log->run },
			    error) ||
	    pmb_ack_log_send(log, &text, error))
		return -1;
	pmb_sync_name(path);
	return 0;
}

void pmb_ack_log_close(struct pmb_ack_log *log)
{
	if (log->path && log->fd >= 0)
		close(log->fd);
}
