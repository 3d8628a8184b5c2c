/* A mapping reports a media error, a full disk or a shrunken file as SIGBUS. */
#include "pmbench/pool.h"

#include <setjmp.h>
#include <signal.h>

static struct sigaction before;
static _Thread_local sigjmp_buf *escape;
static _Thread_local void *fault_address;

static void on_sigbus(int number, siginfo_t *info, void *context)
{
	/* One from kill is no fault of a mapping, and stops the run as any other signal does. */
	if (info->si_code <= 0 && before.sa_flags & SA_SIGINFO) {
		before.sa_sigaction(number, info, context);
		return;
	}
	if (escape) {
		fault_address = info->si_addr;
		siglongjmp(*escape, 1);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static void install(void)
{
	struct sigaction action = { .sa_sigaction = on_sigbus,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	sigaction(SIGBUS, &action, &before);
}

bool pmb_survive_sigbus(void (*call)(void *context), void *context, void **fault)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	sigjmp_buf here;

	pthread_once(&once, install);
	if (sigsetjmp(here, 1)) {
		escape = NULL;
		*fault = fault_address;
		return false;
	}
	escape = &here;
	call(context);
	escape = NULL;
	return true;
}
