#include "client/compare/tree/inputs.h"

#include <unistd.h>

#include "client/base/folders.h"
#include "client/compare/tree/checkout.h"
#include "client/compare/tree/file_kinds.h"
#include "client/compare/tree/redirect.h"
#include "client/io/output.h"

/* What parts the names in an option, in a list of paths, and in a command for a shell. */
#define SEPARATORS " \t\n\"'=:,;<>|&()"

static bool is_compiled_code(const char *path)
{
	return ends_with(path, ".class") || ends_with(path, ".pyc") ||
	       (file_is_compiled(path) && (access(path, X_OK) == 0 || strstr(path, ".so")));
}

/* The path from `root`, without `.` and `..`; NULL if it leaves the tree. */
static const char *name_in_tree(const char *root, const char *prefix, const char *word)
{
	const char *path = *word == '/' ? path_below(word, root) : path_in(prefix, word);
	char *rest = path ? text_format("%s", path) : NULL;
	const char *name = "";

	for (const char *part; (part = strsep(&rest, "/"));) {
		if (same_text(part, "..") && !*name)
			return NULL;
		if (same_text(part, ".."))
			name = strchr(name, '/') ? path_parent(name) : "";
		else if (!same_text(part, "."))
			name = path_in(name, part);
	}
	return *name ? name : NULL;
}

static void copy_if_missing(const struct repository *repository, const char *root, const char *word,
			    bool takes_folders)
{
	const char *name = *word ? name_in_tree(root, repository->prefix, word) : NULL;
	const char *from = name ? path_in(repository->root, name) : NULL;
	struct stat status;

	if (!name || path_exists(path_in(root, name)) || stat(from, &status) != 0 ||
	    redirect_spares(repository->root, from) || path_below(root, from))
		return;
	if (S_ISDIR(status.st_mode) ? !takes_folders || folder_is_of_build(from)
				    : !S_ISREG(status.st_mode) || is_compiled_code(from))
		return;
	checkout_copy(from, path_in(root, name));
	FOLDER_WALK (walk, path_in(root, name))
		if (is_compiled_code(walk.path))
			unlink(walk.path);
	notice("%s is not in a revision, so it is copied from your tree", name);
}

void inputs_copy(const struct repository *repository, const char *root, const char *const *words,
		 const char *const *environment)
{
	for (; *words; words++) {
		const char *equals = strchr(*words, '=');
		char *rest = text_format("%s", *words);

		copy_if_missing(repository, root, equals ? equals + 1 : *words, true);
		for (const char *part; (part = strsep(&rest, SEPARATORS));)
			copy_if_missing(repository, root, part, true);
	}
	/* A folder in a variable is mostly a place to look for code. */
	for (; *environment; environment++) {
		const char *equals = strchr(*environment, '=');

		if (equals && equals[1] == '/')
			copy_if_missing(repository, root, equals + 1, false);
	}
}
