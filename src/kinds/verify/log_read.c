/* Puts the writes of a verify_log on the maps. A line that is not whole is only counted. */
#include "history.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How many tasks a log may lag behind its run. */
#define MOST_LAG 65536

/* A task of the plan, with a map for each of its targets that is being checked. */
struct writer {
	uint64_t key;
	struct pmb_sector_map **maps;
	size_t count;
	uint64_t unsynced_writes; /* the most that a thread makes before it logs them, or 0 */
};

/* A task that the log has. */
struct pmb_logged_task {
	const struct writer *writer; /* NULL if it is not in the plan */
	uint64_t writes;	     /* the most that the log shows of one thread */
};

struct reader {
	struct pmb_expected *expected;
	struct writer *writers;
	size_t writer_count;
	bool known, unknown; /* the log has a task of the plan; and one that is not */
};

static uint32_t place_of(const struct pmb_expected *expected, uint64_t stamp)
{
	return ((uint32_t)stamp - expected->run) / 2;
}

uint64_t pmb_sector_age(const struct pmb_expected *expected, const void *sector)
{
	uint32_t place = place_of(expected, pmb_sector_stamp(sector));

	if (!place || place > expected->last_place + MOST_LAG)
		return 0;
	return (uint64_t)place << 32 | (uint32_t)pmb_sector_ordinal(sector);
}

bool pmb_sector_outruns_log(const struct pmb_expected *expected, const void *sector)
{
	const uint32_t place = place_of(expected, pmb_sector_stamp(sector));
	const struct pmb_logged_task *task;

	if (!expected->run || !pmb_sector_age(expected, sector))
		return false;
	if (place > expected->last_place)
		return true;
	task = &expected->places[place - 1];
	return task->writer &&
	       pmb_sector_ordinal(sector) > task->writes + task->writer->unsynced_writes;
}

static struct writer *find_writer(const struct reader *reader, uint64_t key)
{
	for (size_t i = 0; i < reader->writer_count; i++)
		if (reader->writers[i].key == key)
			return &reader->writers[i];
	return NULL;
}

static int list_writers(void *context, const struct pmb_step *step, struct pmb_error *error)
{
	struct reader *reader = context;
	struct pmb_arena *arena = &reader->expected->arena;

	for (const struct pmb_task *task = step->tasks;
	     !step->repeat && task < step->tasks + step->task_count; task++) {
		struct writer writer = { .count = task->targets.count }, *twin;
		struct pmb_method method = { 0 };

		if (!pmb_task_logs_writes(task))
			continue;
		task->engine->describe(&task->io, task->files->target, &method);
		writer.unsynced_writes = method.durable_every;
		writer.key = pmb_ack_key(task);
		writer.maps = pmb_arena_array(arena, writer.count, sizeof(struct pmb_sector_map *));
		if (!writer.maps)
			return pmb_fail_memory(error);
		for (size_t i = 0; i < writer.count && !task->job->unselected; i++)
			writer.maps[i] =
				pmb_history_map(pmb_history_of(reader->expected, task, i), task);
		twin = find_writer(reader, writer.key);
		if (!twin && !PMB_PUSH(arena, reader->writers, reader->writer_count, writer))
			return pmb_fail_memory(error);
		if (twin && memcmp(twin->maps, writer.maps, writer.count * sizeof(void *)) != 0)
			return pmb_fail(error,
					"give the sections different names, and run them again",
					"the log cannot tell the jobs called '%s' apart",
					task->job->section);
	}
	return 0;
}

static int take_task(struct reader *reader, const uint64_t *numbers, struct pmb_error *error)
{
	struct pmb_expected *expected = reader->expected;
	uint32_t place = place_of(expected, numbers[0]);

	if (place <= expected->last_place || place > expected->last_place + MOST_LAG)
		return 0;
	for (; expected->last_place < place; expected->last_place++) {
		expected->places = pmb_arena_grow(&expected->arena, expected->places,
						  expected->last_place, sizeof(*expected->places));
		if (!expected->places)
			return pmb_fail_memory(error);
	}
	expected->places[place - 1].writer = find_writer(reader, numbers[1]);
	if (expected->places[place - 1].writer)
		reader->known = true;
	else
		reader->unknown = true;
	return 0;
}

static int take_earlier(struct pmb_expected *expected, uint32_t stamp, struct pmb_error *error)
{
	expected->had_other_data |= !stamp;
	if (!PMB_PUSH(&expected->arena, expected->earlier, expected->earlier_count, stamp))
		return pmb_fail_memory(error);
	return 0;
}

static int take_write(struct reader *reader, const uint64_t *numbers, struct pmb_error *error)
{
	struct pmb_expected *expected = reader->expected;
	const uint32_t place = place_of(expected, numbers[0]);
	const uint64_t age = (uint64_t)place << 32 | (uint32_t)numbers[4];
	struct pmb_logged_task *task;
	struct pmb_sector_map *map;
	uint64_t sector, end;

	if (!place || place > expected->last_place)
		return 0;
	task = &expected->places[place - 1];
	task->writes = PMB_MAX(task->writes, numbers[4]);
	if (!task->writer || numbers[1] >= task->writer->count)
		return 0;
	map = task->writer->maps[numbers[1]];
	if (!map || numbers[2] > PMB_MAX_SIZE_BYTES || numbers[3] > PMB_MAX_BLOCK_BYTES)
		return 0;
	expected->logged_writes++;
	end = (numbers[2] + numbers[3]) / map->sector_bytes;
	if (!map->acked && !(map->acked = calloc(map->sectors + 1, sizeof(*map->acked))))
		return pmb_fail_memory(error);
	for (sector = numbers[2] / map->sector_bytes; sector < PMB_MIN(end, map->sectors);
	     sector++) {
		map->acked[sector] = PMB_MAX(map->acked[sector], age);
		pmb_sector_map_set(map, sector, PMB_EXPECT_STAMP);
		map->from = PMB_MIN(map->from, sector * map->sector_bytes);
		map->to = PMB_MAX(map->to, (sector + 1) * map->sector_bytes);
	}
	if (sector < end) {
		const struct pmb_extent rest = { sector * map->sector_bytes,
						 (end - sector) * map->sector_bytes };

		if (!PMB_PUSH(&expected->arena, map->cut_off, map->cut_off_count, rest))
			return pmb_fail_memory(error);
	}
	return 0;
}

static int take_line(struct reader *reader, const char *line, bool is_last, struct pmb_error *error)
{
	struct pmb_expected *expected = reader->expected;
	uint64_t numbers[PMB_ACK_MOST_NUMBERS] = { 0 };

	if (!pmb_ack_line_parse(line, expected->run, numbers)) {
		/* The cut itself may have ended the last line early. */
		expected->damaged_lines += expected->run && !is_last;
		return 0;
	}
	switch (*line) {
	case PMB_ACK_HEADER:
		if (expected->run)
			return pmb_fail(
				error, "keep only the lines from the last " PMB_ACK_LOG_MAGIC " on",
				"it holds the logs of several runs");
		if (numbers[0] > PMB_ACK_LOG_FORMAT)
			return pmb_fail(error, "use a pmbench as new as the one that wrote it",
					"it is in format %" PRIu64, numbers[0]);
		expected->run = numbers[1];
		return 0;
	case PMB_ACK_TASK:
		return take_task(reader, numbers, error);
	case PMB_ACK_BEFORE:
		return take_earlier(expected, numbers[0], error);
	case PMB_ACK_MORE:
		expected->log_lags = true;
		return 0;
	default:
		return *line == PMB_ACK_WRITE ? take_write(reader, numbers, error) : 0;
	}
}

static int read_lines(struct reader *reader, FILE *file, struct pmb_error *error)
{
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (take_line(reader, line, feof(file), error))
			return -1;
	if (ferror(file))
		return pmb_fail_errno(error, errno, "cannot read it");
	if (!reader->expected->run)
		return pmb_fail(error, "name the file that the run wrote, with all its lines",
				"it is no such log: the line that starts one is missing");
	if (reader->unknown && !reader->known)
		return pmb_fail(error, PMB_OWN_LOG_REMEDY,
				"it is from another run, with other jobs, files or block sizes");
	return 0;
}

int pmb_expected_read_log(struct pmb_expected *expected, struct pmb_error *error)
{
	const char *path = expected->plan->verify_log;
	struct reader reader = { expected };
	FILE *file;
	int status;

	if (pmb_expected_walk(expected, list_writers, &reader, error))
		return -1;
	file = fopen(path, "re");
	if (!file)
		return pmb_fail_errno(error, errno, "cannot read verify_log=%s", path);
	status = read_lines(&reader, file, error);
	fclose(file);
	return status ? pmb_fail_in(error, "verify_log=%s", path) : 0;
}
