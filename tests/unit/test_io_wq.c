/* An ordinary thread with an io-wq thread's name stands in for one that ends early. */
#include "unit.h"

#include "pmbench/host.h"

#include <pthread.h>
#include <time.h>

#define NAME "iou-wrk-0"
#define WORK_NS (20 * PMB_MILLISECOND_NS)

static pthread_barrier_t step;

static void *work(void *unused)
{
	struct timespec used = { 0 };

	pthread_barrier_wait(&step);
	while (!used.tv_sec && used.tv_nsec < (long)WORK_NS)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	return unused;
}

static void assert_counted_once(void (*look)(void))
{
	pthread_t thread;

	pthread_barrier_init(&step, NULL, 2);
	assert_int_equal(pthread_create(&thread, NULL, work, NULL), 0);
	assert_int_equal(pthread_setname_np(thread, NAME), 0);
	pmb_io_wq_follow(NAME);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	look();
	pthread_barrier_wait(&step);
	pthread_join(thread, NULL);
	pthread_barrier_destroy(&step);
	assert_true(pmb_io_wq_take(false).cpu_ns >= WORK_NS);
	assert_true(pmb_io_wq_take(true).cpu_ns < WORK_NS);
}

TEST(the_watch_keeps_the_time_of_a_thread_that_ends)
{
	assert_counted_once(pmb_io_wq_watch);
}

TEST(so_does_a_note_before_the_ring_closes)
{
	assert_counted_once(pmb_io_wq_note);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_watch_keeps_the_time_of_a_thread_that_ends),
		cmocka_unit_test(so_does_a_note_before_the_ring_closes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
