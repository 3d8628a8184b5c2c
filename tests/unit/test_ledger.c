/* The ledger alone: the tasks are made by hand, and their one target is on no disk. */
#include "unit.h"

#include "pmbench/ledger.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES 4096
#define FREE_BYTES (64 * PMB_MIB)
#define MOST_TASKS 2

/* What a job does with the file. */
struct use {
	uint64_t bytes;
	bool writes, appends;
	enum pmb_unlink unlink;
};

struct fixture {
	struct pmb_host host;
	struct pmb_world world;
	struct pmb_request request;
	struct pmb_catalog catalog;
	struct pmb_ledger ledger;
	struct pmb_claim claim, *claims[1];
	struct pmb_job jobs[MOST_TASKS];
	struct pmb_span spans[MOST_TASKS];
	struct pmb_task tasks[MOST_TASKS];
	struct pmb_point point;
	struct pmb_step step;
	size_t culprit;
	struct pmb_error error;
};

static void forget(struct fixture *f)
{
	pmb_step_free(&f->step);
	pmb_catalog_free(&f->catalog);
	memset(f, 0, sizeof(*f));
}

/* The user has a file of @bytes there, or none if that is 0. */
static struct fixture *begin(void **state, uint64_t bytes)
{
	struct fixture *f = *state;

	forget(f);
	f->world = pmb_world_alone(&f->host);
	f->request = (struct pmb_request){ &f->host, &f->world };
	f->catalog.request = &f->request;
	f->ledger.catalog = &f->catalog;
	f->claim.path = "data";
	f->claim.scratch = true; /* so no guard looks for the name on a disk */
	f->claim.target = (struct pmb_target){ .kind = PMB_TARGET_FILE,
					       .exists = bytes > 0,
					       .readable = true,
					       .writable = true,
					       .size_bytes = bytes,
					       .free_bytes = FREE_BYTES };
	f->claim.now.ours = !bytes;
	f->claims[0] = &f->claim;
	return f;
}

static int set_up(void **state)
{
	*state = calloc(1, sizeof(struct fixture));
	return !*state;
}

static int tear_down(void **state)
{
	forget(*state);
	free(*state);
	return 0;
}

static void make_task(struct fixture *f, size_t i, struct use use)
{
	static const struct pmb_kind kind;
	static const char *name = "data";

	f->jobs[i] = (struct pmb_job){ .filename = { &name, 1 },
				       .allow_file_create = true,
				       .randrepeat = true,
				       .unlink = use.unlink,
				       .file_append = use.appends };
	f->spans[i] = (struct pmb_span){ .length = use.bytes,
					 .end = use.bytes,
					 .used.length = use.bytes };
	f->tasks[i] = (struct pmb_task){
		.job = &f->jobs[i],
		.kind = &kind,
		.host = &f->host,
		.world = &f->world,
		.request = &f->request,
		.threads = 1,
		.engine = pmb_engine_find("psync"),
		.targets = { f->claims, 1, 1, .shared = true, .across_ranks = true },
		.geometry.spans = &f->spans[i],
		.io = { &f->host, .reads = !use.writes, .writes = use.writes,
			.appends = use.appends, .least_bytes = BLOCK_BYTES,
			.most_bytes = BLOCK_BYTES, .align_bytes = BLOCK_BYTES },
	};
}

/* Supposes that the last step has run, and builds the next. */
static int build(struct fixture *f, unsigned repeats, const struct use *uses, size_t count)
{
	if (f->step.point)
		pmb_ledger_settle(&f->ledger, &f->step);
	pmb_step_free(&f->step);
	for (size_t i = 0; i < count; i++)
		make_task(f, i, uses[i]);
	f->point = (struct pmb_point){ .repeats = repeats, .tasks = f->tasks, .task_count = count };
	return pmb_step_build(&f->step, &f->point, 0, &f->ledger, &f->culprit, &f->error);
}

static const struct pmb_action *action_of(struct fixture *f, struct use use)
{
	assert_int_equal(build(f, 1, &use, 1), 0);
	return f->step.actions;
}

static void only_missing_bytes_are_prefilled(void **state)
{
	struct fixture *f = begin(state, 0);
	const struct pmb_action *action = action_of(f, (struct use){ PMB_MIB });

	assert_int_equal(action->origin, PMB_ORIGIN_NOTHING);
	assert_int_equal(action->prefill_bytes, PMB_MIB);
	action = action_of(f, (struct use){ PMB_MIB });
	assert_int_equal(action->origin, PMB_ORIGIN_RUN);
	assert_int_equal(action->preparation, PMB_KEEP);
	assert_int_equal(action_of(f, (struct use){ 3 * PMB_MIB })->prefill_bytes, 2 * PMB_MIB);
}

static void jobs_that_share_a_file_have_one_action(void **state)
{
	struct fixture *f = begin(state, 0);
	const struct use uses[] = { { 2 * PMB_MIB }, { PMB_MIB, .writes = true } };

	assert_int_equal(build(f, 1, uses, 2), 0);
	assert_null(f->step.actions->next);
	assert_int_equal(f->step.actions->users, 2);
	assert_int_equal(f->step.actions->writers, 1);
	assert_int_equal(pmb_step_prefill_bytes(&f->step), 2 * PMB_MIB);
}

static void an_append_cannot_meet_a_prefill(void **state)
{
	struct fixture *f = begin(state, 0);
	const struct use uses[] = { { PMB_MIB }, { PMB_MIB, .writes = true, .appends = true } };

	assert_int_equal(build(f, 1, uses, 2), -1);
	assert_int_equal(f->culprit, 1);
	assert_null(f->claim.now.action);
}

static void readonly_allows_only_reads_of_what_is_there(void **state)
{
	struct fixture *f = begin(state, PMB_MIB);

	f->request.readonly = true;
	assert_int_equal(build(f, 1, &(struct use){ PMB_MIB }, 1), 0);
	assert_int_equal(build(f, 1, &(struct use){ PMB_MIB, .writes = true }, 1), -1);
}

static bool takes_turns(void **state, struct use first, struct use second, unsigned repeats)
{
	struct fixture *f = begin(state, PMB_MIB);

	assert_int_equal(build(f, 3, &first, 1), 0);
	pmb_step_leave_pending(&f->step, 0);
	assert_int_equal(build(f, repeats, &second, 1), 0);
	assert_true(pmb_step_can_interleave(&f->step, 1));
	return pmb_step_can_interleave(&f->step, 0);
}

static void points_take_turns_only_where_the_order_cannot_show(void **state)
{
	const struct use read = { PMB_MIB }, write = { PMB_MIB, true };
	const struct use append = { PMB_MIB, true, true };
	const struct use delete = { PMB_MIB, true, .unlink = PMB_UNLINK_WRITTEN };

	assert_true(takes_turns(state, write, read, 2));
	assert_true(takes_turns(state, write, write, 3));
	assert_false(takes_turns(state, write, write, 2));
	assert_false(takes_turns(state, append, read, 3));
	assert_false(takes_turns(state, read, delete, 3));
}

/* What the file should be after the steps so far. */
struct model {
	uint64_t bytes, room_bytes;
	bool users;
};

static void follow(struct fixture *f, struct model *file, struct use use)
{
	const uint64_t needed_bytes =
		use.appends ? file->bytes + use.bytes : PMB_MAX(file->bytes, use.bytes);
	const bool grows_unasked = file->users && !use.writes && needed_bytes > file->bytes;
	const bool may_delete = !file->users || (use.unlink == PMB_UNLINK_WRITTEN && use.writes);
	const bool refused = grows_unasked || needed_bytes > file->room_bytes;

	assert_int_equal(build(f, 1, &use, 1), refused ? -1 : 0);
	if (refused)
		return;
	assert_int_equal(f->step.actions->from_bytes, file->bytes);
	assert_int_equal(f->step.actions->to_bytes, needed_bytes);
	assert_int_equal(f->step.actions->origin == PMB_ORIGIN_USER, file->users);
	assert_int_equal(f->step.actions->fate == PMB_DELETED_AFTER, use.unlink && may_delete);
	file->bytes = needed_bytes;
	if (use.unlink && may_delete)
		*file = (struct model){ 0, file->room_bytes };
}

static void any_list_of_steps_keeps_the_users_file_and_the_free_space(void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct pmb_random random = { pmb_random_derive(seed, 0) };
		const uint64_t bytes = pmb_random_below(&random, 3) * 8 * PMB_MIB;
		struct model file = { bytes, FREE_BYTES + bytes, bytes > 0 };
		struct fixture *f = begin(state, bytes);

		for (int step = 0; step < 20; step++) {
			struct use use = { (1 + pmb_random_below(&random, 40)) * PMB_MIB };

			use.writes = pmb_random_below(&random, 2);
			use.appends = use.writes && pmb_random_below(&random, 2);
			if (!pmb_random_below(&random, 4))
				use.unlink = pmb_random_below(&random, 3);
			follow(f, &file, use);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_missing_bytes_are_prefilled),
		cmocka_unit_test(jobs_that_share_a_file_have_one_action),
		cmocka_unit_test(an_append_cannot_meet_a_prefill),
		cmocka_unit_test(readonly_allows_only_reads_of_what_is_there),
		cmocka_unit_test(points_take_turns_only_where_the_order_cannot_show),
		cmocka_unit_test(any_list_of_steps_keeps_the_users_file_and_the_free_space),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
