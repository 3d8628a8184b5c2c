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

static const struct pmb_format formats[] = {
	{ "normal", { ".txt" }, pmb_table_write },
	{ "json", { ".json" }, write_json, true },
	{ "json+", { ".json+" }, write_json_plus, true },
	{ "csv", { ".csv" }, pmb_csv_write },
	{ "markdown", { ".md", ".markdown" }, pmb_markdown_write },
	{ "html", { ".html", ".htm" }, pmb_html_write },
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
