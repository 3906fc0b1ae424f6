/* Points whatever names the user's tree at the tree of one side. */
#pragma once

#include "client/compare/tree/repository.h"

struct redirect_rule {
	const char *from, *to;
};

struct redirect {
	const char *root, *workspace;
	struct redirect_rule *rules;
	size_t rule_count;
	const char *const *environment;
	/* The folders of installed Python packages, which all sides share. */
	struct command_line package_folders;
};

/* `root` is the side's tree, within `workspace`. `program` is the first word of the command. */
struct redirect redirect_make(const struct repository *repository, const char *workspace,
			      const char *root, const char *program);
const char *redirect_text(const struct redirect *redirect, const char *text);
/* Whether a path is in an interpreter's own folder below `root`. Such a one is a tool, and shared.
 */
bool redirect_spares(const char *root, const char *path);
