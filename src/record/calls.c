/* Reads strace's lines: "TID TIME name(a, b) = result <seconds>", perhaps in two halves. */
#include "recorder.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNFINISHED " <unfinished ...>"
#define RESUMED " resumed>"
#define DETACHED " <detached ...>"
#define SUPERSEDED "+++ superseded by execve in pid "

static int digit_value(char digit)
{
	return (digit & 0xf) + (digit > '9' ? 9 : 0);
}

/* Moves @at past what follows a backslash. */
static char read_escape(char **at)
{
	static const char letters[] = "ntrvf", meanings[] = "\n\t\r\v\f";
	const char first = *(*at)++, *letter;
	int value = 0;

	if (first == 'x') {
		for (int i = 0; i < 2 && isxdigit((unsigned char)**at); i++)
			value = 16 * value + digit_value(*(*at)++);
		return (char)value;
	}
	if (first >= '0' && first < '8') {
		value = digit_value(first);
		for (int i = 1; i < 3 && **at >= '0' && **at < '8'; i++)
			value = 8 * value + digit_value(*(*at)++);
		return (char)value;
	}
	letter = strchr(letters, first);
	return letter ? meanings[letter - letters] : first;
}

/* Decodes from @at to @out, and moves both on. Returns what follows the @end. */
static char *decode(char *at, char end, char **out)
{
	char *to = *out;

	while (*at && *at != end) {
		char next = *at++;

		if (next == '\\' && *at)
			next = read_escape(&at);
		*to++ = next;
	}
	*out = to;
	return *at ? at + 1 : at;
}

const char *pmb_call_path(char *text)
{
	char *start = *text == '"' ? text : strchr(text, '<'), *out = start;

	if (!start)
		return NULL;
	decode(start + 1, *text == '"' ? '"' : '>', &out);
	*out = '\0';
	return start;
}

size_t pmb_call_bytes(char *text)
{
	char *out = text;

	for (char *at = text; (at = strchr(at, '"'));)
		at = decode(at + 1, '"', &out);
	return out - text;
}

/* Cuts the arguments apart, and returns what follows them; or NULL. */
static char *split(char *at, struct pmb_call *call)
{
	size_t count = 0;
	char closer = 0;
	int depth = 0;

	for (call->arguments[count++] = at; *at; at++) {
		if (*at == '\\' && at[1]) {
			at++;
		} else if (closer) {
			closer = *at == closer ? 0 : closer;
		} else if (*at == '"' || (*at == '<' && (at[1] == '/' || at[1] == '\\'))) {
			closer = *at == '"' ? '"' : '>';
		} else if (strchr("([{", *at)) {
			depth++;
		} else if (strchr(")]}", *at) && !depth--) {
			break;
		} else if (*at == ',' && !depth && at[1] && count < PMB_MOST_ARGUMENTS) {
			*at++ = '\0';
			call->arguments[count++] = at + 1;
		}
	}
	if (!*at)
		return NULL;
	for (*at = '\0'; count < PMB_MOST_ARGUMENTS; count++)
		call->arguments[count] = at;
	return at + 1;
}

static void take_call(struct pmb_recorder *r, struct pmb_tracee *tracee, uint64_t us, char *text)
{
	struct pmb_call call = { tracee, us, us, text };
	char *open = strchr(text, '('), *rest = open ? split(open + 1, &call) : NULL;
	const char *took = rest ? strrchr(rest, '<') : NULL;

	call.result = rest ? strstr(rest, "= ") : NULL;
	if (!call.result)
		pmb_recorder_lack(r, PMB_LACKS_LINES);
	if (!call.result || !isdigit((unsigned char)call.result[2]))
		return;
	*open = '\0';
	call.result += 2;
	call.end_us += took ? (uint64_t)fmin(1e6 * fmax(strtod(took + 1, NULL), 0), 1e15) : 0;
	pmb_effects_apply(r, &call);
}

/* A new thread can be seen before the call that made it has returned. */
static void adopt(struct pmb_recorder *r, struct pmb_tracee *child)
{
	const struct pmb_tracee *parent = NULL;

	for (size_t i = 0; i < r->ids.count; i++) {
		const struct pmb_tracee *other = r->tracees[i];

		if (other->process && other->unfinished &&
		    (!strncmp(other->unfinished, "clone", 5) ||
		     !strncmp(other->unfinished + (*other->unfinished == 'v'), "fork(", 5)) &&
		    (!parent || other->unfinished_us < parent->unfinished_us))
			parent = other;
	}
	pmb_tracee_inherit(r, child, parent ? parent->process : r->first,
			   parent ? parent->unfinished : "");
	child->adopted = true;
}

static void end_tracee(struct pmb_tracee *tracee)
{
	if (!tracee)
		return;
	if (tracee->track)
		tracee->track->owner = NULL;
	free(tracee->unfinished);
	*tracee = (struct pmb_tracee){ 0 };
}

static void resume(struct pmb_recorder *r, struct pmb_tracee *tracee, const char *line)
{
	const char *tail = strstr(line, RESUMED);
	char *whole;

	if (!tracee->unfinished || !tail) {
		pmb_recorder_lack(r, PMB_LACKS_LINES);
		return;
	}
	if (asprintf(&whole, "%s%s", tracee->unfinished, tail + strlen(RESUMED)) < 0) {
		r->arena.failed = true;
		return;
	}
	free(tracee->unfinished);
	tracee->unfinished = NULL;
	take_call(r, tracee, tracee->unfinished_us, whole);
	free(whole);
}

static void take_event(struct pmb_recorder *r, struct pmb_tracee *tracee, uint64_t us, char *text)
{
	const char *tail = strstr(text, UNFINISHED "\n");

	/* A signal, or a call that began as the recording ended. */
	if (!strncmp(text, "---", 3) || strstr(text, DETACHED "\n"))
		return;
	if (!strncmp(text, SUPERSEDED, strlen(SUPERSEDED))) {
		end_tracee(pmb_tracee_find(r, strtol(text + strlen(SUPERSEDED), NULL, 10)));
	} else if (!strncmp(text, "+++", 3)) {
		end_tracee(tracee);
	} else if (tail) {
		free(tracee->unfinished);
		tracee->unfinished = strndup(text, tail - text);
		tracee->unfinished_us = us;
		r->arena.failed |= !tracee->unfinished;
	} else if (*text == '<') {
		resume(r, tracee, text);
	} else {
		take_call(r, tracee, us, text);
	}
}

static void take_line(struct pmb_recorder *r, char *line)
{
	struct pmb_tracee *tracee = pmb_tracee_find(r, strtol(line, &line, 10));
	uint64_t us = 1000000 * strtoull(line, &line, 10);

	if (!tracee || *line != '.') {
		pmb_recorder_lack(r, PMB_LACKS_LINES);
		return;
	}
	us += strtoull(line + 1, &line, 10);
	r->line_us = us;
	if (!tracee->process)
		adopt(r, tracee);
	tracee->running = true;
	if (tracee->process)
		take_event(r, tracee, us, line + (*line == ' '));
}

bool pmb_calls_read(struct pmb_recorder *r, FILE *in)
{
	char *line = NULL;
	size_t room = 0;
	bool ended = true;

	while (!r->failed && !r->arena.failed && getline(&line, &room, in) > 0)
		take_line(r, line);
	if (!r->failed && !r->arena.failed && !feof(in))
		r->failed = pmb_fail_errno(r->error, errno, "cannot read what strace printed");
	free(line);
	for (size_t i = 0; !r->arena.failed && i < r->ids.count; i++) {
		ended &= !r->tracees[i]->running;
		free(r->tracees[i]->unfinished);
	}
	return ended;
}
