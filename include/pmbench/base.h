/* Errors, arenas, units, CPU lists, random numbers and the clock. */
#ifndef PMBENCH_BASE_H
#define PMBENCH_BASE_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define PMB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* Each argument is evaluated once. The names are numbered so that uses can nest. */
#define PMB_MIN(a, b) PMB_PICK(a, <, b, __COUNTER__)
#define PMB_MAX(a, b) PMB_PICK(a, >, b, __COUNTER__)
#define PMB_PICK(a, op, b, number) PMB_PICK_NUMBERED(a, op, b, number)
#define PMB_PICK_NUMBERED(a, op, b, n)                                                             \
	({                                                                                         \
		__typeof__((a) + (b)) first_##n = (a), second_##n = (b);                           \
		first_##n op second_##n ? first_##n : second_##n;                                  \
	})
#define PMB_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define PMB_INLINE static inline __attribute__((always_inline))

/*
 * An enum and its words come from one list of X(CONSTANT, "word"). PMB_WORDS gives "a|b|c", in
 * which a word's position is its constant, and PMB_NAMES the same as an array's initialiser.
 */
#define PMB_ENUM(name, list)                                                                       \
	enum name {                                                                                \
		list(PMB_AS_CONSTANT)                                                              \
	}
#define PMB_WORDS(list) (&list(PMB_AS_WORD)[1])
#define PMB_NAMES(list)                                                                            \
	{                                                                                          \
		list(PMB_AS_NAME)                                                                  \
	}
#define PMB_AS_NAME(constant, word) word,
#define PMB_AS_CONSTANT(constant, word) constant,
#define PMB_AS_WORD(constant, word) "|" word

#define PMB_KIB (UINT64_C(1) << 10)
#define PMB_MIB (UINT64_C(1) << 20)
#define PMB_GIB (UINT64_C(1) << 30)
#define PMB_LINE_BYTES UINT64_C(64)
#define PMB_HUGE_BYTES (2 * PMB_MIB)
#define PMB_MILLISECOND_NS UINT64_C(1000000)
#define PMB_SECOND_NS UINT64_C(1000000000)

enum pmb_direction {
	PMB_READ,
	PMB_WRITE,
	PMB_DIRECTIONS,
};

enum pmb_answer {
	PMB_UNKNOWN,
	PMB_NO,
	PMB_YES,
};

static inline uint64_t pmb_round_down(uint64_t value, uint64_t unit)
{
	return value - value % unit;
}

static inline uint64_t pmb_round_up(uint64_t value, uint64_t unit)
{
	return pmb_round_down(value + unit - 1, unit);
}

/* Sums and products of users' numbers stick at the top, where a limit then refuses them. */
static inline uint64_t pmb_add_capped(uint64_t a, uint64_t b)
{
	return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

static inline uint64_t pmb_multiply_capped(uint64_t a, uint64_t b)
{
	return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

/*
 * Errors. A function that takes one returns 0, or -1 with it filled in. Both texts start in
 * lower case and have no full stop.
 */
struct pmb_error {
	int code;     /* errno, or 0 */
	bool located; /* the message names the rank that it came from */
	char message[768];
	char remedy[768];
};

PMB_PRINTF(4, 5)
void pmb_error_set(struct pmb_error *error, int code, const char *remedy, const char *format, ...);
/* Replaces the remedy, for one that needs formatting. */
PMB_PRINTF(2, 3) void pmb_error_remedy(struct pmb_error *error, const char *format, ...);
/* Puts "context: " in front of the message. */
PMB_PRINTF(2, 3) void pmb_error_prefix(struct pmb_error *error, const char *format, ...);

/* These are expressions with the value -1, so that the analyser follows the failure. */
#define pmb_fail(error, remedy, ...) (pmb_error_set(error, 0, remedy, __VA_ARGS__), -1)
/* Appends the text of @code, an errno value, and chooses the usual remedy for it. */
#define pmb_fail_errno(error, code, ...) (pmb_error_set(error, code, NULL, __VA_ARGS__), -1)
#define pmb_fail_memory(error) pmb_fail(error, "free some memory and try again", "out of memory")
#define pmb_fail_in(error, ...) (pmb_error_prefix(error, __VA_ARGS__), -1)

/*
 * An arena owns many small allocations and frees them together. Zero-initialise it. A failure
 * sets @failed for good, so that code which builds many strings checks once, at its end.
 */
struct pmb_arena {
	struct pmb_arena_block *blocks;
	bool failed;
};

/* Zeroed memory, or NULL. */
void *pmb_arena_array(struct pmb_arena *arena, size_t count, size_t item_bytes);
/* Returns @items, or a larger copy, with room for a zeroed item at index @count; or NULL. */
void *pmb_arena_grow(struct pmb_arena *arena, void *items, size_t count, size_t item_bytes);
/* Appends @item to such an array, and updates @items and @count. False if memory runs out. */
#define PMB_PUSH(arena, items, count, item)                                                        \
	pmb_arena_push(arena, (void *)&(items), &(count), (__typeof__(*(items))[]){ item },        \
		       sizeof(__typeof__(*(items))[1]))
bool pmb_arena_push(struct pmb_arena *arena, void *items_at, size_t *count, const void *item,
		    size_t item_bytes);
/* A copy of @bytes at @data; NULL if that fails, or if there are none. */
void *pmb_arena_duplicate(struct pmb_arena *arena, const void *data, size_t bytes);
/* Never NULL: a failure gives "". */
PMB_PRINTF(2, 3) const char *pmb_arena_printf(struct pmb_arena *arena, const char *format, ...);
/* As pmb_arena_printf("%s"), but NULL stays NULL. */
const char *pmb_arena_copy(struct pmb_arena *arena, const char *text);
void pmb_arena_free(struct pmb_arena *arena);
/* Does nothing: for tdestroy, on a tree whose items are in an arena. */
void pmb_arena_keep(void *item);
/* Takes over all that @from holds, and leaves it empty. */
void pmb_arena_adopt(struct pmb_arena *arena, struct pmb_arena *from);

/* Quantities for people, returned by value: printf("%s", pmb_format_bytes(n).text). */
struct pmb_text {
	char text[96];
};

struct pmb_text pmb_format_bytes(double bytes); /* "4 KiB", "1.50 GiB" */
struct pmb_text pmb_format_ns(double ns);	/* "250 ns", "1.25 us", "2.50 min" */
struct pmb_text pmb_format_count(double count); /* "950", "6.70 M" */

/* The ELF build ID, in hexadecimal. */
struct pmb_text pmb_build_id(void);

/* Room for any list, since no CPU takes more than its four digits and a mark. */
struct pmb_cpu_list {
	char text[5 * CPU_SETSIZE];
};

struct pmb_cpu_list pmb_format_cpus(const cpu_set_t *cpus); /* "0-3,8" */

/* The @index-th member of a set that is not empty, wrapping around. */
int pmb_cpus_nth(const cpu_set_t *cpus, unsigned index);

/* Prints @lead, then @text within 100 columns, indented as far. Control characters become "?". */
void pmb_print_wrapped(FILE *out, const char *lead, const char *text);
/* The same within so many @columns. Returns the lines, and only counts them if @out is NULL. */
size_t pmb_print_within(FILE *out, size_t columns, const char *lead, const char *text);
/* Copies a string into an array, cutting it to fit. */
#define PMB_SET_TEXT(array, value) snprintf(array, sizeof(array), "%s", value)
/* Appends to the string in @buffer, cutting at @size. */
PMB_PRINTF(3, 4) void pmb_append(char *buffer, size_t size, const char *format, ...);

/* Random numbers: a Weyl sequence through one wide multiply. Any seed will do. */
struct pmb_random {
	uint64_t state;
};

PMB_INLINE uint64_t pmb_multiply_high(uint64_t a, uint64_t b)
{
	return (uint64_t)(((__uint128_t)a * b) >> 64);
}

PMB_INLINE uint64_t pmb_random_next(struct pmb_random *random)
{
	uint64_t state = random->state += UINT64_C(0xa0761d6478bd642f);
	uint64_t other = state ^ UINT64_C(0xe7037ed1a0b428db);

	/* The two halves of one product. GCC would pass a 128-bit variable through the stack. */
	return pmb_multiply_high(state, other) ^ state * other;
}

PMB_INLINE uint64_t pmb_random_below(struct pmb_random *random, uint64_t bound)
{
	return pmb_multiply_high(pmb_random_next(random), bound);
}

/* Uniform in [0, 1). */
PMB_INLINE double pmb_random_unit(struct pmb_random *random)
{
	return (double)(pmb_random_next(random) >> 11) * 0x1p-53;
}

/* A seed for stream number @stream that is unrelated to those of its neighbours. */
uint64_t pmb_random_derive(uint64_t seed, uint64_t stream);
void pmb_random_fill(struct pmb_random *random, void *buffer, size_t bytes);

/* The clock counts ticks: the TSC where it is invariant, and otherwise nanoseconds. */
struct pmb_clock {
	bool tsc;
	uint64_t ns_per_tick_q32;
	uint64_t floor_ns; /* the median that an empty operation shows */
};

void pmb_clock_init(struct pmb_clock *clock, bool invariant_tsc);
const char *pmb_clock_name(const struct pmb_clock *clock);
uint64_t pmb_clock_monotonic_ns(void);

static inline uint64_t pmb_time_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * PMB_SECOND_NS + (uint64_t)time.tv_nsec;
}

uint64_t pmb_clock_to_ticks(const struct pmb_clock *clock, uint64_t ns);

PMB_INLINE uint64_t pmb_clock_to_ns(const struct pmb_clock *clock, uint64_t ticks)
{
	return (uint64_t)(((__uint128_t)ticks * clock->ns_per_tick_q32) >> 32);
}

/* A thread that moves between sockets can see the TSC step back a little. */
PMB_INLINE uint64_t pmb_clock_ns_between(const struct pmb_clock *clock, uint64_t start,
					 uint64_t end)
{
	return pmb_clock_to_ns(clock, PMB_MAX((int64_t)(end - start), 0));
}

/* For deadlines: it neither waits for earlier instructions nor holds up later ones. */
PMB_INLINE uint64_t pmb_clock_peek(bool tsc)
{
#ifdef __x86_64__
	if (tsc)
		return __builtin_ia32_rdtsc();
#endif
	(void)tsc;
	return pmb_clock_monotonic_ns();
}

/* For latency: earlier loads have finished, and later instructions have not begun. */
PMB_INLINE uint64_t pmb_clock_stamp(bool tsc)
{
	uint64_t now;

#ifdef __x86_64__
	if (__builtin_expect(tsc, 1)) {
		uint32_t low, high;

		__asm__ volatile("rdtscp; lfence" : "=a"(low), "=d"(high) : : "rcx", "memory");
		return (uint64_t)high << 32 | low;
	}
	now = pmb_clock_monotonic_ns();
	__asm__ volatile("lfence" : : : "memory");
#else
	(void)tsc;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	now = pmb_clock_monotonic_ns();
#endif
	return now;
}

/* Earlier loads have finished, but later instructions may have begun. */
PMB_INLINE uint64_t pmb_clock_after_loads(bool tsc)
{
#ifdef __x86_64__
	if (__builtin_expect(tsc, 1)) {
		uint32_t low, high;

		__asm__ volatile("rdtscp" : "=a"(low), "=d"(high) : : "rcx", "memory");
		return (uint64_t)high << 32 | low;
	}
#endif
	return pmb_clock_stamp(tsc);
}

/* Waits for earlier stores, which a timestamp does not do, even after SFENCE. */
PMB_INLINE void pmb_clock_drain(void)
{
#ifdef __x86_64__
	__asm__ volatile("mfence" : : : "memory");
#else
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

#endif
