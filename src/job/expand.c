/* From text to typed jobs, one point at a time. */
#include "jobs.h"

#include <stdlib.h>
#include <string.h>

/* A value in force, and the one that applies after it. */
struct part {
	const struct pmb_line *line;
	const char *value;
	struct part *next;
};

static int parse_value(struct pmb_parse *parse, const struct pmb_option *option, const char *value)
{
	char *text = pmb_text_copy(parse->arena, value, strlen(value), parse->error);
	_Alignas(max_align_t) char unused[sizeof(cpu_set_t)] = { 0 };

	if (!text)
		return -1;
	if (option->info.form < PMB_FORM_VERBATIM)
		pmb_text_plain_blanks(text);
	parse->option = option;
	return option->parse(parse, text,
			     option->offset == PMB_NO_FIELD ? unused
							    : (char *)parse->job + option->offset);
}

int pmb_line_try(struct pmb_jobs *jobs, const struct pmb_line *line, const char *value,
		 struct pmb_error *error)
{
	struct pmb_arena scratch = { 0 };
	struct pmb_job job = jobs->defaults;
	struct pmb_parse parse = { NULL, &jobs->machine, &job, &scratch, error, line->key, true };
	int status = parse_value(&parse, line->option, value);

	if (!status && pmb_line_sets(line, PMB_FIELD(ioengine)) && !pmb_engine_find(job.ioengine))
		status = pmb_fail(error, "see 'pmbench help engines'", "there is no such engine");
	pmb_arena_free(&scratch);
	return status ? pmb_line_blame(line, value, error) : 0;
}

int pmb_defaults_init(struct pmb_jobs *jobs, struct pmb_error *error)
{
	struct pmb_parse parse = { NULL, &jobs->machine, &jobs->defaults, &jobs->arena, error };

	jobs->defaults.kb_base = 1024;
	for (size_t i = 0; i < pmb_option_count; i++) {
		const char *text = pmb_options[i].info.default_text;

		if (text && parse_value(&parse, &pmb_options[i], text))
			return -1;
	}
	return 0;
}

/* File lists and checks join, and a pair with an empty half keeps that half of the one before. */
static bool builds_on_base(const struct pmb_line *line, const char *value)
{
	if (line->option->info.form == PMB_FORM_PAIR)
		return !pmb_pair_fills_both(value);
	return pmb_line_sets(line, PMB_FIELD(filename)) || pmb_line_sets(line, PMB_FIELD(checks));
}

static struct part *follow_links(const struct pmb_jobs *jobs, struct pmb_parse *parse,
				 const struct pmb_link *link, const char *step)
{
	struct part *first = NULL;

	do {
		struct part *part = pmb_arena_array(parse->arena, 1, sizeof(*part));

		if (!part) {
			(void)pmb_fail_memory(parse->error);
			return NULL;
		}
		*part = (struct part){ link->line, first ? NULL : step, first };
		if (!part->value)
			part->value =
				pmb_line_resolve(jobs, link->line, parse->arena, parse->error);
		if (!part->value)
			return NULL;
		first = part;
		link = link->base;
	} while (link && builds_on_base(first->line, first->value));
	return first;
}

static const char *join_lists(struct pmb_arena *arena, const struct part *first)
{
	size_t bytes = 0;
	char *joined, *end;

	for (const struct part *part = first; part; part = part->next)
		bytes += strlen(part->value) + 1;
	joined = end = pmb_arena_array(arena, bytes, 1);
	if (!joined)
		return "";
	for (const struct part *part = first; part; part = part->next)
		end = stpcpy(stpcpy(end, part->value), part->next ? ":" : "");
	return joined;
}

/* The halves that are in force: "1000,500" after 1000 and then ",500". */
static const char *join_halves(struct pmb_arena *arena, const struct part *first,
			       const struct pmb_option *option)
{
	struct pmb_half halves[PMB_DIRECTIONS] = { { "" }, { "" } };

	for (const struct part *part = first; part; part = part->next) {
		for (int d = 0; d < PMB_DIRECTIONS; d++) {
			struct pmb_half half = pmb_pair_half(part->value, d);

			if (half.bytes)
				halves[d] = part->line->option == option ? half
									 : (struct pmb_half){ "" };
		}
	}
	return pmb_arena_printf(arena, "%.*s,%.*s", halves[PMB_READ].bytes, halves[PMB_READ].text,
				halves[PMB_WRITE].bytes, halves[PMB_WRITE].text);
}

static int apply(struct pmb_parse *parse, const struct part *first, const struct pmb_job *defaults)
{
	struct pmb_setting *setting = &parse->job->settings[parse->job->setting_count++];
	const struct pmb_line *line = first->line;
	const struct pmb_option *option;

	for (const struct part *part = first; part; part = part->next) {
		line = part->line;
		parse->key = line->key;
		parse->swept = line->sweep;
		parse->computed = strchr(line->value, '$') && strpbrk(line->value, "/%-");
		if (parse_value(parse, line->option, part->value))
			return pmb_line_blame(line, part->value, parse->error);
		*setting = (struct pmb_setting){ &line->option->info, part->value, line->origin,
						 line->sweep, .flag = line->flag };
	}
	option = line->option;
	setting->usual = !option->field_bytes ||
			 !memcmp((const char *)defaults + option->offset,
				 (const char *)parse->job + option->offset, option->field_bytes);
	if (line->cut)
		pmb_parse_note(parse,
			       pmb_arena_printf(parse->arena,
						"%s: a ; or # starts a comment, so %s is just "
						"'%s'; put the value in quotes to keep the rest",
						line->origin, option->info.name, setting->value));
	if (pmb_line_sets(line, PMB_FIELD(checks)))
		parse->job->setting_count--;
	else if (first->next && pmb_line_sets(line, PMB_FIELD(filename)))
		setting->value = join_lists(parse->arena, first);
	/* A swept value names its point, so it stays as it was written. */
	else if (first->next && !line->sweep)
		setting->value = join_halves(parse->arena, first, line->option);
	return 0;
}

/* A bs that outranks the mix of sizes applies after it, and ends it in the directions it names. */
static void unmix(struct pmb_job *job, const struct part *bs, const struct pmb_line *mix)
{
	for (; bs; bs = bs->next)
		for (int d = 0; d < PMB_DIRECTIONS; d++)
			if (pmb_bs_prevails(bs->line, mix) && pmb_pair_half(bs->value, d).bytes)
				job->sizes[d] = (struct pmb_job_sizes){ 0 };
}

static void note_ended_sweep(struct pmb_parse *parse, const char *key)
{
	const char *note = pmb_arena_printf(parse->arena,
					    "--%s replaces sweep.%s, so only that one value runs; "
					    "to try several, use --sweep.%s=A,B",
					    key, key, key);

	pmb_parse_note(parse, note);
}

/* The value that a sweep of numjobs has replaced. One that cannot be read is the default. */
static uint64_t own_threads(const struct pmb_jobs *jobs, const struct pmb_link *sweep,
			    struct pmb_arena *arena)
{
	struct pmb_job job = jobs->defaults;
	struct pmb_error unused;
	struct pmb_parse parse = { NULL, &jobs->machine, &job, arena, &unused };
	const char *value;

	if (!sweep->base)
		return job.numjobs;
	value = pmb_line_resolve(jobs, sweep->base->line, arena, &unused);
	if (!value || parse_value(&parse, sweep->line->option, value))
		return jobs->defaults.numjobs;
	return job.numjobs;
}

static int expand_section(const struct pmb_jobs *jobs, const struct pmb_group *group,
			  const struct pmb_section *section, size_t point, struct pmb_parse *parse)
{
	struct pmb_job *job = parse->job;

	*job = jobs->defaults;
	job->section = job->name = section->name;
	job->origin = section->origin;
	job->unselected = section->unselected;
	job->settings = pmb_arena_array(parse->arena, section->link_count, sizeof(*job->settings));
	if (!job->settings)
		return pmb_fail_memory(parse->error);
	for (size_t i = 0; i < section->link_count; i++) {
		const struct pmb_link *link = section->links[i];
		const char *step =
			link->line->sweep ? pmb_sweep_value(group, link->line, point) : NULL;
		const struct part *first = follow_links(jobs, parse, link, step);

		if (!first || apply(parse, first, &jobs->defaults))
			return -1;
		if (section->mix && pmb_line_sets(link->line, PMB_FIELD(bs_bytes)))
			unmix(job, first, section->mix);
		if (link->line->flag && link->base && !link->base->line->flag &&
		    !pmb_line_sets(link->line, PMB_FIELD(checks)))
			job->settings[job->setting_count - 1].overrides = true;
		job->to_plateau |= link->line->to_plateau;
		job->numjobs_fitted |= link->line->fitted;
		if (step && pmb_line_sets(link->line, PMB_FIELD(numjobs)))
			job->other_threads = job->numjobs != own_threads(jobs, link, parse->arena);
		if (link->ends_sweep)
			note_ended_sweep(parse, link->line->key);
	}
	if (section->note)
		pmb_parse_note(parse, section->note);
	return pmb_job_reconcile(parse);
}

int pmb_jobs_expand(const struct pmb_jobs *jobs, size_t group, size_t point,
		    struct pmb_arena *arena, struct pmb_job **out, size_t *count,
		    struct pmb_error *error)
{
	const struct pmb_group *together = &jobs->groups[group];
	struct pmb_job *typed = pmb_arena_array(arena, together->section_count, sizeof(*typed));
	uint64_t threads = 0;

	if (!typed)
		return pmb_fail_memory(error);
	*out = typed;
	for (size_t i = 0; i < together->section_count; i++) {
		struct pmb_parse parse = { NULL, &jobs->machine, typed, arena, error };

		if (!expand_section(jobs, together, &together->sections[i], point, &parse))
			threads += typed++->numjobs;
		else if (!together->sections[i].unselected)
			return -1;
		if (threads > PMB_MAX_THREADS)
			return pmb_fail(error,
					"lower numjobs, or put stonewall between the sections",
					"%s: more than %d threads would run at once",
					together->sections[i].origin, PMB_MAX_THREADS);
	}
	*count = typed - *out;
	return arena->failed ? pmb_fail_memory(error) : 0;
}

int pmb_jobs_check(const struct pmb_jobs *jobs, struct pmb_error *error)
{
	int status = 0;

	*error = jobs->first_problem;
	for (size_t group = 0; !status && group < jobs->group_count; group++) {
		for (size_t point = 0; !status && point < jobs->groups[group].point_count;
		     point++) {
			struct pmb_arena scratch = { 0 };
			struct pmb_job *typed;
			size_t count;

			status = pmb_jobs_expand(jobs, group, point, &scratch, &typed, &count,
						 error);
			pmb_arena_free(&scratch);
		}
	}
	return jobs->problems.count ? -1 : status;
}
