/* What signals do to the process. */
#include "cli.h"

#include <signal.h>

static atomic_int caught_signal;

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

static void note_signal(int number)
{
	int none = 0;

	atomic_compare_exchange_strong(&caught_signal, &none, number);
}

const atomic_int *pmb_catch_signals(void)
{
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART }, hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* nohup asks for the run to go on. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	/* A closed pipe or a file size limit is then an error that can be reported. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return &caught_signal;
}
