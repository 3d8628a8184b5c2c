#include "pmbench/report.h"

#include "formats.h"

#include <string.h>
#include <strings.h>

static int write_json(const struct pmb_result *result, size_t count, FILE *out,
		      struct pmb_error *error)
{
	(void)count;
	return pmb_result_write_json(result, false, out, error);
}

static int write_json_plus(const struct pmb_result *result, size_t count, FILE *out,
			   struct pmb_error *error)
{
	(void)count;
	return pmb_result_write_json(result, true, out, error);
}

static int render(void (*write)(struct pmb_rows *, FILE *), const struct pmb_result *results,
		  size_t count, FILE *out, struct pmb_error *error)
{
	struct pmb_rows rows;
	int status = pmb_rows_make(&rows, results, count, error);

	if (!status)
		write(&rows, out);
	if (rows.arena.failed)
		status = pmb_fail_memory(error);
	pmb_arena_free(&rows.arena);
	return status;
}

#define DEFINE_WRITER(name)                                                                        \
	static int write_##name(const struct pmb_result *results, size_t count, FILE *out,         \
				struct pmb_error *error)                                           \
	{                                                                                          \
		return render(pmb_##name##_write, results, count, out, error);                     \
	}

DEFINE_WRITER(table)
DEFINE_WRITER(csv)
DEFINE_WRITER(markdown)
DEFINE_WRITER(html)

static const struct pmb_format formats[] = {
	{ "normal", { ".txt" }, write_table },
	{ "json", { ".json" }, write_json, true },
	{ "json+", { ".json+" }, write_json_plus, true },
	{ "csv", { ".csv" }, write_csv },
	{ "markdown", { ".md", ".markdown" }, write_markdown },
	{ "html", { ".html", ".htm" }, write_html },
};

const struct pmb_format *pmb_format_at(size_t index)
{
	return index < PMB_COUNT(formats) ? &formats[index] : NULL;
}

const struct pmb_format *pmb_format_find(const char *name, struct pmb_error *error)
{
	for (size_t i = 0; i < PMB_COUNT(formats); i++)
		if (!strcasecmp(name, formats[i].name))
			return &formats[i];
	pmb_error_set(error, 0, "choose one of", "there is no output format '%s'", name);
	for (size_t i = 0; i < PMB_COUNT(formats); i++)
		pmb_append(error->remedy, sizeof(error->remedy), "%s %s", i ? "," : "",
			   formats[i].name);
	return NULL;
}

const struct pmb_format *pmb_format_for_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < PMB_COUNT(formats); i++)
		for (size_t e = 0; e < PMB_COUNT(formats[i].extensions); e++)
			if (formats[i].extensions[e] && !strcasecmp(dot, formats[i].extensions[e]))
				return &formats[i];
	return formats;
}
