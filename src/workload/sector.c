/* The sectors that verify writes, and what a bad one shows. docs/verify.md gives the format. */
#include "pmbench/workload.h"

#include "words.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#define MAGIC UINT64_C(0x56424d50) /* "PMBV" */
#define FORMAT UINT64_C(1)

/* A power cut tears between 8-byte words, so each checksum shares one with what it vouches for. */
enum {
	WORD_KIND,
	WORD_OFFSET,
	WORD_RUN,
	WORD_GENERATION,
	HEADER_WORDS
};

#define HEADER_BYTES (sizeof(uint64_t) * HEADER_WORDS)
/* The payload's first words also carry the marks. With marks of 0, they are like the rest. */
#define MARKED_WORDS (HEADER_WORDS + PMB_MARKS)

const char *const pmb_sector_states[] = {
	"good",		 "torn",	"misplaced",	     "corrupt",
	"never written", "lost",	"of another format", "untouched",
	"overwritten",	 "not checked",
};

static uint64_t get(const void *sector, size_t index)
{
	uint64_t word;

	memcpy(&word, (const char *)sector + 8 * index, 8);
	return le64toh(word);
}

static void put(void *sector, size_t index, uint64_t word)
{
	word = htole64(word);
	memcpy((char *)sector + 8 * index, &word, 8);
}

static uint64_t kind_word(uint32_t bytes)
{
	return MAGIC | FORMAT << 32 | (uint64_t)(bytes / 8) << 48;
}

static uint64_t run_word(const void *sector, uint32_t run)
{
	return XXH64(sector, sizeof(uint64_t) * WORD_RUN, run) << 32 | run;
}

static uint64_t generation_word(const void *sector, uint32_t bytes, uint32_t generation)
{
	return XXH64((const char *)sector + HEADER_BYTES, bytes - HEADER_BYTES, generation) << 32 |
	       generation;
}

void pmb_sector_write(void *sector, uint32_t bytes, uint64_t offset, uint32_t run,
		      uint32_t generation, struct pmb_marks marks)
{
	for (size_t i = HEADER_WORDS; i < MARKED_WORDS; i++)
		put(sector, i,
		    word_encode(offset + 8 * i, generation ^ marks.of[i - HEADER_WORDS]));
	for (size_t i = MARKED_WORDS; i < bytes / 8; i++)
		put(sector, i, word_encode(offset + 8 * i, generation));
	put(sector, WORD_KIND, kind_word(bytes));
	put(sector, WORD_OFFSET, offset);
	put(sector, WORD_RUN, run_word(sector, run));
	put(sector, WORD_GENERATION, generation_word(sector, bytes, generation));
}

uint32_t pmb_sector_mark(const void *sector, enum pmb_mark_kind mark)
{
	const size_t index = HEADER_WORDS + mark;
	uint32_t marked;

	if (!word_decode(get(sector, index), get(sector, WORD_OFFSET) + 8 * index, &marked))
		return 0;
	return marked ^ (uint32_t)get(sector, WORD_GENERATION);
}

/* Where the words of a damaged sector came from. */
struct origins {
	bool mixed; /* there is more than one generation, counting the filler as one */
	bool seen;
	uint32_t generation;	 /* the last that was seen */
	size_t foreign, nonzero; /* words that belong to none */
	size_t first_foreign, last_foreign;
	size_t stamped; /* words that are from a verify write */
};

static void saw_generation(struct origins *origins, uint32_t generation)
{
	origins->mixed |= origins->seen && generation != origins->generation;
	origins->stamped += generation != 0;
	origins->generation = generation;
	origins->seen = true;
}

static void saw_foreign(struct origins *origins, size_t index, uint64_t word)
{
	if (!origins->foreign++ || index < origins->first_foreign)
		origins->first_foreign = index;
	origins->last_foreign = PMB_MAX(origins->last_foreign, index);
	origins->nonzero += word != 0;
}

/* After the payload, whose generation tells a header of another write from a damaged one. */
static void trace_header(struct origins *origins, const void *sector, uint32_t bytes,
			 uint64_t offset)
{
	uint64_t stamp = get(sector, WORD_GENERATION);
	bool ours = false, filler = false;
	bool sum_fits = stamp >> 32 == generation_word(sector, bytes, origins->generation) >> 32;
	const bool right[HEADER_WORDS] = {
		get(sector, WORD_KIND) == kind_word(bytes),
		get(sector, WORD_OFFSET) == offset && (offset || get(sector, WORD_KIND)),
		get(sector, WORD_RUN) == run_word(sector, (uint32_t)get(sector, WORD_RUN)),
		(uint32_t)stamp && ((uint32_t)stamp == origins->generation ||
				    (!sum_fits && get(sector, WORD_KIND) == kind_word(bytes))),
	};

	for (size_t i = 0; i < HEADER_WORDS; i++) {
		if (get(sector, i) == word_encode(offset + 8 * i, 0)) {
			filler = true;
		} else if (!right[i]) {
			saw_foreign(origins, i, get(sector, i));
		} else {
			ours = true;
			if (i == WORD_GENERATION)
				saw_generation(origins, (uint32_t)stamp);
			else
				origins->stamped++;
		}
	}
	if (filler)
		saw_generation(origins, 0);
	origins->mixed |= ours && filler;
}

static struct origins trace(const void *sector, uint32_t bytes, uint64_t offset)
{
	struct origins origins = { 0 };

	for (size_t i = HEADER_WORDS; i < bytes / 8; i++) {
		uint32_t generation;

		if (!word_decode(get(sector, i), offset + 8 * i, &generation))
			saw_foreign(&origins, i, get(sector, i));
		else if (i < MARKED_WORDS && generation)
			origins.stamped++; /* a mark hides which write it is from */
		else
			saw_generation(&origins, generation);
	}
	trace_header(&origins, sector, bytes, offset);
	return origins;
}

static enum pmb_sector_state diagnose(const void *sector, uint32_t bytes, uint64_t offset,
				      bool prefilled)
{
	const struct origins origins = trace(sector, bytes, offset);
	size_t words = bytes / 8;
	bool one_end, could_be_old;

	if (!origins.foreign && !origins.stamped)
		return PMB_SECTOR_UNWRITTEN;
	if (!origins.foreign)
		return origins.mixed ? PMB_SECTOR_TORN : PMB_SECTOR_CORRUPT;

	/* What a device held before is unknown. A file held filler or, in a hole, zeros. */
	one_end = origins.last_foreign - origins.first_foreign + 1 == origins.foreign &&
		  (!origins.first_foreign || origins.last_foreign == words - 1);
	could_be_old = one_end && (!origins.nonzero || !prefilled);
	if (!origins.stamped)
		return !prefilled || (could_be_old && origins.foreign == words)
			       ? PMB_SECTOR_UNWRITTEN
			       : PMB_SECTOR_CORRUPT;
	return could_be_old && (!origins.nonzero || origins.foreign >= HEADER_WORDS)
		       ? PMB_SECTOR_TORN
		       : PMB_SECTOR_CORRUPT;
}

uint32_t pmb_sector_stamp(const void *sector)
{
	return (uint32_t)get(sector, WORD_RUN);
}

uint64_t pmb_sector_ordinal(const void *sector)
{
	uint32_t generation = (uint32_t)get(sector, WORD_GENERATION);

	/* The generations start at the stamp, and leave out 0. */
	return (uint64_t)(generation - pmb_sector_stamp(sector)) +
	       (generation >= pmb_sector_stamp(sector));
}

static bool has_header(const void *sector)
{
	return (uint32_t)get(sector, WORD_KIND) == MAGIC &&
	       get(sector, WORD_RUN) == run_word(sector, pmb_sector_stamp(sector));
}

enum pmb_sector_state pmb_sector_check(const void *sector, uint32_t bytes, uint64_t offset,
				       uint32_t run, bool prefilled)
{
	uint64_t generation = get(sector, WORD_GENERATION);
	bool headed = has_header(sector);

	if (headed && get(sector, WORD_KIND) != kind_word(bytes))
		return run ? PMB_SECTOR_UNWRITTEN : PMB_SECTOR_OTHER_FORMAT;
	if (headed && get(sector, WORD_OFFSET) != offset)
		return PMB_SECTOR_MISPLACED;
	if (!headed || generation != generation_word(sector, bytes, (uint32_t)generation))
		return diagnose(sector, bytes, offset, prefilled);
	return run && pmb_sector_stamp(sector) != run ? PMB_SECTOR_UNWRITTEN : PMB_SECTOR_GOOD;
}

/* The size that a header at @offset gives, or 0 if these @bytes do not start with one. */
static uint32_t size_in_header(const void *sector, size_t bytes, uint64_t offset)
{
	if (bytes < HEADER_BYTES || !has_header(sector) || get(sector, WORD_OFFSET) != offset)
		return 0;
	return 8 * (uint32_t)(get(sector, WORD_KIND) >> 48);
}

uint32_t pmb_sector_size(const void *sector, size_t bytes, uint64_t offset)
{
	uint32_t size = size_in_header(sector, bytes, offset);

	if (size < PMB_LEAST_SECTOR_BYTES || size > bytes)
		return 0;
	return pmb_sector_check(sector, size, offset, 0, false) == PMB_SECTOR_GOOD ? size : 0;
}

/* How many bytes, from the start, are the payload of one @generation. */
static size_t payload_bytes(const void *data, size_t bytes, uint64_t offset, uint32_t generation)
{
	size_t at = 0;

	while (at < bytes && get(data, at / 8) == word_encode(offset + at, generation))
		at += 8;
	return at;
}

/* Whether every word is from a sector of another size. A larger one may have begun earlier. */
static bool is_restamped(const char *sector, uint32_t bytes, uint64_t offset)
{
	uint32_t generation;
	size_t at = 0;

	if (word_decode(get(sector, 0), offset, &generation) && generation)
		at = payload_bytes(sector, bytes, offset, generation);
	while (at < bytes) {
		uint32_t size = size_in_header(sector + at, bytes - at, offset + at);

		if (!size || size == bytes)
			return false;
		generation = (uint32_t)get(sector + at, WORD_GENERATION);
		at = PMB_MIN(at + sizeof(uint64_t) * MARKED_WORDS, bytes);
		at += payload_bytes(sector + at, bytes - at, offset + at, generation);
	}
	return true;
}

/* Whether it is the middle of a larger sector, or has a smaller one in it. */
static bool is_of_another_size(const void *sector, uint32_t bytes, uint64_t offset)
{
	uint32_t generation;

	for (size_t at = 8; at + HEADER_BYTES <= bytes; at += 8)
		if (has_header((const char *)sector + at))
			return true;
	return word_decode(get(sector, WORD_KIND), offset, &generation) && generation;
}

/* Whether a sector that is not whole shows a damaged stamp, and not just another write. */
static bool shows_damage(const void *sector, uint32_t bytes, uint64_t offset,
			 enum pmb_expectation expectation)
{
	const struct origins origins = trace(sector, bytes, offset);

	if (expectation == PMB_EXPECT_BLURRED)
		return false;
	/* A flipped bit spoils two words at most, where another write would have taken more. */
	if (expectation != PMB_EXPECT_MAYBE)
		return !origins.mixed && origins.foreign <= 2;
	/* In a terabyte of other data, a few words look like a stamp's by chance. */
	return origins.stamped >= 2 && !is_of_another_size(sector, bytes, offset);
}

enum pmb_sector_state pmb_sector_examine(const void *sector, uint32_t bytes, uint64_t offset,
					 enum pmb_expectation expectation)
{
	enum pmb_sector_state state = pmb_sector_check(sector, bytes, offset, 0, false);

	if (state == PMB_SECTOR_GOOD || state == PMB_SECTOR_MISPLACED)
		return state;
	if ((state == PMB_SECTOR_TORN || state == PMB_SECTOR_CORRUPT) &&
	    shows_damage(sector, bytes, offset, expectation))
		return state;
	if (expectation == PMB_EXPECT_GONE || is_restamped(sector, bytes, offset))
		return PMB_SECTOR_OVERWRITTEN;
	if (expectation == PMB_EXPECT_MAYBE && payload_bytes(sector, bytes, offset, 0) == bytes)
		return PMB_SECTOR_UNTOUCHED;
	return PMB_SECTOR_UNCHECKED;
}
