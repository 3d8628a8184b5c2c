/*
 * An LD_PRELOAD shim for test_injection.py. It counts allocations from the start of main(), fails
 * number FAIL_ALLOCATION, and ends standard output with what it counted. With WAIT_FOR_TRACER it
 * holds main() back until standard input closes, so that a tracer misses the dynamic loader.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *block);
void __libc_freeres(void);
start_function __libc_start_main;

/* malloc() takes no context, so the state has to be here. */
static main_function *real_main;
static atomic_long allocations, live_blocks, syncs;
static long doomed, lost_by_libc;
static void *victim;

static bool fails(void *caller)
{
	if (++allocations != doomed)
		return false;
	victim = caller;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	live_blocks += block != NULL;
	return block;
}

void *malloc(size_t bytes)
{
	return fails(__builtin_return_address(0)) ? NULL : counted(__libc_malloc(bytes));
}

void *calloc(size_t count, size_t bytes)
{
	return fails(__builtin_return_address(0)) ? NULL : counted(__libc_calloc(count, bytes));
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
	return fails(__builtin_return_address(0)) ? NULL
						  : counted(__libc_memalign(alignment, bytes));
}

void *realloc(void *block, size_t bytes)
{
	if (!block)
		return malloc(bytes);
	live_blocks -= !bytes;
	return bytes && fails(__builtin_return_address(0)) ? NULL : __libc_realloc(block, bytes);
}

void free(void *block)
{
	live_blocks -= block != NULL;
	__libc_free(block);
}

/* Each of these is the journal's. A second name for it shows later what it once held. */
int fdatasync(int fd)
{
	int status = (int)syscall(SYS_fdatasync, fd);

	if (!status && !syncs++ && link("r.json.journal", "witness.journal"))
		abort();
	return status;
}

/* libc loses a block when it runs out of memory here, which is not pmbench's leak. */
char *setlocale(int category, const char *name)
{
	char *(*real)(int, const char *) = dlsym(RTLD_NEXT, "setlocale");
	bool struck_before = victim;
	char *locale = real(category, name);

	lost_by_libc |= victim && !struck_before;
	return locale;
}

static void wait_for_tracer(void)
{
	fd_set input;

	prctl(PR_SET_PTRACER, getppid());
	if (write(STDOUT_FILENO, "\n", 1) != 1)
		abort();
	FD_ZERO(&input);
	FD_SET(STDIN_FILENO, &input);
	select(1, &input, NULL, NULL, NULL);
}

static int watched_main(int argc, char **argv, char **envp)
{
	const char *number = getenv("FAIL_ALLOCATION");
	bool traced = getenv("WAIT_FOR_TRACER");
	char line[128];
	struct iovec counts = { line, 0 };
	Dl_info caller = { 0 };
	long total;
	int status;

	if (traced)
		wait_for_tracer();
	allocations = live_blocks = 0;
	doomed = number ? strtol(number, NULL, 10) : 0;
	status = real_main(argc, argv, envp);
	doomed = 0;
	total = allocations;
	dladdr(victim, &caller);
	fflush(stdout);
	/* What libc caches depends on how far the run got, and is no leak. */
	__libc_freeres();
	counts.iov_len = snprintf(line, sizeof(line), "\nshim: %ld %ld %ld %.60s\n", total,
				  live_blocks - lost_by_libc, (long)syncs,
				  caller.dli_sname ? caller.dli_sname : "?");
	if (writev(STDOUT_FILENO, &counts, 1) < 0)
		abort();
	_exit(status);
}

int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end)
{
	start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");

	real_main = program;
	return start(watched_main, argc, argv, init, fini, loader_fini, stack_end);
}
