/* What signals do to the process. */
#include "cli.h"

#include <signal.h>
#include <sys/time.h>

static atomic_int caught_signal;
static atomic_bool wait_limited;

/* Merely being linked, some MPI libraries take these signals over before main. */
static const int taken_signals[] = { SIGHUP, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
static struct sigaction inherited[PMB_COUNT(taken_signals)];

static void remember_signals(void)
{
	for (size_t i = 0; i < PMB_COUNT(taken_signals); i++)
		sigaction(taken_signals[i], NULL, &inherited[i]);
}

__attribute__((section(".preinit_array"),
	       used)) static void (*const before_libraries)(void) = remember_signals;

void pmb_restore_signals(void)
{
	for (size_t i = 0; i < PMB_COUNT(taken_signals); i++)
		sigaction(taken_signals[i], &inherited[i], NULL);
}

static void interrupt_call(int number)
{
	(void)number;
}

void pmb_limit_wait(bool limited)
{
	/* It repeats, since the message about a stuck stream may be bound for that very stream. */
	static const struct itimerval patience = { .it_value.tv_sec = 2,
						   .it_interval.tv_usec = 100000 };

	wait_limited = limited;
	if (!caught_signal)
		return;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt_call }, NULL);
	setitimer(ITIMER_REAL, limited ? &patience : &(struct itimerval){ 0 }, NULL);
}

static bool is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGTRAP || number == SIGSYS;
}

static void note_signal(int number, siginfo_t *info, void *context)
{
	int none = 0;

	(void)context;
	if (atomic_compare_exchange_strong(&caught_signal, &none, number) && wait_limited)
		pmb_limit_wait(true);
	/* Nothing can go on after a real fault, as opposed to its signal from kill. */
	if (is_fault(number) && info->si_code > 0) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

/* One that is ignored, as under nohup, or that MPI or a profiler handles, would not. */
static bool would_end_process(int number)
{
	struct sigaction now;

	return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
	       number != SIGTSTP && number != SIGTTIN && number != SIGTTOU &&
	       !sigaction(number, NULL, &now) && now.sa_handler == SIG_DFL;
}

const atomic_int *pmb_catch_signals(void)
{
	const struct sigaction action = { .sa_sigaction = note_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

	/* A closed pipe or a file size limit is then an error that can be reported. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* A script must be able to stop a background job, whose SIGINT its shell has ignored. */
	for (int number = 1; number <= SIGRTMAX; number++)
		if (number == SIGINT || number == SIGTERM || would_end_process(number))
			sigaction(number, &action, NULL);
	return &caught_signal;
}

int pmb_signal_status(int status)
{
	return caught_signal ? PMB_EXIT_SIGNAL + caught_signal : status;
}
