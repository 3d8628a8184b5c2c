/* Opens and closes a thread's timed window, and notes what the thread used within it. */
#include "thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

struct snapshot {
	struct pmb_usage usage;
	uint64_t device_read_bytes;
	uint64_t sleeps;
};

static uint64_t to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * PMB_SECOND_NS + (uint64_t)time.tv_usec * 1000;
}

struct pmb_usage pmb_usage_of(const struct rusage *usage, uint64_t runtime_ns)
{
	return (struct pmb_usage){
		runtime_ns,
		to_ns(usage->ru_utime),
		to_ns(usage->ru_stime),
		usage->ru_nvcsw + usage->ru_nivcsw,
		usage->ru_minflt,
		usage->ru_majflt,
	};
}

/* The scheduler's second figure for this thread; 0 on a kernel that keeps none. */
static uint64_t read_waited_ns(void)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	char text[80] = "";

	if (fd < 0)
		return 0;
	(void)!read(fd, text, sizeof(text) - 1);
	close(fd);
	return strtoull(text + strcspn(text, " "), NULL, 10);
}

static struct snapshot take_snapshot(void)
{
	struct rusage usage = { 0 };
	struct timespec unused;

	/* This brings the thread's CPU time up to date; getrusage alone can lag by a tick. */
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &unused);
	getrusage(RUSAGE_THREAD, &usage);
	return (struct snapshot){
		pmb_usage_of(&usage, 0),
		(uint64_t)usage.ru_inblock * 512,
		usage.ru_nvcsw,
	};
}

static void count_window(struct pmb_thread *thread, bool opens)
{
	const struct pmb_control *control = thread->control;
	struct pmb_pool *pool = thread->pool;

	if (!control->profile)
		return;
	pthread_mutex_lock(&pool->lock);
	if (opens ? !pool->open_windows++ : !--pool->open_windows)
		control->profile(control->profiler, opens);
	pthread_mutex_unlock(&pool->lock);
}

/* In a queue the writes overlap, so their times do not add up. */
static uint64_t writes_per_commit(const struct pmb_task *task)
{
	const bool timed = task->io.timing == PMB_TIMING_EACH && task->io.depth == 1;

	return timed && !task->pattern.script && task->method.durable_every > 1
		       ? task->method.durable_every
		       : 0;
}

void pmb_window_open(struct pmb_thread *thread)
{
	struct pmb_window *window = &thread->window;
	struct snapshot now;

	pmb_thread_rewind(thread);
	memset(window, 0, sizeof(*window));
	count_window(thread, true);
	pmb_io_wq_take(false);
	window->waited_ns = read_waited_ns();
	now = take_snapshot();
	window->usage = now.usage;
	window->sleeps = now.sleeps;
	window->device_read_bytes = now.device_read_bytes;
	memset(thread->io.depths, 0, sizeof(thread->io.depths));
	thread->io.commit = (struct pmb_group_commit){ writes_per_commit(thread->task),
						       .latency = &window->commits };
	if (thread->logs)
		pmb_logs_start(thread->logs);
	thread->meter->open = window->opened = true;
	window->start_ns = pmb_clock_monotonic_ns();
}

void pmb_window_close(struct pmb_thread *thread)
{
	struct pmb_window *window = &thread->window;
	const struct pmb_usage then = window->usage;
	struct snapshot now;
	struct pmb_io_wq_usage io_wq;
	uint64_t waited_ns;

	if (!window->opened || window->closed)
		return;
	window->end_ns = pmb_clock_monotonic_ns();
	now = take_snapshot();
	window->usage = (struct pmb_usage){
		window->end_ns - window->start_ns,
		now.usage.user_ns - then.user_ns,
		now.usage.system_ns - then.system_ns,
		now.usage.switches - then.switches,
		now.usage.minor_faults - then.minor_faults,
		now.usage.major_faults - then.major_faults,
	};
	/* The snapshots lie just outside the window, which shows in a very short one. */
	window->usage.user_ns = PMB_MIN(window->usage.user_ns, window->usage.thread_ns);
	window->usage.system_ns =
		PMB_MIN(window->usage.system_ns, window->usage.thread_ns - window->usage.user_ns);
	window->device_read_bytes = now.device_read_bytes - window->device_read_bytes;
	waited_ns = read_waited_ns();
	window->waited_ns = waited_ns - PMB_MIN(window->waited_ns, waited_ns);
	/* The scheduler cannot see what a hypervisor takes, but a thread that never slept does. */
	if (now.sleeps == window->sleeps)
		window->waited_ns =
			window->usage.thread_ns - window->usage.user_ns - window->usage.system_ns;
	window->cpu = sched_getcpu();
	memcpy(window->depths, thread->io.depths, sizeof(window->depths));
	/* The io-wq threads run beside this one, so the sum may well be more than one CPU. */
	io_wq = pmb_io_wq_take(true);
	window->usage.system_ns += io_wq.cpu_ns;
	window->usage.switches += io_wq.switches;
	window->device_read_bytes += io_wq.device_read_bytes;
	window->reads_counted = now.device_read_bytes || io_wq.device_read_bytes;
	window->closed = true;
	count_window(thread, false);
}
