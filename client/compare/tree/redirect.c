#include "client/compare/tree/redirect.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>

#include "client/base/folders.h"
#include "client/compare/tree/file_kinds.h"
#include "client/record/environment.h"

#define PATH_ENDS " \t\r\n\"'`:;,)<>|&"

bool redirect_spares(const char *root, const char *path)
{
	for (const char *rest; (rest = path_below(path, root)) && *rest; path = path_parent(path))
		if (folder_is_of_interpreter(path))
			return true;
	return false;
}

static bool is_of_name(char letter)
{
	return isalnum((unsigned char)letter) || (letter && strchr("._-+", letter));
}

/* The longest rule whose folder is named at `at`, or NULL. */
static const struct redirect_rule *rule_at(const struct redirect *redirect, const char *text,
					   const char *at)
{
	const struct redirect_rule *best = NULL;
	bool follows_option =
		at - text >= 2 && at[-2] == '-' && (at - text == 2 || !is_of_name(at[-3]));

	if (*at != '/' || (at > text && is_of_name(at[-1]) && !follows_option) ||
	    starts_with(at, redirect->workspace))
		return NULL;
	for (const struct redirect_rule *rule = redirect->rules;
	     rule < redirect->rules + redirect->rule_count; rule++) {
		size_t length = strlen(rule->from);

		if (starts_with(at, rule->from) && !is_of_name(at[length]) &&
		    (!best || length > strlen(best->from)) &&
		    !redirect_spares(rule->from,
				     text_copy(at, length + strcspn(at + length, PATH_ENDS))))
			best = rule;
	}
	return best;
}

const char *redirect_text(const struct redirect *redirect, const char *text)
{
	struct builder out = {0};

	for (const char *at = text; *at;) {
		const struct redirect_rule *rule = rule_at(redirect, text, at);

		builder_add(&out, rule ? rule->to : at, rule ? strlen(rule->to) : 1);
		at += rule ? strlen(rule->from) : 1;
	}
	return builder_text(&out);
}

static void add_rule(struct redirect *redirect, const char *from, const char *to)
{
	size_t length = strlen(from);

	while (length && from[length - 1] == '/')
		length--;
	if (*from == '/' && length)
		*APPEND(redirect->rules, redirect->rule_count) =
			(struct redirect_rule){text_copy(from, length), to};
}

/* A shell names the tree by the links through which the user came. */
static void add_rules_of_shell(struct redirect *redirect, const struct repository *repository)
{
	const char *folder = getenv("PWD");

	for (; folder && *folder == '/' && folder[1]; folder = path_parent(folder)) {
		const char *resolved = path_resolved(folder);
		const char *inside = resolved ? path_below(resolved, repository->root) : NULL;

		if (inside)
			add_rule(redirect, folder, path_in(redirect->root, inside));
	}
}

/* The value of `target-dir = "..."` or the like in the settings in one of cargo's folders. */
static const char *cargo_setting(const char *folder, const char *key)
{
	char *rest = file_try_read(path_in(folder, "config.toml"), NULL);

	if (!rest)
		rest = file_try_read(path_in(folder, "config"), NULL);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " \t");
		line += starts_with(line, "build.") ? strlen("build.") : 0;
		const char *value = starts_with(line, key) ? strpbrk(line, "\"'") : NULL;

		if (value)
			return text_copy(value + 1, strcspn(value + 1, "\"'"));
	}
	return NULL;
}

/* The folder that cargo's settings give, unless it is in each tree anyway. */
static const char *cargo_folder(const struct repository *repository, const char *key)
{
	const char *home = getenv("CARGO_HOME"), *value = NULL;
	const char *folder = path_in(repository->root, repository->prefix);

	for (; folder[1]; folder = path_parent(folder))
		if ((value = cargo_setting(path_in(folder, ".cargo"), key)))
			break;
	if (value && *value != '/' && path_below(folder, repository->root) && !strstr(value, ".."))
		return NULL;
	if (!value && (home || getenv("HOME"))) {
		home = home ? home : path_in(getenv("HOME"), ".cargo");
		folder = path_parent(home);
		value = cargo_setting(home, key);
	}
	return !value || *value == '/' ? value : path_in(folder, value);
}

/* cargo goes by times alone, so in a shared folder it would take one side's build for another's. */
static void redirect_cargo(struct redirect *redirect, const struct repository *repository)
{
	static const struct {
		const char *variable, *key;
	} settings[] = {{"CARGO_TARGET_DIR", "target-dir"},
			{"CARGO_BUILD_TARGET_DIR", NULL},
			{"CARGO_BUILD_BUILD_DIR", "build-dir"}};
	const char *own = path_in(path_in(redirect->root, repository->prefix), "target");

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		const char *folder = getenv(settings[i].variable);

		if (!folder && settings[i].key)
			folder = cargo_folder(repository, settings[i].key);
		if (!folder || (*folder != '/' && !strstr(folder, "..")))
			continue;
		if (!path_below(folder, repository->root))
			add_rule(redirect, folder, own);
		redirect->environment = environment_with(
			redirect->environment, settings[i].variable,
			path_below(folder, repository->root) ? redirect_text(redirect, folder)
							     : own);
	}
}

static void add_matches(struct command_line *paths, const char *folder, const char *pattern)
{
	glob_t found = {0};

	glob(path_in(folder, pattern), GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		command_line_add(paths, text_format("%s", found.gl_pathv[i]));
	globfree(&found);
}

static void find_package_folders(struct redirect *redirect, const char *program)
{
	char *rest = text_format("%s:%s/.local/bin:%s", path_parent(program),
				 getenv("HOME") ? getenv("HOME") : "",
				 getenv("PATH") ? getenv("PATH") : "");

	for (const char *folder; (folder = strsep(&rest, ":"));)
		if (ends_with(folder, "/bin"))
			add_matches(&redirect->package_folders, path_parent(folder),
				    "lib/python*/{site,dist}-packages");
}

/* An editable install is a file that names the user's tree. PYTHONPATH comes before it. */
static void redirect_editable_installs(struct redirect *redirect, const char *root)
{
	const char *given = environment_get(redirect->environment, "PYTHONPATH");
	struct command_line files = {0};
	struct builder list = {0};

	for (size_t i = 0; i < redirect->package_folders.count; i++)
		add_matches(&files, redirect->package_folders.words[i],
			    "{*.pth,__editable__*finder.py}");
	builder_put(&list, given ? given : "");
	for (size_t i = 0; i < files.count; i++) {
		const char *at = file_try_read(files.words[i], NULL);

		for (; at && (at = strstr(at, root)); at++) {
			const char *path = text_copy(at, strcspn(at, "\"'\r\n"));

			/* A finder names each package, and not the folder that holds it. */
			if (ends_with(files.words[i], ".py"))
				path = path_parent(path);
			if (path_below(path, root) && !redirect_spares(root, path))
				builder_join(&list, ":", redirect_text(redirect, path));
		}
	}
	if (list.length)
		redirect->environment =
			environment_with(redirect->environment, "PYTHONPATH", builder_text(&list));
}

/* These name the places of the user and of tools. They stay, also if they are in the tree. */
static bool names_shared_place(const char *variable)
{
	static const char *const starts[] = {"HOME=",	    "TMPDIR=",	   "XDG_",
					     "PERFQ_",	    "CARGO_HOME=", "RUSTUP_HOME=",
					     "GOMODCACHE=", "GOCACHE=",	   "CCACHE_DIR="};

	return STARTS_WITH_ANY(variable, starts);
}

struct redirect redirect_make(const struct repository *repository, const char *workspace,
			      const char *root, const char *program)
{
	struct redirect redirect = {.root = root, .workspace = workspace};
	struct command_line variables = {0};

	add_rule(&redirect, repository->root, root);
	add_rules_of_shell(&redirect, repository);
	redirect_cargo(&redirect, repository);
	for (const char *const *variable = environment_list(redirect.environment); *variable;
	     variable++)
		command_line_add(&variables, names_shared_place(*variable)
						     ? *variable
						     : redirect_text(&redirect, *variable));
	redirect.environment =
		environment_with(variables.words, "PWD", path_in(root, repository->prefix));
	find_package_folders(&redirect, program);
	redirect_editable_installs(&redirect, repository->root);
	return redirect;
}
