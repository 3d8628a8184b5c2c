/* Makes the command of a run from its flags, or from a shipped recipe. Nothing else can give one.
 */
#include "session.h"

#include "pmbench/app.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_GROUPS 1024
#define TEXT_BYTES 200

/* The build writes a row for each file in apps/. */
static const struct pmb_config recipes[] = {
#include "apps.inc"
};

const struct pmb_config *pmb_recipe_find(const char *name)
{
	for (size_t i = 0; i < PMB_COUNT(recipes); i++)
		if (!strcmp(name, recipes[i].name) || !strcmp(name, recipes[i].file))
			return &recipes[i];
	return NULL;
}

static const char *const *shell(const char *text, const char *name, const char *verb,
				struct pmb_arena *arena)
{
	const char *const words[] = { "/bin/sh", "-c", text, name, verb, NULL };

	return pmb_arena_duplicate(arena, words, sizeof(words));
}

/* What follows @lead on a line of the recipe, or NULL. */
static const char *header_of(const struct pmb_config *recipe, const char *lead,
			     struct pmb_arena *arena)
{
	const char *line = strstr(recipe->text, lead);

	if (!line)
		return NULL;
	line += strlen(lead);
	return pmb_arena_printf(arena, "%.*s", (int)strcspn(line, "\n"), line);
}

static int take_recipe(struct pmb_app *app, const struct pmb_args *args, bool *shuns_root,
		       struct pmb_arena *arena, struct pmb_error *error)
{
	const char *name = pmb_args_value(args, PMB_FLAG_APP);
	const struct pmb_config *recipe = pmb_recipe_find(name);

	if (!recipe) {
		pmb_error_set(error, 0, "choose among", "there is no recipe '%s'", name);
		for (size_t i = 0; i < PMB_COUNT(recipes); i++)
			pmb_append(error->remedy, sizeof(error->remedy), "%s %s", i ? "," : "",
				   recipes[i].name);
		return -1;
	}
	if (args->command.count || args->flags[PMB_FLAG_PREPARE].count ||
	    args->flags[PMB_FLAG_CHECK].count || args->flags[PMB_FLAG_FIGURE].count ||
	    args->flags[PMB_FLAG_BETTER].count) {
		pmb_error_set(error, 0, NULL, "--app brings its own commands and its own figure");
		pmb_error_remedy(error,
				 "to change them, run a copy of what 'pmbench help %s' prints",
				 recipe->file);
		return -1;
	}
	app->name = app->text = recipe->name;
	app->words = shell(recipe->text, recipe->name, "run", arena);
	app->prepare = shell(recipe->text, recipe->name, "prepare", arena);
	app->needs = shell(recipe->text, recipe->name, "needs", arena);
	app->tear.prepare = shell(recipe->text, recipe->name, "tear-prepare", arena);
	app->tear.workload = shell(recipe->text, recipe->name, "tear-run", arena);
	app->tear.check = shell(recipe->text, recipe->name, "tear-check", arena);
	app->figure = header_of(recipe, "\n# figure: ", arena);
	*shuns_root = header_of(recipe, "\n# root: no", arena);
	return 0;
}

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static bool is_on_path(const char *name, struct pmb_arena *arena)
{
	char *rest =
		(char *)pmb_arena_copy(arena, getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");

	for (const char *directory; (directory = strsep(&rest, ":"));)
		if (is_program(pmb_arena_printf(arena, "%s/%s", directory, name)))
			return true;
	return false;
}

/* The commands start in a fresh directory, where ./load.sh would not be. */
static const char *anchor_script(const char *script, const char *here, struct pmb_arena *arena)
{
	const char *first =
		pmb_arena_printf(arena, "%.*s", (int)strcspn(script, " \t\n;&|<>"), script);
	char quoted[4 * PATH_MAX] = "";

	if (*first == '/' || !strchr(first, '/') || !is_program(first))
		return script;
	pmb_append_in_quotes(quoted, sizeof(quoted), here);
	return pmb_arena_printf(arena, "%s/%s", quoted, script);
}

static int read_better(struct pmb_app *app, const char *better, struct pmb_error *error)
{
	if (better && !PMB_AMONG(better, "higher", "lower"))
		return pmb_fail(error, "write higher or lower", "--better cannot be '%s'", better);
	app->lower_is_better = !app->figure || pmb_text_same(better, "lower");
	if (!app->figure && pmb_text_same(better, "higher"))
		return pmb_fail(
			error, "add --figure, or leave --better out",
			"without --figure, the figure is the time taken, and lower is better");
	return 0;
}

static int take_command(struct pmb_app *app, const struct pmb_args *args, struct pmb_arena *arena,
			struct pmb_error *error)
{
	const char *prepare = pmb_args_value(args, PMB_FLAG_PREPARE);
	const char *check = pmb_args_value(args, PMB_FLAG_CHECK);
	const char *program = *args->command.items;
	const char **words = pmb_arena_array(arena, args->command.count + 1, sizeof(*words));
	char here[PATH_MAX], text[TEXT_BYTES] = "";

	if (!words)
		return pmb_fail_memory(error);
	if (!getcwd(here, sizeof(here)))
		return pmb_fail_errno(error, errno, "cannot find the working directory");
	if (strchr(program, '/') ? !is_program(program) : !is_on_path(program, arena))
		return pmb_fail(error,
				"give its path, as in ./bench.sh, and make it executable; put a "
				"line for the shell after sh -c, and a job file before the --",
				"'%s' is no program that can be run", program);
	for (size_t i = 0; i < args->command.count; i++) {
		words[i] = args->command.items[i];
		pmb_append_quoted(text, sizeof(text), words[i]);
	}
	if (*program != '/' && strchr(program, '/'))
		words[0] = pmb_arena_printf(arena, "%s/%s", here, program);
	app->name = basename(program);
	app->text = pmb_arena_copy(arena, text + 1);
	app->words = words;
	if (prepare)
		app->prepare = shell(anchor_script(prepare, here, arena), "prepare", NULL, arena);
	app->tear.prepare = app->prepare;
	app->tear.workload = app->words;
	if (check)
		app->tear.check = shell(anchor_script(check, here, arena), "check", NULL, arena);
	app->figure = pmb_args_value(args, PMB_FLAG_FIGURE);
	return read_better(app, pmb_args_value(args, PMB_FLAG_BETTER), error);
}

static int find_user(struct pmb_user *user, const char *name, bool shuns_root,
		     struct pmb_arena *arena, struct pmb_error *error)
{
	gid_t *groups = pmb_arena_array(arena, MOST_GROUPS, sizeof(*groups));
	int count = MOST_GROUPS;
	const struct passwd *found;

	if (!name && !geteuid())
		name = getenv("SUDO_USER");
	if (shuns_root && !geteuid() && (!name || !strcmp(name, "root")))
		name = "nobody";
	found = name ? getpwnam(name) : getpwuid(geteuid());
	*user = (struct pmb_user){ "the caller", NULL, geteuid(), getegid() };
	if (!found && name)
		return pmb_fail(error, "give --user=NAME, with a name that 'getent passwd' lists",
				"there is no user '%s'", name);
	if (!found || !groups)
		return 0;
	if (geteuid() && found->pw_uid != geteuid())
		return pmb_fail(error, "use sudo, or leave --user out",
				"only root can run a command as %s", found->pw_name);
	*user = (struct pmb_user){ pmb_arena_copy(arena, found->pw_name),
				   pmb_arena_copy(arena, found->pw_dir), found->pw_uid,
				   found->pw_gid, groups };
	getgrouplist(user->name, user->gid, groups, &count);
	user->group_count = PMB_MIN(count, MOST_GROUPS);
	return 0;
}

static int refuse_idle_flags(const struct pmb_args *args, struct pmb_error *error)
{
	for (int id = PMB_FLAG_PREPARE; id <= PMB_FLAG_NO_TEAR; id++)
		if (args->flags[id].count)
			return pmb_fail(error, "put the command last, after --",
					"--%s is for a command, and there is none",
					pmb_flags[id].name);
	return 0;
}

int pmb_app_read(struct pmb_app *app, const struct pmb_args *args, struct pmb_arena *arena,
		 struct pmb_error *error)
{
	const bool shipped = args->flags[PMB_FLAG_APP].count;
	bool shuns_root = false;

	if (!shipped && !args->command.count)
		return refuse_idle_flags(args, error);
	if (args->operands.count)
		return pmb_fail(error, "leave it out, and give any options as flags",
				"a command is the whole job, so it takes no job file such as '%s'",
				*args->operands.items);
	if (shipped ? take_recipe(app, args, &shuns_root, arena, error)
		    : take_command(app, args, arena, error))
		return -1;
	if (args->flags[PMB_FLAG_NO_TEAR].count)
		app->tear.check = NULL;
	if (find_user(&app->user, pmb_args_value(args, PMB_FLAG_USER), shuns_root, arena, error))
		return -1;
	return arena->failed ? pmb_fail_memory(error) : pmb_app_check(app, error);
}
