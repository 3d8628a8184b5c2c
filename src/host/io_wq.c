/*
 * The kernel hands io_uring requests that would block to io-wq threads in this process. They are
 * named after the thread that they serve, whose own figures leave them out.
 */
#include "sysfs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NAME_BYTES 32
/* The kernel's clock of one thread's CPU time, as pthread_getcpuclockid would number it. */
#define CPU_CLOCK(id) ((clockid_t)(~(unsigned)(id) << 3 | 6))

/* Each stays here after it has ended, with its last figures. */
static struct thread {
	char name[NAME_BYTES];
	pid_t id;
	struct pmb_io_wq_usage seen, taken;
	struct thread *next;
} * _Atomic threads;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char own_name[NAME_BYTES];

/* False if the thread has ended meanwhile. */
static bool read_usage(const char *directory, struct thread *thread)
{
	struct timespec time;
	char text[4096];

	pmb_sysfs_text(directory, "io", text, sizeof(text));
	thread->seen.device_read_bytes = pmb_number_after(text, "read_bytes:");
	pmb_sysfs_text(directory, "status", text, sizeof(text));
	thread->seen.switches = pmb_number_after(text, "\nvoluntary_ctxt_switches:") +
				pmb_number_after(text, "nonvoluntary_ctxt_switches:");
	if (clock_gettime(CPU_CLOCK(thread->id), &time))
		return false;
	thread->seen.cpu_ns = time.tv_sec * PMB_SECOND_NS + time.tv_nsec;
	return true;
}

/* The figures are read under the lock, so that older ones never replace newer ones. */
static void note(const char *directory, struct thread now)
{
	struct thread *known;

	pthread_mutex_lock(&lock);
	for (known = threads; known; known = known->next)
		if (known->id == now.id && !strcmp(known->name, now.name))
			break;
	if (!known && (known = malloc(sizeof(*known)))) {
		now.next = threads;
		*known = now;
		threads = known;
	}
	if (known && read_usage(directory, &now))
		known->seen = now.seen;
	pthread_mutex_unlock(&lock);
}

static void note_named(const char *prefix, size_t length)
{
	struct pmb_listing tasks = pmb_sysfs_list("/proc/self", "task");

	while (pmb_listing_next(&tasks)) {
		struct thread now = { .id = (pid_t)strtol(tasks.name, NULL, 10) };

		pmb_sysfs_text(tasks.path.text, "comm", now.name, sizeof(now.name));
		if (!strncmp(now.name, prefix, length))
			note(tasks.path.text, now);
	}
}

void pmb_io_wq_follow(const char *name)
{
	PMB_SET_TEXT(own_name, name);
	pmb_io_wq_note();
}

void pmb_io_wq_note(void)
{
	if (*own_name)
		note_named(own_name, sizeof(own_name));
}

struct pmb_io_wq_usage pmb_io_wq_take(bool last)
{
	struct pmb_io_wq_usage sum = { 0 };
	struct thread *kept = NULL;

	if (!*own_name)
		return sum;
	pmb_io_wq_note();
	pthread_mutex_lock(&lock);
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (!strcmp(thread->name, own_name)) {
			sum.cpu_ns += thread->seen.cpu_ns - thread->taken.cpu_ns;
			sum.switches += thread->seen.switches - thread->taken.switches;
			sum.device_read_bytes +=
				thread->seen.device_read_bytes - thread->taken.device_read_bytes;
			thread->taken = thread->seen;
			if (last) {
				free(thread);
				continue;
			}
		}
		thread->next = kept;
		kept = thread;
	}
	threads = kept;
	pthread_mutex_unlock(&lock);
	if (last)
		*own_name = '\0';
	return sum;
}

void pmb_io_wq_watch(void)
{
	static uint64_t due_ns;

	if (!threads || pmb_clock_monotonic_ns() < due_ns)
		return;
	note_named("iou-wrk-", strlen("iou-wrk-"));
	due_ns = pmb_clock_monotonic_ns() + PMB_SECOND_NS;
}
